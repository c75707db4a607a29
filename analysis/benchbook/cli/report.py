"""The commands that publish a study and open it in JupyterLab."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchbook.cli.console import progress_bar, tell, tell_findings
from benchbook.cli.options import Db, Settings, ingested
from benchbook.errors import BenchbookError

if TYPE_CHECKING:
    from benchbook.publish.building import Report
    from benchbook.publish.notebooks import Notebook
    from benchbook.workspace import Workspace

    Prepared = tuple[Workspace, list[Notebook]]

REPORTS = Path("reports")
PASS_THROUGH = {"ignore_unknown_options": True}


def report(
    studies: Annotated[
        list[Path],
        typer.Argument(
            metavar="STUDY...",
            help="A folder, a study.yml, one raw file or archive, or a .duckdb store. "
            "Several get an index, or share the single file.",
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(help="The folder to write to. Default: reports/<study>/.")
    ] = None,
    single_file: Annotated[
        bool,
        typer.Option("--single-file", help="Write one HTML file, for mail. --out may name it."),
    ] = False,
    notebook: Annotated[
        list[Path] | None, typer.Option(help="Add a notebook of your own as a page. Repeatable.")
    ] = None,
    db: Db = None,
    settings: Settings = None,
) -> None:
    """Ingest, run the notebooks, write the site, and print where it is."""
    from benchbook.publish.notebooks import notebooks_of

    studies = list({study.resolve(): study for study in studies}.values())
    if db and len(studies) > 1:
        raise BenchbookError("--db names the store of one study", "Give one study at a time.")

    def prepared(study: Path) -> "Prepared":
        workspace, _ = ingested(study, db, settings)
        notebooks, notices = notebooks_of(workspace, notebook or ())
        _warn(notices)
        return workspace, notebooks

    names_file = out is not None and out.suffix.lower() in (".html", ".htm") and not out.is_dir()
    root = out or REPORTS
    if single_file or names_file:
        path = _one_file([prepared(study) for study in studies], root, is_named=names_file)
    elif len(studies) == 1:
        path = _site(prepared(studies[0]), root, is_named=out is not None).path
    else:
        path = _sites(studies, prepared, root)
    print(path.absolute())


def _one_file(studies: list["Prepared"], out: Path, *, is_named: bool) -> Path:
    from benchbook.publish import building, output_folder

    name = "+".join(workspace.name for workspace, _ in studies)
    path = out if is_named else output_folder.place_for(studies[0][0].path, name, out, ".html")
    with progress_bar(f"Reporting {path.name}") as progress:
        reports = building.write_one_file(studies, path, progress)
    for each in reports:
        tell_findings(each.findings)
    return path


def _site(study: "Prepared", out: Path, *, is_named: bool) -> "Report":
    from benchbook.publish import building, output_folder

    workspace, notebooks = study
    folder = out if is_named else output_folder.place_for(workspace.path, workspace.name, out)
    with progress_bar(f"Reporting {folder.name}") as progress:
        written = building.write_site(workspace, notebooks, folder, progress)
    _warn(written.notices)
    tell_findings(written.findings)
    return written


def _sites(studies: list[Path], prepared: Callable[[Path], "Prepared"], root: Path) -> Path:
    from benchbook.publish import building, output_folder

    reports = []
    with output_folder.publication(root, None) as index:
        for study in studies:
            try:
                reports.append(_site(prepared(study), root, is_named=False))
            except BenchbookError as error:
                tell(f"error: {error}")
        if len(reports) < len(studies):
            raise BenchbookError(
                f"{len(studies) - len(reports)} of {len(studies)} reports failed",
                f"The others are in {root}; its index was not written.",
            )
        _warn(building.write_index(index, root, reports))
    return root / "index.html"


def _warn(notices: Iterable[str]) -> None:
    for notice in notices:
        tell(f"warning: {notice}")


def lab(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[STUDY] [JUPYTER OPTIONS]...",
            help="The study, by default the current folder; other options go to JupyterLab.",
        ),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--dir", help="Where to keep the copies. Default: a folder under lab/."),
    ] = None,
    db: Db = None,
    settings: Settings = None,
) -> None:
    """Open JupyterLab on copies of the notebooks, set to this study. Your edits are kept."""
    from benchbook.publish.lab import default_folder, launch, prepare

    study, rest = _study_among(arguments or [])
    workspace, _ = ingested(study, db, settings)
    folder = folder or default_folder(workspace)
    _warn(prepare(workspace, folder))
    tell(f"The notebooks are in {folder}.")
    launch(folder, rest)


def _study_among(arguments: list[str]) -> tuple[Path, list[str]]:
    """The first argument that is no option of Jupyter's nor the value of one, and the others."""
    from jupyterlab.labapp import LabApp

    flags = {name for key in LabApp.flags for name in ([key] if isinstance(key, str) else key)}
    is_value = False
    for position, each in enumerate(arguments):
        is_option = each.startswith("-")
        if not is_option and not is_value:
            return Path(each), arguments[:position] + arguments[position + 1 :]
        is_value = is_option and "=" not in each and each.lstrip("-") not in flags
    return Path(), arguments
