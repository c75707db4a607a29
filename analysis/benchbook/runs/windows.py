"""The part of each run that counts, and its throughput and latency."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.runs.intervals import Throughput, in_chunks, throughput_of
from benchbook.stats import Floats, steady

LITTLES_LAW_TOLERANCE = 0.02
# sysbench prints latencies to two decimals.
_ROUNDING_MS = 0.005


class _Whole(NamedTuple):
    """What is known of a run before its window is."""

    origin: str
    status: str
    total_time_s: float
    tps_whole_run: float
    qps_whole_run: float
    warmup_s: float
    until_s: float


class Window(NamedTuple):
    window_start_s: float
    window_end_s: float
    duration_s: float
    tps: float
    qps: float
    window_intervals: int = 0
    report_interval_s: float = math.nan
    tps_all_intervals: float = math.nan
    is_trimmed: bool = False
    steady: bool | None = None
    lowest_fifth_tps: float = math.nan
    highest_fifth_tps: float = math.nan
    early_tps: float = math.nan
    """Set, with late_tps, only where the run slowed down."""
    late_tps: float = math.nan
    trimmed_stall_s: float = 0.0
    """Time stalled in the automatic warm-up, after full speed had been reached."""


def with_windows(con: DuckDBPyConnection, runs: pd.DataFrame) -> pd.DataFrame:
    """The runs with the columns of Window, and latency in the window."""
    runs = runs.rename(
        columns={"tps": "tps_whole_run", "qps": "qps_whole_run", "latency_avg_ms": "printed_avg_ms"}
    )
    windows: list[Window] = []
    for run_ids in in_chunks(list(runs.index)):
        series = throughput_of(con, run_ids)
        rows = runs.loc[list(run_ids), list(_Whole._fields)].itertuples(index=False)
        windows += map(_window, map(_Whole._make, rows), map(series.get, run_ids))
    types = dict.fromkeys(Window._fields, "float64") | {"is_trimmed": "bool", "steady": "boolean"}
    runs = runs.join(pd.DataFrame(windows, runs.index, Window._fields).astype(types))
    whole = runs.tps_whole_run.fillna(runs.tps_all_intervals)
    runs["trim_change_pct"] = (100 * (runs.tps / whole.where(whole > 0) - 1)).where(
        runs.is_trimmed, runs.tps * 0
    )
    return _with_latency(runs)


def _window(run: _Whole, series: Throughput | None) -> Window:
    summary = Window(0.0, run.total_time_s, run.total_time_s, run.tps_whole_run, run.qps_whole_run)
    if series is None:
        return summary if run.status != "failed" else summary._replace(window_start_s=math.nan)
    overall = float(np.average(series.tps, weights=series.length_s))
    if _is_excerpt(run, series, overall):
        return summary._replace(tps_all_intervals=overall)
    last = float(series.t_s[-1])
    end = last if math.isnan(run.until_s) else min(last, run.until_s)
    stop = int(np.searchsorted(series.t_s, end, side="right"))
    if math.isnan(run.warmup_s):
        cut = steady.warmup_length(series.tps[:stop])
        start = float(series.t_s[cut - 1]) if cut else 0.0
    else:
        start = run.warmup_s
        cut = int(np.searchsorted(series.t_s, start, side="right"))
    # Collectors must not be averaged over a beginning that the log has lost.
    lost_s = float(series.t_s[0] - series.length_s[0])
    is_headless = lost_s >= series.interval_s and run.origin == "log"
    window = Window(
        max(start, lost_s) if is_headless else start,
        end,
        last if math.isnan(run.total_time_s) else run.total_time_s,
        math.nan,
        math.nan,
        window_intervals=max(0, stop - cut),
        report_interval_s=series.interval_s,
        tps_all_intervals=overall,
        is_trimmed=is_headless or cut > 0 or stop < len(series.t_s),
    )
    if cut >= stop:
        return window
    tps, weights = series.tps[cut:stop], series.length_s[cut:stop]
    qps = float(np.average(series.qps[cut:stop], weights=weights))
    fifths = steady.part_means(tps, min(5, len(tps)))
    early, late = steady.slowdown(series.tps[:stop]) or (math.nan, math.nan)
    return window._replace(
        tps=float(np.average(tps, weights=weights)),
        qps=run.qps_whole_run if math.isnan(qps) and not window.is_trimmed else qps,
        steady=steady.is_flat(tps),
        lowest_fifth_tps=fifths.min(),
        highest_fifth_tps=fifths.max(),
        early_tps=early,
        late_tps=late,
        trimmed_stall_s=_stalled_before(cut, series, tps) if math.isnan(run.warmup_s) else 0.0,
    )


def _stalled_before(cut: int, series: Throughput, window: Floats) -> float:
    stalled = steady.stalls_after_ramp(series.tps, float(window.mean()))
    return float(series.length_s[:cut][stalled[:cut]].sum())


def _is_excerpt(run: _Whole, series: Throughput, overall: float) -> bool:
    """Whether a few rows were pasted above a summary, which then knows better than they."""
    if math.isnan(run.tps_whole_run):
        return False
    if len(series.t_s) < steady.FEWEST_TO_JUDGE and 2 * series.length_s.sum() < series.t_s[-1]:
        return True
    half = run.total_time_s / 2
    few = len(series.t_s) == 1 or len(series.t_s) * series.interval_s < half
    return bool(
        series.t_s[-1] < half
        or (few and not math.isclose(overall, run.tps_whole_run, rel_tol=0.02))
    )


def _with_latency(runs: pd.DataFrame) -> pd.DataFrame:
    """sysbench prints no mean per interval, so the window's follows from Little's law."""
    exact = (runs.latency_sum_ms / runs.events.where(runs.events > 0)).where(
        runs.latency_sum_ms > 0
    )
    whole = exact.fillna(runs.printed_avg_ms.where(runs.printed_avg_ms > 0))
    closed = runs.rate.isna() & (runs.origin == "log")
    ratio = (runs.tps_whole_run * whole / 1000 / runs.threads).where(closed)
    slack = LITTLES_LAW_TOLERANCE + (_ROUNDING_MS / whole).where(exact.isna(), 0)
    holds = (ratio - 1).abs() <= slack
    derived = holds & runs.is_trimmed & (runs.tps > 0)
    return runs.assign(
        latency_avg_whole_run_ms=whole,
        latency_avg_ms=whole.mask(derived, whole * runs.tps_whole_run / runs.tps).where(
            runs.tps.notna() | (runs.origin == "table")
        ),
        latency_is_derived=derived,
        littles_law_ratio=ratio,
        breaks_littles_law=ratio.notna() & ~holds,
    )
