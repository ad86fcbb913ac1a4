# SPDX-License-Identifier: GPL-2.0
"""Many clients at once, real ones among them."""

import re

import pytest

from kit import faults
from kit.bodies import noise
from kit.messages import request
from kit.proxy import URL
from kit.scale import MIB, scaled
from lab.programs import curl, wrk


@pytest.fixture
def no_drops(guest, stack):
    """Thousands of resets at once overflow the queue of RPS, and none is ever sent again."""
    stack.enter_context(faults.setting(guest, "/proc/sys/net/core/netdev_max_backlog", 1 << 16))


def test_curl_fetches_from_nginx(gale, nginx, tmp_path):
    gale.serve(nginx)
    (nginx.root / "file").write_bytes(noise(MIB))
    for options in ([], ["--http1.0"], ["--http2"]):
        curl("--fail", *options, "-o", tmp_path / "copy", f"{URL}/file")
        assert (tmp_path / "copy").read_bytes() == noise(MIB)
    assert f"Content-Length: {MIB}" in curl("--head", f"{URL}/file")
    assert curl("--range", "0-15", f"{URL}/file") == "0" * 16


def test_wrk_with_4096_connections_sees_no_error(gale, nginx, no_drops):
    connections = scaled(4096, debug_kernel=128)
    gale.serve(nginx)
    load = wrk(URL, connections, 10)
    assert load.errors == []
    assert load.requests > connections
    gale.wait_for("Client connections active", 0)
    gale.wait_until_idle()
    assert gale.count("Client connections accepted") >= connections
    assert gale.failures().keys() <= {"client_reset"}  # wrk leaves in the middle of requests


def test_a_connection_for_each_request(gale, nginx):
    gale.serve(nginx)
    load = wrk(URL, 16, 2, "-H", "Connection: close")
    assert load.errors == []
    assert gale.count("Client connections accepted") >= load.requests > 16
    gale.wait_for("Client connections active", 0)


def object_size(guest, cache):
    """Without the debugging fences, which the size in slabinfo includes."""
    return int(guest.read(f"/sys/kernel/slab/{cache}/object_size"))


def test_an_idle_client_costs_under_512_bytes(gale, guest, nginx, no_drops):
    count = scaled(2000, debug_kernel=400)
    gale.serve(nginx, server="conns_n=1")
    for _ in range(count):
        assert gale.connect().ask(request("GET", "/", "Cookie: " + "c" * 2000)).status == 200
    gale.wait_until_idle()
    assert gale.count("Client connections active") == count
    objects = re.search(r"^gale_client +(\d+)", guest.read("/proc/slabinfo"), re.MULTILINE)
    assert count <= int(objects[1]) < 1.2 * count
    assert object_size(guest, "gale_client") <= gale.count("Client connection size") < 512

    # What their leaving frees, since their coming also fills each loop's bounded free list.
    gale.wait_for("Memory kept for reuse", 0)
    held = gale.own_memory()
    gale.close_clients()
    gale.wait_for("Client connections active", 0)
    left = gale.own_memory()
    socket = object_size(guest, "TCP") + object_size(guest, "sock_inode_cache")
    assert 0 < (held - left) / count - socket < 512
    assert left < guest.cpus * MIB
