import pytest

import benchbook
from benchbook import BenchbookError
from builders import log, make_study, write_files


def test_a_short_listing_is_read_without_its_secrets(tmp_path):
    text = """# written by run.sh
Buffer pool: 8 GB
export ENGINE="myrocks"   # the default
tables=10 table-size=1000
DB_PW=SEKRET
dsn: mysql://root:SEKRET@db1/test
"""
    frame = benchbook.read(write_files(tmp_path, {"params": text}) / "params")
    assert dict(zip(frame.name, frame.value, strict=True)) == {
        "buffer_pool": "8 GB",
        "engine": "myrocks",
        "tables": "10",
        "table_size": "1000",
        "db_pw": "***",
        "dsn": "***",
    }


@pytest.mark.parametrize(
    "text",
    [
        "#!/bin/sh\nthreads=8\n",
        "lag: 1\nlag: 2\nlag: 0\n",
        "Note: this was slow.\nWe do not know why.\nRun it again.\n",
        "".join(f"Counter{n}: {n} kB\n" for n in range(55)),
    ],
)
def test_scripts_series_prose_and_long_listings_are_no_parameters(tmp_path, text):
    with pytest.raises(BenchbookError, match="no format"):
        benchbook.read(write_files(tmp_path, {"other": text}) / "other")


def test_an_execution_keeps_its_heading_and_what_it_announced(tmp_path):
    prepare = "sysbench 1.0.20 (using system LuaJIT)\nCreating table 'sbtest1'...\n"
    run = log([100] * 5).replace("Threads started!", "Using 8 test tables\nThreads started!")
    text = f"One writer\n=====\nthe password is SEKRET\n{prepare}{run}{run}Two writers\n{run}"
    rows = make_study(tmp_path, {"all.log": text}).sql("FROM executions ORDER BY execution")
    assert list(rows.heading.fillna("")) == ["One writer", "", "Two writers"]
    assert set(rows.announced) == {"tables=8"}
