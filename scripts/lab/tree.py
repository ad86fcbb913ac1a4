# SPDX-License-Identifier: GPL-2.0
"""Throwaway Debian systems, in which packages are installed and modules built at native speed.

Commands in one have their own mounts, processes and network, and cannot load a module.
"""

import hashlib
import os
import shutil
from pathlib import Path

from lab import kernel
from lab.host import CACHE, ROOT, LabError, locked, run, say

# tiny-initramfs stands in for the slow initramfs-tools, since the lab brings its own.
PACKAGES = """bash-completion ccache curl dkms git iproute2 ipvsadm keepalived logrotate man-db
    linux-headers-amd64 openssl procps sudo systemd systemd-sysv tiny-initramfs"""
# depmod reads every module, which would take minutes in a guest.
FEW_MODULES = "".join(
    f"path-exclude={prefix}/lib/modules/*/kernel/{folder}/*\n"
    for prefix in ("", "/usr")
    for folder in ("drivers", "fs", "net", "sound")
)
ENVIRONMENT = (
    "PATH=/usr/lib/ccache:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
    "HOME=/root",
    "LANG=C.UTF-8",
    "DEBIAN_FRONTEND=noninteractive",
)
APT_SETTINGS = f"""
APT::Get::Assume-Yes "true";
APT::Install-Recommends "false";
APT::Sandbox::User "root";
DPkg::Options:: "--force-unsafe-io";
DPkg::Path "{ENVIRONMENT[0].removeprefix("PATH=")}";
"""
CONFINED = (
    *("setpriv", "--bounding-set=-sys_module,-sys_boot", "--inh-caps=-all", "--pdeathsig=KILL"),
    *("unshare", "--mount", "--pid", "--ipc", "--uts", "--kill-child"),
)
ENTER = """
    mount -t proc -o ro proc "$1/proc"
    mount --bind "$2" "$1/root/.cache/ccache"
    root=$1; shift 2; exec chroot "$root" env -i "$@"
"""


def kernel_packages(name: str) -> str:
    release = kernel.fetch(name).release
    return f"linux-image-{release} linux-headers-{release}"


class Tree:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __truediv__(self, name: str) -> Path:
        return self.path / name.lstrip("/")

    def run(self, script: str) -> str:
        """Run shell commands as root, up to the first that fails."""
        return self._enter(script, "--net")

    def copy(self, path: Path) -> "Tree":
        """Files in /usr are hard links, so they must be replaced and never written to."""
        path.mkdir()
        run("cp", "-al", self / "usr", path)
        run("cp", "-a", *(part for part in self.path.iterdir() if part.name != "usr"), path)
        return Tree(path)

    def _enter(self, script: str, *options: str) -> str:
        objects = CACHE / "ccache"
        for folder in (objects, self / "root/.cache/ccache"):
            folder.mkdir(parents=True, exist_ok=True)
        command = (self.path, objects, *ENVIRONMENT, "bash", "-ec", script)
        return run(*CONFINED, *options, "sh", "-ec", ENTER, "-", *command)


def base() -> Tree:
    """Debian 12 with Linux 6.1 and Gale's build dependencies; 6.12 is downloaded. Copy it first."""
    if os.geteuid():
        raise LabError("a throwaway Debian needs root: use sudo")
    control = (ROOT / "packaging/debian/control").read_text().partition("\n\n")[0]
    installed, later = f"{PACKAGES} {kernel_packages('6.1')}", kernel_packages("6.12")
    recipe = f"{installed} {later} {control} {FEW_MODULES} {APT_SETTINGS}"
    folder = CACHE / "trees" / hashlib.sha256(recipe.encode()).hexdigest()[:12]
    tree = Tree(folder / "root")
    with locked(folder):
        if not (folder / "ready").exists():
            say(f"making a small Debian in {folder}; this takes a few minutes")
            _make(tree, control, " ".join(installed.split()), later)
            (folder / "ready").touch()
    return tree


def _make(tree: Tree, control: str, installed: str, later: str) -> None:
    shutil.rmtree(tree.path, ignore_errors=True)
    run(*CONFINED, "--mount-proc", "mmdebstrap", "--variant=apt", "bookworm", tree.path)
    for name, text in (
        ("etc/apt/apt.conf.d/lab", APT_SETTINGS),
        ("etc/dpkg/dpkg.cfg.d/lab", FEW_MODULES),
        ("root/needs/debian/control", f"{control}\n\nPackage: gale\nArchitecture: any\n"),
        ("etc/sudoers.d/lab", "Defaults !env_reset, !secure_path, !fqdn\n"),
        ("etc/hosts", "127.0.0.1 localhost\n::1 localhost\n"),
    ):
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    # Downloads run no script of a package, so only they get the network.
    tree._enter(
        f"apt-get update; apt-get -d build-dep /root/needs; apt-get -d install {installed} {later}"
    )
    tree.run(f"apt-get build-dep /root/needs; apt-get install {installed}")
    (tree / "var/lib/man-db/auto-update").unlink(missing_ok=True)
