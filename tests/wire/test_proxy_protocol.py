# SPDX-License-Identifier: GPL-2.0
"""The PROXY protocol, from peers and towards servers."""

import struct
from ipaddress import ip_address

import pytest

from kit.messages import request
from kit.scale import eventually
from kit.sites import get
from kit.talk import forwarded
from lab.guest import GUEST, GUEST6, HOST, HOST6, OTHER_HOSTS

SIGNATURE = b"\r\n\r\n\0\r\nQUIT\n"
FAR, FRONT = ("203.0.113.9", 4711), ("198.51.100.1", 443)
LISTENER = f"listen 81 proxy_protocol; trusted_proxies {HOST};"


def v1(source=None, destination=None):
    if not source:
        return b"PROXY UNKNOWN\r\n"
    family = ip_address(source[0]).version
    words = (f"PROXY TCP{family}", source[0], destination[0], source[1], destination[1])
    return " ".join(map(str, words)).encode() + b"\r\n"


def v2(source=None, destination=None, extension=b""):
    if not source:
        return SIGNATURE + b"\x20\0\0\0"
    addresses = ip_address(source[0]).packed + ip_address(destination[0]).packed
    body = addresses + struct.pack("!HH", source[1], destination[1]) + extension
    family = 0x11 if len(addresses) == 8 else 0x21
    return SIGNATURE + struct.pack("!BBH", 0x21, family, len(body)) + body


def ends(client):
    return client.socket.getsockname(), client.socket.getpeername()


def introduced(origin, header):
    """The next request, which must come behind this header at a connection's start."""
    peer = origin.next_speaker()
    assert peer.read(len(header)) == header
    return peer.read_request()


def ask_anew(client, origin, header, sent=None):
    client.send(sent or get())
    seen = introduced(origin, header)
    seen.respond()
    assert client.read_response().status == 200
    return seen.peer


def test_a_trusted_peer_names_the_client(gale, origin):
    gale.serve(origin, f"{LISTENER} req_hdr_set X-Client $remote_addr;")
    six = ("2001:db8:9::1", 1), ("2001:db8:9::2", 2)
    for header, address in (
        (v1(FAR, FRONT), FAR[0]),
        (v2(FAR, FRONT), FAR[0]),
        (v2(FAR, FRONT, b"\xea\x0b\xb8" + bytes(3000)), FAR[0]),
        (v1(*six), six[0][0]),
        (v2(*six), six[0][0]),
        (v1(), HOST),
        (v2(), HOST),
    ):
        client = gale.connect(port=81)
        for sent in (header + get(), get()):
            seen = forwarded(client, origin, sent)
            assert seen["X-Client"] == seen["X-Forwarded-For"] == address


def test_the_named_client_does_not_inherit_its_proxys_trust(gale, origin):
    gale.serve(origin, LISTENER)
    sent = v1(FAR, FRONT) + get("/", "X-Forwarded-For: 10.0.0.1")
    assert forwarded(gale.connect(port=81), origin, sent)["X-Forwarded-For"] == FAR[0]


def test_a_header_may_come_byte_by_byte(gale, origin, quick_acks):
    gale.serve(origin, LISTENER)
    for header in (v1(FAR, FRONT), v2(FAR, FRONT)):
        client = gale.connect(port=81)
        client.send_apart(*(bytes([byte]) for byte in header))
        assert forwarded(client, origin)["X-Forwarded-For"] == FAR[0]


def test_a_bad_or_untrusted_header_reaches_no_server(gale, origin):
    gale.serve(origin, LISTENER)
    bad = (b"", b"PROXY TCP4 1.2.3.4\r\n", b"PROXY " + b"x" * 200, v2(FAR, FRONT, bytes(5000)))
    for header in bad:
        client = gale.connect(port=81)
        client.send(header, get())
        client.expect_end()
    gale.expect_failure("bad_proxy_header", len(bad))

    gale.connect(port=81, source=OTHER_HOSTS[0]).expect_end()
    gale.expect_failure("untrusted_proxy")
    assert gale.connect().ask(v1(FAR, FRONT), get()).status == 400
    assert gale.count("Server messages sent") == 0


