"""The quantities that a series can be, and the terms in which one is described."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from benchbook.units import Unit, unit_of

CPU_MODES = ("user", "nice", "system", "irq", "softirq", "iowait", "steal", "idle")
DISK_UNITS = {
    "read_kib_s": "KiB/s",
    "write_kib_s": "KiB/s",
    "reads_s": "1/s",
    "writes_s": "1/s",
    "read_await_ms": "ms",
    "write_await_ms": "ms",
    "queue": "count",
    "util_pct": "percent",
}
HOST_UNITS = {
    "cpu_user_pct": "percent",
    "cpu_system_pct": "percent",
    "cpu_iowait_pct": "percent",
    "cpu_idle_pct": "percent",
    "cpu_steal_pct": "percent",
    "cpus": "count",
    "context_switches_s": "1/s",
    "swap_in_kib_s": "KiB/s",
    "swap_out_kib_s": "KiB/s",
}
DATABASE_UNITS = {
    "qps": "1/s",
    "tps": "1/s",
    "latency_ms": "ms",
    "replica_lag_s": "s",
    "flow_control_paused_pct": "percent",
    "applier_queue": "count",
    "innodb_read_kib_s": "KiB/s",
    "innodb_write_kib_s": "KiB/s",
    "redo_write_kib_s": "KiB/s",
    "binlog_write_kib_s": "KiB/s",
    "rocksdb_read_kib_s": "KiB/s",
    "rocksdb_write_kib_s": "KiB/s",
    "rocksdb_wal_kib_s": "KiB/s",
    "rocksdb_flush_kib_s": "KiB/s",
    "rocksdb_compaction_read_kib_s": "KiB/s",
    "rocksdb_compaction_write_kib_s": "KiB/s",
}
UNITS = DISK_UNITS | HOST_UNITS | DATABASE_UNITS
"""Each canonical quantity's unit."""

UNIT_WORDS = {
    **{base: Unit(base) for base in ("bytes", "bytes/s", "bits/s", "1/s", "percent")},
    "fraction": Unit("percent", 100),
    "count": Unit(""),
    "cores": Unit("cores"),
}
_AGENT_ID = re.compile(r"/agent_id/.*|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PORT = re.compile(r":\d+$")
# They say how a series was scraped, and not what it is.
_UNTELLING = re.compile("job|instance|.*_id|.*_type")

Accumulation = Literal["level", "counter", "growth"]
"""A level is used as it is. A counter starts again from zero; a size that grows does not."""
HiddenZeros = Literal["top five", "lag"]
"""The kinds of panel that show a zero as a blank."""


@dataclass(frozen=True)
class Stored:
    """A series as its file describes it."""

    file_id: int
    series: int
    path: str
    kind: str
    metric: str | None
    legend: str | None
    labels: dict[str, str]
    unit: str | None
    clock_kind: str
    is_wholesale: bool = False
    """A query that asked for many series brought it along."""

    @property
    def is_raw(self) -> bool:
        """Whether it is one of all the server's series, and not one that somebody chose."""
        return self.kind in RAW_KINDS or self.is_wholesale

    @property
    def is_of_rds_host(self) -> bool:
        """Whether rds_exporter gave it, which uses some of node_exporter's names."""
        metric, labels = self.metric or "", self.labels
        is_rds = (
            labels.get("node_type") == "remote_rds"
            or labels.get("job", "").startswith("rds")
            or self.device in ("rdsdev", "filesystem")
            or labels.get("cpu") == "All"
        )
        return metric.startswith("rdsosmetrics_") or (is_rds and metric.startswith("node_"))

    @property
    def host(self) -> str | None:
        return host_in(self.labels)

    @property
    def device(self) -> str | None:
        return self.labels.get("device") or None

    @property
    def service(self) -> str | None:
        """With its replication channel. Without PMM's label, the port tells services apart."""
        instance = self.labels.get("instance", "")
        service = self.labels.get("service_name") or (instance if _PORT.search(instance) else "")
        channel = self.labels.get("channel_name") or self.labels.get("connection_name")
        return "/".join(name for name in (service, channel) if name) or None

    @property
    def description(self) -> str:
        if self.legend and not self.labels:
            return self.legend
        rest = [text for name, text in self.labels.items() if not _UNTELLING.fullmatch(name)]
        words = dict.fromkeys([self.metric, self.host, self.device, self.service, *rest])
        return " ".join(word for word in words if word)

    def subject_for(self, quantity: str) -> str | None:
        if quantity in HOST_UNITS:
            return None
        return self.device if quantity in DISK_UNITS else self.service


RAW_KINDS = ("vm-export", "pmm-dump")
SERVER_COUNTERS = ("mysql_global_status_", "mysql_info_schema_innodb_metrics_")
"""How the metrics begin that are pulled wholesale, for the table `counters`."""


class Meaning(NamedTuple):
    part: str
    """A quantity, or an ingredient of one (see recipes.py)."""
    factor: float = 1.0
    host: str | None = None
    subject: str | None = None
    member: str = ""
    """Which of several series that make up the part: a CPU, a user, a worker."""
    accumulation: Accumulation = "level"
    own_unit: str | None = None
    """The unit of a quantity that study.yml makes up."""
    is_own: bool = False
    is_from_metric: bool = False
    plausible: tuple[float, float] | None = None
    """Where the unit is inferred: the bounds of a mean that bears it out."""
    hides_zeros: HiddenZeros | None = None


class Doubt(NamedTuple):
    """Why a series that seems to be a quantity is not used as one."""

    reason: str


def host_in(labels: dict[str, str]) -> str | None:
    for name in ("node_name", "nodename", "hostname"):
        if labels.get(name):
            return labels[name]
    # `instance` is the host in PMM 1 and an agent's id from PMM 2 on.
    instance = labels.get("instance") or labels.get("host", "")
    return None if _AGENT_ID.fullmatch(instance) else _PORT.sub("", instance) or None


def named_unit(name: str) -> Unit | None:
    return UNIT_WORDS.get(name) or unit_of(name)


def conversion(given: Unit, wanted: str) -> float | None:
    """The factor from one unit to another, if they measure the same thing."""
    target = named_unit(wanted)
    return given.factor_to(target) if target else None
