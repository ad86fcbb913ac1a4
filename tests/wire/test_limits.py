# SPDX-License-Identifier: GPL-2.0
"""Each of frang_limits, just under and just over. Rates are slow, so no token comes meanwhile."""

import threading
from contextlib import suppress

import pytest

from kit.messages import CHUNKED, chunk, chunked, request
from kit.scale import KIB, MIB, eventually, scaled
from lab.guest import HOST, OTHER_HOSTS

GET = request()
refuses_connections = pytest.mark.http1("a connection is refused before its version is known")


def statuses(client, count, message=GET):
    return [client.ask(message).status for _ in range(count)]


def test_a_request_rate_holds_over_all_of_a_clients_connections(gale, origin, family):
    gale.serve(origin.serve(), "frang_limits { request_rate 1/m; request_burst 12; }")
    # So many connections land on every CPU.
    clients = [family.connect(source) for source in (family.one, family.twin) * 3]
    assert [statuses(client, 2) for client in clients] == [[200, 200]] * 6
    clients[0].send(GET)
    reply = gale.expect_error(clients[0], 429, "request_rate")
    assert 0 < int(reply["Retry-After"]) <= 60
    assert [client.ask(GET).status for client in clients] == [429] * 6
    assert family.connect(family.other).ask(GET).status == 200
    assert len(origin.requests) == 13


def test_tokens_return_and_buckets_outlast_a_reload(gale, origin):
    start = f"listen 80; server {origin.serve().endpoint};"
    gale.load(start + "frang_limits { request_rate 2/m; }")
    client = gale.connect()
    assert statuses(client, 3) == [200, 200, 429]
    gale.reload(start + "frang_limits { request_rate 2/m; } hdr_via other;")
    assert statuses(client, 1) == [429]
    gale.reload(start + "frang_limits { request_rate 5/s; }")
    eventually(lambda: client.ask(GET).status == 200, "a token to return")


def test_a_location_has_its_own_bucket_and_inherits_the_other_keys(gale, origin):
    gale.serve(
        origin.serve(),
        """location eq /login { frang_limits { request_burst 1; } }
        location prefix /free { frang_limits { request_rate 0; } }
        frang_limits { request_rate 1/m; request_burst 2; http_methods get; }""",
    )
    client = gale.connect()
    assert client.ask(request("GET", "/login")).status == 200
    assert client.ask(request("GET", "/a/../%6cogin")).status == 429
    assert statuses(client, 3) == [200, 200, 429]
    assert statuses(client, 3, request("GET", "/free")) == [200] * 3
    assert client.ask(request("DELETE", "/free")).status == 403


@refuses_connections
def test_behind_a_trusted_proxy_each_client_is_limited_and_the_proxy_is_not(gale, origin):
    gale.serve(
        origin.serve(),
        f"""trusted_proxies {HOST}; listen 81 proxy_protocol; frang_limits {{
            request_rate 1/m; tcp_connection_rate 1/m; concurrent_tcp_connections 1; }}""",
    )
    for client, status in (("10.0.0.1", 200), ("10.0.0.1", 429), ("10.0.0.2", 200)):
        forwarded = request("GET", "/", f"X-Forwarded-For: {client}")
        assert gale.connect().ask(forwarded).status == status
    for client, status in (("10.0.0.3", 200), ("10.0.0.3", 429), ("10.0.0.4", 200)):
        header = f"PROXY TCP4 {client} 10.0.0.9 4711 80\r\n"
        assert gale.connect(port=81).ask(header, GET).status == status
    assert gale.failures() == {"request_rate": 1, "tcp_connection_rate": 1}
    liar = gale.connect(source=OTHER_HOSTS[0])
    assert liar.ask(request("GET", "/", "X-Forwarded-For: 10.0.0.5")).status == 200
    assert liar.ask(request("GET", "/", "X-Forwarded-For: 10.0.0.6")).status == 429


@refuses_connections
def test_connection_rate(gale, origin, family):
    gale.serve(origin.serve(), "frang_limits { tcp_connection_rate 1/m; tcp_connection_burst 3; }")
    assert [family.connect().ask(GET).status for _ in range(3)] == [200] * 3
    late = family.connect(family.twin)
    assert 0 < int(gale.expect_error(late, 429, "tcp_connection_rate")["Retry-After"]) <= 60
    late.expect_end()
    assert family.connect(family.other).ask(GET).status == 200


