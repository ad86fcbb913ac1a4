# SPDX-License-Identifier: GPL-2.0
"""Whatever two parsers could frame differently is refused, with a reason that is counted."""

import pytest

from kit.bodies import noise
from kit.messages import CHUNKED, chunked, lines, request
from kit.proxy import REASONS
from kit.scale import KIB, MIB, scaled
from kit.talk import forwarded

HOST = "Host: example.test"


def post(*headers):
    return request("POST", "/", *headers) + chunked("ok")


# The status, the reason, and heads that earn them.
REFUSED = [
    (400, "bad_method", [request("G@T"), request(""), b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc"]),
    (400, "bad_target", [request("GET", target) for target in ("/\0", "/\x7f", "/\t", "", "x")]),
    (400, "bad_version", [lines(f"GET / {v}", HOST) for v in ("HTTP/1", "http/1.1", "x HTTP/1.1")]),
    (505, "unsupported_version", [lines("GET / HTTP/2.0", HOST)]),
    (400, "bad_line_end", [request("GET", "/", f"X-A: 1{end}X-B: 2") for end in "\r\n"]),
    (400, "empty_lines", [b"\r\n" * 100 + request()]),
    (400, "bad_field_name", [post(": 1"), post("X\xff: 1"), post("X(: 1")]),
    (400, "space_before_colon", [post("Transfer-Encoding : chunked"), post("X-A\t: 1")]),
    (400, "bad_field_value", [post("X-A: \0"), post("X-A: a\x7f"), post("Cookie: a\x01")]),
    (400, "folded_field", [post("X-A: 1", " 2"), post("X-A: 1", "\t" + CHUNKED)]),
    (400, "no_host", [lines("GET / HTTP/1.1")]),
    (400, "two_hosts", [post(HOST), post("host: other.test")]),
    (400, "bad_host", [lines("GET / HTTP/1.1", f"Host: {host}") for host in ("a b", "a/b", "u@a")]),
    (400, "bad_length", [post(f"Content-Length: {n}") for n in ("", "+2", "-1", "0x2", "9" * 20)]),
    (400, "two_lengths", [post("Content-Length: 2", f"Content-Length: {n}") for n in (2, 3)]),
    (
        400,
        "length_and_chunked",
        [post("Content-Length: 2", CHUNKED), post(CHUNKED, "Content-Length: 0")],
    ),
    (
        400,
        "bad_encoding",
        [
            post(CHUNKED, CHUNKED),
            lines("POST / HTTP/1.0", CHUNKED) + chunked("ok"),
            *(post(f"Transfer-Encoding: {c}") for c in ("gzip", "chunked, gzip", "xchunked", "")),
        ],
    ),
    (400, "bad_connection", [post("Connection: " + ", ".join(f"x{n}" for n in range(100)))]),
    (501, "connect_method", [request("CONNECT", "example.test:443")]),
    (414, "target_too_long", [request("GET", "/" + "a" * 64 * KIB)]),
    (431, "head_too_large", [post("X-Big: " + "a" * 64 * KIB)]),
    (431, "too_many_fields", [post(*["X-Many: 1"] * 256)]),
]


def test_a_refused_head_never_reaches_a_server(gale, origin, subtests):
    gale.serve(origin)
    for status, reason, heads in REFUSED:
        for head in heads:
            with subtests.test(reason, head=head[:90]), gale.connect() as client:
                before = gale.count(f"Failures {reason}")
                reply = client.ask(head, request("GET", "/smuggled"))
                assert (reply.status, reply.body.decode().count(REASONS[reason][1])) == (
                    status,
                    1,
                ), reply.body
                assert reply["Connection"] == "close"
                client.expect_fin()
                gale.expect_failure(reason, before + 1)
    assert origin.silent()
    assert gale.count("Server messages sent") == 0
    forwarded(gale.connect(), origin)


def test_a_bad_chunk_never_ends_as_a_whole_request(gale, origin):
    gale.serve(origin)
    bad = ("zz\r\n", "\r\n", "-1\r\n", "0x2\r\n", "2 \r\n", "2\nok", "2\r\nokk\r\n", "2;a\nb\r\n")
    for count, chunks in enumerate((*bad, "1" + "0" * 16 + "\r\n", "2;" + "x" * 8 * KIB), 1):
        client = gale.connect()
        client.send(request("POST", "/", CHUNKED))
        seen = origin.read_head()
        assert client.ask(chunks, chunked("ok")).status == 400, chunks[:20]
        client.expect_fin()
        gale.expect_failure("bad_chunk", count)
        with pytest.raises((EOFError, ConnectionResetError)):
            seen.peer.read_body(seen)


def test_a_bad_trailer_is_refused(gale, client, origin):
    client.send(request("POST", "/", CHUNKED))
    seen = origin.read_head()
    client.send(chunked("ok", trailers=["X-Sum : 9"]))
    gale.expect_error(client, 400, "space_before_colon")
    with pytest.raises((EOFError, ConnectionResetError)):
        seen.peer.read_body(seen)


def test_the_refusal_survives_a_client_that_keeps_sending(gale, client):
    client.send(post("X-A : 1"), noise(scaled(8 * MIB, debug_kernel=256 * KIB)))
    gale.expect_error(client, 400, "space_before_colon")
    client.expect_fin()
    client.close()
    gale.wait_for("Client connections active", 0)


@pytest.mark.parametrize(
    "sent", [request()[:-2], request("POST", body="data")[:-1]], ids=["head", "body"]
)
def test_a_request_cut_by_fin_is_refused(gale, client, sent):
    client.send(sent)
    client.finish()
    gale.expect_error(client, 400, "request_cut")
    client.expect_fin()


def test_the_limits_are_exact_and_configurable(gale, origin):
    gale.serve(origin, "http_max_header_list_size 2k; http_header_cnt 10;")
    room = 2 * KIB - len(request("GET", "/", "X: "))
    for fits, too_much, reason in (
        (["X: " + "a" * room], ["X: " + "a" * (room + 1)], "head_too_large"),
        (["X: 1"] * 9, ["X: 1"] * 10, "too_many_fields"),
    ):
        client = gale.connect()
        forwarded(client, origin, request("GET", "/", *fits))
        client.send(request("GET", "/", *too_much))
        gale.expect_error(client, 431, reason)


def test_an_endless_head_is_refused_at_the_limit(gale, client):
    client.send("GET /" + "a" * 65 * KIB)
    gale.expect_error(client, 414, "target_too_long")
