# SPDX-License-Identifier: GPL-2.0
"""Count the instructions that many vhosts and locations add to a request and to a reload.

All configurations take turns in one emulated guest. Instructions leave out cache misses.
"""

import argparse
import statistics

from bench.cases import Case
from bench.harness import bench_guest, cost, instructions, option_parser, positive
from lab import build, kernel
from lab.gale import Module
from lab.host import say
from lab.programs import Nginx, nginx

# Vhosts, and locations in the one that is asked for.
SHAPES = ((1, 1), (10_000, 1), (1, 1_000))
LOADS = ((2_500, 1), (5_000, 1), (10_000, 1), (20_000, 1), (1, 1_000), (1, 4_000), (1, 16_000))


def host(number: int) -> str:
    return f"www.site-{number:05}.example.com"


def folder(number: int) -> str:
    return f"section-{number:05}/"


def configuration(origin: Nginx, vhosts: int, locations: int) -> str:
    """Only the right vhost and location forward, so a wrong match fails the run."""

    def vhost(number: int) -> str:
        places = (
            f"location prefix /{folder(place)} {{ "
            + ("return 404; }" if number or place else "proxy_pass app; }")
            for place in range(1 if number else locations)
        )
        return f"vhost {host(number)} {{ {' '.join(places)} }}\n"

    start = f"listen 80; srv_group app {{ server {origin.endpoint}; }}\n"
    return start + "".join(map(vhost, range(vhosts)))


def show_requests(gale: Module, origin: Nginx, options: argparse.Namespace) -> None:
    case = Case(3, options.clients, (f"Host: {host(0)}",), f"{folder(0)}body")
    (origin.root / folder(0)).mkdir()
    (origin.root / case.path).write_text("x" * case.size)
    samples: dict[tuple[int, int], list[float]] = {shape: [] for shape in SHAPES}
    for shape in SHAPES * options.runs:
        gale.reload(configuration(origin, *shape))
        samples[shape].append(cost(gale.guest, case, instructions, options.seconds))
        say(f"{shape}: {samples[shape][-1]:,.0f}")
    print(f"\n{'vhosts':>8}{'locations':>11}{'per request':>13}{'ratio':>8}")
    for (vhosts, locations), values in samples.items():
        median = statistics.median(values)
        ratio = median / statistics.median(samples[SHAPES[0]])
        print(f"{vhosts:8,}{locations:11,}{median:13,.0f}{ratio:8.3f}")


def show_reloads(gale: Module, origin: Nginx) -> None:
    def spend(text: str) -> float:
        """It includes the reload back to a small file, which frees this one."""
        before = instructions(gale.guest)
        gale.reload(text)
        gale.reload(small)
        return instructions(gale.guest) - before

    small = configuration(origin, 1, 1)
    gale.reload(small)
    fixed = min(spend(small) for _ in range(3))
    print(f"\n{'vhosts':>8}{'locations':>11}{'file bytes':>13}{'per reload':>15}{'per byte':>10}")
    for vhosts, locations in LOADS:
        size = len(text := configuration(origin, vhosts, locations))
        spent = spend(text) - fixed
        print(f"{vhosts:8,}{locations:11,}{size:13,}{spent:15,.0f}{spent / size:10.0f}")


def main() -> None:
    parser = option_parser("bench-routing", __doc__, seconds=4, runs=3)
    parser.add_argument("--clients", type=positive, default=256)
    options = parser.parse_args()
    linux = kernel.fetch(options.kernel)
    binary = build.module(linux)
    with bench_guest(linux) as guest, nginx() as origin:
        gale = Module(guest, binary)
        gale.load(configuration(origin, 1, 1))
        print(f"Guest instructions, on Linux {linux.release} under emulation")
        show_requests(gale, origin, options)
        show_reloads(gale, origin)
