# SPDX-License-Identifier: GPL-2.0
"""Count the instructions that limits add to a request, and those of turning a client away.

Gale and nginx take turns in one emulated guest, so the figures of a run are paired.
"""

import socket
import statistics
import struct
import time
from collections.abc import Iterator

from bench.cases import CASES, Case
from bench.contenders import running
from bench.harness import bench_guest, cost, instructions, option_parser
from lab import build, kernel
from lab.gale import Module
from lab.guest import GUEST, HOST, Guest
from lab.host import say, wait_until
from lab.programs import Nginx, nginx, nginx_config

SMALL = CASES["small"]
REFUSED = Case(SMALL.size, SMALL.clients, refused=True)
UNMET_LIMITS = """frang_limits {
    request_rate 10000000; tcp_connection_rate 100000; concurrent_tcp_connections 10000;
    client_min_rate 100; http_uri_len 4k; http_hdr_len 8k; http_body_len 1m;
    http_methods GET HEAD POST; http_ct_required; http_resp_code_block 401 404 100 10s; ip_block 1m;
}"""
RATIOS = (
    ("small, with limits", "small"),
    ("refusal", "refusal in nginx"),
    ("refusal", "refusal in nginx, unlogged"),
    ("dropped packet", "refusal in nginx"),
    ("dropped packet", "refusal in nginx, unlogged"),
)


def nginx_refusal(guest: Guest, origin: Nginx, seconds: int, level: str) -> float:
    """At its default level, "error", it logs each refusal. That log is kept in memory."""
    http = f"""
        keepalive_requests 1000000000;
        limit_req_zone $binary_remote_addr zone=clients:8m rate=1r/m;
        limit_req_status 429; limit_req_log_level {level}; error_log /run/refusals;
        server {{
            listen 80 backlog=4096;
            location / {{ limit_req zone=clients; proxy_pass http://{origin.endpoint}; }}
        }}"""
    with running(guest, "nginx -e stderr -c {}", nginx_config("/run", http)):
        return cost(guest, REFUSED, instructions, seconds)


def syn(port: int) -> bytes:
    words = [port, 80, 0, 1, 0, 0, 0x5002, 0xFFFF, 0, 0]
    ends = struct.unpack("!4H", socket.inet_aton(HOST) + socket.inet_aton(GUEST))
    words[8] = -sum([*ends, socket.IPPROTO_TCP, 2 * len(words), *words]) % 0xFFFF
    return struct.pack("!10H", *words)


def dropped_packet(gale: Module, seconds: int) -> float:
    flood = [syn(port) for port in range(20000, 21000)]

    def spend(duration: int) -> tuple[float, int]:
        dropped = gale.perfstat()["Blocked packets dropped"]
        before, end = instructions(gale.guest), time.monotonic() + duration
        with socket.socket(type=socket.SOCK_RAW, proto=socket.IPPROTO_TCP) as sender:
            sender.connect((GUEST, 0))
            while time.monotonic() < end:
                for segment in flood:
                    sender.send(segment)
        time.sleep(1)  # for the link's queue to empty
        spent = instructions(gale.guest) - before
        return spent, gale.perfstat()["Blocked packets dropped"] - dropped

    gale.guest.write("/proc/gale/blocks", f"block {HOST} 600000")
    (short, short_packets), (long, long_packets) = spend(1), spend(1 + seconds)
    gale.guest.write("/proc/gale/blocks", f"unblock {HOST}")
    return (long - short) / (long_packets - short_packets)


def one_run(gale: Module, origin: Nginx, seconds: int) -> Iterator[tuple[str, float]]:
    plain = f"listen 80; server {origin.endpoint};"
    gale.load(plain)
    yield "small", cost(gale.guest, SMALL, instructions, seconds)
    gale.reload(plain + UNMET_LIMITS)
    yield "small, with limits", cost(gale.guest, SMALL, instructions, seconds)
    gale.reload(plain + "frang_limits { request_rate 1/m; }")
    yield "refusal", cost(gale.guest, REFUSED, instructions, seconds)
    wait_until(lambda: not gale.perfstat()["Client connections active"], "clients to go", 60)
    yield "dropped packet", dropped_packet(gale, seconds)
    gale.unload()
    yield "refusal in nginx", nginx_refusal(gale.guest, origin, seconds, "error")
    yield "refusal in nginx, unlogged", nginx_refusal(gale.guest, origin, seconds, "info")


def main() -> None:
    options = option_parser("bench-protection", __doc__, seconds=6, runs=3).parse_args()
    linux = kernel.fetch(options.kernel)
    samples: dict[str, list[float]] = {}
    with bench_guest(linux) as guest, nginx() as origin:
        (origin.root / SMALL.path).write_text("x" * SMALL.size)
        gale = Module(guest, build.module(linux))
        for _ in range(options.runs):
            for name, value in one_run(gale, origin, options.seconds):
                samples.setdefault(name, []).append(value)
                say(f"{name}: {value:,.0f}")
    medians = {name: statistics.median(values) for name, values in samples.items()}
    print(f"\nGuest instructions, on Linux {linux.release} under emulation")
    for name, median in medians.items():
        print(f"{name:44}{median:10,.0f}")
    for part, whole in RATIOS:
        print(f"{f'{part} / {whole}':44}{medians[part] / medians[whole]:10.3f}")
