"""Comparisons as heat maps, and each side's ratios at a glance."""

import math
import re
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from benchbook.figures.chart import (
    GREY,
    INK,
    Axis,
    Chart,
    Layer,
    Look,
    Mark,
    Panel,
    file_name,
    numbers,
)
from benchbook.figures.layout.rows import Rows, by_row
from benchbook.figures.phrases import number, sentences
from benchbook.figures.subset import StudySubset

_MOST_COLUMNS = 14
_MOST_TICKS = 9
_FEWEST_FOR_OVERALL = 3
_DOTS = {
    "better": Look(colour="#2e8b47", marker="triangle-up"),
    "worse": Look(colour="#8e44ad", marker="triangle-down"),
    "same": Look(colour=GREY, size=6),
    "inconclusive": Look(colour=GREY, size=6, marker="circle-open"),
}
_SIGNS = {"better": "✓", "worse": "✗", "same": "=", "inconclusive": "?"}
SIGNS_IN_WORDS = (
    "✓ is better and ✗ worse, whichever way the metric runs; = is the same, and ? too uncertain "
    "to call."
)
_EVIDENCE = {
    "repeats": "the spread between repeats",
    "single run": "single runs, which cannot show run-to-run noise",
}


class Comparison(NamedTuple):
    """One entry under `compare`, or one that was made unasked."""

    number: int
    by: str
    labels: list[str]
    """Those that name a side."""
    baseline: str
    """As it is named in a sentence."""
    rows: pd.DataFrame
    runs: dict[int, str]
    """By configuration, its own runs and then its baseline's."""

    def part_of(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of another table that belong to it, even if it is listed twice."""
        baseline = self.rows.compare_baseline.iloc[0]
        own = table.loc[(table.compare_by == self.by) & (table.compare_baseline == baseline)]
        keys = own.filter(["metric"]).assign(config_id=own.index)
        once: pd.DataFrame = own.loc[~keys.duplicated().to_numpy()]
        return once

    @property
    def main_metric(self) -> str:
        """Throughput says nothing where --rate fixes it."""
        names = list(self.rows.metric.unique())
        limited = self.rows.rate.notna().all()
        wanted = "latency_avg_ms" if limited else "tps"
        return wanted if wanted in names else str(names[0])


def comparisons(subset: StudySubset) -> Iterator[Comparison]:
    pairing = subset.analysis.pairs
    table = subset.table("comparison")
    groups = table.groupby(["compare_by", "compare_baseline"], sort=False)
    for position, ((by, baseline), rows) in enumerate(groups, 1):
        unique = rows[~rows.set_index("metric", append=True).index.duplicated()]
        pairs = pairing.frame
        pairs = pairs[(pairs.compare_by == by) & (pairs.compare_baseline == baseline)]
        runs = {
            own: f"{subset.runs[own]},{subset.runs[other]}"
            for own, other in zip(pairs.config_id, pairs.baseline_id, strict=True)
        }
        names = pairing.matchings[pairs.comparison.iloc[0]].by
        if not pairing.is_declared:
            names = _with_families(subset, names, [*pairs.config_id, *pairs.baseline_id])
        baseline_name = side_name(subset, names, pairs.baseline_id.iloc[0])
        yield Comparison(position, str(by), names, baseline_name, unique, runs)


def _with_families(subset: StudySubset, by: list[str], ids: list[int]) -> list[str]:
    """A version alone may not say of which server it is."""
    sides = subset.count(by, ids)
    return [
        name
        for name in subset.varying(ids)
        if name not in by
        and not subset.is_numeric(name)
        and subset.count([*by, name], ids) == sides
        if subset.count(name, ids) < sides or subset.spelt[by[0]][ids[0]][:1].isdigit()
    ] + by


def side_name(subset: StudySubset, labels: list[str], config_id: int) -> str:
    return subset.caption(config_id, labels) or f"no {labels[-1]}"


def ratio_text(row: Any) -> str:
    """A side at zero, or one that did not finish, has no ratio."""
    if not pd.isna(row.ratio):
        return (
            f"{row.ratio:.2f}×"
            if 0.1 <= row.ratio < 10
            else f"{number(float(f'{row.ratio:.2g}'))}×"
        )
    if row.value == row.baseline_value:
        return f"both {number(row.value)}"
    sides = " vs ".join(
        "unfinished" if pd.isna(each) else number(each) for each in (row.value, row.baseline_value)
    )
    return f"{sides} s" if row.metric == "stall_s" else sides


def signed_ratio(row: Any) -> str:
    return f"{ratio_text(row)} {_SIGNS[row.verdict]}"


def _shade(row: Any) -> float:
    """Full at twice or half the baseline, and never so pale that a verdict goes unseen."""
    if row.verdict not in ("better", "worse"):
        return 0
    size = abs(math.log2(row.ratio)) if row.ratio > 0 else 1
    return round((1 if row.verdict == "better" else -1) * min(1, 0.25 + 0.75 * size), 2)


def _hover(subset: StudySubset, comparison: Comparison, row: Any) -> str:
    bounded = not pd.isna(row.ratio_low + row.ratio_high)
    interval = f" ({number(row.ratio_low)} to {number(row.ratio_high)})" if bounded else ""
    verdict = row.verdict if pd.isna(row.doubt) else f"{row.verdict}: {row.doubt}"
    values = (("here", row.value), (comparison.baseline, row.baseline_value))
    return "\n".join(
        [
            subset.caption(row.Index),
            f"{subset.words.metric(row.metric)}: {ratio_text(row)}{interval}, {verdict}",
            ", ".join(f"{side}: {number(each)}" for side, each in values if not pd.isna(each)),
        ]
    )


def _cells(
    subset: StudySubset, comparison: Comparison, placed: list[tuple[int, int, Any]]
) -> Layer:
    rows = [row for _, _, row in placed]
    return Layer(
        kind="cells",
        x=[x for x, _, _ in placed],
        y=[y for _, y, _ in placed],
        shades=[_shade(row) for row in rows],
        texts=[signed_ratio(row) for row in rows],
        hovers=[_hover(subset, comparison, row) for row in rows],
        runs=[comparison.runs[row.Index] for row in rows],
    )


def _panel(rows: Rows, title: str, columns: list[str], cells: Layer) -> list[Panel]:
    width = max(10, 64 // len(columns))
    wrapped = [textwrap.fill(each, width, max_lines=3, placeholder="…") for each in columns]
    x = Axis(
        title=title,
        ticks=[(n + 0.5, text) for n, text in enumerate(wrapped)],
        limits=(0, len(columns)),
    )
    y = Axis(ticks=[(n + 0.5, text) for n, text in rows.axis.ticks], limits=(len(rows.ids), 0))
    return [Panel(x=x, y=y, layers=[cells])]


def _evidence(rows: pd.DataFrame) -> str:
    kinds = [text for kind, text in _EVIDENCE.items() if (rows.evidence == kind).any()]
    return f"Verdicts rest on {', or else on '.join(kinds)}."


def by_metric(subset: StudySubset, comparison: Comparison) -> list[Chart]:
    """Every pair, over every metric."""
    table = comparison.rows
    metrics = list(table.metric.unique())
    headings = [subset.words.metric(each).replace("transaction", "txn") for each in metrics]
    of_config: dict[Any, list[Any]] = {}
    for row in table.itertuples():
        of_config.setdefault(row.Index, []).append(row)

    def panels(rows: Rows) -> list[Panel]:
        placed = [
            (metrics.index(row.metric), y, row)
            for y, config_id in enumerate(rows.ids)
            for row in of_config[config_id]
        ]
        return _panel(rows, "", headings, _cells(subset, comparison, placed))

    return by_row(
        subset,
        list(of_config),
        panels,
        name=file_name("ratios", comparison.number),
        title=f"Each metric, relative to {comparison.baseline}",
        note=f"A cell is the row's value over that of {comparison.baseline} with all else equal.",
        caveat=sentences(SIGNS_IN_WORDS, _evidence(table)),
        named_by=list(dict.fromkeys([*comparison.labels, *subset.distinguishing(list(of_config))])),
        row_height=26,
    )


def along_axis(subset: StudySubset, comparison: Comparison) -> list[Chart]:
    """One metric, with the axis across: it shows where the winner changes."""
    metric = comparison.main_metric
    table = comparison.rows[comparison.rows.metric == metric]
    found: dict[Any, Any] = {row.Index: row for row in table.itertuples()}
    axis = subset.axis
    if axis is None or axis in comparison.labels:
        return []
    if not 1 < subset.count(axis, found) <= _MOST_COLUMNS:
        return []
    columns = subset.groups([axis], found)
    across = {each: x for x, ids in enumerate(columns) for each in ids}
    others = [name for name in subset.distinguishing(list(found)) if name != axis]
    lines = {ids[0]: ids for ids in subset.groups(others, found)}
    if len(lines) * len(columns) > 3 * len(found):
        return []

    def panels(rows: Rows) -> list[Panel]:
        placed = [
            (across[each], y, found[each])
            for y, first in enumerate(rows.ids)
            for each in lines[first]
        ]
        return _panel(
            rows,
            "Threads" if axis == "threads" else axis,
            [subset.spelt[axis][ids[0]] for ids in columns],
            _cells(subset, comparison, placed),
        )

    name = subset.words.metric(metric)
    return by_row(
        subset,
        list(lines),
        panels,
        name=file_name("ratios", comparison.number, metric),
        title=f"{name[:1].upper()}{name[1:]} relative to {comparison.baseline}, by {axis}",
        note=f"A cell is the row's value over that of {comparison.baseline} in the same column.",
        caveat=sentences(SIGNS_IN_WORDS, _evidence(table)),
        named_by=list(dict.fromkeys([*comparison.labels, *others])),
        row_height=30,
    )


def overall(subset: StudySubset, comparison: Comparison) -> list[Chart]:
    """A row per side: a dot for each pair, their geometric mean, and the two ends by name."""
    metric = comparison.main_metric
    table = comparison.rows[(comparison.rows.metric == metric) & (comparison.rows.ratio > 0)]
    means = comparison.part_of(subset.table("overall"))
    means = means[(means.metric == metric) & (means.ratio > 0)]
    if not (means.pairs >= _FEWEST_FOR_OVERALL).any():
        return []
    sides = {
        first: ids
        for ids in subset.groups(comparison.labels, table.index)
        for first in means.index.intersection(ids)
    }
    low, high = min(1, table.ratio.min()), max(1, table.ratio.max())
    reach = max(high / low, 1.1)
    limits = (low / reach**0.04, high * reach**0.55)
    name = subset.words.metric(metric)
    x = Axis(
        title=f"{name[:1].upper()}{name[1:]} over that of {comparison.baseline}, log scale",
        log=True,
        limits=limits,
        ticks=_ratio_ticks(*limits),
    )

    def panels(rows: Rows) -> list[Panel]:
        place = {each: y for y, first in enumerate(rows.ids) for each in sides[first]}
        shown = table[table.index.isin(place)]
        dots = [
            Layer(
                kind="dots",
                x=numbers(pairs.ratio),
                y=[place[each] for each in pairs.index],
                name=verdict,
                look=look.model_copy(update={"opacity": 0.7}),
                hovers=[_hover(subset, comparison, row) for row in pairs.itertuples()],
                runs=[comparison.runs[each] for each in pairs.index],
            )
            for verdict, look in _DOTS.items()
            if len(pairs := shown[shown.verdict == verdict])
        ]
        layers = [*dots, *_means_and_ends(means.loc[rows.ids])]
        return [Panel(x=x, y=rows.axis, layers=layers, marks=[Mark(start=1)])]

    return by_row(
        subset,
        list(sides),
        panels,
        name=file_name("overall", comparison.number),
        title=f"{name[:1].upper()}{name[1:]} against {comparison.baseline}, over all pairs",
        note="A dot is one pair. Each side's worst and best pairs are named and, where the sides "
        "have an order, so is the side that brought most of that change.",
        caveat=_evidence(table),
        named_by=comparison.labels,
        row_height=64,
        most_rows=12,
    )


def _means_and_ends(means: pd.DataFrame) -> list[Layer]:
    written = []
    row: Any
    for y, row in enumerate(means.itertuples()):
        ends = [("worst", row.worst_pair, row.worst_changed_at)]
        ends += [("best", row.best_pair, row.best_changed_at)]
        if row.better_when == "lower":
            ends.reverse()
        for (end, pair, side), ratio, lift in zip(
            ends, (row.ratio_min, row.ratio_max), (0.3, 0), strict=True
        ):
            since = "" if pd.isna(side) else f", since {side}"
            if not pd.isna(pair):
                written.append((ratio, y + lift, f"  {end}, {ratio:.2f}×: {_clipped(pair)}{since}"))
        written.append((row.ratio, y - 0.28, f"{row.ratio:.2f}×"))
    xs, ys, texts = zip(*written, strict=True)
    return [
        Layer(
            kind="dots",
            x=numbers(means.ratio),
            y=[float(y) for y in range(len(means))],
            name="geometric mean",
            look=Look(colour=INK, marker="diamond", size=11),
        ),
        Layer(
            kind="dots",
            x=numbers(xs),
            y=list(ys),
            look=Look(colour=INK, size=0),
            texts=list(texts),
            hovers=[""] * len(texts),
        ),
    ]


def _clipped(caption: str, most: int = 30) -> str:
    """A lone word needs no label before it."""
    caption = re.sub(r"^\w+=(?=[^\W\d][^=]*$)", "", caption)
    return caption if len(caption) <= most else f"{caption[: most - 1]}…"


def _ratio_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """The finest round steps that leave room for their text."""
    for steps in (
        [n / 100 for n in range(100, 1000, 2)],
        [n / 10 for n in range(10, 100)],
        (1, 1.25, 1.5, 2, 3, 5, 7),
        (1, 1.5, 2, 3, 5, 7),
        (1, 2, 5),
        (1,),
    ):
        places = [round(step * 10.0**power, 12) for power in range(-9, 10) for step in steps]
        inside = [at for at in places if low <= at <= high]
        if len(inside) <= _MOST_TICKS:
            break
    return [(at, f"{at:g}×") for at in inside]
