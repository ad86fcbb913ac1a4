# SPDX-License-Identifier: GPL-2.0
"""docs/operating.md is in step with the code."""

import re

from kit.proxy import REASONS
from lab.host import ROOT

PAGE = (ROOT / "docs/operating.md").read_text()


def test_the_table_has_each_failure_reason_and_no_other():
    table = PAGE.partition("| name | status | text |\n|---|---|---|\n")[2].partition("\n\n")[0]
    rows = [f"| {name} | {status or 'none'} | {text} |" for name, (status, text) in REASONS.items()]
    assert table.splitlines() == rows


def test_each_line_of_perfstat_is_explained(gale, origin):
    gale.serve(origin)
    table = PAGE.partition("### perfstat")[2].partition("###")[0]
    explained = re.findall("`(.+?)`", "".join(re.findall(r"^\|.+?\|", table, re.MULTILINE)))
    assert set(explained) == {
        re.sub("^Failures .*", "Failures NAME", key) for key in gale.perfstat()
    }
