# SPDX-License-Identifier: GPL-2.0
"""What wire tests are written with. docs/testing.md has an overview."""
