# SPDX-License-Identifier: GPL-2.0
"""Each allocation, and each other step that can fail, fails in turn under mixed traffic."""

import itertools

import pytest

from kit import control, faults, scale
from kit.messages import request
from kit.scale import eventually
from kit.traffic import Traffic, clients, expect_health, servers, streams
from lab.guest import GuestError

# One connection serves both CPUs, so messages cross the ring.
CROSSING = ("parcel", "ring")
DIALING = ("link", "socket")
RULES = "req_hdr_set X-Asked $host; resp_hdr_set X-Answered $host;"


@pytest.mark.parametrize(
    "site", sorted({*faults.RUNNING_SITES} - {*faults.TLS_SITES, *faults.HTTP2_SITES})
)
def test_a_failing_site_damages_nothing(gale, checking_origin, site):
    rules = {"lines": RULES, "cache": "cache 1;"}.get(site, "")
    gale.serve(checking_origin, rules, server="conns_n=1" if site in CROSSING else "")
    with Traffic() as traffic:
        # Several periods, so that the failure meets different steps of an exchange.
        for period in (2, 3, 7):
            goal = faults.times_failed(gale, site) + (2 if site in DIALING else 6)
            with faults.failing(gale, site, period):
                eventually(
                    lambda goal=goal: traffic.check() or faults.times_failed(gale, site) >= goal,
                    "the site to fail",
                )
        traffic.wait_for_responses()
    if site in (*faults.HARMLESS_SITES, *DIALING):
        assert traffic.failures() == {}
    else:
        assert gale.count("Failures no_memory") > 0
    witness = {"fpu": "Parser runs without AVX2", "ring": "Ring full"}.get(site)
    assert not witness or gale.count(witness) > 0
    expect_health(gale)


def test_failing_sites_damage_nothing_over_http2(gale, checking_origin):
    gale.load(f"listen 80 proto=h2c; server {checking_origin.endpoint};")
    with Traffic(streams.ALL) as traffic:
        sites = (*faults.HTTP2_SITES, "page", "block", "lines", "exchange", "send", "owned")
        for site, period in itertools.product(sites, (3, 7)):
            goal = faults.times_failed(gale, site) + 3
            with faults.failing(gale, site, period):
                eventually(
                    lambda site=site, goal=goal: (
                        traffic.check() or faults.times_failed(gale, site) >= goal
                    ),
                    f"{site} to fail",
                )
        traffic.wait_for_responses()
    assert gale.count("Failures no_memory") > 0
    expect_health(gale)


@pytest.mark.parametrize("site", [*faults.TLS_SITES, "page", "block", "send", "owned"])
def test_a_failing_site_damages_nothing_over_tls(gale, checking_origin, site):
    gale.serve_tls(checking_origin, parameters="tls_key_records=16")
    with Traffic(clients.secured(clients.POLITE)) as traffic:
        for period in (3, 7):
            goal = faults.times_failed(gale, site) + 6
            with faults.failing(gale, site, period):
                eventually(
                    lambda goal=goal: traffic.check() or faults.times_failed(gale, site) >= goal,
                    "the site to fail",
                )
        traffic.wait_for_responses()
    assert site not in faults.HARMLESS_SITES or traffic.failures() == {}
    expect_health(gale)
    gale.wait_for("TLS handshakes pending", 0)


def test_an_error_reply_and_close_notify_need_no_memory(gale, origin):
    gale.serve_tls(origin, "tls_tickets off;")
    client = gale.connect_tls()
    client.send(request())
    server = origin.read_request().peer
    with faults.failing(gale, "page", 1), faults.failing(gale, "block", 1):
        server.send("nonsense\r\n\r\n")
        assert client.read_response().status == 503
        client.expect_fin()


@pytest.mark.parametrize("site", ["page", "block"])
def test_an_error_reply_needs_no_memory(gale, checking_origin, site):
    gale.serve(checking_origin, parameters=f"fail_{site}=1")
    client = gale.connect()
    assert client.ask("GET /1/1/length/honest HTTP/1.0\r\n\r\n").status == 503
    client.expect_fin()


def test_a_full_ring_holds_messages_back_and_loses_none(gale, checking_origin):
    gale.serve(checking_origin, server="conns_n=1")
    with Traffic() as traffic:
        traffic.wait_for_responses()
        with faults.failing(gale, "ring", 1):
            eventually(lambda: gale.count("Ring full") > 2000, "the ring to stay full")
        traffic.wait_for_responses()
    assert traffic.failures() == {}


@pytest.mark.parametrize("allocator", faults.KERNEL_ALLOCATORS)
def test_the_kernels_allocators_fail(gale, guest, checking_origin, allocator):
    if not scale.debug:
        pytest.skip("only the debug kernel injects faults")
    gale.serve(checking_origin)
    with Traffic(tricks=servers.TRICKS) as traffic:
        with faults.kernel_failing(guest, allocator, 5) as failed:
            eventually(lambda: traffic.check() or failed() >= 30, "allocations to fail")
        traffic.wait_for_responses()
    expect_health(gale)


def passes_of(site):
    """The unit tests fail each of the parser's many allocations, so a sample of them will do."""
    return itertools.count(1, 13 if site == "config" else 1)


def configuration(origin, extra):
    return f"""
        listen 80; listen {8000 + extra};
        server {origin.endpoint};
        srv_group spare{extra} {{ server {origin.endpoint} conns_n=1; sched hash; }}"""


@pytest.mark.parametrize("site", [*faults.LOAD_SITES, "socket"])
def test_a_load_fails_cleanly_at_each_allocation(gale, checking_origin, site):
    for nth in passes_of(site):
        try:
            gale.load(configuration(checking_origin, 0), f"fail_{site}={nth}")
            break
        except GuestError as error:
            assert "Cannot allocate memory" in str(error)
            assert not gale.loaded()
    assert nth > 1
    gale.guest.write(f"{faults.PARAMETERS}/fail_{site}", 0)
    expect_health(gale)


@pytest.mark.parametrize("site", faults.LOAD_SITES)
def test_a_failed_reload_leaves_the_old_configuration_serving(gale, checking_origin, site):
    gale.load(configuration(checking_origin, 0))
    gale.config.write_text(configuration(checking_origin, 1))
    with Traffic() as traffic:
        for nth in passes_of(site):
            try:
                with faults.failing(gale, site, nth):
                    gale.set_state("start")
                break
            except GuestError:
                assert "out of memory" in gale.guest.read("/proc/gale/error")
                assert gale.refuses(port=8001)
        traffic.wait_for_responses()
    assert faults.times_failed(gale, site) > 0
    assert traffic.failures() == {}
    assert not gale.refuses(port=8001)


def test_an_answer_and_a_drain_wait_for_memory(gale, checking_origin):
    origin = checking_origin
    gale.load(f"listen 80; server app.test:{origin.port}; sched hash; server 127.0.0.1:1 backup;")
    for nth in range(1, 7):
        goal = faults.times_failed(gale, "control") + 1
        with faults.failing(gale, "control", nth):
            gale.guest.write(control.NAMES, f"app.test resolved {origin.address} 127.0.1.{nth}")
            eventually(lambda goal=goal: faults.times_failed(gale, "control") >= goal, "a failure")
        eventually(
            lambda nth=nth: f"127.0.1.{nth}:{origin.port}" in control.servers(gale), "the answer"
        )
    with faults.failing(gale, "control", 1), pytest.raises(GuestError, match="allocate memory"):
        control.drain(gale, origin)
    gale.set_state("start")
    assert gale.server(origin.endpoint)["State"] == "up"
    expect_health(gale)
