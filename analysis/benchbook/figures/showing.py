"""`study.show`: the sections of the report, in a notebook."""

from collections.abc import Callable
from typing import Any

from benchbook.figures.blocks import Block, Text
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
from benchbook.figures.plotting import Asker
from benchbook.figures.rendering import display
from benchbook.figures.rendering.markup import text_html
from benchbook.figures.subset import StudySubset
from benchbook.metrics.analysis import Analysis


class Sections:
    """Each takes filters by label, and `axis`. One that lacks its input says what to collect."""

    def __init__(self, ask: Asker, on_refresh: list[Callable[[], None]]) -> None:
        self._ask = ask
        self._on_refresh = on_refresh

    def _show(self, section: Callable[[StudySubset], list[Block]], filters: dict[str, Any]) -> None:
        axis = filters.pop("axis", None)
        display.show(*self._ask(lambda analysis: section(StudySubset(analysis, filters, axis))))

    def summary(self, **filters: Any) -> None:
        """The answers in sentences, the reasons to doubt them, and one figure."""
        self._show(summary.summary, filters)

    def findings(self, **filters: Any) -> None:
        """All findings, by kind."""
        self._show(doubts.in_full, filters)

    def files(self) -> None:
        """What became of each file."""
        self._show(ingest.files, {})

    def runs(self, **filters: Any) -> None:
        """Each run's window, and what trimming changed."""
        self._show(ingest.runs, filters)

    def collectors(self, **filters: Any) -> None:
        """How each collector was placed in time."""
        self._show(ingest.collectors, filters)

    def throughput(self, **filters: Any) -> None:
        """Throughput, latency and the result tables' metrics along the axis."""
        self._show(saturation.throughput, filters)

    def saturation(self, **filters: Any) -> None:
        """Saturation beside the disk's figures, with knees, plateaus and limits."""
        self._show(saturation.saturation, filters)

    def cost(self, **filters: Any) -> None:
        """The cost of throughput, the frontier and the bill."""
        self._show(cost.cost, filters)

    def amplification(self, **filters: Any) -> None:
        """Disk traffic and CPU per transaction."""
        self._show(amplification.amplification, filters)

    def jitter(self, **filters: Any) -> None:
        """The spread of throughput, and stalls."""
        self._show(jitter.jitter, filters)

    def comparison(self, **filters: Any) -> None:
        """Ratios and verdicts, and what found no partner."""
        self._show(comparison.comparison, filters)

    def differences(self) -> None:
        """The settings that differ between compared sides."""
        self._show(comparison.differences, {})

    def timeline(self) -> None:
        """Events, replication and dips."""
        self._show(timeline.timeline, {})

    def why(self, **filters: Any) -> None:
        """What changed per transaction between compared sides, and the server's counters."""
        self._show(why.why, filters)

    def explorer(self) -> None:
        """Widgets to pick labels, a metric and the window. They follow `refresh()`."""
        from IPython.display import display as show_widget

        from benchbook.figures.explorer import Explorer

        explorer = Explorer(self._ask)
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
