"""Draws a chart with matplotlib, for an article.

The look is seaborn's, but importing seaborn takes as long as drawing four charts.
"""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.style import library as styles
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox, ScaledTranslation

from benchbook.figures.chart import DIVERGING, GRID, INK, SOFT, Axis, Chart, Layer, Mark, Numbers
from benchbook.figures.rendering.escaping import matplotlib_text
from benchbook.stats import Floats

WIDTH_INCHES = 9.6
_DOTS_PER_INCH = 150
_POINTS_PER_PIXEL = 0.75
_TITLE_GAP_INCHES = 0.16
_MARKERS = {
    "circle": "o", "square": "s", "diamond": "D", "triangle-up": "^", "triangle-down": "v",
    "cross": "P", "x": "X", "circle-open": "o",
}  # fmt: skip
_DASHES: dict[str, Any] = {"solid": "-", "dash": "--", "dot": ":", "dashdot": "-."}


class StaticFigure(Figure):
    """Unknown to pyplot, so that nothing needs closing. A notebook shows it all the same."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def images(chart: Chart, formats: Sequence[str], source: str = "benchbook") -> dict[str, bytes]:
    """The chart as "png" or "svg" or both, laid out once. `source` goes into their metadata."""
    options: dict[str, dict[str, Any]] = {
        "png": {"metadata": {"Source": source}, "pil_kwargs": {"compress_level": 3}},
        "svg": {"metadata": {"Source": source, "Date": None}},
    }
    files = {each: io.BytesIO() for each in formats}
    with rc_context(_theme()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = draw(chart)
        # On the PNG's own canvas, texts are measured once.
        FigureCanvasAgg(figure)
        figure.set_dpi(_DOTS_PER_INCH)
        _settle(figure)
        for each, file in files.items():
            figure.savefig(file, format=each, dpi=_DOTS_PER_INCH, **options[each])
    return {each: file.getvalue() for each, file in files.items()}


def _settle(figure: Figure) -> None:
    """Fixes the axis titles, then the panels. Each drawing would measure all ticks for them."""
    inches = figure.dpi_scale_trans
    for pane in figure.axes:
        wide = max((box.width for box in _tick_boxes(pane.yaxis)), default=0)
        high = max((box.height for box in _tick_boxes(pane.xaxis)), default=0)
        left, down = (size / figure.dpi + _TITLE_GAP_INCHES for size in (wide, high))
        on_top = pane.xaxis.get_label_position() == "top"
        beside = pane.transAxes + ScaledTranslation(-left, 0, inches)
        beyond = pane.transAxes + ScaledTranslation(0, down if on_top else -down, inches)
        pane.yaxis.set_label_coords(0, 0.5, beside)
        pane.xaxis.set_label_coords(0.5, on_top, beyond)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)


def _tick_boxes(ruler: Ruler) -> list[Bbox]:
    return [label.get_window_extent() for label in ruler.get_majorticklabels()]


def draw(chart: Chart) -> StaticFigure:
    with rc_context(_theme()):
        keys = [_key(part) for part in chart.legend.values()]
        names = list(chart.legend)
        if names and chart.legend_title:
            keys, names = [Patch(visible=False), *keys], [f"{chart.legend_title}:", *names]
        legend_rows = math.ceil(sum(len(name) + 8 for name in names) / 125)
        title, notes = textwrap.wrap(chart.full_title, 90), textwrap.wrap(chart.notes, 150)
        title_inches = 0.1 + 0.22 * len(title)
        heading = title_inches + 0.16 * len(notes)
        height = chart.rows * (chart.panel_height / 100 + 0.45) + 0.2 + heading + 0.22 * legend_rows
        engine = ConstrainedLayoutEngine(
            rect=(0, 0, 1, 1 - heading / height), w_pad=0.1, h_pad=0.06
        )
        figure = StaticFigure(figsize=(WIDTH_INCHES, height), layout=engine)
        for lines, below, style in (
            (title, 0.1, {"size": 12, "weight": "bold"}),
            (notes, title_inches, {"size": 8.5, "color": SOFT}),
        ):
            figure.text(
                0.01, 1 - below / height, matplotlib_text("\n".join(lines)), style, va="top"
            )
        grid = figure.add_gridspec(chart.rows, chart.columns)
        panes: list[Axes] = []
        for index, panel in enumerate(chart.panels):
            firsts = {f"share{letter}": chart.first_with(letter, index) for letter in "xy"}
            shared = {name: panes[first] for name, first in firsts.items() if first < index}
            panes.append(figure.add_subplot(grid[index], **shared))
            for layer in panel.layers:
                _draw_layer(panes[-1], layer)
            for mark in panel.marks:
                _draw_mark(panes[-1], mark)
        # Limits come last: setting one stops the others of a shared scale from widening it.
        for index, pane in enumerate(panes):
            _finish(pane, chart, index)
        if names:
            figure.legend(
                keys,
                [matplotlib_text(name) for name in names],
                loc="outside lower center",
                ncols=math.ceil(len(names) / legend_rows),
                columnspacing=1.3,
                handlelength=1.6,
                frameon=False,
            )
    return figure


@cache
def _theme() -> dict[Any, Any]:
    return {
        **styles["seaborn-v0_8-whitegrid"],
        "font.sans-serif": ["Arial", "DejaVu Sans", "Liberation Sans", "sans-serif"],
        **dict.fromkeys(("font.size", "axes.labelsize"), 10),
        **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), 9.25),
        **dict.fromkeys(("xtick.major.pad", "ytick.major.pad"), 8),
        **dict.fromkeys(("xtick.bottom", "ytick.left"), False),
        "grid.color": GRID,
        "grid.linewidth": 0.8,
        "text.color": INK,
        "axes.edgecolor": "#9aa5b1",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "svg.hashsalt": "benchbook",
        "svg.fonttype": "none",
        "text.hinting": "no_hinting",
    }


def _array(values: Numbers) -> Floats:
    return np.array(values, dtype="float64")


def _line_style(layer: Layer) -> dict[str, Any]:
    look = layer.look
    is_ring = look.marker == "circle-open"
    return {
        "color": look.colour,
        "alpha": look.opacity,
        "linestyle": "none" if layer.kind == "dots" else _DASHES[look.dash],
        "linewidth": look.width * _POINTS_PER_PIXEL,
        "marker": _MARKERS[look.marker] if look.size else "none",
        "markersize": look.size * _POINTS_PER_PIXEL,
        "markeredgecolor": look.colour,
        "markeredgewidth": 1.1 if any(layer.hollow) or is_ring else 0,
        "fillstyle": "none" if is_ring else "full",
    }


def _draw_layer(pane: Axes, layer: Layer) -> None:
    x, y, look = _array(layer.x), _array(layer.y), layer.look
    base = _array(layer.base) if layer.base else np.zeros_like(x)
    known = ~np.isnan(x + y)
    if not known.any():
        return
    if layer.kind == "cells":
        _draw_cells(pane, layer)
        return
    fill: dict[str, Any] = {"color": look.colour, "alpha": look.opacity, "linewidth": 0}
    if layer.kind == "bars":
        pane.barh(y[known], x[known], look.width, base[known], **fill)
    elif layer.kind == "band":
        pane.fill_between(x, base, y, **fill)
        edge: dict[str, Any] = _line_style(layer) | {"marker": "none", "alpha": 1}
        pane.plot(x, y, **edge)
    else:
        _draw_points(pane, x, y, layer)
    above = {"xytext": (-4, 5), "ha": "right", "va": "bottom"}
    beside: Any = above if layer.kind == "line" else {"xytext": (2, 0), "va": "center"}
    for at_x, at_y, text in zip(x, y, layer.texts, strict=False):
        pane.annotate(
            matplotlib_text(text), (at_x, at_y), textcoords="offset points", size=8.5, **beside
        )
    for bar, across, ends in ((pane.hlines, y, layer.x_range), (pane.vlines, x, layer.y_range)):
        if ends:
            bar(across, _array(ends[0]), _array(ends[1]), color=look.colour, linewidth=1)


def _draw_points(pane: Axes, x: Floats, y: Floats, layer: Layer) -> None:
    # A marker near an axis would be cut in half.
    style: dict[str, Any] = _line_style(layer) | {
        "clip_on": not layer.look.size,
        "in_layout": False,
    }
    pane.plot(x, y, zorder=2.5 if layer.kind == "dots" else 2, **style)
    if any(layer.hollow):
        hollow = np.array(layer.hollow)
        style |= {"linestyle": "none", "markerfacecolor": "white"}
        pane.plot(x[hollow], y[hollow], zorder=2.5, **style)


def _draw_cells(pane: Axes, layer: Layer) -> None:
    shades = np.array(layer.grid(layer.shades, None), dtype="float64")
    colours = LinearSegmentedColormap.from_list("diverging", DIVERGING)
    pane.pcolormesh(shades, cmap=colours, vmin=-1, vmax=1, linewidth=1, edgecolor="white")
    centred: dict[str, Any] = {"ha": "center", "va": "center", "size": 8.5, "in_layout": False}
    for x, y, text in zip(_array(layer.x), _array(layer.y), layer.texts, strict=False):
        pane.text(x + 0.5, y + 0.5, matplotlib_text(text), **centred)
    pane.spines[:].set_visible(False)
    pane.set_ylim(len(shades), 0)


def _draw_mark(pane: Axes, mark: Mark) -> None:
    if mark.end is None:
        rule = pane.axvline if mark.axis == "x" else pane.axhline
        rule(mark.start, color=mark.colour, linewidth=0.8, linestyle="--")
    else:
        span = pane.axvspan if mark.axis == "x" else pane.axhspan
        span(mark.start, mark.end, color=mark.colour, alpha=0.2, linewidth=0)


def _finish(pane: Axes, chart: Chart, index: int) -> None:
    panel = chart.panels[index]
    _scale(pane, "x", panel.x)
    _scale(pane, "y", panel.y)
    # Without a given height, each drawing measures the ticks to find one.
    place: Any = {"loc": "left", "y": None if panel.has_cells else 1}
    pane.set_title(matplotlib_text(panel.title), fontweight="bold", fontsize=9.5, **place)
    pane.set(
        xlabel=matplotlib_text(chart.x_title(index)), ylabel=matplotlib_text(chart.y_title(index))
    )
    pane.tick_params(labelleft=not chart.repeats_left(index))
    if panel.has_cells:
        pane.xaxis.set_label_position("top")
        pane.tick_params(labeltop=True, labelbottom=False)
        pane.grid(False)
        return
    widest = max((len(line) for _, text in panel.x.ticks for line in text.split("\n")), default=0)
    if (widest + 1) * len(panel.x.ticks) > 110 / chart.columns:
        pane.tick_params(axis="x", labelrotation=40)
        for label in pane.get_xticklabels():
            label.set(horizontalalignment="right", rotation_mode="anchor")


def _scale(pane: Axes, letter: str, axis: Axis) -> None:
    ruler = getattr(pane, f"{letter}axis")
    set_limits = getattr(pane, f"set_{letter}lim")
    if axis.log:
        getattr(pane, f"set_{letter}scale")("log")
    ruler.set_minor_locator(NullLocator())
    low, high = getattr(pane, f"get_{letter}lim")()
    if axis.ticks:
        positions, texts = zip(*axis.ticks, strict=True)
        ruler.set_ticks(positions, [matplotlib_text(text) for text in texts])
    else:
        steps = (1,) if axis.log and high > 300 * low else (1, 2, 5)
        spread = axis.log and high > 5 * low
        ruler.set_major_locator(
            LogLocator(subs=steps) if spread else MaxNLocator("auto", steps=[1, 2, 5, 10])
        )
        ruler.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    if axis.limits:
        set_limits(*axis.limits)
    elif axis.from_zero and not axis.log:
        sharing = getattr(pane, f"get_shared_{letter}_axes")().get_siblings(pane)
        boxes = [each.dataLim for each in sharing if np.isfinite(each.dataLim.extents).all()]
        if boxes and min(getattr(box, f"{letter}min") for box in boxes) >= 0:
            set_limits(0, 1.06 * max(getattr(box, f"{letter}max") for box in boxes) or 1)


def _key(part: Layer | Mark) -> Artist:
    if isinstance(part, Mark):
        if part.end is None:
            return Line2D([], [], color=part.colour, linewidth=0.8, linestyle="--")
        return Patch(color=part.colour, alpha=0.2, linewidth=0)
    if part.kind in ("bars", "band"):
        return Patch(color=part.look.colour, alpha=part.look.opacity, linewidth=0)
    size = {"markersize": min(max(part.look.size, 6), 12) * _POINTS_PER_PIXEL, "alpha": 1}
    fill = {"markerfacecolor": "white"} if any(part.hollow) and not part.runs else {}
    style: dict[str, Any] = _line_style(part) | size | fill
    return Line2D([], [], **style)
