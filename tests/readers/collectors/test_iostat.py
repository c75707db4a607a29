import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchbook.errors import BenchbookError
from collector_reading import read, values
from collector_writing import BANNER, DEVICES, EXTENDED, UNITS, Iostat, stamp, write_kib_s

DIALECTS = st.builds(
    Iostat,
    version=st.sampled_from(list(EXTENDED)),
    unit=st.sampled_from(list(UNITS)),
    cpu=st.booleans(),
    comma=st.booleans(),
    human=st.booleans(),
    time=st.sampled_from(
        [None, "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y %T", "%Y年%m月%d日 %H时%M分%S秒"]
    ),
    prefix=st.sampled_from(["", "db1: ", "db1  | "]),
    newline=st.sampled_from(["\n", "\r\n"]),
)
OLD_HEADER = "Device:  r/s  w/s  rkB/s  wkB/s  await  %util\n"


@given(DIALECTS)
def test_any_dialect_reads_back(dialect):
    reading = read(dialect.text(3))
    disks = reading.disks
    assert values(disks.device) == [*DEVICES] * 3
    assert values(disks.write_kib_s) == [write_kib_s(n, at) for n in range(3) for at in range(3)]
    assert values(disks.reads_s) == values(disks.report + 5)
    assert values(disks.util_pct[:3]) == [12.25, 13.25, 14.25]
    assert values(reading.reports.since_boot) == [True, False, False]
    assert values(reading.reports.cpu_user_pct) == ([11, 12, 13] if dialect.cpu else [None] * 3)
    assert values(reading.captures.loc[0, ["host", "cpus", "reports"]]) == ["db1", 8, 2]
    assert not dialect.time or str(reading.reports.clock[2]) == stamp(2)
    assert (reading.source.losses, reading.source.unrecognised_lines) == ([], 0)


