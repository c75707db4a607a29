"""Ratios against a baseline, with intervals and a verdict on each."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchbook.errors import BenchbookError, suggest
from benchbook.metrics.common_window import Sides
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.estimates import Estimates
from benchbook.metrics.pairing import Pairing
from benchbook.metrics.presentation import figure, over
from benchbook.schema import catalog
from benchbook.sheets.results import Metric
from benchbook.stats.intervals import Spread, difference_spread

# Run-to-run noise alone reaches 5%, and a single run cannot show it.
MIN_CHANGE = {"repeats": 0.02, "single run": 0.05}
_LEAST_COVERAGE = 0.5
_MUCH_WORSE_TAIL = 1.5
# A pair's first metric is its headline. The rest of the catalog's follow these.
_LEADING = ("tps", "qps", "latency_avg_ms", "latency_percentile_ms", "tps_p1", "stall_s")
# It moves with tps, so it would only count the same change twice.
_ONLY_IF_NAMED = {"qps": "higher"}


class _Compared(NamedTuple):
    """By pair, each side has the fields of `Estimates`, and the `bound` of a missing value."""

    name: str
    better_when: str
    unit: str | None
    is_tabulated: bool
    own: pd.DataFrame
    base: pd.DataFrame

    @property
    def is_main(self) -> bool:
        return self.is_tabulated or self.name in ("tps", "qps")


class Comparison(NamedTuple):
    frame: pd.DataFrame
    """Beside the catalog's columns, those of the pairs, and for the gate:

    - loss: the logarithm of how many times worse it is if `is_relative`, else the difference
    - error, freedom: the spread of the loss
    - baseline_error, baseline_freedom: the same, had this side scattered as the baseline does
    - worst, baseline_worst: each side's worst repeat
    - is_main: whether it is a throughput, or comes from a result table
    - least_change, is_unsteady
    """
    left_out: pd.DataFrame
    """The `pair` and `metric` of the rows that a side lacks a like value for.

    One `is_required` if it was named, or is the baseline's throughput or from its result table.
    """


def comparison(
    configurations: Configurations,
    pairing: Pairing,
    sides: Sides,
    costs: pd.DataFrame,
    tabulated: Mapping[str, Metric],
) -> Comparison:
    frame, compares = configurations.frame, pairing.matchings
    least = pd.Series([each.min_change for each in compares], dtype="float64")
    pairs = pairing.frame.assign(min_change=pairing.frame.comparison.map(least))
    metrics = _metrics(configurations, pairs, sides, costs, tabulated)
    for name in (name for compare in compares for name in compare.metrics):
        if name not in (known := [each.name for each in metrics]):
            raise BenchbookError(f"{name!r} is no metric that is compared", suggest(name, known))
    takes_all = pairs.comparison.isin([n for n, each in enumerate(compares) if not each.metrics])
    parts: list[pd.DataFrame] = []
    left_out = []
    for metric in metrics:
        naming = [n for n, each in enumerate(compares) if metric.name in each.metrics]
        is_named = pairs.comparison.isin(naming)
        has_own, has_base = (
            side.value.notna() | side.bound.notna() for side in (metric.own, metric.base)
        )
        is_usual = metric.is_tabulated or metric.name not in _ONLY_IF_NAMED
        is_wanted = is_named | (takes_all & is_usual & (has_own | has_base))
        is_compared = is_wanted & has_own & has_base & _mean_the_same(pairs, frame, metric.name)
        is_required = is_named | (has_base & metric.is_main)
        lacking = is_required[is_wanted & ~is_compared]
        left_out.append(pd.DataFrame({"metric": metric.name, "is_required": lacking}))
        if is_compared.any() or not parts:
            parts.append(_compare(pairs, frame, sides, metric)[is_compared])
    table = pd.concat(parts).sort_index(kind="stable").join(sides.window).reset_index()
    table = table.join(frame[["threads", "rate", "repeats", "tps"]], on="config_id")
    table["changed_at"] = _changed_at(table)
    return Comparison(table.set_index("config_id"), pd.concat(left_out).reset_index())


def of_both(pairs: pd.DataFrame, column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """A column of the configurations, for each pair's own side and for its baseline."""
    return pairs.config_id.map(column), pairs.baseline_id.map(column)


