"""iostat's text: which lines make a report, and which reports a capture."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from benchbook.readers import clocks
from benchbook.readers.buffers import Floats, Ints, array_of
from benchbook.readers.collectors import captures, iostat_header, pasted, sysstat, sysstat_json
from benchbook.readers.collectors.captures import Capture, Captures, DiskRows, Loss, Reports
from benchbook.readers.collectors.iostat_header import (
    CPU_RANK,
    HEADERS,
    Header,
    RowForm,
    cpu_layout,
    device_layout,
    header_of,
    row_form,
)
from benchbook.readers.collectors.sysstat import FirstReportSigns
from benchbook.readers.collectors.tables import TABLES
from benchbook.readers.collectors.words import NUMERALS
from benchbook.readers.logs import LogFormat
from benchbook.readers.scanner import NO_FIELDS, Layout, Lines, coded, numbers_of
from benchbook.readers.source import Format
from benchbook.readers.stamp_layouts import OSWATCHER

__all__ = ["FORMATS", "TABLES"]

_ROW_OF_NUMBERS = re.compile(r"0[.,]0[%kMG]?\s+0[.,]0[%kMG]?\s|^\s*\S+(?:\s+[0.,]+){3,}\s*$")
_ONLY_NUMBERS = re.compile(r"[\s0.,%]+")
_MOST_ROUNDING_PCT = 2
_AFTER_ANY_RANK = 99
_REPORTS_JUDGED = 3
_LINES_JUDGED = 100
_ROWS_RECALLED = 1000
_MOST_ROWS_HELD = 200_000

_REQUEST_RATES = ("reads_s", "writes_s", "requests_s")
_LEAST_CREEPING = 5
_LEAST_MOVING = 20
_CREEP = 0.05
_SHARE_ROUNDING_PCT = 0.025
_SATURATED_PCT = 90


class _Other(NamedTuple):
    """A line that is no header and no row, but may tell something of the next."""

    line: int
    text: str
    shape: str


_Opening = tuple[Capture, FirstReportSigns]


@dataclass
class _Waiting:
    """The reports that are yet to be converted. Each list has an item per report."""

    lines: list[int] = field(default_factory=list)
    stamps: list[str | None] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    """How many rows of devices."""
    ranks: list[int] = field(default_factory=list)
    """That of the last line so far."""
    cpu_rows: list[str] = field(default_factory=list)
    cpu_layouts: list[Layout] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    def add(self, line: int, stamp: str | None) -> None:
        self.lines.append(line)
        self.stamps.append(stamp)
        self.sizes.append(0)
        self.ranks.append(0)
        self.cpu_rows.append("")
        self.cpu_layouts.append(NO_FIELDS)

    def repeat_last(
        self, lines: Sequence[int], stamps: Sequence[str | None], cpu_rows: list[str]
    ) -> None:
        self.lines += lines
        self.stamps += stamps
        self.cpu_rows += cpu_rows
        self.sizes += self.sizes[-1:] * len(lines)
        self.ranks += self.ranks[-1:] * len(lines)
        self.cpu_layouts += self.cpu_layouts[-1:] * len(lines)

    def split(self, count: int) -> tuple["_Waiting", "_Waiting"]:
        columns = vars(self).values()
        return _Waiting(*(c[:count] for c in columns)), _Waiting(*(c[count:] for c in columns))


class _Disks(NamedTuple):
    """One row per report and device."""

    reports: Ints
    lines: Ints
    devices: pa.StringArray
    printed: dict[str, Floats]


class _Iostat:
    """One host's lines. One damaged line moves no boundary between reports."""

    def __init__(self, host: str | None, output: Captures) -> None:
        self._host = host
        self._output = output
        output.tool = "iostat"
        self._cpu_header: Header | None = None
        self._header: Header | None = None
        self._rank = _AFTER_ANY_RANK
        self._last_line = 0
        """The last banner, header or row."""
        self._last_blank = 0
        self._first_device = ""
        self._devices: set[str] = set()
        self._listed_under: Header | None = None
        """`_devices` has those of the current lines that fit this header."""
        self._stamp: _Other | None = None
        self._remark: _Other | None = None
        self._opening: _Opening | None = None
        self._signs = FirstReportSigns()
        self._is_loop = False
        self._is_cut = False
        self._capture: Capture | None = None
        self._reports = _Waiting()
        self._openings: dict[int, _Opening] = {}
        """By the places of the waiting reports that are the first of a capture."""
        self._row_lines: list[int] = []
        self._rows: list[str] = []
        self._row_forms: list[RowForm] = []
        self._is_regular = False
        """The last report began with a header, and has nothing but tables and a stamp."""

    def read(self, lines: Lines) -> None:
        whole, last = pasted.whole_and_last(lines)
        self._read_lines(whole)
        if last and self._is_whole_row(last.texts[0], last.shapes[0]):
            self._read_lines(last)
        elif last:
            self._is_cut = True
            self._output.lose(Loss.CUT, last.numbers[0])
        if len(self._rows) + len(self._reports) >= captures.MOST_WAITING:
            self._hand_over(self._settled())

    def close(self) -> None:
        self._pass_over_others()
        if self._last_is_unfinished():
            self._output.lose(Loss.CUT, self._reports.lines[-1])
            self._hand_over(len(self._reports) - 1)
        else:
            self._hand_over(len(self._reports))

    def _read_lines(self, lines: Lines) -> None:
        self._listed_under = None
        self._is_regular = False
        at = 0
        while at < len(lines.texts):
            line, text, shape, prefix = lines.line(at)
            at += 1
            if not shape:
                self._last_blank = line
                at += self._take_repeats(lines, at) if self._is_regular else 0
            elif layout := device_layout(self._header, shape):
                self._take_row(line, text, layout, prefix)
            elif header := header_of(text):
                self._take_header(line, header, prefix)
            elif not self._take_nameless_row(line, text, shape, prefix):
                self._take_other(lines, line, text, shape, prefix)

    def _take_repeats(self, lines: Lines, start: int) -> int:
        """Takes at once the reports that are shaped like the last, and says how many lines.

        That is nearly all of them. The final one is left to the loop, which so keeps its state.
        """
        waiting = self._reports
        first = bisect_left(lines.numbers, waiting.lines[-1])
        size = start - first
        repeats = _count_repeats(lines.shapes, first, start) - 1
        if repeats < 1 or lines.numbers[first] != waiting.lines[-1]:
            return 0
        end = start + repeats * size
        last_rows = slice(len(self._rows) - waiting.sizes[-1], None)
        row_lines = set(self._row_lines[last_rows])
        is_row = [line in row_lines for line in lines.numbers[first:start]] * repeats
        self._rows += compress(lines.texts[start:end], is_row)
        self._row_lines += compress(lines.numbers[start:end], is_row)
        self._row_forms += self._row_forms[last_rows] * repeats
        stamps = lines.texts if waiting.stamps[-1] == lines.texts[first] else lines.stamps
        cpu_rows = [""] * repeats
        if waiting.cpu_rows[-1]:
            cpu_rows = lines.texts[
                lines.texts.index(waiting.cpu_rows[-1], first) + size : end : size
            ]
        waiting.repeat_last(lines.numbers[start:end:size], stamps[start:end:size], cpu_rows)
        return end - start

    def _advance(self, rank: int, line: int, prefix: str | None) -> None:
        """Moves on to the next part of the report, or starts the next report."""
        if rank <= self._rank:
            if not (self._opening or self._reports or self._capture):
                excerpt = Capture("iostat", line, self._host, excerpt=True, since_boot=False)
                self._opening = excerpt, FirstReportSigns(self._command())
            elif 0 < len(self._signs.stamps) < _REPORTS_JUDGED:
                self._signs.stamps.append(prefix)
            if self._opening:
                self._openings[len(self._reports)] = self._opening
            if self._stamp and self._stamp.line > self._last_line:
                self._reports.add(self._stamp.line, self._stamp.text)
                self._stamp = None
            else:
                self._reports.add(line, prefix)
            is_judged = not 0 < len(self._signs.stamps) < _REPORTS_JUDGED
            self._is_regular = rank % 2 == 0 and is_judged
            self._opening = None
        self._rank = self._reports.ranks[-1] = rank
        self._last_line = line
        if self._stamp or self._remark:
            self._pass_over_others()

    def _take_header(self, line: int, header: Header, prefix: str | None) -> None:
        self._advance(header.rank, line, prefix)
        if header.rank == CPU_RANK:
            self._cpu_header = header
        elif header is not self._header:
            self._header = header
            if sysstat.merges_writes(header.columns):
                self._output.source.note(sysstat.MERGED_WRITES_NOTE)

    def _take_row(self, line: int, text: str, layout: Layout, prefix: str | None) -> None:
        header = self._header
        assert header is not None
        # Where headers were filtered out, a report starts when the first device comes again.
        if self._rank != header.rank + 1 or (
            self._first_device in text
            and self._first_device == header.device_in(text)
            and not header.split
        ):
            self._advance(header.rank + 1, line, prefix)
            self._first_device = header.device_in(text)
        self._rows.append(text)
        self._row_forms.append(row_form(layout, header))
        self._row_lines.append(line)
        self._reports.sizes[-1] += 1
        self._last_line = line

    def _take_nameless_row(self, line: int, text: str, shape: str, prefix: str | None) -> bool:
        """The CPU's row, or a device's numbers, which sysstat 10's -h prints below its name."""
        layout = cpu_layout(self._cpu_header, shape)
        if not (layout and self._rank == CPU_RANK and not self._remark):
            if below_name := self._below_name(text, shape):
                self._remark = None
                self._take_row(line, *below_name, prefix)
                return True
            # Headers may be filtered out, but the end of a wrapped row is only numbers too.
            if not layout or (self._header and self._header.lacks_its_end):
                return False
            shares = re.findall(r"[0-9]+(?:\.[0-9]+)?", text.replace(",", "."))
            if abs(sum(map(float, shares)) - 100) > _MOST_ROUNDING_PCT:
                return False
        self._advance(CPU_RANK + 1, line, prefix)
        self._reports.cpu_rows[-1], self._reports.cpu_layouts[-1] = text, layout
        return True

    def _below_name(self, text: str, shape: str) -> tuple[str, Layout] | None:
        name = self._remark
        if not name or name.line < self._last_line or not self._header or self._header.name_last:
            return None
        layout = device_layout(self._header, f"{name.shape} {shape}")
        return (f"{name.text} {text}", layout) if layout and len(name.text.split()) == 1 else None

    def _take_other(
        self, lines: Lines, line: int, text: str, shape: str, prefix: str | None
    ) -> None:
        header = self._header
        self._is_regular &= shape.isspace()
        if shape.isspace():
            self._last_blank = line
        elif clocks.is_stamp(text):
            self._pass_over(self._stamp)
            self._stamp = _Other(line, text, shape)
        elif sysstat.is_banner(shape):
            at = bisect_left(lines.numbers, line)
            self._take_banner(lines[at : at + _LINES_JUDGED])
        elif header and header.lacks_its_end and _ONLY_NUMBERS.fullmatch(shape):
            self._output.lose(Loss.WRAPPED, line)
        elif header and self._is_of_known_device(lines, header, text):
            # It is kept without values, since a device that a report lacks counts as idle.
            device = header.device_in(text)
            self._take_row(line, device, NUMERALS.layout(device, []), prefix)
            self._output.lose(Loss.DAMAGED, line)
        elif _ROW_OF_NUMBERS.search(shape):
            self._output.lose(Loss.DAMAGED, line)
        else:
            self._pass_over(self._remark)
            self._remark = _Other(line, text, shape)

    def _take_banner(self, lines: Lines) -> None:
        """Takes the lines from the banner on."""
        line, text, _, prefix = lines.line(0)
        capture = Capture("iostat", line, self._host, sysstat.banner_of(text))
        above = max(self._last_line, self._last_blank, self._remark.line if self._remark else 0)
        if self._stamp and self._stamp.line > above:
            capture.started, self._stamp = self._stamp.text.strip(), None
        stamps: list[str | None] = [prefix] if prefix else []
        self._signs = FirstReportSigns(self._command(), _has_gap(lines), stamps)
        self._opening = capture, self._signs
        self._rank, self._last_line = _AFTER_ANY_RANK, line
        self._pass_over_others()

    def _command(self) -> pasted.Command:
        return pasted.command_of(self._remark.text if self._remark else "", "iostat")

    def _is_of_known_device(self, lines: Lines, header: Header, text: str) -> bool:
        first_value = text.split(None, 2)[0 if header.name_last else 1 :]
        if not first_value or not first_value[0][0].isdigit():
            return False
        if self._listed_under is not header:
            self._listed_under = header
            rows = (text for _, text, shape, _ in lines if device_layout(header, shape))
            self._devices.update(map(header.device_in, rows))
            # If the header itself is damaged, only earlier reports know the devices.
            earlier = zip(
                self._rows[-_ROWS_RECALLED:], self._row_forms[-_ROWS_RECALLED:], strict=True
            )
            self._devices.update(form.header.device_in(row) for row, form in earlier)
        return header.device_in(text) in self._devices

    def _pass_over(self, other: _Other | None) -> None:
        if other:
            self._output.source.skip(1, other.line)

    def _pass_over_others(self) -> None:
        self._pass_over(self._stamp)
        self._pass_over(self._remark)
        self._stamp = self._remark = None

    def _is_whole_row(self, text: str, shape: str) -> bool:
        header = self._header
        is_row = (
            device_layout(header, shape)
            or cpu_layout(self._cpu_header, shape)
            or self._below_name(text, shape)
        )
        if not is_row or (header and header.name_last):
            return False
        return pasted.ends_whole(text, header.text if header else "")

    def _last_is_unfinished(self) -> bool:
        """A device that a report lacks counts as idle, so a report that was cut short must go."""
        if len(self._reports) < 2 or self._opening or len(self._reports) - 1 in self._openings:
            return False
        ranks, sizes = self._reports.ranks, self._reports.sizes
        if ranks[-1] // 2 < ranks[-2] // 2 or ranks[-1] == CPU_RANK:
            return True
        return self._last_blank <= self._last_line and (self._is_cut or sizes[-1] < sizes[-2])

    def _settled(self) -> int:
        """How many reports need not wait. A capture's first ones are judged together."""
        if len(self._rows) > _MOST_ROWS_HELD and len(self._reports) <= _REPORTS_JUDGED + 2:
            self._rank = _AFTER_ANY_RANK
            return len(self._reports)
        end = max(len(self._reports) - 2, 0)
        first_ones = range(max(end - _REPORTS_JUDGED + 1, 0), end)
        return max((at for at in first_ones if at in self._openings), default=end)

    def _hand_over(self, count: int) -> None:
        """Converts the first so many reports, and gives them to their captures."""
        if not count:
            return
        waiting, self._reports = self._reports.split(count)
        end = sum(waiting.sizes)
        rows = self._rows[:end], self._row_forms[:end], self._row_lines[:end]
        disks = _disks(*rows, np.arange(count).repeat(numbers_of(waiting.sizes)))
        del self._rows[:end], self._row_forms[:end], self._row_lines[:end]
        cpu = NUMERALS.columns(waiting.cpu_rows, waiting.cpu_layouts)
        reports = Reports(numbers_of(waiting.lines), cpu, waiting.stamps)
        spans = sysstat.spans_s(disks.printed, disks.reports, count)
        openings = {0: (self._capture, FirstReportSigns())} if self._capture else {}
        openings |= {at: each for at, each in self._openings.items() if at < count}
        self._openings = {at - count: each for at, each in self._openings.items() if at >= count}
        if openings[0][0].excerpt:
            before_banner = min(openings.keys() - {0}, default=count)
            first = reports.between(0, before_banner)
            openings |= self._starts_in_excerpt(openings[0][0], first, spans[:before_banner], disks)
        starts = sorted(openings)
        numbers = []
        for start, stop in pairwise([*starts, count]):
            self._capture, signs = openings[start]
            if not self._capture.count:
                sysstat.judge_first_report(self._capture, spans[start:stop], signs, self._output)
            numbers.append(self._output.add(self._capture, reports.between(start, stop)))
        if len(disks.lines):
            columns = {
                "report": np.concatenate(numbers)[disks.reports],
                "line": disks.lines,
                "device": disks.devices,
                **sysstat.disk_values(disks.printed),
            }
            counts = np.diff(disks.reports.searchsorted([*starts, count])).tolist()
            self._output.add_disks(DiskRows([openings[at][0] for at in starts], counts, columns))

    def _starts_in_excerpt(
        self, excerpt: Capture, reports: Reports, spans: Floats, disks: _Disks
    ) -> dict[int, _Opening]:
        """Without banners, the reports themselves may show that iostat was started for each."""
        every = range(len(spans))
        since_boot = set(sysstat.longer_than_interval(spans, reports.stamps, self._output))
        if not excerpt.count and np.isnan(spans).all() and _hardly_differ(reports, disks):
            self._is_loop = True
            self._output.lose(Loss.SINCE_BOOT, excerpt.line)
        if self._is_loop:
            since_boot = set(every)
        # OSWatcher keeps the last report of each start, which is not all the time between two.
        sampled = all(stamp and stamp.startswith(OSWATCHER) for stamp in reports.stamps)
        found = {}
        for at in every if sampled else since_boot:
            capture = excerpt
            if at or excerpt.count:
                capture = Capture("iostat", int(reports.lines[at]), self._host, excerpt=True)
                found[at] = capture, FirstReportSigns()
            capture.since_boot = at in since_boot
            capture.interval_s = 1 if sampled else None
        return found