@given(DIALECTS, st.data())
def test_one_garbled_line_shifts_no_report_and_changes_no_value(dialect, data):
    lines = dialect.text(5).splitlines(keepends=True)
    lines[data.draw(st.integers(len(lines) // 4, len(lines) * 3 // 4))] = "#&!\0\0 ?\n"
    reading = read("".join(lines))
    assert values(reading.reports.report) == [0, 1, 2, 3, 4]
    for row in reading.disks.dropna(subset="write_kib_s").itertuples():
        assert row.write_kib_s == write_kib_s(row.report, DEVICES.index(row.device))
    assert reading.source.unrecognised_lines


def test_a_damaged_row_is_missing_and_not_idle():
    reading = read(Iostat().text().replace("11264.00", "11264.00 0.00"))
    assert values(reading.disks.query("device == 'sda'").write_kib_s) == [1024, None, 21504, 31744]
    assert reading.source.losses[0].startswith("line 15: a row that does not fit")


def test_interleaved_hosts_have_a_capture_each():
    hosts = [Iostat(prefix="a: ").text(), Iostat(10, "MB", cpu=False, prefix="b: ").text(7)]
    first, second = (each.splitlines(keepends=True) for each in hosts)
    mixed = [line for at in range(len(second)) for line in [*first[at : at + 1], second[at]]]
    reading = read("".join(mixed))
    assert reading.captures[["host", "reports"]].values.tolist() == [["a", 3], ["b", 6]]
    assert reading.disks.groupby("capture").write_kib_s.max().tolist() == [33792, 64512]


def test_a_loop_gives_only_since_boot_reports():
    reading = read(("Thu Mar 14 10:00:00 CET 2024\n" + Iostat().text(1)) * 3)
    assert values(reading.reports.since_boot) == [True] * 3
    assert values(reading.captures.reports) == [0] * 3


def test_an_excerpt_has_no_since_boot_report():
    reading = read(OLD_HEADER + "sda  1.00  2.00  3.00  4.00  5.00  99.50")
    assert values(reading.captures.excerpt) == [True]
    assert values(reading.disks.loc[0, ["report", "util_pct"]]) == [1, 99.5]
    assert not reading.source.losses


def test_rows_under_a_single_header_are_told_apart_by_their_devices():
    rows = "sda 1 1 1 1 1 1\nsdb 1 1 1 1 1 1\n" * 3
    assert values(read(f"{BANNER}\n{OLD_HEADER}{rows}").disks.report) == [0, 0, 1, 1, 2, 2]


def test_an_empty_table_is_a_report():
    row = "sda 1 1 1 1 1 1\n"
    reading = read(f"{BANNER}\n\n{OLD_HEADER}{row}\n{OLD_HEADER}\n{OLD_HEADER}{row}\n")
    assert (values(reading.reports.report), values(reading.disks.report)) == ([0, 1, 2], [0, 2])


def test_a_lone_await_goes_to_the_only_direction_with_requests():
    rows = "a 2 0 8 0 1.5 9\nb 0 2 0 8 2.5 9\nc 2 2 8 8 3.5 9\nd 0 0 0 0 0.00 0\n"
    disks = read(OLD_HEADER + rows).disks
    assert values(disks.read_await_ms) == [1.5, None, None, None]
    assert values(disks.write_await_ms) == [None, 2.5, None, None]
    assert values(disks.await_ms) == [1.5, 2.5, 3.5, None]


def test_impossible_values_stay_and_suffixes_beat_the_header():
    disks = read(OLD_HEADER + "sda 9223372036854775808.00 -nan 7.5M 512.0B 1 214748364.70%\n").disks
    row = disks.loc[0, ["reads_s", "writes_s", "read_kib_s", "write_kib_s", "util_pct"]]
    assert values(row) == [2.0**63, None, 7680, 0.5, 214748364.7]


def _with_totals(*seconds):
    table = "Device: tps Blk_read/s Blk_wrtn/s Blk_read Blk_wrtn\nsda 5.00 0.00 200.00 0 {}\n\n"
    return "".join(table.format(200 * each) for each in seconds)


def _with_prefix_stamps(*seconds):
    parts = [[BANNER, ""], *(Iostat().report(n) for n in range(3))]
    return "".join(
        f"{stamp(at)} {line}\n" for at, part in zip(seconds, parts, strict=True) for line in part
    )


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (f"{BANNER}\n\n{_with_totals(9000, 5, 5)}", 0),
        (f"{BANNER}\n\n{_with_totals(5, 5, 5)}", 1),
        (_with_totals(9000, 5, 5), 0),
        ("$ iostat -xy 5\n" + Iostat().text(), 1),
        ("$ iostat -x 5\n" + Iostat().text(), 0),
        (Iostat().text().replace("CPU)\n", "CPU)\n\n"), 1),
        (Iostat().text().replace("\n\n", "\n\n\n"), 0),
        (Iostat().text().replace("\n", "\n\n"), 0),
        (_with_prefix_stamps(0, 5, 10, 15), 1),
        (_with_prefix_stamps(0, 1, 2, 3), 0),
    ],
    ids=range(10),
)
def test_the_first_report_is_an_interval_only_where_the_file_shows_it(text, first):
    reading = read(text)
    assert reading.reports.report[0] == reading.disks.report[0] == first
    assert any("-y" in note for note in reading.source.notes) == bool(first)


def test_totals_give_the_interval():
    reading = read(f"{BANNER}\n\n{_with_totals(9000, 5)}")
    assert (reading.captures.interval_s[0], reading.disks.write_kib_s[1]) == (5, 100)


def test_stamps_that_a_pipe_held_back_are_not_used():
    reading = read(Iostat(prefix="2024-03-14 10:00:00 ").text(6))
    assert values(reading.captures.clock_kind) == [None]
    assert "bursts" in reading.source.notes[0]


def test_a_report_that_lacks_its_last_devices_is_left_out():
    text = Iostat().text()
    reading = read(text[: text.rindex("nvme0n1")])
    assert values(reading.reports.report) == [0, 1, 2]
    assert "cut off" in reading.source.losses[0]


def test_one_capture_s_dates_settle_another_s():
    text = Iostat(time="%d/%m/%Y %T").text(2)
    reading = read(text.replace("14/03", "04/03") + text)
    assert (str(reading.reports.clock[0].date()), reading.source.notes) == ("2024-03-04", [])


def test_no_report_is_an_error():
    with pytest.raises(BenchbookError, match="no whole report"):
        read(f"{BANNER}\n\n{OLD_HEADER.rstrip()}")


OPTIONS = ["", "-x", "-dxm", "-xh", "-h", "-xt --pretty", "-xz", "-p ALL -x", "-Nk", "-x --dec=0"]
OPTIONS += ["-xs", "-s", "-c", "-xy", "-dy", "-o JSON -xt", "-o JSON", "-o JSON -xy"]


def test_the_installed_iostat(program):
    started = {
        options: subprocess.Popen(
            [program("iostat"), *options.split(), "1", "2"], stdout=subprocess.PIPE
        )
        for options in OPTIONS
    }
    readings = {options: read(each.communicate()[0]) for options, each in started.items()}
    for options, reading in readings.items():
        assert values(reading.reports.report) == (
            [1, 2] if re.search(r"-[xd]y", options) else [0, 1]
        )
        assert (reading.source.losses, reading.source.unrecognised_lines) == ([], 0), options
    since_boot = {
        options: each.disks.query("report == 0").write_kib_s.max()
        for options, each in readings.items()
    }
    for options in ("", "-dxm", "-xh", "-h", "-xt --pretty", "-Nk", "-o JSON -xt", "-o JSON"):
        assert since_boot[options] == pytest.approx(since_boot["-x"], rel=0.1, abs=11, nan_ok=True)


CPU_HEADER = "avg-cpu: %user %nice %system %iowait %idle\n"


@pytest.mark.parametrize("rest", ["16.00 40.00 900.00 5.00 99.00", "8.00 1.00 1.00 1.00 89.00"])
def test_the_end_of_a_wrapped_row_is_no_cpu_row(rest):
    table = f"Device: r/s w/s wkB/s\navgrq-sz avgqu-sz await svctm %util\nsda 0 5 80\n{rest}\n"
    reading = read(f"{CPU_HEADER} 10.00 0.00 5.00 5.00 80.00\n\n{table}\n" * 3)
    assert values(reading.reports.cpu_user_pct) == [10] * 3
    assert values(reading.disks.write_kib_s) == [80] * 3
    assert [each[:29] for each in reading.source.losses] == ["line 7: the lines are wrapped"]


def test_cpu_rows_away_from_their_header_must_add_up():
    rows = "10.00 0.00 5.00 5.00 80.00\n" + "1 2 3 4 5\n20.00 0.00 5.00 5.00 70.01\n" * 2
    assert values(read(CPU_HEADER + rows).reports.cpu_user_pct) == [10, 20, 20]


@pytest.mark.parametrize("host", ["", "(cut out) "])
def test_a_banner_needs_no_host(host):
    reading = read(Iostat().text().replace("(db1) ", host))
    assert values(reading.reports.report) == [0, 1, 2, 3]
    assert values(reading.captures.loc[0, ["host", "cpus"]]) == [None, 8]


@pytest.mark.parametrize(
    ("text", "reports"),
    [
        (_with_totals(9000), [0]),
        (_with_totals(9000, 9030, 9060), [0, 0, 0]),
        (_with_totals(9000, 1, 9030, 1), [0, 1, 0, 1]),
        (_with_totals(600, 600), [1, 2]),
        ("".join(f"{stamp(at)}\n{_with_totals(600 + at)}" for at in (0, 30)), [0, 0]),
        (f"{BANNER}\n\n{_with_totals(1)}", [1]),
        (f"{BANNER}\n\n{_with_totals(300)}", [0]),
    ],
    ids=range(7),
)
def test_totals_tell_the_time_since_boot_from_an_interval(text, reports):
    reading = read(text)
    assert values(reading.reports.report) == values(reading.disks.report) == reports


def test_a_date_above_the_banner_is_the_time_of_the_first_report():
    reading = read("".join(f"{stamp(at)}\n{Iostat().text(3)}" for at in (0, 2, 5)))
    assert [str(each) for each in reading.reports.clock[2:5]] == ["NaT", stamp(2), "NaT"]
    assert (values(reading.captures.interval_s), reading.source.unrecognised_lines) == ([1] * 3, 0)


def test_oswatcher_s_reports_are_samples_of_a_second():
    report = "\n".join(Iostat().report(1)) + "\n"
    reading = read("".join(f"zzz ***{stamp(at, '%a %b %d %T CET %Y')}\n{report}" for at in (0, 30)))
    assert [str(each) for each in reading.reports.clock] == [stamp(0), stamp(30)]
    assert reading.captures[["reports", "interval_s"]].values.tolist() == [[1, 1]] * 2


@pytest.mark.parametrize(
    ("requests", "are_intervals"),
    [
        ([6.33 + 0.01 * n for n in range(30)], False),
        ([6.33, 9.5, 7.25, 12.5, 6.75, 8.5], True),
        ([500.0] * 30, True),
    ],
    ids=["creeping", "varied", "whole requests"],
)
def test_a_loop_without_banners_gives_only_means_since_boot(requests, are_intervals):
    header = "Device r/s w/s rkB/s wkB/s %util\n"
    reading = read(
        "".join(f"{header}sda 0.00 {n:.2f} 0.00 {16 * n:.2f} 5.00\n\n" for n in requests)
    )
    assert set(reading.reports.since_boot) == {not are_intervals}
    assert are_intervals or "mean since boot" in reading.source.losses[0]


def test_devices_under_a_damaged_header_are_unknown_and_not_idle():
    layout = Iostat(9, cpu=False)
    header, *rest = layout.report(2)
    reading = read(layout.text(2) + "\n".join([header[:-16], *rest, *layout.report(3), ""]))
    assert values(reading.disks.write_kib_s[reading.disks.report == 2]) == [None] * 3


def test_the_end_of_a_broken_cpu_row_is_no_row():
    reading = read(Iostat().text(3).replace("    11.00 ", "    11.\n00 "))
    assert values(reading.reports.cpu_user_pct) == [11, None, 13]


@pytest.mark.parametrize("time", [None, "%Y-%m-%d %T"])
def test_one_odd_report_among_many_alike_keeps_its_place(time):
    text = Iostat(time=time).text(40)
    row = next(line for line in text.splitlines(True) if f" {write_kib_s(17, 1)}.00 " in line)
    reading = read(text.replace(row, ""))
    wanted = [(n, at) for n in range(40) for at in range(3) if (n, at) != (17, 1)]
    assert values(reading.disks.write_kib_s) == [write_kib_s(*each) for each in wanted]
    assert values(reading.disks.report) == [n for n, _ in wanted]
    assert values(reading.reports.cpu_user_pct) == list(range(11, 51))
    assert not time or str(reading.reports.clock[30]) == stamp(30)
