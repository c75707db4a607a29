"""Results that are kept in a table: a row per result, with its labels and metrics."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product, zip_longest
from pathlib import PurePosixPath

from benchbook import units
from benchbook.config import Manifest
from benchbook.config.model import Measurements
from benchbook.errors import BenchbookError, listed, suggest
from benchbook.numerals import Exact, Mark, settle_mark
from benchbook.readers.spreadsheet import Row, column_name, is_amount, is_comment
from benchbook.sheets import cells, headings, labels
from benchbook.sheets.cells import NO_NUMBER, Cell
from benchbook.sheets.grids import Grid, errors_in, grids_of
from benchbook.sheets.headings import STANDARD_METRICS, Better
from benchbook.sheets.metrics import MetricColumn, metric_columns
from benchbook.sheets.rows import ResultRow, only_results, without_closing_rows
from benchbook.sheets.summaries import summaries_among
from benchbook.sheets.tables import Table, named_columns, table_of


@dataclass(frozen=True)
class Metric:
    better: Better
    unit: str | None


@dataclass(frozen=True)
class Results:
    """One table: a file, or a sheet of a workbook."""

    entry: Measurements
    place: str
    metrics: dict[str, Metric]
    rows: list[ResultRow]
    notes: list[str] = field(default_factory=list)
    """On the rows that are no results."""
    assumptions: list[str] = field(default_factory=list)
    """How it was read, where another reading would give other answers."""
    failures: list[str] = field(default_factory=list)
    """The cells that hold an error or a word in place of a result."""
    is_dated: bool = False
    """The rows' `repeat` is a date."""


class NoResultsError(BenchbookError):
    """No heading names a result."""


def read_results(content: bytes, entry: Measurements, study: Manifest) -> list[Results]:
    """The table in a file, or in each sheet that has one."""
    is_header = partial(_is_header, entry)
    found: list[tuple[Grid, Results]] = []
    unfit: dict[str | None, BenchbookError] = {}
    with errors_in(entry.file):
        grids = _chosen(grids_of(content, is_header), entry)
        for grid in grids:
            place = (
                f"{entry.file}, sheet {grid.sheet}" if entry.sheet or len(grids) > 1 else entry.file
            )
            try:
                with errors_in(place):
                    found.append((grid, _results(grid, place, entry, study)))
            except BenchbookError as error:
                # Notes, charts and settings have sheets too.
                if _holds_results(grid, entry) and not isinstance(error, NoResultsError):
                    raise
                unfit[grid.sheet] = NoResultsError(
                    error.cause, error.remedy, path=error.path, line=error.line
                )
        if not found:
            raise next(iter(unfit.values()))
        _require_values(entry, found)
    sheets = without_summaries({grid.sheet or "": results for grid, results in found})
    tables = list(sheets.values())
    tables[0].assumptions.extend(
        f"The sheet {name} is left out: {error.cause}." for name, error in unfit.items()
    )
    return told_apart(tables, list(sheets), "sheet", study)


def without_summaries(tables: dict[str, Results]) -> dict[str, Results]:
    """The tables by name, less those that would count the others' results again."""
    summaries = summaries_among({name: each.rows for name, each in tables.items()})
    summaries = [name for name in summaries if not tables[name].failures]
    kept = {name: each for name, each in tables.items() if name not in summaries}
    for name in summaries:
        note = f"{tables[name].place} only sums up the other tables, and is left out."
        next(iter(kept.values())).assumptions.append(note)
    return kept


def _holds_results(grid: Grid, entry: Measurements) -> bool:
    header = upright(grid, entry).header
    is_named = _is_header(entry, header.cells) or any(map(headings.better_of, header.cells))
    has_figures = any(is_amount(cell) for row in grid.rows for cell in row.cells)
    return is_named and has_figures and header.filled > 1


def told_apart(
    tables: list[Results], names: Sequence[str], label: str, study: Manifest
) -> list[Results]:
    """The tables with their names as a label, if their rows would otherwise pass as repeats."""
    names_of = defaultdict(set)
    for table, name in zip(tables, names, strict=True):
        for row in table.rows:
            own = {
                (key, labels.spelling(text))
                for key, text in row.labels.items()
                if text and key != "repeat"
            }
            for metric in row.values | row.bounds:
                names_of[frozenset(own), row.threads, metric].add(name)
    taken = {name for table in tables for row in table.rows for name in row.labels}
    taken |= {"threads" for table in tables for row in table.rows if row.threads}
    taken |= {*study.labels, *(name for table in tables for name in table.entry.labels)}
    chosen = labels.label_for(names, label, taken, study)
    if chosen not in labels.named_in(study) and all(len(each) == 1 for each in names_of.values()):
        return tables
    return [
        replace(table, rows=[_labelled(row, chosen, name) for row in table.rows])
        for table, name in zip(tables, names, strict=True)
    ]


