# SPDX-License-Identifier: GPL-2.0
"""Active and passive health checks, and what procfs says about a server."""

import socket
import time

import pytest

from kit.groups import group, named, shares, wait_for_line
from kit.messages import request
from kit.origin import echo
from kit.scale import MIB, eventually, scaled


def changes(gale, origin):
    prefix = f"server default/{origin.endpoint} is "
    return [line.removeprefix(prefix) for line in gale.log() if line.startswith(prefix)]


def check(settings=""):
    return f"health ready; health_check ready {{ request_url /ready?x; interval 20ms; {settings} }}"


def test_a_probe_counts_falls_and_rises_in_a_row(gale, origin):
    gale.serve(origin, check("host app.test; resp_code 204; timeout 1m; rise 2; fall 3;"))
    probe = origin.read_request()
    assert (probe.line, probe["Host"]) == ("GET /ready?x HTTP/1.1", "app.test")
    statuses = [200, 500, 204, 500, 500, 200, 204, 500, 204, 204]
    states = ["up"] * 5 + ["down"] * 4 + ["up"]
    for status, state in zip(statuses, states, strict=True):
        probe.respond(status, body="")
        probe = origin.read_request()
        assert gale.server(origin.endpoint)["State"] == state
    assert changes(gale, origin) == ["down: its health check got status 200", "up"]
    assert gale.server(origin.endpoint)["Responses 5xx"] == "0"


@pytest.mark.parametrize("server", ["", "conns_n=1"])
@pytest.mark.parametrize(
    "fail",
    [
        lambda seen: seen.respond(503),
        lambda seen: None,
        lambda seen: seen.peer.close(),
        lambda seen: seen.peer.send("nonsense\r\n\r\n"),
    ],
    ids=["status", "silence", "close", "nonsense"],
)
def test_a_server_that_fails_its_probes_gets_no_requests(gale, new_origin, fail, server):
    (good,), sick = named([new_origin()]), new_origin()
    behaviour = [fail]
    sick.serve(lambda seen: behaviour[0](seen))
    gale.load(group([good, sick], check("timeout 400ms; fall 2;"), ["", server]))
    wait_for_line(gale, sick, "State", "down")
    client = gale.connect()
    assert shares(client, 10) == {0: 10}
    assert {seen.target for seen in sick.requests} == {"/ready?x"}
    behaviour[0] = lambda seen: seen.respond(body="1")
    eventually(lambda: shares(client, 10)[1], "the server to be used again")
    assert [change[:4] for change in changes(gale, sick)] == ["down", "up"]


