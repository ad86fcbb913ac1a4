# SPDX-License-Identifier: GPL-2.0
"""The lab's command line. scripts/lab/run starts it."""

import argparse
import os
import socket
import sys

from lab import build, conformance, demo, kernel, tree
from lab.host import ROOT, LabError, enter_private_network

# What runs beside a guest: its summary, and the arguments for Python.
PROGRAMS = {
    "test": ("run wire tests; further arguments go to pytest", "pytest"),
    "bench": ("measure Gale beside nginx, HAProxy and H2O", "bench proxies"),
    "bench-cpus": ("measure hops between CPUs, and latency at a moderate rate", "bench cpus"),
    "bench-control": ("measure a reload and the reading of counters", "bench control"),
    "bench-servers": ("measure the schedulers and a pipelined connection", "bench servers"),
    "bench-routing": ("measure what many vhosts and locations cost", "bench routing"),
    "bench-protection": ("measure limits, refusals and dropped packets", "bench protection"),
    "bench-cache": ("measure a hit among one object and among many", "bench cache"),
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="scripts/lab/run")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("setup", help="only install the packages and tools")
    commands.add_parser("debug-kernel", help="only build the debug kernel, and the module for it")
    commands.add_parser("check", help="build for the stock kernels with W=1 and sparse")
    commands.add_parser("conformance", help="run http-cache-tests against Gale and two peers")
    commands.add_parser("test-install", help="run the tests in tests/install", add_help=False)
    commands.add_parser("exec", help="run a program of the lab, such as ruff", add_help=False)
    for name, (summary, _) in PROGRAMS.items():
        command = commands.add_parser(name, help=summary, add_help=False, allow_abbrev=False)
        command.add_argument("--kernel", choices=kernel.NAMES, default="6.12")
    command = commands.add_parser("demo", help="show Gale in a guest")
    command.add_argument(
        "--port",
        type=int,
        default=0,
        help="HTTP on 127.0.0.1; HTTPS is on the next (default: free ones)",
    )
    command.add_argument("--seconds", type=float, default="inf", help="default: until Ctrl-C")
    return parser


def main() -> None:
    parser = _parser()
    options, rest = parser.parse_known_args()
    if options.command in PROGRAMS:
        # Fetched here because the private network cannot reach Debian's packages.
        kernel.fetch(options.kernel)
        os.chdir(ROOT)
        program = PROGRAMS[options.command][1].split()
        enter_private_network("-m", *program, f"--kernel={options.kernel}", *rest)
    elif options.command == "test-install":
        tree.base()
        os.chdir(ROOT)
        enter_private_network("-m", "pytest", "-o", "testpaths=tests/install", *rest)
    elif options.command == "exec" and rest:
        os.execvp(rest[0], rest)
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    elif options.command == "debug-kernel":
        build.module(kernel.fetch("debug"))
    elif options.command == "check":
        for name in kernel.STOCK:
            build.check(kernel.fetch(name))
    elif options.command == "conformance":
        conformance.fetch()
        kernel.fetch(conformance.KERNEL)
        enter_private_network("-m", "lab.conformance")
    elif options.command == "demo":
        ports = (options.port, options.port and options.port + 1)
        listeners = [socket.create_server(("127.0.0.1", port)) for port in ports]
        for listener in listeners:
            listener.set_inheritable(True)
        kernel.fetch(demo.KERNEL)
        descriptors = (str(listener.fileno()) for listener in listeners)
        enter_private_network("-m", "lab.demo", str(options.seconds), *descriptors)


try:
    main()
except (LabError, OSError) as error:
    sys.exit(f"lab: {error}")
