# SPDX-License-Identifier: GPL-2.0
"""Real clients of HTTP/2."""

import re

from kit.bodies import noise
from kit.proxy import URL
from kit.scale import KIB, MIB, scaled
from lab.host import run
from lab.programs import curl

BODY = noise(scaled(4 * MIB, debug_kernel=200 * KIB))


def test_curl_downloads(gale, serve, nginx, tmp_path):
    serve(server=nginx)
    (nginx.root / "file").write_bytes(BODY)
    got = tmp_path / "got"
    assert curl("--http2-prior-knowledge", "-o", got, "-w%{http_version}", f"{URL}/file") == "2"
    assert got.read_bytes() == BODY


def test_nghttp_uploads(gale, serve, origin, tmp_path):
    serve(server=origin.serve(lambda seen: seen.respond(body=f"{seen.body == BODY} ")))
    (tmp_path / "body").write_bytes(BODY)
    assert run("nghttp", "-d", tmp_path / "body", f"{URL}/one", f"{URL}/two") == "True True "
    assert gale.failures() == {}


def test_h2load(gale, serve, nginx):
    serve(server=nginx)
    (nginx.root / "file").write_bytes(noise(40 * KIB))
    count = scaled(3000, debug_kernel=200)
    report = run("h2load", f"-n{count}", "-c4", f"-m{count // 30}", URL, URL, f"{URL}/file")
    assert re.search(rf"{count} succeeded.*\nstatus codes: {count} 2xx", report), report
    assert gale.failures() == {}
