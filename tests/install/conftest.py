# SPDX-License-Identifier: GPL-2.0
"""Slow tests, for `make test-install`. Nothing is installed on the host."""

import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from lab.host import CACHE, run

pytest.register_assert_rewrite("kit")


def pytest_configure(config):
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def folder():
    """For copies of a Debian, on the file system that has the original."""
    yield (folder := Path(tempfile.mkdtemp(prefix="copies-", dir=CACHE / "trees")))
    run("rm", "-rf", folder)
