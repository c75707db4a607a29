"""Finds the throughput that an event acts on, and puts the event on a series' clock."""

import math
from datetime import datetime
from typing import Any, NamedTuple

import pandas as pd

from benchbook.config.model import Event
from benchbook.errors import listed
from benchbook.metrics.timeline.series import EXPORT, SYSBENCH, AllSeries
from benchbook.metrics.timeline.wording import COUNTED, WALL_CLOCKS, moment
from benchbook.runs.clock import UNCLEAR_HOUR, Instant


class UnplacedError(Exception):
    """The text says why an event cannot be measured."""


class Span(NamedTuple):
    start_s: float
    end_s: float
    """Infinite for an event without an end."""

    def shifted(self, by_s: float) -> "Span":
        return Span(self.start_s + by_s, self.end_s + by_s)


class Placed(NamedTuple):
    event: Event
    load: Any
    """The row of its throughput series."""
    span: Span


def place(series: AllSeries, event: Event, key: str) -> Placed:
    named = event.throughput
    candidates = [series.find(named, f"{key}.throughput")] if named else _loads(series)
    if not candidates:
        raise UnplacedError("No series is known to be a throughput. Name one with `throughput`.")
    runs = {row.run_id for row in candidates if row.source == SYSBENCH}
    if not named and not isinstance(event.start, datetime) and len(series.logged) > 1:
        raise UnplacedError(
            f"Its times are seconds, and there are {len(series.logged)} runs. Name the run with "
            "`throughput`, as in `throughput: tps run1.log`."
        )
    inside, reasons = [], []
    for row in candidates:
        try:
            inside.append(Placed(event, row, _inside(series, event, row)))
        except UnplacedError as error:
            reasons.append(str(error))
    if not inside:
        others = f" It fits none of the {len(runs)} runs." if len(runs) > 1 else ""
        raise UnplacedError(reasons[0] + others)
    best = [each for each in inside if _rank(each.load) == min(_rank(p.load) for p in inside)]
    if len(best) > 1:
        names = listed((repr(each.load.series) for each in best), 4)
        raise UnplacedError(f"Several series could be its `throughput`. Name one of {names}.")
    return best[0]


def span_on(series: AllSeries, load: Any, span: Span, row: Any) -> Span | None:
    """A span of one series on another's clock, by wall clock or by a run that the two share."""
    if row.Index == load.Index:
        return span
    own, other = series.run_starts(load), series.run_starts(row)
    for run_id in own.keys() & other.keys():
        if len(own) == 1 or own[run_id] <= span.start_s:
            return span.shifted(other[run_id] - own[run_id])
    if row.clock in WALL_CLOCKS and load.clock in WALL_CLOCKS:
        start_s, end_s = (
            at
            if math.isinf(at)
            else Instant(at, load.clock).on_clock(row.clock, series.manifest.timezone)
            for at in span
        )
        return None if start_s is None or end_s is None else Span(start_s, end_s)
    is_beside = row.clock == load.clock and row.source != SYSBENCH and row.path == load.path
    return span if is_beside and (row.source == EXPORT or row.part == load.part) else None


def _loads(series: AllSeries) -> list[Any]:
    """A replica's queries are not the load, and autocommit leaves the commit counter at rest."""
    replicas = {(r.host, r.subject) for r in series.rows if r.quantity == "replica_lag_s"}
    rates = [row for row in series.rows if row.quantity in ("tps", "qps")]
    rates = [
        row
        for row in rates
        if row.source == SYSBENCH
        or row.quantity == "qps"
        or series.trace(row.Index).known().mean() >= 1
    ]
    sources = [r for r in rates if pd.isna(r.subject) or (r.host, r.subject) not in replicas]
    return sources or rates or (series.rows if len(series.rows) == 1 else [])


def _rank(row: Any) -> tuple[bool, bool]:
    return row.source != SYSBENCH, row.quantity != "tps"


def _inside(series: AllSeries, event: Event, row: Any) -> Span:
    start_s, end_s = (
        math.inf if at is None else _on_clock(series, at, row) for at in (event.start, event.end)
    )
    if start_s >= row.end_s or end_s <= row.start_s:
        raise UnplacedError(
            f"It begins at {moment(start_s, row.clock)}, and {row.series} runs from "
            f"{moment(row.start_s, row.clock)} to {moment(row.end_s, row.clock)}."
            + (" Check the date and `timezone`." if row.clock in WALL_CLOCKS else "")
        )
    return Span(start_s, end_s)


def _on_clock(series: AllSeries, at: float | datetime, row: Any) -> float:
    if row.clock == COUNTED:
        raise UnplacedError(f"The interval of {row.series} is unknown. Set `collector_interval`.")
    if not isinstance(at, datetime):
        starts = series.run_starts(row)
        if len(starts) == 1:
            return at + next(iter(starts.values()))
        if row.clock in WALL_CLOCKS or starts:
            raise UnplacedError(
                f"Its times are seconds into a run, but {row.series} lies beside no single run. "
                "Write dates and times."
            )
        return at
    instant = Instant.of(at)
    if (seconds := instant.on_clock(row.clock, series.manifest.timezone)) is not None:
        return seconds
    if row.clock not in WALL_CLOCKS:
        raise UnplacedError(
            f"It has a date, but {row.series} has no wall clock. Write seconds since the start, "
            "or give the run a `start` label."
        )
    if series.manifest.timezone:
        raise UnplacedError(f"Write {instant} with its offset from UTC, since {UNCLEAR_HOUR}.")
    zoned, plain = (
        ("Its times have", row.series) if at.tzinfo else (f"{row.series} has", "the event")
    )
    raise UnplacedError(f"{zoned} a time zone, and {plain} has none. Set `timezone`.")
