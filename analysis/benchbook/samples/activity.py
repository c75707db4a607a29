"""The collectors' series that may follow the load, and so show where a run lies in them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.runs.intervals import columns_of
from benchbook.samples.captures import Capture
from benchbook.stats import Floats

_OF_DISKS = ("write_kib_s", "read_kib_s")
_SERIES = (*_OF_DISKS, "context_switches_s", "cpu_user_pct + cpu_system_pct")


@dataclass(frozen=True)
class Activity:
    """One capture's series, with a value per report. Writes come first, and mostly suffice."""

    of_all: Callable[[str], Floats]
    own: slice

    def __iter__(self) -> Iterator[Floats]:
        return (self.of_all(name)[self.own] for name in _SERIES)


def activity_of(con: DuckDBPyConnection, captures: Sequence[Capture]) -> dict[int, Activity]:
    """By capture. A series is fetched for all of them when the first one needs it."""
    # All captures lie end to end, and each value is put in its place, which spares DuckDB a sort.
    edges = np.cumsum([0, *(each.reports for each in captures)])
    keys = [(each.file_id, each.capture, each.reports) for each in captures]
    wanted = pd.DataFrame(keys, columns=["file_id", "capture", "last"]).assign(start=edges[:-1])

    @cache
    def series(name: str) -> Floats:
        con.register("wanted", wanted)
        totals = np.full(edges[-1], math.nan)
        for table in ("reports", "disk_samples") if name in _OF_DISKS else ("reports",):
            places, values = columns_of(
                con,
                f"""SELECT start + report - 1, {name} FROM {table}
                    JOIN wanted USING (file_id, capture)
                    WHERE report BETWEEN 1 AND last AND {name} IS NOT NULL""",
            )
            totals[places] = np.bincount(places, values)[places]
        # A counter glitch would outweigh everything else in a correlation.
        totals[totals >= 1e10] = math.nan
        return totals

    return {
        each.key: Activity(series, slice(*bounds))
        for each, bounds in zip(captures, pairwise(edges), strict=True)
    }
