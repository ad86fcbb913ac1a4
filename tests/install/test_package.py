# SPDX-License-Identifier: GPL-2.0
"""The manual's own commands: builds run in a throwaway Debian, and a guest then boots that."""

import json
import re
import shutil
import socket
import time

import pytest
from manual import commands, configuration

from kit.messages import request
from kit.origin import Origin
from kit.peer import Peer
from kit.releases import LATER, VERSION
from kit.scale import eventually
from kit.witness import Witness
from lab import kernel, tree
from lab.guest import GUEST, HOST, TAP, GuestError
from lab.host import ROOT, LabError, run, wait_until
from lab.programs import curl
from lab.system import System

CLONE = "/root/gale"
CONFIG = "/etc/gale/gale.conf"


def release(name):
    return kernel.fetch(name).release


def typed(page, word):
    return commands(page, word).replace("$(uname -r)", release("6.1"))


@pytest.fixture(scope="module")
def cloned(folder):
    """A Debian with a clone of this checkout, uncommitted changes included."""
    debian = tree.base().copy(folder / "cloned")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (copy := debian / f"/srv/gale/{name}").parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy)
    debian.run(f"""cd /srv/gale; git init; git add .
        git -c user.name=test -c user.email=test@localhost commit -m Test
        git clone file:///srv/gale {CLONE}; rm -r /srv/gale""")
    return debian


@pytest.fixture(scope="module")
def packaged(cloned, folder):
    """The package is installed and kept in /root, and the clone is gone."""
    debian = cloned.copy(folder / "packaged")
    debian.run(f"cd {CLONE}; {typed('README.md', 'make deb')} mv build/*.deb /root; rm -r {CLONE}")
    return debian


@pytest.fixture
def copy(folder, stack):
    def make(debian):
        stack.callback(run, "rm", "-rf", folder / "copy")
        return debian.copy(folder / "copy")

    return make


@pytest.fixture
def boot(stack):
    def make(debian, name="6.1"):
        guest = stack.enter_context(System(kernel.fetch(name), debian))
        stack.callback(assert_no_complaint, guest)
        return guest

    return make


def assert_no_complaint(guest):
    assert not guest.report()


@pytest.fixture
def serve(stack):
    """A server that answers with its address."""

    def make(address=HOST):
        origin = Origin(address, 8080)
        stack.callback(origin.close)
        return origin.serve(lambda seen: seen.respond(body=address))

    return make


def configure(debian):
    debian.run(f"sed -i s/127.0.0.1/{HOST}/ {CONFIG}")


def proxies():
    return curl(f"http://{GUEST}/") == HOST


def loaded(guest):
    return guest.busybox("cat /sys/module/gale/version 2>&-", check=False).strip()


def states(guest):
    return guest.run("systemctl is-active gale galed", check=False).split()


def assert_gone(guest, prefix):
    assert not loaded(guest)
    assert states(guest) == ["inactive", "inactive"]
    left = f"""find /lib/modules/*/updates /usr/src /var/lib /var/lib/dkms {prefix}/sbin \\
        {prefix}/lib {prefix}/share/doc {prefix}/share/man/man? -maxdepth 2 \\
        -name '*gale*' ! -path '/var/lib/dpkg/*' ! -path '/var/lib/systemd/*' 2>&-; pidof galed"""
    assert guest.run(left, check=False) == ""


def test_the_readme_leads_to_https_with_health_checks_and_metrics(packaged, boot, serve):
    guest = boot(packaged)
    assert (loaded(guest), states(guest)) == ("", ["inactive", "inactive"])
    addresses = re.findall(r"server ([\d.]+):8080", text := configuration("README.md"))
    for address in addresses:
        run("ip", "address", "add", address, "dev", TAP)
    first, _ = map(serve, addresses)
    guest.run(f"ip route add default via {HOST}; cat >{CONFIG} <<'END'\n{text}END")
    output = guest.run(commands("README.md", "galectl start"))
    assert re.search(r"10\.0\.0\.1[12]", output) and "# TYPE gale_" in output
    assert states(guest) == ["active", "active"]

    def answers():
        return {curl("-k", "--http2", f"https://{GUEST}/") for _ in range(6)}

    assert answers() == set(addresses)
    assert curl("-ko/dev/null", "-w%{http_code}", f"https://{GUEST}/metrics") == "403"
    assert "/healthz" in [seen.target for seen in first.requests]
    first.close()
    eventually(lambda: "down" in guest.run("galectl status"), "the server to be down")
    assert answers() == {addresses[1]}
    assert json.loads(guest.run("galectl doctor --json"))["ok"]

    guest.run("logrotate --force /etc/logrotate.d/gale")
    eventually(
        lambda: answers() and "GET /" in guest.run("cat /var/log/gale/access.log"), "a new log"
    )
    assert "GET /metrics" in guest.run("cat /var/log/gale/access.log.1")


