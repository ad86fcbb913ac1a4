# SPDX-License-Identifier: GPL-2.0
"""The guest is what the other tests take it for."""

import pytest

from lab.guest import HOST, HOST6, GuestError


def test_the_guest_runs_the_chosen_kernel_on_several_cpus(guest):
    series = "6.12" if guest.kernel.debug else guest.kernel.name
    assert guest.busybox("uname -r").startswith(f"{series}.")
    assert int(guest.busybox("nproc")) >= 2
    assert int(guest.read("/sys/class/net/eth0/queues/rx-0/rps_cpus"), 16).bit_count() >= 2


@pytest.mark.parametrize("address", [HOST, HOST6])
def test_the_guest_reaches_an_origin(guest, new_origin, address):
    origin = new_origin(address).serve()
    assert guest.busybox(f"wget -qO- http://{origin.endpoint}/hello") == "/hello"


def test_a_failing_command_is_an_error(guest):
    with pytest.raises(GuestError, match="ended with 3:\nwhy"):
        guest.run("echo why >&2\nexit 3")
    with pytest.raises(GuestError, match="ended with 4:\nwhy"):
        guest.start("echo why; exit 4").wait()


def test_the_means_to_disturb_the_network_are_there(guest, stack):
    guest.run("ip link add one type veth peer name two")
    stack.callback(guest.run, "ip link delete one")
    assert "netem" in guest.run("tc qdisc add dev one root netem loss 1% && tc qdisc show dev one")


def test_a_kernel_warning_fails_the_test(machine, guest):
    guest.write("/dev/kmsg", "<4>WARNING: planted by a test")
    with pytest.raises(pytest.fail.Exception, match="planted by a test"):
        machine.clean_up(scan=False)
