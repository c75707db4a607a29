"""`study.plot`: figures to restyle or save."""

import warnings
from collections.abc import Callable
from typing import Any, Literal, Protocol, TypeVar

from benchbook.errors import BenchbookError, suggest
from benchbook.figures.chart import Chart
from benchbook.figures.charts import cost, jitter, load, ratios, resources, results, why
from benchbook.figures.charts import timeline as timeline_charts
from benchbook.figures.charts.run_timeline import run_timelines
from benchbook.figures.subset import StudySubset
from benchbook.metrics.analysis import Analysis

T = TypeVar("T")

_JITTER: dict[str, Callable[[StudySubset], list[Chart]]] = {
    "strip": jitter.strip,
    "box": jitter.box,
    "ridge": jitter.ridge,
    "line": jitter.steadiness,
}
_PRICES = "prices: the label `instance` or `hourly_cost`"


class Asker(Protocol):
    def __call__(self, question: Callable[[Analysis], T]) -> T: ...


class Plots:
    """Each gives a plotly figure, or a matplotlib one with `static=True`.

    All take filters by label, and `axis` for the label along the x axis:
    `study.plot.throughput(engine="InnoDB", axis="memory_gb")`.
    """

    def __init__(self, ask: Asker) -> None:
        self._ask = ask

    def _plot(
        self, make: Callable[[StudySubset], list[Chart]], needs: str, options: dict[str, Any]
    ) -> Any:
        static, axis = options.pop("static", False), options.pop("axis", None)
        views = self._ask(lambda analysis: make(StudySubset(analysis, options, axis)))
        if not views:
            raise BenchbookError("there is nothing to draw", f"This figure needs {needs}.")
        if len(views) > 1:
            names = " and ".join(views[0].selector)
            message = f"This is the first of {len(views)} views, by {names}. Filter for another."
            warnings.warn(message, stacklevel=3)
        return _drawn(views, static=static)

    def throughput(self, **options: Any) -> Any:
        """With intervals, and along threads with the knee and the scalability law."""
        return self._plot(load.throughput, "a run with a throughput", options)

    def latency(self, **options: Any) -> Any:
        """The mean and the percentile."""
        return self._plot(load.latency, "a run with a latency", options)

    def throughput_latency(self, **options: Any) -> Any:
        """Latency against throughput, as the load rises."""
        return self._plot(load.throughput_latency, "latencies along threads or rate", options)

    def saturation(self, **options: Any) -> Any:
        """Speed-up and saturation beside %util."""
        return self._plot(load.saturation, "latencies at several thread counts", options)

    def disk(self, **options: Any) -> Any:
        """Read and write await, and the queue."""
        return self._plot(load.disk, "iostat -x or a PMM export", options)

    def io_per_transaction(self, **options: Any) -> Any:
        """KiB written and read."""
        return self._plot(resources.io_per_transaction, "a collector of disk traffic", options)

    def writes(self, **options: Any) -> Any:
        """KiB written by component, stacked."""
        return self._plot(why.writes, "the server's counters", options)

    def explanations(self, **options: Any) -> Any:
        """What changed per transaction, for each compared pair."""
        return self._plot(why.explanations, "compared runs with collectors or counters", options)

    def cpu_per_transaction(self, **options: Any) -> Any:
        """CPU time and context switches."""
        return self._plot(resources.cpu_per_transaction, "a collector of CPU use", options)

    def cpu(self, **options: Any) -> Any:
        """User, system, I/O wait and steal, stacked."""
        return self._plot(resources.cpu, "a collector of CPU use", options)

    def jitter(
        self, kind: Literal["strip", "box", "ridge", "line"] = "strip", **options: Any
    ) -> Any:
        """Per-interval throughput; `line` draws the jitter ratios along the axis."""
        if kind not in _JITTER:
            raise BenchbookError(f"there is no jitter plot {kind!r}", suggest(kind, _JITTER))
        return self._plot(_JITTER[kind], "sysbench's --report-interval", options)

    def cost(self, **options: Any) -> Any:
        """The monthly bill, stacked, with the plans side by side."""
        return self._plot(cost.components, _PRICES, options)

    def cost_per_1000_tps(self, **options: Any) -> Any:
        """With the plans side by side."""
        return self._plot(cost.per_throughput, _PRICES, options)

    def frontier(self, **options: Any) -> Any:
        """Throughput against monthly cost."""
        return self._plot(cost.frontier, f"two or more {_PRICES}", options)

    def marginal_cost(self, **options: Any) -> Any:
        """What each step along the axis costs for the throughput that it adds."""
        return self._plot(cost.marginal, "an `axis` along which cost and throughput rise", options)

    def ratios(self, metric: str | None = None, *, by: str | None = None, **options: Any) -> Any:
        """A heat map of every metric, or of one along the axis. `by` picks among comparisons."""

        def make(subset: StudySubset) -> list[Chart]:
            found = [each for each in ratios.comparisons(subset) if by in (None, each.by)]
            if not found or metric is None:
                return ratios.by_metric(subset, found[0]) if found else []
            rows = found[0].rows
            if metric not in set(rows.metric):
                raise BenchbookError(f"{metric!r} is not compared", suggest(metric, rows.metric))
            alone = found[0]._replace(rows=rows[rows.metric == metric])
            return ratios.along_axis(subset, alone) or ratios.by_metric(subset, alone)

        return self._plot(make, "two configurations that differ in a choice", options)

    def overall(self, *, by: str | None = None, **options: Any) -> Any:
        """Each side's ratios and their geometric mean. `by` picks among comparisons."""

        def make(subset: StudySubset) -> list[Chart]:
            found = [each for each in ratios.comparisons(subset) if by in (None, each.by)]
            return ratios.overall(subset, found[0]) if found else []

        return self._plot(make, "a side with three or more pairs", options)

    def metric(self, name: str | None = None, /, **options: Any) -> Any:
        """Any numeric column of the analysis tables, or a result table's; by default the first."""

        def make(subset: StudySubset) -> list[Chart]:
            chosen = name or next(iter(results.metrics(subset)), None)
            return results.metric(subset, chosen) if chosen else []

        return self._plot(make, "a run or a result", options)

    def timeline(self, *, static: bool = False, **filters: Any) -> Any:
        """One run second by second. The filters are those of `runs`, such as `run_id`."""

        def make(analysis: Analysis) -> Chart:
            run_ids = analysis.table("runs", filters).run_id.tolist()
            if len(run_ids) != 1:
                remedy = "Filter by label, `threads`, `repeat` or `run_id`, as listed by `runs()`."
                raise BenchbookError(f"a timeline shows one run, but {len(run_ids)} match", remedy)
            for chart in run_timelines(analysis, run_ids, 4000).values():
                return chart.model_copy(update={"title": analysis.runs.facts.caption[run_ids[0]]})
            raise BenchbookError("the run has no samples", "Use sysbench's --report-interval=1.")

        return _drawn([self._ask(make)], static=static)

    def series(self, name: str, *, static: bool = False) -> Any:
        """One series of the table `timelines`, with its dips, events and gaps."""

        def make(analysis: Analysis) -> Chart:
            row = analysis.timeline.series.find(name, "name")
            return timeline_charts.each_series(StudySubset(analysis), [row.Index])[0]

        return _drawn([self._ask(make)], static=static)


def _drawn(views: list[Chart], *, static: bool) -> Any:
    """Either library takes a second to import."""
    if static:
        from benchbook.figures.rendering.static import draw

        return draw(views[0])
    from benchbook.figures.rendering.plotly_figure import PlotlyFigure

    return PlotlyFigure.of(views)
