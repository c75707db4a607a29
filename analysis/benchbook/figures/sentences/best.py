"""The best configuration under each set of conditions."""

import re
from collections import Counter
from typing import Any, NamedTuple

import pandas as pd

from benchbook.figures.blocks import Item, Table
from benchbook.figures.charts.cost import currency, plans
from benchbook.figures.charts.results import own_metrics
from benchbook.figures.phrases import joined, number, relative, sentences
from benchbook.figures.sentences import naming
from benchbook.figures.subset import StudySubset
from benchbook.metrics.comparison import MIN_CHANGE
from benchbook.schema import catalog

MOST_CONDITIONS = 4
_MOST_LEVEL = 3
_KINDS_OF_TIME = ("real", "wall", "elapsed")
_DURATION = re.compile(r"(?<![a-z])(?:real|wall|elapsed|duration|(?:run_?)?time)(?![a-z])", re.I)


class Yardstick(NamedTuple):
    """A metric that choices are ranked by, and the words for it."""

    metric: str
    name: str
    unit: str
    is_higher_better: bool
    is_built_in: bool

    @property
    def is_speed(self) -> bool:
        if self.is_higher_better:
            return self.is_built_in or self.unit.endswith("/s")
        return not self.is_built_in and bool(_DURATION.search(self.metric))

    @property
    def best(self) -> str:
        return "the fastest" if self.is_speed else f"the best in {self.name}"

    def beats(self, rival: str) -> str:
        return f"is faster than {rival}" if self.is_speed else f"beats {rival} on {self.name}"

    def amount(self, value: float) -> str:
        if pd.isna(value):
            return "unfinished"
        return f"{number(value)} {self.unit}".replace(" /", "/").strip()

    def against(self, value: float, rival: float) -> str:
        own = self.amount(value) if pd.isna(value + rival) else number(value)
        return f"{own} against {self.amount(rival)}"


def yardstick(subset: StudySubset, metric: str) -> Yardstick:
    if metric in own_metrics(subset):
        table = subset.table("measurements")
        row = table[table.metric == metric].iloc[0]
        unit = "" if pd.isna(row.metric_unit) else row.metric_unit
        name = f"{metric} time" if metric in _KINDS_OF_TIME else metric
        return Yardstick(metric, name, unit, row.better_when == "higher", is_built_in=False)
    units = {"tps": subset.words.tps, "qps": "queries/s", "stall_s": "s"}
    unit = units.get(metric, "ms" * metric.endswith("_ms"))
    is_higher = catalog.judged_columns().get(metric, "higher") == "higher"
    return Yardstick(metric, subset.words.metric(metric), unit, is_higher, is_built_in=True)


class Standing(NamedTuple):
    """The choices under one set of conditions, each at its best thread count."""

    stick: Yardstick
    values: pd.Series
    """By configuration, the best first."""
    level: list[int]
    """Those others whose gap to the best does not count."""

    @property
    def first(self) -> int:
        return int(self.values.index[0])

    def gap(self, config_id: int) -> str:
        top = self.values[self.first]
        return relative([self.values[config_id] / top]) if top > 0 else ""


def main_metric(subset: StudySubset) -> str:
    has_tps = subset.frame.tps.notna().any() and not subset.words.is_own
    return "tps" if has_tps else next(iter(own_metrics(subset)), "tps")


def standings(subset: StudySubset, metric: str) -> list[Standing]:
    stick = yardstick(subset, metric)
    question = subset.analysis.configurations.question
    if metric == "tps":
        table = subset.table("ranking")
        table = table.loc[~table.index.duplicated(), ["tps", "is_near_best"]]
        table = table.rename(columns={"tps": "value"})
    else:
        table = subset.table("measurements")
        table = table[table.metric == metric].dropna(subset="value")
        table = table.sort_values("value", ascending=not stick.is_higher_better, kind="stable")
        table = table[~subset.frame.sweep_id[table.index].duplicated()]
        best = table.value.groupby(question).transform("first")
        table["is_near_best"] = (table.value - best).abs() <= MIN_CHANGE["single run"] * best.abs()
    return [
        Standing(stick, rows.value, list(rows.index[1:][rows.is_near_best.iloc[1:].to_numpy(bool)]))
        for _, rows in table.groupby(question)
    ]


