"""The command that writes a data package."""

from pathlib import Path
from typing import Annotated

import typer

from benchbook.cli.console import tell, tell_findings
from benchbook.cli.options import Db, Settings, StudyPath, ingested


def export(
    study: StudyPath,
    out: Annotated[Path, typer.Option(help="The folder. Files of yours in it stay.")],
    db: Db = None,
    settings: Settings = None,
) -> None:
    """Write the samples and tables as Parquet and CSV, with a Frictionless datapackage.json."""
    from benchbook.publish.package import export_package

    workspace, _ = ingested(study, db, settings)
    descriptor, notices = workspace.ask(lambda analysis: export_package(analysis, out))
    for notice in notices:
        tell(f"warning: {notice}")
    print(descriptor)
    tell_findings(workspace.ask(lambda analysis: analysis.findings))
