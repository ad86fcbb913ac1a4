# SPDX-License-Identifier: GPL-2.0
"""Faults, floods, timeouts and the end of an HTTP/2 connection."""

import pytest

from kit import http2
from kit.bodies import noise
from kit.http2 import (
    CONTINUATION,
    DATA,
    END_HEADERS,
    HEADERS,
    PING,
    RST_STREAM,
    WINDOW_UPDATE,
    Error,
    Session,
    fields,
    frame,
    settings,
    word,
)
from kit.scale import KIB
from kit.talk import SWITCH

# One large entry in the table, and then a byte for each further copy of it.
BOMB = b"\x40\x01x\x7f\xa1\x1e" + b"a" * 4000 + b"\xbe" * 10000
FAULTS = [
    ("http2_bad_frame", Error.PROTOCOL, frame(PING, 0, 1, bytes(8))),
    ("http2_bad_frame", Error.PROTOCOL, frame(CONTINUATION, END_HEADERS, 1)),
    ("http2_bad_frame", Error.PROTOCOL, frame(HEADERS, 0, 1) + frame(PING, payload=bytes(8))),
    ("http2_bad_stream", Error.PROTOCOL, frame(DATA, 0, 1, "idle")),
    ("http2_bad_stream", Error.PROTOCOL, frame(HEADERS, END_HEADERS, 2, b"\x82")),
    ("http2_bad_setting", Error.PROTOCOL, settings({2: 2})),
    ("http2_frame_size", Error.FRAME_SIZE, frame(HEADERS, 0, 1, bytes(16385))),
    ("http2_flow_control", Error.FLOW_CONTROL, frame(WINDOW_UPDATE, 0, 0, word(1))),
    ("http2_compression", Error.COMPRESSION, frame(HEADERS, END_HEADERS, 1, b"\xbe")),
    ("http2_header_bomb", Error.CALM, frame(HEADERS, END_HEADERS, 1, BOMB)),
    (
        "http2_header_bomb",
        Error.CALM,
        frame(HEADERS, 0, 1) + frame(CONTINUATION, 0, 1, b"\x82" * 16384) * 9,
    ),
]


def test_a_fault_of_the_connection_gets_goaway_with_its_code(gale, serve):
    session = serve(greet=False)
    session.send(http2.PREFACE, frame(PING, payload=bytes(8)))
    assert session.read_goaway() == Error.PROTOCOL
    for name, error, sent in FAULTS:
        session = Session(gale.connect())
        session.send(sent)
        assert session.read_goaway() == error, name
    names = ["http2_preface", *(name for name, _, _ in FAULTS)]
    assert gale.failures() == {name: names.count(name) for name in names}


def test_a_flood_of_frames_ends_its_connection(gale, serve):
    serve("vhost example.test { return 204; }")
    head = b"\x82\x86\x84\x01\x0cexample.test"
    count = 4000
    floods = [
        frame(PING, payload=bytes(8)) * count,
        settings({}) * count,
        frame(0xEE) * count,
        frame(http2.PRIORITY, 0, 1, bytes(5)) * count,
        frame(HEADERS, 0, 1) + frame(CONTINUATION, 0, 1) * count,
        frame(HEADERS, END_HEADERS, 1, head) + frame(DATA, 0, 1) * count,
        b"".join(
            frame(HEADERS, END_HEADERS, number, head) + frame(RST_STREAM, 0, number, word(8))
            for number in range(1, count, 2)
        ),
    ]
    for flood in floods:
        peer = gale.connect()
        peer.send(http2.PREFACE, settings({}), flood)
        received, _ = peer.read_to_end()
        assert received.endswith(word(Error.CALM) + b"http2_flood")
    gale.expect_failure("http2_flood", len(floods))


def test_a_stream_past_the_limit_is_refused(gale, serve, origin):
    session = serve("max_concurrent_streams 2;")
    assert session.settings[http2.MAX_STREAMS] == 2
    first, _, third = (session.get(f"/{number}") for number in range(3))
    assert third.read_reset() == Error.REFUSED
    seen = {request.target: request for request in (origin.read_request(), origin.read_request())}
    seen["/0"].respond()
    first.read_response()
    session.get("/next")
    assert origin.read_request().target == "/next"
    assert gale.failures() == {"http2_refused": 1}


def test_resets_do_not_raise_the_load_on_servers(serve, origin):
    session = serve("max_concurrent_streams 4;")
    servers = []
    for _ in range(4):
        stream = session.get()
        servers.append(origin.read_request().peer)
        stream.cancel()
    late = session.get()
    assert late.read_reset() == Error.REFUSED
    assert session.read_goaway() == Error.NONE
    for server in servers:
        server.expect_end()
    assert origin.silent()


