# SPDX-License-Identifier: GPL-2.0
"""Which certificate and protocol a client gets, when it may resume, and who it has to be."""

import ssl
import time

import pytest

from kit import tls
from kit.caching import FRESH, fetched, hit
from kit.messages import CHUNKED, SITE, chunked, lines, request
from kit.scale import eventually
from kit.talk import forwarded


def get(host, *headers):
    return lines("GET / HTTP/1.1", f"Host: {host}", *headers)


def name_of(client):
    return client.socket.session.getpeercert()["subject"][0][0][1]


def vhost(name, directives=""):
    return f"vhost {name} {{ {tls.certificate(name).directives} {directives} }}"


def test_sni_chooses_the_certificate_and_host_the_site(gale, origin):
    sites = vhost("a.test", "return 200 a;") + vhost("*.a.test") + vhost("*.b.a.test")
    gale.serve_tls(origin, sites + "vhost bare.test { }")
    for asked, expected in {
        "a.test": "a.test",
        "A.Test": "a.test",
        "x.a.test": "*.a.test",
        "x.b.a.test": "*.b.a.test",
        "bare.test": SITE,
        "other.test": SITE,
        None: SITE,
    }.items():
        client = gale.connect_tls(name=asked)
        assert name_of(client) == expected
        assert client.ask(get("a.test")).body == b"a"


def test_a_site_may_have_ecdsa_and_rsa(gale, origin):
    gale.serve_tls(origin, tls.certificate(kind="rsa").directives)
    for kind in ("ECDSA", "RSA"):
        client = gale.connect_tls(tls.client_context("1.2", f"ECDHE+a{kind}+AESGCM"))
        assert kind in client.socket.session.cipher()[0]
        forwarded(client, origin)


def test_what_the_two_sides_do_not_share_is_refused(gale, origin):
    gale.serve_tls(origin)
    client = gale.connect_tls(tls.client_context(alpn=["spdy/3", "h2", "http/1.1"]))
    assert client.socket.session.selected_alpn_protocol() == "http/1.1"
    for alert, context in {
        "no application protocol": tls.client_context(alpn=["ftp"]),
        "handshake failure": tls.client_context("1.2", "ECDHE-ECDSA-AES128-SHA256"),
    }.items():
        with pytest.raises(ssl.SSLError, match=alert):
            gale.connect_tls(context)
    gale.expect_failure("tls_handshake_failed", 2)
    gale.wait_for("TLS handshakes pending", 0)


def vector(size, data):
    return len(data).to_bytes(size) + data


def test_a_large_hello_with_an_unknown_key_share_may_span_records(gale, origin, quick_acks):
    """As a browser's with X25519MLKEM768. Only the named site has a certificate for RSA."""
    gale.serve_tls(origin, f"vhost r.test {{ {tls.certificate(kind='rsa').directives} }}")
    shares = b"\x11\xec" + vector(2, bytes(1216)) + b"\x00\x1d" + vector(2, b"\x09" + bytes(31))
    extensions = {
        0x1A1A: bytes(15_000),
        43: vector(1, b"\x03\x04"),
        10: vector(2, b"\x11\xec\x00\x1d"),
        13: vector(2, b"\x08\x04"),
        51: vector(2, shares),
        0: vector(2, b"\x00" + vector(2, b"r.test")),
    }
    body = b"\x03\x03" + bytes(33) + vector(2, b"\x13\x01") + b"\x01\x00"
    body += vector(2, b"".join(key.to_bytes(2) + vector(2, v) for key, v in extensions.items()))
    hello = b"\x01" + vector(3, body)
    client = gale.connect(port=443)
    client.send_apart(*(b"\x16\x03\x01" + vector(2, part) for part in (hello[:999], hello[999:])))
    answer = client.read(6)
    assert (answer[0], answer[5]) == (22, 2), "a ServerHello"


def resumes(gale, origin, context, session, name=SITE):
    client = gale.connect_tls(context, name, session=session)
    forwarded(client, origin)
    return client.socket.session.session_reused


