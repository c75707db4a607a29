"""Which side of each comparison wins, where, by how much, and what it gives up for that."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import fmean, median
from typing import Any, NamedTuple

import pandas as pd

from benchbook.figures.blocks import Item
from benchbook.figures.charts.ratios import Comparison, comparisons
from benchbook.figures.phrases import counted, joined, number, relative, sentences
from benchbook.figures.sentences import naming
from benchbook.figures.sentences.best import Yardstick, yardstick
from benchbook.figures.subset import StudySubset

_MOST_SIDES = 6
_MOST_DRAWBACKS = 3
_FEWEST_FOR_MEAN = 6
_LOPSIDED = 3
_NOTABLE_SLACK = 1.05
_RELEASE = re.compile(r"version|release")
_OPPOSITE = {"better": "worse", "worse": "better"}


class _Case(NamedTuple):
    """One pair in one metric, seen from either of its sides."""

    config_id: int
    """That of the side which is not the baseline, whichever way it is seen."""
    baseline_id: int
    metric: str
    value: float
    rival_value: float
    ratio: float
    assured: float
    verdict: str
    gain: float
    """The logarithm of how many times better it is."""
    margin: float
    """That of the half width of its interval."""
    least: float
    """That of the least change that counts."""
    doubt: str
    changed_at: str

    def turned(self) -> "_Case":
        return self._replace(
            value=self.rival_value,
            rival_value=self.value,
            ratio=1 / self.ratio if self.ratio else math.nan,
            assured=1 / self.assured if self.assured else math.nan,
            verdict=_OPPOSITE.get(self.verdict, self.verdict),
            gain=-self.gain,
        )


class _Side(NamedTuple):
    name: str
    rival: str
    cases: list[_Case]
    """In the main metric."""
    others: list[_Case]
    """In the other metrics."""

    def turned(self) -> "_Side":
        main, others = ([case.turned() for case in each] for each in (self.cases, self.others))
        return _Side(self.rival, self.name, main, others)

    def having(self, *verdicts: str) -> list[_Case]:
        return [case for case in self.cases if case.verdict in verdicts]


_Telling = tuple[str, str, _Case]
"""A headline, its text, and the case that shows it best."""


class Outcome(NamedTuple):
    """Of one comparison."""

    item: Item
    comparison: Comparison
    config_id: int
    """With its baseline, the pair in which the winner's lead is widest."""
    is_decisive: bool
    """Whether at least half of its pairs have a winner."""


def outcomes(subset: StudySubset, but: Collection[str] = ()) -> list[Outcome]:
    """The declared comparisons in their order; of unasked ones, the decisive first."""
    contests = (_Contest(subset, each) for each in comparisons(subset) if each.by not in but)
    found = [contest.outcome() for contest in contests if contest.sides]
    is_declared = subset.analysis.pairs.is_declared
    return sorted(found, key=lambda each: not (is_declared or each.is_decisive))


def _cases(subset: StudySubset, comparison: Comparison) -> list[_Case]:
    rows = comparison.part_of(subset.analysis.comparison.frame)
    compared: list[Any] = list(rows[rows.index.isin(comparison.rows.index)].itertuples())
    return [
        _Case(
            row.Index,
            row.baseline_id,
            row.metric,
            row.value,
            row.baseline_value,
            row.ratio if row.is_relative else math.nan,
            row.ratio_assured,
            row.verdict,
            -row.loss if row.is_relative else math.nan,
            math.log(row.ratio_high / row.ratio) if row.ratio_high > 0 else 0,
            math.log1p(row.least_change),
            "" if pd.isna(row.doubt) else row.doubt,
            "" if pd.isna(row.changed_at) else row.changed_at,
        )
        for row in compared
        # Throughput says nothing where --rate fixes it.
        if not (row.metric == "tps" and row.rate > 0)
    ]


def _ids(cases: Sequence[_Case]) -> list[int]:
    return [case.config_id for case in cases]


def _largest(cases: Sequence[_Case]) -> _Case:
    return max(cases, key=lambda case: -math.inf if math.isnan(case.gain) else case.gain)


