"""A row per configuration: bars, stacks, and the frame that distributions are drawn in."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from benchbook.figures.chart import INK, Axis, Chart, Layer, Look, Numbers, Panel, numbers
from benchbook.figures.layout.facets import views
from benchbook.figures.layout.points import Points
from benchbook.figures.layout.scales import Measure
from benchbook.figures.palette import PARTS
from benchbook.figures.phrases import number
from benchbook.figures.subset import StudySubset

MOST_ROWS = 36
_LONGEST_CAPTION = 64


@dataclass(frozen=True)
class Rows:
    """One view's rows, the first at the top."""

    subset: StudySubset
    ids: list[int]
    axis: Axis

    def places(self, ids: Sequence[int]) -> list[float | None]:
        return [float(self.ids.index(each)) for each in ids]

    def by_colour(self) -> list[list[int]]:
        return self.subset.groups([*filter(None, [self.subset.colour])], self.ids)


def by_row(
    subset: StudySubset,
    ids: Sequence[int],
    panels_of: Callable[[Rows], list[Panel]],
    *,
    name: str,
    title: str,
    note: str,
    caveat: str = "",
    named_by: Sequence[str] | None = None,
    legend_title: str = "",
    row_height: int = 22,
    ranked: bool = False,
    most_rows: int = MOST_ROWS,
) -> list[Chart]:
    """The colours of one place lie next to each other, unless the rows are `ranked` already."""
    labels = subset.distinguishing(ids) if named_by is None else named_by
    order = sorted(
        labels,
        key=lambda each: (
            each == subset.colour,
            each == subset.axis,
            subset.is_numeric(each),
            subset.count(each, ids),
        ),
    )

    if ranked:
        order.sort(key=lambda each: each == subset.axis)

    def in_order(some: Sequence[int]) -> list[int]:
        return list(some) if ranked else [i for group in subset.groups(order, some) for i in group]

    charts = []
    for selector, shown in views(subset, ids, in_order, most_rows) if ids else []:
        telling = [each for each in order if each not in selector]
        captions = [subset.caption(each, telling) or subset.caption(each, labels) for each in shown]
        axis = Axis(
            ticks=list(enumerate(_shortened(captions))),
            limits=(len(shown) - 0.4, -0.9),
        )
        panels = panels_of(Rows(subset, shown, axis))
        charts.append(
            Chart(
                name=name,
                title=title,
                note=note,
                caveat=caveat,
                panels=panels,
                columns=min(len(panels), 2 if len(panels) == 4 else 3),
                panel_height=max(60, 20 + row_height * len(shown)),
                legend_title=legend_title,
                selector=selector,
            )
        )
    return charts


def _shortened(captions: list[str]) -> list[str]:
    """Without their middles, unless that is where they differ."""
    half = _LONGEST_CAPTION // 2
    short = [c if len(c) <= 2 * half else f"{c[:half]}…{c[1 - half :]}" for c in captions]
    return short if len(set(short)) == len(set(captions)) else captions


def bars(points: Points, *, name: str, title: str, note: str, ranked: bool = False) -> list[Chart]:
    """A panel per measure, with each value written beside its bar."""
    subset = points.subset

    def panel(rows: Rows, measure: Measure) -> Panel:
        layers = [
            Layer(
                kind="bars",
                x=points.values(measure.column, ids),
                y=rows.places(ids),
                name=subset.series_name(ids[0]),
                look=subset.look(ids[0]).model_copy(update={"width": 0.7}),
                **points.details(ids, measure),
            )
            for ids in rows.by_colour()
        ]
        values = points.values(measure.column, rows.ids)
        interval = points.interval(measure, rows.ids)
        if interval:
            layers.append(
                Layer(
                    kind="dots",
                    x=values,
                    y=rows.places(rows.ids),
                    x_range=interval,
                    look=Look(size=3),
                    **points.details(rows.ids, measure),
                )
            )
        ends = np.fmax(*np.array([values, interval[1] if interval else values], dtype="float64"))
        texts = [
            "" if value is None else number(value) + " (not steady)" * (each in subset.unsteady)
            for each, value in zip(rows.ids, values, strict=True)
        ]
        sharing = [each.column for each in points.measures if each.title == measure.title]
        reach = points.table.filter([*sharing, *(f"{each}_high" for each in sharing)]).loc[rows.ids]
        room = 0.12 * min(3, len(points.measures)) * (2 if subset.unsteady else 1)
        return Panel(
            x=_reaching(measure.title, reach.to_numpy("float64", na_value=np.nan), room, points),
            y=rows.axis,
            layers=[*layers, _written(rows, ends, texts)],
            title=measure.heading,
        )

    return by_row(
        subset,
        points.ids,
        lambda rows: [panel(rows, measure) for measure in points.measures],
        name=name,
        title=title,
        note=note,
        caveat=points.remarks(),
        ranked=ranked,
        legend_title=subset.colour or "",
    )


def _reaching(title: str, values: np.ndarray, room: float, points: Points) -> Axis:
    """From zero, with room for the text after the longest bar."""
    width = 96 // min(3, len(points.measures)) - 8
    low, high = np.nanmin(values, initial=0), np.nanmax(values, initial=0)
    return Axis(title=textwrap.fill(title, width), limits=(low, high + room * (high - low or 1)))


def _written(rows: Rows, ends: np.ndarray, texts: list[str]) -> Layer:
    return Layer(
        kind="dots",
        x=numbers(np.maximum(ends, 0)),
        y=rows.places(rows.ids),
        look=Look(colour=INK, size=0),
        texts=[f" {text}" if text else "" for text in texts],
        hovers=[""] * len(texts),
    )


def stack(
    rows: Rows, points: Points, parts: Mapping[str, str], colours: Sequence[str] = PARTS
) -> list[Layer]:
    """The columns in `parts` end to end, under their names."""
    layers = []
    total = np.zeros(len(rows.ids))
    for (column, name), colour in zip(parts.items(), colours, strict=False):
        values = np.array(points.values(column, rows.ids), dtype="float64")
        if (values > 0).any():
            layers.append(
                Layer(
                    kind="bars",
                    x=numbers(values),
                    y=rows.places(rows.ids),
                    base=numbers(total),
                    name=name,
                    look=Look(colour=colour, width=0.7),
                    **points.details(rows.ids, Measure(column, name)),
                )
            )
        total = total + np.nan_to_num(values)
    return layers


def totals(rows: Rows, values: Numbers) -> Layer:
    """Written at the ends of stacks."""
    texts = ["" if each is None else number(each) for each in values]
    return _written(rows, np.array(values, dtype="float64"), texts)
