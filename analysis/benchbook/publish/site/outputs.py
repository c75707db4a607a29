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
from benchbook.publish.site.pages import Site, keep_data, render
from benchbook.text_formats import to_csv

_MOST_VIEWS_EXPORTED = 8
_IMAGES = {"image/svg+xml": "svg", "image/png": "png", "image/jpeg": "jpg", "image/gif": "gif"}
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
# What a last line such as `plt.plot(...)` or `ax` returns.
_OBJECT = re.compile(r"\[?<[A-Za-z][^\n]*>\]?|Text\(.*\)")


def own_part(output: Mapping[str, Any]) -> dict[str, Any]:
    part: dict[str, Any] = output.get("data", {}).get(SITE_MIME, {})
    return part


class Outputs:
    """Those of one page."""

    def __init__(self, site: Site, slug: str, prose: Callable[[str], str]):
        self._site = site
        self._slug = "summary" if slug == "index" else slug
        self._prose = prose
        self._names: list[str] = []

    def html(self, output: Mapping[str, Any]) -> str:
        """Empty for what is not published: warnings, widgets and notes on absent input."""
        if own := own_part(output):
            makers = {"chart": self._chart, "table": self._table}
            return makers[own["type"]](own) if own["type"] in makers else own.get("html", "")
        if output["output_type"] == "stream":
            return _text(output["text"]) if output["name"] == "stdout" else ""
        data = output.get("data", {})
        if PLOTLY_MIME in data:
            return self._plotly(data[PLOTLY_MIME])
        if kind := next((kind for kind in _IMAGES if kind in data), None):
            return self._image(data[kind], _IMAGES[kind])
        if "text/html" in data:
            return _foreign_html(data["text/html"])
        if "text/markdown" in data:
            return self._prose(data["text/markdown"])
        text = data.get("text/plain", "")
        is_widget = any("jupyter.widget" in kind for kind in data)
        return "" if is_widget or _OBJECT.fullmatch(text) else _text(text)

    def _name(self, title: str) -> str:
        """Names a figure or table in the page's address, and after the page's name in files."""
        self._names.append(unique_slug(title, self._names))
        return self._names[-1]

    def _chart(self, chart: dict[str, Any]) -> str:
        name, views = self._name(chart["title"]), chart["views"]
        selectors = [view["selector"] for view in views]
        files = _view_files(f"{self._slug}_{name}", selectors)
        keys = keep_data(self._site, (view["plotly"] for view in views))
        listed = [
            {
                "selector": view["selector"],
                "key": key,
                "height": view["plotly"]["layout"]["height"],
                "download": f"{self._site.name}_{file}",
                "image": self._site.export(view["chart"], file) if n < _MOST_VIEWS_EXPORTED else "",
            }
            for n, (view, key, file) in enumerate(zip(views, keys, files, strict=True))
        ]
        choices = {
            label: list(dict.fromkeys(each[label] for each in selectors)) for label in selectors[0]
        }
        still = self._site.still(views[0]["chart"], files[0])
        return render(
            "chart.html", name=name, chart=chart, views=listed, choices=choices, still=still
        )

    def _plotly(self, figure: dict[str, Any]) -> str:
        # WebGL traces need eval, which the pages forbid. plotly.express picks them unasked.
        traces = [
            trace | {"type": trace.get("type", "scatter").removesuffix("gl")}
            for trace in figure.get("data", [])
        ]
        layout = figure.get("layout", {})
        [key] = keep_data(self._site, [{"data": traces, "layout": layout}])
        name = self._name("figure")
        view: dict[str, Any] = {
            "selector": {},
            "key": key,
            "height": layout.get("height") or 450,
            "download": f"{self._site.name}_{self._slug}_{name}",
        }
        return render("chart.html", name=name, chart={}, views=[view])

    def _image(self, encoded: str, suffix: str) -> str:
        content = encoded.encode() if suffix == "svg" else base64.b64decode(encoded)
        url = self._site.attach(f"figures/{self._slug}_{self._name('image')}.{suffix}", content)
        return Markup('<figure><img src="{}" alt="A figure of this notebook"></figure>').format(url)

    def _table(self, table: dict[str, Any]) -> str:
        name = self._name(table["title"])
        file = f"{self._slug}_{name}"
        return _table_figure(self._site, name, file, table["title"], table["html"], table["csv"])


def table_of(site: Site, table: Table) -> Markup:
    html, csv = table_html(table), to_csv(table.frame)
    return _table_figure(site, table.name, table.name, table.title, html, csv)


def _table_figure(site: Site, name: str, file: str, title: str, html: str, csv: str) -> Markup:
    url = site.attach(f"tables/{file}.csv", csv.encode(errors="replace"))
    download = f"{site.name}_{file}.csv"
    return render(
        "table.html", name=name, title=title, url=url, download=download, rows=Markup(html)
    )


def _view_files(stem: str, selectors: list[dict[str, str]]) -> list[str]:
    endings: list[str] = []
    for selector in selectors:
        chosen = " ".join(f"{label} {value}" for label, value in selector.items())
        endings.append(unique_slug(chosen, endings))
    return [f"{stem}_{ending}" for ending in endings] if len(selectors) > 1 else [stem]


def _foreign_html(html: str) -> str:
    return f'<div class="bb-scroll">{html}</div>' if "<table" in html else html


def _text(text: str) -> str:
    shown = _COLOURS.sub("", text).rstrip()
    return Markup("<pre>{}</pre>").format(shown) if shown else ""
