# SPDX-License-Identifier: GPL-2.0
"""req_hdr_* and resp_hdr_*, and their variables."""

import re

from kit.messages import CHUNKED, chunked, lines, request, response
from kit.sites import get
from kit.talk import WEBSOCKET, forwarded
from lab.guest import GUEST6, HOST, HOST6, OTHER_HOSTS


def test_rules_add_up_from_the_top_level_down(gale, origin):
    def both(rule):
        return f"req_hdr_{rule}; resp_hdr_{rule};"

    gale.serve(
        origin,
        f"""{both("add X-Trail top")} {both("set X-One top")} {both("set X-Gone")}
        vhost example.test {{
            location prefix /in {{ {both("add X-Trail location")} {both("set X-One location")} }}
            {both("add X-Trail vhost")}
        }}""",
    )
    client = gale.connect()
    for padding in ("small", "x" * 9000):
        sent = ("X-Gone: 1", "X-Trail: own", "x_one: 1", f"X-Pad: {padding}", "X-GONE: 2")
        client.send(get("/in", *sent))
        seen = origin.read_request()
        seen.respond(200, *sent)
        for message in (seen, client.read_response()):
            assert message["X-Trail"] == "own, top, vhost, location"
            assert (message["X-One"], message["X-Pad"]) == ("location", padding)
            assert message["X-Gone"] is message["x_one"] is None
    assert forwarded(client, origin, get("/in", host="other.test"))["X-Trail"] == "top"


def test_rules_take_the_place_of_gales_own_headers(gale, origin):
    gale.serve(
        origin,
        """req_hdr_set Host inner.test; req_hdr_set X-Forwarded-Proto https;
        req_hdr_set X-Forwarded-For; req_hdr_set Via; resp_hdr_set Via;""",
    )
    for sent in (get("/", "Via: 1.1 a"), get("http://a.test/"), lines("GET / HTTP/1.0")):
        client = gale.connect()
        client.send(sent)
        seen = origin.read_request()
        assert seen.headers == [("Host", "inner.test"), ("X-Forwarded-Proto", "https")]
        seen.respond(200, "Via: 1.1 b")
        assert client.read_response()["Via"] is None


def test_variables(gale, origin):
    value = '"$remote_addr $scheme ${host}x $request_uri $$host"'
    gale.serve(
        origin,
        f"trusted_proxies {OTHER_HOSTS[0]}; req_hdr_set X-All {value}; resp_hdr_set X-All {value};",
    )
    claims = ("X-Forwarded-For: 203.0.113.9", "X-Forwarded-Proto: https")
    for client, who, target in (
        (gale.connect(), f"{HOST} http", "/a%0d%0aX-New:%201?$host"),
        (gale.connect(GUEST6), f"{HOST6} http", "/caf\xc3\xa9"),
        (gale.connect(source=OTHER_HOSTS[0]), "203.0.113.9 https", "/" + "x" * 30000),
    ):
        client.send(get(target, *claims, host="A.Test:81"))
        seen = origin.read_request()
        seen.respond()
        for message in (seen, client.read_response()):
            assert (message["X-All"], message["X-New"]) == (f"{who} a.testx {target} $host", None)


def test_a_request_keeps_its_id_through_a_retry_and_into_its_response(gale, origin):
    gale.serve(origin, "req_hdr_set X-Id $request_id; resp_hdr_set X-Id $request_id;")
    client, ids = gale.connect(), set()
    for _ in range(3):
        client.send(get("/", "X-Id: forged"))
        first = origin.read_request()
        first.peer.close()
        again = origin.read_request()
        again.respond()
        assert first["X-Id"] == again["X-Id"] == client.read_response()["X-Id"]
        assert re.fullmatch("[0-9a-f]{32}", first["X-Id"])
        ids.add(first["X-Id"])
    assert len(ids) == 3


def test_a_client_cannot_undo_a_rule(gale, origin):
    gale.serve(origin, "req_hdr_set X-User nobody; resp_hdr_set X-Secret;")
    client = gale.connect()
    client.send(
        request("POST", "/", "Connection: X-User", CHUNKED),
        chunked("data", trailers=["X-User: root", "x-sum: 1"]),
    )
    seen = origin.read_request()
    assert (seen["X-User"], seen.body, seen.trailers) == ("nobody", b"data", [("x-sum", "1")])
    seen.peer.send(response(200, CHUNKED), chunked("ok", trailers=["X-Secret: 1", "x-sum: 2"]))
    assert client.read_response().trailers == [("x-sum", "2")]


def test_response_rules_reach_errors_and_switches_and_add_nothing_to_hints(gale, origin):
    gale.serve(origin, "resp_hdr_add X-Added 1; resp_hdr_set X-Secret;")
    client = gale.connect()
    client.send(get())
    origin.read_request().peer.send("nonsense\r\n\r\n")
    assert gale.expect_error(client, 502, "bad_response")["X-Added"] == "1"

    client.send(get("/", *WEBSOCKET))
    server = origin.read_request().peer
    server.send(response(103, "X-Secret: 1"), response(101, *WEBSOCKET, "X-Secret: 1"), "raw")
    hint, switch = client.read_response(), client.read_response()
    assert (hint["X-Added"], switch["X-Added"]) == (None, "1")
    assert hint["X-Secret"] is switch["X-Secret"] is None
    assert client.read(3) == b"raw"
