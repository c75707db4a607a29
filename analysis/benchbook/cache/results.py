"""An analysis that reads its results from files where it can, and leaves them there for others."""

import contextlib
import inspect
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from benchbook import store
from benchbook.cache.encoding import decode, encode
from benchbook.files import MARKER
from benchbook.metrics.analysis import Analysis
from benchbook.metrics.timeline import Timeline
from benchbook.runs.inputs import Inputs
from benchbook.runs.resolve import Runs
from benchbook.schema import catalog
from benchbook.store import Document, location
from benchbook.store.inputs import code_was_edited, deriving_digest, digest, parsing_digest

T = TypeVar("T")

# Anything quicker is worked out in about the time that it takes to write and read.
WORTH_KEEPING_S = 0.02
MOST_SETTINGS = 8
_LIBRARIES = ("duckdb", "numpy", "pandas", "pyarrow", "scipy")


class Results:
    """The folder of results for one state of a store, its settings and prices, and the code.

    Its name is a digest of all these, so that a result is never outdated, only no longer asked for.
    """

    def __init__(
        self, store_path: Path, meta: dict[str, str], inputs: Inputs, documents: Sequence[Document]
    ) -> None:
        stamps = store.stamp(store_path), store.stamp(location.wal_of(store_path))
        # Some file systems keep times too coarse to tell two updates apart.
        self._state = _short(stamps, meta)
        code = parsing_digest(), _versions()
        # The manifest stands for study.yml, whose text says nothing of overrides.
        others = [each for each in documents if each.role != "settings"]
        self._settings = _short(code, deriving_digest(others, inputs.name), inputs.manifest)
        self.key = f"{self._state}-{self._settings}"
        self._folder = location.cache_of(store_path) / self.key

    def adopt(self, twin: "Results") -> None:
        """Takes over the results of a store with the same content, if the settings agree too."""
        if twin._settings == self._settings:
            with contextlib.suppress(OSError):
                for path in twin._folder.glob("*.zip"):
                    if not (own := self._folder / path.name).exists():
                        self._write(own, path.read_bytes())

    def get(self, name: str, work: Callable[[], T]) -> T:
        path = self._folder / f"{name}.zip"
        # A file that is missing or damaged in any way is only a reason to do the work.
        with contextlib.suppress(Exception):
            kept: T = decode(path.read_bytes())
            return kept
        started = time.perf_counter()
        value = work()
        if time.perf_counter() - started >= WORTH_KEEPING_S:
            self.keep(name, value)
        return value

    def keep(self, name: str, value: object) -> None:
        if not code_was_edited():
            # It is no fault if the value is no plain data, or the place is read-only or full.
            with contextlib.suppress(Exception):
                self._write(self._folder / f"{name}.zip", encode(value))

    def _write(self, path: Path, content: bytes) -> None:
        if not self._folder.exists():
            self._make_folder()
        draft = path.with_name(uuid.uuid4().hex)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def _make_folder(self) -> None:
        """Also clears out the results of other states, and of the oldest settings."""
        parent = self._folder.parent
        # The store may be readable by its owner alone.
        parent.mkdir(mode=0o700, exist_ok=True)
        (parent / MARKER).touch()
        folders = sorted(parent.glob(f"{'?' * 24}-{'?' * 24}"), key=lambda f: -f.stat().st_mtime)
        current = [each for each in folders if each.name.startswith(self._state)]
        for outdated in set(folders) - set(current[: MOST_SETTINGS - 1]):
            shutil.rmtree(outdated, ignore_errors=True)
        self._folder.mkdir(exist_ok=True)


def _cached(subclass: type[T]) -> type[T]:
    """Sends the public cached properties that it inherits through its `results`."""

    def keep(name: str, work: Callable[[Any], Any]) -> None:
        kept = cached_property(lambda self: self.results.get(work.__qualname__, lambda: work(self)))
        kept.__set_name__(subclass, name)
        setattr(subclass, name, kept)

    for name, part in inspect.getmembers(subclass):
        if isinstance(part, cached_property) and name[0] != "_" and name not in vars(subclass):
            keep(name, part.func)
    return subclass


@_cached
class CachedTimeline(Timeline):
    def __init__(self, analysis: Analysis, results: Results) -> None:
        super().__init__(analysis)
        self.results = results


@_cached
class CachedAnalysis(Analysis):
    """Its tables and its public cached properties go through `Results`, so they must be pure."""

    def __init__(self, store_path: Path, inputs: Inputs, results: Results) -> None:
        super().__init__(store_path, inputs)
        self.results = results

    def take_runs(self, runs: Runs) -> None:
        """Those that an ingest has just resolved, from the same store and inputs."""
        self.runs = runs
        self.results.keep("Observations.runs", runs)

    @cached_property
    def timeline(self) -> Timeline:
        return CachedTimeline(self, self.results)

    def table(self, name: str, filters: Mapping[str, Any] | None = None) -> pd.DataFrame:
        catalog.require_table(name)
        if name not in self._tables:
            self._tables[name] = self.results.get(f"table-{name}", partial(super().table, name))
        return super().table(name, filters)


@cache
def _versions() -> list[str]:
    return [sys.version, *map(version, _LIBRARIES)]


def _short(*parts: object) -> str:
    return digest(ascii(part).encode() for part in parts)[:24]
