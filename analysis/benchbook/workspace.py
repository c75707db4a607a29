"""Finds what a STUDY argument names, and keeps its store and analysis up to date."""

import getpass
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from benchbook import store
from benchbook.config import Manifest, load_manifest
from benchbook.config.secrets import hidden_overrides, hidden_text
from benchbook.errors import BenchbookError, suggest
from benchbook.processes import interruptible
from benchbook.redaction import Redactor, find_path, redact_path
from benchbook.store import Document, RawFiles, Update, location, ownership
from benchbook.store.access import is_database

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from benchbook.cache.results import CachedAnalysis
    from benchbook.metrics.analysis import Analysis
    from benchbook.readers.source import ReadOptions, Rows
    from benchbook.runs.inputs import Inputs
    from benchbook.runs.resolve import Runs

T = TypeVar("T")

MAX_DOCUMENT_BYTES = 64 * 2**20
# Notepad adds .txt unasked.
_MANIFEST_NAME = re.compile(r"study\.ya?ml(\.txt)?", re.IGNORECASE)
_PARSING_KEYS = {"root", "ignore", "date_order", "decimal"}


class Workspace:
    """A study's files and its store. Overrides are never written to the store.

    All that it hands on, from settings to the names of files, has had its secrets hidden.
    """

    def __init__(self, path: Path, db: Path | None, overrides: Mapping[str, Any]) -> None:
        path = find_path(path)
        if not path.exists():
            beside = [each.name for each in path.parent.glob("*")] if path.parent.is_dir() else []
            near = suggest(path.name, beside)
            remedy = near if near.startswith("Did") else "Name a folder of results or a study.yml."
            raise BenchbookError("there is no such folder or file", remedy, path=path)
        self.path = path.resolve()
        self._overrides = dict(overrides)
        self._redactor = Redactor()
        self.is_store = self.path.is_file() and (path.suffix == ".duckdb" or is_database(self.path))
        self.folder = self.path if self.path.is_dir() else self.path.parent
        self.manifest_path = None if self.is_store else _manifest_of(self.path)
        db = find_path(db) if db else store.default_path(self.path)
        self.db = self.path if self.is_store else db.resolve()
        self.store_path = self.db
        self._analysed: tuple[tuple[int, ...], CachedAnalysis] | None = None
        self._parsed: tuple[object, Inputs] | None = None
        self._resolved: tuple[str, Inputs, Runs] | None = None

    @property
    def name(self) -> str:
        if self.is_store:
            return redact_path(store.read_meta(self.store_path).get("name", self.path.stem))
        name = self._home.name
        stem = name if self._home == self.folder else re.sub(r"(\.tar)?\.\w+$", "", name)
        return redact_path(stem or name or "study")

    @property
    def _home(self) -> Path:
        """A folder and its study.yml are one study."""
        return self.folder if _MANIFEST_NAME.fullmatch(self.path.name) else self.path

    @property
    def _owner(self) -> Path | None:
        """The study that the store belongs to. One opened alone, or a scratch copy, has none."""
        return self._home if self.store_path == self.db and not self.is_store else None

    @cached_property
    def overrides(self) -> Mapping[str, Any]:
        return hidden_overrides(self._overrides, self._redactor)

    def override(self, settings: Mapping[str, Any]) -> None:
        """Adds overrides that do not change what is read."""
        self._overrides |= settings
        vars(self).pop("overrides", None)
        self._analysed = None

    def locate(self, name: str) -> Path:
        """The place that a setting names. Paths count from study.yml."""
        return self._redactor.copy().find(self.folder / Path(name).expanduser())

    @property
    def analysis(self) -> "CachedAnalysis":
        """Of the store as it is now, which another process may have replaced."""
        stamp = store.stamp(self.store_path)
        if self._analysed is None or self._analysed[0] != stamp:
            self._analysed = stamp, self._analyse()
        return self._analysed[1]

    def _analyse(self) -> "CachedAnalysis":
        from benchbook.cache.results import CachedAnalysis, Results

        meta = store.read_meta(self.store_path)
        if self._owner:
            ownership.require_unchanged_owner(self.store_path, meta, self._owner)
        manifest = self.manifest()
        documents = self.documents(manifest)
        inputs = self._inputs_of(manifest, documents)
        results = Results(self.store_path, meta, inputs, documents)
        analysis = CachedAnalysis(self.store_path, inputs, results)
        if self._resolved:
            (sealed_at, resolved_from, runs), self._resolved = self._resolved, None
            if sealed_at == meta.get("sealed_at") and resolved_from is inputs:
                analysis.take_runs(runs)
        return analysis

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
        try:
            update = self._ingest(progress)
        except ownership.OtherStudyError:
            # Copies of the notebooks name the default store of the study that they were made for.
            own = self.db.with_name(location.default_name(self.path))
            if own == self.db or not location.has_default_name(self.db):
                raise
            notice = f"{self.db} is the store of another study, so this one is kept in {own}."
            self.db = self.store_path = own
            update = self._ingest(progress)
            update.notices.append(notice)
        # The settings may have changed although the store did not.
        self._analysed = None
        return update

    def _ingest(self, progress: Callable[[int, int], None] | None) -> Update:
        # Secrets are lettered as they come, and the overrides' come last: the store has none.
        self._redactor = Redactor()
        vars(self).pop("overrides", None)
        if self.is_store:
            self.store_path = store.upgraded(self.path, self._redactor, self._hidden)
        self._manifest_with(self._overrides)  # A slip shows before any long work.
        rereads = any(key.split(".")[0] in _PARSING_KEYS for key in self._overrides)
        if self.is_store:
            if rereads:
                raise BenchbookError(
                    f"a store alone takes none of {', '.join(sorted(_PARSING_KEYS))}",
                    "Open the study's folder.",
                    path=self.path,
                )
            return Update()
        if not rereads:
            try:
                return self._update(self._manifest_with({}), progress)
            except BenchbookError as error:
                # The overrides may be what makes this study work.
                if not self._overrides or isinstance(error, ownership.OtherStudyError):
                    raise
        if self.store_path == self.db:
            self.store_path = store.scratch_copy(self.db)
        return self._update(self.manifest(), progress)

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

    def _inputs_of(self, manifest: Manifest, documents: list[Document]) -> "Inputs":
        """An ingest and the analysis after it ask for the same."""
        # The text, since equal dictionaries may differ in the order of their labels.
        key = (name := self.name), repr(manifest), documents
        if self._parsed is None or self._parsed[0] != key:
            self._parsed = key, _inputs(name, manifest, documents)
        return self._parsed[1]

    def _update(self, manifest: Manifest, progress: Callable[[int, int], None] | None) -> Update:
        documents = self.documents(manifest, self._found_tables(manifest))
        resolved: list[tuple[Inputs, Runs]] = []

        def derive(con: "DuckDBPyConnection") -> Iterable["Rows"]:
            from benchbook.runs.stored import derived_rows
            from benchbook.samples.periods import runs_with_periods

            inputs = self._inputs_of(manifest, documents)
            runs = runs_with_periods(con, inputs)
            resolved.append((inputs, runs))
            return derived_rows(runs, inputs)

        root = self._root(manifest)
        raw = RawFiles(root, tuple(manifest.ignore), read_options(manifest), self._redactor)
        update = store.update(
            self.store_path,
            raw,
            documents,
            derive,
            name=self.name,
            owner=self._owner,
            progress=progress,
        )
        if update.sealed_at:
            self._resolved = update.sealed_at, *resolved[-1]
        return update

    def _root(self, manifest: Manifest) -> Path:
        alone = self.path.is_file() and self.manifest_path is None
        return self.path if alone else self.locate(manifest.root)

    def possible_tables(self, manifest: Manifest) -> tuple[list[Document], bool]:
        """The files that may be result tables, and whether there is raw output beside them."""
        from benchbook.sheets.discovery import candidates

        found, has_output = candidates(self._root(manifest), manifest, self._redactor.copy())
        tables = []
        for name, content, place in found:
            try:
                tables.append(self._hidden(Document(name, "measurements", content, place)))
            except BenchbookError:
                if not has_output:
                    raise
        return tables, has_output

    def _found_tables(self, manifest: Manifest) -> list[Document]:
        from benchbook.sheets.discovery import with_results

        if manifest.measurements or manifest.periods:
            return []
        tables, has_output = self.possible_tables(manifest)
        contents = {each.name: each.content for each in tables}
        names = with_results(contents, manifest, has_output=has_output)
        return [each for each in tables if each.name in names]

    def _manifest_document(self) -> Document | None:
        if self.is_store:
            kept = store.read_documents(self.store_path)
            return next((each for each in kept if each.role == "settings"), None)
        path = self.manifest_path
        return self._hidden(Document(path.name, "settings", _content(path), path)) if path else None

    def _hidden(self, document: Document) -> Document:
        from benchbook.readers.lines import decode

        if document.role == "settings":
            text = decode(document.content)
            hidden = hidden_text(text, str(document.location or document.name), self._redactor)
            content = document.content if hidden == text else hidden.encode()
        else:
            from benchbook.sheets.keeping import kept_text

            content = kept_text(document.content, document.name, self._redactor.value)
        return replace(document, name=self._redactor.path(document.name), content=content)

    def documents(self, manifest: Manifest, found: list[Document] | None = None) -> list[Document]:
        """study.yml, the price book and the result tables. The store has those that were found."""
        if found is None and not manifest.measurements:
            held = store.read_documents(self.store_path)
            found = [each for each in held if each.role == "measurements"]
        wanted = [
            (manifest.prices, "prices"),
            *((t.file, "measurements") for t in manifest.measurements),
        ]
        stored = store.read_documents(self.store_path) if self.is_store else []
        kept = {(each.name, each.role): each for each in stored}
        documents = [
            kept.get((name, role)) or self._named(name, role, manifest)
            for name, role in dict.fromkeys(wanted)
        ]
        return [*filter(None, [self._manifest_document()]), *documents, *(found or [])]

    def _named(self, name: str, role: str, manifest: Manifest) -> Document:
        from benchbook.sheets import prices

        if role == "prices" and (content := prices.bundled(name)):
            return Document(name, role, content)
        folders = [self.folder, self.locate(manifest.root)]
        # A path typed on the command line means what it does to the shell.
        folders += [Path.cwd()] if any(key.startswith(role) for key in self._overrides) else []
        for folder in folders:
            if (path := self.locate(str(folder / Path(name).expanduser()))).is_file():
                return self._hidden(Document(name, role, _content(path), path))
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
    from benchbook.sheets.discovery import read_tables
    from benchbook.sheets.prices import read_price_book

    content = {(each.name, each.role): each.content for each in documents}
    book = read_price_book(
        content[manifest.prices, "prices"], manifest.prices, manifest.decimal, manifest.date_order
    )
    tables = {each.name: each.content for each in documents if each.role == "measurements"}
    return Inputs(name, manifest, book, read_tables(tables, manifest))
