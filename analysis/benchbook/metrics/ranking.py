"""Which choice carries the most under each set of conditions, and at what price."""

import numpy as np
import pandas as pd

from benchbook.metrics.comparison import MIN_CHANGE
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.presentation import over
from benchbook.stats.intervals import Spread, difference_spread


def ranking(configurations: Configurations, costs: pd.DataFrame, among: pd.Index) -> pd.DataFrame:
    """A rate-limited run did not show its capacity, so it has no place."""
    frame = configurations.frame.assign(question=configurations.question).loc[among]
    closed = frame[frame.rate.isna() & frame.tps.notna()]
    peaks = closed.sort_values(["question", "tps"], ascending=[True, False], kind="stable")
    peaks = peaks.drop_duplicates("sweep_id")
    best_id = peaks.index.to_series().groupby(peaks.question).transform("first")
    tps = configurations.estimates.of("tps")
    own, best = tps.loc[peaks.index], tps.loc[best_id].set_axis(peaks.index)
    share = over(own.value, best.value)
    noise = difference_spread(
        *(Spread(each.log_error.to_numpy(), each.freedom.to_numpy()) for each in (own, best))
    ).half_width()
    is_repeated = np.minimum(own.repeats, best.repeats) > 1
    least = np.where(is_repeated, MIN_CHANGE["repeats"], MIN_CHANGE["single run"])
    table = peaks.assign(
        place=peaks.groupby("question").tps.rank(method="min", ascending=False),
        share_of_best=share,
        is_near_best=share >= np.fmin(1 - least, np.exp(-noise)),
    )
    prices = costs[["plan", "currency", "cost_month", "cost_per_1000_tps"]]
    return table.assign(priced_id=table.index).join(prices, on="priced_id")