def test_an_unfinished_header_is_not_awaited_for_ever(gale, origin):
    gale.serve(origin, f"{LISTENER} client_header_timeout 300ms;")
    leaving, stalling = gale.connect(port=81), gale.connect(port=81)
    leaving.finish()
    stalling.send("PROXY TCP4")
    for client in (leaving, stalling):
        client.expect_end()
    gale.wait_for("Client connections active", 0)


@pytest.mark.parametrize("version", [v1, v2])
def test_a_server_connection_belongs_to_the_client_that_it_names(gale, origin, version):
    gale.serve(origin, f"{LISTENER} server_proxy_protocol {version.__name__};")
    clients = [gale.connect(), gale.connect(GUEST6), gale.connect(port=81)]
    assert [ends(client)[0][0] for client in clients[:2]] == [HOST, HOST6]
    clients[2].send(v1(FAR, FRONT))
    headers = [version(*ends(clients[0])), version(*ends(clients[1])), version(FAR, FRONT)]
    servers = [ask_anew(clients[at], origin, header) for at, header in enumerate(headers)]
    for client, server in zip(clients, servers, strict=True):
        assert forwarded(client, origin).peer is server
        client.close()
        server.expect_end()


def test_a_retry_and_a_new_connection_begin_with_the_header_again(gale, origin):
    gale.serve(origin, "server_proxy_protocol; server_keepalive_timeout 0;")
    client = gale.connect()
    header = v1(*ends(client))
    ask_anew(client, origin, header)
    client.send(get("/again"))
    origin.read_request().peer.close()
    seen = introduced(origin, header)
    seen.respond()
    assert (seen.target, client.read_response().status) == ("/again", 200)
    ask_anew(client, origin, header, request("POST", body=bytes(20000)))
    seen.peer.expect_end()


def test_an_idle_clients_connection_makes_room_for_another(gale, origin):
    gale.serve(origin, "server_proxy_protocol;", server="max_conns=1")
    for client in [gale.connect(), gale.connect()] * 2:
        ask_anew(client, origin, v1(*ends(client)))


def named_by_header(origin, name, status=lambda: 200):
    def converse(peer):
        header = peer.read_line()
        while True:
            seen = peer.read_request()
            seen.respond(status() if header == "PROXY UNKNOWN" else 200, body=name)

    return origin.serve_connections(converse)


def test_a_client_does_not_stay_with_a_server_that_is_down_or_a_backup(gale, new_origin):
    statuses = [200]
    first = named_by_header(new_origin(), "first", lambda: statuses[-1])
    gale.serve(
        first,
        f"""server {named_by_header(new_origin(), "spare").endpoint} backup;
        server_proxy_protocol; health up; health_check up {{ interval 100ms; timeout 1m; }}""",
    )
    client = gale.connect()
    for status, name in ((200, b"first"), (500, b"spare"), (200, b"first")):
        statuses.append(status)
        eventually(lambda name=name: client.ask(get()).body == name, name)


def test_a_hash_still_chooses_the_server_for_each_request(gale, new_origin):
    one, two = (named_by_header(new_origin(), name) for name in ("one", "two"))
    gale.serve(one, f"server {two.endpoint}; server_proxy_protocol; sched hash uri;")
    client, requests = gale.connect(), [get(f"/{number}") for number in range(24)]
    apart = [gale.connect().ask(each).body for each in requests]
    assert set(apart) == {b"one", b"two"}
    assert [client.ask(each).body for each in requests] == apart


@pytest.mark.parametrize("version", [v1, v2])
def test_a_health_check_names_no_client(gale, origin, version):
    gale.serve(
        origin,
        f"""server_proxy_protocol {version.__name__}; health up;
        health_check up {{ request_url /up; interval 50ms; timeout 1m; fall 2; }}""",
    )
    for _ in range(2):
        seen = introduced(origin, version())
        assert seen.target == "/up"
        seen.respond(500)
        seen.peer.expect_end()
    eventually(lambda: gale.server(origin.endpoint)["State"] == "down", "the verdict")


def test_a_reload_that_asks_for_headers_gives_up_connections_without_one(gale, client, origin):
    old = forwarded(client, origin).peer
    gale.reload(gale.config.read_text() + "server_proxy_protocol;")
    old.expect_end()
    ask_anew(client, origin, v1(client.socket.getsockname(), (GUEST, 80)))
