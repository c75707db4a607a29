"""Prints the seconds that each table takes in an open study, at first and when asked again."""

import json
import sys
import time

import benchbook
from benchbook.schema import catalog

if __name__ == "__main__":
    seconds = {}
    for name in catalog.tables():
        # Opened afresh, so that no table profits from the work of another.
        study = benchbook.open(sys.argv[1], db=sys.argv[2])
        times = [time.perf_counter()]
        for _ in range(2):
            study.table(name)
            times.append(time.perf_counter())
        seconds[name] = (times[1] - times[0], times[2] - times[1])
    print(json.dumps(seconds))
