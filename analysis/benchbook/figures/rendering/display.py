"""Shows blocks in a notebook: each output has one form for JupyterLab and one for the site."""

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any

from benchbook.figures.blocks import Block, Missing, Table, Text, Views
from benchbook.figures.chart import Chart, file_name
from benchbook.figures.phrases import sentences
from benchbook.figures.rendering import interactive
from benchbook.figures.rendering.escaping import html_text
from benchbook.figures.rendering.markup import note_html, table_html, text_html
from benchbook.text_formats import to_csv

SITE_MIME = "application/vnd.benchbook+json"
PLOTLY_MIME = "application/vnd.plotly.v1+json"
MOST_FIGURE_BYTES = 1_500_000
IN_REPORT = "BENCHBOOK_IN_REPORT"
"""A variable that is set in the report's kernels, whose outputs only the site reads."""

# JupyterLab has none of the site's styles. The heading stays in view while the rows scroll.
_LAB_STYLES = {
    '<div class="bb-scroll">': '<div style="max-height:30em;overflow:auto">',
    "<thead>": '<thead style="position:sticky;top:0;background:var(--jp-layout-color0,white)">',
}

Bundle = dict[str, Any]


def show(*blocks: Block) -> None:
    from IPython.display import display

    for bundle in bundles(blocks):
        display(with_picture(bundle), raw=True)  # type: ignore[no-untyped-call]


def bundles(blocks: Iterable[Block]) -> list[Bundle]:
    """A figure without views and a table without rows leave nothing, not even their headings."""
    return [bundle for block in blocks for bundle in _bundles(block)]


def live_bundles(blocks: Iterable[Block]) -> list[Bundle]:
    """For a widget, which no site reads, so that only the view shown is drawn."""
    return [
        bundle
        for block in blocks
        for bundle in (
            [_first_view(block), *_other_views(block)]
            if isinstance(block, Sequence) and block
            else _bundles(block)
        )
    ]


def with_picture(bundle: Bundle) -> Bundle:
    """A figure also gets an SVG, since nbconvert and GitHub drop plotly's form.

    Given a PNG, JupyterLab's plotly would show that in place of the interactive figure.
    """
    if PLOTLY_MIME not in bundle or IN_REPORT in os.environ:
        return bundle
    from benchbook.figures.rendering import static

    chart = Chart.model_validate(bundle[SITE_MIME]["views"][0]["chart"])
    return bundle | {"image/svg+xml": static.images(chart, ["svg"])["svg"].decode()}


def for_lab(html: str) -> str:
    """The class keeps JupyterLab from typesetting what lies between two dollar signs."""
    for plain, styled in _LAB_STYLES.items():
        html = html.replace(plain, styled)
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def plotly_config(chart: Chart) -> dict[str, Any]:
    saving = {"filename": file_name(chart.full_title), "scale": 2}
    return {
        "showSendToCloud": False,
        "displaylogo": False,
        "responsive": True,
        "toImageButtonOptions": saving,
    }


def _bundles(block: Block) -> list[Bundle]:
    if isinstance(block, Text):
        html = text_html(block)
        return [_bundle(html, block.title, type="text", html=html)]
    if isinstance(block, Missing):
        html = text_html(Text(paragraphs=[f"{block.what}. {block.how}"]))
        return [_bundle(html, block.what, type="missing", what=block.what, how=block.how)]
    if isinstance(block, Table):
        return [] if block.frame.empty else [_table(block)]
    return [figure_bundle(block), *_other_views(block)] if block else []


def _bundle(lab_html: str, plain: str, /, **for_site: Any) -> Bundle:
    return {"text/html": for_lab(lab_html), "text/plain": plain, SITE_MIME: for_site}


def _table(table: Table) -> Bundle:
    html = table_html(table)
    return _bundle(
        f"<h2>{html_text(table.title)}</h2>{html}",
        table.title,
        type="table",
        name=table.name,
        title=table.title,
        html=html,
        csv=to_csv(table.frame),
    )


def figure_bundle(views: Views) -> Bundle:
    first = views[0]
    drawn: list[Bundle] = []
    size = 0
    for chart in views:
        figure = interactive.as_json(chart)
        size += len(json.dumps(figure, separators=(",", ":")))
        if drawn and size > MOST_FIGURE_BYTES:
            break
        described = chart.model_dump(mode="json", exclude_defaults=True)
        drawn.append({"selector": chart.selector, "plotly": figure, "chart": described})
    note = sentences(
        first.note,
        *dict.fromkeys(chart.caveat for chart in views),
        len(drawn) < len(views)
        and f"Only {len(drawn)} of {len(views)} views fit the page; a notebook can draw the rest.",
    )
    for_site = {"type": "chart", "title": first.title, "note": note, "views": drawn}
    return _first_view(views) | {SITE_MIME: for_site}


def _first_view(views: Views) -> Bundle:
    figure = interactive.with_heading(views[0]) | {"config": plotly_config(views[0])}
    return {PLOTLY_MIME: figure, "text/plain": views[0].full_title}


def _other_views(views: Views) -> list[Bundle]:
    """The site has drop-downs instead."""
    if len(views) == 1:
        return []
    note = (
        f"This is the first of {len(views)} views, by {' and '.join(views[0].selector)}. "
        "Filter by label to see another."
    )
    return [_bundle(note_html(note), note, type="caption")]