def best(subset: StudySubset, metric: str) -> list[Item]:
    """A point per set of conditions, or a tally if there are many."""
    found = standings(subset, metric)
    if len(found) > MOST_CONDITIONS:
        return _tally(subset, found)
    return [_standing(subset, each) for each in found]


def _standing(subset: StudySubset, standing: Standing) -> Item:
    stick, values, first = standing.stick, standing.values, standing.first
    case = naming.conditions(subset, first)

    def amount(config_id: int, *remarks: str) -> str:
        aside = "; ".join(filter(None, [*remarks, "not steady" * (config_id in subset.unsteady)]))
        return stick.amount(values[config_id]) + f" ({aside})" * bool(aside)

    if len(values) == 1:
        is_swept = (subset.frame.sweep_id == subset.frame.sweep_id[first]).sum() > 1
        title = "Throughput" if stick.metric == "tps" else stick.name
        text = (
            f"It {'peaks at' if is_swept else 'is'} {amount(first, naming.choice(subset, first))}."
        )
        return Item(text, f"{title}{case}.", subset.runs[first])
    level = [naming.choice(subset, each) for each in standing.level]
    parts = [
        f"{amount(first)} with {naming.choice(subset, first)}.",
        f"Level with it: {'; '.join(_first_few(level))}." * bool(level),
    ]
    rival, opening = _rival(subset, standing)
    if rival not in standing.level:
        parts.append(
            f"{opening} {amount(rival, standing.gap(rival))} with {naming.choice(subset, rival)}."
        )
    is_main = stick.metric == main_metric(subset)
    title = "Fastest" if stick.is_speed and is_main else f"Best {stick.name}"
    return Item(sentences(*parts), f"{title}{case}.", subset.runs[first])


def _rival(subset: StudySubset, standing: Standing) -> tuple[int, str]:
    """The best of another side says more than the same side with a little less of something."""
    first, second, *rest = (int(each) for each in standing.values.index)
    for matching in subset.analysis.pairs.matchings[:1]:
        others = [each for each in (second, *rest) if subset.count(matching.by, [first, each]) > 1]
        if others and others[0] != second:
            choice = joined(naming.subject(subset, label) for label in matching.by)
            return others[0], f"The best of another {choice} is"
    return second, "Next is"


def _first_few(names: list[str]) -> list[str]:
    return names if len(names) <= _MOST_LEVEL else [names[0], f"and {len(names) - 1} more"]


def _tally(subset: StudySubset, found: list[Standing]) -> list[Item]:
    contested = [each for each in found if len(each.values) > 1]
    if not contested:
        return []
    clear = [each for each in contested if not each.level]
    wins = Counter(naming.choice(subset, each.first, but=["threads"]) for each in clear)
    parts = [f"{name} in {count}" for name, count in wins.most_common()]
    if ties := len(contested) - len(clear):
        parts.insert(min(len(parts), _MOST_LEVEL), f"a tie in {ties}")
    text = f"Of {len(contested)} cases, {found[0].stick.best} is {joined(parts, _MOST_LEVEL + 2)}."
    by = joined(naming.subject(subset, name) for name in subset.conditions)
    return [Item(text, f"By {by}.")]


def best_table(subset: StudySubset) -> list[Table]:
    """Where there are too many sets of conditions for a sentence each."""
    found = standings(subset, main_metric(subset))
    if len(found) <= MOST_CONDITIONS:
        return []
    stick, money, priced = found[0].stick, currency(subset), plans(subset)
    heading = stick.name + f" ({stick.unit})" * bool(stick.unit)

    def row(standing: Standing) -> dict[str, Any]:
        first = standing.first
        cells = {"Best choice": naming.choice(subset, first), heading: standing.values[first]}
        for second in standing.values.index[1:2]:
            cells["Runner-up"] = naming.choice(subset, second)
            cells["Runner-up is"] = "level" if second in standing.level else standing.gap(second)
        return cells | {
            f"{money} a month{f' ({plan})' * bool(plan)}": table.cost_month.get(first)
            for plan, table in priced.items()
        }

    ids = [each.first for each in found]
    results = pd.DataFrame(map(row, found), pd.Index(ids))
    frame = subset.all_places.loc[ids, subset.conditions]
    frame = frame.join(results.rename(columns={name: f"{name} " for name in subset.conditions}))
    runs = [subset.runs[each] for each in ids]
    title = "The best under each set of conditions"
    return [Table("best", title, frame, labels=subset.conditions, runs=runs, words=subset.words)]
