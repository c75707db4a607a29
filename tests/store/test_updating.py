import gzip
import hashlib
import shutil
from dataclasses import replace

import duckdb
import pytest

from benchbook import BenchbookError, store
from benchbook.store import building, parsing, planning
from packing import tar_of, write, zip_of
from store_driver import contents, ingest, rows, totals, vmstat

SETTINGS = store.Document("study.yml", "manifest", b"title: one\n")
RESULTS = store.Document("results.csv", "measurements", b"engine,tps\na,1\n")


def snapshot(folder):
    return {path: store.stamp(path) for path in (folder, *folder.rglob("*"))}


def test_first_ingest_accounts_for_every_file(db, root):
    write(
        root, {"empty": b"", "notes.txt": b"hello\n", "x.old": b"?", "study.yml": b"title: one\n"}
    )
    write(root, {"p.zip": zip_of({"c.gz": gzip.compress(vmstat(3))})})
    settings = replace(SETTINGS, location=root / "study.yml")
    update = ingest(db, root, ignore=["*.old"], documents=[settings])
    assert rows(db, "SELECT path, kind, status, reason, lines FROM files ORDER BY path") == [
        ("a.vmstat", "vmstat", "read", None, 7),
        ("deep/b.vmstat", "vmstat", "read", None, 9),
        ("empty", None, "ignored", "empty", None),
        ("notes.txt", None, "ignored", "not in a format that benchbook reads", None),
        ("p.zip/c.gz", "vmstat", "read", None, 5),
        ("study.yml", None, "ignored", "not raw output: it is used as the study's manifest", None),
        ("x.old", None, "ignored", "matches '*.old' under `ignore`", None),
    ]
    assert rows(db, "SELECT size_bytes, sha256 FROM files WHERE path = 'p.zip/c.gz'") == [
        (len(vmstat(3)), hashlib.sha256(vmstat(3)).hexdigest())
    ]
    assert update == store.Update(True, 3, sum(len(vmstat(count)) for count in (5, 7, 3)))
    assert rows(db, "FROM totals") == [(15,)]
    assert store.read_documents(db) == [SETTINGS]
    assert {"format_version": "1", "name": "study"}.items() <= store.read_meta(db).items()
    assert str(root.parent).encode() not in db.read_bytes()


def test_every_table_and_column_has_its_comment(db, root):
    ingest(db, root)
    (root / "a.vmstat").unlink()
    ingest(db, root)
    stored = rows(
        db,
        "SELECT table_name, t.comment, column_name, data_type, c.comment FROM duckdb_tables() t"
        " JOIN duckdb_columns() c USING (table_name, database_name)",
    )
    assert set(stored) == {
        ("totals", "The study's sums", "reports", "BIGINT", "Reports' number"),
        *(
            (table.name, table.description, column.name, column.type, column.description)
            for table in store.TABLES
            for column in table.columns
        ),
    }


def test_nothing_is_written_when_nothing_changed(db, root):
    ingest(db, root)
    before = snapshot(db.parent)
    assert ingest(db, root, derive=None) == store.Update()
    assert snapshot(db.parent) == before


def test_a_store_inside_its_study_does_not_see_itself(root):
    ingest(root / "results.db", root)
    assert not ingest(root / "results.db", root).changed
    assert rows(root / "results.db", "SELECT count(*) FROM files") == [(2,)]


def test_updates_equal_a_fresh_ingest(db, root, fresh):
    ingest(db, root)
    ids = rows(db, "SELECT file_id FROM files")
    write(root, {"a.vmstat": vmstat(5, 3), "c.tar": tar_of({"d": vmstat(2), "e": vmstat(3)})})
    assert ingest(db, root).parsed_files == 3
    assert contents(db) == fresh()
    (root / "deep").rename(root / "moved")
    (root / "a.vmstat").unlink()
    write(root, {"c.tar": tar_of([("d", vmstat(2)), ("d", vmstat(4))])})
    assert ingest(db, root).removed_files == 3
    assert contents(db) == fresh()
    assert rows(db, "FROM totals") == [(11,)]
    assert not set(ids) & set(rows(db, "SELECT file_id FROM files"))