def test_a_probe_reads_a_large_body_and_keeps_its_connection(gale, origin):
    origin.serve(lambda seen: seen.respond(body=bytes(scaled(MIB, debug_kernel=MIB // 3))))
    gale.serve(origin, check("timeout 1m;"), server="conns_n=1")
    eventually(lambda: len(origin.requests) > 3, "some probes")
    assert len(origin.peers) == 1


def test_a_pool_that_is_busy_with_clients_fails_no_probe(gale, origin):
    origin.serve(lambda seen: (time.sleep(2 * (seen.target == "/slow")), echo(seen)))
    gale.serve(origin, check("timeout 500ms; fall 2;"), server="conns_n=1")
    assert gale.connect().ask(request("GET", "/slow")).status == 200
    assert changes(gale, origin) == []


def test_a_server_is_tried_while_all_look_down_and_is_up_once_its_check_is_gone(gale, origin):
    gale.serve(origin.serve(), check("resp_code 204;"))
    wait_for_line(gale, origin, "State", "down")
    assert gale.connect().ask(request()).status == 200
    gale.config.write_text(group([origin]))
    gale.set_state("start")
    assert gale.server(origin.endpoint)["State"] == "up"


def test_failed_connects_are_logged_once(gale, new_origin):
    origins = [*named([new_origin()]), new_origin(listening=False)]
    gale.load(group(origins))
    assert shares(gale.connect(), 20) == {0: 20}
    dialled = gale.count("Server connection attempts")
    eventually(lambda: gale.count("Server connection attempts") > dialled, "another connect")
    origins[1].listen()
    wait_for_line(gale, origins[1], "State", "up")
    down, up = changes(gale, origins[1])
    assert (down.startswith("down: connect failed"), up) == (True, "up")


def test_requests_that_wait_for_a_server_move_when_it_dies(gale, new_origin):
    dying, backup = new_origin(), new_origin().serve()
    gale.load(group([dying, backup], options=["conns_n=1", "backup"]))
    clients = [gale.connect() for _ in range(10)]
    clients[0].send(request())
    dying.read_request()
    for client in clients[1:]:
        client.send(request("POST", body="x"))
    wait_for_line(gale, dying, "Waiting requests", 9)
    dying.close()
    assert {client.read_response().status for client in clients} == {200}


def test_while_all_servers_refuse_each_request_gets_503(gale, new_origin):
    gale.load(group([new_origin(listening=False) for _ in range(3)]))
    clients = [gale.connect() for _ in range(scaled(300, debug_kernel=30))]
    for client in clients:
        client.send(request(), request("POST", body=""))
    assert {client.read_response().status for client in clients for _ in range(2)} == {503}
    assert gale.failures()["no_server"] == 2 * len(clients)


def test_statuses_take_a_server_out_for_a_time(gale, new_origin):
    good, bad = new_origin().serve(), new_origin().serve(lambda seen: seen.respond(500))
    gale.load(group([good, bad], "server_failover_http 5* 3 3s; server_failover_http 404 1 1m;"))
    client = gale.connect()
    assert [client.ask(request()).status for _ in range(16)].count(500) == 3
    wait_for_line(gale, bad, "State", "up")
    assert changes(gale, bad) == ["down: server_failover_http was reached", "up"]


def test_statuses_far_apart_do_not_add_up(gale, origin):
    gale.serve(origin.serve(lambda seen: seen.respond(500)), "server_failover_http 500 2 100ms;")
    client = gale.connect()
    for _ in range(3):
        assert client.ask(request()).status == 500
        time.sleep(0.2)
    assert changes(gale, origin) == []


def test_three_timeouts_in_a_row_take_a_server_out(gale, new_origin):
    good, hung = new_origin().serve(), new_origin().serve(lambda _: None)
    gale.load(group([good, hung], "server_forward_timeout 700ms;", ["conns_n=1"] * 2))
    client = gale.connect()
    assert [client.ask(request()).status for _ in range(12)].count(504) == 3
    assert changes(gale, hung) == ["down: requests timed out"]


def test_procfs_counts_statuses_and_gives_percentiles(gale, origin):
    def answer(seen):
        time.sleep(0.6 * (seen.target == "/500"))
        seen.respond(int(seen.target[1:]))

    gale.serve(origin.serve(answer))
    client = gale.connect()
    for status in [200] * 14 + [301] * 3 + [404] * 2 + [500]:
        client.ask(request("GET", f"/{status}"))
    lines = gale.server(origin.endpoint)
    assert [int(lines[f"Responses {digit}xx"]) for digit in "12345"] == [0, 14, 3, 2, 1]
    median, high, highest = (int(lines[f"Response time {share}%"]) for share in (50, 90, 99))
    assert 0 < median <= high < 500_000 < highest


def test_connects_that_time_out_side_by_side_leave_the_last_server_up(gale, origin, client, stack):
    client.send(request())
    held = origin.read_request()
    origin.listener.listen(0)
    stack.enter_context(socket.create_connection((origin.address, origin.port)))  # fills it
    dialed, others = gale.count("Server connection attempts"), [gale.connect() for _ in range(4)]
    for other in others:
        other.send(request())
        time.sleep(0.35)  # so that each fails after the back-off for the one before it
    eventually(lambda: gale.count("Server connection attempts") >= dialed + 8, "second tries")
    origin.listen()
    held.respond(200)
    for _ in others:
        origin.read_request().respond(200)
    assert [each.read_response().status for each in (client, *others)] == [200] * 5
    assert changes(gale, origin) == []
