# SPDX-License-Identifier: GPL-2.0
"""The machine that the lab runs on: its commands, its cache and its network namespace."""

import fcntl
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn, TypeVar

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gale-lab"
JOBS = f"-j{os.cpu_count()}"
OUTER_NETWORK = "GALE_LAB_OUTER_NETWORK"

T = TypeVar("T")


class LabError(Exception):
    """A step of the lab failed; the text says which, with its output."""


def say(text: str) -> None:
    print(f"lab: {text}", file=sys.stderr, flush=True)


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """Run a program on the host and return what it printed."""
    words = [str(word) for word in command]
    # An outer make hands its variables and job server down; the builds here must not see them.
    inherited = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "DEBUG", "KDIR")
    environment = {name: value for name, value in os.environ.items() if name not in inherited}
    done = subprocess.run(
        words,
        cwd=cwd,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise LabError(f"{' '.join(words)} failed:\n{done.stdout[-6000:]}")
    return done.stdout


def wait_until(condition: Callable[[], T], what: str, seconds: float) -> T:
    """Poll until the condition gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)
    return result


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make a folder of the cache and keep other runs of the lab out of it."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another run to finish with {folder}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def background(*command: str | Path) -> Iterator["subprocess.Popen[bytes]"]:
    """Run a program for the length of a block. It also dies if the lab is killed."""
    with subprocess.Popen(
        ["setpriv", "--pdeathsig=KILL", *command], stdin=subprocess.DEVNULL, start_new_session=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def enter_private_network(*arguments: str) -> NoReturn:
    """Become Python with these arguments, in a new network namespace that has no way out."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    os.environ[OUTER_NETWORK] = os.readlink("/proc/self/ns/net")
    os.execvp("unshare", ["unshare", "--net", *as_root, sys.executable, *arguments])


def require_private_network() -> None:
    current = os.readlink("/proc/self/ns/net")
    if os.environ.get(OUTER_NETWORK, current) == current:
        raise LabError("guests need a network namespace of their own: use scripts/lab/run")
