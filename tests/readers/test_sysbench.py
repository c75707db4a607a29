"""Rows, summaries and the bounds of an execution."""

import pytest

from benchbook.errors import BenchbookError
from benchbook.readers.sysbench import results
from sysbench_dialects import DIALECTS, Row, Writer, lines, read, steady

SQL = Writer()
BANNER = "sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)"


def histogram(*buckets):
    return lines(
        "Latency histogram (values are in milliseconds)",
        "       value  ------------- distribution ------------- count",
        *(f"{ms:12.3f} |{'*' * (count // 20):40} {count}" for ms, count in buckets),
        " ",
    )


def test_a_whole_run():
    result = read(Writer(rate=120).log([Row(1, 90.5, 8.43), Row(2, 109.5, 6.09)], 200, 2))
    assert result.intervals[0] == {
        "execution": 1,
        "line": 10,
        "t_s": 1,
        "length_s": 1,
        "threads": 4,
        "tps": 90.5,
        "qps": 1810,
        "reads_s": 1267,
        "writes_s": 362,
        "others_s": 181,
        "latency_percentile_ms": 8.43,
        "errors_s": 0.5,
        "reconnects_s": 0,
        "queue_length": 11,
        "concurrency": 4,
        "read_kib_s": None,
        "write_kib_s": None,
    }
    known = {name: value for name, value in result.only.items() if value is not None}
    assert known.pop("summary_text").startswith("SQL statistics:\n    queries performed:\n")
    assert known == {
        "execution": 1,
        "line": 1,
        "status": "complete",
        "version": "1.0.20",
        "workload": "sql",
        "threads": 4,
        "rate": 120,
        "intervals": 2,
        "total_time_s": 2,
        "events": 200,
        "rate_unit": "transactions",
        "tps": 100,
        "qps": 2000,
        "transactions": 200,
        "reads": 2800,
        "writes": 800,
        "others": 400,
        "errors": 3,
        "latency_min_ms": 2.55,
        "latency_avg_ms": 40,
        "latency_max_ms": 127.5,
        "latency_sum_ms": 8000,
        "percentile": 95,
        "latency_percentile_ms": 12.75,
        "percentile_cap_ms": 100_000,
        "checkpoints": 0,
        "forced_shutdown": False,
        "fatal_lines": 0,
        "summary_line": 14,
    }
    assert (result.source.unrecognised_lines, result.source.losses) == (0, [])


def test_skipped_stamps_weigh_more():
    assert read(SQL.log([Row(2, 5), Row(71, 1), Row(72, 9)])).column("length_s") == [2, 69, 1]


def test_rows_between_holes_cover_the_shortest_step():
    text = SQL.rows([Row(10, 5)]) + lines("...") + SQL.rows([Row(600, 6)])
    assert read(text).column("length_s") == [10, 10]


def test_a_pasted_command_gives_the_length_of_a_quoted_row():
    text = lines("sysbench oltp_insert --report-interval=5 run") + SQL.rows([Row(600, 6)])
    assert read(text).column("length_s") == [5]


def test_an_excerpt_does_not_reach_back_to_the_start():
    result = read(SQL.rows([Row(500, 5), Row(510, 6), Row(520, 7)]))
    assert result.column("length_s") == [10, 10, 10]
    assert (result.only["status"], result.only["threads"]) == ("incomplete", 4)


@pytest.mark.parametrize(
    "hole", ["...", "(88 rows left out)", "。。。", "\0" * 40, "[ 2s ] thds: 4 tps: 1"]
)
def test_a_row_after_a_hole_covers_one_interval(hole):
    text = SQL.preamble() + SQL.rows([Row(1, 5)]) + lines(hole) + SQL.rows([Row(90, 6)])
    assert read(text).column("length_s") == [1, 1]


@pytest.mark.parametrize("tps", ["-nan", "inf", "1,5", "1.2.3", "9" * 400 + ".00"])
def test_a_damaged_row_is_reported(tps):
    result = read(SQL.log([Row(1, 5), Row(2, 77), Row(3, 6)]).replace("77.00", tps))
    assert result.column("tps") == [5, 6]
    assert result.source.losses[0].startswith("line 10: an interval row is damaged")


def test_two_rows_on_one_line_are_reported():
    result = read(SQL.log(steady(4)).replace("\n[ 3s", " [ 3s"))
    assert (result.column("t_s"), result.column("length_s")) == ([1, 4], [1, 1])
    assert result.source.losses[0].startswith("line 10: an interval row is damaged")


@pytest.mark.parametrize("dialect", ["0.4", "0.5", "1.0", "events"])
@pytest.mark.parametrize("remark", [" <-- node 2 is down", " 2024-03-09 10:00:01"])
def test_a_remark_may_follow_a_row(dialect, remark):
    plain = Writer(dialect).rows(steady(2))
    assert read(plain.replace("\n", f"{remark}\n")).intervals == read(plain).intervals


