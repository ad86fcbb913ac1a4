# SPDX-License-Identifier: GPL-2.0
"""galed in a guest."""

import functools
from pathlib import Path

from lab.guest import Guest, GuestError
from lab.host import JOBS, ROOT, run, wait_until


@functools.cache
def program() -> Path:
    run("make", "-s", JOBS, "build/galed", "build/galectl", cwd=ROOT)
    return ROOT / "build/galed"


class Galed:
    """It is ready when it is made. It must be ended before the module can be unloaded."""

    def __init__(self, guest: Guest, config: Path) -> None:
        self._guest = guest
        self._job = guest.start(f"echo $$; exec {program()} {config}")
        wait_until(
            lambda: "galed: ready" in self.log() or self._job.status(), "galed", guest.patience
        )
        if self._job.status():
            raise GuestError(f"galed has ended:\n{self.log()}")
        self.parent = int(self.log().split()[0])

    def log(self) -> str:
        return self._job.output()

    def workers(self) -> set[int]:
        return set(map(int, self._guest.busybox("pidof galed").split())) - {self.parent}

    def end(self, signal: str = "TERM") -> None:
        if not self._job.status():
            self._guest.busybox(f"kill -{signal} {self.parent}; kill -CONT {self.parent}; true")
            self._guest.busybox("until grep -qx 0 /sys/module/gale/refcnt; do sleep 0.02; done")
            wait_until(self._job.status, "galed to end", self._guest.patience)