def _metrics(
    configurations: Configurations,
    pairs: pd.DataFrame,
    sides: Sides,
    costs: pd.DataFrame,
    tabulated: Mapping[str, Metric],
) -> list[_Compared]:
    """The result tables' own metrics, and then the built-in ones."""
    frame = configurations.frame
    judged = catalog.judged_columns() | _ONLY_IF_NAMED
    judged = {name: judged[name] for name in _LEADING} | judged
    bounds = configurations.bounds.reindex(columns=list({**judged, **tabulated}))
    cost_month = costs.cost_month[~costs.index.duplicated()].reindex(frame.index)
    both = ((pairs.config_id, sides.own), (pairs.baseline_id, sides.baseline))

    def from_table(name: str, ids: pd.Series) -> pd.DataFrame:
        of_configurations = configurations.tabulated.of(name).assign(bound=bounds[name])
        return of_configurations.loc[ids].set_axis(ids.index)

    def built_in(name: str, ids: pd.Series, estimates: Estimates) -> pd.DataFrame:
        config, price = frame.loc[ids].set_axis(ids.index), ids.map(cost_month)
        if name == "cost_month":
            side = estimates.of("tps").assign(value=price.where(config.tps.isna()))
        elif name == "cost_per_1000_tps":
            side = _priced(estimates.of("tps"), price.where(config.rate.isna()))
        else:
            side = estimates.of(name)
            # A result table's rows are compared by its own columns, which may merely serve as tps.
            side["value"] = side.value.where((config.origin != "table") | (name in tabulated))
        side["bound"] = ids.map(bounds[name])
        if name == "latency_percentile_ms":
            side["bound"] = side.bound.mask(config.is_capped, side.value)
            side["value"] = side.value.mask(config.is_capped)
        return side

    def is_built_in(name: str) -> bool:
        return name in catalog.judged_columns() and name in frame and frame[name].count() > 0

    return [
        _Compared(name, each.better, each.unit, True, *(from_table(name, ids) for ids, _ in both))
        for name, each in tabulated.items()
        if not is_built_in(name)
    ] + [
        _Compared(name, better, None, name in tabulated, *(built_in(name, *side) for side in both))
        for name, better in judged.items()
        if name not in tabulated or is_built_in(name)
    ]


def _priced(tps: pd.DataFrame, cost_month: pd.Series) -> pd.DataFrame:
    """The cost of 1000 tps, which is as uncertain as tps is."""
    value = over(1000 * cost_month, tps.value)
    return tps.assign(
        value=value,
        error=tps.log_error * value,
        lowest=over(1000 * cost_month, tps.highest),
        highest=over(1000 * cost_month, tps.lowest),
    )


def _mean_the_same(pairs: pd.DataFrame, frame: pd.DataFrame, name: str) -> pd.Series:
    matters = {
        "tps_unit": "tps" in name or name.endswith("_per_txn"),
        "percentile": name == "latency_percentile_ms",
        "report_interval_s": name in ("tps_p1", "stall_s"),
    }
    alike = pd.Series(True, pairs.index)
    for column in (column for column in matters if matters[column]):
        own, base = of_both(
            pairs, frame[column].round(1) if column.endswith("_s") else frame[column]
        )
        alike &= (own == base) | (own.isna() & base.isna())
    return alike


def _compare(
    pairs: pd.DataFrame, frame: pd.DataFrame, sides: Sides, metric: _Compared
) -> pd.DataFrame:
    own, base = metric.own, metric.base
    is_higher_better = metric.better_when == "higher"
    repeated = np.minimum(own.repeats, base.repeats) >= 2
    evidence = pd.Series(np.where(repeated, "repeats", "single run"), pairs.index)
    least = pairs.min_change.fillna(evidence.map(MIN_CHANGE).astype("float64"))
    ratio = over(own.value, base.value).where(own.value >= 0)

    # A side at 0, as stalls often are, has no logarithm: there the plain difference is tested.
    is_relative = (own.value > 0) & (base.value > 0)
    own_spread, base_spread = (
        Spread(each.log_error.where(is_relative, each.error).to_numpy(), each.freedom.to_numpy())
        for each in (own, base)
    )
    spread = _spread_of_change(own_spread, base_spread, own.repeats.clip(lower=base.repeats))
    half = pd.Series(spread.half_width(), pairs.index)
    change = np.log(ratio.where(is_relative)).where(is_relative, own.value - base.value)
    loss = -change if is_higher_better else change
    with np.errstate(over="ignore"):
        low, high = ((ratio * np.exp(sign * half)).where(is_relative) for sign in (-1, 1))
    is_large = ((ratio - 1).abs() > least).where(is_relative, change != 0).astype(bool)
    is_clear = is_large & ~(change.abs() <= half)
    is_within = (low >= 1 - least) & (high <= 1 + least)
    is_within = is_within.where(half.notna() & is_relative, ~is_large).astype(bool)

    is_steady = pd.concat(of_both(pairs, frame.steady.fillna(True)), axis="columns")
    is_unsteady = ~is_steady.astype(bool).all(axis="columns") & (own.value + base.value != 0)
    swing = _swing(sides, loss > 0).where(is_unsteady & is_relative, 0)
    withstands = is_clear & ((swing == 0) | (change.abs() - swing > np.log1p(least)))
    doubt = _doubts(pairs, frame, sides, metric.name, loss.where(is_clear, 0))
    doubt = doubt.mask(doubt.isna() & is_unsteady & ~withstands, "a side was not steady")
    verdict = pd.Series("inconclusive", pairs.index).case_when(
        [
            (_loses_by_bound(own, base, is_higher_better), "worse"),
            (_loses_by_bound(base, own, is_higher_better), "better"),
            (doubt.notna() | own.value.isna() | base.value.isna(), "inconclusive"),
            (is_clear & (loss > 0), "worse"),
            (is_clear, "better"),
            (is_within, "same"),
        ]
    )
    is_decided = is_relative & verdict.isin(["better", "worse"])
    assured = np.exp((change - np.sign(change) * np.fmax(half, swing)).where(is_decided))
    worst = "lowest" if is_higher_better else "highest"
    return pairs.assign(
        metric=metric.name,
        metric_unit=metric.unit,
        better_when=metric.better_when,
        value=own.value,
        baseline_value=base.value,
        ratio=ratio,
        change_pct=(ratio - 1) * 100,
        ratio_low=low,
        ratio_high=high.where(np.isfinite(high)),
        ratio_assured=assured,
        evidence=evidence,
        verdict=verdict,
        doubt=doubt.where(verdict == "inconclusive"),
        loss=loss,
        error=spread.error,
        freedom=spread.freedom,
        baseline_error=base_spread.error * np.sqrt(1 + over(base.repeats, own.repeats)),
        baseline_freedom=base.freedom,
        worst=own[worst],
        baseline_worst=base[worst],
        is_main=metric.is_main,
        is_relative=is_relative,
        is_unsteady=is_unsteady,
        least_change=least,
    )


