"""The shared frame: every configuration, with its repeats averaged and their spread."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchbook.metrics.estimates import Estimates, RunValues, estimate, per_transaction
from benchbook.metrics.presentation import over
from benchbook.runs import labels
from benchbook.runs.resolve import shared_labels
from benchbook.samples.observations import Observations
from benchbook.samples.resources import Resources

NEED_ONE_RANK = ["latency_percentile_ms", "latency_p50_ms", "latency_p99_ms", "latency_jitter"]


class Configuration(NamedTuple):
    """The columns of the frame. What is unknown is NaN; the catalog says what the metrics mean."""

    threads: float
    rate: float
    sweep_id: int
    caption: str
    sweep_caption: str
    run_ids: tuple[int, ...]
    """The runs that enter its metrics."""
    repeats: int
    origin: str
    """log, table or period."""
    work: str
    """What a transaction did."""
    source: str
    """The collector that gives the I/O."""
    tps_unit: str
    is_no_rate: bool
    """Like a score, its throughput is not known to count anything per time."""
    percentile: float
    is_capped: bool
    """A repeat's percentile is at sysbench's cap."""
    steady: bool | None
    is_incomplete: bool
    """None of its runs has a summary."""
    duration_s: float
    window_s: float
    report_interval_s: float

    tps: float
    tps_low: float
    tps_high: float
    tps_interval: str
    qps: float
    latency_avg_ms: float
    latency_is_derived: bool
    latency_percentile_ms: float

    tps_p1: float
    tps_p5: float
    tps_p25: float
    tps_p50: float
    tps_p75: float
    tps_p95: float
    tps_p99: float
    tps_cv: float
    tps_jitter: float
    latency_p50_ms: float
    latency_p99_ms: float
    latency_jitter: float
    stalls: float
    stall_s: float
    longest_stall_s: float
    stall_period_s: float

    database_hosts: float
    collector_coverage: float
    read_kib_s: float
    write_kib_s: float
    reads_s: float
    writes_s: float
    disk_queue: float
    disk_read_await_ms: float
    disk_write_await_ms: float
    disk_util_pct: float
    cpu_user_pct: float
    cpu_system_pct: float
    cpu_iowait_pct: float
    cpu_idle_pct: float
    cpu_steal_pct: float
    busy_pct: float
    """User and system time of the busiest database host."""
    write_kib_per_txn: float
    read_kib_per_txn: float
    writes_per_txn: float
    reads_per_txn: float
    cpu_us_per_txn: float
    context_switches_per_txn: float


@dataclass(frozen=True)
class Configurations:
    """Everything but `runs` is indexed by config_id, in sort order."""

    frame: pd.DataFrame
    """With the columns of `Configuration`."""
    labels: pd.DataFrame
    conditions: list[str]
    """The labels across which nothing is ranked or given as one range."""
    runs: RunValues
    """What the means were taken of."""
    estimates: Estimates
    tabulated: Estimates
    """The metrics of the result tables, whose names are the user's."""
    bounds: pd.DataFrame
    """What those metrics are known to exceed, where a run did not finish."""

    @cached_property
    def by_id(self) -> dict[int, Configuration]:
        frame = self.frame.assign(steady=self.frame.steady.astype(object).replace({pd.NA: None}))
        return {row[0]: Configuration(*row[1:]) for row in frame.itertuples(name=None)}

    @cached_property
    def coordinates(self) -> pd.DataFrame:
        """All that tells configurations apart."""
        return self.labels.join(self.frame[["rate", "threads"]])

    @cached_property
    def question(self) -> pd.Series:
        """A number shared by the configurations that may be ranked against each other."""
        return labels.group_ids(self.labels[self.conditions].join(self.frame.tps_unit))


def gather_configurations(
    observed: Observations, measured: RunValues, resources: Resources
) -> Configurations:
    runs = observed.runs.used
    config_id = runs.config_id
    measured = measured.of(runs.index)
    values = measured.value
    # Different ranks are different quantities.
    one_rank = runs.percentile.groupby(config_id).transform("nunique") <= 1
    values.loc[~one_rank, NEED_ONE_RANK] = np.nan
    tables = observed.inputs.results.values()
    names = list(dict.fromkeys(name for table in tables for name in table.metrics))
    own = observed.runs.values.loc[runs.index].reindex(columns=names)
    # The mean of only those repeats that finished would flatter. That of all is known to exceed.
    exceeded = observed.runs.bounds.loc[runs.index].reindex(columns=names)
    unfinished = exceeded.notna().groupby(config_id).transform("any").astype(bool)
    bounds = own.fillna(exceeded).where(unfinished).groupby(config_id).mean()
    for name in unfinished.columns.intersection(values.columns):
        values[name] = values[name].mask(unfinished[name])
    estimates = estimate(measured, config_id)
    estimates.value.update(per_transaction(values, config_id))
    estimates.value.update(_waits(values, config_id))

    typed = shared_labels(observed.runs.labels).loc[runs.index].groupby(config_id).first()
    typed = typed.reindex(estimates.value.index)
    facts = runs.assign(percentile=runs.percentile.where(one_rank))
    frame = _of_repeats(facts.assign(source=resources.totals.io_source))
    title = observed.inputs.title
    frame["caption"] = labels.captions(typed.join(frame[["rate", "threads"]]), title)
    frame["sweep_caption"] = labels.captions(typed.join(frame[["rate"]]), title)
    frame = frame.join([estimates.value, estimates.interval("tps")])
    frame["longest_stall_s"] = estimates.highest.longest_stall_s
    return Configurations(
        frame[list(Configuration._fields)],
        typed,
        observed.runs.conditions,
        measured,
        estimates,
        estimate(RunValues(own.mask(unfinished), own * np.nan, own * np.nan), config_id),
        bounds.reindex(frame.index, columns=names),
    )


def _of_repeats(runs: pd.DataFrame) -> pd.DataFrame:
    """What holds for a configuration's runs together, apart from the means of the metrics."""
    groups = runs.assign(
        is_capped=runs.latency_percentile_ms >= runs.percentile_cap_ms,
        is_no_rate=runs.is_no_rate > 0,
        window_s=runs.window_end_s - runs.window_start_s,
        run_id=runs.index,
    ).groupby(runs.config_id)
    shared = groups[["threads", "rate", "sweep_id", "percentile", "origin", "work", "source"]]
    return shared.first().assign(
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
