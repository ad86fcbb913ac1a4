# SPDX-License-Identifier: GPL-2.0
"""Access lists, blocks at the packet level, block_action, whitelist_mark and custom alphabets."""

import socket

import pytest

from kit import scale
from kit.messages import request
from kit.scale import eventually
from lab.guest import GUEST, HOST, OTHER_HOSTS, GuestError
from lab.host import ROOT, run

GET = request()
BLOCKS = "/proc/gale/blocks"
FILTER = "Packet filter attached"


@pytest.fixture(scope="session")
def galectl_program():
    run("make", "-s", "-C", ROOT, "build/galectl")
    return (ROOT / "build/galectl").read_bytes()


@pytest.fixture
def galectl(guest, galectl_program):
    program = guest.scratch / "galectl"
    program.write_bytes(galectl_program)
    program.chmod(0o755)
    return lambda arguments: guest.run(f"{program} {arguments}")


def blocked(gale):
    return gale.guest.read(BLOCKS).split()[::2]


def expect_dropped(gale, address, source):
    """A SYN from the source is counted, and gets no answer."""
    before = gale.count("Blocked packets dropped")
    with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as knock:
        knock.bind((source, 0))
        knock.settimeout(0.3)
        with pytest.raises(TimeoutError):
            knock.connect((address, 80))
    eventually(lambda: gale.count("Blocked packets dropped") > before, "a packet to be dropped")


def on_behalf(client, target="/"):
    return request("GET", target, f"X-Forwarded-For: {client}")


def test_the_lists_of_every_level_must_pass(gale, origin, family):
    gale.serve(
        origin.serve(),
        f"""deny {family.other};
        location prefix /inner {{ allow 0.0.0.0/0 ::/0; deny {family.one}; }}
        location prefix /only {{ allow {family.one} {family.other}; }}""",
    )
    for source, expected in (
        (family.one, [200, 403, 200]),
        (family.other, [403, 403, 403]),
        (None, [200, 200, 403]),
    ):
        client = gale.connect(family.guest, source=source)
        targets = ("/", "/inner", "/only")
        assert [client.ask(request("GET", each)).status for each in targets] == expected
    assert gale.failures() == {"denied": 5}


def test_allow_peer_looks_at_the_peer_and_deny_at_the_client(gale, origin):
    gale.serve(
        origin.serve(),
        f"""listen 81 proxy_protocol; trusted_proxies 192.0.2.0/24;
        allow_peer {HOST}; deny 10.0.0.1;""",
    )
    assert gale.connect().ask(on_behalf("10.0.0.2")).status == 200
    assert gale.connect().ask(on_behalf("10.0.0.1")).status == 403
    assert gale.connect(source=OTHER_HOSTS[0]).ask(on_behalf(HOST)).status == 403
    assert gale.connect(port=81).ask("PROXY TCP4 10.0.0.2 10.0.0.9 1 80\r\n", GET).status == 200
    assert gale.failures() == {"denied": 1, "allow_peer": 1}


def test_an_offenders_packets_are_dropped_on_gales_ports_alone(gale, origin, family):
    gale.serve(origin.serve(), "frang_limits { http_methods GET; ip_block 1h; }")
    client = family.connect()
    assert client.ask(GET).status == 200
    assert gale.count(FILTER) == 0
    assert client.ask(request("PUT")).status == 403
    client.expect_end()
    gale.wait_for(FILTER, 1)
    gale.reload(f"listen 80; server {origin.endpoint};")
    assert blocked(gale) == [family.listed]
    expect_dropped(gale, family.guest, family.twin)
    with pytest.raises(ConnectionRefusedError):
        family.connect(port=81)
    assert family.connect(family.other).ask(GET).status == 200


def test_a_block_ends_by_itself_and_takes_the_filter_along(gale, origin):
    gale.serve(origin.serve(), "frang_limits { http_uri_len 5; ip_block 1s; }")
    assert gale.connect().ask(request("GET", "/too-long")).status == 414
    assert gale.count("Blocks added") == 1
    eventually(lambda: not blocked(gale), "the block to end")
    gale.wait_for(FILTER, 0)
    assert gale.connect().ask(GET).status == 200


def test_a_trusted_proxy_is_never_blocked_for_its_clients(gale, origin):
    gale.serve(
        origin.serve(),
        f"""trusted_proxies {HOST}; block_action attack drop;
        frang_limits {{ http_uri_len 5; ip_block 1h; }}""",
    )
    proxy = gale.connect()
    assert proxy.ask(on_behalf("10.0.0.1", "/too-long")).status == 414
    assert proxy.ask(request("GET", "/too-long")).status == 414
    assert blocked(gale) == ["10.0.0.1"]
    proxy.send(on_behalf("10.0.0.1"))
    gale.expect_error(proxy, 403, "client_blocked")
    assert proxy.ask(on_behalf("10.0.0.2")).status == 200
    assert gale.connect().ask(GET).status == 200


