"""Doubts about single runs, from their own logs."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from benchbook.findings import Code, Finding
from benchbook.metrics.presentation import figure
from benchbook.metrics.rate_words import rate
from benchbook.metrics.variation import Variation
from benchbook.runs.facts import RunFacts, rows_of
from benchbook.runs.resolve import Runs

NOTABLE_TRIM_PCT = 5
SUMMARY_TOLERANCE = 0.05
# sysbench-tpcc rolls back about 0.4% of its transactions on purpose.
ERROR_SHARE = 0.02
RATE_TOLERANCE = 0.02
BRIEFEST_EVENT_MS = 0.01

Doubts = Iterator[tuple[Code, str]]


class _Varied(NamedTuple):
    """What `Variation` found within a run's window."""

    stalls: float
    stall_s: float
    longest_stall_s: float
    stall_period_s: float
    periodic_dips: float
    last_stall_end_s: float
    tps_p50: float
    latency_p99_ms: float


def check_runs(runs: Runs, variation: Variation, burst_end_s: pd.Series) -> list[Finding]:
    facts = runs.facts
    backwards = facts.is_used[::-1]
    retried = backwards.groupby([facts.path, facts.threads], dropna=False).cummax()
    retried |= backwards.groupby(facts.path).cummax() & facts.threads.isna()
    replaced = facts.is_used.groupby(facts.config_id).transform("any") | retried
    varied = variation.runs.reindex(facts.index)[list(_Varied._fields)]
    findings = []
    for run in rows_of(facts[facts.origin != "table"]).values():
        doubts = [*_ending(run, bool(replaced[run.run_id]))]
        if run.is_used:
            own = _Varied._make(varied.loc[run.run_id])
            doubts += _steadiness(run, burst_end_s.get(run.run_id, math.nan))
            doubts += [*_stalls(run, own), *_latency(run, own), *_errors(run)]
        findings += [Finding(code, run.caption, text, (run.run_id,)) for code, text in doubts]
    return findings


def _ending(run: RunFacts, is_replaced: bool) -> Doubts:
    fatal = "" if pd.isna(run.fatal_message) else f" It says: {run.fatal_message:.160}"
    use = "Its intervals are used" if run.is_used else "A fuller run is used in its place"
    if run.status == "failed":
        code = Code.ATTEMPT_FAILED if is_replaced else Code.RUN_FAILED
        yield code, f"It gave neither intervals nor a summary.{fatal}"
    elif math.isnan(run.tps) and run.is_trimmed:
        code = (
            Code.ATTEMPT_FAILED if is_replaced and run.status != "complete" else Code.WINDOW_EMPTY
        )
        yield (
            code,
            (
                f"It lasted {run.duration_s:.0f} s, and no interval ends between "
                f"{run.window_start_s:g} and {run.window_end_s:g} s."
            ),
        )
    elif math.isnan(run.tps):
        yield Code.RUN_FAILED, f"Its log gives no throughput.{fatal}"
    elif run.is_used and run.tps == 0:
        yield Code.RUN_FAILED, f"It completed nothing in its window.{fatal}"
    elif run.status == "incomplete" and fatal:
        yield Code.RUN_FAILED, f"An error ended it after {run.duration_s:.0f} s. {use}.{fatal}"
    elif run.status == "incomplete":
        yield (
            Code.RUN_CUT_SHORT,
            f"It ends after {run.duration_s:.0f} s with no summary. {use}.{fatal}",
        )
    elif run.forced_shutdown > 0:
        yield Code.RUN_CUT_SHORT, "sysbench forced its shutdown while transactions were unfinished."
    if (
        run.is_used
        and not run.window_intervals
        and (run.warmup_s > 0 or run.until_s < run.duration_s)
    ):
        whole = rate(run.tps, run.rate_unit)
        yield Code.WINDOW_NOT_APPLIED, f"Its {whole} is that of the whole run."


def _steadiness(run: RunFacts, burst_end_s: float) -> Doubts:
    slowed = not math.isnan(run.early_tps)
    # The end of a burst has a finding of its own.
    if slowed and math.isnan(burst_end_s):
        yield (
            Code.SLOWDOWN,
            (
                f"It did {rate(run.early_tps, run.rate_unit)} early on and "
                f"{figure(run.late_tps)} in its last fifth; "
                f"the window from {run.window_start_s:g} s gives {figure(run.tps)}."
            ),
        )
    if run.steady is not None and not run.steady:
        yield (
            Code.NOT_STEADY,
            (
                f"The fifths of its window range from {figure(run.lowest_fifth_tps)} to "
                f"{rate(run.highest_fifth_tps, run.rate_unit)}, "
                f"around a mean of {figure(run.tps)}."
            ),
        )
    if abs(run.trim_change_pct) >= NOTABLE_TRIM_PCT and not slowed:
        whole = run.tps / (1 + run.trim_change_pct / 100) if run.tps else run.tps_all_intervals
        yield (
            Code.WARMUP_TRIMMED,
            (
                f"From {run.window_start_s:g} to {run.window_end_s:g} s it did "
                f"{rate(run.tps, run.rate_unit)}, "
                f"{run.trim_change_pct:+.0f}% against {figure(whole)} for the whole run."
            ),
        )
    # The last interval is not always printed, so a short run's rows may miss part of it.
    slack = SUMMARY_TOLERANCE + (
        run.report_interval_s / run.duration_s if run.window_intervals else 0
    )
    if abs(run.tps_all_intervals - run.tps_whole_run) > slack * run.tps_whole_run:
        used = "intervals are" if run.window_intervals else "summary is"
        yield (
            Code.SOURCES_DISAGREE,
            (
                f"Its intervals average {rate(run.tps_all_intervals, run.rate_unit)}, but its "
                f"summary says {figure(run.tps_whole_run)}. The {used} used."
            ),
        )


