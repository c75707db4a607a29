import subprocess

import pytest

from benchbook.errors import BenchbookError
from collector_reading import read, values
from collector_writing import stamp, vmstat, write_kib_s


def rates(reports):
    return [write_kib_s(n) for n in range(reports)]


def edited(text, report, edit):
    row = next(line for line in text.splitlines(True) if f" {write_kib_s(report)} " in line)
    return text.replace(row, edit(row))


@pytest.mark.parametrize(
    ("tail", "user", "steal"), [((), 30, None), (("st",), 30, 12), (("st", "gu"), 42, 12)]
)
def test_columns_are_found_by_name(tail, user, steal):
    reading = read(vmstat(50, tail=tail))
    assert values(reading.reports.write_kib_s) == rates(50)
    assert values(reading.reports.loc[0, ["cpu_user_pct", "cpu_steal_pct"]]) == [user, steal]
    assert values(reading.captures.reports) == [49]


def test_translated_memory_columns():
    assert read(vmstat().replace("free buff", "libre tampon")).reports.free_kib[0] == 900


@pytest.mark.parametrize(("zone", "kind"), [("UTC", "utc"), ("GMT", "utc"), ("CET", "local")])
def test_the_heading_of_the_stamps_tells_their_zone(zone, kind):
    reading = read(vmstat(zone=zone, interval=5))
    assert values(reading.captures.loc[0, ["clock_kind", "interval_s"]]) == [kind, 5]
    assert str(reading.reports.clock[0]) == stamp(0)


@pytest.mark.parametrize("form", ["{time} {line}\n", "{line} {time}\n"])
def test_stamps_that_awk_added(form):
    lines = enumerate(vmstat().splitlines(), -2)
    reading = read("".join(form.format(time=stamp(max(n, 0)), line=line) for n, line in lines))
    assert [str(each) for each in reading.reports.clock] == [stamp(n) for n in range(4)]


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%a %b %d %T %Y", "%Y%m%d_%H%M%S"])
def test_stamps_before_the_rows_alone(form):
    lines = vmstat().splitlines(True)
    rows = [f"{stamp(n, form)} {row}" for n, row in enumerate(lines[2:])]
    reading = read("".join(lines[:2] + rows))
    assert [str(each) for each in reading.reports.clock] == [stamp(n) for n in range(4)]
    assert values(reading.reports.write_kib_s) == rates(4)


@pytest.mark.parametrize(
    ("text", "reports"),
    [
        ("Mem: 9000 4000 5000 0 20 70\n" + vmstat(4), [0, 1, 2, 3]),
        ("8 0 sda 700 0 90 12\n" + vmstat(4), [0, 1, 2, 3]),
        (vmstat(2) + "Swap: 2047 47 2000\n" + vmstat(2), [0, 1, 0, 1]),
    ],
    ids=["free above", "diskstats above", "free between"],
)
def test_another_tool_s_numbers_are_no_report(text, reports):
    reading = read(text)
    assert (values(reading.reports.report), reading.source.losses) == (reports, [])


@pytest.mark.parametrize(
    ("text", "reports"),
    [
        (vmstat(30) + vmstat(45), [29, 44]),
        (vmstat(60, rhythm=99) * 2, [59, 59]),
        (vmstat(1) * 3, [0, 0, 0]),
        (vmstat(20) * 2, [19, 19]),
        (vmstat(100, rhythm=47), [99]),
        (vmstat(21, zone="CET") + vmstat(30, zone="CET", first=600), [20, 29]),
        (vmstat(50, zone="CET", interval=10), [49]),
        (vmstat(30, tail=()) + vmstat(5, tail=("st", "gu")), [29, 4]),
        (edited(vmstat(50, zone="CET"), 30, lambda row: ""), [48]),
    ],
    ids=range(9),
)
def test_appended_captures_are_told_from_repeated_headers(text, reports):
    reading = read(text)
    assert values(reading.captures.reports) == reports
    assert reading.reports.since_boot.sum() == len(reports)


