"""Measures both sides of each pair over the same seconds of their runs.

Each run's automatic window is its own. Where throughput drifts, a ratio of two such windows
would tell more about the cuts than about the sides.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from benchbook.findings import Code, Finding
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.estimates import (
    PER_TRANSACTION,
    Estimates,
    RunValues,
    estimate,
    per_transaction,
    with_errors,
)
from benchbook.metrics.pairing import Pairing
from benchbook.metrics.presentation import over
from benchbook.metrics.variation import Variation, variation_in
from benchbook.samples.observations import Observations
from benchbook.samples.resources import Resources
from benchbook.stats.intervals import BATCHES
from benchbook.stats.steady import FEWEST_TO_JUDGE

_EDGES = ["window_start_s", "window_end_s"]
# Equally long runs end this many intervals apart, since the last is not always printed.
_SLACK_INTERVALS = 2
_NOTABLE_TRIM_PCT = 5
_NOTABLE_SHARE_OF_RUN = 0.1


class Sides(NamedTuple):
    """Indexed by pair."""

    own: Estimates
    baseline: Estimates
    window: pd.DataFrame
    """Start and end, for the pairs whose runs all share one."""


def measure_sides(
    observed: Observations,
    configurations: Configurations,
    pairs: pd.DataFrame,
    variation: Variation,
    resources: Resources,
) -> Sides:
    members = _members(observed.runs.used, pairs)
    edges = _common_edges(members)
    is_moved = (edges != members[_EDGES]).any(axis="columns") & edges.notna().all(axis="columns")
    wanted = members[["run_id"]].join(edges)[is_moved]
    windows = wanted.drop_duplicates().rename_axis("window")
    # Each member takes the values of its run or, under a negative number, of its new window.
    source = members.run_id.copy()
    source[is_moved] = -1 - wanted.merge(windows.reset_index(), how="left").window.to_numpy()
    values = configurations.runs
    if len(windows):
        windows = windows.set_axis(-1 - windows.index)
        batches = variation.batches[["tps"]].join(resources.batches)
        moved = _measured_in(observed, windows, values, batches)
        values = RunValues(*map(pd.concat, zip(values, moved, strict=True)))

    def side(of_side: pd.DataFrame) -> Estimates:
        runs = RunValues(
            *(part.set_axis(of_side.index) for part in values.of(source[of_side.index]))
        )
        estimates = estimate(runs, of_side.pair)
        estimates.value.update(per_transaction(runs.value, of_side.pair))
        estimates.value["window_s"] = (
            (edges.window_end_s - edges.window_start_s)[of_side.index].groupby(of_side.pair).mean()
        )
        return estimates

    by_pair = edges.groupby(members.pair)
    slack_s = _SLACK_INTERVALS * members.report_interval_s.groupby(members.pair).max()
    is_shared = (by_pair.max() - by_pair.min()).le(slack_s, axis="index").all(axis="columns")
    own, baseline = (side(members[members.is_baseline == each]) for each in (False, True))
    return Sides(own, baseline, by_pair.min()[is_shared])


def _members(runs: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """A row for each run of each pair."""
    facts = ["config_id", "origin", "warmup_s", "until_s", "window_intervals", "report_interval_s"]
    sides = pd.concat(
        pd.DataFrame({"pair": pairs.index, "config_id": ids, "is_baseline": is_baseline})
        for is_baseline, ids in ((False, pairs.config_id), (True, pairs.baseline_id))
    )
    return sides.merge(runs[[*facts, *_EDGES]].reset_index(), on="config_id")


def _common_edges(members: pd.DataFrame) -> pd.DataFrame:
    """From the latest start to the earlier side's end. What the user set by hand stays."""
    pair, interval_s = members.pair, members.report_interval_s
    is_log = members.origin == "log"
    can_move = is_log & (members.window_intervals > 0)
    # A bare summary covers the whole run, so its partner's warm-up has to count too.
    has_bare = (is_log & ~can_move).groupby(pair).transform("any").astype(bool)
    latest_start = members.window_start_s.groupby(pair).transform("max").mask(has_bare, 0)
    side_end = members.window_end_s.groupby([pair, members.is_baseline]).transform("max")
    earlier_end = side_end.groupby(pair).transform("min")
    is_longer = members.window_end_s > earlier_end + _SLACK_INTERVALS * interval_s
    edges = pd.DataFrame(
        {
            "window_start_s": members.window_start_s.mask(
                can_move & members.warmup_s.isna(), latest_start
            ),
            "window_end_s": members.window_end_s.mask(
                can_move & members.until_s.isna() & is_longer, earlier_end
            ),
        }
    )
    is_short = edges.window_end_s - edges.window_start_s < FEWEST_TO_JUDGE * interval_s
    return edges.mask(is_short.groupby(pair).transform("any"), members[_EDGES], axis="index")


