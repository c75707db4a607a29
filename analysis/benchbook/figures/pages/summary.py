"""The first screen: the answers, what could overturn them, and one figure."""

from collections.abc import Iterator

from benchbook.figures.blocks import Block, Item, Text
from benchbook.figures.chart import Chart
from benchbook.figures.charts import load, ratios, results
from benchbook.figures.charts import timeline as timeline_charts
from benchbook.figures.charts.run_timeline import run_timelines
from benchbook.figures.pages import doubts
from benchbook.figures.phrases import counted, joined, sentences
from benchbook.figures.sentences import best, capacity, usage, why
from benchbook.figures.sentences.timeline import timeline_sentences
from benchbook.figures.sentences.winners import Outcome, outcomes
from benchbook.figures.subset import StudySubset

MOST_COMPARISONS = 4
MOST_METRICS = 3
NOTABLE_SHIFT = 0.005
# About twelve lines, which leaves room on the first screen for the doubts.
ROOM = 1500


def answers(subset: StudySubset) -> list[Item]:
    first, rest = _answers(subset)
    return first + rest


def _answers(subset: StudySubset) -> tuple[list[Item], list[Item]]:
    """Which choice wins and at what price, with as much else as fits the screen; and the rest."""
    gains = capacity.gains(subset)
    pairing = subset.analysis.pairs
    # Among many sizes of one thing, the largest wins; the news is where that ends.
    contests = outcomes(subset, but=() if pairing.is_declared else gains)[:MOST_COMPARISONS]
    main = best.main_metric(subset)
    own = [name for name in results.own_metrics(subset)[:MOST_METRICS] if name != main]
    has_choices = len(pairing.frame) > 0
    first = [
        *(item for each in contests[:1] for item in (each.item, *why.in_brief(subset, each))),
        *(
            _best(subset, main, contests)
            if has_choices or main != "tps"
            else capacity.throughput(subset)
        ),
        *usage.cost(subset),
        *usage.cheapest_in_brief(subset),
    ]
    rest = [
        *gains.values(),
        *(each.item for each in contests[1:]),
        *timeline_sentences(subset.analysis),
        *capacity.sweeps(subset, 1 if has_choices else capacity.MOST_LISTED),
        *capacity.rate_limited(subset),
        *capacity.utilisation(subset),
        *(item for metric in own for item in best.best(subset, metric)),
        *usage.per_transaction(subset, "write_kib_per_txn"),
        *usage.stalls(subset),
    ]
    while rest and (not first or _length([*first, rest[0]]) <= ROOM):
        first.append(rest.pop(0))
    return first, rest


def _best(subset: StudySubset, metric: str, contests: list[Outcome]) -> list[Item]:
    """Nothing if the only comparison has said it all."""
    if len(contests) == 1 and contests[0].comparison.main_metric == metric:
        others = set(subset.telling) - set(contests[0].comparison.labels)
        is_tabulated = subset.count(subset.conditions, subset.ids) > best.MOST_CONDITIONS
        if others <= set(subset.conditions if is_tabulated else ()):
            return []
    return best.best(subset, metric)


def _length(items: list[Item]) -> int:
    return sum(len(item.lead) + len(item.text) for item in items)


def extent(subset: StudySubset) -> str:
    """What was measured."""
    if not subset.run_ids:
        return f"From {len(subset.analysis.timeline.series.frame):,} time series, and no run."
    if not subset.ids:
        return "No run enters the metrics."
    noun = "result" if (subset.frame.origin == "table").all() else "run"
    runs = counted(int(subset.frame.repeats.sum()), noun)
    varied = joined(subset.varying(subset.ids), 8)
    configurations = counted(len(subset.ids), "configuration")
    compared = subset.table("comparison")
    speeds = compared[compared.metric == "tps"].value
    is_recut = ((speeds / subset.frame.tps[speeds.index] - 1).abs() > NOTABLE_SHIFT).any()
    return sentences(
        f"From {runs} of {configurations}{f', which differ in {varied}' * bool(varied)}.",
        len(compared)
        and (subset.frame.repeats == 1).all()
        and "None was repeated, so the noise from run to run is unknown.",
        is_recut and "Two sides are compared over a common window, which can shift a figure.",
    )


def overview(subset: StudySubset) -> list[Block]:
    """The texts alone."""
    return [block for block in _texts(subset) if block.items or block.closing]


def _texts(subset: StudySubset) -> list[Text]:
    first, rest = _answers(subset)
    answer = Text(items=first, closing=extent(subset), tone="answer")
    return [answer, *doubts.in_brief(subset), Text("Further results", items=rest)]


def summary(subset: StudySubset) -> list[Block]:
    *opening, further = _texts(subset)
    figure = next(filter(None, _key_figures(subset)), [])
    return [*opening, figure, *best.best_table(subset), *[further] * bool(further.items)]


def _key_figures(subset: StudySubset) -> Iterator[list[Chart]]:
    """In order of preference. Most studies lack the input for some."""
    timeline = subset.analysis.timeline
    if len(subset.run_ids) <= 1:
        yield timeline_charts.events(timeline)
        yield list(run_timelines(subset.analysis, subset.run_ids, 1600).values())
    if subset.count(subset.conditions, subset.ids) > best.MOST_CONDITIONS:
        yield from (ratios.overall(subset, each) for each in ratios.comparisons(subset))
    if not subset.words.is_own:
        yield load.throughput(subset)
    yield from (results.metric(subset, name) for name in results.own_metrics(subset))
    yield load.latency(subset)
    yield timeline_charts.replication(timeline)
    yield timeline_charts.dips(subset)
