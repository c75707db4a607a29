"""How throughput and latency vary within a window of a run."""

from dataclasses import dataclass

import pandas as pd

from benchbook.metrics.presentation import over
from benchbook.samples.observations import Observations
from benchbook.samples.windows import batch_of
from benchbook.stats.steady import STALL_SHARE

TPS_RANKS = (1, 5, 25, 50, 75, 95, 99)
FEWEST_FOR_PERIOD = 3
# It takes this many regular dips to make a stall or two part of a rhythm.
_MANY_DIPS = 10
# Shares of the median. Which dips of a series reach down to a stall is partly chance.
_DIP_DEPTHS = (0.75, 0.5, 0.25, STALL_SHARE)
_PERIOD_TOLERANCE = 0.25
# Of the gaps between dips, the share that keeps to a period. Noise alone reaches about a half.
_REGULAR_SHARE = 0.7
_REGULAR_SHARE_OF_STALLS = 0.5


@dataclass(frozen=True)
class Variation:
    """Keyed as the windows were: by run_id, for the runs' own."""

    runs: pd.DataFrame
    """The columns of `jitter`, `samples`, the `periodic_dips` counted and `last_stall_end_s`."""
    batches: pd.DataFrame
    """By window and batch."""
    stalls: pd.DataFrame


def measure_variation(observed: Observations) -> Variation:
    facts = observed.runs.facts
    windowed = facts[facts.window_intervals > 0]
    return variation_in(observed, windowed.assign(run_id=windowed.index))


def variation_in(observed: Observations, windows: pd.DataFrame) -> Variation:
    """`windows` has run_id, window_start_s and window_end_s. A run may have several."""
    key = str(windows.index.name)
    edges = windows[["run_id", "window_start_s", "window_end_s"]]
    quantiles = ", ".join(f"tps_at[{n}] AS tps_p{rank}" for n, rank in enumerate(TPS_RANKS, 1))
    with observed.connect() as con:
        con.register("varied_windows", edges.rename_axis("id").reset_index())
        con.execute(f"""
            CREATE OR REPLACE TEMP VIEW varied AS
            SELECT id, t_s, length_s, tps, qps, latency_percentile_ms, {batch_of("t_s")} AS batch
            FROM run_intervals JOIN varied_windows USING (run_id)
            WHERE t_s > window_start_s AND t_s <= window_end_s AND tps IS NOT NULL AND length_s > 0;

            CREATE OR REPLACE TEMP TABLE spread AS
            SELECT id, samples, tps_cv, {quantiles},
                   latency_at[1] AS latency_p50_ms, latency_at[2] AS latency_p99_ms
            FROM (
                SELECT id, count(*) AS samples,
                       stddev_samp(tps) / nullif(avg(tps), 0) AS tps_cv,
                       quantile_cont(tps, {[rank / 100 for rank in TPS_RANKS]}) AS tps_at,
                       quantile_cont(latency_percentile_ms, [0.5, 0.99]) AS latency_at
                FROM varied GROUP BY id HAVING count(*) > 1
            );
            CREATE OR REPLACE TEMP VIEW marked AS
            SELECT varied.*, tps_p50, tps < {STALL_SHARE} * tps_p50 OR tps = 0 AS stalled
            FROM varied JOIN spread USING (id)
        """)
        runs = con.execute("FROM spread").df().set_index("id")
        batches = con.execute("""
            SELECT id, batch, sum(length_s) AS length_s,
                   weighted_avg(tps, length_s) AS tps, weighted_avg(qps, length_s) AS qps,
                   quantile_cont(tps, 0.01) AS tps_p1, sum(length_s * stalled::INTEGER) AS stall_s,
                   avg(latency_percentile_ms) AS latency_percentile_ms
            FROM marked GROUP BY ALL
        """).df()
        con.register("stalling", batches.loc[batches.stall_s > 0, ["id"]].drop_duplicates())
        dips = con.execute(f"""
            WITH low AS (
                SELECT id, depth, t_s, length_s,
                       coalesce(t_s - length_s - lag(t_s) OVER in_time > 1e-6, true) AS begins
                FROM marked JOIN stalling USING (id),
                     unnest({list(_DIP_DEPTHS)}::DOUBLE[]) AS depths(depth)
                WHERE tps < depth * tps_p50 OR tps = 0
                WINDOW in_time AS (PARTITION BY id, depth ORDER BY t_s)
            ), numbered AS (
                SELECT *, sum(begins::INTEGER) OVER (PARTITION BY id, depth ORDER BY t_s) AS dip
                FROM low
            )
            SELECT id, depth, min(t_s - length_s) AS start_s, sum(length_s) AS length_s
            FROM numbered GROUP BY id, depth, dip ORDER BY id, depth, start_s
        """).df()
    stalls = dips.loc[dips.depth == STALL_SHARE, ["id", "start_s", "length_s"]]
    runs["tps_jitter"] = over(runs.tps_p95 - runs.tps_p5, runs.tps_p50)
    runs["latency_jitter"] = over(runs.latency_p99_ms, runs.latency_p50_ms)
    runs = runs.join(_stall_summary(stalls, runs.index)).join(_periods(dips))
    return Variation(
        runs.rename_axis(key),
        batches.set_index(["id", "batch"]).rename_axis([key, "batch"]),
        stalls.set_axis([key, "stall_start_s", "stall_s"], axis="columns"),
    )


def _stall_summary(stalls: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    lengths = stalls.groupby("id").length_s
    summary = pd.DataFrame(
        {"stalls": lengths.size(), "stall_s": lengths.sum(), "longest_stall_s": lengths.max()}
    )
    last_end_s = (stalls.start_s + stalls.length_s).groupby(stalls.id).max()
    return summary.reindex(ids, fill_value=0).assign(last_stall_end_s=last_end_s)


def _periods(dips: pd.DataFrame) -> pd.DataFrame:
    """The rhythm of the shallowest dips that keep one, since the stalls are some of these."""
    key = [dips.id, dips.depth]
    gaps = dips.start_s.groupby(key).diff()
    period = gaps.groupby(key).transform("median")
    keeps = ((gaps - period).abs() <= _PERIOD_TOLERANCE * period).astype("float64")
    rhythms = pd.DataFrame(
        {
            "stall_period_s": gaps.groupby(key).median(),
            "periodic_dips": gaps.groupby(key).size(),
            "share": keeps.where(gaps.notna()).groupby(key).mean(),
        }
    ).reset_index()
    of_stalls = (rhythms.depth == STALL_SHARE) & (rhythms.share >= _REGULAR_SHARE_OF_STALLS)
    is_regular = of_stalls | (rhythms.share >= _REGULAR_SHARE)
    regular = rhythms[is_regular & (rhythms.periodic_dips >= FEWEST_FOR_PERIOD)]
    stalls = regular.id.map(dips[dips.depth == STALL_SHARE].groupby("id").size())
    regular = regular[(stalls >= FEWEST_FOR_PERIOD) | (regular.periodic_dips >= _MANY_DIPS)]
    return regular.groupby("id")[["stall_period_s", "periodic_dips"]].last()
