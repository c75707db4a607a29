"""Hands one file to its reader, and gives the account of it that `files` keeps."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import IO, Any

from benchbook.errors import BenchbookError
from benchbook.files import DiskFile, Entry
from benchbook.files.names import printable
from benchbook.readers import detect
from benchbook.readers.chunks import CHUNK_BYTES, as_stream
from benchbook.readers.source import ReadOptions, Rows, Source
from benchbook.redaction import redact

_MOST_MESSAGES = 5
_MOST_CHARACTERS = 1000


@dataclass
class Account:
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


def read(account: Account, options: ReadOptions) -> Iterator[Rows]:
    """The file's rows. If the account then says that it failed, they are to be dropped."""
    if account.entry.stream is None:
        return
    asked_for_password = False

    def password() -> str | None:
        nonlocal asked_for_password
        asked_for_password = True
        return options.password() if options.password else None

    try:
        yield from _rows(account, account.entry.stream, replace(options, password=password))
    except BenchbookError as error:
        account.refusal, account.failed = str(error), account.kind != "unsupported"
    except (OSError, MemoryError) as error:
        cause = getattr(error, "strerror", None) or type(error).__name__
        account.refusal, account.failed = f"cannot be read: {cause}", True
        account.read_again = "always"
    except Exception as error:
        account.failed = True
        account.refusal = (
            f"its reader broke down ({type(error).__name__}: {error}). "
            "Please report this, with the file."
        )
    if asked_for_password and account.failed:
        account.read_again = "password"


def _rows(account: Account, stream: IO[bytes], options: ReadOptions) -> Iterator[Rows]:
    digest = hashlib.sha256()

    def measured() -> Iterator[bytes]:
        while chunk := stream.read(CHUNK_BYTES):
            digest.update(chunk)
            account.size_read += len(chunk)
            yield chunk

    chunks = measured()
    found, source = detect.detect(as_stream(chunks), options)
    if found is None:
        account.refusal = "not in a format that benchbook reads" if account.size_read else "empty"
        return
    account.kind = found.kind
    try:
        for rows in found.read(source):
            if len(rows.data):
                account.has_rows = True
                yield _checked(rows)
    finally:
        if source.depends_on_options:
            account.read_again = "options"
    # A reader may stop early, but the checksums, ours and the container's, are of the whole.
    for _ in chunks:
        pass
    account.sha256 = digest.hexdigest()
    account.losses = source.losses
    account.counts = _counts(source)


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
