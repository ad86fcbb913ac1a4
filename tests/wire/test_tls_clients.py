# SPDX-License-Identifier: GPL-2.0
"""Real clients, over each version and cipher that they can be made to choose."""

import hashlib
import re
import subprocess
from contextlib import contextmanager

import pytest

from kit import scale, tls
from kit.bodies import noise
from kit.messages import request
from kit.scale import KIB, eventually
from lab.guest import GUEST
from lab.host import ROOT, run
from lab.programs import curl

MODERN = ["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"]
LEGACY = [
    f"ECDHE-{key}-{cipher}"
    for key in ("ECDSA", "RSA")
    for cipher in ("AES128-GCM-SHA256", "AES256-GCM-SHA384", "CHACHA20-POLY1305")
]
PAGE = noise(50 * KIB).hex()
URL = f"https://{GUEST}/page.html"

stock_only = pytest.mark.skipif(scale.debug, reason="its records are like those of other clients")


@pytest.fixture
def site(gale, nginx):
    (nginx.root / "page.html").write_text(PAGE)
    gale.serve_tls(nginx, tls.certificate(kind="rsa").directives)


def test_curl(site):
    choices = [("--tls13-ciphers", suite) for suite in MODERN]
    choices += [("--tls-max", "1.2", "--ciphers", suite) for suite in LEGACY]
    for choice in choices:
        output = curl("-v", "--cacert", tls.authority().root, *choice, "-o/dev/null", "-f", URL)
        assert re.search(rf"SSL connection using \S+ / {choice[-1]}", output)
        assert curl("--cacert", tls.authority().root, *choice, URL) == PAGE


@contextmanager
def s_client(folder, *options):
    """Yields a function that types a line and waits for a text to be printed once more."""
    command = ["openssl", "s_client", "-connect", f"{GUEST}:443", "-verify_return_error"]
    command += ["-CAfile", tls.authority().root, *options]
    log = folder / "s_client.log"
    with (
        log.open("wb") as out,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out, stderr=out) as process,
    ):

        def converse(typed, awaited):
            before = log.read_text(errors="replace").count(awaited) if typed else 0
            if typed:
                process.stdin.write(typed)
                process.stdin.flush()
            eventually(lambda: log.read_text(errors="replace").count(awaited) > before, awaited)

        try:
            yield converse
        finally:
            process.kill()


def test_s_client_with_key_updates_padding_and_short_records(gale, site, tmp_path):
    get = request("GET", "/page.html")
    for suite in MODERN:
        options = ("-ciphersuites", suite, "-record_padding", "512", "-maxfraglen", "512")
        with s_client(tmp_path, *options) as converse:
            converse(get, PAGE[-40:])
            for command in (b"k\n", b"K\n"):
                converse(command, "KEYUPDATE")
                converse(get, PAGE[-40:])
    assert gale.count("TLS key updates") == 3 * len(MODERN)
    for suite in LEGACY:
        with s_client(tmp_path, "-tls1_2", "-cipher", suite) as converse:
            converse(get, PAGE[-40:])
    assert gale.failures() == {}


def test_s_client_gets_no_renegotiation_no_early_data_and_no_old_version(site, tmp_path):
    with s_client(tmp_path, "-tls1_2") as converse:
        converse(request(), "200 OK")
        converse(b"R\n", "no renegotiation")
    with s_client(tmp_path, "-tls1_1", "-cipher", "DEFAULT@SECLEVEL=0") as converse:
        converse(b"", "alert protocol version")
    with s_client(tmp_path, "-sess_out", tmp_path / "ticket") as converse:
        converse(request(), "200 OK")
    assert "Max Early Data: 0" in run("openssl", "sess_id", "-text", "-in", tmp_path / "ticket")


@stock_only
def test_go(site):
    program = ROOT / "tests/wire/kit/fetch.go"
    output = run("go", "run", program, f"{GUEST}:443", tls.authority().root, "/page.html")
    digests = dict(line.split() for line in output.splitlines())
    assert list(digests.values()) == [hashlib.sha256(PAGE.encode()).hexdigest()] * 4


@stock_only
def test_chromium(site, tmp_path):
    aes_128, aes_256, chacha = (0xC02B, 0xC02F), (0xC02C, 0xC030), (0xCCA9, 0xCCA8)
    for refused, expected in (
        (None, (0x1301, 0x1303)),
        (aes_256 + chacha, aes_128),
        (aes_128 + chacha, aes_256),
        (aes_128 + aes_256, chacha),
    ):
        options = f"""--headless --no-sandbox --disable-gpu --no-proxy-server --dump-dom
            --disable-background-networking --ignore-certificate-errors
            --user-data-dir={tmp_path}/profile --log-net-log={tmp_path}/log""".split()
        if refused:
            suites = ",".join(map(hex, refused))
            options += ["--ssl-version-max=tls1.2", f"--cipher-suite-blacklist={suites}"]
        assert PAGE in run("chromium", *options, URL)
        used = re.findall(r'"cipher_suite":(\d+)', (tmp_path / "log").read_text())
        assert used and set(map(int, used)) <= set(expected)