@pytest.mark.parametrize("remark", [" (good)", "#good", "//good"])
def test_a_remark_may_follow_a_figure(remark):
    assert read(SQL.summary().replace("40.00", f"40.00{remark}")).only["latency_avg_ms"] == 40


@pytest.mark.parametrize(("rank", "latency_ms"), [(50, 3.5), (95, 12.75), (99, 60.5)])
def test_of_several_percentiles_that_of_the_rows_is_kept(rank, latency_ms):
    text = SQL.log(steady(2)).replace("ms,95%", f"ms,{rank}%")
    text = text.replace("95th", "50th percentile: 3.50\n95th")
    only = read(text.replace("sum:", "99th percentile: 60.50\nsum:")).only
    assert (only["percentile"], only["latency_percentile_ms"]) == (rank, latency_ms)


def test_a_line_of_progress_dots_is_passed_over():
    result = read(lines("." * 200 + " done") + SQL.log(steady(1)))
    assert (result.only["status"], result.source.unrecognised_lines) == ("complete", 1)


def test_a_stall_has_no_latency():
    result = read(SQL.log([Row(1, 5), Row(2, 0, 0)]))
    assert result.column("tps") == [5, 0]
    assert result.column("latency_percentile_ms") == [7.25, None]


def test_a_percentile_of_zero_is_missing():
    only = read(SQL.summary(p95=0)).only
    assert (only["percentile"], only["latency_percentile_ms"]) == (95, None)


@pytest.mark.parametrize("between", ["", "harness: measuring now"])
def test_the_first_row_after_a_warmup_has_no_rates(between):
    writer = Writer("1.1")
    text = writer.preamble("Warmup time: 30s") + lines("Warming up for 30 seconds...", between)
    result = read(text + writer.rows(steady(2)) + writer.summary())
    assert result.only["warmup_time_s"] == 30
    assert (result.column("tps"), result.column("qps")) == ([None, 100], [None, 2000])


def test_a_fork_may_not_count_reconnects():
    result = read(SQL.log(steady(1)).replace("reconn/s: 0.00", "reconn/s: N/A"))
    assert (result.column("tps"), result.column("reconnects_s")) == ([100], [None])


def test_a_forks_extra_fields_are_passed_over():
    result = read(SQL.log(steady(1)).replace("reconn/s: 0.00", "reconn/s: 0.25 retry/s: 9.00"))
    assert result.column("reconnects_s") == [0.25]


class TestScriptWithoutTransactions:
    writer = Writer("0.5")
    rows = writer.rows(steady(2, 50)).replace("tps: 50.00", "tps: 0.00")

    def test_events_are_counted(self):
        result = read(self.rows + self.writer.summary(100, 2, transactions=0))
        assert (result.only["tps"], result.only["rate_unit"]) == (50, "events")
        assert result.column("tps") == [50, 50]

    def test_rows_have_no_rate_if_events_differ_in_queries(self):
        summary = self.writer.summary(100, 2, transactions=0).replace(" 1400\n", " 1450\n")
        assert read(self.rows + summary).column("tps") == [None, None]

    def test_rows_have_no_rate_if_the_run_was_killed(self):
        assert read(self.rows).column("tps") == [None, None]

    def test_a_true_stall_stays_zero(self):
        assert read(self.writer.rows([Row(1, 0, 0)])).column("tps") == [0]


class TestCheckpoints:
    def text(self, writer, first="", second=""):
        total = 6 if writer.old else 10
        return (
            writer.preamble()
            + lines("[ 4s ] Checkpoint report:")
            + first
            + writer.summary(100, 4, p95=50)
            + second
            + writer.summary(900, 6, total=total, p95=10)
        )

    @pytest.mark.parametrize("dialect", ["0.5", "1.0", "1.1", "events"])
    def test_totals_cover_the_whole_run(self, dialect):
        only = read(self.text(Writer(dialect))).only
        assert (only["checkpoints"], only["events"], only["total_time_s"]) == (1, 1000, 10)
        assert (only["tps"], only["latency_avg_ms"]) == (100, 40)
        assert (only["latency_min_ms"], only["latency_max_ms"]) == (2, 500)
        assert only["latency_percentile_ms"] is None

    def test_histograms_give_the_percentile(self):
        first, second = histogram((9, 40), (50, 60)), histogram((9, 800), (20, 100))
        result = read(self.text(SQL, first, second))
        assert [(row["latency_ms"], row["events"]) for row in result.histograms] == [
            (9, 840),
            (20, 100),
            (50, 60),
        ]
        assert result.only["latency_percentile_ms"] == 50

    def test_a_histogram_with_lines_missing_gives_none(self):
        result = read(self.text(SQL, histogram((9, 40)), histogram((9, 800), (20, 100))))
        assert (result.histograms, result.only["latency_percentile_ms"]) == ([], None)

    def test_a_histogram_may_miss_the_events_during_a_reset(self):
        result = read(self.text(SQL, histogram((9, 100)), histogram((9, 888))))
        assert (len(result.histograms), result.source.losses) == (1, [])

    def test_a_checkpoint_is_no_final_summary(self):
        text = SQL.preamble() + SQL.rows(steady(4)) + lines("[ 4s ] Checkpoint report:")
        only = read(text + SQL.summary() + SQL.rows([Row(5, 1)])).only
        assert (only["status"], only["intervals"], only["tps"]) == ("incomplete", 5, None)


