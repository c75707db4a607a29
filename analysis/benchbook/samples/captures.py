"""The collectors' captures, as placing them in time needs to see them."""

import posixpath
import re
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

from duckdb import DuckDBPyConnection

from benchbook.runs.clock import Instant
from benchbook.samples.clock_changes import Clocks, put_on_utc

_PT_STALK = re.compile(r"(\d{4}(?:_\d\d){5})-(?:io|vm|mp)stat(-overall)?(?:\.\w+)?")


@dataclass(frozen=True)
class Capture:
    key: int
    """Its place among the study's captures."""
    file_id: int
    capture: int
    collector: str
    path: str
    host: str | None
    reports: int
    """The number of the last report; the since-boot one is 0."""
    interval_s: float | None
    """Stated, or measured from time stamps."""
    start: Instant | None
    span_s: float | None
    """From its start to its last time stamp. None without stamps: reports are then counted."""
    excerpt: bool
    banner_date: date | None
    announced: Instant | None
    """Its start, where that is its only stamp. It serves once the interval is known."""
    cpus: int | None
    may_be_bits: bool
    stamped_late: tuple[int, ...] = ()
    """The reports whose stamp just slipped into the next one's second."""

    @property
    def stamped(self) -> bool:
        return self.span_s is not None

    def every(self, interval_s: float | None) -> "Capture":
        """With the interval that study.yml states, if only that was lacking."""
        if self.announced and interval_s and not self.interval_s:
            return replace(self, start=self.announced, interval_s=interval_s)
        return self


def settled_captures(con: DuckDBPyConnection, timezone: str | None) -> tuple[list[Capture], Clocks]:
    """The captures and their reports' clocks, on UTC where they are near a change of clocks."""
    clocks = Clocks("reports")
    captures = _read_captures(con, clocks)
    near = {
        each.file_id
        for each in captures
        if (start := each.start or each.announced)
        and start.is_near_change(each.span_s or 0, timezone)
    }
    if not (near and timezone):
        return captures, clocks
    clocks = put_on_utc(con, "reports", near, timezone)
    # A start from a file's name is no stored stamp.
    return [
        replace(each, start=each.start and each.start.settled(0, timezone))
        for each in _read_captures(con, clocks)
    ], clocks


def _read_captures(con: DuckDBPyConnection, clocks: Clocks) -> list[Capture]:
    rows = con.execute(f"""
        WITH steps AS (
            SELECT file_id, capture, report, epoch(clock) AS at_s,
                   (epoch(clock) - lag(epoch(clock)) OVER ordered)
                       / (report - lag(report) OVER ordered) AS step_s,
                   step_s = 2 AND lead(clock) OVER ordered = clock AS is_late
            FROM {clocks.register(con)} WHERE clock IS NOT NULL
            WINDOW ordered AS (PARTITION BY file_id, capture ORDER BY report)
        ), stamps AS (
            SELECT file_id, capture, min(report) AS first_report, min(at_s) AS first_s,
                   max(at_s) AS last_s, list(report) FILTER (is_late) AS late,
                   coalesce(nullif(median(step_s), 0), nullif(avg(step_s), 0)) AS step_s
            FROM steps GROUP BY ALL
        )
        SELECT file_id, capture, coalesce(tool, kind), path, host, reports, excerpt, banner_date,
               clock_kind, coalesce(step_s, interval_s), first_report, first_s, last_s, cpus,
               coalesce(may_be_bits, false), late
        FROM captures JOIN files USING (file_id) LEFT JOIN stamps USING (file_id, capture)
        ORDER BY path, capture
    """).fetchall()
    rows = [row for row in rows if not _repeats_others(row[3])]
    return [_with_start_from_name(_capture(key, clocks, *row)) for key, row in enumerate(rows)]


def _capture(key: int, clocks: Clocks, *row: Any) -> Capture:
    file_id, number, kind, path, host, reports, excerpt, banner_date, clock_kind = row[:9]
    interval, first_report, first_s, last_s, cpus, may_be_bits, late = row[9:]
    clock_kind = clocks.kind(file_id, clock_kind or "relative")
    start = span = None
    if first_s is not None and interval and interval > 0:
        start = Instant(first_s - first_report * interval, clock_kind)
        # With a stamp at its start alone, a capture's reports are counted from there.
        span = (last_s - start.seconds) or None
    interval = interval if interval and interval > 0 else None
    return Capture(
        key,
        file_id,
        number,
        kind,
        path,
        host,
        reports or 0,
        interval,
        start,
        span,
        bool(excerpt),
        banner_date,
        Instant(first_s, clock_kind) if first_report == 0 and first_s == last_s else None,
        cpus,
        may_be_bits,
        tuple(late or ()),
    )


def _repeats_others(path: str) -> bool:
    """As pt-stalk's `-overall` files do."""
    named = _PT_STALK.fullmatch(posixpath.basename(path))
    return bool(named and named[2])


def _with_start_from_name(capture: Capture) -> Capture:
    """pt-stalk names its files by their start."""
    named = _PT_STALK.fullmatch(posixpath.basename(capture.path))
    if not named or capture.start:
        return capture
    try:
        start = Instant.of(datetime.strptime(named[1], "%Y_%m_%d_%H_%M_%S"))
    except ValueError:
        return capture
    return replace(capture, start=start, interval_s=1.0)
