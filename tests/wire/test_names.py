# SPDX-License-Identifier: GPL-2.0
"""Servers that are given by a DNS name. Tests without `zone` write the answers in galed's place."""

import errno
import itertools

import pytest

from kit import dns, faults, traffic
from kit.control import (
    NAMES,
    names,
    resolve,
    servers,
    wait_for_name,
    wait_for_plans,
    wait_for_servers,
)
from kit.groups import answerers, named, shares, wait_for_line
from kit.messages import request
from kit.scale import eventually, scaled
from kit.traffic import Traffic
from kit.witness import Witness
from lab.guest import GUEST6, HOST, HOST6, OTHER_HOSTS, GuestError

PORT = 8080
APP = f"listen 80; server app.test:{PORT};"


@pytest.fixture
def origins(new_origin):
    """Three with IPv4 and one with IPv6, all on one port."""
    return [new_origin(address, PORT) for address in (*OTHER_HOSTS[:3], HOST6)]


def resolver_of(gale):
    return gale.guest.busybox("pidof galed-resolver", check=False).strip()


def served(gale):
    client = gale.connect()

    def is_served():
        assert client.ask(request("POST", "/", body="x")).status == 200

    return Witness(is_served, pause=0.02)


def test_galed_follows_a_name(gale, zone, origins):
    one, two, _, six = named(origins)
    zone.set("app.test", two.address, six.address, one.address)
    zone.set("steady.test", one.address, ttl=600)
    gale.load(f"listen 80; server APP.test:{PORT}; srv_group steady {{ server steady.test.:1; }}")
    (client := gale.connect()).send(request())
    gale.expect_error(client, 503, "empty_group")
    assert names(gale) == {"app.test": "pending", "steady.test.": "pending"}
    gale.start_galed()
    wait_for_servers(gale, [one, two, six])
    assert shares(client, 6) == {0: 2, 1: 2, 3: 2}
    assert gale.server(six.endpoint)["Name"] == "app.test"
    status = gale.guest.read(f"/proc/{resolver_of(gale)}/status")
    assert "Uid:\t65534\t65534\t65534" in status and "CapEff:\t0000000000000000" in status
    wait_for_name(gale, "steady.test.", f"resolved {one.address}")
    asked = zone.asked["steady.test", dns.A]
    with served(gale):
        for only in (six, two):
            zone.set("app.test", only.address)
            wait_for_servers(gale, [only])
    zone.remove("app.test")
    wait_for_servers(gale, [])
    assert client.ask(request()).status == 503
    gale.wait_for("Server connections active", 0)
    assert "name app.test does not exist, or has no address" in gale.log()
    assert zone.asked["steady.test", dns.A] == asked
    gale.reload(f"listen 80; server {one.endpoint};")
    eventually(lambda: not resolver_of(gale), "the resolver to end")
    assert names(gale) == {}


def test_answers_outlast_dns_galed_and_reloads(gale, zone, origins):
    one, two, three, six = named(origins)
    zone.set("app.test", one.address, six.address)
    zone.set("new.test", three.address)
    gale.load(APP)
    gale.start_galed()
    wait_for_servers(gale, [one, six])
    with served(gale):
        zone.faults = {dns.A: dns.SILENT, dns.AAAA: dns.SERVFAIL}
        gale.end_galed("KILL")
        gale.reload(APP)
        gale.start_galed()
        wait_for_name(gale, "app.test", f"failing {one.address} {six.address}")
        zone.set("app.test", two.address)
        zone.faults = {dns.AAAA: dns.SILENT}
        gale.guest.busybox(f"kill -KILL {resolver_of(gale)}")
        wait_for_servers(gale, [two, six])
        zone.faults = {}
        gale.reload(f"listen 80; server new.test:{PORT};")
        assert servers(gale) == {three.endpoint}
    assert gale.failures() == {}


def test_names_are_looked_up_as_the_system_is_set_to(gale, zone):
    many = [f"10.0.{number >> 8}.{number & 255}" for number in range(300)]
    zone.set("many.test", *reversed(many))
    zone.set("denied.test", "0.0.0.0", "::")
    zone.set("local.test", HOST6)
    zone.hosts.write_text(f"{HOST} local.test\n")
    zone.set("short.corp.test", HOST)
    zone.alias("alias.test", "old.test")
    zone.set("old.test", OTHER_HOSTS[0], ttl=600)
    zone.set("new.test", OTHER_HOSTS[1], ttl=600)
    wanted = ("many.test", "denied.test", "local.test", "short", "alias.test")
    gale.load("".join(f"server {name}:{port};" for port, name in enumerate(wanted, 1)))
    gale.start_galed()
    wait_for_name(gale, "many.test", f"resolved {' '.join(many[:256])}")
    wait_for_name(gale, "denied.test", "missing")
    wait_for_name(gale, "local.test", f"resolved {HOST}")
    wait_for_name(gale, "short", "missing")
    wait_for_name(gale, "alias.test", f"resolved {OTHER_HOSTS[0]}")
    zone.alias("alias.test", "new.test")
    with zone.resolv_conf.open("a") as settings:
        settings.write("search corp.test\n")
    wait_for_name(gale, "alias.test", f"resolved {OTHER_HOSTS[1]}")
    wait_for_name(gale, "short", f"resolved {HOST}")


