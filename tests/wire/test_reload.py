# SPDX-License-Identifier: GPL-2.0
"""A reload changes everything or nothing, and loses nothing that is under way."""

import os
import re
import signal
import threading

import pytest

from kit.bodies import noise
from kit.messages import CHUNKED, chunk, request, response
from kit.proxy import URL
from kit.scale import KIB, eventually, patience, scaled
from kit.sites import answering, get, text_of
from kit.talk import WEBSOCKET, answered, forwarded, tunnel
from lab.gale import STATE
from lab.guest import GUEST, GUEST6, GuestError
from lab.host import background


def server_files(guest):
    return sorted(guest.busybox("cd /proc/gale/servers; ls -d * */* 2>&-", check=False).split())


def test_an_idle_client_about_to_post_meets_the_new_configuration(gale, origin, new_origin):
    gale.serve(origin)
    idle, halfway, websocket, other = gale.connect(), gale.connect(), gale.connect(), new_origin()
    server = tunnel(websocket, origin)
    forwarded(idle, origin)
    halfway.send(get()[:10])

    gale.reload(f"listen 80; server {other.endpoint}; hdr_via new;")
    seen = forwarded(idle, other, request("POST", body="data"))
    assert (seen["Via"], seen.body) == ("1.1 new", b"data")
    forwarded(halfway, other, get()[10:])
    websocket.send("ping")
    server.send(server.read(4))
    assert websocket.read(4) == b"ping"
    assert gale.failures() == {}
    assert f"reloaded with {gale.config}" in gale.log()


def test_a_refused_reload_changes_nothing(gale, guest, origin, new_origin, stack):
    stack.enter_context(guest.start("socat TCP-LISTEN:8099 STDOUT"))
    guest.wait_for_listener(8099)
    gale.serve(origin, server="conns_n=1")
    client, other = gale.connect(), new_origin()
    server, files = forwarded(client, origin).peer, server_files(guest)
    for code in range(500, 505):
        gale.config.with_name(f"page{code}").write_bytes(bytes(1000 * KIB))
    new = f"""listen {GUEST}:80; listen 81; hdr_via new; server {other.endpoint} conns_n=1;
        srv_group more {{ server {other.endpoint} conns_n=1; }}\n"""
    pages = "".join(f"response_body {code} page{code};" for code in range(500, 505))
    for fault, cause in (
        ("nonsense;", r":3:1: .*nonsense"),
        ("proxy_pass missing;", r":3:\d+: .*missing"),
        ("include gale.conf;", r":3:\d+: .*(cycle|itself)"),
        ("http_chain { -> a; } http_chain a { -> b; } http_chain b { -> a; }", r":3:\d+: .*cycle"),
        ("req_hdr_set Content-Length 0;", r":3:\d+: .*Content-Length"),
        ('resp_hdr_add X-A "1\\r\\nX-B: 2";', r":3:\d+: "),
        ("listen 8099;", r":3:\d+: .*8099.*in use"),
        ("listen 203.0.113.1:82;", r":3:\d+: .*no such address"),
        (f"memory_limit 8m; {pages}", r": .*memory_limit"),
    ):
        with pytest.raises(GuestError):
            gale.reload(new + fault)
        assert re.match(f"{gale.config}{cause}", guest.read("/proc/gale/error")), fault
        seen = forwarded(gale.connect(GUEST6), origin)
        assert (seen.peer, seen["Via"]) == (server, "1.1 gale")
        assert gale.refuses(port=81)
    assert (gale.state(), server_files(guest)) == ("start", files)
    assert gale.count("Server connection attempts") == 1

    gale.reload(new)
    assert guest.read("/proc/gale/error") == ""
    forwarded(client, other)


def test_connections_and_counters_carry_over(gale, guest, origin):
    def listeners():
        return guest.busybox("awk '$4 == \"0A\" { print $2, $10 }' /proc/net/tcp /proc/net/tcp6")

    gale.serve(origin, server="conns_n=1")
    client = gale.connect()
    server, before = forwarded(client, origin).peer, listeners()
    gale.reload(f"listen 80; server {origin.endpoint} conns_n=1 weight=7; req_hdr_set X-New 1;")
    seen = forwarded(client, origin)
    assert (seen.peer, seen["X-New"]) == (server, "1")
    assert listeners() == before != ""
    assert gale.server(origin.endpoint)["Responses 2xx"] == "2"
    assert gale.count("Client messages received") == 2
    assert gale.count("Server connection attempts") == 1


def test_a_reload_resizes_a_pool(gale, origin):
    gale.serve(origin, server="conns_n=1")
    for count in (4, 2):
        gale.reload(f"listen 80; server {origin.endpoint} conns_n={count};")
        gale.wait_for("Server connections active", count)
        forwarded(gale.connect(), origin)


