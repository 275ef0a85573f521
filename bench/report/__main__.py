# SPDX-License-Identifier: GPL-2.0
"""Prints the output of bench/measure, or bench/results.csv, as tables."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path

import limit
import record
import tables
from chart import draw
from results import BadResults, Gauge, read_gauge

TOP = Path(__file__).resolve().parents[2]
RECORD = TOP / "bench/results.csv"
PAGE = TOP / "docs/benchmarks.md"
CHART = TOP / "docs/benchmarks.svg"

MARKED = re.compile(r"(<!-- bench:(\S+) -->\n).*?(<!-- /bench -->)", re.DOTALL)
SECTIONS = {
    "native": tables.native,
    "instructions": tables.instructions,
    "kernels": tables.kernels,
    "groups": tables.groups,
    "cpus": tables.cpus,
    "nodes": tables.nodes,
    "nmi": tables.nmi,
    "memory": tables.trace_memory,
    "footprint": tables.footprint,
    "code": tables.code,
    "limit": limit.everything,
    "losses": tables.losses,
    "sources": tables.sources,
}


def load(files: Sequence[Path]) -> list[Gauge]:
    return [gauge for file in files
            for gauge in (record.load(file) if file.suffix == ".csv" else [read_gauge(file)])
            if gauge.rows]


def list_noisy(files: Sequence[Path]) -> None:
    sys.stdout.writelines(f"{row.name}\n" for gauge in load(files) for row in gauge.rows
                          if row.noisy)


def read(files: Sequence[Path]) -> list[Gauge]:
    gauges = load(files)
    if files and not gauges:
        raise BadResults("no row was measured; bench/results.csv lists the rows of each gauge")
    return gauges


def show(gauges: Sequence[Gauge]) -> None:
    parts = [*map(tables.details, gauges), limit.everything(gauges), tables.losses(gauges)]
    if sum(bool(gauge.select("headline/")) for gauge in gauges) > 1:
        parts.append(tables.headline(gauges))
    print("\n\n".join(filter(None, parts)))


def write_chart(path: Path, gauges: Sequence[Gauge]) -> None:
    if svg := draw(gauges):
        path.write_text(svg, encoding="utf-8")
        print(f"\nChart: {path}")


def write_page(gauges: Sequence[Gauge]) -> None:
    """Rewrites what stands between <!-- bench:SECTION --> and <!-- /bench -->."""
    def refill(match: re.Match[str]) -> str:
        if match[2] not in SECTIONS:
            raise BadResults(f"{PAGE}: there is no table called '{match[2]}'")
        return f"{match[1]}\n{SECTIONS[match[2]](gauges)}\n\n{match[3]}"

    PAGE.write_text(MARKED.sub(refill, PAGE.read_text(encoding="utf-8")), encoding="utf-8")


def update(measured: Sequence[Gauge], whole: bool) -> None:
    record.save(RECORD, record.merge(record.load(RECORD), measured, whole))
    # Read back, so that the page shows the file's figures to the last digit.
    recorded = record.load(RECORD)
    write_page(recorded)
    write_chart(CHART, recorded)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/report", description=__doc__)
    parser.add_argument("files", metavar="FILE", type=Path, nargs="*",
                        help="GAUGE.txt from bench/measure, or a .csv file of recorded figures")
    parser.add_argument("--chart", metavar="SVG", type=Path, help="draw the native headline rows")
    parser.add_argument("--update", action="store_true",
                        help="put the rows, as measured on this machine, in bench/results.csv, "
                        "and rewrite the page's tables and chart from that file")
    parser.add_argument("--whole", action="store_true",
                        help="with --update, drop the other rows of these gauges")
    parser.add_argument("--noisy", action="store_true",
                        help="only list the rows that were noisy in every run")
    args = parser.parse_args()
    if not args.files and not args.update:
        parser.error("give a FILE, or --update")
    if args.update and any(file.suffix == ".csv" for file in args.files):
        parser.error("--update takes the output of bench/measure only")
    try:
        if args.noisy:
            list_noisy(args.files)
            return
        if gauges := read(args.files):
            show(gauges)
        if args.chart:
            write_chart(args.chart, gauges)
        if args.update:
            update(gauges, args.whole)
    except (BadResults, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
