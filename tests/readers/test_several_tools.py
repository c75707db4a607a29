"""A file that several tools wrote gives what each would give in a file of its own."""

import io
from itertools import chain, permutations, zip_longest

import pytest

import benchbook
import collector_writing as write
from benchbook.readers import lines
from benchbook.readers.detect import detect
from benchbook.readers.source import ReadOptions
from sysbench_dialects import Writer, steady

TEXTS = {
    "sysbench": Writer().log(steady(9)),
    "iostat": write.Iostat(time="%Y-%m-%dT%T+0100").text(5),
    "vmstat": write.vmstat(30),
    "mpstat": write.mpstat(5),
    "dstat": write.dstat_text(6),
}
_PLACES = ("line", "summary_line", "capture", "heading")


def read(text):
    """The rows by table and tool, without what tells their places in the file."""
    found, source = detect(io.BytesIO(text.encode()), ReadOptions())
    rows = [(table.name, row) for table, data in found.read(source) for row in data.to_pylist()]
    tools = {row["capture"]: row["tool"] for table, row in rows if table == "captures"}
    tables = {}
    for table, row in rows:
        values = {name: value for name, value in row.items() if name not in _PLACES}
        tables.setdefault((table, tools.get(row.get("capture"))), []).append(values)
    return tables, source


def assert_read_whole(text, tools):
    tables, source = read(text)
    assert tables == {key: rows for tool in tools for key, rows in read(TEXTS[tool])[0].items()}
    assert source.losses == []


@pytest.mark.parametrize("tools", list(permutations(TEXTS, 2)), ids="+".join)
def test_one_after_the_other(tools):
    assert_read_whole("".join(TEXTS[tool] for tool in tools), tools)


@pytest.mark.parametrize("block_bytes", [700, 2**20])
@pytest.mark.parametrize("other", ["iostat", "vmstat", "mpstat", "dstat"])
def test_a_collector_in_the_background_of_sysbench(other, block_bytes, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block_bytes)
    own = TEXTS["sysbench"].splitlines(True)
    # sysstat prints a whole report at once.
    writes = TEXTS[other].replace("\n\n", "\n\n\0").split("\0")
    writes = writes if writes[1:] else TEXTS[other].splitlines(True)
    text = "".join(chain.from_iterable(zip_longest(writes, own, fillvalue="")))
    assert_read_whole(text, ["sysbench", other])


def test_a_tool_that_starts_far_into_the_file():
    chatter = "waiting for the server to start\n" * 5000
    assert_read_whole(TEXTS["iostat"] + chatter + TEXTS["sysbench"], ["iostat", "sysbench"])


def test_an_unusable_part_costs_the_other_tool_nothing():
    tables, source = read(TEXTS["sysbench"] + "".join(TEXTS["vmstat"].splitlines(True)[:2]))
    assert tables == read(TEXTS["sysbench"])[0]
    assert "vmstat output holds no whole report" in source.losses[0]


@pytest.mark.parametrize(("shown", "rows"), [("sysbench", 9), ("iostat", 15)])
def test_reading_one_file_gives_one_tool_and_names_the_rest(tmp_path, shown, rows):
    (tmp_path / "all.log").write_text(TEXTS["vmstat"] + TEXTS[shown])
    with pytest.warns(UserWarning, match=f"only {shown} is shown; .* for vmstat"):
        assert len(benchbook.read(tmp_path / "all.log")) == rows
