# SPDX-License-Identifier: GPL-2.0
"""Drains, DNS answers and galectl, as an operator or galed would use them."""

import json

from kit.scale import eventually
from lab.galed import program

NAMES, DRAIN = "/proc/gale/names", "/proc/gale/drain"


def galectl_path():
    return program().with_name("galectl")


def galectl(gale, arguments, **options):
    return gale.guest.run(f"{galectl_path()} {arguments}", **options)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def drain(gale, origin, group="default"):
    gale.guest.write(DRAIN, f"drain {group} {origin.endpoint}")


def enable(gale, origin, group="default"):
    gale.guest.write(DRAIN, f"enable {group} {origin.endpoint}")


def names(gale):
    """Each name's state and addresses, as one text."""
    return dict(line.split(" ", 1) for line in gale.guest.read(NAMES).splitlines())


def wait_for_name(gale, name, text):
    eventually(lambda: names(gale)[name] == text, f"{name} to be {text}")


def servers(gale, group="default"):
    return set(gale.guest.busybox(f"ls /proc/gale/servers/{group}", check=False).split())


def wait_for_plans(gale):
    """A server's file appears just before it takes requests. Any order waits until then."""
    gale.guest.busybox(f"echo enable no server >{DRAIN}", check=False)


def wait_for_servers(gale, origins, group="default"):
    wanted = {origin.endpoint for origin in origins}
    eventually(lambda: servers(gale, group) == wanted, f"the servers {wanted}")
    wait_for_plans(gale)


def resolve(gale, name, origins, group="default"):
    """Give a name these servers' addresses in galed's place, and wait until it has just those."""
    addresses = " ".join(origin.address for origin in origins)
    gale.guest.write(NAMES, f"{name} {'resolved' if origins else 'missing'} {addresses}")
    wait_for_servers(gale, origins, group)
