"""The ways in which DuckDB is set up and spoken to."""

import contextlib
import tempfile
import uuid
from collections.abc import Sequence
from pathlib import Path

import duckdb
import pyarrow as pa

from benchbook.files.names import printable
from benchbook.schema.stored import Table
from benchbook.store.inputs import Document
from benchbook.store.tables import DOCUMENTS

CATALOG = "store"
# The default of DuckDB 2 opens in no earlier version.
STORAGE_VERSION = "v1.0.0"


def start(**settings: str) -> duckdb.DuckDBPyConnection:
    """An in-memory database to attach a store to.

    Connecting by path would give the old data after a swap, for as long as the process has any
    other connection to that path.
    """
    spill = Path(tempfile.gettempdir()) / f"benchbook-{uuid.uuid4().hex}"
    defaults = {"autoinstall_known_extensions": "false", "temp_directory": str(spill)}
    connection = duckdb.connect(config={**defaults, **settings})
    connection.execute("SET enable_progress_bar = false")
    # A build without ICU has no zones, and so is in UTC already.
    with contextlib.suppress(duckdb.Error):
        connection.execute("SET GLOBAL TimeZone = 'UTC'")
    return connection


def branch(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """Another connection to the attached store, with temporary tables of its own."""
    return connection.cursor().execute(f"SET enable_progress_bar = false; USE {CATALOG}")


def attach(
    connection: duckdb.DuckDBPyConnection, path: Path, *options: str, alias: str = CATALOG
) -> None:
    listed = ", ".join(("TYPE duckdb", *options))
    connection.execute(f"ATTACH {literal(str(path))} AS {alias} ({listed})")


def copy_afresh(connection: duckdb.DuckDBPyConnection, path: Path) -> None:
    """Writes the attached store to a new file, without its deleted rows and freed blocks."""
    attach(connection, path, alias="fresh")
    connection.execute(f"COPY FROM DATABASE {CATALOG} TO fresh; CHECKPOINT fresh")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def stored(table: str) -> str:
    """The table's full name, which no temporary table can shadow."""
    return f"{CATALOG}.main.{identifier(table)}"


def create(connection: duckdb.DuckDBPyConnection, table: Table) -> None:
    connection.execute(creating(table))


def creating(table: Table) -> str:
    name = stored(table.name)
    columns = ", ".join(f"{identifier(column.name)} {column.type}" for column in table.columns)
    statements = [
        f"CREATE OR REPLACE TABLE {name} ({columns})",
        f"COMMENT ON TABLE {name} IS {literal(table.description)}",
        *(
            f"COMMENT ON COLUMN {name}.{identifier(column.name)} IS {literal(column.description)}"
            for column in table.columns
        ),
    ]
    return ";".join(statements)


def insert(connection: duckdb.DuckDBPyConnection, table: str, rows: pa.Table) -> None:
    loan = _Loan(rows)
    connection.register("incoming_rows", loan)
    connection.execute(f"INSERT INTO {stored(table)} BY NAME SELECT * FROM incoming_rows")
    connection.unregister("incoming_rows")
    del loan.rows


def write_documents(connection: duckdb.DuckDBPyConnection, documents: Sequence[Document]) -> None:
    records = [
        {"position": position, "name": printable(d.name), "role": d.role, "content": d.content}
        for position, d in enumerate(documents, 1)
    ]
    create(connection, DOCUMENTS)
    insert(connection, DOCUMENTS.name, DOCUMENTS.of_records(records))


class _Loan:
    """Rows that can be taken back: DuckDB holds what was registered until the transaction ends."""

    def __init__(self, rows: pa.Table) -> None:
        self.rows = rows

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.rows.__arrow_c_stream__(requested_schema)


def count(connection: duckdb.DuckDBPyConnection, sql: str) -> int:
    return int(connection.execute(sql).fetchall()[0][0])


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
