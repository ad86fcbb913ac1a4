# SPDX-License-Identifier: GPL-2.0
"""Ordinary requests, and odd ones that real clients send, reach the server as they should."""

import pytest

from kit.messages import CHUNKED, SITE, chunked, lines, request, response
from kit.talk import forwarded


def test_a_request_and_its_response_pass(gale, client, origin):
    client.send(request("GET", "/page?q=1", "Accept: */*", "X-Two: a", "X-Two: b"))
    seen = origin.read_request()
    assert seen.line == "GET /page?q=1 HTTP/1.1"
    assert (seen["Host"], seen["Accept"], seen.values("X-Two")) == (SITE, "*/*", ["a", "b"])
    assert (seen["Content-Length"], seen["Transfer-Encoding"]) == (None, None)

    seen.peer.send(lines("HTTP/1.1 404 Not Here", "X-Why: none", "Content-Length: 5"), "sorry")
    reply = client.read_response()
    assert (reply.line, reply["X-Why"], reply.body) == ("HTTP/1.1 404 Not Here", "none", b"sorry")
    assert gale.failures() == {}


def test_targets_are_forwarded_byte_for_byte(client, origin):
    for target in (
        "/q?f=a|b&j={x}&r[]=1",
        "/caf\xc3\xa9",
        "/v/%2F/a//b;m=1?x=1;y=2",
        "/a/../b/./%61%zz",
        '/"<>\\^`',
        "//",
        "/" + "long" * 8000,
    ):
        assert forwarded(client, origin, request("GET", target)).target == target


def test_any_token_is_a_method(client, origin):
    for method in ("POST", "PUT", "DELETE", "PATCH", "TRACE", "REPORT", "M-SEARCH", "get", "GETS"):
        assert forwarded(client, origin, request(method, "/cal")).line == f"{method} /cal HTTP/1.1"
    assert forwarded(client, origin, request("OPTIONS", "*")).line == "OPTIONS * HTTP/1.1"


def test_values_are_opaque(client, origin):
    headers = {
        "Cookie": 'pref[ui]={"a":1}; town=K\xc3\xb6ln; bare',
        "If-None-Match": "unquoted\xff",
        "X-Tab": "a\tb",
        "X-Empty": "",
    }
    sent = request("GET", "/", *(f"{name}: {value}" for name, value in headers.items()))
    seen = forwarded(client, origin, sent)
    assert {name: seen[name] for name in headers} == headers


def test_huge_headers_pass_both_ways(client, origin):
    ticket = "Negotiate " + "A" * 20000
    cookies = [f"c{number}=" + "v" * 3900 for number in range(4)]
    client.send(request("GET", "/", f"Authorization: {ticket}"))
    seen = origin.read_request()
    assert seen["Authorization"] == ticket
    seen.respond(200, *(f"Set-Cookie: {cookie}" for cookie in cookies))
    assert client.read_response().values("Set-Cookie") == cookies


def test_an_absolute_target_names_the_host(client, origin):
    sent = lines("GET http://example.test?s=1 HTTP/1.1", "Host: other.test")
    seen = forwarded(client, origin, sent)
    assert (seen.line, seen["Host"]) == ("GET /?s=1 HTTP/1.1", "example.test")

    seen = forwarded(client, origin, request("GET", "HTTP://a.test:81/b//c"))
    assert (seen.target, seen["Host"]) == ("/b//c", "a.test:81")


def test_an_empty_line_before_a_request_is_skipped(client, origin):
    forwarded(client, origin, request("POST", body="x"), "\r\n")
    assert forwarded(client, origin, request("GET", "/next")).line == "GET /next HTTP/1.1"


def test_bodies_by_length(client, origin):
    for body in (b"", b"x", request("GET", "/not-a-request"), bytes(range(256)) * 40):
        seen = forwarded(client, origin, request("POST", body=body))
        assert (seen["Content-Length"], seen.body) == (str(len(body)), body)


def test_a_chunked_body_keeps_its_trailers(client, origin):
    body = "2;name=value\r\nhe\r\n00A\r\nllo, world\r\n" + "0\r\nX-Sum: 9\r\n\r\n"
    seen = forwarded(client, origin, request("POST", "/", CHUNKED), body)
    assert (seen.body, seen.trailers, seen["X-Sum"]) == (b"hello, world", [("X-Sum", "9")], None)
    assert forwarded(client, origin, request("POST", "/", CHUNKED), chunked()).body == b""


def test_an_http_1_0_probe_is_upgraded_and_closed(client, origin):
    seen = forwarded(client, origin, lines("GET /up HTTP/1.0"))
    assert seen.line == "GET /up HTTP/1.1"
    assert len(seen.values("Host")) == 1
    assert seen["Connection"] is None
    client.expect_fin()


def test_an_http_1_0_client_may_ask_for_keep_alive(client, origin):
    for _ in range(2):
        client.send(lines("GET / HTTP/1.0", "Connection: keep-alive"))
        origin.read_request().respond()
        assert client.read_response()["Connection"].lower() == "keep-alive"


@pytest.mark.parametrize("headers", [(), ("Connection: keep-alive",)], ids=["plain", "keep-alive"])
def test_an_http_1_0_client_gets_no_chunks_and_no_1xx(client, origin, headers):
    client.send(lines("GET / HTTP/1.0", *headers))
    body = chunked("hel", "lo", trailers=["X-Sum: 9"])
    origin.read_request().peer.send(response(103), response(200, CHUNKED), body)
    reply = client.read_head()
    assert (reply.status, reply["Transfer-Encoding"]) == (200, None)
    assert reply["Connection"] in (None, "close")
    assert client.read_to_end() == (b"hello", "fin")


def test_expect_is_forwarded_before_the_body(client, origin):
    client.send(request("PUT", "/", "Expect: 100-continue", "Content-Length: 4"))
    seen = origin.read_head()
    assert seen["Expect"] == "100-continue"
    assert client.silent()
    seen.peer.send(response(100))
    assert client.read_response().status == 100
    client.send("data")
    assert seen.peer.read_body(seen) == b"data"
    seen.respond(201)
    assert client.read_response().status == 201


def test_a_refused_expectation_ends_both_connections(client, origin):
    client.send(request("PUT", "/", "Expect: 100-continue", "Content-Length: 400"))
    seen = origin.read_head()
    seen.respond(417)
    assert client.read_response().status == 417
    # What follows may be the body or a new request, and neither side can know which.
    client.send(request("GET", "/next"))
    client.finish()
    client.expect_fin()
    seen.peer.expect_end()
