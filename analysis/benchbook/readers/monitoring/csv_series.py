"""Time series in CSV: the panel exports of every Grafana, and plain tables of time and values."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from benchbook import numerals, redaction
from benchbook.errors import BenchbookError, listed
from benchbook.readers import clocks, lines
from benchbook.readers.counters import columns, snapshots
from benchbook.readers.monitoring import cells, csv_layouts, streams
from benchbook.readers.monitoring.catalogue import Catalogue
from benchbook.readers.source import Format, Rows, Source
from benchbook.readers.spreadsheet import Row, Sheet

MAX_CSV_BYTES = 32 * 2**20
_NOT_READ = "The column {} is no series, and was left out."
_LABEL = re.compile(r'([A-Za-z_]\w*)=("(?:[^"\\]|\\["\\n])*")')
_SELECTOR = re.compile(rf"([A-Za-z_:][\w:]*)?\{{((?:{_LABEL.pattern}(?:, ?|(?=\}})))*)\}}")


class _Series(NamedTuple):
    legend: str
    line: int
    column: int
    rows: list[int]


def _read(source: Source, *, grafana: bool) -> Iterator[Rows]:
    sheet = _whole_rows(source, grafana)
    if not sheet.rows:
        source.notes.append("The export is empty: the panel had no data.")
        return
    rows, clock_us, clock_kind = _stamped_rows(sheet, source)
    if not grafana and (counters := columns.counters_in(sheet.header, rows)):
        stamps = clocks.Stamps(pa.array(clock_us, pa.timestamp("us")), clock_kind)
        yield from snapshots.rows_of(source, None, [row.line for row in rows], stamps, counters)
        if len(counters) > columns.MOST_AS_SERIES:
            return
    if csv_layouts.is_by_rows(sheet.header.cells):
        found = list(_series_by_rows(rows, clock_us))
        source.notes += [_NOT_READ.format(_shown(name)) for name in sheet.header.cells[3:]]
    else:
        found = list(_series_by_columns(sheet.header, rows, clock_us, source))
    # Only the oldest builds end a time in Z, and they print numbers as JavaScript does.
    usual = "point" if any(cell.endswith("Z") for cell in rows[0].cells[:2]) else sheet.usual_mark
    every_cell = (
        (rows[at].line, rows[at].cells[each.column]) for each in found for at in each.rows
    )
    mark = cells.decimal_mark(every_cell, source, usual)
    if not found:
        raise BenchbookError(
            "none of its columns holds numbers", 'In Grafana, export with "Formatted data" off.'
        )
    catalogue = Catalogue()
    unread: list[tuple[int, str]] = []
    unplaced = []
    for series in found:
        texts = [rows[at].cells[series.column] for at in series.rows]
        column = cells.column(texts, mark)
        unread += [(rows[series.rows[at]].line, texts[at]) for at in column.unread]
        number = catalogue.add(
            _labels(series.legend),
            line=series.line,
            legend=series.legend,
            unit=column.unit,
            clock_kind=clock_kind,
        )
        # Later builds join by time, and write `undefined` only beside an epoch.
        padded = texts[-1] == "undefined" and not numerals.is_numeral(rows[0].cells[0])
        padded &= len(series.rows) == len(rows) and len(found) > 1
        unplaced += [series.legend] * padded
        times = np.ma.masked_array(clock_us[series.rows], padded)
        yield from catalogue.rows(np.full(len(texts), number), times, column.values)
    _report(unread, unplaced, source)


def _whole_rows(source: Source, grafana: bool) -> Sheet:
    text = lines.decode(streams.whole(source.stream, MAX_CSV_BYTES, "Split it into several files."))
    source.lines = text.count("\n") + (not text.endswith("\n"))
    closed = csv_layouts.without_open_quote(text)
    sheet = csv_layouts.sheet_of(closed, grafana=grafana)
    is_short = csv_layouts.ends_in_short_row(closed, sheet)
    if is_short or closed != text:
        source.lose("the last row is cut off. Export it again.", source.lines)
    return sheet._replace(rows=sheet.rows[:-1]) if is_short else sheet


def _stamped_rows(sheet: Sheet, source: Source) -> tuple[list[Row], NDArray[np.int64], clocks.Kind]:
    texts = csv_layouts.stamp_texts(sheet)
    if csv_layouts.ROUNDED_EPOCH.fullmatch(texts[0]):
        raise BenchbookError(
            f"a spreadsheet has rounded its times ({texts[0]})",
            "Use the file as it was downloaded.",
            line=sheet.rows[0].line,
        )
    if csv_layouts.SERIAL_DATE.fullmatch(texts[0]):
        raise BenchbookError(
            f"a spreadsheet has turned its times into counts of days ({texts[0]})",
            "Use the file as it was downloaded, or format that column as date and time.",
            line=sheet.rows[0].line,
        )
    stamps = clocks.parse(texts, source)
    if stamps.kind is None:
        raise BenchbookError(
            "none of its times is a possible date and time",
            "Write them as 2026-03-14 17:53:00, or as seconds since 1970.",
            line=sheet.rows[0].line,
        )
    rows, lost = [], []
    for row, text, is_stamped in zip(
        sheet.rows, texts, stamps.clock.is_valid().to_pylist(), strict=True
    ):
        if is_stamped:
            rows.append(row)
        elif text[:1].isdigit() or (not text and any(map(cells.split, row.cells))):
            lost.append(row.line)
        else:
            source.skip(1, row.line)
    if lost:
        source.lose(
            f"{len(lost)} row(s) have no time that reads like the others. Correct them.", lost[0]
        )
    kind: clocks.Kind = "relative" if csv_layouts.is_elapsed(sheet) else stamps.kind
    return rows, stamps.clock.drop_null().cast(pa.int64()).to_numpy(), kind


def _series_by_rows(rows: list[Row], clock_us: NDArray[np.int64]) -> Iterator[_Series]:
    """Two series can have one legend; the second shows by starting over."""
    by_legend: dict[str, list[list[int]]] = defaultdict(list)
    times = clock_us.tolist()
    for at, row in enumerate(rows):
        found = by_legend[row.cells[0]]
        if not found or times[at] <= times[found[-1][0]] < times[found[-1][-1]]:
            found.append([])
        found[-1].append(at)
    for positions in sorted(each for found in by_legend.values() for each in found):
        first = rows[positions[0]]
        yield _Series(first.cells[0], first.line, 2, positions)


def _series_by_columns(
    header: Row, rows: list[Row], clock_us: NDArray[np.int64], source: Source
) -> Iterator[_Series]:
    repeats = len(rows) - len(np.unique(clock_us))
    every_row = list(range(len(rows)))
    for column, legend in enumerate(header.cells[1:], 1):
        filled = {row.cells[column] for row in rows if not cells.is_gap(row.cells[column])}
        is_text = bool(filled) and not any(map(cells.split, filled))
        if is_text and repeats and len(filled) > 1:
            raise BenchbookError(
                f"its rows belong to several series, which the column {_shown(legend)} tells apart",
                'Give each series a column; in Grafana, choose "Series joined by time".',
                line=header.line,
            )
        if is_text:
            source.notes.append(_NOT_READ.format(_shown(legend)))
        else:
            yield _Series(legend, header.line or rows[0].line, column, every_row)
    if repeats:
        source.notes.append(
            f"{repeats} row(s) repeat a time; values at one time are averaged, unless `timezone` "
            "shows a change of clocks."
        )


def _labels(legend: str) -> dict[str, str]:
    """A panel without a legend format heads a column with name{label="value"}."""
    selector = _SELECTOR.fullmatch(legend)
    if not selector:
        return {}
    labels = {name: json.loads(text, strict=False) for name, text in _LABEL.findall(selector[2])}
    return {"__name__": selector[1] or ""} | labels


def _report(unread: list[tuple[int, str]], unplaced: list[str], source: Source) -> None:
    if unread:
        line, text = min(unread)
        source.lose(
            f"{len(unread)} cell(s) such as {_shown(text)} are no number in their column's unit, "
            'and are missing. In Grafana, export with "Formatted data" off.',
            line,
        )
    if unplaced:
        source.lose(
            f"the times of {listed(map(_shown, unplaced))} are unknown: this old Grafana pairs "
            'series by position, and pads short ones with `undefined`. Export "Series as rows".'
        )


def _shown(text: str) -> str:
    return repr(redaction.redact(text[:1000])[:60])


GRAFANA_CSV = Format("grafana-csv", csv_layouts.is_grafana, partial(_read, grafana=True))
PLAIN_CSV = Format(
    "time-series", csv_layouts.is_plain, partial(_read, grafana=False), last_resort=True
)
