"""Any one metric against the axis: a result table's own, or a column of an analysis table."""

import pandas as pd

from benchbook.errors import BenchbookError, suggest
from benchbook.figures import own_rows
from benchbook.figures.chart import Chart, file_name
from benchbook.figures.layout.lines import against_axis
from benchbook.figures.layout.scales import Measure
from benchbook.figures.phrases import counted, sentences
from benchbook.figures.subset import StudySubset
from benchbook.schema import catalog

_TOPICS = {"saturation": "", "amplification": "Usage: ", "jitter": "Intervals: ", "cost": "Cost: "}


def own_metrics(subset: StudySubset) -> list[str]:
    """The result tables' metrics that no analysis table has a column for."""
    built_in = {column for name in _TOPICS for column in catalog.tables()[name].columns}
    return [name for name in subset.table("measurements").metric.unique() if name not in built_in]


def metrics(subset: StudySubset) -> dict[str, str]:
    """All that has values to draw, and the table of each."""
    found = dict.fromkeys(own_metrics(subset), "measurements")
    for name in _TOPICS:
        table = subset.table(name)
        for column in catalog.tables()[name].columns:
            is_result = column not in ("rate", "percentile") and not column.endswith(
                ("_low", "_high")
            )
            if (
                is_result
                and catalog.column(column).type == "number"
                and table[column].notna().any()
            ):
                found.setdefault(column, name)
    return found


def menu(subset: StudySubset) -> dict[str, str]:
    """Each metric in words. A heading may lean on its table, so that is named too."""
    return {
        name: name if table == "measurements" else _TOPICS[table] + subset.words.heading(name)
        for name, table in metrics(subset).items()
    }


def column(subset: StudySubset, data: pd.DataFrame, name: str) -> list[Chart]:
    """A column of a user's own DataFrame."""
    rows = own_rows.by_configuration(data, subset.all_places)
    own_rows.require_one_each(rows.index)
    rows = rows[rows.index.isin(subset.ids)]
    table = pd.DataFrame({name: own_rows.numbers_of(rows, name)}).sort_index()
    title = subset.words.heading(name)
    return against_axis(subset, table, [Measure(name, title)], name=file_name(name), title=title)


def metric(subset: StudySubset, name: str) -> list[Chart]:
    known = metrics(subset)
    if name not in known:
        raise BenchbookError(f"there are no values of {name!r}", suggest(name, known))
    table = subset.table(known[name])
    if known[name] != "measurements":
        title = subset.words.heading(name)
        return against_axis(
            subset,
            table[~table.index.duplicated()],
            [Measure(name, title)],
            name=file_name(name),
            title=title,
            note=sentences(
                f"{catalog.tables()[known[name]].columns[name]}.",
                known[name] == "cost" and f"The plan is {table.plan.iloc[0]}.",
            ),
        )
    table = table[table.metric == name]
    unit, unfinished = table.metric_unit.dropna(), int(table.value.isna().sum())
    return against_axis(
        subset,
        table,
        [Measure("value", f"{name} ({unit.iloc[0]})" if len(unit) else name)],
        name=file_name("result", list(known).index(name) + 1, name),
        title=f"Results: {name}",
        note=sentences(
            f"{table.better_when.iloc[0].capitalize()} is better.",
            unfinished
            and f"Left out, for want of a finished run: {counted(unfinished, 'configuration')}.",
        ),
    )
