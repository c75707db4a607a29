"""One state of a study, which every page of a report is made from."""

import shutil
from pathlib import Path
from typing import Any

import yaml

from benchbook.errors import BenchbookError
from benchbook.publish.cleaning import public_settings
from benchbook.store import Document, engine
from benchbook.workspace import Workspace


def take_snapshot(workspace: Workspace, folder: Path) -> Path:
    """A copy of the store with the overrides written in and secrets out."""
    copy = folder / "study.duckdb"
    try:
        shutil.copyfile(workspace.store_path, copy)
    except OSError as error:
        raise BenchbookError(
            f"the store cannot be copied there: {error.strerror}",
            "Set TMPDIR to a folder with more room.",
            path=folder.parent,
        ) from None
    manifest = workspace.manifest()
    settings = manifest.model_dump(mode="json", exclude_defaults=True)
    public = public_settings(settings)
    if workspace.overrides or public != settings:
        _write_settings(copy, public, workspace.documents(manifest))
    return copy


def _write_settings(copy: Path, settings: dict[str, Any], named: list[Document]) -> None:
    text = yaml.safe_dump(settings, sort_keys=False)
    documents = [Document("study.yml", "settings", text.encode())]
    documents += [each for each in named if each.role != "settings"]
    table = engine.stored("documents")
    with engine.start() as connection:
        engine.attach(connection, copy)
        connection.execute(f"DELETE FROM {table}")
        connection.executemany(
            f"INSERT INTO {table} (position, name, role, content) VALUES (?, ?, ?, ?)",
            [(n, each.name, each.role, each.content) for n, each in enumerate(documents, 1)],
        )
