# SPDX-License-Identifier: GPL-2.0
"""Responses that Gale makes itself: return and response_body."""

from email.utils import parsedate_to_datetime

import pytest

from kit.bodies import noise
from kit.messages import CHUNKED, chunked, lines, request
from kit.scale import MIB
from kit.sites import get, text_of


def test_return_with_each_kind_of_body(gale):
    gale.config.with_name("logo.png").write_bytes(noise(MIB))
    gale.load("""listen 80; return 410;
        location eq /text { return 200 "$scheme://$host$request_uri\\n"; }
        location eq /json { return 200 "{}"; resp_hdr_set Content-Type application/json; }
        location eq /file { return 200 file=logo.png; }
        location eq /none { return 204; }
        location eq /same { return 304; }
        location eq /away { return 302 /text; }""")
    client = gale.connect()
    for target, *expected in (
        ("/text?a", 200, "text/plain; charset=utf-8", b"http://example.test/text?a\n"),
        ("/json", 200, "application/json", b"{}"),
        ("/file", 200, "image/png", noise(MIB)),
        ("/away", 302, None, b""),
        ("/", 410, None, b""),
    ):
        client.send(get(target, method="HEAD"), get(target))
        head, reply = client.read_response("HEAD"), client.read_response()
        assert [reply.status, reply["Content-Type"], reply.body] == expected
        assert head["Content-Length"] == reply["Content-Length"] == str(len(reply.body))
        assert parsedate_to_datetime(reply["Date"]).year > 2000
    for target, status in (("/none", 204), ("/same", 304)):
        reply = client.ask(get(target))
        assert (reply.status, reply["Content-Length"]) == (status, None)
    assert client.ask(lines("GET /away HTTP/1.0"))["Location"] == "/text"
    client.expect_fin()
    assert gale.failures() == {}


@pytest.mark.http1("only HTTP/1 has bodies and requests in one stream of bytes")
def test_the_body_of_an_answered_request_is_never_read_as_a_request(gale):
    gale.load('listen 80; return 200 "$request_uri";')
    client, inner = gale.connect(), get("/smuggled")
    assert client.ask(request("POST", "/1", body=inner)).body == b"/1"
    assert client.ask(request("POST", "/2", CHUNKED), chunked(inner)).body == b"/2"
    assert text_of(client, "/3") == "/3"

    for extra in ([], ["Expect: 100-continue"]):
        client = gale.connect()
        reply = client.ask(request("POST", "/4", f"Content-Length: {len(inner)}", *extra))
        assert (reply.body, reply["Connection"]) == (b"/4", "close")
        client.send(inner)
        client.expect_fin()


def test_a_large_upload_gets_its_redirect(gale):
    gale.load("listen 80; return 307 https://$host$request_uri;")
    assert gale.connect().ask(request("PUT", body=bytes(MIB))).status == 307


def test_error_pages(gale, origin, new_origin):
    for name in ("any.html", "503.json", "inner.txt", "client.html"):
        gale.config.with_name(name).write_text(name)
    gale.serve(
        origin,
        f"""srv_group dead {{ server {new_origin(listening=False).endpoint}; }}
        response_body 5* any.html; response_body 503 503.json; response_body 4* client.html;
        location eq /dead {{ proxy_pass dead; }}
        location eq /inner {{ proxy_pass dead; response_body 500-599 inner.txt; }}
        location eq /closed {{ return 500; }}""",
    )
    client = gale.connect()
    for target, status, kind, body in (
        ("/dead", 503, "application/json", b"503.json"),
        ("/inner", 503, "text/plain", b"inner.txt"),
        ("/closed", 500, "text/html", b"any.html"),
    ):
        client.send(get(target, method="HEAD"), get(target))
        assert client.read_response("HEAD").status == status
        reply = client.read_response()
        assert (reply.status, reply["Content-Type"].split(";")[0]) == (status, kind)
        assert reply.body == body

    client.send(get())
    origin.read_request().respond(503, body="the server's own")
    assert client.read_response().body == b"the server's own"
    assert client.ask(request("GET", "/", *["X: y"] * 300)).body == b"client.html"


def test_no_rule_makes_an_error_cacheable(gale, new_origin):
    gale.serve(new_origin(listening=False), "resp_hdr_set Cache-Control max-age=86400;")
    reply = gale.connect().ask(get())
    assert reply.status == 503
    assert "no-store" in reply.values("Cache-Control")
