# SPDX-License-Identifier: GPL-2.0
"""What the manual tells its reader to type."""

import re
import textwrap

from lab.host import ROOT


def commands(page, word):
    """The one indented block of a page that has this word."""
    blocks = re.findall(r"(?m)(?:^    \S.*\n)+", (ROOT / page).read_text())
    (block,) = (block for block in blocks if word in block)
    return textwrap.dedent(block)


def configuration(page):
    return re.findall(r"(?s)```gale\n(.*?)```", (ROOT / page).read_text())[0]
