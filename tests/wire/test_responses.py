# SPDX-License-Identifier: GPL-2.0
"""What real servers answer, well-formed or not."""

import pytest

from kit.bodies import noise
from kit.messages import CHUNKED, chunked, lines, request, response
from kit.scale import KIB, MIB
from kit.talk import answered, forwarded

OK = "HTTP/1.1 200 OK"


def test_responses_without_a_body_end_at_the_empty_line(client, origin):
    for framing in (CHUNKED, "Content-Length: 0"):
        answered(client, origin, response(204, framing))
        reply = client.read_response()
        assert reply.status == 204
        assert (reply["Transfer-Encoding"], reply["Content-Length"]) == (None, None)

    answered(client, origin, response(304, "Content-Length: 900"))
    assert client.read_response()["Content-Length"] == "900"

    for framing, length in ((CHUNKED, None), ("Content-Length: 900", "900"), ("X-None: 1", None)):
        client.send(request("HEAD"))
        origin.read_request().respond(200, framing, body=None)
        assert client.read_response("HEAD")["Content-Length"] == length

    forwarded(client, origin)


def test_equal_lengths_are_merged(client, origin):
    answered(client, origin, response(200, "Content-Length: 2", body="ok"))
    reply = client.read_response()
    assert (reply.values("Content-Length"), reply.body) == (["2"], b"ok")


def test_chunked_wins_over_a_length_and_ends_the_connection(client, origin):
    server = answered(client, origin, response(200, "Content-Length: 2", CHUNKED), chunked("hello"))
    reply = client.read_response()
    assert (reply["Content-Length"], reply.body) == (None, b"hello")
    server.expect_end()
    forwarded(client, origin)


def test_a_malformed_response_gives_502(gale, client, origin):
    malformed = (
        response(200, "Content-Length: 3", body="ok"),
        response(200, CHUNKED, CHUNKED) + chunked("ok"),
        response(200, "Content-Length: -1"),
        response(200, "X-Null: \0", body="ok"),
        response(200, "No colon", body="ok"),
        response(200, "X-Big: " + "x" * 64 * KIB, body="ok"),
        response(200, *["X-Many: 1"] * 257, body="ok"),
        lines("HTTP/1.1 20 OK"),
        lines("HTTP/2.0 200 OK"),
        b"SSH-2.0-OpenSSH_9.2\r\n",
    )
    for count, answer in enumerate(malformed, 1):
        client.send(request("POST", body=""))
        server = origin.read_request().peer
        server.send(answer)
        assert client.read_response().status == 502, answer[:80]
        gale.expect_failure("bad_response", count)
        server.expect_end()
    forwarded(client, origin)


def test_the_log_says_what_was_wrong_with_a_response(gale, client, origin):
    client.send(request("POST", body=""))
    origin.read_request().respond(200, CHUNKED, CHUNKED, body=None)
    gale.expect_error(client, 502, "bad_response")
    assert [line for line in gale.log() if "Transfer-Encoding" in line and origin.endpoint in line]


def test_a_body_until_close_is_chunked_for_a_slow_client(gale, origin, meanwhile):
    gale.serve(origin)
    client = gale.connect(receive_buffer=8 * KIB)
    server = answered(client, origin, lines("HTTP/1.0 200 OK"))
    meanwhile(server.send, noise(MIB)).add_done_callback(lambda _: server.close())
    reply = client.read_response()
    assert (reply.line, reply["Transfer-Encoding"]) == (OK, "chunked")
    assert reply.body == noise(MIB)
    forwarded(client, origin)


def test_sloppy_lines_are_tidied(client, origin):
    answered(client, origin, response(200, "X-Policy: a;\r\n b", "X-Mode : on", body="ok"))
    reply = client.read_response()
    assert (reply["X-Policy"].split(), reply["X-Mode"], reply.body) == (["a;", "b"], "on", b"ok")

    answered(client, origin, "HTTP/1.1 200\nX-Bare: lf\nContent-Length: 2\n\nok")
    reply = client.read_response()
    assert (reply.status, reply["X-Bare"], reply.body) == (200, "lf", b"ok")


