"""What comes with a log: command lines, hosts, time stamps and other people's text."""

import datetime
import json
import re
from itertools import chain

import pytest

from benchbook.readers import sysbench
from benchbook.readers.source import Head
from sysbench_dialects import Row, Writer, lines, read, steady

SQL = Writer()
START = datetime.datetime(2024, 3, 9, 23, 59, 50)
# As people paste it: the fairness lines, which imply the thread count, are left off.
PASTED = SQL.summary().partition("Threads fairness")[0]


@pytest.mark.parametrize(
    ("command", "script", "threads", "rate"),
    [
        ("me@db:~/sysbench$ sysbench oltp_read_only --threads=8 run", "oltp_read_only", 8, None),
        ("# sysbench --test=/db/oltp.lua --num-threads=3 --tx-rate=50 run", "oltp", 3, 50),
        (
            "$ sysbench oltp_insert \\\n>  --rate=20 \\\n>  --threads=2 run | tee x",
            "oltp_insert",
            2,
            20,
        ),
        ("./tpcc.lua --threads='56' --rate=0 run", "tpcc", 56, None),
        ("docker exec sysbench sysbench oltp_delete run", "oltp_delete", 1, None),
        ("sysbench oltp_delete --threads=$n run", "oltp_delete", None, None),
        ("sysbench oltp_delete $OPTIONS run", "oltp_delete", None, None),
        ("sysbench oltp_delete --threads=8 prepare", None, None, None),
        ("then sysbench did a long run", None, None, None),
        ("sysbench cpu --threads=1 run\nsysbench cpu --threads=2 run", None, None, None),
    ],
)
def test_a_pasted_command_fills_in(command, script, threads, rate):
    only = read(lines(command) + PASTED).only
    assert (only["script"], only["threads"], only["rate"]) == (script, threads, rate)


def test_each_command_goes_with_the_output_below_it():
    text = lines("sysbench oltp_insert --threads=4 run") + SQL.rows(steady(2))
    text += lines("^C", "sysbench oltp_insert --threads=8 run") + PASTED + PASTED
    result = read(text)
    assert result.each("threads") == [4, 8, None]
    assert result.each("status") == ["incomplete", "complete", "complete"]


def test_the_log_outranks_the_command():
    only = read(lines("sysbench oltp_insert --threads=64 --rate=9 run") + SQL.log(steady(1))).only
    assert (only["threads"], only["rate"], only["command"]) == (4, None, None)


def test_no_secret_is_kept():
    command = "MYSQL_PWD=hunter2 sysbench oltp_insert --mysql-password='hunter2 b' --threads=4 run"
    only = read(lines(command) + PASTED.replace("40.00", "40.00 <- with password=hunter2")).only
    assert only["command"] == "sysbench oltp_insert --mysql-password=*** --threads=4 run"
    assert only["latency_avg_ms"] == 40
    assert "hunter2" not in str(only)


@pytest.mark.parametrize("form", ["{}: {}", "{}  | {}", "[{}] {}"])
def test_interleaved_hosts_stay_apart(form):
    logs = [
        [
            form.format(host, line)
            for line in Writer(threads=n).log(steady(3, n), n * 10).split("\n")
        ]
        for host, n in (("load1", 2), ("load2", 8))
    ]
    result = read(lines(*chain.from_iterable(zip(*logs, strict=True))))
    assert result.each("host") == ["load1", "load2"]
    assert result.each("threads") == result.each("tps") == [2, 8]
    assert result.column("tps") == [2, 2, 2, 8, 8, 8]


@pytest.mark.parametrize("prefix", ["> ", "# ", "2024-03-09 10:00:00,123 4f1a MainThread INFO  "])
def test_any_constant_prefix_is_seen_through(prefix):
    result = read(lines(*(prefix + line for line in SQL.log(steady(3)).splitlines())))
    assert (result.only["status"], result.only["intervals"]) == ("complete", 3)
    assert result.only["latency_percentile_ms"] == 12.75


def test_a_json_list_of_lines_is_seen_through():
    result = read(json.dumps({"stdout_lines": SQL.log(steady(3)).splitlines()}, indent=4))
    assert [result.only[name] for name in ("threads", "intervals", "tps")] == [4, 3, 100]
    assert result.only["latency_percentile_ms"] == 12.75


