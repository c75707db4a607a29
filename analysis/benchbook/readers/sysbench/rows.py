"""Finds the interval rows among a log's lines, in any of their forms, and converts them."""

import re
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from benchbook.readers.buffers import Floats
from benchbook.readers.scanner import (
    NO_FIELDS,
    SHAPES_CACHED,
    Field,
    Layout,
    Lines,
    Numerals,
    coded,
    numbers_of,
)

FIELDS = (
    "t_s",
    "threads",
    "tps",
    "qps",
    "reads_s",
    "writes_s",
    "others_s",
    "latency_percentile_ms",
    "errors_s",
    "reconnects_s",
    "queue_length",
    "concurrency",
    "read_kib_s",
    "write_kib_s",
    "percentile",
    "line",
)
AT = {name: position for position, name in enumerate(FIELDS)}
MS_PER = {"us": 0.001, "ms": 1.0, "s": 1000.0}
_LONGEST_SHAPE = 500
_MOST_LINES_PER_ROW = 32
_NUMERALS = Numerals("0123456789.")


class Dialect(NamedTuple):
    workload: str | None
    """None for the CSV and JSON hooks, which any script may use."""
    old: bool = False
    """Written by 0.4 or 0.5."""


_HOOK = Dialect(None)


class Text(NamedTuple):
    line: int
    text: str
    stamp: str | None


class Stretch(NamedTuple):
    """Rows of one dialect with rising t_s and no text between them."""

    line: int
    dialect: Dialect
    values: Floats
    """One array per name in FIELDS."""
    stamps: list[str | None]
    """Empty where the lines have none."""


class _Role(IntEnum):
    TEXT = auto()
    BLANK = auto()
    ROW = auto()
    QUEUE = auto()
    JSON_ROW = auto()
    JSON_FIELD = auto()


_ADDS_TO = {_Role.QUEUE: _Role.ROW, _Role.JSON_FIELD: _Role.JSON_ROW}
_OPENS_ROW = frozenset(_ADDS_TO.values())


@dataclass(frozen=True, eq=False)
class _Form:
    role: _Role
    dialect: Dialect = _HOOK
    layout: Layout = NO_FIELDS

    @cached_property
    def is_cut(self) -> bool:
        """A JSON object that lacks its last field was cut off, or is not sysbench's."""
        needed = {("tps", 0), ("reconnects_s", 0)}
        return self.role is _Role.JSON_ROW and not needed <= self.layout.fields.keys()


def _pattern(template: str) -> re.Pattern[str]:
    """In a template, {name} is a number and any space may be absent."""
    numbers = re.sub(r"\{([a-z]\w*)\}", r"(?P<\1>0(?:\\.0)?)", template)
    return re.compile(numbers.replace(" ", " ?"))


# A remark or markup may follow any row.
_REMARK = r'(?:(?:[^\S\n]|["*<`#]|//|[^\x00-\x7f]).*)?'
# A spreadsheet may have saved the CSV hook's rows again. One more number makes it another table.
CSV_GAP = r'"?[,;][^\S\n]*"?'
CSV_REMARK = rf"(?!{CSV_GAP}[-+.0-9])(?:[,;].*|{_REMARK})"
_CSV_CELLS = [f"{{{name}}}" for name in FIELDS[: AT["reconnects_s"] + 1]]


def _stamped(template: str) -> re.Pattern[str]:
    # Text may come first (^C, a harness's prefix), and a fork's fields last.
    return _pattern(rf".*\[ {{t_s}}s \] {template}(?:,\s[a-z/\s]+:\s0(?:\.0)?)*{_REMARK}")


_LATENCY = r"\((?P<unit>[mu]?s), {percentile}%\): {latency_percentile_ms}"
_OLD_LATENCY = r"response time: {latency_percentile_ms} (?P<unit>[mu]?s) \({percentile}%\)"
_FILE_RATES = r"reads: {read_kib_s} Mi?B/s writes: {write_kib_s} Mi?B/s fsyncs: {others_s}/s "
_ROWS = (
    (
        Dialect("sql"),
        _stamped(
            r"thds: {threads},? tps: {tps},? qps: {qps} "
            r"\(r/w/o: {reads_s}/{writes_s}/{others_s}\),? "
            rf"lat {_LATENCY},? err/s:? {{errors_s}},? reconn/s:? (?:{{reconnects_s}}|N/A)"
        ),
    ),
    (
        Dialect("sql", old=True),
        _stamped(
            r"threads: {threads}, tps: {tps}, reads(?:/s)?: {reads_s}, writes(?:/s)?: {writes_s},? "
            + _OLD_LATENCY
            + r"(?:, errors(?:/s)?: {errors_s}, reconnects(?:/s)?: {reconnects_s})?"
        ),
    ),
    (Dialect("events"), _stamped(rf"thds: {{threads}} eps: {{tps}} lat {_LATENCY}")),
    (Dialect("fileio"), _stamped(rf"{_FILE_RATES}latency {_LATENCY}")),
    (Dialect("fileio", old=True), _stamped(_FILE_RATES + _OLD_LATENCY)),
    (Dialect("memory"), _stamped(r"{write_kib_s} MiB/sec")),
    (Dialect("memory", old=True), _stamped(r"{write_kib_s} MB/sec,?")),
    (_HOOK, _pattern(r'(?:["*`]+|<\w+>|\^C)?' + CSV_GAP.join(_CSV_CELLS) + CSV_REMARK)),
)
_QUEUE = _stamped(r"queue length: {queue_length},? concurrency: {concurrency}")
ROW_START = r'\[ ?[0-9]+s ?\] ?(?:thds|threads|reads|queue|[0-9.]+ Mi?B)|^"time":.*"tps":'
_JSON_LINE = re.compile(r'(?:"\w+": ?(?:0(?:\.0)?|\{)|[{}, ])+')
_JSON_NUMBER = re.compile(r'"(\w+)": ?(0(?:\.0)?)')
_JSON_KEYS = {
    "time": "t_s",
    "threads": "threads",
    "tps": "tps",
    "total": "qps",
    "reads": "reads_s",
    "writes": "writes_s",
    "other": "others_s",
    "latency": "latency_percentile_ms",
    "errors": "errors_s",
    "reconnects": "reconnects_s",
}
_TEXT = _Form(_Role.TEXT)


