"""Prints the seconds of the explorer's slowest redraw, over every metric and label."""

import sys
import time

import benchbook
from benchbook.figures.explorer import Explorer
from benchbook.study import workspace_of

if __name__ == "__main__":
    explorer = Explorer(workspace_of(benchbook.open(sys.argv[1], db=sys.argv[2])).ask)
    seconds = []
    for menu in (explorer.metric, *explorer.labels.values()):
        for index in reversed(range(len(menu.options))):
            started = time.perf_counter()
            menu.index = index
            seconds.append(time.perf_counter() - started)
    print(max(seconds))
