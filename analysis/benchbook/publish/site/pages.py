"""A study's pages, and what they need from the form that they are published in."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, Protocol

import jinja2
from markupsafe import Markup, escape

from benchbook import __version__

TEMPLATES = Path(__file__).with_name("templates")
_ASSETS = Path(__file__).with_name("assets")
_STYLES = ("screen", "paper")
_SCRIPTS = ("common", "address", "charts", "tables", "runs", "paper", "pages")
_SHARD_BYTES = 300_000

Described = dict[str, Any]
"""A `Chart` as JSON."""


@dataclass(frozen=True)
class Page:
    slug: str
    title: str
    body: Markup
    notebook: str = ""
    """Where its executed notebook is kept."""


@dataclass(frozen=True)
class Contents:
    """Of one study's report."""

    title: str
    description: str
    tally: str
    pages: Sequence[Page]


class Site(Protocol):
    name: str
    """The study's, which its downloads begin with."""

    def anchor(self, slug: str) -> str:
        """The id of a page's element."""

    def href(self, slug: str) -> str: ...

    def attach(self, name: str, content: bytes) -> str:
        """Keeps a download or an image, and returns its URL."""

    def keep_shard(self, name: str, text: str) -> None: ...

    def keep_notebook(self, name: str, text: str) -> str:
        """Returns its URL, or nothing if this form has no notebooks."""

    def export(self, chart: Described, name: str) -> str:
        """Returns the URL of its SVG and PNG without the suffix, or nothing if there are none."""

    def still(self, chart: Described, name: str) -> str:
        """The URL of an exported chart's picture, for readers without JavaScript."""


def keep_data(site: Site, items: Iterable[Any]) -> list[str]:
    """Keeps JSON values in shards that a page loads when it needs them. Returns their keys."""
    keys = []
    for shard in _shards(json.dumps(item, separators=(",", ":")) for item in items):
        text = f"[{','.join(shard)}]"
        name = digest(text)
        site.keep_shard(name, text)
        keys += [f"{name}:{position}" for position in range(len(shard))]
    return keys


def render(template: str, **values: Any) -> Markup:
    return Markup(_environment().get_template(template).render(values))


def style() -> str:
    return "\n".join((_ASSETS / f"{name}.css").read_text("utf-8") for name in _STYLES)


def script() -> str:
    """One script, since a page opened from file:// may not import modules."""
    parts = "\n".join((_ASSETS / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    return f'"use strict";\n(() => {{\n{parts}}})();\n'


def layout_files() -> list[Path]:
    return sorted([*TEMPLATES.iterdir(), *_ASSETS.iterdir()])


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _shards(texts: Iterable[str]) -> Iterator[list[str]]:
    shard: list[str] = []
    size = 0
    for text in texts:
        if shard and size + len(text) > _SHARD_BYTES:
            yield shard
            shard, size = [], 0
        shard.append(text)
        size += len(text)
    if shard:
        yield shard


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"version": __version__, "today": date.today().isoformat()}
    # A view's labels keep their order.
    environment.policies["json.dumps_kwargs"] = {"sort_keys": False}
    environment.filters["with_code"] = _with_code
    return environment


def _with_code(text: str) -> Markup:
    """Messages put names between backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))
