"""Each configuration against the baseline of its sweep: 1 thread, unless another is chosen."""

import pandas as pd

from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.presentation import Answer, over
from benchbook.metrics.rate_words import rate


def saturation(configurations: Configurations, baseline_threads: int | None) -> Answer:
    """Saturation is mean latency over the baseline's: 3 means two thirds of it is waiting.

    It cannot tell what is waited for, and a baseline that already queues understates it.
    """
    frame = configurations.frame
    base = baselines(frame, baseline_threads)
    # Against itself alone, a busy run would seem not to be saturated at all.
    base = base[frame.sweep_id.duplicated(keep=False) | (frame.threads == 1)].reindex(frame.index)
    speedup = over(frame.tps, base.tps)
    ratio = over(frame.latency_avg_ms, base.latency_avg_ms)
    same_rank = frame.percentile.fillna(0) == base.percentile.fillna(0)
    capped = frame.is_capped | base.is_capped.fillna(False).astype(bool)
    table = frame.assign(
        baseline_threads=base.threads,
        baseline_steady=base.steady,
        speedup=speedup,
        efficiency=speedup / (frame.threads / base.threads),
        saturation=ratio,
        saturation_pct=(ratio - 1) * 100,
        tail_saturation=over(frame.latency_percentile_ms, base.latency_percentile_ms).where(
            same_rank & ~capped
        ),
        is_knee=knees(frame),
    )
    for way in ("read", "write"):
        wait = f"disk_{way}_await_ms"
        table[f"disk_{way}_saturation"] = over(frame[wait], base[wait])
        table[f"disk_{way}_request_kib"] = over(frame[f"{way}_kib_s"], frame[f"{way}s_s"])
    return Answer(table, _baseline_findings(frame, baseline_threads))


def baselines(frame: pd.DataFrame, threads: int | None) -> pd.DataFrame:
    """For each configuration, the row of its sweep that has these threads, or else the fewest."""
    eligible = frame[frame.threads == threads] if threads else frame.dropna(subset="threads")
    lowest = eligible.sort_values("threads").drop_duplicates("sweep_id")
    sweep_ids = frame.sweep_id.where(frame.threads.notna())
    return lowest.set_index("sweep_id").reindex(sweep_ids).set_axis(frame.index)


def swept(frame: pd.DataFrame) -> pd.DataFrame:
    """The closed-loop configurations whose sweep has two or more thread counts."""
    closed = frame[frame.rate.isna() & frame.threads.notna() & frame.tps.notna()]
    return closed[closed.duplicated("sweep_id", keep=False)]


def knees(frame: pd.DataFrame) -> pd.Series:
    """Kleinrock's power: tps over latency, which in a closed loop is tps squared over threads."""
    points = swept(frame)
    timed = points.latency_avg_ms.notna().groupby(points.sweep_id).transform("all").astype(bool)
    power = over(points.tps, points.latency_avg_ms).where(timed, points.tps**2 / points.threads)
    best = power.fillna(0).groupby(points.sweep_id).idxmax()
    is_knee = pd.Series(frame.index.isin(best), frame.index, dtype="boolean")
    return is_knee.where(frame.index.isin(points.index) | frame.rate.notna())


def _baseline_findings(frame: pd.DataFrame, chosen: int | None) -> list[Finding]:
    findings = []
    for _, sweep in frame.dropna(subset="threads").groupby("sweep_id"):
        if len(sweep) == 1:
            continue
        sweep = sweep.sort_values("threads")
        run_ids = tuple(run_id for ids in sweep.run_ids for run_id in ids)
        if chosen and chosen not in set(sweep.threads):
            counts = listed((f"{each:.0f}" for each in sweep.threads), 9)
            message = f"`baseline_threads` is {chosen}, but it was run with {counts}."
            caption = sweep.sweep_caption.iloc[0]
            findings.append(Finding(Code.BASELINE_NOT_RUN, caption, message, run_ids))
            continue
        base = (sweep[sweep.threads == chosen] if chosen else sweep).iloc[0]
        if not chosen and base.threads > 1:
            message = f"The lowest count, {base.threads:.0f} threads, serves as the baseline."
            findings.append(Finding(Code.BASELINE_MISSING, base.sweep_caption, message, run_ids))
        if not pd.isna(base.steady) and not base.steady:
            message = (
                f"The {base.threads:.0f}-thread baseline of {rate(base.tps, base.tps_unit)} was "
                f"not steady, and {len(sweep) - 1} other thread counts are measured against it."
            )
            findings.append(Finding(Code.BASELINE_UNSTEADY, base.sweep_caption, message, run_ids))
    return findings
