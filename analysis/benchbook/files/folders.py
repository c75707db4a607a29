"""Lists the files on disk below a study's root, without opening any."""

import os
import stat
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchbook.errors import BenchbookError
from benchbook.files import limits
from benchbook.files.entry import Entry, ignored, unreadable
from benchbook.files.names import FOLDER_MARKERS, below, is_clutter, printable
from benchbook.patterns import first_covering
from benchbook.redaction import Redactor


class DiskFile(NamedTuple):
    path: str
    """Below the root; or the file's name, if it is the root. Secrets in it are hidden."""
    location: str
    size: int
    fingerprint: str
    """Changes whenever the file may have."""
    unread: Entry | None = None
    """The account of a file that is not to be opened."""
    is_root: bool = False

    def left_unread(self, entry: Entry) -> "DiskFile":
        return self._replace(fingerprint=f"{entry.size} {entry.reason}", unread=entry)


def walk(
    root: Path,
    ignore: Sequence[str] = (),
    own: Collection[str] = (),
    redactor: Redactor | None = None,
) -> list[DiskFile]:
    """The files in order of path. `own` holds real paths to pass over."""
    redactor = redactor or Redactor()
    try:
        status = root.stat()
        if stat.S_ISREG(status.st_mode):
            name = redactor.path(printable(root.name))
            return [_regular(name, str(root), status)._replace(is_root=True)]
        if not stat.S_ISDIR(status.st_mode):
            raise BenchbookError(
                "this is neither a file nor a folder", "Save the output to a file.", path=root
            )
        found = _Walk(root.resolve(), ignore, tuple(own), redactor).files()
        files = list(islice(found, limits.MAX_FILES + 1))
    except OSError as error:
        raise BenchbookError(
            (error.strerror or "cannot be read").lower(),
            "Check the path, its permissions and that its disk is mounted.",
            path=root,
        ) from error
    if len(files) > limits.MAX_FILES:
        raise BenchbookError(
            f"the folder holds more than {limits.MAX_FILES:,} files",
            "Name the folder of one study.",
            path=root,
        )
    return sorted(files, key=lambda file: file.path)


def _regular(path: str, location: str, status: os.stat_result) -> DiskFile:
    # The change time and inode give away an edit or a swap that kept the size and mtime.
    fingerprint = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    return DiskFile(path, location, status.st_size, fingerprint)


def _unread(entry: Entry) -> DiskFile:
    return DiskFile(entry.path, "", 0, "").left_unread(entry)


class _Walk:
    """Enters each folder once, and by a link only if it has no path of its own in the study."""

    def __init__(
        self, root: Path, ignore: Sequence[str], own: tuple[str, ...], redactor: Redactor
    ) -> None:
        self._redactor = redactor
        self._ignore = ignore
        self._own = own
        self._folders = deque([("", str(root))])
        self._entered = {str(folder): "a folder above the study" for folder in root.parents}

    def files(self) -> Iterator[DiskFile]:
        while self._folders:
            path, location = self._folders.popleft()
            if known := self._entered.get(location):
                yield _unread(Entry(path, reason=f"leads to {known}, so it is not followed"))
                continue
            pattern = first_covering(self._ignore, path) if path else None
            if not pattern:
                self._entered[location] = path or "the study's folder"
            try:
                with os.scandir(location) as scan:
                    children = sorted(scan, key=lambda child: child.name)
            except OSError as error:
                if not path:
                    raise
                yield _unread(
                    ignored(path, None, pattern) if pattern else unreadable(path, None, error)
                )
                continue
            if not path or FOLDER_MARKERS.isdisjoint(child.name for child in children):
                yield from filter(None, (self._visit(path, child) for child in children))

    def _visit(self, folder: str, child: os.DirEntry[str]) -> DiskFile | None:
        if is_clutter(child.name) or child.name in FOLDER_MARKERS or child.path in self._own:
            return None
        path = below(folder, self._redactor.path(printable(child.name)))
        if child.is_dir(follow_symlinks=False):
            self._folders.appendleft((path, child.path))
            return None
        pattern = first_covering(self._ignore, path) if self._ignore else None
        try:
            status = child.stat()
        except OSError as error:
            return _unread(
                ignored(path, None, pattern) if pattern else unreadable(path, None, error)
            )
        regular = stat.S_ISREG(status.st_mode)
        if pattern:
            return _unread(ignored(path, status.st_size if regular else None, pattern))
        if stat.S_ISDIR(status.st_mode):
            self._folders.append((path, os.path.realpath(child.path)))
            return None
        if not regular:
            return _unread(Entry(path, reason="not a regular file"))
        if not os.access(child.path, os.R_OK):
            denied = "cannot be read: Permission denied"
            return _unread(Entry(path, status.st_size, reason=denied, failed=True))
        return _regular(path, child.path, status)
