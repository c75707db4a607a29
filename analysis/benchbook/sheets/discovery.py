"""A study's result tables: those that study.yml names, or else those found among its files."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from benchbook import files
from benchbook.config import Manifest
from benchbook.config.model import Measurements
from benchbook.errors import BenchbookError
from benchbook.readers.source import ReadOptions
from benchbook.redaction import Redactor
from benchbook.sheets import labels
from benchbook.sheets.results import (
    NoResultsError,
    Results,
    read_results,
    told_apart,
    without_summaries,
)

MAX_FOUND_BYTES = 8 * 2**20
_WORKBOOK = re.compile(r"\.(?:xls[xm]?|ods)$", re.IGNORECASE)
SPREADSHEET = re.compile(rf"\.[ct]sv$|{_WORKBOOK.pattern}", re.IGNORECASE)
_MAY_BE_TABLE = re.compile(rf"\.(?:txt|md|dat)$|{SPREADSHEET.pattern}", re.IGNORECASE)


class Candidate(NamedTuple):
    name: str
    content: bytes
    location: Path | None


def candidates(root: Path, study: Manifest, redactor: Redactor) -> tuple[list[Candidate], bool]:
    """The files that may be tables, and whether there is raw output beside them.

    There are none beside sysbench's logs: they were most likely made from these.
    """
    on_disk = files.walk(root, study.ignore, redactor=redactor)
    if not any(file.is_root or _MAY_BE_TABLE.search(file.path) for file in on_disk):
        return [], False
    # Imported here, since it brings in every reader.
    from benchbook.readers import detect, sysbench

    found, has_output = [], False
    # Excel keeps a ~$ file beside a workbook that is open.
    for file in (file for file in on_disk if not file.unread and "~$" not in file.path):
        if _WORKBOOK.search(file.path) and file.size <= MAX_FOUND_BYTES:
            with suppress(OSError):
                location = Path(file.location)
                found.append(Candidate(file.path, location.read_bytes(), location))
            continue
        for entry in files.entries_of(file, study.ignore, redactor):
            # What cannot be read is told with the raw files.
            with suppress(BenchbookError, OSError):
                if not entry.stream:
                    continue
                kind, source = detect.detect(entry.stream, ReadOptions())
                if kind and kind.kind == sysbench.FORMAT.kind:
                    return [], True
                # A row such as `Query 1: count` passes for a parameter.
                is_output = kind is not None and kind.kind != "parameters"
                has_output |= is_output
                if is_output or not _MAY_BE_TABLE.search(entry.path):
                    continue
                if len(content := source.stream.read(MAX_FOUND_BYTES + 1)) <= MAX_FOUND_BYTES:
                    is_member = entry.path != file.path
                    found.append(
                        Candidate(entry.path, content, None if is_member else Path(file.location))
                    )
    return found, has_output


def with_results(tables: Mapping[str, bytes], study: Manifest, *, has_output: bool) -> list[str]:
    """The names of the tables whose headings name results. One that is broken stops the study."""
    good, broken, unnamed = [], list[BenchbookError](), list[BenchbookError]()
    for name, content in tables.items():
        is_prose = not SPREADSHEET.search(name)
        try:
            read = read_results(content, Measurements(file=name), study)
            good += [] if is_prose and len(read[0].rows) < 2 else [name]
        except NoResultsError as error:
            unnamed += [] if is_prose else [error]
        except BenchbookError as error:
            (unnamed if is_prose else broken).append(error)
    if broken and (good or not has_output):
        raise broken[0]
    if unnamed and not good and not has_output:
        raise unnamed[0]
    # A table in a README most likely repeats the spreadsheets.
    return [name for name in good if SPREADSHEET.search(name)] or good


def read_tables(tables: Mapping[str, bytes], study: Manifest) -> dict[str, Results]:
    """By the place of each. `tables` has the content of the files."""
    if study.measurements:
        read = [
            results
            for entry in study.measurements
            for results in read_results(tables[entry.file], entry, study)
        ]
    else:
        read = read_found(tables, [Measurements(file=name) for name in tables], study)
        read = told_apart(read, [stem(each.entry.file) for each in read], "file", study)
    by_place: dict[str, Results] = {}
    for number, results in enumerate(_spelled_alike(read, study), 1):
        by_place[f"{results.place} ({number})" if results.place in by_place else results.place] = (
            results
        )
    return by_place


def read_found(
    tables: Mapping[str, bytes], entries: Iterable[Measurements], study: Manifest
) -> list[Results]:
    """A workbook and the CSV that was saved from it count once, as do rows and their summary."""
    distinct: dict[str, Results] = {}
    for entry in entries:
        for results in read_results(tables[entry.file], entry, study):
            rows = repr([row._replace(line=0) for row in results.rows])
            if (first := distinct.setdefault(rows, results)) is not results:
                first.assumptions.append(f"{results.place} has the same rows, and is left out.")
    kept = without_summaries({each.place: each for each in distinct.values()})
    return list(kept.values())


def stem(name: str) -> str:
    return str(PurePosixPath(name).with_suffix(""))


def _spelled_alike(tables: list[Results], study: Manifest) -> Iterator[Results]:
    """`innodb` and `InnoDB` are one value."""
    rows = [row.labels for table in tables for row in table.rows]
    usual = {
        name: labels.usual_spellings(
            [value for row in rows if (value := row.get(name))],
            [each.baseline for each in study.compare if each.by == name],
        )
        for name in dict.fromkeys(name for row in rows for name in row)
    }
    for table in tables:
        respelled = []
        changed: dict[str | None, str | None] = {}
        for row in table.rows:
            own = {name: value and usual[name][value] for name, value in row.labels.items()}
            changed |= {
                row.labels[name]: own[name] for name in own if own[name] != row.labels[name]
            }
            respelled.append(row._replace(labels=own))
        told = [f"{old!r} is taken as {new!r}." for old, new in changed.items()]
        yield replace(table, rows=respelled, assumptions=table.assumptions + told)
