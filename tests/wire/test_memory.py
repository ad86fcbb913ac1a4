# SPDX-License-Identifier: GPL-2.0
"""memory_limit holds, by the guest's own account, and others are served meanwhile."""

import os
import re
import threading
import time
from itertools import product

import pytest

from bench.cases import CASES
from bench.harness import cost, instructions
from kit import scale
from kit.bodies import noise
from kit.crowd import Crowd
from kit.faults import setting
from kit.messages import request
from kit.scale import KIB, MIB, eventually, sized
from kit.witness import Witness
from lab.gale import Module
from lab.guest import OTHER_HOSTS, Guest

LIMIT = sized(64, quick=16, debug_kernel=8) * MIB
# The driver's ring and half-used pages in it do not shrink with the limit.
OVERHEAD = 32 * MIB
HOSTILE = {
    "short head": b"GET / HTTP/1.1\r\nHost: a",
    "long head": b"GET / HTTP/1.1\r\nHost: a\r\nCookie: " + b"c" * 60 * KIB,
    "no reading": request("GET", "/large"),
}
PAGE = noise(20 * KIB)


def free_memory(guest):
    """With the free pages that each CPU keeps for itself, which MemFree leaves out."""
    text = guest.busybox("grep -E ' count:|nr_free_pages' /proc/zoneinfo")
    return 4096 * sum(map(int, re.findall(r"\d+", text)))


@pytest.fixture
def site(nginx):
    (nginx.root / "page").write_bytes(PAGE)
    with (nginx.root / "large").open("wb") as file:
        file.truncate(1024 * MIB)
    return nginx


@pytest.fixture
def bystanders(gale, guest, stack):
    """Starts clients of Gale, and one of another TCP service in the guest."""

    def fetch(client):
        reply = client.ask(request("GET", "/page"))
        assert (reply.status, reply.body) == (200, PAGE)

    def start():
        guest.busybox("nc -ll -p 7 -e cat >/dev/null 2>&1 & echo $! >/echo.pid")
        stack.callback(guest.busybox, "kill $(cat /echo.pid)")
        guest.wait_for_listener(7)
        regular, neighbour = gale.connect(), gale.connect(port=7)

        def regular_client():
            fetch(regular)

        def new_client():
            with gale.connect() as client:
                fetch(client)

        def other_service():
            neighbour.send(PAGE)
            assert neighbour.read(len(PAGE)) == PAGE

        checks = (regular_client, new_client, other_service)
        return [stack.enter_context(Witness(check)) for check in checks]

    return start


def tcp_pressures(guest):
    names, values = guest.busybox("grep ^TcpExt /proc/net/netstat").splitlines()
    return int(dict(zip(names.split(), values.split(), strict=True))["TCPMemoryPressures"])


