import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchbook import BenchbookError, files, store
from packing import write
from store_driver import ingest, rows


def test_two_folders_of_one_name_have_two_stores(tmp_path):
    first, second = (store.default_path(tmp_path / side / "my results") for side in "ab")
    assert first != second
    assert first.parent == Path.cwd() / "data" / "processed"
    assert first.name.startswith("my_results-")
    assert store.default_path(tmp_path / "a" / "my results" / "study.yml") == first
    assert not first.parent.exists()


def test_the_nearest_processed_folder_above_is_used(tmp_path, monkeypatch):
    write(tmp_path, {"data/processed/.gitkeep": b"", "notebooks/deep/a": b""})
    monkeypatch.chdir(tmp_path / "notebooks" / "deep")
    assert store.default_path(Path()).parent == tmp_path / "data" / "processed"


def test_the_cache_serves_where_the_folder_cannot_be_made(tmp_path, monkeypatch):
    Path("data").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert store.default_path(Path()).parent == tmp_path / "benchbook"


@pytest.mark.parametrize("name", ["why?", os.fsdecode(b"caf\xe9")], ids=["query", "latin-1"])
def test_a_folder_that_duckdb_cannot_write_to_is_avoided(tmp_path, root, monkeypatch, name):
    (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert ingest(store.default_path(Path()), root).changed
    with pytest.raises(BenchbookError, match="another path"):
        ingest(Path("s.duckdb"), root)


def test_a_new_default_folder_is_marked(root, monkeypatch):
    monkeypatch.chdir(root)
    db = store.default_path(root)
    ingest(db, root)
    assert (db.parent / files.MARKER).exists()
    assert not ingest(db, root).changed


def test_a_scratch_copy_is_updated_in_the_stores_stead(db, root):
    assert not store.scratch_copy(db).exists()
    ingest(db, root)
    copy = store.scratch_copy(db)
    assert ingest(copy, root, ignore=["deep"]).parsed_files == 0
    assert (rows(copy, "FROM totals"), rows(db, "FROM totals")) == ([(5,)], [(12,)])


def test_a_scratch_copy_is_removed_at_exit(db, root):
    ingest(db, root)
    code = f"import pathlib, benchbook.store as s; print(s.scratch_copy(pathlib.Path({str(db)!r})))"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.strip().endswith(db.name)
    assert not Path(printed.strip()).parent.exists()
