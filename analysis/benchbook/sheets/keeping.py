"""A table as the store keeps it: as text, and without its secrets."""

import csv
import io
import json
from collections.abc import Callable

from benchbook.errors import BenchbookError
from benchbook.readers import spreadsheet
from benchbook.readers.lines import decode
from benchbook.readers.spreadsheet import Row
from benchbook.sheets.grids import Grid, as_json, cell_text, errors_in, grids_of

Hide = Callable[[str, str], str]


def kept_text(content: bytes, name: str, hide: Hide) -> bytes:
    """The file with every cell passed through `hide(heading, cell)`.

    Lines keep their numbers, and text in which nothing is hidden keeps its bytes.
    """
    with errors_in(name):
        if workbook := as_json(content):
            return _hidden_workbook(workbook, hide)
    text = decode(content)
    lines = [hide("", line) for line in text.split("\n")]
    for grid in _grids(content):
        _hide_in_rows(grid, text.split("\n"), lines, hide)
    hidden = "\n".join(lines)
    return content if hidden == text else hidden.encode()


def _grids(content: bytes) -> list[Grid]:
    """What is wrong with a table is told when it is read."""
    try:
        return grids_of(content, lambda cells: False)
    except BenchbookError:
        return []


def _hidden_workbook(kept: bytes, hide: Hide) -> bytes:
    book = json.loads(kept)
    headers = {grid.sheet: grid.header for grid in _grids(kept)}
    sheets = {}
    for name, rows in book["sheets"].items():
        header = headers.get(name, Row(len(rows), []))
        for line, row in enumerate(rows, 1):
            for at, value in enumerate(row):
                cell = cell_text(value)
                hidden = hide(header.cells[at] if line > header.line else "", cell) if cell else ""
                row[at] = value if hidden == cell else hidden
        sheets[hide("", name)] = rows
    return json.dumps(book | {"sheets": sheets}).encode()


def _hide_in_rows(grid: Grid, written: list[str], lines: list[str], hide: Hide) -> None:
    """Puts the table's own rows into `lines`: as they were written, or anew if a cell changes."""
    headings = grid.header.cells
    for row in grid.rows:
        if row.line <= grid.header.line or spreadsheet.is_comment(row):
            continue
        height = 1 + sum(cell.count("\n") for cell in row.cells)
        span = slice(row.line - 1, row.line - 1 + height)
        cells = [
            hide(headings[at] if at < len(headings) else "", cell)
            for at, cell in enumerate(row.cells)
        ]
        if cells == row.cells:
            lines[span] = written[span]
        else:
            lines[span] = [*_joined(cells, grid.delimiter).split("\n"), *[""] * height][:height]


def _joined(cells: list[str], delimiter: str) -> str:
    if delimiter == " ":
        return "  ".join(cell or "-" for cell in cells)
    if delimiter == "|":
        return "|".join(cell.replace("|", r"\|") for cell in cells)
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerow(cells)
    return text.getvalue().removesuffix("\n")
