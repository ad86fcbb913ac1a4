# SPDX-License-Identifier: GPL-2.0
"""Conversations with a cache."""

import random

from kit.messages import request

FRESH = "Cache-Control: max-age=600"
STALE = ("Cache-Control: max-age=1", "Age: 2", 'ETag: "a"')


def body_of(size, name=""):
    return random.Random(f"{name} {size}").randbytes(size)


def status_of(reply):
    return reply["Cache-Status"].removeprefix("gale; ")


def ask(client, target, *headers):
    return client.ask(request("GET", target, *headers))


def fetched(client, origin, target="/", *headers, status=200, answer=(FRESH,), body="ok"):
    """A GET that must reach the server. Returns what the client gets."""
    client.send(request("GET", target, *headers))
    origin.read_request().respond(status, *answer, body=body)
    return client.read_response()


def hit(client, target="/", *headers):
    """A GET that the cache must answer."""
    reply = ask(client, target, *headers)
    assert status_of(reply).startswith("hit")
    return reply
