"""A collector's interval and lead where no wall clock gives them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.runs.intervals import Throughput, columns_of
from benchbook.samples.captures import Capture
from benchbook.stats import Floats
from benchbook.stats.lag import (
    LEAST_CORRELATION,
    NO_LAG,
    Lag,
    best_lag,
    best_slip,
    busy_stretch,
    changes,
)

ROUND_INTERVALS_S = (1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 300, 600)
# How much shorter and longer than the run a collector may be and still count as fitting it.
FIT = (0.9, 1.3)
_SMALL_SURPLUS = 0.05
# The series that may follow the load. Writes come first, and mostly suffice.
_ACTIVITY = {
    "subject IS NOT NULL": "write_kib_s, read_kib_s",
    "subject IS NULL": "context_switches_s, cpu_user_pct + cpu_system_pct",
}


class Timing(NamedTuple):
    interval_s: float
    lead_s: float
    placed_by: str
    """wall clock, correlation, activity, length, assumption or excerpt."""
    correlation: float = math.nan
    drift_s: float = math.nan
    doubt: str = ""
    """What had to be assumed, if it could matter."""


class Evidence(NamedTuple):
    """What there is to place one capture by."""

    reports: int
    duration_s: float
    load: Throughput | None
    activity: Iterable[Floats]


@dataclass(frozen=True)
class Activity:
    """One capture's series, with a value per report."""

    of_all: Callable[[str], list[Floats]]
    own: slice

    def __iter__(self) -> Iterator[Floats]:
        return (each[self.own] for which in _ACTIVITY for each in self.of_all(which))


def activity_of(con: DuckDBPyConnection, captures: Sequence[Capture]) -> dict[int, Activity]:
    """By capture. A series is fetched from `samples` for all of them when the first needs it."""
    # All captures lie end to end, and each value is put in its place, which spares DuckDB a sort.
    edges = np.cumsum([0, *(each.reports for each in captures)])
    keys = [(each.file_id, each.capture, each.reports) for each in captures]
    wanted = pd.DataFrame(keys, columns=["file_id", "capture", "last"]).assign(start=edges[:-1])

    @cache
    def series(which: str) -> list[Floats]:
        con.register("wanted", wanted)
        places, *columns = columns_of(
            con,
            f"""SELECT start + report - 1, {_ACTIVITY[which]}
                FROM samples JOIN wanted USING (file_id, capture)
                WHERE {which} AND report <= last""",
        )
        return [_totals(places, values, edges[-1]) for values in columns]

    return {
        each.key: Activity(series, slice(*bounds))
        for each, bounds in zip(captures, pairwise(edges), strict=True)
    }


def _totals(places: Floats, values: Floats, length: int) -> Floats:
    is_known = ~np.isnan(values)
    known = places[is_known].astype(np.intp, copy=False)
    totals = np.bincount(known, values[is_known], length)
    return np.where(np.bincount(known, minlength=length) > 0, totals, math.nan)


def fitting_interval(reports: int, duration_s: float) -> float | None:
    """The round interval at which that many reports come nearest to the run's length."""
    fitting = [
        interval
        for interval in ROUND_INTERVALS_S
        if FIT[0] * duration_s <= (reports + 1) * interval
        and (reports - 1) * interval <= FIT[1] * duration_s
    ]
    return min(fitting, key=lambda each: abs(reports * each - duration_s), default=None)


def infer_timing(evidence: Evidence, known_s: float | None, usual_s: float | None) -> Timing:
    """`usual_s` is the interval that this tool has elsewhere in the study, if it has one."""
    fitted = fitting_interval(evidence.reports, evidence.duration_s)
    # A count of reports that fits the run, as it does in the other runs, outweighs any pattern.
    if settled := known_s or (fitted if fitted in (usual_s, 1) else None):
        # Or it is at the usual interval, and ran for that many times the run's length.
        if not known_s and usual_s and usual_s != settled:
            shown = _shown(evidence, [settled, usual_s], [])
            if shown and shown.interval_s == usual_s:
                return shown
        return _shown(evidence, [settled], [settled]) or _assumed(evidence, settled)
    # A collector killed half-way also fits twice its interval, so the fit needs support.
    reported = evidence.load.interval_s if evidence.load else None
    possible = sorted({*ROUND_INTERVALS_S, *filter(None, (usual_s, reported))})
    likely = [usual_s] if usual_s else [each for each in possible if each <= (fitted or each)]
    if shown := _shown(evidence, possible, likely):
        return shown
    if fitted and fitted == reported and not usual_s:
        return _assumed(evidence, fitted)
    if reported and evidence.reports * reported > FIT[1] * evidence.duration_s:
        reported = None
    interval = min(filter(None, (usual_s, fitted)), default=reported or 1.0)
    timing = _assumed(evidence, interval)
    doubt = (
        f"It has {evidence.reports} reports for a run of {evidence.duration_s:.0f} s and no time "
        f"stamps; they were taken to be {interval:g} s apart. {timing.doubt}"
    )
    return timing._replace(placed_by="assumption", doubt=doubt.strip())