@refuses_connections
def test_concurrent_connections(gale, origin, family):
    gale.serve(origin.serve(), "frang_limits { concurrent_tcp_connections 3; }")
    clients = [family.connect() for _ in range(3)]
    assert [client.ask(GET).status for client in clients] == [200] * 3
    gale.expect_error(family.connect(family.twin), 429, "concurrent_tcp_connections")
    assert family.connect(family.other).ask(GET).status == 200
    clients[0].reset()
    # The refused one goes too, though it never closes.
    gale.wait_for("Client connections active", 3)
    assert [family.connect().ask(GET).status for _ in range(2)] == [200, 429]


def test_too_many_error_responses(gale, origin, family):
    origin.serve(lambda seen: seen.respond(int(seen.target[1:])))
    gale.serve(origin, "frang_limits { http_resp_code_block 401 5* 2 1h; }")
    client = family.connect()
    for status in (401, 404, 503, 404, 200, 401):
        assert client.ask(request("GET", f"/{status}")).status == status
    client.send(request("GET", "/200"))
    assert gale.expect_error(client, 429, "http_resp_code_block")["Retry-After"]
    assert family.connect(family.other).ask(request("GET", "/200")).status == 200


MESSAGE_LIMITS = """frang_limits {
    http_uri_len 20; http_hdr_len 60; http_body_len 100; http_methods GET post PURGE;
    http_ct_required; http_ct_vals text/plain image/*;
}
location prefix /big { frang_limits { http_uri_len 30; http_body_len 200; http_ct_vals *; } }"""
TEXT = "Content-Type: text/plain"


def post(*headers, size=1, target="/"):
    return request("POST", target, *headers, body="x" * size)


def test_message_limits(gale, origin, family):
    gale.serve(origin.serve(), MESSAGE_LIMITS)
    in_chunks = request("POST", "/", TEXT, CHUNKED)
    under = [
        request("GET", "/" + "x" * 19),
        request("GET", "/big" + "x" * 26),
        request("GET", "/", "X: " + "x" * 57),
        request("PURGE"),
        post(TEXT, size=100),
        post("Content-Type: a/b", size=200, target="/big"),
        in_chunks + chunked("x" * 50, "x" * 50),
        post("content-type: TEXT/Plain ; charset=utf-8"),
        post("Content-Type: image/png"),
        post(size=0),
    ]
    client = family.connect()
    assert [client.ask(message).status for message in under] == [200] * len(under)
    counts = {}
    for message, status, reason in (
        (request("GET", "/" + "x" * 20), 414, "http_uri_len"),
        (request("GET", "/big" + "x" * 27), 414, "http_uri_len"),
        (request("GET", "/", "X: " + "x" * 58), 431, "http_hdr_len"),
        (request("PUT"), 403, "http_methods"),
        (request("get"), 403, "http_methods"),
        (post(TEXT, size=101), 413, "http_body_len"),
        (post(TEXT, size=201, target="/big"), 413, "http_body_len"),
        (in_chunks + chunked("x" * 50, "x" * 51), 413, "http_body_len"),
        (post(), 403, "http_ct_required"),
        (post("Content-Type: text/plainer"), 403, "http_ct_vals"),
        (post(TEXT, "Content-Type: text/html"), 403, "http_ct_vals"),
    ):
        assert family.connect().ask(message).status == status, message
        counts[reason] = counts.get(reason, 0) + 1
    assert gale.failures() == counts
    assert len(origin.requests) == len(under)


@pytest.mark.http1("it sends a head in pieces, and a header block is decoded only when whole")
def test_message_limits_apply_before_the_message_ends(gale, origin):
    gale.serve(origin, MESSAGE_LIMITS)
    for start, status in (
        ("GET /" + "x" * 30, 414),
        ("GET / HTTP/1.1\r\nX: " + "x" * 58, 431),
        ("GET / HTTP/1.1\r\nX: " + "x" * 58 + "\r\nY", 431),
        (request("POST", "/", TEXT, "Expect: 100-continue", "Content-Length: 101"), 413),
    ):
        client = gale.connect()
        assert client.ask(start).status == status
        client.expect_fin()
    client = gale.connect()
    client.send("POST / HTTP/1.1\r\nX: " + "x" * 57)
    assert client.silent()
    client.send(f"\r\nHost: a\r\n{TEXT}\r\n{CHUNKED}\r\n\r\n", chunk("x" * 100))
    server = origin.read_head().peer
    assert client.ask(chunk("y")).status == 413
    assert b"y" not in server.read_to_end()[0]


