"""What the metrics of node_exporter, mysqld_exporter and rds_exporter are, in PMM 1 to 3."""

from typing import NamedTuple

from benchbook.samples.quantities.vocabulary import CPU_MODES, Accumulation, Meaning, Stored

_KIB = 1 / 1024
_PAGE_KIB = 4
_STATUS = "mysql_global_status_"
_CPU_TIME = "cpu_time"
_CPU_SHARE = "cpu_share"
_RDS_DISK = "rdsosmetrics_diskIO_"
RDS_AMOUNT = "rds_amount:"
RDS_TIME = "rds_time"


class _Metric(NamedTuple):
    part: str
    factor: float = 1.0
    accumulation: Accumulation = "counter"
    member_label: str = ""
    only: tuple[str, str] | None = None


_DISK = {
    "node_disk_read_bytes_total": _Metric("read_kib_s", _KIB),
    "node_disk_bytes_read": _Metric("read_kib_s", _KIB),
    "node_disk_written_bytes_total": _Metric("write_kib_s", _KIB),
    "node_disk_bytes_written": _Metric("write_kib_s", _KIB),
    "node_disk_reads_completed_total": _Metric("reads_s"),
    "node_disk_reads_completed": _Metric("reads_s"),
    "node_disk_writes_completed_total": _Metric("writes_s"),
    "node_disk_writes_completed": _Metric("writes_s"),
    "node_disk_read_time_seconds_total": _Metric("read_load"),
    "node_disk_read_time_ms": _Metric("read_load", 1e-3),
    "node_disk_write_time_seconds_total": _Metric("write_load"),
    "node_disk_write_time_ms": _Metric("write_load", 1e-3),
    "node_disk_io_time_seconds_total": _Metric("util_pct", 100),
    "node_disk_io_time_ms": _Metric("util_pct", 0.1),
    "node_disk_io_time_weighted_seconds_total": _Metric("queue"),
    "node_disk_io_time_weighted": _Metric("queue", 1e-3),
    f"{_RDS_DISK}readKbPS": _Metric("read_kib_s", 1, "level"),
    f"{_RDS_DISK}writeKbPS": _Metric("write_kib_s", 1, "level"),
    f"{_RDS_DISK}readIOsPS": _Metric("reads_s", 1, "level"),
    f"{_RDS_DISK}writeIOsPS": _Metric("writes_s", 1, "level"),
    f"{_RDS_DISK}util": _Metric("util_pct", 1, "level"),
}
_HOST = {
    "node_cpu_seconds_total": _Metric(_CPU_TIME, 100, member_label="cpu"),
    "node_cpu": _Metric(_CPU_TIME, 100, member_label="cpu"),
    "node_context_switches_total": _Metric("context_switches_s"),
    "node_context_switches": _Metric("context_switches_s"),
    "node_vmstat_pgpgin": _Metric("page_in"),
    "node_vmstat_pgpgout": _Metric("page_out"),
    "node_vmstat_pswpin": _Metric("swap_in_kib_s", _PAGE_KIB),
    "node_vmstat_pswpout": _Metric("swap_out_kib_s", _PAGE_KIB),
    "node_cpu_average": _Metric(_CPU_SHARE, 1, "level"),
    "rdsosmetrics_General_numVCPUs": _Metric("cpus", 1, "level"),
    "rdsosmetrics_timestamp": _Metric(RDS_TIME, 1, "level"),
}
_SERVICE = {
    f"{_STATUS}questions": _Metric("qps"),
    f"{_STATUS}queries": _Metric("statements"),
    f"{_STATUS}commands_total": _Metric("tps", only=("command", "commit")),
    f"{_STATUS}innodb_data_read": _Metric("innodb_read_kib_s", _KIB),
    f"{_STATUS}innodb_data_written": _Metric("innodb_write_kib_s", _KIB),
    f"{_STATUS}innodb_os_log_written": _Metric("redo_write_kib_s", _KIB),
    "mysql_binlog_size_bytes": _Metric("binlog_write_kib_s", _KIB, "growth"),
    "mysql_info_schema_user_statistics_binlog_bytes_written_total": _Metric(
        "users_binlog", _KIB, member_label="user"
    ),
    f"{_STATUS}rocksdb_bytes_read": _Metric("rocksdb_read_kib_s", _KIB),
    f"{_STATUS}rocksdb_bytes_written": _Metric("rocksdb_write_kib_s", _KIB),
    f"{_STATUS}rocksdb_wal_bytes": _Metric("rocksdb_wal_kib_s", _KIB),
    f"{_STATUS}rocksdb_flush_write_bytes": _Metric("rocksdb_flush_kib_s", _KIB),
    f"{_STATUS}rocksdb_compact_read_bytes": _Metric("rocksdb_compaction_read_kib_s", _KIB),
    f"{_STATUS}rocksdb_compact_write_bytes": _Metric("rocksdb_compaction_write_kib_s", _KIB),
    "mysql_slave_status_seconds_behind_master": _Metric("seconds_behind", 1, "level"),
    "mysql_slave_status_seconds_behind_source": _Metric("seconds_behind", 1, "level"),
    "mysql_slave_status_sql_delay": _Metric("sql_delay", 1, "level"),
    "mysql_perf_schema_replication_group_worker_lag_in_seconds": _Metric(
        "worker_lag", 1, "level", "worker_id"
    ),
    "mysql_perf_schema_transactions_remote_in_applier_queue": _Metric("applier_queue", 1, "level"),
    f"{_STATUS}wsrep_local_recv_queue": _Metric("applier_queue", 1, "level"),
    f"{_STATUS}wsrep_flow_control_paused_ns": _Metric("flow_control_paused_pct", 1e-7),
}
METRICS = _DISK | _HOST | _SERVICE


def meaning(stored: Stored) -> Meaning | None:
    name = stored.metric or ""
    metric = METRICS.get(name)
    if metric is None or (metric.only and stored.labels.get(metric.only[0]) != metric.only[1]):
        return None
    part, accumulation = metric.part, metric.accumulation
    if stored.is_of_rds_host and accumulation == "counter":
        part, accumulation = RDS_AMOUNT + part, "level"
    if part in (_CPU_TIME, _CPU_SHARE):
        mode = "iowait" if stored.labels.get("mode") == "wait" else stored.labels.get("mode")
        # PMM 1 also lists guest time, which user time already holds.
        if mode not in CPU_MODES:
            return None
        part = f"{part}:{mode}"
    return Meaning(
        part,
        metric.factor,
        stored.host,
        stored.device if name in _DISK else stored.service if name in _SERVICE else None,
        stored.labels.get(metric.member_label, ""),
        accumulation,
        is_from_metric=True,
    )


def is_counter(name: str) -> bool:
    return name.endswith("_total") or (name in METRICS and METRICS[name].accumulation == "counter")
