"""Compares the files on disk with what a store holds, and writes nothing."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from benchbook import files
from benchbook.errors import BenchbookError
from benchbook.patterns import first_covering
from benchbook.store import access, location
from benchbook.store.inputs import Document, Intake, reading_digest


class Known(NamedTuple):
    """A row of `files`, as far as planning needs it."""

    file_id: int
    path: str
    kind: str | None
    status: str
    reason: str | None
    ignored_by: str | None
    disk_path: str
    disk_fingerprint: str
    read_again: str | None


@dataclass(frozen=True)
class Previous:
    """What the store held before the update. Empty if there is none to build on."""

    meta: dict[str, str] = field(default_factory=dict)
    files: list[Known] = field(default_factory=list)
    damaged: bool = False

    @property
    def has_current_tables(self) -> bool:
        return self.meta.get("reading_digest") == reading_digest()


@dataclass(frozen=True)
class Plan:
    previous: Previous
    settings: dict[str, str]
    """The entries of `meta` that describe this intake."""
    to_read: list[files.DiskFile]
    stale: list[Known]
    changed: bool
    """False if no more is to be done than to try failed files again."""


def survey(store: Path) -> Previous:
    """Raises for a file that must not be replaced."""
    if not store.exists() or (store.is_file() and not store.stat().st_size):
        return Previous()
    try:
        with access.connect(store) as connection:
            meta = access.meta_of(connection)
        # Only an update leaves the sealed time, so any other means that something was at it.
        if meta.get("sealed_at") != f"{store.stat().st_mtime:.6f}":
            access.verify(store)
        with access.connect(store) as connection:
            rows = connection.execute(f"SELECT {', '.join(Known._fields)} FROM files").fetchall()
            return Previous(access.meta_of(connection), [Known(*row) for row in rows])
    except access.DamagedStoreError:
        return Previous(damaged=True)
    except access.ForeignFileError:
        if _was_overwritten(store):
            return Previous(damaged=True)
        raise


def _was_overwritten(store: Path) -> bool:
    """Whether this is no database at all, where the lock file shows that a store once was."""
    return store.is_file() and location.lock_of(store).exists() and not access.is_database(store)


def plan(store: Path, previous: Previous, intake: Intake, documents: Sequence[Document]) -> Plan:
    on_disk = _files(store, intake, documents)
    if not on_disk and any(row.kind for row in previous.files):
        raise BenchbookError(
            "the folder is empty",
            f"Is its disk mounted? The store was kept, and works alone: {store}",
            path=intake.root,
        )
    settings = {
        "ignore": json.dumps(intake.ignore),
        "options": json.dumps([intake.options.date_order, intake.options.decimal]),
    }
    altered = {key for key, value in settings.items() if previous.meta.get(key) != value}
    known = defaultdict(list)
    for row in previous.files:
        known[row.disk_path].append(row)

    def is_outdated(file: files.DiskFile, row: Known) -> bool:
        if row.disk_fingerprint != file.fingerprint:
            return True
        if "options" in altered and row.read_again in ("options", "password"):
            return True
        in_archive = row.path != file.path and "ignore" in altered
        return in_archive and first_covering(intake.ignore, row.path) != row.ignored_by

    def may_succeed(row: Known) -> bool:
        if row.read_again == "password" and intake.options.password:
            return intake.options.password() is not None
        return row.read_again == "always"

    to_read, retries = [], []
    current = previous.has_current_tables
    for file in on_disk:
        rows = known.get(file.path)
        if not rows or not current or any(is_outdated(file, row) for row in rows):
            to_read.append(file)
        elif any(map(may_succeed, rows)):
            retries.append(file)
        else:
            del known[file.path]
    changed = bool(to_read or altered or len(known) > len(retries)) or not current
    stale = [row for rows in known.values() for row in rows]
    return Plan(previous, settings, to_read + retries, stale, changed)


def _files(store: Path, intake: Intake, documents: Sequence[Document]) -> list[files.DiskFile]:
    own = (store, location.wal_of(store), location.lock_of(store), location.work_folder_of(store))
    found = files.walk(intake.root, intake.ignore, [str(path) for path in own])
    sizes = {len(document.content) for document in documents}
    return [_as_document(file, documents) if file.size in sizes else file for file in found]


def _as_document(file: files.DiskFile, documents: Sequence[Document]) -> files.DiskFile:
    """A document among the raw files is listed as what it is, and not parsed."""
    for document in documents:
        if not file.unread and Path(document.name).name == Path(file.path).name:
            try:
                same = Path(file.location).read_bytes() == document.content
            except OSError:
                return file
            if same:
                reason = f"not raw output: it is used as the study's {document.role}"
                return file.left_unread(files.Entry(file.path, file.size, reason=reason))
    return file
