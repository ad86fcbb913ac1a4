# SPDX-License-Identifier: GPL-2.0
"""The guests' kernels. They are unpacked or built in the cache, and never installed."""

import hashlib
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from lab.host import CACHE, JOBS, LabError, locked, run, say

STOCK = {"6.1": "linux-image-amd64", "6.12": "linux-image-6.12-amd64"}
NAMES = (*STOCK, "debug")
DEBUG_SOURCE = "linux-source-6.12"
DEBUG_CONFIG = Path(__file__).with_name("debug.config")


@dataclass(frozen=True)
class Kernel:
    name: str
    folder: Path
    image: Path
    headers: Path

    @property
    def debug(self) -> bool:
        """The debug kernel has every driver built in; a stock one has modules in its folder."""
        return self.name == "debug"

    @property
    def release(self) -> str:
        return self.image.name.removeprefix("vmlinuz-")


def fetch(name: str) -> Kernel:
    return _debug() if name == "debug" else _stock(name)


def _dependencies(package: str, pattern: str) -> list[str]:
    return re.findall(rf"Depends: ({pattern}\S+)", run("apt-cache", "depends", package))


def _unpack(folder: Path, *packages: str) -> None:
    run("apt-get", "download", *packages, cwd=folder)
    for archive in folder.glob("*.deb"):
        run("dpkg", "-x", archive, folder)
        archive.unlink()


def _stock(name: str) -> Kernel:
    release = _dependencies(STOCK[name], "linux-image-")[0].removeprefix("linux-image-")
    folder = CACHE / "kernels" / release
    headers = f"linux-headers-{release}"
    kernel = Kernel(name, folder, folder / f"boot/vmlinuz-{release}", folder / "usr/src" / headers)
    with locked(folder):
        if not (folder / "ready").exists():
            say(f"fetching Debian's Linux {release} into {folder}")
            tools = _dependencies(headers, "linux-(?:headers|kbuild)")
            _unpack(folder, f"linux-image-{release}", headers, *tools)
            if not (folder / "lib").exists():
                (folder / "lib").symlink_to("usr/lib")
            run("depmod", "-b", folder, release)
            makefile = kernel.headers / "Makefile"
            makefile.write_text(makefile.read_text().replace(" /usr/src/", f" {folder}/usr/src/"))
            (folder / "ready").touch()
    return kernel


def _debug() -> Kernel:
    version = re.findall(
        r"Candidate: (\S+)", run("env", "LC_ALL=C", "apt-cache", "policy", DEBUG_SOURCE)
    )[0]
    options = re.findall(r"^CONFIG_.*", DEBUG_CONFIG.read_text(), re.MULTILINE)
    digest = hashlib.sha256(" ".join(sorted(options)).encode()).hexdigest()[:12]
    folder = CACHE / "kernels" / f"debug-{version.partition('-')[0]}-{digest}"
    tree = folder / DEBUG_SOURCE
    with locked(folder):
        if not (folder / "ready").exists():
            say(f"building the debug kernel in {folder}; this takes about 8 minutes on two cores")
            _unpack(folder, f"{DEBUG_SOURCE}={version}")
            run("tar", "-xf", f"usr/src/{DEBUG_SOURCE}.tar.xz", cwd=folder)
            shutil.rmtree(folder / "usr")
            run("make", f"KCONFIG_ALLCONFIG={DEBUG_CONFIG}", "allnoconfig", cwd=tree)
            if lost := set(options) - set((tree / ".config").read_text().splitlines()):
                raise LabError(f"the kernel did not take these options: {' '.join(sorted(lost))}")
            run("make", JOBS, "bzImage", "modules", cwd=tree)
            (folder / "ready").touch()
    return Kernel("debug", folder, tree / "arch/x86/boot/bzImage", tree)
