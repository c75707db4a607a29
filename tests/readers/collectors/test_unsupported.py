import subprocess

import pytest

from benchbook.errors import BenchbookError
from collector_reading import format_of, read


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("r b w  avm  fre  flt  re  pi  po  fr  sr ad0 in sy cs us sy id", "BSD"),
        ("kthr memory page\n r b avm fre re pi po fr sr cy in sy cs us sy id wa", "AIX vmstat"),
        (" r b w swap free re mf pi po fr de sr s0 in sy cs us sy id", "Solaris vmstat"),
        ("  KB/t  tps  MB/s  us sy id   1m   5m   15m", "macOS"),
        ("device r/s w/s kr/s kw/s wait actv svc_t %w %b", "Solaris or BSD iostat"),
        ("tty: tin tout avg-cpu: % user % sys\nDisks: % tm_act Kbps tps Kb_read", "AIX iostat"),
        ("10:00:00 CPU %user %nice %system %iowait %steal %idle", "sar"),
        ("10:00:00 DEV tps rkB/s wkB/s areq-sz aqu-sz await %util", "sar -d"),
        ("10:00:00 kbmemfree kbavail kbmemused", "sar -r"),
        ("10:00:00 runq-sz plist-sz ldavg-1", "sar -q"),
        ("10:00:00 IFACE rxpck/s txpck/s", "sar -n"),
        ("Linux 6.1.0 (db1) 03/14/24 _x86_64_ (8 CPU)\n\n10:00:00 pswpin/s pswpout/s", "sar or"),
        ("----swap--- ---procs---\n used  free|run blk new", "dstat without"),
        ("TS 1700000000.123456789 2023-11-14 22:13:20\n   8  0 sda 1 2 3", "diskstats"),
        ("TS 1700000000.123456789 2023-11-14 22:13:20\nnr_free_pages 7", "/proc counters"),
    ],
)
def test_other_tables_are_refused_by_name(text, name):
    with pytest.raises(BenchbookError, match=f"{name}.*not supported.*instead"):
        read(text + "\n")


def test_translated_vmstat_is_refused_however_short_its_rules():
    with pytest.raises(BenchbookError, match="LC_ALL=C"):
        read("procs -------aaaaa------- -bbbbbbb- -----cc---- -dddddd- ------eee-----\n")


@pytest.mark.parametrize("option", ["-d", "-D", "-s"])
def test_the_installed_vmstat_s_other_tables(program, option):
    with pytest.raises(BenchbookError, match=f"vmstat {option} "):
        read(subprocess.check_output([program("vmstat"), option]))


@pytest.mark.parametrize(
    "text", ["The Device sda is idle", "read writes and CPU usage", "a,b\n1,2"]
)
def test_prose_is_no_collector(text):
    assert format_of(text.encode()) is None
