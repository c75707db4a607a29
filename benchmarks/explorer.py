"""Prints the seconds of the explorer's slowest redraw, over every metric and label."""

import sys
import time
from pathlib import Path

from benchbook.figures.explorer import Explorer
from benchbook.workspace import Workspace

if __name__ == "__main__":
    workspace = Workspace(Path(sys.argv[1]), Path(sys.argv[2]), {})
    workspace.ingest()
    explorer = Explorer(workspace.ask)
    seconds = []
    for menu in (explorer.metric, *explorer.labels.values()):
        for index in reversed(range(len(menu.options))):
            started = time.perf_counter()
            menu.index = index
            seconds.append(time.perf_counter() - started)
    print(max(seconds))
