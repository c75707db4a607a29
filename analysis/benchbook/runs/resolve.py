"""Gathers a study's runs from logs, result tables and periods, and groups them."""

from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from benchbook.errors import BenchbookError
from benchbook.findings import Finding
from benchbook.readers.sysbench.tables import EXECUTIONS
from benchbook.runs import labels
from benchbook.runs.clients import client_findings, members_of, summed_intervals, with_clients_added
from benchbook.runs.clock import parse_start
from benchbook.runs.conditions import conditions_of
from benchbook.runs.facts import COLUMNS
from benchbook.runs.inputs import Inputs
from benchbook.runs.intervals import register_intervals
from benchbook.runs.numbering import number_runs
from benchbook.runs.ownership import Owners
from benchbook.runs.record import Record
from benchbook.runs.repeats import settle_repeats
from benchbook.runs.selection import kept_by_where, select_runs
from benchbook.runs.stated.gathering import gather_facts
from benchbook.runs.stated.headings import heading_threads
from benchbook.runs.stated.telling import add_telling_facts
from benchbook.runs.tabulated import tabulated_runs
from benchbook.runs.windows import with_windows
from benchbook.runs.work import WORK_LABEL as WORK_LABEL
from benchbook.runs.work import separate_work, with_work

_FACT_TYPES = {
    **{
        column.name: "str" if column.type == "VARCHAR" else "float64"
        for column in EXECUTIONS.columns
        if column.type != "TIMESTAMP"
    },
    **dict.fromkeys(("origin", "path", "sha256"), "str"),
    **dict.fromkeys(("file_id", "execution", "series_file_id"), "Int64"),
    **dict.fromkeys(("started_s", "warmup_s", "until_s", "collector_interval_s"), "float64"),
    "is_no_rate": "float64",
}


@dataclass(frozen=True)
class Runs:
    """Every frame but `executions` is indexed by run_id."""

    facts: pd.DataFrame
    """With the columns of `RunFacts`."""
    labels: pd.DataFrame
    """Apart from the facts, so that a label may have any name that is no output column."""
    conditions: list[str]
    """The labels that put the question, such as the test. The others are choices."""
    origins: dict[str, str]
    """Where each label came from, in words."""
    values: pd.DataFrame
    """A column per metric of the result tables."""
    bounds: pd.DataFrame
    collector_patterns: dict[str, list[str]]
    """By the path of each log, whether or not `where` keeps its runs."""
    executions: pd.DataFrame
    """All that the logs hold. Those left out still own their collectors."""
    members: pd.DataFrame
    """The run_id, file_id and execution of each log's run: several for parallel clients."""
    period_intervals: pa.Table
    summed_intervals: pa.Table
    numbers: dict[str, int]
    """Every run_id ever given, for the store to keep."""
    findings: list[Finding]

    @property
    def used(self) -> pd.DataFrame:
        return self.facts[self.facts.is_used]

    def register(self, con: DuckDBPyConnection) -> None:
        register_intervals(con, self.facts, self.period_intervals, self.summed_intervals)


def read_executions(con: DuckDBPyConnection) -> pd.DataFrame:
    """The logs' executions in file order."""
    frame = con.execute("""
        SELECT executions.* EXCLUDE (started_at), epoch(started_at) AS started_s, path, sha256
        FROM executions JOIN files USING (file_id) ORDER BY path, execution
    """).df()
    frame = frame.astype({name: _FACT_TYPES[name] for name in frame if name in _FACT_TYPES})
    frame["threads"] = frame.threads.fillna(heading_threads(frame))
    place = {path: n for n, path in enumerate(sorted(frame.path.unique(), key=labels.natural_key))}
    return frame.sort_values("path", key=lambda paths: paths.map(place), kind="stable")


