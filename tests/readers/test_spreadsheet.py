import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchbook.errors import BenchbookError
from benchbook.readers.spreadsheet import column_name, find_header, read_sheet
from benchbook.sheets.grids import errors_in, grids_of
from benchbook.sheets.tables import named_columns, table_of


def table(content):
    [grid] = grids_of(content, has_tps)
    return table_of(grid, has_tps)


def has_tps(cells):
    return "tps" in cells


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('engine,tps\n"a, b",1\nc,2', [2, 3]),
        ("engine;tps\na, b;1\nc;2\n", [2, 3]),
        ("engine\ttps\na, b\t1\nc\t2\n", [2, 3]),
        ("sep=:\nengine:tps\na, b:1\nc:2\n", [3, 4]),
        ("Results, May;;\n;;\nengine;tps;\na, b;1;\n;;\nc;2;\n", [4, 6]),
        ('tps\nHost; db1\nengine,tps\n"a, b",1\nc,2\n', [4, 5]),
        (',engine , tps\n, "a, b" ,\u00a01\n,c,2\n', [2, 3]),
        ("# by engine;tps;more\nengine;tps\na, b;1\n#d;9\nengine;tps\nc;2\n", [3, 6]),
        ("# engine;tps\na, b;1\nc;2\n", [2, 3]),
        ("## May\n\n| engine | **tps** |\n|:--|--:|\n| a, b | 1 |\n| `c` | 2 |\n", [5, 6]),
        ("+---+---+\n| engine | tps |\n+---+---+\n| a, b | 1 |\n| c | 2 |\n+---+---+\n", [4, 5]),
    ],
)
def test_one_table_however_it_was_saved(text, lines):
    sheet = read_sheet(text, has_tps)
    assert sheet.header.cells == ["engine", "tps"]
    assert sheet.rows == [(lines[0], ["a, b", "1"]), (lines[1], ["c", "2"])]


def test_decimal_commas_do_not_pass_as_delimiters():
    assert read_sheet("tps\n1,5\n2,5\n", has_tps).rows == [(2, ["1,5"]), (3, ["2,5"])]
    assert read_sheet("Read, sda;tps\n1,5;2\n").rows == [(2, ["1,5", "2"])]


def test_rows_keep_their_line_after_a_cell_of_several_lines():
    assert read_sheet('a,tps\n"x\ny",1\nz\n').rows == [(2, ["x\ny", "1"]), (4, ["z", ""])]


def test_rows_that_all_start_with_a_hash_are_no_comments():
    assert [row.cells[0] for row in read_sheet("run,tps\n#1,5\n#2,6\n").rows] == ["#1", "#2"]


def test_equal_headings_are_kept_by_position():
    assert read_sheet("Time,Read,Read\n1,2,3\n").header.cells == ["Time", "Read", "Read"]


def test_finding_a_header_never_raises():
    assert find_header('a,tps\n1,"cut of', has_tps) == (1, ["a", "tps"])
    assert find_header("some\nother text", has_tps) is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,tps\nx,1,5\n", "t.csv, line 2: the row has 3 cells, but the header has 2"),
        (b'a,tps\nx,1\n"y,2\nz,3\n', "t.csv, line 3: a quote is never closed"),
        (b" \n", "t.csv: the file is empty"),
        (b"PK\x03\x04", "t.csv: it is no workbook, or a damaged one"),
        (b"a,A ,tps\n1,2,3\n", "t.csv, line 1: two columns are named 'a'"),
        (b"a,,tps\nw,x,1\n", "t.csv, line 1: the column that holds 'x' has no name"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(content, message):
    with pytest.raises(BenchbookError, match=message), errors_in("t.csv"):
        named_columns(table(content))


def test_a_column_of_row_numbers_needs_no_name():
    assert named_columns(table(b",tps\n0,5\n1,6\n")) == {"tps": 1}


def test_column_names():
    assert [column_name(cell) for cell in (" Latency Avg (ms)", "Disk util %", "Größe")] == [
        "latency_avg_ms",
        "disk_util_pct",
        "größe",
    ]


@given(
    st.lists(st.lists(st.text('aé1 ,;\t|"\n', max_size=6), min_size=2, max_size=2), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_what_a_csv_writer_wrote_comes_back(rows, delimiter, encoding):
    rows = [[f"x{cell}x" for cell in row] for row in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["name", "tps"], *rows])
    assert [row.cells for row in table(text.getvalue().encode(encoding)).rows] == rows
