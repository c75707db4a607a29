"""Evidence from within one configuration: what was used up, and what its threads waited for."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchbook.metrics.configurations import Configuration, Configurations
from benchbook.metrics.counters.measuring import Counters
from benchbook.metrics.counters.topics import TOPICS
from benchbook.metrics.limits.evidence import Found, Limit
from benchbook.metrics.limits.terms import GP2_BURST_IOPS, GP3_IOPS, GP3_MIBPS, Terms, terms_of
from benchbook.metrics.presentation import figure
from benchbook.samples.hosts import CLIENT
from benchbook.samples.resources import Resources

CPU_FULL_PCT = 90
STEAL_LIMIT_PCT = 10
_USED_UP = 0.95
# Well beyond a ceiling that no label states, the volume evidently has another.
_BEYOND = 1.1
# Pairs of the least I/O wait, and how many times the busy time it then has to be.
_IO_WAITS = ((20, 1), (10, 3))
_OF_THREADS = 0.5
_OF_TIME = 0.25
_LOG_FULL = 0.9
_MOSTLY_OUTSIDE = 0.2
_FEWEST_TO_COUNT = 8
_SAME_LOAD = 0.75

_TOTALS = [
    "row_lock_wait",
    "replica_wait",
    "flow_control",
    "write_stalls",
    "free_page_waits",
    "statements",
]
_GAUGES = {
    "pending_reads": ("innodb_data_pending_reads", "os_pending_reads"),
    "running": ("threads_running",),
    "pooled": ("threadpool_threads",),
    "age": ("checkpoint_age_bytes",),
    "most_age": ("innodb_checkpoint_max_age", "log_max_modified_age_sync"),
}


def used_up(configurations: Configurations, resources: Resources) -> Found:
    terms = terms_of(configurations.labels)
    clients = resources.hosts[resources.hosts.host_role == CLIENT]
    client_pct = clients.busy_pct.groupby("run_id").max().to_dict()
    for config_id, config in configurations.by_id.items():
        steal = 0 if math.isnan(config.cpu_steal_pct) else config.cpu_steal_pct
        if steal >= STEAL_LIMIT_PCT:
            yield config_id, Limit("steal", f"The hypervisor took {steal:.0f}% of the CPU time.")
        if config.busy_pct + steal >= CPU_FULL_PCT:
            yield config_id, Limit("cpu", f"The CPUs were {config.busy_pct:.0f}% busy.")
        for evidence in _of_volumes(config, terms[config_id]):
            yield config_id, Limit("io", evidence)
        if (busy := min(client_pct.get(each, 0) for each in config.run_ids)) >= CPU_FULL_PCT:
            yield config_id, Limit("client", f"The load generator's CPUs were {busy:.0f}% busy.")


def _of_volumes(config: Configuration, terms: Terms) -> Iterator[str]:
    volumes = terms.volumes * config.database_hosts
    iops = config.reads_s + config.writes_s
    mibps = (config.read_kib_s + config.write_kib_s) / 1024
    for used, each, unit in (
        (iops, terms.volume_iops, "IOPS"),
        (mibps, terms.volume_mibps, "MiB/s"),
    ):
        if used >= _USED_UP * each * volumes > 0:
            yield f"{figure(used)} of {figure(each * volumes)} provisioned {unit} were used."
    is_gp3 = terms.volume == "gp3"
    for applies, used, each, what in (
        (True, iops, terms.gp2_iops, "IOPS that gp2 sustains at this size"),
        (terms.volume_bursts, iops, GP2_BURST_IOPS, "IOPS to which gp2 bursts"),
        (is_gp3 and math.isnan(terms.volume_iops), iops, GP3_IOPS, "IOPS that gp3 includes"),
        (is_gp3 and math.isnan(terms.volume_mibps), mibps, GP3_MIBPS, "MiB/s that gp3 includes"),
    ):
        if applies and _USED_UP <= used / (each * volumes) <= _BEYOND:
            yield f"{figure(used)} of the {figure(each * volumes)} {what} were used."


def waits_for_io(configurations: Configurations) -> Found:
    """Background writes cause some I/O wait too, so it has to outweigh the work."""
    for config_id, config in configurations.by_id.items():
        waiting, busy = config.cpu_iowait_pct, config.busy_pct
        if any(waiting >= max(least, times * busy) for least, times in _IO_WAITS if busy >= 0):
            evidence = (
                f"The CPUs waited for I/O {waiting:.0f}% of the time, and worked {busy:.0f}%."
            )
            yield config_id, Limit("io", evidence)


def waits_in_the_server(configurations: Configurations, counters: Counters) -> Found:
    if counters.frame.empty:
        return
    totals = {name: counters.total(TOPICS[name].counters).per_s for name in _TOTALS}
    gauges = {name: counters.gauge("level", keys) for name, keys in _GAUGES.items()}
    for server in pd.DataFrame(totals | gauges).groupby(counters.config_id).mean().itertuples():
        config_id: Any = server.Index
        for limit in _of_server(server, configurations.by_id[config_id]):
            yield config_id, limit


def _of_server(server: Any, config: Configuration) -> Iterator[Limit]:
    """Totals are per second."""
    hosts = config.database_hosts if config.database_hosts > 1 else 1
    for kind, threads, what in (
        ("locks", server.row_lock_wait / 1e3, "row locks"),
        ("replication", server.replica_wait / 1e6, "a replica"),
        ("io", server.pending_reads, "pages to be read"),
    ):
        if threads >= _OF_THREADS * config.threads:
            waiting = f"{figure(min(threads, config.threads))} of {config.threads:.0f}"
            yield Limit(kind, f"On average, {waiting} threads waited for {what}.")
    for kind, share, what in (
        ("replication", server.flow_control / 1e9 / hosts, "Flow control paused"),
        ("flushing", server.write_stalls / 1e6 / hosts, "RocksDB stalled"),
    ):
        if share >= _OF_TIME:
            yield Limit(kind, f"{what} writes {min(share, 1):.0%} of the time.")
    if server.free_page_waits >= config.tps > 0:
        each = figure(server.free_page_waits / config.tps)
        yield Limit("flushing", f"A transaction waited {each} times for a free page.")
    if server.age >= _LOG_FULL * server.most_age > 0:
        share = server.age / server.most_age
        yield Limit("flushing", f"The checkpoint age stood at {share:.0%} of its maximum.")
    # One of the running threads is the one that asks. A pool's queue is not among them.
    running = max(server.running - 1, 0) * hosts
    is_counted = config.threads >= _FEWEST_TO_COUNT and not server.pooled > 0
    has_the_load = server.statements >= _SAME_LOAD * config.qps
    if is_counted and has_the_load and running <= _MOSTLY_OUTSIDE * config.threads:
        evidence = (
            f"On average, only {figure(running)} of {config.threads:.0f} threads ran in the "
            "server. The rest were in the client or the network."
        )
        yield Limit("client", evidence)
