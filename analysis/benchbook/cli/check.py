"""The command that gates a change in CI."""

from typing import Annotated

import typer

from benchbook.cli.options import Db, Settings, StudyPath, filters_of, ingested


def check(
    study: StudyPath,
    metric: Annotated[
        list[str] | None, typer.Option(help="Judge only this metric. Repeatable. Default: all.")
    ] = None,
    min_change: Annotated[
        float | None,
        typer.Option(min=0, max=0.99, help="Smallest change that counts, as a share: 0.05 is 5%."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also fail where there is too little evidence.")
    ] = False,
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LABEL=VALUE", help="Judge only the runs with this value. Repeatable."
        ),
    ] = None,
    db: Db = None,
    settings: Settings = None,
) -> None:
    """Print a Markdown summary; exit 1 unless every baseline was compared and none got worse."""
    from benchbook.metrics.gate.summary import summarise

    workspace, _ = ingested(study, db, settings)
    given = {"metrics": metric, "min_change": min_change}
    given = {key: value for key, value in given.items() if value is not None}
    manifest = workspace.manifest()
    workspace.override({"compare": [each.model_dump() | given for each in manifest.compare]})
    if where:
        workspace.override({"where": manifest.where | filters_of(where)})
    passed, summary = workspace.ask(
        lambda analysis: summarise(analysis, strict=strict, must_compare=bool(given))
    )
    print(summary, end="")
    raise typer.Exit(0 if passed else 1)
