"""The shared frame: every configuration, with its repeats averaged and their spread."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from benchbook.metrics.presentation import over
from benchbook.metrics.variation import Variation
from benchbook.runs import labels
from benchbook.runs.resolve import shared_labels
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
NEED_ONE_RANK = ["latency_percentile_ms", "latency_p50_ms", "latency_p99_ms", "latency_jitter"]
_DISK_COLUMNS = {
    name: f"disk_{name}" for name in ("util_pct", "queue", "read_await_ms", "write_await_ms")
}
_OF_THE_LOG = ["tps", "qps", "latency_avg_ms", "latency_percentile_ms", "report_interval_s"]


@dataclass(frozen=True)
class Estimates:
    """Frames of configurations by metrics."""

    value: pd.DataFrame
    repeats: pd.DataFrame
    """The runs that have the metric."""
    error: pd.DataFrame
    """Standard errors: between the repeats where there are any, else from batch means."""
    log_error: pd.DataFrame
    freedom: pd.DataFrame

    def spread(self, metric: str, config_ids: pd.Series, *, of_log: bool = False) -> Spread:
        errors = self.log_error if of_log else self.error
        return Spread(
            *(frame[metric].loc[config_ids].to_numpy() for frame in (errors, self.freedom))
        )

    def interval(self, metric: str) -> pd.DataFrame:
        """The columns `<metric>_low`, `<metric>_high` and `<metric>_interval`."""
        value = self.value[metric]
        half = value * 0 + self.spread(metric, value.index.to_series()).half_width()
        kind = np.where(self.repeats[metric] > 1, "between runs", "within run")
        return pd.DataFrame(
            {
                f"{metric}_low": (value - half).mask((value >= 0) & (half > value), 0),
                f"{metric}_high": value + half,
                f"{metric}_interval": pd.Series(kind, value.index).where(half.notna()),
            }
        )


@dataclass(frozen=True)
class Configurations:
    """Everything is indexed by config_id, in sort order."""

    frame: pd.DataFrame
    """Threads, rate, sweep_id, caption, run_ids and so on, and the mean of each built-in metric."""
    labels: pd.DataFrame
    estimates: Estimates
    tabulated: Estimates
    """The metrics of the result tables, whose names are the user's."""
    bounds: pd.DataFrame
    conditions: list[str]
    """The labels across which nothing is ranked or given as one range."""


def gather_configurations(
    observed: Observations, variation: Variation, resources: Resources
) -> Configurations:
    runs = observed.runs.used
    config_id = runs.config_id
    values = run_values(observed, variation, resources).loc[runs.index]
    # Different ranks are different quantities.
    one_rank = runs.percentile.groupby(config_id).transform("nunique") <= 1
    values.loc[~one_rank, NEED_ONE_RANK] = np.nan
    own = observed.runs.values.loc[runs.index].reindex(
        columns=list(
            {name: 0 for each in observed.inputs.results.values() for name in each.metrics}
        )
    )
    # The mean of only those repeats that finished would flatter. That of all is known to exceed.
    exceeded = observed.runs.bounds.loc[runs.index].reindex(columns=own.columns)
    unfinished = exceeded.notna().groupby(config_id).transform("any").astype(bool)
    bounds = own.fillna(exceeded).where(unfinished).groupby(config_id).mean()
    for name in unfinished.columns.intersection(values.columns):
        values[name] = values[name].mask(unfinished[name])
    estimates = estimate(values, config_id, *within_run_spread(values, variation, resources))
    estimates.value.update(per_transaction(values, config_id))
    estimates.value.update(_waits(values, config_id))

    typed = shared_labels(observed.runs.labels).loc[runs.index].groupby(config_id).first()
    typed = typed.reindex(estimates.value.index)
    groups = runs.assign(
        percentile=runs.percentile.where(one_rank),
        is_capped=runs.latency_percentile_ms >= runs.percentile_cap_ms,
        is_no_rate=runs.is_no_rate > 0,
        window_s=runs.window_end_s - runs.window_start_s,
        run_id=runs.index,
        source=resources.totals.io_source,
    ).groupby(config_id)
    frame = groups[
        ["threads", "rate", "sweep_id", "percentile", "origin", "work", "source"]
    ].first()
    frame = frame.assign(
        repeats=groups.size(),
        run_ids=groups.run_id.agg(lambda ids: tuple(ids.tolist())),
        tps_unit=groups.rate_unit.first(),
        is_no_rate=groups.is_no_rate.all(),
        steady=groups.steady.min(),
        latency_is_derived=groups.latency_is_derived.any(),
        is_capped=groups.is_capped.any(),
        window_s=groups.window_s.mean(),
        duration_s=groups.duration_s.mean(),
        is_incomplete=groups.status.first() == "incomplete",
        lowest_fifth_tps=groups.lowest_fifth_tps.min(),
        highest_fifth_tps=groups.highest_fifth_tps.max(),
    )
    title = observed.inputs.title
    frame["caption"] = labels.captions(typed.join(frame[["rate", "threads"]]), title)
    frame["sweep_caption"] = labels.captions(typed.join(frame[["rate"]]), title)
    frame = frame.join([estimates.value, estimates.interval("tps")])
    frame["longest_stall_s"] = values.longest_stall_s.groupby(config_id).max()

    tabulated = estimate(own.mask(unfinished), config_id, own * np.nan, own * np.nan)
    bounds = bounds.reindex(frame.index, columns=own.columns)
    return Configurations(frame, typed, estimates, tabulated, bounds, observed.runs.conditions)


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


