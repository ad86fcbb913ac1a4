# SPDX-License-Identifier: GPL-2.0
"""The module in a guest, as its operator sees it."""

import re
from pathlib import Path

from lab.guest import Guest

STATE = "/proc/sys/net/gale/state"


def _fields(text: str) -> dict[str, str]:
    return dict(re.findall(r"^(.+?)\t+: (.*)$", text, re.MULTILINE))


class Module:
    def __init__(self, guest: Guest, binary: bytes) -> None:
        self.guest = guest
        self.config = guest.scratch / "gale.conf"
        # The copy into the guest's memory is slow, so it is made once.
        shared = guest.scratch / "gale.ko"
        if not shared.exists() or shared.read_bytes() != binary:
            shared.write_bytes(binary)
            guest.busybox(f"dd if={shared} of=/gale.ko bs=512k")

    def insmod(self, config: Path, parameters: str = "") -> None:
        self.guest.busybox(f"insmod /gale.ko config={config} {parameters}")

    def load(self, text: str, parameters: str = "") -> None:
        """Write the configuration file and load the module with it."""
        self.config.write_text(text)
        self.insmod(self.config, parameters)

    def reload(self, text: str) -> None:
        self.config.write_text(text)
        self.set_state("start")

    def unload(self) -> None:
        self.guest.busybox("rmmod gale")

    def loaded(self) -> bool:
        return "gale" in self.guest.read("/proc/modules").split()

    def state(self) -> str:
        return self.guest.read(STATE).strip()

    def set_state(self, state: str) -> None:
        self.guest.write(STATE, state)

    def perfstat(self) -> dict[str, int]:
        fields = _fields(self.guest.read("/proc/gale/perfstat"))
        return {label: int(value) for label, value in fields.items()}

    def server(self, endpoint: str, group: str = "default") -> dict[str, str]:
        """The lines of a server's file in procfs."""
        return _fields(self.guest.read(f"/proc/gale/servers/{group}/{endpoint}"))

    def log(self) -> list[str]:
        """Gale's lines in the kernel log, without their prefix."""
        return re.findall(r"\] gale: (.*)", self.guest.busybox("dmesg"))
