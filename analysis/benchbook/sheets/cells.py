"""The cells of one metric in a table of results, and their values in one unit."""

import re
from typing import NamedTuple

from benchbook import units
from benchbook.errors import BenchbookError
from benchbook.numerals import Exact, Mark, to_number
from benchbook.readers.spreadsheet import Row, column_name
from benchbook.sheets.headings import unit_of_heading
from benchbook.units import Amount, Unit

NO_LABEL = {"", "-", "–", "—", "n/a", "#n/a"}
NO_NUMBER = NO_LABEL | {"--", "na", "n.a.", "nan", "null"}
_FAILURE = re.compile(
    r"^[#=](?![0-9])|(?<!\bno )(?<!\(0 )(?<!without )"
    r"\b(?:fail(?!over)|crash|abort|killed|oom\b|timeout|timed out|dnf\b|err:|^error)",
    re.IGNORECASE,
)
_ROUGHLY = re.compile(r"^(?:[>~≈]|about|approx\.?|ca\.)\s*|\s*[*†]+$", re.IGNORECASE)
_REMARK = re.compile(r"(?<=\S)\s*[(\[]([^()\[\]]*)[)\]]$")
_SPREAD = re.compile(r"\s*(?:±|\+/?-)\s*[0-9][0-9.,]*\s*(.*)$")
_PREFIX_ALONE = re.compile(r"[0-9] ?([kKMGT])$")
_BITS = re.compile(r"b(?:its?|ps)?\b")


class Cell(NamedTuple):
    line: int
    text: str
    amount: Amount

    @property
    def is_bound(self) -> bool:
        return self.text.startswith(">")


def amount_in(text: str, unit: str = "") -> Amount | None:
    """The figure in `~160`, `1234 ± 12` or `7.4 s (warm)`. `unit` serves if it has none."""
    amount = None if is_failure(text) else units.parse_amount(_figure(text))
    if not amount or amount.unit or not unit:
        return amount
    if _PREFIX_ALONE.search(_figure(text)) and (named := units.parse_unit(unit)) and named.is_data:
        return _with_prefix(amount, text, named, stated=True)
    scale = units.parse_amount(f"1 {unit}") or Amount("1", 1, Unit(unit, text=unit))
    return Amount(amount.numeral, amount.multiplier * scale.multiplier, scale.unit)


def is_failure(text: str) -> bool:
    """`#DIV/0!`, `FAILED` and any other word say that there should have been a result."""
    is_words = not any(map(str.isdigit, text))
    return text.lower() not in NO_NUMBER and (is_words or bool(_FAILURE.search(text)))


def may_be_results(column: list[str]) -> bool:
    filled = [text for text in column if text.lower() not in NO_NUMBER]
    fitting = sum(bool(re.search(r"^\W*\d", text) or _FAILURE.search(text)) for text in filled)
    return 2 * fitting >= len(filled)


def _figure(text: str) -> str:
    if isinstance(text, Exact):
        return text
    text, after = _ROUGHLY.sub("", text), ""
    if remark := _REMARK.search(text):
        text, after = text[: remark.start()], remark[1]
    if spread := _SPREAD.search(text):
        text, after = text[: spread.start()], spread[1].strip("%") or after
    # In `12 ± 3 ms` and `12 (ms)`, the unit comes last.
    is_unit = after and units.unit_of(after) and units.parse_amount(f"{text} {after}")
    return f"{text} {after}" if is_unit and text[-1:].isdigit() else text


def metric_cells(rows: list[Row], at: int, metric: str, unit: str) -> list[Cell]:
    """The cells of a column that hold a result."""
    cells = []
    for row in rows:
        text = row.cells[at]
        if text.lower() in NO_NUMBER or is_footnote(row, rows):
            continue
        # Words alone in a row head a section, whose rows must not pass as repeats of the last.
        is_heading = row.filled == 1 < len(row.cells) and not _FAILURE.search(text)
        if amount := amount_in(text, unit):
            cells.append(Cell(row.line, text, amount))
        elif is_heading or not is_failure(text):
            raise BenchbookError(
                f"{text!r} under {metric} is not a result",
                "Write a number, with or without a unit (75 ms, 1h5m, 1:05:00); "
                ">3600 if it did not finish; or nothing.",
                line=row.line,
            )
    return cells