@pytest.mark.parametrize("check", ["health up;", "server_failover_http 500 1 1h;"])
def test_a_server_that_is_down_stays_down(gale, new_origin, check):
    sick = new_origin().serve(lambda seen: seen.respond(500))
    servers = f"server {sick.endpoint}; server {answering(new_origin(), 'well').endpoint};"
    text = f"listen 80; {servers} {check} health_check up {{ fall 1; timeout 1m; interval 1h; }}"
    gale.load(text)
    client = gale.connect()
    eventually(lambda: client.ask(get()) and gale.server(sick.endpoint)["State"] == "down", "down")

    # The new check alone would take long to fail.
    gale.reload(text.replace("fall 1;", "fall 1000;"))
    assert gale.server(sick.endpoint)["State"] == "down"
    assert {text_of(client) for _ in range(6)} == {"well"}


def test_a_server_that_only_a_removed_check_kept_down_comes_back(gale, origin):
    gale.serve(origin, "health up; health_check up { fall 1; timeout 1m; interval 1h; }")
    origin.read_request().respond(500)
    eventually(lambda: gale.server(origin.endpoint)["State"] == "down", "the verdict")
    gale.reload(f"listen 80; server {origin.endpoint};")
    assert gale.server(origin.endpoint)["State"] == "up"


def test_a_listener_moves_between_one_address_and_all(gale):
    gale.load("listen 80; return 200 ok;")
    client = gale.connect()
    for addresses in ([GUEST], [""], ["0.0.0.0"], [GUEST, f"[{GUEST6}]"], [""]):
        lines = "".join(f"listen {address}{':' * bool(address)}80;" for address in addresses)
        gale.reload(f"{lines} return 200 ok;")
        assert text_of(client) == text_of(gale.connect()) == "ok"
        assert gale.refuses(GUEST6) == (addresses in ([GUEST], ["0.0.0.0"]))


@pytest.mark.parametrize("rules", ["", "req_hdr_set X-A 1;"], ids=["plain", "with rules"])
def test_the_clients_of_a_removed_listener_get_one_more_response(gale, origin, rules):
    gale.serve(origin, f"listen 81; {rules}")
    client = gale.connect(port=81)
    forwarded(client, origin)
    gale.reload(f"listen 80; server {origin.endpoint}; {rules}")
    assert gale.refuses(port=81)
    client.send(get())
    origin.read_request().respond()
    assert client.read_response()["Connection"] == "close"
    client.expect_fin()


def test_exchanges_finish_under_the_configuration_they_began_with(gale, origin):
    page = gale.config.with_name("page.txt")
    page.write_text("old page")
    gale.serve(origin, "resp_hdr_set X-Age old; response_body 502 page.txt;")
    waiting, retried, failing, uploading, websocket = (gale.connect() for _ in range(5))
    server = tunnel(websocket, origin)
    held = []
    for client in (waiting, retried, failing):
        client.send(get())
        held.append(origin.read_request())
    uploading.send(request("PUT", body="data")[:-2])
    upload = origin.read_head()

    page.write_text("new page")
    for _ in range(2):
        gale.reload("""listen 80; return 200 new; resp_hdr_set X-Age new;
            response_body 502 page.txt; client_ws_timeout 1ms; client_body_timeout 1ms;""")
    assert text_of(gale.connect()) == "new"
    assert websocket.silent()
    uploading.send("ta")
    assert upload.peer.read_body(upload) == b"data"
    upload.respond(200, "Connection: close")
    held[0].respond(200, "Connection: close")
    held[1].peer.close()
    origin.read_request().respond()
    held[2].peer.send("nonsense\r\n\r\n")
    for client, body in (
        (waiting, "ok"),
        (retried, "ok"),
        (uploading, "ok"),
        (failing, "old page"),
    ):
        reply = client.read_response()
        assert (reply.body.decode(), reply["X-Age"]) == (body, "old")
        assert client.ask(get())["X-Age"] == "new"
    server.send("still here")
    assert websocket.read(10) == b"still here"


@pytest.mark.parametrize("removed", ["server", "group"])
def test_what_is_removed_drains(gale, guest, origin, new_origin, removed):
    other, gate = answering(new_origin(), "other"), threading.Event()
    origin.serve(lambda seen: gate.wait() and seen.respond())
    gale.serve(origin, server="conns_n=2 max_conns=2")
    clients = [gale.connect() for _ in range(3)]
    for client in clients:
        client.send(get())
    eventually(lambda: len(origin.requests) == 2, "two requests to arrive")
    eventually(lambda: gale.server(origin.endpoint)["Waiting requests"] == "1", "one to wait")

    name = "default" if removed == "server" else "next"
    gale.reload(f"listen 80; srv_group {name} {{ server {other.endpoint}; }} proxy_pass {name};")
    assert server_files(guest) == [name, f"{name}/{other.endpoint}"]
    assert text_of(gale.connect()) == "other"
    gate.set()
    bodies = sorted(client.read_response().body for client in clients)
    assert bodies in ([b"ok"] * 3, [b"ok", b"ok", b"other"])
    eventually(lambda: all(peer.socket.fileno() < 0 for peer in origin.peers), "the closes")
    assert len(origin.requests) == bodies.count(b"ok")


