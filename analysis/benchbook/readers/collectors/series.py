"""What vmstat, dstat and mpstat share: each prints one row per report.

A row has no number and often no stamp, so only its place in the file tells its time. Damaged rows
must therefore keep their places, and a restart must be told from a header that is only repeated.
"""

from abc import ABC, abstractmethod
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from benchbook.readers.buffers import Floats
from benchbook.readers.collectors import captures, pasted
from benchbook.readers.collectors.captures import Capture, Captures, Loss, Reports, usual_step
from benchbook.readers.scanner import Layout, Lines, Numerals, numbers_of

_SMALLEST_TERMINAL_ROWS = 15
# A starved collector can be seconds late, so only a longer pause means that it was stopped.
_LEAST_PAUSE_S = 30


class Kind(Enum):
    HEADER = auto()
    DAMAGED = auto()
    FOREIGN = auto()


class Mark(NamedTuple):
    """A line between the rows."""

    line: int
    kind: Kind
    share: float = 1.0
    """How much of a row a damaged line holds: rows may be joined, or broken in two."""


class WaitingRows:
    """Rows that are yet to be converted."""

    def __init__(self) -> None:
        self.lines: list[int] = []
        self.texts: list[str] = []
        self.layouts: list[Layout] = []
        self.stamps: list[str | None] = []

    def add(self, lines: Lines, part: slice, layout: Layout, stamps: list[str | None]) -> None:
        """Adds a run of lines, which has a stamp or None for each."""
        self.lines += lines.numbers[part]
        self.texts += lines.texts[part]
        self.layouts += [layout] * len(stamps)
        self.stamps += stamps


