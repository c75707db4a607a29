"""Labels: which names are allowed, which values are numbers, and how they sort and read."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from benchbook.errors import BenchbookError
from benchbook.schema.catalog import reserved_names

RESERVED = reserved_names()
# These tell the runs of one configuration apart, so they are no part of it.
PER_RUN = ("repeat", "start")
ABSENT = "unspecified"
"""What a run is called that lacks a label which others have."""

_DIGITS = re.compile(r"([0-9]+)")
_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,15})?")
_FRACTION = re.compile(r"^0\.|\.(?:0[0-9]+|[27]5|[16]25|[38]75)$")
_SIZE = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?([KMGT])(?:i?B)?", re.IGNORECASE)

RawLabels = dict[str, str | None]


def check_names(names: Iterable[str], origin: str) -> None:
    for name in names:
        if name.lower() in RESERVED:
            raise BenchbookError(
                f"the label {name!r} has the name of a column",
                f"Call it something else, such as {name}_label.",
                path=origin,
            )


def inferred_name(wanted: str) -> str:
    """A name that a label may have, for one that nobody chose."""
    name = re.sub(r"\W", "_", wanted)
    if not name.isidentifier():
        return "part"
    return f"{name}_label" if name in RESERVED or name in PER_RUN else name


def natural_key(text: str) -> list[tuple[str, int]]:
    """Sorts `run2` before `run10`."""
    parts = [*_DIGITS.split(text.casefold()), "-1"]
    return [(word, int(number[:30])) for word, number in zip(parts[::2], parts[1::2], strict=True)]


def spell(value: Any) -> str:
    """A label's value as it was written."""
    if pd.isna(value) is True:
        return ABSENT
    if isinstance(value, float | np.floating):
        return repr(float(value)).removesuffix(".0")
    return str(value)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def typed(rows: Sequence[RawLabels], index: pd.Index) -> pd.DataFrame:
    """A column per label: numbers, unless that would change a spelling such as 8.0 or 007."""
    columns = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        texts = pd.Series([row.get(name) or None for row in rows], index=index, dtype="str")
        present = texts.dropna().unique()
        if len(present) == 0:
            continue
        if all(is_number(text) and spell(float(text)) == text for text in present):
            whole = not any("." in text for text in present)
            columns[name] = texts.astype("float64").astype("Int64" if whole else "Float64")
        else:
            columns[name] = texts
    return pd.DataFrame(columns, index=index)


def numbers(labels: pd.DataFrame, name: str) -> pd.Series:
    """A label as numbers; missing where it is absent or no number."""
    if name not in labels:
        return pd.Series(np.nan, index=labels.index)
    return pd.to_numeric(labels[name], errors="coerce").astype("float64")


def amounts(column: pd.Series) -> pd.Series:
    """A label as numbers in its proportions, also if it has sizes such as 600GB and 1.2TB."""
    texts = column.dropna().map(spell)
    if all(map(_SIZE.fullmatch, texts)):
        return texts.map(_bytes_of).astype("float64").reindex(column.index)
    return pd.to_numeric(column, errors="coerce").astype("float64")


def ordered_values(column: pd.Series, order: Sequence[str] = ()) -> list[Any]:
    """The values present: those that `order` lists first, then the rest in natural order."""
    values = list(column.dropna().unique())
    if all(is_number(spell(value)) for value in values) and not _are_versions(values):
        values.sort(key=float)
    elif all(_SIZE.fullmatch(spell(value)) for value in values):
        values.sort(key=_bytes_of)
    else:
        values.sort(key=lambda value: (natural_key(spell(value)), spell(value)))
    place = {text: position for position, text in enumerate(order)}
    return sorted(values, key=lambda value: place.get(spell(value), len(place)))


def _bytes_of(size: str) -> float:
    number, prefix = _SIZE.findall(size)[0]
    return float(number) * float(1024 ** "KMGT".index(prefix.upper()))


def _are_versions(values: list[Any]) -> bool:
    """Dotted numbers that stayed text, such as 10.9 and 10.10, sort part by part."""
    return all(isinstance(value, str) and not _FRACTION.search(value) for value in values)


def ranks(frame: pd.DataFrame, order: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Each value's position in its column's order; an absent one comes first."""
    return pd.DataFrame(
        {
            name: pd.Index(
                ordered_values(column, order.get(str(name), ())), dtype=object
            ).get_indexer(pd.Index(column, dtype=object))
            for name, column in frame.items()
        },
        index=frame.index,
    )


def group_ids(frame: pd.DataFrame, order: Mapping[str, Sequence[str]] | None = None) -> pd.Series:
    """One number per distinct row, rising in sort order. An absent value equals an absent one."""
    if frame.empty:
        return pd.Series(0, index=frame.index)
    _, ids = np.unique(ranks(frame, order or {}).to_numpy(), axis=0, return_inverse=True)
    return pd.Series(ids.ravel(), index=frame.index)


def varying(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns if frame[name].nunique(dropna=False) > 1]


def captions(frame: pd.DataFrame, fallback: str) -> pd.Series:
    """Each row in words, by the columns that tell rows apart: `engine=InnoDB, threads=8`."""
    names = varying(frame)
    texts = []
    for _, *values in frame[names].itertuples():
        row = dict(zip(names, values, strict=True))
        shown = [name for name in names if not pd.isna(row[name])]
        if not set(shown) - {"threads", "rate"}:
            # A run that has no label at all is known by the first that it lacks.
            shown = [name for name in names if name not in ("threads", "rate")][:1] + shown
        texts.append(", ".join(f"{name}={spell(row[name])}" for name in shown) or fallback)
    return pd.Series(texts, index=frame.index, dtype="str")