class _Contest:
    def __init__(self, subset: StudySubset, comparison: Comparison) -> None:
        self.subset = subset
        self.comparison = comparison
        self.stick: Yardstick = yardstick(subset, comparison.main_metric)
        cases = _cases(subset, comparison)
        main = [case for case in cases if case.metric == self.stick.metric]
        self.baseline = self._name(main[0].baseline_id) if main else ""
        self.sides = []
        for group in subset.groups(comparison.labels, _ids(main)):
            ids = set(group)
            own = [case for case in main if case.config_id in ids]
            others = [c for c in cases if c.config_id in ids and c.metric != self.stick.metric]
            self.sides.append(_Side(self._name(group[0]), self.baseline, own, others))

    def _name(self, config_id: int) -> str:
        return naming.caption(self.subset, config_id, self.comparison.labels)

    def _labels(self, ids: Sequence[int]) -> list[str]:
        """Those that tell one case from another."""
        return [n for n in self.subset.distinguishing(ids) if n not in self.comparison.labels]

    def _where(self, ids: Collection[int], among: Sequence[int]) -> str:
        if len(ids) == len(among):
            return {1: "", 2: " in both cases"}.get(len(ids), f" in all {len(ids)} cases")
        told = naming.where(self.subset, ids, among, self._labels(among))
        return f" with {told}" if told else f" in {len(ids)} of {len(among)} cases"

    def _place(self, cases: Sequence[_Case], side: _Side) -> str:
        return self._where(_ids(cases), _ids(side.cases))

    def outcome(self) -> Outcome:
        lead, text, shown = self._duel() if len(self.sides) == 1 else self._field()
        item = Item(text, naming.at_start(lead), self.comparison.runs[shown.config_id])
        decided = sum(len(side.having("better", "worse")) for side in self.sides)
        is_decisive = 2 * decided >= sum(len(side.cases) for side in self.sides)
        return Outcome(item, self.comparison, shown.config_id, is_decisive)

    def _duel(self) -> _Telling:
        """Two sides."""
        side = self.sides[0]
        if len(side.having("worse")) > len(side.having("better")):
            side = side.turned()
        wins, losses = side.having("better"), side.having("worse")
        if not wins:
            return self._draw(side)
        headline = f"{side.name} {self.stick.beats(side.rival)}{self._place(wins, side)}."
        if not losses:
            text = sentences(
                f"Its {self.stick.name} is {self._size(side, wins)}.",
                self._at_least(wins),
                self._drawbacks(side, wins),
                self._elsewhere(side),
            )
            return headline, text, _largest(wins)
        deciding = self._deciding(side)
        if deciding or len(wins) < _LOPSIDED * len(losses) or 2 * len(wins) <= len(side.cases):
            on = f" on {deciding}" * bool(deciding)
            headline = f"{side.name} or {side.rival}: it depends{on}."
        text = sentences(self._lead(side), self._lead(side.turned()), self._on_average(side))
        return headline, text, _largest(wins)

    def _lead(self, side: _Side) -> str:
        wins = side.having("better")
        return sentences(
            f"{naming.at_start(side.name)} leads{self._place(wins, side)}: "
            f"its {self.stick.name} is {self._size(side, wins)}.",
            self._drawbacks(side, wins),
        )

    def _deciding(self, side: _Side) -> str:
        wins, losses = (_ids(side.having(each)) for each in ("better", "worse"))
        labels = self._labels(_ids(side.cases))
        for label in labels:
            if naming.separates(self.subset, label, wins, losses):
                return naming.subject(self.subset, label)
        return ""

    def _draw(self, side: _Side) -> _Telling:
        is_level = len(side.having("same")) == len(side.cases)
        headline = (
            f"{side.name} and {side.rival} are level in {self.stick.name}."
            if is_level
            else f"Neither {side.name} nor {side.rival} is clearly ahead in {self.stick.name}."
        )
        reason = _doubt(side.cases) or "noise could explain that"
        text = sentences(
            f"The {self.stick.name} of {side.name} is {self._size(side, side.cases)}"
            f"{f', but {reason}' * (not is_level)}.",
            *(
                self._drawbacks(each, each.cases, f"{naming.at_start(each.name)} is")
                for each in (side, side.turned())
            ),
        )
        return headline, text, side.cases[0]

    def _size(self, side: _Side, cases: Sequence[_Case]) -> str:
        """As in `10% to 28% higher (most with 80 GB memory: 5,956 against 4,640 tps)`."""
        case = _largest(cases)
        values = self.stick.against(case.value, case.rival_value)
        size = relative(each.ratio for each in cases)
        if len(cases) > 1:
            place = naming.caption(self.subset, case.config_id, self._labels(_ids(side.cases)))
            is_widest = case.verdict == "better" and relative([case.ratio]) != size
            values = f"{'most ' * is_widest}with {place}: {values}"
        return f"{size} ({values})" if size else values

    def _at_least(self, wins: Sequence[_Case]) -> str:
        """What is left of the narrowest lead, where noise or unsteadiness takes much of it."""
        if any(math.isnan(case.assured) for case in wins):
            return ""
        least = min(wins, key=lambda case: abs(math.log(case.assured))).assured
        slack = min(case.gain for case in wins) - abs(math.log(least))
        if slack < math.log(_NOTABLE_SLACK) or abs(least - 1) < 0.01:
            return ""
        step = 10 if least >= 2 else 100
        rounded = (math.floor if least > 1 else math.ceil)(step * least) / step
        return f"Allowing for noise, it is at least {relative([rounded])}."

    def _elsewhere(self, side: _Side) -> str:
        if not (rest := side.having("same", "inconclusive")):
            return ""
        labels = self._labels(_ids(side.cases))
        told = naming.where(self.subset, _ids(rest), _ids(side.cases), labels)
        opening = f"With {told}," if told else "Elsewhere"
        if not side.having("inconclusive"):
            return f"{opening} they are level."
        gaps = [abs(case.ratio - 1) for case in rest if case.ratio > 0]
        gap = f"a gap of up to {max(0.01, *gaps):.0%}" if gaps else ""
        aside = _in_brackets(gap, (doubt := _doubt(rest)) and f"but {doubt}")
        return f"{opening} neither is clearly ahead{aside}."

    def _on_average(self, side: _Side) -> str:
        mean = fmean(math.log(case.ratio) for case in side.cases)
        if len(side.cases) < _FEWEST_FOR_MEAN or math.isnan(mean) or not self.subset.conditions:
            return ""
        return (
            f"On average over all {len(side.cases)} cases, the {self.stick.name} of {side.name} is "
            f"{relative([math.exp(mean)])}."
        )

    def _drawbacks(self, side: _Side, cases: Sequence[_Case], opening: str = "But it is") -> str:
        """The metrics in which it loses in most of these cases."""
        ids = set(_ids(cases))
        lost: dict[str, list[_Case]] = {}
        for case in side.others:
            if case.config_id in ids and case.verdict == "worse":
                lost.setdefault(case.metric, []).append(case)
        told = [
            self.subset.words.metric(metric)
            + _in_brackets(
                relative([case.ratio for case in found]),
                f"in {len(found)} of {len(ids)}" * (len(found) < len(ids)),
            )
            for metric, found in lost.items()
            if 2 * len(found) > len(ids)
        ]
        return f"{opening} worse in {joined(told[:_MOST_DRAWBACKS])}." if told else ""

    def _field(self) -> _Telling:
        """Three sides or more, ranked by their geometric mean over the cases that all have."""
        shared = set.intersection(*({c.baseline_id for c in s.cases} for s in self.sides))
        cases = {
            side.name: [case for case in side.cases if case.baseline_id in shared or not shared]
            for side in self.sides
        }
        gains = {self.baseline: 0.0} | {name: _mean_gain(own) for name, own in cases.items()}
        order = sorted(gains, key=lambda name: -gains[name])
        leaders = self._level_with_first(order, gains, cases)
        choices = joined(naming.subject(self.subset, label) for label in self.comparison.labels)
        claim = f"{joined(leaders, 4)} {'is' if len(leaders) == 1 else 'are'} {self.stick.best}"
        if len(leaders) == len(order):
            claim = "none is clearly ahead"
        headline = (
            f"Of {len(order)} choices of {choices}, {claim}{' on average' * (len(shared) != 1)}."
        )
        first = next((side for side in self.sides if side.name == order[0]), None)
        parts = [
            self._values(order, cases)
            if len(shared) == 1
            else self._means(order, gains, len(shared))
        ]
        if len(leaders) == 1 and len(shared) != 1:
            parts += [self._losses(first) if first else "", self._overtakers(first)]
        if len(leaders) == 1 and first:
            opening = f"Against {self.baseline}, {first.name} is"
            parts.append(self._drawbacks(first, first.cases, opening))
        newest = self.sides[-1]
        if _RELEASE.search(self.comparison.by) and newest is not first and len(shared) != 1:
            parts.append(self._losses(newest, f"The newest, {newest.name},"))
        return headline, sentences(*parts), _largest((first or self.sides[0]).cases)

    def _level_with_first(
        self, order: list[str], gains: dict[str, float], cases: dict[str, list[_Case]]
    ) -> list[str]:
        def noise(name: str) -> float:
            own = cases.get(name, [])
            if own and all(case.verdict == "inconclusive" and case.doubt for case in own):
                return abs(gains[name])
            return math.hypot(*(case.margin for case in own)) / max(1, len(own))

        least = median(case.least for own in cases.values() for case in own)
        first, *rest = order
        return [
            first,
            *(n for n in rest if gains[first] - gains[n] <= max(least, noise(first), noise(n))),
        ]

    def _values(self, order: list[str], cases: dict[str, list[_Case]]) -> str:
        """Of a single case."""
        values = {name: own[0].value for name, own in cases.items()}
        values[self.baseline] = next(iter(cases.values()))[0].rival_value
        parts = [f"{self.stick.amount(values[name])} with {name}" for name in order]
        lead = relative(case.ratio for case in cases.get(order[0], []))
        return sentences(
            lead and f"Against {self.baseline}, its {self.stick.name} is {lead}.",
            f"From best to worst: {_ends(parts)}.",
        )

    def _means(self, order: list[str], gains: dict[str, float], shared: int) -> str:
        sign = 1 if self.stick.is_higher_better else -1
        parts = [
            f"{_times(math.exp(sign * gains[name]))} with {name}"
            for name in order
            if name != self.baseline
        ]
        over = counted(shared, "case") if shared else "cases that differ from side to side"
        return f"Against {self.baseline}, over {over}, {self.stick.name} is {_ends(parts)}."

    def _losses(self, side: _Side, subject: str = "") -> str:
        """Where it loses to the baseline, and since which side, if they have an order."""
        if not (lost := side.having("worse")):
            return ""
        worst = _largest([case.turned() for case in lost]).turned()
        detail = relative([worst.ratio])
        if detail and len(lost) > 1:
            place = naming.caption(self.subset, worst.config_id, self._labels(_ids(side.cases)))
            detail = f"at worst {detail}, with {place}"
        is_earlier = worst.changed_at and not side.name.endswith(worst.changed_at)
        since = f"; most of that came with {worst.changed_at}" if is_earlier else ""
        return (
            f"{subject or f'But {side.name}'} loses to {self.baseline}{self._place(lost, side)}"
            f"{_in_brackets(detail and detail + since)}."
        )

    def _overtakers(self, winner: _Side | None) -> str:
        """Where a third side is clearly ahead of the winner, which is the baseline if None."""
        own = {case.baseline_id: case for case in winner.cases} if winner else {}
        ahead: dict[int, tuple[float, str]] = {}
        for rival in self.sides:
            for case in rival.having("better"):
                mine = own.get(case.baseline_id)
                gap = case.gain - (mine.gain if mine else math.nan if winner else 0)
                if gap > max(case.least, math.hypot(case.margin, mine.margin if mine else 0)):
                    ahead[case.baseline_id] = max(
                        ahead.get(case.baseline_id, (0, "")), (gap, rival.name)
                    )
        if not ahead:
            return ""
        among = sorted({case.baseline_id for each in self.sides for case in each.cases})
        rivals = Counter(name for _, name in ahead.values()).most_common()
        place = self._where(list(ahead), among)
        if len(rivals) == 1:
            return f"{naming.at_start(rivals[0][0])} is ahead of it{place}."
        return f"Another is ahead of it{place}: {joined((f'{n} in {k}' for n, k in rivals), 3)}."


