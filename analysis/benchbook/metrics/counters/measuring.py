"""Every counter of every run: which servers count, and which counters are running totals."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.config.model import DATABASE
from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.metrics.counters.recordings import DERIVED_GAUGES, DERIVED_TOTALS, summed_up
from benchbook.metrics.presentation import figure, over
from benchbook.readers.counters import names
from benchbook.runs.facts import RunFacts, rows_of
from benchbook.runs.intervals import throughput_of
from benchbook.samples import counters
from benchbook.samples.counters import Recording
from benchbook.samples.exports import EXPORT, WRITTEN_AS
from benchbook.samples.observations import Observations
from benchbook.samples.windows import define_placements

_OF_TOTALS = ["per_s", "tps", "error", "freedom"]
_OF_GAUGES = ["level", "level_max", "growth_s"]
_COLUMNS = [*_OF_TOTALS, *_OF_GAUGES, "covered_s", "rises", "falls", "counter", "is_whole_run"]
_DERIVED_KINDS = dict.fromkeys(DERIVED_TOTALS, "total") | dict.fromkeys(DERIVED_GAUGES, "gauge")
# A total that falls more often than this is reset by whatever reads it, or is no total.
_MOST_FALLS = 0.25
_SAME_LOAD = 0.25
_LEAST_COVERAGE = 0.5


@dataclass(frozen=True)
class Counters:
    frame: pd.DataFrame
    """By run_id and `key`, the name in lower case: the columns of `summed_up`, with those of a
    total or of a gauge missing."""
    config_id: pd.Series
    """By run_id."""
    exported: pd.DataFrame
    """By run_id: the `quantity` of a series of the writes, with its `per_s` and the run's `tps`."""
    findings: list[Finding]

    @cached_property
    def _wide(self) -> dict[str, pd.DataFrame]:
        return {name: self.frame[name].unstack("key") for name in (*_OF_TOTALS, *_OF_GAUGES)}

    def of(self, column: str, keys: Sequence[str] | None = None) -> pd.DataFrame:
        """Runs by counters."""
        wide = self._wide[column]
        return wide if keys is None else wide.reindex(columns=list(keys))

    def total(self, spellings: Sequence[str]) -> pd.DataFrame:
        """By run, the first of these that moved, or else is there. Each may be a sum: `a+b`."""
        sums = []
        for spelling in spellings:
            parts = {name: self.of(name, spelling.split("+")) for name in _OF_TOTALS}
            figures = {
                "per_s": parts["per_s"].sum(axis="columns", min_count=1),
                "tps": parts["tps"].mean(axis="columns"),
                "error": parts["error"].sum(axis="columns", min_count=1),
                "freedom": parts["freedom"].min(axis="columns"),
            }
            sums.append(pd.DataFrame(figures).dropna(subset="per_s"))
        found = pd.concat(sums).sort_values("per_s", key=lambda rate: rate == 0, kind="stable")
        return found[~found.index.duplicated()].sort_index()

    def gauge(self, column: str, keys: Sequence[str]) -> pd.Series:
        """By run, the first of these that is there."""
        return self.of(column, keys).bfill(axis="columns").iloc[:, 0]


class _Part(NamedTuple):
    source: str
    host: str
    path: str
    table: pd.DataFrame


def measure_counters(observed: Observations) -> Counters:
    placements = observed.alignment.counter_placements
    if placements.empty and not observed.alignment.brackets:
        return Counters(
            _joined({}),
            observed.runs.used.config_id,
            pd.DataFrame(columns=["quantity", "per_s", "tps"]),
            [],
        )
    roles = observed.resources.roles
    with observed.connect() as con:
        observed.alignment.relation.define(con, observed.quantities)
        define_placements(con, placements)
        return _measured(observed, con, roles)


