# SPDX-License-Identifier: GPL-2.0
"""Prints the output of bench/measure as tables."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from chart import draw
from results import BadResults, Gauge, read_gauge
from tables import details, headline, losses
from targets import targets

MARKED = re.compile(r"(<!-- bench:(\S+) -->\n).*?(<!-- /bench -->)", re.DOTALL)


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"Measured on {os.cpu_count()} CPUs of: {model[1] if model else os.uname().machine}."


def update(page: Path, gauges: Sequence[Gauge]) -> None:
    """Rewrites what stands between <!-- bench:SECTION --> and <!-- /bench -->."""
    sections = {
        "machine": machine(),
        "targets": targets(gauges),
        "headline": headline(gauges),
        "losses": losses(gauges),
        **{gauge.name: details(gauge) for gauge in gauges},
    }

    def refill(match: re.Match[str]) -> str:
        if match[2] not in sections:
            raise BadResults(f"{page}: no figures for the section '{match[2]}'")
        return f"{match[1]}\n{sections[match[2]]}\n\n{match[3]}"

    page.write_text(MARKED.sub(refill, page.read_text(encoding="utf-8")), encoding="utf-8")


def report(files: Sequence[Path], chart: Path | None, pages: Sequence[Path]) -> None:
    gauges = [gauge for gauge in map(read_gauge, files) if gauge.rows]
    if not gauges:
        raise BadResults("no row was measured; docs/benchmarks.md lists the rows of each gauge")
    parts = [*map(details, gauges), losses(gauges)]
    if sum(bool(gauge.headline) for gauge in gauges) > 1:
        parts.append(headline(gauges))
    print("\n\n".join(filter(None, [*parts, targets(gauges)])))

    if chart and (svg := draw(gauges)):
        chart.write_text(svg, encoding="utf-8")
        print(f"\nChart: {chart}")
    for page in pages:
        update(page, gauges)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/report", description=__doc__)
    parser.add_argument("files", metavar="GAUGE.txt", type=Path, nargs="+")
    parser.add_argument("--chart", metavar="SVG", type=Path, help="draw the native headline rows")
    parser.add_argument("--update", metavar="PAGE", type=Path, action="append", default=[],
                        help="rewrite the marked sections of a Markdown page")
    args = parser.parse_args()
    try:
        report(args.files, args.chart, args.update)
    except (BadResults, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
