import pytest

import benchbook
from benchbook.config import Manifest
from benchbook.errors import BenchbookError
from benchbook.metrics.gate.gaps import gaps
from benchbook.sheets.discovery import read_tables, with_results
from builders import log, make_study, write_files


def encoded(files):
    return {name: text.encode() for name, text in files.items()}


def test_only_tables_whose_headings_name_results_are_taken():
    readme = "# Results\n\n|db|tps|\n|--|--|\n|x|1|\n|y|2|\n"
    files = {"hosts.csv": "host,cpus\na,4\n", "README.md": readme, "r.csv": "db,tps\nx,1\n"}
    assert with_results(encoded(files), Manifest(), has_output=False) == ["r.csv"]
    del files["r.csv"]
    assert with_results(encoded(files), Manifest(), has_output=False) == ["README.md"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": "db,tps\nx,1\n", "b.csv": "db;tps\nx;1.234\n"}, "b.csv, line 2: '1.234' could"),
        ({"a.csv": "db,score\nx,1\n"}, "a.csv, line 1: none of the columns.*`benchbook init`"),
    ],
)
def test_a_table_that_was_found_and_cannot_be_used_says_why(files, message):
    with pytest.raises(BenchbookError, match=message):
        with_results(encoded(files), Manifest(), has_output=False)


def test_files_that_would_pass_as_repeats_get_a_label():
    files = {"old.csv": "threads,tps\n8,5\n", "new.csv": "threads,tps\n8,6\n"}
    tables = read_tables(encoded(files), Manifest()).values()
    assert [each.rows[0].labels for each in tables] == [{"file": "old"}, {"file": "new"}]


def test_slips_in_a_table_are_mended_and_told(tmp_path):
    table = (
        "date,engine,tps\n2026-03-01,innodb,1000\n2026-03-02,Inno DB,1002\n"
        "2026-03-03,innodb,FAILED\n2026-03-04,MyRocks,500\n2026-03-05,MyRocks,501\n"
    )
    study = make_study(tmp_path, {"r.csv": table}, compare={"by": "engine", "baseline": "InnoDB"})
    assert study.table("comparison").ratio.tolist() == [0.5]
    told = study.table("findings").set_index("code").message
    assert told["result-missing"] == "No result: 'FAILED' under tps on line 4."
    assert "'Inno DB' is taken as 'InnoDB'" in told["table-assumed"]
    assert len(benchbook.open(tmp_path / "store.duckdb").runs()) == 4


def test_a_side_that_only_failed_fails_the_check(tmp_path):
    table = "db,host,tps\nold,h,100\nnew,h,101\nnext,h,FAILED\nlast,h,\n"
    study = make_study(tmp_path, {"r.csv": table}, compare={"by": "db", "baseline": "old"})
    assert gaps(study._analysis) == [
        "r.csv has 'FAILED' under tps on line 4, only empty cells for last, in place of a result."
    ]
    assert study.labels == ["db", "host_label"]


@pytest.mark.parametrize(
    "table",
    ["threads,tps\n1,101\n2,203\n4,390\n", "threads,Throughput\n1,100\n2,205\n4,390\n"],
    ids=["rounded", "near"],
)
def test_rows_that_were_copied_from_logs_count_once(tmp_path, table):
    files = {f"t{n}.log": log([101.3 * n] * 20, threads=n) for n in (1, 2)}
    files["sum.csv"] = table
    runs = make_study(tmp_path, files, measurements={"file": "sum.csv"}).runs()
    assert sorted(zip(runs.threads, runs.path, strict=True)) == [
        (1, "t1.log"),
        (2, "t2.log"),
        (4, "sum.csv"),
    ]


def test_init_drafts_the_values_of_a_table(tmp_path, cli):
    folder = write_files(tmp_path / "study", {"r.tsv": "GB\tInnoDB\tMyRocks\n5\t849\t4205\n"})
    done = cli("init", folder, "--db", tmp_path / "store.duckdb")
    assert "values: {InnoDB: higher, MyRocks: higher}" in (folder / "study.yml").read_text()
    assert "4205" in done.stdout.replace(",", ""), done.stderr
