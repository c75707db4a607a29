"""The cells of one metric in a table of results, and their values in one unit."""

import re
from typing import NamedTuple

from benchbook import units
from benchbook.errors import BenchbookError
from benchbook.numerals import Mark, to_number
from benchbook.readers.spreadsheet import Row, column_name
from benchbook.units import Amount, Unit

NO_LABEL = {"", "-", "–", "—", "n/a", "#n/a"}
NO_NUMBER = NO_LABEL | {"--", "na", "n.a.", "nan", "null"}
_BRACKETED = re.compile(r"(.+?)\s*[(\[]([^()\[\]]+)[)\]]")
_TIME_SUFFIXES = ("ns", "us", "ms", "sec", "seconds", "minutes", "hours")
_STATISTIC = r"avg|average|mean|median|max|maximum|p[0-9]+|[0-9]+(?:th|_pct)|std_?dev|stdev"
_LATENCIES = ("latency", "lat", "response_time")
_BITS = re.compile(r"b(?:its?|ps)?\b")


class Cell(NamedTuple):
    line: int
    text: str
    amount: Amount

    @property
    def is_bound(self) -> bool:
        return self.text.startswith(">")


def metric_cells(rows: list[Row], at: int, metric: str) -> list[Cell]:
    """The cells of a column that hold a result."""
    cells = []
    for row in rows:
        text = row.cells[at]
        is_footnote = (
            at == 0 and row is rows[-1] and row.filled == 1 < len(row.cells) and text[:1].isalpha()
        )
        if text.lower() in NO_NUMBER or is_footnote:
            continue
        amount = units.parse_amount(text.removeprefix(">").strip())
        if amount is None:
            raise BenchbookError(
                f"{text!r} under {metric} is not a result",
                "Write a number, with or without a unit (75 ms, 1h5m, 1:05:00); "
                ">3600 if it did not finish; or nothing.",
                line=row.line,
            )
        cells.append(Cell(row.line, text, amount))
    return cells


def spelled_out(headings: list[str]) -> list[str]:
    """`min` is a minimum, and not minutes, in a latency or beside its other statistics."""
    names = [column_name(heading) for heading in headings]

    def is_minimum(name: str) -> bool:
        stem, _, last = name.rpartition("_")
        sibling = re.compile(rf"{re.escape(stem)}_(?:{_STATISTIC})(?:_(?!min$).*)?")
        return last == "min" and (stem in _LATENCIES or any(map(sibling.fullmatch, names)))

    return [
        f"{name}imum" if is_minimum(name) and "/" not in heading else heading
        for name, heading in zip(names, headings, strict=True)
    ]


def name_without_unit(heading: str) -> str:
    """`Speed (MB/s)` is speed. `TPS (thousands)` is not tps."""
    bracketed = _BRACKETED.fullmatch(heading)
    return column_name(bracketed[1] if bracketed and _heading_unit(heading) else heading)


def converted(
    metric: str, heading: str, cells: list[Cell], mark: Mark | None
) -> tuple[Unit | None, list[float]]:
    """The column's unit, and its numbers in that unit."""
    written = [cell.amount.unit for cell in cells if cell.amount.unit]
    target = _column_unit(column_name(metric), heading, written)
    for_bare = _heading_unit(heading) or _promised_unit(column_name(metric))
    if not for_bare and written:
        for_bare = _unit_in_name(heading, written)
    if not for_bare and len({unit.factor for unit in written}) == 1:
        for_bare = cells[0].amount.unit or (written[0] if cells[0].is_bound else None)
    numbers = []
    for cell in cells:
        number, scale = to_number(cell.amount.numeral, mark), cell.amount.multiplier
        unit = cell.amount.unit or for_bare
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
                f"Write its unit, as in {cell.text} {written[0].text}.",
                line=cell.line,
            )
        # Rounded so that 0.135 ms is 0.000135 s and not its neighbour.
        numbers.append(number if scale == 1 else float(f"{number * scale:.15g}"))
    return target, numbers


def _column_unit(name: str, heading: str, written: list[Unit]) -> Unit | None:
    if promised := _promised_unit(name):
        return promised
    if not written and name == column_name(heading):
        # Plain numbers under a name that says their unit stay as they are.
        return _heading_unit(heading)
    first = written[0] if written else _heading_unit(heading)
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


def _heading_unit(heading: str) -> Unit | None:
    """`Speed (MB/s)` and `elapsed_us` have one; `Latency (avg)` and `latency_min` do not."""
    if bracketed := _BRACKETED.fullmatch(heading):
        unit = units.parse_unit(bracketed[2].strip())
        known = unit and (unit.base in ("s", "bytes", "percent") or "/" in unit.base)
        return unit if known else None
    suffix = column_name(heading).rpartition("_")[2]
    return units.parse_unit(suffix) if suffix in _TIME_SUFFIXES else None
