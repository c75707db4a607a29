"""Cuts monitoring exports to the runs, by wall clock."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from benchbook import tools
from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.readers.counters.names import METRIC_PREFIXES
from benchbook.runs.clock import Instant
from benchbook.runs.ownership import Claim
from benchbook.samples.hosts import UNNAMED
from benchbook.samples.placement import Placement, Run, lead_by_clock, overlaps, why_no_clock
from benchbook.samples.relation import EXPORTED
from benchbook.samples.timing import FIT, Evidence, Timing, infer_timing

(EXPORT,) = tools.with_role(tools.Role.EXPORT)
"""What the tables call any export in `collector`."""
IS_COUNTER = (
    f"regexp_matches(metric, '^({'|'.join(METRIC_PREFIXES)})') AND kind <> '{tools.STATUS}'"
)
"""Of `series` and `files`. Those that a status loop gave are in its capture too."""
WRITTEN_AS = {
    "redo": "redo_write_kib_s",
    "binlog": "binlog_write_kib_s",
    "wal": "rocksdb_wal_kib_s",
    "flush": "rocksdb_flush_kib_s",
    "compaction": "rocksdb_compaction_write_kib_s",
}
"""The quantities of panels and other series, by the component of the writes that each is."""


class Export(NamedTuple):
    file_id: int
    path: str
    start: Instant
    span_s: float
    step_s: float
    hosts: list[str]


def read_exports(con: DuckDBPyConnection) -> list[Export]:
    """The files with series about disks and hosts. Needs `exported`."""
    rows = con.execute(f"""
        SELECT file_id, path, min(position - length_s), any_value(clock_kind), max(position),
               median(length_s), coalesce(list(DISTINCT host) FILTER (host IS NOT NULL), [])
        FROM exported JOIN files USING (file_id) WHERE quantity IN {EXPORTED}
        GROUP BY ALL ORDER BY path
    """).fetchall()
    return [
        Export(file_id, path, Instant(start_s, kind), end_s - start_s, step_s, hosts)
        for file_id, path, start_s, kind, end_s, step_s, hosts in rows
    ]


def read_counter_exports(con: DuckDBPyConnection) -> list[Export]:
    """The files with a server's counters, or with any series that is not of a disk or host."""
    rows = con.execute(f"""
        WITH extents AS (
            SELECT file_id, clock_kind, epoch(min(clock)) AS first_s, epoch(max(clock)) AS last_s,
                   (last_s - first_s) / nullif(count(*) - 1, 0) AS step_s
            FROM series JOIN files USING (file_id) JOIN series_samples USING (file_id, series)
            WHERE {IS_COUNTER} GROUP BY file_id, series, clock_kind
            UNION ALL
            SELECT file_id, clock_kind, min(position - length_s), max(position), median(length_s)
            FROM exported WHERE coalesce(quantity, '') NOT IN {EXPORTED} GROUP BY ALL
        )
        SELECT file_id, path, min(first_s), any_value(clock_kind), max(last_s), median(step_s)
        FROM extents JOIN files USING (file_id) WHERE step_s > 0 GROUP BY ALL ORDER BY path
    """).fetchall()
    return [
        Export(file_id, path, Instant(start_s, kind), end_s - start_s, step_s, [])
        for file_id, path, start_s, kind, end_s, step_s in rows
    ]


def place_exports(
    exports: Sequence[Export],
    claims: Mapping[str, Claim],
    runs_of_log: Mapping[str, Sequence[Run | None]],
    timezone: str | None,
) -> tuple[list[Placement], list[Finding]]:
    """The files that the same logs claim are one export, whose series merge."""
    bundles = defaultdict(list)
    for export in exports:
        claim = claims[export.path]
        folder = posixpath.dirname(export.path)
        bundles[tuple(claim.logs), claim.beside, folder, export.start.kind].append(export)
    placements: list[Placement] = []
    findings = []
    for (logs, beside, _, kind), files in bundles.items():
        runs = [run for log in logs for run in runs_of_log.get(log, ())]
        start = Instant(min(each.start.seconds for each in files), kind)
        span_s = max(each.start.seconds + each.span_s for each in files) - start.seconds
        step_s = min(each.step_s for each in files)
        unclocked, before = [], len(placements)
        for run in filter(None, runs):
            if (lead_s := lead_by_clock(run, start, timezone)) is not None:
                timing = Timing(step_s, lead_s, "wall clock")
            elif beside and len(runs) == 1 and span_s <= FIT[1] * run.duration_s + 2 * step_s:
                evidence = Evidence(round(span_s / step_s), run.duration_s, None, ())
                timing = infer_timing(evidence, step_s, None)
            else:
                unclocked.append(run)
                continue
            shift = start.seconds + timing.lead_s
            placements += [
                Placement(
                    run.run_id, EXPORT, None, path, file_id, 0, True, 1, shift, span_s, timing
                )
                for file_id, path, began, length_s, *_ in files
                if overlaps(run, shift - began.seconds, length_s)
            ]
        about = listed((each.path for each in files), 1)
        if unclocked:
            message = (
                f"It spans {span_s:.0f} s and cannot be cut to "
                f"{listed((run.caption for run in unclocked), 1)}: "
                f"{why_no_clock(unclocked[0], start, timezone)}."
            )
            run_ids = tuple(run.run_id for run in unclocked)
            findings.append(Finding(Code.COLLECTOR_UNPLACED, about, message, run_ids))
        elif any(runs) and len(placements) == before:
            message = (
                f"It begins at {start}, and no run falls in its {span_s:.0f} s. Check `timezone`."
            )
            findings.append(Finding(Code.COLLECTOR_UNUSED, about, message))
    return _with_hosts(placements, exports), findings


def _with_hosts(placements: list[Placement], exports: Sequence[Export]) -> list[Placement]:
    """A series that names no host goes with the run's only one; among several it has no place."""
    of_file, of_run = {each.file_id: each.hosts for each in exports}, defaultdict(set)
    for each in placements:
        of_run[each.run_id].update(of_file[each.file_id])
    return [
        each._replace(host=min(hosts, default=UNNAMED) if len(hosts) < 2 else None)
        for each in placements
        for hosts in [of_run[each.run_id]]
    ]
