# SPDX-License-Identifier: GPL-2.0
"""What the cache stores, and what it answers from that."""

import shutil

import pytest

from kit.caching import FRESH, STALE, ask, body_of, fetched, hit, status_of
from kit.messages import CHUNKED, chunk, chunked, request, response
from lab.guest import HOST
from lab.host import ROOT, run


@pytest.fixture
def client(gale, origin):
    gale.serve(origin, "cache 1; cache_max_object 512k;")
    return gale.connect()


@pytest.fixture
def galectl(guest):
    run("make", "build/galectl", cwd=ROOT)
    return shutil.copy(ROOT / "build/galectl", guest.scratch)


def test_bodies_of_every_size_and_framing_come_back_whole(gale, client, origin):
    for size in (0, 3, 767, 768, 3900, 4096, 4097, 300_000):
        body = body_of(size)
        framed = {
            "length": response(200, FRESH, body=body),
            "chunked": response(200, FRESH, CHUNKED) + chunked(*filter(None, [body])),
            "close": response(200, FRESH) + body,
        }
        for framing, answer in framed.items():
            client.send(request("GET", target := f"/{size}/{framing}"))
            (server := origin.read_request().peer).send(answer)
            if framing == "close":
                server.close()
            first = client.read_response()
            assert (first.body, status_of(first)) == (body, "fwd=miss; stored")
            again = hit(client, target)
            assert (again.body, again["Content-Length"]) == (body, str(size))
            assert int(again["Age"]) >= 0 and again["Date"]
    assert gale.count("Cache objects") == gale.count("Cache hits") == 24


def test_head_conditions_and_ranges_are_answered_from_a_stored_body(client, origin):
    for size in (100, 20_000):
        body, target = body_of(size), f"/{size}"
        fetched(client, origin, target, answer=(FRESH, 'ETag: "a"'), body=body)
        client.send(request("HEAD", target))
        assert client.read_response("HEAD")["Content-Length"] == str(size)
        unchanged = hit(client, target, 'If-None-Match: "a"')
        assert (unchanged.status, unchanged["ETag"]) == (304, '"a"')
        part = hit(client, target, "Range: bytes=7-", 'If-Range: "a"')
        assert (part.status, part.body) == (206, body[7:])
        assert part["Content-Range"] == f"bytes 7-{size - 1}/{size}"
        assert hit(client, target, "Range: bytes=7-", 'If-Range: "b"').body == body
        beyond = hit(client, target, f"Range: bytes={size}-")
        assert (beyond.status, beyond["Content-Range"]) == (416, f"bytes */{size}")


def test_a_range_on_a_miss_is_forwarded_and_not_stored(client, origin):
    client.send(request("GET", "/", "Range: bytes=-2"))
    seen = origin.read_request()
    assert seen["Range"] == "bytes=-2"
    seen.respond(206, FRESH, "Content-Range: bytes 4294967294-4294967295/4294967296")
    assert client.read_response().status == 206
    assert fetched(client, origin, body="whole").body == b"whole"


def test_vary_combines_lines_and_absent_matches_only_absent(client, origin):
    vary = (FRESH, "Vary: Origin", "Vary: Accept-Encoding")
    two_lines = ("Accept-Encoding: br", "Accept-Encoding: gzip")
    fetched(client, origin, "/", *two_lines, answer=vary, body="both")
    fetched(client, origin, "/", answer=vary, body="none")
    fetched(client, origin, "/", "Origin: x", *two_lines, answer=vary, body="origin")
    assert hit(client, "/", "Accept-Encoding: br, gzip").body == b"both"
    assert hit(client, "/").body == b"none"


def test_what_is_personal_is_not_stored(gale, client, origin):
    modified = "Last-Modified: Sun, 06 Nov 1994 08:49:37 GMT"
    for number, (asked, answer) in enumerate(
        [
            ((), (FRESH, "Set-Cookie: s=one")),
            ((), (FRESH + ", private",)),
            ((), (FRESH + ", no-store",)),
            ((), (FRESH, "Vary: *")),
            ((), (FRESH, "Vary: X-Forwarded-For")),
            (("Authorization: Basic eA==",), (FRESH + ", proxy-revalidate",)),
            (("Cookie: s=one",), (modified,)),
            (("Cache-Control: no-store",), (FRESH,)),
        ]
    ):
        for body in ("first", "second"):
            reply = fetched(client, origin, f"/{number}", *asked, answer=answer, body=body)
            assert reply.body == body.encode()
    assert gale.count("Cache objects") == 0
    fetched(client, origin, "/", "Authorization: Basic eA==", answer=(FRESH + ", public",))
    hit(client, "/")


