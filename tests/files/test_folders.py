import os

import pytest

from benchbook import BenchbookError, files
from benchbook.files import limits
from packing import write


def reasons(root, ignore=()):
    return {file.path: file.unread and file.unread.reason for file in files.walk(root, ignore)}


def test_lists_files_in_order_of_path(tmp_path):
    write(tmp_path, {"b/2": b"", "a": b"", "b/1": b"", "c/d/e": b""})
    assert list(reasons(tmp_path)) == ["a", "b/1", "b/2", "c/d/e"]


def test_a_single_file_goes_by_its_name(tmp_path):
    write(tmp_path, {"x.log": b"text"})
    assert reasons(tmp_path / "x.log", ["*.log"]) == {"x.log": None}


def test_passes_over_clutter_and_marked_folders(tmp_path):
    clutter = [
        ".git/config",
        ".ipynb_checkpoints/a-checkpoint.log",
        "__MACOSX/._a.log",
        "._a.log",
        "env/pyvenv.cfg",
        "env/lib/a.log",
        "old.duckdb",
        "old.duckdb.wal",
        "old.duckdb.damaged-1",
        "site/.benchbook",
        "site/tables/runs.csv",
        ".benchbook",
    ]
    write(tmp_path, dict.fromkeys([*clutter, "a.log", ".hidden.log"], b"x"))
    assert list(reasons(tmp_path)) == [".hidden.log", "a.log"]


def test_ignored_files_are_listed_with_their_pattern(tmp_path):
    write(tmp_path, {"a.log": b"", "old/deep/b.log": b"", "c.bak": b""})
    assert reasons(tmp_path, ["old", "*.bak"]) == {
        "a.log": None,
        "c.bak": "matches '*.bak' under `ignore`",
        "old/deep/b.log": "matches 'old' under `ignore`",
    }


def test_odd_names_become_valid_text(tmp_path):
    write(tmp_path, {os.fsdecode(b"caf\xe9/a.log"): b"1", "it's\n{é} *.log": b"2"})
    found = {entry.path: entry.stream.read() for entry in files.entries(tmp_path)}
    assert found == {"caf\\xe9/a.log": b"1", "it's\n{é} *.log": b"2"}


def test_no_folder_is_entered_twice_or_left_upwards(tmp_path):
    root = write(tmp_path / "study", {"run3/a.log": b""})
    write(tmp_path, {"other/b.log": b"", "shared/c.log": b""})
    (root / "latest").symlink_to("run3")
    (root / "run3/loop").symlink_to(root)
    (root / "up").symlink_to("..")
    (root / "outside").symlink_to("../shared")
    assert reasons(root) == {
        "latest": "leads to run3, so it is not followed",
        "outside/c.log": None,
        "run3/a.log": None,
        "run3/loop": "leads to the study's folder, so it is not followed",
        "up": "leads to a folder above the study, so it is not followed",
    }


def test_a_link_leads_into_an_ignored_folder(tmp_path):
    write(tmp_path, {"raw/17/a.log": b""})
    (tmp_path / "innodb").symlink_to("raw/17")
    assert reasons(tmp_path, ["raw"])["innodb/a.log"] is None


def test_special_files_and_broken_links_are_listed_unopened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "to_pipe").symlink_to("pipe")
    (tmp_path / "broken").symlink_to("gone")
    (tmp_path / "self").symlink_to("self")
    found = {entry.path: (entry.failed, entry.stream) for entry in files.entries(tmp_path)}
    assert found == {
        "broken": (True, None),
        "pipe": (False, None),
        "self": (True, None),
        "to_pipe": (False, None),
    }
    with pytest.raises(BenchbookError, match="neither a file nor a folder"):
        files.walk(tmp_path / "pipe")


def test_fingerprint_sees_an_edit_that_keeps_size_and_mtime(tmp_path):
    log = write(tmp_path, {"a.log": b"100"}) / "a.log"
    before, status = files.walk(tmp_path), log.stat()
    (write(tmp_path, {"new": b"200"}) / "new").replace(log)
    os.utime(log, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert files.walk(tmp_path)[0].fingerprint != before[0].fingerprint


def test_refuses_a_missing_root_and_too_many_files(tmp_path, monkeypatch):
    with pytest.raises(BenchbookError, match="gone: no such file or directory"):
        files.walk(tmp_path / "gone")
    monkeypatch.setattr(limits, "MAX_FILES", 2)
    with pytest.raises(BenchbookError, match="more than 2 files"):
        files.walk(write(tmp_path, dict.fromkeys("abc", b"")))
