"""Which columns of a table hold results: one for each metric, or one for each system."""

from collections import Counter
from typing import NamedTuple

from benchbook.config import Manifest
from benchbook.config.model import Measurements
from benchbook.errors import BenchbookError
from benchbook.readers.spreadsheet import column_name
from benchbook.sheets import headings, labels
from benchbook.sheets.cells import amount_in, may_be_results
from benchbook.sheets.headings import STANDARD_METRICS, Better, measure_and_system, metric_name
from benchbook.sheets.tables import Table

NO_SYSTEMS = "metrics"
"""The value of `across` that keeps each column a metric."""


class MetricColumn(NamedTuple):
    at: int
    metric: str
    better: Better
    heading: str
    """The words that may give the metric's unit."""
    unit: str = ""
    """That of the column's own plain numbers."""
    system: str | None = None

    @property
    def key(self) -> str:
        return f"{self.metric} of {self.system}" if self.system else self.metric


def metric_columns(
    table: Table, columns: dict[str, int], entry: Measurements, study: Manifest
) -> list[MetricColumn]:
    found = _listed(table, columns, entry) if entry.values else _known(table, columns, study)
    others = {name: at for name, at in columns.items() if at not in {each.at for each in found}}
    if len(found) < (1 if entry.across else 2) or entry.across == NO_SYSTEMS:
        return found
    split = [measure_and_system(each.heading) for each in found]
    measures = Counter(column_name(measure) for measure, _ in split)
    if not all(system for _, system in split) or max(measures.values()) < 2:
        if not entry.across:
            return found
        split = [("", each.heading) for each in found]
    if not entry.across and not _are_systems(table, found, split, others, entry, study):
        return found
    return _as_systems(table, found, split, entry)


def _listed(table: Table, columns: dict[str, int], entry: Measurements) -> list[MetricColumn]:
    """The columns that `values` names: in full, without their unit, or without their system."""
    cells = table.header.cells
    found = []
    for metric, better in entry.values.items():
        name = column_name(metric)
        unitless = [at for at in columns.values() if headings.name_without_unit(cells[at]) == name]
        measures = {at: measure_and_system(cells[at])[0] for at in columns.values()}
        of_systems = [
            at
            for at, measure in measures.items()
            if name in (metric_name(measure), headings.name_without_unit(measure))
        ]
        if name in columns or len(unitless) == 1:
            at = columns[name] if name in columns else unitless[0]
            found.append(MetricColumn(at, metric, better, cells[at], table.units[at]))
        elif len(of_systems) > 1 and not unitless:
            found += [_column(table, at, better) for at in of_systems]
    return found


def _known(table: Table, columns: dict[str, int], study: Manifest) -> list[MetricColumn]:
    """The columns whose headings name results, or the systems under a title that does."""
    cells = table.header.cells
    by_name = {name: table.column(at) for name, at in columns.items()}
    standard = {
        name: STANDARD_METRICS[metric]
        for name, at in columns.items()
        if (metric := metric_name(cells[at])) in STANDARD_METRICS
        if name == metric or metric not in columns
    }
    free = [name for name in columns if name not in standard and name not in labels.named_in(study)]
    # Under the name of a result, a cell that cannot be read is an error and makes no label.
    figures = [
        name
        for name in free
        if labels.holds_figures(by_name[name])
        or (headings.better_of(cells[columns[name]]) and may_be_results(by_name[name]))
    ]
    worded = {name: headings.better_of(cells[columns[name]]) for name in figures}
    by_unit = {name: _better_by_unit(table, columns[name]) for name in figures}
    directed = {name: better for name in figures if (better := worded[name] or by_unit[name])}
    # Results come last, so the same words further left may name settings.
    last = [*filter(worded.get, directed)][-1:] or [*directed][-1:]
    certain = [columns[name] for name in standard or last]
    rest = {name: each for name, each in by_name.items() if name not in standard | directed}

    def is_result(name: str) -> bool:
        at = columns[name]
        is_doubtful = headings.may_be_chosen(cells[at], after_results=at > min(certain))
        if at in certain or (worded[name] and not is_doubtful):
            return True
        return not labels.looks_chosen(name, rest | {name: by_name[name]})

    named = {name: better for name, better in directed.items() if is_result(name)}
    if standard or named:
        found = [
            _column(table, columns[name], better) for name, better in (standard | named).items()
        ]
        counts = Counter(each.metric for each in found)
        return [
            each if counts[each.metric] == 1 else each._replace(metric=column_name(each.heading))
            for each in found
        ]
    better = headings.better_of(_title(table) or "")
    systems = [columns[name] for name in figures if not headings.is_derived(cells[columns[name]])]
    first = next((at for at in systems if at and headings.names_system(cells[at])), None)
    if not better or first is None:
        return []
    return [_column(table, at, better) for at in systems if at >= first]


