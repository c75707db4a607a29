"""A CSV's cells to numbers. Grafana picks a unit's prefix for each cell: 980 kB/s, 1.02 MB/s."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchbook import numerals
from benchbook.numerals import Mark
from benchbook.readers.source import Source
from benchbook.units import Unit, unit_of

_GAP = re.compile(r"|-+|–|null|undefined|nan|none|#?n/?a|no data|[-+]?(?:inf|infinity|∞)", re.I)
_OTHER_UNIT = re.compile(r"[^\d\s.,:;+-]{1,12}")


class Column(NamedTuple):
    values: NDArray[np.float64]
    unit: str | None
    unread: list[int]
    """Positions of the cells that are neither a value in the column's unit nor a gap."""


def is_gap(cell: str) -> bool:
    return bool(_GAP.fullmatch(cell))


def split(cell: str) -> tuple[str, Unit] | None:
    """A unit that is not known stands for itself."""
    numeral, suffix = numerals.split_numeral(cell) or (None, "")
    unit = unit_of(suffix) or (Unit(suffix) if _OTHER_UNIT.fullmatch(suffix) else None)
    return (numeral, unit) if numeral and unit else None


def decimal_mark(
    cells: Iterable[tuple[int, str]], source: Source, usual: Mark | None
) -> Mark | None:
    """The decimal mark of all a file's cells, which come with their lines."""
    marked = {cell: line for line, cell in cells if "." in cell or "," in cell}
    found = [(line, parts[0]) for cell, line in marked.items() if (parts := split(cell))]
    depended, source.depends_on_options = source.depends_on_options, True
    mark = numerals.settle_mark(found, source.options.decimal, usual)
    other: Mark = "comma" if mark == "point" else "point"
    source.depends_on_options = depended or (
        bool(found) and numerals.settle_mark(found, other) != mark
    )
    return mark


def column(cells: Sequence[str], mark: Mark | None) -> Column:
    counts = Counter(cells)
    read: dict[str, tuple[float, str]] = {}
    votes: Counter[str] = Counter()
    for cell, count in counts.items():
        if parts := split(cell):
            numeral, unit = parts
            read[cell] = (numerals.to_number(numeral, mark) * unit.factor, unit.base)
            # Zero is zero in any unit, so it is often written without one.
            votes[unit.base] += count if unit.base or read[cell][0] else 0
    base = max(votes, key=votes.__getitem__, default="")
    values = {cell: value for cell, (value, unit) in read.items() if unit == base or not value}
    bad = {cell for cell in counts if cell not in values and not is_gap(cell)}
    return Column(
        np.array([values.get(cell, math.nan) for cell in cells], np.float64),
        base or None,
        [at for at, cell in enumerate(cells) if cell in bad],
    )
