"""How each run's throughput and latency vary within its window."""

from dataclasses import dataclass

import pandas as pd

from benchbook.metrics.presentation import over
from benchbook.samples.observations import Observations
from benchbook.stats.steady import STALL_SHARE

TPS_RANKS = (1, 5, 25, 50, 75, 95, 99)
FEWEST_FOR_PERIOD = 3
FEWEST_FOR_BATCHES = 20
_PERIOD_TOLERANCE = 0.25


@dataclass(frozen=True)
class Variation:
    runs: pd.DataFrame
    """By run_id: the columns of `jitter`, `regular_share` of the stalls' gaps, and their end."""
    batches: pd.DataFrame
    """By run_id and batch, for runs that are long enough."""
    stalls: pd.DataFrame


def measure_variation(observed: Observations) -> Variation:
    quantiles = ", ".join(f"tps_at[{n}] AS tps_p{rank}" for n, rank in enumerate(TPS_RANKS, 1))
    with observed.connect() as con:
        con.execute(f"""
            CREATE TEMP TABLE spread AS
            SELECT run_id, samples, tps_cv, {quantiles},
                   latency_at[1] AS latency_p50_ms, latency_at[2] AS latency_p99_ms
            FROM (
                SELECT run_id, count(*) AS samples,
                       stddev_samp(tps) / nullif(avg(tps), 0) AS tps_cv,
                       quantile_cont(tps, {[rank / 100 for rank in TPS_RANKS]}) AS tps_at,
                       quantile_cont(latency_percentile_ms, [0.5, 0.99]) AS latency_at
                FROM window_intervals GROUP BY run_id HAVING count(*) > 1
            );
            CREATE TEMP VIEW marked AS
            SELECT window_intervals.*, samples, tps < {STALL_SHARE} * tps_p50 OR tps = 0 AS stalled
            FROM window_intervals JOIN spread USING (run_id)
        """)
        runs = con.execute("FROM spread").df().set_index("run_id")
        batches = con.execute(f"""
            SELECT run_id, batch, sum(tps * length_s) / sum(length_s) AS tps,
                   quantile_cont(tps, 0.01) AS tps_p1, sum(length_s * stalled::INTEGER) AS stall_s,
                   avg(latency_percentile_ms) AS latency_percentile_ms
            FROM marked WHERE samples >= {FEWEST_FOR_BATCHES} GROUP BY ALL
        """).df()
        stalls = con.execute("""
            WITH stalled AS (
                SELECT run_id, t_s, length_s,
                       coalesce(t_s - length_s - lag(t_s) OVER in_time > 1e-6, true) AS begins
                FROM marked WHERE stalled WINDOW in_time AS (PARTITION BY run_id ORDER BY t_s)
            ), numbered AS (
                SELECT *, sum(begins::INTEGER) OVER (PARTITION BY run_id ORDER BY t_s) AS stall
                FROM stalled
            )
            SELECT run_id, min(t_s - length_s) AS stall_start_s, sum(length_s) AS stall_s
            FROM numbered GROUP BY run_id, stall ORDER BY run_id, stall_start_s
        """).df()
    runs["tps_jitter"] = over(runs.tps_p95 - runs.tps_p5, runs.tps_p50)
    runs["latency_jitter"] = over(runs.latency_p99_ms, runs.latency_p50_ms)
    runs = runs.join(_stall_summary(stalls, runs.index))
    return Variation(runs, batches.set_index(["run_id", "batch"]), stalls)


def _stall_summary(stalls: pd.DataFrame, run_ids: pd.Index) -> pd.DataFrame:
    by_run = stalls.groupby("run_id")
    summary = by_run.agg(
        stalls=("stall_s", "size"), stall_s=("stall_s", "sum"), longest_stall_s=("stall_s", "max")
    )
    summary = summary.reindex(run_ids, fill_value=0)
    gaps = by_run.stall_start_s.diff().dropna()
    of_run = stalls.run_id[gaps.index]
    period = gaps.groupby(of_run).transform("median")
    regular = (gaps - period).abs() <= _PERIOD_TOLERANCE * period
    enough = summary.stalls >= FEWEST_FOR_PERIOD
    return summary.assign(
        last_stall_end_s=(stalls.stall_start_s + stalls.stall_s).groupby(stalls.run_id).max(),
        stall_period_s=gaps.groupby(of_run).median().reindex(run_ids).where(enough),
        regular_share=regular.groupby(of_run).mean().reindex(run_ids).where(enough),
    )
