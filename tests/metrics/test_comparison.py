import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchbook import BenchbookError
from builders import NOON, iostat, log, make_study, noisy, only

STALLING = ([1300] * 9 + [0]) * 10
OLD, NEW = [1000, 1010, 990], [1100, 1140, 1090]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    cases = {
        "repeats": ([[x] * 20 for x in OLD], [[x] * 20 for x in NEW]),
        "slight": ([[1000] * 20, [1001] * 20, [999] * 20], [[1030] * 20, [1031] * 20, [1029] * 20]),
        "scattered": ([[x] * 20 for x in (800, 1200)], [[x] * 20 for x in (1000, 1400)]),
        "single": ([noisy(1000)], [noisy(900, seed=2)]),
        "alike": ([noisy(1000)], [noisy(1030, seed=2)]),
        "unsteady": ([noisy(1000)], [list(np.linspace(200, 600, 100))]),
        "wavering": ([noisy(1000)], [list(np.linspace(700, 1100, 100))]),
        "stalling": ([noisy(1000)], [STALLING]),
    }
    files = {
        f"{case}/{side}-{version}-{repeat}": log(tps)
        for case, sides in cases.items()
        for (side, version), runs in zip((("old", "1.0"), ("new", "2.0")), sides, strict=True)
        for repeat, tps in enumerate(runs)
    }
    files |= {
        "bare/old-1.0-1": log([1000] * 9, rows=False),
        "bare/new-2.0-1": log([1060] * 9, rows=False, rank=99),
        "lopsided/new-2.0-1": log([900] * 9, rows=False),
        **{f"lopsided/old-1.0-{x}": log([x] * 9, rows=False) for x in (700, 1000, 1300)},
        "killed/old-1.0-1": log(noisy(1000)),
        "killed/new-2.0-1": log(noisy(1000, 30), summary=False),
        "coarser/old-1.0-1": log(noisy(1000)),
        "coarser/new-2.0-1": log(noisy(1000, 20), every=5),
        "lonely/old-1.0-1": log([1000] * 9, 8),
        "lonely/new-2.0-1": log([1000] * 9, 16),
        "study.yml": """
            warmup: 0
            runs: [{match: "{case}/{side}-{version}-{repeat}"}]
            compare: {by: side, baseline: old}""",
    }
    return make_study(tmp_path_factory.mktemp("comparison"), files)


def test_repeats_give_a_welch_interval_on_logarithms(study):
    row = only(study.comparison(case="repeats", metric="tps"))
    low, high = stats.ttest_ind(np.log(NEW), np.log(OLD), equal_var=False).confidence_interval()
    assert (row.ratio, row.change_pct) == pytest.approx((1.11, 11))
    assert (row.ratio_low, row.ratio_high) == pytest.approx(np.exp([low, high]), rel=1e-3)


@pytest.mark.parametrize(
    ("case", "evidence", "verdict"),
    [
        ("repeats", "repeats", "better"),
        ("slight", "repeats", "better"),
        ("scattered", "repeats", "inconclusive"),
        ("single", "single run", "worse"),
        ("alike", "single run", "same"),
        ("unsteady", "single run", "worse"),
        ("wavering", "single run", "inconclusive"),
        ("bare", "single run", "better"),
        ("lopsided", "single run", "inconclusive"),
    ],
)
def test_verdicts(study, case, evidence, verdict):
    for metric in ("tps", "latency_avg_ms"):
        row = only(study.comparison(case=case, metric=metric))
        assert (row.evidence, row.verdict) == (evidence, verdict)


def test_faster_but_stalling_is_a_trade_off(study):
    row = only(study.table("verdicts", case="stalling"))
    assert (row.verdict, row.better_in, row.worse_in) == (
        "trade-off",
        "tps, latency_avg_ms",
        "tps_p1, stall_s",
    )
    assert pd.isna(only(study.comparison(case="stalling", metric="stall_s")).ratio)


def test_different_ranks_intervals_and_threads_are_not_compared(study):
    assert list(study.comparison(case="bare").metric) == ["tps", "latency_avg_ms"]
    assert not {"tps_p1", "stall_s"} & set(study.comparison(case="coarser").metric)
    assert "lonely" not in set(study.comparison().case)
    new, old = study.findings(code="no-partner").message
    assert "nearest has threads=8" in new
    assert "No other value of side" in old


def test_a_run_that_was_cut_off_early_clears_nothing(study):
    assert set(study.comparison(case="killed").verdict) == {"inconclusive"}


def test_where_the_winner_changes(tmp_path):
    rates = {"a": [100, 200, 300, 400], "b": [250, 250, 295, 250]}
    files = {
        f"{side}{gb}": log([tps] * 9)
        for side in rates
        for gb, tps in zip((5, 10, 20, 40), rates[side], strict=True)
    }
    study = make_study(
        tmp_path, files, runs=[{"match": "{side}{gb:int}"}], compare={"by": "side", "baseline": "a"}
    )
    table = study.table("crossovers", metric="tps")
    assert table[["side_ahead", "along_from", "along_to", "clear_from"]].to_numpy().tolist() == [
        ["b", "5", "10", "5"],
        ["a", "20", "40", "40"],
    ]


