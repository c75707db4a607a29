"""Tables that only sum up the others, as a pivot or the sheet behind a chart does."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean, median

from benchbook.numerals import rounding_of
from benchbook.sheets.labels import spelling
from benchbook.sheets.rows import ResultRow


def summaries_among(tables: Mapping[str, list[ResultRow]]) -> list[str]:
    """The names of the tables whose every figure follows from the rest, to its last digit."""
    kept = dict(tables)
    for name, rows in reversed(list(tables.items())):
        others = {other: each for other, each in kept.items() if other != name}
        # Two sides may be alike, and one row may agree by chance.
        is_twin = any(list(map(_figures, rows)) == list(map(_figures, e)) for e in others.values())
        if len(rows) > 1 and not is_twin and _follow(rows, others):
            del kept[name]
    return [name for name in tables if name not in kept]


def _follow(rows: list[ResultRow], others: Mapping[str, list[ResultRow]]) -> bool:
    repeats = defaultdict(list)
    for name, row in ((name, row) for name, each in others.items() for row in each):
        for metric, value in row.values.items():
            repeats[_described(row) | {spelling(name)}, row.threads, metric].append(value)
    return not any(row.bounds for row in rows) and all(
        any(
            abs(centre(values) - value) <= rounding_of(value)
            for (described, threads, _), values in repeats.items()
            if threads == row.threads and _described(row) <= described
            for centre in (fmean, median)
        )
        for row in rows
        for value in row.values.values()
    )


def _described(row: ResultRow) -> frozenset[str]:
    return frozenset(spelling(text) for key, text in row.labels.items() if text and key != "repeat")


def _figures(row: ResultRow) -> list[float]:
    return list(row.values.values())
