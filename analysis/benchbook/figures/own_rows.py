"""Finds the configurations behind the rows of a DataFrame that a user has changed or made."""

from collections.abc import Sequence

import pandas as pd

from benchbook.errors import BenchbookError, listed
from benchbook.runs.labels import spell

_WITHIN_CONFIGURATION = ("plan", "compare_by", "compare_baseline", "metric", "component", "along")


def by_configuration(data: pd.DataFrame, places: pd.DataFrame) -> pd.DataFrame:
    """The rows, indexed by the config_id of the place that has their labels, rate and threads."""
    if not isinstance(data, pd.DataFrame):
        raise BenchbookError(f"`data` is a {type(data).__name__}", "Pass a pandas DataFrame.")
    # As groupby leaves them.
    data = data.reset_index([name for name in data.index.names if name in places])
    keys = [name for name in places.columns if name in data]
    known, given = _spelt(places, keys), _spelt(data, keys)
    if not known[known.isin(given)].is_unique:
        absent = [name for name in places if name not in keys and places[name].nunique(False) > 1]
        raise BenchbookError(
            "a row of `data` fits several configurations", f"Keep the columns {listed(absent, 9)}."
        )
    config_ids = places.index[~known.duplicated()]
    found = known.unique().get_indexer(given)
    if (found < 0).any():
        stray = data[keys].iloc[found.argmin()]
        raise BenchbookError(
            f"no configuration has {', '.join(f'{k}={spell(v)}' for k, v in stray.items())}",
            "Rows of `data` are known by their labels, so change labels in study.yml.",
        )
    return data.set_axis(config_ids[found])


def in_place_of(table: pd.DataFrame, rows: pd.DataFrame) -> tuple[pd.DataFrame, set[str]]:
    """The rows with all of the table's columns, and the numeric columns whose values changed.

    Numbers that the rows lack are missing, and so is an interval whose value changed without it.
    """
    keys = [name for name in _WITHIN_CONFIGURATION if name in table]
    if absent := [name for name in keys if name not in rows and table[name].nunique() > 1]:
        raise BenchbookError(f"`data` has no column {absent[0]!r}", "It tells the rows apart.")
    keys = [name for name in keys if name in rows]
    own, theirs = (_spelt(each.assign(_=each.index), [*keys, "_"]) for each in (table, rows))
    if own.is_unique:
        require_one_each(theirs)
    before = table.set_axis(own)[~own.duplicated()].reindex(theirs).set_axis(rows.index)
    numeric = [name for name in table.columns if table[name].dtype == "float64"]
    filled = before.assign(
        **{name: rows[name] for name in table.columns if name in rows and name not in numeric},
        **{name: numbers_of(rows, name) for name in numeric if name != "rate"},
    )
    # A user's own sum may differ from ours in its last digits.
    differs = (filled[numeric] - before[numeric]).abs() > 1e-9 * before[numeric].abs()
    for name in numeric:
        for end in {f"{name}_low", f"{name}_high"} & set(numeric):
            filled[end] = filled[end].mask((differs[name] & ~differs[end]).to_numpy())
    return filled, {name for name in numeric if differs[name].any()}


def numbers_of(rows: pd.DataFrame, name: str) -> pd.Series:
    try:
        return rows.reindex(columns=[name])[name].astype("float64")
    except (ValueError, TypeError):
        raise BenchbookError(f"the column {name!r} of `data` is not numeric") from None


def require_one_each(keys: pd.Index) -> None:
    if not keys.is_unique:
        raise BenchbookError(
            "`data` has several rows for one configuration", "Filter them, or take their mean."
        )


def _spelt(frame: pd.DataFrame, keys: Sequence[str]) -> pd.Index:
    """A value per row. SQL and merges change a label's type, but not how it is spelt."""
    columns = []
    for name in keys:
        codes, values = pd.factorize(frame[name])
        texts = [*map(spell, values), None]
        columns.append([texts[code] for code in codes])
    rows = list(zip(*columns, strict=True)) if keys else [()] * len(frame)
    return pd.Index(rows, dtype=object, tupleize_cols=False)
