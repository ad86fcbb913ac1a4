# SPDX-License-Identifier: GPL-2.0
"""The sticky cookie: who gets it, who needs it, and where it leads."""

import os
import re
from urllib.parse import urljoin

import pytest

from kit.messages import request
from kit.proxy import URL
from kit.scale import eventually
from lab.guest import OTHER_HOSTS
from lab.host import run
from lab.programs import curl

SECRET = 'secret "sixteen bytes or more";'
CHROMIUM = (
    "chromium --headless --disable-gpu --disable-quic --no-first-run --no-proxy-server"
    " --disable-background-networking --disable-component-update --disable-sync"
)


def cookie_of(reply):
    return reply["Set-Cookie"].split(";")[0]


def having(cookie, target="/"):
    return request("GET", target, f"Cookie: a=b; {cookie}")


def test_a_cookie_is_set_once_and_any_node_with_the_secret_takes_it(gale, origin):
    gale.serve(origin.serve(), f"sticky {{ cookie name=seat; {SECRET} }}")
    client = gale.connect()
    reply = client.ask(request())
    assert re.fullmatch("seat=[0-9a-f]+; Path=/; SameSite=Lax; HttpOnly", reply["Set-Cookie"])
    assert client.ask(having(cookie_of(reply)))["Set-Cookie"] is None
    for secret, status in ((SECRET, 200), ("secret another-one-of-that-length;", 302), ("", 302)):
        gale.unload()
        gale.serve(origin, f"sticky {{ cookie name=seat enforce; {secret} }}")
        assert gale.connect().ask(having(cookie_of(reply))).status == status


def test_enforce_turns_away_a_client_that_keeps_no_cookies(gale, origin, family):
    gale.serve(
        origin.serve(),
        "sticky { cookie enforce max_misses=3; } location eq /open { sticky { cookie off; } }",
    )
    client = family.connect()
    reply = client.ask(request("GET", "/a?b=c"))
    assert (reply.status, reply["Location"], reply["Cache-Control"]) == (302, "/a?b=c", "no-store")
    cookie = cookie_of(reply)
    assert client.ask(request("POST", "/", body="x")).status == 307
    assert client.ask(having(cookie[:-1] + "10"[cookie[-1] == "1"])).status == 302
    client.send(request())
    gale.expect_error(client, 403, "max_misses")
    assert family.connect(family.other).ask(having(cookie)).status == 302
    assert not origin.requests
    assert family.connect(family.twin).ask(having(cookie)).status == 200
    assert client.ask(request("GET", "/open")).status == 200


def test_the_redirect_leads_to_no_other_host(gale, origin):
    gale.serve(origin, "sticky { cookie enforce; }")
    for target in ("//other.test/", "/\\other.test", "http://a//other.test", "http://a?b"):
        location = gale.connect().ask(request("GET", target))["Location"]
        assert urljoin(URL, location.replace("\\", "/")).startswith(f"{URL}/")


def test_a_cookie_expires(gale, origin):
    gale.serve(origin.serve(), "sticky { cookie enforce; sess_lifetime 1s; }")
    client = gale.connect()
    reply = client.ask(request())
    assert "Max-Age=1;" in reply["Set-Cookie"]
    eventually(lambda: client.ask(having(cookie_of(reply))).status == 302, "the cookie to expire")
    gale.reload(f"listen 80; server {origin.endpoint}; sticky {{ cookie enforce; }}")
    assert client.ask(having(cookie_of(reply))).status == 200


@pytest.fixture
def named(new_origin):
    """Servers that answer with their own index."""
    return [
        new_origin().serve(lambda seen, index=index: seen.respond(body=str(index)))
        for index in range(4)
    ]


def lines_for(origins):
    return "".join(f"server {each.endpoint};" for each in origins)


def test_a_session_stays_with_its_server_in_each_group(gale, named):
    rest = f"""listen 80; sticky {{ sticky_sessions; }}
        srv_group api {{ {lines_for(named)} }} location prefix /api {{ proxy_pass api; }}"""
    gale.load(lines_for(named[:3]) + rest)
    client, sessions = gale.connect(), []
    for _ in range(3):
        first = client.ask(request())
        second = client.ask(having(cookie_of(first), "/api"))
        sessions.append((cookie_of(second), first.body, second.body))
    assert {home for _, home, _ in sessions} == {b"0", b"1", b"2"}
    for cookie, home, api in sessions * 2:
        replies = [gale.connect().ask(having(cookie, target)) for target in ("/", "/api")]
        assert [(each.body, each["Set-Cookie"]) for each in replies] == [(home, None), (api, None)]
    gale.reload(lines_for(named[1:]) + rest)
    for cookie, home, _ in sessions:
        reply = client.ask(having(cookie))
        assert (reply.status, reply.body == home) == (200, home != b"0")


def test_a_session_leaves_a_dead_server_only_with_allow_failover(gale, named):
    start = f"listen 80; {lines_for(named[:2])}"
    gale.load(start + "sticky { sticky_sessions; }")
    client = gale.connect()
    first = client.ask(request())
    named[int(first.body)].close()
    client.send(having(cookie_of(first)))
    assert gale.expect_error(client, 503, "session_server_down")["Set-Cookie"] is None
    assert [client.ask(request()).status for _ in range(2)] == [200, 200]
    gale.reload(start + "sticky { sticky_sessions allow_failover; }")
    moved = client.ask(having(cookie_of(first)))
    assert int(moved.body) == 1 - int(first.body)
    assert client.ask(having(cookie_of(moved)))["Set-Cookie"] is None


def test_curl_does_not_pass_the_challenge(gale, origin, tmp_path):
    gale.serve(
        origin.serve(),
        "sticky { js_challenge; } location eq /open { sticky { js_challenge off; } }",
    )
    jar = ("-L", "-b", tmp_path / "jar", "-c", tmp_path / "jar")
    assert curl(*jar, f"{URL}/open") == "/open"
    assert "__gale" in (tmp_path / "jar").read_text()
    for _ in range(2):
        assert curl(*jar, "-w", "%{http_code}", f"{URL}/shop").endswith("</script>\n503")
    client = gale.connect()
    digits = re.findall('"([0-9a-f]{32,})"', client.ask(request()).body.decode())[0]
    assert client.ask(having(f"__gale={digits}")).status == 503
    client.send(request("POST", "/", body="x"))
    gale.expect_error(client, 403, "js_challenge")
    assert len(origin.requests) == 1
    solved = having(f"__gale={digits[::-1]}")
    assert client.ask(solved).status == 200
    assert gale.connect(source=OTHER_HOSTS[0]).ask(solved).status == 503


def test_chromium_passes_the_challenge(pytestconfig, gale, origin, tmp_path):
    if pytestconfig.option.kernel != "6.12":
        pytest.skip("the page is the same on every kernel")
    origin.serve(lambda seen: seen.respond(200, "Content-Type: text/html", body="<p>Welcome"))
    gale.serve(origin, "sticky { js_challenge; sess_lifetime 1h; }")
    options = [f"--user-data-dir={tmp_path}", "--virtual-time-budget=20000", "--dump-dom"]
    if os.geteuid() == 0:
        options.append("--no-sandbox")
    assert "Welcome" in run("timeout", "120", *CHROMIUM.split(), *options, f"{URL}/shop?a=b")
    assert origin.requests[0].target == "/shop?a=b"
    assert gale.count("JavaScript challenges sent") == 1
