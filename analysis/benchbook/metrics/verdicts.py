"""Comparisons summed up: per pair over its metrics, per side over its pairs, and along the axis."""

from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from benchbook.config import Manifest
from benchbook.metrics.axes import lines_along
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.pairing import Matching
from benchbook.metrics.presentation import Answer, beside_labels, present
from benchbook.runs.labels import captions, spell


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


def overall(configurations: Configurations, comparison: pd.DataFrame) -> pd.DataFrame:
    """Ratios multiply, so their mean is geometric. A row has the labels that its pairs share."""
    of_side = ["compare_by", "compare_baseline", "side"]
    rows = comparison.reset_index().drop_duplicates([*of_side, "config_id", "metric"])
    rows = rows.sort_values(["comparison", "steps"], kind="stable").reset_index(drop=True)
    rows["side_id"] = rows.groupby(of_side, sort=False).ngroup()
    names = [
        ids.map(captions(configurations.coordinates.loc[ids.unique()], ""))
        for _, ids in rows.config_id.groupby(rows.side_id)
    ]
    rows["pair_name"] = pd.concat(names).replace("", None) if names else None
    rows["row"] = rows.groupby(["side_id", "metric"], sort=False).ngroup()
    groups = rows.groupby("row")
    table = groups[[*of_side, "side_id", "config_id", "metric", "better_when"]].first()
    logs = rows.ratio.where(rows.is_relative).transform(np.log).groupby(rows.row)
    table = table.assign(
        pairs=groups.size(),
        ratio=np.exp(logs.mean(skipna=False)),
        ratio_min=groups.ratio.min(),
        ratio_max=groups.ratio.max(),
    )
    for verdict in ("better", "worse", "same", "inconclusive"):
        table[f"pairs_{verdict}"] = (rows.verdict == verdict).groupby(rows.row).sum()
    by_loss = rows.dropna(subset="ratio").assign(
        loss=lambda each: each.ratio.where(each.better_when == "lower", -each.ratio)
    )
    for end, keep in (("best", "first"), ("worst", "last")):
        ends = by_loss.sort_values("loss", kind="stable").groupby("row").agg(keep, skipna=False)
        table[f"{end}_pair"], table[f"{end}_changed_at"] = ends.pair_name, ends.changed_at
    typed = configurations.labels.loc[rows.config_id].set_axis(rows.index).groupby(rows.row)
    shared = typed.first().where(typed.nunique(dropna=False) == 1)
    table = table.sort_values("side_id", kind="stable")
    results = present("overall", table).set_axis(pd.Index(table.config_id))
    return beside_labels(shared.reindex(table.index), results)


def crossovers(
    configurations: Configurations,
    matchings: list[Matching],
    comparison: pd.DataFrame,
    axis: str | None,
    manifest: Manifest,
) -> pd.DataFrame:
    """The stretches of the axis over which one side stays ahead."""
    places = configurations.coordinates
    rows, config_ids = [], []
    # A side that did not finish has a verdict, but no size of loss.
    signs = comparison.verdict.map({"worse": 1.0, "better": -1.0}).astype("float64")
    comparison = comparison.assign(loss=comparison.loss.where(comparison.loss.notna(), signs.array))
    measured = comparison[comparison.loss.fillna(0) != 0] if axis else comparison[:0]
    for _, compared in measured.groupby("comparison"):
        if axis is None or axis in matchings[compared.comparison.iloc[0]].by:
            continue
        spelt = {config_id: spell(value) for config_id, value in places[axis].items()}
        paired = places.loc[compared.index.unique()]
        lines = list(lines_along(paired, axis, manifest, configurations.conditions))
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