class SeriesReader(ABC):
    """One host's lines. A tool's own class says what each is; this deals the rows to captures."""

    tool: str
    rows_per_header: int | None = None
    """After how many rows the header is repeated in a file."""

    def __init__(self, host: str | None, output: Captures) -> None:
        self.host = host
        self.output = output
        output.tool = self.tool
        self.rows = WaitingRows()
        self.marks: list[Mark] = []
        self.openings: list[Capture] = []
        """The captures that surely start at their lines."""
        self._parts: list[Reports] = []
        self._capture: Capture | None = None
        self._rows_since_header: int | None = None

    @abstractmethod
    def read_lines(self, lines: Lines) -> None: ...

    @abstractmethod
    def is_whole_row(self, text: str, shape: str) -> bool:
        """Of a last line without a newline."""

    @abstractmethod
    def finish(self, capture: Capture, reports: Reports) -> Reports:
        """The last word on a capture's reports, when the lines around them are known."""

    @property
    def has_rows(self) -> bool:
        return bool(self.rows.lines or self._parts or self._capture)

    def read(self, lines: Lines) -> None:
        whole, last = pasted.whole_and_last(lines)
        self.read_lines(whole)
        if last and self.is_whole_row(last.texts[0], last.shapes[0]):
            self.read_lines(last)
        elif last:
            self.output.lose(Loss.CUT, last.numbers[0])
        if len(self.marks) + sum(len(each.lines) for each in self._parts) >= captures.MOST_WAITING:
            self._settle(is_end=False)

    def close(self) -> None:
        self._settle(is_end=True)

    def convert_rows(self, numerals: Numerals) -> None:
        rows, self.rows = self.rows, WaitingRows()
        if rows.lines:
            values = numerals.columns(rows.texts, rows.layouts)
            self._parts.append(Reports(numbers_of(rows.lines), values, rows.stamps))

    def add_missed(self, line: int, count: int) -> None:
        """Reports that the tool did not print, before the row on this line."""
        self._parts.insert(0, Reports.without_values([line] * count))

    def _settle(self, is_end: bool) -> None:
        rows, marks = Reports.merged(self._parts), self.marks
        self._parts, self.marks = [], []
        if not len(rows.lines) and not self._capture:
            self._skip([mark.line for mark in marks if mark.kind is not Kind.HEADER])
            return
        openings, self.openings = self.openings, []
        if self._capture:
            openings.insert(0, self._capture)
        elif not openings or openings[0].line > rows.lines[0]:
            headers = (mark.line for mark in marks if mark.kind is Kind.HEADER)
            first = min([int(rows.lines[0]), *headers])
            openings.insert(0, Capture(self.tool, first, self.host, excerpt=True, since_boot=False))
        else:
            # As a report it would be number 0, and the one since boot would pass for an interval.
            above = bisect(marks, openings[0].line - 1, key=lambda mark: mark.line)
            self._skip([mark.line for mark in marks[:above]])
            marks = marks[above:]
        starts = [each.line for each in openings[1:]]
        row_bounds = pairwise([0, *rows.lines.searchsorted(starts).tolist(), len(rows.lines)])
        mark_ends = (bisect(marks, line - 1, key=lambda mark: mark.line) for line in starts)
        mark_bounds = pairwise([0, *mark_ends, len(marks)])
        for opening, own, (start, end) in zip(openings, row_bounds, mark_bounds, strict=True):
            is_over = is_end or opening is not openings[-1]
            self._deal(opening, rows.between(*own), marks[start:end], is_over)

    def _deal(self, opening: Capture, rows: Reports, marks: list[Mark], is_over: bool) -> None:
        """Gives the rows from one opening on to its capture, and to those of its restarts."""
        headers = [mark.line for mark in marks if mark.kind is Kind.HEADER]
        reports = self._with_lost_rows(opening, rows, marks, headers)
        places = reports.lines.searchsorted(headers).tolist()
        if opening.count and self._rows_since_header is not None:
            headers, places = [0, *headers], [-self._rows_since_header, *places]
        self._rows_since_header = len(reports.lines) - places[-1] if places else None
        rhythm = _Rhythm(places, len(reports.lines), self.rows_per_header, is_over)
        restarts = []
        if len(headers) > 1 or (headers and places[0] > 0):
            restarts = list(
                rhythm.restarts(self.output.seconds(reports.stamps, opening.date_order))
            )
        if opening.since_boot and not opening.count and not restarts and rhythm.lacks_first_row:
            opening.since_boot = False
            self.output.source.note(
                "the first row covers an interval (-y), as the next header shows"
            )
        since_boot = opening.since_boot or opening.excerpt
        again = [
            replace(opening, line=headers[at], excerpt=False, since_boot=since_boot)
            for at in restarts
        ]
        bounds = pairwise([0, *(places[at] for at in restarts), len(reports.lines)])
        for capture, (start, end) in zip([opening, *again], bounds, strict=True):
            self._capture = capture
            if end > start:
                self.output.add(capture, self.finish(capture, reports.between(start, end)))

    def _with_lost_rows(
        self, opening: Capture, rows: Reports, marks: list[Mark], headers: list[int]
    ) -> Reports:
        """With a report without values for each row that was damaged."""
        if len(marks) == len(headers):
            return rows
        lost: list[int] = []
        suspects: list[int] = []
        places = rows.lines.searchsorted([mark.line for mark in marks]).tolist()
        for _, between_rows in groupby(zip(places, marks, strict=True), key=itemgetter(0)):
            by_kind = groupby((mark for _, mark in between_rows), key=lambda mark: mark.kind)
            for run, following in pairwise([*(list(run) for _, run in by_kind), None]):
                assert run is not None
                lines = [mark.line for mark in run]
                if run[0].kind is Kind.DAMAGED:
                    lost += lines[:1] * max(round(sum(mark.share for mark in run)), 1)
                    self._lose(lines)
                elif run[0].kind is Kind.FOREIGN and following and following[0].kind is Kind.HEADER:
                    self._skip(lines)  # a harness's, between two captures
                elif run[0].kind is Kind.FOREIGN:
                    suspects += lines
        reports = Reports.merged([rows, Reports.without_values(lost)])
        garbled = self._garbled(opening, reports, headers, suspects) if suspects else []
        self._lose(garbled)
        self._skip(sorted(set(suspects) - set(garbled)))
        return Reports.merged([reports, Reports.without_values(garbled)])

    def _garbled(
        self, opening: Capture, reports: Reports, headers: list[int], suspects: list[int]
    ) -> list[int]:
        """The foreign lines that stand where stamps or headers show as many rows to be missing."""
        seconds = self.output.seconds(reports.stamps, opening.date_order)
        stamped = np.flatnonzero(~np.isnan(seconds))
        stretches = np.diff(reports.lines.searchsorted([0, *headers, np.inf]))
        if step := _step(seconds):
            bounds = reports.lines[stamped].tolist()
            missing = (np.diff(seconds[stamped]) / step).round() - np.diff(stamped)
        elif self.rows_per_header and self.rows_per_header in stretches:
            bounds, missing = headers, self.rows_per_header - stretches[1:-1]
        else:
            return []
        garbled = []
        for after, group in groupby(suspects, key=lambda line: bisect(bounds, line)):
            lines = list(group)
            if 0 < after < len(bounds) and missing[after - 1] == len(lines):
                garbled += lines
        return garbled

    def _lose(self, lines: list[int]) -> None:
        for line in lines:
            self.output.lose(Loss.DAMAGED, line)

    def _skip(self, lines: list[int]) -> None:
        if lines:
            self.output.source.skip(len(lines), lines[0])


