"""Bytes to clean text: whole for a small file, and in blocks of bounded size for a log."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import webencodings

from benchbook.errors import BenchbookError
from benchbook.readers.source import Source

BLOCK_BYTES = 4 * 2**20
MAX_LINE_BYTES = 4 * 2**20
_ESCAPES = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\x07\n]*\x07|\([A-Z])")
_CARRIAGE_RETURNS = re.compile(r"\r+\n?")


class Block(NamedTuple):
    """Whole lines, without their ends."""

    lines: list[str]
    first_line: int
    unterminated: bool
    """The file ends in this block's last line without a newline, so it may be cut off."""


def decode(data: bytes) -> str:
    """A whole small file, which Windows may have saved in its own encoding."""
    from bs4.dammit import UnicodeDammit  # slow to import, and most studies have no such file

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    return _clean(decoded.unicode_markup or "")


def decode_start(data: bytes) -> str:
    """The first bytes of a stream."""
    return _clean(webencodings.decode(data, "utf-8")[0])


def text_chunks(source: Source) -> Iterator[str]:
    """The file's text: UTF-8, unless a byte order mark says otherwise. A chunk ends anywhere."""
    chunks = iter(partial(source.stream.read, BLOCK_BYTES), b"")
    yield from webencodings.iter_decode(chunks, "utf-8")[0]


def blocks(source: Source) -> Iterator[Block]:
    """The file's lines; also counts them in `source.lines`."""
    source.lines = 0
    rest = ""
    for chunk in text_chunks(source):
        text = rest + chunk
        # A CR at the very end may be half of a CRLF.
        end = text.rfind("\n") + 1 or text.rstrip("\r").rfind("\r") + 1
        rest = text[end:]
        if end:
            yield _block(source, _clean(text[:end]))
        if len(rest) > MAX_LINE_BYTES:
            raise BenchbookError(
                f"a line is longer than {MAX_LINE_BYTES // 2**20} MiB",
                "If this is no benchmark output, list it under `ignore`.",
                line=source.lines + 1,
            )
    if rest := _clean(rest):
        yield _block(source, rest)


def _block(source: Source, text: str) -> Block:
    lines = text.split("\n")
    unterminated = bool(lines[-1])
    if not unterminated:
        lines.pop()
    first_line = (source.lines or 0) + 1
    source.lines = first_line - 1 + len(lines)
    return Block(lines, first_line, unterminated)


def _clean(text: str) -> str:
    """With LF line ends, and without colours or the byte order marks of appended files."""
    text = text.replace("\N{BYTE ORDER MARK}", "")
    if "\x1b" in text:
        text = _ESCAPES.sub("", text)
    return _CARRIAGE_RETURNS.sub("\n", text) if "\r" in text else text
