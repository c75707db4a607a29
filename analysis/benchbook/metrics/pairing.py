"""Finds each configuration's baseline: the one that differs only in the label compared."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from benchbook.config import Manifest
from benchbook.config.model import Compare
from benchbook.errors import BenchbookError, listed, suggest
from benchbook.findings import Code, Finding
from benchbook.metrics.choices import (
    SEPARATOR,
    Order,
    side_names,
    unasked_comparisons,
    varied_alone,
)
from benchbook.metrics.configurations import Configurations
from benchbook.runs import labels
from benchbook.runs.resolve import WORK_LABEL
from benchbook.runs.selection import kept_by_where

_COLUMNS = {
    "config_id": "int64",
    "baseline_id": "int64",
    "comparison": "int64",
    **dict.fromkeys(("compare_by", "compare_baseline", "side"), "str"),
    "steps": "float64",
}
# Even where these follow the compared label, a difference in them spoils the comparison.
_NEVER_FOLLOW = ("threads", "rate", WORK_LABEL)
_VERSION = re.compile(r"[0-9]+(?:\.[0-9]+)*")


class NoSuchSideError(BenchbookError):
    """A comparison names a label or a baseline that no usable run has."""


@dataclass(frozen=True)
class Matching:
    """One comparison: the side of each configuration, and which of them are alike in all else."""

    name: str
    """`by` as it is written under `compare`."""
    by: list[str]
    baseline: str
    ignore: list[str]
    metrics: list[str]
    min_change: float | None
    side: pd.Series
    equal: pd.DataFrame
    """The coordinates in which the two of a pair agree."""
    steps: pd.Series
    """How far each side lies from the baseline, if the sides have an order."""

    @cached_property
    def is_baseline(self) -> pd.Series:
        return self.side == self.baseline

    @cached_property
    def group(self) -> pd.Series:
        return labels.group_ids(self.equal)

    @cached_property
    def partners(self) -> dict[int, list[int]]:
        """For each configuration of another side, the baselines that are like it."""
        baselines = self.group[self.is_baseline].groupby(self.group).groups
        others = self.group[~self.is_baseline]
        return {
            config_id: list(baselines.get(group, ()))
            for config_id, group in zip(others.index, others, strict=True)
        }

    @cached_property
    def pairs(self) -> dict[int, int]:
        return {own: found[0] for own, found in self.partners.items() if len(found) == 1}

    def missing_sides(self) -> Iterator[tuple[int, str]]:
        """Each baseline configuration, with each side that it is not compared with."""
        met = {(baseline, self.side[own]) for own, baseline in self.pairs.items()}
        sides = self.side[~self.is_baseline].unique()
        for baseline in self.side.index[self.is_baseline]:
            yield from ((baseline, side) for side in sides if (baseline, side) not in met)

    def nearest(self, config_id: int) -> str:
        """How the baseline that is most like a configuration differs from it."""
        texts = self._texts
        differs = texts[self.is_baseline] != texts.loc[config_id]
        # A difference in threads alone is the likeliest slip, so it wins a tie.
        nearest: Any = (differs.sum(axis=1) - 0.5 * differs.get("threads", 0)).idxmin()
        return ", ".join(
            f"{name}={texts[name][nearest]}" for name in texts.columns if differs[name][nearest]
        )

    @cached_property
    def _texts(self) -> pd.DataFrame:
        return pd.DataFrame({name: side_names(self.equal, [name]) for name in self.equal.columns})


@dataclass(frozen=True)
class Pairing:
    frame: pd.DataFrame
    """A row per pair; `comparison` is its position among the matchings."""
    matchings: list[Matching]
    is_declared: bool
    """Whether study.yml asks for these comparisons."""
    findings: list[Finding]


def pair_up(configurations: Configurations, manifest: Manifest) -> Pairing:
    comparisons = []
    if len(configurations.frame):
        comparisons = manifest.compare or unasked_comparisons(configurations, manifest.order)
    matchings = [_match(configurations, each, manifest.order) for each in comparisons]
    rows = [
        (own, baseline, n, each.name, each.baseline, each.side[own], each.steps[own])
        for n, each in enumerate(matchings)
        for own, baseline in each.pairs.items()
    ]
    frame = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS).rename_axis("pair")
    is_declared = bool(manifest.compare)
    findings = []
    for matching in matchings:
        lonely = _without_partner(matching)
        if is_declared and lonely:
            changed = varied_alone(configurations, manifest.order)
            meant = changed.index[changed.isna() | changed.isin(matching.by)]
        else:
            meant = _at_other_loads(matching, configurations)
        for config_id in (each for each in lonely if each in meant):
            config = configurations.by_id[config_id]
            message = _why_alone(config_id, matching, configurations)
            findings.append(Finding(Code.NO_PARTNER, config.caption, message, config.run_ids))
    return Pairing(frame, matchings, is_declared, findings)


def _match(configurations: Configurations, compare: Compare, order: Order) -> Matching:
    table = configurations.coordinates
    by = _compared_labels(table, compare)
    table = table.loc[kept_by_where(table, compare.where)]
    baseline = _baseline_name(side_names(table, by), compare)
    if baseline != labels.ABSENT:
        table = table.dropna(subset=by, how="all")
    side = side_names(table, by)
    equal = _must_be_equal(table, side, [*by, *compare.ignore], configurations.conditions)
    place = labels.group_ids(table[by], order)
    is_ordered = len(by) == 1 and (by[0] in order or _are_versions(side))
    steps = (place - place[side == baseline].iloc[0]) * (1 if is_ordered else float("nan"))
    asked = compare.ignore, compare.metrics, compare.min_change
    return Matching(compare.by, by, baseline, *asked, side, table[equal], steps)


def _without_partner(matching: Matching) -> list[int]:
    others = [own for own in matching.partners if own not in matching.pairs]
    has_rival = matching.group.isin(matching.group[~matching.is_baseline])
    return [*others, *matching.group.index[~has_rival]]


def _at_other_loads(matching: Matching, configurations: Configurations) -> pd.Index:
    """The sweeps that have a baseline, but share no thread count or rate with it."""
    setup = labels.group_ids(matching.equal.drop(columns=["threads", "rate"]))
    sweep = configurations.frame.sweep_id[setup.index]
    is_paired = sweep.isin(sweep[list(matching.pairs)])
    return setup.index[setup.isin(setup[matching.is_baseline]) & ~is_paired & ~matching.is_baseline]


def _why_alone(config_id: int, matching: Matching, configurations: Configurations) -> str:
    if matching.is_baseline[config_id]:
        return f"No other value of {matching.name} was run like this baseline."
    wanted = f"with {matching.name}={matching.baseline} and all else equal"
    if partners := matching.partners[config_id]:
        captions = listed(configurations.frame.caption[partners], 2)
        return f"There are {len(partners)} configurations {wanted}: {captions}."
    return f"There is none {wanted}. The nearest has {matching.nearest(config_id)}."


def _compared_labels(table: pd.DataFrame, compare: Compare) -> list[str]:
    known = [name for name in table.columns if table[name].notna().any()]
    by = [compare.by] if compare.by in known else [each.strip() for each in compare.by.split(",")]
    for name in (*by, *compare.ignore):
        if name not in (*table.columns, WORK_LABEL) or name in set(by) - set(known):
            kind = NoSuchSideError if name in by else BenchbookError
            cause = f"`compare` names {name!r}, which is no label"
            raise kind(cause, suggest(name, known), path="study.yml")
    return by


def _baseline_name(sides: pd.Series, compare: Compare) -> str:
    """As the sides spell it, so that 8.0 finds 8."""
    names = [str(side) for side in sides.unique()]
    spellings = [compare.baseline, re.sub(r"\s*,\s*", SEPARATOR, compare.baseline)]
    if labels.is_number(compare.baseline):
        spellings.append(labels.spell(float(compare.baseline)))
    for name in spellings:
        if name in names:
            return name
    raise NoSuchSideError(
        f"no usable run has {compare.by}={compare.baseline}, the baseline under `compare`",
        suggest(compare.baseline, names),
        path="study.yml",
    )


def _must_be_equal(
    table: pd.DataFrame, side: pd.Series, exempt: list[str], conditions: list[str]
) -> list[str]:
    """All but what follows the side: on its own, or with other labels as `instance` does `size`."""
    ranks = labels.ranks(table, {})
    most_per_side = ranks.groupby(side).nunique().max()
    equal = [
        name
        for name in ranks.columns
        if name not in exempt and (most_per_side[name] > 1 or name in _NEVER_FOLLOW)
    ]

    def sides_and_rows(names: list[str]) -> tuple[pd.Series, pd.Series]:
        groups = side.groupby(labels.group_ids(ranks[names]))
        return groups.transform("nunique"), groups.transform("size")

    free = [name for name in equal if name not in (*_NEVER_FOLLOW, *conditions)]
    for name in sorted(free, key=lambda each: -ranks[each].nunique()):
        rest = [other for other in equal if other != name]
        is_ever_shared = (sides_and_rows(equal)[0][ranks[name] >= 0] > 1).any()
        sides, rows = sides_and_rows(rest)
        if not is_ever_shared and (sides == rows).all():
            equal = rest
    return equal


def _are_versions(sides: pd.Series) -> bool:
    """Whether the sides differ only in a number, as 8.0 and 8.4 or 2G and 12G do."""
    return len({_VERSION.sub("0", side) for side in sides.unique()}) == 1
