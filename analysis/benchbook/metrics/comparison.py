"""Ratios against a baseline, with intervals and a verdict on each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchbook.config.model import Compare
from benchbook.errors import BenchbookError, suggest
from benchbook.metrics.configurations import Configurations, Estimates
from benchbook.metrics.presentation import over
from benchbook.sheets.results import Metric
from benchbook.stats.intervals import Spread, difference_spread

# Run-to-run noise alone reaches 5%, and a single run cannot show it.
MIN_CHANGE = {"repeats": 0.02, "single run": 0.05}
_LEAST_COVERAGE = 0.5
BETTER_WHEN = {
    "tps": "higher",
    "latency_avg_ms": "lower",
    "latency_percentile_ms": "lower",
    "tps_p1": "higher",
    "stall_s": "lower",
    "write_kib_per_txn": "lower",
    "cpu_us_per_txn": "lower",
    "cost_per_1000_tps": "lower",
    "cost_month": "lower",
}


class _Compared(NamedTuple):
    name: str
    better_when: str
    unit: str | None
    estimates: Estimates
    bounds: pd.Series

    @property
    def is_known(self) -> pd.Series:
        return self.estimates.value[self.name].notna() | self.bounds.notna()


class Comparison(NamedTuple):
    frame: pd.DataFrame
    """Beside the catalog's columns, each row has `loss`, `error` and `freedom` for the gate."""
    left_out: Counter[str]
    """By metric, the pairs that should have a row, but of which a side lacks a like value."""


def comparison(
    configurations: Configurations,
    pairs: pd.DataFrame,
    costs: pd.DataFrame,
    tabulated: Mapping[str, Metric],
    comparisons: Sequence[Compare],
) -> Comparison:
    frame = configurations.frame
    metrics = _metrics(configurations, costs, tabulated)
    for name in (name for compare in comparisons for name in compare.metrics):
        if name not in (known := [each.name for each in metrics]):
            raise BenchbookError(f"{name!r} is no metric that is compared", suggest(name, known))
    pairs = pairs.assign(
        min_change=pd.Series([each.min_change for each in comparisons], dtype="float64")
        .reindex(pairs.comparison)
        .to_numpy()
    )
    parts = []
    left_out: Counter[str] = Counter()
    unlimited = pairs.comparison.isin([n for n, each in enumerate(comparisons) if not each.metrics])
    for metric in metrics:
        naming = [n for n, each in enumerate(comparisons) if metric.name in each.metrics]
        own, base = sides(pairs, metric.is_known)
        wanted = pairs[pairs.comparison.isin(naming) | (unlimited & (own | base))]
        comparable = _is_comparable(wanted, frame, metric)
        left_out[metric.name] += int((~comparable).sum())
        parts.append(_compare(wanted[comparable], frame, metric))
    table = pd.concat(parts).sort_index(kind="stable")
    table = table.join(frame[["threads", "rate", "repeats", "tps"]], on="config_id")
    return Comparison(table.rename_axis("pair").reset_index().set_index("config_id"), +left_out)


def _metrics(
    configurations: Configurations, costs: pd.DataFrame, tabulated: Mapping[str, Metric]
) -> list[_Compared]:
    frame = configurations.frame
    built_in = _with_cost(configurations, costs)
    # A result table's rows are compared by its own columns, which may merely serve as tps.
    from_logs = [name for name in BETTER_WHEN if not name.startswith("cost")]
    for name in from_logs:
        built_in.value[name] = built_in.value[name].where(
            (frame.origin != "table") | (name in tabulated)
        )
    built_in.value["latency_percentile_ms"] = built_in.value.latency_percentile_ms.mask(
        frame.is_capped
    )
    bounds = configurations.bounds.reindex(columns=list({**BETTER_WHEN, **tabulated}))
    return [
        _Compared(name, metric.better, metric.unit, configurations.tabulated, bounds[name])
        for name, metric in tabulated.items()
        if name not in BETTER_WHEN or built_in.value[name].isna().all()
    ] + [
        _Compared(name, better, None, built_in, bounds[name])
        for name, better in BETTER_WHEN.items()
        if name not in tabulated or built_in.value[name].notna().any()
    ]


def _with_cost(configurations: Configurations, costs: pd.DataFrame) -> Estimates:
    """Adds the first plan's cost of throughput, as uncertain as tps is, or else its plain cost."""
    source = configurations.estimates
    copy = Estimates(*(getattr(source, part.name).copy() for part in fields(source)))
    first = costs[~costs.index.duplicated()].reindex(configurations.frame.index)
    copy.value["cost_per_1000_tps"] = first.cost_per_1000_tps
    copy.value["cost_month"] = first.cost_month.where(configurations.frame.tps.isna())
    for part in (copy.repeats, copy.log_error, copy.freedom):
        part["cost_per_1000_tps"], part["cost_month"] = part.tps, np.nan
    copy.error["cost_per_1000_tps"] = copy.log_error.tps * first.cost_per_1000_tps
    copy.error["cost_month"] = np.nan
    return copy


