"""The report as a folder: a file for each page, and its figures, tables and notebooks."""

from collections.abc import Mapping

from markupsafe import Markup
from plotly.offline import get_plotlyjs

from benchbook.publish.images import Painters, fingerprint
from benchbook.publish.output_folder import Publication
from benchbook.publish.site.pages import Contents, Described, digest, render, script, style

_FORMATS = ("svg", "png")


class FolderSite:
    def __init__(self, name: str, publication: Publication, painters: Painters) -> None:
        self.name = name
        self._publication = publication
        self._painters = painters

    def anchor(self, slug: str) -> str:
        return slug

    def href(self, slug: str) -> str:
        return f"{slug}.html"

    def attach(self, name: str, content: bytes) -> str:
        self._publication.write(name, content)
        return name

    def keep_shard(self, name: str, text: str) -> None:
        self._publication.write(f"data/{name}.js", f'benchbookReceive("{name}",{text});\n')

    def keep_notebook(self, name: str, text: str) -> str:
        # A folder's name need not be UTF-8, and such an escape is JSON's too.
        return self.attach(f"notebooks/{name}.ipynb", text.encode(errors="backslashreplace"))

    def export(self, chart: Described, name: str) -> str:
        """A chart that has not changed since the last build keeps its images."""
        stem, mark = f"figures/{name}", fingerprint(chart).encode()
        last = {each: self._publication.previous(f"{stem}.{each}") for each in _FORMATS}
        if all(mark in image for image in last.values()):
            for suffix, image in last.items():
                self.attach(f"{stem}.{suffix}", image)
        else:
            self._painters.paint(chart, self._publication.stage / stem, _FORMATS)
        return stem

    def still(self, chart: Described, name: str) -> str:
        return f"figures/{name}.png"

    def write_pages(self, contents: Contents) -> None:
        assets = {
            "style": self._asset("site", "css", style()),
            "script": self._asset("site", "js", script()),
            "plotly": self._asset("plotly", "js", get_plotlyjs()),
        }
        for page in contents.pages:
            html = render("folder_page.html", site=self, contents=contents, page=page, **assets)
            self._publication.write(self.href(page.slug), html)

    def _asset(self, stem: str, suffix: str, text: str) -> str:
        # A name that follows the content outwits the caches of a static host.
        return self.attach(f"assets/{stem}-{digest(text)}.{suffix}", text.encode())


def index_html(studies: Mapping[str, Contents]) -> str:
    """The page that leads to several studies, given by their URLs."""
    return render("folder_index.html", studies=studies.items(), style=Markup(style()))
