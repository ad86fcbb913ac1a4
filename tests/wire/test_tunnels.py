# SPDX-License-Identifier: GPL-2.0
"""WebSocket, and any other protocol behind a 101."""

import pytest
from websockets.sync.client import connect
from websockets.sync.server import serve

from kit.bodies import noise
from kit.messages import request
from kit.scale import KIB, MIB, patience, scaled
from kit.talk import SWITCH, WEBSOCKET, answered, forwarded, tunnel
from lab.guest import GUEST, HOST


def test_bytes_behind_the_heads_belong_to_the_tunnel(gale, client, origin):
    client.send(request("GET", "/chat", *WEBSOCKET), "early")
    seen = origin.read_request()
    assert (seen["Connection"].lower(), seen["Upgrade"]) == ("upgrade", "websocket")
    assert seen.peer.silent()

    seen.peer.send(SWITCH, b"\x81\x02hi")
    reply = client.read_response()
    assert reply.status == 101
    assert (reply["Connection"].lower(), reply["Upgrade"]) == ("upgrade", "websocket")
    assert client.read(4) == b"\x81\x02hi"
    assert seen.peer.read(5) == b"early"
    assert gale.count("Tunnels opened") == 1


def test_a_declined_upgrade_leaves_http_in_force(gale, client, origin):
    client.send(request("GET", "/", *WEBSOCKET), request("G@T"))
    seen = origin.read_request()
    seen.respond(426)
    assert client.read_response().status == 426
    gale.expect_error(client, 400, "bad_method")
    assert origin.silent()


def test_an_unasked_switch_gives_502(gale, client, origin):
    answered(client, origin, SWITCH, "raw").expect_end()
    gale.expect_error(client, 502, "bad_upgrade")


def test_an_upgrade_to_h2c_is_not_offered_to_the_server(client, origin):
    sent = request("GET", "/", "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c")
    assert forwarded(client, origin, sent)["Upgrade"] is None


def test_a_tunnel_carries_bulk_both_ways_at_once(client, origin, meanwhile):
    server = tunnel(client, origin)
    data = noise(scaled(16 * MIB, debug_kernel=MIB))
    meanwhile(client.send, data)
    meanwhile(server.send, data[::-1])
    assert server.read(len(data)) == data
    assert client.read(len(data)) == data[::-1]


def test_a_clients_fin_passes_and_the_other_way_stays_open(gale, client, origin):
    server = tunnel(client, origin)
    client.send("last")
    client.finish()
    assert server.read_to_end() == (b"last", "fin")
    server.send("goodbye")
    server.close()
    assert client.read_to_end() == (b"goodbye", "fin")
    gale.wait_until_idle()
    assert gale.failures() == {}


@pytest.mark.parametrize("side", ["client", "server"])
def test_a_reset_ends_both_sides(gale, client, origin, side):
    server = tunnel(client, origin)
    leaving, staying = (client, server) if side == "client" else (server, client)
    leaving.reset()
    staying.expect_end()
    gale.wait_until_idle()


def test_real_websocket_peers_talk(gale, meanwhile):
    def echo(websocket):
        for message in websocket:
            websocket.send(message)

    with serve(echo, HOST, 0, compression=None) as server:
        meanwhile(server.serve_forever)
        gale.load(f"listen 80; server {HOST}:{server.socket.getsockname()[1]};")
        with connect(f"ws://{GUEST}/", sock=gale.connect().socket) as websocket:
            for message in ("hello", noise(300 * KIB), ""):
                websocket.send(message)
                assert websocket.recv(patience()) == message
        assert websocket.close_code == 1000
