# SPDX-License-Identifier: GPL-2.0
"""Windows, priorities, and how streams share a connection."""

from itertools import groupby

from kit import http2, scale
from kit.bodies import blocks, checksum, noise
from kit.http2 import DATA, DEFAULT_WINDOW, INITIAL_WINDOW, Error, fields, frame, settings, word
from kit.messages import response
from kit.scale import KIB, MIB, eventually, scaled

LARGE = scaled(8 * MIB, debug_kernel=MIB)


def test_large_bodies_pass_both_ways_by_reference(gale, serve, origin):
    session = serve(server=origin.serve(), window=MIB)
    body = noise(LARGE)
    for length in (len(body), None):
        stream = session.post("/", length=length)
        stream.send(body, end=True)
        assert checksum([stream.read_response().body]) == checksum([b"/", body])
    assert gale.count("Body bytes forwarded by reference") > 2 * LARGE
    assert gale.failures() == {}


def test_the_responses_of_many_streams_share_a_send(gale, serve):
    session = serve("vhost example.test { return 200 hello; }")
    session.sync()
    before = gale.count("Socket writes")
    streams, heads = zip(*(session.prepare(fields()) for _ in range(40)), strict=True)
    session.send(*heads)
    assert {stream.read_response().body for stream in streams} == {b"hello"}
    assert gale.count("Socket writes") - before <= 4


def test_data_keeps_to_a_window_that_changes(serve, origin):
    session = serve(window=3)
    stream = session.get()
    stream.reads = False
    origin.read_request().respond(body="0123456789")
    assert stream.read(3) == b"012"
    session.send(settings({INITIAL_WINDOW: 1}))
    stream.window -= 2
    stream.grant(2)
    session.sync()
    assert stream.body == b""
    stream.window += 7
    session.send(settings({INITIAL_WINDOW: 8}))
    assert stream.read_response().body == b"3456789"


def test_a_stream_that_is_not_read_holds_back_its_server_and_no_other(gale, session, origin):
    stalled = session.get("/stalled")
    stalled.reads = False
    server = origin.read_request().peer
    server.send(response(200, f"Content-Length: {1 << 30}"))
    server.send_until_blocked(blocks(1 << 30))
    assert gale.count("Memory used") - gale.count("Memory in sockets") < 4 * MIB
    other = session.get("/other")
    origin.read_request().respond(body=noise(100 * KIB))
    assert other.read_response().body == noise(100 * KIB)
    assert len(stalled.body) == DEFAULT_WINDOW
    stalled.cancel()
    server.expect_end()
    gale.expect_failure("http2_cancelled")


def test_an_upload_has_a_large_window_and_its_stall_stops_no_other(gale, session, origin):
    stalled = session.post("/stalled", length=1 << 30)
    origin.read_head()
    session.until(lambda: stalled.credit >= MIB)
    if not scale.debug:
        assert stalled.fill_window() < 32 * MIB
    other = session.post("/other", length=50 * KIB)
    other.send(noise(50 * KIB), end=True)
    seen = origin.read_request()
    assert seen.body == noise(50 * KIB)
    seen.respond()
    assert other.read_response().status == 200


def test_a_client_that_overruns_its_window_loses_the_stream(gale, session, origin):
    # A WebSocket gets no more credit until its server has answered.
    stream = session.websocket()
    session.send(frame(DATA, 0, stream.id, bytes(http2.MAX_FRAME)) * 4)
    assert stream.read_reset() == Error.FLOW_CONTROL
    gale.expect_failure("http2_flow_control")


def order_of_turns(gale, session, origin, streams, size=48 * KIB):
    """Open the windows once Gale holds all responses, and return who sent, run by run."""
    for _ in streams:
        origin.read_request().respond(body=bytes(size))
    gale.wait_for("Attempts active", 0)
    for stream in streams:
        stream.window = http2.LARGEST
    session.send(settings({INITIAL_WINDOW: MIB}))
    for stream in streams:
        assert len(stream.read_response().body) == size
    return [streams.index(session.streams[number]) for number, _ in groupby(session.turns)]


def test_urgent_streams_go_first_and_equals_in_their_order(gale, serve, origin):
    session = serve(window=0)
    session.send(frame(http2.PRIORITY_UPDATE, payload=word(1) + b"u=7"))
    streams = [session.get("/", f"priority: u={urgency}") for urgency in (0, 4, 1, 4, 6)]
    session.send(frame(http2.PRIORITY_UPDATE, payload=word(streams[4].id) + b"u=0"))
    assert order_of_turns(gale, session, origin, streams) == [4, 2, 1, 3, 0]


def test_incremental_streams_take_turns(gale, serve, origin):
    session = serve(window=0)
    streams = [session.get("/", "priority: i"), session.get()]
    assert order_of_turns(gale, session, origin, streams) == [0, 1] * 3


def test_little_waits_in_the_socket_ahead_of_an_urgent_response(gale, serve, origin):
    serve()
    session = http2.Session(gale.connect(receive_buffer=16 * KIB), window=1 << 30)
    bulk = session.get("/bulk", "priority: u=5")
    server = origin.read_request().peer
    server.send(response(200, f"Content-Length: {1 << 30}"))
    server.send_until_blocked(blocks(1 << 30))
    urgent = session.get("/urgent", "priority: u=0")
    origin.read_request().respond(body=bytes(20 * KIB))
    eventually(lambda: gale.count("Attempts active") == 1, "the urgent response")
    urgent.read_response()
    assert len(bulk.body) < 192 * KIB
