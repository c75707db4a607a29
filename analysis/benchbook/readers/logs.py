"""Reads what tools print line by line. Each line goes to the reader of its host and its tool."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import Any, Protocol

from benchbook.errors import BenchbookError
from benchbook.readers import lines as text_lines
from benchbook.readers.prefixes import Prefixes
from benchbook.readers.scanner import NO_LINES, Lines, texts_and_shapes
from benchbook.readers.source import Head, Rows, Source

_MOST_LINES_BEFORE_ANCHOR = 100_000
_LINES_AFTER_ANCHOR = 3
_MOST_LEADING_LINES = 64
_LONGEST_SIGN = 500
_SYSSTAT_BANNER = re.compile(r"\s*Linux 0")


class HostReader(Protocol):
    """Follows the lines of one tool on one host."""

    def read(self, lines: Lines) -> None: ...

    def close(self) -> None: ...


class Output(Protocol):
    """Gathers what a file's readers find, and gives it as rows."""

    def ready(self) -> Iterator[Rows]:
        """The rows that need not wait for the end of the file."""
        ...

    def close(self) -> Iterator[Rows]: ...


@dataclass(frozen=True, eq=False)
class LogFormat:
    kind: str
    recognises: Callable[[Head], bool]
    anchor: str
    """A regular expression for how some of its lines start. What stands before is a prefix."""
    prints: Callable[[str], bool]
    """Whether a line of this shape is plainly the tool's."""
    output: Callable[[Source], Output]
    """Formats that name the same one share it."""
    host_reader: Callable[[str | None, Any], HostReader]
    """Takes the host's name and the output."""
    has_banner: bool = False
    """It starts with sysstat's banner, which does not name the tool."""

    def read(self, source: Source, among: Sequence["LogFormat"] = ()) -> Iterator[Rows]:
        """A file of this format, with whatever it holds of the others that it is `among`."""
        log = _Log(self, among or [self], source)
        has_rows = False
        for rows in log.rows():
            has_rows = True
            yield rows
        if log.refusals and not has_rows:
            raise log.refusals[0]
        source.losses += map(str, log.refusals)