@pytest.mark.parametrize("zone", [None, "UTC"])
@pytest.mark.parametrize(
    ("edit", "lost"),
    [
        (lambda row: row[:30] + "\n", [30]),
        (lambda row: row[:27] + "\n" + row[27:], [30]),
        (lambda row: row.replace("2048", "2x48"), [30]),
        (lambda row: "\0\0?!\n", [30]),
        (lambda row: row.rstrip(), [30, 31]),
        (lambda row: "harness: step 2\n" + row, []),
    ],
)
def test_damage_shifts_no_later_report(edit, lost, zone):
    reading = read(edited(vmstat(70, zone=zone), 30, edit))
    expected = [None if n in lost else rate for n, rate in enumerate(rates(70))]
    assert values(reading.reports.write_kib_s) == expected
    assert (len(reading.captures), bool(reading.source.losses)) == (1, bool(lost))


@pytest.mark.parametrize(
    "text",
    [
        edited(vmstat(50), 0, lambda row: ""),
        "$ vmstat -y 1\n" + vmstat(),
        "".join(vmstat(50).splitlines(True)[9:]),
    ],
    ids=["short first stretch", "command line", "tail"],
)
def test_without_a_since_boot_row_numbering_starts_at_one(text):
    reading = read(text)
    assert (reading.reports.report[0], len(reading.captures)) == (1, 1)


def test_a_last_row_without_a_newline_counts_only_if_it_is_whole():
    text = vmstat(tail=()).rstrip()
    assert len(read(text).reports) == 4
    cut = read(text[:-1])
    assert (len(cut.reports), len(cut.source.losses)) == (3, 1)


def test_a_header_alone_is_an_error():
    with pytest.raises(BenchbookError, match="no whole report"):
        read("".join(vmstat().splitlines(True)[:2]))


def test_the_installed_vmstat(program):
    started = [
        subprocess.Popen([program("vmstat"), *options, "1", "2"], stdout=subprocess.PIPE)
        for options in ([], ["-w"], ["-a", "-t"], ["-n", "-S", "M"], ["-wt"])
    ]
    for reading in [read(each.communicate()[0]) for each in started]:
        assert values(reading.reports.report) == [0, 1]
        assert 96 <= reading.reports.filter(like="cpu_").sum(axis=1)[0] <= 104
        assert (reading.source.losses, reading.source.unrecognised_lines) == ([], 0)


def test_old_versions_print_waiting_before_idle():
    row = read(vmstat(tail=()).replace("id wa", "wa id")).reports.loc[0]
    assert (row.cpu_iowait_pct, row.cpu_idle_pct) == (40, 21)


@pytest.mark.parametrize(
    ("options", "kib"),
    [("-S m", 1e6 / 1024), ("-wSM", 1024), ("--unit=k", 1000 / 1024), ("-S K", 1), ("-w", 1)],
)
def test_a_pasted_command_gives_the_unit_of_memory(options, kib):
    reports = read(f"$ vmstat {options} 1\n{vmstat(2)}$ vmstat 1\n{vmstat(2)}").reports
    assert values(reports.free_kib) == [900 * kib] * 2 + [900] * 2
    assert values(reports.write_kib_s) == rates(2) * 2


@pytest.mark.parametrize(
    ("label", "every", "interval"), [("zzz ***", 30, 1), ("", 30, None), ("", 3, 1)]
)
def test_a_date_above_the_header_is_the_time_of_the_first_row(label, every, interval):
    dates = [stamp(n * every, "%a %b %d %T CET %Y") for n in range(2)]
    reading = read("".join(f"{label}{date}\n{vmstat(3)}" for date in dates))
    assert [str(each) for each in reading.reports.clock.dropna()] == [stamp(0), stamp(every)]
    assert values(reading.reports.clock.notna()) == values(reading.reports.since_boot)
    assert values(reading.captures.interval_s) == [interval] * 2


def test_memory_that_is_no_whole_pages_shows_the_unit_of_capital_s():
    reading = read(vmstat().replace(" 900 12 20  0  0 ", " 901 13 22  0 50 "))
    assert values(reading.reports.loc[1, ["free_kib", "swap_out_kib_s"]]) == [901 * 1024, 50 * 1024]
    assert reading.reports.write_kib_s[1] == write_kib_s(1)
    assert "vmstat -S M" in reading.source.notes[0]
