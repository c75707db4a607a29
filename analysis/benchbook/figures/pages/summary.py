"""The first screen: the answers, what could overturn them, and one figure."""

from collections.abc import Iterator

from benchbook.figures.blocks import Block, Item, Text
from benchbook.figures.chart import Chart
from benchbook.figures.charts import load, results
from benchbook.figures.charts import timeline as timeline_charts
from benchbook.figures.charts.run_timeline import run_timelines
from benchbook.figures.pages import doubts
from benchbook.figures.phrases import counted, joined
from benchbook.figures.sentences import capacity, comparing, usage, why
from benchbook.figures.sentences.timeline import timeline_sentences
from benchbook.figures.subset import StudySubset

MOST_SIDES = 3
MOST_METRICS = 3


def answers(subset: StudySubset) -> list[Item]:
    sides = comparing.sides(subset)
    own = results.own_metrics(subset)[:MOST_METRICS]
    return [
        *(sides if len(sides) <= MOST_SIDES else comparing.ranking(subset)),
        *comparing.crossings(subset),
        *why.in_brief(subset),
        *(item for metric in own for item in comparing.extremes(subset, metric)),
        *capacity.throughput(subset),
        *capacity.sweeps(subset),
        *capacity.rate_limited(subset),
        *capacity.utilisation(subset),
        *capacity.plateaus(subset),
        *usage.per_transaction(subset, "write_kib_per_txn"),
        *usage.cost(subset),
        *usage.cheapest(subset)[:1],
        *usage.stalls(subset),
        *timeline_sentences(subset.analysis),
    ]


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
    return f"From {runs} of {configurations}{f', which differ in {varied}' * bool(varied)}."


def overview(subset: StudySubset) -> list[Block]:
    answer = Text(items=answers(subset), closing=extent(subset), tone="answer")
    return [answer, *doubts.in_brief(subset)]


def summary(subset: StudySubset) -> list[Block]:
    return [*overview(subset), next(filter(None, _key_figures(subset)), [])]


def _key_figures(subset: StudySubset) -> Iterator[list[Chart]]:
    """In order of preference. Most studies lack the input for some."""
    timeline = subset.analysis.timeline
    if len(subset.run_ids) <= 1:
        yield timeline_charts.events(timeline)
        yield list(run_timelines(subset.analysis, subset.run_ids, 1600).values())
    if not subset.words.is_own:
        yield load.throughput(subset)
    yield from (results.metric(subset, name) for name in results.own_metrics(subset))
    yield load.latency(subset)
    yield timeline_charts.replication(timeline)
    yield timeline_charts.dips(subset)
