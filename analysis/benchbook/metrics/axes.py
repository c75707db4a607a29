"""Throughput along a label such as memory or IOPS: plateaus and marginal cost."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from benchbook.config import Manifest
from benchbook.errors import BenchbookError, suggest
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.presentation import Answer, over, present
from benchbook.runs import labels

FEWEST_FOR_PLATEAU = 4
PLATEAU_TOLERANCE = 0.02


class Line(NamedTuple):
    """Configurations that differ only along one label, in its order."""

    along: str
    config_ids: pd.Index
    following: list[str]
    """The labels that change in step with it, such as `instance` with `size`."""


def default_axis(configurations: Configurations, manifest: Manifest) -> str | None:
    """Threads if a sweep varies them, else the label with most values; None if nothing varies."""
    table = configurations.coordinates
    for key, name in [("axis", manifest.axis), *(("order", name) for name in manifest.order)]:
        if name and len(table) and name not in table:
            raise BenchbookError(
                f"`{key}` names {name!r}, which is no label", suggest(name, table), path="study.yml"
            )
    if manifest.axis or configurations.frame.sweep_id.duplicated().any():
        return manifest.axis or "threads"
    compared = {each.by for each in manifest.compare}
    return max(
        labels.varying(table),
        key=lambda name: (name not in compared, table[name].nunique()),
        default=None,
    )


def lines_along(
    table: pd.DataFrame, along: str, manifest: Manifest, conditions: list[str]
) -> Iterator[Line]:
    """No condition changes along a choice, even if it was only ever tried in step with it."""
    table = table.dropna(subset=along)
    ranks = labels.ranks(table, manifest.order)
    others = [name for name in table.columns if name != along]
    following = []
    fixed = {"threads", "rate", *(() if along in conditions else conditions)}
    for name in sorted(set(others) - fixed, key=lambda each: (-ranks[each].nunique(), each)):
        rest = [each for each in others if each != name]
        if _is_in_step(ranks, name, along, rest):
            following.append(name)
            others = rest
    for _, line in ranks.groupby(labels.group_ids(ranks[others])):
        if len(line) > 1:
            yield Line(along, line.sort_values(along).index, following)


def _is_in_step(ranks: pd.DataFrame, name: str, along: str, rest: list[str]) -> bool:
    groups = ranks.groupby(labels.group_ids(ranks[rest]))
    sizes = groups.size()
    distinct = (groups[name].nunique() == sizes) & (groups[along].nunique() == sizes)
    return bool(distinct.all() and sizes.max() > 2)


def _capacity_lines(configurations: Configurations, manifest: Manifest) -> Iterator[Line]:
    frame = configurations.frame
    table = configurations.coordinates[frame.rate.isna() & frame.tps.notna()]
    for name, column in configurations.labels.drop(columns=configurations.conditions).items():
        numeric = all(labels.is_number(labels.spell(value)) for value in column.dropna().unique())
        if (numeric or name in manifest.order) and column.nunique() > 1:
            # `order` may show the largest first, but capacity grows with the number.
            rising = manifest.model_copy(update={"order": {}}) if numeric else manifest
            for _, alike in table.groupby(configurations.question):
                yield from lines_along(alike, str(name), rising, configurations.conditions)


def levelling(configurations: Configurations, manifest: Manifest) -> Iterator[tuple[Line, int]]:
    """Each line that is long enough, and its first configuration within 2% of its best tps."""
    for line in _capacity_lines(configurations, manifest):
        if len(line.config_ids) >= FEWEST_FOR_PLATEAU:
            tps = configurations.frame.tps[line.config_ids]
            yield line, int((tps >= (1 - PLATEAU_TOLERANCE) * tps.max()).idxmax())


def plateaus(configurations: Configurations, manifest: Manifest) -> pd.DataFrame:
    """The smallest value whose tps is within 2% of the best, unless that is the largest tried."""
    frame, typed = configurations.frame, configurations.labels
    rows, config_ids, blanks = [], [], []
    for (along, ids, following), first in levelling(configurations, manifest):
        text = None if first == ids[-1] else labels.spell(typed[along][first])
        rows.append(
            {
                "threads": frame.threads[first],
                "along": along,
                "plateau_at": float(text) if text and labels.is_number(text) else None,
                "plateau_at_text": text,
                "peak_tps": frame.tps[ids].max(),
            }
        )
        config_ids.append(first)
        blanks.append([along, *following])
    table = present("plateaus", pd.DataFrame(rows, config_ids), typed).reset_index(drop=True)
    for name in typed:
        table[name] = table[name].mask(pd.Series([name in blank for blank in blanks], dtype=bool))
    return table


def marginal(configurations: Configurations, costs: pd.DataFrame, manifest: Manifest) -> Answer:
    """Each step along a label: what it adds in throughput, and what that addition costs."""
    priced = costs.loc[~costs.index.duplicated(), ["plan", "currency", "cost_month"]]
    steps = [
        (number, line.along, config_id)
        for number, line in enumerate(_capacity_lines(configurations, manifest))
        for config_id in line.config_ids
    ]
    table = pd.DataFrame(steps, columns=["line", "along", "config_id"]).astype(
        {"config_id": "int64"}
    )
    table = table.join(
        configurations.frame[["threads", "repeats", "tps"]].join(priced), on="config_id"
    )
    lines = table.groupby("line")
    added_tps, added_cost = lines.tps.diff(), lines.cost_month.diff()
    gained = added_tps.where(added_tps > PLATEAU_TOLERANCE * lines.tps.shift())
    table = table.assign(
        speedup=over(table.tps, lines.tps.transform("first")),
        added_tps=added_tps,
        added_cost_month=added_cost,
        marginal_cost_per_1000_tps=over(added_cost, gained / 1000),
    )
    return Answer(table.set_index("config_id"))
