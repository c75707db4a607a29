"""The kinds of work that can explain a change in speed, and the counters that show each."""

from typing import NamedTuple

from benchbook.metrics.counters import writes
from benchbook.metrics.counters.recordings import SERVER_CPU


class Topic(NamedTuple):
    words: str
    """As it follows `more` or `less`."""
    unit: str
    cost_us: float
    """The order of magnitude of the time that one takes. It serves only to rank changes."""
    counters: tuple[str, ...] = ()
    """In lower case, the best first; `a+b` is a sum."""
    echoes: tuple[str, ...] = ()
    """Other counters that tell of the same work, in another unit or in part."""


def _topic(words: str, unit: str, cost_us: float, counters: str = "", echoes: str = "") -> Topic:
    return Topic(words, unit, cost_us, tuple(counters.split()), tuple(echoes.split()))


_KIB_US, _SYNC_US, _PAGE_READ_US = 5, 200, 100
OF_HOSTS = {
    "cpu_us_per_txn": _topic("CPU", "µs", 1),
    "write_kib_per_txn": _topic("disk writes", "KiB", _KIB_US),
    "read_kib_per_txn": _topic("disk reads", "KiB", _KIB_US),
    "context_switches_per_txn": _topic("context switches", "", 2),
}
READS = ("read_kib_per_txn", "page_reads", "block_cache_misses")
"""The disks' own wait says what these cost."""
OF_DISKS = {
    "disk_read_await_ms": _topic("wait per disk read", "ms", 1000),
    "disk_write_await_ms": _topic("wait per disk write", "ms", 1000),
}
"""These are per request, and weigh by the requests of a transaction."""

_WRITTEN = {
    "pages": ("data page writes", "innodb_data_writes os_data_writes"),
    "doublewrite": ("doublewrite", "innodb_dblwr_writes dblwr_flush_requests"),
    "redo": ("redo log", "innodb_lsn_current innodb_lsn_flushed innodb_redo_log_current_lsn "
             "innodb_redo_log_flushed_to_disk_lsn log_lsn_current log_lsn_last_flush"),
    "binlog": ("binary log", ""),
    "wal": ("write-ahead log", ""),
    "flush": ("memtable flushing", ""),
    "compaction": ("compaction", "rocksdb_compact_read_bytes"),
}  # fmt: skip
OF_WRITES = {
    name: _topic(words, "KiB", _KIB_US, " ".join(writes.spellings(name)), echoes)
    for name, (words, echoes) in _WRITTEN.items()
}

OF_SERVERS = {
    SERVER_CPU: _topic("CPU", "µs", 1, SERVER_CPU),
    "page_reads": _topic(
        "page reads",
        "",
        _PAGE_READ_US,
        "innodb_pages_read+blks_read buffer_pages_read innodb_buffer_pool_reads buffer_pool_reads",
        "innodb_data_reads innodb_data_read os_data_reads buffer_data_reads",
    ),
    "block_cache_misses": _topic(
        "block cache misses",
        "",
        _PAGE_READ_US,
        "rocksdb_block_cache_miss",
        "rocksdb_block_cache_data_miss rocksdb_block_cache_add rocksdb_block_cache_data_add "
        "rocksdb_block_cache_bytes_write rocksdb_block_cache_data_bytes_insert",
    ),
    "syncs": _topic(
        "syncs to disk",
        "",
        _SYNC_US,
        "innodb_data_fsyncs+rocksdb_wal_synced os_data_fsyncs innodb_os_log_fsyncs os_log_fsyncs "
        "wal_sync",
        "rocksdb_wal_group_syncs",
    ),
    "binlog_groups": _topic("binary log group commits", "", _SYNC_US, "binlog_group_commits"),
    "page_lookups": _topic(
        "page lookups",
        "",
        0.5,
        "innodb_buffer_pool_read_requests buffer_pool_read_requests blks_hit+blks_read",
    ),
    "rows_read": _topic(
        "rows read",
        "",
        0.5,
        "innodb_rows_read+rocksdb_rows_read rows_read dml_reads tup_returned",
        "handler_read_next handler_read_rnd_next handler_read_key handler_read_prev",
    ),
    "rows_changed": _topic(
        "rows changed",
        "",
        10,
        "innodb_rows_inserted+innodb_rows_updated+innodb_rows_deleted+rocksdb_rows_inserted"
        "+rocksdb_rows_updated+rocksdb_rows_deleted dml_inserts+dml_updates+dml_deletes "
        "handler_write+handler_update+handler_delete tup_inserted+tup_updated+tup_deleted",
    ),
    "statements": _topic("statements", "", 20, "questions queries", "com_stmt_execute"),
    "statements_prepared": _topic("statements prepared", "", 20, "com_stmt_prepare"),
    "rollbacks": _topic(
        "rollbacks", "", 100, "handler_rollback trx_rollbacks com_rollback xact_rollback"
    ),
    "full_page_images": _topic("full page images", "", 40, "wal_fpi"),
    "new_connections": _topic("new connections", "", 200, "connections", "threads_created"),
    "table_cache_misses": _topic(
        "table cache misses",
        "",
        50,
        "table_open_cache_misses opened_tables",
        "table_open_cache_overflows opened_table_definitions",
    ),
    "temporary_files": _topic("temporary files", "", 500, "temp_files", "temp_bytes"),
    "disk_temporary_tables": _topic("temporary tables on disk", "", 500, "created_tmp_disk_tables"),
    "sort_merges": _topic("sort merge passes", "", 200, "sort_merge_passes"),
    "row_lock_wait": _topic(
        "row lock waiting",
        "ms",
        1000,
        "innodb_row_lock_time lock_row_lock_time",
        "innodb_row_lock_waits lock_row_lock_waits lock_rec_lock_waits",
    ),
    "free_page_waits": _topic(
        "waits for a free page", "", 1000, "innodb_buffer_pool_wait_free buffer_pool_wait_free"
    ),
    "log_waits": _topic(
        "waits for the log buffer", "", 1000, "innodb_log_waits log_waits wal_buffers_full"
    ),
    "checkpoint_waits": _topic("waits for a checkpoint", "", 1000, "buffer_flush_sync_waits"),
    "write_stalls": _topic(
        "write stalls",
        "µs",
        1,
        "rocksdb_stall_micros",
        "rocksdb_stall_total_stops rocksdb_stall_total_slowdowns",
    ),
    "replica_wait": _topic(
        "waiting for a replica",
        "µs",
        1,
        "rpl_semi_sync_source_tx_wait_time rpl_semi_sync_master_tx_wait_time",
    ),
    "flow_control": _topic(
        "flow control",
        "ns",
        0.001,
        "wsrep_flow_control_paused_ns",
        "wsrep_flow_control_recv wsrep_flow_control_sent",
    ),
    "certification_conflicts": _topic(
        "cluster conflicts", "", 1000, "wsrep_local_cert_failures+wsrep_local_bf_aborts"
    ),
    "commit_wait": _topic("waiting for commits", "µs", 1, "auroradb_commit_latency"),
    "bytes_sent": _topic("data sent to clients", "bytes", 0.002, "bytes_sent"),
}
TOPICS = OF_HOSTS | OF_DISKS | OF_WRITES | OF_SERVERS


def keys_of(topic: Topic) -> list[str]:
    return [key for each in (*topic.counters, *topic.echoes) for key in each.split("+")]
