"""A notebook's outputs as HTML: benchbook's own, and plain plotly, matplotlib and pandas ones."""

import base64
import re
from collections.abc import Callable, Mapping
from typing import Any

from markupsafe import Markup

from benchbook.figures.blocks import Table
from benchbook.figures.rendering.display import PLOTLY_MIME, SITE_MIME
from benchbook.figures.rendering.markup import table_html
from benchbook.publish.notebooks import unique_slug
from benchbook.publish.site import Site, keep_data, render
from benchbook.text_formats import to_csv

MOST_VIEWS_PAINTED = 8
_MOST_INLINE_CHARACTERS = 100_000
_IMAGES = {"image/svg+xml": "svg", "image/png": "png", "image/jpeg": "jpg", "image/gif": "gif"}
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
# What a last line such as `plt.plot(...)` or `ax` returns.
_OBJECT = re.compile(r"\[?<[A-Za-z][^\n]*>\]?|Text\(.*\)")

Paint = Callable[[dict[str, Any], str], None]
"""Has a chart drawn as SVG and PNG under a name."""


def own_part(output: Mapping[str, Any]) -> dict[str, Any]:
    part: dict[str, Any] = output.get("data", {}).get(SITE_MIME, {})
    return part


class Outputs:
    """Those of one page."""

    def __init__(self, site: Site, slug: str, paint: Paint | None, prose: Callable[[str], str]):
        self._site = site
        self._slug = "summary" if slug == "index" else slug
        self._paint = paint
        self._prose = prose
        self._names: list[str] = []

    def html(self, output: Mapping[str, Any]) -> str:
        """Empty for what is not published: warnings, widgets and notes on absent input."""
        if own := own_part(output):
            makers = {"chart": self._chart, "table": self._table}
            return makers[own["type"]](own) if own["type"] in makers else own.get("html", "")
        if output["output_type"] == "stream":
            return self._text(output["text"]) if output["name"] == "stdout" else ""
        data = output.get("data", {})
        if PLOTLY_MIME in data:
            return self._plotly(data[PLOTLY_MIME])
        if kind := next((kind for kind in _IMAGES if kind in data), None):
            return self._image(data[kind], _IMAGES[kind])
        if "text/html" in data:
            return self._rows(data["text/html"])
        if "text/markdown" in data:
            return self._prose(data["text/markdown"])
        text = data.get("text/plain", "")
        is_widget = any("jupyter.widget" in kind for kind in data)
        return "" if is_widget or _OBJECT.fullmatch(text) else self._text(text)

    def _name(self, name: str) -> str:
        self._names.append(unique_slug(name, self._names))
        return f"{self._slug}_{self._names[-1]}"

    def _chart(self, chart: dict[str, Any]) -> str:
        keys = keep_data(self._site, (view["plotly"] for view in chart["views"]))
        views = []
        for position, (view, key) in enumerate(zip(chart["views"], keys, strict=True)):
            views.append({"selector": view["selector"], "key": key})
            if self._paint and position < MOST_VIEWS_PAINTED:
                name = self._name(" ".join([chart["name"], *view["selector"].values()]))
                views[-1]["image"] = f"figures/{name}"
                self._paint(view["chart"], f"figures/{name}")
        choices = {
            label: list(dict.fromkeys(view["selector"][label] for view in views))
            for label in views[0]["selector"]
        }
        height = chart["views"][0]["plotly"]["layout"]["height"]
        return render("chart.html", chart=chart, views=views, choices=choices, height=height)

    def _plotly(self, figure: dict[str, Any]) -> str:
        # WebGL traces need eval, which the pages forbid. plotly.express picks them unasked.
        traces = [
            trace | {"type": trace.get("type", "scatter").removesuffix("gl")}
            for trace in figure.get("data", [])
        ]
        layout = figure.get("layout", {})
        [key] = keep_data(self._site, [{"data": traces, "layout": layout}])
        views = [{"selector": {}, "key": key}]
        return render("chart.html", chart={}, views=views, height=layout.get("height") or 450)

    def _image(self, encoded: str, suffix: str) -> str:
        content = encoded.encode() if suffix == "svg" else base64.b64decode(encoded)
        url = self._site.attach(f"figures/{self._name('image')}.{suffix}", content)
        return Markup('<figure><img src="{}" alt="A figure of this notebook"></figure>').format(url)

    def _table(self, table: dict[str, Any]) -> str:
        name = self._name(table["name"])
        return table_figure(self._site, name, table["title"], table["html"], table["csv"])

    def _rows(self, html: str) -> str:
        scrolling = f'<div class="bb-scroll">{html}</div>' if "<table" in html else html
        return rows_holder(self._site, scrolling)

    def _text(self, text: str) -> str:
        shown = Markup("<pre>{}</pre>").format(_COLOURS.sub("", text).rstrip())
        return rows_holder(self._site, shown) if text.strip() else ""


def table_of(site: Site, table: Table) -> Markup:
    return table_figure(site, table.name, table.title, table_html(table), to_csv(table.frame))


def table_figure(site: Site, name: str, title: str, html: str, csv: str) -> Markup:
    url = site.attach(f"tables/{name}.csv", csv.encode(errors="replace"))
    return render("table.html", title=title, name=name, url=url, rows=rows_holder(site, html))


def rows_holder(site: Site, html: str) -> Markup:
    """Long HTML is loaded after the page, which so stays small."""
    if len(html) > _MOST_INLINE_CHARACTERS:
        return Markup('<div class="rows" data-key="{}"></div>').format(*keep_data(site, [html]))
    return Markup('<div class="rows">{}</div>').format(Markup(html))