class TestBounds:
    def test_a_failed_attempt_is_an_execution(self):
        fatal = lines("FATAL: cannot reach mysql://sb:hunter2@db1", "FATAL: Thread init failed!")
        result = read(SQL.preamble().replace("Threads started!", fatal) + SQL.log(steady(2)))
        assert result.each("status") == ["failed", "complete"]
        assert result.each("fatal_lines") == [2, 0]
        assert result.executions[0]["fatal_message"] == "FATAL: cannot reach mysql://sb:***@db1"
        assert result.column("execution") == [2, 2]

    def test_prepare_and_cleanup_are_not(self):
        prepare = lines(BANNER, "Creating table 'sbtest1'...", "FATAL: table exists")
        cleanup = lines(BANNER, "Dropping table 'sbtest1'...")
        assert read(prepare + SQL.log(steady(1)) + cleanup).each("line") == [4]
        alone = read(prepare)
        assert alone.executions == []
        assert "no run" in alone.source.notes[0]

    def test_the_parallel_prepare_of_old_versions_is_not(self):
        old = Writer("0.5")
        load = old.preamble() + lines("Creating table 'sbtest1'...") + old.summary(transactions=0)
        assert read(load + old.log(steady(1))).each("transactions") == [1000]

    def test_a_clock_going_backwards_begins_a_run(self):
        assert read(SQL.rows(steady(3) + steady(2))).each("intervals") == [3, 2]

    def test_single_rows_of_several_runs_stay_apart(self):
        text = "".join(Writer(threads=count).rows([Row(60, 5)]) for count in (1, 2))
        assert read(text).each("threads") == [1, 2]

    @pytest.mark.parametrize("dialect", DIALECTS)
    def test_each_pasted_summary_is_a_run(self, dialect):
        result = read("".join(Writer(dialect, count).summary(count * 70) for count in (2, 16)))
        assert (result.each("threads"), result.each("tps")) == ([2, 16], [14, 112])

    def test_rows_below_a_shortened_summary_are_another_run(self):
        result = read(SQL.summary().partition("Latency")[0] + SQL.rows(steady(2)))
        assert result.each("status") == ["complete", "incomplete"]

    def test_the_last_row_can_come_after_the_summary(self):
        assert read(SQL.log(steady(9)) + SQL.rows([Row(10, 5)])).each("intervals") == [10]

    def test_a_banner_can_follow_a_killed_runs_last_bytes(self):
        result = read(SQL.preamble() + SQL.rows(steady(3))[:-50] + SQL.log(steady(1)))
        assert result.each("status") == ["incomplete", "complete"]
        assert result.each("intervals") == [2, 1]
        assert len(result.source.losses) == 1

    def test_a_row_can_follow_a_forced_shutdown(self):
        fatal = lines("FATAL: The --max-time limit has expired, forcing shutdown...")
        text = SQL.preamble() + SQL.rows([Row(9, 1)]) + fatal + SQL.rows([Row(10, 0)])
        only = read(text + SQL.summary()).only
        assert (only["status"], only["intervals"], only["forced_shutdown"]) == ("complete", 2, True)

    def test_a_harness_that_echoes_the_thread_count_adds_no_run(self):
        result = read(lines("Number of threads: 4") + SQL.log(steady(1)) + lines("avg: 3", "Done"))
        assert result.only["latency_avg_ms"] == 40
        assert result.source.unrecognised_lines == 2

    def test_two_processes_in_one_file_are_reported(self):
        result = read(SQL.preamble() + SQL.rows(sorted(steady(5) * 2)))
        assert "several sysbench processes" in result.source.losses[0]


