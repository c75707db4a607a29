"""The server's counters during each run, from its own captures and from exports."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.readers.counters import names
from benchbook.readers.counters.snapshots import Changes
from benchbook.runs.intervals import arrays_by_key, columns_of
from benchbook.samples.brackets import Bracket
from benchbook.samples.exports import EXPORT, IS_COUNTER
from benchbook.samples.quantities.vocabulary import host_in
from benchbook.samples.windows import placed
from benchbook.stats import Floats
from benchbook.tools import STATUS


class Recording(NamedTuple):
    """Snapshots of one server in one run."""

    run_id: int
    source: str
    host: str
    path: str
    t_s: Floats | None
    """On the run's clock. None for one snapshot before the run and one after it."""
    columns: Mapping[str, Floats]
    """By name as printed, a value per snapshot."""


def of_loops(con: DuckDBPyConnection, placements: pd.DataFrame) -> Iterator[Recording]:
    """Needs `timed_reports` and `windows`."""
    duration_s = dict(con.execute("SELECT run_id, duration_s FROM windows").fetchall())
    own = placements[(placements.collector == STATUS) & placements.run_id.isin(duration_s)]
    key: Any
    for key, rows in own.groupby(["file_id", "capture"]):
        counters = changes_of(con, key)
        query = f"SELECT report, position FROM timed_reports WHERE {_is(key)} ORDER BY report"
        reports, positions = (np.append(0, column) for column in columns_of(con, query))
        row: Any
        for row in rows.itertuples():
            t_s = positions * row.scale - row.shift
            near = (t_s >= -row.interval_s) & (t_s <= duration_s[row.run_id] + row.interval_s)
            columns = {name: each.at(reports[near]) for name, each in counters.items()}
            host = "" if pd.isna(row.host) else row.host
            yield Recording(row.run_id, STATUS, host, row.path, t_s[near], columns)


def of_brackets(con: DuckDBPyConnection, brackets: Iterable[Bracket]) -> Iterator[Recording]:
    """Files can be named and copied in any order, so the totals tell which snapshot came first."""
    for bracket in brackets:
        one, other = (
            {name: each.at(np.array([report])) for name, each in changes_of(con, key).items()}
            for key, report in bracket.snapshots
        )
        columns = {name: np.append(one[name], other[name]) for name in one if name in other}
        totals = [each for name, each in columns.items() if names.declared_kind(name) == "total"]
        is_reversed = np.nansum([np.sign(after - before) for before, after in totals]) < 0
        if is_reversed and bracket.is_unordered:
            columns = {name: each[::-1] for name, each in columns.items()}
        yield Recording(bracket.run_id, STATUS, bracket.host, bracket.path, None, columns)


def of_exports(con: DuckDBPyConnection) -> Iterator[Recording]:
    """Needs `placements`. The series of one server that were scraped together are one recording."""
    described = con.execute(f"""
        SELECT file_id, series, path, metric, labels FROM series JOIN files USING (file_id)
        WHERE {IS_COUNTER} ORDER BY ALL
    """).fetchall()
    tracks: dict[tuple[Any, ...], int] = {}
    members, paths = [], {}
    for file_id, series, path, metric, text in described:
        labels = json.loads(text)
        if name := names.of_metric(metric, labels):
            server = host_in(labels) or "", labels.get("service_name") or labels.get("instance", "")
            scrape = labels.get("job", ""), metric.startswith(names.METRIC_PREFIXES[0])
            track = tracks.setdefault((*server, *scrape, name), len(tracks))
            members.append((file_id, series, track))
            paths[server] = path
    if not members:
        return
    con.register("counter_tracks", pd.DataFrame(members, columns=["file_id", "series", "track"]))
    points = """(
        SELECT file_id, 0 AS capture, '' AS host, epoch(clock) AS position, 0::DOUBLE AS length_s,
               track, value
        FROM series_samples JOIN counter_tracks USING (file_id, series) WHERE value IS NOT NULL)"""
    query = f"SELECT run_id * {len(tracks)} + track, t_s, value FROM {placed(points)}"
    about = list(tracks)
    recordings: dict[tuple[Any, ...], dict[str, tuple[Floats, Floats]]] = defaultdict(dict)
    for key, (t_s, values) in arrays_by_key(con, query).items():
        run_id, track = divmod(key, len(tracks))
        *scraped, name = about[track]
        recordings[run_id, *scraped][name] = t_s, values
    for (run_id, host, service, *_), series in recordings.items():
        t_s = np.unique(np.concatenate([times for times, _ in series.values()]))
        columns = {name: _on_grid(t_s, *each) for name, each in series.items()}
        yield Recording(run_id, EXPORT, host, f"{paths[host, service]} {service}", t_s, columns)


def _on_grid(grid: Floats, t_s: Floats, values: Floats) -> Floats:
    column = np.full(len(grid), np.nan)
    column[grid.searchsorted(t_s)] = values
    return column


def _is(key: tuple[int, int]) -> str:
    return f"file_id = {key[0]:d} AND capture = {key[1]:d}"


def changes_of(
    con: DuckDBPyConnection, key: tuple[int, int], only: Sequence[str] = ()
) -> dict[str, Changes]:
    """The counters of one capture, or those with these names in lower case."""
    wanted = f"AND lower(name) IN {tuple(only)}" if only else ""
    table = con.sql(f"SELECT name, report, value FROM counter_values WHERE {_is(key)} {wanted}")
    name, *numbers = table.to_arrow_table().columns
    coded = name.combine_chunks().dictionary_encode()
    codes, reports, values = coded.indices.to_numpy(), *(each.to_numpy() for each in numbers)
    parts = np.split(np.lexsort((reports, codes)), np.bincount(codes).cumsum())
    found = zip(coded.dictionary.to_pylist(), parts, strict=False)
    return {name: Changes(reports[rows], values[rows]) for name, rows in found}


def exported_rates(con: DuckDBPyConnection, quantities: Sequence[str]) -> pd.DataFrame:
    """The window's mean `per_s` of these quantities, by run_id, host, subject and quantity."""
    points = f"(FROM exported WHERE quantity IN {tuple(quantities)})"
    return con.execute(f"""
        SELECT run_id, host, subject, quantity, sum(value * weight_s) / sum(weight_s) AS per_s
        FROM {placed(points)} WHERE weight_s > 0 GROUP BY ALL
    """).df()
