# SPDX-License-Identifier: GPL-2.0
"""galed: its privileges, its part in a reload, and what becomes of clients when it fails."""

import shutil
import ssl

import pytest

from kit import tls
from kit.scale import eventually
from kit.talk import forwarded
from lab.certificates import Certificate
from lab.galed import program
from lab.guest import GuestError
from lab.host import LabError, run


@pytest.fixture
def live(guest):
    """Files that only root can read, and that a test replaces."""
    return install(tls.certificate(), Certificate(guest.scratch / "a.pem", guest.scratch / "a.key"))


def install(source, live):
    shutil.copy(source.path, live.path)
    shutil.copy(source.key, live.key)
    live.key.chmod(0o600)
    return live


def refuses_handshakes(gale):
    with pytest.raises(ssl.SSLError, match="internal error"):
        gale.connect_tls()
    return True


def test_only_root_has_the_channel_and_no_worker_is_root(gale, origin, guest):
    galed = gale.serve_tls(origin)
    forwarded(gale.connect_tls(), origin)
    workers = galed.workers()
    assert len(workers) == guest.cpus
    for worker in workers:
        status = f"grep -E '^(Uid|Gid|CapEff|NoNewPrivs)' /proc/{worker}/status | cut -f2 | xargs"
        eventually(lambda s=status: guest.busybox(s) == f"65534 65534 {0:016} 1\n", "no privileges")
    assert guest.busybox("stat -c %a:%u /dev/gale") == "600:0\n"
    guest.busybox("chmod 666 /dev/gale")
    with pytest.raises(GuestError, match="not permitted"):
        guest.run("setpriv --reuid=65534 head -c0 /dev/gale")
    with pytest.raises(GuestError, match="another galed is attached"):
        guest.run(f"{program()} {gale.config}")
    with pytest.raises(GuestError):
        guest.busybox("rmmod gale")


def test_a_reload_changes_the_certificate_and_drops_nobody(gale, origin, live):
    galed = gale.serve_tls(origin, certificate=live)
    established, halfway, old = gale.connect_tls(), gale.connect(port=443), galed.workers()
    halfway.socket = tls.Tls(halfway.socket, tls.client_context("1.3"))
    halfway.socket.shake()
    install(tls.certificate("renewed.test"), live)
    gale.set_state("start")
    new = gale.connect_tls()
    assert "renewed.test" in str(new.socket.session.getpeercert())
    for client in (established, halfway, new):
        forwarded(client, origin)
    eventually(lambda: not galed.workers() & old, "the old workers to end")
    assert gale.failures() == {}


def test_a_bad_key_fails_the_reload_and_changes_nothing(gale, origin, guest, live):
    gale.serve_tls(origin, certificate=live)
    text = gale.config.read_text()
    for cause, spoil in {
        "does not belong": lambda: shutil.copy(tls.certificate("other.test").key, live.key),
        "No such file": live.key.unlink,
    }.items():
        spoil()
        with pytest.raises(GuestError):
            gale.reload(text + "listen 81; return 204;")
        error = guest.read("/proc/gale/error")
        assert str(live.key) in error and cause in error
        assert gale.refuses(port=81)
        forwarded(gale.connect_tls(), origin)


def test_clients_outlive_galed_and_it_restarts_whatever_the_file_now_says(gale, origin):
    gale.serve_tls(origin)
    forwarded(client := gale.connect_tls(), origin)
    gale.end_galed("KILL")
    forwarded(client, origin)
    assert refuses_handshakes(gale)
    gale.expect_failure("no_galed")
    gale.config.write_text("half an edit")
    gale.start_galed()
    forwarded(gale.connect_tls(), origin)


def test_a_worker_that_dies_is_replaced(gale, origin, guest):
    galed = gale.serve_tls(origin)
    dead = galed.workers()
    guest.busybox(f"kill -KILL {' '.join(map(str, dead))}")
    eventually(lambda: len(galed.workers() - dead) == len(dead), "new workers")
    forwarded(gale.connect_tls(), origin)


def test_a_galed_that_hangs_fails_handshakes_and_the_reload(gale, origin, guest, meanwhile):
    galed = gale.serve_tls(origin)
    forwarded(client := gale.connect_tls(), origin)
    processes = " ".join(map(str, {galed.parent, *galed.workers()}))
    guest.busybox(f"kill -STOP {processes}")
    refusals = [meanwhile(refuses_handshakes, gale) for _ in range(guest.cpus + 1)]
    with pytest.raises(GuestError):
        gale.set_state("start")
    assert "galed did not answer" in guest.read("/proc/gale/error")
    assert all(refusal.result() for refusal in refusals)
    pending = gale.count("TLS handshakes pending")
    assert refuses_handshakes(gale)
    assert gale.count("TLS handshakes pending") == pending
    forwarded(client, origin)
    guest.busybox(f"kill -CONT {processes}")
    gale.wait_for("TLS handshakes pending", 0)
    forwarded(gale.connect_tls(), origin)


def test_galed_stays_through_a_stop_and_a_configuration_without_tls(gale, origin):
    galed = gale.serve_tls(origin)
    text = gale.config.read_text()
    gale.reload(f"listen 80; server {origin.endpoint};")
    eventually(lambda: not galed.workers(), "the workers to end")
    gale.set_state("stop")
    gale.reload(text)
    forwarded(gale.connect_tls(), origin)


def test_galectl_checks_keys_and_warns_of_an_expired_certificate(tmp_path):
    def check(certificate):
        (config := tmp_path / "gale.conf").write_text(
            f"listen 443 proto=https; return 204; {certificate.directives}"
        )
        return run(program().with_name("galectl"), "check", config)

    good, other = tls.certificate(), tls.certificate("other.test")
    assert check(good).startswith("ok")
    for key, cause in ((other.key, "does not belong"), (tmp_path / "gone", "No such file")):
        with pytest.raises(LabError, match=f'gale.conf:1:.*"{key}": .*{cause}'):
            check(Certificate(good.path, key))
    old = Certificate(tmp_path / "old.pem", good.key)
    run("openssl", "x509", "-in", good.path, "-key", good.key, "-days", "-1", "-out", old.path)
    assert f'warning: the certificate in "{old.path}" has expired\nok' in check(old)
