"""The report of one study or of several as a single HTML file, for mail."""

import base64
import gzip
import hashlib
import mimetypes
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from benchbook.publish.images import Painters
from benchbook.publish.site.pages import Contents, Described, render, script, style


class OneFileSite:
    """One study's part of the file. Among several, its anchors begin with its name."""

    def __init__(self, name: str, painters: Painters, scratch: Path, *, is_alone: bool) -> None:
        self.name = name
        self.shards: dict[str, str] = {}
        self.stills: list[Path] = []
        self._prefix = "" if is_alone else f"{name}/"
        self._painters = painters
        self._folder = scratch / "stills"

    def anchor(self, slug: str) -> str:
        return self._prefix + slug

    def href(self, slug: str) -> str:
        return f"#{self.anchor(slug)}"

    def attach(self, name: str, content: bytes) -> str:
        return _data_url(name, content)

    def keep_shard(self, name: str, text: str) -> None:
        self.shards[name] = base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()

    def keep_notebook(self, name: str, text: str) -> str:
        return ""

    def export(self, chart: Described, name: str) -> str:
        return ""

    def still(self, chart: Described, name: str) -> str:
        """The URL is the picture's path, until it is drawn and `one_file_html` puts it in."""
        # The page has the heading.
        bare = chart | {"title": "", "note": "", "caveat": "", "selector": {}}
        self._painters.paint(bare, self._folder / name, ["png"])
        self.stills.append(self._folder / f"{name}.png")
        return self.stills[-1].as_uri()


def one_file_html(studies: Sequence[tuple[OneFileSite, Contents]], identity: str) -> str:
    scripts = [text.replace("</script", r"<\/script") for text in (script(), get_plotlyjs())]
    hashes = (base64.b64encode(hashlib.sha256(text.encode()).digest()) for text in scripts)
    page = render(
        "one_file.html",
        identity=identity,
        studies=studies,
        listed=[(site.href("index"), contents) for site, contents in studies],
        style=Markup(style()),
        script=Markup(scripts[0]),
        plotly=Markup(scripts[1]),
        script_sources=" ".join(f"'sha256-{each.decode()}'" for each in hashes),
        shards={name: packed for site, _ in studies for name, packed in site.shards.items()},
    )
    html = str(page)
    for site, _ in studies:
        for path in site.stills:
            html = html.replace(
                f'"{path.as_uri()}"', f'"{_data_url(path.name, path.read_bytes())}"'
            )
    return html


def _data_url(name: str, content: bytes) -> str:
    kind = mimetypes.types_map[Path(name).suffix]
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
