"""The bundled notebooks, whose tagged cells are the sections of `study.show`."""

import json
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parents[1]


def bundled_folder() -> Path:
    installed = _PACKAGE / "notebooks"
    return installed if installed.is_dir() else _PACKAGE.parents[1] / "notebooks"


def run_section(name: str, results: Any) -> None:
    """Runs the cells that are tagged `show.<name>`, with this as their study."""
    variables = {"results": results}
    for path in sorted(bundled_folder().glob("*.ipynb")):
        for cell in json.loads(path.read_text("utf-8"))["cells"]:
            if f"show.{name}" in cell["metadata"].get("tags", ()):
                exec(compile("".join(cell["source"]), path.name, "exec"), variables)
