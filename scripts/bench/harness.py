# SPDX-License-Identifier: GPL-2.0
"""What all benchmarks share: their options, their guest, and the cost of a request in it."""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.cases import Case
from bench.loads import check_response, send_load
from lab import kernel
from lab.guest import Guest
from lab.host import LabError

Meter = Callable[[Guest], float]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def option_parser(
    name: str, summary: str, seconds: int = 0, runs: int = 0
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"scripts/lab/run {name}", description=summary)
    parser.add_argument("--kernel", choices=kernel.STOCK, required=True)
    if seconds:
        parser.add_argument("--seconds", type=positive, default=seconds, help="of load that counts")
    if runs:
        parser.add_argument("--runs", type=positive, default=runs, help="the median is shown")
    return parser


def _send_whole_packets() -> None:
    """Or the host would cut its packets by the emulator's delays, finer for one proxy than another.

    Both settings hold for the lab's network namespace alone.
    """
    for name, value in (("congestion_control", "reno"), ("min_tso_segs", "45")):
        Path(f"/proc/sys/net/ipv4/tcp_{name}").write_text(value)


@contextmanager
def bench_guest(linux: kernel.Kernel, *, cpus: int = 1, counted: bool = True) -> Iterator[Guest]:
    """A guest whose kernel must not complain."""
    with Guest(linux, cpus=cpus, counted=counted) as guest:
        _send_whole_packets()
        if cpus == 1:
            guest.write("/sys/class/net/eth0/queues/rx-0/rps_cpus", 0)
        yield guest
        if report := guest.report():
            raise LabError(report)


def instructions(guest: Guest) -> float:
    return float(guest.qmp("query-replay")["icount"])


def busy_nanoseconds(guest: Guest) -> float:
    up, idle = map(float, guest.read("/proc/uptime").split())
    return (up - idle) * 1e9


METERS = {"instructions": instructions, "nanoseconds": busy_nanoseconds}


def cost(guest: Guest, case: Case, meter: Meter, seconds: int) -> float:
    def spend(duration: int) -> tuple[float, int]:
        before = meter(guest)
        load = send_load(case, duration * slowness, guest.scratch)
        if len(load.errors) != case.refused or not load.requests:
            raise LabError(f"the load saw errors:\n{load.report}")
        time.sleep(0.3 * slowness)  # for the connections to close
        return meter(guest) - before, load.requests

    # All handshakes, and in nginx all connects to the server, come before the first response.
    slowness = 1 + case.tls + case.clients // 768
    check_response(case)
    spend(1)
    # The difference of two runs leaves out the opening and closing of their connections.
    short, short_requests = spend(1)
    long, long_requests = spend(1 + seconds)
    if long_requests - short_requests < 2 * case.clients:
        raise LabError("too few requests to measure: use an idle host, or more --seconds")
    return (long - short) / (long_requests - short_requests)
