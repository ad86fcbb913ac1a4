# SPDX-License-Identifier: GPL-2.0
"""A case's two ends: its origin, and the program that plays its clients."""

import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bench.cases import Case
from bench.handshakes import shake_hands
from lab.guest import GUEST, HOST, Guest
from lab.host import CACHE, LabError, background, run
from lab.programs import Load, curl, nginx, nginx_config, wait_for_port, wrk

PORT = 9090
UNCACHED = "live"
STREAMS_PER_SECOND = 2000  # about what a peer serves under emulation


@functools.cache
def _talk() -> Path:
    run("go", "build", "-o", CACHE / "talk", Path(__file__).with_name("talk.go"))
    return CACHE / "talk"


@contextmanager
def origin_for(case: Case, guest: Guest) -> Iterator[str]:
    """Yields its address and port."""
    if case.needs_program:
        chunks = 1 if case.upload else case.chunks or 1
        with background(_talk(), "serve", f"{HOST}:{PORT}", str(case.size), str(chunks)):
            wait_for_port(PORT)
            yield f"{HOST}:{PORT}"
    elif case.loopback:
        (path := guest.scratch / "origin.conf").write_text(
            nginx_config(
                "/run",
                f"""keepalive_requests 1000000000; open_file_cache max=1;
                server {{ listen 127.0.0.1:{PORT} backlog=4096; root /run; }}""",
            )
        )
        guest.run(f"head -c {case.size} /dev/zero | tr '\\0' x >/run/{case.path}")
        with guest.start(f"nginx -e stderr -c {path}"):
            guest.wait_for_listener(PORT)
            yield f"127.0.0.1:{PORT}"
    else:
        directives = """add_header Cache-Control max-age=600;
            set $id ""; if ($arg_probe) { set $id $request_id; } add_header X-Id $id;"""
        with nginx(PORT, directives) as server:
            for name in (case.path, UNCACHED):
                (server.root / name).write_text("x" * case.size)
            yield server.endpoint


def _url(case: Case) -> str:
    return f"{'https' if case.tls else 'http'}://{GUEST}:80/{case.path}{case.query}"


def _headers(case: Case) -> list[str]:
    return [f"-H{header}" for header in case.headers]


def _is_cached(case: Case, path: str) -> bool:
    url = _url(replace(case, path=path, query="?probe=1"))
    ids = [curl("-fko/dev/null", "-w%header{x-id}", *_headers(case), url) for _ in range(3)]
    if not all(ids):
        raise LabError("the proxy drops the origin's X-Id")
    return ids[1] == ids[2]


def check_response(case: Case) -> None:
    if curl("--fail", "--insecure", *_headers(case), _url(case)) != "x" * case.size:
        raise LabError("the proxy returned a wrong body")
    if case.cache and not _is_cached(case, case.path):
        raise LabError("the proxy does not answer from its cache")
    if case.site and _is_cached(case, UNCACHED):
        raise LabError("the proxy caches what it should forward")


def _upload_script(case: Case) -> str:
    if not case.chunks:
        return f'wrk.method = "POST"; wrk.body = ("y"):rep({case.upload})'
    size = case.upload // case.chunks
    return rf"""
        local chunk = "{size:x}\r\n" .. ("y"):rep({size}) .. "\r\n"
        local head = "POST / HTTP/1.1\r\nHost: {GUEST}\r\nTransfer-Encoding: chunked\r\n\r\n"
        local whole = head .. chunk:rep({case.chunks}) .. "0\r\n\r\n"
        function request() return whole end"""


def _streams(case: Case, seconds: int) -> Load:
    urls = [_url(case), _url(replace(case, path=UNCACHED))] if case.site else [_url(case)]
    # By count, since a timed h2load never stops a client whose handshake outlasts the run.
    options = f"-c{case.clients} -m16 -n{STREAMS_PER_SECOND * seconds} --groups=P-256".split()
    report = run("h2load", *options, *_headers(case), *urls)
    errors = re.findall(r" [1-9]\d* (?:failed|errored|4xx|5xx)|protocol: http/1.1", report)
    return Load(int(re.findall(r"(\d+) succeeded", report)[0]), errors, report)


def send_load(case: Case, seconds: int, scratch: Path) -> Load:
    if case.handshake:
        return shake_hands(case.path, case.clients, seconds, case.handshake == "resumed")
    if case.h2:
        return _streams(case, seconds)
    if case.websocket:
        report = run(_talk(), "chat", f"{GUEST}:80", *map(str, (case.size, case.clients, seconds)))
        return Load(int(report), [], report)
    options = _headers(case)
    if case.upload:
        (script := scratch / "upload.lua").write_text(_upload_script(case))
        options.append(f"-s{script}")
    return wrk(_url(case), case.clients, seconds, *options)