def _count_repeats(items: list[str], first: int, end: int) -> int:
    """How often items[first:end] comes again right after itself."""
    model, found, step = items[first:end], 0, 1
    while step:
        start = end + found * len(model)
        if items[start : start + step * len(model)] == model * step:
            found, step = found + step, step * 2
        else:
            step //= 2
    return found


def _disks(rows: list[str], forms: list[RowForm], lines: list[int], reports: Ints) -> _Disks:
    # Idle devices repeat their rows, which are converted only once.
    _, codes = coded(rows)
    if len({form.header for form in set(forms)}) > 1:
        _, codes = coded(list(zip(rows, forms, strict=True)))
    originals = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1)).tolist()
    values = NUMERALS.columns(
        [rows[at] for at in originals], [forms[at].layout for at in originals]
    )
    names, device_codes = coded([forms[at].header.device_in(rows[at]) for at in originals])
    printed = {name: column[codes] for name, column in values.items()}
    devices, numbers = device_codes[codes], numbers_of(lines)
    keys = reports * len(names) + devices
    if (np.diff(keys) <= 0).any():
        # -h spreads a device over four tables, whose rows are joined.
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        kept = np.sort(firsts)
        printed = {name: _first_known(each, groups)[groups[kept]] for name, each in printed.items()}
        reports, numbers, devices = reports[kept], numbers[kept], devices[kept]
    return _Disks(reports, numbers, pa.array(names, pa.string()).take(array_of(devices)), printed)


