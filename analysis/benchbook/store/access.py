"""Reads a store, and tells a sound one from a damaged, foreign, locked or newer one."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from benchbook.errors import BenchbookError
from benchbook.files.names import printable
from benchbook.processes import interruptible
from benchbook.store import engine
from benchbook.store.inputs import Document
from benchbook.store.tables import FORMAT_VERSION

if TYPE_CHECKING:
    import pandas as pd

_CORRUPTION = re.compile(r"Corrupt database file|Could not read (all|enough) bytes")
_LOCKED = re.compile(r"set lock on file|file handle conflict|already (attached|open)|being used by")
# Queries on less than this spend more on handing out their work than they gain.
_WORTH_THREADS_BYTES = 8 * 2**20

Connection = duckdb.DuckDBPyConnection
_shared: ContextVar[Callable[[Path], Connection] | None] = ContextVar("shared", default=None)
# By process, since a fork has none of a database's threads.
_spare: dict[int, Connection] = {}


class DamagedStoreError(BenchbookError):
    def __init__(self, store: Path) -> None:
        super().__init__(
            "the store is damaged",
            "Run the command on the study's folder, and it is rebuilt from the raw files.",
            path=store,
        )


class ForeignFileError(BenchbookError):
    def __init__(self, store: Path) -> None:
        super().__init__(
            "this is not a benchbook store", "It was left as it is; give another path.", path=store
        )


@contextlib.contextmanager
def connect(store: Path) -> Iterator[Connection]:
    """A connection to the store as it is now. Keep it briefly: it does not see later updates."""
    with contextlib.ExitStack() as stack:
        database_of = _shared.get()
        database = database_of(store) if database_of else stack.enter_context(_attached(store))
        yield stack.enter_context(_watched(engine.branch(database), store))


@contextlib.contextmanager
def one_database() -> Iterator[None]:
    """The connections made within share a cache, and see one state of the store."""
    with contextlib.ExitStack() as stack:
        token = _shared.set(cache(lambda store: stack.enter_context(_attached(store))))
        stack.callback(_shared.reset, token)
        yield


@contextlib.contextmanager
def _attached(store: Path) -> Iterator[Connection]:
    """Starting a database takes ten times as long as attaching, so an empty one is kept."""
    with contextlib.ExitStack() as on_failure:
        with interruptible():
            database = _spare.pop(os.getpid(), None) or engine.start()
            on_failure.callback(database.close)
            _attach(database, store)
            is_small = store.stat().st_size < _WORTH_THREADS_BYTES
            database.execute("SET threads = 1" if is_small else "RESET threads")
        yield database
        with interruptible():
            database.execute(f"USE memory; DETACH {engine.CATALOG}")
        on_failure.pop_all()
        _spare[os.getpid()] = database


@contextlib.contextmanager
def _watched(connection: Connection, store: Path) -> Iterator[Connection]:
    try:
        with connection, interruptible():
            yield connection
    except duckdb.Error as error:
        if not _CORRUPTION.search(str(error)):
            raise
        # This breaks the seal, so that the next update examines the store.
        with contextlib.suppress(OSError):
            os.utime(store)
        raise DamagedStoreError(store) from error


def query(store: Path, sql: str, frames: "Mapping[str, pd.DataFrame]") -> "pd.DataFrame":
    """A user's SQL, which can change nothing and reach no other file."""
    try:
        # A database of its own, since these settings hold for all its connections.
        with _watched(engine.start(), store) as connection:
            _attach(connection, store)
            for name, frame in frames.items():
                # DuckDB refuses a frame without columns, which no query could use.
                if len(frame.columns):
                    connection.register(name, frame)
            connection.execute(
                "SET python_enable_replacements = false; SET enable_external_access = false;"
                # Without this, the store's own path could still be written to.
                "SET disabled_filesystems = 'LocalFileSystem'; SET lock_configuration = true"
            )
            sql = printable(sql)
            if not connection.extract_statements(sql):
                raise BenchbookError("the query is empty", "Try SHOW TABLES.")
            return connection.execute(sql).df()
    except duckdb.Error as error:
        message = " ".join(str(error).partition("\n\nLINE ")[0].split())
        raise BenchbookError(
            f"the query failed: {message}",
            "Queries are read-only; SHOW TABLES and DESCRIBE list the tables and their columns.",
        ) from error


def stamp(store: Path) -> tuple[int, ...]:
    """A cheap value that changes whenever the store does."""
    try:
        status = store.stat()
    except OSError:
        return ()
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def read_documents(store: Path) -> list[Document]:
    with connect(store) as connection:
        rows = connection.execute("SELECT name, role, content FROM documents ORDER BY position")
        return [Document(*row) for row in rows.fetchall()]


def read_meta(store: Path) -> dict[str, str]:
    with connect(store) as connection:
        return meta_of(connection)


def meta_of(connection: Connection) -> dict[str, str]:
    return dict(connection.execute(f"SELECT key, value FROM {engine.stored('meta')}").fetchall())


def verify(store: Path) -> None:
    """Reads every value, so that DuckDB tests every checksum, and counts the rows."""
    with connect(store) as connection:
        try:
            sound = all(
                rows == engine.count(connection, _scan(table))
                for table, rows in json.loads(meta_of(connection)["row_counts"]).items()
            )
        except (duckdb.Error, KeyError, ValueError) as error:
            raise DamagedStoreError(store) from error
    if not sound:
        raise DamagedStoreError(store)


def _scan(table: str) -> str:
    return f"SELECT count(*), max(hash(COLUMNS(*))) FROM {engine.stored(table)}"


def _attach(connection: Connection, store: Path) -> None:
    if not store.exists():
        raise BenchbookError("there is no such store", "Check the path.", path=store)
    if not store.is_file():
        raise ForeignFileError(store)
    if (shown := printable(str(store.absolute()))) != str(store.absolute()):
        raise BenchbookError("DuckDB opens only UTF-8 paths", "Move the store.", path=shown)
    try:
        engine.attach(connection, store.absolute(), "READ_ONLY")
        connection.execute(f"USE {engine.CATALOG}")
        meta = meta_of(connection)
    except duckdb.Error as error:
        raise _refusal(store, error) from error
    if not {"format_version", "benchbook_version"} <= meta.keys():
        raise ForeignFileError(store)
    if meta["format_version"] != str(FORMAT_VERSION):
        raise BenchbookError(
            f"the store has format {meta['format_version']}, from a newer benchbook; "
            f"this one reads format {FORMAT_VERSION}",
            "Upgrade benchbook, or give another path with --db.",
            path=store,
        )


def _refusal(store: Path, error: duckdb.Error) -> BenchbookError:
    text = str(error)
    if _LOCKED.search(text):
        holder = re.search(r"PID \d+", text)
        return BenchbookError(
            f"the store is open for writing in {holder[0] if holder else 'another connection'}",
            "Close that connection, or open it with read_only=True.",
            path=store,
        )
    if not os.access(store, os.R_OK):
        return BenchbookError("permission denied", "Check the store's permissions.", path=store)
    if "version number" in text or "newer version of DuckDB" in text:
        return BenchbookError(
            "this DuckDB cannot read the file's storage version",
            "Upgrade DuckDB, or give another path with --db.",
            path=store,
        )
    if isinstance(error, duckdb.CatalogException | duckdb.BinderException) or not is_database(
        store
    ):
        return ForeignFileError(store)
    return DamagedStoreError(store)


def is_database(path: Path) -> bool:
    """Whether the file starts like one of DuckDB's."""
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"
