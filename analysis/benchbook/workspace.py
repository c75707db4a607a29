"""Finds what a STUDY argument names, and keeps its store and analysis up to date."""

import getpass
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from benchbook import store
from benchbook.config import Manifest, load_manifest
from benchbook.errors import BenchbookError, suggest
from benchbook.processes import interruptible
from benchbook.store import Document, Intake, Update
from benchbook.store.access import is_database

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from benchbook.metrics.analysis import Analysis
    from benchbook.readers.source import ReadOptions, Rows
    from benchbook.runs.inputs import Inputs

T = TypeVar("T")

MAX_DOCUMENT_BYTES = 64 * 2**20
# Notepad adds .txt unasked.
_MANIFEST_NAME = re.compile(r"study\.ya?ml(\.txt)?", re.IGNORECASE)
_READING_KEYS = {"root", "ignore", "date_order", "decimal"}


class Workspace:
    """A study's files and its store. Overrides are never written to the store."""

    def __init__(self, path: Path, db: Path | None, overrides: Mapping[str, Any]) -> None:
        if not path.exists():
            beside = [each.name for each in path.parent.glob("*")] if path.parent.is_dir() else []
            near = suggest(path.name, beside)
            remedy = near if near.startswith("Did") else "Name a folder of results or a study.yml."
            raise BenchbookError("there is no such folder or file", remedy, path=path)
        self.path = path.resolve()
        self.overrides = dict(overrides)
        self.is_store = self.path.is_file() and (path.suffix == ".duckdb" or is_database(self.path))
        self.folder = self.path if self.path.is_dir() else self.path.parent
        self.manifest_path = None if self.is_store else _manifest_of(self.path)
        self.db = self.path if self.is_store else (db or store.default_path(self.path)).resolve()
        self.store_path = self.db
        self._analysed: tuple[tuple[int, ...], Analysis] | None = None
        self._parsed: tuple[object, Inputs] | None = None

    @property
    def name(self) -> str:
        if self.is_store:
            return store.read_meta(self.path).get("name", self.path.stem)
        if self.path.is_dir() or _MANIFEST_NAME.fullmatch(self.path.name):
            return self.folder.name or "study"
        return re.sub(r"(\.tar)?\.\w+$", "", self.path.name) or self.path.name

    @property
    def analysis(self) -> "Analysis":
        """Of the store as it is now, which another process may have replaced."""
        from benchbook.metrics.analysis import Analysis

        stamp = store.stamp(self.store_path)
        if self._analysed is None or self._analysed[0] != stamp:
            self._analysed = stamp, Analysis(self.store_path, self.inputs())
        return self._analysed[1]

    def ask(self, question: Callable[["Analysis"], T]) -> T:
        """Asks again if the store was swapped meanwhile, so that no answer mixes two states."""
        while True:
            analysis = self.analysis
            try:
                with interruptible(), store.one_database():
                    answer = question(analysis)
            except Exception:
                if self.analysis is analysis:
                    raise
            else:
                if self.analysis is analysis:
                    return answer

    def ingest(self, progress: Callable[[int, int], None] | None = None) -> Update:
        update = self._ingest(progress)
        # The settings may have changed although the store did not.
        self._analysed = None
        return update

    def _ingest(self, progress: Callable[[int, int], None] | None) -> Update:
        manifest = self.manifest()
        rereads = any(key.split(".")[0] in _READING_KEYS for key in self.overrides)
        if self.is_store:
            if rereads:
                raise BenchbookError(
                    f"a store alone takes none of {', '.join(sorted(_READING_KEYS))}",
                    "Open the study's folder.",
                    path=self.path,
                )
            return Update()
        if not rereads:
            try:
                return self._update(self._manifest_with({}), progress)
            except BenchbookError:
                # The overrides may be what makes this study work.
                if not self.overrides:
                    raise
        if self.store_path == self.db:
            self.store_path = store.scratch_copy(self.db)
        return self._update(manifest, progress)

    def manifest(self) -> Manifest:
        """study.yml as it is now, with the overrides."""
        return self._manifest_with(self.overrides)

    def _manifest_with(self, overrides: Mapping[str, Any]) -> Manifest:
        from benchbook.readers.lines import decode

        document = self._manifest_document()
        if document is None:
            return load_manifest(overrides=overrides)
        return load_manifest(
            decode(document.content), str(self.manifest_path or document.name), overrides
        )

    def inputs(self) -> "Inputs":
        manifest = self.manifest()
        return self._inputs_of(manifest, self.documents(manifest))

    def _inputs_of(self, manifest: Manifest, documents: list[Document]) -> "Inputs":
        """An ingest and the analysis after it ask for the same."""
        # The text, since equal dictionaries may differ in the order of their labels.
        key = (name := self.name), repr(manifest), documents
        if self._parsed is None or self._parsed[0] != key:
            self._parsed = key, _inputs(name, manifest, documents)
        return self._parsed[1]

    def _update(self, manifest: Manifest, progress: Callable[[int, int], None] | None) -> Update:
        documents = self.documents(manifest)

        def derive(con: "DuckDBPyConnection") -> Iterable["Rows"]:
            from benchbook.runs.stored import derived_rows
            from benchbook.samples.periods import runs_with_periods

            inputs = self._inputs_of(manifest, documents)
            return derived_rows(runs_with_periods(con, inputs), inputs)

        alone = self.path.is_file() and self.manifest_path is None
        root = self.path if alone else self.folder / Path(manifest.root).expanduser()
        intake = Intake(root, tuple(manifest.ignore), read_options(manifest))
        return store.update(
            self.store_path, intake, documents, derive, name=self.name, progress=progress
        )

    def _manifest_document(self) -> Document | None:
        if self.is_store:
            return next((d for d in store.read_documents(self.path) if d.role == "settings"), None)
        path = self.manifest_path
        return Document(path.name, "settings", _content(path)) if path else None

    def documents(self, manifest: Manifest) -> list[Document]:
        """study.yml, and the price book and result tables that it names."""
        wanted = [
            (manifest.prices, "prices"),
            *((t.file, "measurements") for t in manifest.measurements),
        ]
        kept = (
            {(d.name, d.role): d for d in store.read_documents(self.path)} if self.is_store else {}
        )
        documents = [
            kept.get((name, role)) or Document(name, role, self._named(name, role, manifest))
            for name, role in dict.fromkeys(wanted)
        ]
        return [*filter(None, [self._manifest_document()]), *documents]

    def _named(self, name: str, role: str, manifest: Manifest) -> bytes:
        from benchbook.sheets import prices

        if role == "prices" and (content := prices.bundled(name)):
            return content
        folders = [self.folder, self.folder / manifest.root]
        # A path typed on the command line means what it does to the shell.
        folders += [Path.cwd()] if any(key.startswith(role) for key in self.overrides) else []
        for folder in folders:
            if (path := folder / Path(name).expanduser()).is_file():
                return _content(path)
        known = prices.bundled_names() if role == "prices" else []
        known += [each.name for each in self.folder.glob("*.[ct]sv")]
        raise BenchbookError(
            f"there is no file {name!r}, which `{role}` names",
            f"Paths count from study.yml. {suggest(name, known) if known else ''}",
            path=self.manifest_path,
        )


