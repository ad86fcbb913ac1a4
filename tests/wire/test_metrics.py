# SPDX-License-Identifier: GPL-2.0
"""The metrics in procfs and at a location, the files in etc/ that use them, and the tracepoints."""

import json
import re
import subprocess
import time
import urllib.parse
import urllib.request
from contextlib import suppress

import pytest

from kit import faults, scale
from kit.http2 import Session
from kit.messages import request
from kit.proxy import REASONS
from kit.scale import eventually
from kit.sites import answering, get
from kit.watching import metrics, requests_of, samples
from lab.guest import GUEST, HOST
from lab.host import ROOT, background, run, wait_until

LOCATION = "location eq /metrics { metrics; }"
RULES, DASHBOARD = ROOT / "etc/prometheus/gale.rules.yml", ROOT / "etc/grafana/gale.json"
TRACING = "/sys/kernel/debug/tracing"

outside_program = pytest.mark.skipif(scale.debug, reason="it says nothing about the kernel")


def buckets(found, name, labels):
    start = f'gale_{name}_bucket{{{labels},le="'
    return {
        float(series[len(start) : -2]): count
        for series, count in found.items()
        if series.startswith(start)
    }


def test_vhosts_and_servers_are_counted_and_timed_and_keep_that_over_a_reload(gale, origin):
    gale.serve(origin, "vhost a.test { } vhost b.test { return 404; }")
    client = gale.connect()
    for status, pause in ((200, 0), (200, 0.3), (503, 0)):
        client.send(get(host="a.test"))
        seen = origin.read_request()
        time.sleep(pause)
        seen.respond(status, body="12345")
        client.read_response()
    client.ask(get(host="b.test"))
    gale.connect().ask("nonsense\r\n")
    gale.reload(f"listen 80; server {origin.endpoint}; vhost c.test {{ }} vhost a.test {{ }}")
    assert requests_of(gale, "a.test") == {"2xx": 2, "5xx": 1}
    assert (requests_of(gale), requests_of(gale, "c.test")) == ({"4xx": 1}, {})

    found, server = metrics(gale), f'group="default",server="{origin.endpoint}"'
    assert not any("b.test" in series for series in found)
    assert found['gale_response_body_bytes_total{vhost="a.test"}'] == 15
    assert found[f"gale_server_up{{{server}}}"] == 1
    assert found[f'gale_server_responses_total{{{server},code="2xx"}}'] == 2
    assert found[f'gale_server_responses_total{{{server},code="5xx"}}'] == 1
    for name, labels in (
        ("request_duration_seconds", 'vhost="a.test"'),
        ("server_response_seconds", server),
    ):
        counts = buckets(found, name, labels)
        assert list(counts) == [0.000256 * 2**power for power in range(19)] + [float("inf")]
        assert list(counts.values()) == sorted(counts.values())
        assert counts[0.262144] < 3 == counts[67.108864] == found[f"gale_{name}_count{{{labels}}}"]
        total = found[f"gale_{name}_sum{{{labels}}}"]
        assert total >= 0.29 and all(counts[edge] == 3 for edge in counts if edge > total)
    failures = {name: found[f'gale_failures_total{{reason="{name}"}}'] for name in REASONS}
    assert {name: count for name, count in failures.items() if count} == {"bad_method": 1}
    assert (found["gale_client_messages_received_total"], found["gale_running"]) == (4, 1)

    origin.close()
    assert client.ask(get()).status == 503
    found = metrics(gale)
    assert found[f"gale_server_up{{{server}}}"] == 0
    assert found['gale_group_servers_up{group="default"}'] == 0
    gale.guest.write("/proc/gale/drain", f"drain default {origin.endpoint}")
    assert metrics(gale)[f"gale_server_drained{{{server}}}"] == 1
    gale.close_clients()
    gale.set_state("stop")
    assert metrics(gale)["gale_running"] == 0


def test_the_location_answers_like_any_other(gale):
    gale.load(f"""
        listen 80 proto=h2c; return 404; {LOCATION}
        location eq /closed {{ metrics; allow 127.0.0.1; }}""")
    client = gale.connect()
    client.send(request("HEAD", "/metrics"), get("/metrics"), get("/closed"))
    assert int(client.read_response("HEAD")["Content-Length"]) > 0
    reply = client.read_response()
    assert reply["Content-Type"] == "text/plain; version=0.0.4; charset=utf-8"
    assert samples(reply.body.decode()).keys() == metrics(gale).keys()
    gale.expect_error(client, 403, "denied")
    assert gale.connect().ask(request("POST", "/metrics", body="x")).status == 200
    session = Session(gale.connect())
    for stream in [session.get("/metrics") for _ in range(3)]:
        assert samples(stream.read_response().body.decode())["gale_http2_connections_active"] == 1