@pytest.mark.parametrize(
    "keep",
    [
        lambda log: json.dumps({"host": "db1", "stdout": log, "rc": 0}),
        lambda log: json.dumps({"stdout": log.replace("\n", "\r\n")}, indent=2),
        lambda log: json.dumps({"stdout": log, "stdout_lines": log.splitlines()}),
        lambda log: json.dumps({"stdout": log, "stdout_lines": log.splitlines()}, indent=2),
        lambda log: lines(*(json.dumps({"log": each}) for each in log.splitlines(keepends=True))),
        lambda log: repr(log.encode()),
    ],
)
@pytest.mark.parametrize("dialect", ["0.5", "1.0", "1.1"])
def test_output_in_an_escaped_string(keep, dialect):
    result = read(keep(Writer(dialect).log(steady(3))))
    assert [result.only[name] for name in ("threads", "intervals", "tps")] == [4, 3, 100]
    assert (result.only["latency_percentile_ms"], result.source.losses) == (12.75, [])


def test_the_runs_in_one_line_of_json_keep_their_rows():
    result = read(json.dumps([Writer(threads=n).log(steady(n)) for n in (2, 3)]))
    assert (result.each("threads"), result.each("intervals")) == ([2, 3], [2, 3])


@pytest.mark.parametrize("form", ["{}<br />", "<p>{}</p>", "**{}**", "{}  # a remark"])
def test_markup_and_remarks_are_passed_over(form):
    text = SQL.rows(steady(2)) + SQL.summary()
    result = read(lines(*(form.format(line.strip()) for line in text.splitlines() if line)))
    assert [result.only[name] for name in ("intervals", "reads", "tps")] == [2, 14_000, 100]
    assert (result.only["latency_percentile_ms"], result.source.unrecognised_lines) == (12.75, 0)


def test_a_summary_run_into_one_line_is_reported():
    start, heading, rest = SQL.summary().partition("General statistics:")
    result = read(lines(f"{start}{heading} {' '.join(rest.split())}"))
    assert (result.only["tps"], result.only["latency_avg_ms"]) == (100, None)
    assert "not as sysbench prints it" in result.source.losses[0]


def test_runs_interleaved_under_unknown_prefixes_are_reported():
    text = lines(*(f"<{n}> {line}" for line in SQL.log(steady(3)).splitlines() for n in "ab"))
    assert "several prefixes" in read(text).source.losses[0]


def stamped(count, arrival, *, every=1, warmup=0, killed=False, zone="+00:00"):
    """A log whose line of time t gets the stamp START + arrival(t)."""
    end = count * every
    parts = [(-warmup, SQL.preamble(*[f"Warmup time: {warmup}s"] * bool(warmup), every=every))]
    parts += [(row.t_s, SQL.rows([row])) for row in steady(count, every=every)]
    parts += [] if killed else [(end, SQL.summary(seconds=end))]
    return "".join(
        f"{START + datetime.timedelta(seconds=arrival(t)):%Y-%m-%dT%H:%M:%S.%f}{zone} {line}\n"
        for t, text in parts
        for line in text.splitlines()
    )


