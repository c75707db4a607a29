"""Tells the loops of server counters from snapshots that were taken before and after a run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.runs.ownership import Claim
from benchbook.samples.captures import Capture
from benchbook.samples.placement import Run

Snapshot = tuple[tuple[int, int], int]
"""A capture, as its file_id and number, and a report of it."""


class Bracket(NamedTuple):
    run_id: int
    host: str
    path: str
    snapshots: tuple[Snapshot, Snapshot]
    is_unordered: bool
    """They lie in two files."""


def set_brackets_apart(
    con: DuckDBPyConnection,
    captures: Sequence[Capture],
    claims: Mapping[str, Claim],
    runs_of_log: Mapping[str, Sequence[Run | None]],
) -> tuple[list[Capture], list[Bracket], list[Finding]]:
    """The captures that are left to be placed in time, the brackets, and what is neither."""
    timed, brackets, unpaired = [], [], []
    singles = defaultdict(list)
    for capture in captures:
        claim = claims[capture.path]
        runs = [run for log in claim.logs for run in runs_of_log.get(log, ())]
        is_own = claim.beside and len(claim.logs) == 1
        host, key = claim.host or capture.host or "", (capture.file_id, capture.capture)
        # A script that appends its runs to one log prints the status around or between them.
        steps = list(pairwise(range(capture.reports + 1)))
        around = steps if len(steps) == len(runs) else steps[::2]
        if is_own and len(steps) in (len(runs), 2 * len(runs) - 1):
            brackets += [
                Bracket(run.run_id, host, capture.path, ((key, before), (key, after)), False)
                for run, (before, after) in zip(runs, around, strict=True)
                if run
            ]
        elif len(steps) > 1:
            timed.append(capture)
        elif is_own and len(runs) == 1 and runs[0]:
            singles[runs[0].run_id, host, _first_name(con, key)].append((capture.path, (key, 0)))
        elif any(runs):
            unpaired.append(capture.path)
    for (run_id, host, _), found in singles.items():
        paths, snapshots = zip(*found, strict=True)
        if len(found) == 2:
            brackets.append(Bracket(run_id, host, " and ".join(paths), snapshots, True))
        else:
            unpaired += paths
    message = "It takes two snapshots, before and after one run, or a loop to give a rate."
    findings = [Finding(Code.COUNTERS_UNUSED, listed(sorted(unpaired), 1), message)]
    return timed, brackets, findings if unpaired else []


def _first_name(con: DuckDBPyConnection, key: tuple[int, int]) -> str:
    """It tells the results of different statements apart."""
    query = "SELECT min(name) FROM counter_values WHERE file_id = ? AND capture = ?"
    return str(con.execute(query, key).fetchall()[0][0])