def _is_header(entry: Measurements, row: list[str]) -> bool:
    wanted = {column_name(metric) for metric in entry.values or STANDARD_METRICS}
    return _lists_threads(row) or any(
        wanted & {column_name(cell), headings.name_without_unit(cell)} for cell in row
    )


def _lists_threads(row: list[str]) -> bool:
    name, *counts = [cell for cell in row if cell] or [""]
    return _names_threads(name) and len(counts) > 1 and all(map(str.isdigit, counts))


def _names_threads(corner: str) -> bool:
    """A corner such as `engine / threads` names the side, and then the top."""
    return headings.counts_threads(re.split(r"[/\\]", corner)[-1])


def _chosen(grids: list[Grid], entry: Measurements) -> list[Grid]:
    if not entry.sheet:
        return grids
    if named := [grid for grid in grids if (grid.sheet or "").lower() == entry.sheet.lower()]:
        return named
    sheets = [grid.sheet for grid in grids if grid.sheet]
    raise BenchbookError(f"no sheet {entry.sheet!r} holds a table", suggest(entry.sheet, sheets))


def upright(grid: Grid, entry: Measurements) -> Grid:
    """A table with its metrics down the side, or its threads across, is turned.

    Its columns then count as lines.
    """
    rows = [row for row in grid.rows if row.filled > 1 and not is_comment(row)]
    if len(rows) < 2:
        return grid
    turned = [list(column) for column in zip_longest(*(row.cells for row in rows), fillvalue="")]
    side, *columns = (column for column in turned if any(column))
    named = [cell for cell in side[1:] if _is_header(entry, [cell]) or headings.better_of(cell)]
    lists_metrics = len(set(named)) == len(named) and 2 * len(named) >= len(side) - 1
    is_headed = _is_header(entry, rows[0].cells) or any(map(headings.better_of, rows[0].cells))
    titles = [row for row in grid.rows if row.line < rows[0].line]
    words = [word for row in titles for cell in row.cells for word in cell.split()]
    top = [cell for cell in rows[0].cells[1:] if cell]
    lists_threads = _lists_threads(rows[0].cells) or any(_lists_threads([w, *top]) for w in words)
    if not lists_threads and (is_headed or not lists_metrics):
        return grid
    corner = "threads" if lists_threads or _names_threads(side[0]) else "system"
    header = Row(rows[0].line, [corner, *side[1:]])
    titles += [Row(0, [side[0]])] if lists_threads else []
    body = [Row(line, column) for line, column in enumerate(columns, header.line + 1)]
    return grid._replace(rows=[*titles, header, *body], header=header)


def _without_aside(grid: Grid, entry: Measurements, study: Manifest) -> tuple[Grid, list[str]]:
    """Cuts off what stands beyond an empty column, if it names no result and skips rows."""
    rows = [row for row in grid.rows if row.line >= grid.header.line and not is_comment(row)]
    is_used = list(map(any, zip_longest(*(row.cells for row in rows), fillvalue="")))
    wanted = {*map(column_name, entry.values), *labels.named_in(study), "threads"}
    for gap in (at for at, used in enumerate(is_used) if not used and sum(is_used[:at]) > 1):
        beyond = [cell for row in rows for cell in row.cells[gap:] if cell]
        is_meant = any(
            column_name(cell) in wanted or headings.better_of(cell) or headings.names_system(cell)
            for cell in grid.header.cells[gap:]
        )
        skips_rows = any(any(row.cells[:gap]) != any(row.cells[gap:]) for row in rows)
        if beyond and skips_rows and not is_meant:
            header, *cut = (Row(line, row[:gap]) for line, row in [grid.header, *grid.rows])
            note = f"the cells from {beyond[0]!r} on stand beside the table, and are left out"
            return grid._replace(rows=[row for row in cut if row.filled], header=header), [note]
    return grid, []


def _without_title_in_corner(table: Table) -> Table:
    """`TPS` above a column of names says what the other columns hold."""
    corner, *others = table.header.cells
    is_named = any(map(headings.better_of, others))
    if is_named or not headings.better_of(corner) or len(others) < 2:
        return table
    if cells.may_be_results(table.column(0)):
        return table
    return table._replace(
        header=Row(table.header.line, ["", *others]), titles=[corner, *table.titles]
    )


