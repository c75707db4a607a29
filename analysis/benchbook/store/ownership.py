"""A store belongs to one study, and no other may be read over it. Its own may have moved."""

import contextlib
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from benchbook import files
from benchbook.errors import BenchbookError
from benchbook.files.names import printable
from benchbook.redaction import find_path, redact_path
from benchbook.store import access, location
from benchbook.store.inputs import Document, RawFiles
from benchbook.store.planning import StoreContents


class OtherStudyError(BenchbookError):
    def __init__(self, store: Path, name: str) -> None:
        super().__init__(
            f"this is the store of another study, {redact_path(name)!r}, and was left as it is",
            "Leave out --db (in a notebook, set db = None), give another, or delete this store.",
            path=store,
        )


def identity(study: Path) -> str:
    return hashlib.sha256(os.fsencode(study)).hexdigest()[:16]


def way_to(study: Path, store: Path) -> str:
    """Relative, so that a store that is passed on tells little about its author's disk."""
    way = study if study.anchor != store.anchor else os.path.relpath(study, store.parent)
    return redact_path(printable(str(way)))


def require_owner(
    store: Path,
    held: StoreContents,
    study: Path,
    name: str,
    raw: RawFiles,
    documents: Sequence[Document],
) -> None:
    """Stores of the first release name no owner, so there the files must tell."""
    meta = held.meta
    is_named = "owner" in meta
    if not meta or meta.get("owner") == identity(study):
        return
    if not is_named and store.name == location.default_name(study):
        return
    if not (is_named and _owner_is_elsewhere(store, meta["owner_path"], study)):
        on_disk = files.walk(raw.root, raw.ignore, redactor=raw.redactor)
        # Two settings files in one folder are two studies, though they share every file.
        is_namesake = is_named or redact_path(meta.get("name", "")) == printable(name)
        if is_namesake and _shares_a_file(held, on_disk):
            return
        roles = ("measurements",) if is_named else ("measurements", "settings")
        if _has_documents(store, documents, roles) and _has_every_file(held, on_disk, raw):
            return
    raise OtherStudyError(store, meta.get("name", store.stem))


def require_unchanged_owner(store: Path, meta: dict[str, str], study: Path) -> None:
    """For a study that is open while its store is deleted, and another's takes the place."""
    if meta.get("owner", identity(study)) != identity(study):
        raise OtherStudyError(store, meta["name"])


def _owner_is_elsewhere(store: Path, way: str, study: Path) -> bool:
    place = find_path(Path(os.path.normpath(store.parent / way)))
    with contextlib.suppress(OSError):
        return not place.samefile(study)
    return False


def _shares_a_file(held: StoreContents, on_disk: list[files.DiskFile]) -> bool:
    """The very same file, by its inode and times, as renaming a folder leaves it."""
    known = {(redact_path(row.disk_path), row.disk_fingerprint) for row in held.files if row.kind}
    return any((file.path, file.fingerprint) in known for file in on_disk)


def _has_documents(store: Path, documents: Sequence[Document], roles: Sequence[str]) -> bool:
    # An old store has them as they are on disk, secrets and all.
    texts = {each.content for each in documents}
    texts |= {each.location.read_bytes() for each in documents if each.location}
    return all(each.content in texts for each in access.read_documents(store) if each.role in roles)


def _has_every_file(held: StoreContents, on_disk: list[files.DiskFile], raw: RawFiles) -> bool:
    """Copies of all that the store has read, as a move to another disk leaves them."""
    read = [row for row in held.files if row.sha256]
    lacking = {(redact_path(row.path), row.sha256) for row in read}
    holders = {redact_path(row.disk_path) for row in read}
    for file in (file for file in on_disk if file.path in holders):
        for entry in files.entries_of(file, raw.ignore, raw.redactor):
            if entry.stream:
                # A file that cannot be unpacked was not read before, either.
                with contextlib.suppress(BenchbookError):
                    digest = hashlib.file_digest(cast("Any", entry.stream), "sha256")
                    lacking.discard((entry.path, digest.hexdigest()))
    return not lacking
