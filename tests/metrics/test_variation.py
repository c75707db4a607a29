import numpy as np
import pandas as pd
import pytest

from builders import log, make_study, noisy, only

NOISY = np.round(noisy(1000, 200, noise=0.1), 2)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    files = {
        "study.yml": "warmup: 0\nruns: [{match: '{case}-{repeat}'}]",
        "noisy-1": log(NOISY),
        "stalling-1": log(([100] * 18 + [9, 0]) * 4 + [100, 11, 0], every=2),
        "dipping-1": log(
            [x for low in (5, 30, 30, 5, 30, 5, 30, 30, 30, 5) for x in (*[100] * 15, low)]
        ),
        "dead-1": log([100] * 5 + [0] * 15),
        "pooled-1": log([990] * 100, histogram={1: 99000}),
        "pooled-2": log([10] * 100, histogram={1: 400, 1000: 600}),
    }
    return make_study(tmp_path_factory.mktemp("variation"), files)


def test_quantiles_are_linear_and_the_deviation_is_the_samples(study):
    row = only(study.jitter(case="noisy"))
    p1, p5, p50, p95 = np.percentile(NOISY, [1, 5, 50, 95])
    assert (row.tps_p1, row.tps_p50, row.tps_jitter) == pytest.approx((p1, p50, (p95 - p5) / p50))
    assert row.tps_cv == pytest.approx(NOISY.std(ddof=1) / NOISY.mean())
    assert (row.stalls, row.stall_s) == (0, 0)
    assert pd.isna(row.stall_period_s)


def test_the_period_is_that_of_the_dips_and_not_of_the_deepest(study):
    row = only(study.jitter(case="dipping"))
    assert (row.stalls, row.stall_period_s) == (4, 16)


def test_stalls_are_unbroken_stretches_in_seconds(study):
    row = only(study.jitter(case="stalling"))
    assert (row.stalls, row.stall_s, row.longest_stall_s, row.stall_period_s) == (5, 18, 4, 40)
    assert list(study.table("stalls", case="stalling").stall_start_s) == [36, 76, 116, 156, 164]


def test_an_interval_without_events_has_no_latency_and_is_always_a_stall(study):
    row = only(study.jitter(case="dead"))
    assert (row.tps_p50, row.stall_s, row.latency_p50_ms) == (0, 15, 20)


def test_histograms_pool_into_any_percentile(study):
    table = study.percentiles([95, 99.4, 99.5])
    assert table[["repeats", "percentile", "latency_percentile_ms"]].to_numpy().tolist() == [
        [2, 95, 1],
        [2, 99.4, 1],
        [2, 99.5, 1000],
    ]