@pytest.mark.parametrize(
    ("kind", "arrival"),
    [("short head", "in turn"), *product(("long head", "no reading"), ("in turn", "at once"))],
)
def test_hostile_clients_stay_within_the_limit(gale, guest, site, bystanders, kind, arrival):
    # Enough of them to pass the limit.
    quick = 4200 if kind == "short head" else 400
    count = sized(10000, quick=quick, debug_kernel=quick * 2 // 5)
    pressures = tcp_pressures(guest)
    gale.serve(site, f"memory_limit {LIMIT}; client_header_timeout 1h;")
    witnesses, free, used = bystanders(), [free_memory(guest)], []

    def gauge():
        free.append(free_memory(guest))
        used.append(gale.count("Memory used"))

    with Witness(gauge, 0.1) as meter, Crowd() as crowd:
        if arrival == "in turn":
            crowd.gather(count, HOSTILE[kind])
        else:
            crowd.gather(count)
            crowd.send(HOSTILE[kind])
        for witness in (*witnesses, meter):
            witness.wait(10)
        assert gale.count("Client connections accepted") > count
        if kind != "short head":
            eventually(lambda: gale.count("Failures memory_limit"), "clients to be shed")
    spent = free[0] - min(free)
    print(f"\n{count} clients cost {spent / MIB:.1f} MiB, charged as {max(used) / MIB:.1f} MiB")
    print(*witnesses, gale.failures(), sep="\n")
    # KASAN keeps what is freed, so the debug kernel's free memory says nothing.
    assert scale.debug or spent < LIMIT + OVERHEAD
    # The charge errs high: a page that connections share counts for each of them.
    assert max(used) < LIMIT + OVERHEAD
    # The others are shed, and their peak can fall between two readings.
    assert kind != "short head" or max(used) > 0.5 * LIMIT
    assert tcp_pressures(guest) == pressures
    eventually(lambda: gale.count("Memory used") < LIMIT / 2, "the memory to come back")
    assert gale.count("Memory pressure") == 0


def time_to_fill_the_server(gale, origin, interlude=lambda: None):
    """80 clients ask at once, and the server answers when it has 60 requests."""
    held, answering = [], threading.Event()

    def answer(seen):
        held.append(time.monotonic())
        answering.wait()
        seen.respond(200)

    origin.serve(answer)
    clients, began = [gale.connect() for _ in range(80)], time.monotonic()
    for client in clients:
        client.send(request())
    interlude()
    eventually(lambda: len(held) >= 60, "the room to be used up")
    answering.set()
    assert {client.read_response().status for client in clients} == {200}
    return held[59] - began


def test_a_server_that_is_slow_to_answer_gets_no_more_requests_than_memory_allows(gale, origin):
    """Each may be answered with a large body, and all at the same moment."""
    gale.serve(origin, "memory_limit 8m;")
    waited = time_to_fill_the_server(gale, origin)
    room = 1.1 * 8 * MIB / (256 * KIB)
    assert room * (1 + waited // 5) + 2 + 20 * waited >= 60


def test_connects_whose_room_is_gone_get_no_requests(gale, guest, new_origin, stack):
    origin = new_origin(OTHER_HOSTS[0])
    gale.serve(origin, "server_connect_timeout 1m; server_wait_timeout 2m;")
    guest.busybox(f"arp -s {origin.address} 02:00:00:00:00:99")
    stack.callback(guest.busybox, f"arp -d {origin.address}", check=False)

    def take_the_room():
        gale.wait_for("Server connection attempts", 80)
        gale.reload(f"{gale.config.read_text()} memory_limit 8m;")
        guest.busybox(f"arp -d {origin.address}")

    time_to_fill_the_server(gale, origin, take_the_room)
    attempts = gale.count("Server connection attempts")
    # A few always pass, and the debug kernel is slow enough for that to be all.
    assert scale.debug or attempts - gale.count("Server connections established") >= 10


def test_idle_clients_make_room_for_new_ones(gale, site):
    gale.serve(site, "memory_limit 8m;")
    with Crowd() as crowd:
        crowd.gather(2200)
        assert gale.connect().ask(request()).status == 200
        eventually(lambda: gale.count("Memory pressure") == 0, "the pressure to end")
        assert gale.count("Idle connections closed for memory") > 0
        assert gale.count("Client connections active") > 1000
        assert gale.failures() == {}


def test_a_download_that_moves_outlives_those_that_stall(gale, site):
    gale.serve(site, "memory_limit 8m;")
    (client := gale.connect()).send(request("GET", "/large"))
    pieces = client.body_pieces(client.read_head())

    def download():
        assert not any(next(pieces))

    with Witness(download, 0.01) as reader, Crowd() as crowd:
        crowd.gather(100, HOSTILE["no reading"])
        eventually(lambda: gale.count("Failures memory_limit") >= 20, "stalled clients to be shed")
        reader.wait(50)


def test_gales_sockets_stay_clear_of_the_hosts_tcp_pressure(gale, guest, site, stack):
    mark = 24 * MIB // 4096
    stack.enter_context(setting(guest, "/proc/sys/net/ipv4/tcp_mem", f"{mark} {mark} {2 * mark}"))
    pressures = tcp_pressures(guest)
    gale.serve(site)
    with Crowd() as crowd:
        crowd.gather(250, HOSTILE["no reading"])
        assert gale.connect().ask(request("GET", "/page")).body == PAGE
        eventually(lambda: gale.count("Failures memory_limit") >= 20, "stalled clients to be shed")
    assert tcp_pressures(guest) == pressures


def test_many_idle_clients_are_held(gale, site):
    count = sized(50000, quick=3000, debug_kernel=300)
    gale.serve(site, "client_header_timeout 1h;")
    with Crowd() as crowd:
        crowd.gather(count)
        gale.wait_for("Client connections active", count)
        assert gale.connect().ask(request()).status == 200
        assert gale.count("Client connections active") == count + 1
    assert gale.failures() == {}


@pytest.mark.skipif(not os.environ.get("FULL"), reason="a measurement of minutes; set FULL=1")
def test_idle_clients_do_not_raise_the_cost_of_a_request(machine, binary, nginx):
    machine.shut_down()
    case = CASES["small"]
    (nginx.root / "body").write_text("x" * case.size)
    with Guest(machine.kernel, cpus=1, counted=True) as guest, Crowd() as crowd:
        guest.write("/sys/class/net/eth0/queues/rx-0/rps_cpus", 0)
        gale = Module(guest, binary)
        gale.load(f"server {nginx.endpoint}; client_header_timeout 1h;")
        alone = cost(guest, case, instructions, 16)
        crowd.gather(50000)
        crowded = cost(guest, case, instructions, 16)
        assert gale.perfstat()["Client connections active"] >= 50000
    print(f"\ninstructions per request: {alone:,.0f} alone, {crowded:,.0f} beside idle clients")
    assert crowded < 1.05 * alone
