# SPDX-License-Identifier: GPL-2.0
"""What bench/measure printed, as objects."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import geometric_mean

LINE = re.compile(r"\S+/\S+(\s+[a-z_]+=\d+(\.\d+)?)+")
POOLS = ("pool", "named")
CONTENDERS = (*POOLS, "kmalloc", "cache", "sheaves", "floor")
NOISY_PERCENT = 25
# The groups of rows at the limit, and the unit of each one's main figure.
LIMIT_UNITS = {"steady": "instructions", "shift": "instructions", "worst": "instructions",
               "survive": "percent", "trim": "held/live", "turns": "failures",
               "ipis": "IPIs/100"}
UNTIMED_UNITS = {"memory": "KiB", "code": "bytes", "nmi": "percent", **LIMIT_UNITS}


class BadResults(Exception):
    """A file does not hold the figures that it should."""


@dataclass(frozen=True)
class Row:
    name: str
    costs: dict[str, float]  # by contender
    system: str
    cpu: str = ""  # the host's
    speedups: dict[str, float] = field(default_factory=dict)  # of each of POOLS that has one
    noisy: bool = False
    figures: dict[str, float] = field(default_factory=dict)  # others, as CONTENDER_NAME

    @property
    def group(self) -> str:
        return self.name.partition("/")[0]

    @property
    def pool(self) -> float:
        return self.costs["pool"]

    @property
    def timed(self) -> bool:
        return self.group not in UNTIMED_UNITS

    @property
    def rival(self) -> float | None:
        """For time, the faster of kmalloc and a dedicated cache. For space, kmalloc."""
        rivals = ("kmalloc", "cache") if self.timed else ("kmalloc",)
        return min((self.costs[who] for who in rivals if who in self.costs), default=None)

    @property
    def losses(self) -> dict[str, float]:
        """Slab's cost over that of each of POOLS that is slower, holds more or fails more."""
        leads = self.speedups
        if self.group in ("memory", "nmi", "steady", "shift") and self.rival is not None:
            leads = {who: self.rival / self.costs[who] for who in POOLS if self.costs.get(who)}
        return {who: lead for who, lead in leads.items() if lead < 1}

    def ratio(self, who: str, other: str) -> float | None:
        if who in self.costs and self.costs.get(other):
            return self.costs[who] / self.costs[other]
        return None


@dataclass(frozen=True)
class Gauge:
    name: str
    rows: list[Row]

    @property
    def native(self) -> bool:
        return self.name.startswith("native")

    @property
    def key(self) -> tuple[str, str]:
        """Times depend on the host's CPU, so each CPU has native gauges of its own."""
        return self.name, self.rows[0].cpu if self.native else ""

    @property
    def published(self) -> list[Row]:
        return [row for row in self.rows if not (self.native and row.noisy)]

    @property
    def time_unit(self) -> str:
        return "instructions" if self.name.startswith("instructions") else "ns"

    def unit(self, row: Row) -> str:
        return UNTIMED_UNITS.get(row.group, self.time_unit)

    def select(self, prefix: str) -> list[Row]:
        return [row for row in self.published if row.name.startswith(prefix)]

    def speedups(self, prefix: str, who: str) -> dict[str, float]:
        return {row.name: row.speedups[who] for row in self.select(prefix) if who in row.speedups}


def mean(values: Collection[float]) -> float | None:
    return geometric_mean(values) if values else None


def native_by_cpu(gauges: Sequence[Gauge]) -> list[list[Gauge]]:
    """The native gauges of each host CPU. The one where the pool leads least comes first."""
    def lead(own: Sequence[Gauge]) -> float:
        return mean([value for gauge in own for who in POOLS
                     for value in gauge.speedups("headline/", who).values()]) or 0

    cpus = dict.fromkeys(gauge.key[1] for gauge in gauges if gauge.native)
    return sorted(([gauge for gauge in gauges if gauge.native and gauge.key[1] == cpu]
                   for cpu in cpus), key=lead)


def parse_figures(words: list[str]) -> dict[str, float]:
    return {key: float(value) for key, value in (word.split("=") for word in words)}


def parse_row(line: str, system: str) -> Row:
    name, *fields = line.split()
    figures = parse_figures(fields)
    scale = 1024 if name.startswith("memory/") else 1
    row = Row(name, {who: figures[who] / scale for who in CONTENDERS if who in figures}, system,
              figures={key: value for key, value in figures.items() if "_" in key})
    if not row.timed:
        return row
    speedups = {who: row.rival / row.costs[who]
                for who in POOLS if row.rival and row.costs.get(who)}
    return replace(row, speedups=speedups, noisy=figures.get("spread", 0) > NOISY_PERCENT)


def middle(runs: list[Row]) -> Row:
    """Of the runs of one row, that with the median speed-up, or the one below it.

    Noisy runs count only if there is no other.
    """
    runs = [row for row in runs if not row.noisy] or runs
    return sorted(runs, key=lambda row: mean(row.speedups.values()) or 0)[(len(runs) - 1) // 2]


def read_gauge(path: Path) -> Gauge:
    """The gauge is named after the file."""
    system = ""
    runs: dict[str, list[Row]] = {}
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(map(str.strip, lines), 1):
        if line.startswith("#"):
            system = line.lstrip("# ")
        elif LINE.fullmatch(line) and re.search(r"\spool=", line):
            row = parse_row(line, system)
            runs.setdefault(row.name, []).append(row)
        elif line:
            raise BadResults(f"{path}: line {number}: not a row of bench/measure: {line[:80]!r}")
    return Gauge(path.stem, [middle(rows) for rows in runs.values()])
