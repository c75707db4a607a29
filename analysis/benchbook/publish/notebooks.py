"""Which notebooks make a report, and reading them."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat

from benchbook.errors import BenchbookError
from benchbook.figures.chart import file_name
from benchbook.figures.notebook_cells import bundled_folder
from benchbook.redaction import find_path, redact_path
from benchbook.workspace import Workspace

KERNEL_COMMAND = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
_RESERVED = ("index", "summary", "method", "run", "content", "studies")


@dataclass(frozen=True)
class Notebook:
    path: Path
    slug: str
    """The name of its page."""
    is_bundled: bool


def notebooks_of(workspace: Workspace, given: Sequence[Path]) -> tuple[list[Notebook], list[str]]:
    """The bundled notebooks, the summary first, then the user's; and what to tell the user."""
    bundled = sorted(bundled_folder().glob("[0-9][0-9]_*.ipynb"))
    if not bundled:
        raise BenchbookError("it holds no notebooks", "Reinstall benchbook.", path=bundled_folder())
    named = workspace.manifest().notebooks
    notices = []
    if "notebooks" in workspace.overrides and workspace.is_store:
        own = [Path(name) for name in named]
    elif workspace.is_store:
        # A notebook is a program, and a store may come from anyone.
        own = []
        notices = [f"The store names {name}; only --notebook runs it." for name in named]
    else:
        own = [workspace.locate(name) for name in named]
    found = [Notebook(bundled[0], "index", True)]
    for path in dict.fromkeys([*bundled[1:], *(each.resolve() for each in (*own, *given))]):
        taken = [*_RESERVED, *(each.slug for each in found)]
        stem = path.stem[3:] if path in bundled else path.stem
        found.append(Notebook(path, unique_slug(stem, taken), path in bundled))
    return found, notices


def unique_slug(text: str, taken: Sequence[str]) -> str:
    """A name that is safe in any file system and URL."""
    stem = file_name(text)[:60].strip("-") or "untitled"
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)


def read(path: Path) -> nbformat.NotebookNode:
    try:
        text = path.read_text("utf-8-sig")
        notebook: nbformat.NotebookNode = nbformat.reads(text, 4)  # type: ignore[no-untyped-call]
        language = notebook.metadata.get("kernelspec", {}).get("language", "python")
        if not all("source" in cell for cell in notebook.cells):
            raise ValueError
    except OSError as error:
        raise BenchbookError(
            f"the notebook cannot be read: {error.strerror}",
            "Paths under `notebooks` count from study.yml.",
            path=path,
        ) from None
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError):
        raise BenchbookError(
            "this is no Jupyter notebook", "Name an .ipynb file.", path=path
        ) from None
    if str(language).lower() != "python":
        raise BenchbookError(f"the notebook is in {language}", "Only Python is run.", path=path)
    return notebook


def overrides_for_kernels(workspace: Workspace) -> dict[str, Any]:
    """Kernels work in another folder than the shell."""
    overrides = dict(workspace.overrides)
    if isinstance(prices := overrides.get("prices"), str) and find_path(Path(prices)).is_file():
        overrides["prices"] = redact_path(str(find_path(Path(prices)).resolve()))
    return overrides


def with_parameters(
    notebook: nbformat.NotebookNode, parameters: Mapping[str, Any]
) -> nbformat.NotebookNode:
    """The notebook with these values in its `parameters` cell, in place of the defaults."""
    for cell in notebook.cells:
        if "parameters" in cell.metadata.get("tags", ()):
            lines = cell.source.splitlines()
            others = [line for line in lines if re.split(r"[\s:=]", line)[0] not in parameters]
            cell.source = "\n".join([*assignments(parameters), *others])
    return notebook


def assignments(parameters: Mapping[str, Any]) -> list[str]:
    return [f"{name} = {value!r}" for name, value in parameters.items()]
