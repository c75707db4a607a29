import gzip
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from benchbook.store import parallel, parsing
from packing import tar_of, write
from store_driver import contents, ingest, rows, vmstat


@pytest.fixture
def parsed_here(monkeypatch):
    """Has a worker help from the start, and lists the files that it did not take."""
    parse, paths = parsing.parse, []
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    monkeypatch.setattr(parallel, "WORKER_DELAY_S", 0)
    monkeypatch.setattr(
        parsing,
        "parse",
        lambda files, *rest: parse((paths.append(f.path) or f for f in files), *rest),
    )
    return paths


def test_a_worker_gives_the_same_store(db, root, fresh, request):
    encrypted = b"Salted__" + bytes(range(250)) * 20
    packed = tar_of([("x", vmstat(2)), ("x", vmstat(1)), ("y", vmstat(1))])
    write(root, {"big": vmstat(1000), "dump.enc": encrypted, "p.tar": packed})
    write(root, {"c.gz": gzip.compress(vmstat(3))})
    settings = {"ignore": ["**/y"], "password": lambda: "wrong"}
    expected = fresh(**settings)
    here = request.getfixturevalue("parsed_here")
    assert ingest(db, root, **settings).parsed_files == 7
    assert contents(db) == expected
    assert rows(db, "SELECT count(DISTINCT file_id) FROM files") == [(7,)]
    # The worker hands back what needs the password.
    assert "p.tar" not in here
    assert here[-1] == "dump.enc"


def test_the_files_of_a_worker_that_dies_are_not_lost(db, root, fresh, request, monkeypatch):
    write(root, {"c": b""})
    expected = fresh()
    here = request.getfixturevalue("parsed_here")
    monkeypatch.setattr(parallel, "_parse_to_file", lambda *_: os._exit(1))
    ingest(db, root)
    assert contents(db) == expected
    assert len(here) == 3


@pytest.mark.parametrize(("seconds_a_file", "is_shared"), [(0.1, False), (1, True)])
def test_a_worker_starts_only_if_the_rest_outlasts_its_start(
    db, root, parsed_here, monkeypatch, seconds_a_file, is_shared
):
    write(root, {f"{n}.txt": vmstat(2) for n in range(16)})
    clock = SimpleNamespace(monotonic=lambda: seconds_a_file * len(parsed_here))
    monkeypatch.setattr(parallel, "time", clock)
    monkeypatch.setattr(parallel, "WORKER_DELAY_S", 0.7)
    parsed_files = ingest(db, root).parsed_files
    assert (len(parsed_here) < parsed_files) == is_shared


def test_a_worker_reads_the_examples_as_this_process_does(db, root, fresh, request):
    shutil.copytree(Path(__file__).parents[2] / "data" / "raw", root, dirs_exist_ok=True)
    expected = fresh()
    here = request.getfixturevalue("parsed_here")
    parsed_files = ingest(db, root).parsed_files
    assert len(here) < parsed_files
    assert contents(db) == expected
