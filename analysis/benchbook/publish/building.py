"""Builds the report of one study, and the index of several."""

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass, replace
from pathlib import Path

import nbformat
from markupsafe import Markup

from benchbook.figures.phrases import counted
from benchbook.findings import Finding
from benchbook.metrics.analysis import Analysis
from benchbook.publish import output_folder
from benchbook.publish.cleaning import without_paths, without_secrets
from benchbook.publish.conversion import Converted, convert
from benchbook.publish.images import Painters
from benchbook.publish.kernels import Kernels
from benchbook.publish.method_page import method_page
from benchbook.publish.notebooks import Notebook, assignments
from benchbook.publish.outputs import Paint
from benchbook.publish.runs_page import runs_page
from benchbook.publish.sharing import share
from benchbook.publish.site import FolderSite, OneFileSite, Page, Site, asset, render
from benchbook.publish.snapshot import take_snapshot
from benchbook.workspace import Workspace

Progress = Callable[[int, int], None]

# Each kernel holds a whole analysis in memory.
_MOST_AT_ONCE = 4


@dataclass(frozen=True)
class Report:
    path: Path
    """The HTML file to open."""
    title: str
    description: str
    tally: str
    findings: list[Finding]
    notices: Sequence[str] = ()


def write_site(
    workspace: Workspace, notebooks: Sequence[Notebook], folder: Path, progress: Progress | None
) -> Report:
    with (
        output_folder.publication(folder, workspace.path) as publication,
        output_folder.scratch_for(folder) as scratch,
        Painters(_at_once()) as painters,
    ):
        site = FolderSite(publication)
        build = _Build(workspace, scratch, site, progress)
        pages = build.pages(
            notebooks, lambda chart, name: painters.paint(chart, publication.stage / name)
        )
        site.write_pages(build.title, pages)
        for done, job in enumerate(as_completed(painters.jobs), 1):
            job.result()
            build.advance(2 + done / len(painters.jobs))
        return replace(build.report(folder / "index.html"), notices=publication.publish())


def write_one_file(
    workspace: Workspace, notebooks: Sequence[Notebook], path: Path, progress: Progress | None
) -> Report:
    with output_folder.writing_to(path), output_folder.scratch_for(path) as scratch:
        output_folder.require_own_file(path)
        site = OneFileSite()
        build = _Build(workspace, scratch, site, progress)
        pages = build.pages(notebooks, None)
        identity = output_folder.identity_of(path, workspace.path)
        output_folder.publish_file(path, site.html(build.title, pages, identity))
        return build.report(path)


def write_index(
    publication: output_folder.Publication, root: Path, reports: Sequence[Report]
) -> list[str]:
    html = render(
        "studies.html",
        tab_title="Benchmark reports",
        style=Markup(asset("site.css")),
        studies=reports,
        root=root,
    )
    publication.write("index.html", html)
    return publication.publish()


class _Build:
    def __init__(
        self, workspace: Workspace, scratch: Path, site: Site, progress: Progress | None
    ) -> None:
        self._workspace = workspace
        self._site = site
        self._progress = progress
        self._store = take_snapshot(workspace, scratch)
        self._analysis = Analysis(self._store, Workspace(self._store, None, {}).inputs())
        self.title = self._analysis.inputs.title
        self._description = self._analysis.manifest.description or ""
        self._places = {
            Path.home(): "~",
            Path.cwd(): ".",
            Path(sys.prefix): "<environment>",
            workspace.folder: ".",
            scratch: "<scratch>",
        }

    def advance(self, thirds: float) -> None:
        """The notebooks take two thirds of the bar, and the figures that are left the rest."""
        if self._progress:
            self._progress(round(100 * thirds), 300)

    def pages(self, notebooks: Sequence[Notebook], paint: Paint | None) -> list[Page]:
        analysis, site = self._analysis, self._site
        self.advance(0)
        converted, kept = {}, {}
        with Kernels(notebooks, self._store, _at_once()) as kernels:
            # Bad settings show here, in their own words, before any notebook fails on them.
            share(analysis)
            kernels.release()
            self.advance(0.1)
            last = [
                runs_page(analysis, site),
                method_page(analysis, site, self._workspace.overrides, self._public),
            ]
            for done, job in enumerate(as_completed(kernels.jobs), 1):
                notebook = kernels.jobs[job]
                node = self._made_public(job.result(), notebook)
                converted[notebook] = convert(node, notebook.slug, site, paint)
                if paint:
                    name = notebook.path.stem if notebook.is_bundled else notebook.slug
                    text = json.dumps(node, separators=(",", ":"))
                    kept[notebook] = site.attach(f"notebooks/{name}.ipynb", text.encode())
                self.advance(0.1 + 1.9 * done / len(notebooks))
        parts = [converted[notebook] for notebook in notebooks]
        pages = [
            Page(each.slug, part.title, self._body(each, part, parts), kept.get(each, ""))
            for each, part in zip(notebooks, parts, strict=True)
            if part.body or each.slug == "index"
        ]
        # What was read is for reference, like the runs and the method.
        return [*sorted(pages, key=lambda page: page.slug == "ingest"), *filter(None, last)]

    def report(self, path: Path) -> Report:
        findings = self._analysis.findings
        return Report(path, self.title, self._description, self._tally(), findings)

    def _tally(self) -> str:
        facts = self._analysis.runs.facts
        severities = Counter(finding.code.severity for finding in self._analysis.findings)
        counts = {
            "run": len(facts),
            "configuration": self._analysis.runs.used.config_id.nunique(),
            "error": severities["error"],
            "warning": severities["warning"],
        }
        return " · ".join(counted(count, noun) for noun, count in counts.items() if count)

    def _body(self, notebook: Notebook, part: Converted, parts: list[Converted]) -> Markup:
        is_summary = notebook.slug == "index"
        return render(
            "notebook_page.html",
            heading=self.title if is_summary else part.title,
            description=self._description if is_summary else "",
            body=part.body,
            left_out=[each for each in parts if each.missing and (is_summary or each is part)],
            is_summary=is_summary,
        )

    def _public(self, text: str) -> str:
        return without_paths(text, self._places)

    def _made_public(
        self, node: nbformat.NotebookNode, notebook: Notebook
    ) -> nbformat.NotebookNode:
        """The executed notebook, set to the study by name and no longer to the snapshot."""
        overrides = without_secrets(self._workspace.overrides)
        parameters = {"study": self._workspace.path.name, "db": None, "overrides": overrides}
        node.metadata["papermill"] = {"parameters": parameters}
        for cell in node.cells:
            if "injected-parameters" in cell.metadata.get("tags", ()):
                cell.source = "\n".join(assignments(parameters))
            elif not notebook.is_bundled:
                cell.update(without_secrets(cell))
        public = json.loads(self._public(json.dumps(node, ensure_ascii=False)))
        return nbformat.from_dict(public)  # type: ignore[no-untyped-call,no-any-return]


def _at_once() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _MOST_AT_ONCE)
