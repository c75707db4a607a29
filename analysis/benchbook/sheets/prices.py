"""Price books: what instances and volumes cost, by plan and tier."""

import difflib
import io
import math
import re
from collections import defaultdict
from datetime import date, timedelta
from functools import lru_cache
from importlib.resources import files
from itertools import product
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from benchbook.errors import BenchbookError, listed, suggest
from benchbook.numerals import Mark, is_numeral, settle_mark, to_number
from benchbook.readers import clocks
from benchbook.readers.source import ReadOptions, Source
from benchbook.readers.spreadsheet import Row, column_name
from benchbook.schema.stored import LINE, Column, Table
from benchbook.sheets import tables
from benchbook.sheets.cells import NO_LABEL
from benchbook.sheets.grids import errors_in, grids_of
from benchbook.sheets.rows import names_statistic
from benchbook.units import parse_amount

CHARGES = ("hour", "gb_month", "iops_month", "mibps_month")
PRICES = Table(
    "prices",
    "The study's price book: a row per item, charge, plan and tier",
    (
        Column("item", "VARCHAR", "An instance or volume type"),
        Column("charge", "VARCHAR", f"What the price is for: {', '.join(CHARGES)}"),
        Column("plan", "VARCHAR", "How it is bought; missing if the price holds for all plans"),
        Column("price", "DOUBLE", "Price of one unit of the charge"),
        Column("above", "DOUBLE", "Quantity at which the tier starts; below the lowest is free"),
        Column("currency", "VARCHAR", "The same in all rows"),
        Column("as_of", "DATE", "When the price was seen"),
        Column("source", "VARCHAR", "Where the price was seen"),
        LINE,
    ),
)
ONLY_PLAN = "standard"
"""The plan of a book that names none."""

_COLUMNS = [column.name for column in PRICES.columns if column is not LINE]
_REQUIRED = ("item", "charge", "price")
_SYMBOLS = {"€": "EUR", "£": "GBP", "₹": "INR"}
_SHARED_SYMBOLS = {"$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN"), "¥": ("JPY", "CNY")}
_MONEY = r"[$€£₹¥]|^[A-Z]{3}(?= ?[0-9])|(?<=[0-9 ])[A-Z]{3}$"
_PRICE_IN = re.compile(r"(?i:price) ?[(\[]([$€£₹¥]|[A-Z]{3})[)\]]")
_BRACKETED = re.compile(r"(.+?)\s*[(\[](.*)[)\]]")
_TIER_UNITS = {"gb", "gib", "iops", "mib", "mb", "mibps", "s", "or", "in", "per", "volume"}
_CHANGES_PRICE = re.compile(
    r"(?:.*_)?(?:above|free|tier|threshold|allowance|discount|upfront|fee|surcharge)(?:_.*)?"
    r"|per|per_units?|units?|quantity|from|up_to"
)
_DESCRIBES = re.compile(r"(?:.*_)?(?:id|no|sku|year|max|durability|latency|notes?)(?:_.*)?")


class Tier(NamedTuple):
    above: float
    price: float
    as_of: date | None


class PriceBook:
    """Prices by item, whatever its letter case. Made from a table in the schema of PRICES."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        rows = table.to_pylist()
        self.currency: str = rows[0]["currency"]
        self.plans: list[str] = list(dict.fromkeys(row["plan"] for row in rows if row["plan"])) or [
            ONLY_PLAN
        ]
        self.as_of = date_span([row["as_of"] for row in rows])
        self.items: list[str] = list(dict.fromkeys(row["item"] for row in rows))
        self._tiers: dict[tuple[str, str], dict[str | None, list[Tier]]] = defaultdict(dict)
        for row in sorted(rows, key=lambda row: row["above"]):
            by_plan = self._tiers[row["item"].lower(), row["charge"]]
            by_plan.setdefault(row["plan"], []).append(
                Tier(row["above"], row["price"], row["as_of"])
            )

    def lists(self, item: str, charge: str) -> bool:
        """Whether any plan has this charge for the item."""
        return (item.lower(), charge) in self._tiers

    def tiers(self, item: str, charge: str, plan: str) -> list[Tier]:
        """Lowest first. A plan's own tier takes the place of the one for all plans."""
        by_plan = self._tiers.get((item.lower(), charge), {})
        tiers = {tier.above: tier for tier in by_plan.get(None, []) + by_plan.get(plan, [])}
        return [tiers[above] for above in sorted(tiers)]


def date_span(dates: list[date | None]) -> tuple[date, date] | None:
    """The earliest and the latest."""
    known = [each for each in dates if each]
    return (min(known), max(known)) if known else None


