"""What holds for every collector: no cut, block size or kind of space changes a value."""

import io
from unittest import mock

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import collector_writing as write
from benchbook.errors import BenchbookError
from benchbook.readers import lines
from benchbook.readers.collectors import captures
from benchbook.readers.source import Source
from collector_reading import format_of, read
from collector_writing import Iostat

_HOSTS = [Iostat(prefix=f"{name}: ").text(4).splitlines(True) * 2 for name in "ab"]
TEXTS = {
    "iostat": Iostat(time="%Y-%m-%dT%T+0100").text(7) + "$ again\n" + Iostat(9, cpu=False).text(7),
    "iostat -h": Iostat(human=True, comma=True, newline="\r\n").text(7),
    "old iostat -h": Iostat(10, "MB", human=True).text(7),
    "two hosts": "".join(a + b for a, b in zip(*_HOSTS, strict=True)),
    "iostat JSON": write.iostat_json(6),
    "vmstat": write.vmstat(30, tail=()) + write.vmstat(25, tail=()),
    "vmstat -t": write.vmstat(30, zone="UTC"),
    "vmstat in a loop": "".join(
        f"zzz ***{write.stamp(30 * n, '%a %b %d %T %Y')}\n{write.vmstat(3)}" for n in range(8)
    ),
    "dstat": write.dstat_text(9),
    "dstat CSV": write.dstat_csv(5) * 2,
    "mpstat": write.mpstat(5) * 2,
}


@pytest.mark.parametrize("block_bytes", [97, 613, 1500])
@pytest.mark.parametrize("name", TEXTS)
def test_the_size_of_a_block_changes_nothing(name, block_bytes):
    whole = read(TEXTS[name])
    with mock.patch.object(lines, "BLOCK_BYTES", block_bytes):
        pieces = read(TEXTS[name])
    for table in ("captures", "reports", "disks"):
        pd.testing.assert_frame_equal(getattr(pieces, table), getattr(whole, table))
    for account in ("lines", "unrecognised_lines", "losses", "notes"):
        assert getattr(pieces.source, account) == getattr(whole.source, account)


def assert_cut_changes_no_value(data, end, whole):
    try:
        cut = read(data[:end], format_of(data))
    except BenchbookError:
        assert end < len(data) / 2
        return
    for table in ("reports", "disks"):
        part, full = getattr(cut, table), getattr(whole, table)
        assert len(part) >= (full.line < data.count(b"\n", 0, end) - 80).sum()
        same = full[full.line.isin(part.line)].reset_index(drop=True)
        # A first report is kept however little of it there is, so it may lack values.
        assert (
            (part == same) | (part.isna() & (same.isna() | (part.report <= 1).values[:, None]))
        ).all(axis=None)


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_cut_at_any_byte_gives_the_same_rows_as_far_as_it_goes(name):
    data = TEXTS[name].encode()
    whole = read(data)

    @settings(max_examples=30)
    @given(st.integers(0, len(data)))
    def check(end):
        assert_cut_changes_no_value(data, end, whole)

    check()


@pytest.mark.parametrize("name", ["iostat", "vmstat -t", "dstat", "mpstat"])
def test_text_from_a_web_page_has_hard_spaces(name):
    pasted = read(TEXTS[name].replace("  ", "\N{NO-BREAK SPACE} "))
    pd.testing.assert_frame_equal(pasted.reports, read(TEXTS[name]).reports)


@pytest.mark.parametrize(
    "form", ["{}  <-- see 2 below\n", "{} ^C\n", "> {}\n", "# {}\n", "// {}\n"]
)
@pytest.mark.parametrize("name", ["iostat", "vmstat -t", "dstat", "mpstat"])
def test_arrows_and_quoting_change_no_value(name, form):
    marked = read("".join(map(form.format, TEXTS[name].splitlines())))
    for table in ("reports", "disks"):
        pd.testing.assert_frame_equal(getattr(marked, table), getattr(read(TEXTS[name]), table))


LONG_TEXTS = {
    "iostat": Iostat(time="%Y-%m-%d %T").text(400),
    "vmstat": write.vmstat(400),
    "vmstat -t": write.vmstat(400, zone="UTC"),
    "dstat": write.dstat_text(400),
    "dstat CSV": write.dstat_csv(400),
    "mpstat": write.mpstat(400, "%T"),
}


@pytest.mark.parametrize("name", LONG_TEXTS)
def test_a_long_capture_gives_the_same_rows_before_its_end_is_read(name, monkeypatch):
    data = LONG_TEXTS[name].encode()
    whole = read(data)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(captures, "MOST_WAITING", 60)
    pieces = read(data)
    for table in ("captures", "reports", "disks"):
        pd.testing.assert_frame_equal(getattr(pieces, table), getattr(whole, table))
    source = Source(io.BytesIO(data))
    next(rows for rows in format_of(data).read(source) if rows.table.name == "reports")
    assert source.stream.tell() < len(data) / 2
