# SPDX-License-Identifier: GPL-2.0
"""Builds Gale for Debian's kernels and runs it in QEMU guests, never in the host's kernel."""
