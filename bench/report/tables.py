# SPDX-License-Identifier: GPL-2.0
"""Tables in Markdown that also line up in a terminal."""

from collections.abc import Callable, Collection, Sequence

from results import POOLS, Gauge, Row, mean, native_by_cpu

LOSES = "LOSES"
OWN_TABLES = ("headline", "cpus", "account", "node")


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


def locks(row: Row, who: str) -> str:
    count = row.figures.get(f"{who}_locks")
    return "" if count is None else f"{count:.3f}"


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def only(gauges: Sequence[Gauge], *names: str) -> list[Gauge]:
    return [gauge for name in names for gauge in gauges if gauge.name == name]


def each_kind(render: Callable[[Sequence[Gauge]], str], gauges: Sequence[Gauge]) -> str:
    """Renders the native gauges of each host CPU, and then the others."""
    return paragraphs(*map(render, native_by_cpu(gauges)),
                      render([gauge for gauge in gauges if not gauge.native]))


def headings(gauges: Sequence[Gauge]) -> list[str]:
    """For a column of each of POOLS under each gauge."""
    return [title for gauge in gauges for title in (gauge.name, "named")]


def footnote(gauges: Sequence[Gauge], *prefixes: str) -> str:
    """The CPU that timed these native rows, and how many of them are not shown."""
    rows = [row for gauge in gauges if gauge.native for row in gauge.rows
            if row.timed and row.name.startswith(prefixes)]
    cpus = " and ".join(dict.fromkeys(row.cpu for row in rows if row.cpu))
    noisy = f"Left out as noisy: {sum(row.noisy for row in rows)} of {len(rows)} native rows."
    return (f"Timed on {cpus}. " if cpus else "") + noisy if rows else ""


def timed_table(gauge: Gauge) -> str:
    def line(row: Row) -> list[str]:
        return [
            row.name,
            *(number(row.costs.get(who)) for who in (*POOLS, "kmalloc", "cache", "floor")),
            *(times(row.speedups.get(who)) for who in POOLS),
            LOSES if row.losses else "",
            "noisy" if row.noisy else "",
            number(row.costs.get("sheaves")),
            times(row.ratio("sheaves", "pool")),
            *(locks(row, who) for who in POOLS),
        ]

    return table([f"{gauge.time_unit} per operation", *POOLS, "kmalloc", "cache", "floor",
                  "speed-up", "named", "", "", "sheaves", "against it", "locks/100", "named"],
                 [line(row) for row in gauge.rows if row.timed])


def memory_table(rows: Sequence[Row]) -> str:
    return table(["peak KiB", "requested", *POOLS, "kmalloc", "cache", "pool/requested",
                  "pool/kmalloc", "named/cache", ""],
                 [[row.name,
                   *(number(row.costs.get(who)) for who in ("floor", *POOLS, "kmalloc", "cache")),
                   times(row.ratio("pool", "floor"), 3),
                   times(row.ratio("pool", "kmalloc"), 3),
                   times(row.ratio("named", "cache"), 3),
                   LOSES if row.losses else ""] for row in rows])


def plain_table(gauges: Sequence[Gauge], prefix: str, title: str, form: str) -> str:
    """The costs as they are."""
    contenders = (*POOLS, "kmalloc")
    return table([title, *contenders],
                 [[row.name, *(form.format(row.costs[who]) if who in row.costs else ""
                               for who in contenders)]
                  for gauge in gauges for row in gauge.select(prefix)])


def code(gauges: Sequence[Gauge]) -> str:
    return plain_table(gauges, "code/", "bytes per call site", "{:.0f}")


def nmi(gauges: Sequence[Gauge]) -> str:
    return plain_table(gauges, "nmi/", "share that fails", "{:.1f}%")


def headline_mean(title: str, rows: Sequence[Row]) -> str:
    pool, named = (mean([row.speedups[who] for row in rows if who in row.speedups])
                   for who in POOLS)
    return f"{title}: {times(pool)}" + (f", named {times(named)}" if named else "") if pool else ""


def details(gauge: Gauge) -> str:
    """Every figure of one gauge, noisy or not."""
    systems = dict.fromkeys(row.system for row in gauge.rows)
    kept = gauge.select("headline/")
    every = [row for row in gauge.rows if row.group == "headline"]
    return paragraphs(
        f"{gauge.name}: {'; '.join(systems)}", timed_table(gauge),
        memory_table(gauge.select("memory/")), nmi([gauge]), code([gauge]),
        headline_mean(f"Geometric mean of {len(kept)} headline rows", kept),
        headline_mean(f"With the {len(every) - len(kept)} noisy", every) if every != kept else "")


