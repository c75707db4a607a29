"""What logs, headings and files beside them state: in both directions."""

import pytest

from builders import log, make_study, noisy


def run(heading="", threads=4, tps=100):
    return f"{heading}\n{log([tps] * 5, threads)}"


def command(options, threads=4, script="oltp_read_write"):
    return run(f"$ sysbench {script} --threads={threads} {options} run", threads)


def dated(*folders):
    return {
        f"2026-03-1{day}/{name}": text
        for day, files in enumerate(folders)
        for name, text in ({"r": run()} | files).items()
    }


def headed(*headings):
    return {"r": "".join(map(run, headings))}


DIFFERENT = {
    "script": ({"r": command("", 1, "a.lua") + command("", 4, "b.lua")}, {"test": "a b"}),
    "option": (
        {"r": command("--table-size=500") + command("--rand-seed=2")},
        {"table_size": "500 10000"},
    ),
    "target": ({"r": command("") + command("--mysql-port=6033")}, {"mysql_port": "3306 6033"}),
    "prompt": (
        headed(
            *(f"root@{host}:~# sysbench oltp_insert --threads=4 run" for host in ("x86", "arm"))
        ),
        {"machine": "x86 arm"},
    ),
    "numbered titles": (
        headed("Test 1: stock", "Test 2: no binlog", "After:", "delay 1 ms", "delay 5 ms"),
        {"heading": "stock no binlog After delay 1 ms delay 5 ms"},
    ),
    "known word": (
        dated({"p": "out: /r/nvme/1\npid: 1"}, {"p": "out: /r/hdd/2\npid: 2"}),
        {"out": "nvme hdd"},
    ),
    "announced": (
        {
            "r": "".join(
                run().replace("Threads s", f"Using {n} test tables\nThreads s") for n in "18"
            )
        },
        {"tables": "1 8"},
    ),
    "parameters": (
        dated({"p": "engine: innodb\npool=8\npid=17"}, {"p": "engine: myrocks\npool=9\npid=18"}),
        {"engine": "innodb myrocks"},
    ),
    "cnf": (
        dated({"my.cnf": "[mysqld]\nport=1\n"}, {"my.cnf": "[mysqld]\nport=2\nsync_binlog=0\n"}),
        {"sync_binlog": "default 0"},
    ),
    "heading": (
        headed("== InnoDB, run 1 ==", "", "== MyRocks, run 1 ==", "== InnoDB, run 2 =="),
        {"heading": "InnoDB MyRocks"},
    ),
    "outline": (
        headed("Pool of 8 GB\npass 1", "pass 2", "Pool of 16 GB\npass 1", "pass 2"),
        {"heading": "Pool of 8 GB Pool of 16 GB"},
    ),
    "sweeps": (
        {"r": "".join(run(f"{fs} with {n} threads", n) for fs in ("xfs", "ext4") for n in (1, 4))},
        {"heading": "xfs with ext4 with"},
    ),
    "session": (
        headed("me@db:~$ ls", "mysql> SET GLOBAL sync_binlog = 0;\nQuery OK, 0 rows affected"),
        {"sync_binlog": "default 0"},
    ),
}
THE_SAME = {
    "options": {
        "r": command("--rand-seed=1 --mysql-port=3306 --time=60 --tables=1")
        + command("--rand-seed=2 --time=61 --db-driver=mysql")
    },
    "fresh servers": {
        "r": "".join(f"Run {n}\n{command(f'--mysql-host=10.0.0.{n}')}" for n in "12")
    },
    "dates": headed(
        "Thu Mar  7 23:59:09 UTC 2024",
        "Fri Mar  8 00:09:09 CET 2024",
        "ma 31 mei 2021 1:17:13 CEST",
    ),
    "stamps": headed("[2026-03-14T10:00:00Z] OLTP on xfs", "[2026-03-15T11:30:07Z] OLTP on xfs"),
    "counters": headed("### Test 1 of 3", "Second run", "[3/3] go", "[4/4] go", "Iteration #5"),
    "hosts": headed(
        "Target db1, 10.0.0.7:3306, seed 7, a.eu.example.com",
        "Target db2, 10.0.0.8:3307, seed 8, b.eu.example.com",
    ),
    "results": headed(
        "Best so far 1200 tps, took 60 s\nRows 1200",
        "Best so far 1300 tps, took 70 s\nRows 1237",
        "Best so far 1400 tps, took 80 s\nRows 1311",
    ),
    "chatter": headed("Starting benchmark", "real 1m0.1s\nuser 0m9.1s\nDone. Sleeping 30 seconds"),
    "readings": headed(
        "10:15 up 3 days, 1 user, load average: 0.10, 0.20\nMem: 15896 1200 14000",
        "10:25 up 3 days, 2 users, load average: 7.10, 4.20\nMem: 15896 9600 5000",
    ),
    "hardware": dated(
        {"p": "CPU MHz: 2500.000\nMemFree: 6400 kB"}, {"p": "CPU MHz: 3100.000\nMemFree: 1280 kB"}
    ),
    "prompts": headed("me@db:~$ cd /data", "me@db:/data$ clear"),
    "parameters": dated(
        {"p": "host: a\nstart_time: 10:00\nseed: 1\nout: /r/a\nrows_read: 12345\ntps: 100"},
        {"p": "host: b\nstart_time: 11:00\nseed: 2\nout: /r/b\nrows_read: 12871\ntps: 200"},
    ),
    "load": {"r": run("single core", 1) + run("all cores", 8)},
    "per-thread": {"r": command("--tables=1", 1) + command("--tables=8", 8)},
}


