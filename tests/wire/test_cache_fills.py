# SPDX-License-Identifier: GPL-2.0
"""Misses that share a fetch, and the memory that the cache takes."""

import pytest

from kit.caching import FRESH, ask, body_of, fetched, hit, status_of
from kit.messages import CHUNKED, chunk, chunked, request, response
from kit.scale import eventually, scaled
from lab.guest import HOST


def waiting(gale, count, *headers, **options):
    """So many more clients, whose requests for / have all missed."""
    misses = gale.count("Cache misses")
    clients = [gale.connect(**options) for _ in range(count)]
    for client in clients:
        client.send(request("GET", "/", *headers))
    gale.wait_for("Cache misses", misses + count)
    return clients


@pytest.fixture
def cache(gale, origin):
    gale.serve(origin, f"cache 1; cache_max_object 1m; cache_purge; cache_purge_acl {HOST};")


def test_simultaneous_misses_make_one_request(gale, origin, cache):
    clients = waiting(gale, scaled(1000, debug_kernel=100))
    origin.read_request().respond(200, FRESH, body="once")
    assert {client.read_response().body for client in clients} == {b"once"}
    assert gale.count("Server messages sent") == 1
    assert gale.count("Cache misses collapsed") == len(clients) - 1


def test_waiters_stream_from_a_fill_that_outlives_its_first_client(gale, origin, cache):
    [first] = waiting(gale, 1)
    server = origin.read_request().peer
    others = waiting(gale, 4)
    first.reset()
    gale.wait_for("Client connections active", 4)
    server.send(response(200, FRESH, "Content-Length: 10"), "early")
    for client in (*others, *(late := waiting(gale, 1))):
        assert status_of(client.read_head()) == "fwd=miss; collapsed"
        assert client.read(5) == b"early"
    server.send("later")
    assert {client.read(5) for client in others + late} == {b"later"}
    assert hit(late[0]).body == b"earlylater"


def test_a_first_client_that_does_not_read_holds_nobody_up(gale, origin, cache, meanwhile):
    [slow] = waiting(gale, 1, receive_buffer=4096)
    [quick] = waiting(gale, 1)
    body = body_of(1_000_000)
    meanwhile(origin.read_request().peer.send, response(200, FRESH, body=body))
    assert quick.read_response().body == body
    assert quick.ask(request("PURGE")).status == 200
    assert slow.read_response().body == body


def test_an_uncacheable_answer_releases_waiters_and_later_ones_do_not_queue(gale, origin, cache):
    [first] = waiting(gale, 1)
    server = origin.read_request().peer
    others = waiting(gale, 3)
    server.send(response(103), response(200, "Set-Cookie: s=1", "Content-Length: 2"))
    assert [first.read_head().status for _ in range(2)] == [103, 200]
    others += waiting(gale, 3)
    for seen in [origin.read_request() for _ in others]:
        seen.respond()
    assert [client.read_response()["Set-Cookie"] for client in others] == [None] * 6
    server.send("ok")
    assert first.read(2) == b"ok"
    fetched(first, origin)
    hit(first)


def test_waiters_for_another_variant_share_a_second_fetch(gale, origin, cache):
    clients = {value: waiting(gale, 3, f"X-Kind: {value}") for value in "ab"}
    for _ in clients:
        seen = origin.read_request()
        seen.respond(200, FRESH, "Vary: X-Kind", body=seen["X-Kind"])
    for value, group in clients.items():
        assert {client.read_response().body for client in group} == {value.encode()}
    assert gale.count("Server messages sent") == 2


def test_a_fill_retries_and_its_timeout_reaches_all_waiters(gale, origin):
    gale.serve(origin, "cache 1; server_forward_timeout 3s;")
    clients = waiting(gale, 1)
    origin.read_request().peer.close()
    origin.read_request()
    clients += waiting(gale, 2)
    assert {client.read_response().status for client in clients} == {504}


def test_a_fill_that_has_not_left_ends_with_its_last_client(gale, origin):
    gale.serve(origin, "cache 1;", server="conns_n=1")
    gale.connect().send(request("GET", "/busy"))
    origin.read_request()
    [client] = waiting(gale, 1)
    assert gale.count("Cache fills active") == 2
    client.reset()
    gale.wait_for("Cache fills active", 1)


def test_a_purge_voids_a_fill_under_way(gale, origin, cache):
    [client] = waiting(gale, 1)
    seen = origin.read_request()
    gale.connect().ask(request("PURGE"))
    seen.respond(200, FRESH, body="old")
    assert client.read_response().body == b"old"
    assert fetched(client, origin, body="new").body == b"new"


def test_too_large_a_body_is_streamed_through(gale, origin, cache, meanwhile):
    body = body_of(scaled(3_000_000, debug_kernel=1_400_000))
    clients = waiting(gale, 2)
    replies = [meanwhile(client.read_response) for client in clients]
    origin.read_request().peer.send(response(200, FRESH, CHUNKED), chunked(body))
    assert all(reply.result().body == body for reply in replies)
    clients[0].send(request())
    meanwhile(origin.read_request().peer.send, response(200, FRESH, body=body))
    assert clients[0].read_response().body == body
    assert gale.count("Cache objects") == 0


def test_a_fill_with_no_client_does_not_hold_up_an_unload(gale, origin, cache):
    [client] = waiting(gale, 1)
    origin.read_request().peer.send(response(200, FRESH, CHUNKED), chunk("endless"))
    client.read_head()
    client.reset()
    gale.wait_for("Client connections active", 0)
    assert gale.count("Cache fills active") == 1
    gale.unload()


def serve_sizes(origin):
    origin.serve(lambda seen: seen.respond(200, FRESH, body=bytes(int(seen.target.split("/")[1]))))


def test_the_cache_keeps_to_its_size_and_a_scan_leaves_what_is_used(gale, origin):
    gale.serve(origin, "cache 1; cache_size 1m;")
    serve_sizes(origin)
    client = gale.connect()
    for _ in range(2):
        ask(client, "/30000/used")
    for number in range(60):
        ask(client, f"/30000/{number}")
    hit(client, "/30000/used")
    assert 800_000 < gale.count("Cache bytes") <= 1 << 20
    assert gale.count("Cache evictions") > 20


def test_a_small_object_costs_under_300_bytes_beyond_its_own(gale, origin, cache):
    serve_sizes(origin)
    client, before = gale.connect(), 0
    for size in (1, 40, 80, 120, 1000, 3000):
        ask(client, target := f"/{size}")
        stored = [(name.title(), value) for name, value in hit(client, target).headers]
        lines = [f"{name}: {value}\r\n" for name, value in stored if name.startswith(("C", "D"))]
        head = "HTTP/1.1 200 OK\r\n\r\n" + "".join(line for line in lines if "gale" not in line)
        own = len("example.test" + target + head) + size
        assert own < -before + (before := gale.count("Cache bytes")) < own + 300


def test_the_kernel_gets_memory_back(gale, guest, origin, cache):
    serve_sizes(origin)
    client = gale.connect()
    for number in range(300):
        ask(client, f"/1/{number}")
    drop = "echo 2 >/proc/sys/vm/drop_caches"
    eventually(lambda: guest.busybox(drop) or gale.count("Cache objects") < 150, "evictions")