def test_the_units_and_galectl_agree_until_the_removal(packaged, copy, boot, serve):
    configure(debian := copy(packaged))
    guest = boot(debian)
    serve()
    guest.run("systemctl start gale")
    assert proxies()
    guest.run(f"echo 'location eq /a {{ return 200 new; }}' >>{CONFIG}; systemctl reload gale")
    assert curl(f"http://{GUEST}/a") == "new"
    guest.run("systemctl restart gale; systemctl kill -s KILL galed")
    eventually(lambda: "=1" in guest.run("systemctl show -p NRestarts galed"), "a restart")
    eventually(lambda: states(guest) == ["active", "active"], "galed to be back")

    guest.run("galectl stop")
    assert (loaded(guest), states(guest)) == ("", ["inactive", "inactive"])
    guest.run(f"echo 'access_log /var/log/missing/access.log;' >>{CONFIG}")
    with pytest.raises(GuestError, match="/var/log/missing"):
        guest.run("galectl start")
    assert not loaded(guest)
    guest.run("mkdir /var/log/missing; galectl start")
    assert proxies() and states(guest) == ["active", "active"]

    guest.run("dpkg --remove gale")
    assert_gone(guest, "/usr")
    guest.run(f"test -e {CONFIG}; dpkg --purge gale; test ! -e /etc/gale -a ! -e /var/log/gale")


def test_man_pages_and_completion_cover_every_command(packaged):
    names = re.findall(r"(?m)^  (\w+)", packaged.run("galectl --help"))
    assert {"start", "upgrade", "status", "log", "server"} <= set(names)
    man = "MANWIDTH=1000 man --warnings"
    page = packaged.run(f"{man} galectl")
    assert re.findall(r"(?m)^   (\w+)", page) == names and "@" not in page
    assert "--user NAME" in packaged.run(f"{man} galed")
    reference = packaged.run(f"{man} gale.conf")
    for directive in re.findall(r"(?m)^\| `(\w+)", (ROOT / "docs/configuration.md").read_text()):
        assert re.search(rf"(?m)^ +{directive}\b.*\n+.* Place: ", reference), directive

    def completed(*words):
        return packaged.run(f"""set +e; . /usr/share/bash-completion/completions/galectl
            COMP_WORDS=(galectl {" ".join(words)}) COMP_CWORD={len(words)}
            _galectl galectl; echo ${{COMPREPLY[@]}}""").split()

    assert completed("''") == [*names, "--help", "--version"]
    assert completed("up") == ["upgrade"]
    assert completed("upgrade", "--d") == ["--drain"]
    assert completed("server", "''") == ["drain", "enable"]
    assert completed("check", "''") == []


def test_a_new_kernel_gets_the_module_and_a_shutdown_drains(packaged, copy, boot, stack):
    debian, new = copy(packaged), release("6.12")
    with pytest.raises(LabError, match=f"ERROR: Linux {re.escape(new)} has no module"):
        debian.run(f"apt-get install linux-image-{new}")
    with pytest.raises(LabError, match=f"FIX +kernel +Linux {re.escape(new)} has no module"):
        debian.run("galectl doctor")
    debian.run(f"apt-get install linux-headers-{new}; systemctl enable gale")
    debian.run("/var/lib/dpkg/info/gale.postinst configure")
    assert debian.run("dkms status").count(": installed") == 2
    configure(debian)

    guest = boot(debian, "6.12")
    assert states(guest) == ["active", "active"]
    log = guest.scratch / "access.log"
    guest.run(f"echo 'access_log {log};' >>{CONFIG}; galectl reload")
    stack.callback((origin := Origin(HOST, 8080)).close)
    client = stack.enter_context(Peer(socket.create_connection((GUEST, 80))))
    client.send(request("GET", "/last"))
    seen = origin.read_request()
    guest.run("systemctl --no-block poweroff")
    wait_until(lambda: not accepts(), "the listener to close", guest.patience)
    time.sleep(2)  # for galed to end too early, if it is going to
    seen.respond()
    assert client.read_response().status == 200
    client.close()
    wait_until(lambda: "Power down" in guest.console(), "the shutdown", guest.patience)
    assert "GET /last" in log.read_text()