def _waits(values: pd.DataFrame, config_id: pd.Series) -> pd.DataFrame:
    """Weighted by requests; missing where a repeat has a wait without them."""
    waits = {}
    for way in ("read", "write"):
        name = f"disk_{way}_await_ms"
        requests = values[f"{way}s_s"].where(values[name].notna(), 0)
        waiting = (values[name] * requests).groupby(config_id).sum()
        waits[name] = over(waiting, requests.groupby(config_id).sum(skipna=False))
    return pd.DataFrame(waits)


def run_values(observed: Observations, variation: Variation, resources: Resources) -> pd.DataFrame:
    used = resources.totals.select_dtypes("number").rename(columns=_DISK_COLUMNS)
    values = observed.runs.facts[_OF_THE_LOG].join(variation.runs).join(used).astype("float64")
    values.update(observed.runs.values.filter(list(_DISK_COLUMNS.values())))
    for name, (rate, factor) in PER_TRANSACTION.items():
        values[name] = factor * over(values[rate], values.tps)
    values["latency_follows_tps"] = (
        observed.runs.facts.littles_law_ratio.notna() & ~observed.runs.facts.breaks_littles_law
    ).astype("float64")
    return values


def within_run_spread(
    values: pd.DataFrame, variation: Variation, resources: Resources
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each run's standard errors and degrees of freedom, from batch means."""
    batches = variation.batches.join(resources.batches)

    def matrix(name: str) -> np.ndarray:
        wide = batches[name].astype("float64").unstack("batch")
        return wide.reindex(index=values.index, columns=range(BATCHES)).to_numpy("float64")

    tps = matrix("tps")
    spreads = {name: batch_spread(matrix(name)) for name in ("tps", "tps_p1")}
    spreads["stall_s"] = batch_spread(BATCHES * matrix("stall_s"))
    for name, (rate, factor) in PER_TRANSACTION.items():
        spreads[name] = batch_spread(factor * matrix(rate), tps)
    # Neither latency is logged per interval as it is summed up, so both take a relative error:
    # the mean that of tps, by Little's law, and the percentile that of the intervals' percentiles.
    follows = over(values.latency_avg_ms, values.tps).where(values.latency_follows_tps > 0)
    spreads["latency_avg_ms"] = spreads["tps"]._replace(
        error=spreads["tps"].error * follows.to_numpy()
    )
    typical = batches.latency_percentile_ms.groupby("run_id").mean().reindex(values.index)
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
    return error, freedom


def estimate(
    values: pd.DataFrame, config_id: pd.Series, error: pd.DataFrame, freedom: pd.DataFrame
) -> Estimates:
    def by_config(cells: Floats) -> "DataFrameGroupBy[Any, Any]":
        return pd.DataFrame(cells, values.index).groupby(config_id)

    # On plain arrays, since pandas would pick among these columns one by one.
    cells = values.to_numpy("float64")
    groups, logs = by_config(cells), by_config(np.log(np.where(cells > 0, cells, np.nan)))
    means = groups.mean()
    mean, repeats = means.to_numpy(), groups.count().to_numpy()
    within_error, within_freedom = (
        by_config(np.where(np.isnan(cells), np.nan, each.to_numpy("float64"))).max().to_numpy()
        for each in (error, freedom)
    )
    between, root = repeats > 1, np.sqrt(np.maximum(repeats, 1))
    standard_error = np.where(between, groups.std().to_numpy() / root, within_error)
    log_error = np.where(
        between & (logs.count().to_numpy() == repeats),
        logs.std().to_numpy() / root,
        standard_error / np.where(mean > 0, mean, np.nan),
    )
    degrees = np.where(between, repeats - 1.0, within_freedom)
    parts = (mean, repeats, standard_error, log_error, degrees)
    return Estimates(*(pd.DataFrame(part, means.index, values.columns) for part in parts))
