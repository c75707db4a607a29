"""What a line of the mysql client or of mysqladmin says: with tabs, in a box, or with \\G."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from benchbook.readers import clocks
from benchbook.readers.counters import names
from benchbook.readers.scanner import SHAPES_CACHED

_NAME = re.compile(r"[A-Za-z][\w.]*")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", re.ASCII)
_FRAME = re.compile(r"[-+]+|\*+ \d+\. row \*+|\d+ rows? in set.*|Empty set.*|")
_BETWEEN_CELLS = re.compile(r" *[|\t] *")
_PAIR = re.compile(r"([A-Za-z][\w.]*)(?::(?: +|$)| +(?=\S+$))(.*)")
_AROUND_STAMP = re.compile(r"^[-=#*>\s\[]*(?:[A-Za-z_]+(?:\(\d?\))?[:=] *)?|[-=#*<\s\]]*$")
NAME_COLUMNS = ("variable_name", "name")
VALUE_COLUMNS = ("value", "variable_value", "count")
LAG_NAMES = ("seconds_behind_master", "seconds_behind_source")
CHANNEL_NAMES = ("channel_name", "connection_name")


class Kind(Enum):
    PAIR = auto()
    """A name and its value, which may be text."""
    CELLS = auto()
    """A wider row, or a header."""
    FRAME = auto()
    STAMP = auto()
    OTHER = auto()


class Printed(NamedTuple):
    kind: Kind
    cells: tuple[str, ...] = ()
    number: float | None = None
    """A pair's value, if it is one."""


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
            return Printed(Kind.STAMP, (stamp,))
        if not (pair := _PAIR.fullmatch(text)):
            return Printed(Kind.OTHER)
        cells = pair.groups()
    if len(cells) == 2 and _NAME.fullmatch(cells[0]) and value_column(cells) is None:
        return Printed(Kind.PAIR, cells, number(cells[1]))
    return Printed(Kind.CELLS, cells)


def number(text: str) -> float | None:
    if not _NUMBER.fullmatch(text):
        return None
    # Some builds of mysqladmin -r print a fall as an unsigned number.
    if text.isdigit() and len(text) == 20:
        return float(int(text) - 2**64)
    return value if abs(value := float(text)) < 1e30 else None


def value_column(cells: tuple[str, ...]) -> int | None:
    """Where the values stand, if these cells are a header."""
    if cells[0].lower() not in NAME_COLUMNS:
        return None
    return next((at for at, cell in enumerate(cells) if cell.lower() in VALUE_COLUMNS), None)


@lru_cache(maxsize=SHAPES_CACHED)
def shows_status(line: str) -> bool:
    """Whether this line can only be a server's status: no setting, and no word of a harness."""
    kind, cells, value = printed(line)
    if any(cell.lower() in LAG_NAMES for cell in cells):
        return kind is Kind.CELLS or cells[1] == "NULL" or value is not None
    if kind is Kind.PAIR and cells[0].lower() in NAME_COLUMNS:
        return names.is_no_setting(cells[1])
    is_tabular = "\t" in line or "|" in line
    has_value = value is not None or (kind is Kind.CELLS and any(map(str.isdigit, cells)))
    return has_value and (is_tabular or "_" in cells[0]) and names.is_no_setting(cells[0])


def belongs_to_status(line: str) -> bool:
    """In a file that has other tools' output too."""
    kind, cells, _ = printed(line)
    if kind is Kind.PAIR:
        is_vertical = cells[0].lower() in (*NAME_COLUMNS, *VALUE_COLUMNS, *CHANNEL_NAMES)
        return is_vertical or "\t" in line or "|" in line or shows_status(line)
    return kind is Kind.CELLS and (value_column(cells) is not None or shows_status(line))


def _stamp_in(text: str) -> str | None:
    # pt-stalk writes the seconds since 1970 after TS, and then the local time.
    stamp = text.split()[1] if text.startswith("TS 1") else _AROUND_STAMP.sub("", text)
    is_labelled_number = stamp.isdigit() and text[0].isalpha() and "time" not in text.lower()
    return stamp if not is_labelled_number and clocks.is_stamp(stamp) else None
