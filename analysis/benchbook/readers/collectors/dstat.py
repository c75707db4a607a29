"""dstat, pcp-dstat and dool, as text or CSV. They print the same tables in different units."""

import re
from bisect import bisect
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from benchbook.errors import BenchbookError, listed
from benchbook.readers.buffers import Floats
from benchbook.readers.collectors import dstat_header, pasted
from benchbook.readers.collectors.captures import Capture, Captures, Reports
from benchbook.readers.collectors.dstat_header import (
    COLUMN_NAMES,
    DISK_RATES,
    IF_BITS,
    IF_TWICE,
    OF_DISKS,
    TAIL,
    TITLES,
    Header,
    RowForm,
    form_of,
)
from benchbook.readers.collectors.series import Kind, Mark, SeriesReader
from benchbook.readers.collectors.tables import TABLES
from benchbook.readers.logs import LogFormat
from benchbook.readers.scanner import SHAPES_CACHED, Lines

__all__ = ["FORMATS", "TABLES"]

_PREAMBLE = r'"?(?:(?:Host|Cmdline|Author):|\S+ \S+ CSV [oO]utput|You did not|Using default)'
_ANCHOR = rf'[-┄]+[a-z/]+[-┄]|"[\w/ ]+:?"[,;]|{_PREAMBLE}'
_ANY_ROW = re.compile(
    r'.*0[BbkKMGT ]*[|│]|[ |│]+[|│] *$|[-+0.,;e:" \t]+[,;]"?0|[0. BbkKMGT]*0k? *$'
)
_MISSED = re.compile(r"missed (\d{1,9}) ticks")
_MOST_TICKS = 3600
_NOT_RATES_IN_PCP = ("interrupts_s", "context_switches_s")
_PAGES_IN_PCP = ("swap_in_kib_s", "swap_out_kib_s")
_UNKNOWN_UNIT = (
    "nothing says whether dool's disk rates are in bits or bytes, so they are left missing. "
    "Put the command line above the table, or record with dool --output"
)
_PAGE_KIB = 4
_LARGEST_IN_K = 9999
_LEAST_WHOLE_PAGES = 4
_MOST_ROUNDING = 0.02


@dataclass(eq=False)
class _Program:
    """What is known of the program that wrote a table."""

    name: str = ""
    version: tuple[int, ...] = ()
    command: str = ""
    forms: set[RowForm] = field(default_factory=set)
    """Of the rows that it printed."""

    @property
    def suffixes(self) -> set[str]:
        return {suffix for form in self.forms for suffix in form.traffic_suffixes}

    def is_pcp(self, header: Header) -> bool:
        return header.looks_like_pcp or (self.name == "pcp-dstat" and header.qualified_names)

    def prints_bits(self, header: Header) -> bool | None:
        """None where nothing tells, and the program may be dool, whose default is bits."""
        is_dool = self.name == "dool" or bool(re.match(r"\S*dool\b", self.command))
        options = re.findall(r" --(bits|bytes|dstat)\b", self.command)
        by_command = options[-1] == "bits" if options else is_dool
        names_months = any(form.names_month for form in self.forms)
        if header.is_csv:
            if is_dool:
                return by_command and not (self.name == "dool" and self.version < (1, 3))
            return None if names_months and not self.name else False
        seen = self.suffixes
        if seen & {"b", "B"} or not seen:
            return "b" in seen
        if options or is_dool:
            return by_command
        # Only dool writes K: today for bytes, but in some versions for bits too.
        if "K" in seen:
            return None
        if header.looks_like_dool and "k" in seen:
            return True
        return None if header.looks_like_dool or names_months else False


class _Table(NamedTuple):
    header: Header
    program: _Program
    in_kib: bool
    """pcp-dstat's CSV is in KiB, and all else in bytes."""


