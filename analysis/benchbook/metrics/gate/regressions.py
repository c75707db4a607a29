"""The losses that hold after correcting for the number of tests, and those too large to doubt."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchbook.metrics.configurations import Configurations
from benchbook.stats.intervals import Spread
from benchbook.stats.multiplicity import chance_of_loss, holm, moderated
from benchbook.stats.steady import STALL_SHARE

# One side of a two-sided 95%.
FAMILY_LEVEL = 0.025
LARGE_LOSS = 0.15
PLAIN_LOSS = 0.3


@dataclass(frozen=True)
class Judgement:
    """Rows of the comparison."""

    regressions: pd.DataFrame
    """With `grounds`, in words, where the row's own interval is not what convicts it."""
    undecided: pd.DataFrame
    """Those that may hide a regression: too little evidence to clear or to convict."""
    compared: int


def judge(comparison: pd.DataFrame, configurations: Configurations) -> Judgement:
    rows = comparison.reset_index()
    # A bare number or a bound has no interval, and stands as it is.
    holds = _is_significant(rows, rows.error, rows.freedom) | (rows.error + rows.loss).isna()
    is_worse = (rows.verdict == "worse") & holds

    # A side that has become erratic widens its own interval, which must not excuse it.
    is_unlike_baseline = _is_significant(rows, rows.baseline_error, rows.baseline_freedom)
    is_large = _loses(rows, rows.value, rows.baseline_value, LARGE_LOSS)
    is_plain = rows.is_main & _loses(rows, rows.value, rows.baseline_value, PLAIN_LOSS)
    has_bad_repeat = rows.is_main & _loses(rows, rows.worst, rows.baseline_worst, PLAIN_LOSS)

    # Unsteady runs may get no verdict, but a collapse or a hang must not pass for that.
    slowest_fifth = configurations.estimates.lowest.lowest_fifth_tps
    own_fifth, baseline_fifth = (
        ids.map(slowest_fifth) for ids in (rows.config_id, rows.baseline_id)
    )
    is_throughput = rows.metric.isin(["tps", "qps"])
    at_best = rows.ratio_high * rows.baseline_id.map(configurations.frame.tps)
    has_sunk = rows.is_unsteady & holds & (at_best < (1 - rows.least_change) * baseline_fifth)
    grounds = pd.Series(None, rows.index, dtype="str").case_when(
        [
            (is_worse, ""),
            (is_throughput & (own_fifth < STALL_SHARE * baseline_fifth), "it hung"),
            (is_throughput & has_sunk, "below the baseline's worst fifth"),
            (is_large & is_unlike_baseline, "far outside the baseline's scatter"),
            (is_plain, "too large a loss to pass"),
            (has_bad_repeat, "one repeat far below all of the baseline's"),
        ]
    )

    worst = (1 - rows.ratio_low).where(rows.better_when == "higher", rows.ratio_high - 1)
    is_cleared = rows.verdict.isin(["better", "same"]) | (
        rows.doubt.isna() & (worst <= rows.least_change)
    )
    return Judgement(
        rows.assign(grounds=grounds)[grounds.notna()].set_index("config_id"),
        rows[grounds.isna() & ~is_cleared].set_index("config_id"),
        len(rows),
    )


def _is_significant(rows: pd.DataFrame, errors: pd.Series, freedoms: pd.Series) -> pd.Series:
    """Holm's correction over all rows, after each metric's errors have borrowed from each other."""
    error, freedom = (each.to_numpy("float64", copy=True) for each in (errors, freedoms))
    repeated = rows[(rows.evidence == "repeats") & rows.is_relative]
    for at in repeated.groupby(["comparison", "metric"]).groups.values():
        error[at], freedom[at] = moderated(Spread(error[at], freedom[at]))
    chances = chance_of_loss(rows.loss.to_numpy("float64"), Spread(error, freedom))
    return pd.Series(holm(chances, FAMILY_LEVEL), rows.index)


def _loses(rows: pd.DataFrame, own: pd.Series, baseline: pd.Series, share: float) -> pd.Series:
    """Whether it is worse by more than that share, and than `min_change`."""
    least = np.maximum(share, rows.least_change)
    is_lower, is_higher = own < (1 - least) * baseline, (1 - least) * own > baseline
    loses: pd.Series = is_lower.where(rows.better_when == "higher", is_higher).astype(bool)
    return loses & (baseline > 0)
