import io
from types import SimpleNamespace

import pytest

from benchbook.readers import lines
from benchbook.readers.logs import LogFormat
from benchbook.readers.source import Source

TEXT = ["$ run", "tool 1.0", "", "FATAL: no disk", "   12 rows", "10:00:00 done"]


def split(texts):
    source = Source(io.BytesIO("".join(f"{each}\n" for each in texts).encode()))
    seen = []

    def host_reader(host, _):
        def read(lines):
            seen.extend((line, text, host, stamp) for line, text, _, stamp in lines)

        return SimpleNamespace(read=read, close=tuple)

    output = SimpleNamespace(ready=tuple, close=tuple)
    tool = LogFormat("tool", bool, r"tool \d", bool, lambda _: output, host_reader)
    assert not list(tool.read(source))
    return [list(column) for column in zip(*sorted(seen), strict=True)][1:]


@pytest.mark.parametrize("block_bytes", [7, 2**20])
@pytest.mark.parametrize(
    ("prefix", "host", "stamp"),
    [
        ("", None, None),
        ("db-1.example.com: ", "db-1.example.com", None),
        ("10.0.0.7: ", "10.0.0.7", None),
        ("mysql_1   | ", "mysql_1", None),
        ("[db1] out: ", "db1", None),
        ("db1\t", "db1", None),
        ("> > ", None, None),
        ("# ", None, None),
        ("// ", None, None),
        ("[2026-01-02 03:04:05] (vmstat) ", None, "2026-01-02 03:04:05"),
        ("20260102_030405 ", None, "20260102_030405"),
        ("2026-01-02T03:04:05.678+00:00 ", None, "2026-01-02T03:04:05.678+00:00"),
        ("[2026-01-02 03:04:05] ", None, "2026-01-02 03:04:05"),
        ("2026-01-02 03:04:05,678 INFO ", None, "2026-01-02 03:04:05,678"),
        ("01/22/2026 03:04:05 PM: ", None, "01/22/2026 03:04:05 PM"),
        ("Fri Jan  2 03:04:05 UTC 2026 ", None, "Fri Jan  2 03:04:05 UTC 2026"),
        ("Jan 02 03:04:05 ", None, "Jan 02 03:04:05"),
        ("1767323045.123456 ", None, "1767323045.123456"),
        ("Jan 02 03:04:05 db1 bench[42]: ", "db1", "Jan 02 03:04:05"),
        ("db1 | 2026-01-02T03:04:05.000000001Z ", "db1", "2026-01-02T03:04:05.000000001Z"),
        ("2026-01-02 03:04:05 db1: ", "db1", "2026-01-02 03:04:05"),
    ],
)
def test_a_prefix_is_split_off(prefix, host, stamp, block_bytes, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block_bytes)
    texts, hosts, stamps = split([(prefix + each).rstrip() for each in TEXT])
    assert (texts, set(hosts), set(stamps)) == (TEXT, {host}, {stamp})


def test_only_a_name_before_the_format_s_own_line_is_a_host():
    texts, hosts, _ = split(["a: tool 1", "b: tool 1", "FATAL: lost", "b: 2", "a: 3"])
    assert texts == ["tool 1", "tool 1", "FATAL: lost", "2", "3"]
    assert hosts == ["a", "b", None, "b", "a"]


def test_a_remark_that_quotes_the_tool_is_no_prefix():
    assert split(["Running: tool 1.0", "rows", "more"])[1] == [None] * 3


def test_comments_among_plain_lines_stay_comments():
    texts = ["# tool 1.0", "# 7 rows", "tool 1.0", "8 rows", "# 10:00:00"]
    assert split(texts)[0] == texts


def test_prefixes_may_start_with_a_later_run():
    later = [f"2026-01-02 03:04:05 {each}" for each in TEXT]
    texts, _, stamps = split(["tool 1.0", "rows", *later])
    assert (texts[2:], stamps[1:3]) == (TEXT, [None, "2026-01-02 03:04:05"])