class _Dstat(SeriesReader):
    tool = "dstat"

    def __init__(self, host: str | None, output: Captures) -> None:
        super().__init__(host, output)
        self._program = _Program()
        self._titles = ""
        self._next: Capture | None = None
        self._table: _Table | None = None
        self._tables: dict[int, _Table] = {}
        """By the line from which each holds."""
        self._late_lines: list[int] = []

    def read_lines(self, lines: Lines) -> None:
        for shape, start, end in lines.runs():
            if wording := _wording_of(shape):
                for at in range(start, end):
                    self._take_wording(wording, lines, at)
            else:
                self._take_rows(lines, slice(start, end), shape)
        if self._table:
            self.convert_rows(self._table.header.numerals)

    def _take_wording(self, wording: str, lines: Lines, at: int) -> None:
        line, text = lines.numbers[at], lines.texts[at]
        if wording == "preamble":
            self._read_preamble(text, self._announced(line))
        elif wording == "command":
            command = pasted.command_of(text, "dstat", "dool")
            self._announced(line).interval_s = command.interval_s
            self._program.command = command.program + command.arguments
        elif wording == "titles":
            self._titles = text
        elif wording == "names":
            header = dstat_header.header_of(self._titles, text)
            if self._table and self._table.header.numerals is not header.numerals:
                self.convert_rows(self._table.header.numerals)
            above = list(filter(None, lines.texts[max(at - 4, 0) : at]))
            if not header.is_csv and dstat_header.is_wrapped(above, text):
                raise BenchbookError(
                    "the lines of this dstat output are wrapped",
                    "Redirect dstat to a file instead of copying it, or join the lines again.",
                    line=line,
                )
            self._take_header(line, header)

    def _take_header(self, line: int, header: Header) -> None:
        self.marks.append(Mark(line, Kind.HEADER))
        if self._next or not self._table:
            capture, self._next = self._next or Capture(self.tool, line, self.host), None
            capture.date_order, capture.late_lines = "dmy", self._late_lines
            self.openings.append(capture)
        table = _Table(header, self._program, header.is_csv and self._program.is_pcp(header))
        if table != self._table:
            self._table = self._tables[line] = table

    def _take_rows(self, lines: Lines, part: slice, shape: str) -> None:
        """Takes a run of lines of one shape. Those that are no rows are marked."""
        form = form_of(self._table.header, shape, self._table.in_kib) if self._table else 0.0
        if isinstance(form, float):
            kind = Kind.DAMAGED if form else Kind.FOREIGN
            self.marks += (Mark(line, kind, form) for line in lines.numbers[part])
            return
        assert self._table is not None
        header, program, _ = self._table
        program.forms.add(form)
        texts, stamps = lines.texts[part], lines.stamps[part]
        if (cell := header.time_cell) is not None:
            bare = [TAIL.sub("", text) for text in texts] if form.has_tail else texts
            stamps = [text.split(header.separator, cell + 1)[cell].strip('" ') for text in bare]
        self.rows.add(lines, part, form.layout, stamps)
        if form.has_tail:
            for line, text, stamp in zip(lines.numbers[part], texts, stamps, strict=True):
                self._take_tail(line, text, stamp)

    def _take_tail(self, line: int, text: str, stamp: str | None) -> None:
        if missed := _MISSED.search(text):
            self._late_lines.append(line)
            if stamp is None:
                # Only its number places a report, so the ticks that were missed keep theirs.
                self.add_missed(line, min(int(missed[1]), _MOST_TICKS) - 1)

    def _announced(self, line: int) -> Capture:
        """The capture that the next header will open."""
        if not self._next:
            # dool names itself only above the first capture in a file.
            self._program = _Program(self._program.name, self._program.version)
            self._next = Capture(self.tool, line, self.host)
        return self._next

    def _read_preamble(self, text: str, capture: Capture) -> None:
        if title := re.search(r"([\w-]+) (\d{1,3})\.(\d{1,3})\S* CSV", text):
            self._program.name = title[1].lower()
            self._program.version = int(title[2]), int(title[3])
        if host := re.search(r'Host:"?[,;\t] *"?([^",;\t]+)', text):
            capture.banner = capture.banner._replace(host=host[1])
        if date := re.search(r'Date:"?[,;\t] *"?([^",;\t]+)', text):
            capture.banner = capture.banner._replace(date=date[1])
        if command := re.search(r'Cmdline:"?[,;\t] *"?([^"]+?)(?:"|[,;\t] *[,;\t]|$)', text):
            self._program.command = command[1]
            capture.interval_s = pasted.interval_in(command[1])

    def is_whole_row(self, text: str, shape: str) -> bool:
        """It need have all of its last value only if that is one we keep."""
        if not self._table or _wording_of(shape):
            return False
        header = self._table.header
        last = len(header.cell_sizes) - 1
        is_kept = header.time_cell == last or any(each.cell == last for each, _ in header.wanted)
        is_whole = not is_kept or (not header.is_csv and len(text) >= header.width > 0)
        return is_whole and isinstance(form_of(header, shape, self._table.in_kib), RowForm)

    def finish(self, capture: Capture, reports: Reports) -> Reports:
        starts = list(self._tables)
        header, program, _ = self._tables[starts[max(bisect(starts, reports.lines[0]) - 1, 0)]]
        if header.disks:
            self.output.source.note(
                f"without dsk/total, the disk rates are of {listed(header.disks)}"
            )
        values = self._in_bytes(capture, dict(reports.values), header, program)
        if program.is_pcp(header):
            values = _of_pcp(capture, values, program)
        elif _counts_nvme_twice(values):
            self.output.source.note(
                "dsk/total counts the NVMe disks twice, so the disks' own columns are used"
            )
            values |= {n.removesuffix(OF_DISKS): v for n, v in values.items() if OF_DISKS in n}
        return reports._replace(values={n: v for n, v in values.items() if " " not in n})

    def _in_bytes(
        self, capture: Capture, values: dict[str, Floats], header: Header, program: _Program
    ) -> dict[str, Floats]:
        bits = program.prints_bits(header)
        if bits:
            self.output.source.note("the disk rates are printed in bits, and were converted")
            return values | {n.removesuffix(IF_BITS): v for n, v in values.items() if IF_BITS in n}
        if bits is None:
            if _UNKNOWN_UNIT not in self.output.source.losses:
                self.output.source.lose(_UNKNOWN_UNIT)
            return {name: each for name, each in values.items() if not name.startswith(DISK_RATES)}
        is_shown = header.is_csv or program.command or "B" in program.suffixes
        rates = [values[name] for name in DISK_RATES if name in values]
        has_traffic = any((each > 0).any() for each in rates)
        capture.may_be_bits = has_traffic and not is_shown and not _are_whole_pages(rates)
        return values


