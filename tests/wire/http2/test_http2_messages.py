# SPDX-License-Identifier: GPL-2.0
"""What becomes of requests and responses between HTTP/2 and HTTP/1.1."""

import base64

from kit import http2
from kit.bodies import noise
from kit.http2 import DATA, END_STREAM, HEADERS, PADDED, Error, Session, fields, frame
from kit.messages import CHUNKED, SITE, chunk, chunked, response
from kit.talk import SWITCH, forwarded


def passed(origin, stream):
    """Answer the stream's request, and return that as the server saw it."""
    seen = origin.read_request()
    seen.respond()
    assert stream.read_response().body == b"ok"
    return seen


def test_a_request_and_its_response(gale, session, origin):
    stream = session.get("/a?b=%2F", "x-name: caf\xc3\xa9")
    seen = origin.read_request()
    assert seen.line == "GET /a?b=%2F HTTP/1.1"
    assert (seen["X-Name"], seen["Via"]) == ("caf\xc3\xa9", "2.0 gale")
    seen.respond(201, "Set-Cookie: a=1", "Set-Cookie: b=2", "X-Own: Kept", body="hello")
    reply = stream.read_response()
    assert (reply.status, reply.body, reply["via"]) == (201, b"hello", "1.1 gale")
    assert (reply.values("set-cookie"), reply["x-own"]) == (["a=1", "b=2"], "Kept")
    assert gale.count("HTTP/2 streams opened") == gale.count("HTTP/2 connections active") == 1
    forwarded(gale.connect(), origin)


def test_frames_may_be_cut_at_every_byte(serve, origin, quick_acks):
    session = serve(greet=False)
    stream, _ = session.prepare(b"")
    block = session.encoder.encode(fields("POST", "/cut", "content-length: 4"))
    sent = b"".join((
        http2.PREFACE,
        http2.settings({http2.INITIAL_WINDOW: 65535}),
        frame(HEADERS, PADDED, 1, b"\2" + block[:5] + b"\0\0"),
        frame(http2.CONTINUATION, http2.END_HEADERS, 1, block[5:]),
        frame(DATA, PADDED | END_STREAM, 1, b"\1body\0"),
    ))  # fmt: skip
    session.peer.send_apart(*(bytes([byte]) for byte in sent))
    seen = passed(origin, stream)
    assert (seen.target, seen.body) == ("/cut", b"body")


def test_cookie_crumbs_are_joined_before_routing(serve, origin):
    session = serve("""
        vhost second { return 200 routed; }
        http_chain { cookie b == 2 -> second; }""")
    seen = passed(origin, session.get("/", "cookie: a=1", "x: y", "cookie: c=3"))
    assert seen.values("Cookie") == ["a=1; c=3"]
    assert session.get("/", "cookie: a=1", "cookie: b=2").read_response().body == b"routed"


def test_each_stream_is_routed_by_its_authority_and_has_one_host(serve, origin):
    session = serve("vhost b.example.test { return 200 b; }")
    for found in (
        fields(),
        fields("GET", "/", f"host: {SITE}"),
        fields("GET", "/", "host: b.example.test"),
        fields("GET", "/", f"host: {SITE}", authority=None),
    ):
        assert passed(origin, session.open(found)).values("Host") == [SITE]
    assert session.open(fields(authority="b.example.test")).read_response().body == b"b"


def test_a_request_without_a_body_does_not_become_chunked(session, origin):
    for method, length in (("GET", None), ("POST", "0")):
        seen = passed(origin, session.open(fields(method)))
        assert (seen["Content-Length"], seen["Transfer-Encoding"]) == (length, None)
        stream, head = session.prepare(fields(method), end=False)
        session.send(head, frame(DATA, END_STREAM, stream.id))
        seen = passed(origin, stream)
        assert (seen["Content-Length"], seen["Transfer-Encoding"]) == (length, None)


