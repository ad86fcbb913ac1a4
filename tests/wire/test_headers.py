# SPDX-License-Identifier: GPL-2.0
"""The headers that Gale adds, replaces and removes."""

from kit.messages import CHUNKED, SITE, chunked, request, response
from kit.talk import answered, forwarded
from lab.guest import GUEST6, HOST, HOST6, OTHER_HOSTS

CLAIMS = (
    "X-Forwarded-For: 203.0.113.1, 203.0.113.2",
    "X-Forwarded-For: 203.0.113.3",
    "X-Forwarded-Proto: https",
    "X-Forwarded-Host: claimed.test",
    "Forwarded: for=203.0.113.1",
    "X-Real-IP: 203.0.113.1",
)


def assert_claims_replaced(seen, peer):
    assert (seen["X-Forwarded-For"], seen["X-Forwarded-Proto"]) == (peer, "http")
    assert not [value for _, value in seen.headers if "203.0.113" in value or "claimed" in value]


def test_gale_names_itself_and_the_client(client, origin):
    client.send(request())
    seen = origin.read_request()
    assert sorted(seen.headers) == [
        ("Host", SITE),
        ("Via", "1.1 gale"),
        ("X-Forwarded-For", HOST),
        ("X-Forwarded-Proto", "http"),
    ]
    seen.respond()
    assert client.read_response()["Via"] == "1.1 gale"


def test_via_is_extended_and_can_be_renamed(gale, origin):
    gale.serve(origin, "hdr_via edge;")
    client = gale.connect()
    client.send(request("GET", "/", "Via: 1.0 before"))
    seen = origin.read_request()
    assert seen["Via"] == "1.0 before, 1.1 edge"
    seen.respond(200, "Via: 1.1 behind")
    assert client.read_response()["Via"] == "1.1 behind, 1.1 edge"


def test_a_strangers_claims_are_replaced(client, origin):
    disguised = ("X_Forwarded_For: 203.0.113.4", "x-forwarded-for: 203.0.113.5")
    assert_claims_replaced(
        forwarded(client, origin, request("GET", "/", *CLAIMS, *disguised)), HOST
    )


def test_only_trusted_proxies_are_believed(gale, origin):
    trusted, stranger = OTHER_HOSTS[:2]
    gale.serve(origin, f"trusted_proxies {trusted}/32 2001:db8::/64;")
    claiming = request("GET", "/", *CLAIMS)

    for client, peer in ((gale.connect(source=trusted), trusted), (gale.connect(GUEST6), HOST6)):
        seen = forwarded(client, origin, claiming)
        assert seen["X-Forwarded-For"] == f"203.0.113.1, 203.0.113.2, 203.0.113.3, {peer}"
        assert (seen["X-Forwarded-Proto"], seen["X-Forwarded-Host"]) == ("https", "claimed.test")
        assert (seen["Forwarded"], seen["X-Real-IP"]) == ("for=203.0.113.1", "203.0.113.1")

        seen = forwarded(client, origin)
        assert (seen["X-Forwarded-For"], seen["X-Forwarded-Proto"]) == (peer, "http")

    assert_claims_replaced(forwarded(gale.connect(source=stranger), origin, claiming), stranger)


def test_hop_by_hop_headers_stay_behind(client, origin):
    hops = ("X-Hop: 1", "Connection: keep-alive, x-HOP", "Keep-Alive: timeout=50", "X-Stays: 1")
    client.send(request("GET", "/", *hops, "Proxy-Connection: keep-alive", "TE: gzip"))
    seen = origin.read_request()
    seen.respond(200, *hops)
    for message in (seen, client.read_response()):
        for name in ("X-Hop", "Connection", "Keep-Alive", "Proxy-Connection", "TE"):
            assert message[name] is None, name
        assert message["X-Stays"] == "1"


def test_connection_cannot_remove_framing_or_gales_own_headers(client, origin):
    names = "Connection: Content-Length, Host, X-Forwarded-For, Via"
    seen = forwarded(client, origin, request("POST", "/", names, body="data"))
    assert (seen.body, seen["Host"], seen["X-Forwarded-For"]) == (b"data", SITE, HOST)
    assert seen["Via"] == "1.1 gale"


def test_a_clients_close_is_not_passed_to_the_server(client, origin):
    client.send(request("GET", "/", "Connection: close"))
    seen = origin.read_request()
    assert seen["Connection"] is None
    seen.respond()
    assert client.read_response()["Connection"] == "close"
    client.expect_fin()


def test_a_servers_close_is_not_passed_to_the_client(client, origin):
    server = answered(client, origin, response(200, "Connection: close", body="ok"))
    assert client.read_response()["Connection"] is None
    server.expect_end()
    forwarded(client, origin)


def test_trailers_cannot_carry_framing_or_claims(client, origin):
    trailers = ("X-Sum: 9", "Content-Length: 5", "X-Forwarded-For: 203.0.113.1")
    seen = forwarded(client, origin, request("POST", "/", CHUNKED), chunked("a", trailers=trailers))
    assert seen.trailers == [("X-Sum", "9")]
