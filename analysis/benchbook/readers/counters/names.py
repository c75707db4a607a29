"""Which names are a server's counters, and which of those are running totals.

SHOW STATUS and INNODB_METRICS of MySQL 5.6 to 9, Percona Server, MariaDB 10 and 11, with MyRocks,
Galera and Aurora; and PostgreSQL's statistics. The patterns are in lower case, and a gauge's wins
over a total's.
"""

import re
from functools import lru_cache
from typing import Literal

Kind = Literal["total", "gauge"]


def _any_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns.split()))


_FAMILIES = _any_of(r"""
    (aborted|aria|aurora|auroradb|binlog|innodb|mysqlx|performance_schema|rocksdb|rpl|tokudb)_\w+
    (wsrep|buffer_(flush|lru|pool)|log_lsn|lock_(rec|row|table)|os_(log|pending)|trx)_\w+
    threads_(running|connected|cached) open_(files|tables) cpu_[us]time_(abs|pct)
""")
_GAUGES = _any_of(r"""
    \w*_(avg|max|min|pct|pending|current|active|running|connected|size|len|length|age|per_call)
    \w*_(avg|pct|pending)_\w+ \w*_(status|state|version|port|uuid|timestamp|estimated_iops)
    (open|max_used|memory|acl|last_query|ongoing|not_flushed)_\w+ \w+_open_\w*(files|tables)
    threads_cached threadpool_\w*threads prepared_stmt_count delayed_insert_threads
    numbackends global_connection_memory error_log_(buffered_\w+|latest_write) stack_usage
    (key|aria_pagecache)_blocks_\w+ qcache_(free_\w+|queries_in_cache|total_blocks)
    table_open_cache_active_instances tc_log_max_pages_used binlog_(snapshot_position|disk_use)
    slaves?_(heartbeat_period|open_temp_tables) rpl_semi_sync_\w+_(clients|wait_sessions)
    ssl_(\w*verify_\w+|\w*timeout|used_\w+) mysqlx_(sessions|worker_threads|ssl_\w*verify_\w+)
    (innodb_)?buffer_pool_(pages|bytes)_(data|dirty|free|misc|total|old|latched)
    innodb_buffer_pool_resize_\w+ innodb_(mem|have|onlineddl|undo_tablespaces)_\w+
    innodb_(available_undo_logs|ibuf_free_list|descriptors_memory|read_views_memory)
    innodb_(current_row_locks|redo_log_capacity_resized|oldest_view_low_limit_trx_id)
    (innodb|lock)_row_lock_current_waits lock_(rec_locks|table_locks|threads_waiting)
    buffer_flush_(batch|neighbor|adaptive|sync|background)_pages buffer_flush_n_to_flush_\w+
    buffer_lru_batch_(flush|evict)_pages cpu_(n|[us]time_abs) ddl_\w+ module_\w+
    log_(free_space|concurrency_margin|max_\w+|flush_max_time|write_to_file_requests_interval)
    log_lsn_(archived|buf_pool_\w+) metadata_table_reference_count purge_dml_delay_usec
    trx_(active_transactions|undo_slots_\w+)
    rocksdb_(memtable_(total|unflushed)|num_iterators|block_cache_usage)
    wsrep_(cluster|evs|apply|commit|cert|open|gcache|ist|gmcast|flow_control_interval)_\w+
    wsrep_(local_(index|(recv|send)_queue|cached_downto)|flow_control_paused|\w*thread_count)
    wsrep_desync_count aurora\w*_(thread_count|memory_used|open_sessions|pool_count|_?lag_\w+)
""")
# These are running totals, whatever their names end in.
_UNLIKE_GAUGES = _any_of(r"""
    com_\w+ handler_\w+ uptime uptime_since_flush_status count_hit_\w+ innodb_max_trx_id
    (innodb|log)_lsn_(current|flushed|last_flush|last_checkpoint) innodb_redo_log_\w+_lsn
""")
_TOTALS = _any_of(r"""
    (aborted|binlog|connection_errors|created_tmp|opened|qcache|table_locks|table_open_cache)_\w+
    bytes_(sent|received) rows_(read|sent|tmp_read) slow_(queries|launch_threads) threads_created
    select_(full_join|full_range_join|range|range_check|scan) sort_(merge_passes|range|rows|scan)
    connections questions queries syncs (busy|cpu)_time
    aria_(pagecache_\w+|transaction_log_syncs) rpl_semi_sync_\w+_(time|times|waits|tx)
    innodb_(buffer_pool|data|dblwr|log|os_log|pages|row_lock|rows|system_rows|rwlock|master)_\w+
    innodb_(adaptive_hash|ibuf)_\w+ innodb_deadlocks
    (adaptive_hash|dblwr|dml|ibuf|icp|index_page|metadata_table|os_data|os_log|trx)_\w+
    buffer_(data|flush|lru|pages?|pool)_\w+ key_(read|write)(s|_requests)
    lock_(deadlocks|timeouts|(rec|row|table)_\w+) log_(checkpoints|padded|\w*(waits|writes|loops))
    log_(write_requests|lsn_\w+) purge_(invoked|undo_log_pages|\w+_records)
    rocksdb_(block_cache|bloom_filter|bytes|compact|compaction_key|flush|get_hit|memtable)\w+
    rocksdb_(no_file|number|queries|row_lock|rows|stall|system_rows|wal|write|iter)_\w+
    wsrep_(replicated|received|repl_\w+|last_committed|flow_control_(paused_ns|sent|recv))(_bytes)?
    wsrep_local_(commits|cert_failures|replays|bf_aborts)
    auroradb_(commits|commit_latency|\w+_stmt_duration)
""")
# Settings are in lower case too, and many begin as counters do.
_UNLIKE_SETTINGS = _any_of(r"""
    (buffer_(pages|pool_(pages|read|write))|dml|log_lsn|os_(data|log)|trx_(r[ow]|rseg))_\w+
    rocksdb_(rows|number|stall)_\w+ rocksdb_bytes_(read|written) lock_(deadlocks|row_lock_\w+)
    rocksdb_(wal|flush_write|compact_(read|write))_bytes
    (com|handler|innodb_(rows|pages|os_log|dblwr))_\w+ innodb_buffer_pool_(pages_\w+|reads)
    rocksdb_block_cache_(hit|miss) wsrep_(last_committed|local_\w+|flow_control_\w+|replicated\w*)
""")
_OF_POSTGRES = _any_of(r"""
    xact_(commit|rollback) blks_(read|hit) tup_(returned|fetched|inserted|updated|deleted)
    buffers_(checkpoint|clean|backend|backend_fsync|alloc|written) maxwritten_clean
    checkpoints_(timed|req) wal_(records|fpi|bytes|buffers_full|write|sync) temp_(files|bytes)
""")

