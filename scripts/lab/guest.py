# SPDX-License-Identifier: GPL-2.0
"""A QEMU guest on a tap link in this process's network namespace.

It sees the host's root read-only, and one scratch folder read-write, both at their own paths.
"""

import itertools
import json
import os
import re
import shlex
import shutil
import socket
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from lab.host import LabError, background, require_private_network, run, say, wait_until
from lab.kernel import Kernel

HOST, GUEST = "192.0.2.1", "192.0.2.2"
HOST6, GUEST6 = "2001:db8::1", "2001:db8::2"
OTHER_HOSTS = [f"192.0.2.{last}" for last in range(11, 21)]  # more addresses of the host's end
TAP, HOST_MAC, GUEST_MAC = "tap0", "02:00:00:00:00:01", "02:00:00:00:00:02"
BRIDGE = "bridge0"

# Without U, which finds nothing and unwinds the stack at each allocation and each free.
MEMORY_CHECKS = "slub_debug=FZP page_poison=1"
DRIVERS = ("virtio_pci", "virtio_net", "virtio_console", "9pnet_virtio", "9p")
REPORT = re.compile(
    r"BUG[: ]|WARNING:|UBSAN:|Oops|Call Trace|Kernel panic|INFO: .*(stall|blocked for)|refcount_t"
    r"|unregister_netdevice: waiting"
)


def has_kvm() -> bool:
    """Some virtual machines offer /dev/kvm without the CPU feature, and guests hang on it."""
    flags = re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())
    return bool(flags) and os.access("/dev/kvm", os.R_OK | os.W_OK)


class GuestError(LabError):
    """A command in the guest ended with a failure."""


