"""A file's cells, whether it is a workbook, delimited text or a paste aligned with spaces."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import NamedTuple

from benchbook.errors import BenchbookError
from benchbook.numerals import Exact
from benchbook.readers import spreadsheet
from benchbook.readers.lines import decode
from benchbook.readers.spreadsheet import IsHeader, Row
from benchbook.sheets import workbooks

# Workbooks are kept as JSON, which tells numbers from text.
_KEPT_WORKBOOK = b'{"sheets": '
_WEB_PAGE = re.compile(r"\s*<(?:!doctype|html|table|\?xml)", re.IGNORECASE)
_GAPS = (re.compile(r"\s{2,}"), re.compile(r"\s+"))


class Grid(NamedTuple):
    """The rows that hold anything, and the likeliest header among them."""

    rows: list[Row]
    header: Row
    delimiter: str
    sheet: str | None = None
    hides_formats: bool = False
    """A number that is shown as 93% comes as 0.93."""


@contextmanager
def errors_in(place: str) -> Iterator[None]:
    """Errors raised meanwhile name this place, unless they name one already."""
    try:
        yield
    except BenchbookError as error:
        error.path = error.path or place
        raise


def grids_of(content: bytes, is_header: IsHeader) -> list[Grid]:
    """One for each sheet. Where no row passes as the header, the one with most words is taken."""
    kept = as_json(content)
    grids = list(_of_workbook(kept, is_header) if kept else _of_text(_text(content), is_header))
    if not grids:
        raise BenchbookError("the file is empty", "Put the column names above the values.")
    return grids


def as_json(content: bytes) -> bytes | None:
    """A workbook's cells; None for any other file."""
    if content.startswith(_KEPT_WORKBOOK):
        return content
    if not content.startswith((workbooks.ZIP, workbooks.XLS)):
        return None
    book = {"sheets": workbooks.read_workbook(content), "xls": content.startswith(workbooks.XLS)}
    return json.dumps(book).encode()


def _of_workbook(kept: bytes, is_header: IsHeader) -> Iterator[Grid]:
    book = json.loads(kept)
    for name, values in book["sheets"].items():
        rows = [Row(line, list(map(cell_text, row))) for line, row in enumerate(values, 1)]
        rows = [row for row in rows if row.filled]
        if header := spreadsheet.header_among(rows, is_header) or spreadsheet.header_among(rows):
            yield Grid(rows, header, ",", name, book["xls"])


def cell_text(value: str | float) -> str:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    return Exact(f"{value:.15g}")


def _text(content: bytes) -> str:
    text = unicodedata.normalize("NFC", decode(content))
    if "\0" in text or _WEB_PAGE.match(text):
        what = "not text" if "\0" in text else "a web page or XML"
        raise BenchbookError(f"this is {what}", "Save the table as CSV or xlsx.")
    return text


def _of_text(text: str, is_header: IsHeader) -> Iterator[Grid]:
    layout = spreadsheet.layout_of(text, is_header)
    if not layout or len(layout[1].cells) == 1:
        # A lone word may be the title of a table whose header has several.
        likeliest = spreadsheet.layout_of(text)
        if not layout or (likeliest and likeliest[1].filled > 1):
            layout = likeliest
    if not layout:
        return
    delimiter, header = layout
    is_unsplit = len(header.cells) == 1 and not is_header(header.cells)
    if is_unsplit and (aligned := _aligned(text, is_header)):
        yield aligned
    else:
        yield Grid(list(spreadsheet.rows_of(text, delimiter)), header, delimiter)


def _aligned(text: str, is_header: IsHeader) -> Grid | None:
    """Columns are clear if the cells of the header and every row of figures line up or count up."""
    lines = [Row(line, [" ".join(cells)]) for line, cells in spreadsheet.rows_of(text, "\t")]
    unclear = None
    for gap in _GAPS:
        rows = [Row(line, gap.split(cells[0])) for line, cells in lines]
        figures = [row for row in rows if _has_figures(row) and not spreadsheet.is_comment(row)]
        above = [
            Row(row.line, gap.split(line.cells[0].lstrip("# ")))
            for row, line, below in zip(rows, lines, rows[1:], strict=False)
            if not _has_figures(row) and _has_figures(below)
        ]
        named = [row for row in above if is_header(row.cells)]
        for header in (named or above)[:1]:
            body = [row for row in figures if row.line > header.line]
            odd = [row for row in body if len(row.cells) != len(header.cells)]
            fitting = [row for row in rows if len(row.cells) == len(header.cells)]
            if odd and gap is _GAPS[0] and (placed := _by_position(text, [header, *body])):
                header, fitting, odd = placed[0], placed, []
            if not odd:
                kept = {row.line: row for row in fitting}
                return Grid([kept.get(row.line, row) for row in lines], header, " ")
            unclear = odd[0] if named else unclear
    if unclear:
        raise BenchbookError(
            "the spaces do not show which cell is in which column",
            "Put two or more between cells, and - in an empty one; or save it as CSV.",
            line=unclear.line,
        )
    return None


def _by_position(text: str, rows: list[Row]) -> list[Row] | None:
    """The rows with their empty cells, if each cell stands under one heading or left of all."""
    written = text.split("\n")
    lines = [written[row.line - 1].replace("\xa0", " ") for row in rows]
    columns = zip_longest(*lines, fillvalue=" ")
    ink = "".join(" " if "".join(column).isspace() else "x" for column in columns)
    spans = [slice(*found.span()) for found in re.finditer("x+(?: x+)*", ink)]
    placed = [
        Row(row.line, [line[span].strip() for span in spans])
        for row, line in zip(rows, lines, strict=True)
    ]
    is_whole = all(
        list(filter(None, new.cells)) == old.cells for new, old in zip(placed, rows, strict=True)
    )
    is_used = all(any(row.cells[at] for row in placed[1:]) for at in range(len(spans)))
    return placed if is_whole and is_used and all(placed[0].cells[1:]) else None


def _has_figures(row: Row) -> bool:
    return len(row.cells) > 1 and any(map(spreadsheet.is_amount, row.cells))
