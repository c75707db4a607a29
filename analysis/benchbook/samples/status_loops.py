"""Places the loops of server counters, by the work that the server shows in them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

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
        if isinstance(timing, str) or capture.stamped:
            return timing
        work, column = self._work(capture)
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


def _paced(timing: Timing, work: Floats, rate: float, duration_s: float) -> Timing:
    """A loop takes longer than it sleeps. Without a clock, its work has to tell by how much."""
    busy = np.flatnonzero(work > 0.05 * work.mean())
    if len(busy) < 3:
        return timing
    first, last = int(busy[0]), int(busy[-1])
    # The run may begin and end within a step.
    start, end = first + 1 - _filled(work[first:]), last + _filled(work[last::-1])
    spanning_s = duration_s / (end - start)
    by_work_s = work[first : last + 1].sum() / (end - start) / rate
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
    saw_only_the_end = first == 0 and last < len(work) - 1
    lead_s = end * interval_s - duration_s if saw_only_the_end else start * interval_s
    return Timing(interval_s, lead_s, "activity", doubt=doubt)


def _filled(work: Floats) -> float:
    """The share of the first step that was under load, going by the next."""
    share = work[0] / max(work[0], work[1])
    return float(share) if share < 0.7 else 1.0
