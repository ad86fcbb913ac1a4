# SPDX-License-Identifier: GPL-2.0
"""Sizes and waits that suit the kernel under test. The debug kernel is some 40 times slower."""

from lab.host import wait_until

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

debug = False  # set before any test file is imported


def scaled(stock, *, debug_kernel):
    return debug_kernel if debug else stock


def patience():
    """Seconds to wait for something that must happen. Only a failing test spends them."""
    return scaled(20, debug_kernel=60)


def eventually(condition, what):
    return wait_until(condition, what, patience())
