# SPDX-License-Identifier: GPL-2.0
"""A reload that runs out of memory, at each of its allocations in turn."""

import pytest

from kit.sites import get, text_of
from kit.talk import forwarded
from lab.gale import STATE
from lab.guest import GUEST, GUEST6


@pytest.mark.parametrize("site", ["config", "control", "socket"])
def test_each_failed_allocation_leaves_the_old_configuration_whole(gale, guest, origin, site):
    gale.serve(origin, server="conns_n=1")
    client = gale.connect()
    client.send(get())
    held = origin.read_request()
    gale.config.write_text(f"""listen {GUEST}:80; listen 81;
        server {origin.endpoint} conns_n=1; server {GUEST}:9 backup;
        srv_group more {{ server {GUEST}:9; sched hash; health up; }} health_check up {{ }}
        http_chain {{ uri == /new -> new; }}
        vhost new {{ return 200 new; resp_hdr_set A $host; }}""")

    output = guest.busybox(f"""
        cd /sys/module/gale/parameters
        state() {{ echo /proc/gale/servers/* /proc/gale/servers/*/*; }}
        state
        period=1
        while echo $period >fail_{site}; ! echo start 2>&- >{STATE}; do
            read -r error </proc/gale/error
            echo "${{error##*: }}"; state
            period=$((period + 1))
        done
        echo 0 >fail_{site}""")
    before, *lines = output.splitlines()
    assert len(lines) >= 6
    assert {error.split(" (")[0] for error in lines[::2]} == {"out of memory"}
    assert set(lines[1::2]) == {before}

    held.respond()
    assert client.read_response().status == 200
    assert forwarded(client, origin).peer is held.peer
    assert text_of(gale.connect(port=81), "/new") == "new"
    assert gale.refuses(GUEST6)
