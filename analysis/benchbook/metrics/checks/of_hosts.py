"""Which hosts were added up, which were not, and why."""

from collections import defaultdict

import pandas as pd

from benchbook.config.model import DATABASE, PMM_SERVER
from benchbook.errors import listed, suggest
from benchbook.findings import Code, Finding
from benchbook.runs import labels
from benchbook.samples.hosts import UNKNOWN, UNNAMED
from benchbook.samples.observations import Observations


def check_hosts(observed: Observations) -> list[Finding]:
    return [*_of_roles(observed), *_withheld_sums(observed), *_smaller_sums(observed)]


def _of_roles(observed: Observations) -> list[Finding]:
    """What `hosts` says in vain, and what it leaves to be inferred."""
    declared, resources = observed.manifest.hosts, observed.resources
    seen = {host for roles in resources.roles.values() for host in roles} - {UNNAMED}
    findings = [
        Finding(
            Code.RULE_UNUSED,
            "study.yml",
            f"No collector names the host {host!r}. {suggest(host, seen)}",
        )
        for host in declared
        if host not in seen
    ]
    used = resources.totals.reindex(observed.runs.used.index)
    hosts = resources.hosts.reset_index()
    hosts = hosts[hosts.run_id.isin(used.index)]
    is_inferred = ~hosts.host.isin([*declared, PMM_SERVER])
    is_summed = (hosts.host_role == DATABASE) & (hosts.run_id.map(used.database_hosts) > 1)
    if (is_summed & is_inferred).any():
        about = listed(hosts.host[is_summed].unique(), 6)
        findings.append(Finding(Code.HOSTS_SUMMED, about, "Their I/O and CPU time are added up."))
    if len(unknown := hosts[hosts.host_role == UNKNOWN]):
        message = (
            "Nothing tells which of them ran the database, so their I/O and CPU time are not added "
            "up. Give their roles under `hosts`."
        )
        run_ids = tuple(unknown.run_id.unique().tolist())
        about = listed(unknown.host.unique(), 6)
        findings.append(Finding(Code.HOSTS_UNCLEAR, about, message, run_ids))
    if len(others := hosts[is_inferred & ~hosts.host_role.isin((DATABASE, UNKNOWN))]):
        message = (
            "Names, the command line or exported series show the database elsewhere, so it is not "
            "added up."
        )
        names = [host or "an unnamed host" for host in others.host.unique()]
        findings.append(Finding(Code.HOSTS_LEFT_OUT, listed(names, 6), message))
    return findings


def _withheld_sums(observed: Observations) -> list[Finding]:
    """Names the hosts for want of which a run has no disk I/O or no CPU time."""
    runs, resources = observed.runs.used, observed.resources
    sources, totals = resources.sources, resources.totals
    sources = sources[(sources.host_role == DATABASE) & sources.run_id.isin(runs.index)]
    sweep_of = runs.sweep_id.to_dict()
    of_sweep: dict[int | None, set[str]] = defaultdict(set)
    for run_id, hosts in (*_by_run(sources).items(), *observed.alignment.hosts.items()):
        of_sweep[sweep_of.get(run_id)] |= {
            host for host in hosts if host and resources.roles[run_id][host] == DATABASE
        }
    cases = defaultdict(list)
    for what, column in (("disk I/O", "write_kib_s"), ("CPU time", "busy_pct")):
        summed = totals.index[totals[column].notna()]
        offered = sources[sources[column].notna() & ~sources.run_id.isin(summed)]
        for run_id, hosts in _by_run(offered).items():
            if absent := of_sweep[sweep_of[run_id]] - hosts:
                cases[what, listed(sorted(absent))].append(run_id)
    return [
        Finding(
            Code.RESOURCE_UNKNOWN,
            listed(runs.caption[run_ids], 1),
            f"Their {what} is not added up, since that of {absent} is unknown. Record every "
            "database host, or give runs on fewer hosts a label of their own.",
            tuple(run_ids),
        )
        for (what, absent), run_ids in cases.items()
    ]


def _smaller_sums(observed: Observations) -> list[Finding]:
    """Sweeps that lack a declared host which others have. A smaller cluster looks the same."""
    runs, hosts = observed.runs.used, observed.resources.hosts
    rows = hosts[(hosts.host_role == DATABASE) & hosts.io_source.notna()].reset_index()
    counted = _by_run(rows[rows.run_id.isin(runs.index)])
    clusters = {frozenset(each) for each in counted.values()}
    absent_from = {
        own: {host for other in clusters if own < other for host in other - own}
        & set(observed.manifest.hosts)
        for own in clusters
    }
    nodes = labels.numbers(observed.runs.labels, "nodes").to_dict()
    cases = defaultdict(list)
    for run_id, own in counted.items():
        if (absent := absent_from[frozenset(own)]) and nodes.get(run_id) != len(own):
            cases[listed(sorted(absent)), len(own)].append(run_id)
    return [
        Finding(
            Code.COLLECTOR_SHORT,
            listed(runs.caption[run_ids], 1),
            f"Their sums leave out {absent}, which other runs have. If they ran on {count} "
            f"host(s), say so with the label `nodes: {count}`.",
            tuple(run_ids),
        )
        for (absent, count), run_ids in cases.items()
    ]


def _by_run(rows: pd.DataFrame) -> dict[int, set[str]]:
    hosts = defaultdict(set)
    for run_id, host in zip(rows.run_id.tolist(), rows.host.tolist(), strict=True):
        hosts[run_id].add(host)
    return hosts
