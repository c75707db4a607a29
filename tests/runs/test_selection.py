import pytest

from benchbook import BenchbookError
from builders import FAILED_LOG, log, make_study, only

THREE_RUNS = log([100] * 10) + FAILED_LOG + log([200] * 10) + log([300] * 10)


def test_the_first_rule_labels_a_log(tmp_path):
    files = {
        "study.yml": """
            labels: {site: here, engine: any}
            runs:
              - {match: "old/**", exclude: the disk filled up}
              - {match: "{engine}/sz{gb:int}.txt", labels: {volume: "gp2-{gb}"}}
              - {match: "**", labels: {engine: other}}""",
        "rocks/sz20.txt": log([100] * 10),
        "rocks/sz3.txt": log([100] * 10),
        "rocks/szx.txt": log([100] * 10),
        "old/sz5.txt": log([100] * 10),
    }
    runs = make_study(tmp_path, files).runs().astype(object).fillna("")
    assert runs[["site", "engine", "gb", "volume"]].to_numpy().tolist() == [
        ["here", "rocks", 3, "gp2-3"],
        ["here", "rocks", 20, "gp2-20"],
        ["here", "other", "", ""],
    ]


def test_each_labels_the_runs_in_order_and_passes_over_failed_attempts(tmp_path):
    runs = make_study(
        tmp_path, {"r": THREE_RUNS}, runs=[{"match": "r", "each": {"n": [10, 5, 3]}}]
    ).runs()
    assert list(runs.status) == ["complete", "failed", "complete", "complete"]
    assert list(runs.n) == [10, 5, 5, 3]


@pytest.mark.parametrize(("take", "tps"), [("first", 100), (2, 200), ("last", 300)])
def test_take(tmp_path, take, tps):
    assert (
        only(
            make_study(tmp_path, {"r": THREE_RUNS}, runs=[{"match": "r", "take": take}]).runs()
        ).tps
        == tps
    )


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"match": "r4", "each": {"n": [1, 2]}}, "r4: .* lists 2 values, but the file holds 3"),
        ({"match": "r4", "take": 4}, "r4: .* takes run 4, but the file holds 3"),
        ({"match": "x/*"}, "no sysbench log matches.*such as r4"),
        ({"match": "r{tps}"}, "'tps' has the name of a column"),
        ({"match": "r4", "labels": {"threads": 8}}, "gives it threads 8, but the log says 4"),
        ({"match": "r4", "labels": {"start": "noon"}}, "'noon' is not a date and time"),
    ],
)
def test_a_rule_that_does_not_fit_is_refused(tmp_path, rule, words):
    with pytest.raises(BenchbookError, match=words):
        make_study(tmp_path, {"r4": THREE_RUNS}, runs=[rule]).runs()


def test_a_pattern_may_match_the_threads_that_the_log_states(tmp_path):
    study = make_study(tmp_path, {"t4": log([100] * 10)}, runs=[{"match": "t{threads:int}"}])
    assert (study.labels, only(study.runs()).threads) == ([], 4)


def test_an_incomplete_run_counts_only_where_no_complete_one_does(tmp_path):
    files = {
        "a1": log([100] * 10),
        "a2": log([500] * 5, summary=False),
        "b1": log([300] * 5, summary=False),
        "b2": FAILED_LOG,
    }
    study = make_study(tmp_path, files, runs=[{"match": "{side}{repeat:int}"}])
    assert study.saturation()[["tps", "repeats"]].to_numpy().tolist() == [[100, 1], [300, 1]]


def test_different_work_is_never_pooled_nor_a_baseline(tmp_path):
    files = {"r": log([900] * 10, 1, writes=0) + log([100] * 10, 1) + log([300] * 10, 4)}
    table = make_study(tmp_path, files).saturation()
    assert table[["work", "tps", "speedup"]].to_numpy().tolist() == [
        ["14 reads and 0 writes", 900, 1],
        ["14 reads and 4 writes", 100, 1],
        ["14 reads and 4 writes", 300, 3],
    ]


def test_built_in_tests_are_labelled_by_the_options_that_differ(tmp_path, examples):
    text = (examples / "fileio-direct" / "threads1.sysbench").read_text()
    other = text.replace("Block size 16KiB", "Block size 4KiB").replace("2026-12-25", "2026-12-26")
    table = make_study(tmp_path, {"r": text + other}).saturation()
    assert list(table.block_size) == ["4KiB", "16KiB"]


def test_work_without_counts_is_told_apart_by_its_test_and_options(tmp_path):
    def fileio(mode, iops):
        return (
            "sysbench 1.1.0 (using bundled LuaJIT 2.1.0-beta3)\n\n"
            "Running the test with following options:\nNumber of threads: 4\n\n"
            f"Block size 16KiB\nDoing {mode} test\nThreads started!\n\nThroughput:\n"
            "         read:  IOPS=0.00 0.00 MiB/s (0.00 MB/s)\n"
            f"         write: IOPS={iops}.00 {iops / 64:.2f} MiB/s ({iops / 61:.2f} MB/s)\n"
            "         fsync: IOPS=0.00\n\n"
        )

    modes = [("sequential rewrite", 9000), ("random write", 1000), ("random write", 1100)]
    study = make_study(tmp_path, {"r": "".join(fileio(*each) for each in modes)})
    assert sorted(study.saturation().tps) == [1050, 9000]


def test_a_run_without_counts_stays_with_the_repeats_that_have_them(tmp_path):
    study = make_study(tmp_path, {"r1": log([100] * 10, 1), "r2": log([1] * 10, 1)})
    assert list(study.saturation().repeats) == [2]