def test_a_logged_in_connection_bypasses_the_cache(client, origin):
    public = (FRESH + ", public",)
    for headers in (["Authorization: NTLM eA=="], [], []):
        assert status_of(fetched(client, origin, "/", *headers, answer=public)) == "fwd=bypass"


def test_a_body_that_ends_early_is_passed_on_and_not_stored(gale, client, origin):
    for cut in (("Content-Length: 100", b"hello"), (CHUNKED, chunk("hello"))):
        (client := gale.connect()).send(request())
        (server := origin.read_request().peer).send(response(200, FRESH, cut[0]), cut[1])
        server.close()
        assert client.read_head().status == 200
        assert client.read_to_end()[0] == cut[1]
    assert gale.count("Cache objects") == 0


def test_a_304_updates_the_headers_but_not_the_length(client, origin):
    for size in (5, 20_000):
        body, target = body_of(size), f"/{size}"
        fetched(client, origin, target, answer=(*STALE, "X-Note: old"), body=body)
        client.send(request("GET", target, 'If-None-Match: "mine"'))
        seen = origin.read_request()
        assert seen["If-None-Match"] == '"a"'
        seen.respond(304, FRESH, "X-Note: new", body="")
        renewed = client.read_response()
        assert status_of(renewed) == "fwd=stale; fwd-status=304"
        for reply in (renewed, hit(client, target)):
            assert (reply.status, reply["X-Note"], reply.body) == (200, "new", body)


def test_a_cookie_on_a_304_reaches_only_its_client(client, origin):
    fetched(client, origin, answer=STALE)
    reply = fetched(client, origin, status=304, answer=(FRESH, "Set-Cookie: s=1"), body=None)
    assert (reply.body, reply["Set-Cookie"]) == (b"ok", "s=1")
    assert fetched(client, origin)["Set-Cookie"] is None


def test_stale_if_error_keeps_the_entry_but_not_under_must_revalidate(client, origin):
    lenient = (*STALE, "Cache-Control: stale-if-error=600")
    fetched(client, origin, "/a", answer=lenient, body="stale")
    fetched(client, origin, "/b", answer=(*lenient, "Cache-Control: must-revalidate"))
    for _ in range(2):
        assert fetched(client, origin, "/a", status=503, answer=()).body == b"stale"
    assert fetched(client, origin, "/b", status=503, answer=()).status == 503


def test_a_stale_response_covers_listed_statuses_and_a_dead_server(gale, origin):
    gale.serve(origin, "cache 2; cache_use_stale 502;")
    fetched(client := gale.connect(), origin, answer=STALE, body="stale")
    assert fetched(client, origin, status=502, answer=()).body == b"stale"
    assert fetched(client, origin, status=503, answer=()).status == 503
    origin.close()
    assert ask(client, "/").body == b"stale"
    assert ask(client, "/other").status in (502, 503)


def test_stale_while_revalidate_answers_at_once_and_asks_once(gale, client, origin):
    lenient = (*STALE, "Cache-Control: stale-while-revalidate=600")
    fetched(client, origin, answer=lenient, body="old")
    assert [hit(client).body for _ in range(3)] == [b"old"] * 3
    origin.read_request().respond(200, FRESH, body="new")
    gale.wait_for("Cache stores", 2)
    assert hit(client).body == b"new"
    assert origin.silent(0.05)


def test_only_if_cached(gale, client, origin):
    client.send(request("GET", "/", "Cache-Control: only-if-cached"))
    gale.expect_error(client, 504, "only_if_cached")