def _first_known(values: Floats, groups: Ints) -> Floats:
    known = ~np.isnan(values)
    merged = np.full(groups.max() + 1, np.nan)
    merged[groups[known][::-1]] = values[known][::-1]
    return merged


def _has_gap(lines: Lines) -> bool:
    """Whether sysstat 12 printed an omitted report's blank line, and pasting did not add it."""
    blank = [not shape.strip() for shape in lines.shapes]
    if blank[:4] != [False, True, True, False] or "\t" not in lines.texts[0]:
        return False
    text = "\n".join(shape.strip() for shape in lines.shapes)
    is_doubled = "Device" in text and bool(re.search(r"\n{4}|%idle\n+.+\n{3}", text))
    return not is_doubled and "Device:" not in text


def _hardly_differ(reports: Reports, disks: _Disks) -> bool:
    """Whether these are means since boot, which only creep, and seldom are whole requests."""
    count = len(reports.lines)
    rates = [each for name, each in disks.printed.items() if name in _REQUEST_RATES]
    if count < _LEAST_CREEPING or not rates:
        return False
    # A volume at its limit of requests is as steady.
    if (disks.printed.get("util_pct", np.zeros(0)) >= _SATURATED_PCT).any():
        return False
    requests = np.bincount(disks.reports, np.nansum(rates, axis=0), count).astype(float)
    requests = requests[:count].round(2)
    if np.mean(requests % 1 > 0) <= 0.5:
        return False
    return _creeps(requests, min(0.5, _CREEP * requests.max())) and all(
        _creeps(share, _SHARE_ROUNDING_PCT) for share in reports.values.values()
    )


def _creeps(values: Floats, noise: float) -> bool:
    """Whether the values stand still, or move a little at a time in one direction."""
    steps = np.diff(values)
    moves = steps[np.abs(steps) > noise]
    if not len(moves):
        return True
    is_slow = np.abs(moves).max() <= max(_CREEP * np.nanmax(values), 0.5)
    return bool(len(values) >= _LEAST_MOVING and is_slow and np.ptp(np.sign(moves)) == 0)


FORMATS = (
    Format(
        "iostat",
        lambda head: sysstat_json.holds(head, "avg-cpu", "disk"),
        partial(sysstat_json.read, "iostat"),
    ),
    LogFormat(
        "iostat",
        recognises=lambda head: head.holds((b"Device", b"%user"), HEADERS),
        anchor=f"{sysstat.BANNER}|{HEADERS}",
        prints=iostat_header.prints,
        output=Captures,
        host_reader=_Iostat,
        has_banner=True,
    ),
)
