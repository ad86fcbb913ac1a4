# SPDX-License-Identifier: GPL-2.0
"""What the access log says of each kind of request, and that galed gets it into the file."""

import json
import re
import time
from datetime import datetime

import pytest

from kit import caching, faults, scale
from kit.http2 import Session, fields
from kit.messages import CHUNKED, SITE, chunked, request
from kit.scale import eventually, scaled
from kit.sites import answering, get
from kit.talk import tunnel
from kit.watching import Log, galectl_command, requests_of
from lab.guest import GUEST, GUEST6, HOST, HOST6, GuestError
from lab.host import run
from lab.programs import wrk

LOST, QUEUED, FOLLOWERS = "Access log lines lost", "Access log lines queued", "Log followers active"
NASTY = b'a" 200 1 "\\\t\xff\xc3(\xc3\xa9'


@pytest.fixture
def log(guest):
    return Log(guest)


@pytest.fixture
def serve(gale, origin, log):
    def load(directives=""):
        gale.load(f"listen 80 proto=h2c; server {origin.endpoint}; {log.directive} {directives}")
        gale.start_galed()

    return load


def ask_many(client, count, target="/"):
    for start in range(0, count, 20):
        client.send(get(target) * min(20, count - start))
        for _ in range(min(20, count - start)):
            assert client.read_response().status == 200


def test_each_way_of_answering_is_logged(gale, serve, log, origin):
    serve(f"""
        trusted_proxies {HOST}; req_hdr_set X-Request-Id $request_id;
        vhost own.test {{ return 410 gone; }}
        location prefix /cached {{ cache 1; }}""")
    client = gale.connect()
    headers = ("Referer: http://a.test/", "User-Agent: probe/1", "X-Forwarded-For: 198.51.100.7")
    client.send(request("POST", "/a?b", *headers, "X-Forwarded-Proto: https", body="12345"))
    seen = origin.read_request()
    time.sleep(0.1)
    seen.respond(201, CHUNKED, body=None)
    client.read_head()
    time.sleep(0.1)
    seen.peer.send(chunked("abc", "defg"))
    entry = log.next()
    assert abs(datetime.fromisoformat(entry.pop("time")).timestamp() - time.time()) < 300
    times = [entry.pop(name) for name in ("server_time", "head_time", "duration")]
    assert 0.09 <= times[0] <= times[1] <= times[2] - 0.09
    assert entry == {
        "client": "198.51.100.7", "scheme": "https", "host": SITE, "method": "POST",
        "target": "/a?b", "protocol": "HTTP/1.1", "status": 201, "bytes_sent": 7,
        "bytes_received": 5, "referer": "http://a.test/", "user_agent": "probe/1", "vhost": None,
        "server": origin.endpoint, "retries": 0, "cache": None,
        "request_id": seen["X-Request-Id"], "failure": None,
    }  # fmt: skip

    client = gale.connect(GUEST6)
    client.ask(get(host="own.test"))
    log.expect(client=HOST6, vhost="own.test", status=410, bytes_sent=4, server=None, failure=None)
    caching.fetched(client, origin, "/cached", body="x" * 5000)
    log.expect(cache="stored", server=origin.endpoint, bytes_sent=5000)
    caching.hit(client, "/cached")
    log.expect(cache="hit", server=None, server_time=None, bytes_sent=5000)
    caching.fetched(client, origin, "/cached/not", answer=("Cache-Control: no-store",))
    log.expect(cache="miss", server=origin.endpoint, bytes_sent=2)

    server = tunnel(client, origin)
    client.send("ping")
    server.send(server.read(4) + b"!")
    client.read(5)
    server.finish()
    client.finish()
    log.expect(status=101, bytes_sent=5, bytes_received=4, failure=None)

    stream = Session(gale.connect()).get("/two", "user-agent: h2")
    origin.read_request().respond(404)
    stream.read_response()
    log.expect(protocol="HTTP/2.0", target="/two", user_agent="h2", status=404, bytes_sent=2)
    assert requests_of(gale) == {"1xx": 1, "2xx": 4, "4xx": 1}
    assert requests_of(gale, "own.test") == {"4xx": 1}


