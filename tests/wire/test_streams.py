# SPDX-License-Identifier: GPL-2.0
"""Bodies stream both ways at once, in bounded memory, and a slow side holds the other back."""

from contextlib import suppress

import pytest

from kit import tls
from kit.bodies import blocks, checksum, noise
from kit.messages import CHUNKED, chunk, chunked, request, response
from kit.scale import GIB, KIB, MIB, patience, scaled
from kit.talk import answered, forwarded

# A loop that seals or opens long records keeps 2 MiB of pages for them, whatever the connections.
MOST_HELD = MIB + (2 * MIB if tls.everywhere else 0)


def begin(direction, framing, client, origin):
    """Pass a head. Returns the sender of its body, and the head as the receiver read it."""
    if direction == "upload":
        client.send(request("PUT", "/", framing))
        return client, origin.read_head()
    return answered(client, origin, response(200, framing)), client.read_head()


def send_all(sender, pieces):
    for piece in pieces:
        sender.send(piece)


@pytest.mark.parametrize("direction", ["download", "upload"])
def test_a_gibibyte_passes_in_under_a_mebibyte(gale, client, origin, meanwhile, direction):
    size = scaled(128 * MIB if tls.everywhere else GIB, debug_kernel=8 * MIB)
    before, held = gale.own_memory(), []
    sender, head = begin(direction, f"Content-Length: {size}", client, origin)
    meanwhile(send_all, sender, blocks(size))
    received = meanwhile(checksum, head.peer.body_pieces(head))
    while not held or not received.done():
        held.append(gale.own_memory() - before)
        with suppress(TimeoutError):
            received.result(timeout=0.5)
    assert received.result() == checksum(blocks(size))
    assert max(held) < MOST_HELD
    assert gale.count("Body bytes forwarded by reference") > 0.9 * size


@pytest.mark.parametrize("direction", ["download", "upload"])
def test_a_stalled_reader_stops_the_sender(gale, client, origin, direction):
    before = gale.own_memory()
    sender, head = begin(direction, f"Content-Length: {2 * GIB}", client, origin)
    sender.send_until_blocked(blocks(128 * MIB))
    assert gale.own_memory() - before < MOST_HELD

    forwarded(gale.connect(), origin)

    # More than Gale has read so far comes only if it takes up reading again.
    queued = gale.count("Client RX bytes") + gale.count("Server RX bytes")
    assert head.peer.read(queued + 64 * KIB) == noise(queued + 64 * KIB)


@pytest.mark.parametrize("direction", ["download", "upload"])
def test_chunks_of_every_size_pass(client, origin, meanwhile, direction):
    sizes = [*range(1, 300), 4095, 4096, 4097, 65535, 65536, 300_000, *[1] * 1000]
    body = memoryview(noise(sum(sizes)))
    pieces, rest = [], body
    for size in sizes:
        pieces.append(bytes(rest[:size]))
        rest = rest[size:]
    sender, head = begin(direction, CHUNKED, client, origin)
    meanwhile(sender.send, chunked(*pieces, trailers=["X-Sum: 9"]))
    assert checksum(head.peer.body_pieces(head)) == checksum(pieces)
    assert head.trailers == [("X-Sum", "9")]


def test_events_are_passed_on_as_they_come(client, origin):
    server = answered(client, origin, response(200, "Content-Type: text/event-stream", CHUNKED))
    events = client.body_pieces(client.read_head())
    for number in range(3):
        server.send(chunk(f"data: {number}\n\n"))
        assert next(events) == b"data: %d\n\n" % number


def test_a_response_streams_while_the_request_still_does(client, origin):
    client.send(request("POST", "/", CHUNKED))
    seen = origin.read_head()
    server = seen.peer
    server.send(response(200, CHUNKED))
    up, down = server.body_pieces(seen), client.body_pieces(client.read_head())
    for word in (b"one", b"two", b"three"):
        client.send(chunk(word))
        server.send(chunk(next(up).upper()))
        assert next(down) == word.upper()
    client.send(chunked())
    assert list(up) == []
    server.send(chunked())
    assert list(down) == []
    forwarded(client, origin)


def test_a_large_echo_does_not_deadlock(client, origin, meanwhile):
    size = scaled(32 * MIB, debug_kernel=2 * MIB)
    _, seen = begin("upload", f"Content-Length: {size}", client, origin)
    seen.respond(200, f"Content-Length: {size}", body=None)
    meanwhile(send_all, client, blocks(size))
    meanwhile(send_all, seen.peer, seen.peer.body_pieces(seen))
    assert checksum(client.body_pieces(client.read_head())) == checksum(blocks(size))


def test_an_early_refusal_reaches_a_client_that_is_still_uploading(gale, client, origin, meanwhile):
    _, seen = begin("upload", f"Content-Length: {50 * MIB}", client, origin)
    upload = meanwhile(send_all, client, blocks(scaled(50 * MIB, debug_kernel=2 * MIB)))
    seen.peer.read(8 * KIB)
    seen.respond(413, "Connection: close", body="too large")
    seen.peer.close()  # with unread data, so it is a reset

    # Many clients read nothing until they have sent it all.
    upload.exception(patience())
    reply = client.read_response()
    assert (reply.status, reply.body) == (413, b"too large")
    client.expect_end()
    gale.wait_until_idle()
