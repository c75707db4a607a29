"""Runs second by second: sysbench's intervals and the chosen samples, on one clock."""

from collections.abc import Sequence

import pandas as pd

from benchbook.metrics.presentation import beside_labels
from benchbook.samples.observations import Observations
from benchbook.samples.relation import CPU_SHARES
from benchbook.samples.resources import by_host_and_time, by_interval

RUN_SAMPLES = {
    "threads": "The run's thread count",
    "rate": "Its --rate, if it had one",
    "run_id": "The run",
    "config_id": "Equal for the repeats of a configuration",
    "is_used": "Whether the run enters the metrics",
    "t_s": "The interval's end, in seconds since the load began",
    "length_s": "Its length, by which means are weighted",
    "in_window": "Whether it lies in the run's window",
    "tps": "Transactions per second",
    "qps": "Queries per second",
    "latency_percentile_ms": "The percentile that sysbench printed for it",
    "errors_s": "SQL errors per second",
    "read_kib_s": "KiB read per second, over the disks and database hosts that count",
    "write_kib_s": "KiB written per second, likewise",
    "reads_s": "Read requests per second",
    "writes_s": "Write requests per second",
    "disk_read_await_ms": "Mean time of a read",
    "disk_write_await_ms": "Mean time of a write",
    "disk_queue": "Mean number of requests in flight",
    "disk_util_pct": "Utilisation of the busiest device",
    "cpu_user_pct": "User time, percent of all CPUs; the mean of the database hosts",
    "cpu_system_pct": "System time, likewise",
    "cpu_iowait_pct": "Idle time with I/O pending, likewise",
    "cpu_idle_pct": "Other idle time, likewise",
    "cpu_steal_pct": "Time taken by the hypervisor, likewise",
    "busy_cpus": "CPU seconds of user and system time per second, over the database hosts",
    "context_switches_s": "Context switches per second",
}
"""The columns of the SQL relation of that name, after the labels."""

_OF_RUNS = ["threads", "rate", "config_id", "is_used"]
_OF_INTERVALS = "run_id, t_s, length_s, tps, qps, latency_percentile_ms, errors_s"
_OF_DISKS = ("read_await_ms", "write_await_ms", "queue", "util_pct")
_OF_RESOURCES = ("read_kib_s", "write_kib_s", "disk_util_pct", "disk_queue", *CPU_SHARES)
_IN_WINDOW = "coalesce(t_s > window_start_s AND t_s <= window_end_s, false) AS in_window"


def interval_samples(observed: Observations, run_ids: Sequence[int]) -> pd.DataFrame:
    with observed.connect() as con:
        con.register("wanted", pd.DataFrame({"run_id": run_ids}, dtype="int64"))
        return con.execute(f"""
            SELECT run_id, t_s, length_s, {_IN_WINDOW},
                   tps, qps, latency_percentile_ms, errors_s, queue_length, line AS log_line
            FROM run_intervals JOIN wanted USING (run_id) LEFT JOIN windows USING (run_id)
            ORDER BY run_id, t_s
        """).df()


def resource_samples(
    observed: Observations, run_ids: Sequence[int], columns: Sequence[str] = _OF_RESOURCES
) -> pd.DataFrame:
    """By run, host and t_s: at sysbench's intervals, and between them if a collector is finer."""
    resources = observed.resources
    with observed.sampled(run_ids, finest=True) as con:
        resources.define(con)
        return con.execute(f"""
            SELECT run_id::BIGINT AS run_id, nullif(host, '') AS host, t_s, {", ".join(columns)}
            FROM (SELECT *, util_pct AS disk_util_pct, queue AS disk_queue
                  FROM {by_host_and_time()}) JOIN windows USING (run_id)
            WHERE t_s <= greatest(duration_s, window_end_s) + 0.5 OR step_s IS NULL
            ORDER BY run_id, host, t_s
        """).df()


def run_samples(observed: Observations, run_ids: Sequence[int]) -> pd.DataFrame:
    frame = interval_values(observed, run_ids)
    return beside_labels(observed.runs.labels.loc[frame.run_id], frame)


def interval_values(observed: Observations, run_ids: Sequence[int]) -> pd.DataFrame:
    """The columns of RUN_SAMPLES."""
    resources, runs = observed.resources, observed.runs
    facts = runs.facts.loc[list(run_ids), _OF_RUNS].astype({"threads": "Int64"})
    renamed = ", ".join(f"{name} AS disk_{name}" for name in _OF_DISKS)
    with observed.sampled(run_ids) as con:
        resources.define(con)
        con.register("wanted", facts.reset_index())
        return con.execute(f"""
            SELECT {", ".join(RUN_SAMPLES)} FROM (
                SELECT *, {_IN_WINDOW}, {renamed}
                FROM wanted JOIN (SELECT {_OF_INTERVALS} FROM run_intervals) USING (run_id)
                LEFT JOIN windows USING (run_id)
                LEFT JOIN {by_interval()} USING (run_id, t_s)
            ) ORDER BY run_id, t_s
        """).df()
