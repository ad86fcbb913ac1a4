# SPDX-License-Identifier: GPL-2.0
"""Ways to disturb Gale and its host. Each is a context manager that undoes itself."""

import re
import time
from contextlib import contextmanager
from pathlib import Path

from lab.host import ROOT

PARAMETERS = "/sys/module/gale/parameters"
SITES = re.findall(r"X\([A-Z]+, (\w+)\)", (ROOT / "lib/fault.h").read_text())
LOAD_SITES = ("config", "control")
# Gale works around these, so no client may notice them.
HARMLESS_SITES = ("cache", "accept", "send", "fpu", "ring", "owned", "cipher")
HTTP2_SITES = ("session", "stream")
TLS_SITES = ("tls", "cipher")
RUNNING_SITES = [site for site in SITES if site not in LOAD_SITES]
KERNEL_ALLOCATORS = ("failslab", "fail_page_alloc")


@contextmanager
def setting(guest, path, value):
    before = guest.read(path).strip()
    guest.write(path, value)
    try:
        yield
    finally:
        guest.write(path, before)


def failing(gale, site, period):
    """Every so many passes of a site in a DEBUG=1 module fail."""
    return setting(gale.guest, f"{PARAMETERS}/fail_{site}", period)


def times_failed(gale, site):
    return int(gale.guest.read(f"{PARAMETERS}/failed_{site}"))


def _half_open(guest):
    """The ports of each connection that is established in the guest, and gone at this end."""
    ports = r": \w+:(\w+) \w+:(\w+) "
    established = re.findall(f"{ports}01 ", guest.read("/proc/net/tcp"))
    peers = set(re.findall(ports, Path("/proc/net/tcp").read_text()))
    return {(own, other) for own, other in established if (other, own) not in peers}


def _make_up_for_lost_resets(guest):
    """A driver without memory drops packets, and a peer that has reset never says so again."""
    suspects = _half_open(guest)
    time.sleep(0.5 if suspects else 0)  # for what is still on its way
    for own, other in suspects & _half_open(guest):
        kill_sockets(guest, f"sport = :{int(own, 16)} and dport = :{int(other, 16)}")


@contextmanager
def kernel_failing(guest, allocator, percent):
    """The debug kernel's own atomic allocations fail. Yields a function that counts them."""
    folder, most = f"/sys/kernel/debug/{allocator}", 10**9
    guest.busybox(f"cd {folder}; echo 0 >verbose; echo {most} >times")
    if allocator == "fail_page_alloc":
        guest.write(f"{folder}/min-order", 0)
    with setting(guest, f"{folder}/probability", percent):
        yield lambda: most - int(guest.read(f"{folder}/times"))
    _make_up_for_lost_resets(guest)


@contextmanager
def cache_failing(guest, cache):
    """Like kernel_failing(), for every atomic allocation from one slab cache."""
    with (
        setting(guest, f"/sys/kernel/slab/{cache}/failslab", 1),
        setting(guest, "/sys/kernel/debug/failslab/cache-filter", "Y"),
        kernel_failing(guest, "failslab", 100) as failed,
    ):
        yield failed


@contextmanager
def bad_network(guest):
    """Loss, delay, duplicates and reordering. Yields a function that counts the drops.

    netem acts on what the guest sends. Its lost and late ACKs make the peers resend as well.
    """
    faults = "delay 3ms 2ms loss 2% duplicate 1% reorder 10%"
    guest.run(f"tc qdisc add dev eth0 root netem {faults}")
    try:
        yield lambda: int(re.search(r"dropped (\d+)", guest.run("tc -s qdisc show dev eth0"))[1])
    finally:
        guest.run("tc qdisc delete dev eth0 root")


def cpu_offline(guest):
    return setting(guest, f"/sys/devices/system/cpu/cpu{guest.cpus - 1}/online", 0)


def kill_sockets(guest, which):
    """Destroy the established sockets that match a filter of ss, and return their number."""
    return len(guest.run(f"ss -HKtn state established '{which}'").splitlines())
