"""Which side wins, by how much, and where that changes."""

import math
from typing import Any

import pandas as pd

from benchbook.figures.blocks import Item
from benchbook.figures.charts.ratios import Comparison, comparisons, ratio_text, side_name
from benchbook.figures.phrases import joined, sentences
from benchbook.figures.subset import StudySubset

_VERDICTS = {
    "better": "better",
    "worse": "worse",
    "trade-off": "a trade-off",
    "same": "the same",
    "inconclusive": "too uncertain to call",
}
_MOST_CROSSINGS = 2
_TIMES_FROM = 2


def sides(subset: StudySubset) -> list[Item]:
    """A point per side, over all its pairs."""
    verdicts = subset.table("verdicts")
    items = []
    for comparison in comparisons(subset):
        table = comparison.rows
        of_comparison = comparison.part_of(verdicts)
        means = comparison.part_of(subset.table("overall"))
        means = means[means.metric == comparison.main_metric]
        for ids in subset.groups(comparison.labels, table.index.unique()):
            rows = table.loc[ids]
            main = rows[rows.metric == comparison.main_metric]
            mean = next(means[means.index.isin(ids)].itertuples(), None)
            text = sentences(
                _size(subset, main, mean),
                _overall(subset, rows, of_comparison.verdict[ids]),
            )
            side = side_name(subset, comparison.labels, ids[0])
            items.append(Item(text, f"{side} against {comparison.baseline}."))
    return items


def _size(subset: StudySubset, rows: pd.DataFrame, mean: Any) -> str:
    known = list(rows.dropna(subset="ratio").sort_values("ratio").itertuples())
    if not known:
        return ""
    metric = subset.words.metric(str(known[0].metric))
    if subset.count(subset.conditions, rows.index) > 1 and mean.ratio > 0:
        worst, best = (known[0], known[-1])[:: 1 if mean.better_when == "higher" else -1]
        return (
            f"Over {mean.pairs} pairs, its {metric} is {mean.ratio:.2f}× the baseline's (geometric "
            f"mean): {_end(worst, mean.worst_pair)} at worst and "
            f"{_end(best, mean.best_pair)} at best."
        )
    size = " to ".join(dict.fromkeys([ratio_text(known[0]), ratio_text(known[-1])]))
    return f"Its {metric} is {size} the baseline's{_at_least(rows)}."


def _end(row: Any, pair: str) -> str:
    since = "" if pd.isna(row.changed_at) else f", since {row.changed_at}"
    return f"{ratio_text(row)} ({pair}{since})"


def _at_least(rows: pd.DataFrame) -> str:
    """What is left of a lead in every pair, once noise and unsteadiness are allowed for."""
    has_slack = rows.ratio_assured != rows.ratio
    if rows.verdict.nunique() > 1 or rows.ratio_assured.isna().any() or not has_slack.any():
        return ""
    nearest = rows.ratio_assured.iloc[(rows.ratio_assured - 1).abs().argmin()]
    times = max(nearest, 1 / nearest)
    if times >= _TIMES_FROM:
        least = f"{math.floor(10 * times) / 10:g} times"
    else:
        least = f"{math.floor(100 * abs(nearest - 1))}%"
    return "" if least == "0%" else f": {rows.verdict.iloc[0]}, by at least {least}"


def _overall(subset: StudySubset, rows: pd.DataFrame, verdicts: pd.Series) -> str:
    opening = "All metrics together, it is" if rows.metric.nunique() > 1 else "That is"
    tally = _tally(verdicts, rows)
    traded = rows.loc[verdicts.index[verdicts == "trade-off"]]
    if traded.empty:
        return f"{opening} {tally}."

    total = traded.index.nunique()

    def metrics(verdict: str) -> str:
        """The most frequent, and the next if they hold for half of the trade-offs."""
        counts = traded.metric[traded.verdict == verdict].value_counts(sort=False)
        most, *fewer = sorted(set(counts), reverse=True)
        told = [most, *(each for each in fewer[:1] if 2 * each >= total)]
        return " and ".join(
            f"on {joined(map(subset.words.metric, counts.index[counts == count]), 4)}"
            + f" ({count} of {total})" * (told != [total])
            for count in told
        )

    where = "It" if verdicts.nunique() == 1 else f"In the trade-off{'s' * (total > 1)} it"
    return f"{opening} {tally}. {where} wins {metrics('better')} but loses {metrics('worse')}."