def bundled_names() -> list[str]:
    names = (file.name for file in (files("benchbook") / "prices").iterdir())
    return sorted(name.removesuffix(".csv") for name in names if name.endswith(".csv"))


def bundled(name: str) -> bytes | None:
    """A price book that comes with benchbook."""
    if name not in bundled_names():
        return None
    return (files("benchbook") / "prices" / f"{name}.csv").read_bytes()


@lru_cache(maxsize=4)
def read_price_book(
    content: bytes,
    name: str,
    decimal: Mark | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
) -> PriceBook:
    def is_header(cells: list[str]) -> bool:
        return len(set(_REQUIRED) & set(map(column_name, _plain_headings(cells)))) > 1

    with errors_in(name):
        grids = grids_of(content, is_header)
        books = [grid for grid in grids if is_header(grid.header.cells)] or grids[:1]
        if len(books) > 1:
            raise BenchbookError(
                f"several sheets hold prices ({listed(grid.sheet or '' for grid in books)})",
                "Put them on one sheet, or hide those that are not to count.",
            )
        sheet = tables.table_of(books[0], is_header)
        cells = _cells(sheet)
        currency = _take_currency(cells, sheet.header)
        numerals = [(line, row[key]) for line, row in cells.items() for key in ("price", "above")]
        mark = settle_mark(
            (each for each in numerals if is_numeral(each[1])), decimal, sheet.usual_mark
        )
        written = {line: row["as_of"] for line, row in cells.items() if row["as_of"]}
        dates = _dates(written, ReadOptions(date_order))
        records = [
            _record(line, row, mark) | {"currency": currency, "as_of": dates.get(line)}
            for line, row in cells.items()
        ]
        _refuse_duplicates(records)
        return PriceBook(PRICES.of_records(records))


def _cells(sheet: tables.Table) -> dict[int, dict[str, str]]:
    """Each line's cells by column, without headings, totals and footnotes."""
    header = Row(sheet.header.line, _plain_headings(sheet.header.cells))
    columns = tables.named_columns(sheet._replace(header=header))
    others = [name for name in columns if name not in _COLUMNS]
    for name in _COLUMNS:
        # A misspelt `above` or `plan` would change prices unseen.
        misspelt = difflib.get_close_matches(name, others, n=1, cutoff=0.75)
        if name not in columns and (misspelt or name in _REQUIRED):
            raise BenchbookError(
                f"there is no column {name!r}",
                f"Is it {misspelt[0]!r}? Rename it."
                if misspelt
                else f"A price book has the columns {', '.join(_COLUMNS)}.",
                line=sheet.header.line,
            )
    cells = {
        row.line: {name: row.cells[columns[name]] if name in columns else "" for name in _COLUMNS}
        for row in sheet.rows
        if row.filled > 1 and not _is_row_of_units(row)
        if row.cells[columns["charge"]] or not any(map(names_statistic, row.cells))
    }
    for row, name in product(cells.values(), set(_COLUMNS) - set(_REQUIRED)):
        row[name] = "" if row[name].lower() in NO_LABEL else row[name]
    if not cells:
        raise BenchbookError("the price book holds no prices", "Add rows below the header.")
    for name in others:
        _refuse_unread_numbers(sheet, name, columns)
    return cells


def _is_row_of_units(row: Row) -> bool:
    """Only of those that change no number: not cents, or TB."""
    words = {word for cell in row.cells for word in column_name(cell).split("_")}
    return words <= {"", "usd", "eur", "gbp", *_TIER_UNITS}


def _plain_headings(headings: list[str]) -> list[str]:
    names = set(map(column_name, headings))
    plain = map(_plain_heading, headings)
    return [
        old if column_name(new) in names else new for old, new in zip(headings, plain, strict=True)
    ]


def _plain_heading(heading: str) -> str:
    """`above (IOPS)` is above; `above (TB)` and `price (cents)` hold other numbers."""
    if _PRICE_IN.fullmatch(heading):
        return "price"
    if not (bracketed := _BRACKETED.fullmatch(heading)):
        return heading
    name, words = column_name(bracketed[1]), set(column_name(bracketed[2]).split("_"))
    is_harmless = words <= _TIER_UNITS if name == "above" else name != "price"
    return bracketed[1] if name in _COLUMNS and is_harmless else heading


