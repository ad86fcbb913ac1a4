# SPDX-License-Identifier: GPL-2.0
"""Builds of Gale as galectl starts them: a folder with the module and both programs."""

import re

from lab.galed import program
from lab.host import ROOT

VERSION = re.findall(r'GALE_VERSION "(.*)"', (ROOT / "lib/version.h").read_text())[0]
LATER = re.sub(r"\d", "9", VERSION)  # as long, so that it can be written over the other


def give_home(guest, stack):
    """Let galectl write to /var/lib, and end the galed that it starts."""
    guest.busybox("mount -t tmpfs home /host/var/lib")
    stack.callback(guest.busybox, "umount -l /host/var/lib")
    end = "while grep -qsvx 0 /sys/module/gale/refcnt; do kill $(pidof galed); sleep 0.02; done"
    stack.callback(guest.busybox, end)


class Release:
    def __init__(self, guest, binary, version=VERSION):
        self.guest, self.folder = guest, guest.scratch / f"release-{version}"
        self.folder.mkdir(exist_ok=True)
        files = {name: program().with_name(name).read_bytes() for name in ("galed", "galectl")}
        for name, content in (files | {"gale.ko": binary}).items():
            (self.folder / name).write_bytes(content.replace(VERSION.encode(), version.encode()))
            (self.folder / name).chmod(0o755)

    def command(self, arguments):
        return f"{self.folder}/galectl {arguments}"

    def galectl(self, arguments, **options):
        return self.guest.run(self.command(arguments), **options)
