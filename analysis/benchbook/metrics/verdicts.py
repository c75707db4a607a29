"""Comparisons summed up: per pair over its metrics, and along the axis."""

from itertools import groupby
from typing import Any

import pandas as pd

from benchbook.config import Manifest
from benchbook.metrics.axes import coordinates, lines_along
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.presentation import Answer, present
from benchbook.runs.labels import spell


def verdicts(comparison: pd.DataFrame) -> Answer:
    """A side that wins on one metric and loses on another is a trade-off, never the winner."""
    rows = comparison.reset_index()
    table = rows.drop_duplicates("pair").set_index("pair")
    for verdict in ("better", "worse"):
        metrics = rows[rows.verdict == verdict].groupby("pair").metric.agg(", ".join)
        table[f"{verdict}_in"] = metrics
    wins, loses = table.better_in.notna(), table.worse_in.notna()
    same = (rows.verdict == "same").groupby(rows.pair).all().astype(bool)
    # The first metric is the headline. While it leans the other way, a lesser one decides nothing.
    against = table.loss.fillna(0) * (wins.astype(int) - loses.astype(int)) > 0
    open_ = against & (table.verdict == "inconclusive")
    table["verdict"] = pd.Series("inconclusive", table.index).case_when(
        [
            (wins & loses, "trade-off"),
            (wins & ~open_, "better"),
            (loses & ~open_, "worse"),
            (same, "same"),
        ]
    )
    return Answer(table.set_index("config_id"))


def crossovers(
    configurations: Configurations, comparison: pd.DataFrame, axis: str | None, manifest: Manifest
) -> pd.DataFrame:
    """The stretches of the axis over which one side stays ahead."""
    places = coordinates(configurations)
    rows, config_ids = [], []
    # A side that did not finish has a verdict, but no size of loss.
    signs = comparison.verdict.map({"worse": 1.0, "better": -1.0}).astype("float64")
    comparison = comparison.assign(loss=comparison.loss.where(comparison.loss.notna(), signs.array))
    measured = comparison[comparison.loss.fillna(0) != 0] if axis else comparison[:0]
    for _, compared in measured.groupby("comparison"):
        if axis is None or compared.compare_by.iloc[0] == axis:
            continue
        spelt = {config_id: spell(value) for config_id, value in places[axis].items()}
        lines = list(lines_along(places.loc[compared.index.unique()], axis, manifest))
        for metric, of_metric in compared.groupby("metric", sort=False):
            points: dict[Any, Any] = {point.Index: point for point in of_metric.itertuples()}
            for line in lines:
                present_points = [points[each] for each in line.config_ids if each in points]
                for behind, group in groupby(present_points, key=lambda point: point.loss > 0):
                    stretch = list(group)
                    clear = [
                        spelt[each.Index] for each in stretch if each.verdict in ("better", "worse")
                    ]
                    first = stretch[0]
                    config_ids.append(first.Index)
                    rows.append(
                        {
                            "threads": None if axis == "threads" else first.threads,
                            "rate": None if axis == "rate" else first.rate,
                            "compare_by": first.compare_by,
                            "compare_baseline": first.compare_baseline,
                            "metric": metric,
                            "along": axis,
                            "along_from": spelt[first.Index],
                            "along_to": spelt[stretch[-1].Index],
                            "side_ahead": first.compare_baseline if behind else first.side,
                            "clear_from": clear[0] if clear else None,
                            "clear_to": clear[-1] if clear else None,
                        }
                    )
    typed = configurations.labels.copy()
    if axis in typed:
        typed[axis] = typed[axis].mask(typed[axis].notna())
    return present("crossovers", pd.DataFrame(rows, config_ids), typed)
