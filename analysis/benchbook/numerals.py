"""Numbers as people write them: decimal commas, and thousands grouped in any way."""

import re
from collections.abc import Iterable
from typing import Literal

from benchbook.errors import BenchbookError

Mark = Literal["point", "comma"]

_SPACERS = " \u00a0\u202f\u2009'’"
_PLAIN = str.maketrans("−", "-", _SPACERS)
_NUMERAL = re.compile(
    rf"""[-+−]?
    (?: [1-9][0-9]{{0,2}} (?:[{_SPACERS}][0-9]{{3}})+ (?:[.,][0-9]+)?
      | [1-9][0-9]{{0,2}} (?:,[0-9]{{2}})* (?:,[0-9]{{3}})+ (?:\.[0-9]+)?
      | [1-9][0-9]{{0,2}} (?:\.[0-9]{{3}})+ (?:,[0-9]+)?
      | [0-9]+ (?:[.,][0-9]+)?
      | [.,][0-9]+
    )
    (?:[eE][-+]?[0-9]+)?
    (?![.,]?[0-9])""",
    re.VERBOSE,
)
_AMBIGUOUS = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_MARKS: dict[str, Mark] = {".": "point", ",": "comma"}
_SETTING = "`decimal: point` or `decimal: comma` in study.yml"


class Exact(str):
    """A workbook's number. It is written with a point, whatever mark the text around it has."""

    __slots__ = ()


def split_numeral(cell: str) -> tuple[str, str] | None:
    """The number that a cell starts with, and the text after it."""
    if isinstance(cell, Exact):
        return cell, ""
    found = _NUMERAL.match(cell)
    return (found[0], cell[found.end() :].strip()) if found else None


def is_numeral(cell: str) -> bool:
    return bool(_NUMERAL.fullmatch(cell))


def settle_mark(
    numerals: Iterable[tuple[int, str]], setting: Mark | None, usual: Mark | None = None
) -> Mark | None:
    """The decimal mark of a table, from its numerals and their lines.

    What the table itself shows comes before the setting, which serves a whole study. `usual` is
    believed only of numerals that are written with it. None: no numeral has a mark.
    """
    shown: dict[Mark, tuple[int, str]] = {}
    doubtful: dict[Mark, tuple[int, str]] = {}
    for line, numeral in numerals:
        if isinstance(numeral, Exact):
            continue
        if _AMBIGUOUS.fullmatch(numeral):
            doubtful.setdefault(_MARKS[numeral[-4]], (line, numeral))
        elif mark := _shown_mark(numeral):
            shown.setdefault(mark, (line, numeral))
    if len(shown) == 1:
        return next(iter(shown))
    if setting or not (shown or doubtful):
        return setting
    if shown:
        (first_line, first), (line, numeral) = shown.values()
        raise BenchbookError(
            f"{numeral!r} has another decimal mark than {first!r} on line {first_line}",
            f"Write them alike, or set {_SETTING}.",
            line=line,
        )
    unusual = [place for mark, place in doubtful.items() if mark != usual]
    if not unusual:
        return usual
    line, numeral = unusual[0]
    raise BenchbookError(
        f"{numeral!r} could mean {numeral[:-4]}{numeral[-3:]} or about {numeral[:-4]}",
        f"Set {_SETTING}.",
        line=line,
    )


def to_number(numeral: str, mark: Mark | None) -> float:
    """The value of a numeral. `mark` decides only where the numeral itself does not."""
    return float(plain_numeral(numeral, mark))


def rounding_of(number: float) -> float:
    """How far off a figure may be that was written with these digits: 1% at the most."""
    decimals = len(f"{number:.2f}".rstrip("0").partition(".")[2])
    return min(0.5 / 10.0**decimals + 1e-9, abs(number) / 100)


def plain_numeral(numeral: str, mark: Mark | None) -> str:
    """The same digits with a decimal point and no grouping."""
    if isinstance(numeral, Exact) or not _AMBIGUOUS.fullmatch(numeral):
        mark = _shown_mark(numeral)
    text = numeral.translate(_PLAIN)
    return text.replace(".", "").replace(",", ".") if mark == "comma" else text.replace(",", "")


def _shown_mark(numeral: str) -> Mark | None:
    """The last mark is the decimal one, unless it repeats."""
    at = max(numeral.rfind("."), numeral.rfind(","))
    if at < 0:
        return None
    if numeral.count(numeral[at]) > 1:
        return "comma" if numeral[at] == "." else "point"
    return _MARKS[numeral[at]]
