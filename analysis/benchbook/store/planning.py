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
from benchbook.store.inputs import Document, RawFiles, parsing_digest


class StoredFile(NamedTuple):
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
    sha256: str | None


@dataclass(frozen=True)
class StoreContents:
    """What the store held before the update. Empty if there is none to build on."""

    meta: dict[str, str] = field(default_factory=dict)
    files: list[StoredFile] = field(default_factory=list)
    damaged: bool = False

    @property
    def has_current_tables(self) -> bool:
        return self.meta.get("parsing_digest") == parsing_digest()


@dataclass(frozen=True)
class Plan:
    previous: StoreContents
    settings: dict[str, str]
    """The entries of `meta` that describe what is read."""
    to_read: list[files.DiskFile]
    stale: list[StoredFile]
    changed: bool
    """False if no more is to be done than to try failed files again."""


def survey(store: Path) -> StoreContents:
    """Raises for a file that must not be replaced."""
    if not store.exists() or (store.is_file() and not store.stat().st_size):
        return StoreContents()
    try:
        with access.connect(store) as connection:
            meta = access.meta_of(connection)
        # Only an update leaves the sealed time, so any other means that something was at it.
        if meta.get("sealed_at") != f"{store.stat().st_mtime:.6f}":
            access.verify(store)
        with access.connect(store) as connection:
            rows = connection.execute(
                f"SELECT {', '.join(StoredFile._fields)} FROM files"
            ).fetchall()
            return StoreContents(access.meta_of(connection), [StoredFile(*row) for row in rows])
    except access.DamagedStoreError:
        return StoreContents(damaged=True)
    except access.ForeignFileError:
        if _was_overwritten(store):
            return StoreContents(damaged=True)
        raise


def _was_overwritten(store: Path) -> bool:
    """Whether this is no database at all, where the lock file shows that a store once was."""
    return store.is_file() and location.lock_of(store).exists() and not access.is_database(store)


def plan(
    store: Path, previous: StoreContents, raw: RawFiles, documents: Sequence[Document]
) -> Plan:
    on_disk = _files(store, raw, documents)
    if not on_disk and any(row.kind for row in previous.files):
        raise BenchbookError(
            "the folder is empty",
            f"Is its disk mounted? The store was kept, and works alone: {store}",
            path=raw.root,
        )
    settings = {
        "ignore": json.dumps(raw.ignore),
        "options": json.dumps([raw.options.date_order, raw.options.decimal]),
    }
    altered = {key for key, value in settings.items() if previous.meta.get(key) != value}
    known = defaultdict(list)
    for row in previous.files:
        known[row.disk_path].append(row)

    def is_outdated(file: files.DiskFile, row: StoredFile) -> bool:
        if row.disk_fingerprint != file.fingerprint:
            return True
        if "options" in altered and row.read_again in ("options", "password"):
            return True
        in_archive = row.path != file.path and "ignore" in altered
        return in_archive and first_covering(raw.ignore, row.path) != row.ignored_by

    def may_succeed(row: StoredFile) -> bool:
        if row.read_again == "password" and raw.options.password:
            return raw.options.password() is not None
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


def _files(store: Path, raw: RawFiles, documents: Sequence[Document]) -> list[files.DiskFile]:
    """A document among the raw files is listed as what it is, and not parsed."""
    own = (store, location.wal_of(store), location.lock_of(store), location.work_folder_of(store))
    found = files.walk(raw.root, raw.ignore, [str(path) for path in own], raw.redactor)
    roles = {
        str(each.location.parent.resolve() / each.location.name): each.role
        for each in documents
        if each.location
    }

    def as_document(file: files.DiskFile) -> files.DiskFile:
        reason = f"not raw output: it is used as the study's {roles[file.location]}"
        return file.left_unread(files.Entry(file.path, file.size, reason=reason))

    return [as_document(file) if file.location in roles else file for file in found]