def read_options(manifest: Manifest) -> "ReadOptions":
    from benchbook.readers.source import ReadOptions

    return ReadOptions(manifest.date_order, manifest.decimal, _password)


def _password() -> str | None:
    from benchbook.readers.monitoring import PASSWORD_VARIABLE

    if password := os.environ.get(PASSWORD_VARIABLE):
        return password
    at_terminal = sys.stdin is not None and sys.stdin.isatty()
    return (getpass.getpass("Password of the pmm-dump: ") or None) if at_terminal else None


def _manifest_of(path: Path) -> Path | None:
    if path.is_file():
        return (
            path
            if path.suffix.lower() in (".yml", ".yaml") or _MANIFEST_NAME.fullmatch(path.name)
            else None
        )
    found = sorted(each for each in path.glob("[Ss]*") if _MANIFEST_NAME.fullmatch(each.name))
    if len(found) > 1:
        raise BenchbookError(
            f"it has both {found[0].name} and {found[1].name}", "Name the one to use.", path=path
        )
    return found[0] if found else None


def _content(path: Path) -> bytes:
    try:
        if not path.is_file() or path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise BenchbookError("it is no plain file of at most 64 MiB", "Replace it.", path=path)
        return path.read_bytes()
    except OSError as error:
        raise BenchbookError(
            f"cannot be read: {error.strerror}", "Check its permissions.", path=path
        ) from None


def _inputs(name: str, manifest: Manifest, documents: list[Document]) -> "Inputs":
    from benchbook.runs.inputs import Inputs
    from benchbook.sheets.prices import read_price_book
    from benchbook.sheets.results import read_results

    content = {(each.name, each.role): each.content for each in documents}
    book = read_price_book(
        content[manifest.prices, "prices"], manifest.prices, manifest.decimal, manifest.date_order
    )
    results = {
        table.file: read_results(
            content[table.file, "measurements"], table.file, table.values, manifest.decimal
        )
        for table in manifest.measurements
    }
    return Inputs(name, manifest, book, results)
