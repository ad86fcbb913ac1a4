# SPDX-License-Identifier: GPL-2.0
"""Gale in a guest in front of nginx, reachable on a port of the host's loopback."""

import socket
import subprocess
import sys
import time
from contextlib import suppress

from lab import build, kernel
from lab.gale import Module
from lab.guest import GUEST, Guest, has_kvm
from lab.host import LabError, say
from lab.programs import curl, nginx, wrk

KERNEL = "6.12"
URL = f"http://{GUEST}/"


def _show(command: str, output: str) -> None:
    print(f"\n$ {command}\n{output.rstrip()}", flush=True)


def _tour(gale: Module, config: str) -> None:
    _show("cat gale.conf", config)
    gale.load(config)
    _show("insmod gale.ko config=gale.conf; dmesg", "\n".join(gale.log()))
    _show(f"curl -i {URL}", curl("--fail", "-i", URL))
    load = wrk(URL, 64, 3)
    _show(f"wrk -t1 -c64 -d3 {URL}", load.report)
    if load.errors:
        raise LabError("wrk saw errors")
    show = "grep -v '^Failures.*: 0$' /proc/gale/perfstat"
    _show(show, gale.guest.busybox(show))


def _relay(listener: socket.socket, seconds: float) -> None:
    """Join each connection from the host's own namespace to the guest."""
    deadline = time.monotonic() + seconds
    listener.settimeout(0.2)
    relays: list[subprocess.Popen[bytes]] = []
    while time.monotonic() < deadline:
        relays = [relay for relay in relays if relay.poll() is None]
        with suppress(TimeoutError), listener.accept()[0] as client:
            socat = ["socat", "-t60", "STDIO", f"TCP:{GUEST}:80,nodelay"]
            command = ["setpriv", "--pdeathsig=KILL", *socat]
            relays.append(subprocess.Popen(command, stdin=client.fileno(), stdout=client.fileno()))


def main(listener: socket.socket, seconds: float) -> None:
    linux = kernel.fetch(KERNEL)
    binary = build.module(linux)
    how = "with KVM" if has_kvm() else "under emulation, so it is far slower than a real host"
    say(f"booting Linux {linux.release} {how}")
    with Guest(linux) as guest, nginx() as origin:
        (origin.root / "index.html").write_text("Hello from nginx, through Gale.\n")
        gale = Module(guest, binary)
        _tour(gale, f"listen 80;\nserver {origin.endpoint};\n")
        end = "until Ctrl-C" if seconds == float("inf") else f"for {seconds:g} s"
        print(f"\nGale answers at http://127.0.0.1:{listener.getsockname()[1]}/ {end}", flush=True)
        with suppress(KeyboardInterrupt):
            _relay(listener, seconds)
        gale.unload()
        if report := guest.report():
            raise LabError(report)


if __name__ == "__main__":
    try:
        main(socket.socket(fileno=int(sys.argv[1])), float(sys.argv[2]))
    except LabError as error:
        sys.exit(f"lab: {error}")
    except KeyboardInterrupt:
        sys.exit("lab: interrupted")
