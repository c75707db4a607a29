"""One execution of sysbench, gathered line by line, and the rows that it becomes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from benchbook.readers.buffers import Floats
from benchbook.readers.sysbench.preamble import BUILT_IN_TESTS, Command
from benchbook.readers.sysbench.rows import AT, FIELDS, Dialect, Stretch
from benchbook.readers.sysbench.summary import Summary, has_no_transactions, threads_of, totals
from benchbook.readers.sysbench.tables import INTERVALS

PERCENTILE_CAP_MS = 100_000
OLD_PERCENTILE_CAP_MS = 10_000_000
PRINTED_STEP_KIB = 0.01 * 1024
MOST_ROUNDING_ERROR = 0.02
_COUNTS = ("threads", "queue_length", "concurrency")
_QUERY_RATES = ("qps", "reads_s", "writes_s", "others_s")
_RATES = ("tps", *_QUERY_RATES, "errors_s", "reconnects_s", "read_kib_s", "write_kib_s")
_MOST_STAMPED_LINES = 2048


class RowContext(NamedTuple):
    """What the rest of the log says about the rows."""

    execution: int
    workload: str
    interval_s: float | None
    warmed_up: bool
    block_kib: float | None
    fsyncs_are_events: bool
    no_transactions: bool
    queries_per_event: int | None


class Intervals:
    def __init__(self) -> None:
        self.count = 0
        self.waiting = 0
        self.dialect: Dialect | None = None
        self.last_t_s = 0.0
        self.last_threads = 0.0
        self.most_threads = 0
        self.percentile: float | None = None
        self.has_queries = False
        self.has_queue = False
        self.has_tps = False
        self.has_latency = False
        self.repeated_stamps = 0
        self.rate_unknown = False
        self._values: list[Floats] = []
        self._after_holes: list[int] = []
        self._taken_to_s = 0.0

    def add(self, stretch: Stretch) -> None:
        values = stretch.values
        largest = dict(zip(FIELDS, np.fmax.reduce(values, axis=1).tolist(), strict=True))
        self.dialect = stretch.dialect
        self.last_t_s, self.last_threads = largest["t_s"], float(values[AT["threads"], -1])
        if self.most_threads < largest["threads"] < 2**31:
            self.most_threads = int(largest["threads"])
        if largest["percentile"] > 0:
            self.percentile = largest["percentile"]
        self.has_queries |= largest["qps"] > 0
        self.has_queue |= largest["queue_length"] >= 0
        self.has_tps |= largest["tps"] > 0
        self.has_latency |= largest["latency_percentile_ms"] > 0
        self._values.append(values)
        self.count += values.shape[1]
        self.waiting += values.shape[1]

    def mark_hole(self) -> None:
        """Rows may be absent here, so the next row does not reach back to the stamp before."""
        self._after_holes.append(self.waiting)

    def pop_last(self) -> dict[str, float]:
        last = self._values[-1]
        self._values[-1] = last[:, :-1]
        self.count -= 1
        self.waiting -= 1
        return dict(zip(FIELDS, last[:, -1].tolist(), strict=True))

    def take(self, context: RowContext, most: int) -> pa.Table:
        """The first of the waiting rows."""
        values = np.concatenate(self._values, axis=1)
        taken = min(self.waiting, most)
        columns = dict(zip(FIELDS, values[:, :taken], strict=True))
        del columns["percentile"]
        columns["length_s"] = self._lengths(columns["t_s"], context.interval_s)
        self._settle_rate(columns, context)
        latency = columns["latency_percentile_ms"]
        latency[latency == 0] = np.nan
        if context.warmed_up and columns["length_s"][0] == columns["t_s"][0]:
            # The first row's counters ran through the warm-up.
            for name in _RATES:
                columns[name][0] = np.nan
        counts = {name: _counts(columns[name]) for name in _COUNTS}
        numbers = {
            "execution": np.full(taken, context.execution),
            "line": columns["line"].astype(int),
        }

        self._values = [values[:, taken:]]
        self._after_holes = [row - taken for row in self._after_holes if row >= taken]
        self.waiting -= taken
        return INTERVALS.of_columns(columns | counts | numbers)

    def _lengths(self, t_s: Floats, interval_s: float | None) -> Floats:
        lengths: Floats = t_s - np.concatenate([[self._taken_to_s], t_s[:-1]])
        self._taken_to_s = float(t_s[-1])
        if rows := [row for row in self._after_holes if row < len(t_s)]:
            usual = interval_s or _usual_length(lengths, rows)
            lengths[rows] = np.minimum(lengths[rows], usual)
        self.repeated_stamps += int(np.count_nonzero(lengths == 0))
        return lengths

    def _settle_rate(self, columns: dict[str, Floats], context: RowContext) -> None:
        tps = columns["tps"]
        if context.workload in ("fileio", "memory") and self.dialect and self.dialect.workload:
            tps[:] = _request_rate(columns, context)
            self.rate_unknown |= bool(np.isnan(tps[0]))
        elif context.no_transactions:
            queries = columns["reads_s"] + columns["writes_s"]
            tps[:] = queries / (context.queries_per_event or np.nan)
        elif context.workload != "sql":
            for name in _QUERY_RATES:
                columns[name][:] = np.nan


def _usual_length(lengths: Floats, after_holes: list[int]) -> float:
    """The median of the rows that follow another directly; without any, the shortest step."""
    direct = np.delete(lengths, [0, *after_holes])
    if len(direct := np.sort(direct[direct > 0])):
        return float(direct[(len(direct) - 1) // 2])
    return float(lengths[lengths > 0].min(initial=np.inf))


def _request_rate(columns: dict[str, Floats], context: RowContext) -> Floats | float:
    """fileio and memory print MiB/s only, to two decimals."""
    kib_s = np.nan_to_num([columns["read_kib_s"], columns["write_kib_s"]])
    fsyncs = np.nan_to_num(columns["others_s"])
    # Without events, fileio shows the lowest bucket as its percentile.
    latency = columns["latency_percentile_ms"]
    latency[(kib_s.sum(axis=0) + fsyncs == 0) & (latency <= 0.001)] = np.nan
    rounding_error = np.count_nonzero(kib_s.any(axis=1)) * PRINTED_STEP_KIB / 2
    total: Floats = kib_s.sum(axis=0)
    if not context.block_kib or rounding_error >= MOST_ROUNDING_ERROR * total.mean():
        return np.nan
    requests: Floats = total / context.block_kib + fsyncs * context.fsyncs_are_events
    return requests


def _counts(values: Floats) -> pa.Array:
    known = values < 2**31
    return pa.array(np.where(known, values, 0).astype(np.int32), mask=~known)


@dataclass
class StampedLines:
    """Lines of one run whose t_s is known, with their stamps."""

    stamps: list[str | None] = field(default_factory=list)
    t_s: list[float] = field(default_factory=list)
    begins_at_start: bool = False
    ends_in_summary: bool = False

    def add_start(self, stamp: str | None) -> None:
        self.begins_at_start = self._add_line(stamp, 0)

    def add_summary(self, stamp: str | None, total_time_s: float | None) -> None:
        self.ends_in_summary = self._add_line(stamp, total_time_s)

    def allow_for_warmup(self, seconds: float) -> None:
        """The threads start before --warmup-time, and t_s counts from its end."""
        if self.begins_at_start:
            self.t_s[0] = -seconds

    def _add_line(self, stamp: str | None, t_s: float | None) -> bool:
        if not stamp or t_s is None:
            return False
        self.stamps.append(stamp)
        self.t_s.append(t_s)
        return True

    def add_rows(self, stamps: list[str | None], t_s: Floats) -> None:
        room = _MOST_STAMPED_LINES - len(self.t_s)
        if any(stamps) and room > 0:
            self.stamps += stamps[:room]
            self.t_s += t_s[:room].tolist()


@dataclass
class Execution:
    line: int
    host: str | None
    command: Command | None
    heading: list[str] = field(default_factory=list)
    number: int | None = None
    version: str | None = None
    has_options: bool = False
    started: bool = False
    prepares: bool = False
    options: dict[str, int] = field(default_factory=dict)
    """threads, rate, interval_s and warmup_time_s, where printed."""
    announced_workload: str | None = None
    test_options: dict[str, None] = field(default_factory=dict)
    announced: dict[str, str] = field(default_factory=dict)
    block_kib: float | None = None
    merged_requests: bool = False
    fsync_all: bool = False
    fatal_lines: int = 0
    fatal_message: str | None = None
    forced_shutdown: bool = False
    checkpoint_announced: bool = False
    summaries: list[Summary] = field(default_factory=list)
    intervals: Intervals = field(default_factory=Intervals)
    stamped: StampedLines = field(default_factory=StampedLines)

    @property
    def has_results(self) -> bool:
        return bool(self.intervals.count or self.summaries)

    @property
    def final(self) -> Summary | None:
        """The summary at the end of the run, even if only begun."""
        return self.summaries[-1] if self.summaries and not self.summaries[-1].checkpoint else None

    @property
    def is_running(self) -> bool:
        """More output is due."""
        if self.final:
            return not self.final.has_latency
        return self.has_options or self.started or self.has_results

    @property
    def is_attempt(self) -> bool:
        """Whether this was a `run`, whatever came of it."""
        if self.prepares and has_no_transactions(self.summaries) and self.summaries:
            return False  # 0.5 loads tables in parallel with a `run` of parallel_prepare.lua
        has_rate = any(summary.has_rate for summary in self.summaries)
        if self.has_options or self.started or self.intervals.count or has_rate:
            return True
        is_run = self.command.action == "run" if self.command else not self.prepares
        return bool(self.version and self.fatal_lines and is_run)

    @property
    def workload(self) -> str | None:
        dialect = self.intervals.dialect
        of_rows = dialect.workload if dialect else None
        script = self.command.script if self.command else None
        candidates = (
            *(summary.workload for summary in self.summaries),
            None if of_rows == "events" else of_rows,
            "sql" if self.intervals.has_queries else None,
            self.announced_workload,
            script if script in BUILT_IN_TESTS else None,
            "events" if self.has_results else None,
        )
        return next(filter(None, candidates), None)

    @property
    def is_old(self) -> bool:
        """Whether 0.4 or 0.5 wrote it."""
        dialect = self.intervals.dialect
        return (
            any(summary.old for summary in self.summaries)
            or bool(dialect and dialect.old)
            or (self.version or "").startswith("0.")
        )

    @property
    def fsyncs_are_events(self) -> bool:
        """From 1.0 a periodic fsync is an event; one after each write is part of the write."""
        return not (self.is_old or self.fsync_all or (self.command and self.command.fsync_all))

    @property
    def no_transactions(self) -> bool:
        """Whether the printed tps is 0 only because the script has no COMMIT."""
        if self.workload != "sql" or not self.is_old or self.intervals.has_tps:
            return False
        if self.final and "transactions" in self.final.values:
            return has_no_transactions(self.summaries)
        return self.intervals.has_latency

    def continues_with(self, stretch: Stretch) -> bool:
        rows = self.intervals
        t_s, threads = stretch.values[AT["t_s"], 0], stretch.values[AT["threads"], 0]
        if rows.count and (t_s < rows.last_t_s or stretch.dialect != rows.dialect):
            return False
        if self.final and not self.final.values and threads == 0:
            return True  # a hook's final report, below the histogram
        if self.final:
            # The reporting thread can print its last row within the summary, or after it.
            end_s = self.final.values.get("total_time_s")
            is_last = self.is_running if end_s is None else abs(t_s - end_s) <= 1
            return bool(is_last and t_s > rows.last_t_s and (rows.count or self.started))
        # Rounding repeats a stamp now and then, but so does a list of rows from several runs.
        return bool(not rows.count or t_s > rows.last_t_s or self.started or threads == 0)

    def row_context(self) -> RowContext:
        assert self.number is not None
        commanded_s = self.command.interval_s if self.command else None
        return RowContext(
            execution=self.number,
            workload=self.workload or "events",
            interval_s=self.options.get("interval_s", commanded_s),
            warmed_up=bool(self.options.get("warmup_time_s")),
            block_kib=None if self.merged_requests else self.block_kib,
            fsyncs_are_events=self.fsyncs_are_events,
            no_transactions=self.no_transactions,
            queries_per_event=self._queries_per_event(),
        )

    def settle_hook_summary(self) -> None:
        """As the final report, the CSV or JSON hook prints one more row, with no threads."""
        rows = self.intervals
        from_hook = rows.dialect and not rows.dialect.workload
        has_figures = any(summary.values for summary in self.summaries)
        if from_hook and rows.waiting and rows.last_threads == 0 and not has_figures:
            row = rows.pop_last()
            summary = self.final or Summary(int(row["line"]), None, checkpoint=False)
            summary.values = {
                "tps" if rows.has_queries else "eps": row["tps"],
                "total_time_s": row["t_s"],
                "latency_percentile_ms": row["latency_percentile_ms"],
            } | ({"qps": row["qps"]} if rows.has_queries else {})
            self.summaries = [summary]

    def record(self) -> dict[str, Any]:
        """The row of `executions`, but for the clock."""
        final = self.final if self.final and self.final.has_rate else None
        workload = self.workload
        figures = {}
        if final:
            assert workload is not None
            figures = totals(self.summaries, workload, self.fsyncs_are_events)
            figures |= {"summary_line": final.line, "summary_text": final.text}
        threads = (
            self.options.get("threads")
            or (threads_of(final) if final else None)
            or self.intervals.most_threads
        )
        command = self.command if self.command and self.command.describes(threads) else None
        rate = self.options.get("rate") or (command and not self.has_options and command.rate)
        percentile = figures.get("percentile") or self.intervals.percentile
        cap_ms = OLD_PERCENTILE_CAP_MS if self.is_old else PERCENTILE_CAP_MS
        return figures | {
            "execution": self.number,
            "line": self.line,
            "status": "complete" if final else "incomplete" if self.intervals.count else "failed",
            "version": self.version,
            "workload": workload,
            "test_options": "; ".join(self.test_options) or None,
            "announced": "\n".join(map("=".join, self.announced.items())) or None,
            "heading": "\n".join(self.heading) or None,
            "script": command and command.script,
            "command": command and command.text,
            "threads": threads or (command and command.threads),
            "rate": rate or None,
            "host": self.host or (command and command.host),
            "intervals": self.intervals.count,
            "warmup_time_s": self.options.get("warmup_time_s"),
            "rate_unit": self._rate_unit(),
            "percentile": percentile or (command and command.percentile),
            "percentile_cap_ms": cap_ms if self.has_results else None,
            "checkpoints": sum(summary.checkpoint for summary in self.summaries),
            "forced_shutdown": self.forced_shutdown or bool(final and "unfinished" in final.values),
            "fatal_lines": self.fatal_lines,
            "fatal_message": self.fatal_message,
        }

    def _rate_unit(self) -> str | None:
        if self.workload == "sql":
            return "events" if self.no_transactions else "transactions"
        return self.workload and ("I/O requests" if self.workload == "fileio" else "events")

    def _queries_per_event(self) -> int | None:
        """Reads and writes per event, where every event plainly makes the same number."""
        values = self.final.values if self.final else {}
        if not values.get("events") or not {"reads", "writes"} <= values.keys():
            return None
        ratio = (values["reads"] + values["writes"]) / values["events"]
        return round(ratio) if abs(ratio - round(ratio)) < 0.001 * ratio else None
