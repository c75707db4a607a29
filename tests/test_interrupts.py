import contextlib
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow as pa
import pytest

import benchbook
from benchbook import cli, store
from benchbook.processes import interruptible
from benchbook.publish import snapshot
from benchbook.store import engine


class CtrlC:
    """A table that has Ctrl-C pressed while DuckDB reads it."""

    def __arrow_c_stream__(self, requested_schema=None):
        signal.raise_signal(signal.SIGINT)
        return pa.table({"a": [1]}).__arrow_c_stream__(requested_schema)


def interrupted_query(connection, *_):
    connection.register("pressed", CtrlC())
    connection.execute("FROM pressed").fetchall()


@pytest.fixture(autouse=True)
def _ctrl_c_is_heard():
    # A shell's background jobs, such as a CI script, ignore it.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.fixture
def study(examples, tmp_path):
    return benchbook.open(examples / "fileio-direct" / "threads1.sysbench", db=tmp_path / "db")


def test_ctrl_c_inside_duckdb_is_no_error_of_the_query(study):
    with pytest.raises(KeyboardInterrupt), store.connect(study.db) as connection:
        interrupted_query(connection)


@pytest.mark.parametrize("step", ["attach", "count"])
def test_ctrl_c_does_not_make_a_sound_store_pass_for_damaged(study, monkeypatch, step):
    # With another time, the store is examined.
    os.utime(study.db, (1, 1))
    before = study.db.read_bytes(), sorted(study.db.parent.iterdir())
    monkeypatch.setattr(engine, step, interrupted_query)
    with pytest.raises(KeyboardInterrupt):
        study.refresh()
    assert (study.db.read_bytes(), sorted(study.db.parent.iterdir())) == before


def test_a_command_ends_quietly_wherever_ctrl_c_meets_it(study, monkeypatch, capsys):
    monkeypatch.setattr(
        snapshot, "copy_for_writing", lambda *_: interrupted_query(duckdb.connect())
    )
    monkeypatch.setattr(sys, "argv", ["benchbook", "report", str(study.db)])
    with pytest.raises(SystemExit) as ending:
        cli.main()
    assert (ending.value.code, capsys.readouterr().err) == (130, "")


def test_a_swallowed_ctrl_c_comes_back():
    with pytest.raises(KeyboardInterrupt), interruptible(), contextlib.suppress(BaseException):
        signal.raise_signal(signal.SIGINT)


def test_other_errors_stay_what_they_are():
    with pytest.raises(duckdb.CatalogException), interruptible():
        duckdb.connect().execute("FROM nowhere")


def test_a_study_works_outside_the_main_thread(study):
    with ThreadPoolExecutor(1) as threads:
        assert len(threads.submit(study.runs).result()) == 1