def is_of_row(shape: str) -> bool:
    return _form_of(shape).role not in (_Role.TEXT, _Role.BLANK)


def start_of_open_row(lines: Lines) -> int:
    """Where the last row begins, if later lines might still add to it."""
    for at in reversed(range(len(lines))[-_MOST_LINES_PER_ROW:]):
        role = _form_of(lines.shapes[at]).role
        if role in _OPENS_ROW:
            return at
        if role is _Role.TEXT:
            break
    return len(lines)


def scan(lines: Lines) -> list[Text | Stretch]:
    """The rows and the other lines, in order. Blank lines are dropped."""
    others: list[int] = []
    starts: list[int] = []
    texts: list[str] = []
    forms: list[_Form] = []
    open_role = None
    for shape, start, end in lines.runs():
        form = _form_of(shape)
        if form.role in _OPENS_ROW:
            starts += range(start, end)
            texts += lines.texts[start:end]
            forms += [form] * (end - start)
            open_role = form.role
        elif form is _TEXT:
            others += range(start, end)
            open_role = None
        elif form.role in _ADDS_TO:
            for at in range(start, end):
                if _ADDS_TO[form.role] is open_role and at - starts[-1] < _MOST_LINES_PER_ROW:
                    texts[-1] += f" {lines.texts[at]}"
                    forms[-1] = _continued(forms[-1], form)
                else:
                    others.append(at)
    items: dict[int, Text | Stretch] = {
        at: Text(lines.numbers[at], lines.texts[at], lines.stamps[at]) for at in others
    }
    if starts:
        items |= _stretches(lines, starts, texts, forms, others)
    return [items[at] for at in sorted(items)]


def _stretches(
    lines: Lines, starts: list[int], texts: list[str], forms: list[_Form], others: list[int]
) -> dict[int, Text | Stretch]:
    """By the index of their first lines. A row that is cut off is text."""
    values = np.full((len(FIELDS), len(starts)), np.nan)
    for name, column in _NUMERALS.columns(texts, [form.layout for form in forms]).items():
        values[AT[name]] = column
    places = numbers_of(starts)
    values[AT["line"]] = numbers_of(lines.numbers)[places]
    _, codes = coded(forms)
    goes_on = (np.diff(values[AT["t_s"]]) > 0) & (np.diff(codes) == 0)
    goes_on &= np.diff(np.searchsorted(others, places)) == 0
    has_stamps = any(lines.stamps)
    found: dict[int, Text | Stretch] = {}
    for first, end in pairwise([0, *(np.flatnonzero(~goes_on) + 1).tolist(), len(starts)]):
        own, form = starts[first:end], forms[first]
        if form.is_cut:
            for at, text in zip(own, texts[first:end], strict=True):
                found[at] = Text(lines.numbers[at], text, lines.stamps[at])
        else:
            stamps = [lines.stamps[at] for at in own] if has_stamps else []
            line = lines.numbers[own[0]]
            found[own[0]] = Stretch(line, form.dialect, values[:, first:end], stamps)
    return found


@lru_cache(maxsize=SHAPES_CACHED)
def _form_of(shape: str) -> _Form:
    shape = " ".join(shape.split())
    if not shape:
        return _Form(_Role.BLANK)
    if len(shape) > _LONGEST_SHAPE or len(re.findall(ROW_START, shape)) > 1:
        return _TEXT
    for dialect, pattern in _ROWS:
        if found := pattern.fullmatch(shape):
            return _Form(_Role.ROW, dialect, _layout(found, FIELDS))
    if found := _QUEUE.fullmatch(shape):
        return _Form(_Role.QUEUE, layout=_layout(found, ("queue_length", "concurrency")))
    if _JSON_LINE.fullmatch(shape):
        numbers = _JSON_NUMBER.finditer(shape)
        starts = {_JSON_KEYS[each[1]]: each.start(2) for each in numbers if each[1] in _JSON_KEYS}
        layout = _NUMERALS.layout(shape, [Field(name, at) for name, at in starts.items()])
        return _Form(_Role.JSON_ROW if "t_s" in starts else _Role.JSON_FIELD, layout=layout)
    return _TEXT


def _layout(found: re.Match[str], names: tuple[str, ...]) -> Layout:
    groups = found.groupdict()
    latency = MS_PER[groups.get("unit", "ms")]
    scales = {"latency_percentile_ms": latency, "read_kib_s": 1024, "write_kib_s": 1024}
    fields = [Field(n, found.start(n), scales.get(n, 1)) for n in names if groups.get(n)]
    return _NUMERALS.layout(found.string, fields)


@lru_cache(maxsize=SHAPES_CACHED)
def _continued(row: _Form, line: _Form) -> _Form:
    """The form of a row with a further line after it."""
    before = row.layout.numbers
    added = {key: (before + place, scale) for key, (place, scale) in line.layout.fields.items()}
    layout = Layout(row.layout.fields | added, before + line.layout.numbers)
    return _Form(row.role, row.dialect, layout)