def test_a_removed_server_is_no_longer_dialled_or_checked(gale, origin):
    check = "health up; health_check up { interval 20ms; timeout 1m; }"
    gale.serve(answering(origin, "ok"), check, server="conns_n=2")
    eventually(lambda: len(origin.requests) > 2, "health checks")
    gale.reload("listen 80; return 200 ok;")
    gale.wait_for("Server connections active", 0)
    before, client = gale.perfstat(), gale.connect()
    assert client.silent()
    for label in ("Server connection attempts", "Server messages sent"):
        assert gale.count(label) == before[label]


def test_a_group_may_return_while_its_namesake_drains(gale, client, origin):
    client.send(get())
    held, text = origin.read_request(), gale.config.read_text()
    gale.reload("listen 80; return 503;")
    gale.reload(text)
    held.respond()
    assert client.read_response().status == 200
    held.peer.expect_fin()
    forwarded(client, origin)
    assert gale.server(origin.endpoint)["Responses 2xx"] == "1"


def test_stop_waits_for_a_download_and_a_tunnel_of_an_earlier_configuration(gale, guest, origin):
    gale.serve(origin)
    idle, download, websocket = (gale.connect() for _ in range(3))
    server = tunnel(websocket, origin)
    source = answered(download, origin, response(body="data")[:-2])
    reply = download.read_head()
    gale.reload("listen 80; return 503; grace_shutdown_time 10m;")

    stopping = guest.start(f"echo stop >{STATE}")
    idle.expect_fin()
    assert gale.refuses()
    source.send("ta")
    assert download.read_body(reply) == b"data"
    download.close()
    server.send("last")
    assert not stopping.status()
    server.close()
    assert websocket.read_to_end() == (b"last", "fin")
    websocket.close()
    stopping.wait()
    assert (gale.state(), gale.failures(), server_files(guest)) == ("stop", {}, [])


def test_reloads_under_load_lose_nothing(gale, guest, nginx, origin, stack, tmp_path):
    """FULL=1 makes it 200 reloads."""
    reloads = 200 if os.environ.get("FULL") else scaled(24, debug_kernel=6)

    def configuration(number):
        return f"""listen 80; listen {8000 + number % 2};
            srv_group site{number // 3} {{ server {nginx.endpoint} weight={1 + number % 9}; }}
            srv_group streams{number // 2} {{ server {origin.endpoint}; }}
            health_check up {{ timeout 1m; }}
            srv_group checked {{ server {nginx.endpoint} conns_n={1 + number % 3}; health up; }}
            vhost default {{
                proxy_pass site{number // 3};
                resp_hdr_set X-Number {number};
                location eq /stream {{ proxy_pass streams{number // 2}; }}
            }}"""

    gale.load(configuration(0))
    websocket, download, prober = (gale.connect() for _ in range(3))
    websocket.send(get("/stream", *WEBSOCKET))
    server = origin.read_request().peer
    server.send(response(101, *WEBSOCKET))
    assert websocket.read_response().status == 101
    download.send(get("/stream"))
    source = origin.read_request().peer
    source.send(response(200, CHUNKED))
    pieces = download.body_pieces(download.read_head())

    command = ["wrk", "-t1", f"-c{scaled(32, debug_kernel=4)}", "-d1h", "--timeout=60", URL]
    # Without pauses the debug kernel has little time left for the reloads.
    (pace := tmp_path / "pace.lua").write_text("function delay() return 200 end")
    command += scaled([], debug_kernel=["-s", pace])
    load = stack.enter_context(background("sh", "-c", f'exec "$@" >{tmp_path}/out', "sh", *command))
    eventually(lambda: gale.count("Server messages received") > 50, "load")
    for number in range(1, reloads + 1):
        data = b"%08d" % number + noise(16 * KIB)
        source.send(chunk(data))
        websocket.send(data[:8])
        gale.reload(configuration(number))
        assert prober.ask(get())["X-Number"] == str(number)
        server.send(server.read(8))
        assert websocket.read(8) == data[:8]
        received = b""
        while len(received) < len(data):
            received += next(pieces)
        assert received == data
    assert gale.failures().keys() <= {"requeued"}
    load.send_signal(signal.SIGINT)
    load.wait(patience())
    print(report := (tmp_path / "out").read_text())
    assert not re.search("Socket errors|Non-2xx", report)
    assert int(re.search(r"(\d+) requests in", report)[1]) > reloads
    source.send(chunk(b""))
    assert list(pieces) == []


def test_reloads_do_not_add_up_in_memory(gale, guest, origin):
    gale.config.with_name("large").write_bytes(bytes(500 * KIB))
    gale.serve(origin, "response_body 503 large;")
    idle = gale.connect()
    forwarded(idle, origin)
    before = gale.count("Memory used")
    guest.busybox(f"for each in 1 2 3 4 5; do echo start >{STATE} || exit; done")
    eventually(lambda: gale.count("Memory used") < before + 250 * KIB, "old files to be freed")
