"""Which series are searched for dips, and the tables of what was found."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.metrics.presentation import figure
from benchbook.metrics.timeline.series import PERCENTILE, SYSBENCH, AllSeries
from benchbook.metrics.timeline.wording import COUNTED, duration, in_microseconds, moment
from benchbook.readers.counters.names import is_counter
from benchbook.stats.dips import Dips, find_dips, period_of
from benchbook.stats.steady import STALL_SHARE

MOST_RUNS = 20
MOST_LONG_RUNS = 100
MOST_SERIES = 500
LONG_S = 3600
# A fall in these is no loss of work.
NOT_WORK = (
    *(PERCENTILE, "latency_ms", "read_await_ms", "write_await_ms", "queue", "replica_lag_s"),
    *("applier_queue", "flow_control_paused_pct", "swap_in_kib_s", "swap_out_kib_s"),
    *("cpu_idle_pct", "cpu_iowait_pct", "cpu_steal_pct"),
)
# A run that has worked at speed for this share of its length is warm.
_WARM_SHARE = 0.1
_STALL_DEPTH_PCT = 100 * (1 - STALL_SHARE)
# Housekeeping on an idle machine stays under these.
_IDLE_UNDER = {"KiB/s": 100, "percent": 3}
_IDLE_RATES = dict.fromkeys(("reads_s", "writes_s", "qps"), 5)


class DipTables(NamedTuple):
    frame: pd.DataFrame
    """A row per series searched, those that measure work first. `spans` are the stretches that
    were searched, if not all of it."""
    times: pd.DataFrame
    """A row per dip."""
    findings: list[Finding]

    @property
    def gravest(self) -> pd.DataFrame:
        """The series of work that dipped: regular ones first, then by the share of work lost.

        A run's stalls are left to `jitter`.
        """
        table = self.frame
        if table.empty:
            return table
        found = table[(table.dips > 0) & table.is_work & ~table.is_stall]
        order = np.lexsort((-found.lost_share, found.period_s.isna()))
        return found.iloc[order]


def dips(series: AllSeries) -> DipTables:
    chosen = sorted(_chosen(series), key=lambda row: row.quantity in NOT_WORK)
    traces = series.traces(row.Index for row in chosen)
    windows = _windows(series, {run for row in chosen for run in series.run_starts(row)})
    rows, times = [], []
    for row in chosen:
        idle_under = 0 if row.source == SYSBENCH else _IDLE_RATES.get(row.quantity, 0)
        if pd.notna(row.quantity):
            idle_under = _IDLE_UNDER.get(row.unit, idle_under)
        spans = _spans(series, row, windows)
        pieces = [traces[row.Index].between(*span) for span in spans] or [traces[row.Index]]
        below, may_burst = series.manifest.dips.below, row.quantity not in ("tps", "qps")
        found = [find_dips(piece, below, idle_under, may_burst) for piece in pieces]
        each = _times(row, found)
        rows.append(_summary(row, found, each) | {"spans": spans})
        times += each
    frame = pd.DataFrame(rows, columns=None if rows else ["series_id", "dips", "is_work"])
    return DipTables(in_microseconds(frame), in_microseconds(pd.DataFrame(times)), _findings(rows))


def _chosen(series: AllSeries) -> list[Any]:
    """A sweep has `jitter` and `stalls`, and its runs' collectors would bury the rest."""
    if wanted := series.manifest.dips.series:
        return series.matching(wanted, "dips.series")
    durations = series.logged.duration_s
    long_runs = set(durations[durations >= LONG_S].nlargest(MOST_LONG_RUNS).index)
    is_small = len(durations) <= MOST_RUNS
    if not is_small and not long_runs and series.all_belong_to_runs():
        return []

    def counts(row: Any) -> bool:
        # Nothing says that a fall in one of a server's counters is a loss.
        if pd.isna(row.quantity) and any("_" in w and is_counter(w) for w in row.series.split()):
            return False
        if len(durations) <= 1:
            return True
        if pd.isna(row.run_id):
            return bool(row.span_s >= LONG_S or is_small)
        return _is_throughput(row) and (is_small or row.run_id in long_runs)

    longest = sorted(filter(counts, series.rows), key=lambda row: -row.span_s)[:MOST_SERIES]
    return sorted(longest, key=lambda row: row.Index)


