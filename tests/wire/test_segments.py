# SPDX-License-Identifier: GPL-2.0
"""The result does not depend on how TCP cuts, orders or repeats the bytes."""

import random

import pytest

from kit.messages import CHUNKED, request, response
from kit.segments import SegmentClient
from kit.talk import forwarded

REQUEST = request("POST", "/p?q", "Cookie: a=1", CHUNKED) + b"2;e\r\nup\r\n0\r\nX-Sum: 8\r\n\r\n"
RESPONSE = response(103) + response(200, "X-A: 1", CHUNKED) + b"2 \r\nok\r\n0\r\nX-Sum: 9\r\n\r\n"
UPLOAD = request("POST", "/upload", "X-Filler: " + "f" * 100, body=bytes(range(200)))


def cuts(message):
    """The message in two at every byte, and then a byte at a time."""
    yield from ((message[:at], message[at:]) for at in range(1, len(message)))
    yield [bytes([byte]) for byte in message]


@pytest.fixture(params=["avx2=1", "avx2=0"])
def either_parser(request, gale, origin, quick_acks):
    """A client of Gale, once with each parser."""
    gale.serve(origin, parameters=request.param)
    return gale.connect()


def test_a_request_cut_at_every_byte(gale, either_parser, origin):
    client = either_parser
    whole = forwarded(client, origin, REQUEST)
    assert (whole.body, whole.trailers) == (b"up", [("X-Sum", "8")])
    for parts in cuts(REQUEST):
        client.send_apart(*parts)
        seen = origin.read_request()
        assert vars(seen) | {"peer": None} == vars(whole) | {"peer": None}, parts
        seen.respond()
        assert client.read_response().body == b"ok"
    assert gale.count("Heads gathered") > REQUEST.index(b"\r\n\r\n") / 2


def test_a_response_cut_at_every_byte(gale, either_parser, origin):
    client = either_parser
    for parts in cuts(RESPONSE):
        client.send(request())
        origin.read_request().peer.send_apart(*parts)
        assert client.read_response().status == 103, parts
        reply = client.read_response()
        assert (reply["X-A"], reply.body, reply.trailers) == ("1", b"ok", [("X-Sum", "9")]), parts
    assert gale.count("Heads gathered") > RESPONSE.rindex(b"chunked") / 2


def test_a_refusal_cut_at_every_byte(gale, origin, quick_acks):
    gale.serve(origin)
    ways = list(cuts(request("GET", "/", "X : 1")))
    for parts in ways:
        with gale.connect() as client:
            client.send_apart(*parts)
            assert client.read_response().status == 400, parts
    assert gale.failures() == {"space_before_colon": len(ways)}


@pytest.fixture
def raw_client(gale, guest, origin):
    gale.serve(origin)
    with SegmentClient(guest) as client:
        yield client


def expect_upload(client, origin):
    seen = origin.read_request()
    assert (seen.target, seen["X-Filler"], seen.body) == ("/upload", "f" * 100, bytes(range(200)))
    seen.respond(body="the end")
    assert client.read_until(b"the end").startswith(b"HTTP/1.1 200 ")
    assert origin.silent(0.1)


@pytest.mark.parametrize("size", [17, 50], ids=["reordered", "reordered and overlapping"])
def test_segments_out_of_order(raw_client, origin, size):
    offsets = list(range(0, len(UPLOAD), 17))
    random.Random(size).shuffle(offsets)
    for offset in offsets:
        raw_client.send(offset, UPLOAD[offset : offset + size])
    expect_upload(raw_client, origin)


def test_an_overlap_cannot_rewrite_what_was_received(raw_client, origin):
    for offset in range(0, len(UPLOAD), 30):
        overlap = min(offset, 10)
        raw_client.send(offset - overlap, b"\n" * overlap + UPLOAD[offset : offset + 30])
    expect_upload(raw_client, origin)


@pytest.mark.parametrize("at", [10, len(UPLOAD) - 10], ids=["head", "body"])
def test_urgent_data_resets_the_connection(gale, raw_client, origin, at):
    raw_client.send(0, UPLOAD, flags="AU", urgptr=at)
    raw_client.wait_for_reset()
    gale.expect_failure("urgent_data")
    assert origin.silent(0.1)
    forwarded(gale.connect(), origin)
