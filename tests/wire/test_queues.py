# SPDX-License-Identifier: GPL-2.0
"""Many clients' requests on one server connection.

A queue is rescued after one second, so no test asks the guest anything while it holds one.
"""

import time
from contextlib import suppress

import pytest

from kit.bodies import blocks, checksum
from kit.groups import crowd, depths, group, wait_for_line
from kit.messages import CHUNKED, chunk, chunked, request, response
from kit.origin import echo
from kit.scale import MIB, eventually
from kit.talk import WEBSOCKET, forwarded


@pytest.fixture
def pipeline(gale, origin):
    """pipeline(n) loads Gale with one deep server connection, and returns n clients."""

    def load(count, directives="", server="conns_n=1", depth=100):
        gale.serve(origin, f"server_queue_size {depth}; {directives}", server=server)
        return crowd(gale, count)

    return load


def queue_up(clients, origin):
    """Client n asks for /n. Returns the requests, which stand in this order on one connection."""
    queue = []
    for number, client in enumerate(clients):
        client.send(request("GET", f"/{number}"))
        queue.append(origin.read_request())
    assert len({seen.peer for seen in queue}) == 1
    return queue


def answer_all(origin, count):
    queue = [origin.read_request() for _ in range(count)]
    for seen in queue:
        echo(seen)
    return queue


def expect_own(clients, start=0):
    for number, client in list(enumerate(clients))[start:]:
        assert client.read_response().body == b"/%d" % number


def test_requests_share_a_connection_up_to_the_queues_size(gale, origin, pipeline):
    clients = pipeline(5, depth=4)
    queue = queue_up(clients[:4], origin)
    clients[4].send(request("GET", "/4"))
    assert origin.silent(0.1)
    echo(queue.pop(0))
    queue.append(origin.read_request())
    for seen in queue:
        echo(seen)
    expect_own(clients)
    assert (len(origin.peers), gale.failures()) == (1, {})


def test_the_requests_of_a_round_share_a_write(gale, origin, pipeline):
    poster, *clients = pipeline(31)
    poster.send(request("POST", body="x"))
    post = origin.read_request()
    for number, client in enumerate(clients):
        client.send(request("GET", f"/{number}"))
    wait_for_line(gale, origin, "Waiting requests", len(clients))
    before = gale.count("Socket writes")
    post.respond()
    answer_all(origin, len(clients))
    expect_own(clients)
    # One for each response, and one for all of the requests.
    assert gale.count("Socket writes") - before == 1 + len(clients) + 1


@pytest.mark.parametrize(
    "blocker",
    [
        request("POST", body=""),
        request("DELETE"),
        request("HEAD"),
        request("GET", body="x"),
        request("GET", "/", *WEBSOCKET),
        request("GET", "/", "Expect: 100-continue"),
        request("GET", "/shop/../%70ay/now"),
    ],
    ids=["post", "delete", "head", "body", "upgrade", "expect", "rule"],
)
def test_nothing_is_sent_behind(origin, pipeline, blocker):
    first, second = pipeline(2, "nonidempotent GET prefix /pay/;")
    first.send(blocker)
    seen = origin.read_request()
    second.send(request("GET", "/behind"))
    assert origin.silent()
    seen.respond(body="")
    echo(origin.read_request())
    assert second.read_response().body == b"/behind"


def test_a_post_waits_for_an_empty_queue_and_is_not_overtaken(origin, pipeline):
    first, poster, late = pipeline(3)
    (ahead,) = queue_up([first], origin)
    poster.send(request("POST", "/post", body=""))
    assert origin.silent()
    late.send(request("GET", "/late"))
    assert origin.silent()
    echo(ahead)
    assert [answer_all(origin, 1)[0].target for _ in range(2)] == ["/post", "/late"]


def test_a_request_takes_another_server_rather_than_wait_behind_a_post(gale, new_origin):
    busy, free = new_origin(), new_origin().serve()
    gale.load(group([busy, free], "server_queue_size 8;", ["conns_n=1"] * 2))
    wait_for_line(gale, busy, "Connections", 1)
    gale.connect().send(request("POST", body=""))
    busy.read_request()
    client = gale.connect()
    assert {client.ask(request()).status for _ in range(6)} == {200}


