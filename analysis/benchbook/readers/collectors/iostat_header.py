"""iostat's headers, and the layouts of the rows under them."""

import re
from dataclasses import dataclass
from functools import lru_cache

from benchbook.readers.collectors import pasted, sysstat
from benchbook.readers.collectors.words import NUMERALS, words_of
from benchbook.readers.scanner import SHAPES_CACHED, Field, Layout

HEADERS = (
    r"avg-cpu: +%user|cpu-moy: +%user"
    r"|Device:?\s+(?:r/s|rrqm/s|tps)\s|(?:r/s|rrqm/s|tps)\s.*\sDevice"
)
CPU_RANK = 0
"""Ranks rise within a report. A header's is even, and that of its rows is one higher."""
_DEVICE_RANK = 2
# With -h, each device is spread over four tables.
_SPLIT_RANKS = {"r/s": 2, "w/s": 4, "d/s": 6, "f/s": 8, "aqu-sz": 8}
_CPU_HEADER = re.compile(r"\s*[^\s:]+ ?: +%user +%nice +%sys")
_NAME_HEADING = re.compile(r"[^\W\d_]{4,}:?")
_NUMBER = r"0(?:[.,]0)?[%BkMGT]?"
# A row of mpstat starts with a time or a colon, and one of vmstat with a whole number.
_ANY_ROW = re.compile(
    rf"\s*(?:(?!\S*:[0 ]|0 )\S+(?: {_NUMBER}){{4,}}|(?:0[.,]0[%BkMGT]? ){{3,}}\S+)(?: <.*|\s*)$"
)


@dataclass(frozen=True, eq=False)
class Header:
    text: str
    rank: int
    columns: tuple[str, ...]
    name_last: bool = False
    split: bool = False

    @property
    def lacks_its_end(self) -> bool:
        """Whether it is a header of -x that stops before %util, as when lines are wrapped."""
        return not (self.name_last or {"tps", "%util"} & set(self.columns))

    def device_in(self, row: str) -> str:
        return row.rsplit(None, 1)[-1] if self.name_last else row.split(None, 1)[0]


@dataclass(frozen=True, eq=False)
class RowForm:
    layout: Layout
    header: Header


row_form = lru_cache(maxsize=SHAPES_CACHED)(RowForm)
"""Equal forms are one object, and so are quick to compare."""


def header_of(text: str) -> Header | None:
    return _parsed(text) if len(text) <= pasted.LONGEST_LINE else None


@lru_cache(maxsize=SHAPES_CACHED)
def _parsed(text: str) -> Header | None:
    words = text.split()
    if _CPU_HEADER.match(text):
        shares = tuple(word for word in words if word.startswith("%"))
        return Header(text, CPU_RANK, shares) if shares[-1] == "%idle" else None
    if len(words) < 3 or ("/s" not in text and "%util" not in text):
        return None
    name_last = words[-1] in ("Device", "Device:")
    name, *columns = words[-1:] + words[:-1] if name_last else words
    if not _NAME_HEADING.fullmatch(name) or any(word[0].isdigit() for word in columns):
        return None
    if {"r/s", "w/s"} <= set(columns) or "tps" in columns:
        return Header(text, _DEVICE_RANK, tuple(columns), name_last)
    if columns[0] in _SPLIT_RANKS and name.startswith("Device"):
        return Header(text, _SPLIT_RANKS[columns[0]], tuple(columns), name_last, split=True)
    return None


def prints(shape: str) -> bool:
    return bool(header_of(shape) or _ANY_ROW.match(shape))


@lru_cache(maxsize=SHAPES_CACHED)
def cpu_layout(header: Header | None, shape: str) -> Layout | None:
    words = words_of(shape)
    if not header or len(words) != len(header.columns):
        return None
    if not (words[0].is_number and words[-1].is_number and all(word.is_value for word in words)):
        return None
    quantities = (sysstat.CPU_COLUMNS.get(name.lstrip("%")) for name in header.columns)
    pairs = zip(quantities, words, strict=True)
    return NUMERALS.layout(
        shape, [each for name, word in pairs if name for each in word.field(name)]
    )


@lru_cache(maxsize=SHAPES_CACHED)
def device_layout(header: Header | None, shape: str) -> Layout | None:
    words = words_of(shape)
    if not header or len(words) != len(header.columns) + 1:
        return None
    name = words.pop(-1 if header.name_last else 0)
    # A name may start with a digit (-j UUID), but is never a number.
    if not name.text.strip("0.,%") or not words[0].is_value:
        return None
    fields: list[Field] = []
    for column, word in zip(header.columns, words, strict=True):
        quantity, scale = sysstat.DISK_COLUMNS.get(column, ("", 1))
        if not quantity or any(each.name == quantity for each in fields):
            continue
        if not word.is_value:
            return None
        if word.suffix and quantity.endswith("_kib"):
            continue  # a total that is rounded tells no span
        if word.suffix and "_kib" in quantity:
            scale = 1 / 1024  # it is in bytes, whatever the header says
        fields += word.field(quantity, scale * word.multiple(1024))
    return NUMERALS.layout(shape, fields)