def accepts():
    with socket.socket() as probe:
        return probe.connect_ex((GUEST, 80)) == 0


def test_a_module_that_does_not_build_fails_the_installation(packaged, copy):
    debian = copy(packaged)
    debian.run(f"""dkms remove gale/{VERSION} --all; dkms add gale/{VERSION}
        sed -i '1i $(error broken)' /usr/src/gale-{VERSION}/Kbuild""")
    with pytest.raises(LabError, match=r"make\.log"):
        debian.run(f"dpkg-reconfigure linux-image-{release('6.1')}")
    with pytest.raises(LabError, match="ERROR: the module does not build"):
        debian.run("/var/lib/dpkg/info/gale.postinst configure")


def test_a_package_upgrade_waits_for_galectl_and_can_be_rolled_back(
    cloned, packaged, copy, boot, serve, capsys
):
    configure(debian := copy(packaged))
    run("cp", "-a", cloned / CLONE, debian / CLONE)
    # The guest is too slow to compile, so DKMS finds each version built when its turn comes.
    debian.run(f"""cd {CLONE}; sed -i s/{VERSION}/{LATER}/ lib/version.h; make deb
        mv build/*.deb /root; cd /root; dpkg -x gale_{LATER}_amd64.deb later
        cp -a later/usr/src/* /usr/src; dkms build gale/{LATER} -k {release("6.1")}
        cp -a /var/lib/dkms/gale/{VERSION} built; rm -r {CLONE}""")
    guest = boot(debian)
    serve()
    guest.run("galectl start")

    def serves():
        assert proxies()

    with Witness(serves, pause=0.5):
        assert "galectl upgrade" in guest.run(f"dpkg -i /root/gale_{LATER}_amd64.deb")
        guest.run("systemctl restart galed")
    assert (loaded(guest), guest.run("galed --version")) == (VERSION, f"galed {LATER}\n")
    with pytest.raises(GuestError, match=f"module is version {VERSION}, but galed is {LATER}"):
        guest.run(f"galed {CONFIG}")

    guest.run("mv /usr/sbin/galed /root; cp /bin/false /usr/sbin/galed")
    with pytest.raises(GuestError, match=f"Gale {VERSION} runs again"):
        guest.run("galectl upgrade")
    assert (loaded(guest), states(guest), proxies()) == (VERSION, ["active", "active"], True)

    report = guest.run("mv /root/galed /usr/sbin; galectl upgrade")
    assert (loaded(guest), states(guest), proxies()) == (LATER, ["active", "active"], True)
    back = f"cp -a built /var/lib/dkms/gale/{VERSION}; dpkg -i gale_{VERSION}_amd64.deb"
    report += guest.run(f"cd /root; {back}; galectl upgrade")
    assert (loaded(guest), states(guest), proxies()) == (VERSION, ["active", "active"], True)
    with capsys.disabled():
        print("", *re.findall("the gap was .*", report), sep="\n")


def test_make_install_from_a_clone(cloned, copy, boot, serve):
    debian = copy(cloned)
    debian.run(f"cd {CLONE}; {typed('docs/install.md', 'make install')} mv {CLONE} /root/away")
    configure(debian)
    debian.run("make -C /root/away install")
    guest = boot(debian)
    serve()
    guest.run("systemctl enable --now gale")
    assert proxies() and states(guest) == ["active", "active"]
    guest.run(f"make -C /root/away uninstall; test -e {CONFIG}")
    assert_gone(guest, "/usr/local")


def test_a_kernel_that_demands_a_known_signature(packaged, boot):
    guest = boot(packaged)
    assert guest.run("modinfo -F signer gale") == "DKMS module signing key\n"
    guest.write("/sys/module/module/parameters/sig_enforce", 1)
    with pytest.raises(GuestError, match="Under Secure Boot, enrol the key"):
        guest.run("galectl start")