class _Rhythm:
    """How a header repeats. `places` are the numbers of reports before each."""

    def __init__(self, places: list[int], reports: int, usual: int | None, is_over: bool) -> None:
        self._places = places
        self._stretches = [end - start for start, end in pairwise([*places, reports])]
        whole, last = self._stretches[:-1], sum(self._stretches[-1:])
        self.lacks_first_row = bool(
            usual
            and whole
            and whole == [usual - 1] + [usual] * (len(whole) - 1)
            and (len(whole) > 1 or last != whole[0])
        )
        """With -y, the omitted row still counts towards the first repeat of the header."""
        longest = max([*places[:1], *self._stretches], default=0)
        self._period = None
        if usual and (usual in whole or self.lacks_first_row or longest <= usual):
            self._period = usual
        elif is_over and len(whole) > 1 and len(set(whole)) == 1 and last < whole[0]:
            # On a terminal the period is its height; equal captures would end on a whole stretch.
            self._period = whole[0] if whole[0] >= _SMALLEST_TERMINAL_ROWS else None

    def restarts(self, seconds: Floats) -> Iterator[int]:
        """Which of the headers mark a new start of the tool."""
        step = _step(seconds)
        stamped = np.flatnonzero(~np.isnan(seconds))
        times = [np.nan, *seconds[stamped].tolist(), np.nan] if step else []
        stamps_before = stamped.searchsorted(self._places).tolist()
        for at, place in enumerate(self._places):
            is_new = self._is_out_of_turn(at)
            if step:
                before, after = times[stamps_before[at]], times[stamps_before[at] + 1]
                if is_new and self._period and self._stretches[at - 1] < self._period:
                    # Rows were only lost if the short stretch took the time of a whole one.
                    took = before - times[stamps_before[at - 1] + 1]
                    is_new = np.round(took / step) + 1 != self._period
                pause = after - before
                is_new |= pause < 0 or pause > max(_LEAST_PAUSE_S, 5 * step)
                if step > 2:
                    # A first row comes at once, so one that keeps the beat is none.
                    is_new = (is_new and not abs(pause - step) < 1) or pause < step / 2
            if is_new and (place > 0 or self._places[0] < 0):
                yield at

    def _is_out_of_turn(self, at: int) -> bool:
        # The rows before the first header are the end of a stretch whose start is not here.
        if at == 0 or (at == 1 and self.lacks_first_row):
            return False
        return not self._period or self._stretches[at - 1] % self._period != 0


def _step(seconds: Floats) -> float | None:
    step = usual_step(seconds[~np.isnan(seconds)])
    return step if step and step >= 0.5 else None