def _refuse_unread_numbers(sheet: tables.Table, name: str, columns: dict[str, int]) -> None:
    """A column such as `vcpus` only describes. One that is for volumes alone may be their tiers."""
    at = columns[name]
    amounts = ((row, parse_amount(re.sub(_MONEY, "", row.cells[at]).strip())) for row in sheet.rows)
    rows = [
        row
        for row, amount in amounts
        if amount and amount.numeral.strip("0.,") and row.cells[at] != "1"
    ]
    for_volumes = all(column_name(row.cells[columns["charge"]]) != "hour" for row in rows)
    may_be_tier = for_volumes and "above" not in columns and not _DESCRIBES.fullmatch(name)
    if rows and (may_be_tier or _CHANGES_PRICE.fullmatch(name)):
        raise BenchbookError(
            f"{rows[0].cells[at]!r} under {sheet.header.cells[at]!r} may change the price, "
            "but a price book has no such column",
            "If it starts a tier, name the column `above` and count in GB, IOPS or MiB/s. "
            "Otherwise work it into the price, or delete the column.",
            line=rows[0].line,
        )


def _take_currency(cells: dict[int, dict[str, str]], header: Row) -> str:
    """The book's one currency. Its symbols are taken off the prices."""
    headed = (found[1] for cell in header.cells if (found := _PRICE_IN.fullmatch(cell)))
    lines = {_SYMBOLS.get(written, written): header.line for written in headed}
    for line, row in cells.items():
        symbols = re.findall(_MONEY, row["price"])
        if symbols:
            row["price"] = re.sub(_MONEY, "", row["price"]).strip()
        for written in filter(None, [row["currency"].upper(), *symbols]):
            lines.setdefault(_SYMBOLS.get(written, written), line)
    for symbol, codes in _SHARED_SYMBOLS.items():
        if any(code in lines for code in codes):
            lines.pop(symbol, None)
    if not lines:
        raise BenchbookError("the price book names no currency", "Add a column `currency`.")
    if len(lines) > 1:
        raise BenchbookError(
            f"the prices are in several currencies ({listed(lines)})",
            "Convert them to one.",
            line=list(lines.values())[1],
        )
    return next(iter(lines))


def _record(line: int, row: dict[str, str], mark: Mark | None) -> dict[str, Any]:
    if not row["item"]:
        raise BenchbookError("the price names no item", "Name it in every row.", line=line)
    charge = column_name(row["charge"])
    if charge not in CHARGES:
        raise BenchbookError(
            f"{row['charge']!r} is not a charge", suggest(charge, CHARGES), line=line
        )
    return {
        "item": row["item"],
        "charge": charge,
        "plan": column_name(row["plan"]) or None,
        "price": _amount(row["price"], "price", line, mark),
        "above": _amount(row["above"] or "0", "above", line, mark),
        "source": row["source"] or None,
        "line": line,
    }


def _amount(text: str, column: str, line: int, mark: Mark | None) -> float:
    if is_numeral(text) and 0 <= (number := to_number(text, mark)) < math.inf:
        return number
    raise BenchbookError(
        f"{text!r} under {column} is not an amount" if text else f"the {column} is empty",
        "Write a number, 0 or more.",
        line=line,
    )


def _refuse_duplicates(records: list[dict[str, Any]]) -> None:
    lines: dict[tuple[object, ...], int] = {}
    for record in records:
        key = record["item"].lower(), record["charge"], record["plan"], record["above"]
        if (first := lines.setdefault(key, record["line"])) != record["line"]:
            raise BenchbookError(
                f"{record['item']} already has this {record['charge']} price on line {first}",
                "Keep one, or tell them apart by `plan` or `above`.",
                line=record["line"],
            )


def _from_serial(text: str) -> str:
    """A date that has lost its format is a count of days. These are the years 2009 to 2064."""
    if not (days := re.fullmatch(r"([45][0-9]{4})(?:[.,][0-9]+)?", text)):
        return text
    return str(date(1899, 12, 30) + timedelta(int(days[1])))


def _dates(texts: dict[int, str], options: ReadOptions) -> dict[int, date]:
    """The dates by line, in the one order of day and month that fits them all."""
    texts = {line: _from_serial(text) for line, text in texts.items()}
    distinct = list(set(texts.values()))
    order = clocks.date_order(distinct, Source(io.BytesIO(), options)) if texts else None
    days = {text: day for text in distinct if (day := clocks.date(text, order))}
    for line, text in texts.items():
        if text in days:
            continue
        if clocks.date(text, "dmy"):
            raise BenchbookError(
                f"{text!r} could have the day or the month first",
                "Write it as 2026-01-31, or set `date_order` (dmy or mdy) in study.yml.",
                line=line,
            )
        raise BenchbookError(
            f"{text!r} under as_of is not a date", "Write it as 2026-01-31.", line=line
        )
    return {line: days[text] for line, text in texts.items()}
