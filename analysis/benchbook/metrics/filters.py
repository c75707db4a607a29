"""Picks a table's rows by label or column."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import pandas as pd

from benchbook.errors import BenchbookError, suggest
from benchbook.runs.labels import ordered_values, spell
from benchbook.schema import catalog


def filtered(
    table: pd.DataFrame, filters: Mapping[str, Any], results: Collection[str] = ()
) -> pd.DataFrame:
    """The rows that have the value, or one of the values, in each column. None means absent.

    Values match as they are spelt, so 8 finds "8". A value that no row has is an error, since an
    empty table would pass for an answer; except in the columns named as `results`.
    """
    keep = pd.Series(True, table.index).to_numpy(copy=True)
    for name, wanted in filters.items():
        if name not in table:
            raise BenchbookError(f"there is no label or column {name!r}", suggest(name, table))
        several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        values = list(wanted) if several else [wanted]
        known = {spell(value): value for value in ordered_values(table[name])}
        texts = [spell(value) for value in values if value is not None]
        if name not in results and known and (unknown := set(texts) - known.keys()):
            text = min(unknown)
            raise BenchbookError(f"no row has {name}={text}", suggest(text, known))
        found = table[name].isin([known[text] for text in texts if text in known])
        keep &= (found | (table[name].isna() & (len(texts) < len(values)))).to_numpy(dtype=bool)
    return table[keep]


def filtered_table(name: str, table: pd.DataFrame, filters: Mapping[str, Any]) -> pd.DataFrame:
    """The same for a table of the catalog, whose results follow its labels."""
    results = table.columns[-len(catalog.tables()[name].columns) :]
    return filtered(table, filters, set(results) - {"threads"})
