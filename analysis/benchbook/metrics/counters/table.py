"""Each counter per transaction and per second, or as a level; and the hit rates."""

from typing import NamedTuple

import pandas as pd

from benchbook.metrics.configurations import Configurations
from benchbook.metrics.counters.measuring import Counters
from benchbook.metrics.counters.recordings import DERIVED_GAUGES, DERIVED_TOTALS
from benchbook.metrics.presentation import over


class _Cache(NamedTuple):
    misses: tuple[str, ...]
    hits: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()


_HIT_RATES = {
    "buffer_pool_hit_pct": _Cache(
        ("innodb_buffer_pool_reads", "buffer_pool_reads", "blks_read"),
        requests=(
            "innodb_buffer_pool_read_requests",
            "buffer_pool_read_requests",
            "blks_hit+blks_read",
        ),
    ),
    "block_cache_hit_pct": _Cache(("rocksdb_block_cache_miss",), ("rocksdb_block_cache_hit",)),
    "table_cache_miss_pct": _Cache(("table_open_cache_misses",), ("table_open_cache_hits",)),
}
DERIVED = (*_HIT_RATES, *DERIVED_GAUGES, *DERIVED_TOTALS)


def counters(measured: Counters, configurations: Configurations) -> pd.DataFrame:
    """A running total's growth in the window over the transactions of the same seconds.

    Repeats give their mean rate over their mean tps. All that the server did counts, whoever asked.
    """
    rows = measured.frame.dropna(subset=["per_s", "level"], how="all").reset_index()
    groups = rows.groupby([rows.run_id.map(measured.config_id).rename("config_id"), "key"])
    table = groups[["per_s", "tps", "level"]].mean()
    table = table.assign(
        per_txn=over(table.per_s, table.tps),
        level_max=groups.level_max.max(),
        repeats=groups.size(),
        counter=groups.counter.first(),
        is_whole_run=groups.is_whole_run.max(),
    )
    rates = [_hit_rate(name, measured) for name in _HIT_RATES]
    table = pd.concat([table.reset_index(), *(each for each in rates if len(each))])
    table["is_derived"] = table.key.isin(DERIVED)
    table = table.sort_values(["config_id", "is_derived", "key"], ascending=[True, False, True])
    table = table.drop(columns="tps").set_index("config_id")
    return table.join(configurations.frame[["threads", "rate", "tps"]])


def _hit_rate(name: str, measured: Counters) -> pd.DataFrame:
    cache = _HIT_RATES[name]
    missed, other = (
        measured.total(each).per_s for each in (cache.misses, cache.hits or cache.requests)
    )
    rates = pd.DataFrame({"missed": missed, "asked": other + missed if cache.hits else other})
    # An engine that the load does not use has a stray request now and then.
    rates = rates[rates.missed.notna() & (rates.asked >= 1)]
    groups = rates.groupby(measured.config_id.rename("config_id"))
    share = 100 * over(groups.missed.mean(), groups.asked.mean())
    level = share if "miss" in name else 100 - share
    table = pd.DataFrame({"level": level, "repeats": groups.size(), "key": name, "counter": name})
    return table.dropna(subset="level").reset_index()
