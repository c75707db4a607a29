import pytest

from benchbook.errors import BenchbookError
from builders import iostat, log, make_study, only


def conditions(study):
    return study._analysis.configurations.conditions


def test_conditions_come_from_names_values_and_work(tmp_path):
    files = {
        f"{engine}/{place}/tables{tables}/{mix}.log": log([100] * 5, writes=writes)
        for engine in ("innodb", "myrocks")
        for place in ("local", "remote")
        for tables in (1, 8)
        for mix, writes in (("light", 1), ("heavy", 9))
    }
    rules = [{"match": "{engine}/{place}/tables{tables}/{kind}.log"}]
    assert conditions(make_study(tmp_path, files, runs=rules)) == ["place", "tables", "kind"]
    compared = make_study(tmp_path, files, runs=rules, compare={"by": "tables", "baseline": 1})
    assert conditions(compared) == ["place", "kind"]
    assert conditions(make_study(tmp_path, files, runs=rules, conditions="engine")) == ["engine"]
    assert conditions(make_study(tmp_path, files, runs=rules, conditions=[])) == []
    with pytest.raises(BenchbookError, match="'engin', which is no label"):
        conditions(make_study(tmp_path, files, runs=rules, conditions="engin"))


def test_one_odd_test_or_a_misleading_name_makes_no_condition(tmp_path):
    files = {
        f"{build}/{disk}/{test}": log([100] * 5, writes=9 if (build, test) == ("new", "a") else 4)
        for build in ("old", "new")
        for disk in ("ssd", "hdd")
        for test in "abcde"
    }
    study = make_study(tmp_path, files, runs=[{"match": "{build}/{data}/{test}"}])
    assert conditions(study) == ["test"]


def test_runs_that_where_leaves_out_keep_their_collectors_and_raise_nothing(tmp_path):
    files = {
        "innodb.log": log([100] * 30, summary=False),
        "io/a.txt": iostat([9000] * 30),
        "myrocks.log": log([200] * 30),
        "io/b.txt": iostat([400] * 30),
    }
    rules = [
        {"match": "innodb.log", "labels": {"engine": "innodb"}, "collectors": "io/a.txt"},
        {"match": "myrocks.log", "labels": {"engine": "myrocks"}, "collectors": "io/b.txt"},
    ]
    study = make_study(tmp_path, files, runs=rules, where={"engine": "myrocks", "threads": [4]})
    assert only(study.runs()).run_id == 2
    assert only(study.amplification()).write_kib_per_txn == pytest.approx(2)
    assert "innodb" not in study.findings().to_csv()
    with pytest.raises(BenchbookError, match="engine=rocks, which no run has"):
        make_study(tmp_path, files, runs=rules, where={"engine": "rocks"}).runs()
