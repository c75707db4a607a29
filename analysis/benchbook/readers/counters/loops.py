"""Cuts what a loop printed of one server into snapshots."""

import math
import re
from array import array
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from benchbook.readers.counters import names, printed
from benchbook.readers.counters.printed import CHANNEL_NAMES, LAG_NAMES, Kind
from benchbook.readers.counters.snapshots import Changes
from benchbook.readers.scanner import Lines
from benchbook.readers.source import Source

_FIRST_ROW = re.compile(r"\*+ 1\. row|-\[ RECORD 1 ")


class Stamp(NamedTuple):
    """It holds until the next. Its line tells two of one second apart."""

    line: int = 0
    text: str | None = None


@dataclass
class Lag:
    stamp: Stamp
    name: str
    seconds: float | None
    channel: str


class Loop:
    """A listing is one statement's result, and a snapshot the listings until one comes again."""

    def __init__(self, host: str | None, source: Source) -> None:
        self.host = host
        self.lines: list[int] = []
        self.stamps: list[Stamp] = []
        self.lags: list[Lag] = []
        self._source = source
        self._changes: dict[str, tuple[array[int], array[float]]] = defaultdict(
            lambda: (array("q"), array("d"))
        )
        self._listing: dict[str, float] = {}
        self._snapshot: dict[str, float] = {}
        self._before: dict[str, float] = {}
        self._stamp = Stamp()
        self._listing_start = 0, self._stamp
        self._header: tuple[str, ...] = ()
        self._vertical_name = self._channel = ""
        self._adds_up = False
        """PostgreSQL has a row per database, and they are summed."""

    def read(self, lines: Lines) -> None:
        if lines.unterminated and lines.texts[-1][-1].isdigit():
            cut, lines = lines.numbers[-1], lines[:-1]
            self._source.note(f"line {cut} has no end and may be cut off, so it is left out")
        for line, text, _, prefix in lines:
            kind, cells, number, stamp = printed.printed(text)
            if prefix or stamp:
                self._stamp = Stamp(line, stamp or prefix)
            if kind is Kind.PAIR:
                self._take_pair(line, cells[0], cells[1], number)
            elif kind is Kind.CELLS:
                self._take_row(line, cells)
            elif kind is Kind.HEADER:
                self._end_listing()
                self._header, self._vertical_name = cells, ""
            elif kind is Kind.STAMP:
                self._end_listing()
            elif kind is Kind.OTHER:
                self._source.skip(1, line)
            elif _FIRST_ROW.match(text):
                self._end_listing()
                self._vertical_name = self._channel = ""
            elif text.startswith("-[ RECORD"):
                self._adds_up = True

    def close(self) -> None:
        self._end_listing()
        self._end_snapshot()
        if self.stamps[1:] and not self.stamps[0].text and self._stamp != self.stamps[-1]:
            # The time was printed after each snapshot.
            self.stamps = [*self.stamps[1:], self._stamp]

    def counters(self) -> dict[str, Changes]:
        return {
            names.as_printed(name): Changes(np.array(reports), np.array(values))
            for name, (reports, values) in self._changes.items()
        }

    def _take_pair(self, line: int, name: str, text: str, number: float | None) -> None:
        lower = name.lower()
        if lower in LAG_NAMES:
            self.lags.append(Lag(self._stamp, lower, number, self._channel))
        elif lower == "connection_name":
            self._channel = text
        elif lower == "channel_name" and self.lags:
            self.lags[-1].channel = text
        elif lower in printed.NAME_COLUMNS:
            self._vertical_name = text
        elif not self._vertical_name:
            self._add(line, name, number)
        elif lower in printed.VALUE_COLUMNS:
            self._add(line, self._vertical_name, number)

    def _take_row(self, line: int, cells: tuple[str, ...]) -> None:
        if len(cells) != len(self._header):
            if printed.is_metric_row(cells):
                self._add(line, cells[0], printed.number(cells[2]))
            else:
                self._source.skip(1, line)
            return
        if columns := printed.name_and_value(self._header):
            self._add(line, cells[columns[0]], printed.number(cells[columns[1]]))
            return
        row = {name.lower(): cell for name, cell in zip(self._header, cells, strict=True)}
        if lag := next((each for each in LAG_NAMES if each in row), None):
            channel = next((row[each] for each in CHANNEL_NAMES if each in row), "")
            self.lags.append(Lag(self._stamp, lag, printed.number(row[lag]), channel))
            return
        # With a time of its own, a row is a new look and not a further database.
        if self._stamp.text != self._listing_start[1].text:
            self._end_listing()
        self._adds_up = True
        for name, cell in row.items():
            self._add(line, name, printed.number(cell))

    def _add(self, line: int, name: str, number: float | None) -> None:
        if name in self._listing:
            if self._adds_up:
                self._listing[name] += number or 0
                return
            # MySQL lists Com_stmt_reprepare twice, so only the first name shows a new listing.
            if name == next(iter(self._listing)):
                self._end_listing()
        if not self._listing:
            self._listing_start = line, self._stamp
        self._listing[name] = math.nan if number is None else number

    def _end_listing(self) -> None:
        listing, self._listing, self._adds_up = self._listing, {}, False
        if not any(map(names.is_no_setting, listing)):
            return
        known = {name: value for name, value in listing.items() if not math.isnan(value)}
        shared = len(known.keys() & self._snapshot.keys())
        if known and 2 * shared >= min(len(known), len(self._snapshot)):
            self._end_snapshot()
            self.lines.append(self._listing_start[0])
            self.stamps.append(self._listing_start[1])
        self._snapshot |= known

    def _end_snapshot(self) -> None:
        gone = dict.fromkeys(self._before.keys() - self._snapshot.keys(), math.nan)
        for name, value in (self._snapshot | gone).items():
            if value != self._before.get(name):
                reports, values = self._changes[name]
                reports.append(len(self.lines) - 1)
                values.append(value)
        self._before, self._snapshot = self._snapshot, {}