def test_each_way_of_failing_is_logged(gale, serve, log, origin):
    limits = "http_header_cnt 4; max_concurrent_streams 1; location eq /cached { cache 1; }"
    serve(limits)
    gale.connect().ask("GET /bare HTTP/1.1\r\n\r\n")
    log.expect(method="GET", target="/bare", protocol="HTTP/1.1", status=400, failure="no_host")

    client = gale.connect()
    client.send(request("GET", "/again"))
    origin.read_request().peer.close()
    origin.read_request().peer.send("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf")
    client.read_head()
    client.reset()
    log.expect(status=200, bytes_sent=4, retries=1, failure="client_reset")
    client = gale.connect()
    client.send(request("GET", "/left"))
    origin.read_request()
    client.reset()
    log.expect(status=499, server=origin.endpoint, head_time=None, failure="client_reset")

    session = Session(gale.connect())
    session.get("/hop", "connection: close").read_reset()
    log.expect(protocol="HTTP/2.0", target="/hop", status=444, failure="http2_hop_field")
    session.open(fields("GET", "/many", *(f"x{n}: y" for n in range(9)))).read_response()
    log.expect(target="/many", host=SITE, status=431, failure="too_many_fields")
    first = session.get("/first")
    seen = origin.read_request()
    session.get("/second").read_reset()
    log.expect(target="/second", status=444, failure="http2_refused")
    first.cancel()
    session.sync()
    seen.respond()
    log.expect(target="/first", status=499, failure="http2_cancelled")

    seconds = scaled(2, debug_kernel=4)
    timeouts = f"client_header_timeout {seconds}; server_forward_timeout {seconds};"
    gale.reload(f"listen 80; server {origin.endpoint}; {log.directive} {limits} {timeouts}")
    for text in ("GET /slow HTTP/1.1\r\nHo", get("/cached"), get("/late")):
        gale.connect().send(text)
    entries = [log.next() for _ in range(3)]
    found = {each["target"]: (each["status"], each["failure"], each["server"]) for each in entries}
    assert found == {
        "/slow": (408, "client_header_timeout", None),
        "/cached": (504, "server_forward_timeout", origin.endpoint),
        "/late": (504, "server_forward_timeout", origin.endpoint),
    }
    assert requests_of(gale) == {"none": 4, "2xx": 1, "4xx": 3, "5xx": 2}
    assert gale.count(QUEUED) == len({json.loads(line)["request_id"] for line in log.lines()}) == 10


def send_nasty_requests(gale):
    """Five, of which the last two are refused."""
    client = gale.connect()
    client.ask(get("/plain", "User-Agent: Mozilla/5.0"))
    client.ask(get(b'/"\\\xff'.decode("latin-1"), b"User-Agent: " + NASTY, b"Referer: " + NASTY))
    client.ask(get("/" + "\xff" * 5000, "Referer: " + '"' * 5000, "User-Agent: " + "\\" * 5000))
    client.ask(b'GET /\x1b[2J\x00"\rforged HTTP/1.1\r\n\r\n')
    Session(gale.connect()).get('/\n192.0.2.9 - - "').read_reset()


def test_no_byte_leaves_its_field_in_json(gale, serve, log):
    serve("return 200;")
    send_nasty_requests(gale)
    log.expect(target="/plain")
    text = 'a" 200 1 "\\\t\xff\xc3(\xe9'
    log.expect(target='/"\\\xff', user_agent=text, referer=text, status=200)
    log.expect(target="/" + "\xff" * 2047, referer='"' * 640, user_agent="\\" * 384)
    log.expect(target='/\x1b[2J\x00"\rforged', status=400)
    log.expect(target='/\n192.0.2.9 - - "', status=444)
    assert all(line.isprintable() for line in log.lines())


