# SPDX-License-Identifier: GPL-2.0
"""Each timeout fires no sooner than set, blames the right side, and spares a peer that moves."""

import time
from contextlib import contextmanager

import pytest

from kit.bodies import blocks, noise
from kit.messages import CHUNKED, chunk, chunked, request, response
from kit.scale import GIB, KIB, MIB, scaled
from kit.talk import answered, forwarded, tunnel
from lab.guest import HOST_MAC

LIMIT = scaled(0.6, debug_kernel=1.0)
STEP = LIMIT / 12  # the pace of a slow peer that makes progress
STEPS = 24


def limits(*names):
    return " ".join(f"{name} {LIMIT * 1000:.0f}ms;" for name in names)


@contextmanager
def takes_the_limit():
    start = time.monotonic()
    yield
    assert time.monotonic() - start > 0.9 * LIMIT


def test_keepalive_timeout_closes_an_idle_client(gale, origin):
    gale.serve(origin, limits("keepalive_timeout"))
    client = gale.connect()
    client.send(request())
    seen = origin.read_request()
    assert client.silent(1.5 * LIMIT)
    with takes_the_limit():
        seen.respond()
        client.read_response()
        client.expect_fin()
    assert gale.failures() == {}


def test_a_client_that_never_speaks_is_closed(gale, origin):
    gale.serve(origin, limits("client_header_timeout"))
    with takes_the_limit():
        gale.connect().read_to_end()


def test_a_head_has_one_deadline_however_it_trickles(gale, origin):
    gale.serve(origin, limits("client_header_timeout"))
    with takes_the_limit():
        client = gale.connect()
        client.send("GET /")
        for _ in range(20 * STEPS):
            if not client.silent(STEP):
                break
            client.send("a")
        else:
            pytest.fail("each byte renewed the deadline")
    gale.expect_error(client, 408, "client_header_timeout")
    client.expect_fin()
    assert origin.silent(0)


def test_the_heads_deadline_starts_with_its_first_byte(gale, origin):
    gale.serve(origin, limits("client_header_timeout"))
    client = gale.connect()
    forwarded(client, origin)
    assert client.silent(1.5 * LIMIT)
    with takes_the_limit():
        client.send("GET /")
        gale.expect_error(client, 408, "client_header_timeout")


def test_a_stalled_upload_gets_408(gale, origin):
    gale.serve(
        origin, limits("client_body_timeout", "server_send_timeout", "server_forward_timeout")
    )
    client = gale.connect()
    with takes_the_limit():
        client.send(request("PUT", body="data")[:-1])
        server = origin.read_head().peer
        gale.expect_error(client, 408, "client_body_timeout")
    client.expect_fin()
    assert server.read_to_end()[0] == b"dat"
    assert gale.failures() == {"client_body_timeout": 1}


def test_a_client_that_reads_nothing_is_dropped(gale, origin, meanwhile):
    gale.serve(origin, limits("client_send_timeout", "server_read_timeout"))
    client = gale.connect(receive_buffer=8 * KIB)
    with takes_the_limit():
        server = answered(client, origin, response(200, f"Content-Length: {GIB}"))
        meanwhile(server.send, noise(32 * MIB))
        gale.expect_failure("client_send_timeout")
    assert client.read_to_end()[1] == "reset"
    gale.wait_until_idle()
    assert gale.failures() == {"client_send_timeout": 1}


def test_an_idle_tunnel_is_closed_but_not_one_that_speaks_one_way(gale, origin):
    gale.serve(origin, limits("client_ws_timeout", "client_body_timeout", "server_read_timeout"))
    client = gale.connect()
    server = tunnel(client, origin)
    for sender, receiver in ((client, server), (server, client)):
        for _ in range(STEPS):
            assert sender.silent(STEP)
            sender.send("x")
            assert receiver.read(1) == b"x"
    with takes_the_limit():
        client.send("x")
        client.expect_end()
    assert server.read_to_end()[0] == b"x"
    assert gale.failures() == {"client_ws_timeout": 1}


def test_a_server_that_never_accepts_gives_503(gale, guest):
    # The address is on the link, so its SYNs go out, but nobody has it.
    guest.busybox(f"arp -s 192.0.2.98 {HOST_MAC}")
    gale.load(f"listen 80; server 192.0.2.98:80; {limits('server_connect_timeout')}")
    with takes_the_limit():
        assert gale.connect().ask(request()).status == 503
    assert gale.failures().keys() == {"no_server"}