class Guest:
    """A context manager. With `counted`, the CPU is emulated and counts its instructions.

    Several may run at once on a bridge(), each with a `number` that ends its addresses.
    """

    def __init__(
        self,
        kernel: Kernel,
        *,
        cpus: int = 2,
        append: str = "",
        counted: bool = False,
        number: int | None = None,
    ) -> None:
        require_private_network()
        self._number = number
        self._tap = f"tap{number or 0}"
        self.kernel, self.cpus = kernel, cpus
        self.patience = 300 if kernel.debug else 120
        self._turn = threading.Lock()
        self._jobs = itertools.count()
        try:
            self._boot(append, counted)
        except LabError as error:
            # While one emulated CPU patches code, QEMU 7.2 may run the other on a stale copy.
            # A boot patches most, and nothing of Gale is in the guest yet.
            if "Oops: int3" not in str(error):
                raise
            say("QEMU ran stale code while the kernel booted; booting once more")
            self._boot(append, counted)

    def _boot(self, append: str, counted: bool) -> None:
        with ExitStack() as stack:
            self.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gale-")))
            self._pack_initramfs()
            _add_tap(stack, self._tap)
            if self._number:
                run("ip", "link", "set", self._tap, "master", BRIDGE, "up")
            else:
                _add_addresses(TAP)
            self._qemu = stack.enter_context(background(*self._qemu_command(append, counted)))
            self._shell = stack.enter_context(self._connect("shell"))
            self._monitor = stack.enter_context(self._connect("qmp").makefile("rw"))
            self._monitor.readline()
            self.qmp("qmp_capabilities")
            self._converse(f"export HOST_PATH={shlex.quote(os.environ['PATH'])}")
            # TCP's first connect patches code too, which is safest while nothing else runs it.
            self._converse("/bin/busybox nc -w 1 127.0.0.1 1 </dev/null")
            # An ARP that began before the guest could answer would fail the first connect.
            run("ip", "neighbour", "flush", "all")
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stack.close()

    def cut_power(self) -> None:
        self._qemu.kill()

    def busybox(self, command: str, *, check: bool = True) -> str:
        """Run a shell command with busybox's tools only, which start far sooner than the host's."""
        with self._turn:
            output, status = self._converse(f"(eval {shlex.quote(command)}) </dev/null")
        if check and status:
            raise GuestError(f"in the guest, `{command}` ended with {status}:\n{output}")
        return output

    def run(self, command: str, *, check: bool = True) -> str:
        """Run a shell command with the host's programs, and return what it printed."""
        return self.busybox(self._on_root(command), check=check)

    def start(self, command: str) -> "Job":
        """Like run(), but in the background."""
        log = self.scratch / f"job-{next(self._jobs)}"
        script = f"{self._on_root(command)}; echo $? >{log}.status"
        process = self.busybox(f"setsid sh -c {shlex.quote(script)} >{log} 2>&1 & echo $!")
        return Job(self, int(process), log)

    def read(self, path: str) -> str:
        return self.busybox(f"cat {shlex.quote(path)}")

    def write(self, path: str, value: object) -> None:
        """Set a file of procfs, sysfs or debugfs."""
        self.busybox(f"echo {shlex.quote(str(value))} >{shlex.quote(path)}")

    def wait_for_listener(self, port: int) -> None:
        search = f"grep -h ':{port:04X} 0*:0000 0A' /proc/net/tcp /proc/net/tcp6"
        wait_until(lambda: self.busybox(search, check=False), f"port {port}", self.patience)

    def qmp(self, command: str) -> Any:
        print(json.dumps({"execute": command}), file=self._monitor, flush=True)
        while "event" in (reply := json.loads(self._monitor.readline())):
            pass
        return reply["return"]

    def console(self) -> str:
        return (self.scratch / "console").read_text(errors="replace")

    def report(self) -> str:
        """The console from the kernel's first complaint on; empty if there is none."""
        console = self.console()
        found = REPORT.search(console)
        return console[console.rfind("\n", 0, found.start()) + 1 :][:12000] if found else ""

    def leaks(self) -> str:
        """What kmemleak finds, on the debug kernel."""
        control = "/sys/kernel/debug/kmemleak"
        # It reports an object that is five seconds old and did not change between two scans.
        self.write(control, "scan")
        time.sleep(5)
        self.write(control, "scan")
        return self.busybox(f"cat {control}; echo clear >{control}")

    def _on_root(self, command: str) -> str:
        return f"PATH=$HOST_PATH TMPDIR=/run /bin/chroot /host /bin/sh -c {shlex.quote(command)}"

    def _converse(self, line: str) -> tuple[str, int]:
        output = b""
        try:
            self._shell.sendall(f'{line}; echo "@@end $?"\n'.encode())
            while not (end := re.search(rb"@@end (\d+)\n", output)):
                if not (piece := self._shell.recv(1 << 16)):
                    raise ConnectionError("it stopped")
                output += piece
        except OSError as error:
            self._qemu.kill()
            last_words = self.report() or self.console()[-4000:]
            raise LabError(f"the guest is lost ({error}) at {line}\n{last_words}") from None
        return output[: end.start()].decode(errors="replace"), int(end[1])

    def _connect(self, name: str) -> socket.socket:
        channel = socket.socket(socket.AF_UNIX)
        wait_until(lambda: channel.connect_ex(str(self.scratch / name)) == 0, "QEMU to start", 60)
        channel.settimeout(self.patience)
        return channel

    def _qemu_command(self, append: str, counted: bool) -> list[str]:
        if counted:
            # With ERMS or FSRM the kernel copies by `rep movsb`, which counts once for each byte.
            processor = "-icount shift=0 -cpu max,-erms,-fsrm"
        else:
            # QEMU 7.2 can leave wrong flags behind cmpxchg16b, on which the slab allocator panics.
            # HAProxy needs that instruction, and runs only in the benchmarks' guests of one CPU.
            emulated = "-cpu max,-cx16" if self.cpus > 1 or self._number else "-cpu max"
            processor = "-enable-kvm -cpu host" if has_kvm() else emulated
        scratch = self.scratch
        mac, ipv4, ipv6 = GUEST_MAC, GUEST, GUEST6
        if number := self._number:
            mac, ipv4, ipv6 = (
                f"{mac[:-2]}{number:02x}",
                f"{ipv4[:-1]}{number}",
                f"{ipv6[:-1]}{number}",
            )
        options = f"""
            -M q35 -m 2048 -smp {self.cpus} {processor} -nodefaults -display none -no-reboot
            -initrd {scratch}/initrd -serial file:{scratch}/console
            -qmp unix:{scratch}/qmp,server=on,wait=off
            -chardev socket,id=shell,path={scratch}/shell,server=on,wait=off
            -device virtio-serial-pci,max_ports=2 -device virtserialport,chardev=shell
            -virtfs local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap
            -virtfs local,path={scratch},mount_tag=scratch,security_model=none
            -netdev tap,id=link,ifname={self._tap},script=no,downscript=no
            -device virtio-net-pci,netdev=link,mac={mac},rx_queue_size=1024,romfile="""
        boot = (
            "console=ttyS0 loglevel=5 panic=-1 oops=panic nokaslr no_timer_check"
            f" scratch={scratch} ipv4={ipv4} ipv6={ipv6} {append}"
        )
        image = str(self.kernel.image)
        return ["qemu-system-x86_64", *options.split(), "-kernel", image, "-append", boot]

    def _pack_initramfs(self) -> None:
        tree = self.scratch / "initramfs"
        for folder in ("bin", "dev", "drivers", "host", "proc", "sbin", "sys"):
            (tree / folder).mkdir(parents=True)
        shutil.copy("/bin/busybox", tree / "bin")
        shutil.copy(Path(__file__).with_name("init.sh"), tree / "init")
        if not self.kernel.debug:
            self._add_drivers(tree)
        run("sh", "-c", "chmod -R +x . && find . | cpio -o -H newc --quiet >../initrd", cwd=tree)

    def _add_drivers(self, tree: Path) -> None:
        """Pack the drivers for booting. The kernel loads others from the cache as it needs them."""
        modprobe = ["modprobe", "-d", str(self.kernel.folder), "-S", self.kernel.release]
        needed = re.findall(r"insmod (\S+)", run(*modprobe, "-a", "--show-depends", *DRIVERS))
        for order, path in enumerate(dict.fromkeys(needed)):
            run("sh", "-c", f"xz -dcf {shlex.quote(path)} >drivers/{order:02}.ko", cwd=tree)
        helper = f'#!/bin/sh\nexec /bin/chroot /host /sbin/{shlex.join(modprobe)} "$@"\n'
        (tree / "sbin/modprobe").write_text(helper)