def test_a_long_text_is_streamed_and_stalled_scrapers_are_limited(gale):
    names = [f"{'x' * 200}{number}.test" for number in range(250)]
    vhosts = "".join(f"vhost {name} {{ }}" for name in names)
    gale.load(f"listen 80 proto=h2c; return 404; {LOCATION} {vhosts}")
    for reply in (
        gale.connect().ask(get("/metrics")),
        Session(gale.connect()).get("/metrics").read_response(),
    ):
        found = samples(reply.body.decode())
        assert all(f'gale_response_body_bytes_total{{vhost="{name}"}}' in found for name in names)
    gale.reload("listen 80 proto=h2c; metrics;")
    session = Session(gale.connect(), window=0)
    streams = [session.get("/metrics") for _ in range(40)]
    statuses = [stream.read_head().status for stream in streams]
    assert 30 <= statuses.count(200) <= 32
    assert (
        statuses.count(503) == 40 - statuses.count(200) == gale.count("Failures too_many_scrapes")
    )
    session.peer.reset()
    gale.wait_until_idle()
    eventually(lambda: gale.connect().ask(get("/metrics")).status == 200, "room for a scrape")


def test_a_scrape_without_memory_gets_503(gale):
    if not scale.debug:
        pytest.skip("only the debug kernel injects faults")
    gale.load("listen 80; metrics;")
    client = gale.connect()
    for period in (1, 2):
        with faults.failing(gale, "control", period):
            assert client.ask(get()).status == 503
    assert client.ask(get()).status == 200


def dashboard_queries():
    panels = json.loads(DASHBOARD.read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    return [re.sub(r"\$\w+", ".*", each.replace("$__rate_interval", "1m")) for each in queries]


@outside_program
def test_the_alerts_fire_when_they_should():
    run("promtool", "check", "rules", "--lint-fatal", RULES)
    run("promtool", "test", "rules", ROOT / "tests/wire/alerts.yml")


@outside_program
def test_prometheus_scrapes_it_and_the_dashboard_and_rules_find_their_series(
    gale, origin, stack, tmp_path
):
    answering(origin, "ok")
    gale.serve(origin, f"{LOCATION} vhost *.a.test {{ cache 1; }}")
    client = gale.connect()
    client.ask(get(host="www.a.test"))
    text = client.ask(get("/metrics")).body
    lint = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, b"")
    known = {series.partition("{")[0] for series in samples(text.decode())}
    for path in (RULES, DASHBOARD, ROOT / "docs/monitoring.md"):
        assert set(re.findall(r"\bgale_\w+(?=[\[{) ])", path.read_text())) <= known

    job = {"job_name": "gale", "static_configs": [{"targets": [f"{GUEST}:80"]}]}
    config = {
        "global": {"scrape_interval": "1s"},
        "rule_files": [str(RULES)],
        "scrape_configs": [job],
    }
    (tmp_path / "config.yml").write_text(json.dumps(config))
    options = f"--config.file={tmp_path}/config.yml --storage.tsdb.path={tmp_path}/data"
    stack.enter_context(
        background("prometheus", "--web.listen-address=127.0.0.1:9099", *options.split())
    )
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def query(expression):
        url = "http://127.0.0.1:9099/api/v1/query?" + urllib.parse.urlencode({"query": expression})
        with opener.open(url) as reply:
            return [float(each["value"][1]) for each in json.load(reply)["data"]["result"]]

    def has_scraped_twice():
        with suppress(OSError):
            return query("count_over_time(gale_running[1m]) >= 2")

    wait_until(has_scraped_twice, "Prometheus to scrape", 90)
    assert query('gale_requests_total{vhost="*.a.test",code="2xx"}') == [1]
    assert [each for each in dashboard_queries() if not query(each)] == []


def test_the_tracepoints_tell_the_steps_of_an_exchange(gale, guest, stack, origin):
    gale.serve(origin, "vhost example.test { cache 1; cache_bypass *; }")
    # With this option on, the scheduler's code is patched while it runs, which QEMU 7.2 gets wrong.
    guest.write(f"{TRACING}/options/record-cmd", 0)
    guest.busybox(f"echo >{TRACING}/trace; echo 1 >{TRACING}/events/gale/enable")
    client = gale.connect()
    client.send(request("GET", "/traced"))
    origin.read_request().peer.close()
    origin.read_request().respond()
    client.read_response()
    gale.wait_until_idle()
    events = re.findall(r" gale_(\w+): exchange=(\S+) (.*)", guest.read(f"{TRACING}/trace"))
    assert len({exchange for _, exchange, _ in events}) == 1
    assert re.fullmatch(
        rf"request peer={HOST}:\d+ GET /traced; route example.test; cache bypass; attempt default; "
        r"attempt_failed server_closed; attempt default; response status=200; "
        r"end status=200 bytes=2 microseconds=\d+ failure=-",
        "; ".join(f"{name} {rest}" for name, _, rest in events),
    )