def ticket(gale, origin, context):
    client = gale.connect_tls(context)
    forwarded(client, origin)
    return client.socket.session.session


def test_a_ticket_resumes_under_its_own_name_and_over_a_reload(gale, origin):
    gale.serve_tls(origin)
    for version in ("1.3", "1.2"):
        context = tls.client_context(version)
        session = ticket(gale, origin, context)
        assert resumes(gale, origin, context, session)
        gale.set_state("start")
        assert resumes(gale, origin, context, session)
        assert not resumes(gale, origin, context, session, "other.test")
    assert gale.count("TLS handshakes resumed") == 4


def test_nodes_that_share_a_secret_share_tickets(gale, origin, guest):
    (secret := guest.scratch / "ticket.secret").write_bytes(b"1" * 32)
    gale.serve_tls(origin, f"tls_tickets secret_file={secret};")
    context = tls.client_context()
    session = ticket(gale, origin, context)
    gale.end_galed()
    gale.start_galed()
    assert resumes(gale, origin, context, session)
    secret.write_bytes(b"2" * 32)
    gale.set_state("start")
    assert not resumes(gale, origin, context, session)


def test_a_ticket_past_its_lifetime_gives_a_full_handshake(gale, origin):
    gale.serve_tls(origin, "tls_tickets lifetime=1s;")
    contexts = [tls.client_context(version) for version in ("1.3", "1.2")]
    held = [(context, ticket(gale, origin, context)) for context in contexts]
    for _ in range(3):
        time.sleep(1)
        outcomes = [resumes(gale, origin, *each) for each in held]
    assert outcomes == [False, False]
    assert gale.failures() == {}


@pytest.fixture
def staff(gale, origin):
    """A client's certificate for staff.test, which demands one, as partners.test does."""
    gale.serve_tls(
        origin,
        vhost("staff.test", f"tls_client_ca {tls.authority('Staff').root};")
        + vhost("partners.test", f"tls_client_ca {tls.authority('Partners').root};"),
    )
    return tls.authority("Staff").issue("client.test", subject="/O=Zoë, Ltd/CN=a\r\nX-Admin: 1")


def test_the_verified_subject_is_passed_on_and_cannot_be_forged(gale, origin, staff):
    subject = r"CN=a\0D\0AX-Admin: 1,O=Zo\C3\AB\, Ltd"
    forged = ("X-Client-Subject: CN=root", "x_client_subject: CN=root")
    for version in ("1.3", "1.2"):
        context, session = tls.client_context(version, identity=staff), None
        for resumed in (False, True):
            client = gale.connect_tls(context, "staff.test", session=session)
            seen = forwarded(client, origin, get("staff.test", *forged))
            assert (seen["X-Client-Subject"], seen["x_client_subject"]) == (subject, None)
            assert client.socket.session.session_reused == resumed
            session = client.socket.session.session
    for client in (gale.connect(), gale.connect_tls()):
        sent = request("POST", "/", CHUNKED, *forged) + chunked("x", trailers=forged)
        seen = forwarded(client, origin, sent)
        assert "root" not in str(seen.headers + seen.trailers)


def test_no_other_way_leads_to_a_site_that_demands_a_certificate(gale, origin, staff):
    for version in ("1.3", "1.2"):
        for name, identity in (("staff.test", None), ("partners.test", staff)):
            with pytest.raises(ssl.SSLError, match="alert"):
                gale.connect_tls(tls.client_context(version, identity=identity), name).receive()
    context = tls.client_context(identity=staff)
    for name, host in ((SITE, "staff.test"), (None, "staff.test"), ("staff.test", "partners.test")):
        assert gale.connect_tls(context, name).ask(get(host)).status == 421
    assert gale.connect().ask(get("staff.test")).status == 403
    anonymous = tls.client_context()
    session = ticket(gale, origin, anonymous)
    with pytest.raises(ssl.SSLError, match="certificate required"):
        gale.connect_tls(anonymous, "staff.test", session=session).receive()
    assert len(origin.requests) == 1


