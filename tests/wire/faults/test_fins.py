# SPDX-License-Identifier: GPL-2.0
"""TCP finds no memory for a FIN. It tells nobody, and never tries again by itself."""

import pytest

from kit import faults, scale
from kit.messages import response
from kit.scale import eventually
from kit.talk import forwarded, tunnel

pytestmark = pytest.mark.skipif(not scale.debug, reason="only the debug kernel injects faults")


def without_memory_for_a_fin(guest, cause):
    """Of TCP's segments, only those with data or a FIN come from this cache."""
    with faults.cache_failing(guest, "skbuff_fclone_cache") as failed:
        cause()
        eventually(failed, "the FIN's allocation to fail")


def test_a_tunnels_fins_wait_for_memory(gale, guest, client, origin):
    server = tunnel(client, origin)
    without_memory_for_a_fin(guest, client.finish)
    server.expect_fin()
    without_memory_for_a_fin(guest, server.close)
    client.expect_fin()
    gale.wait_until_idle()
    assert gale.failures() == {}


def test_the_fin_that_ends_a_body_waits_for_memory(guest, client, origin):
    client.send("GET / HTTP/1.0\r\n\r\n")
    server = origin.read_request().peer
    server.send(response(200), "all")
    assert (client.read_head().status, client.read(3)) == (200, b"all")
    without_memory_for_a_fin(guest, server.close)
    client.expect_fin()


def test_a_close_without_memory_leaves_no_socket_behind(gale, guest, client, origin):
    server = forwarded(client, origin).peer
    without_memory_for_a_fin(guest, lambda: gale.set_state("stop"))
    client.expect_end()
    server.expect_end()
