"""`benchbook record`, with the real sysbench, iostat and vmstat."""

import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import pytest

import benchbook
from benchbook.collect.recording import Recording
from benchbook.collect.workload import Workload
from benchbook.errors import BenchbookError

PASSWORD = "s3cret word!"
CPU = ["sysbench", "cpu", "--events=1"]


@pytest.fixture(scope="module", autouse=True)
def _programs(program):
    for name in ("sysbench", "iostat", "vmstat"):
        program(name)


def record(out, words, labels=None, threads=(1,), repeats=1, role=None):
    told = []
    recording = Recording(out, Workload([*words, "run"]), labels or {}, role, told.append, len)
    recording.sweep(threads, repeats)
    return told


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def script(folder, text):
    (path := folder / "wrapper").write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def living(session):
    """The names of the session's processes, zombies aside."""
    names = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = stat.read_text().partition(" (")[2].rpartition(") ")
            state, _, _, its_session, *_ = rest.split()
            names += [name] if int(its_session) == session and state != "Z" else []
    return names


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def running(out, *words):
    command = [sys.executable, "-m", "benchbook", "record", "--out", out, "--", *words, "run"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until(lambda: any("started!" in f.read_text() for f in out.rglob("sysbench.log")))
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Two counts, of which the second call makes the second repeats."""
    out = tmp_path_factory.mktemp("recorded")
    record(out, CPU, {"v": "8.0"}, (1, 2))
    first = contents(out)
    return out, first, record(out, CPU, {"v": "8.0"}, (1, 2), repeats=2)


def test_a_recording_is_a_study_and_a_second_one_adds_to_it(cli, tmp_path):
    fileio = ["sysbench", "fileio", "--file-num=1", "--file-total-size=1M"]
    subprocess.run([*fileio, "prepare"], check=True, capture_output=True)
    fileio += ["--file-test-mode=rndwr", "--file-fsync-all", "--rate=100", "--time=3"]
    fileio += [f"--mysql-password={PASSWORD}"]
    began = time.time()
    done = cli(
        "record", "--out", tmp_path, "--threads=2", "--label", "v=a/b: 1", "--", *fileio, "run"
    )
    assert done.returncode == 0, done.stderr
    assert "Run 1 of 1: threads=2" in done.stderr
    record(tmp_path, fileio, {"v": "10.10"}, (2,))

    study = benchbook.open(tmp_path)
    runs = study.runs()
    assert sorted(runs.v) == ["10.10", "a/b: 1"]
    assert set(zip(runs.status, runs.threads, runs.repeat, strict=True)) == {("complete", 2, 1)}
    assert list(runs.collector_coverage) == pytest.approx([1, 1])
    assert list(study.table("collectors").placed_by) == ["wall clock"] * 4
    assert all(
        began < start.seconds < time.time() for start in study._analysis.alignment.starts.values()
    )
    assert list(study.amplification().io_source) == ["iostat"] * 2
    assert study.amplification().write_kib_per_txn.notna().all()
    assert set(study.comparison().compare_baseline) == {"a/b: 1"}
    assert not any(b"s3cret" in data for data in contents(tmp_path).values())

    lines = (tmp_path / runs.path[0]).read_text().splitlines()
    reports = (tmp_path / runs.path[0]).with_name("iostat.log").read_text().splitlines()
    assert reports[2][:19] >= lines[0][:19], "iostat's first stamp lies before its start"
    first, last = (
        datetime.fromisoformat(next(line for line in lines if text in line).split()[0])
        for text in ("Threads started!", "total time:")
    )
    assert (last - first).total_seconds() > 1, "the lines were stamped out of a buffer"


def test_it_resumes_and_changes_nothing_that_was_there(recorded):
    out, first, told = recorded
    assert first.items() < contents(out).items()
    assert [line for line in told if not line.startswith(" ")] == [
        "2 of 4 runs are there already.",
        "Run 3 of 4: threads=1, repeat=2",
        "Run 4 of 4: threads=2, repeat=2",
    ]
    facts = json.loads((out / "v=8.0/threads2-repeat2/run.json").read_text())
    assert facts["machine"]["cpus"] == os.cpu_count()


def test_repeats_are_interleaved(tmp_path, monkeypatch):
    order = []
    monkeypatch.setattr(Recording, "_run", lambda _, *run: order.append(run))
    record(tmp_path, CPU, threads=(4, 1), repeats=2)
    assert order == [(4, 1), (1, 1), (4, 2), (1, 2)]


def test_it_does_not_resume_with_another_command(recorded):
    before = contents(recorded[0])
    with pytest.raises(BenchbookError, match="another command: sysbench cpu --events=1"):
        record(recorded[0], [*CPU, "--cpu-max-prime=5"], {"v": "8.0"}, (4,))
    assert contents(recorded[0]) == before


def test_a_client_is_not_taken_for_the_database(recorded, tmp_path):
    record(tmp_path, CPU, role="client")
    assert benchbook.open(tmp_path)._analysis.manifest.hosts == {platform.node(): "client"}
    with pytest.raises(BenchbookError, match="for a database, but here it is a client"):
        record(recorded[0], CPU, {"v": "9"}, role="client")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_and_no_result(tmp_path, number):
    out = tmp_path / "out"
    with running(
        out, script(tmp_path, 'sysbench "$@"; true'), "cpu", "--rate=5", "--time=90"
    ) as process:
        assert {"sysbench", "iostat", "vmstat"} <= set(living(process.pid))
        with pytest.raises(BenchbookError, match="another `record`"):
            record(out, CPU)
        process.send_signal(number)
        told = process.communicate()[1]
        wait_until(lambda: not living(process.pid))
    if number != signal.SIGKILL:
        assert process.returncode == 128 + number
        assert "Interrupted" in told
    assert len(list(out.glob("unfinished/*/sysbench.log"))) == 1
    with pytest.raises(BenchbookError, match=r"no sysbench.* was found"):
        benchbook.open(out)


def test_a_failure_is_told_without_the_password_and_can_be_mended(tmp_path):
    out = tmp_path / "out"
    (lua := tmp_path / "test.lua").write_text(f'function event() error("no {PASSWORD} here") end')
    options = [f"--mysql-socket={tmp_path}/none", f"--mysql-password={PASSWORD}"]
    with pytest.raises(BenchbookError, match=r"exit status 1: FATAL.* no \*\*\* here"):
        record(out, ["sysbench", str(lua), *options], threads=(1, 2))
    assert not any(b"s3cret" in data for data in contents(out).values())
    for path in out.glob("unfinished/*/?*stat.log"):
        assert not any(link.resolve() == path for link in Path("/proc").glob("[0-9]*/fd/1"))
    record(out, CPU)
    assert list(benchbook.open(out).runs().status) == ["complete"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("echo fine", "one whole run"),
        ("kill -STOP 0", "waiting for an answer"),
        ("sysbench cpu --events=1 run", "ran 1 threads, not 2"),
    ],
)
def test_a_wrapper_that_does_not_do_its_run_is_no_result(tmp_path, text, cause):
    with pytest.raises(BenchbookError, match=cause):
        record(tmp_path / "out", [script(tmp_path, text)], threads=(2,))
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["unfinished"]


@pytest.mark.parametrize(
    ("missing", "package"), [("sysbench", "sysbench"), ("iostat", "sysstat"), ("vmstat", "procps")]
)
def test_a_missing_program_gets_its_packages_name(tmp_path, monkeypatch, missing, package):
    for name in {"sysbench", "iostat", "vmstat"} - {missing}:
        (tmp_path / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BenchbookError, match=f"Install the package {package}"):
        record(tmp_path / "out", CPU)
    assert not (tmp_path / "out").exists()