def test_a_cancelled_request_frees_its_slot_when_the_server_answers(serve, origin):
    session = serve("max_concurrent_streams 1;")
    stream = session.get("/cancelled")
    seen = origin.read_request()
    stream.cancel()
    waiting = session.get("/waiting")
    session.sync()
    seen.respond()
    origin.read_request().respond()
    assert waiting.read_response().status == 200
    assert stream.head is None


def test_a_stalled_stream_times_out_alone(gale, serve, origin):
    session = serve(
        "client_send_timeout 1s; client_body_timeout 1s; client_ws_timeout 1s;", window=0
    )
    unread = session.get()
    origin.read_request().respond()
    tunnel = session.websocket()
    origin.read_request().peer.send(SWITCH)
    unsent = session.post(length=5)
    unsent.grant(1000)
    assert (unread.read_reset(), tunnel.read_reset()) == (Error.CANCEL, Error.CANCEL)
    assert unsent.read_response().status == 408
    assert gale.failures() == dict.fromkeys(
        ("client_send_timeout", "client_body_timeout", "client_ws_timeout"), 1
    )
    session.sync()


def test_the_minimum_rate_ends_what_waits_for_the_client(gale, serve, origin):
    session = serve("frang_limits { client_min_rate 1000 grace=1s; }", window=0)
    unread = session.get()
    origin.read_request().respond()
    assert unread.read_reset() == Error.CANCEL
    session = Session(gale.connect())
    patient = session.get("/patient")
    seen = origin.read_request()
    upload = session.post(length=1000)
    while not upload.over:
        upload.send("x")
        session.silent(0.1)
    assert upload.read_response().status == 408
    seen.respond()
    assert patient.read_response().status == 200
    slow = Session(gale.connect())
    slow.send(frame(HEADERS, 0, 1, b"\x82"))
    assert slow.read_goaway() == Error.CANCEL
    assert gale.failures() == {"client_min_rate": 3}


def test_a_silent_server_times_out_its_stream(gale, serve, origin):
    session = serve("server_forward_timeout 500ms;")
    assert session.get().read_response().status == 504
    gale.expect_failure("server_forward_timeout")


def test_an_idle_connection_and_an_unfinished_block_time_out(gale, serve):
    idle = serve(
        "keepalive_timeout 1s; client_header_timeout 2s; vhost example.test { return 204; }"
    )
    idle.get().read_response()
    slow = Session(gale.connect())
    slow.send(frame(HEADERS, 0, 1, b"\x82"))
    assert (idle.read_goaway(), idle.goaways) == (Error.NONE, [(1, Error.NONE)])
    assert slow.read_goaway() == Error.CANCEL
    assert gale.failures() == {"client_header_timeout": 1}


def test_a_fin_behind_a_whole_request_still_gets_its_response(session, origin):
    stream, unfinished = session.get("/whole"), session.post(length=5)
    seen = {head.target: head for head in (origin.read_head(), origin.read_head())}
    session.peer.finish()
    assert unfinished.read_reset() == Error.PROTOCOL
    seen["/whole"].respond()
    assert stream.read_response().body == b"ok"
    assert session.read_goaway() == Error.NONE


def test_a_stop_serves_requests_that_were_on_their_way(gale, session, origin, meanwhile):
    session.answers_pings = False
    first = session.get("/first")
    seen = origin.read_request()
    stopped = meanwhile(gale.set_state, "stop")
    session.until(lambda: session.pings)
    assert session.goaways == [(http2.LARGEST, Error.NONE)]
    crossing, head = session.prepare(fields("GET", "/crossing"))
    late, too_late = session.prepare(fields("GET", "/late"))
    session.send(head, frame(PING, http2.ACK, 0, session.pings[0]), too_late)
    origin.read_request().respond()
    seen.respond()
    assert first.read_response().body == crossing.read_response().body == b"ok"
    session.read_goaway()
    assert session.goaways[1:] == [(crossing.id, Error.NONE)]
    assert (late.head, len(origin.requests)) == (None, 2)
    session.peer.close()
    stopped.result()


def test_a_reload_keeps_the_connection_and_its_streams(gale, session, origin):
    old = session.get()
    seen = origin.read_request()
    gale.config.write_text("listen 80 proto=h2c; return 200 new;")
    gale.set_state("start")
    assert session.get().read_response().body == b"new"
    seen.respond(body="old")
    assert old.read_response().body == b"old"


def test_an_unload_with_open_streams_leaves_nothing(gale, serve, origin):
    session = serve("grace_shutdown_time 0;", window=0)
    session.get()
    origin.read_request().respond(body=noise(40 * KIB))
    session.post(length=100).send("part")
    session.websocket()
    session.send(frame(HEADERS, 0, 101, b"\x82"))
    gale.wait_for("Exchanges active", 3)
    gale.unload()
    with pytest.raises((EOFError, ConnectionError)):
        session.until(lambda: False)