def test_a_run_that_did_not_finish_loses_and_has_no_ratio(tmp_path):
    files = {"t.csv": "tool,elapsed\nold,10m\nnew,>3600\nquick,5m\nflaky,1m\nflaky,>3600\n"}
    measurements = {"file": "t.csv", "values": {"elapsed": "lower"}}
    study = make_study(
        tmp_path, files, measurements=measurements, compare={"by": "tool", "baseline": "old"}
    )
    table = study.comparison().set_index("tool")
    assert table.verdict.to_dict() == {"flaky": "worse", "new": "worse", "quick": "better"}
    assert table.ratio.dropna().to_dict() == {"quick": 0.5}


def test_an_unfinished_result_counts_for_no_more_than_is_known(tmp_path):
    table = """side,threads,latency_avg_ms,skew
        old,1,100,-5
        old,1,100,-5.2
        old,2,100,
        old,4,100,
        new,1,50,1
        new,2,>3600,
        new,4,10,
        new,4,>110,
    """
    measurements = {"file": "t.csv", "values": {"latency_avg_ms": "lower", "skew": "lower"}}
    settings = {"measurements": measurements, "compare": {"by": "side", "baseline": "old"}}
    study = make_study(tmp_path, {"t.csv": table}, **settings)
    latency = study.comparison(metric="latency_avg_ms")
    assert list(latency.verdict) == ["better", "worse", "inconclusive"]
    assert list(latency.ratio.fillna(-1)) == [0.5, -1, -1]
    assert list(study.table("crossovers", metric="latency_avg_ms").side_ahead) == ["new", "old"]
    assert only(study.table("measurements", side="new", threads=4)).value_exceeds == 60
    skew = only(study.table("measurements", side="old", metric="skew"))
    assert skew.value_low < skew.value < skew.value_high < 0


def test_writes_that_were_hardly_watched_decide_nothing(tmp_path):
    files = {
        "old/r": log(noisy(100)),
        "old/io": iostat(noisy(2000), began=NOON),
        "new/r": log(noisy(100, seed=2), began=NOON),
        "new/io": iostat(noisy(200, 30), began=NOON),
    }
    settings = {"runs": [{"match": "{side}/r"}], "compare": {"by": "side", "baseline": "old"}}
    row = only(make_study(tmp_path, files, **settings).comparison(metric="write_kib_per_txn"))
    assert (row.ratio, row.verdict) == (pytest.approx(0.1, rel=0.05), "inconclusive")


@pytest.mark.parametrize(
    ("compare", "words"),
    [
        ({"by": "sid", "baseline": "old"}, "Did you mean 'side'"),
        ({"by": "side", "baseline": "olde"}, "Did you mean 'old'"),
        ({"by": "side", "baseline": "old", "metrics": ["tpss"]}, "Did you mean 'tps'"),
    ],
)
def test_unknown_names_get_the_nearest(tmp_path, compare, words):
    files = {"old": log([1] * 9), "new": log([2] * 9)}
    with pytest.raises(BenchbookError, match=words):
        make_study(tmp_path, files, runs=[{"match": "{side}"}], compare=compare).comparison()


def variables(**settings):
    common = {
        "autocommit": "ON",
        "max_connections": 151,
        "sql_mode": "",
        "version": "8.4.0",
        "innodb_io_capacity": 200,
    }
    return "Variable_name\tValue\n" + "".join(
        f"{k}\t{v}\n" for k, v in sorted((common | settings).items())
    )


def test_what_differs_leaves_out_noise_and_marks_what_is_only_declared(tmp_path):
    files = {
        "a/t/r": log([100] * 9),
        "a/t/io": iostat([10] * 9),
        "a/vars": variables(sync_binlog=1, hostname="x", server_id=1, lwm="10.000000"),
        "a/my.cnf": "[mysqld]\nsync_binlog=1\n",
        "b/t/r": log([100] * 9),
        "b/t/io": iostat([10] * 9, kernel="6.9.0"),
        "b/vars": variables(sync_binlog=0, hostname="y", server_id=2, lwm=10),
        "c/t/r": log([100] * 9),
        "c/my.cnf": "[mysqld]\nsync-binlog=1\nreport_password=hunter2\n",
    }
    study = make_study(
        tmp_path, files, runs=[{"match": "{side}/t/r"}], compare={"by": "side", "baseline": "a"}
    )
    table = study.table("differences")[
        ["side", "setting", "setting_value", "baseline_setting_value", "origin"]
    ]
    assert table.to_numpy().tolist() == [
        ["b", "kernel", "6.9.0", "6.8.0", "banner"],
        ["b", "sync_binlog", "0", "1", "variables"],
    ]
    assert "only my.cnf" in study._analysis.differences.basis_in_words[1]


