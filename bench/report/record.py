# SPDX-License-Identifier: GPL-2.0
"""The project's recorded figures: a CSV file with a line for each row of each gauge."""

import csv
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from results import CONTENDERS, BadResults, Gauge, Row, parse_figures

SPEEDUPS = {"pool": "speedup", "named": "named_speedup"}
COLUMNS = ("gauge", "row", "unit", *CONTENDERS, *SPEEDUPS.values(), "noisy", "figures", "system",
           "cpu")


def this_cpu() -> str:
    """Under a hypervisor, one model name covers several generations."""
    info = dict(re.findall(r"^(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name = info.get("model name", os.uname().machine)
    return f"{name} (family {info.get('cpu family', '?')} model {info.get('model', '?')})"


def parse_line(line: dict[str, str]) -> Row:
    costs = {who: float(line[who]) for who in CONTENDERS if line[who] or who == "pool"}
    speedups = {who: float(line[column]) for who, column in SPEEDUPS.items() if line[column]}
    return Row(line["row"], costs, line["system"], line["cpu"], speedups, line["noisy"] == "yes",
               parse_figures(line["figures"].split()))


def load(path: Path) -> list[Gauge]:
    gauges: dict[tuple[str, str], Gauge] = {}
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file)
        if next(reader, None) != list(COLUMNS):
            raise BadResults(f"{path}: the first line must be {','.join(COLUMNS)}")
        for cells in filter(None, reader):
            try:
                line = dict(zip(COLUMNS, cells, strict=True))
                part = Gauge(line["gauge"], [parse_line(line)])
            except ValueError:
                raise BadResults(f"{path}: line {reader.line_num}: not a row of figures") from None
            gauges.setdefault(part.key, Gauge(part.name, [])).rows.extend(part.rows)
    return list(gauges.values())


def save(path: Path, gauges: Sequence[Gauge]) -> None:
    def cell(value: float | None) -> str:
        return "" if value is None else f"{value:.3f}".rstrip("0").rstrip(".")

    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        writer.writerows(
            [gauge.name, row.name, gauge.unit(row),
             *(cell(row.costs.get(who)) for who in CONTENDERS),
             *(cell(row.speedups.get(who)) for who in SPEEDUPS), "yes" if row.noisy else "",
             " ".join(f"{key}={cell(value)}" for key, value in row.figures.items()),
             row.system, row.cpu]
            for gauge in gauges for row in gauge.rows)


def merge(recorded: Sequence[Gauge], measured: Sequence[Gauge], whole: bool) -> list[Gauge]:
    """Measured rows replace their namesakes. A whole gauge drops the rows that it lacks."""
    cpu = this_cpu()
    gauges = {gauge.key: {row.name: row for row in gauge.rows} for gauge in recorded}
    for gauge in measured:
        new = Gauge(gauge.name, [replace(row, cpu=cpu) for row in gauge.rows])
        kept = {} if whole else gauges.get(new.key, {})
        gauges[new.key] = kept | {row.name: row for row in new.rows}
    return [Gauge(name, list(rows.values())) for (name, _), rows in gauges.items()]
