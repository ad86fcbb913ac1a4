# SPDX-License-Identifier: GPL-2.0
"""Slow tests, for `make test-install`. Nothing is installed on the host."""

import shutil
import signal
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("kit")


def pytest_configure(config):
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """For copies of a Debian, which are too large to leave behind."""
    yield (folder := tmp_path_factory.mktemp("trees"))
    shutil.rmtree(folder)
