"""Tells a file's kind from its content, never from its name."""

import re
from functools import partial
from importlib import import_module
from itertools import chain
from typing import IO

from benchbook.readers import lines, sysbench, unsupported
from benchbook.readers.chunks import as_stream, chunks_of
from benchbook.readers.logs import LogFormat
from benchbook.readers.source import Format, Head, ReadOptions, Source
from benchbook.schema.stored import Table
from benchbook.tools import TOOLS

_SHORT_HEAD_BYTES = 2 * 2**10
HEAD_BYTES = 64 * 2**10
# A harness may print a great deal before sysbench starts.
LONG_HEAD_BYTES = 16 * 2**20
# Control characters that no terminal is sent, or the mark of a tar header.
_BINARY = re.compile(r"[\x01-\x06\x0e-\x1a\x1c-\x1f\x7f]|\0ustar")
# A page may quote any tool, and is a report on the results rather than one of them.
_WEB_PAGE = re.compile(r"\s*<(?:!doctype html|html)", re.IGNORECASE)

_READERS = [import_module(f"benchbook.readers.{tool.reader}") for tool in TOOLS]
_DECLARED = [unsupported.FORMAT, *(each for reader in _READERS for each in reader.FORMATS)]
_LOGS = [each for each in _DECLARED if isinstance(each, LogFormat)]
_LOG_KINDS = {each.kind for each in _LOGS}


def _format(declared: Format | LogFormat) -> Format:
    if isinstance(declared, Format):
        return declared
    return Format(declared.kind, declared.recognises, partial(declared.read, among=_LOGS))


FORMATS = tuple(sorted(map(_format, _DECLARED), key=lambda each: each.last_resort))
TABLES: tuple[Table, ...] = tuple(
    {table.name: table for reader in _READERS for table in reader.TABLES}.values()
)


def detect(stream: IO[bytes], options: ReadOptions) -> tuple[Format | None, Source]:
    """The format that recognises the stream, if any, and the stream from its start."""
    head = _head(stream.read(_SHORT_HEAD_BYTES))
    found = _recognised(head)
    # A log is read whole whichever tool it is taken for, so its first lines will do.
    if len(head.data) == _SHORT_HEAD_BYTES and not (found and found.kind in _LOG_KINDS):
        head = _head(head.data + stream.read(HEAD_BYTES - _SHORT_HEAD_BYTES))
        found = _recognised(head)
    if found is None and head.text and len(head.data) == HEAD_BYTES:
        head = _head(head.data + stream.read(LONG_HEAD_BYTES))
        found = _format(sysbench.FORMAT) if sysbench.FORMAT.recognises(head) else None
    return found, Source(as_stream(chain([head.data], chunks_of(stream))), options)


def _recognised(head: Head) -> Format | None:
    return next((each for each in FORMATS if each.recognises(head)), None)


def _head(data: bytes) -> Head:
    # A crash or a rotation can leave NULs in a log, so they alone mark no binary file.
    start = lines.decode_start(data[:512])
    is_binary = "\0" in start and _BINARY.search(start)
    return Head(data, "" if is_binary or _WEB_PAGE.match(start) else lines.decode_start(data))
