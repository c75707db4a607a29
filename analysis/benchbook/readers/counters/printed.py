"""What a line of a database's client says: with tabs or commas, in a box, or a value to a line."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from benchbook.readers import clocks
from benchbook.readers.counters import names
from benchbook.readers.scanner import SHAPES_CACHED

_NAME = re.compile(r"[A-Za-z][\w.]*")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", re.ASCII)
_FRAME = re.compile(
    r"[-+]+|\*+ \d+\. row \*+|-\[ RECORD \d+ \][-+]*|\d+ rows? in set.*|\(\d+ rows?\)|Empty set.*|"
)
_BETWEEN_CELLS = re.compile(r" *[|\t] *")
_CSV_ROW = re.compile(r'(?:"?(\d[^,"]*)"?,)?"?([A-Za-z][\w.]*)"?,"?([^,"]*)"?')
_PAIR = re.compile(r"([A-Za-z][\w.]*)(?::(?: +|$)| ?= ?| +(?=\S+$))(.*)")
_AROUND_STAMP = re.compile(
    r"^[-=#*>\s\[]*(?:[A-Za-z_]+(?:\(\d?\))?[:=] *)?|(?:\(every \S+\))?[-=#*<\s\]]*$"
)
_ISO_STAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d(?::?\d\d)?)?$")
NAME_COLUMNS = ("variable_name", "name")
VALUE_COLUMNS = ("value", "variable_value", "count")
LAG_NAMES = ("seconds_behind_master", "seconds_behind_source")
CHANNEL_NAMES = ("channel_name", "connection_name")


class Kind(Enum):
    PAIR = auto()
    """A name and its value, which may be text."""
    HEADER = auto()
    CELLS = auto()
    """A row that only its header can explain."""
    FRAME = auto()
    STAMP = auto()
    OTHER = auto()


class Printed(NamedTuple):
    kind: Kind
    cells: tuple[str, ...] = ()
    number: float | None = None
    """A pair's value, if it is one."""
    stamp: str | None = None
    """The time that the line gives."""


@lru_cache(maxsize=SHAPES_CACHED)
def printed(line: str) -> Printed:
    text = line.strip(" ")
    if _FRAME.fullmatch(text):
        return Printed(Kind.FRAME)
    if text.startswith("|"):
        if not text.endswith("|"):
            return Printed(Kind.OTHER)
        text = text[1:-1].strip(" ")
    cells = tuple(_BETWEEN_CELLS.split(text))
    if len(cells) == 1:
        if stamp := _stamp_in(text):
            return Printed(Kind.STAMP, stamp=stamp)
        if not (found := _CSV_ROW.fullmatch(text) or _PAIR.fullmatch(text)):
            return Printed(Kind.OTHER)
        cells = tuple(cell for cell in found.groups() if cell is not None)
    if _is_header(cells):
        return Printed(Kind.HEADER, cells)
    stamp = cells[0] if cells[0][:1].isdigit() and clocks.is_stamp(cells[0]) else None
    pair = cells[1:] if len(cells) == 3 and cells[0][:1].isdigit() else cells
    if len(pair) == 2 and _NAME.fullmatch(pair[0]):
        return Printed(Kind.PAIR, pair, number(pair[1]), stamp)
    return Printed(Kind.CELLS, cells, stamp=stamp)


def number(text: str) -> float | None:
    if not _NUMBER.fullmatch(text):
        return None
    # Some builds of mysqladmin -r print a fall as an unsigned number.
    if text.isdigit() and len(text) == 20:
        return float(int(text) - 2**64)
    return value if abs(value := float(text)) < 1e30 else None


@lru_cache(maxsize=SHAPES_CACHED)
def name_and_value(header: tuple[str, ...]) -> tuple[int, int] | None:
    """Their columns, in a table with a row per counter."""
    name, value = (
        next((at for at, cell in enumerate(header) if cell.lower() in titles), None)
        for titles in (NAME_COLUMNS, VALUE_COLUMNS)
    )
    return None if name is None or value is None else (name, value)


def _is_header(cells: tuple[str, ...]) -> bool:
    return name_and_value(cells) is not None or _heads_columns(cells)


def _heads_columns(cells: tuple[str, ...]) -> bool:
    """Whether they head a replica's status, or one of PostgreSQL's views."""
    lower = [cell.lower() for cell in cells]
    if not all(map(_NAME.fullmatch, cells[1:])) or lower[1:] == ["null"]:
        return False
    return any(each in LAG_NAMES for each in lower) or sum(map(names.is_postgres, lower)) > 1


def is_metric_row(cells: tuple[str, ...]) -> bool:
    """INNODB_METRICS without its header: name, subsystem, count."""
    is_named = len(cells) > 2 and cells[0][:1].islower() and bool(_NAME.fullmatch(cells[1]))
    return is_named and number(cells[2]) is not None


@lru_cache(maxsize=SHAPES_CACHED)
def shows_status(line: str) -> bool:
    """Whether this line can only be a server's status: no setting, and no word of a harness."""
    kind, cells, value, _ = printed(line)
    if kind is Kind.HEADER:
        # As CSV, such columns are read as series.
        is_clients = "|" in line or ("\t" in line and not any(map(names.is_postgres, cells)))
        return is_clients and _heads_columns(cells)
    if kind is Kind.CELLS:
        return any(map(names.is_no_setting, cells[:2])) and any(map(str.isdigit, cells))
    if kind is not Kind.PAIR:
        return False
    name = cells[0]
    if name.lower() in LAG_NAMES:
        return cells[1] == "NULL" or value is not None
    if name.lower() in NAME_COLUMNS:
        return names.is_no_setting(cells[1])
    is_tabular = "\t" in line or "|" in line
    return value is not None and (is_tabular or "_" in name) and names.is_no_setting(name)


def belongs_to_status(line: str) -> bool:
    """In a file that has other tools' output too."""
    kind, cells, *_ = printed(line)
    if kind is Kind.PAIR:
        is_vertical = cells[0].lower() in (*NAME_COLUMNS, *VALUE_COLUMNS, *CHANNEL_NAMES)
        return is_vertical or "\t" in line or "|" in line or shows_status(line)
    return kind is Kind.HEADER or shows_status(line)


def _stamp_in(text: str) -> str | None:
    # pt-stalk writes the seconds since 1970 after TS, and then the local time.
    stamp = text.split()[1] if text.startswith("TS 1") else _AROUND_STAMP.sub("", text)
    if clocks.is_stamp(stamp):
        is_labelled_number = stamp.isdigit() and text[0].isalpha() and "time" not in text.lower()
        return None if is_labelled_number else stamp
    # A heading may have words before its time, but a variable's name is none.
    after_words = _ISO_STAMP.search(stamp)
    return after_words[0] if after_words and "_" not in text else None