def test_an_unsafe_request_invalidates_once_it_succeeds(client, origin):
    def post(status):
        client.send(request("POST", "/a", body="x"))
        origin.read_request().respond(status, "Location: b", "Content-Location: http://other/c")
        assert status_of(client.read_response()) == "fwd=method"

    for target in ("/a", "/b", "/c"):
        fetched(client, origin, target)
    post(500)
    hit(client, "/a")
    post(201)
    fetched(client, origin, "/a")
    fetched(client, origin, "/b")
    hit(client, "/c")


def test_the_key_has_the_scheme_the_host_the_exact_target_and_the_route(gale, origin):
    gale.serve(
        origin,
        f"""cache 1; trusted_proxies {HOST}; vhost beta {{ }}
        http_chain {{ cookie s == * -> cache_disable; cookie beta == 1 -> beta; }}""",
    )
    client = gale.connect()
    keys = [("/a",), ("/%61",), ("/a?",), ("http://other/a",)]
    keys += [("/a", "Cookie: beta=1"), ("/a", "X-Forwarded-Proto: https")]
    for key in keys:
        fetched(client, origin, *key, body=repr(key))
    for key in keys:
        assert hit(client, *key).body == repr(key).encode()
    assert status_of(fetched(client, origin, "/a", "Cookie: s=1")) == "fwd=bypass"


def test_a_reload_keeps_only_what_is_still_allowed_and_rules_are_never_stored(gale, origin):
    def configuration(moved, rest):
        return f"""server {origin.endpoint}; srv_group other {{ server {origin.endpoint}; }}
            cache 1; location eq /moved {{ proxy_pass {moved}; }} {rest}"""

    gale.load(configuration("default", "resp_hdr_set X-Own; resp_hdr_add X-Id $request_id;"))
    client = gale.connect()
    for target in ("/kept", "/moved", "/banned"):
        first = fetched(client, origin, target, answer=(FRESH, "X-Own: 1"))
        again = hit(client, target)
        assert again["X-Own"] is first["X-Own"] is None
        assert len(again.values("X-Id")) == 1 and again["X-Id"] != first["X-Id"]
    gale.config.write_text(configuration("other", "cache_bypass eq /banned;"))
    gale.set_state("start")
    kept = hit(client, "/kept")
    assert (kept["X-Own"], kept["X-Id"]) == ("1", None)
    fetched(client, origin, "/moved")
    fetched(client, origin, "/banned")


def test_the_sticky_cookie_is_not_stored_and_a_fill_keeps_to_its_pin(gale, new_origin):
    origins = [new_origin() for _ in range(2)]
    for origin in origins:
        origin.serve(lambda seen, port=origin.port: seen.respond(200, FRESH, body=str(port)))
    servers = "".join(f"server {origin.endpoint};" for origin in origins)
    gale.load(servers + "cache 1; sticky { cookie; sticky_sessions; }")
    first = ask(client := gale.connect(), "/")
    cookie = "Cookie: " + first["Set-Cookie"].split(";")[0]
    assert {ask(client, f"/{number}", cookie).body for number in range(6)} == {first.body}
    assert hit(client, "/", cookie)["Set-Cookie"] is None
    [other] = hit(client, "/").values("Set-Cookie")
    assert other != first["Set-Cookie"]


def test_purge_by_request_and_by_galectl(gale, guest, origin, galectl):
    gale.serve(origin, f"cache 1; cache_purge; cache_purge_acl {HOST};")
    client = gale.connect()
    for target in ("/a", "/ab", "/d/1", "/d/2", "/e/1", "/f", "http://other/d/1"):
        fetched(client, origin, target)
    (stranger := gale.connect("2001:db8::2")).send(request("PURGE", "/a"))
    gale.expect_error(stranger, 403, "purge_denied")
    for target, status, count in (("/a", 200, 1), ("/a", 404, 0), ("/d/*", 200, 2)):
        reply = client.ask(request("PURGE", target))
        assert (reply.status, reply.body) == (status, b"purged %d\n" % count)
    fetched(client, origin, "/d/1")
    hit(client, "/ab")
    urls = "http://EXAMPLE.test/f 'https://example.test/e*' '*'"
    assert guest.run(f"{galectl} purge {urls}").split()[1::2] == ["1", "1", "3"]
    assert "not a URL" in guest.run(f"{galectl} purge /a 2>&1 || true")
    assert gale.count("Cache bytes") == 0
