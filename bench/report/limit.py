# SPDX-License-Identifier: GPL-2.0
"""The tables of a cache at its limit."""

from collections.abc import Sequence

from results import Gauge, Row
from tables import table

# A heading, a figure's name and its format.
Column = tuple[str, str, str]

COUNT, PERCENT, TIMES = "{:,.0f}", "{:.1f}%", "{:.2f}×"
FAILED = [("failed", "pool_failed", COUNT)]
INSERTS = [
    ("pool", "pool", COUNT), ("kmalloc", "kmalloc", COUNT), ("pool/kmalloc", "ratio", TIMES),
    ("locks/100", "pool_locks", "{:.2f}"), *FAILED,
    ("live", "pool_live", PERCENT), ("least", "pool_least", PERCENT),
    ("hits", "pool_hits", PERCENT), ("kmalloc's", "kmalloc_hits", PERCENT),
]


def both(form: str) -> list[Column]:
    return [("pool", "pool", form), ("kmalloc", "kmalloc", form)]


TABLES: dict[str, tuple[str, list[Column]]] = {
    "steady": ("instructions per insert", INSERTS),
    "shift": ("instructions per insert", INSERTS),
    "survive": ("share that survives", [*both(PERCENT), *FAILED]),
    "trim": ("after pool_trim", [("held/live", "pool", TIMES), ("kept", "pool_kept", PERCENT)]),
    "worst": ("dearest call", [("instructions", "pool", COUNT),
                               ("extra bytes asked", "pool_asked", COUNT), *FAILED]),
    "turns": ("failed inserts", [*both(COUNT), ("of", "pool_inserts", COUNT)]),
    "ipis": ("IPIs per 100 inserts", [*both("{:.3f}"), *FAILED]),
}


def cells(row: Row, columns: Sequence[Column]) -> list[str]:
    figures = {**row.costs, **row.figures, "ratio": row.ratio("pool", "kmalloc")}
    return ["" if figures.get(key) is None else form.format(figures[key])
            for _, key, form in columns]


def everything(gauges: Sequence[Gauge]) -> str:
    """A table for each group of rows."""
    parts = (table([title, "gauge", *(heading for heading, _, _ in columns)],
                   [[row.name, gauge.name, *cells(row, columns)]
                    for gauge in gauges for row in gauge.select(f"{group}/")], 2)
             for group, (title, columns) in TABLES.items())
    return "\n\n".join(filter(None, parts))
