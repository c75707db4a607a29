"""One state of a study, which every page of a report is made from."""

from pathlib import Path

import yaml

from benchbook.store import Document, engine
from benchbook.store.swapping import copy_for_writing
from benchbook.workspace import Workspace


class Snapshot:
    """A copy of the store with the overrides written in. It shares its results with the study."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        original = workspace.analysis
        self.store = _copy(workspace, folder)
        self.analysis = Workspace(self.store, None, {}).analysis
        # Another process may have replaced the store meanwhile.
        self._twin = original.results if workspace.analysis is original else None
        if self._twin:
            self.analysis.results.adopt(self._twin)

    def hand_back_results(self) -> None:
        if self._twin:
            self._twin.adopt(self.analysis.results)


def _copy(workspace: Workspace, folder: Path) -> Path:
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
