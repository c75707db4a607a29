"""Draws a chart with plotly. The figure is built as JSON, since importing plotly takes a second."""

import math
import textwrap
from typing import Any

from benchbook.figures.chart import (
    DIVERGING,
    GRID,
    INK,
    SOFT,
    Axis,
    Chart,
    Layer,
    Mark,
    Numbers,
    Panel,
)
from benchbook.figures.rendering.escaping import plotly_text

Json = dict[str, Any]

_FONT = {"family": "system-ui, -apple-system, Segoe UI, sans-serif", "size": 13, "color": INK}
_LINE_PX = 17
_NOTE_LETTERS = 105


def with_heading(chart: Chart) -> Json:
    """With its title and notes, which so stay with it outside a page."""
    figure = as_json(chart)
    layout = figure["layout"]
    notes = textwrap.wrap(chart.notes, _NOTE_LETTERS)
    layout["title"] = {
        "text": plotly_text(chart.full_title),
        "subtitle": {"text": plotly_text("\n".join(notes)), "font": {"size": 12, "color": SOFT}},
        "x": 0.01,
        "y": 1,
        "yanchor": "top",
        "pad": {"t": 14},
    }
    added = 40 + _LINE_PX * len(notes)
    layout["margin"]["t"] += added
    layout["height"] += added
    return figure


def as_json(chart: Chart) -> Json:
    """`data` and `layout` for Plotly.newPlot. A point's `customdata[0]` lists its runs."""
    heading = max(panel.title.count("\n") + 1 if panel.title else 0 for panel in chart.panels)
    titled_x = not all(map(chart.repeats_above, range(len(chart.panels) - chart.columns)))
    gap = 44 + _LINE_PX * heading + 26 * titled_x
    height = chart.rows * (chart.panel_height + gap) - gap
    legend_px = 24 * math.ceil(sum(len(name) + 8 for name in chart.legend) / 110)
    top, bottom = 30 + _LINE_PX * heading + legend_px, 56
    if chart.panels[0].has_cells:
        top, bottom = 76, 12
    layout: Json = {
        "template": {},
        "font": _FONT,
        "height": height + top + bottom,
        "margin": {"t": top, "b": bottom, "l": 64, "r": 20},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
        "barmode": "overlay",
        "showlegend": bool(chart.legend),
        "legend": {
            "orientation": "h",
            # Beside long row captions, a legend that started at the plot would leave the figure.
            **({"x": 0} if chart.panels[0].y.title else {"x": 1, "xanchor": "right"}),
            "y": 1 + (8 + _LINE_PX * heading) / height,
            "yanchor": "bottom",
            "title": {"text": plotly_text(chart.legend_title), "font": {"size": 13}},
        },
        "annotations": [],
        "shapes": [],
    }
    data = []
    legend = chart.legend
    rank = {name: position for position, name in enumerate(legend)}

    def entry(part: Layer | Mark) -> Json:
        name = plotly_text(part.name)
        listed = legend.get(part.name) is part
        if listed:
            del legend[part.name]
        order = rank.get(part.name, len(rank))
        return {"name": name, "legendgroup": name, "showlegend": listed, "legendrank": order}

    for index, panel in enumerate(chart.panels):
        x, y = _axis_id("x", index), _axis_id("y", index)
        layout |= _axes(chart, index, gap / height)
        data += [
            trace | {"xaxis": x, "yaxis": y}
            for layer in panel.layers
            for trace in _traces(layer, panel, entry(layer))
        ]
        layout["shapes"] += [_shape(mark, x, y) | entry(mark) for mark in panel.marks]
        if panel.title:
            place = {"xref": f"{x} domain", "yref": f"{y} domain", "x": 0, "y": 1}
            style = {"xanchor": "left", "yanchor": "bottom", "showarrow": False, "align": "left"}
            text = f"<b>{plotly_text(panel.title)}</b>"
            layout["annotations"].append({"text": text, **place, **style})
    return {"data": data, "layout": layout}


def _axis_id(letter: str, index: int) -> str:
    return f"{letter}{index + 1}" if index else letter


def _axes(chart: Chart, index: int, row_gap: float) -> Json:
    panel = chart.panels[index]
    row, column = divmod(index, chart.columns)
    labelled_inside = any(
        each % chart.columns and not chart.repeats_left(each) for each in range(len(chart.panels))
    )
    column_gap = 0.1 if labelled_inside else 0.045
    width, height = (1 + column_gap) / chart.columns, (1 + row_gap) / chart.rows
    x = _axis(panel.x, chart.x_title(index)) | {
        "domain": [column * width, min(1, (column + 1) * width - column_gap)],
        "anchor": _axis_id("y", index),
        "showline": True,
    }
    y = _axis(panel.y, chart.y_title(index)) | {
        "domain": [max(0, 1 - (row + 1) * height + row_gap), 1 - row * height],
        "anchor": _axis_id("x", index),
        "showticklabels": not chart.repeats_left(index),
        "showline": not panel.has_cells,
    }
    if panel.has_cells:
        x |= {"side": "top", "showline": False, "tickangle": 0, "tickfont": {"size": 11}}
    for letter, axis in (("x", x), ("y", y)):
        axis["showgrid"] = not panel.has_cells
        first = chart.first_with(letter, index)
        if first != index:
            axis["matches"] = _axis_id(letter, first)
    return {_axis_id("xaxis", index): x, _axis_id("yaxis", index): y}