class _Log:
    def __init__(self, first: LogFormat, formats: Sequence[LogFormat], source: Source) -> None:
        self.refusals: list[BenchbookError] = []
        self._source = source
        self._first = first
        self._formats = formats
        self._present = [first]
        self._prefixes = Prefixes()
        self._outputs = {first.output: first.output(source)}
        self._readers: dict[tuple[LogFormat, str | None], HostReader] = {}
        self._refused: set[LogFormat] = set()
        self._held: dict[str | None, Lines] = {}
        self._latest: dict[str | None, LogFormat] = {}

    def rows(self) -> Iterator[Rows]:
        for block, following in pairwise(chain(self._blocks(), [NO_LINES])):
            self._find_formats(block)
            anchor = "|".join(each.anchor for each in self._present)
            by_host = self._prefixes.by_host(block, anchor)
            for host in {**self._held, **by_host}:
                lines = self._held.pop(host, NO_LINES).then(by_host.get(host, NO_LINES))
                self._deal(host, self._hold_back_end(host, lines) if following else lines)
            for output in self._outputs.values():
                yield from output.ready()
        for (log_format, _), reader in self._readers.items():
            if log_format not in self._refused:
                with self._refusable(log_format):
                    reader.close()
        for make, output in self._outputs.items():
            with self._refusable(next(each for each in self._present if each.output is make)):
                yield from output.close()

    def _blocks(self) -> Iterator[Lines]:
        """The first block reaches past an anchor, so that a prefix can be learnt from it."""
        blocks = map(_scanned, text_lines.blocks(self._source))
        first = NO_LINES
        for block in blocks:
            first = first.then(block)
            shapes = islice(first.shapes, max(len(first) - _LINES_AFTER_ANCHOR, 0))
            anchored = (re.search(self._first.anchor, each[:_LONGEST_SIGN]) for each in shapes)
            if len(first) > _MOST_LINES_BEFORE_ANCHOR or any(anchored):
                break
        return chain([first], blocks)

    def _find_formats(self, block: Lines) -> None:
        shapes = "".join(f"{shape[:_LONGEST_SIGN]}\n" for shape in block.distinct_shapes)
        self._present = [
            each for each in self._formats if each in self._present or _shows(shapes, each)
        ]

    def _hold_back_end(self, host: str | None, lines: Lines) -> Lines:
        """A command, a date or a banner at the end of a block belongs to what comes next."""
        end = len(lines)
        while end > max(len(lines) - _MOST_LEADING_LINES, 0):
            if self._printer(lines.shapes[end - 1]):
                break
            end -= 1
        self._held[host] = lines[end:]
        return lines[:end]

    def _deal(self, host: str | None, lines: Lines) -> None:
        if not lines:
            return
        parts = self._by_format(host, lines) if self._present[1:] else {self._first: lines}
        for log_format, part in parts.items():
            if log_format not in self._refused:
                with self._refusable(log_format):
                    self._reader(log_format, host).read(part)

    def _by_format(self, host: str | None, lines: Lines) -> dict[LogFormat, Lines]:
        """A line that is no tool's goes with the next one that is; a blank, with the one above."""
        printers = {shape: self._printer(shape) for shape in lines.distinct_shapes}
        latest = self._latest.get(host, self._first)
        indices: dict[LogFormat, list[int]] = defaultdict(list)
        leading: list[int] = []
        from_banner: list[int] = []
        for at, shape in enumerate(lines.shapes):
            if printer := printers[shape]:
                if printer.has_banner:
                    leading, from_banner = from_banner + leading, []
                indices[printer] += [*leading, at]
                latest, leading = printer, []
            elif _SYSSTAT_BANNER.match(shape):
                # Other tools may print before sysstat's first report is due.
                from_banner, leading = [*from_banner, *leading, at], []
            elif shape.strip() or leading:
                leading.append(at)
            elif at - 1 in from_banner[-1:]:
                from_banner.append(at)
            else:
                indices[latest].append(at)
        indices[latest] += from_banner + leading
        self._latest[host] = latest
        return {each: lines.take(sorted(own)) for each, own in indices.items() if own}

    def _printer(self, shape: str) -> LogFormat | None:
        return next((each for each in self._present if each.prints(shape[:_LONGEST_SIGN])), None)

    def _reader(self, log_format: LogFormat, host: str | None) -> HostReader:
        if log_format.output not in self._outputs:
            self._outputs[log_format.output] = log_format.output(self._source)
        if (log_format, host) not in self._readers:
            output = self._outputs[log_format.output]
            self._readers[log_format, host] = log_format.host_reader(host, output)
        return self._readers[log_format, host]

    @contextmanager
    def _refusable(self, log_format: LogFormat) -> Iterator[None]:
        """A tool's output that cannot be used costs the other tools nothing."""
        try:
            yield
        except BenchbookError as refusal:
            if log_format not in self._refused:
                self._refused.add(log_format)
                self.refusals.append(refusal)


@lru_cache(maxsize=64)
def _shows(shapes: str, log_format: LogFormat) -> bool:
    """The blocks of a file, and the files of a study, have much the same shapes."""
    return log_format.recognises(Head(b"", shapes))


def _scanned(block: text_lines.Block) -> Lines:
    texts, shapes = texts_and_shapes(block.texts)
    numbers = range(block.first_line, block.first_line + len(texts))
    lines = Lines(texts, shapes, numbers, [None] * len(texts), block.unterminated)
    # Text that was copied from a web page is aligned with these.
    if any("\N{NO-BREAK SPACE}" in shape for shape in lines.distinct_shapes):
        return lines.rewritten([text.replace("\N{NO-BREAK SPACE}", " ") for text in texts])
    return lines
