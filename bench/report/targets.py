# SPDX-License-Identifier: GPL-2.0
"""The project's targets, and how the measured rows stand against them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from results import Gauge, Row
from tables import table

Figure = Callable[[Row], float | None]


@dataclass(frozen=True)
class Target:
    title: str
    gauges: str
    rows: str
    bound: float
    mean: bool = False  # judge the geometric mean, not the worst row
    figure: Figure = lambda row: row.speedup
    at_most: bool = False
    unit: str = "×"


def over(who: str) -> Figure:
    return lambda row: row.pool_over(who)


COUNTERPARTS = "call/(free_rcu|realloc|strdup|nolock|function-pointer)|wait/free_rcu"

TARGETS = [
    Target("Headline rows", "native", "headline/", 3, mean=True),
    Target("Headline rows", "native", "headline/", 1.5),
    Target("Headline rows", "native-zeroed", "headline/", 2, mean=True),
    Target("Headline rows", "native-zeroed", "headline/", 1.1),
    Target("Headline rows", "instructions-.*", "headline/", 3.5, mean=True),
    Target("Freed on another CPU", "cpus-.*", "cpus/handoff", 2),
    Target("All CPUs at once", "cpus-.*", "cpus/all", 2),
    Target("Shared locks per 100 operations", "cpus-7.3", "cpus/", 1,
           figure=lambda row: row.locks_per_100, at_most=True, unit=""),
    Target("Bulk calls", "native", "bulk/", 2),
    Target("RCU, realloc, strdup, nolock, pointer", "native|instructions-7.3", COUNTERPARTS, 1),
    Target("Objects over 4096 bytes", "native", "large/", 1),
    Target("The same, against kmalloc alone", "native", "large/", 1,
           figure=lambda row: row.figures["kmalloc"] / row.pool),
    Target("pool_reset of a million objects", "native", "reset/", 20),
    Target("Cold start", "native", "start/first", 1),
    Target("Create and destroy", "native", "start/.*create", 1),
    Target("99.9th percentile latency", "native", "p99.9/", 1),
    Target("Trace peaks over kmalloc's", "cpus-7.3", "memory/trace", 0.85, mean=True,
           figure=over("kmalloc"), at_most=True),
    Target("Trace peaks over kmalloc's", "cpus-7.3", "memory/trace", 1,
           figure=over("kmalloc"), at_most=True),
    Target("A million objects over their bytes", "native", "memory/live.*x1000000", 1.04,
           figure=over("floor"), at_most=True),
    Target("An unused pool on two CPUs", "cpus-7.3", "memory/unused", 8 + 2 * 2,
           figure=lambda row: row.pool / 1024, at_most=True, unit=" KiB"),
]


def judge(target: Target, gauge: Gauge) -> list[str] | None:
    figures = {row.name: figure for row in gauge.select(target.rows)
               if (figure := target.figure(row)) is not None}
    if not figures:
        return None
    if target.mean:
        value, source = geometric_mean(figures.values()), f"mean of {len(figures)}"
    else:
        worst = (max if target.at_most else min)(figures, key=figures.__getitem__)
        value, source = figures[worst], f"worst: {worst.partition('/')[2]}"
    met = value <= target.bound if target.at_most else value >= target.bound
    return [
        target.title,
        gauge.name,
        source if len(figures) > 1 else next(iter(figures)),
        f"{'≤' if target.at_most else '≥'} {target.bound:g}{target.unit}",
        f"{value:.{3 if target.at_most else 2}f}{target.unit}",
        "met" if met else "MISSED",
    ]


def targets(gauges: Sequence[Gauge]) -> str:
    lines = (judge(target, gauge) for target in TARGETS for gauge in gauges
             if re.fullmatch(target.gauges, gauge.name))
    return table(["measure", "gauge", "rows", "target", "measured", ""],
                 [line for line in lines if line], 3)
