"""Synthetic studies for the figures' tests, each ingested once, and ways to look into a chart."""

import atexit
import shutil
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

from benchbook.figures.blocks import Table, Text
from benchbook.figures.rendering import display
from benchbook.figures.subset import StudySubset
from builders import iostat, log, make_study, noisy

THREADS = (1, 2, 4, 8, 16, 32)
TPS = {"Alpha": (100, 200, 380, 600, 700, 650), "Beta": (150, 300, 500, 600, 500, 400)}
KIB = {"Alpha": 10, "Beta": 40}
HOSTILE = "<img src=x onerror=alert(1)> %{y} $x^$ ![](x) &amp;"


def study_of(files, **overrides):
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return make_study(folder, files, **overrides)


@cache
def engines():
    """Beta leads at 1 to 4 threads and Alpha from 16. Beta writes more, and stalls at 32."""
    files = {}
    for engine, levels in TPS.items():
        for threads, level in zip(THREADS, levels, strict=True):
            tps = [level / 2] * 10 + [level * (1.01 if n % 2 else 0.99) for n in range(100)]
            if (engine, threads) == ("Beta", 32):
                tps[50:52] = [0, 0]
            files[f"{engine}/t{threads}.log"] = log(tps, threads)
            files[f"{engine}/t{threads}.iostat"] = iostat([KIB[engine] * x for x in tps], util=95)
    return study_of(
        files,
        warmup=10,
        runs=[
            {"match": "Alpha/*.log", "labels": {"engine": "Alpha", "hourly_cost": 1}},
            {"match": "Beta/*.log", "labels": {"engine": "Beta", "hourly_cost": 2}},
        ],
        compare={"by": "engine", "baseline": "Alpha"},
        target={"tps": 650},
    )


@cache
def single():
    return study_of({"only.log": log(noisy(500))})


def tabulated(header, rows, values=None, **overrides):
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    table = {"file": "results.csv", "values": values or {}}
    return study_of({"results.csv": "\n".join(lines) + "\n"}, measurements=table, **overrides)


@cache
def hostile():
    name = HOSTILE.replace("/", "")
    files = {
        f"{folder}/t{threads}.log": log(noisy(level * threads), threads, summary=threads < 4)
        for folder, level in ((name, 100), ("plain", 150))
        for threads in (1, 2, 4)
    }
    return study_of(
        files,
        title=HOSTILE,
        description=HOSTILE,
        runs=[{"match": "{side_name}/*.log"}],
        labels={"hourly_cost": 1},
        compare={"by": "side_name", "baseline": HOSTILE},
    )


def subset_of(study, **filters):
    return StudySubset(study._analysis, filters)


@contextmanager
def showing():
    """Gives a list that gathers the blocks shown, but for empty figures and tables."""
    blocks = []

    def gather(*shown):
        blocks.extend(b for b in shown if (len(b.frame) if isinstance(b, Table) else b))

    with mock.patch.object(display, "show", gather):
        yield blocks


def section(study, name, **filters):
    with showing() as blocks:
        getattr(study.show, name)(**filters)
    return blocks


def layer(panel, name, kind=None):
    (found,) = [each for each in panel.layers if each.name == name and kind in (None, each.kind)]
    return found


def said(items):
    return [f"{item.lead} {item.text}".strip() for item in items]


def texts(blocks):
    return [block for block in blocks if isinstance(block, Text)]
