import csv
import hashlib
import json
import shutil

import fastparquet
import frictionless
import pandas as pd
import pytest

import benchbook
from benchbook.errors import BenchbookError
from benchbook.files import MARKER
from benchbook.publish.package import assembly, export_package
from benchbook.schema import catalog
from benchbook.text_formats import plain_rows

FORMULA = "=HYPERLINK(\"x\"), 'a'"


@pytest.fixture(scope="module")
def study(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "My Study"
    folder.mkdir()
    for file in (examples / "fileio-direct").glob("threads[12].*"):
        shutil.copy(file, folder / f"@{file.name}")
    (folder / "size.csv").write_text(
        "time,-size\n2026-03-14T17:00:00.250Z,0.1\n2026-03-14T17:00:01Z,\n"
    )
    labels = {"note": FORMULA, "+odd": "-5", "size_ms": "3", "hourly_cost": "1.5"}
    (folder / "study.yml").write_text(json.dumps({"labels": labels}))
    return benchbook.open(folder, db=folder.parent / "store.duckdb", warmup=7)


@pytest.fixture(scope="module")
def exported(study, tmp_path_factory):
    return export(study, tmp_path_factory.mktemp("it's here"))


def export(study, out):
    return export_package(study._analysis, out)[0].parent


def descriptor(folder):
    return json.loads((folder / "datapackage.json").read_text())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def parquet(path):
    with path.open("rb") as file:
        return fastparquet.ParquetFile(file).to_pandas()


def text_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_frictionless_finds_it_valid(exported):
    report = frictionless.validate(str(exported / "datapackage.json"))
    assert report.flatten(["taskNumber", "message"]) == []
    files = {path for path in exported.glob("[ts]*/*") if path.name != MARKER}
    assert {exported / task.place for task in report.tasks} == files


def test_a_reader_of_the_first_standard_finds_the_tables_and_their_times(exported):
    tables = [each for each in descriptor(exported)["resources"] if each["format"] == "csv"]
    assert {each["profile"] for each in tables} == {"tabular-data-resource"}
    fields = [field for each in tables for field in each["schema"]["fields"]]
    assert {field["format"] for field in fields if field["type"] == "datetime"} == {"any"}


@pytest.mark.parametrize("name", ["intervals.parquet", "intervals.csv"])
def test_a_changed_file_fails_validation(exported, tmp_path, name):
    data = (exported / "samples" / name).read_bytes()
    (tmp_path / "samples").mkdir()
    (tmp_path / "samples" / name).write_bytes(data[:-30] + data[-30:].replace(b"1", b"2") + b"\n")
    (resource,) = (r for r in descriptor(exported)["resources"] if r["path"] == f"samples/{name}")
    (tmp_path / "datapackage.json").write_text(json.dumps({"resources": [resource]}))
    assert ["hash-count"] in frictionless.validate(str(tmp_path / "datapackage.json")).flatten(
        ["type"]
    )


def test_another_reader_gets_every_table_back_exactly(study, exported):
    for name in catalog.tables():
        read, table = parquet(exported / "tables" / f"{name}.parquet"), study.table(name)
        assert list(read.columns) == list(table.columns)
        assert plain_rows(read) == plain_rows(table), name


@pytest.mark.parametrize("name", ["intervals", "reports", "disk_samples", "series_samples"])
def test_samples_are_exact_in_both_formats(study, exported, name):
    stored = study.sql(f"FROM {name}")
    assert len(stored)
    assert plain_rows(parquet(exported / "samples" / f"{name}.parquet")) == plain_rows(stored)
    text = pd.read_csv(
        exported / "samples" / f"{name}.csv",
        parse_dates=["clock"] if "clock" in stored else False,
        engine="pyarrow",
    )
    assert plain_rows(text) == plain_rows(stored)


def test_text_stays_text_in_csv(exported):
    run = text_rows(exported / "tables/runs.csv")[0]
    assert (run["note"], run["'+odd"], run["path"]) == (f"'{FORMULA}", "-5", "'@threads1.sysbench")
    labels = {row["label"]: row["value"] for row in text_rows(exported / "samples/run_labels.csv")}
    assert (labels["note"], labels["'+odd"]) == (f"'{FORMULA}", "-5")
    assert text_rows(exported / "samples/series.csv")[0]["legend"] == "'-size"
    assert FORMULA in set(parquet(exported / "samples/run_labels.parquet").value)


def test_the_samples_windows_follow_the_overrides(exported):
    assert list(parquet(exported / "samples/resolved_runs.parquet").window_start_s) == [7, 7]


def test_fields_and_sources_are_described(study, exported):
    found = descriptor(exported)
    assert found["name"] == "my-study"
    schemas = {r["path"]: r["schema"]["fields"] for r in found["resources"] if "schema" in r}
    assert all(field["description"] for fields in schemas.values() for field in fields)
    runs = {
        field["name"]: (field["type"], field.get("unit")) for field in schemas["tables/runs.csv"]
    }
    assert runs["latency_avg_ms"] == ("number", "ms")
    assert runs["size_ms"] == ("integer", None)
    assert runs["is_used"] == ("boolean", None)
    sources = {source["title"]: source["hash"] for source in found["sources"]}
    for name in ("@threads2.iostat", "study.yml"):
        content = (study._workspace.folder / name).read_bytes()
        assert sources[name] == f"sha256:{hashlib.sha256(content).hexdigest()}"


def test_nothing_internal_is_in_it(exported):
    assert not {"disk_path", "disk_fingerprint"} & set(text_rows(exported / "samples/files.csv")[0])
    assert not [*exported.glob("samples/meta.*"), *exported.glob("samples/documents.*")]


def test_it_replaces_its_own_files_and_keeps_others(study, exported, tmp_path):
    out = shutil.copytree(exported, tmp_path / "out")
    (out / "tables/notes.txt").write_text("mine")
    export(benchbook.open(study.db, warmup=9), out)
    assert (out / "tables/notes.txt").read_text() == "mine"
    assert text_rows(out / "tables/runs.csv")[0]["window_start_s"] == "9"
    assert (out / MARKER).exists()


def test_it_does_not_replace_or_mark_what_is_not_its_own(study, tmp_path):
    (tmp_path / "datapackage.json").write_text("mine")
    with pytest.raises(BenchbookError, match="did not write"):
        export(study, tmp_path)
    assert (tmp_path / "datapackage.json").read_text() == "mine"
    assert not (tmp_path / MARKER).exists()


def test_a_failure_leaves_the_last_package_whole(study, exported, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    out = shutil.copytree(exported, tmp_path / "out")
    before = contents(out)
    monkeypatch.setattr(assembly, "write_samples", fail)
    with pytest.raises(BenchbookError, match="No space left"):
        export(study, out)
    assert contents(out) == before


def test_the_command_exports_a_study_without_runs(cli, tmp_path):
    (tmp_path / "size.csv").write_text("time,size\n1700000000,1\n1700000005,2\n")
    done = cli("export", tmp_path, "--out", tmp_path / "package")
    assert (done.returncode, done.stdout) == (0, f"{tmp_path}/package/datapackage.json\n")
    assert list(benchbook.open(tmp_path).files().path) == ["size.csv"]
    assert len(text_rows(tmp_path / "package/samples/series_samples.csv")) == 2
