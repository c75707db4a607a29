"""Doubts about what the collectors measured, and about where they lie in time."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pandas as pd

from benchbook.config.model import DATABASE
from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.metrics.limits.measured import CPU_FULL_PCT
from benchbook.metrics.presentation import figure
from benchbook.samples.hosts import CLIENT, OTHER, UNKNOWN
from benchbook.samples.observations import Observations
from benchbook.samples.resources import LEAST_ROUNDED_CPU_PCT, Resources

LEAST_COVERAGE = 0.95
NOTABLE_LEAD_S = 10
NOTABLE_DRIFT = 0.01
DISAGREEMENT = 0.1
NOTABLE_KIB_S = 1024
NOTABLE_CPU_POINTS = 10
SWAP_KIB_S = 100
STEAL_PCT = 5

Doubts = Iterator[tuple[int, Code, str]]


def check_collectors(observed: Observations, resources: Resources) -> list[Finding]:
    runs = observed.runs.used
    relied_on = _relied_on(observed, resources)
    doubts = [
        *_timing(relied_on, runs),
        *_values(resources),
        *_disagreements(resources),
        *_hosts(resources),
    ]
    findings = [
        Finding(code, runs.caption[run_id], message, (run_id,))
        for run_id, code, message in doubts
        if run_id in runs.index
    ]
    return list(dict.fromkeys(findings)) + _of_the_study(observed, resources)


def _relied_on(observed: Observations, resources: Resources) -> pd.DataFrame:
    """The placements that the tables use, or would if they reached into the window."""
    placed = observed.alignment.placements
    key = ["run_id", "collector"]
    hosts = resources.hosts.reset_index()
    used = pd.concat(
        hosts[["run_id", *columns]].set_axis([*key, "coverage"], axis=1)
        for columns in (("io_source", "coverage"), ("cpu_source", "cpu_coverage"))
    )
    placed = placed.join(used.groupby(key).coverage.min(), on=key)
    measured = pd.MultiIndex.from_frame(resources.sources[key])
    outside = ~pd.MultiIndex.from_frame(placed[key]).isin(measured)
    placed = placed[placed.coverage.notna() | outside].fillna({"coverage": 0})
    return placed.drop_duplicates([*key, "host"])


def _timing(placed: pd.DataFrame, runs: pd.DataFrame) -> Doubts:
    placed = placed.join(runs[["window_start_s", "window_end_s", "duration_s"]], on="run_id")
    each: Any
    for each in placed.itertuples():
        run_id, tool = each.run_id, each.collector
        uncovered_s = (1 - each.coverage) * (each.window_end_s - each.window_start_s)
        if each.coverage < LEAST_COVERAGE and uncovered_s > min(
            2 * each.interval_s, 0.3 * each.duration_s
        ):
            yield run_id, Code.COLLECTOR_SHORT, f"{tool} covers {each.coverage:.0%} of its window."
        if each.doubt:
            by_clock = each.placed_by == "wall clock"
            code = Code.CLOCKS_DISAGREE if by_clock else Code.COLLECTOR_TIMING_ASSUMED
            yield run_id, code, f"{each.path}: {each.doubt}"
        if each.placed_by == "excerpt":
            yield (
                run_id,
                Code.COLLECTOR_EXCERPT,
                f"{each.path} stands for all its {each.duration_s:.0f} s.",
            )
        if each.placed_by == "correlation" and each.lead_s >= max(
            NOTABLE_LEAD_S, 3 * each.interval_s
        ):
            message = (
                f"{tool} began {each.lead_s:g} s before the load (r = {each.correlation:.2f})."
            )
            yield run_id, Code.COLLECTOR_LEAD, message
        if not each.stamped and abs(each.drift_s) > max(
            3 * each.interval_s, NOTABLE_DRIFT * each.duration_s
        ):
            message = f"{tool} is {abs(each.drift_s):.0f} s off by the end of the run."
            yield run_id, Code.COLLECTOR_DRIFT, message


def _values(resources: Resources) -> Doubts:
    rows = resources.sources[resources.sources.glitches > 0]
    counts = rows.groupby(["run_id", "collector"]).glitches.sum().reset_index()
    for run_id, tool, count in counts.itertuples(index=False):
        yield (
            run_id,
            Code.IMPOSSIBLE_VALUES,
            f"{count:.0f} rows of {tool} hold values that no machine gives.",
        )
    for run_id, conflicts in groupby(resources.conflicts, lambda each: each.run_id):
        quantities = dict.fromkeys(each.quantity for each in conflicts)
        message = (
            f"Several exported series give its {listed(quantities)} with other values, and name "
            "no different host or device. Tell them apart under `series`."
        )
        yield run_id, Code.COLLECTOR_DOUBLED, message


def _disagreements(resources: Resources) -> Doubts:
    sources = resources.sources
    sources = sources[(sources.host_role == DATABASE) & (sources.coverage >= LEAST_COVERAGE)]
    busy_pct = sources.busy_pct.where(sources.cpu_coverage >= LEAST_COVERAGE)
    groups = sources.assign(busy_pct=busy_pct).groupby(["run_id", "collector"])
    totals = groups[["write_kib_s", "all_disks_kib_s"]].sum(min_count=1)
    totals = totals.assign(busy_pct=groups.busy_pct.max(), hosts=groups.size()).reset_index()
    chosen = totals[totals.collector == totals.run_id.map(resources.totals.io_source)]
    pairs = chosen.merge(totals, on=["run_id", "hosts"], suffixes=("", "_other"))
    pair: Any
    for pair in pairs[pairs.collector != pairs.collector_other].itertuples():
        # vmstat counts every disk, so agreeing with their sum is no disagreement.
        ours = [each for each in (pair.write_kib_s, pair.all_disks_kib_s) if not pd.isna(each)]
        theirs = [
            each
            for each in (pair.write_kib_s_other, pair.all_disks_kib_s_other)
            if not pd.isna(each)
        ]
        gaps = [
            abs(a - b) > max(DISAGREEMENT * max(a, b), NOTABLE_KIB_S) for a in ours for b in theirs
        ]
        if gaps and all(gaps):
            yield (
                pair.run_id,
                Code.SOURCES_DISAGREE,
                (
                    f"{pair.collector} saw {figure(ours[0] / 1024)} MiB/s written, "
                    f"{pair.collector_other} {figure(theirs[0] / 1024)}."
                ),
            )
        if abs(pair.busy_pct - pair.busy_pct_other) > NOTABLE_CPU_POINTS:
            yield (
                pair.run_id,
                Code.SOURCES_DISAGREE,
                (
                    f"{pair.collector} saw the CPUs {pair.busy_pct:.0f}% busy, "
                    f"{pair.collector_other} {pair.busy_pct_other:.0f}%."
                ),
            )


def _hosts(resources: Resources) -> Doubts:
    sources = resources.sources[resources.sources.host_role != OTHER]
    worst = sources.groupby(["run_id", "host", "host_role"], as_index=False)
    host: Any
    for host in worst[["swap_kib_s", "cpu_steal_pct", "busy_pct"]].max().itertuples():
        name = host.host or "The host"
        if host.swap_kib_s > SWAP_KIB_S:
            yield host.run_id, Code.SWAPPING, f"{name} swapped {figure(host.swap_kib_s)} KiB/s."
        if host.cpu_steal_pct >= STEAL_PCT:
            yield host.run_id, Code.STEAL, f"{name} lost {host.cpu_steal_pct:.0f}% of its CPU time."
        if host.host_role == CLIENT and host.busy_pct >= CPU_FULL_PCT:
            yield (
                host.run_id,
                Code.CLIENT_BUSY,
                f"The CPUs of {name} were {host.busy_pct:.0f}% busy.",
            )


def _of_the_study(observed: Observations, resources: Resources) -> list[Finding]:
    """What holds for many runs alike is said once."""
    manifest = observed.manifest
    runs = observed.runs.used
    runs = runs[runs.origin != "table"]
    totals = resources.totals.reindex(runs.index)
    source = "collector" if manifest.io_source == "auto" else manifest.io_source
    no_count = totals.busy_pct.notna() & totals.busy_cpus.isna()
    coarse = totals.busy_pct < LEAST_ROUNDED_CPU_PCT
    no_io = totals.write_kib_s.isna()
    roles = resources.sources.host_role.eq(DATABASE).groupby(resources.sources.run_id).any()
    no_database = no_io & ~roles.reindex(runs.index, fill_value=True).astype(bool)
    no_io &= ~no_database
    no_database &= ~runs.index.isin(
        resources.sources.run_id[resources.sources.host_role == UNKNOWN]
    )
    gaps = {
        f"No usable {source} gives their disk I/O: run iostat -xt 1 beside sysbench.": no_io,
        "None of their collectors ran on a host whose role under `hosts` is database.": no_database,
        "Their CPU per transaction needs the number of CPUs: add the label `cpus`.": no_count
        & ~coarse,
        "Their CPUs were too idle for whole percents to give CPU per transaction: "
        "record it with iostat or mpstat.": no_count & coarse,
    }
    return [
        Finding(Code.RESOURCE_UNKNOWN, _some_of(runs, lacking), message, tuple(runs.index[lacking]))
        for message, lacking in gaps.items()
        if lacking.any()
    ]


def _some_of(runs: pd.DataFrame, chosen: pd.Series) -> str:
    return "all runs" if chosen.all() else listed(runs.caption[chosen], 1)
