"""Gathers a file's captures and their reports, and gives them as tables at its end."""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from benchbook.errors import BenchbookError
from benchbook.readers import clocks
from benchbook.readers.buffers import Bools, Floats, Ints
from benchbook.readers.collectors.feed import Tally
from benchbook.readers.collectors.openings import Banner
from benchbook.readers.collectors.tables import CAPTURES, REPORTS
from benchbook.readers.source import Rows, Source
from benchbook.readers.stamp_layouts import OSWATCHER

_ROWS_AT_ONCE = 100_000


class Reports(NamedTuple):
    lines: Ints
    values: Mapping[str, Floats]
    stamps: pa.StringArray | None = None

    def column(self, name: str) -> Floats:
        return self.values[name] if name in self.values else np.full(len(self.lines), np.nan)

    def between(self, start: int, end: int) -> "Reports":
        values = {name: column[start:end] for name, column in self.values.items()}
        stamps = None if self.stamps is None else self.stamps[start:end]
        return Reports(self.lines[start:end], values, stamps)


def joined(parts: list[Reports]) -> Reports:
    if len(parts) == 1:
        return parts[0]
    values = {
        name: np.concatenate([part.column(name) for part in parts])
        for name in {name: None for part in parts for name in part.values}
    }
    stamps = None
    if any(part.stamps is not None for part in parts):
        stamps = pa.concat_arrays(
            [part.stamps or pa.nulls(len(part.lines), pa.string()) for part in parts]
        )
    return Reports(np.concatenate([part.lines for part in parts]), values, stamps)


@dataclass(eq=False)
class Capture:
    line: int
    host: str | None = None
    banner: Banner = field(default_factory=Banner)
    excerpt: bool = False
    since_boot: bool = True
    """Whether the first report covers the time since boot."""
    interval_s: float | None = None
    date_order: str | None = None
    counts_per_interval: tuple[str, ...] = ()
    """Values that may be counts instead of rates, and so hold only at an interval of 1 s."""
    sums_up_gaps: bool = False
    """Whether a report after missed ones holds their amounts too, divided by one interval."""
    late_lines: Sequence[int] = ()
    """The reports that say so themselves."""
    started: str | None = None
    """A time that a script printed just before it started the tool."""
    count: int = 0
    parts: list[Reports] = field(default_factory=list)

    def add(self, reports: Reports) -> int:
        """Returns the number that the first of these reports gets."""
        first = self.count + (not self.since_boot)
        if len(reports.lines):
            self.parts.append(reports)
            self.count += len(reports.lines)
        return first


