"""mpstat's text. The `all` rows are kept; those of single CPUs and of interrupts are not."""

import re
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from benchbook.errors import BenchbookError
from benchbook.readers import clocks
from benchbook.readers.collectors import pasted, sysstat, sysstat_json
from benchbook.readers.collectors.captures import Capture, Captures, Reports
from benchbook.readers.collectors.series import Kind, Mark, SeriesReader
from benchbook.readers.collectors.tables import TABLES
from benchbook.readers.collectors.words import NUMERALS, words_of
from benchbook.readers.logs import LogFormat
from benchbook.readers.scanner import SHAPES_CACHED, Layout, Lines
from benchbook.readers.source import Format

__all__ = ["FORMATS", "TABLES"]

_CPU_HEADER = r"(?:CPU(?: +CORE +SOCK +NODE)?|NODE) +%(?:usr|user) +%nice +%sys\b"
_ANCHOR = rf"{sysstat.BANNER}|(?:\d\S*|TIME) +(?:[^\s\d]+ +)?{_CPU_HEADER}"
# sar -A has further tables with the word `all` in them.
_ANY_HEADER = re.compile(r"\s(?:CPU|NODE|INTR) +(?:%|\S+/s|CORE|MHz|all|CPU\d)")
_ANY_ROW = re.compile(r"\s*\S+ (?:[^\s0]+ )?(?:all|0)(?: 0)*(?: 0[.,]0)+\s*$")
# With -T, the `all` row leaves these blank.
_TOPOLOGY = ("CORE", "SOCK", "NODE")
_COLUMNS = sysstat.CPU_COLUMNS | {"intr/s": "interrupts_s"}


class _Header(NamedTuple):
    time_words: int
    subject: str
    """CPU, NODE or INTR."""
    columns: tuple[str, ...]
    """Empty for a table that is not kept."""


class _Mpstat(SeriesReader):
    tool = "mpstat"

    def __init__(self, host: str | None, output: Captures) -> None:
        super().__init__(host, output)
        self._columns: tuple[str, ...] | None = None
        """Of the table that is being read; empty for one that is not kept."""
        self._has_cpu_table = False
        self._has_other_rows = False
        self._header_time = ""
        self._since_boot_lines: set[int] = set()

    def read_lines(self, lines: Lines) -> None:
        for shape, start, end in lines.runs():
            meaning = _meaning_of(self._columns, shape)
            if meaning == "other row":
                self._has_other_rows = True
            elif isinstance(meaning, Layout):
                self._take_rows(lines, slice(start, end), meaning)
            elif isinstance(meaning, _Header):
                self._take_header(lines.texts[end - 1], meaning)
            elif isinstance(meaning, Kind):
                self.marks += (Mark(line, meaning) for line in lines.numbers[start:end])
            elif meaning == "banner":
                banner = sysstat.banner_of(lines.texts[end - 1])
                self.openings.append(Capture(self.tool, lines.numbers[end - 1], self.host, banner))
        self.convert_rows(NUMERALS)

    def _take_rows(self, lines: Lines, part: slice, layout: Layout) -> None:
        times: list[str | None] = [
            " ".join(text.partition("all")[0].split()) for text in lines.texts[part]
        ]
        if not any(map(clocks.is_stamp, filter(None, times))):
            self.marks += (Mark(line, Kind.DAMAGED) for line in lines.numbers[part])
            return
        self.rows.add(lines, part, layout, times)
        # Without an interval, the only report is since boot, at its header's own time.
        if times[0] == self._header_time:
            self._since_boot_lines.add(lines.numbers[part.start])

    def _take_header(self, text: str, header: _Header) -> None:
        self._header_time = " ".join(text.split(None, header.time_words)[:-1])
        self._has_cpu_table |= header.subject == "CPU" and bool(header.columns)
        # The nodes' `all` row repeats that of the CPUs.
        self._columns = () if header.subject == "NODE" and self._has_cpu_table else header.columns

    def is_whole_row(self, text: str, shape: str) -> bool:
        return pasted.ends_whole(text, "") and not isinstance(
            _meaning_of(self._columns, shape), Kind
        )

    def finish(self, capture: Capture, reports: Reports) -> Reports:
        if not capture.count:
            first = [line in self._since_boot_lines for line in reports.lines[:2].tolist()]
            capture.since_boot = first[0]
            if first == [True, True]:
                raise BenchbookError(
                    "this mpstat output holds only averages since boot",
                    "Start mpstat once, with an interval: mpstat 1.",
                    line=int(reports.lines[0]),
                )
        return reports

    def close(self) -> None:
        if self._has_other_rows and not self.has_rows:
            raise BenchbookError(
                "this mpstat output has no whole `all` row",
                "Run mpstat without -P, or with -P ALL.",
            )
        super().close()


@lru_cache(maxsize=SHAPES_CACHED)
def _meaning_of(
    columns: tuple[str, ...] | None, shape: str
) -> Layout | _Header | Kind | Literal["blank", "banner", "other row"]:
    words = words_of(shape)
    if not words:
        return "blank"
    if sysstat.is_banner(shape):
        return "banner"
    if found := _ANY_HEADER.search(shape):
        names = shape[found.start() :].split()
        is_kept = re.match(_CPU_HEADER, " ".join(names))
        kept = tuple(name for name in names[1:] if is_kept and name not in _TOPOLOGY)
        return _Header(len(words) - len(names), names[0], kept)
    if columns and len(words) > len(columns) + 1:
        *time, name = words[: -len(columns)]
        values = words[-len(columns) :]
        if name.text == "all" and len(time) == 1 and "0" not in time[0].text:
            return "other row"  # the average
        if name.text == "all" and all(word.is_value for word in values):
            quantities = (_COLUMNS.get(column.lstrip("%")) for column in columns)
            pairs = zip(quantities, values, strict=True)
            fields = [each for quantity, word in pairs if quantity for each in word.field(quantity)]
            return NUMERALS.layout(shape, fields)
    if columns and re.search(r"\d.*\sall\s", shape[: pasted.LONGEST_LINE]):
        return Kind.DAMAGED
    is_row = columns is not None and len(words) > 2 and words[-1].text[0] == "0"
    return "other row" if is_row else Kind.FOREIGN


FORMATS = (
    Format(
        "mpstat",
        lambda head: sysstat_json.holds(head, "cpu-load", "node-load"),
        partial(sysstat_json.read, "mpstat"),
    ),
    LogFormat(
        "mpstat",
        recognises=lambda head: head.holds((b"%nice",), _CPU_HEADER),
        anchor=_ANCHOR,
        prints=lambda shape: bool(_ANY_HEADER.search(shape) or _ANY_ROW.match(shape)),
        output=Captures,
        host_reader=_Mpstat,
        has_banner=True,
    ),
)
