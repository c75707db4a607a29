"""`study.show`: the sections of the report, and the parts that the notebooks make them of."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from benchbook.errors import BenchbookError, suggest
from benchbook.figures.blocks import Block, Missing, Text
from benchbook.figures.notebook_cells import run_section
from benchbook.figures.pages import (
    amplification,
    comparison,
    cost,
    doubts,
    ingest,
    jitter,
    saturation,
    summary,
    timeline,
    why,
)
from benchbook.figures.pages.doubts import in_brief
from benchbook.figures.plotting import ShownPlots, SubsetAsker
from benchbook.figures.rendering import display
from benchbook.figures.rendering.markup import text_html
from benchbook.figures.subset import StudySubset
from benchbook.findings import Code
from benchbook.metrics.analysis import Analysis
from benchbook.schema import catalog

Part = Callable[[StudySubset], list[Block]]

_ANSWERS: dict[str, Part] = {
    "files": ingest.files,
    "runs": ingest.runs,
    "collectors": ingest.collectors,
    "throughput": saturation.throughput,
    "saturation": saturation.saturation,
    "cost": cost.cost,
    "amplification": amplification.amplification,
    "jitter": jitter.jitter,
    "comparison": comparison.comparison,
    "timeline": timeline.timeline,
    "why": why.why,
}


class Sections:
    """Each takes filters by label, and `axis`. One that lacks its input says what to collect.

    A section runs the cells of the bundled notebooks that are tagged with its name, as `show.cost`.
    Those cells call `answers`, `plot` and `table`.
    """

    def __init__(
        self,
        ask: SubsetAsker,
        on_refresh: list[Callable[[], None]],
        study_of: Callable[[SubsetAsker], Any],
    ) -> None:
        self._ask = ask
        self._on_refresh = on_refresh
        self._study_of = study_of

    def _show(self, part: Part, filters: dict[str, Any]) -> None:
        display.show(*self._ask.narrowed(filters)(part))

    def _run(self, section: str, filters: dict[str, Any]) -> None:
        run_section(section, self._study_of(self._ask.narrowed(filters)))

    def answers(self, section: str, doubts: str = "", **filters: Any) -> None:
        """A section's answers in sentences, and a line for each kind of finding in `doubts`.

        Those are codes, separated by spaces.
        """
        if section not in _ANSWERS:
            raise BenchbookError(f"{section!r} has no answers", suggest(section, _ANSWERS))
        known = {code.slug: code for code in Code}
        slugs = doubts.split()
        for slug in set(slugs) - known.keys():
            raise BenchbookError(f"there is no finding {slug!r}", suggest(slug, known))

        def part(subset: StudySubset) -> list[Block]:
            blocks = _ANSWERS[section](subset)
            if not slugs or all(isinstance(each, Missing) for each in blocks):
                return blocks
            return [*blocks, *in_brief(subset, [known[slug] for slug in slugs])]

        nothing = Text(items=[], tone="answer")
        self._show(lambda subset: [each for each in part(subset) if each != nothing], filters)

    @property
    def plot(self) -> ShownPlots:
        """The figures of `study.plot`, shown as in the report; nothing, without their input."""
        return ShownPlots(self._ask)

    def table(
        self,
        name: str,
        title: str = "",
        columns: str = "",
        *,
        data: pd.DataFrame | None = None,
        note: str = "",
        folded: bool = False,
        **filters: Any,
    ) -> None:
        """A table as in the report, or `data` in its place; nothing, if it has no rows.

        `columns` are separated by spaces. Labels, and columns that you added, are always shown.
        """

        def part(subset: StudySubset) -> list[Block]:
            rows = subset.table(name) if data is None else subset.identified(name, data)
            heading = title or name.replace("_", " ").capitalize()
            return [subset.table_block(name, heading, columns, note=note, rows=rows, folded=folded)]

        if data is not None and filters:
            raise BenchbookError("`data` is shown whole", "Filter the DataFrame itself.")
        catalog.require_table(name)
        self._show(part, filters)

    def verdicts(self, *, by: str | None = None, **filters: Any) -> None:
        """A table per comparison: each pair's verdict, and its ratio in each metric."""
        self._show(lambda subset: comparison.verdicts(subset, by), filters)

    def unpaired(self, **filters: Any) -> None:
        """The configurations that found no partner to be compared with."""
        self._show(comparison.unpaired, filters)

    def differences(self) -> None:
        """The settings that differ between compared sides."""
        self._show(comparison.differences, {})

    def dips(self) -> None:
        """The tables of dips, with each series named by its run's labels."""
        self._show(timeline.dips, {})

    def counters(self, **filters: Any) -> None:
        """The server's caches and backlogs, and every counter that moved."""
        self._show(why.counter_tables, filters)

    def summary(self, **filters: Any) -> None:
        """The answers in sentences, the reasons to doubt them, and one figure."""
        self._show(summary.summary, filters)

    def findings(self, **filters: Any) -> None:
        """All findings, by kind."""
        self._show(doubts.in_full, filters)

    def files(self) -> None:
        """What became of each file."""
        self._run("files", {})

    def runs(self, **filters: Any) -> None:
        """Each run's window, and what trimming changed."""
        self._run("runs", filters)

    def collectors(self, **filters: Any) -> None:
        """How each collector was placed in time."""
        self._run("collectors", filters)

    def throughput(self, **filters: Any) -> None:
        """Throughput, latency and the result tables' metrics along the axis."""
        self._run("throughput", filters)

    def saturation(self, **filters: Any) -> None:
        """Saturation beside the disk's figures, with knees, plateaus and limits."""
        self._run("saturation", filters)

    def cost(self, **filters: Any) -> None:
        """The cost of throughput, the frontier and the bill."""
        self._run("cost", filters)

    def amplification(self, **filters: Any) -> None:
        """Disk traffic and CPU per transaction."""
        self._run("amplification", filters)

    def jitter(self, **filters: Any) -> None:
        """The spread of throughput, and stalls."""
        self._run("jitter", filters)

    def comparison(self, **filters: Any) -> None:
        """Ratios and verdicts, and what found no partner."""
        self._run("comparison", filters)

    def timeline(self) -> None:
        """Events, replication and dips."""
        self._run("timeline", {})

    def why(self, **filters: Any) -> None:
        """What changed per transaction between compared sides, and the server's counters."""
        self._run("why", filters)

    def explorer(self) -> None:
        """Widgets to pick labels, a metric and the window. They follow `refresh()`."""
        from IPython.display import display as show_widget

        from benchbook.figures.explorer import Explorer

        explorer = Explorer(self._ask.ask)
        self._on_refresh.append(explorer.redraw)
        show_widget(explorer.widget)  # type: ignore[no-untyped-call]


def study_html(analysis: Analysis) -> str:
    """A study in a cell."""
    subset = StudySubset(analysis)
    heading = Text(analysis.inputs.title, [*filter(None, [analysis.manifest.description])])
    hint = Text(
        closing="Tables: .saturation(), .cost(), .amplification(), .jitter(), .comparison(), "
        ".findings(), .sql(query). Figures: .plot.throughput() and more. Sections: .show.summary() "
        "and more."
    )
    texts = [heading, *summary.overview(subset), hint]
    return display.for_lab("".join(text_html(each) for each in texts if isinstance(each, Text)))