def test_a_body_without_a_length_streams_in_chunks_and_trailers_pass(session, origin):
    stream = session.post("/", "te: trailers")
    seen = origin.read_head()
    pieces = seen.peer.body_pieces(seen)
    stream.send("first")
    assert next(pieces) == b"first"
    stream.send_trailers("x-sum: 9")
    assert (list(pieces), seen.trailers, seen["TE"]) == ([], [("x-sum", "9")], "trailers")
    seen.peer.send(response(200, CHUNKED), chunk("one"))
    assert stream.read(3) == b"one"
    seen.peer.send(chunked("two", trailers=["X-Status: 0"]))
    reply = stream.read_response()
    assert (reply.body, reply.trailers) == (b"two", [("x-status", "0")])


def test_interim_responses_are_relayed(session, origin):
    stream = session.post("/", "expect: 100-continue", length=2)
    seen = origin.read_head()
    seen.peer.send(response(103, "Link: </a>"), response(100))
    session.until(lambda: len(stream.interim) == 2)
    assert [(head.status, head["link"]) for head in stream.interim] == [(103, "</a>"), (100, None)]
    stream.send("hi", end=True)
    assert seen.peer.read_body(seen) == b"hi"
    seen.respond()
    assert stream.read_response().status == 200


def test_a_response_loses_what_belongs_to_its_connection(session, origin):
    stream = session.get()
    origin.read_request().peer.send(
        "HTTP/1.1 200 OK\r\nConnection: keep-alive, X-Hop\r\nKeep-Alive: timeout=5\r\n"
        "X-Hop: 1\r\nUpgrade: h2\r\nX-Fold : a;\r\n  b\r\nContent-Length: 2\r\n"
        "Content-Length: 2\r\n\r\nok"
    )
    assert stream.read_response().headers == [
        ("x-fold", "a; b"),
        ("content-length", "2"),
        ("via", "1.1 gale"),
    ]


def test_responses_without_a_body_end_with_their_head(session, origin):
    for method, status, length in (("HEAD", 200, "900"), ("GET", 304, "900"), ("GET", 204, None)):
        stream = session.open(fields(method))
        origin.read_request().respond(status, "Content-Length: 900", body=None)
        assert stream.read_response()["content-length"] == length
    assert session.turns == []


def test_large_heads_pass_both_ways_and_larger_ones_are_declined(gale, session, origin):
    token, cookies = "Negotiate " + "Z" * 40000, [f"c{n}=" + "v" * 3900 for n in range(10)]
    stream = session.get("/", f"authorization: {token}")
    seen = origin.read_request()
    assert seen["Authorization"] == token
    seen.respond(200, *(f"Set-Cookie: {cookie}" for cookie in cookies))
    assert stream.read_response().values("set-cookie") == cookies
    assert session.get("/", "x: " + "a" * 70000).read_response().status == 431
    assert session.get("/" + "a" * 70000).read_response().status == 414
    assert session.get("/", *["x: y"] * 300).read_response().status == 431
    connect = session.open([(":method", "CONNECT"), (":authority", f"{SITE}:443")], end=False)
    assert connect.read_response().status == 501
    assert gale.failures() == dict.fromkeys(
        ("head_too_large", "target_too_long", "too_many_fields", "connect_method"), 1
    )
    passed(origin, session.get())


def test_a_lowered_table_size_is_confirmed_in_the_next_block(session, origin):
    session.send(http2.settings({http2.TABLE_SIZE: 100}))
    session.decoder.max_allowed_table_size = 100
    for _ in range(2):
        passed(origin, session.get())
    assert [block[0] for block in session.blocks] == [0x20, 0x88]


MALFORMED = [
    ("bad_field_value", fields("GET", "/", "x: a\r\ny: b")),
    ("bad_field_value", fields("GET", "/", "x: a\r\n\r\nGET /admin HTTP/1.1")),
    ("bad_field_value", fields("GET", "/", "cookie: a\0")),
    ("bad_field_value", fields("GET", "/", "x:  padded")),
    ("bad_field_name", [*fields(), ("x: y\r\nz", "1")]),
    ("bad_field_name", [*fields(), ("transfer-encoding ", "chunked")]),
    ("bad_field_name", fields("GET", "/", "Upper: 1")),
    ("bad_method", fields("GET /admin HTTP/1.1\r\nX:")),
    ("bad_target", fields("GET", "/ HTTP/1.1\r\nX: y")),
    ("bad_target", fields("GET", "http://other.test/")),
    ("bad_host", fields(authority="a\r\nx: y")),
    ("bad_host", fields(authority="user@example.test")),
    ("no_host", fields(authority=None)),
    ("two_lengths", fields("POST", "/", "content-length: 0", "content-length: 0")),
    ("http2_body_length", fields("POST", "/", "content-length: 5")),
    ("http2_hop_field", fields("POST", "/", "transfer-encoding: chunked")),
    ("http2_hop_field", fields("GET", "/", "connection: x-forwarded-for")),
    ("http2_pseudo_header", fields("GET", None)),
    ("http2_pseudo_header", fields("GET", "/", ":path: /other")),
    ("http2_pseudo_header", fields("GET", "/", "x: y", ":protocol: websocket")),
]


