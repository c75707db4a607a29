"""Which rows of a table are results, and not its totals, headings or footnotes."""

import math
import re
from collections.abc import Mapping, Sequence
from statistics import fmean, median, pstdev, stdev
from typing import NamedTuple

from benchbook.errors import BenchbookError
from benchbook.numerals import is_numeral
from benchbook.sheets.grids import Grid

REMARKS = re.compile(r"(note|comment|remark)s?")
_TOTAL = r"(?:grand |sub-?)?totals?|totale|gesamt|summe|average|mean|median|mittelwert|moyenne"
# These also name queries and settings.
_FUNCTION = r"sum|avg|min|max|minimum|maximum|overall|all|std\.? ?dev|stdev"
_IS_TOTAL = re.compile(rf"(?:{_TOTAL}):?", re.IGNORECASE)
_IS_FUNCTION = re.compile(rf"(?:{_FUNCTION}):?", re.IGNORECASE)
_MENTIONS_TOTAL = re.compile(rf"\b(?:{_TOTAL}|sum|avg|overall)\b", re.IGNORECASE)
_IS_CENTRE = re.compile(rf"(?:{_TOTAL}|sum|avg|overall)[.:]?", re.IGNORECASE)
_IS_EXTREME = re.compile(r"(?:min|max)(?:imum)?[.:]?", re.IGNORECASE)
_IS_SPREAD = re.compile(
    r"(?:(?:std?|standard)[. _]*(?:dev|deviation|err|error)|std|sd|cv|variance)[.:]?",
    re.IGNORECASE,
)
_IS_STATISTIC = re.compile(
    "|".join(each.pattern for each in (_IS_CENTRE, _IS_EXTREME, _IS_SPREAD)), re.IGNORECASE
)
_CLOSING = re.compile(
    r"(?:%\s*)?(?:ratio|diff(?:erence)?|delta|change|improvement|gain|speed[ -]?up"
    r"|geo(?:metric)?[. ]*mean)\s*(?:[(\[].*[)\]]|%|:)?|(?:sources?|notes?):.*",
    re.IGNORECASE,
)


class ResultRow(NamedTuple):
    line: int
    labels: dict[str, str | None]
    threads: int | None
    values: dict[str, float]
    bounds: dict[str, float]
    """What a result exceeded when it was given up."""


def only_results(
    rows: list[ResultRow],
    names: Mapping[int, list[str]],
    columns: Sequence[str],
    headings: Sequence[int],
) -> tuple[list[ResultRow], list[str]]:
    """The results, and a note on each row left out.

    `names` has each line's cells under `columns`, which are the labels and threads. `headings` are
    the lines of headings that are not among the rows. Merged cells are filled in, in `names`.
    """
    statistics = _statistics(rows, names, columns)
    results: list[ResultRow] = []
    notes = []
    section_start = 0
    for row in rows:
        statistic, proven = statistics.get(row.line, (None, False))
        if not row.values and not row.bounds:
            notes.append(f"line {row.line} holds no result")
        elif proven or _is_total(row, results, section_start, names):
            notes.append(f"line {row.line} sums up the rows above it, and is left out")
            section_start = len(results)
        elif statistic:
            raise _unproven(statistic, row.line)
        else:
            results.append(row)
    if not results:
        raise BenchbookError("the table holds no results", "Add rows below the header.")
    kept = {row.line for row in results}
    body = [row for row in rows if row.line in kept or not row.values]
    named = [names[row.line] for row in body if row.line in kept or any(names[row.line])]
    notes += [
        f"an empty {column} is the one above it, as in merged cells"
        for at, column in enumerate(columns)
        if column != "repeat" and not REMARKS.fullmatch(column) and _fill_down(named, at)
    ]
    _refuse_headings(body, names, headings)
    _refuse_merged_cells(results, names, columns)
    return results, notes


def without_closing_rows(grid: Grid) -> tuple[Grid, list[str]]:
    """Leaves out the ratios, differences and credits below the results, with a note on each."""
    rows, notes = list(grid.rows), list[str]()
    first = [row for row in rows if row.line > grid.header.line][:2]
    if not first or any(_CLOSING.fullmatch(cell) for row in first for cell in row.cells):
        return grid, []
    while _CLOSING.fullmatch(next(filter(None, rows[-1].cells))):
        notes.insert(0, f"line {rows.pop().line} remarks on the rows above it, and is left out")
    return grid._replace(rows=rows), notes


def names_statistic(cell: str) -> bool:
    return bool(_IS_STATISTIC.fullmatch(cell))


def _is_total(
    row: ResultRow, above: list[ResultRow], section_start: int, names: Mapping[int, Sequence[str]]
) -> bool:
    """A total is left out if its figures prove it, and refused if only its name says so."""
    cells = names[row.line]
    filled = [cell for cell in cells if cell]
    unnamed = bool(above) and not filled and all(any(names[each.line]) for each in above)
    named = next((cell for cell in filled if _IS_TOTAL.fullmatch(cell)), None)
    if len(filled) == 1 < len(cells) and _IS_FUNCTION.fullmatch(filled[0]):
        named = filled[0]
    if not (unnamed or named or any(map(_MENTIONS_TOTAL.search, filled))):
        return False
    own = [(at, cell) for at, cell in enumerate(cells) if cell and not _MENTIONS_TOTAL.search(cell)]
    alike = [each for each in above if all(names[each.line][at] == cell for at, cell in own)]
    if any(_sums_up(row, group) for group in (alike, above[section_start:])):
        return True
    if named:
        raise _unproven(named, row.line)
    return False


def _unproven(name: str, line: int) -> BenchbookError:
    return BenchbookError(
        f"the row {name!r} looks like a summary of other rows",
        "Delete it or start it with #; if it is a result, give it another name.",
        line=line,
    )


