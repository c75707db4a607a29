"""`study.plot`: figures to restyle or save. `study.show.plot` shows them as the report does."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, Protocol, TypeVar

import pandas as pd

from benchbook.errors import BenchbookError, suggest
from benchbook.figures.chart import Chart
from benchbook.figures.charts import cost, jitter, load, ratios, resources, results, why
from benchbook.figures.charts import timeline as over_time
from benchbook.figures.charts.ratios import Comparison
from benchbook.figures.charts.run_timeline import run_timelines
from benchbook.figures.rendering import display
from benchbook.figures.subset import StudySubset
from benchbook.metrics.analysis import Analysis

T = TypeVar("T")
Maker = Callable[[StudySubset], list[Chart]]
"""Gives the views of one figure."""
ManyMaker = Callable[[StudySubset], Iterable[list[Chart]]]

_OF_INTERVALS = {"strip": jitter.strip, "ridge": jitter.ridge}
_OF_QUANTILES = {"box": jitter.box, "line": jitter.steadiness}
_PRICES = "prices: the label `instance` or `hourly_cost`"
_INTERVALS = "sysbench's --report-interval"


class Asker(Protocol):
    def __call__(self, question: Callable[[Analysis], T]) -> T: ...


class SubsetAsker:
    """Asks about the part of a study that some filters leave. Its names are worked out once."""

    def __init__(self, ask: Asker, options: Mapping[str, Any] | None = None) -> None:
        self.ask = ask
        self._options = dict(options or {})
        self._subset: StudySubset | None = None

    def narrowed(self, options: Mapping[str, Any]) -> "SubsetAsker":
        """By more filters, or along another `axis`."""
        return SubsetAsker(self.ask, self._options | dict(options)) if options else self

    def __call__(self, question: Callable[[StudySubset], T]) -> T:
        def of_subset(analysis: Analysis) -> T:
            if self._subset is None or self._subset.analysis is not analysis:
                filters = {name: each for name, each in self._options.items() if name != "axis"}
                self._subset = StudySubset(analysis, filters, self._options.get("axis"))
            return question(self._subset)

        return self.ask(of_subset)


class Plots:
    """Each gives a plotly figure, or a matplotlib one with `static=True`.

    They take filters by label, and `axis` for the label along the x axis:
    `study.plot.throughput(engine="InnoDB", axis="memory_gb")`. Those that name a table take
    `data`, a changed copy of it, whose rows are known by their labels, rate and threads.
    """

    def __init__(self, ask: SubsetAsker) -> None:
        self._ask = ask

    def _plot(self, make: Maker, table: str | None, needs: str, options: dict[str, Any]) -> Any:
        return self._give(lambda subset: [make(subset)], table, needs, options)

    def _each(self, make: ManyMaker, table: str | None, needs: str, options: dict[str, Any]) -> Any:
        """For a kind of figure that a study may have several of."""
        return self._give(make, table, needs, options)

    def _give(self, make: ManyMaker, table: str | None, needs: str, options: dict[str, Any]) -> Any:
        static = options.pop("static", False)
        views = self._made(lambda subset: next(filter(None, make(subset)), []), table, options)
        if not views:
            raise BenchbookError("there is nothing to draw", f"This figure needs {needs}.")
        if len(views) > 1:
            names = " and ".join(views[0].selector)
            message = f"This is the first of {len(views)} views, by {names}. Filter for another."
            warnings.warn(message, stacklevel=4)
        return _drawn(views, static=static)

    def _made(
        self, make: Callable[[StudySubset], T], table: str | None, options: dict[str, Any]
    ) -> T:
        data = options.pop("data", None)
        ask = self._ask.narrowed(options)
        if data is None:
            return ask(make)
        if table is None:
            raise BenchbookError("this figure takes no `data`", "It is not drawn from one table.")
        return ask(lambda subset: make(subset.with_data(table, data)))

    def throughput(self, **options: Any) -> Any:
        """With intervals, and along threads with the knee and the law. Table: `saturation`."""
        return self._plot(load.throughput, "saturation", "a run with a throughput", options)

    def latency(self, **options: Any) -> Any:
        """The mean and the percentile. Table: `saturation`."""
        return self._plot(load.latency, "saturation", "a run with a latency", options)

    def throughput_latency(self, **options: Any) -> Any:
        """Latency against throughput, as the load rises. Table: `saturation`."""
        needs = "latencies along threads or rate"
        return self._plot(load.throughput_latency, "saturation", needs, options)

    def saturation(self, **options: Any) -> Any:
        """Speed-up and saturation beside %util. Table: `saturation`."""
        needs = "latencies at several thread counts"
        return self._plot(load.saturation, "saturation", needs, options)

    def disk(self, **options: Any) -> Any:
        """Read and write await, and the queue. Table: `saturation`."""
        return self._plot(load.disk, "saturation", "iostat -x or a PMM export", options)

    def io_per_transaction(self, **options: Any) -> Any:
        """KiB written and read. Table: `amplification`."""
        needs = "a collector of disk traffic"
        return self._plot(resources.io_per_transaction, "amplification", needs, options)

    def writes(self, **options: Any) -> Any:
        """KiB written by component, stacked. Table: `writes`."""
        return self._plot(why.writes, "writes", "the server's counters", options)

    def explanations(self, **options: Any) -> Any:
        """What changed per transaction, for each compared pair. Table: `explanations`."""
        needs = "compared runs with collectors or counters"
        return self._plot(why.explanations, "explanations", needs, options)

    def cpu_per_transaction(self, **options: Any) -> Any:
        """CPU time and context switches. Table: `amplification`."""
        needs = "a collector of CPU use"
        return self._plot(resources.cpu_per_transaction, "amplification", needs, options)

    def cpu(self, **options: Any) -> Any:
        """User, system, I/O wait and steal, stacked. Table: `amplification`."""
        return self._plot(resources.cpu, "amplification", "a collector of CPU use", options)

    def jitter(
        self, kind: Literal["strip", "box", "ridge", "line"] = "strip", **options: Any
    ) -> Any:
        """Per-interval throughput; `line` draws the jitter ratios along the axis.

        Table: `jitter` for `box` and `line`; `study.intervals()` for `strip` and `ridge`.
        """
        if kind in _OF_QUANTILES:
            return self._plot(_OF_QUANTILES[kind], "jitter", _INTERVALS, options)
        if kind not in _OF_INTERVALS:
            kinds = [*_OF_INTERVALS, *_OF_QUANTILES]
            raise BenchbookError(f"there is no jitter plot {kind!r}", suggest(kind, kinds))
        data = options.pop("data", None)
        return self._plot(lambda each: _OF_INTERVALS[kind](each, data), None, _INTERVALS, options)

    def roughest_runs(self, **options: Any) -> Any:
        """The runs that stalled longest, or else varied most, over time. Table: `jitter`."""
        return self._plot(jitter.roughest_runs, "jitter", _INTERVALS, options)

    def cost(self, **options: Any) -> Any:
        """The monthly bill, stacked, with the plans side by side. Table: `cost`."""
        return self._plot(cost.components, "cost", _PRICES, options)

    def cost_per_1000_tps(self, **options: Any) -> Any:
        """With the plans side by side. Table: `cost`."""
        return self._plot(cost.per_throughput, "cost", _PRICES, options)

    def frontier(self, **options: Any) -> Any:
        """Throughput against monthly cost. Table: `cost`."""
        return self._plot(cost.frontier, "cost", f"two or more {_PRICES}", options)

    def marginal_cost(self, **options: Any) -> Any:
        """What each step along the axis costs for the throughput that it adds. Table: `marginal`.

        Without `axis`, it is any label along which cost and throughput rise.
        """
        is_free = "axis" not in options

        def make(subset: StudySubset) -> Iterator[list[Chart]]:
            labels = sorted(cost.marginal_labels(subset), key=lambda each: each != subset.axis)
            return (cost.marginal(subset.along(n)) for n in labels if is_free or n == subset.axis)

        needs = "an `axis` along which cost and throughput rise"
        return self._each(make, "marginal", needs, options)

    def ratios(self, metric: str | None = None, *, by: str | None = None, **options: Any) -> Any:
        """A heat map of every metric, or of one along the axis. Table: `comparison`.

        `by` picks among comparisons.
        """

        def make(subset: StudySubset) -> Iterator[list[Chart]]:
            for each in _comparisons(subset, by):
                rows = each.rows
                if metric is None:
                    yield from self._all_ratios(subset, each)
                elif metric in set(rows.metric):
                    alone = each._replace(rows=rows[rows.metric == metric])
                    yield ratios.along_axis(subset, alone) or ratios.by_metric(subset, alone)
                else:
                    raise BenchbookError(
                        f"{metric!r} is not compared", suggest(metric, rows.metric)
                    )

        needs = "two configurations that differ in a choice"
        return self._each(make, "comparison", needs, options)

    def _all_ratios(self, subset: StudySubset, of: Comparison) -> list[list[Chart]]:
        return [ratios.by_metric(subset, of)]

    def overall(self, *, by: str | None = None, **options: Any) -> Any:
        """Each side's ratios and their geometric mean. `by` picks among comparisons."""

        def make(subset: StudySubset) -> Iterator[list[Chart]]:
            return (ratios.overall(subset, each) for each in _comparisons(subset, by))

        return self._each(make, None, "a side with three or more pairs", options)

    def metric(self, name: str | None = None, /, **options: Any) -> Any:
        """Any numeric column of the analysis tables, or a result table's; by default the first.

        With `data`, it is any column of that, such as one that you added.
        """
        data: pd.DataFrame | None = options.pop("data", None)

        def make(subset: StudySubset) -> list[Chart]:
            if data is not None:
                if name is None or name not in data:
                    raise BenchbookError(f"`data` has no column {name!r}", suggest(str(name), data))
                return results.column(subset, data, name)
            chosen = name or next(iter(results.metrics(subset)), None)
            return results.metric(subset, chosen) if chosen else []

        return self._plot(make, None, "a run or a result", options)

    def measurements(self, **options: Any) -> Any:
        """A result table's own metrics. Table: `measurements`."""

        def make(subset: StudySubset) -> Iterator[list[Chart]]:
            return (results.metric(subset, name) for name in results.own_metrics(subset))

        return self._each(make, "measurements", "a table of results", options)

    def timeline(self, *, static: bool = False, **filters: Any) -> Any:
        """One run second by second. The filters are those of `runs`, such as `run_id`."""

        def make(subset: StudySubset) -> list[Chart]:
            analysis = subset.analysis
            run_ids = analysis.table("runs", filters).run_id.tolist()
            if len(run_ids) != 1:
                remedy = "Filter by label, `threads`, `repeat` or `run_id`, as listed by `runs()`."
                raise BenchbookError(f"a timeline shows one run, but {len(run_ids)} match", remedy)
            title = {"title": analysis.runs.facts.caption[run_ids[0]]}
            charts = run_timelines(analysis, run_ids, 4000).values()
            return [chart.model_copy(update=title) for chart in charts]

        return self._plot(make, None, "a run with samples: --report-interval=1", {"static": static})

    def series(self, name: str, *, static: bool = False) -> Any:
        """One series of the table `timelines`, with its dips, events and gaps."""

        def make(subset: StudySubset) -> list[Chart]:
            row = subset.analysis.timeline.series.find(name, "name")
            return over_time.each_series(subset, [row.Index])[:1]

        return self._plot(make, None, "a time series", {"static": static})

    def searched_series(self, *, static: bool = False) -> Any:
        """Each series that was searched for dips."""
        return self._plot(over_time.searched_series, None, "a time series", {"static": static})

    def dips(self, *, static: bool = False) -> Any:
        """The series with the gravest dips."""
        return self._plot(over_time.dips, None, "a series with dips", {"static": static})

    def events(self, *, static: bool = False) -> Any:
        """Throughput and latency around each event."""

        def make(subset: StudySubset) -> list[Chart]:
            return over_time.events(subset.analysis.timeline)

        return self._plot(make, None, "`events` in study.yml", {"static": static})

    def replication(self, *, static: bool = False) -> Any:
        """Each replica's lag or queue, with its episodes."""

        def make(subset: StudySubset) -> list[Chart]:
            return over_time.replication(subset.analysis.timeline)

        return self._plot(make, None, "a series of replica lag", {"static": static})


