"""Builds a report: one state of a study, through its notebooks, into a folder or one file."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import nbformat
from markupsafe import Markup

from benchbook.figures.phrases import counted
from benchbook.findings import Finding
from benchbook.metrics.analysis import Analysis
from benchbook.processes import cores
from benchbook.publish import output_folder
from benchbook.publish.cleaning import without_paths, without_secrets
from benchbook.publish.images import Painters
from benchbook.publish.kernels import Kernels
from benchbook.publish.notebooks import Notebook, assignments, unique_slug
from benchbook.publish.site.conversion import Converted, convert
from benchbook.publish.site.folder import FolderSite, index_html
from benchbook.publish.site.method_page import LIBRARIES, method_page
from benchbook.publish.site.one_file import OneFileSite, one_file_html
from benchbook.publish.site.pages import Contents, Page, Site, layout_files, render
from benchbook.publish.site.runs_page import runs_page
from benchbook.publish.snapshot import Snapshot
from benchbook.redaction import redact_path
from benchbook.schema import catalog
from benchbook.store import one_database
from benchbook.store.inputs import digest
from benchbook.workspace import Workspace

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Report:
    path: Path
    """The HTML file to open."""
    contents: Contents
    findings: list[Finding]
    notices: Sequence[str] = ()


def write_site(
    workspace: Workspace, notebooks: Sequence[Notebook], folder: Path, progress: Progress | None
) -> Report:
    with (
        output_folder.publication(folder, workspace.path) as publication,
        output_folder.scratch_for(folder) as scratch,
        Painters(cores()) as painters,
    ):
        front, sources = folder / "index.html", _sources(workspace, notebooks)
        if sources and publication.is_made_from(sources):
            return workspace.ask(lambda now: Report(front, _contents(now, ()), now.findings))
        site = FolderSite(unique_slug(workspace.name, ()), publication, painters)
        build = _Build(workspace, scratch, site, progress)
        contents = build.contents(notebooks)
        site.write_pages(contents)
        build.wait_for(painters)
        return Report(front, contents, build.findings, publication.publish(sources))


def write_one_file(
    studies: Sequence[tuple[Workspace, Sequence[Notebook]]], path: Path, progress: Progress | None
) -> list[Report]:
    parts: list[tuple[OneFileSite, Contents]] = []
    reports = []
    with (
        output_folder.writing_to(path),
        output_folder.scratch_for(path) as scratch,
        Painters(cores()) as painters,
    ):
        output_folder.require_own_file(path)
        for workspace, notebooks in studies:
            name = unique_slug(workspace.name, [site.name for site, _ in parts])
            folder = scratch / str(len(parts))
            folder.mkdir()
            site = OneFileSite(name, painters, folder, is_alone=len(studies) == 1)
            build = _Build(workspace, folder, site, progress)
            contents = build.contents(notebooks)
            build.wait_for(painters)
            parts.append((site, contents))
            reports.append(Report(path, contents, build.findings))
        identity = output_folder.identity_of(path, studies[0][0].path)
        output_folder.publish_file(path, one_file_html(parts, identity))
    return reports


def write_index(
    publication: output_folder.Publication, root: Path, reports: Sequence[Report]
) -> list[str]:
    studies = {quote(each.path.relative_to(root).as_posix()): each.contents for each in reports}
    publication.write("index.html", index_html(studies))
    return publication.publish()


def _sources(workspace: Workspace, notebooks: Sequence[Notebook]) -> str | None:
    """A digest of all that a report is made from. A user's notebook may read anything."""
    if not all(each.is_bundled for each in notebooks):
        return None
    files = [*(each.path for each in notebooks), *layout_files()]
    study = workspace.analysis.results.key, workspace.path.name, workspace.overrides
    libraries = [version(name) for name in LIBRARIES]
    return digest([ascii((study, libraries)).encode(), *(path.read_bytes() for path in files)])


def _contents(analysis: Analysis, pages: Sequence[Page]) -> Contents:
    severities = Counter(finding.code.severity for finding in analysis.findings)
    counts = {
        "run": len(analysis.runs.facts),
        "configuration": analysis.runs.used.config_id.nunique(),
        "error": severities["error"],
        "warning": severities["warning"],
    }
    tally = " · ".join(counted(count, noun) for noun, count in counts.items() if count)
    return Contents(analysis.inputs.title, analysis.manifest.description or "", tally, pages)


