# SPDX-License-Identifier: GPL-2.0
"""The record layer: what it carries, however it is cut, and what it refuses."""

import socket
import ssl

import pytest

from kit import tls
from kit.bodies import noise
from kit.messages import request, response
from kit.origin import echo
from kit.scale import KIB, MIB, scaled
from kit.talk import answered, forwarded
from kit.tls import SUITES


def test_bodies_of_many_sizes_pass_in_each_suite(gale, origin):
    gale.serve_tls(origin.serve())
    sizes = [0, 1, 15, 16, 17, 900, 1024, 1400, 2100, 4096, 16383, 16384, 16385, 70_000]
    for suite in SUITES:
        client = gale.connect_tls(tls.client_context(*suite))
        for size in (*sizes, scaled(2 * MIB, debug_kernel=200 * KIB)):
            body = noise(size)
            assert client.ask(request("PUT", "/", body=body)).body == b"/" + body, (suite, size)
    assert origin.requests[0]["X-Forwarded-Proto"] == "https"
    assert gale.failures() == {}


def test_records_may_be_cut_anywhere(gale, origin, quick_acks):
    gale.serve_tls(origin.serve())
    for suite in SUITES[:2]:
        wire = gale.connect(port=443)
        client = type(wire)(tls.Tls(wire.socket, tls.client_context(*suite)))

        def trickle(data, wire=wire, step=1):
            wire.send_apart(*(data[at : at + step] for at in range(0, len(data), step)))

        client.socket.shake(lambda data: trickle(data, step=3))
        trickle(client.socket.seal(request("GET", "/a")))
        assert client.read_response().body == b"/a"
        # More pieces than the cipher takes at once, and records that share a segment.
        body = noise(20 * KIB)
        trickle(client.socket.seal(request("PUT", "/b", body=body)), step=331)
        assert client.read_response().body == b"/b" + body
        wire.send(*(client.socket.seal(bytes([byte])) for byte in request("GET", "/c" * 100)))
        assert client.read_response().body == b"/c" * 100


def test_a_request_may_share_a_segment_with_finished_and_a_fin(gale, origin):
    gale.serve_tls(origin.serve())
    client = gale.connect(port=443)
    client.socket = tls.Tls(client.socket, tls.client_context("1.3"))
    client.socket.shake()
    client.send(request("GET", "/early"))
    client.socket.raw.shutdown(socket.SHUT_WR)
    assert client.read_response().body == b"/early"
    client.expect_fin()


def test_the_first_records_fit_a_segment_and_later_ones_are_full(gale, origin):
    gale.serve_tls(origin, "tls_tickets off;")
    client = gale.connect_tls()
    client.socket.received.clear()
    answered(client, origin, response(200, body=noise(300 * KIB)))
    assert client.read_response().body == noise(300 * KIB)
    sizes = [len(record) for record in tls.records(client.socket.received)]
    assert max(sizes[:10]) <= 1400
    assert max(sizes) == 5 + 16384 + 1 + 16


def test_keys_are_replaced_both_ways_before_their_limit(gale, origin):
    gale.serve_tls(origin.serve(echo), parameters="tls_key_records=4")
    client = gale.connect_tls()
    for number in range(6):
        body = noise(50 * KIB + number)
        assert client.ask(request("PUT", "/", body=body)).body == b"/" + body
    assert gale.count("TLS key updates") >= 12
    assert gale.failures() == {}


def flipped(record, at):
    return record[:at] + bytes([record[at] ^ 1]) + record[at:][1:]


@pytest.mark.parametrize("suite", SUITES[::3] + SUITES[1:2], ids=str)
def test_a_bad_record_gets_its_alert_and_a_close(gale, origin, suite):
    gale.serve_tls(origin)
    faults = [
        ("bad record mac", lambda record: flipped(record, 20)),
        ("bad record mac", lambda record: flipped(record, -1)),
        ("bad record mac", lambda record: b"\x17\x03\x03\x00\x03abc"),
        ("record overflow", lambda record: b"\x17\x03\x03\x48\x01"),
        ("unexpected message", lambda record: b"\x14\x03\x03\x00\x01\x01"),
        ("unexpected message", lambda record: request()),
    ]
    for alert, spoil in faults:
        client = gale.connect_tls(tls.client_context(*suite))
        client.socket.raw.sendall(spoil(client.socket.seal(request())))
        with pytest.raises(ssl.SSLError, match=alert):
            client.receive()
        assert client.socket.raw.recv(1) == b""
    gale.expect_failure("tls_bad_record", len(faults))
    assert origin.silent()


def test_a_replayed_record_is_refused(gale, origin):
    gale.serve_tls(origin.serve())
    client = gale.connect_tls()
    client.socket.raw.sendall(record := client.socket.seal(request()))
    assert client.read_response().status == 200
    client.socket.raw.sendall(record)
    with pytest.raises(ssl.SSLError, match="bad record mac"):
        client.receive()
    assert len(origin.requests) == 1


def test_close_notify_ends_a_connection_but_not_a_response_that_was_cut(gale, origin):
    gale.serve_tls(origin, "keepalive_timeout 300ms;")
    idle = gale.connect_tls()
    forwarded(idle, origin)
    idle.expect_fin()

    for ending, leave in (("fin", "close"), ("reset", "reset")):
        client = gale.connect_tls()
        client.send("GET / HTTP/1.0\r\n\r\n")
        server = origin.read_request().peer
        server.send(response(200), "some")
        assert client.read_head().status == 200
        assert client.read(4) == b"some"
        getattr(server, leave)()
        assert client.read_to_end() == (b"", ending)


def test_plain_http_gets_a_400_that_says_so(gale, origin):
    gale.serve_tls(origin)
    client = gale.connect(port=443)
    client.send(request())
    assert b"HTTPS" in gale.expect_error(client, 400, "plain_http").body
    client.expect_fin()