def _measured(
    observed: Observations, con: DuckDBPyConnection, roles: Mapping[int, Mapping[str, str]]
) -> Counters:
    runs = _runs(observed)
    recordings = chain(
        counters.of_loops(con, observed.alignment.counter_placements),
        counters.of_exports(con),
        counters.of_brackets(con, observed.alignment.brackets),
    )
    parts, findings = defaultdict(list), []
    recording: Recording
    for recording in recordings:
        if (run := runs.get(recording.run_id)) is not None:
            table = summed_up(recording, run, throughput_of(con, [run.run_id]).get(run.run_id))
            if isinstance(table, str):
                findings.append(Finding(Code.COUNTERS_UNUSED, recording.path, table, (run.run_id,)))
            else:
                parts[run.run_id].append(_Part(*recording[1:4], table))
    tables = {}
    for run_id, own in parts.items():
        servers = list(_database_servers(own, roles.get(run_id, {}), runs[run_id], findings))
        if servers:
            tables[run_id] = _added_up(servers)
            findings += _doubts(servers, runs[run_id])
    placed: Any
    for placed in observed.alignment.counter_placements.itertuples():
        if placed.doubt and placed.collector != EXPORT and placed.run_id in tables:
            by_clock = placed.placed_by == "wall clock"
            code = Code.CLOCKS_DISAGREE if by_clock else Code.COLLECTOR_TIMING_ASSUMED
            message = f"{placed.path}: {placed.doubt}"
            findings.append(Finding(code, runs[placed.run_id].caption, message, (placed.run_id,)))
    return Counters(
        _joined(tables), observed.runs.used.config_id, _exported(con, runs, roles), findings
    )


def _exported(
    con: DuckDBPyConnection, runs: Mapping[int, RunFacts], roles: Mapping[int, Mapping[str, str]]
) -> pd.DataFrame:
    """Only where one database host has one series of it: else it is unclear whose it is."""
    rates = counters.exported_rates(con, list(WRITTEN_AS.values()))
    counts = [
        run_id in runs and roles.get(run_id, {}).get(host, DATABASE) == DATABASE
        for run_id, host in zip(rates.run_id, rates.host, strict=True)
    ]
    rates = rates[np.array(counts, bool)].drop_duplicates(["run_id", "quantity"], keep=False)
    return rates.assign(tps=[runs[each].tps for each in rates.run_id]).set_index("run_id")


def _joined(tables: Mapping[int, pd.DataFrame]) -> pd.DataFrame:
    if not tables:
        index = pd.MultiIndex.from_arrays([pd.Index([], dtype="int64"), pd.Index([], dtype="str")])
        frame = pd.DataFrame(columns=_COLUMNS, index=index, dtype="float64")
        return frame.rename_axis(["run_id", "key"])
    return _by_kind(pd.concat(tables, names=["run_id", "key"]))


def _runs(observed: Observations) -> dict[int, RunFacts]:
    runs = observed.runs.used
    runs = runs[runs.window_end_s > runs.window_start_s]
    return rows_of(runs.assign(transactions=runs.transactions.fillna(runs.events)))


def _database_servers(
    parts: list[_Part], roles: Mapping[str, str], run: RunFacts, findings: list[Finding]
) -> Iterator[pd.DataFrame]:
    """One table per database host. Where several servers could be the one, the load tells."""
    is_told = all(part.host in roles and part.host for part in parts)
    by_host = defaultdict(list)
    for part in parts:
        if not part.host or roles.get(part.host, DATABASE) == DATABASE:
            by_host[part.host if is_told else ""].append(part)
    for own in by_host.values():
        servers = _servers(own)
        loaded = [each for each in servers if abs(_load(_merged(each), run) - 1) <= _SAME_LOAD]
        if len(servers) == 1 or len(loaded) == 1:
            yield _merged((loaded or servers)[0])
        else:
            message = (
                f"They are of {len(servers)} servers, and it is not clear which one took the load. "
                "Name their hosts with `collectors`, or list the others under `ignore`."
            )
            paths = listed(dict.fromkeys(part.path for part in own), 2)
            findings.append(Finding(Code.COUNTERS_UNUSED, paths, message, (run.run_id,)))