def is_footnote(row: Row, rows: list[Row]) -> bool:
    return row is rows[-1] and row.filled == 1 < len(row.cells) and row.cells[0][:1].isalpha()


def converted(
    metric: str, heading: str, cells: list[Cell], mark: Mark | None
) -> tuple[Unit | None, list[float]]:
    """The column's unit, and its numbers in that unit."""
    cells = _with_prefixes(heading, cells)
    written = [cell.amount.unit for cell in cells if cell.amount.unit]
    target = _column_unit(column_name(metric), heading, written)
    for_bare = unit_of_heading(heading) or _promised_unit(column_name(metric))
    if not for_bare and written:
        for_bare = _unit_in_name(heading, written)
    if not for_bare and len({unit.factor for unit in written}) == 1:
        for_bare = cells[0].amount.unit or (written[0] if cells[0].is_bound else None)
    numbers = []
    for cell in cells:
        number, scale = to_number(cell.amount.numeral, mark), cell.amount.multiplier
        # Among durations, 5M is more likely five minutes than five million.
        is_doubtful = scale == 1e6 and for_bare and for_bare.base == "s"
        unit = cell.amount.unit or (None if is_doubtful else for_bare)
        if target and unit:
            if (factor := unit.factor_to(target)) is None:
                raise BenchbookError(
                    f"{cell.text!r} under {metric} is in {unit.text}, "
                    f"which cannot be converted to {target.text}",
                    "Keep one kind of quantity in a column.",
                    line=cell.line,
                )
            scale *= factor
        elif target and number and not cell.is_bound:
            raise BenchbookError(
                f"{cell.text!r} under {metric} has no unit, but other cells have",
                f"Write its unit, as in {cell.amount.numeral} {[*written, target][0].text}.",
                line=cell.line,
            )
        # Rounded so that 0.135 ms is 0.000135 s and not its neighbour.
        numbers.append(number if scale == 1 else float(f"{number * scale:.15g}"))
    return target, numbers


def _with_prefixes(heading: str, cells: list[Cell]) -> list[Cell]:
    """Among sizes, `395G` is 395 GB and not 395 billion of their unit."""
    stated = [unit_of_heading(heading), *units.units_in_name(heading)]
    known = (unit for unit in [*(cell.amount.unit for cell in cells), *stated] if unit)
    if not (like := next((unit for unit in known if unit.is_data), None)):
        return cells
    is_stated = any(unit and unit.is_data for unit in stated)
    return [
        cell._replace(amount=_with_prefix(cell.amount, cell.text, like, stated=is_stated))
        for cell in cells
    ]


def _with_prefix(amount: Amount, text: str, like: Unit, *, stated: bool) -> Amount:
    prefix = _PREFIX_ALONE.search(_figure(text))
    if amount.unit or not prefix:
        return amount
    if stated and (prefix[1] == "k" or (prefix[1] == "K" and like.is_rate)):
        return Amount(amount.numeral, amount.multiplier, like)
    unit = units.parse_unit(prefix[1].upper() + re.sub("(?i)^[kmgtp]", "", like.text))
    return Amount(amount.numeral, 1, unit)


def _column_unit(name: str, heading: str, written: list[Unit]) -> Unit | None:
    if promised := _promised_unit(name):
        return promised
    if not written and name == column_name(heading):
        # Plain numbers under a name that says their unit stay as they are.
        return unit_of_heading(heading)
    first = written[0] if written else unit_of_heading(heading)
    return units.SECOND if first and first.base == "s" else first


def _unit_in_name(heading: str, written: list[Unit]) -> Unit | None:
    """A name's ending is a unit only if the cells measure the same kind of thing."""
    is_brief = all(unit.base == "s" and unit.factor < 1 for unit in written)
    if is_brief and column_name(heading).endswith("_min"):
        return None  # Beside milliseconds, it is a minimum.
    named = units.units_in_name(heading, bits=bool(_BITS.search(written[0].text)))
    return next((unit for unit in named if unit.factor_to(written[0])), None)


def _promised_unit(name: str) -> Unit | None:
    if name in ("tps", "qps"):
        return units.PER_SECOND
    return {"ms": units.MILLISECOND, "pct": units.PERCENT}.get(name.rpartition("_")[2])
