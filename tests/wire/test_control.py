# SPDX-License-Identifier: GPL-2.0
"""Loading, stopping, starting and unloading, and what the operator is told."""

import re

import pytest

from kit.messages import CHUNKED, request, response
from kit.proxy import REASONS, URL
from kit.scale import eventually, scaled
from kit.talk import answered, forwarded, tunnel
from lab.gale import STATE
from lab.guest import HOST, GuestError
from lab.host import ROOT
from lab.programs import wrk

SERVER = f"server {HOST}:9000;"

# A file, the line that is blamed, and a word of the cause.
BAD_FILES = [
    (f"listen 80;\n{SERVER}\nkeepalive_timeot 5;", 3, "keepalive_timeout"),
    (f"listen 80;\n\nlisten 70000;\n{SERVER}", 3, "70000"),
    ("listen 80;\nserver 192.0.2.999:80;", 2, "192.0.2.999"),
    (f"{SERVER}\nkeepalive_timeout soon;", 2, "soon"),
    (f"listen 80;\nserver {HOST}:9000 cons_n=4;", 2, "cons_n"),
    (f"{SERVER}\nlisten 80", 2, ";"),
    (f"{SERVER}\ninclude /no/such/file;", 2, "/no/such/file"),
    (f"{SERVER}\nlisten 80;\nlisten 203.0.113.1:81;", 3, "203.0.113.1"),
]


def assert_nothing_left(gale):
    assert not gale.loaded()
    assert gale.guest.busybox("ls -d /proc/gale /proc/sys/net/gale 2>&-", check=False) == ""
    assert gale.refuses()


def test_the_sample_configuration_serves(gale, guest, nginx, stack):
    sample = ROOT / "etc/gale.conf"
    port = int(re.search(r"^server 127\.0\.0\.1:(\d+)", sample.read_text(), re.MULTILINE)[1])
    stack.enter_context(guest.start(f"socat TCP-LISTEN:{port},fork,reuseaddr TCP:{nginx.endpoint}"))
    guest.wait_for_listener(port)
    gale.load(sample.read_text())
    assert gale.connect().ask(request()).body == b"ok\n"


def test_the_default_file_is_in_etc(gale, guest, origin, stack):
    guest.busybox(f"mkdir -p /etc/gale; echo 'server {origin.endpoint};' >/etc/gale/gale.conf")
    stack.callback(guest.busybox, "rm -r /etc/gale")
    guest.busybox("insmod /gale.ko")
    forwarded(gale.connect(), origin)


@pytest.mark.parametrize(("text", "line", "cause"), BAD_FILES, ids=[case[2] for case in BAD_FILES])
def test_a_bad_file_fails_the_insmod_and_leaves_nothing(gale, text, line, cause):
    with pytest.raises(GuestError):
        gale.load(text)
    expected = rf"{re.escape(str(gale.config))}:{line}:\d+: .*{re.escape(cause)}"
    assert [entry for entry in gale.log() if re.match(expected, entry)], gale.log()
    assert_nothing_left(gale)


def test_a_missing_file_fails_the_insmod(gale):
    with pytest.raises(GuestError):
        gale.insmod("/no/such/file")
    assert [entry for entry in gale.log() if entry.startswith("/no/such/file")]
    assert_nothing_left(gale)


def test_a_port_in_use_fails_the_insmod(gale, guest, stack):
    stack.enter_context(guest.start("socat TCP-LISTEN:8099 STDOUT"))
    guest.wait_for_listener(8099)
    with pytest.raises(GuestError):
        gale.load(f"listen 80;\nlisten 8099;\n{SERVER}")
    assert [entry for entry in gale.log() if re.search(r"gale\.conf:2:\d+: .*8099", entry)]
    assert_nothing_left(gale)


def test_stop_and_start_read_the_file_again(gale, origin, new_origin):
    gale.serve(origin, server="conns_n=1")
    assert gale.state() == "start"
    server = forwarded(gale.connect(), origin, request("GET", "/", "Connection: close")).peer
    gale.close_clients()
    for _ in range(2):
        gale.set_state("stop")
        assert gale.state() == "stop"
    assert gale.refuses()
    server.expect_end()

    other = new_origin()
    gale.config.write_text(f"listen 81; server {other.endpoint};")
    gale.set_state("start")
    assert gale.state() == "start"
    forwarded(gale.connect(port=81), other)
    assert gale.refuses()
    assert gale.count("Client messages received") == 2


