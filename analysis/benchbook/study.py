"""A study in Python: one method per table."""

import json
import os
import re
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from benchbook import store
from benchbook.config import load_manifest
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
    from benchbook.figures.plotting import Plots
    from benchbook.figures.showing import Sections

REPORTED_VARIABLE = "BENCHBOOK_REPORTED_STUDY"
"""Lets a notebook of a report, which opens the study by its path, have the report's settings."""


def open(
    path: str | PathLike[str], *, db: str | PathLike[str] | None = None, **overrides: Any
) -> "Study":
    """Opens a folder, a study.yml, one raw file or archive, or a store, and ingests what changed.

    `overrides` replace keys of study.yml, as in `warmup=600` or `**{"labels.volume": "gp3"}`; None
    leaves a key as it is. `db` is where the store is kept.
    """
    given = {key: value for key, value in overrides.items() if value is not None}
    place = Path(path).expanduser()
    in_report = json.loads(os.environ.get(REPORTED_VARIABLE, "null"))
    if in_report and in_report["store"] == store.default_name(place):
        db, given = db or in_report["db"], in_report["overrides"] | given
    workspace = Workspace(place, Path(db).expanduser() if db else None, given)
    workspace.ingest()
    return Study(workspace)


def workspace_of(study: "Study") -> Workspace:
    return study._workspace


def reported(workspace: Workspace, overrides: dict[str, Any]) -> str:
    """The value of REPORTED_VARIABLE."""
    study = {"store": store.default_name(workspace.path), "db": workspace.db}
    return json.dumps({**study, "overrides": overrides}, default=str)


class Study:
    """Made by `benchbook.open`. It holds no lock, and sees what other processes ingest.

    Every table takes filters by label or column: `study.jitter(engine="InnoDB", threads=[1, 8])`.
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
    def plot(self) -> "Plots":
        """Figures, one call each: `study.plot.throughput(engine="InnoDB")`."""
        from benchbook.figures.plotting import Plots

        return Plots(self._ask)

    @property
    def show(self) -> "Sections":
        """The report's sections, shown in a notebook: `study.show.summary()`."""
        from benchbook.figures.showing import Sections

        return Sections(self._ask, self._on_refresh)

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
            if words & {"run_samples", "show"}:
                run_ids = list(analysis.runs.facts.index) if "run_samples" in words else []
                frames["run_samples"] = run_samples(analysis, run_ids)
            if self._workspace.overrides:
                # The store's copies of these hold what study.yml alone gives.
                derived = derived_rows(analysis.runs, analysis.inputs)
                frames |= {table.name: rows for table, rows in derived}
            return store.query(self.db, query, frames)

        return self._ask(question)

    def files(self, **filters: Any) -> pd.DataFrame:
        """Every file, and what became of it."""
        return self.table("files", **filters)

    def runs(self, **filters: Any) -> pd.DataFrame:
        """Every run, with its window."""
        return self.table("runs", **filters)

    def saturation(self, **filters: Any) -> pd.DataFrame:
        """Speed-up, latency and disk waits against the 1-thread baseline."""
        return self.table("saturation", **filters)

    def scalability(self, **filters: Any) -> pd.DataFrame:
        """Each sweep's knee, peak and Universal Scalability Law."""
        return self.table("scalability", **filters)

    def amplification(self, **filters: Any) -> pd.DataFrame:
        """Writes, reads and CPU per transaction."""
        return self.table("amplification", **filters)

    def hosts(self, **filters: Any) -> pd.DataFrame:
        """The same for each host."""
        return self.table("hosts", **filters)

    def writes(self, **filters: Any) -> pd.DataFrame:
        """The writes per transaction by component: pages, doublewrite, redo and so on."""
        return self.table("writes", **filters)

    def counters(self, **filters: Any) -> pd.DataFrame:
        """The server's counters per transaction and per second, or as levels."""
        return self.table("counters", **filters)

    def explanations(self, **filters: Any) -> pd.DataFrame:
        """What changed per transaction in each compared pair, the weightiest first."""
        return self.table("explanations", **filters)

    def jitter(self, **filters: Any) -> pd.DataFrame:
        """How throughput and latency vary from interval to interval, and stalls."""
        return self.table("jitter", **filters)

    def cost(self, **filters: Any) -> pd.DataFrame:
        """Monthly cost and cost per 1000 tps, under each plan."""
        return self.table("cost", **filters)

    def comparison(self, **filters: Any) -> pd.DataFrame:
        """Ratios against a baseline, with intervals and verdicts."""
        return self.table("comparison", **filters)

    def plateaus(self, **filters: Any) -> pd.DataFrame:
        """Where more of a label stops buying throughput."""
        return self.table("plateaus", **filters)

    def dips(self, **filters: Any) -> pd.DataFrame:
        """Stretches in which a series falls well under its median."""
        return self.table("dips", **filters)

    def events(self, **filters: Any) -> pd.DataFrame:
        """What each event of study.yml cost, and how long recovery took."""
        return self.table("events", **filters)

    def replication(self, **filters: Any) -> pd.DataFrame:
        """Episodes of replica lag and applier queues, and flow control."""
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

    def findings(self, **filters: Any) -> pd.DataFrame:
        """The reasons to doubt the numbers."""
        return self.table("findings", **filters)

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