def test_waiting_for_a_connection_ends_in_503(gale, origin):
    gale.serve(origin, limits("server_wait_timeout"), server="conns_n=1")
    first, second = gale.connect(), gale.connect()
    first.send(request())
    seen = origin.read_request()
    with takes_the_limit():
        second.send(request("GET", "/too-late"))
        gale.expect_error(second, 503, "server_wait_timeout")
    seen.respond()
    assert first.read_response().status == 200
    assert forwarded(second, origin).target == "/"


def test_a_server_that_reads_nothing_gives_504(gale, origin, meanwhile):
    gale.serve(origin, limits("server_send_timeout", "client_body_timeout"))
    client = gale.connect()
    with takes_the_limit():
        meanwhile(client.send, request("PUT", "/", f"Content-Length: {GIB}"), *blocks(32 * MIB))
        gale.expect_error(client, 504, "server_send_timeout")
    assert gale.failures() == {"server_send_timeout": 1}


def test_a_silent_server_gives_504(gale, origin):
    gale.serve(origin, limits("server_forward_timeout"))
    client = gale.connect()
    with takes_the_limit():
        client.send(request())
        server = origin.read_request().peer
        gale.expect_error(client, 504, "server_forward_timeout")
    server.expect_end()
    assert forwarded(client, origin, request("GET", "/next")).target == "/next"


def test_a_stalled_response_is_cut(gale, origin):
    gale.serve(origin, limits("server_read_timeout", "client_send_timeout"))
    client = gale.connect()
    with takes_the_limit():
        server = answered(client, origin, response(200, body="data")[:-1])
        client.read_head()
        assert client.read_to_end() == (b"dat", "fin")
    server.expect_end()
    assert gale.failures() == {"server_read_timeout": 1}


def test_a_silent_event_stream_obeys_only_the_read_timeout(gale, origin):
    others = ("keepalive_timeout", "client_body_timeout", "client_send_timeout")
    gale.serve(origin, limits(*others, "server_send_timeout", "server_forward_timeout"))
    client = gale.connect()
    server = answered(client, origin, response(200, "Content-Type: text/event-stream", CHUNKED))
    events = client.body_pieces(client.read_head())
    assert client.silent(2 * LIMIT)
    server.send(chunk("data: 1\n\n"))
    assert next(events) == b"data: 1\n\n"


def test_a_connection_idle_past_server_keepalive_timeout_carries_no_post(gale, origin):
    gale.serve(origin, limits("server_keepalive_timeout"))
    client = gale.connect()
    forwarded(client, origin)
    assert origin.silent(1.5 * LIMIT)
    old = list(origin.peers)
    assert forwarded(client, origin, request("POST", body="x")).peer not in old


def test_a_long_slow_exchange_that_moves_is_never_cut(gale, origin):
    clients = ("keepalive_timeout", "client_body_timeout", "client_send_timeout")
    servers = ("server_send_timeout", "server_forward_timeout", "server_read_timeout")
    gale.serve(origin, limits(*clients, *servers, "client_header_timeout"))
    client = gale.connect()

    def trickle(sender, head):
        for _ in range(STEPS):
            assert sender.silent(STEP)
            sender.send(chunk("x"))
        sender.send(chunked())
        assert head.peer.read_body(head) == b"x" * STEPS

    client.send(request("PUT", "/", CHUNKED))
    trickle(client, seen := origin.read_head())
    seen.respond(200, CHUNKED, body=None)
    trickle(seen.peer, client.read_head())
    assert gale.failures() == {}


def test_a_slow_reader_of_a_big_file_is_never_cut(gale, origin, meanwhile):
    gale.serve(origin, limits("client_send_timeout", "server_read_timeout"))
    client = gale.connect(receive_buffer=8 * KIB)
    server = answered(client, origin, response(200, f"Content-Length: {2 * GIB}"))
    meanwhile(server.send, noise(32 * MIB))
    client.read_head()
    for _ in range(2 * STEPS):
        time.sleep(STEP)
        client.read(8 * KIB)
    assert gale.failures() == {}
