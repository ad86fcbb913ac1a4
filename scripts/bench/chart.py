# SPDX-License-Identifier: GPL-2.0
"""Draws each case's cost in Gale as a share of the cost in the best peer."""

from pathlib import Path

from lab.host import run


def draw(path: Path, title: str, shares: dict[str, float]) -> None:
    rows = "\n".join(f'"{name}" {100 * share:.1f}' for name, share in shares.items())
    (script := path.with_suffix(".gnuplot")).write_text(f"""$rows << END
{rows}
END
set terminal svg size 720,{110 + 22 * len(shares)} font "sans-serif,13" background "white"
set output "{path}"
set title "{title}"
set xlabel "Gale's cost, in percent of the best peer's (shorter is better)"
set xrange [0:{max(110, 110 * max(shares.values())):.0f}]
set yrange [{len(shares) - 0.3}:-0.7]
set border 1
set xtics 25 nomirror
set ytics nomirror scale 0
set grid xtics
unset key
plot $rows using ($2/2):0:($2/2):(0.36):ytic(1) with boxxyerror fill solid noborder lc "#2a6f97", \\
    $rows using 2:0:(sprintf("%.0f", $2)) with labels left offset 0.4,0
""")
    run("gnuplot", script)
    script.unlink()
