"""Results that are kept in a table: a row per result, with columns of labels and of metrics."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from benchbook import units
from benchbook.errors import BenchbookError, listed, suggest
from benchbook.numerals import Mark, is_numeral, plain_numeral, settle_mark
from benchbook.readers.spreadsheet import Row, Sheet, column_name, named_columns, open_sheet
from benchbook.sheets.cells import (
    NO_LABEL,
    NO_NUMBER,
    Cell,
    converted,
    metric_cells,
    name_without_unit,
    spelled_out,
)
from benchbook.sheets.rows import REMARKS, ResultRow, only_results

Better = Literal["higher", "lower"]

DEFAULT_METRICS: dict[str, Better] = {
    "tps": "higher",
    "qps": "higher",
    "latency_avg_ms": "lower",
    "latency_percentile_ms": "lower",
    "disk_util_pct": "lower",
    "disk_queue": "lower",
    "disk_read_await_ms": "lower",
}
_THREADS = re.compile(r"([1-9][0-9]{0,2}(?:[,.'\s][0-9]{3})?|0*[1-9][0-9]{0,6})(?:[.,]0{1,2})?")


@dataclass(frozen=True)
class Metric:
    better: Better
    unit: str | None


@dataclass(frozen=True)
class Results:
    metrics: dict[str, Metric]
    rows: list[ResultRow]
    notes: list[str]
    """What was left out, or looks like a slip."""


def read_results(
    content: bytes, name: str, values: Mapping[str, Better], decimal: Mark | None = None
) -> Results:
    """The table's rows. `values` names the metric columns; the others are labels."""
    wanted = {column_name(metric) for metric in values or DEFAULT_METRICS}

    def is_header(cells: list[str]) -> bool:
        return any(wanted & {column_name(cell), name_without_unit(cell)} for cell in cells)

    with open_sheet(content, name, is_header) as sheet:
        return _results(sheet, values, decimal)


def _results(sheet: Sheet, values: Mapping[str, Better], decimal: Mark | None) -> Results:
    columns = named_columns(sheet)
    header = Row(sheet.header.line, spelled_out(sheet.header.cells))
    metric_columns = _metric_columns(header, columns, values)
    cells = {metric: metric_cells(sheet.rows, at, metric) for metric, at in metric_columns.items()}
    numerals = sorted((cell.line, cell.amount.numeral) for each in cells.values() for cell in each)
    mark = settle_mark(numerals, decimal, sheet.usual_mark)
    rows = {row.line: ResultRow(row.line, {}, None, {}, {}) for row in sheet.rows}
    metrics = {}
    for metric, at in metric_columns.items():
        better = (values or DEFAULT_METRICS)[metric]
        unit, numbers = converted(metric, header.cells[at], cells[metric], mark)
        metrics[metric] = Metric(better, unit.text if unit else None)
        for cell, number in zip(cells[metric], numbers, strict=True):
            _check_range(metric, better, cell, number)
            (rows[cell.line].bounds if cell.is_bound else rows[cell.line].values)[metric] = number
    others = {name: at for name, at in columns.items() if at not in metric_columns.values()}
    label_columns = _without_remarks(others, sheet.rows)
    names = {row.line: [row.cells[at] for at in label_columns.values()] for row in sheet.rows}
    results, notes = only_results(list(rows.values()), names, list(label_columns), sheet.headings)
    for at, name in enumerate(label_columns):
        texts = {row.line: names[row.line][at] for row in results}
        if name == "threads":
            results = [row._replace(threads=_threads(texts[row.line], row.line)) for row in results]
            continue
        labels = _labels(texts, mark, sheet.usual_mark)
        for row in results:
            row.labels[name] = labels.get(row.line)
    notes += [f"{name} is not taken as a label" for name in others if name not in label_columns]
    return Results(metrics, results, notes + _measured_labels(results))


def _without_remarks(columns: dict[str, int], rows: list[Row]) -> dict[str, int]:
    """A remark would take its row out of its sweep. It is a label only if it tells rows apart."""
    plain = {name: at for name, at in columns.items() if not REMARKS.fullmatch(name)}
    with_remarks, without = (
        {tuple(row.cells[at] for at in each.values()) for row in rows} for each in (columns, plain)
    )
    return plain if len(with_remarks) == len(without) else columns


def _metric_columns(
    header: Row, columns: dict[str, int], values: Mapping[str, Better]
) -> dict[str, int]:
    found = {}
    for metric in values or DEFAULT_METRICS:
        name = column_name(metric)
        unitless = [at for at in columns.values() if name_without_unit(header.cells[at]) == name]
        if name in columns:
            found[metric] = columns[name]
        elif len(unitless) == 1:
            found[metric] = unitless[0]
        elif values:
            raise BenchbookError(
                f"there is no column {metric!r}, which `values` names",
                suggest(name, columns),
                line=header.line,
            )
    if not found:
        raise BenchbookError(
            f"none of the columns ({listed(columns, 8)}) is {listed(DEFAULT_METRICS, 4)}",
            "Name the results under `values` in study.yml, as in `values: {elapsed: lower}`.",
            line=header.line,
        )
    return found


def _check_range(metric: str, better: Better, cell: Cell, number: float) -> None:
    if not math.isfinite(number) or (number < 0 and column_name(metric) in DEFAULT_METRICS):
        raise BenchbookError(
            f"{cell.text!r} is not a possible {metric}",
            "Correct it, or leave the cell empty.",
            line=cell.line,
        )
    if cell.is_bound and better == "higher":
        raise BenchbookError(
            f"{cell.text!r} means that it did not finish, but a higher {metric} is better",
            "Write the number alone, or leave the cell empty.",
            line=cell.line,
        )


def _labels(texts: dict[int, str], mark: Mark | None, usual: Mark | None) -> dict[int, str]:
    """The labels present, by line. A column of numbers gets decimal points and no grouping."""
    numerals = {line: text for line, text in texts.items() if text.lower() not in NO_NUMBER}
    if numerals and all(map(is_numeral, numerals.values())):
        own = settle_mark(numerals.items(), mark, usual)
        return {line: plain_numeral(text, own) for line, text in numerals.items()}
    return {line: text for line, text in texts.items() if text.lower() not in NO_LABEL}


def _threads(text: str, line: int) -> int | None:
    if text.lower() in NO_NUMBER:
        return None
    if not (found := _THREADS.fullmatch(text)):
        raise BenchbookError(
            f"{text!r} is not a number of threads",
            "Write a whole number from 1, or nothing.",
            line=line,
        )
    return int(re.sub(r"\D", "", found[1]))


def _measured_labels(rows: list[ResultRow]) -> list[str]:
    """A forgotten metric gives every row labels of its own, and so nothing to compare it with."""
    notes = []
    for name in rows[0].labels if len(rows) > 2 else ():
        texts = {row.labels[name] or "" for row in rows}
        measured = all(units.parse_amount(text) for text in texts) and any(
            "." in text for text in texts
        )
        if measured and len(texts) == len(rows) and (len(rows[0].labels) > 1 or rows[0].threads):
            notes.append(f"{name} is taken as a label; if it is a result, name it under `values`")
    return notes
