"""Copies of a store, and the swap that keeps it whole at every moment."""

import atexit
import contextlib
import itertools
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchbook.errors import BenchbookError
from benchbook.files import MARKER
from benchbook.store import location, planning


@contextlib.contextmanager
def locked(store: Path, *, wait: bool = True) -> Iterator[None]:
    """One update at a time. Whatever a killed one left is cleared first."""
    from filelock import FileLock

    folder = store.parent
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        if folder.parts[-2:] == location.PROCESSED.parts:
            (folder / MARKER).touch()
    lock = location.lock_of(store)
    with FileLock(lock, timeout=-1 if wait else 0):
        shutil.rmtree(location.work_folder_of(store), ignore_errors=True)
        yield


def clear_leftovers(store: Path) -> None:
    if location.work_folder_of(store).exists():
        # A busy lock means that they are a live update's; its timeout is an OSError too.
        with contextlib.suppress(OSError), locked(store, wait=False):
            pass


@contextlib.contextmanager
def working_copy(store: Path, *, fresh: bool) -> Iterator[Path]:
    folder = location.work_folder_of(store)
    folder.mkdir()
    try:
        (folder / MARKER).touch()
        copy = folder / "copy.duckdb"
        if not fresh:
            shutil.copyfile(store, copy)
            if location.wal_of(store).exists():
                shutil.copyfile(location.wal_of(store), location.wal_of(copy))
        yield copy
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def scratch_copy(store: Path) -> Path:
    """A copy to update in the store's stead. Of a missing or damaged store, only its place."""
    copy = scratch_place(store)
    if planning.survey(store).meta:
        copy_for_writing(store, copy)
    return copy


def scratch_place(store: Path) -> Path:
    """A path in a private folder, which is removed at exit."""
    folder = Path(tempfile.mkdtemp(prefix="benchbook-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder / store.name


def copy_for_writing(store: Path, copy: Path) -> None:
    try:
        shutil.copy2(store, copy)
        copy.chmod(0o600)
    except OSError as error:
        raise BenchbookError(
            f"the store cannot be copied to {copy.parent}: {error.strerror}",
            "Set TMPDIR to a folder with more room.",
            path=store,
        ) from error


def seal_time() -> float:
    """A time that every file system can keep, and that no later write will leave."""
    return time.time() // 2 * 2 - 2


def set_aside(store: Path) -> Path:
    names = (location.beside(store, f"damaged-{number}") for number in itertools.count(1))
    aside = next(name for name in names if not name.exists())
    store.rename(aside)
    with contextlib.suppress(FileNotFoundError):
        location.wal_of(store).rename(location.wal_of(aside))
    return aside


def swap(finished: Path, store: Path, sealed_at: float) -> None:
    with finished.open("rb+") as file:
        os.fsync(file.fileno())
    # Some shares refuse these. The store is then examined whenever it is opened, nothing worse.
    with contextlib.suppress(OSError):
        os.utime(finished, (sealed_at, sealed_at))
        shutil.copymode(store, finished)
    # DuckDB would replay the old file's log into the new one.
    location.wal_of(store).unlink(missing_ok=True)
    finished.replace(store)
