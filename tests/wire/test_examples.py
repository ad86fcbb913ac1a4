# SPDX-License-Identifier: GPL-2.0
"""Each file of etc/examples as it is, with servers at the addresses that it names."""

import re
import ssl
from collections import Counter

import pytest

from kit import acme, tls
from kit.messages import CHUNKED, chunked, request
from kit.scale import eventually, scaled
from kit.sites import answering, get, text_of
from kit.talk import SWITCH, WEBSOCKET, forwarded
from lab.guest import HOST, TAP
from lab.host import ROOT, run

EXAMPLES = ROOT / "etc/examples"
CDN = "198.51.100.7"


@pytest.fixture
def reachable(guest, stack):
    """Gives the host's end of the link one more address."""

    def add(address):
        run("ip", "address", "add", address, "dev", TAP)
        stack.callback(run, "ip", "address", "delete", f"{address}/32", "dev", TAP)
        return address

    guest.busybox(f"ip route add default via {HOST}")
    stack.callback(guest.busybox, "ip route del default")
    return add


@pytest.fixture
def example(gale, new_origin, reachable):
    """Loads an example, and returns its servers in the order of the file."""

    def load(name):
        found = re.findall(r"server ([\d.]+):(\d+)", (EXAMPLES / name).read_text())
        origins = [new_origin(reachable(host), int(port)) for host, port in dict.fromkeys(found)]
        gale.insmod(f"/host{EXAMPLES / name}")
        return origins

    return load


def test_each_example_has_a_test():
    for path in EXAMPLES.glob("*.conf"):
        assert f"test_{path.stem.replace('-', '_')}" in globals()


def test_single_app(gale, example):
    origins = example("single-app.conf")
    for origin in origins:
        origin.serve(
            lambda seen: seen.respond(200, "X-Powered-By: x", body=seen["X-Request-Id"] or "")
        )
    client = gale.connect()
    reply = client.ask(get())
    assert (len(reply.body), reply["X-Powered-By"]) == (32, None)
    assert text_of(client, "/robots.txt") == "User-agent: *\nDisallow: /private/\n"
    eventually(
        lambda: all("/healthz" in [seen.target for seen in each.requests] for each in origins),
        "health checks",
    )
    for origin in origins:
        origin.close()
    reply = client.ask(get())
    assert (reply.status, reply.body) == (503, (EXAMPLES / "unavailable.html").read_bytes())


def test_multi_site(gale, guest, example, reachable):
    def switch(seen):
        seen.peer.send(SWITCH)
        seen.peer.send(seen.peer.read(4).upper())

    origins = example("multi-site.conf")
    for shop, api, chat in zip(origins[:2], origins[2:4], origins[4:6], strict=True):
        answering(shop, "shop")
        api.serve(lambda seen: seen.respond(body=f"{seen.target} {seen['X-Real-IP']}"))
        chat.serve(switch)
    blogs, dashboard = origins[6:]
    answering(dashboard, "dashboard")
    cdn = gale.connect(source=reachable(CDN))
    via = ("X-Forwarded-Proto: https", "X-Forwarded-For: 203.0.113.9")

    reply = cdn.ask(get("/", *via, host="example.com"))
    assert (reply.body, reply["X-Content-Type-Options"]) == (b"shop", "nosniff")
    assert text_of(cdn, "/api/users?a", *via, host="example.com") == "/users?a 203.0.113.9"
    assert cdn.ask(get("/a", *via, host="www.example.com"))["Location"] == "https://example.com/a"
    forwarded(cdn, blogs, get("/", *via, host="ann.blogs.example.com"))
    assert cdn.ask(get("/.git/config", *via, host="example.com")).status == 403
    assert cdn.ask(get("/", *via, host="dashboard.internal")).status == 404
    assert cdn.ask(get("/socket", *via, *WEBSOCKET, host="example.com")).status == 101
    cdn.send("ping")
    assert cdn.read(4) == b"PING"

    reply = gale.connect().ask(get("/a", *via, host="example.com"))
    assert (reply.status, reply["Location"]) == (308, "https://example.com/a")
    inside = "wget -qO- --header 'Host: dashboard.internal' http://127.0.0.1:8000/"
    assert guest.busybox(inside) == "dashboard"


def test_canary(gale, example):
    stable, canary = example("canary.conf")
    answering(stable, "stable")
    answering(canary, "canary")
    client, count = gale.connect(), scaled(400, debug_kernel=100)
    client.send(get() * count)
    shares = Counter(client.read_response().body for _ in range(count))
    assert 0.03 * count <= shares[b"canary"] <= 0.07 * count
    for header in ("X-Canary: always", "Cookie: a=b; canary=always"):
        reply = client.ask(get("/", header))
        assert (reply.body, reply["X-Release"]) == (b"canary", "canary")
    canary.close()
    assert text_of(client, "/", "X-Canary: always") == "stable"


@pytest.mark.parametrize("parameters", ["avx2=1", "avx2=0"])
def test_strict(gale, origin, parameters):
    origin.serve(lambda seen: seen.respond(200, "X-Town: K\xf6ln"))
    text = (EXAMPLES / "strict.conf").read_text()
    gale.load(text.replace("127.0.0.1:8080", origin.endpoint), parameters)
    good = request("GET", "/a%20b?c=d&e=(f)", 'Cookie: a="b"; c=d', 'If-None-Match: W/"a", "b"')
    assert gale.connect().ask(good)["X-Town"] == "K\xf6ln"
    upload = request("POST", "/", "Content-Type: a/b", CHUNKED)
    for message in (
        request("GET", "/a?b[]=c"),
        request("GET", "/", "Cookie: a=b,c"),
        request("GET", "/", "X-Town: K\xf6ln"),
        request("GET", "/", "X-Forwarded-For: unknown"),
        upload + chunked("x", trailers=["X-Town: K\xf6ln"]),
    ):
        assert gale.connect().ask(message).status == 400, message
    assert gale.failures() == {"bad_target": 1, "bad_field_value": 4}


@pytest.mark.skipif("config.option.kernel != '6.12'", reason="the same on every kernel")
def test_certbot(gale, guest, origin, stack):
    """certbot runs outside the guest, so its address and folder differ from the example's."""
    (folder := guest.scratch / "letsencrypt").mkdir()
    certbot = stack.enter_context(acme.pebble(folder))
    text = (EXAMPLES / "certbot.conf").read_text().replace("/etc/letsencrypt", str(folder))
    gale.load(text.replace("127.0.0.1", HOST).replace("10.0.0.1:8080", origin.endpoint))
    reply = gale.connect().ask("GET /a?b HTTP/1.1\r\nHost: example.com\r\n\r\n")
    assert (reply.status, reply["Location"]) == (308, "https://example.com/a?b")

    def served():
        context = tls.client_context()
        context.verify_mode = ssl.CERT_NONE
        client = gale.connect_tls(context, "example.com")
        forwarded(client, origin)
        shown = ssl.DER_cert_to_PEM_cert(client.socket.session.getpeercert(binary_form=True))
        assert shown == (folder / "live/example.com/cert.pem").read_text()
        return client, shown

    certbot(f"certonly --standalone --http-01-address={HOST} --http-01-port=8402 -d example.com")
    gale.start_galed()
    client, first = served()
    certbot("renew --force-renewal --no-random-sleep-on-renew")
    gale.set_state("start")
    assert served()[1] != first
    forwarded(client, origin)
