# SPDX-License-Identifier: GPL-2.0
"""Runs http-cache-tests against Gale, nginx and Varnish, and compares them."""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from lab import build, kernel
from lab.gale import Module
from lab.guest import GUEST, HOST, Guest
from lab.host import CACHE, LabError, background, locked, run, say
from lab.programs import nginx_config, wait_for_port

KERNEL = "6.12"
SUITE = "http-cache-tests@0.4.5"
TOOLS = CACHE / "conformance"
TESTS = TOOLS / "node_modules/http-cache-tests"
ORIGIN, NGINX, VARNISH = 8000, 8002, 8005
LEAST_REQUIRED = 0.95

# The suite's own verdicts, which count a test as missed if one that it depends on is.
JUDGE = """
import fs from 'fs'
import suites from './tests/index.mjs'
import surrogate from './tests/surrogate-control.mjs'
import { determineTestResult } from './lib/display.mjs'
const all = [...suites, surrogate], results = JSON.parse(fs.readFileSync(process.argv[1]))
console.log(JSON.stringify(all.flatMap(suite => suite.tests).filter(test => !test.browser_only)
  .map(test => [test.id, test.kind ?? 'required',
                determineTestResult(all, test.id, results)[2].includes('\\u2705')])))
"""

Verdicts = list[tuple[str, str, bool]]


def fetch() -> None:
    """Get the suite and Varnish, which is unpacked because installing it would start it."""
    with locked(TOOLS):
        if (TOOLS / "ready").exists():
            return
        say(f"fetching {SUITE} and Varnish into {TOOLS}")
        run("npm", "install", "--ignore-scripts", "--prefix", TOOLS, SUITE)
        packages = ("varnish", "libvarnishapi3", "libjemalloc2", "libedit2")
        run("apt-get", "download", "-o", "APT::Sandbox::User=root", *packages, cwd=TOOLS)
        for archive in TOOLS.glob("*.deb"):
            run("dpkg", "-x", archive, TOOLS)
        (TOOLS / "ready").touch()


@contextmanager
def _listening(port: int, *command: str | Path) -> Iterator[None]:
    with background(*command):
        wait_for_port(port)
        yield


@contextmanager
def _origin_and_peers(folder: Path) -> Iterator[None]:
    """The peers have the settings that the suite itself gives them."""
    http = f"""
        proxy_cache_path {folder}/cache keys_zone=all:8m;
        server {{ listen {HOST}:{NGINX}; location / {{
            proxy_pass http://{HOST}:{ORIGIN}; proxy_cache all; proxy_cache_revalidate on; }} }}"""
    (folder / "nginx.conf").write_text(nginx_config(folder, http))
    settings = ("protocol=http", f"port={ORIGIN}", f"pidfile={folder}/origin.pid")
    origin = ("env", *(f"npm_config_{setting}" for setting in settings), "node")
    varnish = f"""
        env LD_LIBRARY_PATH={TOOLS}/usr/lib/x86_64-linux-gnu {TOOLS}/usr/sbin/varnishd -F -j none
        -n {folder}/varnish -T none -a {HOST}:{VARNISH} -b {HOST}:{ORIGIN} -s malloc,64M
        -p default_ttl=0 -p default_grace=0 -p default_keep=3600"""
    # Varnish has a child process, which ends with this namespace.
    alone = ("unshare", "--pid", "--kill-child")
    with (
        _listening(ORIGIN, *origin, TESTS / "server/server.mjs"),
        _listening(NGINX, "nginx", "-e", f"{folder}/nginx.log", "-c", folder / "nginx.conf"),
        _listening(VARNISH, *alone, *varnish.split()),
    ):
        yield


def _test(name: str, url: str) -> Verdicts:
    results = TOOLS / f"{name}.json"
    environment = ("env", f"npm_config_base={url}", "npm_package_config_id=")
    results.write_text(run(*environment, "node", "--no-warnings", "cli.mjs", cwd=TESTS))
    verdicts: Verdicts = json.loads(
        run("node", "--input-type=module", "-e", JUDGE, results, cwd=TESTS)
    )
    return verdicts


def _report(verdicts: dict[str, Verdicts]) -> bool:
    totals = Counter(kind for _, kind, _ in verdicts["Gale"])
    passed = {name: Counter(kind for _, kind, ok in its if ok) for name, its in verdicts.items()}
    print(f"{'':8} {'required':>9} {'optimal':>9}")
    for name, counts in passed.items():
        cells = (f"{counts[kind]}/{totals[kind]}" for kind in ("required", "optimal"))
        print(f"{name:8}", *(f"{cell:>9}" for cell in cells))
    for kind in ("required", "optimal"):
        missed = [test for test, its, ok in verdicts["Gale"] if its == kind and not ok]
        print(f"\nGale misses, of the {kind} tests:", *missed, sep="\n  ")
    print(f"\nEach test's result is in {TOOLS}/NAME.json")
    gale = passed.pop("Gale")
    return gale["required"] >= LEAST_REQUIRED * totals["required"] and all(
        gale["optimal"] > peer["optimal"] for peer in passed.values()
    )


def main() -> None:
    linux = kernel.fetch(KERNEL)
    binary = build.module(linux)
    urls = {
        "Gale": f"http://{GUEST}",
        "nginx": f"http://{HOST}:{NGINX}",
        "Varnish": f"http://{HOST}:{VARNISH}",
    }
    with (
        Guest(linux) as guest,
        tempfile.TemporaryDirectory(prefix="gale-conformance-") as folder,
        _origin_and_peers(Path(folder)),
        ThreadPoolExecutor() as threads,
    ):
        gale = Module(guest, binary)
        gale.load(f"server {HOST}:{ORIGIN}; cache 1;")
        say(f"running {SUITE}")
        verdicts = dict(zip(urls, threads.map(_test, urls, urls.values()), strict=True))
        gale.unload()
        if report := guest.report():
            raise LabError(report)
    if not _report(verdicts):
        raise LabError("Gale is short of the required tests, or behind a peer in the optimal ones")


if __name__ == "__main__":
    try:
        main()
    except LabError as error:
        sys.exit(f"lab: {error}")
