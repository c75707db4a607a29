"""Tells a file's kind from its content, never from its name."""

import re
from collections.abc import Iterator
from importlib import import_module
from itertools import chain
from typing import IO

from benchbook import tools
from benchbook.errors import listed
from benchbook.readers import lines, sysbench
from benchbook.readers.chunks import as_stream, chunks_of
from benchbook.readers.source import Format, Head, ReadOptions, Rows, Source
from benchbook.schema.stored import Table
from benchbook.tools import Role

HEAD_BYTES = 64 * 2**10
# A harness may print a great deal before sysbench starts.
LONG_HEAD_BYTES = 16 * 2**20
# Control characters that no terminal is sent, or the mark of a tar header.
_BINARY = re.compile(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f\x7f]|\0ustar")

_READERS = [
    import_module(f"benchbook.readers.{reader}")
    for reader in dict.fromkeys(tool.reader for tool in tools.TOOLS)
]
FORMATS: tuple[Format, ...] = tuple(
    sorted(
        (each for reader in _READERS for each in reader.FORMATS), key=lambda each: each.last_resort
    )
)
TABLES: tuple[Table, ...] = tuple(
    {table.name: table for reader in _READERS for table in reader.TABLES}.values()
)
_TOOLS = tools.with_role(Role.LOAD, Role.HOST_COLLECTOR)


def detect(stream: IO[bytes], options: ReadOptions) -> tuple[Format | None, Source]:
    """The format that recognises the stream, if any, and the stream from its start."""
    head = _head(stream.read(HEAD_BYTES))
    found = next((each for each in FORMATS if each.recognises(head)), None)
    if found is None and head.text and len(head.data) == HEAD_BYTES:
        head = _head(head.data + stream.read(LONG_HEAD_BYTES))
        found = sysbench.FORMAT if sysbench.FORMAT.recognises(head) else None
    chunks = chain([head.data], chunks_of(stream))
    if found is None or found.kind not in _TOOLS:
        return found, Source(as_stream(chunks), options)
    ends = _Ends(found, head)
    return found._replace(read=ends.read), Source(as_stream(ends.watched(chunks)), options)


class _Ends:
    """A file has one reader. Its two ends show whether another tool has written to it too."""

    def __init__(self, found: Format, head: Head) -> None:
        self._found = found
        self._head = head
        self._tail = b""

    def watched(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._tail = chunk if len(chunk) >= HEAD_BYTES else self._tail[-HEAD_BYTES:] + chunk
            yield chunk

    def read(self, source: Source) -> Iterator[Rows]:
        yield from self._found.read(source)
        if not source.unrecognised_lines and not source.losses:
            return
        ends = [self._head] if self._tail == self._head.data else [self._head, _head(self._tail)]
        others = {
            each.kind: None
            for each in FORMATS
            if each.kind in _TOOLS and each.kind != self._found.kind
            if any(map(each.recognises, ends))
        }
        if others:
            source.losses.insert(
                0,
                f"it is read as {self._found.kind}, but also holds output of {listed(others)}, "
                "which is left out. Give each tool a file of its own",
            )


def _head(data: bytes) -> Head:
    # A crash or a rotation can leave NULs in a log, so they alone mark no binary file.
    start = data[:512]
    has_nuls = b"\0" in start and lines.encoding_of(data) == "utf-8"
    binary = has_nuls and _BINARY.search(start)
    return Head(data, "" if binary else lines.decode(data))
