# SPDX-License-Identifier: GPL-2.0
"""Which server a request gets."""

import time
from collections import Counter

import pytest

from kit.groups import answerers, group, named, shares, wait_for_line
from kit.messages import request
from kit.scale import eventually, scaled
from lab.guest import OTHER_HOSTS


@pytest.fixture
def servers(new_origin):
    """The ports are fixed, because a hash depends on them."""
    return lambda count: named([new_origin(port=9100 + index) for index in range(count)])


def keys(count):
    return [request("GET", f"/item/{number}") for number in range(count)]


def reload(gale, text):
    gale.config.write_text(text)
    gale.set_state("start")


@pytest.mark.parametrize("sched", ["ratio static", "leastconn"])
def test_weights_hold_and_turns_are_spread(gale, servers, sched):
    gale.load(group(servers(3), f"sched {sched};", ["weight=100", "", "weight=25"]))
    turns = answerers(gale.connect(), [request()] * 140)
    assert Counter(turns) == {0: 80, 1: 40, 2: 20}
    assert all(len(set(turns[start : start + 4])) > 1 for start in range(len(turns) - 3))


@pytest.mark.parametrize("sched", ["ratio", "ratio dynamic", "leastconn", "hash"])
def test_backups_serve_only_while_the_others_are_down(gale, new_origin, sched):
    origins = [new_origin(listening=False), new_origin(listening=False), new_origin()]
    origins[2].serve(lambda seen: seen.respond(body="2"))
    gale.load(group(origins, f"sched {sched};", ["", "", "backup"]))
    client = gale.connect()
    assert set(answerers(client, keys(20))) == {2}
    origins[1].listen()
    origins[1].serve(lambda seen: seen.respond(body="1"))
    wait_for_line(gale, origins[1], "State", "up")
    assert set(answerers(client, keys(20))) == {1}


@pytest.mark.parametrize("count", [2, 12])
def test_leastconn_avoids_a_server_that_holds_requests(gale, new_origin, count):
    origins = [new_origin() for _ in range(count)]
    for origin in origins:
        origin.serve(lambda seen: seen.target == "/hold" or seen.respond())
    gale.load(group(origins, "sched leastconn;"))
    gale.connect().send(request("GET", "/hold"))
    busy = eventually(lambda: next((each for each in origins if each.requests), None), "a request")
    client = gale.connect()
    for _ in range(60):
        assert client.ask(request()).status == 200
    # In a large group the sample may, rarely, hold no other server.
    assert len(busy.requests) - 1 <= (0 if count == 2 else 2)


def test_dynamic_gives_a_slow_server_few_requests(gale, servers, new_origin):
    slow = new_origin().serve(lambda seen: (time.sleep(0.5), seen.respond(body="2")))
    gale.load(group([*servers(2), slow], "sched ratio dynamic;"))
    counts = shares(gale.connect(), 90)
    assert 1 <= counts[2] < 15
    assert min(counts[0], counts[1]) > 5


def test_removing_a_hashed_server_moves_only_its_own_keys(gale, servers):
    origins, sample = servers(10), keys(scaled(1000, debug_kernel=100))
    gale.load(group(origins, "sched hash;"))
    client = gale.connect()
    before = answerers(client, sample)
    reload(gale, group(origins[:9], "sched hash;"))
    moved = [old for old, new in zip(before, answerers(client, sample), strict=True) if old != new]
    assert moved == [9] * before.count(9)
    assert 0 < len(moved) <= len(sample) * scaled(0.12, debug_kernel=0.2)


def test_a_hash_is_the_same_after_a_new_load_in_another_order(gale, servers):
    origins = servers(5)
    gale.load(group(origins, "sched hash;"))
    first = answerers(gale.connect(), keys(60))
    gale.close_clients()
    gale.unload()
    gale.load(group(origins[::-1], "sched hash;"))
    assert answerers(gale.connect(), keys(60)) == first
    assert len(set(first)) == 5


def test_a_hashed_servers_keys_are_spread_while_it_is_down(gale, servers):
    origins = servers(4)
    gale.load(group(origins, "sched hash;"))
    client = gale.connect()
    before = answerers(client, keys(100))
    origins[3].close()
    moves = set(zip(before, answerers(client, keys(100)), strict=True))
    assert moves == {(0, 0), (1, 1), (2, 2), (3, 0), (3, 1), (3, 2)}


@pytest.mark.parametrize(
    ("key", "header"), [("hdr X-User", "x-user: {}"), ("cookie id", "Cookie: a={1}; id={0}")]
)
def test_a_hash_of_a_header_or_cookie_ignores_the_rest(gale, servers, key, header):
    gale.load(group(servers(4), f"sched hash {key};"))
    client = gale.connect()
    first, second = (
        answerers(client, [request("GET", f"/{rest}", header.format(n, rest)) for n in range(30)])
        for rest in "ab"
    )
    assert first == second
    assert len(set(first)) == 4
    assert len(set(answerers(client, keys(10)))) == 1


def test_a_hash_of_the_address_keeps_each_client_on_one_server(gale, servers):
    gale.load(group(servers(4), "sched hash ip;"))
    used = [
        {each for _ in range(2) for each in answerers(gale.connect(source=source), keys(3))}
        for source in OTHER_HOSTS
    ]
    assert {len(each) for each in used} == {1}
    assert len(set.union(*used)) > 1


def test_a_server_that_returns_is_eased_in(gale, new_origin):
    origins = [new_origin(), new_origin(listening=False)]
    gale.load(group(origins, options=["", "conns_n=1"]))
    wait_for_line(gale, origins[1], "State", "down")
    client = gale.connect()
    origins[1].listen()
    named(origins)
    eventually(lambda: origins[1].peers, "a connect")
    assert shares(client, 100)[1] < 42
    eventually(lambda: shares(client, 100)[1] == 50 or time.sleep(0.5), "its whole share")