def _of_pcp(capture: Capture, values: dict[str, Floats], program: _Program) -> dict[str, Floats]:
    """pcp-dstat has no row since boot: it leaves the first blank, or out."""
    if not capture.count:
        rates = [each for name, each in values.items() if name.endswith(("_pct", "kib_s"))]
        capture.since_boot &= all(np.isnan(each[0]) for each in rates)
    capture.counts_per_interval = _NOT_RATES_IN_PCP
    if program.command:
        capture.interval_s = capture.interval_s or 1
    return {name: each for name, each in values.items() if name not in _PAGES_IN_PCP}


def _are_whole_pages(rates: list[Floats]) -> bool:
    """Disks move pages, which small rates show in KiB, but not in thousands of bits."""
    small = np.unique(
        np.concatenate([each[(each > 0) & (each <= _LARGEST_IN_K)] for each in rates])
    )
    whole = np.count_nonzero(small % _PAGE_KIB == 0)
    return bool(whole >= max(_LEAST_WHOLE_PAGES, 0.8 * len(small)))


def _counts_nvme_twice(values: dict[str, Floats]) -> bool:
    """Some versions take an NVMe disk's partitions or paths for further disks."""

    def amount(ending: str) -> float:
        return sum(np.nansum(values.get(name + ending, 0)) for name in DISK_RATES)

    own, twice = amount(OF_DISKS), amount(OF_DISKS) + amount(IF_TWICE)
    margin = _MOST_ROUNDING * twice
    return bool(twice - own > 2 * margin and abs(amount("") - twice) <= margin)


@lru_cache(maxsize=SHAPES_CACHED)
def _wording_of(shape: str) -> Literal["blank", "preamble", "command", "names", "titles"] | None:
    if not shape.strip():
        return "blank"
    if re.match(rf"\s*{_PREAMBLE}", shape):
        return "preamble"
    if pasted.command_of(shape, "dstat", "dool").program:
        return "command"
    if re.search(COLUMN_NAMES, shape):
        return "names"
    is_titles = re.search(TITLES, shape) and not re.search(r"\b\d+\s*[|│]", shape)
    return "titles" if is_titles else None


FORMATS = (
    LogFormat(
        "dstat",
        recognises=lambda head: head.holds((b"idl", b"writ", b"csw"), COLUMN_NAMES, TITLES),
        anchor=_ANCHOR,
        prints=lambda shape: bool(shape.strip() and (_wording_of(shape) or _ANY_ROW.match(shape))),
        output=Captures,
        host_reader=_Dstat,
    ),
)
