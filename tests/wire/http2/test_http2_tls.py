# SPDX-License-Identifier: GPL-2.0
"""HTTP/2 over TLS."""

from kit import tls
from kit.bodies import noise
from kit.http2 import Session, fields
from kit.scale import KIB
from kit.talk import forwarded

BOTH = ["h2", "http/1.1"]


def connect(gale, **options):
    return Session(gale.connect_tls(tls.client_context(alpn=BOTH), **options))


def test_alpn_chooses_the_version_that_the_listener_offers(gale, serve_h2, origin):
    serve_h2(origin, "listen 444 proto=https;")
    stream = connect(gale).post(length=100 * KIB)
    stream.send(noise(100 * KIB), end=True)
    seen = origin.read_request()
    assert seen["X-Forwarded-Proto"] == "https"
    seen.respond(body=seen.body)
    assert stream.read_response().body == noise(100 * KIB)
    for port, offer in ((443, None), (443, ["http/1.1"]), (444, BOTH)):
        forwarded(tls.secure(gale.connect(port=port), tls.client_context(alpn=offer)), origin)
    assert gale.count("HTTP/2 streams opened") == 1


def test_the_responses_of_many_streams_share_a_record(gale, serve_h2, origin):
    serve_h2(origin, "vhost example.test { return 200 hello; }")
    session = connect(gale)
    session.sync()
    session.peer.socket.received.clear()
    streams, heads = zip(*(session.prepare(fields()) for _ in range(30)), strict=True)
    session.send(*heads)
    assert {stream.read_response().body for stream in streams} == {b"hello"}
    assert len(list(tls.records(bytes(session.peer.socket.received)))) <= 3


def test_one_connection_serves_each_host_that_its_tls_allows(gale, serve_h2, origin):
    serve_h2(
        origin,
        f"""vhost a.example.test {{ return 200 a; }}
        vhost b.example.test {{ return 200 b; }}
        vhost c.example.test {{ tls_client_ca {tls.authority().root}; return 200 c; }}""",
        tls.certificate("*.example.test"),
    )
    session = connect(gale, name="a.example.test")
    a, b, c = (session.open(fields(authority=f"{host}.example.test")) for host in "abc")
    assert (a.read_response().body, b.read_response().body) == (b"a", b"b")
    assert c.read_response().status == 421
