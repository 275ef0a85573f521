# SPDX-License-Identifier: GPL-2.0
"""usage: report.py FIGURES [PAGE]

Prints the tables for the figures of tests/whole/run, and puts them between PAGE's markers.
"""

import re
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

TITLES = {"jool": "Jool", "xfs": "XFS"}
BEGIN, END = "<!-- whole -->", "<!-- /whole -->"


@dataclass
class Boot:
    """What one guest printed."""

    instructions: dict[str, int] = field(default_factory=dict)
    kib: dict[str, list[int]] = field(default_factory=dict)
    module_bytes: int = 0
    kernel: str = ""

    def add(self, kind: str, words: list[str]) -> None:
        if kind == "gauge":
            label, instructions, kib = words
            self.instructions[label] = int(instructions)
            self.kib.setdefault(label, []).append(int(kib))
        elif kind == "module":
            self.module_bytes += int(words[0])
        elif kind == "kernel":
            self.kernel = words[0]

    def figures(self) -> dict[str, float]:
        before = self.kib["unloaded"][0]
        return {
            "Instructions, millions":
                (self.instructions["stopped"] - self.instructions["loaded"]) / 1e6,
            "KiB once loaded": self.kib["loaded"][0] - before,
            "KiB at the peak": max(max(kib) for kib in self.kib.values()) - before,
            "KiB just after the delete": self.kib["emptied"][0] - before,
            "KiB over the next minute, mean": statistics.mean(self.kib["resting"]) - before,
            "KiB after that minute": self.kib["later"][0] - before,
            "KiB of code and static data": self.module_bytes / 1024,
        }


Sides = dict[str, dict[str, Boot]]


def parse(text: str) -> dict[str, Sides]:
    subjects: dict[str, Sides] = defaultdict(lambda: defaultdict(lambda: defaultdict(Boot)))
    for line in text.splitlines():
        subject, side, boot, kind, *words = line.split()
        subjects[subject][side][boot].add(kind, words)
    return subjects


def cell(values: list[float], rival: list[float]) -> str:
    """The median, how far the furthest boot was from it, and the difference from slab's."""
    median = statistics.median(values)
    spread = round(max(abs(value - median) for value in values))
    text = f"{median:,.0f}" + (f" ±{spread:,}" if spread else "")
    if values is not rival:
        text += f" ({median - statistics.median(rival):+,.0f})"
    return text


def table(subject: str, sides: Sides) -> str:
    slab = list(sides["slab"].values())
    rows = [[TITLES[subject], *sides], ["---"] + ["---:"] * len(sides)]
    for name in slab[0].figures():
        values = {side: [boot.figures()[name] for boot in boots.values()]
                  for side, boots in sides.items()}
        rows.append([name, *(cell(own, values["slab"]) for own in values.values())])
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([*lines, "", f"Linux {slab[0].kernel}; boots for each column: {len(slab)}."])


def main() -> None:
    subjects = parse(Path(sys.argv[1]).read_text(encoding="utf-8"))
    tables = "\n\n".join(table(subject, sides) for subject, sides in subjects.items())
    print(tables)
    for page in map(Path, sys.argv[2:]):
        text, found = re.subn(f"(?s){BEGIN}.*{END}", f"{BEGIN}\n\n{tables}\n\n{END}",
                              page.read_text(encoding="utf-8"))
        if not found:
            sys.exit(f"{page} has no place for the tables")
        page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
