"""The commands that publish a study and open it in JupyterLab."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchbook.cli.console import progress_bar, tell, tell_findings
from benchbook.cli.options import Db, Settings, ingested
from benchbook.errors import BenchbookError

if TYPE_CHECKING:
    from benchbook.publish.building import Report

REPORTS = Path("reports")
PASS_THROUGH = {"ignore_unknown_options": True}


def report(
    studies: Annotated[
        list[Path],
        typer.Argument(
            metavar="STUDY...",
            help="A folder, a study.yml, one raw file or archive, or a .duckdb store. "
            "Several get an index.",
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
    from benchbook.publish import building, output_folder
    from benchbook.publish.notebooks import notebooks_of

    studies = list({study.resolve(): study for study in studies}.values())
    names_file = out is not None and out.suffix.lower() in (".html", ".htm") and not out.is_dir()
    root = out or REPORTS

    def build(study: Path) -> "Report":
        opening, _ = ingested(study, db, settings)
        notebooks, notices = notebooks_of(opening, notebook or ())
        target = root
        if not names_file and (out is None or single_file or len(studies) > 1):
            suffix = ".html" if single_file else ""
            target = output_folder.place_for(opening.path, opening.name, root, suffix)
        write = building.write_one_file if single_file or names_file else building.write_site
        with progress_bar(f"Reporting {target.name}") as progress:
            written = write(opening, notebooks, target, progress)
        for notice in (*notices, *written.notices):
            tell(f"warning: {notice}")
        tell_findings(written.findings)
        return written

    if len(studies) == 1:
        print(build(studies[0]).path.absolute())
        return
    if db or names_file:
        option = "--db names the store" if db else "--out names the file"
        raise BenchbookError(f"{option} of one study", "Give one study at a time.")
    reports = []
    with output_folder.publication(root, None) as index:
        for study in studies:
            try:
                reports.append(build(study))
            except BenchbookError as error:
                tell(f"error: {error}")
        if len(reports) < len(studies):
            raise BenchbookError(
                f"{len(studies) - len(reports)} of {len(studies)} reports failed",
                f"The others are in {root}; its index was not written.",
            )
        for notice in building.write_index(index, root, reports):
            tell(f"warning: {notice}")
    print((root / "index.html").absolute())


def lab(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[STUDY] [JUPYTER OPTIONS]...",
            help="The study, by default the current folder; what follows goes to JupyterLab.",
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

    rest = list(arguments or ())
    study = Path(rest.pop(0) if rest and not rest[0].startswith("-") else ".")
    opening, _ = ingested(study, db, settings)
    folder = folder or default_folder(opening)
    for notice in prepare(opening, folder):
        tell(f"warning: {notice}")
    tell(f"The notebooks are in {folder}.")
    launch(folder, rest)
