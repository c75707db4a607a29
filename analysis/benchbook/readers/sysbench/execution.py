"""One execution of sysbench, gathered line by line, and the row that it becomes."""

from dataclasses import dataclass, field
from typing import Any

from benchbook.readers.sysbench import totals
from benchbook.readers.sysbench.commands import BUILT_IN_TESTS, Command
from benchbook.readers.sysbench.intervals import Intervals, Reading
from benchbook.readers.sysbench.layouts import AT
from benchbook.readers.sysbench.scanning import Stretch
from benchbook.readers.sysbench.start_time import Sightings
from benchbook.readers.sysbench.summary import Summary

PERCENTILE_CAP_MS = 100_000
OLD_PERCENTILE_CAP_MS = 10_000_000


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
    sightings: Sightings = field(default_factory=Sightings)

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
        if self.prepares and totals.has_no_transactions(self.summaries) and self.summaries:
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
            return totals.has_no_transactions(self.summaries)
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

    def reading(self) -> Reading:
        assert self.number is not None
        commanded_s = self.command.interval_s if self.command else None
        return Reading(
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
            figures = totals.totals(self.summaries, workload, self.fsyncs_are_events)
            figures |= {"summary_line": final.line, "summary_text": final.text}
        threads = (
            self.options.get("threads")
            or (totals.threads_of(final) if final else None)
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
            "host": self.host,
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
