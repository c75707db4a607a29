"""The table in a grid of cells: its header, of one row or two, its units and its rows."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, zip_longest
from typing import NamedTuple

from benchbook import units
from benchbook.errors import BenchbookError
from benchbook.numerals import Mark
from benchbook.readers import spreadsheet
from benchbook.readers.spreadsheet import IsHeader, Row, column_name, is_amount, is_comment
from benchbook.sheets.grids import Grid


class Table(NamedTuple):
    """Every row is as wide as the header."""

    header: Row
    rows: list[Row]
    units: list[str]
    """What a row under the header says of each column."""
    titles: list[str]
    """The text above the header, the nearest first, and then the sheet's name."""
    sections: tuple[int, ...]
    """The lines of Markdown headings that start another table with the same header."""
    usual_mark: Mark | None

    def column(self, at: int) -> list[str]:
        return [row.cells[at] for row in self.rows]


def table_of(grid: Grid, is_header: IsHeader) -> Table:
    above = [row for row in grid.rows if row.line < grid.header.line]
    below = [row for row in grid.rows if row.line > grid.header.line]
    titles = [cell for row in reversed(above) for cell in row.cells if cell]
    header = grid.header
    if below and _is_lower_half(below[0], header):
        header = _joined(header, below.pop(0), everywhere=True)
    elif above and above[-1].line == header.line - 1 and _lacks_upper_half(header, above[-1]):
        header = _joined(above.pop(), header, everywhere=False)
    unit_line = below[0].line if len(below) > 1 and _is_units(*below[:2]) else None
    others = [row for row in above + below if row.line != unit_line]
    _refuse_other_headers(sorted([header, *others]), header, is_header)

    sheet = spreadsheet.sheet_under(header, below, grid.delimiter)
    rows = [row for row in sheet.rows if row.line != unit_line]
    said = next((row.cells for row in sheet.rows if row.line == unit_line), [])
    return Table(
        sheet.header,
        rows,
        [_unit(cell) for _, cell in zip_longest(sheet.header.cells, said, fillvalue="")],
        titles + ([grid.sheet] if grid.sheet else []),
        sheet.headings,
        sheet.usual_mark,
    )


def named_columns(table: Table) -> dict[str, int]:
    """The position of each column by its name. One that only numbers the rows needs no name."""
    columns: dict[str, int] = {}
    for at, heading in enumerate(table.header.cells):
        name = column_name(heading)
        cells = [cell for cell in table.column(at) if cell]
        counts = ([str(n) for n in range(start, start + len(cells))] for start in (0, 1))
        if not name and cells in counts:
            continue
        if not name and at:
            raise BenchbookError(
                f"the column that holds {cells[0]!r} has no name",
                "Name it, or delete it.",
                line=table.header.line,
            )
        if name in columns:
            raise BenchbookError(
                f"two columns are named {name!r}",
                "Rename one, or give each of two tables a file or sheet of its own.",
                line=table.header.line,
            )
        # The corner of a table is often left empty.
        columns[name or "case"] = at
    return columns


def _is_lower_half(row: Row, header: Row) -> bool:
    """It names the columns that a merged heading spans."""
    pairs = list(zip_longest(header.cells, row.cells, fillvalue=""))
    first = next((at for at, (upper, _) in enumerate(pairs) if upper), 0)
    fills_gap = any(lower and not upper for upper, lower in pairs[first:])
    return fills_gap and not any(map(is_amount, row.cells))


def _lacks_upper_half(header: Row, above: Row) -> bool:
    """Tables side by side repeat their first heading too, and are no one table."""
    counts = Counter(cell for cell in header.cells if cell)
    pairs = zip(above.cells, header.cells, strict=False)
    names_gap = above.filled > 1 and any(upper and not lower for upper, lower in pairs)
    repeated = [cell for cell, count in counts.items() if count > 1]
    return names_gap or bool(repeated and "threads" not in map(column_name, repeated))


def _joined(upper: Row, lower: Row, *, everywhere: bool) -> Row:
    """Unless `everywhere`, a lower heading that is unique stays as it is."""
    pairs = list(zip_longest(upper.cells, lower.cells, fillvalue=""))
    uppers = [own for own, _ in pairs]
    spread: Iterator[str] = accumulate(uppers, lambda left, own: own or left)
    cells = []
    for (own, name), group in zip(pairs, spread, strict=True):
        is_joined = name != own and (everywhere or lower.cells.count(name) > 1)
        cells.append(own if not name else f"{group} {name}".strip() if is_joined else name)
    return Row(lower.line, cells)


def _is_units(row: Row, first: Row) -> bool:
    """It has no figure, a unit above a figure, and no label above a label."""
    pairs = [(_unit(cell), below) for cell, below in zip(row.cells, first.cells, strict=False)]
    if any(is_amount(cell) and not cell.startswith("/") for cell, _ in pairs):
        return False
    has_unit = any(cell and units.unit_of(cell) and is_amount(below) for cell, below in pairs)
    labels = [cell for cell, below in pairs if cell and below and not is_amount(below)]
    return has_unit and all(column_name(cell) in ("unit", "units", "name") for cell in labels)


def _unit(cell: str) -> str:
    text = cell.strip("()[] ").removeprefix("in ")
    return "" if text in ("-", "#", "count") else text[1:] if text.startswith("1/") else text


def _refuse_other_headers(rows: list[Row], header: Row, is_header: IsHeader) -> None:
    """The rows under another header would be dropped as titles, or read in the wrong columns."""
    corner = header.cells[0]
    other = None
    for row in rows:
        cells = spreadsheet.uncommented(row)
        is_below = row.line > header.line
        if is_below and is_comment(row):
            continue
        may_head = row is header or is_header(cells) or (is_below and corner and cells[0] == corner)
        if may_head and (row is header or not any(map(is_amount, cells))):
            is_same = "\t".join(cells).rstrip() == "\t".join(header.cells).rstrip()
            is_heading = is_below and row.filled == 1
            other = None if is_same or is_heading else row
        elif other and not is_comment(row):
            named = (cell for name, cell in zip(other.cells, cells, strict=False) if name)
            if any(map(is_amount, named)):
                first, second = sorted((other.line, header.line))
                raise BenchbookError(
                    f"this header differs from the one on line {first}",
                    "Put all rows under one header, or each table in a file of its own.",
                    line=second,
                )
