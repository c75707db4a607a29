"""Bytes to clean text: whole for a small file, and in blocks of bounded size for a log."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import webencodings

from benchbook.errors import BenchbookError
from benchbook.readers.buffers import lines_of
from benchbook.readers.source import Source

# Larger blocks are slower: they leave the CPU's cache, and each gets fresh pages from the system.
BLOCK_BYTES = 256 * 2**10
MAX_LINE_BYTES = 4 * 2**20
_ESCAPES = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\x07\n]*\x07|\([A-Z])")
_CARRIAGE_RETURNS = re.compile(r"\r+\n?")


class Block(NamedTuple):
    texts: pa.StringArray
    """Whole lines, each with a newline."""
    first_line: int
    unterminated: bool
    """The file ends in this block's last line without a newline, so it may be cut off."""

    @property
    def lines(self) -> list[str]:
        return [text[:-1] for text in self.texts.to_pylist()]


def decode(data: bytes) -> str:
    """A whole small file, which Windows may have saved in its own encoding."""
    from bs4.dammit import UnicodeDammit  # slow to import, and the parsing processes do without it

    # It logs a warning on an empty file.
    decoded = data and UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return _clean(decoded or "")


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
        if whole := _clean(text[:end]):
            yield _block(source, whole)
        if len(rest) > MAX_LINE_BYTES:
            raise BenchbookError(
                f"a line is longer than {MAX_LINE_BYTES // 2**20} MiB",
                "If this is no benchmark output, list it under `ignore`.",
                line=source.lines + 1,
            )
    if rest := _clean(rest):
        yield _block(source, rest)


def _block(source: Source, text: str) -> Block:
    unterminated = not text.endswith("\n")
    lines = lines_of(f"{text}\n" if unterminated else text)
    first_line = (source.lines or 0) + 1
    source.lines = first_line - 1 + len(lines)
    return Block(lines, first_line, unterminated)


def _clean(text: str) -> str:
    """With LF line ends, and without colours or the byte order marks of appended files."""
    text = text.replace("\N{BYTE ORDER MARK}", "")
    if "\x1b" in text:
        text = _ESCAPES.sub("", text)
    return _CARRIAGE_RETURNS.sub("\n", text) if "\r" in text else text