def drip(client, pieces):
    """Send a piece every 100 ms, until an answer comes."""
    for piece in pieces:
        client.send(piece)
        if not client.silent(0.1):
            break
    return client.read_response().status


@pytest.mark.http1("it drips the text of a head; test_http2_connection.py drips frames")
def test_a_minimum_rate_for_requests(gale, origin, family, meanwhile):
    gale.serve(origin.serve(), "frang_limits { client_min_rate 1000 grace=1s; }")
    idle = family.connect()
    assert idle.ask(GET).status == 200
    start = "GET / HTTP/1.1\r\nHost: a\r\nX: "

    def upload(size, count):
        return [request("POST", "/", f"Content-Length: {size * count}"), *["x" * size] * count]

    drips = [
        meanwhile(drip, family.connect(), pieces)
        for pieces in (
            [start, *["x" * 300] * 15, "\r\n\r\n"],
            upload(300, 15),
            [start, *["x" * 30] * 200],
            upload(30, 200),
        )
    ]
    assert [each.result() for each in drips] == [200, 200, 408, 408]
    assert idle.ask(GET).status == 200
    assert gale.failures() == {"client_min_rate": 2}


def test_a_minimum_rate_for_responses_blames_no_slow_server(gale, origin):
    gale.serve(origin, "frang_limits { client_min_rate 100k grace=500ms; }")
    client = gale.connect(receive_buffer=4 * KIB)
    client.send(GET)
    seen = origin.read_request()
    assert client.silent(1)
    seen.respond(200, f"Content-Length: {64 * MIB}", body=None)
    with suppress(ConnectionError):
        seen.peer.send_until_blocked([bytes(MIB)] * 64)
    gale.expect_failure("client_min_rate")
    assert client.read_to_end()[1] == "reset"


@refuses_connections
def test_a_good_client_is_served_through_a_flood(gale, nginx, meanwhile):
    burst = scaled(100, debug_kernel=12)
    gale.serve(
        nginx,
        f"""memory_limit 32m; frang_limits {{ request_rate 1/m; request_burst {burst};
            concurrent_tcp_connections {burst // 2}; client_min_rate 1k grace=1s; }}""",
    )
    over = threading.Event()

    def hammer(source):
        client = gale.connect(source=source)
        while not over.is_set():
            client.send(GET * burst)
            for _ in range(burst):
                client.read_response()

    def loiter(source):
        """Whenever Gale has ended one crowd of slow connections, the next comes."""
        while not over.is_set():
            crowd = [gale.connect(source=source) for _ in range(burst)]
            for client in crowd:
                with suppress(ConnectionError):
                    client.send("GET / HTTP/1.1\r\nX: x")
            for client in crowd:
                with client:
                    client.read_to_end()

    floods = [meanwhile(hammer, source) for source in OTHER_HOSTS[:3]]
    floods += [meanwhile(loiter, source) for source in OTHER_HOSTS[3:5]]
    steady = gale.connect()

    def be_served():
        for _ in range(burst // 4):
            assert steady.ask(GET).status == 200
            with gale.connect() as fresh:
                assert fresh.ask(GET).status == 200

    try:
        be_served()
        eventually(lambda: len(gale.failures()) >= 3, "the flood to meet the limits")
        be_served()
    finally:
        over.set()
    for flood in floods:
        flood.result()
    assert set(gale.failures()) == {"request_rate", "concurrent_tcp_connections", "client_min_rate"}


def test_the_client_table_shrinks_with_the_memory_limit(gale, origin):
    limits = "frang_limits { request_rate 1000; }"
    gale.serve(origin.serve(), limits)
    gale.reload(f"listen 80; server {origin.endpoint}; memory_limit 8m; {limits}")
    assert gale.count("Memory used") < 2 << 20
    assert gale.connect().ask(request()).status == 200