def _with_threads(table: Table, study: Manifest) -> Table:
    """Where no column is named `threads`, the first that counts them by another name is it."""
    names = list(map(column_name, table.header.cells))
    for at, name in enumerate([] if "threads" in names else names):
        counts = [cell for cell in table.column(at) if is_amount(cell)]
        are_counts = counts and all(cell.isdecimal() and int(cell) for cell in counts)
        if are_counts and headings.counts_threads(name) and name not in labels.named_in(study):
            written = table.header.cells
            header = Row(table.header.line, [*written[:at], "threads", *written[at + 1 :]])
            return table._replace(header=header)
    return table


def _require_values(entry: Measurements, found: list[tuple[Grid, Results]]) -> None:
    grids = [upright(grid, entry) for grid, _ in found]
    written = [cell for grid in grids for cell in grid.header.cells]
    known = [*written, *(metric for _, results in found for metric in results.metrics)]
    names = {name(cell) for cell in known for name in (column_name, headings.name_without_unit)}
    for metric in entry.values:
        if column_name(metric) not in names:
            raise _absent(metric, written, grids[0].header.line)


def _absent(metric: str, written: list[str], line: int) -> BenchbookError:
    return NoResultsError(
        f"there is no column {metric!r}, which `values` names",
        suggest(column_name(metric), filter(None, map(column_name, written))),
        line=line,
    )


def _results(grid: Grid, place: str, entry: Measurements, study: Manifest) -> Results:
    grid, closing = without_closing_rows(grid)
    grid, asides = _without_aside(upright(grid, entry), entry, study)
    table = _without_title_in_corner(table_of(grid, partial(_is_header, entry)))
    table = _with_threads(table, study)
    table.titles.append(PurePosixPath(entry.file).stem)
    columns = named_columns(table)
    table = table._replace(header=Row(table.header.line, headings.spelled_out(table.header.cells)))
    measured = metric_columns(table, columns, entry, study)
    if not measured and entry.values:
        raise _absent(next(iter(entry.values)), list(columns), table.header.line)
    if not measured:
        raise NoResultsError(
            f"none of the columns ({listed(columns, 8)}) is {listed(STANDARD_METRICS, 4)}",
            "Name the results under `values` in study.yml, as in `values: {elapsed: lower}`; "
            "`benchbook init` drafts it.",
            line=table.header.line,
        )
    filled = {
        each: cells.metric_cells(table.rows, each.at, each.metric, each.unit) for each in measured
    }
    numerals = sorted((cell.line, cell.amount.numeral) for each in filled.values() for cell in each)
    mark = settle_mark(numerals, study.decimal, table.usual_mark)
    metrics, rows = _read_metrics(table, filled, mark, hides_formats=grid.hides_formats)

    taken = [each.at for each in measured]
    others = {name: table.column(at) for name, at in columns.items() if at not in taken}
    later = {name for name in others if columns[name] > min(taken)}
    left_out = labels.left_out(others, later, study)
    kept = [name for name in others if name not in left_out]
    repeats = labels.repeat_columns({name: others[name] for name in kept}, study)
    names = {line: [written[columns[name]] for name in kept] for line, written in table.rows}
    roles = ["repeat" if name in repeats else name for name in kept]
    rows, notes = only_results(rows, names, roles, table.sections)
    for at, name in enumerate(kept):
        texts = {row.line: names[row.line][at] for row in rows}
        rows = _with_label(rows, roles[at], texts, mark, table.usual_mark, is_raw=name in repeats)
    assumptions = [f"{name} is no label: {why}." for name, why in left_out.items()]
    # Without `compare`, dates may yet keep apart the rows that plainly disagree.
    is_dated = not study.compare and any(labels.are_dates(name, others[name]) for name in repeats)
    if repeats and not is_dated:
        assumptions.append(f"{listed(repeats)} tells repeats apart, not configurations.")
    if measured[0].system:
        rows = list(_by_system(rows, measured, entry.across, roles, study))
    failures = _failures(table, measured) + _empty_sides(table, columns, measured, study)
    return Results(
        entry, place, metrics, rows, notes + closing + asides, assumptions, failures, is_dated
    )


