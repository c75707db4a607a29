"""The columns of the frame of runs."""

from typing import NamedTuple

import pandas as pd


class RunFacts(NamedTuple):
    """A row of `Runs.facts`. What is unknown is NaN, also where it would be text."""

    run_id: int
    config_id: int
    sweep_id: int
    caption: str
    origin: str
    """log, table or period."""
    is_used: bool
    """It enters the metrics of its configuration."""
    is_sum: bool
    """Of parallel clients."""
    is_no_rate: float
    """1 if, like a score, its throughput is not known to count anything per time."""

    path: str
    sha256: str
    file_id: int
    execution: int
    series_file_id: int
    """The export that a period is cut from."""

    # The run's own settings in study.yml.
    warmup_s: float
    until_s: float
    collector_interval_s: float

    # As in the table `executions`, which says what they mean.
    line: float
    status: str
    version: str
    workload: str
    test_options: str
    script: str
    command: str
    threads: float
    rate: float
    host: str
    started_s: float
    clock_kind: str
    intervals: float
    warmup_time_s: float
    total_time_s: float
    events: float
    rate_unit: str
    tps_whole_run: float
    qps_whole_run: float
    transactions: float
    reads: float
    writes: float
    others: float
    errors: float
    reconnects: float
    read_kib_s: float
    write_kib_s: float
    latency_min_ms: float
    printed_avg_ms: float
    latency_max_ms: float
    latency_sum_ms: float
    percentile: float
    latency_percentile_ms: float
    percentile_cap_ms: float
    checkpoints: float
    forced_shutdown: float
    fatal_lines: float
    fatal_message: str
    summary_line: float
    summary_text: str
    announced: str
    heading: str

    # The window, and what holds in it.
    window_start_s: float
    window_end_s: float
    duration_s: float
    tps: float
    qps: float
    window_intervals: float
    report_interval_s: float
    tps_all_intervals: float
    is_trimmed: bool
    steady: bool | None
    lowest_fifth_tps: float
    highest_fifth_tps: float
    early_tps: float
    late_tps: float
    trimmed_stall_s: float
    trim_change_pct: float
    latency_avg_whole_run_ms: float
    latency_avg_ms: float
    latency_is_derived: bool
    littles_law_ratio: float
    breaks_littles_law: bool

    work: str
    """What a transaction did, in words that are equal for runs that did the same."""
    unchanged_share: float
    """Of the transactions of a test that only writes, those that changed no row."""
    reads_per_event: float
    writes_per_event: float
    others_per_event: float
    errors_per_event: float

    @property
    def queries(self) -> float:
        """Of the whole run."""
        return self.reads + self.writes + self.others


COLUMNS = list(RunFacts._fields[1:])


def rows_of(facts: pd.DataFrame) -> dict[int, RunFacts]:
    """Some or all rows of `Runs.facts`, by run_id."""
    frame = facts[COLUMNS].assign(steady=facts.steady.astype(object).replace({pd.NA: None}))
    return {row[0]: RunFacts(*row) for row in frame.itertuples(name=None)}
