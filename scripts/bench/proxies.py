# SPDX-License-Identifier: GPL-2.0
"""Measure what one request costs Gale, nginx and HAProxy.

Each proxy is alone in a guest with one CPU, and wrk and the origin run outside it. So the cost is
all that the proxy's machine does: driver, TCP, system calls and the proxy itself.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from bench.handshakes import shake_hands
from lab import build, kernel
from lab.certificates import Authority, Certificate
from lab.gale import Module
from lab.guest import GUEST, Guest, has_kvm
from lab.host import LabError, say
from lab.programs import Nginx, curl, nginx, nginx_config, wrk

BROWSER_HEADERS = (
    "User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
    "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Language: en-US,en;q=0.5",
    "Accept-Encoding: gzip, deflate, br, zstd",
    "Referer: https://www.example.test/catalogue/" + "garden-tools/" * 10,
    "Sec-Fetch-Dest: document",
    "Sec-Fetch-Mode: navigate",
    "Sec-Fetch-Site: same-origin",
    "Cookie: " + "; ".join(f"cookie{number}={'5f3a9c' * 15}" for number in range(10)),
)
SUITE = "TLS_AES_128_GCM_SHA256"  # the peers get the one that Gale chooses


@dataclass(frozen=True)
class Case:
    size: int  # of the response's body
    clients: int
    headers: tuple[str, ...] = ()
    path: str = "body"
    tls: bool = False
    handshake: str = ""  # "full" or "resumed": each request has a connection of its own
    refused: bool = False  # the requests are to fail

    @property
    def large(self) -> bool:
        return self.size >= 1 << 16

    @property
    def huge(self) -> bool:
        return self.size >= 1 << 20


CASES = {
    "small": Case(3, 256),
    "browser": Case(4096, 256, BROWSER_HEADERS),
    "64k": Case(1 << 16, 64),
    "1m": Case(1 << 20, 16),
    "churn": Case(3, 64, ("Connection: close",)),
    "tls": Case(3, 16, tls=True),
    "tls-64k": Case(1 << 16, 16, tls=True),
    "handshake": Case(3, 4, tls=True, handshake="full"),
    "resumed": Case(3, 4, tls=True, handshake="resumed"),
}


def certificate(guest: Guest) -> Certificate:
    """P-256, with its key in the same file, as HAProxy wants it."""
    made = Authority(guest.scratch, "Bench").issue(GUEST)
    made.path.write_text(made.path.read_text() + made.key.read_text())
    return made


def start_gale(guest: Guest, origin: Nginx, case: Case) -> None:
    gale = Module(guest, build.module(guest.kernel))
    tls = f" proto=https; {certificate(guest).directives}" if case.tls else ";"
    gale.load(f"listen 80{tls} server {origin.endpoint};")
    if case.tls:
        gale.start_galed()


def start_nginx(guest: Guest, origin: Nginx, case: Case) -> None:
    buffer = "128k" if case.large else "8k"
    tls = ""
    if case.tls:
        pem = certificate(guest).path
        tls = f"""ssl; ssl_certificate {pem}; ssl_certificate_key {pem}; ssl_protocols TLSv1.3;
            ssl_conf_command Ciphersuites {SUITE}"""
    http = f"""
        keepalive_requests 1000000000;
        upstream origin {{
            server {origin.endpoint}; keepalive 1024; keepalive_requests 1000000000;
        }}
        server {{
            listen 80 backlog=4096 {tls};
            location / {{
                proxy_pass http://origin;
                proxy_http_version 1.1;
                proxy_set_header Connection "";
                proxy_set_header X-Forwarded-For $remote_addr;
                proxy_buffering {"off" if case.huge else "on"};
                proxy_buffer_size {buffer}; proxy_buffers 8 {buffer}; proxy_max_temp_file_size 0;
            }}
        }}"""
    (guest.scratch / "nginx.conf").write_text(nginx_config("/run", http))
    guest.start(f"nginx -e stderr -c {guest.scratch}/nginx.conf")


def start_haproxy(guest: Guest, origin: Nginx, case: Case, server: str = "") -> None:
    tls = f"ssl crt {certificate(guest).path} ciphersuites {SUITE}" if case.tls else ""
    (guest.scratch / "haproxy.cfg").write_text(f"""
        global
            maxconn 8000
            tune.bufsize {1 << 17 if case.large else 1 << 14}
        listen proxy
            bind :80 {tls}
            mode http
            option forwardfor
            {"option splice-response" if case.huge else ""}
            http-reuse always
            timeout client 1m
            timeout connect 1m
            timeout server 1m
            server origin {origin.endpoint} {server}