class Job:
    """A command that runs in the guest's background. As a context manager it is killed on exit."""

    def __init__(self, guest: Guest, process: int, log: Path) -> None:
        self._guest, self._process, self._log = guest, process, log

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self.status():
            self._guest.busybox(f"while kill -KILL -{self._process} 2>&-; do sleep 0.02; done")

    def status(self) -> str:
        """The exit status; empty while it runs."""
        path = self._log.with_suffix(".status")
        return path.read_text().strip() if path.exists() else ""

    def output(self) -> str:
        """What it has printed so far."""
        return self._log.read_text(errors="replace") if self._log.exists() else ""

    def wait(self) -> str:
        """Wait for it to succeed, and return what it printed."""
        status = wait_until(self.status, "a job in the guest", self._guest.patience)
        output = self.output()
        if status != "0":
            raise GuestError(f"a job in the guest ended with {status}:\n{output}")
        return output


def _add_tap(stack: ExitStack, name: str) -> None:
    run("ip", "tuntap", "add", name, "mode", "tap", "vnet_hdr")
    stack.callback(run, "ip", "link", "delete", name)


def _add_addresses(link: str) -> None:
    run("ip", "link", "set", "lo", "up")
    run("ip", "link", "set", link, "address", HOST_MAC, "txqueuelen", "10000", "up")
    run("ip", "address", "add", f"{HOST6}/64", "dev", link, "nodad")
    for address in (HOST, *OTHER_HOSTS):
        run("ip", "address", "add", f"{address}/24", "dev", link)


def bridge(stack: ExitStack) -> None:
    """Make the host's end of the link a bridge, until the stack is closed."""
    require_private_network()
    run("ip", "link", "add", BRIDGE, "type", "bridge")
    stack.callback(run, "ip", "link", "delete", BRIDGE)
    _add_addresses(BRIDGE)