def _stalls(run: RunFacts, varied: _Varied) -> Doubts:
    if run.trimmed_stall_s and not varied.stalls > 0:
        yield (
            Code.STALLS,
            (
                f"After reaching full speed it stalled for {run.trimmed_stall_s:g} s, within the "
                f"{run.window_start_s:g} s trimmed as warm-up. Set `warmup` to count that."
            ),
        )
    if not varied.stalls > 0:
        return
    total = f"{varied.stall_s:g} s in all and up to {varied.longest_stall_s:g} s at a time"
    if varied.stall_period_s > 0:
        period = f"every {varied.stall_period_s:.0f} s"
        rhythm = f"stalls {period}: {varied.stalls:.0f} times"
        if varied.periodic_dips > varied.stalls:
            share = f"{varied.stalls:.0f} of {varied.periodic_dips:.0f} dips"
            rhythm = f"dips {period}, and stalls in {share}"
        median = rate(varied.tps_p50, run.rate_unit)
        yield Code.PERIODIC_STALLS, f"It {rhythm}, {total}. The median of {median} hides this."
    elif varied.stalls == 1:
        is_last = varied.last_stall_end_s > run.duration_s - run.report_interval_s
        is_last &= varied.stall_s <= 2 * run.report_interval_s
        ending = " That was at its very end, and may only be its threads finishing." * is_last
        yield Code.STALLS, f"It stalled once, for {varied.stall_s:g} s.{ending}"
    else:
        yield Code.STALLS, f"It stalled {varied.stalls:.0f} times, {total}."


def _latency(run: RunFacts, varied: _Varied) -> Doubts:
    if run.breaks_littles_law and _could_keep_littles_law(run):
        yield (
            Code.LITTLES_LAW,
            (
                f"{rate(run.tps_whole_run, run.rate_unit)} at "
                f"{figure(run.latency_avg_whole_run_ms)} ms keeps "
                f"{figure(run.littles_law_ratio * run.threads)} threads busy, not "
                f"{run.threads:.0f} "
                f"({run.littles_law_ratio - 1:+.0%})."
            ),
        )
    elif run.is_trimmed and not run.latency_is_derived and run.latency_avg_ms > BRIEFEST_EVENT_MS:
        yield (
            Code.LATENCY_WHOLE_RUN,
            f"Its {figure(run.latency_avg_ms)} ms is that of the whole run.",
        )
    if run.latency_percentile_ms >= run.percentile_cap_ms:
        yield Code.PERCENTILE_CAPPED, f"Its percentile reads {run.percentile_cap_ms / 1000:g} s."
    elif varied.latency_p99_ms >= run.percentile_cap_ms:
        yield (
            Code.PERCENTILE_CAPPED,
            f"Some intervals' percentile reads {run.percentile_cap_ms / 1000:g} s.",
        )
    if run.rate > 0:
        # Arrivals are random, so a short or slow run misses its rate by chance.
        seconds = run.window_end_s - run.window_start_s
        chance = 3 / math.sqrt(run.rate * seconds) if seconds > 0 else 0
        if run.tps < (1 - RATE_TOLERANCE - chance) * run.rate:
            yield (
                Code.RATE_NOT_KEPT,
                f"It did {figure(run.tps)} of the {figure(run.rate)} per second asked.",
            )


def _could_keep_littles_law(run: RunFacts) -> bool:
    """Between events as brief as those of `sysbench memory`, its own bookkeeping takes as long."""
    return bool(run.workload != "memory" and run.latency_avg_whole_run_ms > BRIEFEST_EVENT_MS)


def _errors(run: RunFacts) -> Doubts:
    if run.errors_per_event > ERROR_SHARE:
        yield (
            Code.SQL_ERRORS,
            f"It had {figure(100 * run.errors_per_event)} errors per 100 transactions.",
        )
    if run.reconnects >= 1:
        yield Code.RECONNECTS, f"Its clients reconnected {run.reconnects:,.0f} times."
