"""The arguments that commands share, and opening the study that they name."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from benchbook.cli.console import progress_bar, tell

if TYPE_CHECKING:
    from benchbook.store import Update
    from benchbook.workspace import Workspace


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    md = "md"


StudyPath = Annotated[
    Path,
    typer.Argument(
        metavar="STUDY", help="A folder, a study.yml, one raw file or archive, or a .duckdb store."
    ),
]
Db = Annotated[
    Path | None,
    typer.Option("--db", help="Where to keep the store. Default: under data/processed/."),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key of study.yml. Repeatable."),
]
OutputFormat = Annotated[Format, typer.Option("--format", help="csv and json have full precision.")]


def filters_of(where: list[str]) -> dict[str, list[str | None]]:
    """The values of each label under --where. An empty one stands for rows without the label."""
    filters: dict[str, list[str | None]] = {}
    for condition in where:
        label, _, value = condition.partition("=")
        filters.setdefault(label, []).append(value or None)
    return filters


def ingested(
    study: Path, db: Path | None, settings: list[str] | None
) -> tuple["Workspace", "Update"]:
    from benchbook.config import parse_overrides
    from benchbook.workspace import Workspace

    workspace = Workspace(study, db, parse_overrides(settings or ()))
    with progress_bar("Reading") as progress:
        update = workspace.ingest(progress)
    for notice in update.notices:
        tell(f"warning: {notice}")
    return workspace, update
