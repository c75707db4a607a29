"""One state of a study, which every page of a report is made from."""

from pathlib import Path

import yaml

from benchbook.store import Document, engine
from benchbook.store.swapping import copy_for_writing
from benchbook.workspace import Workspace


def take_snapshot(workspace: Workspace, folder: Path) -> Path:
    """A copy of the store with the overrides written in."""
    copy = folder / "study.duckdb"
    copy_for_writing(workspace.store_path, copy)
    if workspace.overrides:
        manifest = workspace.manifest()
        settings = manifest.model_dump(mode="json", exclude_defaults=True)
        text = yaml.safe_dump(settings, sort_keys=False)
        documents = [Document("study.yml", "settings", text.encode())]
        documents += [each for each in workspace.documents(manifest) if each.role != "settings"]
        with engine.start() as connection:
            engine.attach(connection, copy)
            engine.write_documents(connection, documents)
    return copy
