# SPDX-License-Identifier: GPL-2.0
"""The headline speed-ups as an SVG bar chart."""

import math
from collections.abc import Sequence
from html import escape

from results import Gauge, mean, native_by_cpu
from tables import footnote

SERIES = {
    ("native", "named"): ("named cache", "#0b4f8a"),
    ("native", "pool"): ("pool_alloc", "#6fb1e4"),
    ("native-zeroed", "named"): ("named, init_on_alloc", "#b35900"),
    ("native-zeroed", "pool"): ("pool_alloc, init_on_alloc", "#f2be5c"),
}
WIDTH, LEFT, RIGHT, TOP, BOTTOM = 760, 180, 50, 78, 60
BAR, GAP, LEGEND = 9, 7, 170
MEAN = "geometric mean"


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def draw(gauges: Sequence[Gauge]) -> str | None:
    """For the CPU where the pool leads least. Returns None if it has no native headline row."""
    gauges = next(iter(native_by_cpu(gauges)), [])
    series = {style: {MEAN: average, **values}
              for (name, who), style in SERIES.items() for gauge in gauges if gauge.name == name
              if (average := mean((values := gauge.speedups("headline/", who)).values()))}
    if not series:
        return None
    names = dict.fromkeys(name for values in series.values() for name in values)
    longest = math.ceil(max(max(values.values()) for values in series.values()))
    scale = (WIDTH - LEFT - RIGHT) / longest
    pitch = BAR * len(series) + GAP
    bottom = TOP + pitch * len(names)
    title = "How many times faster pool_alloc is than SLUB"

    shapes = [
        f"<title>{title}</title>",
        box(0, 0, WIDTH, bottom + BOTTOM, "#fff"),
        text(16, 26, title, 'font-size="16" font-weight="bold"'),
        text(16, 44, "Native time on Linux 7.3 (UML), against the faster of kmalloc and a "
             "dedicated kmem_cache"),
        text(16, bottom + 34, "Rows read: workload-bytes x objects live. The dark line is SLUB.",
             'fill="#555"'),
        text(16, bottom + 50, footnote(gauges, "headline/"), 'fill="#555"'),
    ]
    for tick in range(1, longest + 1, math.ceil(longest / 12)):
        shapes.append(box(LEFT + tick * scale, TOP - 4, 1, bottom - TOP + 2, "#ddd"))
        shapes.append(text(LEFT + tick * scale, bottom + 12, f"{tick}×", 'text-anchor="middle"'))
    for line, name in enumerate(names):
        weight = "bold" if name == MEAN else "normal"
        shapes.append(text(LEFT - 8, TOP + line * pitch + BAR * len(series) / 2 + 4,
                           name.removeprefix("headline/"),
                           f'text-anchor="end" font-weight="{weight}"'))
    for index, ((label, colour), values) in enumerate(series.items()):
        shapes.append(box(16 + LEGEND * index, 55, BAR, BAR, colour))
        shapes.append(text(16 + LEGEND * index + 15, 64, label))
        for line, name in enumerate(names):
            if name in values:
                y, length = TOP + line * pitch + index * BAR, values[name] * scale
                shapes.append(box(LEFT, y, length, BAR - 1, colour))
                shapes.append(text(LEFT + length + 4, y + 7, f"{values[name]:.2f}",
                                   'font-size="9"'))
    shapes.append(box(LEFT + scale, TOP - 4, 1, bottom - TOP + 2, "#222"))

    size = f'width="{WIDTH}" height="{bottom + BOTTOM}" viewBox="0 0 {WIDTH} {bottom + BOTTOM}"'
    font = 'font-family="sans-serif" font-size="12" fill="#222"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" {font}>',
                      *shapes, "</svg>\n"])
