# SPDX-License-Identifier: GPL-2.0
"""A crowd of clients that hardly read or send."""

import pytest

from kit.messages import request
from kit.scale import MIB, patience, sized
from lab import programs
from lab.guest import OTHER_HOSTS


@pytest.mark.parametrize(
    ("kind", "depth"), [("readers", 1), ("readers", 100), ("uploaders", 1)], ids=str
)
def test_a_healthy_client_is_served_among_many_slow_ones(gale, stack, kind, depth):
    count, most = sized((2000, 1024), quick=(120, 60), debug_kernel=(24, 12))
    # nginx answers an upload to a proxied path only when it has all of it.
    nginx = stack.enter_context(
        programs.nginx(directives="location /up { proxy_pass http://127.0.0.1:9090; }")
    )
    with (nginx.root / "big").open("wb") as file:
        file.truncate(64 * MIB)
    gale.serve(nginx, f"server_queue_size {depth};", server=f"max_conns={most}")
    slow = request("GET", "/big")
    if kind == "uploaders":
        slow = request("PUT", "/up", "Content-Length: 1000") + b"x"
    for _ in range(count):
        gale.connect(source=OTHER_HOSTS[0], receive_buffer=4096).send(slow)
    client = gale.connect()
    client.socket.settimeout(2 * patience())
    for _ in range(5):
        assert client.ask(request()).body == b"ok\n"
    assert int(gale.server(nginx.endpoint)["Connections"]) <= most
