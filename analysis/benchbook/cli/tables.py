"""The commands that ingest and print tables."""

from pathlib import Path
from typing import Annotated

import typer

from benchbook.cli.console import print_table, tell, tell_findings
from benchbook.cli.options import (
    Db,
    Format,
    OutputFormat,
    Settings,
    StudyPath,
    filters_of,
    ingested,
)
from benchbook.schema import catalog

_TROUBLES_SHOWN = 10
_NEEDS = {
    "cost": "Give runs the label `instance` or `hourly_cost`.",
    "cheapest": "Set `target: {tps: N}`, and give runs the label `instance` or `hourly_cost`.",
    "comparison": "It takes two configurations that differ only in a choice, or `compare`.",
    "percentiles": "Run sysbench with --histogram.",
    "scalability": "Run two or more thread counts.",
    "plateaus": "It takes a numeric label with four or more values.",
}


def ingest(study: StudyPath, db: Db = None, settings: Settings = None) -> None:
    """Load what changed into the store, and print the store's path."""
    from benchbook import store

    workspace, update = ingested(study, db, settings)
    with store.connect(workspace.store_path) as con:
        counts = con.execute(
            "SELECT status, count(*) FROM files GROUP BY ALL ORDER BY 2 DESC"
        ).fetchall()
        troubles = con.execute(
            "SELECT path, reason FROM files WHERE status IN ('failed', 'partly read') "
            "ORDER BY status, path"
        ).fetchall()
    for path, reason in troubles[:_TROUBLES_SHOWN]:
        tell(f"warning: {path}: {reason}")
    work = f"Parsed {update.parsed_files} files ({update.parsed_bytes / 1e6:.1f} MB)."
    tally = ", ".join(f"{count} {status}" for status, count in counts)
    tell(f"{work if update.changed else 'Nothing changed.'} Files: {tally or 'none'}.")
    if workspace.store_path != workspace.db and not workspace.is_store:
        tell("These --set values change what is read, so the store was left as it was.")
    print(workspace.db)


def table(
    name: Annotated[str, typer.Argument(help=f"One of: {', '.join(catalog.tables())}.")],
    study: StudyPath,
    style: OutputFormat = Format.table,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=VALUE", help="Only rows with this value. Repeatable."),
    ] = None,
    db: Db = None,
    settings: Settings = None,
) -> None:
    """Print an analysis table."""
    catalog.require_table(name)
    filters = filters_of(where or [])
    from benchbook.study import Study

    workspace, _ = ingested(study, db, settings)
    frame = Study(workspace).table(name, **filters)
    # `files` must work while study.yml is still wrong, since it shows the paths to match.
    findings = [] if name in ("files", "findings") else workspace.ask(lambda each: each.findings)
    print_table(frame, style)
    if frame.empty and name in _NEEDS and not filters:
        tell(f"The table is empty. {_NEEDS[name]}")
    tell_findings(findings)


def sql(
    study: StudyPath,
    query: Annotated[str, typer.Argument(help="DuckDB SQL; try SHOW TABLES.")],
    style: OutputFormat = Format.table,
    db: Db = None,
    settings: Settings = None,
) -> None:
    """Run a read-only query on the store's tables and the analysis tables."""
    from benchbook.study import Study

    print_table(Study(ingested(study, db, settings)[0]).sql(query), style)


def read(
    file: Annotated[Path, typer.Argument(help="A raw file or archive.")],
    style: OutputFormat = Format.table,
    settings: Settings = None,
) -> None:
    """Print one raw file's samples, with no study and no store."""
    from benchbook.config import parse_overrides
    from benchbook.reading import read_with_remarks

    frame, remarks = read_with_remarks(file, parse_overrides(settings or ()))
    print_table(frame, style)
    for remark in remarks:
        tell(f"warning: {remark}")
