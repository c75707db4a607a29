"""Hands files to their readers, and gathers their rows and outcomes in batches of bounded size."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from benchbook.errors import BenchbookError
from benchbook.files import DiskFile, Entry, entries_of
from benchbook.files.limits import Meter
from benchbook.files.names import printable
from benchbook.readers import detect
from benchbook.readers.chunks import as_stream, chunks_of
from benchbook.readers.source import ReadOptions, Rows, Source
from benchbook.redaction import is_secret, redact, redact_value
from benchbook.store.inputs import RawFiles
from benchbook.store.tables import DOCUMENTS, FILE_ID, FILES, META, RUN_NUMBERS

PARSED = {table.name: replace(table, columns=(FILE_ID, *table.columns)) for table in detect.TABLES}
TABLES = (FILES, *PARSED.values(), DOCUMENTS, RUN_NUMBERS, META)

BATCH_BYTES = 16 * 2**20
# Each small piece costs more in bookkeeping than in data.
BATCH_PIECES = 1000
_MOST_MESSAGES = 5
_MOST_CHARACTERS = 1000


@dataclass
class Totals:
    disk_bytes: int = 0
    parsed_files: int = 0
    parsed_bytes: int = 0
    highest_id: int = 0
    void_ids: list[int] = field(default_factory=list)
    """Files whose rows were handed over, but which then failed or were withdrawn."""

    def add(self, other: "Totals") -> None:
        self.disk_bytes += other.disk_bytes
        self.parsed_files += other.parsed_files
        self.parsed_bytes += other.parsed_bytes
        self.highest_id = max(self.highest_id, other.highest_id)
        self.void_ids += other.void_ids


class Batch(NamedTuple):
    tables: dict[str, pa.Table]
    """Each has `file_id` as its first column."""
    totals: Totals


def parse(files: Iterable[DiskFile], raw: RawFiles, file_ids: Iterator[int]) -> Iterator[Batch]:
    pending = _Pending()
    for file in files:
        for _ in _gather(file, raw, file_ids, pending):
            if pending.is_full:
                yield pending.take()
    yield pending.take()


def _gather(
    file: DiskFile, raw: RawFiles, ids: Iterator[int], pending: "_Pending"
) -> Iterator[None]:
    """Adds a file's rows, pausing wherever the batch may be taken."""
    meter, counted = Meter(file.size), 0
    outcomes = []
    for entry in entries_of(file, raw.ignore, raw.redactor, meter):
        outcomes.append(outcome := _Outcome(next(ids), entry))
        for rows in _read(outcome, raw.options):
            pending.add_rows(outcome.file_id, rows)
            pending.totals.disk_bytes += meter.position - counted
            counted = meter.position
            yield
    pending.totals.disk_bytes += file.size - counted
    for outcome in outcomes:
        pending.add_outcome(outcome, file)
        yield


class _Pending:
    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self.totals = Totals()
        self._pieces: dict[str, list[tuple[int, pa.Table]]] = defaultdict(list)
        self._files: list[dict[str, Any]] = []
        self._bytes = self._count = 0

    @property
    def is_full(self) -> bool:
        return self._bytes >= BATCH_BYTES or self._count >= BATCH_PIECES

    def add_rows(self, file_id: int, rows: Rows) -> None:
        self._pieces[rows.table.name].append((file_id, rows.data))
        self._bytes += rows.data.get_total_buffer_size()
        self._count += 1

    def add_outcome(self, outcome: "_Outcome", file: DiskFile) -> None:
        self._count += 1
        self.totals.highest_id = outcome.file_id
        if not outcome.entry.withdrawn:
            self._files.append(outcome.record(file))
        if outcome.kind:
            self.totals.parsed_files += 1
            self.totals.parsed_bytes += outcome.size_read
        if outcome.has_rows and (outcome.refusal or outcome.entry.withdrawn):
            self.totals.void_ids.append(outcome.file_id)

    def take(self) -> Batch:
        tables = {name: _joined(pieces) for name, pieces in self._pieces.items()}
        if self._files:
            tables[FILES.name] = FILES.of_records(self._files)
        totals = self.totals
        self._clear()
        return Batch(tables, totals)


def _joined(pieces: list[tuple[int, pa.Table]]) -> pa.Table:
    ids = np.array([file_id for file_id, _ in pieces], np.int32)
    tables = [table for _, table in pieces]
    rows = pa.concat_tables(tables)
    # A third of the columns are empty, as a rule, and need not be copied or sent.
    filled = [at for at, column in enumerate(rows.columns) if column.null_count < len(rows)]
    rows = _hidden(rows.select(filled).combine_chunks())
    return rows.add_column(0, "file_id", pa.array(ids.repeat([len(table) for table in tables])))


def _hidden(rows: pa.Table) -> pa.Table:
    """Takes the secrets out of any text that a reader gives. A `value` is judged by its `name`."""
    texts = [field.name for field in rows.schema if field.type == pa.string()]
    for name in texts:
        distinct = rows[name].unique().drop_null().to_pylist()
        if changes := {old: new for old in distinct if (new := redact(old)) != old}:
            rows = _with_texts(rows, name, [changes.get(t, t) for t in rows[name].to_pylist()])
    if {"name", "value"} <= set(texts):
        secret = set(filter(is_secret, rows["name"].unique().drop_null().to_pylist()))
        pairs = zip(rows["name"].to_pylist(), rows["value"].to_pylist(), strict=True)
        values = [redact_value(n, v) if v and n in secret else v for n, v in pairs]
        rows = _with_texts(rows, "value", values)
    return rows