def sides(pairs: pd.DataFrame, column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """A column of the configurations, for each pair's own side and for its baseline."""
    return pairs.config_id.map(column), pairs.baseline_id.map(column)


def _compare(pairs: pd.DataFrame, frame: pd.DataFrame, metric: _Compared) -> pd.DataFrame:
    value, base = sides(pairs, metric.estimates.value[metric.name])
    repeated = np.minimum(*sides(pairs, metric.estimates.repeats[metric.name])) >= 2
    evidence = pd.Series(np.where(repeated, "repeats", "single run"), pairs.index)
    least = pairs.min_change.fillna(evidence.map(MIN_CHANGE).astype("float64"))
    ratio = over(value, base).where(value >= 0)

    # A side at 0, as stalls often are, has no logarithm: there the plain difference is tested.
    positive = (value > 0) & (base > 0)
    relative, absolute = (_spread(pairs, metric, of_log=of_log) for of_log in (True, False))
    spread = Spread(*(np.where(positive, *each) for each in zip(relative, absolute, strict=True)))
    half = pd.Series(spread.half_width(), pairs.index)
    change = np.log(ratio.where(positive)).where(positive, value - base)
    loss = change * (-1 if metric.better_when == "higher" else 1)
    with np.errstate(over="ignore"):
        low, high = ((ratio * np.exp(sign * half)).where(positive) for sign in (-1, 1))

    large = ((ratio - 1).abs() > least).where(positive, value != base).astype(bool)
    clear = large & ~(change.abs() <= half)
    within = ((low >= 1 - least) & (high <= 1 + least)).where(half.notna() & positive, ~large)
    doubted = _is_doubted(pairs, frame, metric)
    bound, base_bound = sides(pairs, metric.bounds)
    higher = metric.better_when == "higher"
    verdict = pd.Series("inconclusive", pairs.index).case_when(
        [
            (bound.notna() & base.notna() & ((base <= bound) | higher), "worse"),
            (base_bound.notna() & value.notna() & ((value <= base_bound) | higher), "better"),
            (doubted | value.isna() | base.isna(), "inconclusive"),
            (clear & (loss > 0), "worse"),
            (clear, "better"),
            (within.astype(bool), "same"),
        ]
    )
    return pairs.assign(
        metric=metric.name, metric_unit=metric.unit, better_when=metric.better_when, value=value,
        baseline_value=base, ratio=ratio, change_pct=(ratio - 1) * 100, ratio_low=low,
        ratio_high=high.where(np.isfinite(high)), evidence=evidence, verdict=verdict, loss=loss,
        error=spread.error, freedom=spread.freedom, is_relative=positive, is_doubted=doubted,
        least_change=least,
    )  # fmt: skip


def _is_comparable(pairs: pd.DataFrame, frame: pd.DataFrame, metric: _Compared) -> pd.Series:
    """Both sides have the metric, and mean the same by it."""
    name = metric.name
    own, base = sides(pairs, metric.is_known)
    alike = {
        "tps_unit": "tps" in name or name.endswith("_per_txn"),
        "percentile": name == "latency_percentile_ms",
        "report_interval_s": name in ("tps_p1", "stall_s"),
    }
    comparable = (own & base).astype(bool)
    for column in (column for column, matters in alike.items() if matters):
        own, base = sides(pairs, frame[column].round(1) if column.endswith("_s") else frame[column])
        comparable &= (own == base) | (own.isna() & base.isna())
    return comparable


def _spread(pairs: pd.DataFrame, metric: _Compared, *, of_log: bool) -> Spread:
    """A lone bare number is taken to scatter as the other side's repeats do, if it has any."""
    own, base = (
        metric.estimates.spread(metric.name, ids, of_log=of_log)
        for ids in (pairs.config_id, pairs.baseline_id)
    )
    welch = difference_spread(own, base)
    repeats = np.max(sides(pairs, metric.estimates.repeats[metric.name]), axis=0).astype(float)
    bare = np.isnan(welch.error) & (repeats > 1)
    predicted = np.fmax(own.error, base.error) * np.sqrt(repeats + 1)
    return Spread(
        np.where(bare, predicted, welch.error), np.where(bare, repeats - 1, welch.freedom)
    )


def _is_doubted(pairs: pd.DataFrame, frame: pd.DataFrame, metric: _Compared) -> pd.Series:
    """A side was not steady, was cut off long before the other's end, or was hardly watched."""
    own, base = sides(pairs, frame.steady.fillna(True).astype(bool))
    doubted = ~(own & base).astype(bool)
    own_s, base_s = sides(pairs, frame.duration_s)
    own, base = sides(pairs, frame.is_incomplete)
    doubted |= (own & (own_s < base_s / 2)) | (base & (base_s < own_s / 2))
    if metric.name == "write_kib_per_txn":
        doubted |= np.minimum(*sides(pairs, frame.collector_coverage)) < _LEAST_COVERAGE
    if metric.name == "stall_s":
        # A longer window holds more stalls; the share of the time has to agree.
        seconds, shares = (
            np.sign(np.subtract(*sides(pairs, each)))
            for each in (frame.stall_s, frame.stall_s / frame.window_s)
        )
        doubted |= seconds != shares
    return doubted