def test_values_off_their_grammar_are_untouched(client, origin):
    answered(client, origin, response(200, "ETag: 7.2.0", "Expires: 0", "X-T: K\xf6ln", body="ok"))
    reply = client.read_response()
    assert (reply["ETag"], reply["Expires"], reply["X-T"]) == ("7.2.0", "0", "K\xf6ln")


def test_any_number_of_1xx_come_before_the_response(client, origin):
    hints = [f"</{number}.css>; rel=preload" for number in range(20)]
    server = answered(client, origin, *(response(103, f"Link: {hint}") for hint in hints))
    for hint in hints:
        reply = client.read_response()
        assert (reply.status, reply["Link"]) == (103, hint)
    server.send(response(200, body="ok"))
    assert client.read_response().body == b"ok"


def test_trailers_stay_trailers(client, origin):
    answered(client, origin, response(200, CHUNKED), "2 \r\nok\r\n0\r\nX-Sum: 9\r\n\r\n")
    reply = client.read_response()
    assert (reply.body, reply.trailers, reply["X-Sum"]) == (b"ok", [("X-Sum", "9")], None)


def test_an_offer_to_upgrade_is_no_switch(client, origin):
    answered(client, origin, response(200, "Upgrade: h2", CHUNKED), chunked("ok"))
    assert client.read_response().body == b"ok"
    assert forwarded(client, origin)["Via"] == "1.1 gale"


@pytest.mark.parametrize(
    ("answer", "body"),
    [(response(200, body="ok") + b"\n", b"ok"), (response(204) + chunked(), b"")],
    ids=["length", "204"],
)
def test_bytes_after_the_body_reach_nobody(gale, client, origin, answer, body):
    server = answered(client, origin, answer)
    assert client.read_response().body == body
    server.expect_end()
    gale.expect_failure("stray_bytes")
    forwarded(client, origin)


def test_late_bytes_on_an_idle_connection_reach_nobody(gale, client, origin):
    server = forwarded(client, origin).peer
    server.send(response(200, body="for nobody"))
    server.expect_end()
    gale.expect_failure("stray_bytes")
    forwarded(client, origin)


@pytest.mark.parametrize(
    ("framing", "sent"),
    [(CHUNKED, "5\r\nhe"), ("Content-Length: 100", "he")],
    ids=["chunk", "length"],
)
def test_a_cut_response_stays_cut(gale, client, origin, framing, sent):
    answered(client, origin, response(200, framing), sent).close()
    reply, pieces = client.read_head(), []
    with pytest.raises(EOFError):
        pieces.extend(client.body_pieces(reply))
    assert (reply.status, b"".join(pieces)) == (200, b"he")
    gale.expect_failure("response_cut")
    assert origin.silent()


def test_a_cut_that_no_framing_would_show_is_a_reset(gale, client, origin):
    client.send(lines("GET / HTTP/1.0"))
    server = origin.read_request().peer
    server.send(response(200, CHUNKED), "5\r\nhe")
    client.read_head()
    assert client.read(2) == b"he"
    server.close()
    assert client.read_to_end() == (b"", "reset")
    gale.expect_failure("response_cut")


@pytest.mark.parametrize("ending", ["reset", "bad chunk"])
def test_a_broken_body_gets_no_last_chunk(client, origin, ending):
    if ending == "reset":
        server = answered(client, origin, lines(OK), "part")
    else:
        server = answered(client, origin, response(200, CHUNKED), "4\r\npart\r\n")
    pieces = client.body_pieces(client.read_head())
    assert next(pieces) == b"part"
    if ending == "reset":
        server.reset()
    else:
        server.send("zz\r\n")
    with pytest.raises(EOFError):
        next(pieces)
