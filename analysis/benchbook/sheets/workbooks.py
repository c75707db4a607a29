"""The cells of xlsx, xls and ods workbooks."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, ParseError, fromstring

import python_calamine as calamine

from benchbook.errors import BenchbookError

Value = str | float
Workbook = dict[str, list[list[Value]]]
"""The rows of each sheet, from its cell A1."""
Position = tuple[int, int]

MAX_CELLS = 2_000_000
MAX_XML_BYTES = 64 * 2**20
ZIP, XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_BUILT_IN_PERCENT_FORMATS = {"9", "10"}
_LITERAL = re.compile(r'"[^"]*"|\\.')
# From 24 hours on, calamine leaves an ods file's durations as they are written.
_LONG_DURATION = re.compile(r"^PT([0-9]+)H([0-9]{2})M([0-9.]+)S$")
_DAMAGE = (calamine.CalamineError, zipfile.BadZipFile, zlib.error, ParseError, KeyError, ValueError)


@dataclass
class _Looks:
    """What a sheet shows and calamine does not tell: it gives 93% as 0.93, and errors as empty."""

    percentages: set[Position] = field(default_factory=set)
    errors: dict[Position, str] = field(default_factory=dict)
    merged: list[tuple[Position, Position]] = field(default_factory=list)


def read_workbook(content: bytes) -> Workbook:
    """The visible sheets. A formula gives the value that was saved with it."""
    try:
        looks = _looks(content) if content.startswith(ZIP) else {}
        book = calamine.load_workbook(io.BytesIO(content))
        return {
            each.name: _rows(book.get_sheet_by_name(each.name), looks.get(each.name, _Looks()))
            for each in book.sheets_metadata
            if each.typ == calamine.SheetTypeEnum.WorkSheet
            and each.visible == calamine.SheetVisibleEnum.Visible
        }
    except calamine.PasswordError:
        raise BenchbookError("the workbook has a password", "Save a copy without it.") from None
    except _DAMAGE:
        raise BenchbookError(
            "it is no workbook, or a damaged one", "Save it again, as xlsx or CSV."
        ) from None


def _rows(sheet: calamine.CalamineSheet, looks: _Looks) -> list[list[Value]]:
    rows = [list(map(_value, row)) for row in sheet.to_python(skip_empty_area=False)]
    cells = {(y, x): value for y, row in enumerate(rows) for x, value in enumerate(row)}
    for at in looks.percentages:
        if isinstance(share := cells.get(at), float):
            # A fourth decimal shows that the point groups no thousands.
            cells[at] = re.sub(r"(\.[0-9]{3})$", r"\g<1>0", f"{share * 100:.12g}") + "%"
    cells |= looks.errors
    for (top, x), (bottom, _) in sheet.merged_cell_ranges or looks.merged:
        for y in range(top + 1, min(bottom + 1, len(rows))):
            cells[y, x] = cells.get((top, x), "")
    return [[cells[y, x] for x in range(len(row))] for y, row in enumerate(rows)]


def _value(cell: object) -> Value:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float):
        return float(cell)
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".removesuffix(".000000")
    return " ".join(_LONG_DURATION.sub(r"\1:\2:\3", str(cell)).split())


def _looks(content: bytes) -> dict[str, _Looks]:
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        parts = [each for each in package.infolist() if each.filename.endswith((".xml", ".bin"))]
        if sum(each.file_size for each in parts) > MAX_XML_BYTES:
            raise _too_large()
        if "content.xml" in package.namelist():
            tables = fromstring(package.read("content.xml")).findall(".//{*}table")
            return {_attributes(table)["name"]: _ods_looks(table) for table in tables}
        percent_styles = _xlsx_percent_styles(package)
        return {name: _xlsx_looks(sheet, percent_styles) for name, sheet in _xlsx_sheets(package)}


def _xlsx_sheets(package: zipfile.ZipFile) -> Iterator[tuple[str, Element]]:
    links = fromstring(package.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    for sheet in map(
        _attributes, fromstring(package.read("xl/workbook.xml")).findall("*/{*}sheet")
    ):
        target = targets[sheet["id"]]
        part = target[1:] if target.startswith("/") else f"xl/{target}"
        yield sheet["name"], fromstring(package.read(part))


def _xlsx_percent_styles(package: zipfile.ZipFile) -> set[str]:
    if "xl/styles.xml" not in package.namelist():
        return set()
    styles = fromstring(package.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT_FORMATS | {
        each.attrib["numFmtId"]
        for each in styles.findall("{*}numFmts/*")
        if "%" in _LITERAL.sub("", each.attrib["formatCode"])
    }
    of_cells = enumerate(styles.findall("{*}cellXfs/*"))
    return {str(number) for number, style in of_cells if style.get("numFmtId") in formats}


def _xlsx_looks(sheet: Element, percent_styles: set[str]) -> _Looks:
    looks = _Looks()
    height = width = 0
    for cell in sheet.findall("{*}sheetData/*/{*}c"):
        if not len(cell) or not (name := re.fullmatch("([A-Z]+)([0-9]+)", cell.get("r", ""))):
            continue
        column = sum((ord(letter) - 64) * 26**n for n, letter in enumerate(reversed(name[1])))
        height, width = max(height, int(name[2])), max(width, column)
        at = int(name[2]) - 1, column - 1
        saved = cell.findtext("{*}v")
        if cell.get("t") == "e":
            looks.errors[at] = saved or "#N/A"
        elif not saved and cell.get("t") != "str" and (formula := cell.findtext("{*}f")):
            looks.errors[at] = f"={formula}"
        elif cell.get("s") in percent_styles:
            looks.percentages.add(at)
    if height * width > MAX_CELLS:
        raise _too_large()
    return looks


def _ods_looks(table: Element) -> _Looks:
    looks = _Looks()
    top = width = 0
    for row in table.findall(".//{*}table-row"):
        bottom, left = top + int(_attributes(row).get("number-rows-repeated", 1)), 0
        for cell in row:
            said = _attributes(cell)
            right = left + int(said.get("number-columns-repeated", 1))
            if kind := said.get("value-type"):
                if bottom * (width := max(width, right)) > MAX_CELLS:
                    raise _too_large()
                places = [(y, x) for y in range(top, bottom) for x in range(left, right)]
                if kind == "percentage":
                    looks.percentages.update(places)
                elif kind == "error":
                    looks.errors |= dict.fromkeys(places, "".join(cell.itertext()))
                if (span := int(said.get("number-rows-spanned", 1))) > 1:
                    looks.merged.append(((top, left), (top + span - 1, left)))
            left = right
        top = bottom
    return looks


def _attributes(element: Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.attrib.items()}


def _too_large() -> BenchbookError:
    return BenchbookError(
        f"the workbook unpacks to over {MAX_XML_BYTES // 2**20} MiB, "
        f"or a sheet spans over {MAX_CELLS:,} cells",
        "Save the table by itself.",
    )
