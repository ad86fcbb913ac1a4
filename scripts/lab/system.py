# SPDX-License-Identifier: GPL-2.0
"""A guest that boots a throwaway Debian with systemd. What it writes stays in its memory."""

import shlex

from lab.guest import Guest
from lab.host import wait_until
from lab.kernel import Kernel
from lab.tree import ENVIRONMENT, Tree

# Without udev no terminal appears, and the others would only take the emulator's time.
MASKED = """getty.target timers.target keepalived.service ipvsadm.service
    systemd-tmpfiles-setup.service systemd-sysusers.service"""
PATIENCE = 600  # DKMS starts thousands of processes


class System(Guest):
    def __init__(self, kernel: Kernel, tree: Tree, append: str = "") -> None:
        masks = " ".join(f"systemd.mask={unit}" for unit in MASKED.split())
        super().__init__(kernel, append=f"{masks} {append}")
        self.patience = PATIENCE
        self._shell.settimeout(PATIENCE)
        try:
            self._start_systemd(tree)
        except BaseException:
            self.close()
            raise

    def _start_systemd(self, tree: Tree) -> None:
        layers = f"lowerdir=/host{tree.path},upperdir=/layer/upper,workdir=/layer/work"
        self.busybox(
            "mkdir /layer /new && mount -t tmpfs layer /layer && mkdir /layer/upper /layer/work"
            f" && mount -t overlay -o {layers} root /new && mkdir -p /new{self.scratch}"
            f" && mount -o bind {self.scratch} /new{self.scratch}"
        )
        # The shell is the first process. It leaves its input to a child, and becomes systemd.
        self._converse(
            "exec 4<&0; sh -c 'echo @@end 0; exec sh' <&4 & cd /new; mount -o move . /;"
            " exec chroot . /sbin/init </dev/null >/dev/console 2>&1 4<&-"
        )
        self.busybox("until [ -e /proc/1/root/run/systemd/private ]; do sleep 0.2; done")
        wait_until(
            lambda: (
                self.run("systemctl is-system-running --wait", check=False).strip()
                in ("running", "degraded")
            ),
            "systemd",
            self.patience,
        )

    def _on_root(self, command: str) -> str:
        words = ("/usr/bin/env", "-i", *ENVIRONMENT, "bash", "-ec", command)
        return f"/bin/chroot /proc/1/root {shlex.join(words)}"