def test_no_request_is_lost_while_the_addresses_change(gale, origins):
    for origin in origins:
        traffic.serve(origin)
    gale.load(f"listen 80; server app.test:{PORT} max_conns=2;")
    resolve(gale, "app.test", origins[:1])
    sets = itertools.cycle([origins[1:3], origins[3:], origins, origins[:1]])
    with Traffic() as load:
        for chosen in itertools.islice(sets, scaled(12, debug_kernel=4)):
            resolve(gale, "app.test", chosen)
            load.wait_for_responses()
    assert load.failures() == {}


def test_nodes_agree_whatever_the_order_of_the_answer(gale, origins):
    named(origins)
    config = f"""{APP} sched hash; location eq /session {{
        sticky {{ cookie name=seat; secret "sixteen bytes or more"; sticky_sessions; }} }}"""
    keyed = [request("GET", f"/{number}") for number in range(40)]
    gale.load(config)
    resolve(gale, "app.test", origins)
    before = answerers(gale.connect(), keyed)
    firsts = [gale.connect().ask(request("GET", f"/session?{number}")) for number in range(8)]
    cookies = [f"Cookie: {first['Set-Cookie'].split(';')[0]}" for first in firsts]
    assert len(set(before)) == 4 and len({first.body for first in firsts}) > 1
    gale.unload()
    gale.load(config)
    resolve(gale, "app.test", origins[2:])
    resolve(gale, "app.test", origins[::-1])
    client = gale.connect()
    assert answerers(client, keyed) == before
    for first, cookie in zip(firsts, cookies, strict=True):
        reply = client.ask(request("GET", "/session", cookie))
        assert (reply.body, reply["Set-Cookie"]) == (first.body, None)
    resolve(gale, "app.test", [])
    client.send(request("GET", "/session", cookies[0]))
    gale.expect_error(client, 503, "empty_group")


def test_each_address_has_its_own_health_and_pool(gale, origins):
    good, bad, later, _ = origins
    named([good, later])
    bad.serve(lambda seen: seen.respond(500))
    check = "health up; health_check up { interval 200ms; timeout 60s; fall 1; }"
    gale.load(f"listen 80; server app.test.:{PORT} conns_n=2; {check}")
    resolve(gale, "app.test.", [good, bad])
    wait_for_line(gale, bad, "State", "down")
    wait_for_line(gale, good, "Connections", 2)
    assert bad.requests[0]["Host"] == f"app.test:{PORT}"
    assert shares(gale.connect(), 4) == {0: 4}
    resolve(gale, "app.test.", [good, bad, later])
    wait_for_line(gale, later, "Connections", 2)
    assert gale.server(bad.endpoint)["Cause"] == "health checks fail"
    assert (gale.server(good.endpoint)["Responses 2xx"], len(good.peers)) == ("4", 2)


def test_an_address_counts_once_and_an_empty_group_yields_to_its_backup(gale, origins):
    one, two, spare, _ = named(origins)
    gale.load(f"""
        listen 80; server app.test:{PORT}; server twin.test:{PORT};
        server {one.endpoint} weight=100;
        srv_group empty {{ server none.test:1; }} srv_group spare {{ server {spare.endpoint}; }}
        location eq /spare {{ proxy_pass empty backup=spare; }}""")
    resolve(gale, "twin.test", [one, two])
    resolve(gale, "app.test", [one, two])
    eventually(lambda: gale.server(two.endpoint)["Name"] == "app.test", "the first name to win")
    assert shares(gale.connect(), 6) == {0: 4, 1: 2}
    assert gale.connect().ask(request("GET", "/spare")).body == b"2"
    for line in ("app.test", "app.test pending", "app.test fine", "app.test resolved 1.2.3"):
        with pytest.raises(GuestError, match="Invalid argument"):
            gale.guest.write(NAMES, line)
    with pytest.raises(GuestError, match="No such file"):
        gale.guest.write(NAMES, "other.test missing")


def test_an_ipv6_address_is_down_on_a_host_without_ipv6(gale, origins, stack):
    one = named(origins)[0]
    stack.callback(gale.guest.busybox, f"ip address add {GUEST6}/64 dev eth0")
    for link in ("lo", "eth0"):
        switch = f"/proc/sys/net/ipv6/conf/{link}/disable_ipv6"
        stack.enter_context(faults.setting(gale.guest, switch, 1))
    gale.load(APP)
    gale.guest.write(NAMES, f"app.test resolved ::1 {one.address}")
    eventually(lambda: len(servers(gale)) == 2, "both servers")
    wait_for_plans(gale)
    assert shares(gale.connect(), 4) == {0: 4}
    assert gale.server(f"[::1]:{PORT}")["State"] == "down"
    # Not every kernel has the names of errors.
    assert gale.log()[-1].endswith(("failed with -EADDRNOTAVAIL", f"-{errno.EADDRNOTAVAIL}"))