def _better_by_unit(table: Table, at: int) -> Better | None:
    """Of a duration less is better, and of a rate more."""
    heading = table.header.cells[at]
    if headings.is_setting(heading) or headings.is_derived(heading):
        return None
    base = _base_unit(table, at) or ""
    is_time = base == "s" or (not base and headings.names_duration(heading))
    return "lower" if is_time else "higher" if base.endswith("/s") else None


def _base_unit(table: Table, at: int) -> str | None:
    amounts = (amount_in(cell, table.units[at]) for cell in table.column(at))
    written = (amount.unit for amount in amounts if amount and amount.unit)
    unit = next(written, headings.unit_of_heading(table.header.cells[at]))
    return unit.base if unit else None


def _column(table: Table, at: int, better: Better) -> MetricColumn:
    heading = table.header.cells[at]
    return MetricColumn(at, metric_name(heading), better, heading, table.units[at])


def _title(table: Table) -> str | None:
    titles = [*table.titles, table.header.cells[0]]
    return next(filter(None, map(headings.metric_in_title, titles)), None)


def _are_systems(
    table: Table,
    found: list[MetricColumn],
    split: list[tuple[str, str]],
    others: dict[str, int],
    entry: Measurements,
    study: Manifest,
) -> bool:
    systems = [system for _, system in split]
    kinds = {
        (column_name(measure), each.better, _base_unit(table, each.at))
        for each, (measure, _) in zip(found, split, strict=True)
    }
    if len(kinds) > len({kind[0] for kind in kinds}) or len(set(split)) < len(split):
        return False
    if labels.label_for(systems, "", others, study):
        return True
    # A study that compares the listed columns by another label has them as its metrics.
    if study.compare and all(each.metric in entry.values for each in found):
        return False
    if any(map(headings.names_system, systems)):
        return True
    down_the_side = (cell for at in others.values() for cell in table.column(at))
    return not (
        (entry.values and any(measure and not measure.startswith("(") for measure, _ in split))
        or any(map(headings.names_operation, systems))
        or any(headings.names_system(cell) for cell in down_the_side if not amount_in(cell))
    )


def _counted_rate(table: Table, column: MetricColumn) -> str | None:
    """The tps or qps that a column's unit says it holds."""
    amounts = (amount_in(cell, column.unit) for cell in table.column(column.at))
    names = {metric_name(amount.unit.text) for amount in amounts if amount and amount.unit}
    return names.pop() if names in ({"tps"}, {"qps"}) else None


def _as_systems(
    table: Table, found: list[MetricColumn], split: list[tuple[str, str]], entry: Measurements
) -> list[MetricColumn]:
    title = _title(table)
    systems = []
    for column, (measure, system) in zip(found, split, strict=True):
        unit = headings.unit_of_heading(measure)
        column = column._replace(unit=column.unit or (unit.text if unit else ""))
        if measure and not measure.startswith("("):
            heading, metric = measure, metric_name(measure)
        elif rate := _counted_rate(table, column):
            heading = metric = rate
        elif title and headings.better_of(title) == column.better:
            heading, metric = title, metric_name(title)
        else:
            heading = metric = "time" if _base_unit(table, column.at) == "s" else "result"
        if entry.metric and len({measure for measure, _ in split}) == 1:
            metric = entry.metric
            heading = heading if headings.unit_of_heading(heading) else metric
        systems.append(column._replace(metric=metric, heading=heading, system=system))
    if len({(each.metric, each.better) for each in systems}) > len(
        {each.metric for each in systems}
    ):
        raise BenchbookError(
            "the columns across the table measure one thing, but `values` has higher and lower",
            f"Give them one direction, or set `across: {NO_SYSTEMS}`.",
            line=table.header.line,
        )
    return systems
