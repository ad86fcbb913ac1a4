# SPDX-License-Identifier: GPL-2.0
"""galectl status, top and conns."""

import itertools
import re
import time
from collections import Counter

import pytest

from kit.control import galectl, json_lines
from kit.crowd import Crowd
from kit.groups import group, wait_for_line
from kit.messages import request, response
from kit.scale import eventually, sized
from kit.talk import tunnel
from kit.witness import Witness
from lab.guest import GUEST, GUEST6, OTHER_HOSTS, GuestError

CONNS = "/proc/gale/conns"
REQUESTS = "client_messages_received"


def test_status_and_top(gale, origin, new_origin):
    with pytest.raises(GuestError, match='not loaded; "galectl start"'):
        galectl(gale, "status")
    dead = new_origin(listening=False)
    directives = f"server app.test:1; access_log {gale.guest.scratch}/log;"
    gale.load(group([origin.serve(), dead], directives, ["", "conns_n=1"]))
    wait_for_line(gale, dead, "State", "down")
    client = gale.connect()
    assert [client.ask(request()).status for _ in range(3)] == [200] * 3
    assert gale.connect().ask("GET / HTTP/1.1\r\n\r\n").status == 400
    (status,) = json_lines(galectl(gale, "status --json"))
    servers = {server["address"]: server for server in status["servers"]}
    assert (status["state"], status["failures"]) == ("running", {"no_host": 1})
    assert status["counters"][REQUESTS] == 3
    assert status["names"] == [{"name": "app.test", "state": "pending", "addresses": []}]
    assert servers[origin.endpoint]["responses_2xx"] == 3
    assert servers[origin.endpoint]["response_time_99"] > 0
    with Witness(lambda: client.ask(request()), pause=0.01):
        views = json_lines(galectl(gale, "top --json --count 3 --interval 300ms"))
    for before, view in itertools.pairwise(views):
        grew = view["counters"][REQUESTS] > before["counters"][REQUESTS]
        assert (view["rates"]["counters"][REQUESTS] > 0) == grew
    assert [view["rates"]["failures"] for view in views] == [{"no_host": 0}] * 3
    with pytest.raises(GuestError):
        gale.reload("nonsense;")
    text = galectl(gale, "status")
    for line in (
        "gale +running",
        "error +the last start or reload was refused: .*nonsense.*",
        r"names +app.test is not resolved yet; is galed running\?",
        r"log +[1-9]\d* lines, \d+ lost so far.*",
        "failures +1 no_host: the request has no Host",
        f"default/{dead.endpoint} +down .*\n  connects fail\ndefault/{origin.endpoint} +up .*",
    ):
        assert re.search(f"^{line}$", text, re.MULTILINE), text
    gale.close_clients()
    gale.set_state("stop")
    with pytest.raises(GuestError, match='stopped; "galectl start"'):
        galectl(gale, "status")


def test_conns_says_what_each_client_is_doing(gale, origin):
    narrow = f"srv_group narrow {{ server {origin.endpoint} max_conns=1; }}"
    gale.serve(origin, f"{narrow} location eq /narrow {{ proxy_pass narrow; }}")
    clients = {name: gale.connect() for name in ("tunnel", "responding", "waiting", "body")}
    tunnel(clients["tunnel"], origin)
    clients["responding"].send(request())
    origin.read_request().peer.send(response(200, body="whole")[:-1])
    clients["waiting"].send(request("GET", "/narrow"))
    origin.read_request()
    clients["body"].send(request("PUT", "/", body="whole")[:-1])
    origin.read_head()
    clients |= {"queued": gale.connect(), "head": gale.connect(), "idle": gale.connect(GUEST6)}
    clients["queued"].send(request("GET", "/narrow"))
    clients["head"].send("GET / HT")
    wanted = {str(client.socket.getsockname()[1]): name for name, client in clients.items()}

    def states():
        rows = map(str.split, gale.guest.read(CONNS).splitlines())
        return {row[0].rpartition(":")[2]: row[3] for row in rows}

    eventually(lambda: states() == wanted, f"the states {wanted}")
    rows = {row["state"]: row for row in json_lines(galectl(gale, "conns --json"))}
    idle, busy = rows["idle"], rows["responding"]
    assert (idle["listener"], idle["group"], idle["requests"]) == (f"[{GUEST6}]:80", None, 0)
    assert (busy["listener"], busy["group"], busy["requests"]) == (f"{GUEST}:80", "default", 1)
    assert busy["bytes_sent"] > 0 == idle["bytes_sent"]
    assert re.search(f"^{busy['client']} +80 +http +responding", galectl(gale, "conns"), re.M)


def test_a_long_list_has_each_client_once(gale, origin, stack):
    count = sized(50000, quick=2000, debug_kernel=600)
    gale.serve(origin.serve(), "client_header_timeout 1h; keepalive_timeout 1h;")
    stack.enter_context(Crowd()).gather(count)
    gale.wait_for("Client connections active", count)

    def comes_and_goes():
        with gale.connect() as client:
            assert client.ask(request()).status == 200

    with Witness(comes_and_goes, pause=0.005) as witness:
        for _ in range(3):
            began = time.monotonic()
            gale.guest.busybox(f"dd if={CONNS} of={gale.guest.scratch}/conns bs=1M")
            took = time.monotonic() - began
            lines = (gale.guest.scratch / "conns").read_text().splitlines()
            seen = Counter(line.split()[0] for line in lines)
            assert set(seen.values()) == {1}
            assert sum(client.partition(":")[0] in OTHER_HOSTS for client in seen) == count
    print(f"\n{count} connections listed in {took:.2f} s; {witness}")


def test_blocks_and_purges_speak_json(gale, origin):
    gale.serve(origin, "cache 1;")
    commands = ("block 10.0.0.1 1d", "blocks", "unblock 10.0.0.1", "purge http://a/b")
    added, listed, lifted, purged = (json_lines(galectl(gale, f"{c} --json")) for c in commands)
    assert added == [{"client": "10.0.0.1", "seconds": 86400}]
    assert [(row["client"], 86000 < row["seconds"] <= 86400) for row in listed] == [
        ("10.0.0.1", True)
    ]
    assert lifted == [{"client": "10.0.0.1", "seconds": 0}]
    assert purged == [{"url": "http://a/b", "purged": 0}]
