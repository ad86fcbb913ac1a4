# SPDX-License-Identifier: GPL-2.0
"""The tests in this folder run a DEBUG=1 module on every kernel."""

import pytest

from kit import traffic
from lab import build


@pytest.fixture(scope="session")
def binary(machine):
    return build.module(machine.kernel, faults=True)


@pytest.fixture
def checking_origin(origin):
    """An origin for the clients of kit.traffic."""
    return traffic.serve(origin)
