"""How throughput varies from interval to interval."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchbook.errors import BenchbookError
from benchbook.figures.chart import INK, Axis, Chart, Layer, Look, Mark, Panel, numbers
from benchbook.figures.charts.run_timeline import run_timelines
from benchbook.figures.layout.lines import against_axis
from benchbook.figures.layout.points import Points
from benchbook.figures.layout.rows import MOST_ROWS, Rows, by_row
from benchbook.figures.layout.scales import Measure
from benchbook.figures.phrases import sentences, span
from benchbook.figures.subset import StudySubset

_DOTS_PER_ROW = 400
_DOTS_PER_FIGURE = 24_000
_FAR_APART = 10
_MOST_TIMELINES = 6
_RIDGE_BINS = 80
_RIDGE_HEIGHT = 1.15


class Samples:
    """Each configuration's intervals within the window, sorted by throughput."""

    def __init__(self, subset: StudySubset, intervals: pd.DataFrame | None = None) -> None:
        table = subset.table("jitter").dropna(subset="tps_p50")
        config_of = {run: each for each in table.index for run in subset.frame.run_ids[each]}
        if intervals is None:
            intervals = subset.analysis.interval_samples(list(config_of))
        elif not {"run_id", "tps"} <= set(intervals):
            raise BenchbookError(
                "this figure draws intervals, so `data` needs `run_id` and `tps`",
                "Start from `study.intervals()`.",
            )
        counts = intervals.tps.notna() & intervals.run_id.isin(config_of)
        samples = intervals.loc[counts & intervals.get("in_window", True), ["run_id", "tps"]]
        samples = samples.assign(config_id=samples.run_id.map(config_of))
        self.tps: dict[Any, NDArray[np.float64]] = {}
        self.run_ids: dict[Any, NDArray[np.int64]] = {}
        for config_id, group in samples.sort_values("tps").groupby("config_id"):
            self.tps[config_id] = group.tps.to_numpy("float64")
            self.run_ids[config_id] = group.run_id.to_numpy("int64")


def _figure(
    subset: StudySubset,
    ids: Sequence[int],
    panel: Callable[[Rows], Panel],
    name: str,
    title: str,
    note: str,
    key: str = "",
) -> list[Chart]:
    lengths = subset.frame.report_interval_s[list(ids)].dropna()
    medians = subset.frame.tps_p50[list(ids)]
    # On one scale, the slower half of such rows would be squeezed against zero.
    is_lopsided = name != "ridge" and medians.max() > _FAR_APART * medians.median()
    return by_row(
        subset,
        ids,
        lambda rows: [panel(rows)],
        name=f"jitter-{name}",
        title=title,
        note=note,
        caveat=sentences(key, len(lengths) and f"An interval is {span(lengths)} s."),
        legend_title=subset.colour or "",
        most_rows=MOST_ROWS * 2 // 3 if is_lopsided else MOST_ROWS,
    )


def _throughput_axis(subset: StudySubset) -> Axis:
    return Axis(title=f"Throughput in an interval ({subset.words.tps})")


def box(subset: StudySubset) -> list[Chart]:
    table = subset.table("jitter")
    quantiles = [Measure(f"tps_p{rank}", f"p{rank}") for rank in (1, 5, 25, 50, 75, 95)]
    points = Points(subset, table.assign(box_width=table.tps_p75 - table.tps_p25), quantiles)

    def panel(rows: Rows) -> Panel:
        def layer(ids: list[int], column: str, **rest: Any) -> Layer:
            details = points.details(ids, *quantiles)
            return Layer(x=points.values(column, ids), y=rows.places(ids), **details | rest)

        boxes = [
            layer(
                ids,
                "box_width",
                kind="bars",
                base=points.values("tps_p25", ids),
                name=subset.series_name(ids[0]),
                look=subset.look(ids[0]).model_copy(update={"width": 0.7, "opacity": 0.8}),
            )
            for ids in rows.by_colour()
        ]
        whiskers = points.values("tps_p5", rows.ids), points.values("tps_p95", rows.ids)
        median = Look(colour=INK, size=5)
        worst = Look(colour=INK, size=6, marker="x", opacity=0.7)
        dots = [
            layer(rows.ids, "tps_p50", kind="dots", x_range=whiskers, name="median", look=median),
            layer(rows.ids, "tps_p1", kind="dots", name="p1", look=worst),
        ]
        return Panel(x=_throughput_axis(subset), y=rows.axis, layers=boxes + dots)

    note = "Narrow is steady."
    key = (
        "The box holds the middle half of the intervals and the line runs from p5 to p95; one "
        "interval in a hundred is slower than the cross."
    )
    return _figure(subset, points.ids, panel, "box", "The spread of throughput", note, key)