def against_the_clock(evidence: Evidence, timing: Timing) -> Timing:
    """A placing by wall clock, with a doubt if the values plainly put the run somewhere else."""
    shown = _shown(evidence, [timing.interval_s], [timing.interval_s])
    off_s = shown.lead_s - timing.lead_s if shown else 0
    if abs(off_s) <= max(3 * timing.interval_s, _SMALL_SURPLUS * evidence.duration_s):
        return timing
    when = "later" if off_s > 0 else "earlier"
    return timing._replace(
        doubt=f"Its values show the load {abs(off_s):.0f} s {when} than the clocks do."
    )


def _surplus_s(evidence: Evidence, interval: float) -> float:
    return max(0, math.floor(evidence.reports - evidence.duration_s / interval + 1e-6)) * interval


def _shown(
    evidence: Evidence, intervals: Sequence[float], likely: Sequence[float]
) -> Timing | None:
    """The timing that the values show: they follow tps, or are busy as long as the run.

    Any burst is as long as the run at some interval, so that counts only at the likely ones.
    """
    if len(intervals) == 1 and not _surplus_s(evidence, intervals[0]):
        return None
    lags = {interval: _lag(evidence, interval) for interval in intervals}
    if clear := [interval for interval in intervals if lags[interval][0].is_clear()]:
        interval = max(clear, key=lambda each: lags[each][0].correlation - lags[each][0].by_chance)
        lag, step = lags[interval]
        return Timing(interval, lag.steps * step, "correlation", lag.correlation)
    for interval, series in product(likely, evidence.activity):
        if (start := busy_stretch(series, round(evidence.duration_s / interval))) is not None:
            return Timing(interval, start * interval, "activity")
    return None


def _assumed(evidence: Evidence, interval: float) -> Timing:
    """With nothing clear to go by, a surplus lies before the run, where scripts put it."""
    surplus_s = _surplus_s(evidence, interval)
    if not surplus_s:
        return Timing(interval, 0.0, "length")
    # A weak correlation may be chance, so it is followed only where being wrong costs little.
    lag, step = _lag(evidence, interval)
    if lag.correlation >= LEAST_CORRELATION and surplus_s <= _SMALL_SURPLUS * evidence.duration_s:
        return Timing(interval, lag.steps * step, "correlation", lag.correlation)
    if surplus_s <= max(2 * interval, 0.01 * evidence.duration_s):
        return Timing(interval, surplus_s, "length")
    doubt = (
        f"It is {surplus_s:g} s longer than the run and does not follow the load, so all of that "
        "was taken to lie before the run."
    )
    return Timing(interval, surplus_s, "assumption", doubt=doubt)


def _lag(evidence: Evidence, interval: float) -> tuple[Lag, float]:
    """The lag of the write rate, or of another series that is clear where that one is not."""
    if evidence.load is None:
        return NO_LAG, interval
    load, series, step, width = _changes_on_one_grid(evidence, interval)
    lags = (best_lag(load, each, width) for each in series)
    writes = next(lags, NO_LAG)
    if writes.is_clear():
        return writes, step
    clear = [lag for lag in lags if lag.is_clear()]
    return max(clear, key=lambda lag: lag.correlation, default=writes), step


def _changes_on_one_grid(
    evidence: Evidence, interval: float
) -> tuple[Floats, Iterator[Floats], float, int]:
    """On the finer of the two intervals, over the width of the coarser."""
    assert evidence.load is not None
    reported = evidence.load.interval_s
    step = min(interval, reported)
    width = round(max(interval, reported) / step)

    def on_grid(ends: Floats, values: Floats) -> Floats:
        if len(values) * step != ends[-1]:
            values = values[np.searchsorted(ends, np.arange(step / 2, ends[-1], step))]
        return changes(values, width)

    series = (on_grid(np.arange(1.0, len(each) + 1) * interval, each) for each in evidence.activity)
    return on_grid(evidence.load.t_s, evidence.load.tps), series, step, width


def drift(evidence: Evidence, timing: Timing) -> float:
    """The seconds by which the reports have fallen behind at the run's end, if that shows."""
    if evidence.load is None or not evidence.activity:
        return math.nan
    load, series, step, width = _changes_on_one_grid(evidence, timing.interval_s)
    lag = best_slip(load, next(series)[round(timing.lead_s / step) :], width)
    return lag.steps * step if lag.is_clear() else math.nan
