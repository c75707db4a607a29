"""The `measurements` of a first study.yml."""

from collections.abc import Mapping
from contextlib import suppress

from benchbook.config import Manifest
from benchbook.config.model import Measurements
from benchbook.errors import BenchbookError
from benchbook.sheets import headings, labels
from benchbook.sheets.discovery import SPREADSHEET, read_found, stem
from benchbook.sheets.grids import grids_of
from benchbook.sheets.results import NoResultsError, read_results, told_apart, upright
from benchbook.sheets.tables import named_columns, table_of


def drafted_entries(tables: Mapping[str, bytes], study: Manifest) -> list[Measurements]:
    """Where no heading names a result, the entry has `values`, and they are a guess."""
    entries = []
    spreadsheets = {name: each for name, each in tables.items() if SPREADSHEET.search(name)}
    for name, content in (spreadsheets or tables).items():
        entry = Measurements(file=name)
        try:
            read_results(content, entry, study)
            entries.append(entry)
        except NoResultsError:
            with suppress(BenchbookError):
                entry = Measurements(file=name, values=_likely_values(content, entry))
                entries += [entry] if read_results(content, entry, study) else []
        except BenchbookError:
            if SPREADSHEET.search(name):
                raise
    read = read_found(tables, entries, study)
    names = [each.entry.file for each in read]
    entries = [entry for entry in entries if entry.file in names]
    if told_apart(read, names, "file", study) is read:
        return entries
    return [each.model_copy(update={"labels": {"file": stem(each.file)}}) for each in entries]


def _likely_values(content: bytes, entry: Measurements) -> dict[str, headings.Better]:
    """The last column of figures, and those before it that look measured or name a system."""
    values: dict[str, headings.Better] = {}
    for grid in grids_of(content, lambda cells: False):
        table = table_of(upright(grid, entry), lambda cells: False)
        places = named_columns(table)
        columns = {name: table.column(at) for name, at in places.items()}
        written = {name: table.header.cells[at] for name, at in places.items()}
        figures = [
            name
            for name, cells in columns.items()
            if places[name] and labels.holds_figures(cells)
            if not headings.is_setting(name) and not headings.is_derived(written[name])
        ]
        rest = {name: cells for name, cells in columns.items() if name not in figures}
        for name in figures:
            is_chosen = labels.looks_chosen(name, rest | {name: columns[name]})
            if name == figures[-1] or headings.names_system(written[name]) or not is_chosen:
                values[written[name]] = "lower" if headings.names_cost(name) else "higher"
    return values
