"""The command that drafts a study.yml."""

from pathlib import Path
from typing import Annotated

import typer

from benchbook.cli.console import print_table, tell
from benchbook.cli.options import Db, Settings, ingested
from benchbook.errors import BenchbookError


def init(
    folder: Annotated[Path, typer.Argument(help="A folder of results.")],
    out: Annotated[
        Path | None, typer.Option(help="Where to write it. Default: study.yml in the folder.")
    ] = None,
    db: Db = None,
    settings: Settings = None,
) -> None:
    """Draft a study.yml from the names found, and show its runs and where each label is from."""
    import json
    import os

    from benchbook import store
    from benchbook.config import parse_overrides
    from benchbook.redaction import redact_path
    from benchbook.runs.draft import draft_for_tables, draft_of, label_table
    from benchbook.runs.resolve import read_executions
    from benchbook.sheets.drafting import drafted_entries
    from benchbook.study import Study
    from benchbook.workspace import Workspace

    target = out or folder / "study.yml"
    if not folder.is_dir():
        raise BenchbookError("there is no such folder", "Name a folder of results.", path=folder)
    if target.exists():
        raise BenchbookError(
            "it is there already", "Remove it, or give another --out.", path=target
        )
    workspace = Workspace(folder, db, parse_overrides(settings or ()))
    tables, _ = workspace.possible_tables(workspace.manifest())
    if entries := drafted_entries(
        {each.name: each.content for each in tables}, workspace.manifest()
    ):
        text = draft_for_tables(workspace.name, entries)
    else:
        # A settings file of another name or place is another study, and --db is for that one.
        workspace, _ = ingested(folder, db if target == folder / "study.yml" else None, settings)
        with store.connect(workspace.store_path) as con:
            logs = read_executions(con)
        if logs.empty:
            raise BenchbookError(
                "it holds no sysbench log or table to label", "It needs no study.yml.", path=folder
            )
        found = workspace.ask(lambda analysis: analysis.runs)
        text = draft_of(workspace.name, logs, found)
    if (root := os.path.relpath(folder.resolve(), target.resolve().parent)) != ".":
        text += f"\nroot: {json.dumps(redact_path(root), ensure_ascii=False)}\n"
    try:
        with target.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise BenchbookError(
            f"it cannot be written: {error.strerror}", "Give another place with --out.", path=target
        ) from None
    study = Study(ingested(target, db, settings)[0])
    if entries:
        print_table(study.table("measurements").dropna(axis="columns", how="all"), "table")
    else:
        print_table(study.runs()[[*study.labels, "threads", "status", "tps", "path"]], "table")
        if len(found.labels.columns):
            print()
            print_table(label_table(found), "table")
    tell(f"Wrote {target}. Give its labels better names, then run `benchbook report`.")
