"""iostat's and mpstat's JSON. It is read report by report, as a killed tool leaves it open."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from benchbook.errors import BenchbookError
from benchbook.readers import lines
from benchbook.readers.buffers import Floats
from benchbook.readers.collectors import sysstat
from benchbook.readers.collectors.captures import Banner, Capture, Captures, DiskRows, Loss, Reports
from benchbook.readers.scanner import added_up
from benchbook.readers.source import Head, Rows, Source

_START = re.compile(
    r'\{\s*"(?:(?P<host>nodename|sysname|date)|timestamp|avg-cpu|disk|cpu-load|node-load'
    r'|sum-interrupts|individual-interrupts|soft-interrupts)"\s*:'
)
_HOST_FACT = re.compile(r'"([\w-]+)"\s*:\s*"?([^",\n]*)')
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d+[,}\s])")
_BETWEEN_REPORTS = re.compile(r"\s*(?:,\s*)?(?:\].*)?", re.DOTALL)
_LONGEST_REPORT = 16 * 2**20
_DECODER = json.JSONDecoder(parse_int=float)


class _Piece(NamedTuple):
    """The text from the start of a host or a report to that of the next."""

    text: str
    line: int
    is_host: bool
    is_last: bool


def holds(head: Head, *tables: str) -> bool:
    named = rf'"(?:{"|".join(tables)})"\s*:'
    return head.holds((b'"sysstat"',), r'"statistics"\s*:', r'"date"\s*:', named)


def read(tool: str, source: Source) -> Iterator[Rows]:
    return _Reader(tool, source).read()


def _pieces(source: Source) -> Iterator[_Piece]:
    text, line, kind = "", 1, None
    for chunk in lines.text_chunks(source):
        text += chunk
        done = 0
        for start in _START.finditer(text, 0 if kind is None else 1):
            if kind is not None:
                yield _Piece(text[done : start.start()], line, kind, is_last=False)
            line += text.count("\n", done, start.start())
            done, kind = start.start(), bool(start["host"])
        text = text[done:]
        if len(text) > _LONGEST_REPORT:
            raise BenchbookError(
                f"no report starts within {_LONGEST_REPORT // 2**20} MiB",
                "If this is no output of sysstat, list it under `ignore`.",
                line=line,
            )
    source.lines = line + text.count("\n") - text.endswith("\n")
    if kind is not None:
        yield _Piece(text, line, kind, is_last=True)


class _Reader:
    def __init__(self, tool: str, source: Source) -> None:
        self._output = Captures(source)
        self._tool = self._output.tool = tool
        self._capture: Capture | None = None
        self._gap = False
        self._lines: list[int] = []
        self._reports: list[dict[str, Any]] = []

    def read(self) -> Iterator[Rows]:
        size = 0
        for piece in _pieces(self._output.source):
            if piece.is_host or (size > lines.BLOCK_BYTES and len(self._reports) > 2):
                yield from self._flush()
                size = 0
            if piece.is_host:
                self._open(piece)
            else:
                self._add(piece)
                size += len(piece.text)
        yield from self._flush()
        yield from self._output.close()

    def _open(self, piece: _Piece) -> None:
        facts = dict(_HOST_FACT.findall(piece.text[:2000]))
        cpus = facts.get("number-of-cpus", "").strip()
        banner = Banner(
            host=facts.get("nodename"),
            kernel=facts.get("release"),
            architecture=facts.get("machine"),
            cpus=int(cpus) if re.fullmatch("[0-9]{1,6}", cpus) else None,
            date=facts.get("date"),
        )
        since_boot = self._tool == "iostat"
        self._capture = Capture(self._tool, piece.line, banner=banner, since_boot=since_boot)
        after = piece.text.partition('"statistics"')[2].partition("[")[2]
        self._gap = after.strip() == "," or bool(re.fullmatch(r"(\r?\n){2}\t{4}", after))
        if '"' in after and after.strip()[0] != "]":
            self._add_damaged(piece, piece.line)

    def _add(self, piece: _Piece) -> None:
        report, end = _decoded(piece.text)
        if report is None:
            self._add_damaged(piece, piece.line)
            return
        self._lines.append(piece.line)
        self._reports.append(report)
        # What is left may be a report whose start is damaged, or the start of the next document.
        if '"' in end.partition('"sysstat"')[0] and not _BETWEEN_REPORTS.fullmatch(end):
            self._add_damaged(piece, piece.line + piece.text.count("\n") - end.lstrip().count("\n"))

    def _add_damaged(self, piece: _Piece, line: int) -> None:
        if piece.is_last or '"sysstat"' in piece.text:
            self._output.lose(Loss.CUT, line)
        else:
            self._output.lose(Loss.DAMAGED, line)
            self._lines.append(line)
            self._reports.append({})

    def _flush(self) -> Iterator[Rows]:
        reports, numbers = self._reports, np.array(self._lines)
        self._reports, self._lines = [], []
        if not reports:
            return
        capture = self._capture = self._capture or Capture(
            self._tool, int(numbers[0]), excerpt=True, since_boot=False
        )
        disks = [_records(report.get("disk"), "disk_device") for report in reports]
        report_of_row = np.repeat(np.arange(len(reports)), [len(each) for each in disks])
        rows = [row for each in disks for row in each]
        printed = self._disk_columns(rows)
        if self._tool == "iostat" and not capture.count:
            spans = sysstat.spans_s(printed, report_of_row, len(reports))
            signs = sysstat.FirstReportSigns(gap=self._gap)
            sysstat.judge_first_report(capture, spans, signs, self._output)
        stamps = [_stamp(report.get("timestamp")) for report in reports]
        added = self._output.add(capture, Reports(numbers, _cpu_values(reports), stamps))
        if rows:
            columns: dict[str, Any] = {
                "report": added[report_of_row],
                "line": numbers[report_of_row],
                "device": [_valid(row["disk_device"]) for row in rows],
            }
            columns |= sysstat.disk_values(printed)
            self._output.add_disks(DiskRows([capture], [len(rows)], columns))
        yield from self._output.ready()

    def _disk_columns(self, rows: list[dict[str, Any]]) -> dict[str, Floats]:
        names = rows[0].keys() | rows[-1].keys() if rows else set()
        if sysstat.merges_writes(names):
            self._output.source.note(sysstat.MERGED_WRITES_NOTE)
        known = sysstat.DISK_COLUMNS
        return {
            known[name][0]: _numbers(rows, name) * known[name][1]
            for name in sorted(names & known.keys())
        }


def _decoded(text: str) -> tuple[dict[str, Any] | None, str]:
    """A report, and the text after it."""
    for mend in (str, lambda text: _DECIMAL_COMMA.sub(".", text)):
        with suppress(ValueError, RecursionError):
            mended = mend(text)
            report, end = _DECODER.raw_decode(mended)
            return report, mended[end:]
    return None, ""


def _records(value: Any, key: str) -> list[dict[str, Any]]:
    listed = value if isinstance(value, list) else []
    return [each for each in listed if isinstance(each, dict) and isinstance(each.get(key), str)]


def _numbers(records: list[dict[str, Any]], name: str) -> Floats:
    values = [each.get(name) for each in records]
    column = np.array([each if type(each) is float else np.nan for each in values])
    return np.where(np.abs(column) < 1e100, column, np.nan)


def _stamp(value: Any) -> str | None:
    return (
        f"{value:.0f}"
        if type(value) is float
        else _valid(value)
        if isinstance(value, str)
        else None
    )


def _valid(text: str) -> str:
    """JSON can spell half a surrogate pair, which is no UTF-8."""
    return text.encode(errors="replace").decode()


def _cpu_values(reports: list[dict[str, Any]]) -> dict[str, Floats]:
    totals = [_cpu_total(report) for report in reports]
    names = max(totals, key=len).keys() & sysstat.CPU_COLUMNS.keys()
    return added_up((sysstat.CPU_COLUMNS[name], _numbers(totals, name)) for name in sorted(names))


def _cpu_total(report: dict[str, Any]) -> dict[str, Any]:
    if isinstance(total := report.get("avg-cpu"), dict):
        return total
    for key in ("cpu", "node"):
        for row in _records(report.get(f"{key}-load"), key):
            if row[key] in ("all", "-1"):
                return row
    return {}
