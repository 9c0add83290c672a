"""Draws coax's gain on the best library, row by row, with gnuplot."""
import subprocess
from pathlib import Path

import tables

# There is no background, and each colour stands out from both a white page and a black one.
SCRIPT = """
ink = "#787f88"
set terminal svg size 720,{height} font "sans-serif,13" noenhanced name "Gain_on_the_best_library"
set border 0
set logscale x
set xrange [{left}:{right}]
set yrange [{count} + 0.6:-0.6]
set xtics ({ticks}) scale 0 textcolor rgb ink
set ytics scale 0 textcolor rgb ink
set xlabel "The best library's time or memory over coax's (log scale)" textcolor rgb ink
set grid xtics linetype 1 linewidth 0.3 linecolor rgb ink
set arrow from 1, graph 0 to 1, graph 1 nohead linecolor rgb ink back
set key above right horizontal reverse Left samplen 1.5 textcolor rgb ink
set style fill solid border
set lmargin 24
bar(x, shown) = shown ? x : NaN
plot $rows using (1):1:ytic(2) with points pointtype -1 notitle, \\
    "" using (bar($3, $3 > {noise})):1:(1):3:($1 - 0.32):($1 + 0.32) \\
        with boxxyerror linecolor rgb "#3987e5" title "coax is ahead", \\
    "" using (bar($3, $3 <= {noise})):1:(1):3:($1 - 0.32):($1 + 0.32) \\
        with boxxyerror linecolor rgb "#e0702f" title "level or behind", \\
    "" using 4:($1 - 0.46):(0):(0.92) \\
        with vectors nohead linewidth 2.5 linecolor rgb "#c99700" title "target"
"""
TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100]


def draw(gains: list[tables.Gain], svg: Path) -> None:
    groups = [list(tables.CALL_TARGETS), tables.TASK_ROWS, list(tables.THREAD_TARGETS),
              tables.NET_ROWS]
    lines, place = [], 0
    for group in groups:
        members = [found for found in gains if found.row in group]
        for row, library, gain, target in members:
            lines.append(f'{place} "{row} ({library})" {gain:.3f} {target or "NaN"}')
            place += 1
        place += bool(members)
    extent = [1, *(found.gain for found in gains), *(found.target or 1 for found in gains)]
    script = SCRIPT.format(height=110 + 17 * place, count=place - 2, noise=tables.NOISE,
                           left=min(extent) / 1.2, right=max(extent) * 1.2,
                           ticks=", ".join(f'"{tick}x" {tick}' for tick in TICKS))
    data = "\n".join(["$rows << END", *lines, "END"])
    svg.write_text(subprocess.check_output(["gnuplot"], input=data + script, text=True))