def test_goaccess_reads_the_combined_format_whatever_is_sent(gale, guest):
    log = Log(guest, form="combined")
    gale.load(f"listen 80 proto=h2c; return 200 ok; {log.directive}")
    gale.start_galed()
    send_nasty_requests(gale)
    gale.connect().ask(b"\x16\x03\x01\x02\x00\x01")
    lines = log.next_lines(6)
    stamp = r"\[\d\d/\w{3}/\d{4}:\d\d:\d\d:\d\d [+-]\d{4}\]"
    assert re.fullmatch(
        rf'{HOST} - - {stamp} "GET /plain HTTP/1.1" 200 2 "-" "Mozilla/5.0" host="{SITE}" vhost=- '
        r"server=- retries=0 duration=\d+\.\d{6} head_time=\d+\.\d{6} server_time=- cache=- "
        r"request_id=[0-9a-f]{32} failure=-",
        lines[0],
    )
    assert lines[1].split('"')[3] == r"a\x22 200 1 \x22\x5c\x09\xff\xc3(\xc3\xa9"
    assert all(line.isprintable() and line.count('"') == 8 for line in lines)
    command = "goaccess --no-global-config --no-progress --log-format=COMBINED -o json"
    report = json.loads(run(*command.split(), log.path))
    assert (report["general"]["valid_requests"], report["general"]["failed_requests"]) == (6, 0)
    assert [(each["data"], each["hits"]["count"]) for each in report["hosts"]["data"]] == [
        (HOST, 6)
    ]
    statuses = {each["data"][:3]: each["hits"]["count"] for each in report["status_codes"]["data"]}
    assert statuses == {"2xx": 3, "4xx": 3}


def test_no_line_is_lost_under_load_through_rotations_and_reloads(gale, guest, nginx, meanwhile):
    config = f"listen 80; server {nginx.endpoint}; access_log /run/%s.log;"
    guest.busybox("rm -f /host/run/*.log*")
    gale.load(config % "first")
    parent = gale.start_galed().parent
    load = meanwhile(wrk, f"http://{GUEST}/", 16, scaled(3, debug_kernel=5))
    client = gale.connect()

    def is_written():
        return (
            client.ask(get()) and guest.busybox("head -c1 /host/run/first.log", check=False) == "1"
        )

    for number, signal in enumerate(("USR1", "HUP")):
        eventually(is_written, "lines in a new file")
        guest.busybox(
            f"mv /host/run/first.log /host/run/first.log.{number}; kill -{signal} {parent}"
        )
    gale.reload(config % "first")
    gale.reload(config % "second")
    assert not load.result().errors
    assert client.ask(get()).status == 200
    gale.wait_until_idle()
    gale.end_galed()
    count = int(guest.busybox("cat /host/run/*.log* | grep -c '^192.* failure=[a-z_-]*$'"))
    assert count == gale.count("Client messages received") > load.result().requests
    assert gale.count(LOST) == 0
    assert guest.busybox("stat -c %a /host/run/second.log; rm /host/run/*.log*") == "640\n"


def test_lines_wait_for_galed_and_an_overrun_is_counted_and_shown(gale, log):
    gale.load(f"listen 80; return 200; memory_limit 8m; {log.directive}")
    client, target = gale.connect(), "/" + "x" * 2000
    ask_many(client, 200, target)
    lost = gale.count(LOST)
    assert 0 < lost == 200 - gale.count(QUEUED) < 200
    galed = gale.start_galed()
    log.next_lines(200 - lost)
    eventually(lambda: f"has lost {lost} lines" in galed.log(), "galed to tell")
    # Once more round the ring, and with a new process for the one that is killed.
    (scribe,) = galed.workers()
    assert re.search(r"Uid:(\t65534){4}", gale.guest.read(f"/proc/{scribe}/status"))
    gale.guest.busybox(f"kill -KILL {scribe}")
    eventually(lambda: galed.workers() - {scribe}, "a new scribe")
    for _ in range(4):
        ask_many(client, 20, target)
        assert {json.loads(line)["target"] for line in log.next_lines(20)} == {target}
    assert gale.count(LOST) == lost


def test_a_full_disk_loses_only_lines_and_leaves_none_cut(gale, guest, stack):
    disk = "/host/run/small"
    guest.busybox(f"mkdir -p {disk}; mount -t tmpfs -o size=64k disk {disk}")
    stack.callback(guest.busybox, f"umount -l {disk}")
    guest.busybox(f"dd if=/dev/zero of={disk}/filler bs=56k count=1")
    gale.load("listen 80; return 200; access_log /run/small/log format=json;")
    galed, client = gale.start_galed(), gale.connect()

    def targets():
        return [json.loads(line)["target"] for line in guest.read(f"{disk}/log").splitlines()]

    ask_many(client, 60)
    eventually(
        lambda: gale.count(LOST) + int(guest.busybox(f"wc -l <{disk}/log")) == 60,
        "each line's fate",
    )
    kept = len(targets())
    assert 0 < kept < 60
    assert "No space left on device" in galed.log()
    guest.busybox(f"rm {disk}/filler")
    client.ask(get("/again"))
    eventually(lambda: "/again" in guest.read(f"{disk}/log"), "the log to go on")
    assert targets() == ["/"] * kept + ["/again"]


