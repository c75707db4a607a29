"""The DuckDB store of a study: what its raw files say, kept up to date and safe to read."""

from typing import TYPE_CHECKING

from benchbook.store.access import (
    connect,
    is_database,
    one_database,
    query,
    read_documents,
    read_meta,
    stamp,
)
from benchbook.store.inputs import Document, RawFiles
from benchbook.store.location import default_name, default_path
from benchbook.store.swapping import scratch_copy
from benchbook.store.updating import Update, update
from benchbook.store.upgrading import upgraded

if TYPE_CHECKING:
    from benchbook.store.parsing import TABLES

__all__ = [
    "TABLES",
    "Document",
    "RawFiles",
    "Update",
    "connect",
    "default_name",
    "default_path",
    "is_database",
    "one_database",
    "query",
    "read_documents",
    "read_meta",
    "scratch_copy",
    "stamp",
    "update",
    "upgraded",
]


def __getattr__(name: str) -> object:
    # TABLES needs every reader, and an unchanged study none.
    if name == "TABLES":
        from benchbook.store.parsing import TABLES

        return TABLES
    raise AttributeError(name)