def test_a_malformed_request_resets_its_stream_and_reaches_no_server(gale, session, origin):
    streams = [session.open(found) for _, found in MALFORMED]
    assert {stream.read_reset() for stream in streams} == {Error.PROTOCOL}
    names = [name for name, _ in MALFORMED]
    assert gale.failures() == {name: names.count(name) for name in names}
    assert passed(origin, session.get("/good")).target == "/good"


def test_no_server_sees_the_end_of_a_body_that_has_the_wrong_length(gale, session, origin):
    for first, rest in (("12345", "6"), ("1234", "")):
        stream = session.post(length=5)
        stream.send(first)
        server = origin.read_head().peer
        assert server.read(4) == b"1234"
        stream.send(rest, end=True)
        assert stream.read_reset() == Error.PROTOCOL
        server.expect_end()
    gale.expect_failure("http2_body_length", 2)


def test_a_response_that_is_cut_resets_its_stream_behind_what_came(session, origin):
    stream = session.get()
    server = origin.read_request().peer
    server.send(response(200, "Content-Length: 100"), "0123456789")
    server.close()
    assert (stream.read_reset(), stream.body) == (Error.INTERNAL, b"0123456789")
    passed(origin, session.get())


def test_an_early_response_ends_the_upload_without_an_error(gale, session, origin):
    stream = session.post(length=50 << 20)
    stream.send(noise(8192))
    origin.read_head().respond(413, "Connection: close")
    assert stream.read_response().status == 413
    session.send(frame(DATA, 0, stream.id, "on its way"))
    assert stream.read_reset() == Error.NONE
    passed(origin, session.get())
    assert gale.failures() == {}


def test_a_websocket_is_a_stream(gale, session, origin):
    assert session.settings[http2.CONNECT_PROTOCOL] == 1
    stream = session.websocket("/chat", "sec-websocket-protocol: v1")
    stream.send("early")
    seen = origin.read_request()
    assert (seen.line, seen["Upgrade"]) == ("GET /chat HTTP/1.1", "websocket")
    assert len(base64.b64decode(seen["Sec-WebSocket-Key"], validate=True)) == 16
    server = seen.peer
    assert server.silent()
    server.send(SWITCH[:-2], "Sec-WebSocket-Accept: x\r\nSec-WebSocket-Protocol: v1\r\n\r\nhi")
    head = stream.read_head()
    assert (head.status, head.headers) == (
        200,
        [("sec-websocket-protocol", "v1"), ("via", "1.1 gale")],
    )
    assert (stream.read(2), server.read(5)) == (b"hi", b"early")
    stream.send("bye", end=True)
    assert server.read_to_end() == (b"bye", "fin")
    server.send("last")
    server.close()
    assert stream.read_response().body == b"last"
    gale.wait_until_idle()
    assert gale.failures() == {}


def test_a_websocket_that_the_server_does_not_open_gets_no_2xx(gale, session, origin):
    for sent, seen in ((403, 403), (200, 502)):
        stream = session.websocket()
        origin.read_request().respond(sent)
        assert stream.read_response().status == seen
    assert gale.failures() == {"http2_no_switch": 1}


def test_a_proxy_header_may_come_before_the_preface(gale, origin):
    gale.load(f"""
        listen 80 proto=h2c proxy_protocol; trusted_proxies 192.0.2.0/24;
        server {origin.endpoint};""")
    peer = gale.connect()
    peer.send("PROXY TCP4 203.0.113.7 192.0.2.2 4711 80\r\n")
    assert passed(origin, Session(peer).get())["X-Forwarded-For"] == "203.0.113.7"