class TestStartTime:
    @pytest.mark.parametrize(("zone", "kind", "hours"), [("+02:00", "utc", 2), ("", "local", 0)])
    def test_it_comes_from_the_stamps(self, zone, kind, hours):
        only = read(stamped(20, lambda t: t + t % 3 / 4, zone=zone)).only
        assert only["started_at"] == START - datetime.timedelta(hours=hours)
        assert only["clock_kind"] == kind

    def test_it_is_the_end_of_sysbenchs_warmup(self):
        assert read(stamped(5, lambda t: t, warmup=30)).only["started_at"] == START

    def test_a_log_without_rows_has_one(self):
        text = stamped(9, lambda t: t).splitlines()
        assert read(lines(*(t for t in text if "thds" not in t))).only["started_at"] == START

    def test_a_buffer_does_not_shift_it(self):
        text = stamped(100, lambda t: min((t // 300 + 1) * 300, 1000), every=10)
        assert read(text).only["started_at"] == START

    @pytest.mark.parametrize(
        "text",
        [
            stamped(100, lambda t: (t // 300 + 1) * 300, every=10, killed=True),
            stamped(100, lambda t: 5000 + t / 1000),
            stamped(100, lambda t: t - 3600 * (t > 50)),
        ],
        ids=["buffered and killed", "stamped afterwards", "clock set back"],
    )
    def test_stamps_out_of_step_give_none(self, text):
        result = read(text)
        assert (result.only["started_at"], result.only["clock_kind"]) == (None, None)
        assert "do not keep step" in result.source.notes[0]

    def test_a_date_line_is_no_clock(self):
        result = read(lines("Sat Mar  9 23:59:50 UTC 2024") + SQL.log(steady(3)))
        assert result.only["started_at"] is None
        assert (result.source.unrecognised_lines, result.source.first_unrecognised_line) == (1, 1)


@pytest.mark.parametrize(
    ("text", "is_log"),
    [
        (SQL.preamble(), True),
        (PASTED, True),
        (SQL.rows(steady(1)), True),
        (Writer("0.5").rows(steady(1)), True),
        (Writer("csv").rows(steady(2)), True),
        ("t,threads,tps,qps,r,w,o,p95,err,reconn\n" + Writer("csv").rows(steady(2)), True),
        ("a,b,c,d,e,f,g,h,i,j\n" + ("1,2" + ",3.00" * 8 + "\n") * 2, False),
        ("events per second:  812.25\n", True),
        ("Total operations: 4096 (2048.50 per second)\n", True),
        (Writer("json").rows(steady(1)), True),
        ("sysbench oltp_read_write --threads=8 run | grep 'transactions:'\n", False),
        ("#!/bin/sh\n#   transactions: 10 (1.00 per sec.)\nsysbench cpu run\n", False),
        ("We used sysbench 1.0.20 with 8 threads: 900 tps.\n", False),
        ("1,2,3,4,5,6,7,8,9,10\n" * 3, False),
    ],
)
def test_recognition(text, is_log):
    assert sysbench.FORMAT.recognises(Head(text.encode(), text)) is is_log


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "Results of Tuesday\n\n" + text.replace("\n", "\n\n"),
        lambda text: text.replace(",", ";"),
        lambda text: text.replace(",", ", "),
        lambda text: re.sub("[0-9.]+", r'"\g<0>"', text),
        lambda text: text.replace(".00", "").replace(".50", ".5"),
        lambda text: text.replace("\n", " <- stall\n"),
    ],
    ids=["title", "semicolons", "spaces", "quotes", "short numbers", "remarks"],
)
def test_csv_rows_that_were_saved_again(saved):
    plain = Writer("csv").rows([*steady(3), Row(4, 0, 0)])
    text = saved(plain)
    assert sysbench.FORMAT.recognises(Head(text.encode(), text))
    for name in ("t_s", "tps", "writes_s", "latency_percentile_ms", "errors_s"):
        assert read(text).column(name) == read(plain).column(name)


@pytest.mark.parametrize("gap", [",", ", ", '","'])
def test_a_wider_table_has_no_csv_rows(gap):
    assert read(SQL.log(steady(2)) + gap.join(["3"] * 11) + "\n").each("intervals") == [2]


def test_a_json_row_that_lacks_its_end_is_reported():
    result = read(Writer("json").rows(steady(3)).replace('"reconnects": 0.00', "", 1))
    assert result.column("t_s") == [2, 3]
    assert "an interval row is damaged" in result.source.losses[0]


@pytest.mark.parametrize("gap", ",;")
@pytest.mark.parametrize("cell", ["", "NaN", "#DIV/0!"])
def test_a_csv_row_with_a_cell_that_is_no_number_is_reported(gap, cell):
    rows = [row.split(",") for row in Writer("csv").rows(steady(4)).splitlines()]
    rows[2][2] = cell
    result = read(lines(*map(gap.join, rows)))
    assert result.column("t_s") == [1, 2, 4]
    assert "an interval row is damaged" in result.source.losses[0]
