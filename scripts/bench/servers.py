# SPDX-License-Identifier: GPL-2.0
"""Measure the schedulers, and one pipelined connection to a distant server."""

import asyncio
import re
import threading
from contextlib import suppress

from bench.cases import Case
from bench.contenders import haproxy
from bench.harness import bench_guest, cost, instructions, option_parser
from lab import build, kernel
from lab.gale import Module
from lab.guest import GUEST, HOST
from lab.programs import nginx, wrk

SCHEDULERS = ("ratio static", "ratio dynamic", "leastconn")
URL = f"http://{GUEST}/"
FIRST_PORT = 10_000


def group(ports: range, rest: str, options: str = "") -> str:
    return f"listen 80; {rest} " + "".join(f"server {HOST}:{port} {options};" for port in ports)


def show_choosing(linux: kernel.Kernel, seconds: int) -> None:
    """With so few clients, a request finds its server's connection idle in either group."""
    case = Case(3, 3)
    listens = "".join(f"listen {HOST}:{FIRST_PORT + index};" for index in range(1000))
    with bench_guest(linux) as guest, nginx(directives=listens) as origin:
        (origin.root / case.path).write_text("x" * case.size)
        gale = Module(guest, build.module(linux))
        print(f"\n{'guest instructions':20}{'3 servers':>12}{'1,000':>12}{'ratio':>8}")
        for sched in SCHEDULERS:
            costs = []
            for count in (3, 1000):
                gale.load(group(range(FIRST_PORT, FIRST_PORT + count), f"sched {sched};"))
                wrk(URL, 64, 2)
                costs.append(cost(guest, case, instructions, seconds))
                gale.unload()
            print(f"{sched:20}{costs[0]:12,.0f}{costs[1]:12,.0f}{costs[1] / costs[0]:8.2f}")


async def serve_slowly(delays: dict[int, float]) -> None:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        delay = delays[writer.get_extra_info("sockname")[1]]
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while await reader.readuntil(b"\r\n\r\n"):
                await asyncio.sleep(delay)
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    servers = [await asyncio.start_server(converse, HOST, port) for port in delays]
    await asyncio.gather(*(server.serve_forever() for server in servers))


def show_latency(gale: Module, seconds: int) -> None:
    ports = range(FIRST_PORT, FIRST_PORT + 3)
    delays = dict(zip(ports, (0.02, 0.02, 0.2), strict=True))
    threading.Thread(target=asyncio.run, args=(serve_slowly(delays),), daemon=True).start()
    print("\nMean latency of 24 clients, with servers that take 20, 20 and 200 ms")
    for sched in SCHEDULERS:
        gale.load(group(ports, f"sched {sched};"))
        wrk(URL, 24, 1)
        load = wrk(URL, 24, seconds)
        print(f"{sched:20}{24 * seconds / load.requests * 1000:8.1f} ms", *load.errors)
        gale.unload()


def rate(port: int, seconds: int) -> float:
    load = wrk(f"http://{GUEST}:{port}/", 4096, seconds)
    print(*load.errors, end="")
    return float(re.findall(r"Requests/sec:\s+([\d.]+)", load.report)[0])


def show_distant(gale: Module, seconds: int) -> None:
    guest = gale.guest
    with nginx() as origin:
        guest.run(
            "tc qdisc add dev eth0 root handle 1: prio bands 4"
            " && tc qdisc add dev eth0 parent 1:4 netem delay 20ms limit 100000"
            " && tc filter add dev eth0 parent 1: u32"
            f" match ip dport {origin.port} 0xffff flowid 1:4"
        )
        gale.load(f"listen 81; server {origin.endpoint} conns_n=1; server_queue_size 1000;")
        with haproxy(guest, origin.endpoint, Case(3, 4096), "maxconn 1"):
            ours, theirs = rate(81, seconds), rate(80, seconds)
    print("\nRequests a second for 4,096 clients, over one connection with 20 ms of delay")
    print(f"gale {ours:,.0f}, haproxy {theirs:,.0f}: {ours / theirs:.0f} times")


def main() -> None:
    parts = ("choosing", "latency", "distant")
    parser = option_parser("bench-servers", __doc__, seconds=4)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    linux = kernel.fetch(options.kernel)
    if "choosing" in options.parts:
        show_choosing(linux, options.seconds)
    with bench_guest(linux, counted=False) as guest:
        gale = Module(guest, build.module(linux))
        if "latency" in options.parts:
            show_latency(gale, options.seconds)
        if "distant" in options.parts:
            show_distant(gale, 3 * options.seconds)
