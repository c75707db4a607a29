"""What each run measured and how precisely, and the means over groups of runs."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from benchbook.metrics.presentation import over
from benchbook.metrics.variation import Variation
from benchbook.samples.observations import Observations
from benchbook.samples.resources import Resources
from benchbook.stats import Floats
from benchbook.stats.intervals import BATCHES, Spread, batch_spread

# Each is a rate over tps, times a factor.
PER_TRANSACTION = {
    "write_kib_per_txn": ("write_kib_s", 1.0),
    "read_kib_per_txn": ("read_kib_s", 1.0),
    "writes_per_txn": ("writes_s", 1.0),
    "reads_per_txn": ("reads_s", 1.0),
    "cpu_us_per_txn": ("busy_cpus", 1e6),
    "context_switches_per_txn": ("context_switches_s", 1.0),
}
FEWEST_FOR_BATCHES = 20
_DISK_COLUMNS = {
    name: f"disk_{name}" for name in ("util_pct", "queue", "read_await_ms", "write_await_ms")
}
_OF_THE_LOG = [
    "tps",
    "qps",
    "latency_avg_ms",
    "latency_percentile_ms",
    "report_interval_s",
    "lowest_fifth_tps",
    "highest_fifth_tps",
]


class RunValues(NamedTuple):
    """Frames of runs by metrics. The standard errors come from batch means."""

    value: pd.DataFrame
    error: pd.DataFrame
    freedom: pd.DataFrame

    def of(self, ids: pd.Index | pd.Series) -> "RunValues":
        return RunValues(*(part.loc[ids] for part in self))


@dataclass(frozen=True)
class Estimates:
    """Frames of groups of runs, such as configurations, by metrics."""

    value: pd.DataFrame
    repeats: pd.DataFrame
    """The runs that have the metric."""
    error: pd.DataFrame
    """Standard errors: between the repeats where there are any, else from batch means."""
    log_error: pd.DataFrame
    freedom: pd.DataFrame
    lowest: pd.DataFrame
    """Among the repeats."""
    highest: pd.DataFrame

    def of(self, metric: str) -> pd.DataFrame:
        """One metric, with a column for each of the fields."""
        return pd.DataFrame({name: frame[metric] for name, frame in vars(self).items()})

    def interval(self, metric: str) -> pd.DataFrame:
        """The columns `<metric>_low`, `<metric>_high` and `<metric>_interval`."""
        value = self.value[metric]
        spread = Spread(self.error[metric].to_numpy(), self.freedom[metric].to_numpy())
        half = value * 0 + spread.half_width()
        kind = np.where(self.repeats[metric] > 1, "between runs", "within run")
        return pd.DataFrame(
            {
                f"{metric}_low": (value - half).mask((value >= 0) & (half > value), 0),
                f"{metric}_high": value + half,
                f"{metric}_interval": pd.Series(kind, value.index).where(half.notna()),
            }
        )


def measure_runs(observed: Observations, variation: Variation, resources: Resources) -> RunValues:
    facts = observed.runs.facts
    used = resources.totals.select_dtypes("number").rename(columns=_DISK_COLUMNS)
    values = facts[_OF_THE_LOG].join(variation.runs).join(used).astype("float64")
    values.update(observed.runs.values.filter(list(_DISK_COLUMNS.values())))
    for name, (rate, factor) in PER_TRANSACTION.items():
        values[name] = factor * over(values[rate], values.tps)
    follows = facts.littles_law_ratio.notna() & ~facts.breaks_littles_law
    values["latency_follows_tps"] = follows.astype("float64")
    return with_errors(values, variation.batches.join(resources.batches))


def with_errors(values: pd.DataFrame, batches: pd.DataFrame) -> RunValues:
    """`batches` is indexed as the values are, and by batch."""
    is_long = (values.samples >= FEWEST_FOR_BATCHES).to_numpy()

    def matrix(name: str) -> Floats:
        wide = batches.reindex(columns=[name])[name].astype("float64").unstack("batch")
        cells = wide.reindex(index=values.index, columns=range(BATCHES)).to_numpy("float64")
        return np.where(is_long[:, None], cells, np.nan)

    tps = matrix("tps")
    spreads = {name: batch_spread(matrix(name)) for name in ("tps", "qps", "tps_p1")}
    spreads["stall_s"] = batch_spread(BATCHES * matrix("stall_s"))
    for name, (rate, factor) in PER_TRANSACTION.items():
        spreads[name] = batch_spread(factor * matrix(rate), tps)
    # Neither latency is logged per interval as it is summed up, so both take a relative error:
    # the mean that of tps, by Little's law, and the percentile that of the intervals' percentiles.
    follows = over(values.latency_avg_ms, values.tps).where(values.latency_follows_tps > 0)
    spreads["latency_avg_ms"] = spreads["tps"]._replace(
        error=spreads["tps"].error * follows.to_numpy()
    )
    typical = batches.latency_percentile_ms.groupby(level=0).mean().reindex(values.index)
    scale = over(values.latency_percentile_ms, typical).to_numpy("float64")
    spreads["latency_percentile_ms"] = batch_spread(
        matrix("latency_percentile_ms") * scale[:, None]
    )
    error, freedom = (
        pd.DataFrame({name: each[part] for name, each in spreads.items()}, values.index).reindex(
            columns=values.columns
        )
        for part in range(2)
    )
    return RunValues(values, error, freedom)


def estimate(runs: RunValues, group: pd.Series) -> Estimates:
    """The mean of each metric over each group's runs."""
    values = runs.value

    def grouped(cells: Floats) -> "DataFrameGroupBy[Any, Any]":
        return pd.DataFrame(cells, values.index).groupby(group)

    # On plain arrays, since pandas would pick among these columns one by one.
    cells = values.to_numpy("float64")
    groups, logs = grouped(cells), grouped(np.log(np.where(cells > 0, cells, np.nan)))
    means = groups.mean()
    mean, repeats = means.to_numpy(), groups.count().to_numpy()
    within_error, within_freedom = (
        grouped(np.where(np.isnan(cells), np.nan, each.to_numpy("float64"))).max().to_numpy()
        for each in (runs.error, runs.freedom)
    )
    between, root = repeats > 1, np.sqrt(np.maximum(repeats, 1))
    standard_error = np.where(between, groups.std().to_numpy() / root, within_error)
    log_error = np.where(
        between & (logs.count().to_numpy() == repeats),
        logs.std().to_numpy() / root,
        standard_error / np.where(mean > 0, mean, np.nan),
    )
    degrees = np.where(between, repeats - 1.0, within_freedom)
    ends = groups.min().to_numpy(), groups.max().to_numpy()
    parts = (mean, repeats, standard_error, log_error, degrees, *ends)
    return Estimates(*(pd.DataFrame(part, means.index, values.columns) for part in parts))


def per_transaction(values: pd.DataFrame, by: pd.Series | list[pd.Series]) -> pd.DataFrame:
    """Mean rate over mean tps, of the runs that have both: never a mean of ratios."""
    return pd.DataFrame(
        {
            name: factor
            * over(
                values[rate].groupby(by).mean(),
                values.tps.where(values[rate].notna()).groupby(by).mean(),
            )
            for name, (rate, factor) in PER_TRANSACTION.items()
        }
    )
