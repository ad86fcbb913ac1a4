# SPDX-License-Identifier: GPL-2.0
"""Conversations that many tests have."""

from kit.messages import request, response

WEBSOCKET = ("Connection: keep-alive, Upgrade", "Upgrade: websocket")
SWITCH = response(101, "Connection: Upgrade", "Upgrade: websocket")


def forwarded(client, origin, *parts):
    """Have a request answered with 200, and return it as the server saw it."""
    client.send(*(parts or [request()]))
    seen = origin.read_request()
    seen.respond()
    reply = client.read_response()
    assert (reply.status, reply.body) == (200, b"ok")
    return seen


def answered(client, origin, *parts):
    """Let the server answer a GET with these bytes, and return the server's connection."""
    client.send(request())
    server = origin.read_request().peer
    server.send(*parts)
    return server


def tunnel(client, origin):
    """Open a tunnel, and return the server's connection."""
    client.send(request("GET", "/", *WEBSOCKET))
    server = origin.read_request().peer
    server.send(SWITCH)
    assert client.read_response().status == 101
    return server
