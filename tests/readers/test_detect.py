import io

import pytest

from benchbook.readers import detect
from benchbook.readers.source import ReadOptions
from sysbench_dialects import Writer, steady

LOG = Writer().log(steady(3))
CHATTER = "waiting for the server to start\n" * 5000


def kind_of(data):
    found, source = detect.detect(io.BytesIO(data), ReadOptions())
    assert source.stream.read() == data
    return found and found.kind


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (LOG.encode(), "sysbench"),
        (LOG.encode("utf-16"), "sysbench"),
        ((CHATTER + LOG + CHATTER).encode(), "sysbench"),
        ((LOG + "\0" * 100).encode(), "sysbench"),
        (("\0" * 100 + LOG).encode(), "sysbench"),
        (Writer("csv").rows(steady(3)).encode(), "sysbench"),
        (Writer("json").rows(steady(3)).encode(), "sysbench"),
        (b"Variable_name\tValue\nsync_binlog\t1\n", "variables"),
        (b"[mysqld]\nsync_binlog=1\n", "my.cnf"),
        (b"\x7fELF\0\0\0\0" + LOG.encode(), None),
        (b"#!/bin/sh\nsysbench cpu run\niostat -x 1\nvmstat 1\n", None),
        (CHATTER.encode(), None),
        (b"", None),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_kind_is_told_and_no_byte_is_lost(data, kind):
    assert kind_of(data) == kind


def test_tables_have_distinct_names():
    names = [table.name for table in detect.TABLES]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("kind", ["sysbench", "iostat", "vmstat"])
def test_the_example_studies(examples, kind):
    assert {kind_of(path.read_bytes()) for path in examples.rglob(f"*.{kind}")} == {kind}
