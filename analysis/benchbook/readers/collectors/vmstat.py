"""vmstat's usual table, from procps, in any width, with or without -a and -t."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from benchbook.readers import clocks
from benchbook.readers.collectors import pasted
from benchbook.readers.collectors.captures import Capture, Captures, Reports
from benchbook.readers.collectors.series import Kind, Mark, SeriesReader
from benchbook.readers.collectors.tables import TABLES
from benchbook.readers.collectors.words import NUMERALS, words_of
from benchbook.readers.logs import LogFormat
from benchbook.readers.scanner import SHAPES_CACHED, Layout, Lines

__all__ = ["FORMATS", "TABLES"]

_HEADER = r"r\s+b\s+(?:\S+\s+){3,6}si\s+so\s+bi\s+bo\s+in\s+cs\s+us\s+sy\s+(?:wa\s+)?id"
_GROUPS = r"-*[^\s-]+-* +-{3,}[^\s-]+-{3,} +-+[^\s-]+-+ +-+[^\s-]+-+ +-*[^\s-]+-* +-+[^\s-]+-"
# Rows count as well, since awk is often told to stamp only those.
_ANCHOR = rf"{_HEADER}|{_GROUPS}|\d{{1,5}}(?:\s+\d+){{14}}"
_ANY_GROUPS = re.compile("---.*--- .*--|^ *procs +memory +swap")
_SOME_NUMBERS = re.compile(r"(?:^|\s)\d+\s+\d+\s+\d+(?:\s|$)")
_MOST_STAMP_WORDS = 6
_COLUMNS = {
    "r": "running",
    "b": "blocked",
    "free": "free_kib",
    "si": "swap_in_kib_s",
    "so": "swap_out_kib_s",
    "bi": "read_kib_s",
    "bo": "write_kib_s",
    "in": "interrupts_s",
    "cs": "context_switches_s",
    "us": "cpu_user_pct",
    "sy": "cpu_system_pct",
    "id": "cpu_idle_pct",
    "wa": "cpu_iowait_pct",
    "st": "cpu_steal_pct",
    "gu": "cpu_user_pct",
}

_UNIT_OPTION = re.compile(r" (?:-[A-Za-z]*S|--unit=?) *([kKmM])\b")
_KIB_PER_UNIT = {"k": 1000 / 1024, "K": 1.0, "m": 10**6 / 1024, "M": 1024.0}
_IN_UNITS = ("free_kib", "swap_in_kib_s", "swap_out_kib_s")
_PAGE_KIB = 4
_MEMORY_SAMPLES = 30
_MOST_MIB = 2**21


@dataclass(frozen=True, eq=False)
class _Header:
    text: str
    columns: tuple[str, ...]
    stamp_words: int
    """How many words of a stamp follow the numbers; 0 if the header announces none."""
    utc: bool


class _Vmstat(SeriesReader):
    tool = "vmstat"
    rows_per_header = 21

    def __init__(self, host: str | None, output: Captures) -> None:
        super().__init__(host, output)
        self._header: _Header | None = None
        self._may_open = True
        """Nothing like a row has come yet, so a header is the start of a capture."""
        self._command = pasted.Command()
        self._date = 0, ""
        """The last line that held a time and nothing else."""
        self._dates_above: dict[int, str] = {}
        self._units: dict[int, str] = {}
        """From the line of each pasted command on, what its -S asks for."""
        self._memory: list[list[float]] = []
        """Free memory, buffers and cache in the first rows."""

    def read_lines(self, lines: Lines) -> None:
        # The rows of an excerpt may begin above its first header.
        self._header = self._header or next(filter(None, map(_header_of, lines.texts)), None)
        for shape, start, end in lines.runs():
            layout, has_stamp = _layout_of(self._header, shape)
            stamps = (
                self._own_stamps(lines.texts[start:end]) if has_stamp else lines.stamps[start:end]
            )
            if layout and stamps:
                self.rows.add(lines, slice(start, end), layout, stamps)
                if len(self._memory) < _MEMORY_SAMPLES:
                    self._sample_memory(lines.texts[start:end])
            else:
                for at in range(start, end):
                    self._take_line(lines.numbers[at], lines.texts[at], shape)
        self.convert_rows(NUMERALS)

    def _own_stamps(self, texts: list[str]) -> list[str | None]:
        """What follows the numbers in rows of one shape. Empty if that is no stamp."""
        assert self._header is not None
        size, zone = len(self._header.columns), "Z" if self._header.utc else ""
        # One may be damaged, which costs it no more than its time.
        if not any(clocks.is_stamp(text.split(None, size)[-1]) for text in texts):
            return []
        return [text.split(None, size)[-1].rstrip() + zone for text in texts]

    def _take_line(self, line: int, text: str, shape: str) -> None:
        if header := _header_of(text):
            self._header = header
            self._take_header(line, is_first=not self.has_rows)
        elif shape.strip() and not _is_groups(shape):
            self._take_other(line, text, shape, self._header)

    def _take_header(self, line: int, is_first: bool) -> None:
        self.marks.append(Mark(line, Kind.HEADER))
        date_line, date = self._date
        if date_line == line - 2:
            self._dates_above[line] = date
        if is_first and self._may_open:
            omits = self._command.omits_since_boot
            if omits:
                self.output.source.note(
                    "the first row covers an interval (-y), as the command line shows"
                )
            capture = Capture(self.tool, line, self.host, since_boot=not omits)
            capture.interval_s = self._command.interval_s
            self.openings.append(capture)
        self._may_open = False

    def _take_other(self, line: int, text: str, shape: str, header: _Header | None) -> None:
        if clocks.is_stamp(text):
            self._date = line, text.strip()
            return
        self._command = pasted.command_of(text, "vmstat")
        if self._command.program:
            unit = _UNIT_OPTION.search(self._command.arguments)
            self._units[line] = unit[1] if unit else "K"
        words = shape.split()
        # A word and a few numbers is a line of free or df, and takes no report's place.
        is_rowlike = header and (words[0][0] == "0" or 2 * len(words) > len(header.columns))
        if header and is_rowlike and _SOME_NUMBERS.search(shape):
            share = len(words) / (len(header.columns) + header.stamp_words)
            self.marks.append(Mark(line, Kind.DAMAGED, share))
            self._may_open &= len(words) <= 12 or words[0][0] != "0"
        else:
            self.marks.append(Mark(line, Kind.FOREIGN))

    def _sample_memory(self, rows: list[str]) -> None:
        assert self._header is not None
        free = self._header.columns.index("free")
        for text in rows[: _MEMORY_SAMPLES - len(self._memory)]:
            words = text.split()[free : free + 3]
            self._memory.append(
                [float(word) for word in words if word.isascii() and word.isdigit()]
            )

    def is_whole_row(self, text: str, shape: str) -> bool:
        layout, has_stamp = _layout_of(self._header, shape)
        if not layout or not self._header:
            return False
        if has_stamp:
            return bool(re.search(r"-\d\d \d\d:\d\d:\d\d$", text.rstrip()))
        return pasted.ends_whole(text, self._header.text)

    def finish(self, capture: Capture, reports: Reports) -> Reports:
        capture.started = self._dates_above.pop(capture.line, None) or capture.started
        units = {0: _unit_shown_by(self._memory), **self._units}
        in_force = np.searchsorted(list(units), reports.lines) - 1
        kib = np.array([_KIB_PER_UNIT[unit] for unit in units.values()])[in_force]
        if (kib == 1).all():
            return reports
        self.output.source.note(
            "memory and swap were converted from the unit of vmstat -S"
            if in_force[0]
            else "memory and swap cannot be in KiB, so they were read as from vmstat -S M"
        )
        converted = {name: reports.column(name) * kib for name in _IN_UNITS}
        return reports._replace(values={**reports.values, **converted})


def _unit_shown_by(memory: list[list[float]]) -> str:
    """The output does not name the unit of -S. But memory comes in pages, which MiB do not show."""
    amounts = [amount for row in memory for amount in row if amount]
    if not amounts or max(map(sum, memory)) > _MOST_MIB:
        return "K"
    for unit in "Kk":
        page = _PAGE_KIB / _KIB_PER_UNIT[unit]
        # vmstat rounds down.
        whole_pages = sum(-amount % page < 1 for amount in amounts)
        if whole_pages >= 0.9 * len(amounts):
            return "K"
    return "M"


@lru_cache(maxsize=SHAPES_CACHED)
def _is_groups(shape: str) -> bool:
    return bool(_ANY_GROUPS.search(shape[: pasted.LONGEST_LINE]))


def _header_of(text: str) -> _Header | None:
    return _parsed_header(text[: pasted.LONGEST_LINE]) if "bo" in text else None


@lru_cache(maxsize=64)
def _parsed_header(text: str) -> _Header | None:
    found = re.search(_HEADER, text, re.ASCII)
    if not found:
        return None
    words = text[found.start() :].split()
    end = words.index("id") + 1 if "id" in words else len(words)
    while end < len(words) and words[end] in _COLUMNS:
        end += 1
    columns, rest = words[:end], words[end:]
    if "free" not in columns:
        # The names of the four memory columns may be translated.
        columns[words.index("si") - 3] = "free"
    utc = rest in (["UTC"], ["GMT"], ["+00"])
    return _Header(text, tuple(columns), 2 if len(rest) == 1 else len(rest), utc)


@lru_cache(maxsize=SHAPES_CACHED)
def _layout_of(header: _Header | None, shape: str) -> tuple[Layout | None, bool]:
    """A row's layout, and whether words follow its numbers, which then have to be a stamp."""
    if header is None:
        return None, False
    words = words_of(shape)
    extra = len(words) - len(header.columns)
    if not bool(header.stamp_words) <= extra <= _MOST_STAMP_WORDS:
        return None, False
    wanted = [pair for pair in zip(header.columns, words, strict=False) if pair[0] in _COLUMNS]
    if not words[0].is_number or any(word.suffix or not word.is_value for _, word in wanted):
        return None, False
    fields = [field for name, word in wanted for field in word.field(_COLUMNS[name])]
    return NUMERALS.layout(shape, fields), extra > 0


FORMATS = (
    LogFormat(
        "vmstat",
        recognises=lambda head: head.holds((b"bo",), _HEADER),
        anchor=_ANCHOR,
        prints=lambda shape: bool(re.match(rf"\s*(?:{_ANCHOR})", shape)),
        output=Captures,
        host_reader=_Vmstat,
    ),
)