def headline(gauges: Sequence[Gauge], names: Sequence[str] = ()) -> str:
    """The speed-ups on these headline rows, or on all."""
    names = names or list(dict.fromkeys(row.name for gauge in gauges for row in gauge.rows
                                        if row.group == "headline"))
    columns = [{name: value for name, value in gauge.speedups("headline/", who).items()
                if name in names} for gauge in gauges for who in POOLS]
    rows = [[name, *(times(column.get(name)) for column in columns)] for name in names]
    if rows:
        rows.append(["geometric mean", *(times(mean(column.values())) for column in columns)])
    return paragraphs(table(["speed-up", *headings(gauges)], rows), footnote(gauges, "headline/"))


def native(gauges: Sequence[Gauge]) -> str:
    return paragraphs(*map(headline, native_by_cpu(gauges)))


def instructions(gauges: Sequence[Gauge]) -> str:
    return headline(only(gauges, "instructions-7.3", "instructions-6.12",
                         "instructions-init-on-free"))


def kernels(gauges: Sequence[Gauge]) -> str:
    """The few rows of the kernels that are built otherwise, each beside its stock release."""
    others = ("instructions-failslab", "instructions-rt")
    names = dict.fromkeys(row.name for gauge in only(gauges, *others) for row in gauge.rows)
    shown = only(gauges, "instructions-7.3", others[0], "instructions-6.12", others[1])
    return headline(shown, list(names)) if names else ""


def groups(gauges: Sequence[Gauge]) -> str:
    """The geometric mean and the lowest speed-up of each group that has no table of its own."""
    def summary(values: Collection[float]) -> str:
        return f"{times(mean(values))} ({times(min(values))})" if values else ""

    def of_kind(kind: Sequence[Gauge]) -> str:
        prefixes = dict.fromkeys(f"{row.group}/" for gauge in kind for row in gauge.rows
                                 if row.speedups and row.group not in OWN_TABLES)
        rows = [[prefix, *(summary(gauge.speedups(prefix, who).values())
                           for gauge in kind for who in POOLS)] for prefix in prefixes]
        return paragraphs(table(["mean (lowest)", *headings(kind)], rows),
                          footnote(kind, *prefixes))

    return each_kind(of_kind, gauges)


def cpus(gauges: Sequence[Gauge]) -> str:
    return table(["speed-up", "gauge", *POOLS, "", "locks/100", "named"],
                 [[row.name, gauge.name, *(times(row.speedups.get(who)) for who in POOLS),
                   "noisy" if row.noisy else "", *(locks(row, who) for who in POOLS)]
                  for gauge in gauges for row in gauge.select("cpus/")], 2)


def nodes(gauges: Sequence[Gauge]) -> str:
    return table(["instructions", *POOLS, "kmalloc", "cache", "speed-up", "named", "locks/100",
                  "named"],
                 [[row.name, *(number(row.costs.get(who)) for who in (*POOLS, "kmalloc", "cache")),
                   *(times(row.speedups.get(who)) for who in POOLS),
                   *(locks(row, who) for who in POOLS)]
                  for gauge in only(gauges, "instructions-nodes") for row in gauge.rows
                  if row.timed])


def trace_memory(gauges: Sequence[Gauge]) -> str:
    """On the kernel that people run."""
    return memory_table([row for gauge in only(gauges, "cpus-7.3")
                         for row in gauge.select("memory/trace-")])


def footprint(gauges: Sequence[Gauge]) -> str:
    """The memory rows that have no rival: pools that hold next to nothing."""
    return table(["KiB for each pool", "kernel", *POOLS],
                 [[row.name, row.system, *(number(row.costs.get(who)) for who in POOLS)]
                  for gauge in only(gauges, "cpus-7.3", "limit-64")
                  for row in gauge.select("memory/") if row.rival is None], 2)


def losses(gauges: Sequence[Gauge]) -> str:
    """The rows on which a pool or a named cache does worse than slab, worst first."""
    def of_kind(kind: Sequence[Gauge]) -> str:
        found = sorted((lead, [row.name, gauge.name, who, gauge.unit(row), number(row.costs[who]),
                               number(row.rival), times(lead, 3)])
                       for gauge in kind for row in gauge.published
                       for who, lead in row.losses.items())
        header = ["row that loses", "gauge", "by", "unit", "cost", "slab", "slab/cost"]
        return paragraphs(table(header, [line for _, line in found], 4), footnote(kind, ""))

    return each_kind(of_kind, gauges) or "No row loses."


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
