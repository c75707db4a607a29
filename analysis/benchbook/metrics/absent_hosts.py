"""Database hosts without data in a run. A sum over the others would count them as idle."""

from collections import defaultdict

import pandas as pd

from benchbook.config.model import DATABASE
from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.runs import labels
from benchbook.samples.observations import Observations


def expected_hosts(observed: Observations, sources: pd.DataFrame) -> pd.Series:
    """By run: the most database hosts that any run of its sweep has.

    They are counted, since two tools may know one machine by two names. An export may hold
    bystanders, so its hosts bind the other tools only if `hosts` lists them.
    """
    manifest, facts = observed.manifest, observed.runs.facts
    named = pd.Series(
        {
            run_id: sum(manifest.role_of(host) == DATABASE for host in hosts)
            for run_id, hosts in observed.alignment.hosts.items()
        },
        dtype="float64",
    )
    declared = sources[(sources.host_role == DATABASE) & sources.host.isin(list(manifest.hosts))]
    counts = declared.groupby(["run_id", "collector"]).size().groupby("run_id").max()
    most = pd.concat([named, counts], axis=1).max(axis=1)
    return most.reindex(facts.index).groupby(facts.sweep_id).transform("max")


def withheld_sums(
    observed: Observations, sources: pd.DataFrame, totals: pd.DataFrame
) -> list[Finding]:
    """Names the hosts for want of which a run has no disk I/O or no CPU time."""
    runs = observed.runs.used
    sources = sources[(sources.host_role == DATABASE) & sources.run_id.isin(runs.index)]
    sweep_of = runs.sweep_id.to_dict()
    of_sweep: dict[int | None, set[str]] = defaultdict(set)
    for run_id, hosts in (*_by_run(sources).items(), *observed.alignment.hosts.items()):
        of_sweep[sweep_of.get(run_id)] |= {
            host for host in hosts if host and observed.manifest.role_of(host) == DATABASE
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


def smaller_sums(observed: Observations, hosts: pd.DataFrame) -> list[Finding]:
    """Sweeps that lack a declared host which others have. A smaller cluster looks the same."""
    runs = observed.runs.used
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
