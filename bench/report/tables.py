# SPDX-License-Identifier: GPL-2.0
"""Tables in Markdown that also line up in a terminal."""

from collections.abc import Sequence
from statistics import geometric_mean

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


def locks(row: Row) -> str:
    return "" if row.locks_per_100 is None else f"{row.locks_per_100:.3f}"


def timed_table(gauge: Gauge) -> str:
    def line(row: Row) -> list[str]:
        sheaves = row.costs.get("sheaves")
        return [
            row.name,
            *(number(row.costs.get(who)) for who in ("pool", "kmalloc", "cache", "floor")),
            times(row.speedup),
            LOSES if row.loses else "",
            "noisy" if row.noisy else "",
            number(sheaves),
            times(sheaves / row.pool if sheaves and row.pool else None),
            locks(row),
        ]

    return table([f"{gauge.time_unit} per operation", "pool", "kmalloc", "cache", "floor",
                  "speed-up", "", "", "sheaves", "against it", "locks/100"],
                 [line(row) for row in gauge.rows if row.timed])


def memory_table(rows: Sequence[Row]) -> str:
    return table(["peak KiB", "requested", "pool", "kmalloc", "cache", "pool/requested",
                  "pool/kmalloc", ""],
                 [[row.name,
                   *(number(row.costs.get(who)) for who in ("floor", "pool", "kmalloc", "cache")),
                   times(row.pool_over("floor"), 3),
                   times(row.pool_over("kmalloc"), 3),
                   LOSES if row.loses else ""] for row in rows])


def code(gauges: Sequence[Gauge]) -> str:
    return table(["bytes per call site", "pool", "kmalloc"],
                 [[row.name, f"{row.pool:.0f}", f"{row.costs['kmalloc']:.0f}"]
                  for gauge in gauges for row in gauge.select("code/")])


def details(gauge: Gauge) -> str:
    """Every figure of one gauge."""
    systems = dict.fromkeys(row.system for row in gauge.rows)
    parts = [f"{gauge.name}: {'; '.join(systems)}", timed_table(gauge),
             memory_table(gauge.select("memory/")), code([gauge])]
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


def groups(gauges: Sequence[Gauge]) -> str:
    """The geometric mean and the lowest speed-up of each group that has no table of its own."""
    def summary(gauge: Gauge, group: str) -> str:
        values = gauge.speedups(f"{group}/").values()
        return f"{times(geometric_mean(values))} ({times(min(values))})" if values else ""

    names = dict.fromkeys(row.group for gauge in gauges for row in gauge.rows
                          if row.speedup and row.group not in ("headline", "cpus"))
    return table(["mean (lowest)", *(gauge.name for gauge in gauges)],
                 [[f"{name}/", *(summary(gauge, name) for gauge in gauges)] for name in names])


def cpus(gauges: Sequence[Gauge]) -> str:
    def cells(row: Row | None) -> list[str]:
        if row is None:
            return ["", ""]
        return [("noisy " if row.noisy else "") + times(row.speedup), locks(row)]

    columns = {gauge.name: {row.name: row for row in gauge.select("cpus/")} for gauge in gauges}
    names = dict.fromkeys(name for rows in columns.values() for name in rows)
    return table(["speed-up", *(title for gauge in columns for title in (gauge, "locks/100"))],
                 [[name, *(cell for rows in columns.values() for cell in cells(rows.get(name)))]
                  for name in names])


def trace_memory(gauges: Sequence[Gauge]) -> str:
    """On the kernel that people run."""
    return memory_table([row for gauge in gauges if gauge.name == "cpus-7.3"
                         for row in gauge.select("memory/")])


def losses(gauges: Sequence[Gauge]) -> str:
    """The rows on which the pool is slower or holds more, worst first."""
    found = sorted((row.lead, [row.name, gauge.name, gauge.unit(row), number(row.pool),
                               number(row.rival), times(row.lead, 3)])
                   for gauge in gauges for row in gauge.rows if row.loses)
    return table(["row that loses", "gauge", "unit", "pool", "slab", "slab/pool"],
                 [line for _, line in found], 3) or "No row loses."


def sources(gauges: Sequence[Gauge]) -> str:
    """What each gauge ran on. One that was measured in parts has a line for each."""
    lines = []
    for gauge in gauges:
        parts: dict[tuple[str, str], list[Row]] = {}
        for row in gauge.rows:
            parts.setdefault((row.system, row.cpu), []).append(row)
        for (system, cpu), rows in parts.items():
            names = ", ".join(dict.fromkeys(row.group for row in rows))
            which = f"{len(rows)} in {names}" if len(parts) > 1 else f"all {len(rows)}"
            lines.append([gauge.name, which, system, cpu])
    return table(["gauge", "rows", "kernel", "host's CPU"], lines, 4)
