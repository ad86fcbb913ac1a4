# SPDX-License-Identifier: GPL-2.0
"""Which vhost, location and group a request takes."""

import pytest

from kit.messages import lines, request
from kit.scale import eventually
from kit.sites import answering, get, text_of, vhosts
from kit.talk import forwarded
from lab.guest import GUEST6, HOST, OTHER_HOSTS


def test_the_host_chooses_the_vhost(gale, origin):
    gale.serve(
        answering(origin, "top"),
        """vhost a.test { return 200 exact; }
        vhost short { server_name *.a.test b.test; return 200 short; }
        vhost long { server_name *.deep.a.test; return 200 long; }""",
    )
    client = gale.connect()
    expected = {
        "a.test": "exact",
        "A.Test.:8080": "exact",
        "x.y.a.test": "short",
        "deep.a.test": "short",
        "b.test": "short",
        "x.deep.a.test": "long",
        "xa.test": "top",
        "short": "top",
        "[2001:db8::2]:80": "top",
    }
    assert {host: text_of(client, host=host) for host in expected} == expected
    assert text_of(client, "http://b.test?q", host="a.test") == "short"


def test_what_nothing_takes_gets_404(gale):
    gale.load("listen 80; vhost a.test { location eq /here { return 200 here; } }")
    client = gale.connect()
    for reply in (client.ask(get("/here")), client.ask(get("/", host="a.test"))):
        assert reply.status == 404
    gale.expect_failure("no_route", 2)
    assert text_of(client, "/here", host="a.test") == "here"


@pytest.mark.http1("both are malformed in HTTP/2, and reset their streams")
def test_no_host_leads_to_the_top_level_and_too_long_a_host_nowhere(gale):
    gale.load("listen 80; return 200 top; vhost a.test { return 200 a; }")
    assert gale.connect().ask(lines("GET / HTTP/1.0")).body == b"top"
    (client := gale.connect()).send(get(host="x" * 256))
    gale.expect_error(client, 400, "bad_host")


def test_a_vhost_keeps_to_its_listeners(gale):
    gale.load("""listen 80; listen 81 name=inside;
        http_chain { uri == /led -> admin; }
        vhost admin { listeners inside; return 200 admin; }
        vhost default { return 200 public; }""")
    for address in ({}, {"address": GUEST6}):
        outside, inside = gale.connect(**address), gale.connect(**address, port=81)
        assert text_of(inside, host="admin") == text_of(inside, "/led") == "admin"
        assert text_of(outside, host="admin:81") == "public"
        assert outside.ask(get("/led")).status == 404


def test_locations_match_the_normal_path_and_the_server_gets_the_original(gale, origin):
    names = {"eq /a/b.css": "eq", "suffix .css": "css", "prefix /a/": "a", "prefix /a/b": "ab"}
    places = [f"location {rule} {{ req_hdr_set X-Place {name}; }}" for rule, name in names.items()]
    gale.serve(origin, f"vhost example.test {{ {' '.join(places)} }}")
    client = gale.connect()
    for target, place in {
        "/a/b.css?x": "eq",
        "/x/..//%61/./b.css": "eq",
        "/a/b/c.css": "css",
        "/a/bc": "ab",
        "/a%2Fc?.css": "a",
        "/A/": None,
        "/a/" + "x/../" * 4000 + "b": "ab",
    }.items():
        seen = forwarded(client, origin, get(target))
        assert (seen.target, seen["X-Place"]) == (target, place)


def test_one_connection_reaches_many_groups_in_order(gale, new_origin):
    one, two = answering(new_origin(), "one"), answering(new_origin(), "two")
    gale.config.with_name("groups.conf").write_text(f"""
        srv_group one {{ server {one.endpoint}; }}
        srv_group two {{ server {two.endpoint}; }}""")
    gale.load("""listen 80; include groups.conf;
        location prefix /one { proxy_pass one; }
        location prefix /two { proxy_pass two; }
        location prefix /own { return 200 own; }""")
    client, names = gale.connect(), ["one", "own", "two", "two", "own", "own", "one"] * 10
    client.send(*(get(f"/{name}") for name in names))
    assert [client.read_response().body.decode() for _ in names] == names


def test_a_group_inherits_settings_and_may_override_them(gale, origin):
    gale.load(f"""listen 80;
        srv_group hasty {{ server {origin.endpoint}; }}
        srv_group patient {{ server {origin.endpoint}; server_forward_timeout 10m; }}
        vhost default {{ proxy_pass hasty; location eq /slow {{ proxy_pass patient; }} }}
        server_forward_timeout 300ms;""")
    patient, hasty = gale.connect(), gale.connect()
    patient.send(get("/slow"))
    held = origin.read_request()
    hasty.send(get())
    gale.expect_error(hasty, 504, "server_forward_timeout")
    held.respond()
    assert patient.read_response().status == 200


