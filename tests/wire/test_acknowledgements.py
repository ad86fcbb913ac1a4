# SPDX-License-Identifier: GPL-2.0
"""Segments that Gale spares. TCP's timer sends a late ACK all the same, so most must do."""

import re
import socket
import struct

import pytest

from kit import scale
from kit.messages import request, response

pytestmark = pytest.mark.skipif(scale.debug, reason="it is slower than TCP's timer for ACKs")


def segments_without_data(peer):
    info = peer.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 160)
    received, _, _, with_data = struct.unpack_from("4I", info, 140)
    return received - with_data


def test_a_last_response_carries_the_first_ack_and_the_fin(gale):
    gale.load('listen 80; return 200 "ok";')
    spared = 0
    for _ in range(20):
        with gale.connect() as client:
            assert client.ask(request("GET", "/", "Connection: close")).body == b"ok"
            assert client.socket.recv(1) == b""
            spared += segments_without_data(client) == 1  # the answer to its SYN
    assert spared > 10


def test_the_next_request_acknowledges_a_response_in_two_segments(client, origin):
    client.send(request() * 100)
    for _ in range(100):
        server = origin.read_request().peer
        server.send(response(200, "Content-Length: 2"))
        server.send("ok")
    assert [client.read_response().body for _ in range(100)] == [b"ok"] * 100
    assert segments_without_data(server) < 50


def test_many_short_requests_are_not_taken_for_a_burst_that_needs_a_large_buffer(gale, guest):
    gale.load('listen 80; return 200 "ok";')
    # RPS puts only some on the CPU that gets their packets, where Gale frees those itself.
    for _ in range(6):
        with gale.connect() as client:
            for _ in range(300):
                assert client.ask(request("GET", "/", f"Cookie: {'c' * 7000}")).body == b"ok"
            client.send_apart("GET / HTTP/1.1\r\n", "Host: a\r\n\r\n")
            assert client.read_response().body == b"ok"
            shown = guest.run(f"ss -Htmn 'dport = :{client.socket.getsockname()[1]}'")
            assert int(re.search(r",rb(\d+)", shown)[1]) < 2 << 20