class _Build:
    def __init__(
        self, workspace: Workspace, scratch: Path, site: Site, progress: Progress | None
    ) -> None:
        self._workspace = workspace
        self._site = site
        self._progress = progress
        self._snapshot = Snapshot(workspace, scratch)
        self._analysis = self._snapshot.analysis
        self._title = self._analysis.inputs.title
        self._description = self._analysis.manifest.description or ""
        self._places = {
            Path.home(): "~",
            Path.cwd(): ".",
            Path(sys.prefix): "<environment>",
            workspace.folder: ".",
            scratch: "<scratch>",
        }

    def _advance(self, thirds: float) -> None:
        """The notebooks take two thirds of the bar, and the figures that are left the rest."""
        if self._progress:
            self._progress(round(100 * thirds), 300)

    def contents(self, notebooks: Sequence[Notebook]) -> Contents:
        contents = _contents(self._analysis, self._pages(notebooks))
        self._snapshot.hand_back_results()
        return contents

    def wait_for(self, painters: Painters) -> None:
        for share in painters.wait():
            self._advance(2 + share)

    @property
    def findings(self) -> list[Finding]:
        return self._analysis.findings

    def _pages(self, notebooks: Sequence[Notebook]) -> list[Page]:
        analysis, site = self._analysis, self._site
        self._advance(0)
        converted, kept = {}, {}
        # This process and the painters have work for one core at the least.
        at_once = max(1, cores() - 1)
        with Kernels(notebooks, self._workspace, self._snapshot.store, at_once) as kernels:
            # Kernels read these from the cache, and bad settings show before any notebook fails.
            with one_database():
                for name in catalog.tables():
                    analysis.table(name)
            kernels.release()
            self._advance(0.1)
            last = [
                runs_page(analysis, site),
                method_page(analysis, site, self._workspace.overrides, self._public),
            ]
            for done, job in enumerate(as_completed(kernels.jobs), 1):
                notebook = kernels.jobs[job]
                node, text = self._made_public(job.result(), notebook)
                converted[notebook] = convert(node, notebook.slug, site)
                name = notebook.path.stem if notebook.is_bundled else notebook.slug
                kept[notebook] = site.keep_notebook(name, text)
                self._advance(0.1 + 1.9 * done / len(notebooks))
        parts = [converted[notebook] for notebook in notebooks]
        pages = [
            Page(each.slug, part.title, self._body(each, part, parts), kept[each])
            for each, part in zip(notebooks, parts, strict=True)
            if part.body or each.slug == "index"
        ]
        # What was read is for reference, like the runs and the method.
        return [*sorted(pages, key=lambda page: page.slug == "ingest"), *filter(None, last)]

    def _body(self, notebook: Notebook, part: Converted, parts: list[Converted]) -> Markup:
        is_summary = notebook.slug == "index"
        return render(
            "notebook_page.html",
            heading=self._title if is_summary else part.title,
            description=self._description if is_summary else "",
            body=part.body,
            left_out=[each for each in parts if each.missing and (is_summary or each is part)],
            is_summary=is_summary,
        )

    def _public(self, text: str) -> str:
        return without_paths(text, self._places)

    def _made_public(
        self, node: nbformat.NotebookNode, notebook: Notebook
    ) -> tuple[nbformat.NotebookNode, str]:
        """The executed notebook and its text, set to the study by name and not to the snapshot."""
        study, overrides = redact_path(self._workspace.path.name), self._workspace.overrides
        parameters = {"study": study, "db": None, "overrides": overrides}
        node.metadata["papermill"] = {"parameters": parameters}
        for cell in node.cells:
            if "injected-parameters" in cell.metadata.get("tags", ()):
                cell.source = "\n".join(assignments(parameters))
            elif not notebook.is_bundled:
                cell.update(without_secrets(cell))
        text = json.dumps(node, ensure_ascii=False, separators=(",", ":"))
        if (public := self._public(text)) != text:
            node = nbformat.from_dict(json.loads(public))  # type: ignore[no-untyped-call]
        return node, public