def strip(subset: StudySubset, intervals: pd.DataFrame | None = None) -> list[Chart]:
    found = Samples(subset, intervals)
    most = max(12, min(_DOTS_PER_ROW, _DOTS_PER_FIGURE // max(1, len(found.tps))))
    scatter = np.random.default_rng(0)

    def dots(rows: Rows, ids: list[int]) -> Layer:
        x, y, runs = [], [], []
        for config_id in ids:
            tps = found.tps[config_id]
            # Evenly spaced ranks keep the shape of the distribution, and both of its ends.
            kept = np.linspace(0, len(tps) - 1, min(most, len(tps))).round().astype(int)
            x += numbers(tps[kept])
            y += numbers(
                rows.ids.index(config_id) + scatter.uniform(-0.33, 0.33, len(kept)).round(2)
            )
            runs += [str(each) for each in found.run_ids[config_id][kept]]
        style = {"size": 4, "opacity": 0.45 if len(x) > 100 * len(ids) else 0.75}
        look = subset.look(ids[0]).model_copy(update=style)
        return Layer(kind="dots", x=x, y=y, name=subset.series_name(ids[0]), look=look, runs=runs)

    def panel(rows: Rows) -> Panel:
        layers = [dots(rows, ids) for ids in rows.by_colour()]
        return Panel(x=_throughput_axis(subset), y=rows.axis, layers=layers)

    note = sentences(
        "A dot is an interval of the window. Dots near zero are stalls, which a mean hides.",
        any(len(each) > most for each in found.tps.values())
        and f"Long rows are thinned to {most} dots, evenly by rank, with their lowest and highest.",
    )
    return _figure(
        subset, list(found.tps), panel, "strip", "Throughput, interval by interval", note
    )


def ridge(subset: StudySubset, intervals: pd.DataFrame | None = None) -> list[Chart]:
    found = Samples(subset, intervals)
    shares = {
        config_id: 100 * tps / median
        for config_id, tps in found.tps.items()
        if (median := np.median(tps)) > 0
    }
    bins = _RIDGE_BINS if len(shares) <= 300 else _RIDGE_BINS // 3

    def panel(rows: Rows) -> Panel:
        low = min(np.quantile(shares[each], 0.005) for each in rows.ids)
        high = max(np.quantile(shares[each], 0.995) for each in rows.ids)
        margin = 0.05 * (high - low) or 1
        edges = np.linspace(low - margin, high + margin, bins + 1)
        centres = numbers(np.maximum((edges[1:] + edges[:-1]) / 2, 0).round(2))
        layers = []
        for row, config_id in enumerate(rows.ids):
            density = np.convolve(np.histogram(shares[config_id], edges)[0], [1, 2, 1], "same")
            heights = _RIDGE_HEIGHT * density / max(1, density.max())
            layers.append(
                Layer(
                    kind="band",
                    x=centres,
                    y=numbers((row + 0.35 - heights).round(2)),
                    base=[row + 0.35] * bins,
                    name=subset.series_name(config_id),
                    look=subset.look(config_id).model_copy(update={"opacity": 0.55, "width": 1}),
                )
            )
        x = Axis(title="Throughput in an interval (% of the row's median)", from_zero=False)
        return Panel(x=x, y=rows.axis, layers=layers, marks=[Mark(start=100)])

    note = (
        "Each row is scaled to its own median, so fast and slow ones compare. Two humps are two "
        "states, or repeats that disagree. The rarest 1% may lie off the scale."
    )
    return _figure(subset, list(shares), panel, "ridge", "The shape of the spread", note)


def steadiness(subset: StudySubset) -> list[Chart]:
    return against_axis(
        subset,
        subset.table("jitter"),
        [
            Measure("tps_jitter", "Throughput jitter (× median)"),
            Measure("latency_jitter", "Latency jitter (×)", may_be_log=True),
        ],
        name="jitter",
        title="Jitter",
        note="Lower is steadier. Throughput jitter is (p95 − p5) / median. Latency jitter is the "
        "tail latency of a bad interval (p99) over that of the median interval.",
    )


def roughest_runs(subset: StudySubset) -> list[Chart]:
    """A run of each of the configurations that stalled longest, or else varied most."""
    table = subset.table("jitter").dropna(subset="tps_p50")
    worst = table.sort_values(["stall_s", "tps_cv"], ascending=False).index[:_MOST_TIMELINES]
    of_runs = subset.analysis.variation.runs
    chosen = {
        int(
            of_runs.loc[list(subset.frame.run_ids[each])]
            .sort_values(["stall_s", "tps_cv"])
            .index[-1]
        ): each
        for each in worst
    }
    return [
        chart.model_copy(
            update={
                "name": "roughest-runs",
                "title": "The roughest runs over time" if len(chosen) > 1 else "The run over time",
                "selector": {"run": f"{run_id}: {subset.caption(chosen[run_id])}".rstrip(": ")},
            }
        )
        for run_id, chart in run_timelines(subset.analysis, list(chosen), 1600).items()
    ]
