# SPDX-License-Identifier: GPL-2.0
"""Sizes and waits that suit the kernel under test. The debug kernel is some 40 times slower."""

import os

from lab.host import wait_until

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

debug = False  # set before any test file is imported


def scaled(stock, *, debug_kernel):
    return debug_kernel if debug else stock


def sized(full, *, quick, debug_kernel):
    """The size of a heavy check, which is the full one only with FULL=1 on a stock kernel."""
    return scaled(full if os.environ.get("FULL") else quick, debug_kernel=debug_kernel)


def patience():
    """Seconds to wait for something that must happen. Only a failing test spends them."""
    return scaled(20, debug_kernel=60)


def eventually(condition, what):
    return wait_until(condition, what, patience())
