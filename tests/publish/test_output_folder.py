import errno
import json
from pathlib import Path

import pytest

from benchbook import BenchbookError
from benchbook.files import MARKER
from benchbook.publish import output_folder
from report_studies import contents


def publish(folder, files):
    with output_folder.publication(folder, None) as site:
        for name, text in files.items():
            site.write(name, text)
        return site.publish()


def visible(folder):
    return {name: text for name, text in contents(folder).items() if MARKER not in name}


def test_a_site_replaces_the_last_and_leaves_the_users_files(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "run.log").write_text("mine")
    publish(tmp_path, {"index.html": "1", "old.html": "1", "data/a.js": "1", "figures/a.svg": "1"})
    publish(tmp_path, {"index.html": "2", "data/b.js": "2"})
    assert visible(tmp_path) == {"index.html": b"2", "data/b.js": b"2", "data/run.log": b"mine"}
    assert not (tmp_path / MARKER).exists()
    assert not (tmp_path / "data" / MARKER).exists()


@pytest.mark.parametrize("name", ["index.html", "cost.html", "data"])
def test_a_users_file_in_the_way_stops_the_build(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(BenchbookError, match=f"{name}: benchbook did not write this"):
        publish(tmp_path, {"index.html": "1", "cost.html": "1", "data/a.js": "1"})
    assert visible(tmp_path) == {name: b"mine"}


def test_edited_files_are_kept(tmp_path):
    publish(tmp_path, {"index.html": "1", "old.html": "1"})
    (tmp_path / "index.html").write_text("edit")
    (tmp_path / "old.html").write_text("edit")
    [notice] = publish(tmp_path, {"index.html": "2"})
    assert "index.edited-1.html" in notice
    expected = {"index.html": b"2", "index.edited-1.html": b"edit", "old.html": b"edit"}
    assert visible(tmp_path) == expected


def test_the_list_of_files_cannot_reach_outside_the_folder(tmp_path):
    site, outside = tmp_path / "site", tmp_path / "outside.txt"
    publish(site, {"index.html": "same"})
    outside.write_text("same")
    (site / "link").symlink_to(tmp_path)
    [path] = site.rglob("files.json")
    record = json.loads(path.read_text())
    names = ("../outside.txt", str(outside), "link/outside.txt")
    record["files"] |= dict.fromkeys(names, record["files"]["index.html"])
    path.write_text(json.dumps(record))
    publish(site, {"index.html": "2"})
    assert outside.read_text() == "same"


@pytest.mark.parametrize("method", ["write_bytes", "write_text"])
def test_a_full_disk_leaves_the_last_site(tmp_path, monkeypatch, method):
    publish(tmp_path, {"index.html": "1"})
    before = contents(tmp_path)

    def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, method, fill)
    with pytest.raises(BenchbookError, match="the last one is as it was: No space left"):
        publish(tmp_path, {"index.html": "2"})
    assert contents(tmp_path) == before


def test_one_file_replaces_only_a_report(tmp_path):
    target = tmp_path / "report.html"
    output_folder.publish_file(target, f"{output_folder.GENERATOR} 1")
    output_folder.publish_file(target, "now the user's")
    with pytest.raises(BenchbookError, match="did not write this"):
        output_folder.publish_file(target, f"{output_folder.GENERATOR} 2")
    assert contents(tmp_path) == {"report.html": b"now the user's"}


@pytest.mark.parametrize("name", ["../../up", "/etc", "..", ""])
def test_a_studys_name_stays_below_the_root(tmp_path, name):
    assert output_folder.place_for(tmp_path / "study", name, tmp_path).resolve().parent == tmp_path