def test_a_growing_log_equals_a_fresh_ingest(db, root, fresh):
    log = vmstat(30)
    for size in (0, 100, 1001, len(log)):
        write(root, {"growing": log[:size]})
        ingest(db, root)
        assert contents(db) == fresh()


def test_a_change_of_ignore_reads_only_what_it_touches(db, root, fresh):
    write(
        root, {"p.zip": zip_of({"x": vmstat(2), "y": vmstat(3)}), "q.zip": zip_of({"z": vmstat(4)})}
    )
    ingest(db, root)
    assert ingest(db, root, ignore=["**/x", "deep"]).parsed_files == 1
    assert contents(db) == fresh(ignore=["**/x", "deep"])
    assert ingest(db, root).parsed_files == 3
    assert contents(db) == fresh()


def test_a_changed_document_only_derives_again(db, root):
    ingest(db, root, documents=[SETTINGS])
    edited = store.Document("study.yml", "manifest", b"title: two\n")
    assert ingest(db, root, documents=[edited, RESULTS], derive=lambda _: []) == store.Update(True)
    assert store.read_documents(db) == [edited, RESULTS]
    assert ("totals",) not in rows(db, "SHOW TABLES")


def test_new_reader_code_reads_all_again_and_keeps_a_users_table(db, root, monkeypatch):
    ingest(db, root)
    ids = rows(db, "SELECT file_id FROM files")
    with duckdb.connect(db) as own:
        own.execute("CREATE TABLE mine AS SELECT 42")
    for module in (planning, building):
        monkeypatch.setattr(module, "parsing_digest", lambda: "other")
    assert ingest(db, root).parsed_files == 2
    assert rows(db, "FROM mine, totals") == [(42, 12)]
    assert not set(ids) & set(rows(db, "SELECT file_id FROM files"))


def test_a_refusal_by_derive_keeps_the_parsed_work(db, root):
    def refuse(connection):
        yield from totals(connection)
        raise BenchbookError("no such label")

    ingest(db, root)
    write(root, {"c": vmstat(1)})
    stamps = set()
    for _ in range(2):
        with pytest.raises(BenchbookError, match="no such label"):
            ingest(db, root, derive=refuse)
        stamps.add(store.stamp(db))
    assert len(stamps) == 1
    assert ("totals",) not in rows(db, "SHOW TABLES")
    assert ingest(db, root) == store.Update(changed=True)
    assert rows(db, "FROM totals") == [(13,)]


def test_nothing_recognised_is_an_error_without_measurements(db, tmp_path):
    root = write(tmp_path / "notes", {"todo.txt": b"buy disks\n"})
    with pytest.raises(BenchbookError, match=r"was found: todo.txt \(not in a format"):
        ingest(db, root)
    assert not db.exists()
    assert ingest(db, root, documents=[RESULTS]).changed


@pytest.mark.parametrize("documents", [[], [RESULTS]])
def test_a_missing_or_empty_root_never_empties_the_store(db, root, documents):
    ingest(db, root, documents=documents)
    before = db.read_bytes()
    shutil.rmtree(root)
    with pytest.raises(BenchbookError, match="no such file"):
        ingest(db, root, documents=documents)
    (root / "lost+found").mkdir(parents=True)
    with pytest.raises(BenchbookError, match="is empty"):
        ingest(db, root, documents=documents)
    assert db.read_bytes() == before


def test_small_batches_give_the_same_store_and_progress_ends_full(db, root, fresh, monkeypatch):
    write(root, {f"many/{number}": vmstat(3, number) for number in range(20)})
    expected, told = fresh(), []
    monkeypatch.setattr(parsing, "BATCH_PIECES", 3)
    ingest(db, root, progress=lambda done, total: told.append((done, total)))
    total = sum(path.stat().st_size for path in root.rglob("*") if path.is_file())
    assert contents(db) == expected
    assert told == sorted(told)
    assert told[-1] == (total, total)


def test_repeated_updates_do_not_bloat_the_store(db, root):
    write(root, {f"big/{number}": vmstat(10_000, number) for number in range(8)})
    ingest(db, root)
    first = db.stat().st_size
    for number in range(6):
        (root / f"big/{number}").touch()
        ingest(db, root)
        assert db.stat().st_size < 1.5 * first