def labels_of(tmp_path, files):
    study = make_study(tmp_path, files)
    names = [name for name in study.labels if name != "repeat"]
    return {name: " ".join(study.runs()[name].astype(str).unique()) for name in names}


@pytest.mark.parametrize("case", DIFFERENT)
def test_a_fact_that_tells_runs_apart_is_a_label(tmp_path, case):
    files, expected = DIFFERENT[case]
    assert labels_of(tmp_path, files) == expected


def test_what_is_incidental_splits_nothing(tmp_path):
    files = {f"{case}/{name}": text for case in THE_SAME for name, text in THE_SAME[case].items()}
    study = make_study(tmp_path, files, runs=[{"match": "{case}/**"}])
    assert study.labels == ["case"], study.runs()[study.labels].to_string()


def test_under_rules_a_fact_adds_only_what_the_labels_do_not_say(tmp_path):
    files = {side: command("--tables=2", script=f"{side}.lua") for side in "ab"}
    rules = [{"match": "{side}"}]
    assert make_study(tmp_path, files, runs=rules).labels == ["side"]
    files["a"] += command("--tables=8", script="a.lua")
    study = make_study(tmp_path, files, runs=rules)
    assert (study.labels, list(study.saturation().tables)) == (["side", "tables"], [2, 8, 2])
    assert make_study(tmp_path, files, runs=rules, labels={"tables": None}).labels == ["side"]


def test_a_heading_gives_the_threads_that_a_filtered_log_lacks(tmp_path):
    text = "".join(
        f"{heading}\n  events per second: {rate}.00\n  total number of events: {rate}0\n"
        for heading, rate in [("1 thread\npass 1", 90), ("pass 2", 92), ("4 threads\npass 1", 340)]
    )
    table = make_study(tmp_path, {"cpu": text}).saturation()
    assert (list(table.threads), list(table.tps)) == ([1, 4], [91, 340])


def test_dated_runs_stay_apart_only_where_they_plainly_disagree(tmp_path):
    levels = {"a": (1000, 1020, 400, 410), "b": (500, 510, 560, 450)}
    files = {
        f"{side}/2026-03-1{day}/t{threads}.log": log(noisy(tps * threads, 20), threads)
        for side, own in levels.items()
        for day, tps in enumerate(own)
        for threads in (1, 2)
    }
    study = make_study(tmp_path, files)
    table = study.saturation(threads=1)
    assert list(table.date.fillna("")) == ["2026-03-10", "2026-03-12", ""]
    assert list(table.tps) == pytest.approx([1010, 405, 505], rel=0.01)
    assert {"repeats-parted", "repeats-assumed"} <= set(study.findings().code)
    assert len(make_study(tmp_path, files, labels={"date": None}).saturation(threads=1)) == 2


def test_once_runs_in_a_file_disagree_only_close_ones_are_pooled(tmp_path):
    study = make_study(tmp_path, {"r": "".join(run(tps=tps) for tps in (100, 200, 202, 240))})
    assert list(study.saturation().tps) == [100, 201, 240]


def test_a_bare_number_counts_repeats_only_if_the_runs_agree(tmp_path):
    files = {f"t4_{n}.log": run(tps=100 + n) for n in (1, 2, 3)}
    assert list(make_study(tmp_path, files).saturation().tps) == [102]
    assert len(make_study(tmp_path, files, axis="number").saturation()) == 3
    assert len(make_study(tmp_path, {"t4_3.log": run(tps=110)}).saturation()) == 3


def test_a_second_copy_of_a_name_is_a_repeat_if_it_agrees(tmp_path):
    files = {"t4.log": run(), "t4 (1).log": run(tps=102), "t4 (2).log": run(tps=104)}
    assert list(make_study(tmp_path, files).saturation().tps) == [102]


def test_a_stray_log_without_a_result_harms_no_comparison(tmp_path):
    files = {f"res{n}/sysbench.{t}.res": run("", t, 100 * n) for n in (1, 2) for t in (1, 8)}
    failed = run("", 1).partition("Threads started!")[0] + "FATAL: no such table\n"
    study = make_study(tmp_path, files | {"tests/db/tokudb.res": failed})
    assert (study.labels, len(study.runs())) == (["res", "file"], 5)
    assert list(study.table("comparison", metric="tps").ratio) == [2, 2]


def test_a_tables_dates_tell_repeats_apart_unless_the_study_is_about_them(tmp_path):
    files = {"r.csv": "date,engine,tps\n2026-03-01,a,100\n2026-03-02,a,102\n2026-03-03,b,50\n"}
    study = make_study(tmp_path, files, measurements={"file": "r.csv"})
    assert list(study.table("measurements").value) == [101, 50]
    study = make_study(tmp_path, files, measurements={"file": "r.csv"}, axis="date")
    assert len(study.table("measurements")) == 3


def test_numbered_repeats_stay_pooled_however_they_differ(tmp_path):
    files = {"run1": run(), "run2": run(tps=300), "run3": run("try 1") + run("try 2", tps=900)}
    assert len(make_study(tmp_path, files).saturation()) == 1
