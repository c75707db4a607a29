"""Turns finished executions into rows, and tells what was lost or assumed on the way."""

import datetime
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchbook.errors import BenchbookError
from benchbook.readers import clocks
from benchbook.readers.buffers import Floats
from benchbook.readers.source import Rows, Source
from benchbook.readers.sysbench.execution import Execution, StampedLines
from benchbook.readers.sysbench.summary import histogram
from benchbook.readers.sysbench.tables import EXECUTIONS, HISTOGRAMS, INTERVALS

# Rows wait for their summary, which says how to read them, but a very long run must stream.
MOST_WAITING_ROWS = 2**18
# Stamps and t_s may both be rounded to whole seconds.
_ROUNDING_S = 1.5
# A buffer is handed on in the middle of the next row, so the best stamp is one interval late.
_LONGEST_BUFFERED_INTERVAL_S = 2
_EPOCH = datetime.datetime(1970, 1, 1)
# Shares of the events. sysbench resets its histogram and its counters a moment apart.
_HISTOGRAM_SLACK = 0.001
_HISTOGRAM_SLACK_AFTER_RESET = 0.01


class Results:
    def __init__(self, source: Source) -> None:
        self._count = 0
        self.missed_start = False
        """A run began within a line that could not be read."""
        self._saw_banner = False
        self._source = source
        self._ready: list[Rows] = []
        self._finished: list[tuple[dict[str, Any], StampedLines]] = []
        self._lost_rows = 0
        self._first_lost_row = 0

    def lose_row(self, line: int) -> None:
        self._lost_rows += 1
        self._first_lost_row = self._first_lost_row or line

    def stream_rows(self, execution: Execution) -> None:
        while execution.intervals.waiting > MOST_WAITING_ROWS:
            self._take_rows(execution)

    def add(self, execution: Execution) -> None:
        self._saw_banner |= bool(execution.version)
        if not execution.is_attempt:
            return
        self._number(execution)
        execution.settle_hook_summary()
        if execution.intervals.waiting:
            self._take_rows(execution)
        record = execution.record()
        if record["status"] == "complete":
            self._add_histogram(execution, record)
            assert execution.final is not None
            execution.stamped.add_summary(execution.final.stamp, record["total_time_s"])
        execution.stamped.allow_for_warmup(record["warmup_time_s"] or 0)
        self._finished.append((record, execution.stamped))
        self._account_for(execution, record)

    def ready(self) -> Iterator[Rows]:
        """The rows that are done, which are then forgotten."""
        rows, self._ready = self._ready, []
        yield from rows

    def close(self) -> Iterator[Rows]:
        yield from self.ready()
        if self._count:
            yield self._executions()
        elif self._saw_banner and not (self.missed_start or self._lost_rows):
            self._source.note(
                "sysbench made no run here: prepare, cleanup and help give no results"
            )
        else:
            raise BenchbookError(
                "it looks like sysbench output, but has no whole interval row or summary",
                "Use the log as sysbench wrote it, or list this file under `ignore`.",
            )

    def _executions(self) -> Rows:
        """Called last, since the whole file's stamps settle how each is read."""
        if self._lost_rows:
            more = f", as are {self._lost_rows - 1} later ones" if self._lost_rows > 1 else ""
            self._source.lose(
                f"an interval row is damaged and left out{more}; use the log as sysbench wrote it",
                self._first_lost_row,
            )
        starts, kind = _start_times([stamped for _, stamped in self._finished], self._source)
        for (record, stamped), start in zip(self._finished, starts, strict=True):
            if start:
                record |= {"started_at": start, "clock_kind": kind}
            elif stamped.t_s and record["status"] != "failed":
                self._source.note(
                    "the time stamps do not keep step with the run, so they give no start time; "
                    "stamp each line as it is printed (stdbuf -oL sysbench ...)"
                )
        records = sorted((record for record, _ in self._finished), key=lambda r: r["execution"])
        return Rows(EXECUTIONS, EXECUTIONS.of_records(records))

    def _number(self, execution: Execution) -> None:
        if execution.number is None:
            self._count += 1
            execution.number = self._count

    def _take_rows(self, execution: Execution) -> None:
        self._number(execution)
        self._ready.append(
            Rows(INTERVALS, execution.intervals.take(execution.row_context(), MOST_WAITING_ROWS))
        )

    def _add_histogram(self, execution: Execution, record: dict[str, Any]) -> None:
        if not (buckets := histogram(execution.summaries)):
            return
        counted = sum(buckets.values())
        if not _is_whole(counted, record):
            self._source.lose(
                f"the histogram counts {counted:,} events but the run {record['events']:,}, so it "
                "is left out; copy all its lines, once each",
                execution.summaries[0].line,
            )
            if sum(bool(part.buckets) for part in execution.summaries) > 1:
                # Across checkpoints, the percentile came from these buckets.
                record["latency_percentile_ms"] = None
            return
        columns = {
            "execution": [execution.number] * len(buckets),
            "latency_ms": list(buckets),
            "events": list(buckets.values()),
        }
        self._ready.append(Rows(HISTOGRAMS, HISTOGRAMS.of_columns(columns)))

    def _account_for(self, execution: Execution, record: dict[str, Any]) -> None:
        rows = execution.intervals
        if execution.final and execution.started and execution.is_running:
            self._source.lose(
                "the summary ends before its latencies; copy the whole log", execution.final.line
            )
        if rows.repeated_stamps > max(rows.count // 4, 1):
            self._source.lose(
                "interval stamps repeat, as if several sysbench processes wrote here at once, and "
                "repeats get no weight; give each process its own file",
                execution.line,
            )
        if rows.rate_unknown:
            self._source.note(
                "the intervals have no request rate: the block size is unknown, or their MiB/s "
                "are too small for two decimals"
            )
        if execution.no_transactions:
            self._source.note("the script has no transactions, so its rate counts events")
        if rows.has_queue and not record["rate"]:
            self._source.note("the run had a --rate limit that the log does not state")
        if record["checkpoints"] and not record.get("latency_percentile_ms"):
            self._source.note("checkpoints reset the percentile, so the whole run's is unknown")


def _start_times(
    runs: list[StampedLines], source: Source
) -> tuple[list[datetime.datetime | None], str | None]:
    """Each run's start, and the kind of the file's clock."""
    texts = [stamp for run in runs for stamp in run.stamps]
    if not texts:
        return [None] * len(runs), None
    parsed = clocks.parse(texts, source)
    ends = np.cumsum([len(run.t_s) for run in runs])
    starts = []
    for run, stamps in zip(runs, np.split(parsed.seconds, ends[:-1]), strict=True):
        t_s = np.array(run.t_s)
        start = _credible_start(stamps, t_s, run.ends_in_summary)
        if start is None and run.ends_in_summary:
            start = _credible_start(stamps[:-1], t_s[:-1], ends_in_summary=False)
        starts.append(None if start is None else _EPOCH + datetime.timedelta(seconds=start))
    return starts, parsed.kind


def _credible_start(stamps: Floats, t_s: Floats, ends_in_summary: bool) -> float | None:
    """A stamp is never early, but a buffer can make it late by any amount.

    So the start is the least of stamp - t_s, if lines that arrived at different times agree on it.
    """
    known = np.isfinite(stamps)
    ends_in_summary = ends_in_summary and bool(known[-1])
    stamps, t_s = stamps[known], t_s[known]
    if len(stamps) < 2:
        return None
    starts = stamps - t_s
    start = float(starts.min())
    lateness = starts - start
    allowed = _ROUNDING_S
    if np.mean(lateness > _ROUNDING_S) > 0.5:
        interval = float(np.median(np.diff(t_s)))
        # The summary leaves the buffer at exit, so it is on time.
        if interval > _LONGEST_BUFFERED_INTERVAL_S and not (ends_in_summary and lateness[-1] == 0):
            return None
        allowed += interval
    first, last = np.flatnonzero(lateness <= max(allowed, 0))[[0, -1]]
    # If the first lines to arrive do not agree, the clock was set back after them.
    agreed = np.ptp(stamps[: first + 1]) <= allowed and stamps[last] - stamps[first] >= _ROUNDING_S
    return start if agreed else None


def _is_whole(counted: int, record: dict[str, Any]) -> bool:
    """Whether a histogram holds the run's events, but for those in flight."""
    if (events := record.get("events")) is None:
        return True  # 1.1's fileio prints no count
    in_flight = record["threads"] or 1
    if record["checkpoints"] or record["warmup_time_s"] or record["forced_shutdown"]:
        slack = in_flight * (record["checkpoints"] + 1) + events * _HISTOGRAM_SLACK_AFTER_RESET
    else:
        slack = min(in_flight, max(events * _HISTOGRAM_SLACK, 1))
    return bool(abs(counted - events) <= slack)
