"""A file's captures: what each start of a collector reported, put on a clock and given as rows."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchbook.errors import BenchbookError
from benchbook.readers import clocks
from benchbook.readers.buffers import Floats, Ints
from benchbook.readers.collectors.tables import CAPTURES, DISK_SAMPLES, REPORTS
from benchbook.readers.source import Rows, Source
from benchbook.readers.stamp_layouts import OSWATCHER

# Rows wait, since later ones tell how to read them, but a huge file must stream. This is more
# than a day of reports, so a midnight has settled the order of day and month.
MOST_WAITING = 100_000


class Loss(Enum):
    WRAPPED = (
        "the lines are wrapped, so the columns past the break are left missing. "
        "Redirect the collector to a file instead of copying its output"
    )
    LATE = (
        "the rates of {count} row(s) after missed ticks are left missing, as "
        "dstat counts the whole gap as one interval. Record with iostat -xt 1 instead"
    )
    DAMAGED = (
        "a row that does not fit its header{others}; the values are left missing. "
        "Let no other program write to a collector's file"
    )
    CUT = "the file is cut off, and what is unfinished is left out"
    SINCE_BOOT = (
        "the reports hardly differ, as when iostat runs in a loop and gives the mean since boot "
        "each time, so they count as no intervals. Start it once, with an interval: iostat -xt 1"
    )


class Reports(NamedTuple):
    lines: Ints
    values: Mapping[str, Floats]
    stamps: list[str | None]

    @classmethod
    def without_values(cls, lines: Sequence[int]) -> "Reports":
        return cls(np.array(lines, np.int64), {}, [None] * len(lines))

    @classmethod
    def merged(cls, parts: Sequence["Reports"]) -> "Reports":
        """All of them, in the order of their lines."""
        parts = [part for part in parts if len(part.lines)]
        if len(parts) < 2:
            return parts[0] if parts else cls.without_values([])
        lines = np.concatenate([part.lines for part in parts])
        order = lines.argsort(kind="stable")
        values = {
            name: np.concatenate([part.column(name) for part in parts])[order]
            for name in {name: None for part in parts for name in part.values}
        }
        stamps = [stamp for part in parts for stamp in part.stamps]
        return cls(lines[order], values, [stamps[at] for at in order.tolist()])

    def column(self, name: str) -> Floats:
        return self.values[name] if name in self.values else np.full(len(self.lines), np.nan)

    def between(self, start: int, end: int) -> "Reports":
        values = {name: column[start:end] for name, column in self.values.items()}
        return Reports(self.lines[start:end], values, self.stamps[start:end])


class Banner(NamedTuple):
    host: str | None = None
    kernel: str | None = None
    architecture: str | None = None
    cpus: int | None = None
    date: str | None = None


@dataclass(eq=False)
class Capture:
    """One start of a collector on a host."""

    tool: str
    line: int
    host: str | None = None
    banner: Banner = field(default_factory=Banner)
    excerpt: bool = False
    since_boot: bool = True
    """Whether the first report covers the time since boot."""
    interval_s: float | None = None
    started: str | None = None
    """A time that a script printed just before it started the tool."""
    date_order: str | None = None
    may_be_bits: bool = False
    counts_per_interval: tuple[str, ...] = ()
    """Values that may be counts instead of rates, and so hold only at an interval of 1 s."""
    late_lines: Sequence[int] | None = None
    """Set where a report after missed ones holds their amounts too: those that say so."""
    count: int = field(default=0, init=False)
    """Its reports so far."""
    number: int = field(default=0, init=False)
    clock_kind: str | None = field(default=None, init=False)
    latest: tuple[str, datetime.datetime] | None = field(default=None, init=False)
    """The last stamp that was put on the clock, as printed and as read."""


class DiskRows(NamedTuple):
    captures: list[Capture]
    counts: list[int]
    """How many of the rows, in turn, are of each capture."""
    columns: dict[str, Any]


class Captures:
    """Takes the reports of all collectors and hosts in a file."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.tool = "collector"
        """The one to name if the file holds no report."""
        self._numbered: list[Capture] = []
        self._waiting: dict[Capture, list[Reports]] = {}
        self._waiting_count = 0
        self._disks: list[DiskRows] = []
        self._date_order: str | None = None
        self._losses: dict[Loss, tuple[int, int]] = {}

    def add(self, capture: Capture, reports: Reports) -> Ints:
        """Gives the numbers that these reports get."""
        self._waiting.setdefault(capture, []).append(reports)
        self._waiting_count += len(reports.lines)
        capture.count += len(reports.lines)
        return _last_numbers(capture, len(reports.lines))

    def add_disks(self, rows: DiskRows) -> None:
        self._disks.append(rows)

    def lose(self, loss: Loss, line: int) -> None:
        """A file gets one message of each kind."""
        first, count = self._losses.get(loss, (line, 0))
        self._losses[loss] = min(first, line), count + 1

    def seconds(self, stamps: Sequence[str | None], order: str | None = None) -> Floats:
        """Stamps for their differences alone, so that nothing is said about their dates."""
        if not any(stamps):
            return np.full(len(stamps), np.nan)
        return clocks.parse(stamps, Source(self.source.stream), order=order).seconds

    def ready(self) -> Iterator[Rows]:
        yield from self._disk_rows()
        if self._waiting_count >= MOST_WAITING:
            yield self._report_rows()

    def close(self) -> Iterator[Rows]:
        yield from self._disk_rows()
        if self._waiting:
            yield self._report_rows()
        for loss in filter(self._losses.__contains__, Loss):
            line, count = self._losses[loss]
            others = f" and {count - 1} more like it" if count > 1 else ""
            self.source.lose(loss.value.format(count=count, others=others), line)
        if not self._numbered:
            raise BenchbookError(
                f"this {self.tool} output holds no whole report",
                f"Check that {self.tool} ran for an interval or more and that its rows are whole.",
            )
        date_of = cache(lambda text: clocks.date(text, self._date_order) if text else None)
        records = [_record(each, date_of(each.banner.date)) for each in self._numbered]
        yield Rows(CAPTURES, CAPTURES.of_records(records))

    def _number(self) -> None:
        for capture in sorted(self._waiting, key=lambda each: each.line):
            if not capture.number:
                self._numbered.append(capture)
                capture.number = self.source.next_capture()

    def _disk_rows(self) -> Iterator[Rows]:
        if self._disks:
            self._number()
        waiting, self._disks = self._disks, []
        for captures, counts, columns in waiting:
            numbers = np.repeat([capture.number for capture in captures], counts)
            yield Rows(DISK_SAMPLES, DISK_SAMPLES.of_columns(columns | {"capture": numbers}))

    def _report_rows(self) -> Rows:
        self._number()
        series = {
            capture: _with_start(capture, Reports.merged(self._waiting[capture]))
            for capture in sorted(self._waiting, key=lambda each: each.number)
        }
        self._waiting, self._waiting_count = {}, 0
        self._date_order = self._date_order or self._settle_date_order(series)
        stamps = {capture: self._clock(capture, each.stamps) for capture, each in series.items()}
        _bound_intervals(stamps)
        parts = [self._rates(capture, each, stamps[capture]) for capture, each in series.items()]
        counts = [len(part.lines) for part in parts]
        numbers = np.concatenate(list(map(_last_numbers, series, counts)))
        columns = {
            "capture": np.repeat([capture.number for capture in series], counts),
            "report": numbers,
            "line": np.concatenate([part.lines for part in parts]),
            "since_boot": numbers == 0,
            "clock": pa.concat_arrays([each.clock for each in stamps.values()]),
        }
        for name in {name for part in parts for name in part.values}:
            columns[name] = np.concatenate([part.column(name) for part in parts])
        return Rows(REPORTS, REPORTS.of_columns(columns))

    def _settle_date_order(self, series: Mapping[Capture, Reports]) -> str | None:
        """A file has one order, so the dates of one capture may settle those of another."""
        dates: list[str] = []
        for capture, reports in series.items():
            stamps = list(filter(None, reports.stamps))
            dates += stamps[:1] + stamps[-1:] or filter(None, [capture.banner.date])
        return clocks.date_order(dates, self.source) if dates else None

    def _clock(self, capture: Capture, texts: list[str | None]) -> clocks.Stamps:
        none = clocks.Stamps(pa.nulls(len(texts), pa.timestamp("us")), None)
        if not any(texts):
            return none
        order = capture.date_order or self._date_order
        if capture.latest:
            # These go on from the stamps before, which alone may know the day or the year.
            text, time = capture.latest
            found = clocks.parse([text, *texts], self.source, start=f"{time:%Y-%m-%d}", order=order)
            shift = time - (found.clock[0].as_py() or time)
            stamps = clocks.Stamps(pc.add(found.clock[1:], shift), found.kind)
        else:
            stamps = clocks.parse(texts, self.source, start=capture.banner.date, order=order)
            step = usual_step(stamps.seconds)
            if step is not None and step < 0.5 and len(texts) > 3:
                self.source.note(
                    "the time stamps come in bursts, as when a pipe holds lines back, so they are "
                    "not used; let the collector print them itself, with -t"
                )
                return none
            if step is not None and step >= 0.5:
                capture.interval_s = float(max(round(step), 1))
            capture.clock_kind = stamps.kind
        for last in np.flatnonzero(~np.isnan(stamps.seconds))[-1:].tolist():
            capture.latest = texts[last] or "", stamps.clock[last].as_py()
        return stamps

    def _rates(self, capture: Capture, reports: Reports, stamps: clocks.Stamps) -> Reports:
        """The reports without the values that only look like rates."""
        unsure = () if capture.interval_s == 1 else capture.counts_per_interval
        values = {name: each for name, each in reports.values.items() if name not in unsure}
        if capture.late_lines is not None:
            late = np.isin(reports.lines, capture.late_lines)
            if stamps.kind and capture.interval_s:
                # Stamps in whole seconds can be one further apart with nothing missed.
                late[1:] |= np.diff(stamps.seconds) > max(1.5 * capture.interval_s, 2)
            for line in set(reports.lines[late].tolist()):
                self.lose(Loss.LATE, line)
            values |= {n: np.where(late, np.nan, v) for n, v in values.items() if n.endswith("_s")}
        return reports._replace(values=values)


