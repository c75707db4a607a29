"""Finds each configuration's baseline: the one that differs only in the label compared."""

from collections.abc import Sequence

import pandas as pd

from benchbook.config.model import Compare
from benchbook.errors import BenchbookError, listed, suggest
from benchbook.findings import Code, Finding
from benchbook.metrics.axes import coordinates
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.presentation import Answer
from benchbook.runs import labels
from benchbook.runs.resolve import WORK_LABEL

_COLUMNS = {
    "config_id": "int64",
    "baseline_id": "int64",
    "comparison": "int64",
    **dict.fromkeys(("compare_by", "compare_baseline", "side"), "str"),
}
# Even where these follow the compared label, a difference in them spoils the comparison.
_NEVER_FOLLOW = ("threads", "rate", WORK_LABEL)


def pair_up(configurations: Configurations, comparisons: Sequence[Compare]) -> Answer:
    """A row per pair; `comparison` is its position under `compare`."""
    table = coordinates(configurations)
    frame = configurations.frame
    rows = []
    findings = []
    for number, compare in enumerate(comparisons if len(table) else ()):
        is_baseline = _is_baseline(table, compare)
        sides = table[compare.by].astype(object).map(labels.spell, na_action="ignore")
        baseline = sides[is_baseline].iloc[0]
        equal = table[_must_be_equal(table, compare)]
        group_of = labels.group_ids(equal)
        baselines = group_of[is_baseline].groupby(group_of).groups
        for config_id in table.index[~is_baseline & sides.notna()]:
            partners = list(baselines.get(group_of[config_id], ()))
            if len(partners) == 1:
                rows.append(
                    (config_id, partners[0], number, compare.by, baseline, sides[config_id])
                )
                continue
            wanted = f"with {compare.by}={baseline} and all else equal"
            message = (
                f"There are {len(partners)} configurations {wanted}: "
                f"{listed(frame.caption[partners], 2)}."
                if partners
                else f"There is none {wanted}.{_nearest(equal, config_id, is_baseline)}"
            )
            findings.append(
                Finding(
                    Code.NO_PARTNER, frame.caption[config_id], message, frame.run_ids[config_id]
                )
            )
        compared = group_of[~is_baseline & sides.notna()]
        findings += [
            Finding(
                Code.NO_PARTNER,
                frame.caption[config_id],
                f"No other value of {compare.by} was run like this baseline.",
                frame.run_ids[config_id],
            )
            for config_id in table.index[is_baseline & ~group_of.isin(compared)]
        ]
    return Answer(pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS), findings)


def _is_baseline(table: pd.DataFrame, compare: Compare) -> pd.Series:
    known = [name for name in table if table[name].notna().any()]
    for name in (compare.by, *compare.ignore):
        if name not in known:
            raise BenchbookError(
                f"`compare` names {name!r}, which is no label",
                suggest(name, known),
                path="study.yml",
            )
    column = table[compare.by]
    values = labels.ordered_values(column)
    found = [value for value in values if labels.spell(value) == compare.baseline]
    if not found and labels.is_number(compare.baseline):
        found = [value for value in values if value == float(compare.baseline)]
    if not found:
        raise BenchbookError(
            f"no usable run has {compare.by}={compare.baseline}, the baseline under `compare`",
            suggest(compare.baseline, map(labels.spell, values)),
            path="study.yml",
        )
    return column.isin(found).astype(bool)


def _must_be_equal(table: pd.DataFrame, compare: Compare) -> list[str]:
    values_per_side = table.groupby(compare.by).nunique(dropna=False).max()
    return [
        str(name)
        for name, most in values_per_side.items()
        if name not in compare.ignore and (most > 1 or name in _NEVER_FOLLOW)
    ]


def _nearest(equal: pd.DataFrame, config_id: object, is_baseline: pd.Series) -> str:
    texts = equal.astype(object).map(
        lambda value: "none" if pd.isna(value) else labels.spell(value)
    )
    differs = texts[is_baseline] != texts.loc[config_id]  # type: ignore[call-overload]
    # A difference in threads alone is the likeliest slip, so it wins a tie.
    nearest = (differs.sum(axis=1) - 0.5 * differs.get("threads", 0)).idxmin()
    names = [name for name in texts if differs[name][nearest]]
    return f" The nearest has {', '.join(f'{name}={texts[name][nearest]}' for name in names)}."
