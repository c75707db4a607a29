"""A server's counters as the columns of a CSV file, with a row per snapshot."""

from collections.abc import Sequence

import numpy as np

from benchbook.readers.counters import names, printed
from benchbook.readers.counters.snapshots import Changes
from benchbook.readers.spreadsheet import Row

MOST_AS_SERIES = 20
"""Someone chose so few columns, so they stay time series as well. More are a server's dump."""


def counters_in(header: Row, rows: Sequence[Row]) -> dict[str, Changes]:
    """None unless the columns after the time are named as counters, and hold running totals."""
    named = header.cells[1:]
    if 2 * sum(map(names.is_counter, named)) <= len(named):
        return {}
    columns = zip(named, zip(*(row.cells[1:] for row in rows), strict=True), strict=True)
    counters = {names.as_printed(name): Changes.of(_numbers(cells)) for name, cells in columns}
    totals = [each for name, each in counters.items() if names.declared_kind(name) == "total"]
    steps = np.concatenate([np.empty(0), *(np.diff(each.values) for each in totals)])
    # A script may have turned them into rates already.
    if (steps < 0).sum() > 0.3 * len(steps) or (totals and not len(steps)):
        return {}
    return {name: each for name, each in counters.items() if len(each.reports)}


def _numbers(cells: Sequence[str]) -> np.ndarray:
    try:
        values = np.array(cells, np.float64)
    except ValueError:
        values = np.array([printed.number(cell) for cell in cells], np.float64)
    return np.where(np.isfinite(values), values, np.nan)
