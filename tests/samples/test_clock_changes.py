"""Stamps in Berlin's time, with none of their own zone, on the nights when the clocks change."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from builders import iostat, log, make_study, only, vmstat

SPRING = datetime(2026, 3, 29, 1, tzinfo=UTC)
AUTUMN = datetime(2026, 10, 25, 1, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
STEPPING = [2000] * 30 + [10000] * 30
# From 70 minutes before the change: 02:10 to 02:40 writes 2000 at first, and 10000 an hour later.
TWICE = [0] * 20 + [2000] * 30 + [0] * 30 + [10000] * 30 + [0] * 30


def local(moment):
    return f"{moment.astimezone(ZoneInfo('Europe/Berlin')):%F %T}"


def run(began, minutes=30, threads=4):
    return log([1000] * minutes, threads, every=60, began=began)


def local_iostat(written, began):
    text = iostat(written, began=began, every=60)
    return re.sub(r"\S+T\S+\+0000", lambda stamp: local(datetime.fromisoformat(stamp[0])), text)


def csv(column, values, began, arranged=list):
    rows = (f"{local(began + n * MINUTE)},{value}\n" for n, value in enumerate(values, 1))
    return f"time,{column}\n" + "".join(arranged(list(rows)))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    early = AUTUMN - 70 * MINUTE
    both = {"a": run(early + 20 * MINUTE), "b": run(early + 80 * MINUTE, threads=8)}
    across = {
        name: {
            "r": run(change - 30 * MINUTE if clocked else None, 60),
            "io": local_iostat(STEPPING, change - 30 * MINUTE),
        }
        for name, change, clocked in (
            ("spring", SPRING, True),
            ("autumn", AUTUMN, True),
            ("unclocked", SPRING, False),
        )
    }
    cases = across | {
        "shared": both | {"io": local_iostat(TWICE, early)},
        "exported": both | {"m.csv": csv("write_kib_s", TWICE, early)},
        "newest-first": both | {"m.csv": csv("write_kib_s", TWICE, early, reversed)},
        "sorted": both | {"m.csv": csv("write_kib_s", TWICE, early, sorted)},
        "within": {"r": both["b"], "io": local_iostat([2000] * 30, early + 80 * MINUTE)},
        "stalked": {
            "r": run(SPRING - 30 * MINUTE, 60),
            "2026_03_29_03_10_00-vmstat": vmstat([2000] * 30),
        },
        "unclear": {"r": run(None), "m.csv": csv("write_kib_s", TWICE, early)},
    }
    files = {f"{case}/{name}": text for case, each in cases.items() for name, text in each.items()}
    dipping = [1000] * 60 + [500] * 40 + [700] * 30 + [1000] * 100
    files["load/q.csv"] = csv("qps", dipping, SPRING - 120 * MINUTE)
    files["study.yml"] = """
        warmup: 0
        timezone: Europe/Berlin
        runs:
          - {match: unclear/r, labels: {case: unclear, start: "2026-10-25 02:10:00"}}
          - {match: "{case}/*"}
        events:
          - {name: a, start: 2026-03-29 01:00:00, end: 2026-03-29 01:40:00, throughput: qps}
          - {name: b, start: 2026-03-29 02:30:00, throughput: qps}"""
    return make_study(tmp_path_factory.mktemp("clock-changes"), files)


@pytest.mark.parametrize(
    ("case", "kib"),
    [
        *((case, [6]) for case in ("spring", "autumn", "unclocked")),
        *((case, [2, 10]) for case in ("shared", "exported", "newest-first")),
        *((case, [2]) for case in ("within", "stalked")),
    ],
)
def test_an_hour_stays_an_hour(study, case, kib):
    assert list(study.amplification(case=case).write_kib_per_txn) == pytest.approx(kib)


@pytest.mark.parametrize(
    ("case", "code"), [("sorted", "clocks-disagree"), ("unclear", "collector-unplaced")]
)
def test_what_the_order_does_not_settle_is_missing(study, case, code):
    assert study.amplification(case=case).write_kib_s.isna().all()
    findings = study.findings(code=code)
    assert "change of clocks" in only(findings[findings.about.str.startswith(case)]).message


def test_events_last_what_they_lasted(study):
    events = study.events().set_index("event")
    assert (events.duration_s["a"], events.recovery_s["a"]) == (2400, 1800)
    assert pd.isna(events.overhead_pct["b"])
    assert "change of clocks" in events.note["b"]


@pytest.mark.parametrize(("case", "change"), [("spring", SPRING), ("autumn", AUTUMN)])
def test_a_collector_s_timeline_has_no_jump(study, case, change):
    series = study._analysis.timeline.series
    trace = series.trace(series.find(f"write_kib_s {case}/io", "series").Index)
    assert list(trace.end_s) == list(change.timestamp() + 60 * np.arange(-29, 31))
    assert list(trace.value) == STEPPING
