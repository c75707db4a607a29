"""Tables as spreadsheets save them and people type them: text to a header and rows of cells."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from benchbook.errors import BenchbookError
from benchbook.numerals import Mark, is_numeral
from benchbook.units import parse_amount

HEADER_WITHIN_ROWS = 50
# The comma comes last: it also occurs within the cells of the others' tables.
_DELIMITERS = "\t;|,"
_DECLARED = re.compile(r'\s*"?sep=(.)"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
_RULE = re.compile(r"[|+: ]*[-=]{3}[-=|+: ]*|```\w*")
_RULE_CELL = re.compile(r":?-+:?")
_COMMENT = re.compile(r"#(?!N/A|[A-Z]+(?:/0)?[!?])|//")
_PIPE = re.compile(r"(?<!\\)\|")
_EMPHASIS = re.compile(r"(\*\*|`)(.+)\1")
_BEFORE_AMOUNT = re.compile(r"^\W*(?:[A-Z]{3} )?")

IsHeader = Callable[[list[str]], bool]


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class Sheet(NamedTuple):
    """Every row is as wide as the header. Names may repeat, or be empty."""

    header: Row
    rows: list[Row]
    delimiter: str
    headings: tuple[int, ...] = ()
    """The lines of Markdown headings that start another table with the same header."""

    @property
    def usual_mark(self) -> Mark | None:
        """Where thousands are grouped with points, cells are separated by semicolons or tabs."""
        return "point" if self.delimiter in ",|" else None


def column_name(cell: str) -> str:
    """`Disk util (%)` is disk_util_pct."""
    return re.sub(r"[\W_]+", "_", cell.lower().replace("%", " pct ")).strip("_")


def find_header(text: str, is_header: IsHeader | None = None) -> Row | None:
    """The header, if the start of this text holds a table with one."""
    layout = layout_of(text, is_header)
    return layout[1] if layout else None


def read_sheet(text: str, is_header: IsHeader | None = None) -> Sheet:
    """The table, without the titles, comments and empty rows and columns around it."""
    layout = layout_of(text, is_header)
    if not layout:
        raise BenchbookError(
            "no header row was found" if text.strip() else "the file is empty",
            "Save it as CSV, with the column names above the values.",
        )
    delimiter, header = layout
    return sheet_under(header, rows_of(text, delimiter), delimiter)


def sheet_under(header: Row, rows: Iterable[Row], delimiter: str) -> Sheet:
    body = [row for row in rows if row.line > header.line]
    headings = _headings(body, header) if delimiter == "|" else ()
    # Where every row starts with #, that is how the first column is written.
    body = [row for row in body if not is_comment(row)] or body
    width = len(header.cells)
    rows = [_fitted(row, width, delimiter) for row in body]
    rows = [row for row in rows if row.cells != header.cells]
    used = [at for at in range(width) if header.cells[at] or any(row.cells[at] for row in rows)]
    if len(used) < width:
        header, *rows = (Row(line, [cells[at] for at in used]) for line, cells in [header, *rows])
    return Sheet(header, rows, delimiter, headings)


def layout_of(text: str, is_header: IsHeader | None = None) -> tuple[str, Row] | None:
    """The first delimiter that splits a header and most rows below it."""
    declared = _DECLARED.match(text)
    fallback = None
    for delimiter in declared[1] if declared and declared[1] not in '"\n' else _DELIMITERS:
        rows = _first_rows(text, delimiter)
        if not (header := header_among(rows, is_header)):
            continue
        below = [row for row in rows if row.line > header.line and not is_comment(row)]
        layout = delimiter, header
        split = sum(len(row.cells) > 1 for row in below)
        if len(header.cells) > 1 and 2 * split >= len(below):
            return layout
        if fallback is None or header.filled > fallback[1].filled:
            fallback = layout
    return fallback


def header_among(rows: list[Row], is_header: IsHeader | None = None) -> Row | None:
    """Of the first rows that may be the header, the one with most words."""
    first = rows[:HEADER_WITHIN_ROWS]
    candidates = [row for row in first if is_header is None or is_header(uncommented(row))]
    header = max(candidates, key=lambda row: (not is_comment(row), _words_in(row)), default=None)
    if header and header.filled == 1 and not is_header:
        # Below a title, the headings may be versions or counts. A comma may also split a number.
        below = next((row for row in first if row.filled > 1 and not is_comment(row)), header)
        header = header if below.cells[0][-1:].isdigit() else below
    return Row(header.line, uncommented(header)) if header else None


def is_amount(cell: str) -> bool:
    return parse_amount(_BEFORE_AMOUNT.sub("", cell)) is not None


def _headings(body: list[Row], header: Row) -> tuple[int, ...]:
    return tuple(
        row.line
        for row, below in pairwise(body)
        if row.cells[0].startswith("#") and below.cells == header.cells
    )


def _words_in(row: Row) -> int:
    return row.filled - sum(map(is_numeral, row.cells))


def _first_rows(text: str, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    try:
        rows.extend(islice(rows_of(text, delimiter), HEADER_WITHIN_ROWS))
    except BenchbookError:
        # Told when the table is read, should this be its delimiter.
        return rows
    return rows


def rows_of(text: str, delimiter: str) -> Iterator[Row]:
    """The rows that hold anything."""
    lines = text.split("\n")
    declared = _DECLARED.match(text)
    declared_on = text.count("\n", 0, declared.end()) + 1 if declared else 0
    for row in _piped(lines) if delimiter == "|" else _quoted(lines, delimiter):
        if row.filled and row.line != declared_on and not _RULE.fullmatch(lines[row.line - 1]):
            yield row


def _quoted(lines: list[str], delimiter: str) -> Iterator[Row]:
    # The empty line at the end comes back as an empty row, unless an open quote swallows it.
    reader = csv.reader(
        (f"{line}\n" for line in [*lines, ""]), delimiter=delimiter, skipinitialspace=True
    )
    line = 1
    try:
        for cells in reader:
            if cells and reader.line_num > len(lines):
                raise BenchbookError("a quote is never closed", "Close or remove it.", line=line)
            yield Row(line, [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        raise BenchbookError(
            f"this is not CSV ({error})", "Look for a quote that is never closed.", line=line
        ) from None


def _piped(lines: list[str]) -> Iterator[Row]:
    """Markdown, and what database clients print. Bars at the edges only leave empty columns."""
    for line, text in enumerate(lines, 1):
        cells = [cell.strip().replace(r"\|", "|") for cell in _PIPE.split(text)]
        if not all(_RULE_CELL.fullmatch(cell) for cell in cells if cell):
            yield Row(line, [_plain(cell) for cell in cells])


def _plain(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return cell[1:-1].replace('""', '"')
    emphasised = _EMPHASIS.fullmatch(cell)
    return emphasised[2] if emphasised else cell


def is_comment(row: Row) -> bool:
    return bool(_COMMENT.match(row.cells[0]))


def uncommented(row: Row) -> list[str]:
    """Plotting tools write the header as a comment."""
    return [row.cells[0].lstrip("# "), *row.cells[1:]]


def _fitted(row: Row, width: int, delimiter: str) -> Row:
    if len(row.cells) == width:
        return row
    if any(row.cells[width:]):
        raise BenchbookError(
            f"the row has {len(row.cells)} cells, but the header has {width}",
            f"Put quotes around cells that hold {delimiter!r}, or name every column.",
            line=row.line,
        )
    return Row(row.line, (row.cells + [""] * width)[:width])
