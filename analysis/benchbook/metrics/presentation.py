"""Gives a result the columns and types that the catalog promises."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from benchbook.findings import Finding
from benchbook.schema import catalog


class Answer(NamedTuple):
    """A table whose index is the run or configuration of each row, and the doubts about it."""

    frame: pd.DataFrame
    findings: Sequence[Finding] = ()


def present(name: str, frame: pd.DataFrame, labels: pd.DataFrame | None = None) -> pd.DataFrame:
    """The table's columns in order, after the labels that belong to each row's index."""
    columns = list(catalog.tables()[name].columns)
    table = frame.reindex(columns=columns).astype(
        {each: catalog.column(each).dtype for each in columns}
    )
    if labels is None:
        return table.reset_index(drop=True)
    return beside_labels(labels.reindex(frame.index), table)


def beside_labels(labels: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Row by row, under the results' index. A column gives way to a label of its name."""
    renamed = results.rename(columns=catalog.names_beside(results.columns, labels.columns))
    parts = [each.reset_index(drop=True) for each in (labels, renamed)]
    return pd.concat(parts, axis=1).set_axis(results.index)


def over(numerator: pd.Series, denominator: pd.Series) -> pd.Series:
    """A ratio that is missing, not infinite, where the denominator is 0."""
    return numerator / denominator.where(denominator > 0)


def figure(value: float) -> str:
    """A number for a sentence: three significant digits, and no exponent for large ones."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:.3g}"