def test_a_nonidempotent_rule_forbids_the_retry(gale, origin, pipeline):
    (client,) = pipeline(1, "nonidempotent GET suffix /pay;")
    client.send(request("GET", "/cart/pay?now"))
    origin.read_request().peer.close()
    gale.expect_error(client, 502, "server_closed")
    assert origin.silent()


def test_after_a_failure_requests_are_resent_one_at_a_time(origin, pipeline):
    clients = pipeline(4)
    queue = queue_up(clients, origin)
    echo(queue[0])
    queue[0].peer.close()
    for _ in clients[1:]:
        seen = origin.read_request()
        assert origin.silent(0.1)
        echo(seen)
    expect_own(clients)


def test_requests_behind_an_announced_close_use_no_retry(origin, pipeline):
    clients = pipeline(5, "server_forward_retries 0;")
    queue = queue_up(clients, origin)
    origin.serve(lambda seen: seen.respond(200, "Connection: close", body=seen.target))
    queue[0].respond(200, "Connection: close", body="/0")
    expect_own(clients)


@pytest.mark.parametrize("stray", ["\n", "\r\n", "\0", "x", "0\r\n\r\n", "<html></html>\n", "HT"])
def test_stray_bytes_in_a_queue_reach_no_client(origin, pipeline, stray):
    clients = pipeline(3)
    queue = queue_up(clients, origin)
    origin.serve()
    queue[0].peer.send(response(body="/0"), stray, response(body="/1"), response(body="/2"))
    expect_own(clients)


def test_a_cut_or_malformed_response_fails_only_its_own_client(gale, origin, pipeline):
    clients = pipeline(4)
    queue = queue_up(clients, origin)
    queue[0].peer.send(response(200, "Content-Length: many"))
    assert clients[0].read_response().status == 502
    cut = origin.read_request()
    origin.serve()
    cut.peer.send(response(200, "Content-Length: 9"), "half")
    cut.peer.finish()
    for number, client in list(enumerate(clients))[1:]:
        reply = client.read_head()
        if cut.target == f"/{number}":
            assert client.read_to_end()[0] == b"half"
        else:
            assert client.read_body(reply) == b"/%d" % number


def test_a_client_that_leaves_the_queue_shifts_no_response(gale, origin, pipeline):
    clients = pipeline(4)
    queue = queue_up(clients, origin)
    clients[0].reset()
    clients[2].reset()
    assert origin.silent(0.1)
    for seen in queue:
        echo(seen)
    assert [clients[number].read_response().body for number in (1, 3)] == [b"/1", b"/3"]
    gale.wait_until_idle()
    assert gale.count("Server connections established") == 1


def test_an_error_takes_its_place_among_a_clients_responses(origin, pipeline):
    (client,) = pipeline(1, "server_forward_retries 1; server_forward_timeout 1500ms;")
    actions = {"/kill": lambda seen: seen.peer.close(), "/hang": lambda _: None}
    origin.serve(lambda seen: actions.get(seen.target, echo)(seen))
    client.send(*(request("GET", target) for target in ("/a", "/kill", "/b", "/hang", "/c")))
    replies = [client.read_response() for _ in range(5)]
    assert [reply.status for reply in replies] == [200, 502, 200, 504, 200]
    assert [reply.body for reply in replies[::2]] == [b"/a", b"/b", b"/c"]


@pytest.mark.parametrize("sent", [request(), request(body="kept")], ids=["bare", "body"])
def test_the_forward_timeout_spans_the_retries(gale, origin, pipeline, sent):
    (client,) = pipeline(1, "server_forward_retries 20; server_forward_timeout 700ms;")
    origin.serve(lambda seen: (time.sleep(0.2), seen.peer.close()))
    assert client.ask(sent).status == 504
    assert len(origin.requests) <= 4


