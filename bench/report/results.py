# SPDX-License-Identifier: GPL-2.0
"""What bench/measure printed, as objects."""

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

ROW = re.compile(r"\S+/\S+(\s+[a-z]+=\d+(\.\d+)?)+")
NOISY_PERCENT = 25


class BadResults(Exception):
    """A file is not the output of bench/measure."""


@dataclass(frozen=True)
class Row:
    name: str
    figures: dict[str, float]

    @property
    def pool(self) -> float:
        return self.figures["pool"]

    @property
    def timed(self) -> bool:
        return not self.name.startswith(("memory/", "code/"))

    @property
    def rival(self) -> float | None:
        """The faster of kmalloc and a dedicated cache."""
        costs = (self.figures[who] for who in ("kmalloc", "cache") if who in self.figures)
        return min(costs, default=None)

    @property
    def speedup(self) -> float | None:
        return self.rival / self.pool if self.rival and self.pool else None

    @property
    def noisy(self) -> bool:
        return self.figures.get("spread", 0) > NOISY_PERCENT

    @property
    def locks_per_100(self) -> float:
        """An allocation and a free count as one operation."""
        return 100 * self.figures["locks"] / self.figures["allocs"]

    def pool_over(self, who: str) -> float | None:
        return self.pool / self.figures[who] if self.figures.get(who) else None


@dataclass(frozen=True)
class Gauge:
    name: str
    system: str
    rows: list[Row]

    @property
    def unit(self) -> str:
        return "instructions" if self.name.startswith("instructions") else "ns"

    def select(self, pattern: str) -> list[Row]:
        return [row for row in self.rows if re.match(pattern, row.name)]

    def speedups(self, pattern: str) -> dict[str, float]:
        return {row.name: row.speedup for row in self.select(pattern) if row.timed and row.speedup}

    @property
    def headline(self) -> dict[str, float]:
        return self.speedups("headline/")

    @property
    def headline_mean(self) -> float:
        return geometric_mean(self.headline.values())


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
        elif ROW.fullmatch(line) and "pool=" in line:
            name, *fields = line.split()
            pairs = (field.split("=") for field in fields)
            figures = {key: float(value) for key, value in pairs}
            runs.setdefault(name, []).append(Row(name, figures))
        elif line:
            raise BadResults(f"{path}: line {number}: not a row of bench/measure: {line[:80]!r}")
    return Gauge(path.stem, system, [middle(rows) for rows in runs.values()])