class ShownPlots(Plots):
    """The figures of `study.plot`, shown as in the report and not returned.

    One whose input the study lacks shows nothing. Of a kind that has several, all are shown.
    """

    def _give(self, make: ManyMaker, table: str | None, needs: str, options: dict[str, Any]) -> Any:
        if options.pop("static", False):
            raise BenchbookError("`show.plot` draws no static figure", "Call `plot` itself.")
        display.show(*self._made(lambda subset: list(make(subset)), table, options))

    def _all_ratios(self, subset: StudySubset, of: Comparison) -> list[list[Chart]]:
        across = ratios.along_axis(subset, of)
        is_all = across and of.rows.metric.nunique() == 1
        return [across] if is_all else [across, ratios.by_metric(subset, of)]

    def throughput(self, **options: Any) -> Any:
        """Unless it is a result table's own metric, which `measurements` shows."""
        if not self._ask(lambda subset: subset.words.is_own):
            super().throughput(**options)


def _comparisons(subset: StudySubset, by: str | None) -> Iterator[Comparison]:
    return (each for each in ratios.comparisons(subset) if by in (None, each.by))


def _drawn(views: list[Chart], *, static: bool) -> Any:
    """Either library takes a second to import."""
    if static:
        from benchbook.figures.rendering.static import draw

        return draw(views[0])
    from benchbook.figures.rendering.plotly_figure import PlotlyFigure

    return PlotlyFigure.of(views)