""")
    guest.start(f"haproxy -f {guest.scratch}/haproxy.cfg")


PROXIES: dict[str, Callable[[Guest, Nginx, Case], None]] = {
    "gale": start_gale,
    "nginx": start_nginx,
    "haproxy": start_haproxy,
}


def instructions(guest: Guest) -> float:
    return float(guest.qmp("query-replay")["icount"])


def busy_nanoseconds(guest: Guest) -> float:
    up, idle = map(float, guest.read("/proc/uptime").split())
    return (up - idle) * 1e9


METERS = {"instructions": instructions, "nanoseconds": busy_nanoseconds}


def cost(guest: Guest, case: Case, meter: Callable[[Guest], float], seconds: int) -> float:
    url = f"{'https' if case.tls else 'http'}://{GUEST}:80/{case.path}"
    headers = [f"-H{header}" for header in case.headers]

    def spend(duration: int) -> tuple[float, int]:
        before = meter(guest)
        if case.handshake:
            load = shake_hands(case.path, case.clients, duration, case.handshake == "resumed")
        else:
            load = wrk(url, case.clients, duration, *headers)
        if len(load.errors) != case.refused or not load.requests:
            raise LabError(f"the load saw errors:\n{load.report}")
        time.sleep(0.5)  # for the connections to close
        return meter(guest) - before, load.requests

    if curl("--fail", "--insecure", *headers, url) != "x" * case.size:
        raise LabError("the proxy returned a wrong body")
    spend(1)
    # The difference of two runs leaves out the opening and closing of their connections.
    short, short_requests = spend(2)
    long, long_requests = spend(2 + seconds)
    if long_requests - short_requests < 10 * case.clients:
        raise LabError("too few requests to measure: use an idle host, or more --seconds")
    return (long - short) / (long_requests - short_requests)


def measure(linux: kernel.Kernel, proxy: str, case: Case, unit: str, seconds: int) -> float:
    with Guest(linux, cpus=1, counted=unit == "instructions") as guest, nginx() as origin:
        guest.write("/sys/class/net/eth0/queues/rx-0/rps_cpus", 0)
        (origin.root / case.path).write_text("x" * case.size)
        PROXIES[proxy](guest, origin, case)
        guest.wait_for_listener(80)
        result = cost(guest, case, METERS[unit], seconds)
        if report := guest.report():
            raise LabError(report)
        return result


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/lab/run bench", description=__doc__)
    parser.add_argument("--kernel", choices=kernel.STOCK, required=True)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--seconds", type=int, default=6, help="of load that counts, in each run")
    parser.add_argument("--runs", type=int, default=1, help="the median is shown")
    parser.add_argument(
        "--unit",
        choices=METERS,
        default="nanoseconds" if has_kvm() else "instructions",
        help="default: CPU time with KVM, instructions under emulation",
    )
    options = parser.parse_args()
    if min(options.seconds, options.runs) < 1:
        parser.error("--seconds and --runs must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    linux = kernel.fetch(options.kernel)
    how = "with KVM" if has_kvm() and options.unit == "nanoseconds" else "under emulation"
    rows = [f"{'case':10}{''.join(f'{proxy:>12}' for proxy in PROXIES)}  best peer / gale"]
    for name in options.cases:
        samples: dict[str, list[float]] = {proxy: [] for proxy in PROXIES}
        for proxy in list(PROXIES) * options.runs:
            samples[proxy].append(measure(linux, proxy, CASES[name], options.unit, options.seconds))
            say(f"{name}, {proxy}: {samples[proxy][-1]:,.0f} {options.unit}")
        gale, *peers = costs = [statistics.median(values) for values in samples.values()]
        rows.append(
            f"{name:10}{''.join(f'{each:12,.0f}' for each in costs)}{min(peers) / gale:18.2f}"
        )
    print(f"\nGuest {options.unit} per request, on Linux {linux.release} {how}", *rows, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(f"bench: {error}")