def usual_step(seconds: Floats) -> float | None:
    steps = np.diff(seconds)
    steps = np.sort(steps[steps >= 0])
    return float(steps[len(steps) // 2]) if len(steps) else None


def _last_numbers(capture: Capture, count: int) -> Ints:
    end = capture.count + (not capture.since_boot)
    return np.arange(end - count, end)


def _with_start(capture: Capture, reports: Reports) -> Reports:
    """The report since boot is printed at once, so it bears the time of the start."""
    is_first = len(reports.lines) == capture.count
    if not (capture.started and capture.since_boot and is_first) or any(reports.stamps):
        return reports
    if capture.started.startswith(OSWATCHER):
        capture.interval_s = capture.interval_s or 1
    return reports._replace(stamps=[capture.started, *reports.stamps[1:]])


def _bound_intervals(stamps: Mapping[Capture, clocks.Stamps]) -> None:
    """Where a loop leaves no time for reports 2 s apart, they are 1 s apart."""
    looped = [
        (capture, each.seconds[0])
        for capture, each in stamps.items()
        if capture.started and each.kind and not capture.interval_s and capture.count > 1
    ]
    if len({(capture.tool, capture.host) for capture, _ in looped}) != 1:
        return
    room = [(end - start) / (one.count - 1) for (one, start), (_, end) in pairwise(looped)]
    if room and 1 <= np.median(room) < 2:
        for capture, _ in looped:
            capture.interval_s = 1


def _record(capture: Capture, banner_date: datetime.date | None) -> dict[str, Any]:
    return {
        "capture": capture.number,
        "line": capture.line,
        "host": capture.host or capture.banner.host or None,
        "kernel": capture.banner.kernel,
        "architecture": capture.banner.architecture,
        "cpus": capture.banner.cpus,
        "banner_date": banner_date,
        "excerpt": capture.excerpt,
        "reports": capture.count - capture.since_boot,
        "interval_s": capture.interval_s,
        "clock_kind": capture.clock_kind,
        "tool": capture.tool,
        "may_be_bits": capture.may_be_bits,
    }
