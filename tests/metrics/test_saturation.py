import numpy as np
import pandas as pd
import pytest

from benchbook.stats import usl
from builders import iostat, log, make_study, only


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    files = {
        "study.yml": """
            runs:
              - {match: "paid/t*", labels: {case: paid, volume_iops: 110}}
              - {match: "{case}/t*"}"""
    }

    def add(case, threads, tps, disk=None, **options):
        files[f"{case}/t{threads}.log"] = log(
            [tps] * 20, threads, **{"tail_ms": 10.0 * threads} | options
        )
        if disk is not None:
            files[f"{case}/t{threads}.io"] = iostat([16 * tps] * 20, **disk)

    for threads, tps in {1: 100, 4: 320, 16: 500, 64: 510}.items():
        add("disk", threads, tps, {"queue": threads, "util": 100})
        add("lock", threads, tps, {"queue": 1, "util": 100})
    for threads, tps in {8: 1000, 64: 300}.items():
        files[f"collapse/t{threads}.log"] = log([tps] * 20, threads)
        files[f"collapse/t{threads}.io"] = iostat([8000] * 20, queue=threads / 8)
    add("cpu", 8, 100, {"busy": 95})
    add("steal", 8, 100, {"steal": 30})
    add("paid", 8, 100, {})
    add("late", 2, 100)
    add("late", 8, 200, rank=99)
    add("limited", 1, 50, rate=50)
    add("limited", 8, 50, rate=50)
    for threads in (1, 2, 4, 8, 16, 32):
        add("law", threads, usl.throughput(threads, 0.05, 0.0002, 100))
        add("cliff", threads, 100 * threads if threads < 32 else 200)
    return make_study(tmp_path_factory.mktemp("saturation"), files)


def test_against_the_single_thread(study):
    table = study.saturation(case="disk")
    assert list(table.speedup) == [1, 3.2, 5, 5.1]
    assert list(table.efficiency) == pytest.approx([1, 0.8, 5 / 16, 5.1 / 64])
    assert list(table.saturation) == pytest.approx([1, 1.25, 3.2, 64 / 5.1])
    assert list(table.saturation_pct[:2]) == pytest.approx([0, 25])
    assert list(table.tail_saturation) == [1, 4, 16, 64]
    assert list(table.is_knee) == [False, True, False, False]
    assert table.loc[
        1, ["disk_write_await_ms", "disk_write_saturation", "disk_write_request_kib"]
    ].tolist() == [2, 1, 16]


def test_the_lowest_count_serves_and_other_ranks_are_not_compared(study):
    row = only(study.saturation(case="late", threads=8))
    assert (row.baseline_threads, row.speedup, row.efficiency) == (2, 2, 0.5)
    assert pd.isna(row.tail_saturation)


def test_rate_limited_runs_have_no_knee(study):
    assert not study.saturation(case="limited").is_knee.any()
    assert "limited" not in set(study.scalability().case)


@pytest.mark.parametrize(
    ("case", "limits"),
    [
        ("disk", ["unknown", "unknown", "io", "io"]),
        ("lock", ["unknown"] * 4),
        ("cpu", ["cpu"]),
        ("steal", ["steal"]),
        ("paid", ["io"]),
        ("collapse", ["unknown"] * 2),
    ],
)
def test_limits_rest_on_evidence_and_never_on_util(study, case, limits):
    assert list(study.saturation(case=case).limited_by) == limits


def test_scalability_marks_what_lies_outside_the_tested_range(study):
    row = only(study.scalability(case="law"))
    assert (row.usl_alpha, row.usl_beta, row.usl_gamma) == pytest.approx(
        (0.05, 0.0002, 100), rel=1e-2
    )
    assert row.usl_peak_threads == pytest.approx(np.sqrt(0.95 / 0.0002), rel=1e-2)
    assert row.usl_peak_extrapolated
    assert row.peak_at_edge


@pytest.mark.parametrize(("case", "why"), [("disk", "too few"), ("cliff", "does not describe")])
def test_a_poor_fit_is_hidden_with_the_reason(study, case, why):
    row = only(study.scalability(case=case))
    assert why in row.usl_hidden_because
    assert pd.isna([row.usl_alpha, row.usl_peak_threads]).all()
    assert (row.threads_at_90pct, row.peak_threads) == {"disk": (16, 64), "cliff": (16, 16)}[case]


def test_a_lone_busy_run_is_not_its_own_baseline(study):
    row = only(study.saturation(case="cpu"))
    assert pd.isna([row.baseline_threads, row.speedup, row.efficiency, row.saturation]).all()


def test_the_baseline_can_be_chosen_and_no_other_stands_in_for_it(tmp_path):
    sweeps = {"has": {2: 100, 4: 160, 8: 200}, "lacks": {2: 100, 8: 200}}
    files = {
        f"{case}/t{threads}.log": log([tps] * 20, threads)
        for case, sweep in sweeps.items()
        for threads, tps in sweep.items()
    }
    study = make_study(tmp_path, files, runs=[{"match": "{case}/*"}], baseline_threads=4)
    table = study.saturation(case="has")
    assert list(table.speedup) == pytest.approx([0.625, 1, 1.25])
    assert list(table.saturation) == pytest.approx([0.8, 1, 1.6], rel=1e-3)
    assert study.saturation(case="lacks").saturation.isna().all()
    found = study.findings(code=["baseline-missing", "baseline-not-run"])
    assert list(found.message) == ["`baseline_threads` is 4, but it was run with 2, 8."]
    assert "over that at 4 threads" in study.plot.saturation().layout.title.subtitle.text
