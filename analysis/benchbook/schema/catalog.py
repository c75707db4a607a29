"""The analysis tables and their columns. Output, the data package and the docs follow from this."""

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import yaml

from benchbook.errors import BenchbookError, suggest


class TableSpec(NamedTuple):
    description: str
    labelled: bool
    """Whether a column per label comes first."""
    columns: dict[str, str]
    """What each column holds, in order."""


@cache
def tables() -> dict[str, TableSpec]:
    meanings: dict[str, str] = {}
    specs = {}
    for document in _documents():
        for name, entry in document.items():
            if name != "types":
                # A column without text means what it meant in an earlier table.
                columns = {key: text or meanings[key] for key, text in entry["columns"].items()}
                meanings = columns | meanings
                specs[name] = TableSpec(entry["description"], entry.get("labelled", True), columns)
    return specs


def require_table(name: str) -> None:
    if name not in tables():
        raise BenchbookError(f"there is no table {name!r}", suggest(name, tables()))


def reserved_names() -> frozenset[str]:
    """The columns that stand beside labels, whose names a label may therefore not take."""
    return frozenset(name for spec in tables().values() if spec.labelled for name in spec.columns)


@cache
def dtype_of(column: str) -> str:
    """The pandas type of a column, the same in every study and when the table is empty."""
    declared = (item for document in _documents() for item in document.get("types", {}).items())
    return next((dtype for dtype, columns in declared if column in columns), "float64")


@cache
def _documents() -> list[dict[str, Any]]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    found = [each for each in files(__package__).iterdir() if each.name.endswith(".yml")]
    found.sort(key=lambda each: (each.name != "tables.yml", each.name))
    return [yaml.load(each.read_text("utf-8"), loader) for each in found]
