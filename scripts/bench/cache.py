# SPDX-License-Identifier: GPL-2.0
"""Count the instructions of a hit among one object and among many, and what an object takes.

Instructions leave out the processor's own cache misses, which many objects do add.
"""

import argparse
import re
import sys
from pathlib import Path

from bench.proxies import instructions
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
    parser = argparse.ArgumentParser(prog="scripts/lab/run bench-cache", description=__doc__)
    parser.add_argument("--kernel", choices=kernel.STOCK, required=True)
    parser.add_argument("--objects", type=int, default=500_000)
    parser.add_argument("--seconds", type=int, default=8, help="of load that counts")
    options = parser.parse_args()
    if options.objects < 2 or options.seconds < 1:
        parser.error("--objects must be at least 2, and --seconds at least 1")
    linux = kernel.fetch(options.kernel)
    binary = build.module(linux)
    with Guest(linux, cpus=1, counted=True) as guest, nginx(directives=SITE) as origin:
        guest.write("/sys/class/net/eth0/queues/rx-0/rps_cpus", 0)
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
        if report := guest.report():
            raise LabError(report)


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(f"bench: {error}")