def test_a_file_that_cannot_be_opened(gale, guest, log):
    folder = guest.scratch / f"logs-{time.monotonic_ns()}"
    late = Log(guest, f"{folder.name}/log")
    gale.load(f"listen 80; return 200; {late.directive}")
    galed, client = gale.start_galed(), gale.connect()
    client.ask(get("/early"))
    eventually(lambda: "will keep trying: No such file" in galed.log(), "galed to tell")
    folder.mkdir()
    late.expect(target="/early")

    with pytest.raises(GuestError):
        gale.reload("listen 80; return 200;\naccess_log /no/where;")
    assert guest.read("/proc/gale/error") == (
        f'{gale.config}:2:12: cannot open "/no/where": No such file or directory\n'
    )
    client.ask(get("/kept"))
    gale.reload(f"listen 80; return 200; {log.directive}")
    client.ask(get("/moved"))
    gale.reload("listen 80; return 200;")
    client.ask(get("/unlogged"))
    late.expect(target="/kept")
    log.expect(target="/moved")
    eventually(lambda: not galed.workers(), "the scribes to end")
    assert (len(late.lines()), len(log.lines()), gale.count(LOST)) == (2, 1, 0)


def test_an_entry_that_finds_no_memory_is_counted_and_its_request_served(gale, log):
    if not scale.debug:
        pytest.skip("only the debug kernel injects faults")
    gale.load(f"listen 80; return 200; {log.directive}")
    with faults.failing(gale, "lines", 2):
        ask_many(gale.connect(), 10)
    assert (gale.count(QUEUED), gale.count(LOST)) == (5, 5)


def test_galectl_follows_with_filters_and_without_a_file(gale, guest, stack, origin):
    answering(origin, "ok")
    gale.serve(origin, "vhost own.test { return 404; location eq /no { deny 0.0.0.0/0; } }")
    filters = {
        "--status 4xx --vhost own.test": ["/own", "/no"],
        "--failed": ["/no"],
        f"--server {origin.endpoint} --path /b --client 192.0.2.0/24": ["/b4"],
    }
    jobs = {
        stack.enter_context(
            guest.start(galectl_command(f"log --json -n {len(wanted)} {options}"))
        ): wanted
        for options, wanted in filters.items()
    }
    endless = stack.enter_context(guest.start(galectl_command("log")))
    gale.wait_for(FOLLOWERS, 4)
    gale.connect(GUEST6).ask(get("/b6"))
    client = gale.connect()
    for target, host in (("/a", SITE), ("/own", "own.test"), ("/no", "own.test"), ("/b4", SITE)):
        client.ask(get(target, host=host))
    for job, wanted in jobs.items():
        assert [json.loads(line)["target"] for line in job.wait().splitlines()] == wanted
    eventually(lambda: endless.output().count(' "GET /') == 5, "five lines")
    gale.wait_for(FOLLOWERS, 1)
    assert gale.count(QUEUED) == 0
    gale.unload()
    assert eventually(endless.status, "galectl to end") == "1"
    assert endless.output().endswith("Gale was unloaded\n")


def test_a_stuck_follower_is_told_what_it_missed_and_harms_no_other(gale, guest, stack, log):
    gale.load(f"listen 80; return 200; memory_limit 64m; {log.directive}")
    gale.start_galed()
    job = stack.enter_context(guest.start(f"echo $$; exec {galectl_command('log --slower 1h')}"))
    gale.wait_for(FOLLOWERS, 1)
    process = job.output().split()[0]
    guest.busybox(f"kill -STOP {process}")
    eventually(lambda: ") T " in guest.read(f"/proc/{process}/stat"), "galectl to stand still")
    ask_many(gale.connect(), 200, "/" + "x" * 2000)
    log.next_lines(200)
    guest.busybox(f"kill -CONT {process}")
    eventually(lambda: "requests were missed" in job.output(), "galectl to tell")
    assert "GET" not in job.output()
    assert gale.count(LOST) == 0
