"""A study in Python: one method per table."""

import inspect
import json
import os
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from benchbook import store
from benchbook.config import Manifest, load_manifest
from benchbook.errors import BenchbookError
from benchbook.metrics.analysis import Analysis
from benchbook.metrics.filters import filtered_table
from benchbook.metrics.percentiles import RANKS
from benchbook.metrics.presentation import beside_labels
from benchbook.metrics.run_samples import run_samples
from benchbook.runs.stored import derived_rows
from benchbook.schema import catalog
from benchbook.workspace import Workspace

if TYPE_CHECKING:
    from benchbook.figures.plotting import Plots, SubsetAsker
    from benchbook.figures.showing import Sections

Method = TypeVar("Method", bound=Callable[..., pd.DataFrame])

REPORTED_VARIABLE = "BENCHBOOK_REPORTED_STUDY"
"""Lets a notebook of a report, which opens the study by its path, have the report's settings."""


def open(
    path: str | PathLike[str], *, db: str | PathLike[str] | None = None, **overrides: Any
) -> "Study":
    """Opens a folder, a study.yml, one raw file or archive, or a store, and ingests what changed.

    `overrides` replace keys of study.yml, as in `warmup=600` or `**{"labels.volume": "gp3"}`; None
    leaves a key as it is. `study.settings()` lists the keys. `db` is where the store is kept.
    """
    given = {key: value for key, value in overrides.items() if value is not None}
    place = Path(path).expanduser()
    in_report = json.loads(os.environ.get(REPORTED_VARIABLE, "null"))
    if in_report and in_report["store"] == store.default_name(place):
        db, given = db or in_report["db"], in_report["overrides"] | given
    workspace = Workspace(place, Path(db).expanduser() if db else None, given)
    workspace.ingest()
    return Study(workspace)


def reported(workspace: Workspace, overrides: dict[str, Any]) -> str:
    """The value of REPORTED_VARIABLE."""
    study = {"store": store.default_name(workspace.path), "db": workspace.db}
    return json.dumps({**study, "overrides": overrides}, default=str)


def _with_columns(method: Method) -> Method:
    """Adds to a method's docstring the columns of the table of its name, for `help`."""
    spec = catalog.tables()[method.__name__]
    width = max(map(len, spec.columns))
    columns = "\n".join(f"  {name:{width}}  {means}" for name, means in spec.columns.items())
    after = ", after one per label" if spec.labelled else ""
    method.__doc__ = f"{inspect.getdoc(method)}\n\n{spec.description}. Columns{after}:\n{columns}"
    return method


