# SPDX-License-Identifier: GPL-2.0
"""The client or the server resets at each byte of an exchange."""

from contextlib import suppress

import pytest

from kit.messages import CHUNKED, chunked, lines, response
from kit.scale import eventually

UPLOAD = lines("PUT / HTTP/1.1", "Host: a", CHUNKED) + chunked("ab", "cd", trailers=["T: 1"])
ANSWERS = {
    "length": response(200, body="abcd"),
    "chunked": response(200, CHUNKED) + chunked("ab", "cd", trailers=["T: 1"]),
    "close": response(200) + b"abcd",
}
GETS = {"1.1": lines("GET / HTTP/1.1", "Host: a"), "1.0": lines("GET / HTTP/1.0")}


def send_and_reset(peer, data):
    """The reset follows once the bytes have arrived, so Gale has begun to work on them."""
    peer.send_apart(data, b"")
    peer.reset()


def expect_nothing_held(gale):
    gale.close_clients()
    gale.wait_for("Client connections active", 0)
    gale.wait_until_idle()


def test_the_client_resets_at_each_byte_of_its_request(gale, origin, quick_acks):
    gale.serve(origin.serve())
    for count in range(len(UPLOAD)):
        send_and_reset(gale.connect(), UPLOAD[:count])
    assert gale.connect().ask(UPLOAD).body == b"/abcd"
    expect_nothing_held(gale)
    assert [request.body for request in origin.requests] == [b"abcd"]


def test_the_client_resets_at_each_byte_of_its_response(gale, origin, quick_acks):
    gale.serve(origin)
    for count in range(len(answer := ANSWERS["chunked"])):
        (client := gale.connect()).send(GETS["1.1"])
        server = origin.read_request().peer
        server.send_apart(answer[:count], b"")
        client.reset()
        server.expect_end()
        server.close()
    expect_nothing_held(gale)
    assert gale.failures() == {"client_reset": len(answer)}


def test_the_server_resets_at_each_byte_of_the_request(gale, origin, quick_acks):
    gale.serve(origin)
    # No server hears of a request before its head is whole.
    for count in range(UPLOAD.index(b"\r\n\r\n") + 4, len(UPLOAD) + 1):
        (client := gale.connect()).send_apart(UPLOAD[:count], b"")
        origin.read_head().peer.reset()
        assert client.read_response().status == 502
    expect_nothing_held(gale)


@pytest.mark.parametrize(
    ("framing", "version"),
    [("length", "1.1"), ("chunked", "1.1"), ("chunked", "1.0"), ("close", "1.1"), ("close", "1.0")],
)
def test_the_server_resets_at_each_byte_of_its_response(gale, origin, quick_acks, framing, version):
    gale.serve(origin, "server_forward_retries 0;")
    answer = ANSWERS[framing]
    for count in range(len(answer) + (framing == "close")):
        (client := gale.connect()).send(GETS[version])
        send_and_reset(origin.read_request().peer, answer[:count])
        with suppress(EOFError, ConnectionResetError):
            assert client.read_response().status == 502, f"{answer[:count]} looked complete"
        client.close()
    expect_nothing_held(gale)
    eventually(lambda: sum(gale.failures().values()) > count, "each failure to be counted")
