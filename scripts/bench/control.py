# SPDX-License-Identifier: GPL-2.0
"""Count the instructions of a reload and of reading the counters, with few servers and many."""

import time
from collections.abc import Callable, Iterator

from bench.contenders import running
from bench.harness import bench_guest, instructions, option_parser
from lab import build, kernel
from lab.gale import Module
from lab.guest import GUEST, HOST, Guest
from lab.host import LabError
from lab.programs import curl, nginx_config

READS = 5
Figures = Iterator[tuple[str, float]]


def gale_text(count: int, mark: str) -> str:
    return f"""listen 80; vhost {GUEST} {{ return 200 {mark}; location eq /metrics {{ metrics; }} }}
        """ + "".join(
        f"srv_group g{each} {{ server {HOST}:{10000 + each}; }}"
        f" vhost v{each}.test {{ proxy_pass g{each}; }}\n"
        for each in range(count)
    )


def nginx_text(count: int, mark: str) -> str:
    http = f"server_names_hash_max_size 4096; server {{ listen 80; return 200 {mark}; }}" + "".join(
        f"upstream g{each} {{ server {HOST}:{10000 + each}; }} server {{ listen 80;"
        f" server_name v{each}.test; location / {{ proxy_pass http://g{each}; }} }}\n"
        for each in range(count)
    )
    return nginx_config("/run", http).replace("master_process off;", "")


def haproxy_text(count: int, mark: str) -> str:
    return f"""
        global
            maxconn 100
        defaults
            mode http
            timeout client 1m
            timeout connect 1m
            timeout server 1m
        frontend web
            bind :80
            http-request use-service prometheus-exporter if {{ path /metrics }}
            http-request return content-type text/plain string {mark} if {{ hdr(host) {GUEST} }}
            use_backend %[req.hdr(host)]
        """ + "".join(
        f"backend v{each}.test\n server one {HOST}:{10000 + each}\n" for each in range(count)
    )


def spent_on(guest: Guest, action: Callable[[], object], times: int = 1) -> float:
    before = instructions(guest)
    for _ in range(times):
        action()
    time.sleep(0.5)
    return (instructions(guest) - before) / times


def reload_cost(guest: Guest, command: str) -> float:
    """Until the new configuration answers. The file is in place already."""

    def reload() -> None:
        guest.busybox(command)
        for _ in range(guest.patience):
            time.sleep(1)
            if curl(f"http://{GUEST}/") == "new":
                return
        raise LabError(f"nothing changed after `{command}`")

    return spent_on(guest, reload) - spent_on(guest, lambda: guest.busybox("true"))


def scrape_cost(guest: Guest) -> float:
    return spent_on(guest, lambda: curl("--fail", f"http://{GUEST}/metrics"), READS)


def gale(guest: Guest, count: int) -> Figures:
    def read(path: str) -> float:
        return spent_on(guest, lambda: guest.busybox(f"cat {path} >/dev/null"), READS)

    module = Module(guest, build.module(guest.kernel))
    module.load(gale_text(count, "old"))
    module.config.write_text(gale_text(count, "new"))
    yield "reload", reload_cost(guest, "echo start >/proc/sys/net/gale/state")
    yield "scrape", scrape_cost(guest)
    for name in ("perfstat", "metrics"):
        yield f"reading {name}", read(f"/proc/gale/{name}") - read("/dev/null")
    module.unload()


def nginx(guest: Guest, count: int) -> Figures:
    with running(guest, "nginx -e stderr -c {}", nginx_text(count, "old")) as path:
        path.write_text(nginx_text(count, "new"))
        yield "reload", reload_cost(guest, f"kill -HUP {guest.run('cat /run/nginx.pid')}")


def haproxy(guest: Guest, count: int) -> Figures:
    with running(guest, "haproxy -W -p /run/pid -f {}", haproxy_text(count, "old")) as path:
        yield "scrape", scrape_cost(guest)
        path.write_text(haproxy_text(count, "new"))
        yield "reload", reload_cost(guest, f"kill -USR2 {guest.run('cat /run/pid')}")


def main() -> None:
    linux = kernel.fetch(option_parser("bench-control", __doc__).parse_args().kernel)
    print(f"Guest instructions, on Linux {linux.release} under emulation")
    with bench_guest(linux) as guest:
        for count in (3, 1000):
            print(f"\nWith {count:,} vhosts, each with a server")
            for proxy in (gale, nginx, haproxy):
                for what, spent in proxy(guest, count):
                    print(f"{proxy.__name__:10}{what:20}{spent:16,.0f}", flush=True)
