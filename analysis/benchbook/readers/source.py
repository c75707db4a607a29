"""What a reader is given, and what it gives back."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Literal, NamedTuple

import pyarrow as pa

from benchbook.schema.stored import Table


@dataclass(frozen=True)
class ReadOptions:
    """The settings that settle what a file's bytes leave ambiguous."""

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal["point", "comma"] | None = None
    password: Callable[[], str | None] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Head:
    """The start of a file, from which its kind is told."""

    data: bytes
    text: str
    """Decoded, with LF line ends and no colours. Empty for a binary file or a web page."""

    def may_hold(self, *words: bytes) -> bool:
        """Whether any of these words, which have no digit, dot or space, may be in the text.

        This rules a format out in a fraction of the time that its patterns take.
        """
        return any(word in self._wording for word in words)

    def holds(self, words: tuple[bytes, ...], *patterns: str) -> bool:
        """Whether the text has all of these patterns, which need one of the words."""
        if not self.may_hold(*words):
            return False
        text = self.text.replace("\N{NO-BREAK SPACE}", " ")
        return all(re.search(pattern, text, re.ASCII) for pattern in patterns)

    @cached_property
    def _wording(self) -> bytes:
        # Without numbers and repeated lines, little is left of a tool's output.
        lines = self.text.encode(errors="replace").translate(None, b"0123456789. ").split(b"\n")
        return b"\n".join(set(lines))


class Rows(NamedTuple):
    """Some rows of one table. A reader yields many, so that a huge file streams."""

    table: Table
    data: pa.Table


@dataclass
class Source:
    """One file's bytes, and the account that its reader gives of them.

    A reader that can use nothing raises BenchbookError, without a path: it does not know one.
    """

    stream: IO[bytes]
    options: ReadOptions = field(default_factory=ReadOptions)
    lines: int | None = None
    unrecognised_lines: int = 0
    first_unrecognised_line: int | None = None
    losses: list[str] = field(default_factory=list)
    """What could not be read, with its remedy. Any makes the file `partly read`."""
    notes: list[str] = field(default_factory=list)
    """What was left out on purpose, or assumed."""
    depends_on_options: bool = False
    """Set where other options would give another result, so that a change reads it again."""

    _captures: int = 0

    def next_capture(self) -> int:
        """The tools in one file share the numbers of their captures."""
        self._captures += 1
        return self._captures

    def lose(self, message: str, line: int | None = None) -> None:
        self.losses.append(f"line {line}: {message}" if line else message)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)

    def skip(self, count: int, first_line: int) -> None:
        """Count lines that are no part of the format: prompts, a harness's own output."""
        if count:
            self.unrecognised_lines += count
            self.first_unrecognised_line = min(
                first_line, self.first_unrecognised_line or first_line
            )


class Format(NamedTuple):
    kind: str
    recognises: Callable[[Head], bool]
    read: Callable[[Source], Iterator[Rows]]
    last_resort: bool = False
    """It would take files of other formats too, so it is tried after them."""
