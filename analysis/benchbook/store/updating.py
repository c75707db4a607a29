"""Brings a store up to date with its raw files: on a copy, and only where something changed."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import duckdb

from benchbook.errors import BenchbookError
from benchbook.files.names import printable
from benchbook.processes import interruptible
from benchbook.readers.source import Rows
from benchbook.store import access, engine, location, ownership, planning, swapping
from benchbook.store.inputs import Document, RawFiles, deriving_digest

Derive = Callable[[duckdb.DuckDBPyConnection], Iterable[Rows]]
Progress = Callable[[int, int], None]

_WRITE_FAULTS = (
    OSError,
    duckdb.IOException,
    duckdb.TransactionException,
    duckdb.FatalException,
    duckdb.OutOfMemoryException,
)


@dataclass(frozen=True)
class Update:
    changed: bool = False
    parsed_files: int = 0
    parsed_bytes: int = 0
    removed_files: int = 0
    notices: list[str] = field(default_factory=list)
    sealed_at: str | None = field(default=None, compare=False)
    """As in the `meta` of the store that it made, if it made one."""


def update(
    store: Path,
    raw: RawFiles,
    documents: Sequence[Document],
    derive: Derive,
    *,
    name: str,
    owner: Path | None,
    progress: Progress | None = None,
) -> Update:
    """Parses what changed, then stores the tables that `derive` makes from the parsed ones.

    `owner` is where the study lies; None is for a scratch copy, which belongs to no study.
    `progress` gets the bytes on disk that are done, and their total. If `derive` raises
    BenchbookError, the parsed tables are kept without any derived ones, and it is raised again.
    """
    job = _Job(store.resolve(), _asking_once(raw), documents, derive, name, owner, progress)
    if not location.can_write_to(job.store):
        raise BenchbookError(
            "DuckDB cannot write to a path that has a ? or is not UTF-8",
            "Give another path with --db.",
            path=printable(str(store)),
        )
    try:
        with interruptible():
            return job.run()
    except _WRITE_FAULTS as error:
        cause = getattr(error, "strerror", None) or engine.first_line(error)
        raise BenchbookError(
            f"the store could not be updated, and is as it was: {cause}",
            "It needs a writable folder with room for a second copy; --db gives another path.",
            path=store,
        ) from error


def _asking_once(raw: RawFiles) -> RawFiles:
    ask = raw.options.password
    return replace(raw, options=replace(raw.options, password=cache(ask) if ask else None))


@dataclass(frozen=True)
class _Job:
    store: Path
    raw: RawFiles
    documents: Sequence[Document]
    derive: Derive
    name: str
    owner: Path | None
    progress: Progress | None

    def run(self) -> Update:
        seen = access.stamp(self.store)
        plan = self._plan(planning.survey(self.store))
        if self._is_idle(plan):
            swapping.clear_leftovers(self.store)
            return Update()
        with swapping.locked(self.store):
            if access.stamp(self.store) != seen:
                plan = self._plan(planning.survey(self.store))
                if self._is_idle(plan):
                    return Update()
            try:
                with interruptible():
                    return self._apply(plan)
            except duckdb.Error:
                if not plan.previous.meta or self._is_sound():
                    raise
                return self._apply(self._plan(planning.StoreContents(damaged=True)))

    def _plan(self, previous: planning.StoreContents) -> planning.Plan:
        if self.owner:
            ownership.require_owner(
                self.store, previous, self.owner, self.name, self.raw, self.documents
            )
        return planning.plan(self.store, previous, self.raw, self.documents)

    def _is_idle(self, plan: planning.Plan) -> bool:
        same = self._inputs(derived=True).items() <= plan.previous.meta.items()
        return same and not plan.changed and not plan.to_read

    def _inputs(self, *, derived: bool) -> dict[str, str]:
        digest = deriving_digest(self.documents, self.name)
        owner = {"owner": ownership.identity(self.owner)} if self.owner else {}
        return {"deriving_digest": digest, "derived": str(derived).lower(), **owner}

    def _is_sound(self) -> bool:
        try:
            access.verify(self.store)
        except access.DamagedStoreError:
            return False
        return True

    def _apply(self, plan: planning.Plan) -> Update:
        # Imported here, since it brings in every reader.
        from benchbook.store.building import Builder

        previous = plan.previous
        with (
            swapping.working_copy(self.store, fresh=not previous.meta) as copy,
            contextlib.closing(Builder(copy, plan)) as builder,
        ):
            totals = builder.load(self.raw, self.progress)
            builder.require_input(self.raw.root, self.documents)
            builder.keep(self.documents)
            refusal = None
            try:
                builder.derive(self.derive)
            except BenchbookError as error:
                refusal = error
            inputs = self._inputs(derived=refusal is None)
            stale = {(row.path, row.status, row.reason) for row in plan.stale}
            # A second try that fails like the first leaves the store alone.
            changed = (
                plan.changed
                or not inputs.items() <= previous.meta.items()
                or builder.outcomes() != stale
            )
            removed = {row.path for row in plan.stale} - builder.paths()
            notices, entries = [], {}
            if changed:
                sealed_at = swapping.seal_time()
                entries = {"name": self.name, "sealed_at": f"{sealed_at:.6f}", **inputs}
                if self.owner:
                    entries["owner_path"] = ownership.way_to(self.owner, self.store)
                finished = builder.finish(entries)
                notices = self._make_way(previous)
                swapping.swap(finished, self.store, sealed_at)
        if refusal:
            refusal.remedy = " ".join([refusal.remedy, *notices]).strip()
            raise refusal
        parsed = totals.parsed_files, totals.parsed_bytes
        return Update(changed, *parsed, len(removed), notices, entries.get("sealed_at"))

    def _make_way(self, previous: planning.StoreContents) -> list[str]:
        if previous.damaged:
            aside = swapping.set_aside(self.store)
            return [f"The store was damaged, so it was rebuilt. The old one is kept as {aside}."]
        if previous.meta and self.store.exists():
            # Refuses to swap under a writer that came during the update.
            access.read_meta(self.store)
        return []
