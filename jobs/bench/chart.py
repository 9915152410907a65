"""A bar chart of the speed-ups, as SVG."""

import math

from entrants import RELMR
from groups import WORKLOADS
from results import Results
from workloads import FIFTEEN

WIDTH, LEFT, RIGHT, TOP, PITCH = 760, 140, 570, 72, 24
INK, FAINT, GRID, BAR = "#1f2328", "#59636e", "#d1d9e0", "#2f6fb3"


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = INK, size: int = 13) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}" font-size="{size}">{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def svg(results: Results) -> str:
    """The fifteen, or the other races if there are only those. Empty if no peer ran."""
    names = [name for name in FIFTEEN if name in results.rows] or [name for name in WORKLOADS if name in results.rows]
    if results.only_relmr or not names:
        return ""
    longest = max(1, *(results.speedup(name) for name in names))
    step = math.ceil(longest / 8)
    unit = (RIGHT - LEFT) / longest
    bottom = TOP + PITCH * len(names)
    method = f"HDF5 to HDF5, {results.ranks} ranks against {results.ranks} threads"
    if results.scale != 1:
        method += f", scale {results.scale:g}"
    if mean := results.mean_speedup("fifteen"):
        method += f". Geometric mean {mean:.2f}x"
    parts = [
        box(0, 0, WIDTH, bottom + 32, "white"),
        text(16, 26, "Speed of relmr, as a multiple of the fastest peer", size=16),
        text(16, 46, method, colour=FAINT),
        text(WIDTH - 16, TOP - 4, "relmr / peer, s", "end", FAINT),
    ]
    for tick in range(0, int(longest) + 1, step):
        parts.append(box(LEFT + tick * unit, TOP, 1, bottom - TOP, GRID))
        parts.append(text(LEFT + tick * unit, bottom + 16, f"{tick}x", "middle", FAINT))
    for index, name in enumerate(names):
        row, y = results.rows[name], TOP + PITCH * index
        parts += [
            text(LEFT - 8, y + 16, name, "end"),
            box(LEFT, y + 4, results.speedup(name) * unit, PITCH - 8, BAR),
            text(LEFT + results.speedup(name) * unit + 6, y + 16, f"{results.speedup(name):.1f}x"),
            text(WIDTH - 16, y + 16, f"{row.best(RELMR):.2f} / {row.best(row.fastest_peer()):.2f}", "end", FAINT),
        ]
    size = f'width="{WIDTH}" height="{bottom + 32}" viewBox="0 0 {WIDTH} {bottom + 32}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif">', *parts, "</svg>\n"])
