# SPDX-License-Identifier: GPL-2.0
"""galectl start, stop, reload, upgrade and doctor. tests/install has them under systemd."""

import json
import re
import shutil

import pytest

from kit import scale, tls
from kit.messages import request
from kit.releases import LATER, VERSION, Release, give_home
from kit.scale import eventually
from kit.talk import forwarded
from lab.guest import GuestError

stock_only = pytest.mark.skipif(scale.debug, reason="slow programs, and nothing new to the kernel")

SPARE = "192.0.2.1:1"
GAP = r"the gap was [\d.]+ s: [\d.]+ s to drain and [\d.]+ s to swap"


@pytest.fixture
def release(gale, guest, binary, origin, stack):
    give_home(guest, stack)
    gale.config.write_text(
        f"listen 80; listen 443 proto=https; {tls.certificate().directives}\n"
        f"server {origin.endpoint}; server {SPARE} backup; grace_shutdown_time 1h;\n"
    )
    return Release(guest, binary)


@pytest.fixture
def running(release, gale):
    assert f"Gale {VERSION} runs with {gale.config}" in release.galectl(f"start {gale.config}")
    return release


@pytest.fixture
def later(guest, binary):
    return Release(guest, binary, LATER)


def version(guest):
    return guest.read("/sys/module/gale/version").strip()


def refused(release, arguments, pattern):
    with pytest.raises(GuestError, match=f"(?s)ended with 1:.*{pattern}"):
        release.galectl(arguments)


def give_orders(release):
    release.galectl(f"server drain {SPARE} && {release.command('block 2001:db8:1::1')}")


def assert_orders_hold(gale):
    assert gale.server(SPARE)["State"] == "drained"
    assert re.fullmatch(r"2001:db8:1::/64 3\d{3}\n", gale.guest.read("/proc/gale/blocks"))


def in_flight(client, origin):
    client.send(request())
    return origin.read_request()


def test_start_reload_and_stop(running, gale, guest, origin):
    client, good = gale.connect_tls(), gale.config.read_text()
    gale.config.write_text(f"{good}lisen 81;")
    refused(running, "reload", r'gale.conf:3:1: unknown directive "lisen".*nothing has changed')
    gale.config.write_text(f"{good}listen 192.0.2.99:81;")
    refused(running, "reload", r"gale.conf:3:\d+: .*192.0.2.99:81.*nothing has changed")
    gale.config.write_text(f"{good}resp_hdr_set X-New yes;")
    running.galectl("reload")
    seen = in_flight(client, origin)

    stopping = guest.start(running.command("stop"))
    eventually(gale.refuses, "the listener to close")
    seen.respond()
    reply = client.read_response()
    assert (reply.status, reply["X-New"], reply["Connection"]) == (200, "yes", "close")
    client.close()
    stopping.wait()
    assert not gale.loaded()
    refused(running, "reload", 'not loaded: run "galectl start"')


@stock_only
def test_start_completes_what_insmod_began(release, gale, origin):
    gale.insmod(gale.config)
    gale.set_state("stop")
    refused(release, "start /other.conf", 'is loaded with .*"galectl stop" first')
    release.galectl("start")
    forwarded(gale.connect_tls(), origin)


@stock_only
def test_a_start_that_fails_says_why_and_leaves_nothing(release, later, gale, guest):
    with guest.start("busybox nc -ll -p 80 -e true"):
        guest.wait_for_listener(80)
        refused(release, f"start {gale.config}", r"gale.conf:1:\d+: .*end the program that has")
    good = gale.config.read_text()
    for log, cause in (("/no/where", "No such"), ("/run", "Is a directory")):
        gale.config.write_text(f"{good}access_log {log};")
        refused(release, f"start {gale.config}", f'gale.conf:3:12: cannot open "{log}": {cause}')
    gale.config.write_text(f"{good}access_log /run/new.log;")
    shutil.copy(later.folder / "galed", release.folder)
    mismatch = f"the module is version {VERSION}, but galed is {LATER}"
    refused(release, f"start {gale.config}", f"{mismatch}.*galed does not start")
    assert not gale.loaded()
    shutil.copy(later.folder / "gale.ko", release.folder)
    refused(release, f"start {gale.config}", f"is version {LATER}, but galectl is {VERSION}")
    with pytest.raises(GuestError, match="needs root"):
        guest.run(f"cd {release.folder}; setpriv --reuid=65534 ./galectl stop")


@stock_only
def test_upgrade_drains_and_swaps(running, later, gale, guest, origin):
    assert "runs already" in running.galectl("upgrade")
    give_orders(running)
    seen = in_flight(client := gale.connect_tls(), origin)
    upgrading = guest.start(later.command("upgrade"))
    eventually(gale.refuses, "the listener to close")
    assert version(guest) == VERSION
    seen.respond()
    assert client.read_response().status == 200
    client.close()
    assert re.search(f"Gale {LATER} has replaced {VERSION}\n{GAP}", upgrading.wait())
    assert version(guest) == LATER
    assert_orders_hold(gale)

    in_flight(gale.connect_tls(), origin)
    running.galectl("upgrade --drain 10ms")
    assert version(guest) == VERSION


@stock_only
def test_an_upgrade_that_fails_goes_back(running, later, gale, guest, origin):
    client, good = gale.connect_tls(), gale.config.read_text()
    gale.config.write_text("lisen 80;")
    refused(later, "upgrade", "unknown directive.*nothing has changed")
    forwarded(client, origin)
    client.close()
    gale.config.write_text(good)

    give_orders(running)
    went_back = f"the upgrade failed, and Gale {VERSION} runs again"
    shutil.copy(running.folder / "galed", later.folder)
    refused(later, "upgrade", f"galed does not start.*{went_back}")
    module = later.folder / "gale.ko"
    module.write_bytes(module.read_bytes().replace(b"misc_register\0", b"misc_registex\0"))
    refused(later, "upgrade", f"misc_registex.*{went_back}")
    assert version(guest) == VERSION
    assert_orders_hold(gale)
    forwarded(gale.connect_tls(), origin)


@stock_only
def test_doctor_advises_what_cures(release, gale, guest, stack):
    def advice():
        report = json.loads(release.galectl("doctor --json", check=False))
        found = {each["check"]: each["advice"] for each in report["checks"] if not each["ok"]}
        assert report["ok"] == (not found)
        return found

    settings = {
        "/sys/class/net/eth0/queues/rx-0/rps_cpus": "0",
        "/proc/sys/net/core/somaxconn": "128",
        "/proc/sys/net/ipv4/ip_local_port_range": "40000\t40100",
    }
    for path, value in settings.items():
        stack.callback(guest.write, path, guest.read(path).strip())
        guest.write(path, value)
    gale.load("listen 80; server 192.0.2.1:1 max_conns=30000;", "avx2=0")
    found = advice()
    assert set(found) == {"galed", "avx2", "queues", "backlog", "ports"}
    assert {path: guest.read(path).strip() for path in settings} == settings
    assert found["ports"] == 'sysctl -w net.ipv4.ip_local_port_range="25536 65535"'

    rps = re.findall('RPS: "(.*)"', found["queues"])[0]
    guest.busybox(f"{rps} && {found['backlog'].split(',')[0]} && {found['ports']}")
    gale.unload()
    release.galectl(f"start {gale.config}")
    assert advice() == {}