def _loses_by_bound(side: pd.DataFrame, other: pd.DataFrame, is_higher_better: bool) -> pd.Series:
    """It did not finish or is at the cap, and the other's result lies within its bound."""
    return (
        side.bound.notna() & other.value.notna() & ((other.value <= side.bound) | is_higher_better)
    )


def _spread_of_change(own: Spread, base: Spread, most_repeats: pd.Series) -> Spread:
    """A lone bare number is taken to scatter as the other side's repeats do, if it has any."""
    welch = difference_spread(own, base)
    repeats = most_repeats.to_numpy("float64")
    is_bare = np.isnan(welch.error) & (repeats > 1)
    predicted = np.fmax(own.error, base.error) * np.sqrt(repeats + 1)
    return Spread(
        np.where(is_bare, predicted, welch.error), np.where(is_bare, repeats - 1, welch.freedom)
    )


def _swing(sides: Sides, is_loss: pd.Series) -> pd.Series:
    """The logarithm of what a lead loses if the leader's worst fifth meets the other's best."""

    def shrinkage(leader: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
        slowest = (leader.lowest_fifth_tps / leader.tps).fillna(1)
        fastest = (other.highest_fifth_tps / other.tps).fillna(1)
        return fastest / slowest

    own, base = sides.own.value, sides.baseline.value
    factor = shrinkage(base, own).where(is_loss, shrinkage(own, base))
    return factor.transform(np.log)


def _doubts(
    pairs: pd.DataFrame, frame: pd.DataFrame, sides: Sides, name: str, clear_loss: pd.Series
) -> pd.Series:
    """What leaves a pair without a verdict, however large the change."""
    own, base = sides.own.value, sides.baseline.value
    doubt = pd.Series(None, pairs.index, dtype="str")
    if name == "write_kib_per_txn":
        coverage = np.minimum(own.collector_coverage, base.collector_coverage)
        doubt[coverage < _LEAST_COVERAGE] = "a collector covers under half of the window"
    if name == "stall_s":
        # A longer window holds more stalls; the share of the time has to agree.
        shares = own.stall_s / own.window_s - base.stall_s / base.window_s
        disagreement = np.sign(own.stall_s - base.stall_s) - np.sign(shares)
        doubt[abs(disagreement) > 0] = "the windows differ in length"
    if name == "latency_percentile_ms":
        # Slow intervals complete few transactions, so they hardly move the whole run's percentile.
        bad, base_bad = own.latency_p99_ms, base.latency_p99_ms
        is_belied = ((clear_loss <= 0) & (bad > _MUCH_WORSE_TAIL * base_bad)) | (
            (clear_loss >= 0) & (base_bad > _MUCH_WORSE_TAIL * bad)
        )
        for pair in pairs.index[is_belied]:
            doubt[pair] = (
                f"in the worst intervals it is {figure(bad[pair])} ms "
                f"against {figure(base_bad[pair])} ms"
            )
    own_s, base_s = of_both(pairs, frame.duration_s)
    is_cut, is_base_cut = of_both(pairs, frame.is_incomplete)
    doubt[(is_cut & (own_s < base_s / 2)) | (is_base_cut & (base_s < own_s / 2))] = (
        "a side was cut short"
    )
    return doubt


def _changed_at(table: pd.DataFrame) -> pd.Series:
    """Walking from the baseline to each side, where the largest step in its direction ended."""
    rows = table[table.steps.notna() & table.is_relative].sort_values("steps", key=abs)
    line = [rows.comparison, rows.baseline_id, rows.metric, rows.steps > 0]
    step = rows.loss - rows.loss.groupby(line).shift(fill_value=0)
    has_several = rows.loss.groupby(line).transform("size") > 1
    changed_at = pd.Series(None, table.index, dtype="str")
    for verdict, size in (("worse", step), ("better", -step)):
        largest = rows.side.where(size == size.groupby(line).cummax()).groupby(line).ffill()
        changed_at.update(largest[has_several & (rows.verdict == verdict)])
    return changed_at