def _doubt(cases: Sequence[_Case]) -> str:
    """What keeps most of the undecided ones from a verdict, if it is not their noise."""
    doubts = Counter(case.doubt for case in cases if case.verdict == "inconclusive")
    return next((doubt for doubt, _ in doubts.most_common(1)), "")


def _mean_gain(cases: Sequence[_Case]) -> float:
    """A side that did not finish, or is at zero, has a verdict but no ratio."""
    beyond = {case.verdict for case in cases if math.isnan(case.gain)}
    if beyond & {"better", "worse"}:
        return -math.inf if "worse" in beyond else math.inf
    return fmean([case.gain for case in cases if not math.isnan(case.gain)] or [0])


def _times(ratio: float) -> str:
    if not 0 < ratio < math.inf:
        return "beyond measure"
    return f"{ratio:.2f}×" if 0.1 <= ratio < 10 else f"{number(ratio)}×"


def _ends(parts: list[str]) -> str:
    """The first few and the last."""
    if len(parts) <= _MOST_SIDES:
        return "; ".join(parts)
    return f"{'; '.join(parts[: _MOST_SIDES - 2])}; and so on, to {parts[-1]}"


def _in_brackets(*parts: str) -> str:
    return f" ({', '.join(filter(None, parts))})" if any(parts) else ""