def _servers(parts: list[_Part]) -> list[list[_Part]]:
    """Recordings are of one server unless their hosts differ, or the totals that they share."""

    def is_other(one: _Part, other: _Part) -> bool:
        if one.source == other.source and one.host and other.host and one.host != other.host:
            return True
        if one.path == other.path:
            return False
        rates = pd.concat([one.table.per_s, other.table.per_s], axis="columns").dropna()
        is_total = [names.declared_kind(key) == "total" for key in rates.index]
        rates = rates[np.array(is_total, bool) & (rates.max(axis="columns") > 5)]
        return bool((rates.min(axis="columns") / rates.max(axis="columns")).median() < 0.6)

    servers: list[list[_Part]] = []
    for part in parts:
        same = next((each for each in servers if not any(is_other(part, p) for p in each)), None)
        if same is None:
            servers.append([part])
        else:
            same.append(part)
    return servers


def _merged(parts: list[_Part]) -> pd.DataFrame:
    """Each counter from the recording that has most of the window, and a loop before brackets."""
    rows = pd.concat([part.table for part in parts])
    if len(parts) > 1:
        rows = rows.sort_values(
            ["is_whole_run", "covered_s"], ascending=[True, False], kind="stable"
        )
    return rows[~rows.index.duplicated()]


def _load(table: pd.DataFrame, run: RunFacts) -> float:
    """How much work the server counted for each unit that sysbench did, if that can be told."""
    per_txn = over(table.per_s, table.tps)
    if per_txn.get("questions", math.nan) >= 0 and run.qps > 0:
        return float(per_txn["questions"] * run.tps / run.qps)
    # Not every test commits.
    return float(per_txn["com_commit"]) if per_txn.get("com_commit", 0) > 0 else math.nan


def _added_up(servers: list[pd.DataFrame]) -> pd.DataFrame:
    """Totals are summed over the hosts, like the disks' bytes. A gauge is that of the highest."""
    if len(servers) == 1:
        return servers[0]
    groups = pd.concat(servers).groupby(level=0)
    table = groups.max()
    summed = ["per_s", "error", "growth_s"]
    table[summed] = groups[summed].sum(min_count=len(servers))
    return table


def _doubts(servers: list[pd.DataFrame], run: RunFacts) -> Iterator[Finding]:
    if any(each.is_session.any() for each in servers):
        message = "It is a session's status, so only the engines' counters are used. Add GLOBAL."
        yield Finding(Code.COUNTERS_DISAGREE, run.caption, message, (run.run_id,))
    if len(servers) == 1 and abs((load := _load(servers[0], run)) - 1) > _SAME_LOAD:
        message = (
            f"The server counted {figure(load)} times the statements or commits that sysbench did."
        )
        yield Finding(Code.COUNTERS_DISAGREE, run.caption, message, (run.run_id,))
    covered = min(each.covered_s.max() for each in servers) / (
        run.window_end_s - run.window_start_s
    )
    if covered < _LEAST_COVERAGE:
        message = f"The server's counters cover {covered:.0%} of the window."
        yield Finding(Code.COLLECTOR_SHORT, run.caption, message, (run.run_id,))


def _by_kind(frame: pd.DataFrame) -> pd.DataFrame:
    """An undeclared counter is a total if it never falls, and left out if it never moves."""
    moves = frame[["rises", "falls"]].groupby("key").sum()
    by_behaviour = pd.Series(np.where(moves.falls > 0, "gauge", "total"), moves.index)
    declared = moves.index.to_series().map(
        lambda k: _DERIVED_KINDS.get(k) or names.declared_kind(k)
    )
    kinds = declared.fillna(by_behaviour.where(moves.any(axis="columns")))
    kind = kinds.reindex(frame.index.get_level_values("key")).to_numpy()
    is_erratic = (frame.falls > _MOST_FALLS * (frame.rises + frame.falls)) & (frame.falls > 2)
    frame.loc[(kind != "total") | is_erratic, _OF_TOTALS] = math.nan
    frame.loc[kind != "gauge", _OF_GAUGES] = math.nan
    return frame.dropna(subset=["per_s", "level", "growth_s"], how="all")
