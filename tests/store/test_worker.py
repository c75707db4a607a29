import gzip
import os
import sys

import pytest

from benchbook import BenchbookError, files, store
from benchbook.store import batches, parsing
from benchbook.store.worker import Worker
from packing import tar_of, write
from store_driver import contents, ingest, rows, vmstat


@pytest.fixture
def shared(monkeypatch):
    """Leaves all files but one to the worker."""
    parse = batches.parse
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(parsing, "WORKER_DELAY_S", 0)
    monkeypatch.setattr(batches, "parse", lambda files, *rest: parse([next(files)], *rest))


def test_a_worker_gives_the_same_store(db, root, fresh, request):
    encrypted = b"Salted__" + bytes(range(40))
    packed = gzip.compress(tar_of([("x", vmstat(2)), ("x", vmstat(1)), ("y", vmstat(1))]))
    write(root, {"big": vmstat(100), "dump.enc": encrypted, "p.tgz": packed})
    settings = {"ignore": ["**/y"], "password": lambda: "wrong"}
    expected = fresh(**settings)
    request.getfixturevalue("shared")
    assert ingest(db, root, **settings).parsed_files == 6
    assert contents(db) == expected
    assert rows(db, "SELECT count(DISTINCT file_id) FROM files") == [(6,)]
    assert rows(db, "SELECT path FROM files WHERE reason LIKE '%does not open%'") == [("dump.enc",)]


def test_a_workers_death_is_not_taken_for_the_end(root):
    worker = Worker()

    def walked():
        worker.kill()
        yield from files.walk(root)

    with pytest.raises(BenchbookError, match=r"a\.vmstat: the process that was parsing it died"):
        list(worker.parse(walked(), store.Intake(root), range(1, 9)))


def test_a_worker_that_cannot_start_takes_no_file(root, monkeypatch, program):
    monkeypatch.setattr(sys, "executable", program("false"))
    found = iter(files.walk(root))
    assert list(Worker().parse(found, store.Intake(root), range(1, 9))) == []
    assert len(list(found)) == 2
