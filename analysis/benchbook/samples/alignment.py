"""Puts sysbench and all its collectors on one clock."""

import math
import posixpath
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.config import Manifest
from benchbook.findings import Code, Finding
from benchbook.runs.clock import Instant
from benchbook.runs.facts import RunFacts, rows_of
from benchbook.runs.overlaps import without_overlaps
from benchbook.runs.ownership import Claim, Owners, claims_of_rules
from benchbook.runs.resolve import Runs
from benchbook.samples.brackets import Bracket, set_brackets_apart
from benchbook.samples.captures import Capture, settled_captures
from benchbook.samples.disks import named_devices
from benchbook.samples.exports import EXPORT, place_exports, read_counter_exports, read_exports
from benchbook.samples.placement import Attacher, Placement, Run
from benchbook.samples.quantities import Quantities
from benchbook.samples.relation import Relation, relate
from benchbook.samples.status_loops import StatusAttacher
from benchbook.samples.timing import Timing
from benchbook.samples.units import with_known_units
from benchbook.tools import STATUS

_TYPES = {
    **dict.fromkeys(("run_id", "file_id", "capture"), "int64"),
    **dict.fromkeys(("collector", "host", "path", "placed_by", "doubt"), "str"),
    **dict.fromkeys(("scale", "shift", "span_s", "interval_s", "lead_s"), "float64"),
    **dict.fromkeys(("correlation", "drift_s"), "float64"),
    "stamped": "bool",
}


@dataclass(frozen=True)
class Alignment:
    placements: pd.DataFrame
    """A row per run and capture or export file, with the fields of Placement and Timing."""
    starts: dict[int, Instant]
    """The wall clock at which each run began, where it is known."""
    hosts: dict[int, set[str]]
    """The hosts that each run's collectors name, also those that could not be used."""
    captures: list[Capture]
    relation: Relation
    counter_placements: pd.DataFrame
    """The same as `placements`, for status loops and for the exports' other series."""
    brackets: list[Bracket]
    findings: list[Finding]

    @cached_property
    def with_all_exports(self) -> pd.DataFrame:
        """`placements`, and those of the exported files that have no series of a disk or host."""
        others = self.counter_placements[self.counter_placements.collector == EXPORT]
        others = others[~others.file_id.isin(self.placements.file_id)]
        return pd.concat([self.placements, others], ignore_index=True)


def align(
    con: DuckDBPyConnection, runs: Runs, quantities: Quantities, manifest: Manifest
) -> Alignment:
    """Needs `windows` and `run_intervals`."""
    live = runs.facts[(runs.facts.status != "failed") & (runs.facts.origin != "table")]
    timed = (_run(run, manifest.timezone) for run in rows_of(live).values())
    placed = {run.run_id: run for run in timed}
    runs_of_log = _runs_of_logs(runs, live, placed)
    everything, clocks = settled_captures(con, manifest.timezone)
    captures = [each for each in everything if each.collector != STATUS]
    relation = relate(con, everything, clocks, quantities, named_devices(manifest))
    relation.define(con, quantities)
    exports = read_exports(con) if relation.export_rows else []
    counter_exports = read_counter_exports(con)
    paths = {each.path for each in everything} | {each.path for each in exports + counter_exports}
    claims, findings = _claims(con, paths, runs, live)

    attacher = Attacher(runs_of_log, manifest.timezone)
    attacher.attach(con, captures, claims)
    snapshots = [each for each in everything if each.collector == STATUS]
    loops, brackets, unused = set_brackets_apart(con, snapshots, claims, runs_of_log)
    of_status = StatusAttacher(runs_of_log, manifest.timezone, con=con)
    of_status.attach(con, loops, claims)
    exported, _ = place_exports(counter_exports, claims, runs_of_log, manifest.timezone)
    from_exports, export_findings = place_exports(exports, claims, runs_of_log, manifest.timezone)
    frame, overlaps = without_overlaps(_frame(attacher.placements + from_exports), runs.facts)
    # No result rests on the counters, so it is no error if they cannot be placed.
    findings += unused + [replace(f, code=Code.COUNTERS_UNUSED) for f in of_status.findings]
    relation, of_units = with_known_units(con, relation, captures, frame)
    findings += clocks.findings + attacher.findings + export_findings + overlaps + of_units
    return Alignment(
        frame,
        {run_id: run.start for run_id, run in placed.items() if run.start},
        attacher.hosts,
        captures,
        relation,
        without_overlaps(_frame(of_status.placements + exported), runs.facts)[0],
        brackets,
        list(dict.fromkeys(findings)),
    )


def _frame(placements: list[Placement]) -> pd.DataFrame:
    rows = [(*each[:-1], *each.timing) for each in placements]
    return pd.DataFrame(rows, columns=[*Placement._fields[:-1], *Timing._fields]).astype(_TYPES)


def _run(run: RunFacts, timezone: str | None) -> Run:
    start = None if math.isnan(run.started_s) else Instant(run.started_s, run.clock_kind)
    start = start and start.settled(0 if math.isnan(run.duration_s) else run.duration_s, timezone)
    interval_s = None if math.isnan(run.collector_interval_s) else run.collector_interval_s
    return Run(run.run_id, run.caption, run.duration_s, start, interval_s)


def _runs_of_logs(
    runs: Runs, live: pd.DataFrame, placed: dict[int, Run]
) -> dict[str, list[Run | None]]:
    kept = dict(zip(zip(live.path, live.execution, strict=True), live.index, strict=True))
    executions = runs.executions[runs.executions.status != "failed"]
    periods = live[live.origin == "period"]
    runs_of_log = defaultdict(list)
    for frame in (executions, periods):
        for key in zip(frame.path, frame.execution, strict=True):
            runs_of_log[key[0]].append(placed.get(kept.get(key, 0)))
    return runs_of_log


def _claims(
    con: DuckDBPyConnection, paths: set[str], runs: Runs, live: pd.DataFrame
) -> tuple[dict[str, Claim], list[Finding]]:
    owners = Owners(runs.executions.path)
    wanted = runs.collector_patterns
    by_rule = claims_of_rules(paths, wanted)
    claims = {path: owners.claim(path) for path in paths} | by_rule
    findings = []
    if any(wanted.values()) and not by_rule:
        message = "No collector's file matches a pattern under `collectors`."
        findings.append(Finding(Code.RULE_UNUSED, "study.yml", message))

    # A period has no log; it takes what lies below the folder of its throughput series.
    periods = live[live.origin == "period"]
    path_of = (
        dict(con.execute("SELECT file_id, path FROM files").fetchall()) if len(periods) else {}
    )
    for name, file_id in zip(periods.path, periods.series_file_id, strict=True):
        folder = posixpath.join(posixpath.dirname(path_of[file_id]), "")
        for path, claim in claims.items():
            if path.startswith(folder) and not (claim.beside and len(claim.logs) == 1):
                claims[path] = Claim([*claim.logs, name], False, claim.host)
    return claims, findings
