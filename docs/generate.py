"""Writes the two reference pages from the declarations that the code itself uses."""

from collections.abc import Iterable
from pathlib import Path

from benchbook import store
from benchbook.metrics.run_samples import RUN_SAMPLES
from benchbook.runs import stored
from benchbook.schema import catalog

TABLES_INTRODUCTION = """# Tables

`benchbook table NAME STUDY` and `study.table(NAME)` give these, and SQL knows them by name.
[Methods](methods.md) has the formulas and their limits. A column is described once, where it first
has that meaning.
"""
SCHEMA_INTRODUCTION = """# The store's schema

The tables of [a store](store.md), format version 1. These descriptions are its comments too. Every
sample leads to its raw file by `file_id`, and mostly to its `line`. Names end in their unit;
`_s` after a quantity is "per second", and KiB are 1024 bytes.
"""


def _section(name: str, description: str, header: str, rows: Iterable[str]) -> str:
    rule = "|---" * (header.count("|") - 1) + "|"
    table = "\n".join([header, rule, *rows])
    return f"\n## {name}\n\n{description}\n\n{table}\n"


def tables_page() -> str:
    page = TABLES_INTRODUCTION
    told: set[tuple[str, str]] = set()
    for name, spec in catalog.tables().items():
        known = [f"`{column}`" for column, text in spec.columns.items() if (column, text) in told]
        others = ["a column per label"] * spec.labelled + known
        also = f" Also has {', '.join(others)}." if others else ""
        new = [each for each in spec.columns.items() if each not in told]
        rows = (f"| `{column}` | {text} |" for column, text in new)
        page += _section(name, f"{spec.description}.{also}", "| Column | Meaning |", rows)
        told.update(new)
    about = (
        "In SQL only: a row per run and sysbench interval, with a column per label and what the "
        "collectors measured over it. [Methods](methods.md#one-clock) shows how the tables follow."
    )
    rows = (f"| `{column}` | {text} |" for column, text in RUN_SAMPLES.items())
    return page + _section("run_samples", about, "| Column | Meaning |", rows)


def schema_page() -> str:
    return SCHEMA_INTRODUCTION + "".join(
        _section(
            table.name,
            f"{table.description}.",
            "| Column | Type | Meaning |",
            (f"| `{each.name}` | {each.type} | {each.description} |" for each in table.columns),
        )
        for table in (*store.TABLES, *stored.TABLES)
    )


PAGES = {"tables.md": tables_page, "schema.md": schema_page}

if __name__ == "__main__":
    for file_name, write in PAGES.items():
        Path(__file__).with_name(file_name).write_text(write(), encoding="utf-8")