def test_nothing_is_cached_for_a_site_that_demands_a_certificate(gale, origin):
    gale.serve_tls(origin, f"cache 1; tls_client_ca {tls.authority('Staff').root};")
    shared = (f"{FRESH}, public",)
    for name in ("a.test", "b.test"):
        client = gale.connect_tls(tls.client_context(identity=tls.authority("Staff").issue(name)))
        assert fetched(client, origin, answer=shared, body=name).body == name.encode()
    gale.reload(gale.config.read_text().replace("tls_client_ca", "# "))
    assert fetched(gale.connect_tls(), origin, answer=shared, body="open").body == b"open"


def test_each_scheme_has_its_own_responses_and_a_certificate_guards_both(gale, origin):
    gale.serve_tls(origin, "cache 1;")
    clients = {b"plain": gale.connect(), b"secure": gale.connect_tls()}
    for body, client in clients.items():
        fetched(client, origin, body=body)
    for body, client in clients.items():
        assert hit(client).body == body
    gale.reload(gale.config.read_text() + f"tls_client_ca {tls.authority('Staff').root};")
    assert [client.ask(request()).status for client in clients.values()] == [403, 421]


def test_at_the_limit_a_new_handshake_takes_the_place_of_the_longest_stalled(gale, origin):
    gale.serve_tls(origin, "client_header_timeout 10m;", parameters="tls_handshakes=1")
    stalled = gale.connect(port=443)
    halfway = tls.Tls(stalled.socket, tls.client_context("1.3"))
    halfway.shake()
    forwarded(gale.connect_tls(), origin)
    stalled.expect_end()
    gale.expect_failure("tls_too_many_handshakes")
    gale.wait_for("TLS handshakes pending", 0)


def test_a_handshake_that_stalls_is_charged_and_timed_out(gale, origin):
    part_of_a_hello = b"\x16\x03\x01\x00\x04\x01\x00\x02\x00"
    gale.serve_tls(origin, "client_header_timeout 10m;")
    before = gale.count("Memory used")
    for _ in range(8):
        gale.connect(port=443).send(part_of_a_hello)
    gale.wait_for("TLS handshakes pending", 8)
    eventually(lambda: gale.count("Memory used") - before > 8 * 16384, "the charge")
    gale.close_clients()
    gale.wait_for("TLS handshakes pending", 0)

    gale.reload(gale.config.read_text().replace("10m;", "1s;"))
    (client := gale.connect(port=443)).send(part_of_a_hello)
    client.expect_end()
    gale.expect_failure("tls_handshake_timeout")
    gale.wait_for("TLS handshakes pending", 0)


def test_tls_may_follow_a_proxy_header(gale, origin):
    gale.serve_tls(
        origin, "listen 444 proto=https proxy_protocol; trusted_proxies 0.0.0.0/1 128.0.0.0/1;"
    )
    client = gale.connect(port=444)
    client.send("PROXY TCP4 203.0.113.7 203.0.113.1 1234 443\r\n")
    seen = forwarded(tls.secure(client), origin)
    assert (seen["X-Forwarded-For"], seen["X-Forwarded-Proto"]) == ("203.0.113.7", "https")


def test_a_client_over_a_connection_limit_gets_a_reset_and_no_plain_text(gale, origin):
    gale.serve_tls(origin, "frang_limits { concurrent_tcp_connections 1; }")
    forwarded(gale.connect_tls(), origin)
    with pytest.raises(ConnectionResetError):
        gale.connect(port=443).socket.recv(1)
    gale.expect_failure("concurrent_tcp_connections")


def test_a_client_over_tls_connection_rate_gets_no_handshake(gale, origin):
    gale.serve_tls(origin, "frang_limits { tls_connection_rate 2/m; }")
    clients = [gale.connect_tls() for _ in range(2)]
    with pytest.raises(ConnectionError):
        gale.connect_tls()
    gale.expect_failure("tls_connection_rate")
    for client in (*clients, gale.connect()):
        forwarded(client, origin)
    assert gale.count("TLS handshakes full") == 2
