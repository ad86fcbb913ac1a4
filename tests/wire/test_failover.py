# SPDX-License-Identifier: GPL-2.0
"""wrk sees no error while nginx dies or closes its connections."""

from contextlib import ExitStack

import pytest

from kit.groups import group
from kit.proxy import URL
from kit.scale import eventually, scaled
from lab import programs

# One write for each response: one that is cut after its head cannot be hidden.
ANSWER = "location / { return 200 ok; }"


@pytest.mark.parametrize("depth", [1, 100])
def test_one_of_three_nginx_is_killed(gale, stack, meanwhile, depth):
    doomed = stack.enter_context(ExitStack())
    servers = [
        owner.enter_context(programs.nginx(9090 + index, ANSWER))
        for index, owner in enumerate([doomed, stack, stack])
    ]
    gale.load(group(servers, f"server_queue_size {depth};"))
    running = meanwhile(programs.wrk, URL, 64, scaled(3, debug_kernel=8))
    eventually(lambda: gale.server(servers[0].endpoint)["Responses 2xx"] != "0", "some load")
    doomed.close()
    assert running.result().errors == []
    assert gale.server(servers[0].endpoint)["State"] == "down"


@pytest.mark.parametrize("depth", [1, 10, 100, 1000])
def test_nginx_closes_after_100_requests(gale, stack, depth):
    nginx = stack.enter_context(programs.nginx(directives=f"keepalive_requests 100; {ANSWER}"))
    gale.serve(nginx, f"server_queue_size {depth};", server="conns_n=1")
    load = programs.wrk(URL, scaled(1000, debug_kernel=128), scaled(2, debug_kernel=5))
    assert load.errors == []
    assert gale.count("Server connections established") > 1
