# SPDX-License-Identifier: GPL-2.0
"""Measure how often work leaves its CPU, and how long a request and a handshake have to wait."""

import statistics
import time

from bench.cases import CASES
from bench.contenders import PROXIES, gale
from bench.harness import bench_guest, option_parser
from bench.loads import check_response, origin_for, send_load
from lab import kernel
from lab.guest import GUEST
from lab.host import background, run
from lab.programs import curl

CASE = CASES["small"]
# A request that a server connection of another CPU takes sends at least so many.
MESSAGES_PER_TRIP = 3
RATE = 100


def show_hops(linux: kernel.Kernel, cpus: int, seconds: int) -> None:
    with (
        bench_guest(linux, cpus=cpus, counted=False) as guest,
        origin_for(CASE, guest) as origin,
        gale(guest, origin, CASE) as module,
    ):
        send_load(CASE, 3, guest.scratch)
        before = module.perfstat()
        requests = send_load(CASE, seconds, guest.scratch).requests
        after = module.perfstat()
    messages, interrupts = (
        (after[label] - before[label]) / requests
        for label in ("Ring messages", "Cross-CPU interrupts")
    )
    print(f"{cpus:4}{messages / MESSAGES_PER_TRIP:24.2%}{interrupts:24.4f}", flush=True)


def show_latency(linux: kernel.Kernel, seconds: int) -> None:
    """The guest is a counted one: in another, QEMU 7.2 may get the peers' cmpxchg16b wrong."""
    print(f"\nMicroseconds at {RATE} requests a second\n{'':10}{'median':>10}{'99%':>10}")
    with bench_guest(linux) as guest, origin_for(CASE, guest) as origin:
        for name, start in PROXIES.items():
            log = guest.scratch / f"{name}.times"
            with start(guest, origin, CASE):
                send_load(CASE, 1, guest.scratch)
                options = f"--h1 -c1 --rps={RATE} -D{seconds} --log-file={log}"
                run("h2load", *options.split(), f"http://{GUEST}/{CASE.path}")
            times = [int(line.split()[2]) for line in log.read_text().splitlines()]
            marks = statistics.quantiles(times, n=100)
            print(f"{name:10}{marks[49]:10,.0f}{marks[98]:10,.0f}", flush=True)


def show_handshakes(linux: kernel.Kernel) -> None:
    print(f"\nMilliseconds for a handshake on a saturated CPU\n{'':10}{'median':>10}{'worst':>10}")
    case, url = CASES["h2"], f"https://{GUEST}:80/{CASE.path}"
    probe = f"--insecure --curves P-256 --output /dev/null --write-out %{{time_appconnect}} {url}"
    with bench_guest(linux) as guest, origin_for(case, guest) as origin:
        for name, start in PROXIES.items():
            with start(guest, origin, case):
                check_response(case)
                with background("sh", "-c", f"exec h2load -c4 -m64 -D600 {url} >/dev/null"):
                    time.sleep(2)
                    times = [1000 * float(curl(*probe.split())) for _ in range(11)]
            print(f"{name:10}{statistics.median(times):10,.0f}{max(times):10,.0f}", flush=True)


def main() -> None:
    options = option_parser("bench-cpus", __doc__, seconds=6).parse_args()
    linux = kernel.fetch(options.kernel)
    print(f"{'CPUs':4}{'requests moved, at most':>24}{'interrupts a request':>24}")
    for cpus in (2, 4):
        show_hops(linux, cpus, options.seconds)
    show_latency(linux, options.seconds)
    show_handshakes(linux)
