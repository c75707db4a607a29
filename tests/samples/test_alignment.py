"""Each run writes exactly 20 KiB per transaction, so any other result is a misplaced collector."""

import json
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from builders import NOON, dstat, iostat, log, make_study, noisy, only, vmstat

TPS = noisy(100, 120, noise=0.3)
WRITTEN = [20 * tps for tps in TPS]
BEFORE = noisy(9000, 25, noise=0.05, seed=5)
IDLE = noisy(30, 200, noise=0.2, seed=6)
LATER = NOON + timedelta(seconds=200)


def export(written, began=NOON):
    stamps = [round(began.timestamp() + n) * 1000 for n in range(len(written) + 1)]
    metric = {"__name__": "node_disk_written_bytes_total", "node_name": "db1", "device": "sda"}
    return (
        json.dumps(
            {"metric": metric, "values": [0, *np.cumsum(written) * 1024], "timestamps": stamps}
        )
        + "\n"
    )


def watched(*seconds):
    """OSWatcher's vmstat, started at these seconds after noon."""
    times = (NOON + timedelta(seconds=each) for each in seconds)
    return "".join(f"zzz ***{time:%a %b %d %T UTC %Y}\n{vmstat([2000] * 2)}" for time in times)


def dated(second, written):
    """A vmstat below a line of `date`."""
    return f"{NOON + timedelta(seconds=second):%a %b %d %T UTC %Y}\n{vmstat(written)}"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    two_runs = [*WRITTEN, *[9000] * 80, *WRITTEN]
    early = NOON - timedelta(seconds=25)
    cases = {
        "plain": {"r": log(TPS), "io": iostat(WRITTEN)},
        "leading": {"r": log(TPS), "io": iostat(BEFORE + WRITTEN + BEFORE[:5])},
        "unrelated": {"r": log([100] * 120), "io": iostat(BEFORE + [2000] * 120)},
        "slower": {
            "r": log(TPS),
            "vm": vmstat(BEFORE[:3] + list(np.reshape(WRITTEN, (-1, 5)).mean(axis=1))),
        },
        "idling": {"r": log([100] * 120), "io": iostat(IDLE[:30] + [2000] * 120 + IDLE)},
        "dawdling": {
            "r": log([100] * 120, rows=False),
            "ds": dstat(["512B"] * 30 + ["2000k"] * 24 + ["512B"] * 200),
        },
        "parallel": {
            "a": log(TPS, began=NOON),
            "b": log(TPS, 8, began=NOON),
            "io": iostat(WRITTEN, began=NOON),
        },
        "halved": {"r": log(TPS), "io": iostat(WRITTEN[:60])},
        "clocked": {
            "r": log([100] * 120, began=NOON),
            "io": iostat(BEFORE + [2000] * 120 + BEFORE, began=early),
        },
        "spanning": {
            "r": log(TPS, began=NOON) + log(TPS, 8, began=LATER),
            "io": iostat(two_runs, began=NOON),
        },
        "appended": {"r": log(TPS) + log(TPS, 8), "io": iostat(WRITTEN) + iostat(WRITTEN)},
        "exported": {
            "a": log(TPS, began=NOON),
            "b": log(TPS, 8, began=LATER),
            "m": export(two_runs),
        },
        "lent": {
            "r": log(TPS),
            "io": iostat(WRITTEN, began=NOON),
            "m": export(BEFORE * 4 + WRITTEN + BEFORE, NOON - timedelta(seconds=100)),
        },
        "unclocked": {"a": log(TPS), "b": log(TPS, 8), "m": export(two_runs)},
        "stale": {"r": log(TPS, began=NOON), "io": iostat(WRITTEN, began=NOON - timedelta(days=3))},
        "watched": {"r": log([100] * 120, began=NOON), "vm": watched(*range(-90, 300, 30))},
        "watched-both": {
            "a": log([100] * 120, began=NOON),
            "b": log([100] * 120, 8, began=LATER),
            "vm": watched(-100, 60, 160, 260),
        },
        "looped": {"r": log([100] * 120), "vm": watched(0, 30, 60, 90)},
        "outlasting": {"r": log([100] * 120), "vm": watched(0, 300, 600)},
        "restarted": {"r": log([100] * 120), "io": iostat([2000]) * 120},
        "straddling": {
            "r": log([100] * 120, began=NOON),
            "io": iostat([2000 * 5 / 30] + [2000] * 4, began=early, every=30),
        },
        "dated": {
            "a": log([100] * 120, began=NOON),
            "b": log([100] * 120, 8, began=LATER),
            "vm": dated(-20, [9000] * 4 + [2000] * 24 + [9000] * 16 + [2000] * 24),
        },
        "dated-only": {"r": log([100] * 120), "vm": dated(0, [2000] * 2) + dated(60, [2000] * 2)},
        "stalked": {
            "r": log([100] * 120),
            "2026_03_14_13_00_30-vmstat": vmstat([2000] * 30),
            "2026_03_14_13_00_30-vmstat-overall": vmstat([5]),
        },
    }
    files = {f"{case}/{name}": text for case, each in cases.items() for name, text in each.items()}
    files["study.yml"] = """
        warmup: 0
        timezone: Europe/Berlin
        runs:
          - {match: "stalked/r", labels: {case: stalked, start: "2026-03-14T12:00:00Z"}}
          - {match: "dated/*", labels: {case: dated}, collector_interval: 5}
          - {match: "{case}/*"}"""
    return make_study(tmp_path_factory.mktemp("alignment"), files)


