# SPDX-License-Identifier: GPL-2.0
"""A client's connection: keep-alive, pipelining, and its ways to end."""

from contextlib import suppress

from kit.messages import CHUNKED, chunked, request, response
from kit.origin import echo
from kit.scale import scaled
from kit.talk import answered, forwarded
from lab.guest import GUEST, GUEST6, HOST, HOST6


def test_a_pipelining_client_is_answered_in_order(client, origin, meanwhile):
    origin.serve()
    forms = (
        lambda target: request("GET", target + "x"),
        lambda target: request("POST", target, body="x"),
        lambda target: request("PUT", target, CHUNKED) + chunked("x"),
    )
    numbers = range(scaled(600, debug_kernel=60))
    meanwhile(client.send, *(forms[number % 3](f"/{number}") for number in numbers))
    for number in numbers:
        assert client.read_response().body == b"/%dx" % number


def test_an_unsafe_request_waits_for_those_before_it(client, origin):
    client.send(request("GET", "/1"), request("POST", "/2", body=""), request("GET", "/3"))
    for target in ("/1", "/2", "/3"):
        seen = origin.read_request()
        assert seen.target == target
        assert origin.silent(0.1)
        echo(seen)
        assert client.read_response().body == target.encode()


def test_errors_keep_their_place_in_the_order(client, origin):
    origin.serve(lambda seen: seen.peer.close() if seen.method == "POST" else echo(seen))
    client.send(request(), request("POST", body=""), request(), request("G@T"), request())
    assert [client.read_response().status for _ in range(4)] == [200, 502, 200, 400]
    client.expect_fin()
    assert len(origin.requests) == 3


def test_nothing_is_served_behind_a_close(client, origin):
    forwarded(client, origin, request("GET", "/", "Connection: close"), request("GET", "/late"))
    client.expect_fin()
    assert origin.silent()


def test_a_fin_behind_whole_requests_still_gets_their_responses(gale, client, origin):
    client.send(request("GET", "/1"), request("POST", "/2", body="x"))
    client.finish()
    origin.serve()
    assert [client.read_response().body for _ in range(2)] == [b"/1", b"/2x"]
    client.expect_fin()
    assert gale.failures() == {}


def test_an_idle_client_may_leave_in_silence(gale, client, origin):
    forwarded(client, origin)
    client.close()
    gale.connect().close()
    gale.wait_for("Client connections accepted", 2)
    gale.wait_for("Client connections active", 0)
    assert gale.failures() == {}


def test_a_reset_cancels_the_response(gale, client, origin):
    server = answered(client, origin, response(200, CHUNKED), "1\r\na\r\n")
    client.read_head()
    client.reset()
    server.expect_end()
    gale.expect_failure("client_reset")
    gale.wait_until_idle()


def test_the_response_to_a_client_that_left_reaches_no_other(gale, origin):
    gale.serve(origin, server="conns_n=1")
    first, second = gale.connect(), gale.connect()
    first.send(request("GET", "/first"))
    seen = origin.read_request()
    first.reset()
    gale.expect_failure("client_reset")
    second.send(request("GET", "/second"))
    with suppress(ConnectionError):  # Gale may have closed the connection already
        echo(seen)
    echo(origin.read_request())
    assert second.read_response().body == b"/second"


def test_a_bare_port_serves_ipv4_and_ipv6(gale, new_origin):
    origin = new_origin(HOST6)
    gale.serve(origin)
    assert forwarded(gale.connect(GUEST), origin)["X-Forwarded-For"] == HOST
    assert forwarded(gale.connect(GUEST6), origin)["X-Forwarded-For"] == HOST6
    assert gale.server(origin.endpoint)["Responses 2xx"] == "2"


def test_a_listener_with_an_address_serves_only_that(gale, origin):
    gale.load(f"listen {GUEST}:81; listen [{GUEST6}]:82; server {origin.endpoint};")
    forwarded(gale.connect(GUEST, 81), origin)
    forwarded(gale.connect(GUEST6, 82), origin)
    assert gale.refuses(GUEST6, 81)
    assert gale.refuses(GUEST, 82)
    assert gale.refuses(GUEST, 80)