def test_a_failed_start_says_why_and_can_be_repeated(gale, guest, origin):
    gale.serve(origin)
    assert guest.read("/proc/gale/error").strip() == ""
    good = gale.config.read_text()
    gale.set_state("stop")
    gale.config.write_text("listen 80;\n  nonsense;")
    with pytest.raises(GuestError):
        gale.set_state("start")
    assert re.match(rf"{gale.config}:2:3: .*nonsense", guest.read("/proc/gale/error"))
    assert gale.state() == "stop"

    gale.config.write_text(good)
    gale.set_state("start")
    assert guest.read("/proc/gale/error").strip() == ""
    forwarded(gale.connect(), origin)


def test_an_unknown_state_is_refused(gale, client, origin):
    for word in ("halt", "stopp", "stop" * 100):
        with pytest.raises(GuestError):
            gale.set_state(word)
    assert gale.state() == "start"
    forwarded(client, origin)


def test_stop_drains_by_closing_after_the_next_reply(gale, guest, origin):
    gale.serve(origin, "grace_shutdown_time 10m;")
    busy, idle = gale.connect(), gale.connect()
    forwarded(idle, origin)
    busy.send(request())
    held = origin.read_request()

    stopping = guest.start(f"echo stop >{STATE}")
    eventually(gale.refuses, "the listener to close")
    idle.send(request("POST", body="just then"))
    origin.read_request().respond()
    assert not stopping.status()
    held.respond()
    for client in (idle, busy):
        reply = client.read_response()
        assert (reply.body, reply["Connection"]) == (b"ok", "close")
        client.expect_fin()
        client.close()
    stopping.wait()


@pytest.mark.parametrize("how", ["stop", "rmmod"])
def test_the_end_reaches_connections_in_every_state(gale, origin, how):
    gale.serve(origin, f"grace_shutdown_time {'300ms' if how == 'stop' else '10m'};")
    clients = idle, in_head, uploading, waiting, streaming, tunnelled = [
        gale.connect() for _ in range(6)
    ]
    forwarded(idle, origin)
    in_head.send("GET /")
    uploading.send(request("PUT", body="data")[:-1])
    origin.read_head().peer.read(3)
    waiting.send(request())
    origin.read_request()
    answered(streaming, origin, "HTTP/1.0 200 OK\r\n\r\n")
    stream = streaming.read_head()
    tunnel(tunnelled, origin)

    if how == "stop":
        gale.set_state("stop")
        counts = gale.perfstat()
        assert [label for label in counts if label.endswith("active") and counts[label]] == []
    else:
        gale.unload()
        assert_nothing_left(gale)
    with pytest.raises((EOFError, ConnectionResetError)):
        streaming.read_body(stream)
    for peer in (*clients, *origin.peers):
        assert b" 200 " not in peer.read_to_end()[0]


def test_rmmod_under_load(gale, nginx, meanwhile):
    (nginx.root / "big").write_bytes(bytes(300_000))
    for server in ("", "conns_n=2", "max_conns=3"):
        gale.serve(nginx, server=server)
        loads = [
            meanwhile(wrk, URL, scaled(128, debug_kernel=16), 2),
            meanwhile(wrk, f"{URL}/big", 4, 2),
            meanwhile(wrk, URL, 8, 2, "-H", "Connection: close"),
        ]
        eventually(lambda: gale.count("Server messages received") > 20, "load")
        gale.unload()
        assert_nothing_left(gale)
        for load in loads:
            load.exception()


def test_perfstat_and_the_servers_file_count_an_exchange(gale, guest, origin):
    gale.serve(origin, server="conns_n=1")
    client, sent, answer = gale.connect(), request(), response(404, CHUNKED) + b"0\r\n\r\n"
    client.send(sent)
    server = origin.read_request().peer
    assert gale.server(origin.endpoint)["Connection 000 queue size"] == "1"
    assert client.silent(0.1)
    server.send(answer)
    client.read_response()
    gale.wait_until_idle()

    counts = gale.perfstat()
    assert len(counts) == len(guest.read("/proc/gale/perfstat").splitlines())
    assert {f"Failures {name}" for name in REASONS} <= counts.keys()
    for side in ("Client", "Server"):
        assert (counts[f"{side} messages received"], counts[f"{side} connections active"]) == (1, 1)
    assert (counts["Client RX bytes"], counts["Server RX bytes"]) == (len(sent), len(answer))
    assert counts["Server TX bytes"] > len(sent)
    assert counts["Client TX bytes"] > len(answer)
    assert counts["Memory in sockets"] <= counts["Memory used"] < counts["Memory limit"]
    assert 80_000 < counts["Response time 50%"] <= counts["Response time 99%"]

    lines = gale.server(origin.endpoint)
    assert (lines["State"], lines["Connections"], lines["Waiting requests"]) == ("up", "1", "0")
    assert [lines[f"Responses {kind}xx"] for kind in range(1, 6)] == ["0", "0", "0", "1", "0"]
    assert lines["Connection 000 queue size"] == "0"