def _with_texts(rows: pa.Table, name: str, texts: list[str | None]) -> pa.Table:
    return rows.set_column(rows.column_names.index(name), name, pa.array(texts, pa.string()))


@dataclass
class _Outcome:
    """What became of one file, for its row in `files`."""

    file_id: int
    entry: Entry
    kind: str | None = None
    refusal: str | None = None
    failed: bool = False
    has_rows: bool = False
    size_read: int = 0
    sha256: str | None = None
    read_again: str | None = None
    losses: list[str] = field(default_factory=list)
    counts: dict[str, Any] = field(default_factory=dict)

    @property
    def status(self) -> str:
        damaged = self.entry.damage.losses
        if self.failed or self.entry.failed or ((damaged or self.losses) and not self.has_rows):
            return "failed"
        if self.refusal or self.entry.reason:
            return "ignored"
        return "partly read" if self.entry.losses or self.losses else "read"

    def record(self, file: DiskFile) -> dict[str, Any]:
        entry, status = self.entry, self.status
        losses = [] if status == "ignored" else [*entry.losses, *self.losses]
        return {
            "file_id": self.file_id,
            "path": entry.path,
            "kind": self.kind,
            "status": status,
            "reason": entry.reason or _told([*filter(None, [self.refusal]), *losses]),
            "size_bytes": self.size_read if self.sha256 else entry.size,
            "sha256": self.sha256,
            "ignored_by": entry.ignored_by,
            "disk_path": file.path,
            "disk_fingerprint": file.fingerprint,
            "read_again": "always" if entry.transient else self.read_again,
            **self.counts,
        }


def _read(outcome: _Outcome, options: ReadOptions) -> Iterator[Rows]:
    """The file's rows. If the outcome then says that it failed, they are to be dropped."""
    if outcome.entry.stream is None:
        return
    asked_for_password = False

    def password() -> str | None:
        nonlocal asked_for_password
        asked_for_password = True
        return options.password() if options.password else None

    try:
        yield from _rows(outcome, outcome.entry.stream, replace(options, password=password))
    except BenchbookError as error:
        outcome.refusal, outcome.failed = str(error), outcome.kind != "unsupported"
    except (OSError, MemoryError) as error:
        cause = getattr(error, "strerror", None) or type(error).__name__
        outcome.refusal, outcome.failed = f"cannot be read: {cause}", True
        outcome.read_again = "always"
    except Exception as error:
        outcome.failed = True
        outcome.refusal = (
            f"its reader broke down ({type(error).__name__}: {error}). "
            "Please report this, with the file."
        )
    if asked_for_password and outcome.failed:
        outcome.read_again = "password"


def _rows(outcome: _Outcome, stream: IO[bytes], options: ReadOptions) -> Iterator[Rows]:
    digest = hashlib.sha256()

    def measured() -> Iterator[bytes]:
        for chunk in chunks_of(stream):
            digest.update(chunk)
            outcome.size_read += len(chunk)
            yield chunk

    chunks = measured()
    found, source = detect.detect(as_stream(chunks), options)
    if found is None:
        outcome.refusal = "not in a format that benchbook reads" if outcome.size_read else "empty"
        return
    outcome.kind = found.kind
    try:
        for rows in found.read(source):
            if len(rows.data):
                outcome.has_rows = True
                yield _checked(rows)
    finally:
        if source.depends_on_options:
            outcome.read_again = "options"
    # A reader may stop early, but the checksums, ours and the container's, are of the whole.
    for _ in chunks:
        pass
    outcome.sha256 = digest.hexdigest()
    outcome.losses = source.losses
    outcome.counts = _counts(source)


def _checked(rows: Rows) -> Rows:
    """Rows that DuckDB would refuse must fail their own file, not the batch that they join."""
    data = rows.data
    if rows.table not in detect.TABLES:
        raise KeyError(rows.table.name)
    if not data.schema.equals(rows.table.arrow):
        data = data.cast(rows.table.arrow)
    data.validate(full=True)
    return Rows(rows.table, data)


def _counts(source: Source) -> dict[str, Any]:
    return {
        "notes": _told(source.notes),
        "lines": source.lines,
        "unrecognised_lines": source.unrecognised_lines,
        "first_unrecognised_line": source.first_unrecognised_line,
    }


def _told(messages: list[str]) -> str | None:
    """The first few messages as one text. They may quote the file, so secrets are hidden."""
    distinct = list(dict.fromkeys(messages))
    shown = [redact(printable(text[:_MOST_CHARACTERS])) for text in distinct[:_MOST_MESSAGES]]
    if len(distinct) > len(shown):
        shown.append(f"and {len(distinct) - len(shown)} more")
    return "; ".join([text.rstrip(". ") for text in shown[:-1]] + shown[-1:]) or None
