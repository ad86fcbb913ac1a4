# SPDX-License-Identifier: GPL-2.0
"""A pool's limits, and how its connections are retired and replaced."""

import time
from itertools import pairwise

import pytest

from kit.groups import crowd, group, wait_for_line
from kit.messages import CHUNKED, request, response
from kit.origin import echo
from kit.scale import eventually
from kit.talk import SWITCH, WEBSOCKET, answered, forwarded, tunnel


def test_a_server_that_hangs_up_is_dialled_ever_more_slowly(gale, origin):
    times = []
    origin.serve_connections(lambda _: times.append(time.monotonic()))
    gale.serve(origin, server="conns_n=1")
    eventually(lambda: any(b - a > 0.4 for a, b in pairwise(times[3:])), "a long pause")
    assert len(times) < 12


def test_a_refusing_server_is_dialled_with_back_off_until_it_returns(gale, new_origin):
    origin = new_origin(listening=False)
    began = time.monotonic()
    gale.serve(origin, server="conns_n=3")
    eventually(lambda: gale.count("Server connection attempts") >= 8, "more connects")
    assert time.monotonic() - began > 0.35
    origin.listen()
    wait_for_line(gale, origin, "Connections", 3)


def test_an_idle_connection_is_retired_before_the_announced_limit(gale, origin):
    gale.serve(origin, server="conns_n=1")
    client = gale.connect()
    server = answered(client, origin, response(200, "Keep-Alive: timeout=3, max=9", body=""))
    assert server.silent(1)
    server.expect_fin()
    eventually(lambda: gale.count("Server connections established") == 2, "a replacement")


def test_a_reload_shrinks_and_grows_the_pool(gale, origin):
    gale.serve(origin.serve(), server="conns_n=6")
    for size in (2, 4):
        gale.config.write_text(group([origin], options=[f"conns_n={size}"]))
        gale.set_state("start")
        wait_for_line(gale, origin, "Connections", size)
    assert gale.count("Server connections established") <= 12


@pytest.mark.parametrize("server", ["", "conns_n=1"])
def test_with_no_keepalive_time_a_post_gets_a_new_connection(gale, origin, server):
    gale.serve(origin.serve(), "server_keepalive_timeout 0;", server=server)
    client = gale.connect()
    for _ in range(3):
        assert client.ask(request("POST", body="x")).body == b"/x"
        time.sleep(0.05)
    assert len({seen.peer for seen in origin.requests}) == 3


def test_posts_survive_an_unannounced_idle_close(gale, new_origin):
    """The servers drop whatever comes after two idle seconds."""

    def impatient(peer):
        while not peer.silent(2):
            echo(peer.read_request())
        # Like a close that is still on its way when the next request leaves.
        peer.silent(0.2)

    origins = [new_origin().serve_connections(impatient) for _ in range(8)]
    gale.load(group(origins, options=["conns_n=1"] * 4))
    client = gale.connect()
    for pause in (0, 1.95, 2.05):
        time.sleep(pause)
        for _ in origins:
            assert client.ask(request("POST", body="x")).body == b"/x"
    assert gale.failures().keys() <= {"requeued"}


def test_at_max_conns_the_longest_stalled_client_gives_way(gale, origin):
    gale.serve(origin, server="max_conns=2")
    uploaders = crowd(gale, 2)
    for number, uploader in enumerate(uploaders, 1):
        uploader.send(request("PUT", "/", "Content-Length: 2"), "a")
        upload = origin.read_head()
        wait_for_line(gale, origin, "Detached connections", number)
    client = gale.connect()
    client.send(request())
    gale.expect_error(uploaders[0], 503, "client_stalled")
    origin.read_request().respond()
    assert client.read_response().status == 200
    uploaders[1].send("b")
    assert upload.peer.read_body(upload) == b"ab"


def test_a_stalled_client_leaves_conns_n_whole(gale, origin):
    gale.serve(origin, server="conns_n=1")
    uploader, client = crowd(gale, 2)
    uploader.send(request("PUT", "/", "Content-Length: 2"), "a")
    upload = origin.read_head()
    assert forwarded(client, origin).peer is not upload.peer
    uploader.send("b")
    upload.peer.read_body(upload)
    echo(upload)
    assert uploader.read_response().body == b"/ab"
    wait_for_line(gale, origin, "Connections", 1)


def test_streams_count_against_max_streams_alone(gale, origin):
    gale.serve(origin, "max_streams 2;", server="max_conns=1")
    first, second, third = crowd(gale, 3)
    tunnel(first, origin)
    answered(second, origin, response(200, CHUNKED))
    third.send(request("GET", "/", *WEBSOCKET))
    origin.read_request().peer.send(SWITCH)
    gale.expect_error(third, 503, "max_streams")
    forwarded(gale.connect(), origin)
