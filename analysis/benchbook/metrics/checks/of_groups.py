"""Doubts about how runs hang together: repeats, copies, ranks and labels."""

from typing import Any

import pandas as pd

from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.presentation import figure, over
from benchbook.metrics.rate_words import rate
from benchbook.runs import labels
from benchbook.runs.resolve import Runs

REPEATS_APART = 0.1
MOSTLY = 0.75
IDLE_SHARE = 0.25


def check_groups(runs: Runs, configurations: Configurations) -> list[Finding]:
    asked = runs.used.assign(question=runs.used.config_id.map(configurations.question))
    return [
        *_repeats_apart(runs, configurations.frame),
        *_unequal_lengths(runs.used, configurations.frame),
        *_no_rows_changed(runs.used, configurations.frame),
        *_copies(runs.used),
        *_mixed(asked, "percentile", Code.PERCENTILE_RANKS_MIXED, "p{:g}"),
        *_mixed(asked, "report_interval_s", Code.REPORT_INTERVALS_MIXED, "every {:g} s"),
        *_mostly_numeric(configurations.labels),
    ]


def _repeats_apart(runs: Runs, frame: pd.DataFrame) -> list[Finding]:
    used = runs.used
    # Where a result table has no throughput, its first metric stands in.
    fallback = runs.values.iloc[:, 0] if len(runs.values.columns) else used.tps
    groups = used.tps.fillna(fallback).groupby(used.config_id)
    spans = frame.assign(
        low=groups.min(), high=groups.max(), gap=over(groups.max() - groups.min(), groups.mean())
    )
    apart: list[Any] = list(spans[spans.gap > REPEATS_APART].itertuples())
    return [
        Finding(
            Code.REPEATS_APART,
            each.caption,
            f"Its {each.repeats} repeats range from {figure(each.low)} to "
            f"{figure(each.high) if pd.isna(each.tps) else rate(each.high, each.tps_unit)}, "
            f"{each.gap:.0%} of their mean.",
            each.run_ids,
        )
        for each in apart
    ]


def _unequal_lengths(used: pd.DataFrame, frame: pd.DataFrame) -> list[Finding]:
    groups = used.duration_s.groupby(used.config_id)
    shortest, longest = groups.min(), groups.max()
    return [
        Finding(
            Code.REPEATS_APART,
            frame.caption[config_id],
            f"Its repeats last from {shortest[config_id]:.0f} to {longest[config_id]:.0f} s and "
            "count alike. If one was a warm-up, leave it out with `take` or `exclude`.",
            frame.run_ids[config_id],
        )
        for config_id in shortest.index[longest > 2 * shortest]
    ]


def _no_rows_changed(used: pd.DataFrame, frame: pd.DataFrame) -> list[Finding]:
    share = used.unchanged_share
    findings = []
    for _, runs in used[share > IDLE_SHARE].groupby("sweep_id"):
        worst = runs.config_id.iloc[int(share[runs.index].argmax())]
        message = (
            f"{share[runs.index].max():.0%} of its transactions changed no row, "
            "and count as throughput all the same."
        )
        findings.append(
            Finding(Code.NO_ROWS_CHANGED, frame.caption[worst], message, tuple(runs.index))
        )
    return findings


def _copies(used: pd.DataFrame) -> list[Finding]:
    logs = used.dropna(subset="sha256").drop_duplicates("path")
    return [
        Finding(
            Code.RUN_COPIED,
            listed(copies.path),
            f"These {len(copies)} files have the same bytes, and each counts as a run.",
            tuple(copies.index),
        )
        for _, copies in logs[logs.sha256.duplicated(keep=False)].groupby("sha256")
    ]


def _mixed(used: pd.DataFrame, column: str, code: Code, words: str) -> list[Finding]:
    """Runs under other conditions are never compared, so they may differ."""
    values = used[column].round(1)
    questions = values[values > 0].groupby(used.question)
    values = values.where(used.question.map(questions.nunique()) > 1)
    counts = values[values > 0].value_counts()
    if len(counts) < 2:
        return []
    kinds = ", ".join(f"{words.format(value)} in {count}" for value, count in counts.items())
    odd = used[values.isin(counts.index[1:])]
    return [Finding(code, listed(odd.caption, 1), f"The runs report {kinds}.", tuple(odd.index))]


def _mostly_numeric(typed: pd.DataFrame) -> list[Finding]:
    findings = []
    for name, column in typed.items():
        values = [labels.spell(value) for value in column.dropna().unique()]
        words = [value for value in values if not labels.is_number(value)]
        if words and 1 - len(words) / len(values) >= MOSTLY:
            message = f"It has {len(values) - len(words)} numbers, and {listed(map(repr, words))}."
            findings.append(Finding(Code.LABEL_MOSTLY_NUMERIC, f"label {name}", message))
    return findings
