# SPDX-License-Identifier: GPL-2.0
"""Groups of servers, and crowds of clients."""

import re
from collections import Counter

from kit.messages import request
from kit.scale import eventually


def group(origins, directives="", options=()):
    """A configuration. `options` has the rest of the first servers' lines."""
    rests = [*options, *[""] * len(origins)]
    lines = [f"server {each.endpoint} {rest};" for each, rest in zip(origins, rests, strict=False)]
    return "\n".join(["listen 80;", *lines, directives])


def named(origins):
    """Let each server answer with its index."""
    for index, origin in enumerate(origins):
        origin.serve(lambda seen, name=str(index): seen.respond(body=name))
    return origins


def answerers(client, requests):
    """Which of the named servers answers each request."""
    found = []
    for start in range(0, len(requests), 100):
        client.send(*(batch := requests[start : start + 100]))
        found += [int(client.read_response().body) for _ in batch]
    return found


def shares(client, count):
    return Counter(answerers(client, [request()] * count))


def wait_for_line(gale, origin, label, value):
    eventually(lambda: gale.server(origin.endpoint)[label] == str(value), f"{label}: {value}")


def depths(gale, origin):
    lines = gale.server(origin.endpoint).items()
    return [int(value) for key, value in lines if re.fullmatch(r"Connection \d+ queue size", key)]


def crowd(gale, count):
    """Clients that Gale has accepted."""
    before = gale.count("Client connections accepted")
    clients = [gale.connect() for _ in range(count)]
    gale.wait_for("Client connections accepted", before + count)
    return clients
