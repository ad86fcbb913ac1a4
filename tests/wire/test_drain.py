# SPDX-License-Identifier: GPL-2.0
"""Taking a server out of service, and putting it back."""

import pytest

from kit.control import DRAIN, drain, enable, galectl, galectl_path, json_lines, resolve
from kit.groups import group, named, shares, wait_for_line
from kit.messages import request
from kit.scale import eventually
from lab.guest import HOST, HOST6, GuestError


def test_galectl_drains_a_server_and_waits_for_its_last_request(gale, new_origin, stack):
    old, other = origins = [new_origin(), new_origin()]
    other.serve(lambda seen: seen.respond(body="1"))
    config = group(origins, options=["conns_n=2"])
    gale.load(config)
    drain(gale, other)
    (slow := gale.connect()).send(request("POST", "/", body="x"))
    seen = old.read_request()
    enable(gale, other)
    command = f"{galectl_path()} server drain {old.endpoint} --wait"
    waiting = stack.enter_context(gale.guest.start(command))
    wait_for_line(gale, old, "State", "draining")
    gale.reload(config)
    assert shares(gale.connect(), 6) == {1: 6}
    wait_for_line(gale, old, "Connections", 1)
    assert not waiting.status()
    seen.respond()
    assert slow.read_response().status == 200
    assert waiting.wait() == f"default/{old.endpoint} is drained\n"
    assert gale.server(old.endpoint)["Connections"] == "0"
    (shown,) = json_lines(galectl(gale, f"server enable default/{old.endpoint} --json"))
    assert (shown["address"], shown["state"], shown["responses_2xx"]) == (old.endpoint, "up", 1)
    wait_for_line(gale, old, "Connections", 2)
    assert gale.failures() == {}


def test_a_drain_overrides_stickiness(gale, new_origin):
    origins = named([new_origin(), new_origin()])
    gale.load(group(origins, "sticky { sticky_sessions; }"))
    client = gale.connect()

    def again(reply):
        return client.ask(request("GET", "/", f"Cookie: {reply['Set-Cookie'].split(';')[0]}"))

    first = client.ask(request())
    drain(gale, origins[int(first.body)])
    moved = again(first)
    assert (moved.status, int(moved.body)) == (200, 1 - int(first.body))
    enable(gale, origins[int(first.body)])
    assert (again(moved).body, again(first).body) == (moved.body, first.body)


def test_waiting_requests_are_served_when_the_last_server_is_drained(gale, new_origin):
    origins = [new_origin(), new_origin()]
    gale.load(group(origins, options=["conns_n=1"] * 2))
    held = []
    for origin, other in (origins, origins[::-1]):
        drain(gale, other)
        gale.connect().send(request())
        held.append(origin.read_request())
        enable(gale, other)
    (waiting := gale.connect()).send(request())
    for origin in origins:
        wait_for_line(gale, origin, "Waiting requests", 1)
    for origin in origins:
        drain(gale, origin)
    (late := gale.connect()).send(request())
    gale.expect_error(late, 503, "empty_group")
    held[0].respond()
    origins[0].read_request().respond()
    assert waiting.read_response().status == 200


def test_a_drained_server_gets_no_probes_until_it_is_enabled(gale, origin):
    gale.serve(origin.serve(), "health up; health_check up { interval 100ms; timeout 60s; }")
    eventually(lambda: origin.requests, "a probe")
    drain(gale, origin)
    wait_for_line(gale, origin, "State", "drained")
    sent = gale.count("Server messages sent")
    gale.set_state("start")
    assert gale.count("Server messages sent") == sent
    enable(gale, origin)
    eventually(lambda: gale.count("Server messages sent") > sent + 1, "more probes")
    for order in ("", "drain", "drain default", f"stop default {origin.endpoint}", "x" * 200):
        with pytest.raises(GuestError, match="Invalid argument"):
            gale.guest.write(DRAIN, order)
    with pytest.raises(GuestError, match="No such process"):
        drain(gale, origin, "other")


def test_galectl_finds_servers_by_name_and_address(gale, new_origin):
    four, six = origins = [new_origin(address, 8080) for address in (HOST, HOST6)]
    gale.load(f"server app.test:8080; srv_group twin {{ server {six.endpoint}; }}")
    resolve(gale, "app.test", origins)
    said = galectl(gale, "server drain App.Test.:8080").splitlines()
    assert "the group default has no server left" in said[0]
    assert said[1:] == [f"default/{origin.endpoint} is drained" for origin in origins]
    said = galectl(gale, "server enable '[2001:DB8:0::1]:8080'").splitlines()
    assert said == [f"{name}/{six.endpoint} is up" for name in ("default", "twin")]
    resolve(gale, "app.test", [four])
    assert gale.server(four.endpoint)["State"] == "drained"
    with pytest.raises(GuestError, match=r'has no server app\.test:8080; "galectl status"'):
        galectl(gale, "server drain twin/app.test:8080")