def _axis(axis: Axis, title: str) -> Json:
    result: Json = {
        "type": "log" if axis.log else "linear",
        "title": {"text": plotly_text(title), "standoff": 8, "font": {"size": 13}},
        "tickfont": {"size": 12},
        "ticks": "",
        "ticklabelstandoff": 4,
        "gridcolor": GRID,
        "linecolor": "#9aa5b1",
        "zeroline": False,
        "automargin": True,
        "exponentformat": "none",
        "separatethousands": True,
        "minorloglabels": "complete",
    }
    if axis.ticks:
        result["tickvals"] = [position for position, _ in axis.ticks]
        result["ticktext"] = [plotly_text(text) for _, text in axis.ticks]
    if axis.limits:
        result["range"] = [math.log10(end) if axis.log else end for end in axis.limits]
    elif axis.from_zero and not axis.log:
        result["rangemode"] = "tozero"
    return result


def _traces(layer: Layer, panel: Panel, entry: Json) -> list[Json]:
    if layer.kind == "cells":
        return [_cells(layer) | entry]
    look = layer.look
    trace: Json = {"x": layer.x, "y": layer.y, "opacity": look.opacity, **entry}
    trace |= _hover(layer, panel)
    if layer.runs:
        trace["customdata"] = [[runs] for runs in layer.runs]
    for letter, values, ends in (("x", layer.x, layer.x_range), ("y", layer.y, layer.y_range)):
        if ends:
            trace[f"error_{letter}"] = {
                "array": _minus(ends[1], values),
                "arrayminus": _minus(values, ends[0]),
                "color": look.colour,
                "thickness": 1.2,
                "width": 3,
            }
    if layer.kind == "bars":
        bar = {"type": "bar", "orientation": "h", "base": layer.base or 0, "width": look.width}
        return [trace | bar | {"marker": {"color": look.colour}}]
    line = {"color": look.colour, "width": look.width, "dash": look.dash}
    trace |= {"type": "scatter", "mode": "lines", "line": line}
    if layer.kind == "band":
        fill = {"fill": "tonexty", "fillcolor": _translucent(look.colour, look.opacity)}
        floor = trace | {"y": layer.base, "line": {"width": 0}}
        if len(set(layer.base)) < 2:
            floor |= {"x": [layer.x[0], layer.x[-1]], "y": (layer.base[:1] or [0]) * 2}
        floor |= {"showlegend": False, "hoverinfo": "skip", "hovertemplate": None}
        return [floor, trace | fill | {"opacity": 1}]
    modes = {"lines": layer.kind == "line", "markers": look.size, "text": layer.texts}
    trace["mode"] = "+".join(mode for mode, wanted in modes.items() if wanted)
    marker = {"color": look.colour, "size": look.size, "symbol": look.marker}
    trace |= {"marker": marker, "cliponaxis": False}
    if look.size:
        trace["opacity"], marker["opacity"] = 1, look.opacity
    if any(layer.hollow):
        trace["marker"] = marker | {
            "color": ["white" if hollow else look.colour for hollow in layer.hollow],
            "line": {"width": 1.5, "color": look.colour},
        }
    if layer.texts:
        trace["text"] = [f"{plotly_text(text)}  " for text in layer.texts]
        position = "top left" if layer.kind == "line" else "middle right"
        trace |= {"textposition": position, "textfont": {"size": 12}}
    if entry["showlegend"] and layer.runs and (any(layer.hollow) or look.opacity < 1):
        # The legend would copy the first point, hollow or faint as it may be.
        plain = marker | {"opacity": 1, "size": max(7, look.size)}
        key = {"x": [None], "y": [None], "type": "scatter", "mode": trace["mode"], "line": line}
        return [trace | {"showlegend": False}, key | entry | {"marker": plain}]
    return [trace]


def _hover(layer: Layer, panel: Panel) -> Json:
    if layer.hovers and not any(layer.hovers):
        return {"hoverinfo": "skip"}
    if layer.hovers:
        return {"hovertext": [plotly_text(each) for each in layer.hovers], "hoverinfo": "text"}
    lines = [plotly_text(layer.name)] if layer.name else []
    lines += [
        f"{plotly_text(axis.title)}: %{{{letter}:,.6~r}}"
        for letter, axis in (("x", panel.x), ("y", panel.y))
        if axis.title
    ]
    return {"hovertemplate": "<br>".join(lines) + "<extra></extra>"}


def _cells(layer: Layer) -> Json:
    return {
        "type": "heatmap",
        "x0": 0.5,
        "y0": 0.5,
        "z": layer.grid(layer.shades, None),
        "text": layer.grid([plotly_text(text) for text in layer.texts], ""),
        "hovertext": layer.grid([plotly_text(text) for text in layer.hovers], ""),
        "customdata": layer.grid([[runs] for runs in layer.runs], [""]),
        "texttemplate": "%{text}",
        "textfont": {"color": INK, "size": 12},
        "hoverinfo": "text",
        "hoverongaps": False,
        "colorscale": [[position / 2, colour] for position, colour in enumerate(DIVERGING)],
        "zmin": -1,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }


def _shape(mark: Mark, x: str, y: str) -> Json:
    along, across = (x, y) if mark.axis == "x" else (y, x)
    end = mark.start if mark.end is None else mark.end
    shape = {f"{along[0]}ref": along, f"{along[0]}0": mark.start, f"{along[0]}1": end}
    shape |= {f"{across[0]}ref": f"{across} domain", f"{across[0]}0": 0, f"{across[0]}1": 1}
    if mark.end is None:
        line = {"color": mark.colour, "width": 1, "dash": "dash"}
        return shape | {"type": "line", "line": line, "layer": "below"}
    fill = _translucent(mark.colour, 0.2)
    return shape | {"type": "rect", "fillcolor": fill, "line": {"width": 0}, "layer": "below"}


def _minus(left: Numbers, right: Numbers) -> Numbers:
    return [
        None if a is None or b is None else float(f"{a - b:.6g}")
        for a, b in zip(left, right, strict=True)
    ]


def _translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
