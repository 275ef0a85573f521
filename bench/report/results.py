# SPDX-License-Identifier: GPL-2.0
"""What bench/measure printed, as objects."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import geometric_mean

LINE = re.compile(r"\S+/\S+(\s+[a-z_]+=\d+(\.\d+)?)+")
CONTENDERS = ("pool", "kmalloc", "cache", "sheaves", "floor")
NOISY_PERCENT = 25
# The groups of rows at the limit, and the unit of each one's main figure.
LIMIT_UNITS = {"steady": "instructions", "shift": "instructions", "worst": "instructions",
               "survive": "percent", "trim": "held/live", "turns": "failures",
               "ipis": "IPIs/100"}


class BadResults(Exception):
    """A file does not hold the figures that it should."""


@dataclass(frozen=True)
class Row:
    name: str
    costs: dict[str, float]  # by contender
    system: str
    cpu: str = ""  # the host's
    speedup: float | None = None
    noisy: bool = False
    locks_per_100: float | None = None
    figures: dict[str, float] = field(default_factory=dict)  # others, as CONTENDER_NAME

    @property
    def group(self) -> str:
        return self.name.partition("/")[0]

    @property
    def pool(self) -> float:
        return self.costs["pool"]

    @property
    def timed(self) -> bool:
        return self.group not in ("memory", "code", *LIMIT_UNITS)

    @property
    def rival(self) -> float | None:
        """For time, the faster of kmalloc and a dedicated cache. For space, kmalloc."""
        rivals = ("kmalloc", "cache") if self.timed else ("kmalloc",)
        return min((self.costs[who] for who in rivals if who in self.costs), default=None)

    @property
    def lead(self) -> float | None:
        """Below 1 where the pool is slower or holds more."""
        if self.group in ("memory", "steady", "shift") and self.rival and self.pool:
            return self.rival / self.pool
        return self.speedup

    @property
    def loses(self) -> bool:
        return self.lead is not None and self.lead < 1

    def pool_over(self, who: str) -> float | None:
        return self.pool / self.costs[who] if self.costs.get(who) else None


@dataclass(frozen=True)
class Gauge:
    name: str
    rows: list[Row]

    @property
    def time_unit(self) -> str:
        return "instructions" if self.name.startswith("instructions") else "ns"

    def unit(self, row: Row) -> str:
        return {"memory": "KiB", "code": "bytes", **LIMIT_UNITS}.get(row.group, self.time_unit)

    def select(self, prefix: str) -> list[Row]:
        return [row for row in self.rows if row.name.startswith(prefix)]

    def speedups(self, prefix: str) -> dict[str, float]:
        return {row.name: row.speedup for row in self.select(prefix) if row.speedup}

    @property
    def headline(self) -> dict[str, float]:
        return self.speedups("headline/")

    @property
    def headline_mean(self) -> float:
        return geometric_mean(self.headline.values())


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
    shared = row.group == "cpus" and figures.get("allocs")
    return replace(
        row,
        speedup=row.rival / row.pool if row.rival and row.pool else None,
        noisy=figures.get("spread", 0) > NOISY_PERCENT,
        # An allocation and its free count as one operation.
        locks_per_100=100 * figures.get("locks", 0) / shared if shared else None,
    )


def middle(runs: list[Row]) -> Row:
    """Of several runs of one row, that with the median speed-up, or the one below it."""
    return sorted(runs, key=lambda row: row.speedup or 0)[(len(runs) - 1) // 2]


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
