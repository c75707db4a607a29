"""Throughput, latency and saturation as the load or another label grows."""

from typing import Any

import numpy as np
import pandas as pd

from benchbook.figures.chart import GREY, Chart, Layer, Look, numbers
from benchbook.figures.layout.facets import Facet, Series
from benchbook.figures.layout.lines import Overlay, against_axis
from benchbook.figures.layout.points import key
from benchbook.figures.layout.scales import Measure
from benchbook.figures.phrases import counted, number, sentences
from benchbook.figures.subset import StudySubset

# More curves than this in a panel hide the measurements.
_MOST_FITS = 4
_RING = Look(colour=GREY, marker="circle-open", size=17)


def throughput(subset: StudySubset) -> list[Chart]:
    table, words = subset.table("saturation"), subset.words
    along_threads = subset.axis == "threads"
    knees, fits = _knees(table), _fits(subset)
    charts = against_axis(
        subset,
        table,
        [Measure("tps", words.heading("tps"))],
        name="throughput",
        title="Throughput",
        overlay=(lambda *line: knees(*line) + fits(*line)) if along_threads else None,
    )
    drawn = {name for chart in charts for name in chart.legend}
    note = sentences(
        "Higher is better.",
        words.txn != "transaction"
        and not words.is_own
        and f"This test has no transactions: throughput is in {words.tps}.",
        table.rate.notna().any() and "Runs under --rate show the rate kept, not their capacity.",
        "knee" in drawn
        and "The ring is the knee, the best throughput per latency: past it, threads add more "
        "waiting than work.",
        "scalability law" in drawn and "The dotted curve is the fitted Universal Scalability Law.",
    )
    return [each.model_copy(update={"note": note}) for each in charts]


def _knees(table: pd.DataFrame) -> Overlay:
    knees = set(table.index[table.is_knee.fillna(False).astype(bool)])

    def rings(_: Facet, series: Series, line: Layer) -> list[Layer]:
        return [
            layer
            for n, config_id in enumerate(series.ids)
            if config_id in knees
            for layer in (
                Layer(
                    kind="dots",
                    x=[line.x[n]],
                    y=[line.y[n]],
                    look=_RING.model_copy(update={"colour": line.look.colour}),
                    hovers=[f"{line.hovers[n]}\nThe knee"],
                    runs=[line.runs[n]],
                ),
                key("knee", _RING),
            )
        ]

    return rings


def _fits(subset: StudySubset) -> Overlay:
    laws = subset.table("scalability").dropna(subset="usl_gamma")
    sweep_of = subset.analysis.configurations.frame.sweep_id
    by_sweep: dict[Any, Any] = dict(zip(sweep_of[laws.index], laws.itertuples(), strict=True))
    dotted = Look(colour=GREY, size=0, width=1.2, dash="dot")

    def curves(facet: Facet, series: Series, line: Layer) -> list[Layer]:
        law = by_sweep.get(sweep_of[series.ids[0]])
        if law is None or facet.axis != "threads" or len(facet.series) > _MOST_FITS:
            return []
        tested = subset.frame.threads[series.ids]
        n = np.geomspace(tested.min(), tested.max(), 40)
        tps = law.usl_gamma * n / (1 + law.usl_alpha * (n - 1) + law.usl_beta * n * (n - 1))
        look = dotted.model_copy(update={"colour": line.look.colour})
        curve = Layer(kind="line", x=numbers(n), y=numbers(tps), look=look, hovers=[""] * len(n))
        return [curve, key("scalability law", dotted)]

    return curves


def _latencies(table: pd.DataFrame) -> list[Measure]:
    """A measure per percentile rank: different ranks are different quantities."""
    measures = [Measure("latency_avg_ms", "Mean latency (ms)", may_be_log=True)]
    for rank, of_rank in table.groupby(table.percentile.fillna(0)):
        title = f"p{number(float(str(rank)))} latency" if rank else "Percentile latency"
        table[f"latency at {rank}"] = of_rank.latency_percentile_ms
        measures.append(Measure(f"latency at {rank}", f"{title} (ms)", may_be_log=True))
    return measures


def latency(subset: StudySubset) -> list[Chart]:
    table = subset.table("saturation").copy()
    note = sentences(
        "Lower is better.",
        table.percentile.notna().any()
        and "The percentile is sysbench's own, over the whole run with its warm-up.",
    )
    return against_axis(
        subset, table, _latencies(table), name="latency", title="Latency", note=note
    )


def throughput_latency(subset: StudySubset) -> list[Chart]:
    if subset.axis not in ("threads", "rate"):
        return []
    table = subset.table("saturation").dropna(subset="tps").copy()
    known = [each for each in _latencies(table) if table[each.column].notna().any()]
    knees = _knees(table)

    def overlay(facet: Facet, series: Series, line: Layer) -> list[Layer]:
        texts = [subset.spelt[facet.axis][each] for each in series.ids]
        texts[-1] = subset.value_name(facet.axis, texts[-1])
        unseen = Look(size=0, width=0)
        counts = Layer(
            kind="line", x=line.x, y=line.y, look=unseen, texts=texts, hovers=[""] * len(texts)
        )
        return knees(facet, series, line) + [counts] * (len(facet.series) == 1)

    return against_axis(
        subset,
        table,
        known[:1],
        name="throughput-latency",
        title="Latency against throughput",
        note="The load rises along each line. Where it turns upward, more load buys only "
        "waiting; lower and further right is better.",
        x=Measure("tps", subset.words.heading("tps")),
        overlay=overlay,
    )


def _swept(subset: StudySubset) -> tuple[StudySubset, pd.DataFrame]:
    """The configurations that have another thread count to be measured against."""
    table = subset.table("saturation")
    sweeps = subset.analysis.configurations.frame.sweep_id
    return subset.along("threads"), table[sweeps.duplicated(keep=False)[table.index]]


def saturation(subset: StudySubset) -> list[Chart]:
    subset, table = _swept(subset)
    if table.saturation.isna().all():
        return []
    has_disk = table.disk_util_pct.notna().any()
    counts = table.baseline_threads.dropna().unique()
    baseline = (
        counted(int(counts[0]), "thread") if len(counts) == 1 else "the fewest threads tested"
    )
    # Not "baseline", which in a comparison is the other side.
    short = baseline.removeprefix("the ").removesuffix(" tested")
    return against_axis(
        subset,
        table,
        [
            Measure("speedup", f"Speed-up (× throughput at {short})"),
            Measure("saturation", f"Saturation (× latency at {short})", may_be_log=True, rule=1),
            Measure("disk_util_pct", "Disk %util", rule=100),
        ],
        name="saturation",
        title="Saturation beside %util" if has_disk else "Speed-up and saturation",
        note=sentences(
            f"Saturation is mean latency over that at {baseline}: 1× means no added waiting, and "
            "3× that two thirds of the time is waiting.",
            has_disk
            and "%util only says that some request was in flight, so a disk that works in parallel "
            "reaches 100 long before it saturates.",
        ),
    )


def disk(subset: StudySubset) -> list[Chart]:
    columns = ("disk_read_await_ms", "disk_write_await_ms", "disk_queue")
    return against_axis(
        subset,
        subset.table("saturation"),
        [Measure(each, subset.words.heading(each), may_be_log=True) for each in columns],
        name="disk",
        title="Disk waits and queue",
        note="Await is the mean time of a request, queueing included; without requests there is "
        "none. A disk is saturated when a longer queue brings more await and no more requests.",
    )
