# SPDX-License-Identifier: GPL-2.0
"""Gale in a guest in front of nginx, reachable on two ports of the host's loopback."""

import select
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from lab import build, kernel
from lab.certificates import Authority
from lab.gale import Module
from lab.guest import GUEST, Guest, has_kvm
from lab.host import LabError, say
from lab.programs import curl, nginx, wrk

KERNEL = "6.12"
URL = f"http://{GUEST}/"
SECURE_URL = f"https://{GUEST}/"


def _show(command: str, output: str) -> None:
    print(f"\n$ {command}\n{output.rstrip()}", flush=True)


def _tour(gale: Module, config: str, root: Path) -> None:
    _show("cat gale.conf", config)
    gale.load(config)
    _show("insmod gale.ko config=gale.conf; dmesg", "\n".join(gale.log()))
    _show(f"curl -i {URL}", curl("--fail", "-i", URL))
    _show("galed gale.conf &", gale.start_galed().log().partition("\n")[2])
    _show(f"curl -i --cacert {root} {SECURE_URL}", curl("-fi", "--cacert", root, SECURE_URL))
    load = wrk(URL, 64, 3)
    _show(f"wrk -t1 -c64 -d3 {URL}", load.report)
    if load.errors:
        raise LabError("wrk saw errors")
    show = "grep -v '^Failures.*: 0$' /proc/gale/perfstat"
    _show(show, gale.guest.busybox(show))


def _relay(ports: dict[socket.socket, int], seconds: float) -> None:
    """Join each connection from the host's own namespace to its port of the guest."""
    deadline = time.monotonic() + seconds
    relays: list[subprocess.Popen[bytes]] = []
    while time.monotonic() < deadline:
        relays = [relay for relay in relays if relay.poll() is None]
        for listener in select.select(ports, [], [], 0.2)[0]:
            socat = ["socat", "-t60", "STDIO", f"TCP:{GUEST}:{ports[listener]},nodelay"]
            command = ["setpriv", "--pdeathsig=KILL", *socat]
            with listener.accept()[0] as client:
                end = client.fileno()
                relays.append(subprocess.Popen(command, stdin=end, stdout=end))


def main(seconds: float, plain: socket.socket, secure: socket.socket) -> None:
    linux = kernel.fetch(KERNEL)
    binary = build.module(linux)
    how = "with KVM" if has_kvm() else "under emulation, so it is far slower than a real host"
    say(f"booting Linux {linux.release} {how}")
    with Guest(linux) as guest, nginx() as origin:
        (origin.root / "index.html").write_text("Hello from nginx, through Gale.\n")
        gale = Module(guest, binary)
        authority = Authority(guest.scratch, "Gale demo")
        keys = authority.issue("localhost", "127.0.0.1", GUEST).directives.replace("; ", ";\n")
        config = f"listen 80;\nlisten 443 proto=https;\n{keys}\nserver {origin.endpoint};\n"
        _tour(gale, config, authority.root)
        end = "until Ctrl-C" if seconds == float("inf") else f"for {seconds:g} s"
        print(f"\nGale answers at http://127.0.0.1:{plain.getsockname()[1]}/ {end}")
        url = f"https://127.0.0.1:{secure.getsockname()[1]}/"
        print(f"and at {url}, for a client that trusts {authority.root}", flush=True)
        with suppress(KeyboardInterrupt):
            _relay({plain: 80, secure: 443}, seconds)
        gale.unload()
        if report := guest.report():
            raise LabError(report)


if __name__ == "__main__":
    try:
        main(float(sys.argv[1]), *(socket.socket(fileno=int(each)) for each in sys.argv[2:]))
    except LabError as error:
        sys.exit(f"lab: {error}")
    except KeyboardInterrupt:
        sys.exit("lab: interrupted")