def _measured_in(
    observed: Observations, windows: pd.DataFrame, runs: RunValues, run_batches: pd.DataFrame
) -> RunValues:
    own = RunValues(*(part.set_axis(windows.index) for part in runs.of(windows.run_id)))
    variation = variation_in(observed, windows)
    batches = variation.batches
    values = own.value.copy()
    for name in variation.runs.columns:
        values[name] = variation.runs[name].where(own.value[name].notna())

    def mean(name: str, by: list[pd.Index]) -> pd.Series:
        total = (batches[name] * batches.length_s).groupby(by).sum(min_count=1)
        return total / batches.length_s.groupby(by).sum()

    window, batch = (batches.index.get_level_values(level) for level in range(2))
    fifths = mean("tps", [window, batch * 5 // BATCHES]).groupby(level=0)
    values = values.assign(
        tps=mean("tps", [window]),
        qps=mean("qps", [window]),
        lowest_fifth_tps=fifths.min(),
        highest_fifth_tps=fifths.max(),
    )
    by_littles_law = over(own.value.latency_avg_ms * own.value.tps, values.tps)
    values["latency_avg_ms"] = values.latency_avg_ms.mask(
        values.latency_follows_tps > 0, by_littles_law
    )
    weighted = _batches_within(windows, observed.runs.facts, run_batches)
    change = per_transaction(weighted, weighted.window) / per_transaction(
        run_batches, run_batches.index.get_level_values("run_id").to_series(index=run_batches.index)
    ).reindex(windows.run_id).set_axis(windows.index)
    for name, (rate, factor) in PER_TRANSACTION.items():
        values[name] *= change[name].reindex(values.index).fillna(1)
        values[rate] = values[name] * values.tps / factor

    measured = with_errors(values, batches)
    shrinkage = np.sqrt(own.value.samples / values.samples)
    for name in PER_TRANSACTION:
        measured.error[name], measured.freedom[name] = (
            own.error[name] * shrinkage,
            own.freedom[name],
        )
    return measured


def _batches_within(
    windows: pd.DataFrame, facts: pd.DataFrame, batches: pd.DataFrame
) -> pd.DataFrame:
    """The batches of each window's run, scaled by the share of each that lies in the window."""
    rows = windows.reset_index().merge(batches.reset_index(), on="run_id")
    own_start_s, own_end_s = (rows.run_id.map(facts[edge]) for edge in _EDGES)
    first, last = (
        (rows[edge] - own_start_s) / (own_end_s - own_start_s) * BATCHES for edge in _EDGES
    )
    share = (last.clip(upper=rows.batch + 1) - first.clip(lower=rows.batch)).clip(lower=0)
    rates = ["tps", *(rate for rate, _ in PER_TRANSACTION.values())]
    return rows[rates].mul(share, axis="index").assign(window=rows.window)


def unequal_warmups(
    runs: pd.DataFrame, configurations: Configurations, pairing: Pairing
) -> list[Finding]:
    """No ratio shows that one side took much longer to reach its speed: that time is cut off."""
    pairs = pairing.frame
    found = runs[runs.warmup_s.isna() & (runs.window_intervals > 0)].copy()
    # The cut wanders in mere noise, so it counts only where it also changed the throughput.
    found["window_start_s"] = found.window_start_s.where(found.trim_change_pct.abs() >= 1, 0)
    cuts = found.groupby("config_id")[["window_start_s", "trim_change_pct", "duration_s"]].mean()
    own, base = (
        cuts.reindex(ids).set_axis(pairs.index) for ids in (pairs.config_id, pairs.baseline_id)
    )
    longer_s = own.window_start_s - base.window_start_s
    gained_pct = (own.trim_change_pct - base.trim_change_pct) * np.sign(longer_s)
    is_notable = (longer_s.abs() >= _NOTABLE_SHARE_OF_RUN * own.duration_s) & (
        gained_pct >= _NOTABLE_TRIM_PCT
    )
    if not pairing.is_declared:
        own_tps, base_tps = (
            ids.map(configurations.frame.tps) for ids in (pairs.config_id, pairs.baseline_id)
        )
        lead = np.maximum(over(own_tps, base_tps), over(base_tps, own_tps))
        is_notable &= lead < (1 + gained_pct / 100) ** 2
    findings = []
    for pair in pairs.index[is_notable]:
        config, baseline = (
            configurations.by_id[ids[pair]] for ids in (pairs.config_id, pairs.baseline_id)
        )
        message = (
            f"It took {abs(longer_s[pair]):.0f} s {'longer' if longer_s[pair] > 0 else 'less'} "
            f"to reach its speed than {pairs.compare_by[pair]}={pairs.compare_baseline[pair]}: "
            f"{own.window_start_s[pair]:.0f} s against {base.window_start_s[pair]:.0f} s. "
            "That time is not compared."
        )
        run_ids = config.run_ids + baseline.run_ids
        findings.append(Finding(Code.WARMUP_DIFFERS, config.caption, message, run_ids))
    return findings
