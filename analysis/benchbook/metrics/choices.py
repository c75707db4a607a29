"""The choices that a study tried, and the comparisons that they suggest where none is declared."""

import re
from collections.abc import Mapping, Sequence
from itertools import combinations

import pandas as pd

from benchbook.config.model import Compare
from benchbook.metrics.configurations import Configurations
from benchbook.runs import labels

SEPARATOR = ", "
"""Between the labels that make one choice, and between their values."""
_STATUS_QUO = re.compile(
    r"\b(?:base|baseline|control|reference|before|old|orig|original|default|defaults|stock|vanilla"
    r"|upstream|main|master|trunk|unpatched|direct|plain|off|no|none|false|disabled)\b",
    re.IGNORECASE,
)
# A baseline may lack a few of the runs that another side has.
_ENOUGH_PAIRS = 0.8

Order = Mapping[str, Sequence[str]]


def side_names(table: pd.DataFrame, by: Sequence[str]) -> pd.Series:
    """Each row's side, as `compare_baseline` spells it."""
    rows = table[list(by)].itertuples(index=False, name=None)
    texts = [SEPARATOR.join(map(labels.spell, row)) for row in rows]
    return pd.Series(texts, table.index, dtype="str")


def independent_choices(configurations: Configurations, order: Order) -> list[str]:
    """The labels that vary and are no conditions, less those that follow from the others."""
    ranks = labels.ranks(configurations.labels, {})
    kept = labels.varying(configurations.labels)
    distinct = len(ranks.drop_duplicates())

    def expendable(name: str) -> tuple[int, bool, bool]:
        # Of `instance` and the `family` and `size` that make it, the two say more.
        is_number = pd.api.types.is_numeric_dtype(configurations.labels[name])
        return -ranks[name].nunique(), name in order, not is_number

    choices = [name for name in kept if name not in configurations.conditions]
    for name in sorted(choices, key=lambda each: (expendable(each), -choices.index(each))):
        others = [other for other in kept if other != name]
        if others and len(ranks[others].drop_duplicates()) == distinct:
            kept = others
    return [name for name in choices if name in kept]


def unasked_comparisons(configurations: Configurations, order: Order) -> list[Compare]:
    """One for each choice, with all else equal. Those among words come before those of numbers."""
    typed, conditions = configurations.labels, configurations.conditions
    choices = independent_choices(configurations, order)
    following = [name for name in typed.columns if name not in (*choices, *conditions)]
    table = configurations.coordinates.drop(columns=following)
    factors = _factors(labels.ranks(typed[[*choices, *conditions]], {}).drop_duplicates(), choices)
    factors.sort(key=lambda by: all(pd.api.types.is_numeric_dtype(typed[name]) for name in by))
    return [
        Compare(by=SEPARATOR.join(by), baseline=baseline, ignore=following)
        for by in factors
        if (baseline := _baseline(table, by, order)) is not None
    ]


def _factors(tried: pd.DataFrame, choices: list[str]) -> list[list[str]]:
    """Joins labels that cannot be changed apart, as a server and its version, into one choice."""
    factors = [[name] for name in choices]
    fewest = _islands(tried, [choices]) if choices else 0
    while len(factors) > 1 and _islands(tried, factors) > fewest:
        mergers = (
            [one + other, *(each for each in factors if each not in (one, other))]
            for one, other in combinations(factors, 2)
        )
        factors = min(mergers, key=lambda merged: _islands(tried, merged))
    return [sorted(each, key=choices.index) for each in factors]


def _islands(tried: pd.DataFrame, factors: list[list[str]]) -> int:
    """How many sets of rows there are between which no change of a single factor leads."""
    alike = [labels.group_ids(tried.drop(columns=factor)) for factor in factors]
    island = pd.Series(range(len(tried)), tried.index)
    while True:
        before = island
        for group in alike:
            island = island.groupby(group).transform("min")
        if island.equals(before):
            return island.nunique()


def _baseline(table: pd.DataFrame, by: list[str], order: Order) -> str | None:
    """The first under `order`; else one named like the status quo; else the first in sort order."""
    sides = side_names(table, by)
    group = labels.group_ids(table.drop(columns=by))
    partners = (group.groupby(group).transform("size") - 1).groupby(sides).sum()
    in_order = sides[labels.group_ids(table[by], order).sort_values().index].unique()
    paired = [str(side) for side in in_order if partners[side] > 0]
    if not paired or any(name in order for name in by):
        return next(iter(paired), None)
    central = [side for side in paired if partners[side] >= _ENOUGH_PAIRS * partners.max()]
    named = [side for side in central if _STATUS_QUO.search(side.replace("_", " "))]
    return (named or central)[0]


def varied_alone(configurations: Configurations, order: Order) -> pd.Series:
    """Where one factor at a time was changed from one setup, the label changed in each row."""
    choices = independent_choices(configurations, order)
    ranks = labels.ranks(configurations.labels[choices], {})
    if len(choices) > 1:
        # That setup has each label's most common value.
        differs = ranks != ranks.drop_duplicates().mode().iloc[0]
        if (differs.sum(axis="columns") <= 1).all():
            return differs.idxmax(axis="columns").where(differs.any(axis="columns"))
    return pd.Series(None, ranks.index, dtype="str")