class Study:
    """Made by `benchbook.open`. It holds no lock, and sees what other processes ingest.

    Every table takes filters by label or column: `study.jitter(engine="InnoDB", threads=[1, 8])`.
    `help(study.jitter)` gives its formula and columns.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._ask = workspace.ask
        self._on_refresh: list[Callable[[], None]] = []

    @property
    def _analysis(self) -> Analysis:
        return self._workspace.analysis

    @property
    def name(self) -> str:
        return self._analysis.inputs.name

    @property
    def title(self) -> str:
        return self._analysis.inputs.title

    @property
    def db(self) -> Path:
        """The DuckDB file."""
        return self._workspace.store_path

    @property
    def labels(self) -> list[str]:
        return self._ask(lambda analysis: list(analysis.runs.labels.columns))

    @property
    def coordinates(self) -> list[str]:
        """The columns that tell configurations apart: labels, `rate` and `threads`."""
        return self._ask(lambda analysis: list(analysis.configurations.coordinates.columns))

    @property
    def conditions(self) -> list[str]:
        """The labels that are part of the question, so that nothing is ranked across them."""
        return self._ask(lambda analysis: list(analysis.configurations.conditions))

    @cached_property
    def _ask_of_subset(self) -> "SubsetAsker":
        from benchbook.figures.plotting import SubsetAsker

        return SubsetAsker(self._ask)

    @property
    def plot(self) -> "Plots":
        """Figures, one call each: `study.plot.throughput(engine="InnoDB")`."""
        from benchbook.figures.plotting import Plots

        return Plots(self._ask_of_subset)

    @property
    def show(self) -> "Sections":
        """The report's sections, shown in a notebook: `study.show.summary()`."""
        from benchbook.figures.showing import Sections

        def study_of(ask: "SubsetAsker") -> Study:
            return _FilteredStudy(self._workspace, ask)

        return Sections(self._ask_of_subset, self._on_refresh, study_of)

    def settings(self) -> pd.DataFrame:
        """Every key of study.yml, as the index, with its `value` here and its `meaning`."""
        values = self._analysis.manifest.model_dump(mode="json")
        rows = {key: (values[key], each.description) for key, each in Manifest.model_fields.items()}
        return pd.DataFrame.from_dict(rows, "index", object, ["value", "meaning"]).rename_axis(
            "key"
        )

    def refresh(self) -> "Study":
        """Ingests what changed since the study was opened, study.yml included."""
        self._workspace.ingest()
        for follow in self._on_refresh:
            follow()
        return self

    def table(self, name: str, /, **filters: Any) -> pd.DataFrame:
        """Any table by its name."""
        return self._ask(lambda analysis: analysis.table(name, filters)).reset_index(drop=True)

    def sql(self, query: str) -> pd.DataFrame:
        """Read-only SQL over the store's tables, the analysis tables and `run_samples`."""
        words = set(re.findall(r"\w+", query.lower()))

        def question(analysis: Analysis) -> pd.DataFrame:
            wanted = [name for name in catalog.tables() if name in words or "show" in words]
            # The store's own `files` has the file_id that joins need.
            frames: dict[str, Any] = {n: analysis.table(n) for n in wanted if n != "files"}
            if "run_samples" in words:
                frames["run_samples"] = analysis.all_run_samples()
            elif "show" in words:
                frames["run_samples"] = run_samples(analysis, [])
            if self._workspace.overrides:
                # The store's copies of these hold what study.yml alone gives.
                derived = derived_rows(analysis.runs, analysis.inputs)
                frames |= {table.name: rows for table, rows in derived}
            return store.query(self.db, query, frames)

        return self._ask(question)

    @_with_columns
    def files(self, **filters: Any) -> pd.DataFrame:
        """Every file, and what became of it."""
        return self.table("files", **filters)

    @_with_columns
    def runs(self, **filters: Any) -> pd.DataFrame:
        """Every run, with its window.

        tps is the mean of the intervals in the window, weighted by their length, or else the
        summary's rate. A flat window does not show that the pace would have lasted.
        """
        return self.table("runs", **filters)

    @_with_columns
    def saturation(self, **filters: Any) -> pd.DataFrame:
        """Speed-up, latency and disk waits against the baseline: 1 thread, or `baseline_threads`.

        speedup = tps / the baseline's; saturation = mean latency / the baseline's.
        It cannot tell what is waited for, and a baseline that already queues understates it.
        """
        return self.table("saturation", **filters)

    @_with_columns
    def scalability(self, **filters: Any) -> pd.DataFrame:
        """Each sweep's knee, peak and Universal Scalability Law.

        The knee is the tested count with the highest tps / mean latency. The law is
        tps = gamma N / (1 + alpha (N - 1) + beta N (N - 1)), fitted by least squares.
        """
        return self.table("scalability", **filters)

    @_with_columns
    def amplification(self, **filters: Any) -> pd.DataFrame:
        """Writes, reads and CPU per transaction.

        write_kib_per_txn = mean KiB written per second / mean tps, over the window.
        All that the database hosts did counts; writes that were left for later do not.
        """
        return self.table("amplification", **filters)

    @_with_columns
    def hosts(self, **filters: Any) -> pd.DataFrame:
        """Writes, reads and CPU per transaction, for each host: its mean rate / mean tps."""
        return self.table("hosts", **filters)

    @_with_columns
    def writes(self, **filters: Any) -> pd.DataFrame:
        """The writes per transaction by component: pages, doublewrite, redo and so on.

        kib_per_txn = growth of the component's counter, in KiB / transactions in the same seconds.
        """
        return self.table("writes", **filters)

    @_with_columns
    def counters(self, **filters: Any) -> pd.DataFrame:
        """The server's counters per transaction and per second, or as levels.

        per_txn = a counter's growth in the window / transactions in the same seconds.
        """
        return self.table("counters", **filters)

    @_with_columns
    def explanations(self, **filters: Any) -> pd.DataFrame:
        """What changed per transaction in each compared pair, the weightiest first.

        change_pct = 100 (value / baseline_value - 1). It is evidence of a cause, not proof.
        """
        return self.table("explanations", **filters)

    @_with_columns
    def jitter(self, **filters: Any) -> pd.DataFrame:
        """How throughput and latency vary from interval to interval, and stalls.

        tps_jitter = (p95 - p5) / median of a run's intervals, averaged over the repeats.
        These are no percentiles of the transactions; `percentiles` gives those.
        """
        return self.table("jitter", **filters)

    @_with_columns
    def cost(self, **filters: Any) -> pd.DataFrame:
        """Monthly cost and cost per 1000 tps, under each plan.

        cost_per_1000_tps = cost_month / (tps / 1000). It supposes full load all month.
        """
        return self.table("cost", **filters)

    @_with_columns
    def comparison(self, **filters: Any) -> pd.DataFrame:
        """Ratios against a baseline, with intervals and verdicts.

        ratio = value / baseline_value, over a window that both share. Without repeats, its
        interval leaves out the noise from run to run.
        """
        return self.table("comparison", **filters)

    @_with_columns
    def plateaus(self, **filters: Any) -> pd.DataFrame:
        """Where more of a label stops buying throughput: its least value within 2% of the best."""
        return self.table("plateaus", **filters)

    @_with_columns
    def dips(self, **filters: Any) -> pd.DataFrame:
        """Stretches in which a series falls well under its median.

        depth_pct = 100 (1 - median within the dip / median of the series).
        """
        return self.table("dips", **filters)

    @_with_columns
    def events(self, **filters: Any) -> pd.DataFrame:
        """What each event of study.yml cost, and how long recovery took.

        overhead_pct = 100 (1 - tps_during / tps_before).
        """
        return self.table("events", **filters)

    @_with_columns
    def replication(self, **filters: Any) -> pd.DataFrame:
        """Episodes of replica lag and applier queues, and flow control.

        catch_up_rate = lag or queue removed since the peak / the seconds that this took.
        """
        return self.table("replication", **filters)

    def series(self, *names: str, **filters: Any) -> pd.DataFrame:
        """The samples of the series that have a name, quantity or words of a name; or of all.

        The filters are columns of the table `timelines`, which lists the series.
        """

        def question(analysis: Analysis) -> pd.DataFrame:
            series = analysis.timeline.series
            picked = set(analysis.table("timelines", filters).series)
            rows = series.matching(names, "series") if names else series.rows
            return series.samples(row.Index for row in rows if row.series in picked)

        return self._ask(question)

    @_with_columns
    def findings(self, **filters: Any) -> pd.DataFrame:
        """The reasons to doubt the numbers."""
        return self.table("findings", **filters)

    @_with_columns
    def cheapest(
        self, tps: float | None = None, latency_ms: float | None = None, **filters: Any
    ) -> pd.DataFrame:
        """The cheapest measured configuration that carries a load; by default, `target`."""
        target = self._analysis.manifest.target
        given = {"tps": tps, "latency_ms": latency_ms}
        values = (target.model_dump() if target else {}) | {
            k: v for k, v in given.items() if v is not None
        }
        if "tps" not in values:
            raise BenchbookError("no load is given", "Pass tps, or set `target` in study.yml.")
        load = load_manifest(overrides={"target": values}).target
        return self._ask(lambda analysis: analysis.cheapest(load, filters)).reset_index(drop=True)

    @_with_columns
    def percentiles(self, ranks: Sequence[float] = RANKS, **filters: Any) -> pd.DataFrame:
        """Latency at any ranks, for runs made with --histogram."""
        table = self._ask(lambda analysis: analysis.percentiles(ranks))
        return filtered_table("percentiles", table, filters).reset_index(drop=True)

    def intervals(self, **filters: Any) -> pd.DataFrame:
        """sysbench's interval rows of the runs that the filters pick, with `in_window`."""
        return self._samples(Analysis.interval_samples, filters)

    def resources(self, **filters: Any) -> pd.DataFrame:
        """The collectors' disk and CPU samples of those runs, on sysbench's clock."""
        return self._samples(Analysis.resource_samples, filters)

    def _samples(
        self, samples_of: Callable[[Analysis, Sequence[int]], pd.DataFrame], filters: dict[str, Any]
    ) -> pd.DataFrame:
        def question(analysis: Analysis) -> pd.DataFrame:
            runs = analysis.table("runs", filters)[["threads", "run_id"]].reset_index(drop=True)
            samples = runs.merge(samples_of(analysis, list(runs.run_id)), on="run_id")
            return beside_labels(analysis.runs.labels.loc[samples.run_id], samples)

        return self._ask(question)

    def __repr__(self) -> str:
        runs = self._ask(lambda analysis: len(analysis.runs.facts))
        return f"<Study {self.title!r}: {runs} runs, labels {self.labels}>"

    def _repr_html_(self) -> str:
        from benchbook.figures.showing import study_html

        return self._ask(study_html)


class _FilteredStudy(Study):
    """What a notebook's cells see as `results` when `show` runs them with filters."""

    def __init__(self, workspace: Workspace, ask: "SubsetAsker") -> None:
        super().__init__(workspace)
        self._ask_of_subset = ask

    def table(self, name: str, /, **filters: Any) -> pd.DataFrame:
        rows = self._ask_of_subset(lambda subset: subset.public_table(name))
        return filtered_table(name, rows, filters).reset_index(drop=True)
