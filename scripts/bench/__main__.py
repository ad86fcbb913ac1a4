# SPDX-License-Identifier: GPL-2.0
"""Runs the benchmark that the first argument names. scripts/lab/run starts it."""

import importlib
import sys

from lab.host import LabError

try:
    importlib.import_module(f"bench.{sys.argv.pop(1)}").main()
except LabError as error:
    sys.exit(f"bench: {error}")
