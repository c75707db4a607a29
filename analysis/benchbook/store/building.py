"""Brings the working copy of a store up to date."""

import contextlib
import json
from collections.abc import Callable, Iterable, Sequence
from importlib import metadata
from pathlib import Path

import duckdb
import pyarrow as pa

from benchbook.errors import BenchbookError, listed
from benchbook.files.names import printable
from benchbook.readers.source import Rows
from benchbook.store import engine, parallel
from benchbook.store.inputs import Document, RawFiles, parsing_digest
from benchbook.store.parsing import PARSED, TABLES, Totals
from benchbook.store.planning import Plan
from benchbook.store.tables import FILES, FORMAT_VERSION, META, RUN_NUMBERS

_SETTINGS = {
    # More threads write half-empty row groups, which doubles the file.
    "threads": "1",
    "memory_limit": "400MB",
    "storage_compatibility_version": engine.STORAGE_VERSION,
}
_MOST_WASTE = 0.1


class Builder:
    def __init__(self, copy: Path, plan: Plan) -> None:
        self._copy = copy
        self._plan = plan
        self._old = plan.previous.meta
        self._dead_rows = int(self._old.get("dead_rows", 0))
        self._derived: list[str] = []
        self._next_file_id = self._first_file_id = int(self._old.get("next_file_id", 1))
        self._db = engine.start(**_SETTINGS, temp_directory=str(copy.with_name("spill")))

    def close(self) -> None:
        self._db.close()

    def load(self, raw: RawFiles, progress: Callable[[int, int], None] | None) -> Totals:
        """Replaces the rows of stale files by those of the files to read."""
        engine.attach(self._db, self._copy)
        self._db.execute(f"USE {engine.CATALOG}")
        self._clear()
        batches = parallel.parse(self._plan.to_read, raw, self._first_file_id, self._copy.parent)
        total_bytes = sum(file.size for file in self._plan.to_read)
        totals = Totals()
        self._db.begin()
        with contextlib.closing(batches):
            for tables, more in batches:
                for table, rows in tables.items():
                    engine.insert(self._db, table, rows)
                totals.add(more)
                if progress and total_bytes:
                    progress(totals.disk_bytes, total_bytes)
        self._db.commit()
        self._delete(totals.void_ids, PARSED)
        self._next_file_id = max(self._first_file_id, totals.highest_id + 1)
        return totals

    def _clear(self) -> None:
        previous = self._plan.previous
        keeps_rows = previous.has_current_tables and len(self._plan.stale) < len(previous.files)
        made = json.loads(self._old.get("row_counts", "{}")).keys()
        # The runs' numbers are all that the raw files cannot give again.
        kept = {table.name for table in TABLES} if keeps_rows else made & {RUN_NUMBERS.name}
        self._db.begin()
        # Only the tables that an update made: any that a user has added stay.
        for name in made - kept:
            self._db.execute(f"DROP TABLE IF EXISTS {engine.stored(name)}")
        if keeps_rows:
            self._delete([row.file_id for row in self._plan.stale], [FILES.name, *PARSED])
        else:
            self._dead_rows = 0
            for table in TABLES:
                if table.name not in kept:
                    engine.create(self._db, table)
        self._db.commit()
        if self._old and not keeps_rows:
            # Frees the dropped tables' blocks for the new rows.
            self._db.execute("CHECKPOINT")

    def _delete(self, file_ids: list[int], tables: Iterable[str]) -> None:
        if not file_ids:
            return
        self._db.register("gone", pa.table({"file_id": pa.array(file_ids, pa.int32())}))
        for table in tables:
            sql = f"DELETE FROM {engine.stored(table)} WHERE file_id IN (SELECT file_id FROM gone)"
            self._dead_rows += engine.count(self._db, sql)
        self._db.unregister("gone")

    def require_input(self, root: Path, documents: Sequence[Document]) -> None:
        usable = "SELECT count(*) FROM files WHERE kind IS NOT NULL AND status <> 'ignored'"
        if engine.count(self._db, usable) or any(d.role == "measurements" for d in documents):
            return
        rows = self._db.execute(
            "SELECT path || ' (' || rtrim(reason, '.') || ')' FROM files"
            " ORDER BY status, kind NULLS LAST, path"
        ).fetchall()
        found = f": {listed(row[0] for row in rows)}" if rows else ""
        raise BenchbookError(
            f"no sysbench, iostat, vmstat or PMM output was found{found}",
            "Check the path and `ignore`; a table of results goes under `measurements`.",
            path=root,
        )

    def outcomes(self) -> set[tuple[str, str, str | None]]:
        """Path, status and reason of the files that were just read."""
        sql = f"SELECT path, status, reason FROM files WHERE file_id >= {self._first_file_id}"
        return set(self._db.execute(sql).fetchall())

    def paths(self) -> set[str]:
        return {path for (path,) in self._db.execute("SELECT path FROM files").fetchall()}

    def keep(self, documents: Sequence[Document]) -> None:
        engine.write_documents(self._db, documents)

    def derive(self, derive: Callable[[duckdb.DuckDBPyConnection], Iterable[Rows]]) -> None:
        self._db.execute("SET threads = 2")
        try:
            derived = list(derive(self._db))
        finally:
            self._db.execute("SET threads = 1")
        names = list(dict.fromkeys(rows.table.name for rows in derived))
        if taken := [
            table.name for table in TABLES if table.name in names and table != RUN_NUMBERS
        ]:
            raise ValueError(f"a derived table may not replace {taken}")
        self._replace(derived)
        self._derived = names

    def _replace(self, pieces: list[Rows]) -> None:
        self._db.begin()
        for table in dict.fromkeys(rows.table for rows in pieces):
            engine.create(self._db, table)
        for rows in pieces:
            engine.insert(self._db, rows.table.name, rows.data)
        self._db.commit()

    def finish(self, entries: dict[str, str]) -> Path:
        """Records the update, and gives the closed file that is to be swapped in."""
        names = [table.name for table in TABLES if table is not META] + self._derived
        row_counts = {
            name: engine.count(self._db, f"SELECT count(*) FROM {engine.stored(name)}")
            for name in names
        }
        self._db.execute("CHECKPOINT")
        # Freed blocks may still hold the secrets that older code let in.
        by_other_code = bool(self._old) and not self._plan.previous.has_current_tables
        wasteful = by_other_code or self._is_wasteful(sum(row_counts.values()))
        meta = {
            "format_version": str(FORMAT_VERSION),
            "benchbook_version": _version(),
            **entries,
            **self._plan.settings,
            "parsing_digest": parsing_digest(),
            "next_file_id": str(self._next_file_id),
            "dead_rows": str(0 if wasteful else self._dead_rows),
            "row_counts": json.dumps(row_counts),
        }
        columns = {"key": list(meta), "value": [printable(value) for value in meta.values()]}
        self._replace([Rows(META, META.of_columns(columns))])
        finished = self._copy.with_name("compact.duckdb") if wasteful else self._copy
        if wasteful:
            engine.copy_afresh(self._db, finished)
        else:
            # Closing would do this too, but would say nothing of a full disk.
            self._db.execute(f"CHECKPOINT {engine.CATALOG}")
        self.close()
        return finished

    def _is_wasteful(self, live_rows: int) -> bool:
        """DuckDB keeps deleted rows and never shrinks a file, so it must be copied afresh."""
        ((free, total),) = self._db.execute(
            "SELECT free_blocks, total_blocks FROM pragma_database_size()"
            f" WHERE database_name = '{engine.CATALOG}'"
        ).fetchall()
        return bool(self._dead_rows > _MOST_WASTE * live_rows or free > _MOST_WASTE * total)


def _version() -> str:
    try:
        return metadata.version("benchbook")
    except metadata.PackageNotFoundError:
        return "not installed"