def test_the_backup_group_serves_while_the_first_is_down(gale, new_origin):
    first, spare = new_origin(listening=False), new_origin(listening=False)
    gale.load(f"""listen 80; proxy_pass first backup=spare;
        srv_group first {{ server {first.endpoint}; }}
        srv_group spare {{ server {spare.endpoint}; }}""")
    client = gale.connect()
    assert client.ask(get()).status == 503
    spare.listen()
    assert forwarded(client, spare, request("POST", body="data")).body == b"data"
    first.listen()
    eventually(lambda: gale.server(first.endpoint, "first")["State"] == "up", "the first group")
    forwarded(client, first)


def test_the_request_that_finds_the_first_group_dead_goes_to_the_backup(gale, origin, new_origin):
    gale.load(f"""listen 80; proxy_pass first backup=spare;
        srv_group first {{ server {new_origin(listening=False).endpoint}; }}
        srv_group spare {{ server {origin.endpoint}; }}""")
    assert forwarded(gale.connect(), origin, request("POST", body="data")).body == b"data"


def test_rewrite_prefix(gale, origin):
    gale.serve(
        origin,
        """location prefix /api/ { rewrite_prefix /api/ /v2/; }
        location prefix /img { rewrite_prefix /img /data/img/; }""",
    )
    client, long = gale.connect(), "x" * 20000
    for target, rewritten in {
        "/api/a%2Fb?x=/api/": "/v2/a%2Fb?x=/api/",
        "/old/../%61pi/a": "/v2/a",
        "http://example.test/api/a": "/v2/a",
        f"/api/{long}?{long}": f"/v2/{long}?{long}",
        "/apis": "/apis",
    }.items():
        seen = forwarded(client, origin, request("PUT", target, "X-Kept: 1", body="data"))
        assert (seen.line, seen.body) == (f"PUT {rewritten} HTTP/1.1", b"data")
        assert (seen["Host"], seen["X-Kept"]) == ("example.test", "1")
    client.send(get("/img../key"))
    gale.expect_error(client, 400, "bad_rewrite")


def test_a_chain_matches_each_field(gale):
    fields = ("uri", "host", "method", "scheme", "port", "ip", "hdr", "cookie")
    gale.load(f"""listen 80; listen 81; trusted_proxies {OTHER_HOSTS[0]};
        http_chain {{
            uri == /admin* -> uri;
            host == *.b.test -> host;
            method == REPORT -> method;
            scheme == https -> scheme;
            port != 80 -> port;
            ip == 203.0.113.0/24 -> ip;
            hdr X-Beta == *yes -> hdr;
            cookie beta == 1 -> cookie;
        }}
        vhost default {{ return 200 none; }} {vhosts(*fields)}""")
    client, proxy = gale.connect(), gale.connect(source=OTHER_HOSTS[0])
    assert text_of(client, "/a/../%61dmin/x", host="a.b.test") == "uri"
    assert text_of(client, host="A.b.test:80") == "host"
    assert text_of(client, method="REPORT") == "method"
    assert text_of(gale.connect(port=81)) == "port"
    assert text_of(client, "/", "X-Beta: no", "x-beta: oh yes") == "hdr"
    assert text_of(client, "/", "Cookie: a=b", "Cookie: c; beta=1") == "cookie"
    assert text_of(client, "/", "Cookie: alphabeta=1", "X-Beta: YES") == "none"
    for header, field in (
        ("X-Forwarded-Proto: https", "scheme"),
        ("X-Forwarded-For: 10.0.0.1, 203.0.113.9", "ip"),
    ):
        assert (text_of(proxy, "/", header), text_of(client, "/", header)) == (field, "none")


def test_a_chain_jumps_blocks_and_redirects(gale, origin):
    gale.serve(
        origin,
        f"""http_chain {{
            uri == /admin* -> guarded;
            host == old.test -> 308=https://new.test$request_uri;
        }}
        http_chain guarded {{ ip == {HOST} -> admin; -> block; }} {vhosts("admin")}""",
    )
    client, stranger = gale.connect(), gale.connect(source=OTHER_HOSTS[0])
    assert text_of(client, "/admin") == "admin"
    stranger.send(request("POST", "//admin", body=get("/smuggled")))
    gale.expect_error(stranger, 403, "blocked")
    reply = client.ask(get("/a%20b?c", host="old.test"))
    assert (reply.status, reply["Location"]) == (308, "https://new.test/a%20b?c")
    assert forwarded(client, origin, get(host="admin")).target == "/"


def test_a_chain_matches_the_mark_that_netfilter_sets(gale, guest, stack):
    gale.load(f"""listen 80; http_chain {{ mark == 0x2a -> marked; }} {vhosts("marked")}
        vhost default {{ return 200 plain; }}""")
    guest.run(
        "nft 'add table inet gale; add chain inet gale in { type filter hook input priority 0; };"
        f" add rule inet gale in ip saddr {OTHER_HOSTS[0]} meta mark set 42'"
    )
    stack.callback(guest.run, "nft delete table inet gale")
    marked, plain = gale.connect(source=OTHER_HOSTS[0]), gale.connect()
    for padding in ("", "x" * 20000):
        assert text_of(marked, "/", f"X-Padding: {padding}") == "marked"
        assert text_of(plain, "/", f"X-Padding: {padding}") == "plain"
