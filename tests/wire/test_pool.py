# SPDX-License-Identifier: GPL-2.0
"""Which server and which connection a request gets, and what happens when that fails."""

from collections import Counter

import pytest

from kit.bodies import noise
from kit.messages import request, response
from kit.origin import echo
from kit.scale import KIB, eventually
from kit.talk import forwarded


def test_servers_take_turns(gale, new_origin):
    origins = [new_origin().serve() for _ in range(3)]
    gale.load("listen 80;" + "".join(f"server {origin.endpoint};" for origin in origins))
    client = gale.connect()
    for _ in range(30):
        assert client.ask(request()).status == 200
    assert [len(origin.requests) for origin in origins] == [10, 10, 10]


def test_connections_are_kept_alive(client, origin):
    # The first few may each open one, until the client's own CPU has one.
    used = Counter(forwarded(client, origin).peer for _ in range(60))
    assert len(used) <= 20


def test_the_pool_grows_with_the_load(gale, origin):
    gale.serve(origin)
    clients = [gale.connect() for _ in range(40)]
    for number, client in enumerate(clients):
        client.send(request("GET", f"/{number}"))
    held = [origin.read_request() for _ in clients]
    assert len({seen.peer for seen in held}) == len(clients)
    for seen in reversed(held):
        echo(seen)
    for number, client in enumerate(clients):
        assert client.read_response().body == b"/%d" % number


@pytest.mark.parametrize("size", [1, 5])
def test_conns_n_holds_exactly_that_many(gale, origin, size):
    gale.serve(origin, server=f"conns_n={size}")
    pool = [origin.accept() for _ in range(size)]
    clients = [gale.connect() for _ in range(size + 10)]
    for client in clients:
        client.send(request())
    for _ in clients:
        origin.read_request().respond()
    assert {client.read_response().status for client in clients} == {200}
    assert origin.peers == pool

    pool[0].close()
    origin.accept()
    eventually(lambda: gale.server(origin.endpoint)["Connections"] == str(size), "a full pool")
    assert gale.count("Server connections established") == size + 1


@pytest.mark.parametrize("limit", ["conns_n=1", "max_conns=1"])
def test_requests_wait_their_turn_in_order(gale, origin, limit):
    gale.serve(origin, server=limit)
    gale.connect().send(request())
    seen = origin.read_request()
    clients = [gale.connect() for _ in range(8)]
    for number, client in enumerate(clients, 1):
        client.send(request("GET", f"/{number}"))
        eventually(
            lambda n=number: gale.server(origin.endpoint)["Waiting requests"] == str(n), "a wait"
        )
    echo(seen)
    for number, client in enumerate(clients, 1):
        seen = origin.read_request()
        assert seen.target == f"/{number}"
        echo(seen)
        assert client.read_response().body == seen.target.encode()


@pytest.mark.parametrize("ending", ["close", "reset"])
def test_an_idempotent_request_is_resent_when_its_connection_ends(gale, client, origin, ending):
    forwarded(client, origin)
    client.send(request("GET", "/again", "X-Mark: 1"))
    first = origin.read_request()
    getattr(first.peer, ending)()
    second = origin.read_request()
    assert (second.line, second.headers) == (first.line, first.headers)
    echo(second)
    assert client.read_response().body == b"/again"
    assert gale.count("Server messages resent") == 1
    assert gale.failures() == {"server_closed": 1}
    assert gale.server(origin.endpoint)["State"] == "up"


def test_a_server_that_closes_after_every_fourth_reply_fails_no_client(client, origin):
    def four_replies(peer):
        for _ in range(4):
            echo(peer.read_request())

    origin.serve_connections(four_replies)
    for number in range(40):
        assert client.ask(request("GET", f"/{number}")).body == b"/%d" % number


def test_a_post_that_was_sent_is_not_sent_again(gale, client, origin):
    client.send(request("POST", body="once"))
    origin.read_request().peer.close()
    gale.expect_error(client, 502, "server_closed")
    assert origin.silent()

    assert gale.server(origin.endpoint)["State"] == "up"
    forwarded(client, origin)


def test_the_operator_may_allow_a_post_to_be_resent_if_it_is_small(gale, origin):
    gale.serve(origin, "server_retry_nonidempotent;")
    client = gale.connect()
    client.send(request("POST", "/", body=noise(30 * KIB)))
    origin.read_request().peer.close()
    echo(origin.read_request())
    assert client.read_response().body == b"/" + noise(30 * KIB)

    client.send(request("POST", "/", body=noise(65 * KIB)))
    origin.read_request().peer.close()
    assert client.read_response().status == 502
    assert origin.silent()


def test_retries_are_limited(gale, origin):
    gale.serve(origin.serve(lambda seen: seen.peer.close()), "server_forward_retries 2;")
    assert gale.connect().ask(request()).status == 502
    assert len(origin.requests) == 3
    gale.expect_failure("server_closed", 3)


def test_no_server_gives_503_until_one_is_back(gale, new_origin):
    origin = new_origin(listening=False)
    gale.serve(origin)
    client = gale.connect()
    reply = client.ask(request())
    assert (reply.status, b"no server" in reply.body) == (503, True)
    assert gale.failures().keys() == {"no_server"}

    origin.listen()
    origin.serve()
    eventually(lambda: client.ask(request()).status == 200, "the server to be used again")


def test_a_refusing_server_is_hidden_by_another(gale, origin, new_origin):
    refusing = new_origin(listening=False)
    gale.serve(origin.serve(), f"server {refusing.endpoint};")
    client = gale.connect()
    for _ in range(10):
        assert client.ask(request("POST", body="x")).body == b"/x"


def test_an_error_reply_to_head_has_no_body(gale, origin):
    gale.serve(origin, "server_forward_retries 0;")
    client = gale.connect()
    client.send(request("HEAD"))
    origin.read_request().peer.close()
    assert client.read_response("HEAD").status == 502
    forwarded(client, origin)


def test_an_ntlm_login_stays_with_its_client(gale, origin):
    gale.serve(origin)
    clients, logins = [gale.connect(), gale.connect()], []
    for client in clients:
        client.send(request("GET", "/", "Authorization: NTLM TlRMTVNTUAAB"))
        logins.append(origin.read_request().peer)
        logins[-1].send(response(401, "WWW-Authenticate: NTLM TlRMTVNTUAAC", body=""))
        assert client.read_response().status == 401
    assert logins[0] is not logins[1]

    for headers in (["Authorization: NTLM TlRMTVNTUAAD"], [], []):
        for client, login in zip(clients, logins, strict=True):
            assert forwarded(client, origin, request("GET", "/", *headers)).peer is login
        assert forwarded(gale.connect(), origin).peer not in logins

    clients[0].close()
    logins[0].expect_end()
