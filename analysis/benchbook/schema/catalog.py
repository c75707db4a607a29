"""The analysis tables and their columns, as the .yml files beside this one declare them.

Output, headings, comparisons, the data package and the docs all follow from this. A column is
declared where it first stands, by what it means or by a mapping with `means` and the fields of
`Column`. In a later table it keeps those fields, and its meaning unless it is given another.
"""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

import yaml

from benchbook.errors import BenchbookError, suggest

PREFIX = "benchbook_"
"""Before the name of a column that gives way to a label."""

_DTYPES = {"number": "float64", "integer": "Int64", "boolean": "boolean", "text": "str"}


class Column(NamedTuple):
    type: Literal["number", "integer", "boolean", "text"] = "number"
    heading: str | None = None
    """If its name will not do. {tps}, {txn} and {txns} stand for what throughput counts."""
    phrase: str | None = None
    """What a sentence calls it."""
    better: Literal["higher", "lower"] | None = None
    """Comparisons judge the columns that have this."""

    @property
    def dtype(self) -> str:
        """The pandas type, the same in every study and when the table is empty."""
        return _DTYPES[self.type]


class TableSpec(NamedTuple):
    description: str
    labelled: bool
    """Whether a column per label comes first."""
    columns: dict[str, str]
    """What each column holds, in order."""

    def names_beside(self, labels: Iterable[str]) -> dict[str, str]:
        """What each column is called in a study with these labels."""
        return names_beside(self.columns, labels if self.labelled else ())


def tables() -> dict[str, TableSpec]:
    return _declarations()[0]


def column(name: str) -> Column:
    return _declarations()[1].get(name, Column())


def judged_columns() -> dict[str, str]:
    """The metrics that comparisons judge, and whether higher or lower is better."""
    return {name: each.better for name, each in _declarations()[1].items() if each.better}


def require_table(name: str) -> None:
    if name not in tables():
        raise BenchbookError(f"there is no table {name!r}", suggest(name, tables()))


@cache
def reserved_names() -> frozenset[str]:
    """The names that no label may have. The list never grows: later columns give way instead."""
    return frozenset((files(__package__) / "reserved.txt").read_text("utf-8").split())


def names_beside(columns: Iterable[str], labels: Iterable[str]) -> dict[str, str]:
    """A label keeps its name, and the column that has the same gets a prefix."""
    # SQL and Parquet's readers do not tell letter case apart.
    taken = {label.lower() for label in labels}

    def free(name: str) -> str:
        return free(PREFIX + name) if name in taken else name

    return {name: free(name) for name in columns}


@cache
def _declarations() -> tuple[dict[str, TableSpec], dict[str, Column]]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    found = [each for each in files(__package__).iterdir() if each.name.endswith(".yml")]
    found.sort(key=lambda each: (each.name != "tables.yml", each.name))
    specs: dict[str, TableSpec] = {}
    columns: dict[str, Column] = {}
    first_meanings: dict[str, str] = {}
    for file in found:
        for table, entry in yaml.load(file.read_text("utf-8"), loader).items():
            meanings = {}
            for name, declared in entry["columns"].items():
                fields = declared if isinstance(declared, dict) else {"means": declared}
                meanings[name] = fields.pop("means") or first_meanings[name]
                if fields and name in columns:
                    raise ValueError(f"{table}.{name} is declared in an earlier table")
                columns.setdefault(name, Column(**fields))
            first_meanings = meanings | first_meanings
            specs[table] = TableSpec(entry["description"], entry.get("labelled", True), meanings)
    return specs, columns
