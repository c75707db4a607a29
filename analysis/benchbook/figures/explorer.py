"""Widgets that redraw a metric as labels and the window change."""

from dataclasses import replace
from typing import Any

import ipywidgets as widgets
import pandas as pd

from benchbook.config import load_manifest
from benchbook.errors import BenchbookError
from benchbook.figures.blocks import Block, Text
from benchbook.figures.charts import results
from benchbook.figures.pages import doubts
from benchbook.figures.plotting import Asker
from benchbook.figures.rendering import display
from benchbook.figures.subset import StudySubset
from benchbook.metrics.analysis import Analysis
from benchbook.runs.labels import ordered_values, spell

_LOOK = {"style": {"description_width": "initial"}, "layout": {"width": "max-content"}}


class Explorer:
    def __init__(self, ask: Asker) -> None:
        self._ask = ask
        self._studied: Analysis | None = None
        self._windowed: tuple[dict[str, Any], Analysis] | None = None
        self._is_redrawing = False
        self.metric, self.axis = self._menu("Metric"), self._menu("Axis")
        self.labels: dict[str, Any] = {}
        self.warmup, self.until = self._field("Warm-up (s)"), self._field("Until (s)")
        self.output = widgets.Output()
        self._label_line = _line()
        lines = [_line(self.metric, self.axis), self._label_line, _line(self.warmup, self.until)]
        self.widget = widgets.VBox([*lines, self.output])
        self.redraw()

    def redraw(self, _change: object = None) -> None:
        # Filling a menu counts as a change of it.
        if self._is_redrawing:
            return
        self._is_redrawing = True
        try:
            blocks = self._ask(self._blocks)
        except BenchbookError as error:
            blocks = _said(str(error))
        finally:
            self._is_redrawing = False
        self.output.outputs = tuple(
            {"output_type": "display_data", "data": bundle, "metadata": {}}
            for bundle in display.live_bundles(blocks)
        )

    def _menu(self, name: str) -> Any:
        menu = widgets.Dropdown(description=name, **_LOOK)
        menu.observe(self.redraw, "value")
        return menu

    def _field(self, name: str) -> Any:
        field = widgets.Text(description=name, continuous_update=False, style=_LOOK["style"])
        field.observe(self.redraw, "value")
        return field

    def _fill_controls(self, subset: StudySubset) -> None:
        """The choices that the study still offers stay chosen."""
        _offer(self.metric, [(text, name) for name, text in results.menu(subset).items()])
        varying = subset.varying(subset.ids)
        _offer(self.axis, [(n, n) for n in sorted(varying, key=lambda each: each != subset.axis)])
        self.labels = {name: self.labels.get(name) or self._menu(name) for name in varying}
        for name, menu in self.labels.items():
            column, order = subset.all_places[name], subset.analysis.manifest.order.get(name, ())
            choices = [(spell(each), [spell(each)]) for each in ordered_values(column, order)]
            absent = [(f"no {name}", [None])] * bool(column.isna().any())
            _offer(menu, [("all", []), *choices, *absent])
        self._label_line.children = list(self.labels.values())
        runs = subset.analysis.runs.used
        for field, seconds in (self.warmup, runs.window_start_s), (self.until, runs.window_end_s):
            field.disabled = not (runs.window_intervals > 0).any()
            field.placeholder = (
                "no intervals" if field.disabled else f"{_span(seconds)}, as studied"
            )

    def _blocks(self, studied: Analysis) -> list[Block]:
        if studied is not self._studied:
            self._fill_controls(StudySubset(studied))
            self._studied, self._windowed = studied, None
        filters = {name: menu.value for name, menu in self.labels.items() if menu.value}
        chosen = StudySubset(studied, filters)
        if self.metric.value is None:
            return _said("The study has no results to draw.")
        if not chosen.ids:
            return _said("No configuration has all these values.")
        analysis = self._in_window(studied)
        runs = analysis.runs.used
        runs = runs[runs.index.isin(chosen.run_ids)]
        if runs.empty:
            longest = studied.runs.facts.duration_s[chosen.run_ids].max()
            return _said(f"No run has a sample in this window. The longest lasts {longest:,.0f} s.")
        subset = StudySubset(analysis, filters, self.axis.value)
        if self.metric.value not in results.metrics(subset):
            return _said(f"These runs have no values of “{self.metric.label}”.")
        figure = results.metric(subset, self.metric.value)
        return [figure, *_window_in_words(runs), *doubts.in_brief(subset)]

    def _in_window(self, studied: Analysis) -> Analysis:
        """Windows are no part of the parsed tables, so another one needs no ingest."""
        typed = {"warmup": self.warmup.value.strip(), "until": self.until.value.strip()}
        typed = {key: text for key, text in typed.items() if text}
        if not typed:
            return studied
        window = load_manifest(overrides=typed).model_dump(include=set(typed))
        if self._windowed is None or self._windowed[0] != window:
            manifest = studied.manifest
            # What is set here outranks a rule's own window.
            rules = [rule.model_copy(update=window) for rule in manifest.runs]
            manifest = manifest.model_copy(update={**window, "runs": rules})
            inputs = replace(studied.inputs, manifest=manifest)
            self._windowed = window, Analysis(studied.store_path, inputs)
        return self._windowed[1]


def _offer(menu: Any, options: list[tuple[str, Any]]) -> None:
    before, values = menu.value, [value for _, value in options]
    menu.options = options
    menu.index = (values.index(before) if before in values else 0) if options else None


def _line(*controls: Any) -> Any:
    return widgets.HBox(controls, layout={"flex_flow": "row wrap"})


def _said(sentence: str) -> list[Block]:
    return [Text(paragraphs=[sentence])]


def _window_in_words(runs: pd.DataFrame) -> list[Block]:
    runs = runs[runs.window_intervals > 0]
    start, end = _span(runs.window_start_s), _span(runs.window_end_s)
    return [Text(closing=f"Warm-up: {start} s. Until: {end} s.")] * (not runs.empty)


def _span(seconds: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{end:,.0f}" for end in (seconds.min(), seconds.max())))
