"""An executed notebook as a page, with nbconvert: no code, and no section that has no data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from markupsafe import Markup
from nbformat import NotebookNode, from_dict

from benchbook.figures.blocks import Missing
from benchbook.publish.cleaning import clean_html
from benchbook.publish.site.outputs import Outputs, own_part
from benchbook.publish.site.pages import TEMPLATES, Site

_TITLE = re.compile(r"\s*# +(.+)\n?")
_SECTION = re.compile(r"\s*##? ")


@dataclass(frozen=True)
class Converted:
    title: str
    body: Markup
    """Without the title; empty if the notebook showed nothing."""
    missing: list[Missing]


def convert(notebook: NotebookNode, slug: str, site: Site) -> Converted:
    cells = [cell for cell in notebook.cells if "lab-only" not in cell.metadata.get("tags", ())]
    parts = [own_part(output) for cell in cells for output in cell.get("outputs", ())]
    missing = [
        Missing(each["what"], each["how"]) for each in parts if each.get("type") == "missing"
    ]
    outputs = Outputs(site, slug, lambda source: _prose({"source": source}))
    cells = [_published(cell, outputs) for cell in cells if _counts(cell)]
    title = _take_title(cells) or slug.replace("-", " ").capitalize()
    if _came_to_nothing(cells):
        return Converted(title, Markup(), missing)
    kept = [
        cell
        for position, section in enumerate(_sections(cells))
        if not position or not _came_to_nothing(section)
        for cell in section
    ]
    page = from_dict({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": kept})  # type: ignore[no-untyped-call]
    return Converted(title, Markup(_exporter().from_notebook_node(page)[0]), missing)


def _counts(cell: NotebookNode) -> bool:
    return cell.cell_type != "raw" and "injected-parameters" not in cell.metadata.get("tags", ())


def _published(cell: NotebookNode, outputs: Outputs) -> dict[str, Any]:
    bare = {"cell_type": cell.cell_type, "metadata": {}}
    if cell.cell_type == "markdown":
        return bare | {"source": cell.source, "attachments": cell.get("attachments", {})}
    shown = [
        {"output_type": "display_data", "metadata": {}, "data": {"text/html": str(html)}}
        for html in map(outputs.html, cell.outputs)
        if html
    ]
    return bare | {"source": "", "execution_count": None, "outputs": shown}


def _take_title(cells: list[dict[str, Any]]) -> str:
    first = next((cell for cell in cells if cell["cell_type"] == "markdown"), None)
    if first is None or not (found := _TITLE.match(first["source"])):
        return ""
    first["source"] = first["source"][found.end() :]
    return Markup(_prose({"source": found[1]})).striptags()


def _sections(cells: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    """The first is what comes before any heading."""
    starts = [n for n, cell in enumerate(cells) if _SECTION.match(cell["source"])]
    for start, end in zip([0, *starts], [*starts, len(cells)], strict=True):
        yield cells[start:end]


def _came_to_nothing(cells: list[dict[str, Any]]) -> bool:
    """Whether there is code, and none of it showed anything."""
    shown = [cell["outputs"] for cell in cells if "outputs" in cell]
    return bool(shown) and not any(shown)


def _prose(cell: dict[str, Any]) -> str:
    from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

    renderer = IPythonRenderer(
        escape=False, attachments=cell.get("attachments"), exclude_anchor_links=True
    )
    return clean_html(MarkdownWithMath(renderer=renderer).render(cell["source"]))


@cache
def _exporter() -> Any:
    from nbconvert import TemplateExporter

    return TemplateExporter(  # type: ignore[no-untyped-call]
        template_name="base",
        template_file="notebook.html.j2",
        extra_template_paths=[str(TEMPLATES)],
        filters={"prose": _prose},
    )
