"""Writes, reads and CPU per transaction."""

import pandas as pd

from benchbook.errors import listed
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.counters.measuring import Counters
from benchbook.metrics.counters.writes import logical_bytes
from benchbook.metrics.estimates import per_transaction
from benchbook.metrics.presentation import Answer, over
from benchbook.runs import labels
from benchbook.samples.observations import Observations
from benchbook.samples.relation import CPU_SHARES
from benchbook.samples.resources import Resources

_WITH_INTERVALS = ("write_kib_per_txn", "read_kib_per_txn", "cpu_us_per_txn")


def amplification(
    observed: Observations, configurations: Configurations, resources: Resources, counters: Counters
) -> Answer:
    """The mean rate over the window divided by tps, summed over the database hosts.

    All that the host did counts, whichever process did it. Writes that a run leaves for later, as
    dirty pages or compaction debt, do not.
    """
    config_id = observed.runs.used.config_id
    origin = resources.totals[["io_source", "device"]].reindex(config_id.index)
    intervals = [configurations.estimates.interval(name) for name in _WITH_INTERVALS]
    table = configurations.frame.join([_distinct(origin, [config_id]), *intervals])
    table["per_txn_interval"] = table.write_kib_per_txn_interval.fillna(
        table.cpu_us_per_txn_interval
    )
    table["database_hosts"] = resources.totals.database_hosts.groupby(config_id).max()
    return Answer(_with_amplification(table, configurations, counters))


def hosts(
    observed: Observations, configurations: Configurations, resources: Resources, counters: Counters
) -> Answer:
    runs = observed.runs.used[["config_id", "tps"]]
    rows = resources.hosts.reset_index().join(runs, on="run_id", how="inner")
    by = [rows.config_id, rows.host]
    table = pd.concat(
        [
            rows[["tps", "write_kib_s", "read_kib_s", *CPU_SHARES]].groupby(by).mean(),
            rows.groupby(by).size().rename("repeats"),
            _distinct(rows[["host_role", "io_source", "device"]], by),
            per_transaction(rows, by),
        ],
        axis=1,
    )
    table = table.rename_axis(["config_id", "host"]).reset_index("host")
    table = table.join(configurations.frame[["threads", "rate"]])
    table["host"] = table.host.mask(table.host == "")
    return Answer(_with_amplification(table, configurations, counters))


def _distinct(texts: pd.DataFrame, by: list[pd.Series]) -> pd.DataFrame:
    groups = texts.astype("str").groupby(by)
    if (groups.nunique() <= 1).all(axis=None):
        return groups.first()
    return groups.agg(_joined)


def _joined(texts: pd.Series) -> str | None:
    return listed(texts.dropna().unique(), 9) or None


def _with_amplification(
    table: pd.DataFrame, configurations: Configurations, counters: Counters
) -> pd.DataFrame:
    logical = labels.numbers(configurations.labels, "logical_bytes_per_txn")
    logical = logical.fillna(logical_bytes(counters)).reindex(table.index)
    return table.assign(write_amplification=over(table.write_kib_per_txn * 1024, logical))
