"""Where the bytes go that the disks write, by the server's own count."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchbook.findings import Code, Finding
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.counters.measuring import Counters
from benchbook.metrics.counters.recordings import BINLOG_GROWTH
from benchbook.metrics.presentation import Answer, figure, over
from benchbook.samples.exports import WRITTEN_AS

UNEXPLAINED = "unexplained"
_POSTGRES_PAGES = "buffers_checkpoint+buffers_written+buffers_clean+buffers_backend"
# Innodb_data_written is never used: it holds other parts in each server.
_COUNTED_BY = {
    "pages": (
        *("innodb_pages_written", "buffer_pages_written", "innodb_buffer_pool_pages_flushed"),
        _POSTGRES_PAGES,
    ),
    # From 8.0.20, MySQL's dblwr_pages_written leaves out the pages that are flushed one by one.
    # Each page is one request, of either kind (dblwr::write in buf0dblwr.cc).
    "doublewrite": ("dblwr_async_requests+dblwr_sync_requests", "innodb_dblwr_pages_written"),
    "redo": ("innodb_os_log_written", "os_log_bytes_written"),
    "binlog": ("binlog_bytes_written", BINLOG_GROWTH),
    "wal": ("rocksdb_wal_bytes", "wal_bytes"),
    "flush": ("rocksdb_flush_write_bytes",),
    "compaction": ("rocksdb_compact_write_bytes",),
}
COMPONENTS = (*_COUNTED_BY, UNEXPLAINED)
_IN_PAGES = ("pages", "doublewrite")
_INNODB_PAGE_KIB, _POSTGRES_PAGE_KIB = 16, 8
_MOST_EXCESS = 0.1
_MOST_UNPAID = 0.1
# Less than this per transaction is an idle server's housekeeping.
_LEAST_KIB = 0.05


def spellings(component: str) -> tuple[str, ...]:
    return _COUNTED_BY[component]


def components(measured: Counters) -> dict[str, pd.DataFrame]:
    """For each, the figures of `Counters.total` in KiB."""
    # Aurora writes through its storage service, and leaves InnoDB's counters at 0.
    is_aurora = measured.of("per_s").filter(regex="^aurora").notna().any(axis="columns")
    found = {}
    for name, counted_by in _COUNTED_BY.items():
        total = measured.total(counted_by)
        total = total[~is_aurora[total.index] | (total.per_s > 0)]
        unit_kib = _page_kib(measured)[total.index] if name in _IN_PAGES else 1 / 1024
        total = total.assign(per_s=total.per_s * unit_kib, error=total.error * unit_kib)
        exported = measured.exported[measured.exported.quantity == WRITTEN_AS.get(name)]
        found[name] = pd.concat(
            [total, exported.drop(total.index, errors="ignore")[["per_s", "tps"]]]
        )
    return found


def _page_kib(measured: Counters) -> pd.Series:
    kib = (measured.gauge("level_max", ["innodb_page_size"]) / 1024).fillna(_INNODB_PAGE_KIB)
    return kib.mask(kib.index.isin(measured.total([_POSTGRES_PAGES]).index), _POSTGRES_PAGE_KIB)


def per_transaction(total: pd.DataFrame, config_id: pd.Series) -> pd.Series:
    means = total[["per_s", "tps"]].astype("float64").groupby(config_id).mean()
    return over(means.per_s, means.tps)


def logical_bytes(measured: Counters) -> pd.Series:
    """What a transaction asks the engine to store. Only RocksDB counts that."""
    written = per_transaction(measured.total(["rocksdb_bytes_written"]), measured.config_id)
    return written.where(written >= 1)


def writes(measured: Counters, configurations: Configurations) -> Answer:
    """KiB per transaction by component, and the rest up to what the disks wrote.

    The server counts what it hands to the system. The rest is what it does not count, such as
    MySQL's binary log, and what the file system adds; it is negative where the disks wrote less.
    """
    if measured.frame.empty and measured.exported.empty:
        return Answer(pd.DataFrame(index=pd.Index([], dtype="int64", name="config_id")), [])
    by_run = components(measured)
    parts = pd.DataFrame(
        {name: per_transaction(t, measured.config_id) for name, t in by_run.items()}
    )
    parts = parts.dropna(how="all").rename_axis("config_id")
    frame = configurations.frame.loc[parts.index]
    counted, device = parts.sum(axis="columns"), frame.write_kib_per_txn
    findings = [
        *_excess(counted, frame),
        *_unpaid(measured, parts, configurations.frame),
    ]
    parts[UNEXPLAINED] = device - counted
    table = parts.melt(var_name="component", value_name="kib_per_txn", ignore_index=False)
    table = table.dropna().sort_index(kind="stable")
    table["share_pct"] = 100 * over(table.kib_per_txn, device.reindex(table.index))
    table = table.join(frame[["threads", "rate", "repeats", "tps", "write_kib_per_txn"]])
    return Answer(table, findings)


def _excess(counted: pd.Series, frame: pd.DataFrame) -> Iterator[Finding]:
    device = frame.write_kib_per_txn
    for config in frame.index[counted > (1 + _MOST_EXCESS) * device + _LEAST_KIB]:
        message = (
            f"The server counts {figure(counted[config])} KiB written per transaction, and the "
            f"disks {figure(device[config])}."
        )
        yield Finding(
            Code.WRITES_EXCEED_DISKS, frame.caption[config], message, frame.run_ids[config]
        )


def _unpaid(measured: Counters, parts: pd.DataFrame, frame: pd.DataFrame) -> Iterator[Finding]:
    dirty = ("innodb_buffer_pool_pages_dirty", "buffer_pool_pages_dirty")
    growth = (
        (measured.gauge("growth_s", dirty) * _page_kib(measured)).groupby(measured.config_id).mean()
    )
    config: Any
    for config, part in parts.iterrows():
        about, message = frame.loc[config], None
        owed = (
            growth.get(config, 0) / about.tps * (2 if part.doublewrite > 0 else 1)
            if about.tps
            else 0
        )
        if part.wal > _LEAST_KIB and (part.flush == 0 or part.compaction == 0):
            absent = [name for name in ("flush", "compaction") if part[name] == 0]
            message = f"RocksDB ran no {' and no '.join(absent)} in the window."
        elif owed > max(_MOST_UNPAID * part.sum(), _LEAST_KIB):
            message = (
                f"Dirty pages piled up: writing them would add {figure(owed)} KiB per transaction "
                f"to the {figure(part.sum())} that the server counted."
            )
        if message:
            yield Finding(Code.WRITES_UNPAID, about.caption, message, about.run_ids)
