# SPDX-License-Identifier: GPL-2.0
"""What an operator or the network may do to a host while Gale is busy."""

import pytest

from kit import faults
from kit.messages import request
from kit.scale import eventually, sized
from kit.traffic import Traffic, clients, expect_health, servers
from lab.guest import GUEST, HOST
from lab.host import run

POOLS = pytest.mark.parametrize(
    ("server", "directives"),
    [("", ""), ("conns_n=2", "server_queue_size 8;")],
    ids=["elastic", "pipelined"],
)


def test_loss_delay_and_reordering_go_unnoticed(gale, guest, checking_origin):
    gale.serve(checking_origin, "server_connect_timeout 20s;")
    with Traffic() as traffic, faults.bad_network(guest) as dropped:
        traffic.wait_for_responses(100)
        eventually(lambda: dropped() >= 20, "packets to be lost")
    assert traffic.failures() == {}


@POOLS
def test_sockets_are_killed(gale, guest, checking_origin, server, directives):
    gale.serve(checking_origin, directives, server=server)
    with Traffic() as traffic:
        for which in ("sport = :80", f"dport = :{checking_origin.port}") * 2:
            traffic.wait_for_responses()
            eventually(lambda which=which: faults.kill_sockets(guest, which), "a socket to kill")
    assert traffic.outcomes["broken"] > 0
    expect_health(gale)


def test_a_killed_listener_comes_back_with_a_reload(gale, guest, checking_origin):
    gale.serve(checking_origin)
    with Traffic() as traffic:
        traffic.wait_for_responses()
        guest.run("ss -Ktln 'sport = :80'")
        assert gale.refuses()
        gale.set_state("start")
        traffic.wait_for_responses()
    expect_health(gale)


@POOLS
def test_a_cpu_goes_offline_unnoticed(gale, guest, checking_origin, server, directives):
    gale.serve(checking_origin, directives, server=server)
    with Traffic() as traffic:
        for _ in range(2):
            traffic.wait_for_responses()
            with faults.cpu_offline(guest):
                traffic.wait_for_responses()
        traffic.wait_for_responses()
    assert traffic.failures() == {}


def test_load_and_unload_while_a_cpu_is_offline(gale, guest, checking_origin):
    with faults.cpu_offline(guest):
        gale.serve(checking_origin)
    with Traffic() as traffic:
        traffic.wait_for_responses(50)
        with faults.cpu_offline(guest):
            gale.unload()


@POOLS
def test_stop_and_start_under_load(gale, checking_origin, server, directives):
    gale.serve(checking_origin, f"{directives} grace_shutdown_time 100ms;", server=server)
    memory = set()
    with Traffic(clients.ALL, tricks=servers.TRICKS) as traffic:
        for _ in range(3):
            traffic.wait_for_responses()
            gale.set_state("stop")
            counts = gale.perfstat()
            assert not any(counts[label] for label in counts if label.endswith(" active"))
            assert counts["Memory in sockets"] == 0
            memory.add(counts["Memory used"])
            gale.set_state("start")
    # What is left is the loops, and the page into which each of them writes.
    assert max(memory) - min(memory) <= 4096 * gale.guest.cpus
    expect_health(gale)


def open_sockets(guest):
    return int(guest.read("/proc/net/sockstat").split()[2])


def test_load_and_unload_under_load(gale, guest, checking_origin):
    before = open_sockets(guest)
    with Traffic(clients.ALL, tricks=servers.TRICKS) as traffic:
        for cycle in range(sized(200, quick=8, debug_kernel=4)):
            gale.serve(checking_origin, f"server_queue_size {1 + cycle % 2 * 7};")
            traffic.wait_for_responses(10)
            gale.unload()
            assert not guest.report()
    eventually(lambda: open_sockets(guest) <= before, "Gale's sockets to be freed")
    assert "gale" not in guest.read("/proc/slabinfo")


def test_the_link_and_the_name_of_gales_namespace_are_deleted(gale, guest, checking_origin, stack):
    inside, gateway = "198.51.100.2", "198.51.100.1"
    run("ip", "route", "add", inside, "via", GUEST)
    stack.callback(run, "ip", "route", "delete", inside)
    stack.enter_context(faults.setting(guest, "/proc/sys/net/ipv4/ip_forward", 1))
    enter = "nsenter --net=/run/netns/gale"
    link = f"""set -e
        ip link add outer type veth peer name inner netns gale
        ip address add {gateway}/24 dev outer; ip link set outer up
        {enter} sh -ec 'ip address add {inside}/24 dev inner; ip link set inner up
            ip route add {HOST} via {gateway}'"""
    gale.config.write_text(f"server {checking_origin.endpoint};")
    guest.run(f"ip netns add gale; {link}")
    guest.run(f"{enter} insmod {guest.scratch}/gale.ko config={gale.config}")

    stranded = gale.connect(inside)
    stranded.send(request("GET", "/stranded/30000000/length/honest"))
    stranded.read_head()
    with Traffic(address=inside) as traffic:
        traffic.wait_for_responses()
        guest.run(f"ip link delete outer; {link}")
        traffic.wait_for_responses()
    guest.run("ip link delete outer; ip netns delete gale")
    assert gale.count("Exchanges active") >= 1
    gale.unload()
