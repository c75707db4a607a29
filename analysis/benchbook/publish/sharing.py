"""Hands the kernels of a report one analysis, which each would otherwise work out again.

This is an IPython extension, and only the report's kernels load it.
"""

import contextlib
import os
import pickle
from functools import cache, wraps
from pathlib import Path
from typing import Any

import benchbook
from benchbook import study
from benchbook.metrics.analysis import Analysis
from benchbook.schema import catalog

STORE_VARIABLE = "BENCHBOOK_REPORT_STORE"


def share(analysis: Analysis) -> None:
    """The file lies beside the snapshot, in a folder that no one else can write to."""
    for name in catalog.tables():
        analysis.table(name)
    parts = {}
    for name, value in vars(analysis).items():
        # What cannot be handed over is worked out again where it is needed.
        with contextlib.suppress(pickle.PicklingError, TypeError, AttributeError):
            parts[name] = pickle.dumps(value)
    analysis.store_path.with_suffix(".pickle").write_bytes(pickle.dumps(parts))


def load_ipython_extension(_shell: object) -> None:
    snapshot = Path(os.environ.pop(STORE_VARIABLE)).resolve()

    @cache
    def shared() -> dict[str, Any]:
        parts = pickle.loads(snapshot.with_suffix(".pickle").read_bytes())
        return {name: pickle.loads(part) for name, part in parts.items()}

    @wraps(study.open)
    def open_with_shared(*arguments: Any, **options: Any) -> study.Study:
        opened = study.open(*arguments, **options)
        workspace = study.workspace_of(opened)
        if workspace.store_path == snapshot and not workspace.overrides:
            vars(workspace.analysis).update(shared())
        return opened

    benchbook.open = open_with_shared