def test_galectl_adds_lists_and_lifts_blocks(gale, origin, galectl):
    gale.serve(origin.serve(), f"trusted_proxies {HOST};")
    one = OTHER_HOSTS[0]
    galectl(f"block {one} 10m")
    galectl("block 2001:db8:5::7")
    expect_dropped(gale, GUEST, one)
    assert gale.connect().ask(on_behalf("2001:db8:5::8")).status == 403
    left = dict(line.split() for line in galectl("blocks").splitlines())
    assert left.keys() == {one, "2001:db8:5::/64"}
    assert 0 < int(left[one]) <= 600 < int(left["2001:db8:5::/64"]) <= 3600
    galectl(f"unblock {one}")
    assert gale.connect(source=one).ask(GET).status == 200
    galectl("unblock 2001:db8:5::/64")
    assert gale.count(FILTER) == 0
    for arguments, complaint in (
        (f"block {HOST}", "trusted proxy"),
        (f"unblock {one}", "not blocked"),
        ("block 10.0.0.0/8", "use deny"),
        ("block 10.0.0.1 soon", "not a time"),
    ):
        with pytest.raises(GuestError, match=complaint):
            galectl(arguments)
    for order in ("", "block", "block x 1", "block 10.0.0.1 0", "ban 10.0.0.1 1", "x" * 200):
        with pytest.raises(GuestError, match="Invalid argument"):
            gale.guest.write(BLOCKS, order)


def test_a_marked_packet_passes_rates_blocks_and_the_cookie(gale, guest, origin, stack):
    marked, plain = OTHER_HOSTS[:2]
    guest.run(
        "nft 'add table inet marks;"
        " add chain inet marks in { type filter hook prerouting priority mangle; };"
        f" add rule inet marks in ip saddr {marked} meta mark set 0x17'"
    )
    stack.callback(guest.run, "nft delete table inet marks")
    gale.serve(
        origin.serve(),
        "whitelist_mark 5 0x17; frang_limits { request_rate 1/m; } sticky { cookie enforce; }",
    )
    guest.write(BLOCKS, f"block {marked} 600000")
    for source, expected in ((marked, [200, 200]), (plain, [302, 429])):
        client = gale.connect(source=source)
        assert [client.ask(GET).status for _ in expected] == expected


@pytest.mark.parametrize("kind", ["attack", "error"])
def test_block_action_drops_only_its_kind(gale, origin, kind):
    gale.serve(origin, f"block_action {kind} drop; frang_limits {{ http_methods GET; }}")
    oversized = request("GET", "/", *["X: y"] * 300)
    for each, message, status in (("attack", request("PUT"), 403), ("error", oversized, 431)):
        client = gale.connect()
        client.send(message)
        if each == kind:
            assert client.read_to_end() == (b"", "reset")
        else:
            assert client.read_response().status == status
    assert gale.failures() == {"http_methods": 1, "too_many_fields": 1}


@pytest.mark.http1("a malformed request resets its stream in any case")
def test_block_action_drops_a_malformed_request(gale, origin):
    gale.serve(origin, "block_action error drop;")
    (client := gale.connect()).send("GET\t/\r\n")
    assert client.read_to_end() == (b"", "reset")
    assert gale.failures() == {"bad_method": 1}


@pytest.mark.http1("it sends a head in pieces, and a header block is decoded only when whole")
def test_a_head_goes_on_under_the_alphabets_of_a_reload(gale, origin):
    gale.serve(origin.serve(), "http_uri_brange 0x61;")
    client = gale.connect()
    client.send("GET /a")
    gale.wait_for("Heads gathered", 1)
    gale.reload(f"listen 80; server {origin.endpoint}; http_uri_brange 0x62;")
    assert client.ask("b HTTP/1.1\r\nHost: a\r\n\r\n").body == b"/ab"
    assert client.ask(request("GET", "/ab")).status == 400


def test_protection_holds_without_memory(pytestconfig, gale, guest, origin):
    if not (scale.debug or pytestconfig.option.faults):
        pytest.skip("only a debug build injects faults")
    gale.serve(origin, "frang_limits { request_rate 1/m; ip_block 1h; } sticky { cookie enforce; }")
    for site in ("lines", "control"):
        guest.write(f"/sys/module/gale/parameters/fail_{site}", 1)
    client = gale.connect(source=OTHER_HOSTS[0])
    client.send(GET)
    assert gale.expect_error(client, 503, "no_memory")["Set-Cookie"] is None
    assert client.ask(GET).status == 429
    # The filter cannot be attached, so the block falls to the requests.
    assert gale.connect(source=OTHER_HOSTS[0]).ask(GET).status == 403
    guest.write("/sys/module/gale/parameters/fail_control", 0)
    gale.wait_for(FILTER, 1)
    expect_dropped(gale, GUEST, OTHER_HOSTS[0])