@pytest.mark.parametrize("dialect", ["csv", "json"])
def test_a_hook_can_be_the_final_report(dialect):
    writer = Writer(dialect)
    final = Writer(dialect, threads=0).row(Row(3, 99.5, 8.5))
    only = read(writer.preamble() + writer.rows(steady(2)) + lines(final)).only
    assert (only["status"], only["threads"], only["intervals"]) == ("complete", 4, 2)
    assert (only["tps"], only["total_time_s"], only["latency_percentile_ms"]) == (99.5, 3, 8.5)


@pytest.mark.parametrize("dialect", ["csv", "json"])
def test_a_hook_s_final_report_belongs_to_the_histogram_above_it(dialect):
    writer = Writer(dialect)
    final = Writer(dialect, threads=0).row(Row(2, 99.5))
    result = read(writer.preamble() + writer.rows(steady(2)) + histogram((9, 199)) + lines(final))
    assert [result.only[name] for name in ("threads", "intervals", "tps")] == [4, 2, 99.5]
    assert (len(result.histograms), result.source.losses) == (1, [])


@pytest.mark.parametrize(("option", "rank"), [("", 95), ("--percentile=99", 99), ("$MORE", None)])
def test_a_summary_in_csv_is_read_by_its_header(option, rank):
    writer = Writer("csv")
    text = lines(f"sysbench oltp_scan --threads=4 {option} run") + writer.preamble()
    text += writer.rows(steady(2)) + histogram((9, 1000))
    text += lines(
        "TotalTime,RunningThreads,totalEvents,Events/s,operations/s,latencyPct95(μs) ,"
        "Latency(ms) avg, Latency(ms) sum",
        "2,4,1000.00,499.50,999.00,9.25,0.01,8.00",
    )
    result = read(text * 2)
    assert (result.each("status"), result.source.losses) == (["complete"] * 2, [])
    names = ("tps", "qps", "latency_avg_ms", "percentile", "latency_percentile_ms")
    assert [result.executions[1][name] for name in names] == [499.5, 999, 8, rank, 9.25]


@pytest.mark.parametrize(("counted", "is_kept"), [(5999, True), (5980, False), (6100, False)])
def test_a_histogram_must_count_the_run_s_events(counted, is_kept):
    result = read(SQL.preamble() + histogram((9, counted)) + SQL.summary(6000, 60))
    assert bool(result.histograms) == is_kept
    assert is_kept or f"counts {counted:,} events but the run 6,000" in result.source.losses[0]


def test_other_json_is_no_row():
    text = SQL.preamble() + SQL.rows(steady(2)) + lines("{", '"time": 1,', '"load": 3', "}")
    assert read(text + SQL.summary()).each("intervals") == [2]


def test_a_summary_that_was_cut_is_reported():
    result = read(SQL.log(steady(1)).partition("Latency")[0])
    assert (result.only["tps"], result.only["latency_avg_ms"]) == (100, None)
    assert result.source.losses[0].startswith("line 10: the summary ends before its latencies")


def test_a_retyped_figure_is_reported():
    result = read(SQL.summary().replace("40.00", "40,00"))
    assert result.only["latency_avg_ms"] is None
    assert "not as sysbench prints it" in result.source.losses[0]


def test_a_file_with_nothing_whole_is_an_error():
    with pytest.raises(BenchbookError, match="no whole interval row or summary"):
        read("[ 1s ] thds: 4 tps: 1")


@pytest.mark.parametrize("rows", [0, 2])
def test_a_run_whose_line_ends_are_lost_does_not_pass_for_a_prepare(rows):
    with pytest.raises(BenchbookError, match="no whole interval row or summary"):
        read(lines(SQL.log(steady(rows)).replace("\n", " ")))


def test_a_very_long_run_streams(monkeypatch):
    text = SQL.log([Row(t * t, t) for t in range(1, 12)])
    whole = read(text)
    monkeypatch.setattr(results, "MOST_WAITING_ROWS", 3)
    assert read(text)[:3] == whole[:3]


@pytest.mark.parametrize(
    "remark", ["   <--- failover at 2.5", " # 1,2", "//stop", ",stall", ",,", "←"]
)
def test_a_remark_after_a_csv_row_keeps_the_row(remark):
    rows = Writer("csv").rows(steady(3))
    assert read(rows.replace("\n", f"{remark}\n")).intervals == read(rows).intervals


@pytest.mark.parametrize("writes", ["9000.00,4500.00", "4500.00,9000.00"], ids=["later", "2020"])
def test_a_fork_s_total_of_writes_is_told_from_their_rate(writes):
    writer = Writer("csv")
    summary = lines(
        "TotalTime,RunningThreads,totalEvents,Events/s,Tot writes,writes/s,latencyPct",
        f"2,0,1000.00,500.00,{writes},9.25",
    )
    result = read(writer.preamble() + writer.rows(steady(2)) + summary)
    assert (result.only["writes"], result.source.losses) == (9000, [])
