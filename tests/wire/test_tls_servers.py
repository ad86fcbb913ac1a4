# SPDX-License-Identifier: GPL-2.0
"""TLS towards servers."""

import ssl

import pytest

from kit import tls
from kit.bodies import noise
from kit.control import wait_for_servers
from kit.messages import request, response
from kit.origin import Origin
from kit.scale import KIB, eventually
from kit.talk import forwarded

TRUST = "server_connect_timeout 60s; server_tls ca={}"


class TlsOrigin(Origin):
    def __init__(self, identity, version=None):
        super().__init__()
        self.context = tls.server_context(identity, version)
        self.names = []
        self.context.sni_callback = lambda _, name, __: self.names.append(name)

    def accept(self):
        peer = super().accept()
        peer.socket = tls.Tls(peer.socket, self.context, server_side=True)
        try:
            peer.socket.shake()
            peer.socket.sendall(b"")
            if peer.socket.has_unread():
                peer.receive()
        except ssl.SSLError:
            peer.socket = peer.socket.raw
        return peer


@pytest.fixture
def tls_origin(stack):
    def make(*arguments):
        stack.callback((origin := TlsOrigin(*arguments)).close)
        return origin

    return make


def trust(options=""):
    return f"{TRUST.format(tls.authority().root)} {options};"


@pytest.mark.parametrize("version", ["1.3", "1.2"])
def test_requests_share_a_verified_connection(gale, tls_origin, version):
    origin = tls_origin(tls.certificate("app.test"), version).serve()
    gale.serve_tls(origin, trust("name=app.test"))
    for client in (gale.connect(), gale.connect_tls()):
        for size in (0, 3, 300 * KIB):
            assert client.ask(request("PUT", "/", body=noise(size))).body == b"/" + noise(size)
    assert set(origin.names) == {"app.test"}
    assert len({id(seen.peer) for seen in origin.requests}) < len(origin.requests)
    assert gale.failures() == {}


def test_a_server_that_is_not_who_it_should_be_gets_no_request(gale, tls_origin):
    origins = {
        "hostname mismatch": (tls_origin(tls.certificate("other.test")), "name=app.test"),
        "IP address mismatch": (tls_origin(tls.certificate("app.test")), ""),
        "local issuer": (tls_origin(tls.authority("Other").issue("app.test")), "name=app.test"),
    }
    gale.load("listen 80; return 204;")
    galed = gale.start_galed()
    for cause, (origin, options) in origins.items():
        gale.reload(f"listen 80; server {origin.serve().endpoint}; {trust(options)}")

        def is_explained(cause=cause):
            assert gale.connect().ask(request()).status == 503
            return cause in galed.log()

        eventually(is_explained, cause)
        assert origin.requests == []


def test_only_close_notify_ends_a_body_that_has_no_length(gale, tls_origin):
    origin = tls_origin(tls.certificate())
    gale.serve_tls(origin, trust())
    for notifies in (True, False):
        client = gale.connect()
        client.send(request())
        server = origin.read_request().peer
        server.send(response(200), "some")
        pieces = client.body_pieces(client.read_head())
        assert next(pieces) == b"some"
        if notifies:
            server.socket.notify_close()
            assert list(pieces) == []
        else:
            server.close()
            with pytest.raises((EOFError, ConnectionResetError)):
                list(pieces)
    assert gale.failures() == {"response_cut": 1}


def test_a_reload_that_turns_tls_on_ends_the_plain_connections(gale, origin):
    gale.serve(origin)
    gale.start_galed()
    plain = forwarded(gale.connect(), origin).peer
    gale.reload(gale.config.read_text() + trust())
    plain.expect_fin()
    gale.connect().send(request())
    assert origin.next_speaker().read(1) == b"\x16"


def test_a_server_with_a_dns_name_has_to_prove_that_name(gale, zone, tls_origin):
    origin = tls_origin(tls.certificate("app.test")).serve()
    for name in ("app.test", "other.test"):
        zone.set(name, origin.address)
    gale.load(f"listen 80; server app.test.:{origin.port}; {trust()}")
    galed = gale.start_galed()
    wait_for_servers(gale, [origin])
    assert gale.connect().ask(request()).status == 200
    assert set(origin.names) == {"app.test"}
    gale.reload(f"listen 80; server other.test:{origin.port}; {trust()}")
    gale.wait_for("Server connections active", 0)
    assert gale.connect().ask(request()).status == 503
    assert "hostname mismatch" in galed.log()