def _windows(series: AllSeries, run_ids: set[int]) -> dict[int, tuple[float, float]]:
    """Each run's window, in seconds into it.

    A dip in a run's first half can pass for warm-up, so one that was not stated ends at the latest
    when the run is warm.
    """
    runs = series.logged[series.logged.index.isin(run_ids)]
    if runs.empty:
        return {}
    starts = runs.window_start_s.fillna(0).to_dict()
    guessed = set(runs.index[runs.warmup_s.isna() & (runs.window_start_s > 0)])
    rows = [row for row in series.rows if _is_throughput(row) and row.run_id in guessed]
    for row, trace in zip(rows, series.traces(row.Index for row in rows).values(), strict=True):
        at_speed = trace.value >= series.manifest.dips.below * runs.tps[row.run_id]
        warm = trace.end_s[np.cumsum(trace.length_s * at_speed) >= _WARM_SHARE * row.span_s]
        starts[row.run_id] = np.min(warm - row.offset_s, initial=starts[row.run_id])
    ends = runs[["duration_s", "until_s"]].min(axis="columns")
    return {run: (starts[run], ends[run]) for run in runs.index}


def _spans(
    series: AllSeries, row: Any, windows: dict[int, tuple[float, float]]
) -> list[tuple[float, float]]:
    """Each run has its own load, and so its own median; the pauses between runs are no dips."""
    starts = series.run_starts(row)
    if len(starts) < 2 and pd.isna(row.run_id):
        return []
    return [(at + windows[run][0], at + windows[run][1]) for run, at in starts.items()]


def _is_throughput(row: Any) -> bool:
    return bool(row.source == SYSBENCH and row.quantity == "tps")


def _times(row: Any, found: list[Dips]) -> list[dict[str, Any]]:
    return [
        {
            "series_id": row.Index,
            "series": row.series,
            "unit": row.unit,
            "began": moment(dip.start_s, row.clock),
            "ended": moment(dip.end_s, row.clock),
            "start_s": dip.start_s,
            "end_s": dip.end_s,
            "duration_s": math.nan if row.clock == COUNTED else dip.duration_s,
            "dip_level": dip.level,
            "depth_pct": 100 * (1 - dip.level / piece.median),
            "is_whole": dip.is_whole,
        }
        for piece in found
        for dip in piece.found
    ]


def _summary(row: Any, found: list[Dips], times: list[dict[str, Any]]) -> dict[str, Any]:
    def typical(values: list[float]) -> float:
        known = [value for value in values if not math.isnan(value)]
        return float(np.median(known)) if known else math.nan

    searched = [piece for piece in found if not math.isnan(piece.median)]
    note = found[0].remark if len(found) == 1 else f"searched within each of {len(found)} runs"
    is_counted = row.clock == COUNTED
    depth_pct = typical([each["depth_pct"] for each in times])
    lost_s = sum((each["end_s"] - each["start_s"]) * each["depth_pct"] / 100 for each in times)
    return {
        **{name: getattr(row, name) for name in ("series", "unit", "path", "run_id")},
        "series_id": row.Index,
        "is_work": row.quantity not in NOT_WORK,
        "is_counted": is_counted,
        "is_throughput": _is_throughput(row),
        "is_stall": _is_throughput(row) and depth_pct > _STALL_DEPTH_PCT,
        "why_none": next((p.remark for p in searched if p.remark not in ("", "idle")), None),
        "lost_share": lost_s / row.span_s if times and row.span_s else 0.0,
        "usual_level": found[0].median if len(found) == 1 else math.nan,
        "dips": len(times) if searched else None,
        "dip_level": typical([each["dip_level"] for each in times]),
        "depth_pct": depth_pct,
        "duration_s": typical([each["duration_s"] for each in times if each["is_whole"]]),
        "period_s": math.nan if is_counted else typical([period_of(p.found) for p in found]),
        "note": ("its interval is unknown" if is_counted and times else note) or None,
    }


def _findings(rows: list[dict[str, Any]]) -> list[Finding]:
    """One per file: its series dip together."""
    periodic: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        # sysbench's own stalls already have a finding.
        if row["is_work"] and row["period_s"] > 0 and not row["is_stall"]:
            periodic.setdefault(row["path"], []).append(row)
    findings = [
        Finding(
            Code.PERIODIC_DIPS,
            path,
            f"{'Throughput' if first['is_throughput'] else first['series']} falls by "
            f"{figure(first['depth_pct'])}% for "
            f"{duration(first['duration_s'])} every {duration(first['period_s'])}, "
            f"{first['dips']} times."
            + (f" So does {listed((each['series'] for each in rest), 2)}." if rest else ""),
            (int(first["run_id"]),) if first["is_throughput"] else (),
        )
        for path, (first, *rest) in periodic.items()
    ]
    message = "It has dips, but neither time stamps nor a run to tell how long they last."
    uncounted = dict.fromkeys(row["path"] for row in rows if row["is_counted"] and row["dips"])
    return findings + [Finding(Code.INTERVAL_UNKNOWN, path, message) for path in uncounted]