_STATUS_METRIC = "mysql_global_status_"
_INNODB_METRIC = "mysql_info_schema_innodb_metrics_"
METRIC_PREFIXES = (_STATUS_METRIC, _INNODB_METRIC)
# mysqld_exporter moves the end of these names into a label.
_LABELLED = {
    "commands_total": ("command", "com_"),
    "handlers_total": ("handler", "handler_"),
    "connection_errors_total": ("error", "connection_errors_"),
    "innodb_row_ops_total": ("operation", "innodb_rows_"),
    "buffer_pool_pages": ("state", "innodb_buffer_pool_pages_"),
    "buffer_pool_page_changes_total": ("operation", "innodb_buffer_pool_pages_"),
    "performance_schema_lost_total": ("instrumentation", "performance_schema_"),
}
_SUBSYSTEM = re.compile(
    r"adaptive_hash_index_(?=adaptive)|buffer_page_io_|change_buffer_|file_system_|page_track_"
    r"|[a-z]+_"
)


@lru_cache(maxsize=8192)
def declared_kind(name: str) -> Kind | None:
    name = name.lower()
    if _UNLIKE_GAUGES.fullmatch(name) or is_postgres(name):
        return "total"
    return "gauge" if _GAUGES.fullmatch(name) else "total" if _TOTALS.fullmatch(name) else None


def is_postgres(name: str) -> bool:
    return bool(_OF_POSTGRES.fullmatch(name))


def is_counter(name: str) -> bool:
    """Whether the name alone shows it to be a server's."""
    return bool(_FAMILIES.fullmatch(name.lower())) or declared_kind(name) == "total"


def is_no_setting(name: str) -> bool:
    """Whether it is a known counter, spelled as no setting is."""
    if not (declared_kind(name) and is_counter(name)):
        return False
    is_capitalised = name[0].isupper() and not name.isupper() and not name.endswith("_size")
    return is_capitalised or is_postgres(name) or bool(_UNLIKE_SETTINGS.fullmatch(name.lower()))


def may_be_switched_off(name: str) -> bool:
    """Most of INNODB_METRICS read 0 until innodb_monitor_enable names them."""
    is_status = name.startswith(("innodb_", "rocksdb_", "wsrep_")) or is_postgres(name)
    return name[0].islower() and not is_status


def as_printed(name: str) -> str:
    """As SHOW STATUS spells it, where information_schema has it in capitals."""
    if not name.isupper() and name != "uptime":
        return name
    return name.lower() if name.startswith("WSREP") else name.capitalize()


def of_metric(metric: str, labels: dict[str, str]) -> str | None:
    """The counter behind one of mysqld_exporter's series."""
    if metric.startswith(_STATUS_METRIC):
        name = metric.removeprefix(_STATUS_METRIC)
        if name in _LABELLED:
            label, start = _LABELLED[name]
            name = start + labels[label] if label in labels else ""
        name = name.replace("buffer_pool_dirty_pages", "innodb_buffer_pool_pages_dirty")
        return as_printed(name.upper()) or None
    name = metric.removeprefix(_INNODB_METRIC)
    if name == "buffer_pool_dirty_pages":
        return "buffer_pool_pages_dirty"
    if name in ("buffer_pool_pages", "buffer_page_read_total", "buffer_page_written_total"):
        end = labels.get("state") or labels.get("type")
        return end and f"{name.removesuffix('_total')}_{end}"
    name = _SUBSYSTEM.sub("", name, count=1)
    return name if name == "buffer_pool_pages_total" else name.removesuffix("_total")
