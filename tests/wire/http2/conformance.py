# SPDX-License-Identifier: GPL-2.0
"""h2spec, a browser, and an upload over a long path. `make conformance` runs these."""

import re
import statistics
import subprocess
import time

import pytest

from kit.bodies import noise
from lab.guest import GUEST
from lab.host import ROOT, run

RESOURCES = 200


def h2spec_failures(*options):
    command = [ROOT / "build/h2spec", "--strict", "--timeout=10", "-h", GUEST, *options]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    print(summary := report.splitlines()[-1])
    assert re.fullmatch(r"146 tests, \d+ passed, 0 skipped, \d+ failed", summary), report
    return set(re.findall("\N{MULTIPLICATION SIGN} \\d+: (.*)", report))


def test_h2spec(serve_h2, origin):
    serve_h2(origin.serve(lambda seen: seen.respond(body="hello, world")))
    assert h2spec_failures("-p443", "--tls", "--insecure") == set()
    # On a clear port, what is not the preface is HTTP/1, and gets 400 before the close.
    assert h2spec_failures("-p80") == {"Sends invalid connection preface"}


def test_chromium_loads_a_page_of_many_resources(gale, serve_h2, nginx, tmp_path):
    serve_h2(nginx)
    for number in range(RESOURCES):
        (nginx.root / f"{number}.js").write_text(f"/*{noise(number * 200).hex()}*/ ran++;")
    scripts = "".join(f"<script async src={number}.js></script>" for number in range(RESOURCES))
    (nginx.root / "page.html").write_text(f"""<link rel=icon href=data:,><body><script>
        var ran = 0;
        onload = () => document.body.textContent = `ran ${{ran}} over ${{[...new Set(
            performance.getEntriesByType("resource").map(entry => entry.nextHopProtocol))]}}.`;
        </script>{scripts}""")
    options = f"""--headless --no-sandbox --disable-gpu --no-proxy-server --dump-dom
        --disable-background-networking --ignore-certificate-errors --user-data-dir={tmp_path}"""
    page = run("chromium", *options.split(), f"https://{GUEST}/page.html")
    assert f"ran {RESOURCES} over h2." in page
    assert gale.count("HTTP/2 streams opened") == RESOURCES + 1
    assert not [name for name in gale.failures() if name.startswith("http2")]


@pytest.fixture
def long_path(guest, stack):
    """All that Gale sends from port 80 takes 80 ms."""
    guest.run("tc qdisc add dev eth0 root handle 1: prio")
    stack.callback(guest.run, "tc qdisc delete dev eth0 root")
    guest.run("tc qdisc add dev eth0 parent 1:3 netem delay 80ms limit 100000")
    guest.run(
        "tc filter add dev eth0 parent 1: protocol ip u32 match ip sport 80 0xffff flowid 1:3"
    )


def test_an_upload_over_a_long_path_is_half_as_fast_at_least(serve_h2, origin, long_path, tmp_path):
    serve_h2(origin.serve(lambda seen: seen.respond(200 if len(seen.body) == 10**7 else 400)))
    (body := tmp_path / "body").write_bytes(noise(10**7))

    def seconds(*options):
        began = time.monotonic()
        assert "1 2xx" in run("h2load", "-n1", "-d", body, *options, f"http://{GUEST}/")
        return time.monotonic() - began

    pairs = [(seconds("--h1"), seconds()) for _ in range(3)]
    old, new = map(statistics.median, zip(*pairs, strict=True))
    print(f"10 MB at 80 ms: {old:.2f} s over HTTP/1.1, {new:.2f} s over HTTP/2")
    assert new <= 2 * old
