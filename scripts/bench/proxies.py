# SPDX-License-Identifier: GPL-2.0
"""Measure what one request costs Gale, nginx, HAProxy and H2O.

They take turns in a guest with one CPU, and the clients and the origin run outside it. So the cost
is all that the proxy's machine does: driver, TCP, system calls and the proxy itself.
"""

import argparse
import statistics
from contextlib import suppress

from bench import chart
from bench.cases import CASES, Case
from bench.contenders import PROXIES, Unsupported
from bench.harness import METERS, bench_guest, cost, option_parser
from bench.loads import origin_for
from lab import kernel
from lab.guest import Guest, has_kvm
from lab.host import ROOT, LabError


def measure(guest: Guest, case: Case, options: argparse.Namespace) -> dict[str, float]:
    samples: dict[str, list[float]] = {}
    with origin_for(case, guest) as origin:
        for proxy in options.proxies * options.runs:
            try:
                with suppress(Unsupported), PROXIES[proxy](guest, origin, case):
                    spent = cost(guest, case, METERS[options.unit], options.seconds)
                    samples.setdefault(proxy, []).append(spent)
            except LabError as error:
                raise LabError(f"{proxy}: {error}") from None
    return {proxy: statistics.median(values) for proxy, values in samples.items()}


def parse_options() -> argparse.Namespace:
    parser = option_parser("bench", __doc__, seconds=2, runs=1)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--proxies", nargs="+", choices=PROXIES, default=list(PROXIES))
    parser.add_argument(
        "--unit",
        choices=METERS,
        default="nanoseconds" if has_kvm() else "instructions",
        help="default: CPU time with KVM, instructions under emulation",
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    counted = options.unit == "instructions"
    how = "with KVM" if has_kvm() and not counted else "under emulation"
    title = f"Guest {options.unit} per request, on Linux {options.kernel} {how}"
    print(f"{title}\n{'case':14}{''.join(f'{proxy:>12}' for proxy in PROXIES)}  best peer / gale")
    shares = {}
    with bench_guest(kernel.fetch(options.kernel), counted=counted) as guest:
        for name in options.cases:
            costs = measure(guest, CASES[name], options)
            cells = [f"{costs[proxy]:12,.0f}" if proxy in costs else " " * 12 for proxy in PROXIES]
            if (own := costs.pop("gale", None)) and costs:
                shares[name] = own / min(costs.values())
                cells.append(f"{1 / shares[name]:18.2f}")
            print(f"{name:14}{''.join(cells)}", flush=True)
    if shares:
        (path := ROOT / "build" / f"cost-{options.kernel}.svg").parent.mkdir(exist_ok=True)
        chart.draw(path, title, shares)
        print(f"The chart is {path.relative_to(ROOT)}.")