def _sums_up(row: ResultRow, group: list[ResultRow]) -> bool:
    for metric, value in row.values.items():
        parts = [each.values[metric] for each in group if metric in each.values]
        if len(parts) < 2 or not _is_summary(value, parts):
            return False
    return bool(row.values)


def _is_summary(value: float, parts: list[float]) -> bool:
    summaries = sum(parts), fmean(parts), median(parts)
    return any(math.isclose(value, summary, rel_tol=0.005) for summary in summaries)


def _statistics(
    rows: list[ResultRow], names: Mapping[int, Sequence[str]], columns: Sequence[str]
) -> dict[int, tuple[str, bool]]:
    """Rows named as a statistic among repeats or numbers: the name, and if the figures prove it."""
    found = {}
    for at, column in enumerate(columns):
        cells = {row.line: names[row.line][at] for row in rows if row.values or row.bounds}
        named = {line for line, cell in cells.items() if _IS_STATISTIC.fullmatch(cell)}
        plain = [row for row in rows if cells.get(row.line) and row.line not in named]
        is_repeat = column == "repeat"
        if not (is_repeat or (plain and all(is_numeral(cells[row.line]) for row in plain))):
            continue
        for row in (row for row in rows if row.line in named):
            name = cells[row.line]
            own = [(n, cell) for n, cell in enumerate(names[row.line]) if n != at]
            peers = [each for each in plain if all(names[each.line][n] == c for n, c in own)]
            # `max` may be a setting, and a mean may be all that was kept of its repeats.
            may_be_setting = not is_repeat and _IS_EXTREME.fullmatch(name)
            stands_alone = not peers and _IS_CENTRE.fullmatch(name)
            proven = len(peers) > (not is_repeat) and _is_statistic_of(row, name, peers)
            if proven or not (may_be_setting or stands_alone):
                found[row.line] = name, proven
    return found


def _is_statistic_of(row: ResultRow, name: str, group: list[ResultRow]) -> bool:
    for metric, value in row.values.items():
        parts = [each.values[metric] for each in group if metric in each.values]
        if not parts:
            return False
        if _IS_EXTREME.fullmatch(name):
            follows = value == (min if name.lower().startswith("min") else max)(parts)
        elif _IS_SPREAD.fullmatch(name):
            # A spread is written with few digits.
            spreads = (stdev(parts), pstdev(parts)) if len(parts) > 1 else (0,)
            follows = any(math.isclose(value, each, rel_tol=0.05) for each in spreads)
        else:
            follows = _is_summary(value, parts)
        if not follows:
            return False
    return bool(row.values)


def _fill_down(rows: list[list[str]], at: int) -> bool:
    """Fills a column whose labels stand once above their rows, unless empty may mean none."""
    groups: list[list[list[str]]] = []
    for row in rows:
        head = groups[-1][0] if groups else None
        is_alike = head is not None and head[:at] == row[:at]
        if not row[at] and is_alike:
            groups[-1].append(row)
        elif not row[at] or (head and is_alike and head[at] == row[at]):
            return False
        else:
            groups.append([row])
    if len(groups) == len(rows):
        return False
    is_regular = len(groups) > 1 and all(len(group) > 1 for group in groups)
    # Rows that differ in no other label would become repeats of the one above.
    stay_apart = all(row[at + 1 :] != group[0][at + 1 :] for group in groups for row in group[1:])
    if not ((is_regular and stay_apart) if at else (is_regular or stay_apart)):
        return False
    for head, *below in groups:
        for row in below:
            row[at] = head[at]
    return True


def _refuse_headings(
    rows: list[ResultRow], names: Mapping[int, Sequence[str]], headings: Sequence[int]
) -> None:
    """Rows that only a heading tells apart would pass as repeats."""
    heading = 0
    seen: dict[tuple[str, ...], tuple[int, int]] = {}
    for row in rows:
        cells = tuple(names[row.line])
        heading = max([heading, *(line for line in headings if line < row.line)])
        if not row.values and not row.bounds:
            filled = [cell for cell in cells if cell]
            is_heading = len(filled) == 1 and (cells[0] or not is_numeral(filled[0]))
            heading = row.line if is_heading and cells not in seen else heading
            continue
        line, its_heading = seen.setdefault(cells, (row.line, heading))
        if its_heading != heading:
            raise BenchbookError(
                f"only the heading on line {heading} tells this row from line {line}",
                "Put the headings in a column of their own, or delete them between repeats.",
                line=row.line,
            )


def _refuse_merged_cells(
    rows: list[ResultRow], names: Mapping[int, Sequence[str]], columns: Sequence[str]
) -> None:
    """So would rows whose empty cells stand for different labels above them."""
    for at, column in enumerate(columns):
        # A merged column starts with a label; an optional one need not.
        is_optional = column == "repeat" or REMARKS.fullmatch(column) or not names[rows[0].line][at]
        if at and is_optional:
            continue
        # Numbered repeats vouch for an empty label, but not for a missing thread count.
        ignored = "repeat" if column == "threads" else None
        merged = ""
        seen: dict[tuple[str, ...], tuple[int, str]] = {}
        for row in rows:
            cells = names[row.line]
            merged = cells[at] or merged
            key = tuple(cell for name, cell in zip(columns, cells, strict=True) if name != ignored)
            line, its_merged = seen.setdefault(key, (row.line, merged))
            if its_merged and its_merged != merged:
                raise BenchbookError(
                    f"{column} is empty here and on line {line}, as merged cells leave it",
                    "Repeat the label in every row, or write - where there is none.",
                    line=row.line,
                )
