# SPDX-License-Identifier: GPL-2.0
"""Count the instructions of a hit among one object and among many, and what an object takes.

Instructions leave out the processor's own cache misses, which many objects do add.
"""

import re
from pathlib import Path

from bench.harness import bench_guest, instructions, option_parser, positive
from lab import build, kernel
from lab.gale import Module
from lab.guest import GUEST, Guest
from lab.host import LabError, say
from lab.programs import nginx, wrk

SITE = 'location / { add_header Cache-Control max-age=86400; return 200 "ok\\n"; }'
CLIENTS = 256


def load(script: Path, number: str, seconds: int) -> int:
    """Ask for the objects that a Lua expression picks; `sent` counts the requests."""
    script.write_text(f"""
        sent = 0
        function request()
            sent = sent + 1
            return wrk.format(nil, string.format("/object/%08d", {number}))
        end""")
    result = wrk(f"http://{GUEST}/", CLIENTS, seconds, "-s", str(script))
    if result.errors:
        raise LabError(f"the load saw errors:\n{result.report}")
    return result.requests


def fill(gale: Module, count: int) -> None:
    script, position = gale.guest.scratch / "load.lua", 0
    while (stored := gale.perfstat()["Cache objects"]) < count:
        say(f"{stored:,} objects")
        # It goes round again for any gaps, such as those of requests under way at a load's end.
        position += load(script, f"({position} + sent) % {count}", 1 if count == 1 else 10)


def hit_cost(gale: Module, count: int, seconds: int) -> float:
    def spend(duration: int) -> tuple[float, int]:
        before, hits = instructions(gale.guest), gale.perfstat()["Cache hits"]
        load(gale.guest.scratch / "load.lua", f"math.random({count}) - 1", duration)
        return instructions(gale.guest) - before, gale.perfstat()["Cache hits"] - hits

    misses = gale.perfstat()["Cache misses"]
    (short, few), (long, many) = spend(2), spend(2 + seconds)
    if gale.perfstat()["Cache misses"] != misses:
        raise LabError("some requests missed")
    return (long - short) / (many - few)


def slab_bytes(guest: Guest) -> int:
    return int(re.findall(r"SUnreclaim: +(\d+)", guest.read("/proc/meminfo"))[0]) << 10


def main() -> None:
    parser = option_parser("bench-cache", __doc__, seconds=8)
    parser.add_argument("--objects", type=positive, default=500_000)
    options = parser.parse_args()
    linux = kernel.fetch(options.kernel)
    binary = build.module(linux)
    with bench_guest(linux) as guest, nginx(directives=SITE) as origin:
        gale = Module(guest, binary)
        gale.load(f"""server {origin.endpoint} conns_n=4; server_queue_size 256;
            cache 1; cache_size 320m; memory_limit 640m;""")
        print(f"Guest instructions per hit, on Linux {linux.release} under emulation")
        empty = slab_bytes(guest)
        for count in (1, options.objects):
            fill(gale, count)
            print(f"among {count:9,}: {hit_cost(gale, count, options.seconds):8,.0f}", flush=True)
        counted, taken = gale.perfstat()["Cache bytes"], slab_bytes(guest) - empty
        print(f"bytes an object: {counted / count:.0f} counted, {taken / count:.0f} of the slabs")
