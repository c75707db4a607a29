"""The runs' interval rows: as a view in DuckDB, and as arrays."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from benchbook.stats import Floats

RUNS_AT_ONCE = 1500


class Throughput(NamedTuple):
    t_s: Floats
    length_s: Floats
    tps: Floats
    qps: Floats
    interval_s: float
    """The usual length."""


def register_intervals(
    con: DuckDBPyConnection, runs: pd.DataFrame, periods: pa.Table, sums: pa.Table
) -> None:
    """Creates the view `run_intervals`: those of logs, periods and parallel clients, by run_id."""
    con.register("run_keys", runs[["file_id", "execution", "origin", "is_sum"]].reset_index())
    con.register("period_intervals", periods)
    con.register("summed_intervals", sums)
    con.execute("""
        CREATE OR REPLACE TEMP VIEW run_intervals AS
        SELECT run_id, intervals.* EXCLUDE (file_id, execution)
        FROM run_keys JOIN intervals USING (file_id, execution) WHERE NOT is_sum
        UNION ALL BY NAME
        SELECT run_id, period_intervals.* EXCLUDE (execution)
        FROM run_keys JOIN period_intervals USING (execution) WHERE origin = 'period'
        UNION ALL BY NAME
        SELECT summed_intervals.* FROM run_keys JOIN summed_intervals USING (run_id)
    """)


def in_chunks(run_ids: Sequence[int]) -> Iterator[Sequence[int]]:
    """So many runs at a time that memory does not grow with the study."""
    for start in range(0, len(run_ids), RUNS_AT_ONCE):
        yield run_ids[start : start + RUNS_AT_ONCE]


def throughput_of(con: DuckDBPyConnection, run_ids: Sequence[int]) -> dict[int, Throughput]:
    """The known per-interval throughput of runs whose ids are near each other."""
    arrays = arrays_by_key(
        con,
        f"""SELECT run_id, t_s, length_s, tps, qps FROM run_intervals
            WHERE run_id BETWEEN {min(run_ids):d} AND {max(run_ids):d} AND tps IS NOT NULL
              AND length_s > 0""",
    )
    return {
        run_id: Throughput(t_s, length_s, tps, qps, float(np.sort(length_s)[len(length_s) // 2]))
        for run_id, (t_s, length_s, tps, qps) in arrays.items()
    }


def arrays_by_key(con: DuckDBPyConnection, query: str) -> dict[int, list[NDArray[Any]]]:
    """The other columns of a result, split by its first and in the order of its second."""
    keys, *rest = columns_of(con, query)
    # Rows come nearly in order, which NumPy's stable sort profits from and DuckDB's does not.
    order = keys.argsort(kind="stable")
    if ((np.diff(rest[0][order]) < 0) & (np.diff(keys[order]) == 0)).any():
        order = np.lexsort((rest[0], keys))
    keys, columns = keys[order], [column[order].astype("float64", copy=False) for column in rest]
    edges = [0, *(np.flatnonzero(np.diff(keys)) + 1), len(keys)] if len(keys) else []
    return {
        int(keys[start]): [column[start:end] for column in columns]
        for start, end in pairwise(edges)
    }


def columns_of(con: DuckDBPyConnection, query: str) -> list[NDArray[Any]]:
    """A result's numeric columns, with NaN for what is missing."""
    return [column.to_numpy() for column in con.sql(query).to_arrow_table().columns]