def _read_metrics(
    table: Table, filled: dict[MetricColumn, list[Cell]], mark: Mark | None, *, hides_formats: bool
) -> tuple[dict[str, Metric], list[ResultRow]]:
    """The columns of one metric get one unit, but the rows still have a value for each column."""
    rows = {row.line: ResultRow(row.line, {}, None, {}, {}) for row in table.rows}
    metrics = {}
    for metric in dict.fromkeys(each.metric for each in filled):
        columns = [each for each in filled if each.metric == metric]
        placed = [(column, cell) for column in columns for cell in filled[column]]
        written = [cell for _, cell in placed]
        unit, numbers = cells.converted(metric, columns[0].heading, written, mark)
        metrics[metric] = Metric(columns[0].better, unit.text if unit else None)
        for (column, cell), number in zip(placed, numbers, strict=True):
            _check_range(column, cell, number)
            row = rows[cell.line]
            (row.bounds if cell.is_bound else row.values)[column.key] = number
        may_be_shares = written and all(isinstance(cell.text, Exact) for cell in written)
        if hides_formats and unit == units.PERCENT and may_be_shares and 0 < max(numbers) <= 1:
            raise BenchbookError(
                f"{written[0].text} under {metric} may be shown as a percentage, "
                "which an xls file does not tell",
                "Save it as xlsx or CSV.",
                line=written[0].line,
            )
    return metrics, list(rows.values())


def _check_range(column: MetricColumn, cell: Cell, number: float) -> None:
    if not math.isfinite(number) or (number < 0 and column_name(column.metric) in STANDARD_METRICS):
        raise BenchbookError(
            f"{cell.text!r} is not a possible {column.metric}",
            "Correct it, or leave the cell empty.",
            line=cell.line,
        )
    if cell.is_bound and column.better == "higher":
        raise BenchbookError(
            f"{cell.text!r} means that it did not finish, but a higher {column.metric} is better",
            "Write the number alone, or leave the cell empty.",
            line=cell.line,
        )


def _failures(table: Table, measured: list[MetricColumn]) -> list[str]:
    return [
        f"{row.cells[each.at]!r} under {table.header.cells[each.at]} on line {row.line}"
        for row in table.rows
        for each in measured
        if cells.is_failure(row.cells[each.at]) and not cells.is_footnote(row, table.rows)
    ]


def _empty_sides(
    table: Table, columns: dict[str, int], measured: list[MetricColumn], study: Manifest
) -> list[str]:
    """A side whose cells are all empty would vanish, and the others pass the check without it."""
    named = [
        (each.system, cell.lower() not in NO_NUMBER)
        for each in measured
        for cell in table.column(each.at)
        if each.system
    ]
    for at in (columns[each.by] for each in study.compare if each.by in columns):
        named += [
            (row.cells[at], any(row.cells[each.at].lower() not in NO_NUMBER for each in measured))
            for row in table.rows
            # A cell alone in a wider table is a heading or a footnote.
            if row.filled > 1 or (len(row.cells) == 2 and len(row.cells[at].split()) == 1)
        ]
    present = {labels.spelling(name) for name, has_result in named if has_result}
    absent = [name for name, _ in named if name and labels.spelling(name) not in present]
    return [f"only empty cells for {name}" for name in dict.fromkeys(absent)]


def _with_label(
    rows: list[ResultRow],
    name: str,
    texts: dict[int, str],
    mark: Mark | None,
    usual: Mark | None,
    *,
    is_raw: bool,
) -> list[ResultRow]:
    values = texts if is_raw or name == "threads" else labels.label_values(name, texts, mark, usual)
    return [_labelled(row, name, values.get(row.line)) for row in rows]


def _labelled(row: ResultRow, name: str, value: str | None) -> ResultRow:
    if name == "threads":
        return row._replace(threads=labels.thread_count(value or "", row.line))
    # Several columns may tell repeats apart.
    value = " ".join(filter(None, [row.labels.get(name), value]))
    return row._replace(labels=row.labels | {name: value or None})


def _by_system(
    rows: list[ResultRow],
    measured: list[MetricColumn],
    across: str | None,
    taken: list[str],
    study: Manifest,
) -> Iterator[ResultRow]:
    systems = list(dict.fromkeys(each.system or "" for each in measured))
    label = across or labels.label_for(systems, "system", taken, study)
    if label in taken:
        raise BenchbookError(f"`across` names {label!r}, which is a column", "Give another name.")
    for system, row in product(systems, rows):
        own = {each.key: each.metric for each in measured if each.system == system}
        values = {own[key]: value for key, value in row.values.items() if key in own}
        bounds = {own[key]: value for key, value in row.bounds.items() if key in own}
        if values or bounds:
            yield _labelled(row._replace(values=values, bounds=bounds), label, system)
