"""Tables that look like a collector's but are not read, so that each is refused by name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from benchbook.errors import BenchbookError
from benchbook.readers import lines
from benchbook.readers.source import Format, Head, Rows, Source

_DISKS = "Collect `iostat -xt 1` on Linux instead."
_SYSTEM = "Collect `vmstat -t 1` on Linux instead."
_BOTH = "Collect `iostat -xt 1` and `vmstat -t 1` on Linux instead."
_HEAD_BYTES = 64 * 2**10


class _Table(NamedTuple):
    name: str
    word: str
    """A text that it must hold, which is far quicker to seek than the pattern."""
    pattern: str
    remedy: str


_TABLES = (
    _Table("vmstat -d (disk counters)", "merged", r"total +merged +sectors +ms", _DISKS),
    _Table("vmstat -D (disk totals)", "merged reads", r"\d merged reads", _DISKS),
    _Table("vmstat -p (partition counters)", "requested writes", "read sectors +writes", _DISKS),
    _Table("vmstat -s (event counters)", "total memory", r"\d [kKmM] total memory", _SYSTEM),
    _Table("vmstat -m (slabs)", "Pages", r"Cache +Num +Total +Size +Pages", _SYSTEM),
    _Table("AIX vmstat", "kthr", r"avm +fre +(?:re +pi|fi +fo)", _SYSTEM),
    _Table("Solaris vmstat", "swap", r"swap +free +(?:re +mf|si +so) +pi +po", _SYSTEM),
    _Table("BSD or HP-UX vmstat", "avm", r"avm +free? +(?:flt|re) ", _SYSTEM),
    _Table("macOS vm_stat", "Mach Virtual", "Mach Virtual Memory Statistics", _SYSTEM),
    _Table("AIX iostat", "tm_act", r"% ?tm_act", _DISKS),
    _Table("Solaris or BSD iostat -x", "kw/s", r"kr/s +kw/s", _DISKS),
    _Table("macOS or BSD iostat", "KB/t", r"KB/t +(?:tps|t/s|xfrs) +MB", _DISKS),
    _Table("Solaris iostat", "serv", r"kps +tps +serv", _DISKS),
    _Table("Solaris or AIX mpstat", "migr", r"icsw +migr|ics +migr?", _SYSTEM),
    _Table("pidstat (per process)", "Command", r"PID +(?:%usr|kB_rd/s|minflt/s|cswch/s)", _BOTH),
    _Table("sar", "%system", r"CPU +%user +%nice +%system", _BOTH),
    _Table("sar -d", "DEV", r"DEV +tps +(?:rkB|rd_sec)/s", _DISKS),
    _Table("sar -b", "bwrtn/s", r"tps +rtps +wtps", _DISKS),
    _Table("sar -r (memory)", "kbmemfree", r"kbmemfree +kb", _SYSTEM),
    _Table("sar -q (run queue)", "runq-sz", r"runq-sz +plist-sz", _SYSTEM),
    _Table("sar -n (network)", "IFACE", r"IFACE +rx(?:pck|err)/s", _BOTH),
    _Table("sadf's JSON", '"file-date"', r'"sysstat"\s*:', _BOTH),
    _Table("mpstat -I (interrupts)", "intr/s", r"CPU +intr/s", _SYSTEM),
    _Table("sar or another tool of sysstat", " CPU)", r"\d CPU\)\s+\d\d:\d\d:\d\d ", _BOTH),
    _Table("pt-diskstats", "rd_s", r"device +rd_s +rd_avkb", _DISKS),
    _Table("pt-stalk's copy of /proc/diskstats", "TS ", r"TS \d{10}.*\n +\d+ +\d+ [a-z]", _DISKS),
    _Table(
        "pt-stalk's copy of /proc counters",
        "TS ",
        r"TS \d{10}.*\n(?:nr_free_pages |cpu +\d|MemTotal:)",
        "Its -iostat, -vmstat and -mpstat files are read instead.",
    ),
    _Table(
        "vmstat with translated column names, or without its header",
        "-----",
        r"-{5,}\w+-{5,} -+\w+-+ -{2,}[\w/]+-{2,} -+\w+-+ -{2,}\w+-{2,}",
        "Collect `LC_ALL=C vmstat -t 1`, and keep its two header lines.",
    ),
    _Table(
        "dstat without its CPU, disk or system columns",
        "\n",
        r"[-┄](?:system|swap|procs|paging|memory.usage|load.avg|net/\w+)[-┄].{0,400}\n"
        r".{0,400}(?:time *[|│]|used +(?:free|buff)|run +blk|in +out|1m +5m|recv +send)",
        "Collect `dstat -tcdy 1` instead.",
    ),
)


def _recognises(head: Head) -> bool:
    return _table_in(head.text) is not None


def _read(source: Source) -> Iterator[Rows]:
    table = _table_in(lines.decode_start(source.stream.read(_HEAD_BYTES)))
    name, remedy = (table.name, table.remedy) if table else ("an unknown tool", _BOTH)
    raise BenchbookError(f"this is the output of {name}, which is not supported", remedy)


def _table_in(text: str) -> _Table | None:
    return next((t for t in _TABLES if t.word in text and re.search(t.pattern, text)), None)


FORMAT = Format("unsupported", _recognises, _read, last_resort=True)