def test_a_queue_is_rescued_from_behind_a_slow_response(gale, origin, pipeline):
    # Neither limit applies: a rescue is no retry, and time in the queue is no wait.
    clients = pipeline(4, "server_forward_retries 0; server_wait_timeout 900ms;")
    slow = queue_up(clients, origin)[0]
    assert slow.peer not in {seen.peer for seen in answer_all(origin, 3)}
    expect_own(clients, 1)
    assert gale.server(origin.endpoint)["Detached connections"] == "1"

    slow.peer.send(*(response(body=body) for body in ("/0", "late", "late", "late")))
    assert clients[0].read_response().body == b"/0"
    slow.peer.expect_end()
    assert all(client.silent(0.05) for client in clients)


def test_a_queue_is_rescued_from_behind_an_endless_response(gale, origin, pipeline):
    clients = pipeline(3, server="conns_n=1 max_conns=1")
    stream = queue_up(clients, origin)[0].peer
    stream.send(response(200, CHUNKED), chunk("first"))
    answer_all(origin, 2)
    expect_own(clients, 1)
    assert gale.server(origin.endpoint)["Streams"] == "1"
    stream.send(chunked("last"))
    assert clients[0].read_response().body == b"firstlast"


def test_a_queue_is_rescued_from_behind_a_slow_client(gale, origin, pipeline, meanwhile):
    clients = [None, *pipeline(2)]
    clients[0] = gale.connect(receive_buffer=4096)
    big = queue_up(clients, origin)[0].peer
    big.send(response(200, f"Content-Length: {2 * MIB}"))
    meanwhile(big.send, *blocks(2 * MIB))
    answer_all(origin, 2)
    expect_own(clients, 1)
    assert checksum(clients[0].body_pieces(clients[0].read_head())) == checksum(blocks(2 * MIB))


def test_a_connection_that_nobody_waits_for_is_closed_by_the_rescue(gale, origin, pipeline):
    clients = pipeline(2)
    slow = queue_up(clients, origin)[0]
    clients[0].reset()
    answer_all(origin, 1)
    assert not slow.peer.silent(5)
    slow.peer.expect_end()


@pytest.mark.parametrize("retries", [1, 3])
def test_a_request_that_kills_servers_is_stopped(gale, new_origin, retries):
    origins = [new_origin() for _ in range(6)]
    directives = f"server_queue_size 100; server_forward_retries {retries};"
    gale.load(group(origins, directives, ["conns_n=1"] * 6))
    clients = crowd(gale, 36)
    killed = []

    def serve(origin):
        def handle(seen):
            if seen.target != "/kill":
                time.sleep(0.05)  # so that queues form
                return echo(seen)
            killed.append(origin)
            seen.peer.close()

        origin.serve(handle)

    for origin in origins:
        serve(origin)
    killer = clients.pop()
    for number, client in enumerate(clients):
        client.send(request("GET", f"/{number}"))
        if number == 12:
            killer.send(request("GET", "/kill"))
    assert killer.read_response().status == 502
    expect_own(clients)
    assert 1 <= len(killed) <= retries + 1
    assert gale.count("Server messages resent") > retries


def test_procfs_shows_each_queue(gale, origin, pipeline):
    clients = pipeline(40, server="conns_n=2", depth=3)

    def slowly(seen):
        time.sleep(0.3)
        with suppress(OSError):
            echo(seen)

    origin.serve(slowly)
    wait_for_line(gale, origin, "Connections", 2)
    assert depths(gale, origin) == [0, 0]
    for client in clients:
        client.send(request())
    eventually(lambda: depths(gale, origin) == [3, 3], "full queues")
    assert "Connection 001 queue size" in gale.server(origin.endpoint)


def test_a_login_is_kept_out_of_the_queues(gale, origin, pipeline):
    user, other = pipeline(2)
    login = forwarded(user, origin, request("GET", "/", "Authorization: Negotiate YII=")).peer
    for _ in range(3):
        assert forwarded(other, origin).peer is not login
        assert forwarded(user, origin).peer is login

    login.close()
    wait_for_line(gale, origin, "Detached connections", 0)
    forwarded(user, origin)
