import pydoc
import re
import shutil

import duckdb
import pandas as pd
import pytest

import benchbook
from benchbook.config import Manifest
from benchbook.schema import catalog
from builders import iostat, log, make_study, noisy, only, write_files

HOSTILE = "x'); DROP TABLE files; --<b>"
FILES = {
    "study.yml": """
        title: Two engines
        warmup: 10
        labels: {instance: c5.large}
        runs: [{match: "{engine}/t*.log"}]
        compare: {by: engine, baseline: a}""",
    **{
        f"{engine}/t{threads}.{suffix}": text
        for engine, tps in (("a", 100), (HOSTILE, 150))
        for threads in (1, 4)
        for suffix, text in (
            ("log", log(noisy(tps * threads), threads)),
            ("io", iostat([900] * 100)),
        )
    },
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("study"), FILES)


@pytest.mark.parametrize("name", catalog.tables())
def test_tables_have_the_catalogs_columns_and_types(study, name):
    spec, table = catalog.tables()[name], study.table(name)
    assert list(table.columns) == [*(study.labels if spec.labelled else ()), *spec.columns]
    assert [str(table[each].dtype) for each in spec.columns] == [
        catalog.column(each).dtype for each in spec.columns
    ]


def test_filters(study):
    assert len(study.runs(engine=HOSTILE, threads=["1", 4])) == 2
    assert study.comparison(verdict="no such").empty
    with pytest.raises(benchbook.BenchbookError, match="no row has engine=A"):
        study.runs(engine="A")
    with pytest.raises(benchbook.BenchbookError, match="Did you mean 'engine'"):
        study.runs(engin="a")


@pytest.mark.parametrize("label", ["source", "kind"])
def test_a_label_named_like_another_tables_column_is_filtered_as_a_label(tmp_path, label):
    study = make_study(tmp_path, {f"{label}={side}/t.log": log([100] * 9) for side in ("ab", "cd")})
    assert len(study.saturation(**{label: "ab"})) == 1
    with pytest.raises(benchbook.BenchbookError, match=f"no row has {label}=abb.*'ab'"):
        study.saturation(**{label: "abb"})
    assert study.files(kind="vmstat").empty


def test_a_column_gives_way_to_a_label_of_its_name(tmp_path):
    study = make_study(tmp_path, {"t.log": log([100] * 9)}, labels={"In_Window": "mine"})
    samples = study.intervals()
    assert set(samples.In_Window) == {"mine"}
    assert samples.benchbook_in_window.all()


def test_changing_a_table_does_not_change_the_next(study):
    table = study.saturation()
    table.loc[0, "tps"] = -1
    assert study.saturation().tps[0] > 0


def test_sql_sees_samples_and_analysis_tables_and_changes_nothing(study, tmp_path):
    assert only(study.sql("SELECT count(*) AS n FROM intervals")).n == 400
    assert (
        only(study.sql("SELECT max(tps) AS tps FROM saturation")).tps
        == study.saturation().tps.max()
    )
    for query in ("DELETE FROM intervals", f"COPY files TO '{tmp_path}/out.csv'"):
        with pytest.raises(benchbook.BenchbookError):
            study.sql(query)


def test_a_store_sent_alone_gives_the_same_tables(study, tmp_path):
    alone = benchbook.open(shutil.copy(study.db, tmp_path / "sent.duckdb"))
    assert alone.title == "Two engines"
    for name in catalog.tables():
        pd.testing.assert_frame_equal(alone.table(name), study.table(name))


def test_plain_duckdb_finds_the_resolved_runs(study):
    with duckdb.connect(study.db, read_only=True) as con:
        rows = con.execute("""
            SELECT avg(intervals.tps), any_value(resolved_runs.tps)
            FROM resolved_runs JOIN run_labels USING (run_id)
            JOIN intervals USING (file_id, execution)
            WHERE value = 'a' AND t_s > window_start_s GROUP BY run_id
        """).fetchall()
    assert len(rows) == 2
    assert all(mean == pytest.approx(tps) for mean, tps in rows)


def test_overrides_write_nothing(tmp_path):
    db = make_study(tmp_path, FILES).db
    before = db.stat()
    assert set(make_study(tmp_path, {}, warmup=50).runs().window_start_s) == {50}
    assert make_study(tmp_path, {}, ignore=["**/*.io"]).amplification().write_kib_s.isna().all()
    assert (db.stat().st_mtime_ns, db.stat().st_ino) == (before.st_mtime_ns, before.st_ino)


def test_an_open_study_sees_what_another_process_ingests(tmp_path, cli):
    study = make_study(tmp_path, {"t1": log([100] * 9, 1)})
    assert len(study.runs()) == 1
    folder = write_files(tmp_path / "study", {"t2": log([150] * 9, 2)})
    assert cli("ingest", folder, "--db", study.db).returncode == 0
    assert len(study.runs()) == 2
    write_files(folder, {"t4": log([170] * 9, 4)})
    assert len(study.refresh().runs()) == 3


def test_a_study_may_be_one_log_an_archive_or_a_file_of_settings(tmp_path):
    folder = write_files(
        tmp_path / "raw", {"t1.log": log([100] * 9, 1), "t2.log": log([150] * 9, 2)}
    )
    elsewhere = write_files(tmp_path / "notes", {"mine.yml": "root: ../raw"}) / "mine.yml"
    archive = shutil.make_archive(tmp_path / "packed", "gztar", folder)
    assert [
        len(benchbook.open(each).runs()) for each in (folder / "t1.log", elsewhere, archive)
    ] == [1, 2, 2]


def test_read_needs_no_study_and_warns_of_what_it_lost(tmp_path):
    path = write_files(tmp_path, {"io": iostat([100, 200, 300])[:-12]}) / "io"
    with pytest.warns(UserWarning, match="io: line"):
        frame = benchbook.read(path)
    assert frame[["since_boot", "device", "write_kib_s"]].dropna().to_numpy().tolist() == [
        [True, "sda", 777777],
        [False, "sda", 100],
        [False, "sda", 200],
    ]


def test_help_gives_a_tables_formula_and_columns():
    text = pydoc.render_doc(benchbook.Study.cost)
    assert "cost_month / (tps / 1000)" in text
    assert re.search(r"on_frontier +Whether nothing", text)


def test_the_keys_of_study_yml_are_listed_with_value_and_meaning(tmp_path):
    settings = make_study(tmp_path, {"a.log": log([100] * 5)}, warmup=2).settings()
    assert list(settings.index) == list(Manifest.model_fields)
    assert settings.value[["warmup", "until", "prices"]].tolist() == [2, None, "aws-us-east-1"]
    assert settings.meaning.str.len().gt(10).all()
