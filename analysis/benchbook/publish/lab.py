"""JupyterLab on copies of the notebooks, set to one study."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat

from benchbook import store
from benchbook.errors import BenchbookError
from benchbook.figures.notebook_cells import bundled_folder
from benchbook.publish.notebooks import (
    KERNEL_COMMAND,
    overrides_for_kernels,
    read,
    with_parameters,
)
from benchbook.publish.output_folder import make_own
from benchbook.redaction import redact_path
from benchbook.workspace import Workspace

_FIRST = "explore.ipynb"
_JUPYTER = ".benchbook-jupyter"


def default_folder(workspace: Workspace) -> Path:
    return Path("lab", store.default_path(workspace.path).stem)


def prepare(workspace: Workspace, folder: Path) -> list[str]:
    """Copies the notebooks, but over no copy that was edited. Returns what to tell the user."""
    # `benchbook.open` finds a place whose name has had a secret hidden.
    study, db = (redact_path(str(path)) for path in (workspace.path, workspace.db))
    parameters = {"study": study, "db": db, "overrides": overrides_for_kernels(workspace)}
    try:
        make_own(folder)
        make_own(folder / _JUPYTER)
        spec = folder / _JUPYTER / "kernels" / "python3" / "kernel.json"
        spec.parent.mkdir(parents=True, exist_ok=True)
        kernel = {
            "argv": KERNEL_COMMAND,
            "display_name": "Python (benchbook)",
            "language": "python",
        }
        spec.write_text(json.dumps(kernel), "utf-8")
        outdated = [
            source.name
            for source in sorted(bundled_folder().glob("*.ipynb"))
            if not _copy(source, folder / source.name, parameters)
        ]
    except OSError as error:
        raise BenchbookError(
            f"the notebooks cannot be copied there: {error.strerror}",
            "Give another folder with --dir.",
            path=folder,
        ) from None
    return [
        f"{folder / name} has your edits, so it keeps its own study and settings. "
        "Rename it to get a fresh copy."
        for name in outdated
    ]


def launch(folder: Path, arguments: Sequence[str]) -> None:
    from jupyterlab.labapp import LabApp

    # Kernels on this path come before the user's own `python3`.
    places = [str(folder.resolve() / _JUPYTER), os.environ.get("JUPYTER_PATH", "")]
    os.environ["JUPYTER_PATH"] = os.pathsep.join(filter(None, places))
    os.chdir(folder)
    ours = {"--ServerApp.root_dir": str(Path.cwd()), "--LabApp.default_url": f"/lab/tree/{_FIRST}"}
    given = {argument.partition("=")[0] for argument in arguments}
    defaults = [f"{name}={value}" for name, value in ours.items() if name not in given]
    LabApp.launch_instance([*defaults, *arguments])  # type: ignore[no-untyped-call]


def _copy(source: Path, target: Path, parameters: Mapping[str, Any]) -> bool:
    """False if an edited copy was made for other parameters, or by another benchbook."""
    fresh = with_parameters(read(source), parameters)
    fresh.metadata["benchbook"] = {"copied": _digest(fresh)}
    if os.path.lexists(target):
        try:
            present = read(target)
        except BenchbookError:
            return False
        copied = present.metadata.get("benchbook", {}).get("copied")
        if copied == _digest(fresh):
            return True
        if copied != _digest(present):
            return False
    draft = target.parent / _JUPYTER / target.name
    draft.write_text(nbformat.writes(fresh), "utf-8")  # type: ignore[no-untyped-call]
    draft.replace(target)
    return True


def _digest(notebook: nbformat.NotebookNode) -> str:
    """Of the cells' text alone: running a notebook is no edit."""
    cells = [(cell.cell_type, cell.source) for cell in notebook.cells if cell.source]
    return hashlib.sha256(json.dumps(cells).encode()).hexdigest()[:32]