def resolve_runs(
    con: DuckDBPyConnection, inputs: Inputs, periods: list[Record], period_intervals: pa.Table
) -> Runs:
    manifest = inputs.manifest
    executions = read_executions(con)
    logs, findings = select_runs(executions, manifest)
    rows, copies = tabulated_runs(inputs, logs)
    findings += copies
    others = rows + periods
    for record in logs + others:
        _check_and_apply_labels(record)
    add_telling_facts(logs, gather_facts(con, logs, Owners(executions.path)))
    logs = with_clients_added(logs, manifest.clients)
    records, numbers = number_runs(con, logs + others, manifest)

    index = pd.Index(records, dtype="int64", name="run_id")
    facts = pd.DataFrame([each.facts for each in records.values()], index, list(_FACT_TYPES))
    members = members_of(records)
    facts = facts.astype(_FACT_TYPES)
    facts["is_sum"] = index.isin(members.run_id[members.run_id.duplicated()])
    sums = summed_intervals(con, members)
    register_intervals(con, facts, period_intervals, sums)
    facts = with_work(con, with_windows(con, facts))
    findings += separate_work(records, facts)
    findings += settle_repeats(records, facts, manifest)
    findings += client_findings(records, manifest.clients)
    typed = labels.typed([each.labels for each in records.values()], index)
    conditions = conditions_of(typed, facts.work.where(facts.unchanged_share.isna()), manifest)

    kept = kept_by_where(typed.join(facts[["threads", "rate"]]), manifest.where)
    facts, typed = facts.loc[kept], typed.loc[kept].dropna(axis="columns", how="all")
    _group(facts, typed, inputs)
    origins = {name: text for each in reversed(logs) for name, text in each.origins.items()}
    return Runs(
        facts=facts[COLUMNS],
        labels=typed,
        conditions=[name for name in conditions if name in typed],
        origins={name: origins.get(name, "study.yml or a result table") for name in typed.columns},
        values=pd.DataFrame([records[at].values for at in kept], kept, dtype="float64"),
        bounds=pd.DataFrame([records[at].bounds for at in kept], kept, dtype="float64"),
        collector_patterns={each.facts["path"]: each.collector_patterns for each in logs + others},
        executions=_owning(executions, members),
        members=members,
        period_intervals=period_intervals,
        summed_intervals=sums,
        numbers=numbers,
        findings=_about(kept, findings),
    )


def _owning(executions: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """The first of several clients stands for them all, and so owns their collectors."""
    key = ["file_id", "execution"]
    later = pd.MultiIndex.from_frame(members.loc[members.run_id.duplicated(), key])
    return executions[~pd.MultiIndex.from_frame(executions[key]).isin(later)]


def shared_labels(typed: pd.DataFrame) -> pd.DataFrame:
    """The labels that the repeats of a configuration have in common."""
    return typed.drop(columns=list(labels.PER_RUN), errors="ignore")


def _about(run_ids: pd.Index, findings: list[Finding]) -> list[Finding]:
    """Without what concerns only runs that are left out."""
    return [
        replace(each, run_ids=own)
        for each in findings
        if (own := tuple(run_id for run_id in each.run_ids if run_id in run_ids))
        or not each.run_ids
    ]


def _check_and_apply_labels(record: Record) -> None:
    path = record.facts["path"]
    labels.check_names(record.labels, path if record.facts["origin"] == "table" else "study.yml")
    for name in ("cpus", "logical_bytes_per_txn"):
        text = record.labels.get(name)
        if text and not (labels.is_number(text) and float(text) > 0):
            raise BenchbookError(
                f"its label `{name}` is {text!r}", "Give a plain number above 0.", path=path
            )
    if start := record.labels.get("start"):
        record.facts["started_s"], record.facts["clock_kind"] = parse_start(start, path)


def _group(facts: pd.DataFrame, typed: pd.DataFrame, inputs: Inputs) -> None:
    order = inputs.manifest.order
    sweep = shared_labels(typed).assign(rate=facts.rate)
    facts["sweep_id"] = labels.group_ids(sweep, order)
    facts["config_id"] = labels.group_ids(sweep.assign(threads=facts.threads), order)
    measured = (facts.status != "failed") & (facts.tps.notna() | (facts.origin == "table"))
    complete = measured & (facts.status == "complete")
    has_complete = complete.groupby(facts.config_id).transform("any").astype(bool)
    longest_s = facts.duration_s.where(measured).groupby(facts.config_id).transform("max")
    stub = facts.duration_s < longest_s / 10
    facts["is_used"] = complete | (measured & ~has_complete & ~stub)
    several = facts.path.duplicated(keep=False)
    line = facts.line.astype("Int64").astype("str")
    facts["caption"] = facts.path.mask(several, facts.path + ", line " + line)
