"""Axes for labels and for measured values."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from benchbook.figures.chart import Axis
from benchbook.figures.phrases import number
from benchbook.figures.subset import StudySubset

LOG_RANGE = 30
_CHARACTERS_ACROSS = 96


@dataclass(frozen=True)
class Measure:
    """A column to draw. Its interval, if any, is in `<column>_low` and `<column>_high`."""

    column: str
    title: str
    may_be_log: bool = False
    heading: str = ""
    """Above its panels, where measures share a title."""
    rule: float | None = None
    """A value to mark with a line."""

    def in_words(self, row: dict[str, Any]) -> str:
        value, low, high = (row.get(self.column + end) for end in ("", "_low", "_high"))
        if value is None or pd.isna(value):
            return ""
        has_interval = low is not None and high is not None and not pd.isna(low + high)
        interval = f" ({number(low)} to {number(high)})" if has_interval else ""  # type: ignore[arg-type]
        return f"{self.title}: {number(value)}{interval}"


def value_axis(title: str, values: pd.Series, *, may_be_log: bool) -> Axis:
    known = values.dropna()
    if not (may_be_log and len(known) and 0 < known.min() * LOG_RANGE < known.max()):
        return Axis(title=title)
    low, high = known.min() / 1.5, known.max() * 1.5
    steps = (1, 2, 5) if high < 3000 * low else (1,)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    places = [float(f"{step}e{power}") for power in powers for step in steps]
    ticks = [(at, number(at)) for at in places if low <= at <= high]
    return Axis(title=f"{title}, log scale", log=True, ticks=ticks)


def label_axis(
    subset: StudySubset, name: str, ids: Sequence[int], columns: int
) -> tuple[Axis, dict[int, float]]:
    """The axis, with the tested values as ticks, and each configuration's position on it."""
    groups = subset.groups([name], ids)
    title = subset.words.heading(name) if name in ("threads", "rate") else name
    values = subset.all_places[name][[group[0] for group in groups]]
    if subset.is_numeric(name) and values.notna().any():
        places = [float(value) for value in values.dropna()]
        lowest, highest = min(places), max(places)
        # Steps that multiply leave the middle value far below the middle of the range.
        multiplies = highest >= 8 * lowest and statistics.median(places) < 0.27 * highest
        log = lowest > 0 and (name == "threads" or multiplies)
        if values.isna().any():
            # The first group lacks the label. It has no place on the scale, so it stands aside.
            ratio, span = (highest / lowest if log else 1), highest - lowest
            aside = lowest / max(ratio**0.3, 2) if log else lowest - (0.3 * span or 1)
            places.insert(0, aside)
    else:
        places, log = [float(n) for n in range(len(groups))], False
    ticks = [(at, subset.spelt[name][group[0]]) for at, group in zip(places, groups, strict=True)]
    scaled = [math.log(at) if log else at for at in places]
    margin = 0.05 * (max(scaled) - min(scaled)) or 0.5
    low, high = min(scaled) - margin, max(scaled) + margin
    if subset.is_numeric(name) or len(ticks) > 12:
        ticks = _uncrowded(ticks, [(at - low) / (high - low) for at in scaled], columns)
    axis = Axis(
        title=f"{title}, log scale" if log and name != "threads" else title,
        log=log,
        ticks=ticks,
        limits=(math.exp(low), math.exp(high)) if log else (low, high),
    )
    return axis, {each: at for at, group in zip(places, groups, strict=True) for each in group}


def _uncrowded(
    ticks: list[tuple[float, str]], shares: list[float], columns: int
) -> list[tuple[float, str]]:
    """Leaves out the ticks whose text would touch the one before."""
    kept = []
    free_from = -math.inf
    for share, tick in sorted(zip(shares, ticks, strict=True)):
        centre, half = share * _CHARACTERS_ACROSS / columns, len(tick[1]) / 2 + 0.4
        if centre - half >= free_from:
            kept.append(tick)
            free_from = centre + half
    return kept