class Ledger:
    def __init__(self, source: Source, tool: str) -> None:
        self.source = source
        self.tally = Tally(source)
        self._tool = tool
        self._captures: list[Capture] = []

    def begin(self, capture: Capture) -> Capture:
        bisect.insort(self._captures, capture, key=attrgetter("line"))
        return capture

    def position(self, capture: Capture) -> int:
        after = bisect.bisect_left(self._captures, capture.line, key=attrgetter("line"))
        return self._captures.index(capture, after) + 1

    def seconds(self, stamps: pa.StringArray, order: str | None = None) -> Floats:
        """Stamps for their differences alone, so that nothing is said about their dates."""
        return clocks.parse(stamps, Source(self.source.stream), order=order).seconds

    def close(self) -> Iterator[Rows]:
        filled = [(n, each) for n, each in enumerate(self._captures, 1) if each.count]
        if not filled:
            self.tally.close()
            raise BenchbookError(
                f"this {self._tool} output holds no whole report",
                f"Check that {self._tool} ran for an interval or more and that its rows are whole.",
                line=self._captures[0].line if self._captures else None,
            )
        captures = [capture for _, capture in filled]
        series = [_with_start(capture, joined(capture.parts)) for capture in captures]
        order = self._date_order(captures, series)
        stamps = [self._stamps(*pair, order) for pair in zip(captures, series, strict=True)]
        _bound_intervals(captures, stamps)
        series = [self._rates(*each) for each in zip(captures, series, stamps, strict=True)]
        self.tally.close()
        date_of = cache(lambda text: clocks.date(text, order) if text else None)
        records = [
            _record(capture, each)
            | {"capture": n, "tool": self._tool, "banner_date": date_of(capture.banner.date)}
            for (n, capture), each in zip(filled, stamps, strict=True)
        ]
        yield Rows(CAPTURES, CAPTURES.of_records(records))
        reports = joined(series)
        numbers = np.concatenate([np.arange(c.count) + (not c.since_boot) for c in captures])
        columns = {
            "capture": np.repeat([n for n, _ in filled], [each.count for each in captures]),
            "report": numbers,
            "line": reports.lines,
            "since_boot": numbers == 0,
            "clock": pa.concat_arrays([each.clock for each in stamps]),
            **reports.values,
        }
        for start in range(0, len(numbers), _ROWS_AT_ONCE):
            some = {name: each[start : start + _ROWS_AT_ONCE] for name, each in columns.items()}
            yield Rows(REPORTS, REPORTS.of_columns(some))

    def _date_order(self, captures: list[Capture], series: list[Reports]) -> str | None:
        """A file has one order, so the dates of one capture may settle those of another."""
        dates: list[str] = []
        for capture, reports in zip(captures, series, strict=True):
            stamps = reports.stamps.drop_null() if reports.stamps else []
            ends = [stamps[0].as_py(), stamps[-1].as_py()] if len(stamps) else []
            dates += [capture.banner.date] if capture.banner.date and not ends else ends
        return clocks.date_order(dates, self.source) if dates else None

    def _stamps(self, capture: Capture, reports: Reports, order: str | None) -> clocks.Stamps:
        none = clocks.Stamps(pa.nulls(capture.count, pa.timestamp("us")), None)
        if reports.stamps is None or reports.stamps.null_count == capture.count:
            return none
        stamps = clocks.parse(
            reports.stamps,
            self.source,
            start=capture.banner.date,
            order=capture.date_order or order,
        )
        step = usual_step(stamps.seconds)
        if step is not None and step < 0.5 and capture.count > 3:
            self.source.note(
                "the time stamps come in bursts, as when a pipe holds lines back, so they are "
                "not used; let the collector print them itself, with -t"
            )
            return none
        if step is not None and step >= 0.5:
            capture.interval_s = float(max(round(step), 1))
        return stamps

    def _rates(self, capture: Capture, reports: Reports, stamps: clocks.Stamps) -> Reports:
        """The reports without the values that only look like rates."""
        unsure = () if capture.interval_s == 1 else capture.counts_per_interval
        values = {name: each for name, each in reports.values.items() if name not in unsure}
        if capture.sums_up_gaps and (late := _late(capture, reports, stamps)).any():
            self.tally.late(reports.lines[late])
            values |= {n: np.where(late, np.nan, v) for n, v in values.items() if n.endswith("_s")}
        return Reports(reports.lines, values)


def _late(capture: Capture, reports: Reports, stamps: clocks.Stamps) -> Bools:
    late = np.isin(reports.lines, capture.late_lines)
    if stamps.kind and capture.interval_s:
        # Stamps in whole seconds can be one further apart with nothing missed.
        late[1:] |= np.diff(stamps.seconds) > max(1.5 * capture.interval_s, 2)
    return late


def _with_start(capture: Capture, reports: Reports) -> Reports:
    """The report since boot is printed at once, so it bears the time of the start."""
    stamped = reports.stamps is not None and reports.stamps.null_count < capture.count
    if stamped or not (capture.started and capture.since_boot):
        return reports
    if capture.started.startswith(OSWATCHER):
        capture.interval_s = capture.interval_s or 1
    first, rest = pa.array([capture.started]), pa.nulls(capture.count - 1, pa.string())
    return reports._replace(stamps=pa.concat_arrays([first, rest]))


def _bound_intervals(captures: list[Capture], stamps: list[clocks.Stamps]) -> None:
    """Where a loop leaves no time for reports 2 s apart, they are 1 s apart."""
    looped = [
        (capture, each.seconds[0])
        for capture, each in zip(captures, stamps, strict=True)
        if capture.started and each.kind and not capture.interval_s and capture.count > 1
    ]
    if len({capture.host for capture, _ in looped}) != 1:
        return
    room = [(end - start) / (one.count - 1) for (one, start), (_, end) in pairwise(looped)]
    if room and 1 <= np.median(room) < 2:
        for capture, _ in looped:
            capture.interval_s = 1


def usual_step(seconds: Floats) -> float | None:
    steps = np.diff(seconds)
    steps = np.sort(steps[steps >= 0])
    return float(steps[len(steps) // 2]) if len(steps) else None


def _record(capture: Capture, stamps: clocks.Stamps) -> dict[str, Any]:
    return {
        "line": capture.line,
        "host": capture.host or capture.banner.host or None,
        "kernel": capture.banner.kernel,
        "architecture": capture.banner.architecture,
        "cpus": capture.banner.cpus,
        "excerpt": capture.excerpt,
        "reports": capture.count - capture.since_boot,
        "interval_s": capture.interval_s,
        "clock_kind": stamps.kind,
    }
