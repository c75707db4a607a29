"""The command that saves series from PMM, Prometheus or VictoriaMetrics."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchbook.cli.console import progress_bar, tell
from benchbook.cli.options import Db, Settings, ingested
from benchbook.errors import BenchbookError

if TYPE_CHECKING:
    from benchbook.workspace import Workspace


def pull(
    url: Annotated[str, typer.Option(help="The PMM, Prometheus or VictoriaMetrics server.")],
    study: Annotated[
        Path | None, typer.Argument(metavar="[STUDY]", help="Whose runs give the time range.")
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="A range of your own: 2026-03-14T17:00Z.")
    ] = None,
    end: Annotated[str | None, typer.Option(metavar="TIME", help="Its end. Default: now.")] = None,
    node: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this node. Repeatable.")
    ] = None,
    service: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this database. Repeatable.")
    ] = None,
    metric: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="This metric too. Repeatable.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Where to save. Default: series/ in the study.")
    ] = None,
    ca_file: Annotated[Path | None, typer.Option(help="Trust this PEM certificate.")] = None,
    insecure: Annotated[
        bool, typer.Option("--insecure", help="Do not verify the server's certificate.")
    ] = False,
    timeout: Annotated[float, typer.Option(min=0.01, help="Seconds for each request.")] = 60,
    db: Db = None,
    settings: Settings = None,
) -> None:
    """Save a study's series from a monitoring server. A token goes into BENCHBOOK_PMM_TOKEN."""
    from benchbook.collect.prometheus import Server
    from benchbook.collect.pulling import Pull
    from benchbook.collect.signals import exiting_on_signals
    from benchbook.collect.spans import given_span, spans_of_runs

    with closing(Server(url, ca_file, insecure, timeout)) as server:
        workspace = ingested(study, db, settings)[0] if study else None
        warnings: list[str] = []
        if start:
            timezone = workspace.manifest().timezone if workspace else None
            spans = [given_span(start, end, timezone)]
        elif workspace and not end:
            spans, warnings = workspace.ask(spans_of_runs)
        else:
            raise BenchbookError("no time range is given", "Name a study, or give --start.")
        out = out or _folder_in(workspace)
        if server.exposes_credentials:
            tell("warning: over http, the credentials travel unencrypted.")
        job = Pull(server, metric or (), node or (), service or ())
        with exiting_on_signals(), progress_bar("Pulling") as progress:
            job.save(spans, out, progress)
    for warning in warnings + job.warnings:
        tell(f"warning: {warning}")
    tell(f"Pulled {job.samples:,} samples, and added {job.new_files} files to {out}.")


def _folder_in(workspace: "Workspace | None") -> Path:
    if workspace and (workspace.path.is_dir() or workspace.manifest_path):
        root = workspace.locate(workspace.manifest().root)
        if root.is_dir():
            return root / "series"
    raise BenchbookError("there is no study's folder to save into", "Give one with --out.")
