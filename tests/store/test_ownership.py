"""One study is never read over another's store, and a study that has moved keeps its own."""

import shutil

import duckdb
import pytest

import benchbook
from benchbook import BenchbookError
from builders import log, write_files


def study_at(folder, tps):
    """Every such study has the same names, and the same baseline."""
    files = {"old/t4.log": log([100] * 9), "old/t8.log": log([150] * 9, 8)}
    return write_files(folder, files | {"new/t4.log": log([tps] * 9), "study.yml": "warmup: 0"})


@pytest.fixture(scope="module", params=["named", "format 1"])
def ingest(request):
    def ingested(folder, db):
        benchbook.open(folder, db=db)
        if request.param == "format 1":
            with duckdb.connect(db) as connection:
                connection.execute("DELETE FROM meta WHERE key LIKE 'owner%'")

    return ingested


def test_another_study_is_refused_even_when_the_first_is_gone(tmp_path, db, ingest):
    first, second = study_at(tmp_path / "a/results", 200), study_at(tmp_path / "b/results", 300)
    write_files(first, {"other.yml": "warmup: 1"})
    ingest(first, db)
    before = db.read_bytes()
    for other, overrides in ((second, {}), (second, {"warmup": 1}), (first / "other.yml", {})):
        with pytest.raises(BenchbookError, match="the store of another study, 'results'"):
            benchbook.open(other, db=db, **overrides)
    shutil.rmtree(first)
    with pytest.raises(BenchbookError, match="another study"):
        benchbook.open(second, db=db)
    assert db.read_bytes() == before


def test_a_moved_study_keeps_its_store(tmp_path, db, ingest):
    ingest(study_at(tmp_path / "a/results", 200), db)
    (tmp_path / "a").rename(tmp_path / "b")
    write_files(tmp_path / "b/results", {"new/t4.log": log([250] * 9)})
    ingest(tmp_path / "b/results/study.yml", db)
    # As a move to another disk does it.
    shutil.copytree(tmp_path / "b/results", tmp_path / "renamed")
    shutil.rmtree(tmp_path / "b")
    assert benchbook.open(tmp_path / "renamed", db=db).runs().tps.max() == 250


def test_a_copy_is_another_study_and_an_open_one_never_shows_it(tmp_path, db):
    first = benchbook.open(study_at(tmp_path / "a", 200), db=db)
    copy = shutil.copytree(tmp_path / "a", tmp_path / "b")
    with pytest.raises(BenchbookError, match="another study"):
        benchbook.open(copy, db=db)
    db.unlink()
    benchbook.open(copy, db=db)
    with pytest.raises(BenchbookError, match="another study, 'b'"):
        first.runs()


def test_a_notebook_made_for_one_study_can_be_set_to_another(tmp_path):
    first = benchbook.open(study_at(tmp_path / "a", 200))
    second = benchbook.open(study_at(tmp_path / "b", 300), db=first.db)
    assert (first.runs().tps.max(), second.runs().tps.max()) == (200, 300)
    assert second.db == benchbook.store.default_path(tmp_path / "b")
