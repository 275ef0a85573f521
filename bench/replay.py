#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Checks allocation traces, and writes each as FOLDER/NAME.events for pool_bench.ko."""

import argparse
import io
import lzma
import re
import sys
from array import array
from collections.abc import Iterable
from pathlib import Path

MAX_LINES = 10_000_000
MAX_LINE_LENGTH = 200
MAX_OBJECT_BYTES = 4 << 20
MAX_LIVE_BYTES = 256 << 20

EVENT = re.compile(r"a\s+\d+\s+(\d+)\s+(\d+)|f\s+\d+\s+(\d+)", re.ASCII | re.IGNORECASE)


class BadTrace(Exception):
    """The trace cannot be replayed."""


class Events:
    """Pairs of slot and size, as struct event in module/bench.h."""

    def __init__(self) -> None:
        self.words = array("i")
        self.live: dict[int, int] = {}
        self.live_bytes = 0
        # The module's slots are numbered in order of appearance.
        self.renumbered: dict[int, int] = {}

    def allocate(self, slot: int, size: int) -> None:
        if slot in self.live:
            raise BadTrace(f"slot {slot} already holds an object")
        if not 1 <= size <= MAX_OBJECT_BYTES:
            raise BadTrace(f"a size must be from 1 to {MAX_OBJECT_BYTES} bytes")
        self.live[slot] = size
        self.live_bytes += size
        if self.live_bytes > MAX_LIVE_BYTES:
            raise BadTrace(f"more than {MAX_LIVE_BYTES >> 20} MiB are live")
        self.words.extend((self.renumbered.setdefault(slot, len(self.renumbered)), size))

    def free(self, slot: int) -> None:
        if slot not in self.live:
            raise BadTrace(f"slot {slot} holds no object")
        size = self.live.pop(slot)
        self.live_bytes -= size
        self.words.extend((self.renumbered[slot], -size))

    def add_line(self, line: str) -> None:
        if len(line) > MAX_LINE_LENGTH:
            raise BadTrace(f"longer than {MAX_LINE_LENGTH} characters")
        line = line.strip()
        if not line or line.startswith("#"):
            return
        match = EVENT.fullmatch(line)
        if not match:
            raise BadTrace(f"expected 'a CPU SLOT BYTES' or 'f CPU SLOT', not {line!r}")
        if match[3]:
            self.free(int(match[3]))
        else:
            self.allocate(int(match[1]), int(match[2]))


def parse(lines: Iterable[str]) -> Events:
    events = Events()
    for number, line in enumerate(lines, 1):
        try:
            if number > MAX_LINES:
                raise BadTrace(f"more than {MAX_LINES} lines")
            events.add_line(line)
        except BadTrace as error:
            raise BadTrace(f"line {number}: {error}") from None
    if not events.words:
        raise BadTrace("no events")
    for slot in list(events.live):
        events.free(slot)
    return events


def row_name(trace: Path) -> str:
    """Plain characters only: it goes into commands, patterns and tables."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", trace.name.lstrip(".").split(".")[0])[:40]


def convert(trace: Path, folder: Path) -> None:
    with (lzma.open(trace) if trace.suffix.lower() == ".xz" else trace.open("rb")) as raw:
        text = io.TextIOWrapper(raw, encoding="utf-8-sig", errors="replace")
        events = parse(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""))
    (folder / f"{row_name(trace)}.events").write_bytes(events.words.tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("traces", metavar="TRACE", type=Path, nargs="+", help="text, or .xz")
    args = parser.parse_args()
    names = [row_name(trace) for trace in args.traces]
    for name, trace in zip(names, args.traces, strict=True):
        if names.count(name) > 1:
            sys.exit(f"error: {trace}: another trace is called '{name}' too; rename one")
        try:
            args.folder.mkdir(parents=True, exist_ok=True)
            convert(trace, args.folder)
        except (BadTrace, OSError, EOFError, lzma.LZMAError) as error:
            sys.exit(f"error: {trace}: {error}")


if __name__ == "__main__":
    main()
