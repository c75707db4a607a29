"""A figure as plain data, which `interactive` and `static` both draw.

All text is plain, and all positions are numbers: an axis of words has named ticks.
"""

import math
import re
import textwrap
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

Numbers = list[float | None]
Marker = Literal["circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x"]
Dash = Literal["solid", "dash", "dot", "dashdot"]

INK, SOFT, GREY, GRID = "#1f2933", "#52606d", "#7b8794", "#e4e7eb"
# From worse to better. Purple and green stay apart for colour-blind readers, and are no side's own.
DIVERGING = ("#b584c9", "#f4f4f4", "#5fb86b")


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Look(Part):
    colour: str = INK
    marker: Marker | Literal["circle-open"] = "circle"
    dash: Dash = "solid"
    size: float = 7
    """Of markers, in pixels; 0 for none."""
    width: float = 2
    """Of lines, in pixels; of bars, in units of the y axis."""
    opacity: float = 1


class Axis(Part):
    """Panels with equal axes share their scale."""

    title: str = ""
    log: bool = False
    ticks: list[tuple[float, str]] = []
    limits: tuple[float, float] | None = None
    """From the left or the bottom. Without them the data decide."""
    from_zero: bool = True


class Layer(Part):
    """One series. The lists run in step; all but `x` and `y` may be empty.

    - line: joined points, with a gap at None
    - dots: points
    - band: the area from `base` (or 0) up to y
    - bars: horizontal, at y, of length x, starting at `base` (or 0)
    - cells: a heat map, coloured by `shades`; a cell spans 1 from its whole x and y
    """

    kind: Literal["line", "dots", "band", "bars", "cells"]
    x: Numbers
    y: Numbers
    name: str = ""
    """In the legend, once per chart."""
    look: Look = Look()
    base: Numbers = []
    x_range: tuple[Numbers, Numbers] | None = None
    y_range: tuple[Numbers, Numbers] | None = None
    """Error bars: the low ends and the high ends."""
    shades: Numbers = []
    """From -1, worse, to 1, better."""
    hollow: list[bool] = []
    texts: list[str] = []
    """Written in each cell, after each dot, or above each point of a line."""
    hovers: list[str] = []
    """Without any, a point tells its x and y; with only empty ones, nothing."""
    runs: list[str] = []
    """The run ids behind each point, separated by commas."""

    def grid(self, values: list[Any], absent: Any) -> list[list[Any]]:
        """One of the lists of a layer of cells, as rows."""
        xs, ys = ([int(each or 0) for each in positions] for positions in (self.x, self.y))
        rows = [[absent] * (max(xs) + 1) for _ in range(max(ys) + 1)]
        for x, y, value in zip(xs, ys, values, strict=False):
            rows[y][x] = value
        return rows


class Mark(Part):
    """A shaded stretch of an axis, or a rule across it if there is no end."""

    start: float
    end: float | None = None
    axis: Literal["x", "y"] = "x"
    name: str = ""
    colour: str = GREY


class Panel(Part):
    x: Axis
    y: Axis
    layers: list[Layer]
    title: str = ""
    marks: list[Mark] = []

    @property
    def has_cells(self) -> bool:
        return any(layer.kind == "cells" for layer in self.layers)


class Chart(Part):
    name: str
    """Fit for a file name."""
    title: str
    note: str = ""
    """How to read it."""
    caveat: str = ""
    """What holds for this view of these data, such as the kind of interval."""
    panels: list[Panel]
    """Row by row."""
    columns: int = 1
    panel_height: int = 320
    legend_title: str = ""
    selector: dict[str, str] = {}
    """The label values that this chart is limited to, where it is one of several views."""

    def first_with(self, letter: str, index: int) -> int:
        """The first panel that has this one's x or y axis, and so sets the scale."""
        axes = [getattr(panel, letter) for panel in self.panels]
        return axes.index(axes[index])

    @property
    def rows(self) -> int:
        return math.ceil(len(self.panels) / self.columns)

    @property
    def full_title(self) -> str:
        chosen = ", ".join(f"{name}={value}" for name, value in self.selector.items())
        return f"{self.title} ({chosen})" if chosen else self.title

    @property
    def notes(self) -> str:
        """What goes under the title, wherever the figure is shown or saved."""
        return " ".join(filter(None, (self.note, self.caveat)))

    @property
    def legend(self) -> dict[str, Layer | Mark]:
        """The first layer or mark of each name: the series, then what annotates them."""
        layers = [layer for panel in self.panels for layer in panel.layers]
        parts: list[Layer | Mark] = [
            *sorted(layers, key=lambda layer: layer.look.colour in (INK, GREY)),
            *(mark for panel in self.panels for mark in panel.marks),
        ]
        entries: dict[str, Layer | Mark] = {}
        for part in parts:
            if part.name:
                entries.setdefault(part.name, part)
        return entries

    def x_title(self, index: int) -> str:
        return "" if self.repeats_above(index) else self.panels[index].x.title

    def y_title(self, index: int) -> str:
        """Wrapped to the panel's height."""
        if self.repeats_left(index):
            return ""
        title, width = self.panels[index].y.title, max(16, self.panel_height // 8)
        return textwrap.fill(re.sub(r"(\blog|×) ", "\\1\N{NO-BREAK SPACE}", title), width)

    def repeats_above(self, index: int) -> bool:
        """Whether the panel below has the same x axis, and so carries its title."""
        below = index + self.columns
        return below < len(self.panels) and self.panels[below].x == self.panels[index].x

    def repeats_left(self, index: int) -> bool:
        """Whether the panel to the left has the same y axis, and so carries its labels."""
        return index % self.columns > 0 and self.panels[index - 1].y == self.panels[index].y


def numbers(values: Any) -> Numbers:
    """For a layer: six significant digits, all those before the point, and None if unknown."""
    if not isinstance(values, np.ndarray) or values.dtype == object:
        # The processes that only draw charts do without pandas.
        import pandas as pd

        values = [math.nan if pd.isna(each) else each for each in values]
    floats = np.asarray(values, dtype="float64")
    known = np.isfinite(floats)
    sizes = np.where(known & (floats != 0), np.abs(floats), 1)
    scale = 10.0 ** np.clip(5 - np.floor(np.log10(sizes)), 0, 22)
    rounded = (np.round(floats * scale) / scale).astype(object)
    rounded[~known] = None
    return list(rounded)


def run_list(run_ids: Iterable[int]) -> str:
    return ",".join(map(str, run_ids))


def file_name(*parts: object) -> str:
    """A chart's or table's name, from parts that may be a user's text."""
    return re.sub(r"[^a-z0-9]+", "-", " ".join(map(str, parts)).lower()).strip("-")[:80]
