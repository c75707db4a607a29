"""Places the loops of server counters, by the work that the server shows in them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection

from benchbook.runs.intervals import columns_of
from benchbook.samples.captures import Capture
from benchbook.samples.counters import changes_of
from benchbook.samples.placement import Attacher, Placement, Run
from benchbook.samples.timing import Evidence, Timing
from benchbook.stats import Floats

# These count what sysbench counts in the column beside them.
_LIKE_SYSBENCH: dict[tuple[str, ...], str | None] = {
    ("questions",): "qps",
    ("com_commit",): "tps",
    **{
        tuple(f"{prefix}{kind}" for kind in kinds): "writes_s"
        for prefix, kinds in (
            ("innodb_rows_", ("inserted", "updated", "deleted")),
            ("rocksdb_rows_", ("inserted", "updated", "deleted")),
            ("dml_", ("inserts", "updates", "deletes")),
        )
    },
}
_OTHER_WORK = (
    *("wsrep_last_committed", "rocksdb_rows_read", "innodb_rows_read"),
    *("innodb_buffer_pool_read_requests", "buffer_pool_read_requests"),
    *("innodb_os_log_written", "os_log_bytes_written", "rocksdb_wal_bytes"),
    *("xact_commit", "wal_records", "buffers_alloc"),
)
# The loop's own statements, and an idle engine's housekeeping, stay under this in a snapshot.
_IDLE_WORK = 5
_LEAST_FILLED = 0.7
_CLOSE = 0.03


@dataclass(kw_only=True)
class StatusAttacher(Attacher):
    con: DuckDBPyConnection

    def _activity(
        self, con: DuckDBPyConnection, captures: Sequence[Capture]
    ) -> Mapping[int, Iterable[Floats]]:
        found = {each.key: self._work(each)[0] for each in captures}
        return {each.key: [self._evenly(each, found[each.key])] for each in captures}

    def _of_one_run(self, placements: list[Placement]) -> list[Placement]:
        """Several files may be of one server, and their values tell."""
        return placements

    def _timing(
        self,
        run: Run,
        capture: Capture,
        evidence: Evidence,
        known_s: float | None,
        usual_s: float | None,
    ) -> Timing | str:
        timing = super()._timing(run, capture, evidence, known_s, usual_s)
        if isinstance(timing, str) or timing.placed_by == "wall clock":
            return timing
        work, column = self._work(capture)
        if capture.stamped:
            return _by_edges(timing, self._evenly(capture, work), evidence.duration_s)
        query = f"""SELECT coalesce(sum({column or "NULL"} * length_s) / sum(length_s), 'NaN')
                    FROM run_intervals WHERE run_id = {run.run_id:d}"""
        rate = self.con.execute(query).fetchall()[0][0]
        return _paced(timing, work, rate or math.nan, evidence.duration_s)

    def _work(self, capture: Capture) -> tuple[Floats, str | None]:
        """What the server did in each step, and sysbench's column for the same, if it has one."""
        sums = _LIKE_SYSBENCH | {(name,): None for name in _OTHER_WORK}
        key, reports = (capture.file_id, capture.capture), np.arange(capture.reports + 1)
        found = changes_of(self.con, key, [name for names in sums for name in names])
        counters = {name.lower(): each for name, each in found.items()}
        for names, column in sums.items():
            if counters.keys() >= set(names):
                steps = np.diff(np.sum([counters[name].at(reports) for name in names], axis=0))
                if np.fmax(steps, 0).mean() > _IDLE_WORK:
                    return _bridged(steps), column
        return np.full(capture.reports, math.nan), None

    def _evenly(self, capture: Capture, work: Floats) -> Floats:
        """A loop's snapshots are not evenly spaced."""
        if not (capture.span_s and capture.interval_s):
            return work
        query = f"""SELECT report, position FROM timed_reports
                    WHERE file_id = {capture.file_id:d} AND capture = {capture.capture:d}
                    ORDER BY report"""
        reports, at_s = (np.append(0, each) for each in columns_of(self.con, query))
        grid = np.arange(round(capture.span_s / capture.interval_s) + 1) * capture.interval_s
        done: Floats = np.interp(grid, at_s, np.append(0, work.cumsum())[reports])
        return np.diff(done)


def _bridged(steps: Floats) -> Floats:
    """A step with a restart or a gap is taken to be like those around it."""
    known = np.flatnonzero(steps >= 0)
    return np.interp(np.arange(len(steps)), known, steps[known])


class _Busy(NamedTuple):
    """When the load began and ended, in steps. That may be within a step."""

    start: float
    end: float
    work: float
    saw_only_the_end: bool

    def lead_s(self, interval_s: float, duration_s: float) -> float:
        by_start, by_end = self.start * interval_s, self.end * interval_s - duration_s
        # Each edge is known to a part of a step, so a stretch that is too long is centred.
        if 0 < by_end - by_start <= 2 * interval_s:
            return (by_start + by_end) / 2
        return by_end if self.saw_only_the_end else by_start


def _busy(work: Floats) -> _Busy | None:
    steps = np.flatnonzero(work > 0.05 * work.mean())
    if len(steps) < 3:
        return None
    first, last = int(steps[0]), int(steps[-1])
    start, end = first + 1 - _filled(work[first:]), last + _filled(work[last::-1])
    return _Busy(start, end, work[first : last + 1].sum(), first == 0 and last < len(work) - 1)


def _by_edges(timing: Timing, work: Floats, duration_s: float) -> Timing:
    """An idle server does nothing, so a stretch of work as long as the run is the run."""
    busy, interval_s = _busy(work), timing.interval_s
    if not busy or abs(busy.end - busy.start - duration_s / interval_s) > 2:
        return timing
    return Timing(interval_s, busy.lead_s(interval_s, duration_s), "activity")


def _paced(timing: Timing, work: Floats, rate: float, duration_s: float) -> Timing:
    """A loop takes longer than it sleeps. Without a clock, its work has to tell by how much."""
    if not (busy := _busy(work)):
        return timing
    spanning_s = duration_s / (busy.end - busy.start)
    by_work_s = busy.work / (busy.end - busy.start) / rate
    interval_s, doubt = timing.interval_s, ""
    if spanning_s < (1 - _CLOSE) * interval_s:
        return timing
    if (1 - _CLOSE) * interval_s <= by_work_s <= (1 + _CLOSE) * spanning_s:
        interval_s = min(by_work_s, spanning_s)
    elif _LEAST_FILLED * spanning_s <= interval_s:
        if spanning_s > 1.1 * interval_s:
            doubt = (
                f"It has no time stamps. Its snapshots were taken to span the run, and so to be "
                f"{spanning_s:.3g} s apart."
            )
        interval_s = spanning_s
    else:
        return timing
    return Timing(interval_s, busy.lead_s(interval_s, duration_s), "activity", doubt=doubt)


def _filled(work: Floats) -> float:
    """The share of the first step that was under load, going by the next."""
    share = work[0] / max(work[0], work[1])
    return float(share) if share < 0.7 else 1.0
