"""The page that says how the numbers were made, and from what."""

import hashlib
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Any

import yaml

from benchbook import store
from benchbook.figures.blocks import Table
from benchbook.metrics.analysis import Analysis
from benchbook.publish.site.outputs import table_of
from benchbook.publish.site.pages import Page, Site, render

LIBRARIES = ("duckdb", "pandas", "numpy", "scipy", "plotly", "matplotlib", "papermill", "nbconvert")


def method_page(
    analysis: Analysis, site: Site, overrides: Mapping[str, Any], public: Callable[[str], str]
) -> Page:
    def as_yaml(settings: Mapping[str, Any]) -> str:
        text = yaml.safe_dump(dict(settings), sort_keys=False, allow_unicode=True, width=90)
        return public(text) if settings else ""

    files = analysis.table("files")
    inputs = Table(
        "inputs",
        "Input files",
        files.loc[files.status != "ignored", ["path", "kind", "status", "size_bytes", "sha256"]],
        "The checksum of a compressed file is that of its unpacked content.",
    )
    body = render(
        "method.html",
        settings=as_yaml(analysis.manifest.model_dump(mode="json", exclude_defaults=True)),
        overrides=as_yaml(overrides),
        manifest=analysis.manifest,
        prices=public(analysis.manifest.prices),
        book=analysis.inputs.price_book
        if analysis.table("cost").cost_month.notna().any()
        else None,
        documents=_documents(analysis, public),
        libraries={name: version(name) for name in LIBRARIES},
        inputs=table_of(site, inputs) if len(inputs.frame) else "",
    )
    return Page("method", "Method", body)


def _documents(analysis: Analysis, public: Callable[[str], str]) -> dict[str, str]:
    """The checksums of the price book and the result tables."""
    return {
        public(each.name): hashlib.sha256(each.content).hexdigest()
        for each in store.read_documents(analysis.store_path)
        if each.role != "settings"
    }
