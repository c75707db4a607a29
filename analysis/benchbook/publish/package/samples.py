"""Writes the store's tables. DuckDB streams them, so they need not fit in memory."""

from pathlib import Path

import duckdb

from benchbook import store
from benchbook.errors import BenchbookError
from benchbook.publish.package.resources import Descriptor, describe
from benchbook.runs.stored import derived_rows
from benchbook.samples.observations import Observations
from benchbook.schema.stored import Column, Table
from benchbook.store import engine
from benchbook.store.tables import DOCUMENTS, META
from benchbook.text_formats import FORMULA_STARTS, NUMBER

# They describe this machine's disk, and not the study.
_INTERNAL = ("disk_path", "disk_fingerprint", "read_again")
_CSV = "FORMAT csv, HEADER, TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%S.%f'"


def write_samples(observed: Observations, folder: Path) -> list[Descriptor]:
    folder.mkdir()
    with store.connect(observed.store_path) as con:
        sources = {t: engine.stored(t.name) for t in store.TABLES if t not in (DOCUMENTS, META)}
        # The store's own copies of these know nothing of --set.
        for table, rows in derived_rows(observed.runs, observed.inputs):
            sources[table] = f"exported_{table.name}"
            con.register(sources[table], rows)
        return [
            resource
            for table, source in sources.items()
            for resource in _write(con, table, source, folder / table.name)
        ]


def _write(
    con: duckdb.DuckDBPyConnection, table: Table, source: str, stem: Path
) -> list[Descriptor]:
    columns = [column for column in table.columns if column.name not in _INTERNAL]
    exact = ", ".join(engine.identifier(column.name) for column in columns)
    guarded = ", ".join(map(_guarded, columns))
    for suffix, cells, options in ((".parquet", exact, "FORMAT parquet"), (".csv", guarded, _CSV)):
        target = engine.literal(str(stem.with_suffix(suffix).absolute()))
        try:
            con.execute(f"COPY (SELECT {cells} FROM {source}) TO {target} ({options})")
        except duckdb.IOException as error:
            if "Could not write" not in str(error):
                raise
            raise BenchbookError(
                f"the package cannot be written: {engine.first_line(error)}",
                "Free some space, or give another --out.",
            ) from error
    return describe(stem, table.description, {each.name: each.description for each in columns})


def _guarded(column: Column) -> str:
    """text_formats.to_csv's guard against formulas, in SQL."""
    name = engine.identifier(column.name)
    if column.type != "VARCHAR":
        return name
    starts = ", ".join(map(engine.literal, FORMULA_STARTS))
    is_number = f"regexp_full_match({name}, {engine.literal(NUMBER.pattern)})"
    return f"if({name}[1] IN ({starts}) AND NOT {is_number}, '''' || {name}, {name}) AS {name}"
