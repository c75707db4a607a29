import csv
import json
import os
import subprocess
import sys

import pytest

from builders import FAILED_LOG, log, vmstat, write_files

SWEEP = {
    f"engine-{e}/t{n}.log": log([tps * n] * 9, n)
    for e, tps in (("a", 100), ("b", 80))
    for n in (1, 2)
}


@pytest.fixture
def folder(tmp_path):
    return write_files(tmp_path / "results", SWEEP)


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "benchbook", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"pandas", "duckdb", "pyarrow", "numpy"}


def test_ingest_parses_only_what_changed(cli, folder):
    first = cli("ingest", folder)
    assert first.stderr == "Parsed 4 files (0.0 MB). Files: 4 read.\n"
    assert f"{os.sep}processed{os.sep}results-" in first.stdout
    assert cli("ingest", folder).stderr.startswith("Nothing changed.")
    write_files(folder, {"engine-a/t4.log": log([400] * 9, 4)[:700]})
    assert "engine-a/t4.log: line" in (third := cli("ingest", folder).stderr)
    assert "Parsed 1 files" in third


def test_table_prints_each_format(cli, folder):
    rows = list(
        csv.DictReader(cli("table", "saturation", folder, "--format", "csv").stdout.splitlines())
    )
    assert [(r["engine"], r["tps"], r["is_knee"], r["disk_queue"]) for r in rows[:2]] == [
        ("a", "100", "false", ""),
        ("a", "200", "true", ""),
    ]
    done = cli(
        "table", "runs", folder, "--format", "json", "--where", "engine=b", "--set", "until=5"
    )
    assert [(row["tps"], row["window_end_s"]) for row in json.loads(done.stdout)] == [
        (80, 5),
        (160, 5),
    ]
    assert (
        cli("sql", folder, "SELECT max(tps) AS top FROM intervals", "--format", "md").stdout
        == "| top |\n| ---: |\n| 200 |\n"
    )
    done = cli("table", "cost", folder)
    assert (done.returncode, done.stdout.count("\n")) == (0, 1)
    assert "Give runs the label `instance`" in done.stderr


def test_read(cli, tmp_path):
    done = cli("read", write_files(tmp_path, {"v": vmstat([5])}) / "v", "--format", "csv")
    assert [
        (r["since_boot"], r["write_kib_s"]) for r in csv.DictReader(done.stdout.splitlines())
    ] == [("true", "777777"), ("false", "5")]
    assert done.stderr == ""


@pytest.mark.parametrize(
    ("files", "arguments", "words"),
    [
        ({}, ["ingest", "result"], "result: there is no such folder or file"),
        ({"s/notes.txt": "hello"}, ["ingest", "s"], "s: "),
        (
            {"s/study.yml": "title: x\nrun: []"},
            ["ingest", "s"],
            "study.yml, line 2: `run` is not a known key. Did you mean 'runs'?",
        ),
        ({"s/study.yml": "prices: aws-us-east1"}, ["ingest", "s"], "Did you mean 'aws-us-east-1'?"),
        ({"r": log([1] * 9)}, ["table", "jiter", "r"], "Did you mean 'jitter'?"),
        ({"r": log([1] * 9)}, ["sql", "r", "SELEC 1"], "the query failed"),
        ({"notes.txt": "hello"}, ["read", "notes.txt"], "notes.txt: it is empty, or in no format"),
    ],
)
def test_bad_input_is_one_line_and_exit_2(cli, files, arguments, words):
    write_files(".", files)
    done = cli(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


def test_init_drafts_settings_and_never_overwrites_them(cli, folder):
    done = cli("init", folder)
    assert done.stdout.split()[:4] == ["engine", "threads", "status", "tps"]
    assert "{engine}" in (folder / "study.yml").read_text()
    assert cli("init", folder).returncode == 2


def test_check_fails_on_a_regression_and_on_an_error(cli, folder):
    compare = ["--set", "compare={by: engine, baseline: a}"]
    done = cli("check", folder, *compare)
    assert done.returncode == 1
    assert "| engine=b, threads=1 | tps | 100 | 80 | -20.0% | single run |" in done.stdout
    assert cli("check", folder, *compare, "--metric", "tps", "--min-change", "0.25").returncode == 0
    done = cli("check", folder, *compare, "--where", "threads=1")
    assert "threads=" not in done.stdout
    assert "engine=b got worse" in done.stdout
    done = cli("check", folder)
    assert (done.returncode, "too little evidence" in done.stdout) == (0, True)
    assert cli("check", folder, "--strict").returncode == 1
    write_files(folder, {"engine-a/t4.log": FAILED_LOG})
    done = cli("check", folder)
    assert (done.returncode, "`run-failed`" in done.stdout) == (1, True)
