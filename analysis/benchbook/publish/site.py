"""What a report holds besides its pages, as files in a folder or inside one HTML file."""

import base64
import gzip
import hashlib
import json
import mimetypes
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Protocol

import jinja2
from markupsafe import Markup, escape

from benchbook import __version__
from benchbook.publish.output_folder import Publication

TEMPLATES = Path(__file__).with_name("templates")
_SHARD_BYTES = 300_000


@dataclass(frozen=True)
class Page:
    slug: str
    title: str
    body: Markup
    notebook: str = ""
    """Where its executed notebook is kept."""

    @property
    def draws(self) -> bool:
        return self.slug == "run" or '<figure class="chart"' in self.body


class Site(Protocol):
    def href(self, slug: str) -> str: ...

    def attach(self, name: str, content: bytes) -> str:
        """Keeps a download or an image, and returns its URL."""

    def keep_shard(self, name: str, text: str) -> None: ...


class FolderSite:
    def __init__(self, publication: Publication) -> None:
        self.publication = publication

    def href(self, slug: str) -> str:
        return f"{slug}.html"

    def attach(self, name: str, content: bytes) -> str:
        self.publication.write(name, content)
        return name

    def keep_shard(self, name: str, text: str) -> None:
        self.publication.write(f"data/{name}.js", f'benchbookReceive("{name}",{text});\n')

    def write_pages(self, title: str, pages: Sequence[Page]) -> None:
        style, plotly, script = (
            # A name that follows the content outwits the caches of a static host.
            self.attach(
                f"assets/{Path(name).stem}-{_digest(text)}{Path(name).suffix}", text.encode()
            )
            for name, text in (("site.css", asset("site.css")), *_scripts().items())
        )
        for page in pages:
            html = render(
                "page.html",
                title=title,
                tab_title=title if page.slug == "index" else f"{page.title} · {title}",
                pages=pages,
                shown=[page],
                href=self.href,
                style=None,
                style_path=style,
                script_paths=[plotly, script] if page.draws else [script],
            )
            self.publication.write(self.href(page.slug), html)


class OneFileSite:
    def __init__(self) -> None:
        self._shards: dict[str, str] = {}

    def href(self, slug: str) -> str:
        return f"#{slug}"

    def attach(self, name: str, content: bytes) -> str:
        kind = mimetypes.types_map[Path(name).suffix]
        return f"data:{kind};base64,{base64.b64encode(content).decode()}"

    def keep_shard(self, name: str, text: str) -> None:
        self._shards[name] = base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()

    def html(self, title: str, pages: Sequence[Page], identity: str) -> str:
        scripts = [text.replace("</script", r"<\/script") for text in _scripts().values()]
        hashes = (base64.b64encode(hashlib.sha256(text.encode()).digest()) for text in scripts)
        return render(
            "page.html",
            title=title,
            tab_title=title,
            identity=identity,
            pages=pages,
            shown=pages,
            href=self.href,
            style=Markup(asset("site.css")),
            scripts=map(Markup, scripts),
            script_sources=" ".join(f"'sha256-{each.decode()}'" for each in hashes),
            shards=self._shards,
        )


def keep_data(site: Site, items: Iterable[Any]) -> list[str]:
    """Keeps JSON values in shards that a page loads when it needs them. Returns their keys."""
    keys = []
    for shard in _shards(json.dumps(item, separators=(",", ":")) for item in items):
        text = f"[{','.join(shard)}]"
        name = _digest(text)
        site.keep_shard(name, text)
        keys += [f"{name}:{position}" for position in range(len(shard))]
    return keys


def render(template: str, **values: Any) -> Markup:
    return Markup(_environment().get_template(template).render(values))


def asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")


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


def _scripts() -> dict[str, str]:
    from plotly.offline import get_plotlyjs

    return {"plotly.js": get_plotlyjs(), "site.js": asset("site.js")}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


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
    environment.filters["with_code"] = _with_code
    return environment


def _with_code(text: str) -> Markup:
    """Messages put names between backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))
