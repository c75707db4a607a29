import pytest

from benchbook.errors import BenchbookError
from collector_reading import format_of, read, values
from collector_writing import dstat_csv, dstat_text, stamp, write_kib_s

RATES = [write_kib_s(n) for n in range(4)]
DOOL = "┄dsk/total┄┬┄net/total┄\n read  writ│ recv  send\n"
PCP = "----total-usage---- -dsk/total- ---system--\nusr sys idl wai stl| read  writ| int   csw \n"
PCP_ROW = " 75  24   0   0   0|6230k   26M|2808  4382 \n"


def test_text_has_binary_sizes_and_decimal_counts():
    reading = read(dstat_text())
    assert values(reading.reports.write_kib_s) == RATES
    assert values(reading.reports.loc[0, ["read_kib_s", "context_switches_s"]]) == [2048, 12000]
    assert values(reading.captures.loc[0, ["clock_kind", "interval_s"]]) == ["relative", 1]


@pytest.mark.parametrize(
    "resave",
    [
        str,
        lambda text: text.replace(",", ";").replace('"', ""),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ", "),
        lambda text: text.replace("30.5", '"30.5"'),
        lambda text: text + ",,,,,,,,\nTotal,122,24,160,82,4,8,99999,99999\n",
    ],
)
def test_csv_takes_its_host_and_year_from_the_preamble(resave):
    reading = read(resave(dstat_csv()))
    assert values(reading.reports.write_kib_s) == RATES
    assert (reading.reports.cpu_system_pct[0], str(reading.reports.clock[3])) == (9, stamp(3))
    assert values(reading.captures.loc[0, ["host", "clock_kind"]]) == ["db1", "local"]


@pytest.mark.parametrize(
    ("program", "command", "per_kib"),
    [
        ("dool 1.3.8", "/usr/bin/dool -tcd", 8192),
        ("dool 1.3.8", "dool --bytes -tcd", 1024),
        ("dool 1.3.8", "dool --dstat -tcd", 1024),
        ("Dstat 0.7.4", "dstat --bits -tcd", 1024),
        ("dool 1.1.0", "dool -tcd", 1024),
    ],
)
def test_dool_s_csv_is_in_bits_unless_told_otherwise(program, command, per_kib):
    reading = read(dstat_csv(program=program, command=command, per_kib=per_kib))
    assert values(reading.reports.write_kib_s) == RATES


def test_each_appended_capture_has_its_own_unit():
    bits = dstat_csv(program="dool 1.3.8", command="dool -tcd", per_kib=8192)
    later = dstat_csv(command="dool --bytes -tcd").partition("\n")[2]
    reading = read(f"{bits}\n\n{later}")
    assert values(reading.reports.write_kib_s) == RATES * 2
    assert values(reading.captures.reports) == [3, 3]


@pytest.mark.parametrize(
    ("network", "rate"),
    [("480b", 8e6 / 8192), ("  4k", 8e6 / 8192), ("480B", 8192), ("  4K", None), ("  4M", None)],
)
@pytest.mark.parametrize("drawing", ["┄┬│", "-||"], ids=["boxes", "ascii"])
def test_dool_s_text_shows_its_unit_in_small_values(network, rate, drawing):
    text = f"{DOOL}   0     8M│ {network}    0 \n"
    reading = read(text.translate(str.maketrans("┄┬│", drawing)))
    assert values(reading.reports.write_kib_s) == [rate]
    assert bool(reading.source.losses) == (rate is None)


def test_pcp_dstat_has_a_blank_first_row_or_none():
    blank = read(PCP + "                   |           |           \n" + PCP_ROW).reports
    assert (values(blank.report), values(blank.write_kib_s)) == ([0, 1], [None, 26 * 1024])
    assert values(read(PCP + PCP_ROW * 2).reports.report) == [1, 2]


@pytest.mark.parametrize(("delay", "switches"), [(1, 4382), (2, None)])
def test_pcp_dstat_s_csv_is_in_kib_and_counts_switches_per_interval(delay, switches):
    reading = read(
        f'"pcp-dstat 6.0.3 CSV Output"\n"Cmdline:","pcp-dstat -dy {delay}"\n'
        '"dsk/total",,"system",\n"dsk/total:read","dsk/total:writ","int","csw"\n6229.5,26,28,4382\n'
    )
    row = reading.reports.loc[0, ["report", "read_kib_s", "context_switches_s"]]
    assert values(row) == [1, 6229.5, switches]


@pytest.mark.parametrize(
    ("titles", "rate"),
    [
        ("--dsk/sda-----dsk/sdb----dsk/total-", 4),
        ("--dsk/sda-- --dsk/sdb-- --dsk/md0--", 3),
        ("dsk/nvme0n1-dsk/nvme1n1---dsk/dm-0-", 3),
        ("--dsk/sda-- --dsk/sda1- --dsk/sdb--", 5),
    ],
)
def test_disks_that_repeat_each_other_are_not_added(titles, rate):
    names = " read  writ: read  writ: read  writ"
    reading = read(f"{titles}\n{names}\n   0     1k:   0     2k:   0     4k\n")
    assert values(reading.reports.write_kib_s) == [rate]


