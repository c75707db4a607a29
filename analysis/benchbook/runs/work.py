"""Tells apart runs whose transactions plainly did different work."""

import math
from typing import Any, NamedTuple

import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.runs.record import Record

WORK_LABEL = "work"
TOLERANCE = 0.2
SMALLEST_DIFFERENCE = 0.15


class Work(NamedTuple):
    workload: str
    options: str
    reads: float
    writes: float
    retried: float
    """Errors per transaction. A retry repeats queries, so it widens what counts as the same."""

    @property
    def lacks_counts(self) -> bool:
        return self.workload in ("sql", "fileio") and math.isnan(self.reads)

    def resembles(self, other: "Work") -> bool:
        if self.workload != other.workload or len({self.options, other.options} - {""}) > 1:
            return False
        tolerance = TOLERANCE + self.retried + other.retried
        return not any(
            abs(ours - theirs) > max(tolerance * max(ours, theirs), SMALLEST_DIFFERENCE)
            for ours, theirs in ((self.reads, other.reads), (self.writes, other.writes))
        )

    def __str__(self) -> str:
        if math.isnan(self.reads + self.writes):
            return self.options or self.workload
        counts = f"{self.reads:.3g} reads and {self.writes:.3g} writes"
        return f"{counts} ({self.options})" if self.options else counts


def with_work(con: DuckDBPyConnection, runs: pd.DataFrame) -> pd.DataFrame:
    """Adds the counts per event, and `work`: a description, equal for runs that did the same."""
    counts = ["reads", "writes", "others", "errors", "reconnects"]
    sums = ", ".join(f"sum({name}_s * length_s) AS {name}" for name in counts)
    from_intervals = con.execute(
        f"SELECT run_id, sum(tps * length_s) AS events, {sums} FROM run_intervals GROUP BY run_id"
    ).df()
    from_intervals = from_intervals.set_index("run_id").reindex(runs.index)
    totals = runs[["events", *counts]].where(runs.events.notna(), from_intervals, axis=0)
    # A run that barely got going is mostly unfinished transactions.
    events = totals.events.where(totals.events > 20 * runs.threads.fillna(1))
    each = totals[counts].div(events, axis=0)
    columns = (runs.workload, runs.test_options.fillna(""), each.reads, each.writes)
    works = {
        run_id: Work(workload, *rest)
        for run_id, workload, *rest in zip(runs.index, *columns, each.errors.fillna(0), strict=True)
        if not pd.isna(workload) and workload != "period"
    }
    # sysbench counts a write that finds no row as `other`, and its transaction as any other.
    is_named = runs.script.fillna(runs.path).str.contains("delete|update", case=False)
    only_writes = (runs.workload == "sql") & (each.reads == 0) & ((each.writes > 0) | is_named)
    return runs.assign(
        unchanged_share=(1 - each.writes).where(
            only_writes & (each.others > 0) & (each.writes < 1)
        ),
        work=pd.Series(_described(works), dtype="str"),
        reads_per_event=each.reads,
        writes_per_event=each.writes,
        others_per_event=each.others,
        errors_per_event=each.errors,
        reconnects=totals.reconnects,
    )


def separate_work(records: dict[int, Record], facts: pd.DataFrame) -> list[Finding]:
    """Adds the label `work` if equal labels hide different work, which must not be pooled."""
    findings = []
    sweeps = pd.Series([record.labelled() for record in records.values()], facts.index, object)
    group = pd.Series(sweeps.factorize()[0], facts.index)
    units = facts.rate_unit.where(facts.threads.notna() & facts.tps.notna())
    is_unlike = units.groupby(group).transform("nunique") > 1
    facts["work"] = facts.work.fillna(units.where(is_unlike))
    is_mixed = facts.work.groupby(group).transform("nunique") > 1
    for _, runs in facts[is_mixed].groupby(group):
        lead, kinds = "Per transaction, some did", runs.work
        if is_unlike[runs.index[0]]:
            lead, kinds = "Some count", runs.rate_unit
        message = (
            f"{lead} {'; others '.join(kinds.dropna().unique()[:4])}. "
            f"The label `{WORK_LABEL}` keeps them apart."
        )
        about = listed(runs.path.unique(), 2)
        findings.append(Finding(Code.WORK_DIFFERS, about, message, tuple(runs.index)))
    for record, work in zip(records.values(), facts.work, strict=True):
        if findings and not pd.isna(work):
            record.labels[WORK_LABEL] = f"{record.labels.get(WORK_LABEL) or ''} {work}".lstrip()
            record.origins[WORK_LABEL] = "what a transaction did"
    return findings


def _described(works: dict[Any, Work]) -> dict[Any, str]:
    """A run that lacks its counts gets no description where it may have done what others did."""
    kinds: list[Work] = []
    described = {}
    for run_id, work in sorted(works.items(), key=lambda item: item[1].lacks_counts):
        kind = next((known for known in kinds if known.resembles(work)), None)
        if kind is None:
            kinds.append(kind := work)
        if kind.lacks_counts == work.lacks_counts:
            described[run_id] = str(kind)
    return described