@pytest.fixture(scope="module")
def unasked(tmp_path_factory):
    """Three versions of four tests, with no `compare`."""
    sagging = np.linspace(1030, 970, 200)
    tps = {
        "5.7/oltp_insert": [100] * 20,
        "8.0/oltp_insert": [50] * 20,
        "8.4/oltp_insert": [48] * 20,
        "5.7/oltp_delete": [100] * 20,
        "8.0/oltp_delete": [100] * 20,
        "8.4/oltp_delete": [200] * 20,
        "5.7/oltp_read_only": sagging,
        "8.0/oltp_read_only": [*[300] * 120, *(1.01 * sagging[120:])],
        "5.7/oltp_point_select": [1000] * 40,
        "8.4/oltp_point_select": np.repeat([6000, 5500, 5000, 4500, 4000], 8),
    }
    files = {name: log(each) for name, each in tps.items()}
    folder = tmp_path_factory.mktemp("unasked")
    return make_study(folder, files, runs=[{"match": "{version}/{test}"}])


def test_choices_are_compared_unasked_but_conditions_are_not(unasked):
    table = unasked.comparison(metric="tps")
    assert set(zip(table.compare_by, table.compare_baseline, strict=True)) == {("version", "5.7")}
    assert len(table) == 6
    assert unasked.findings(code="no-partner").empty


def test_a_pair_is_compared_over_the_seconds_that_it_shares(unasked):
    row = only(unasked.comparison(test="oltp_read_only", metric="tps"))
    assert row.window_start_s >= 120
    assert row.ratio == pytest.approx(1.01, abs=1e-3)


def test_unsteadiness_vetoes_only_what_it_could_overturn(unasked):
    row = only(unasked.comparison(test="oltp_point_select", metric="tps"))
    assert not only(unasked.runs(test="oltp_point_select", version=8.4)).steady
    assert (row.verdict, row.ratio_assured) == ("better", pytest.approx(4))


def test_overall_names_the_ends_and_the_version_that_brought_them(unasked):
    tests = ["oltp_insert", "oltp_delete"]
    row = only(unasked.table("overall", version=8.4, metric="tps", test=tests))
    assert (row.pairs, row.pairs_better, row.pairs_worse) == (2, 1, 1)
    assert (row.ratio, row.ratio_min, row.ratio_max) == pytest.approx((0.96**0.5, 0.48, 2))
    assert (row.worst_pair, float(row.worst_changed_at)) == ("test=oltp_insert", 8)
    assert (row.best_pair, float(row.best_changed_at)) == ("test=oltp_delete", 8.4)
    assert "geometric mean" in {trace.name for trace in unasked.plot.overall().data}


def test_the_ranking_starts_anew_under_each_condition(unasked):
    winners = unasked.table("ranking", place=1).set_index("test").version
    assert [float(winners[test]) for test in ("oltp_insert", "oltp_delete")] == [5.7, 8.4]


def test_queries_are_compared_where_they_are_asked_for(tmp_path):
    files = {"old": log([100] * 9, reads=6), "new": log([100] * 9, reads=16)}
    compare = {"by": "side", "baseline": "old", "metrics": ["qps"]}
    study = make_study(tmp_path, files, runs=[{"match": "{side}"}], compare=compare)
    assert (only(study.comparison()).metric, only(study.table("overall")).ratio) == ("qps", 2)


def test_a_side_named_none_is_not_one_without_the_label(tmp_path):
    table = {"r.csv": "compression,tps\nnone,100\nlz4,90\n-,7\n"}
    study = make_study(tmp_path, table, compare={"by": "compression", "baseline": "none"})
    assert list(study.comparison().ratio) == [0.9]


def test_a_side_with_far_worse_bad_intervals_does_not_win_on_the_tail(tmp_path):
    spiky = log([1000] * 100, tail_ms=15).replace("%): 15.00", "%): 900.00", 3)
    files = {"old": log([1000] * 100, tail_ms=30), "new": spiky}
    study = make_study(tmp_path, files, warmup=0, runs=[{"match": "{side}"}])
    row = only(study.comparison(metric="latency_percentile_ms"))
    assert (row.side, row.ratio, row.verdict) == ("new", 0.5, "inconclusive")
    assert row.doubt == "in the worst intervals it is 900 ms against 30 ms"


def test_one_factor_at_a_time_and_labels_that_follow_leave_nothing_alone(tmp_path):
    table = "pool,pool_name,log,tps\n1,s,a,100\n2,m,a,150\n4,l,a,200\n1,s,b,110\n1,s,c,120\n"
    compare = [{"by": "pool", "baseline": 1}, {"by": "log", "baseline": "a"}]
    study = make_study(tmp_path, {"t.csv": table}, measurements={"file": "t.csv"}, compare=compare)
    assert list(study.comparison().ratio) == [1.5, 2, 1.1, 1.2]
    assert study.findings(code="no-partner").empty