def test_dool_s_ascii_borders_are_no_part_of_a_disk_s_name():
    titles, names = "dsk/nvme0n1|-dsk/total-|-net/total-", " read  writ| read  writ| recv  send"
    reading = read(f"{titles}\n{names}\n   0     1K|   0     3K|  60B    0 \n")
    assert values(reading.reports.write_kib_s) == [3]


@pytest.mark.parametrize(
    ("above", "rule", "read_rate", "rate"),
    [
        ("", "┄", "4k", 8e6 / 8192),
        ("", "┄", "4M", None),
        ("", "-", "4k", 8192),
        ("", "-", "4K", None),
        ("$ dstat --bits -d 1\n", "-", "4k", 8e6 / 8192),
        ("$ dool\n", "-", "4K", 8e6 / 8192),
        ("[me@db1 ~]$ dool --bytes -d | tee log\n", "┄", "4K", 8192),
    ],
)
def test_a_disk_alone_has_its_unit_from_the_rule_or_the_command(above, rule, read_rate, rate):
    reading = read(f"{above}{rule}dsk/total{rule}\n read  writ\n   {read_rate}    8M\n")
    assert values(reading.reports.write_kib_s) == [rate]
    assert bool(reading.source.losses) == (rate is None)


def test_each_pasted_command_has_its_own_unit():
    table = "-dsk/total-\n read  writ\n   0     8M\n"
    reading = read(f"$ dstat --bits -d\n{table}$ dstat -d 5\n{table}")
    assert values(reading.reports.write_kib_s) == [8e6 / 8192, 8192]
    assert values(reading.captures.interval_s) == [None, 5]


def test_dool_s_repeated_titles_have_other_borders():
    table = DOOL + "   0     8M│  60B    0 \n"
    assert values(read(table + table.replace("┬", "┼")).reports.write_kib_s) == [8192] * 2


def test_a_row_after_missed_ticks_has_shares_but_no_rates():
    reading = read(dstat_text().replace("11M", "11M missed 2 ticks"))
    assert values(reading.reports.write_kib_s) == [RATES[0], None, *RATES[2:]]
    assert values(reading.reports.loc[1, ["cpu_user_pct", "interrupts_s"]]) == [30, None]
    assert reading.source.losses[0].startswith("line 4: the rates of 1 row(s) after missed ticks")


def test_without_stamps_missed_ticks_keep_their_places():
    rows = "   0     1k\n   0     2k\n   0     9k missed 3 ticks\n   0     4k\n"
    reading = read(f"-dsk/total-\n read  writ\n{rows}")
    assert values(reading.reports.write_kib_s) == [1, 2, None, None, None, 4]


@pytest.mark.parametrize(("last", "rate"), [(7, write_kib_s(5)), (6, write_kib_s(5)), (17, None)])
def test_in_csv_only_the_stamps_show_missed_ticks(last, rate):
    text = dstat_csv(6).replace(stamp(5, "%T"), stamp(last - 1, "%T"))
    assert values(read(text).reports.write_kib_s)[4:] == [write_kib_s(4), rate]


@pytest.mark.parametrize("width", [25, 40, 52])
def test_wrapped_lines_are_refused(width):
    lines = dstat_text().splitlines()
    pieces = [line[at : at + width] for line in lines for at in range(0, len(line), width)]
    with pytest.raises(BenchbookError, match="wrapped"):
        read("\n".join(pieces) + "\n", format_of(dstat_text().encode()))


def test_a_rule_above_the_titles_is_no_wrapping():
    assert values(read("--- warm-up-done ---\n" + dstat_text()).reports.write_kib_s) == RATES


@pytest.mark.parametrize("text", [dstat_text(), dstat_csv()], ids=["text", "csv"])
def test_a_damaged_row_keeps_its_place(text):
    lines = text.splitlines()
    lines[-3] = lines[-3][:-14]
    reading = read("\n".join(lines) + "\n")
    assert values(reading.reports.write_kib_s) == [RATES[0], None, *RATES[2:]]
    assert len(reading.source.losses) == 1


@pytest.mark.parametrize(("total", "kib_s"), [(8192, 4), (4096, 4), (6144, 6)])
def test_a_total_that_counts_nvme_twice_gives_way_to_the_disk_s_own_column(total, kib_s):
    text = (
        '"Dool 1.1.0 CSV output"\n"dsk/total",,"dsk/nvme0n1",\n'
        '"read","writ","dsk/nvme0n1:read","dsk/nvme0n1:writ"\n'
    )
    assert values(read(text + f"0,{total},0,4096\n" * 3).reports.write_kib_s) == [kib_s] * 3


@pytest.mark.parametrize(
    ("rates", "may_be_bits"),
    [
        (["800k", " 80M", " 81M"], True),
        (["512B", " 80M", " 81M"], False),
        (["804k", " 12k", "936k", "220k"], False),
    ],
    ids=["no sign", "a rate in B", "whole pages"],
)
def test_text_that_does_not_show_its_unit_is_marked(rates, may_be_bits):
    text = "-dsk/total- ---system--\n read  writ| int   csw\n"
    reading = read(text + "".join(f"   0   {rate}| 700   800\n" for rate in rates))
    assert values(reading.captures.may_be_bits) == [may_be_bits]