@pytest.mark.parametrize(
    ("case", "placed_by", "lead_s", "interval_s"),
    [
        ("plain", "length", [0], 1),
        ("leading", "correlation", [25], 1),
        ("unrelated", "assumption", [25], 1),
        ("slower", "correlation", [15], 5),
        ("idling", "activity", [30], 1),
        ("dawdling", "activity", [150], 5),
        ("clocked", "wall clock", [25], 1),
        ("spanning", "wall clock", [0, 200], 1),
        ("appended", "length", [0, 0], 1),
        ("exported", "wall clock", [0, 200], 1),
        ("straddling", "wall clock", [25], 30),
        ("dated", "wall clock", [20, 220], 5),
        ("stalked", "wall clock", [-30], 1),
        ("watched-both", "wall clock", [-60, -60], 1),
    ],
)
def test_placing(study, case, placed_by, lead_s, interval_s):
    collectors = study.table("collectors", case=case)
    assert set(collectors.placed_by) == {placed_by}
    assert list(collectors.collector_lead_s) == lead_s
    assert set(collectors.collector_interval_s) == {interval_s}
    assert list(study.amplification(case=case).write_kib_per_txn) == pytest.approx(
        [20] * len(lead_s), rel=1e-3
    )


@pytest.mark.parametrize(
    ("case", "placed_by"), [("watched", "wall clock"), ("looped", "assumption")]
)
def test_a_loop_s_captures_follow_each_other(study, case, placed_by):
    assert set(study.table("collectors", case=case).placed_by) == {placed_by}
    assert only(study.amplification(case=case)).write_kib_per_txn == 20
    assert only(study.runs(case=case)).collector_coverage == pytest.approx(8 / 120)


def test_captures_outside_the_runs_are_no_fault(study):
    findings = study.findings()
    codes = set(findings[findings.about.str.startswith("watched")].code)
    assert not codes & {"collector-unused", "collector-unplaced", "collector-doubled"}


def test_a_collector_that_ends_early_is_not_stretched(study):
    run = only(study.runs(case="halved"))
    assert (run.collector_coverage, run.window_end_s) == (0.5, 120)
    assert only(study.amplification(case="halved")).write_kib_s == pytest.approx(
        np.mean(WRITTEN[:60])
    )


def test_a_collector_beside_two_clients_serves_their_sum(study):
    assert only(study.amplification(case="parallel")).write_kib_per_txn == pytest.approx(10, 1e-3)


def test_a_stamped_collector_lends_the_run_its_clock(study):
    exported = only(study.table("collectors", case="lent", collector="pmm"))
    assert (exported.placed_by, exported.collector_lead_s) == ("wall clock", 100)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("unclocked", "has no wall clock"),
        ("stale", "it began at 2026-03-11"),
        ("outlasting", "3 captures span 602 s, and the run has no wall clock"),
        ("dated-only", "set `collector_interval`"),
        ("restarted", "iostat was started 120 times"),
    ],
)
def test_what_cannot_be_placed_is_not_guessed(study, case, words):
    assert pd.isna(study.amplification(case=case).write_kib_s).all()
    findings = study.findings(code="collector-unplaced")
    assert words in only(findings[findings.about.str.startswith(case)]).message


@pytest.mark.parametrize("case", ["leading", "exported"])
def test_samples_come_on_sysbenchs_clock(study, case):
    samples = study.resources(case=case, threads=4).merge(study.intervals(case=case, threads=4))
    assert len(samples) == 120
    assert list(samples.write_kib_s / samples.tps) == pytest.approx([20] * 120, rel=1e-3)


def test_a_count_that_fits_and_the_other_runs_outweigh_a_burst(tmp_path):
    """At 120 s, five busy reports would be just as long as the run."""
    flushed = [2000] * 115 + [9000] * 5
    files = {f"{n}.log": log([100] * 120, n, every=5) for n in (1, 2, 4, 8)}
    files |= {f"{n}.iostat": iostat([2000] * 120) for n in (1, 2)}
    files |= {"4.iostat": iostat(flushed), "8.iostat": iostat(flushed[-70:])}
    collectors = make_study(tmp_path, files).table("collectors")
    assert set(collectors.collector_interval_s) == {5}
    assert set(collectors.collector_lead_s) == {0}


def test_captures_that_show_their_interval_settle_the_others(tmp_path):
    following = iostat(IDLE[:100] + list(np.reshape(WRITTEN, (-1, 2)).mean(axis=1)))
    files = {f"{n}.log": log(TPS, n) for n in (1, 2, 4)}
    files |= {"1.iostat": following, "2.iostat": following, "4.iostat": iostat([2000] * 170)}
    assert list(make_study(tmp_path, files).table("collectors").collector_interval_s) == [2] * 3


@pytest.mark.parametrize(
    ("other", "kib"),
    [
        ({"1.vmstat": vmstat([81920] * 20)}, 81920),
        ({"1.vmstat": vmstat([9800] * 20)}, np.nan),
        ({"2.log": log([100] * 20, 2), "2.dstat": dstat(["512B"] * 20)}, 81920),
        ({"2.log": log([100] * 20, 2), "2.dstat": dstat(["512b"] * 20)}, np.nan),
    ],
)
def test_rates_that_may_be_bits_are_checked_against_other_files(tmp_path, other, kib):
    files = {"1.log": log([100] * 20, 1), "1.dstat": dstat(["80M"] * 20)} | other
    row = only(make_study(tmp_path, files, io_source="dstat").amplification(threads=1))
    assert row.write_kib_s == pytest.approx(kib, nan_ok=True)
