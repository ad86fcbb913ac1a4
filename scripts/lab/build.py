# SPDX-License-Identifier: GPL-2.0
"""Builds this checkout in the cache: one copy for each kernel, brought up to date each time."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab.host import CACHE, JOBS, ROOT, LabError, locked, run, say
from lab.kernel import Kernel


def _sources(root: Path) -> set[Path]:
    files = (path for part in ("fw", "lib", "tls") for path in (root / part).rglob("*.[ch]"))
    return {path.relative_to(root) for path in files if not path.name.endswith(".mod.c")}


@contextmanager
def _copy(kernel: Kernel, flavour: str) -> Iterator[Path]:
    checkout = hashlib.sha256(bytes(ROOT)).hexdigest()[:12]
    tree = CACHE / "builds" / checkout / f"{kernel.folder.name}-{flavour}"
    with locked(tree):
        wanted = _sources(ROOT)
        for gone in _sources(tree) - wanted:
            (tree / gone).unlink()
        for name in (*wanted, Path("Kbuild")):
            text, copy = (ROOT / name).read_bytes(), tree / name
            if not copy.exists() or copy.read_bytes() != text:
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(text)
        yield tree


def _make(kernel: Kernel, tree: Path, *options: str) -> str:
    return run("make", "-s", JOBS, "-C", kernel.headers, f"M={tree}", *options, "modules")


def module(kernel: Kernel, *, faults: bool = False) -> bytes:
    """gale.ko for a kernel, without debugging information. `faults` builds it with DEBUG=1."""
    faults = faults or kernel.debug
    with _copy(kernel, "faults" if faults else "plain") as tree:
        say(f"building the module for {kernel.name} in {tree}")
        _make(kernel, tree, *(["DEBUG=1"] if faults else []))
        run("strip", "--strip-debug", "-o", "stripped", "gale.ko", cwd=tree)
        return (tree / "stripped").read_bytes()


def check(kernel: Kernel) -> None:
    """Fail on any warning about Gale's files from the compiler at W=1, sparse or objtool."""
    with _copy(kernel, "check") as tree:
        say(f"checking the module for {kernel.name} with W=1 and sparse")
        output = _make(kernel, tree, "W=1", "C=2", "KCFLAGS=-Werror", "DEBUG=1")
        if re.search(rf"^{re.escape(str(tree))}.*(warning|error)", output, re.MULTILINE):
            raise LabError(output.replace(f"{tree}/", ""))