def _tally(verdicts: pd.Series, rows: pd.DataFrame) -> str:
    """As in `better in 5 of 11 pairs and a trade-off in 6`."""
    counts = verdicts.value_counts()
    found = [(text, counts[name]) for name, text in _VERDICTS.items() if name in counts]
    if len(found) == 1:
        pairs = {1: "", 2: " in both pairs"}.get(len(verdicts), f" in all {len(verdicts)} pairs")
        tally = found[0][0] + pairs
    else:
        first, *rest = (f"{text} in {count}" for text, count in found)
        tally = joined([f"{first} of {len(verdicts)} pairs", *rest])
    headlines = rows.doubt[~rows.index.duplicated()]
    doubts = headlines[verdicts.index[verdicts == "inconclusive"]]
    if doubts.notna().any():
        tally += f", {'as' if doubts.notna().all() else 'at times as'} {doubts.mode().iloc[0]}"
    return tally


def crossings(subset: StudySubset) -> list[Item]:
    """Where each side is clearly ahead on some stretch of an axis that has an order."""
    axis = subset.analysis.axis
    if axis is None or not subset.is_ordered(axis) or axis in subset.filters:
        return []
    items = []
    for comparison in comparisons(subset):
        table = comparison.part_of(subset.table("crossovers"))
        table = table[table.metric == comparison.main_metric]
        others = [name for name in subset.ranks if name != axis]
        lines = [table.loc[ids] for ids in subset.groups(others, table.index.unique())]
        changing = [
            each for each in lines if each.side_ahead[each.clear_from.notna()].nunique() > 1
        ]
        if not changing:
            continue
        telling = [
            name
            for name in subset.distinguishing(list(table.index))
            if name not in (axis, *comparison.labels)
        ]
        more = len(changing) - _MOST_CROSSINGS
        text = sentences(
            *(_crossing(subset, comparison, each, telling) for each in changing[:_MOST_CROSSINGS]),
            more > 0 and f"It changes in {more} more of the {len(lines)} cases.",
        )
        metric = subset.words.metric(comparison.main_metric)
        items.append(Item(text, f"The lead in {metric} changes with {axis}."))
    return items


def _crossing(
    subset: StudySubset, comparison: Comparison, line: pd.DataFrame, telling: list[str]
) -> str:
    def between(first: str, last: str) -> str:
        return first if first == last else f"{first} to {last}"

    def stretch(row: Any) -> str:
        whole = between(row.along_from, row.along_to)
        clear = "" if pd.isna(row.clear_from) else between(row.clear_from, row.clear_to)
        doubt = "" if clear == whole else f" (clearly at {clear})" if clear else " (not clearly)"
        return f"at {whole}{doubt}"

    first = line.index[0]
    side = side_name(subset, comparison.labels, first)
    parts = [
        sentences(
            comparison.baseline if row.side_ahead == row.compare_baseline else side,
            not n and "leads",
            stretch(row),
        )
        for n, row in enumerate(line.itertuples())
    ]
    case = subset.caption(first, telling)
    opening = f"With {case}, " if case else ""
    if subset.count(comparison.labels, comparison.rows.index) > 1:
        pair = f"{side} and {comparison.baseline}"
        opening = f"Between {pair}{f' with {case}' * bool(case)}, "
    return f"{opening}{', '.join(parts)}."


def ranking(subset: StudySubset) -> list[Item]:
    """Many sides in one point: their range in the main metric, and a tally of the verdicts."""
    items = []
    for comparison in comparisons(subset):
        rows = comparison.rows[comparison.rows.metric == comparison.main_metric]
        known = list(rows.dropna(subset="ratio").sort_values("ratio").itertuples())
        ends: list[Any] = known[:1] + known[1:][-1:]
        size = " to ".join(f"{ratio_text(row)}{subset.aside(row.Index)}" for row in ends)
        verdicts = comparison.part_of(subset.table("verdicts")).verdict
        over = "All metrics together, the" if comparison.rows.metric.nunique() > 1 else "The"
        metric = subset.words.metric(comparison.main_metric)
        text = sentences(
            size and f"Relative to it, {metric} {'runs from' if len(ends) > 1 else 'is'} {size}.",
            f"{over} other side is {_tally(verdicts, comparison.rows)}.",
        )
        items.append(Item(text, f"Against {comparison.baseline}."))
    return items
