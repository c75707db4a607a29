"""A server's counters at successive times, as the rows of a capture."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from benchbook.readers.buffers import Floats, Ints
from benchbook.readers.clocks import Stamps
from benchbook.readers.collectors.tables import CAPTURES, REPORTS
from benchbook.readers.source import Rows, Source
from benchbook.schema.stored import Column, Table
from benchbook.tools import STATUS

COUNTER_VALUES = Table(
    "counter_values",
    "One row per server counter and snapshot in which it differs from the snapshot before",
    (
        Column("capture", "INTEGER", "Position of the capture in its file, from 1"),
        Column("report", "INTEGER", "The snapshot, from 0; `reports` has its time"),
        Column("name", "VARCHAR", "As the server prints it"),
        Column("value", "DOUBLE", "A running total or a level; missing where a snapshot lacks it"),
    ),
)
TABLES = (CAPTURES, REPORTS, COUNTER_VALUES)


class Changes(NamedTuple):
    """One counter, which keeps each value until the next."""

    reports: Ints
    values: Floats

    @classmethod
    def of(cls, values: Floats) -> "Changes":
        before = np.append(np.nan, values[:-1])
        reports = np.flatnonzero((values != before) & ~(np.isnan(values) & np.isnan(before)))
        return cls(reports, values[reports])

    def at(self, reports: Ints) -> Floats:
        values: Floats = np.append(np.nan, self.values)[self.reports.searchsorted(reports, "right")]
        return values


def rows_of(
    source: Source,
    host: str | None,
    lines: Sequence[int],
    stamps: Stamps,
    counters: Mapping[str, Changes],
) -> Iterator[Rows]:
    """The first snapshot is report 0: like a collector's, it tells of the time since the start."""
    capture = source.next_capture()
    about = {"capture": capture, "line": lines[0], "host": host, "excerpt": False}
    about |= {"reports": len(lines) - 1, "clock_kind": stamps.kind, "tool": STATUS}
    yield Rows(CAPTURES, CAPTURES.of_records([about]))
    numbers = np.arange(len(lines))
    reports = {"capture": np.full(len(lines), capture), "report": numbers, "line": np.array(lines)}
    reports |= {"since_boot": numbers == 0, "clock": stamps.clock}
    yield Rows(REPORTS, REPORTS.of_columns(reports))
    names, changes = list(counters), list(counters.values())
    name_of_row = np.repeat(np.arange(len(names)), [len(each.reports) for each in changes])
    columns = {
        "capture": np.full(len(name_of_row), capture),
        "report": np.concatenate([each.reports for each in changes]),
        "name": pa.array(names).take(name_of_row),
        "value": np.concatenate([each.values for each in changes]),
    }
    yield Rows(COUNTER_VALUES, COUNTER_VALUES.of_columns(columns))
