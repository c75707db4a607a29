"""Measures against the study's axis: a line per colour, and a panel for whatever else varies."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from benchbook.figures.chart import Axis, Chart, Layer, Mark, Panel
from benchbook.figures.layout import rows
from benchbook.figures.layout.facets import Facet, Series, facets_of, views
from benchbook.figures.layout.points import Points, unsteady_key
from benchbook.figures.layout.scales import Measure, label_axis, value_axis
from benchbook.figures.subset import StudySubset

# Beyond this, a shared linear scale would flatten the lower panel.
_PANELS_APART = 8
_REMARKED = (("x", "dot"), ("cross", "dash"), ("triangle-down", "dashdot"))

Overlay = Callable[[Facet, Series, Layer], list[Layer]]
"""Further layers for a series, given its line."""


def against_axis(
    subset: StudySubset,
    table: pd.DataFrame,
    measures: Sequence[Measure],
    *,
    name: str,
    title: str,
    note: str = "",
    x: Measure | None = None,
    overlay: Overlay | None = None,
) -> list[Chart]:
    """Bars take the place of lines where the axis has no order. `x` replaces its positions."""
    points = Points(subset, table, measures)
    if not points.ids:
        return []
    axis = subset.axis
    if axis is not None and subset.is_ordered(axis):
        most = 6 if len(points.measures) == 1 else 3
        cut = views(subset, points.ids, lambda ids: facets_of(subset, ids, axis), most)
        if any(len(each.ids) > 1 for _, facets in cut for f in facets for each in f.series):
            return [
                _View(points, facets, x, overlay).chart(name, title, note, selector)
                for selector, facets in cut
            ]
    return [] if x else rows.bars(points, name=name, title=title, note=note)


@dataclass
class _View:
    points: Points
    facets: list[Facet]
    x: Measure | None
    overlay: Overlay | None

    @cached_property
    def ids(self) -> list[int]:
        return [each for facet in self.facets for each in facet.ids]

    @cached_property
    def remarks(self) -> list[str]:
        return sorted({each.remark for f in self.facets for each in f.series if each.remark})

    @cached_property
    def columns(self) -> int:
        measures, facets = len(self.points.measures), len(self.facets)
        if measures > 1 and facets > 1:
            return facets
        return 2 if measures * facets == 4 else min(3, measures * facets)

    def chart(self, name: str, title: str, note: str, selector: dict[str, str]) -> Chart:
        panels = [self._panel(f, measure) for measure in self.points.measures for f in self.facets]
        panels[0].layers.extend(unsteady_key([each for p in panels for each in p.layers]))
        return Chart(
            name=name,
            title=title,
            note=note,
            caveat=self.points.remarks(),
            panels=panels,
            columns=self.columns,
            panel_height=340 if len(panels) == 1 else 280 if len(panels) <= self.columns else 220,
            legend_title=self.points.subset.colour or "",
            selector=selector,
        )

    def _panel(self, facet: Facet, measure: Measure) -> Panel:
        points, subset = self.points, self.points.subset
        alike = [each for f in self.facets if f.axis == facet.axis for each in f.ids]
        x_axis, places = label_axis(subset, facet.axis, alike, self.columns)
        layers = []
        for series in facet.series:
            ids = series.ids
            look = subset.look(ids[0])
            if series.remark:
                marker, dash = _REMARKED[self.remarks.index(series.remark) % len(_REMARKED)]
                look = look.model_copy(update={"marker": marker, "dash": dash, "size": 9})
            line = Layer(
                kind="line",
                x=points.values(self.x.column, ids) if self.x else [places[each] for each in ids],
                y=points.values(measure.column, ids),
                y_range=points.interval(measure, ids),
                name=", ".join(filter(None, [subset.series_name(ids[0]), series.remark])),
                look=look,
                hollow=points.hollow(ids),
                **points.details(ids, *filter(None, [self.x, measure])),
            )
            layers += [line, *(self.overlay(facet, series, line) if self.overlay else [])]
        own = facet.placed_ids(subset) or facet.ids
        fixed = [
            name
            for name in subset.distinguishing(self.ids)
            if name != subset.colour and subset.count(name, own) == 1
        ]
        title = ", ".join(filter(None, [measure.heading, subset.caption(own[0], fixed)]))
        if points.table[measure.column][facet.ids].isna().all():
            title += " (no data)"
        return Panel(
            x=self._axis(self.x) if self.x else x_axis,
            y=self._axis(measure),
            layers=layers,
            title=textwrap.fill(title, 96 // self.columns, max_lines=3, placeholder="…"),
            marks=[] if measure.rule is None else [Mark(axis="y", start=measure.rule)],
        )

    def _axis(self, measure: Measure) -> Axis:
        table = self.points.table
        sharing = [each.column for each in self.points.measures if each.title == measure.title]
        sharing = sharing or [measure.column]
        tops = pd.Series([table[measure.column][f.ids].max() for f in self.facets], dtype="float64")
        apart = tops.max() > _PANELS_APART * tops.min()
        values = pd.concat([table[column][self.ids] for column in sharing])
        return value_axis(measure.title, values, may_be_log=measure.may_be_log or apart)
