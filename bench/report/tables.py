# SPDX-License-Identifier: GPL-2.0
"""Tables in Markdown that also line up in a terminal."""

from collections.abc import Sequence

from results import Gauge, Row

LOSES = "LOSES"


def table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Columns after the first text_columns align right. Empty columns are dropped."""
    widths = {
        column: max(3, *(len(line[column]) for line in (header, *rows)))
        for column in range(len(header))
        if any(row[column] for row in rows)
    }
    rule = ["-" * (widths.get(column, 1) - 1) + ("-" if column < text_columns else ":")
            for column in range(len(header))]

    def render(line: Sequence[str]) -> str:
        cells = (line[column].ljust(width) if column < text_columns else line[column].rjust(width)
                 for column, width in widths.items())
        return f"| {' | '.join(cells)} |"

    return "\n".join(map(render, (header, rule, *rows))) if rows else ""


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def times(value: float | None, digits: int = 2) -> str:
    return "" if value is None else f"{value:.{digits}f}×"


def timed_line(row: Row) -> list[str]:
    sheaves = row.figures.get("sheaves")
    return [
        row.name,
        *(number(row.figures.get(who)) for who in ("pool", "kmalloc", "cache", "floor")),
        times(row.speedup),
        LOSES if row.speedup and row.speedup < 1 else "",
        "noisy" if row.noisy else "",
        number(sheaves),
        times(sheaves / row.pool if sheaves and row.pool else None),
        f"{row.locks_per_100:.3f}" if row.name.startswith("cpus/") else "",
    ]


def memory_line(row: Row) -> list[str]:
    over_kmalloc = row.pool_over("kmalloc")
    return [
        row.name,
        *(number(row.figures[who] / 1024) if who in row.figures else ""
          for who in ("floor", "pool", "kmalloc", "cache")),
        times(row.pool_over("floor"), 3),
        times(over_kmalloc, 3),
        LOSES if over_kmalloc and over_kmalloc > 1 else "",
    ]


def details(gauge: Gauge) -> str:
    """Every figure of one gauge."""
    parts = [
        f"{gauge.name}: {gauge.system}",
        table([f"{gauge.unit} per operation", "pool", "kmalloc", "cache", "floor", "speed-up", "", "",
               "sheaves", "against it", "locks/100"],
              [timed_line(row) for row in gauge.rows if row.timed]),
        table(["peak KiB", "requested", "pool", "kmalloc", "cache", "pool/requested",
               "pool/kmalloc", ""],
              [memory_line(row) for row in gauge.select("memory/")]),
        table(["bytes per call site", "pool", "kmalloc"],
              [[row.name, f"{row.pool:.0f}", f"{row.figures['kmalloc']:.0f}"]
               for row in gauge.select("code/")]),
    ]
    if gauge.headline:
        parts.append(f"Geometric mean of {len(gauge.headline)} headline rows: "
                     f"{times(gauge.headline_mean)}")
    return "\n\n".join(filter(None, parts))


def headline(gauges: Sequence[Gauge]) -> str:
    """The headline speed-ups, with a column for each gauge."""
    gauges = [gauge for gauge in gauges if gauge.headline]
    names = dict.fromkeys(name for gauge in gauges for name in gauge.headline)
    rows = [[name, *(times(gauge.headline.get(name)) for gauge in gauges)] for name in names]
    if rows:
        rows.append(["geometric mean", *(times(gauge.headline_mean) for gauge in gauges)])
        rows.append(["noisy rows", *(str(sum(row.noisy for row in gauge.select("headline/")))
                                     for gauge in gauges)])
    return table(["speed-up", *(gauge.name for gauge in gauges)], rows)


def losses(gauges: Sequence[Gauge]) -> str:
    """The rows on which the pool is slower or holds more, worst first."""
    found = []
    for gauge in gauges:
        for row in gauge.rows:
            if row.timed:
                rival, unit = row.rival, gauge.unit
            elif row.name.startswith("memory/"):
                rival, unit = row.figures.get("kmalloc"), "bytes"
            else:
                continue
            if rival and row.pool > rival:
                found.append((rival / row.pool, [row.name, gauge.name, unit, number(row.pool),
                                                 number(rival), times(rival / row.pool, 3)]))
    return table(["row that loses", "gauge", "unit", "pool", "slab", "slab/pool"],
                 [line for _, line in sorted(found)], 3) or "No row loses."
