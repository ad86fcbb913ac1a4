# SPDX-License-Identifier: GPL-2.0
"""Real origins and clients, which run on the host's end of the link."""

import re
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab.guest import HOST
from lab.host import background, run, wait_until


def nginx_config(folder: Path | str, http: str) -> str:
    """A configuration for one foreground process that writes only to a folder."""
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = " ".join(f"{kind}_temp_path {folder}/{kind}.temp;" for kind in kinds)
    return f"""
        daemon off; master_process off; user root root; pid {folder}/nginx.pid;
        events {{ worker_connections 16384; multi_accept on; }}
        http {{ access_log off; {paths} {http} }}"""


@dataclass(frozen=True)
class Nginx:
    port: int
    root: Path  # it serves the files in here, and "ok\n" at /

    @property
    def endpoint(self) -> str:
        return f"{HOST}:{self.port}"


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def wait_for_port(port: int) -> None:
    wait_until(lambda: _accepts(port), f"a server on port {port}", 60)


@contextmanager
def nginx(port: int = 9090, directives: str = "") -> Iterator[Nginx]:
    """An origin, killed at the block's end. The directives go into its `server` block."""
    with tempfile.TemporaryDirectory(prefix="gale-nginx-") as name:
        folder = Path(name)
        (folder / "index.html").write_text("ok\n")
        http = f"""
            keepalive_requests 1000000000; keepalive_timeout 10m; client_max_body_size 0;
            sendfile on; tcp_nopush on;
            server {{ listen {HOST}:{port} backlog=4096; root {folder}; {directives} }}"""
        (folder / "nginx.conf").write_text(nginx_config(folder, http))
        with background("nginx", "-e", "stderr", "-c", folder / "nginx.conf"):
            wait_for_port(port)
            yield Nginx(port, folder)


@dataclass(frozen=True)
class Load:
    requests: int
    errors: list[str]  # wrk's lines about socket errors and failure statuses
    report: str


def wrk(url: str, connections: int, seconds: int, *options: str) -> Load:
    report = run("wrk", "-t1", f"-c{connections}", f"-d{seconds}", "--timeout=60", *options, url)
    requests = int(re.findall(r"(\d+) requests in", report)[0])
    return Load(requests, re.findall(r"(?:Socket errors|Non-2xx).*", report), report)


def curl(*arguments: str | Path) -> str:
    return run("curl", "-q", "-gsS", "--noproxy", "*", "--max-time", "120", *arguments)
