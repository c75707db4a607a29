"""The built-in tests: the installed sysbench's own output, and the forms of other versions."""

import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from sysbench_dialects import Writer, lines, read

FILES = ("fileio", "--file-num=2", "--file-total-size=1M", "--file-fsync-end=off")
# Slow, since sysbench reads its clock twice for a summary, and a busy machine comes between.
RANDOM = (*FILES, "--file-test-mode=rndrw", "--rate=50")
# A row in the checkpoint's own second would be printed into it, by another thread.
CHECKPOINT = ("--report-checkpoints=1", "--report-interval=2")
RUNS = {
    "cpu": ("cpu", "--rate=200", "--cpu-max-prime=100", "--histogram", *CHECKPOINT),
    "memory": ("memory", "--rate=400", "--memory-block-size=16K", "--histogram"),
    "fileio": (*RANDOM, "--file-fsync-freq=10"),
    "fsync-all": (*RANDOM, "--file-fsync-all=on"),
    "threads": ("threads", "--events=50", "--percentile=0"),
    "mutex": ("mutex", "--mutex-locks=100"),
}


@pytest.fixture(scope="module")
def recorded(program, tmp_path_factory):
    sysbench = program("sysbench")
    processes = {}
    for name, arguments in RUNS.items():
        folder = tmp_path_factory.mktemp(name)
        if "fileio" in arguments:
            subprocess.run(
                [sysbench, *FILES, "prepare"], cwd=folder, check=True, capture_output=True
            )
        command = [sysbench, "--threads=2", "--time=3", "--report-interval=1", *arguments, "run"]
        processes[name] = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True)
    return {
        name: read(lines(" ".join(process.args)) + process.communicate()[0])
        for name, process in processes.items()
    }


@pytest.mark.parametrize("name", RUNS)
def test_every_line_of_a_real_run_is_understood(recorded, name):
    result = recorded[name]
    assert (result.only["status"], result.only["threads"]) == ("complete", 2)
    assert result.only["workload"] == RUNS[name][0]
    assert result.only["tps"] > 0
    assert (result.source.unrecognised_lines, result.source.losses) == (0, [])


def test_a_real_histogram_holds_every_event(recorded):
    result = recorded["memory"]
    assert sum(row["events"] for row in result.histograms) == result.only["events"]


def test_a_real_histogram_that_covers_only_the_time_after_a_checkpoint_is_left_out(recorded):
    result = recorded["cpu"]
    assert (result.only["checkpoints"], result.only["latency_percentile_ms"]) == (1, None)
    assert result.histograms == []


@pytest.mark.parametrize(("name", "fsyncs"), [("fileio", 1), ("fsync-all", 0)])
def test_what_fileio_counts_as_events(recorded, name, fsyncs):
    only = recorded[name].only
    assert only["others"] > only["events"] / 10
    requests = only["reads"] + only["writes"] + fsyncs * only["others"]
    assert requests == pytest.approx(only["events"], abs=3)


def test_in_the_recorded_studies_rows_agree_with_summaries_and_stamps_give_a_clock(examples):
    workloads = set()
    for path in (*examples.rglob("*.sysbench"), *examples.rglob("sysbench.log")):
        result = read(path.read_bytes())
        only = result.only
        workloads.add(only["workload"])
        in_rows = sum(row["tps"] * row["length_s"] for row in result.intervals)
        # A run goes on for a moment after its last row.
        rest_s = only["total_time_s"] - result.intervals[-1]["t_s"]
        at_most = in_rows + rest_s * max(result.column("tps")) + only["threads"]
        assert 0.99 * in_rows <= only["events"] <= 1.01 * at_most, path
        started = next(line for line in path.read_text().split("\n") if "Threads started" in line)
        stamp = datetime.fromisoformat(started.split()[0])
        assert abs(only["started_at"].replace(tzinfo=UTC) - stamp) < timedelta(seconds=0.5), path
        assert (only["clock_kind"], result.source.unrecognised_lines) == ("utc", 0)
    assert workloads >= {"sql", "fileio"}


def fileio(*options, mib_s=(1.0, 0.5), dialect="1.0"):
    reads, writes = (f"{each:.2f}" for each in mib_s)
    if dialect == "0.5":
        row = (
            f"reads: {reads} MB/s writes: {writes} MB/s fsyncs: 4.00/s response time: 0.250ms (95%)"
        )
    else:
        row = f"reads: {reads} MiB/s writes: {writes} MiB/s fsyncs: 4.00/s latency (ms,95%): 0.250"
    return Writer(dialect).preamble(*options) + lines(f"[ 1s ] {row}")


@pytest.mark.parametrize(
    ("text", "requests"),
    [
        (fileio("Block size 16KiB"), 100),
        (fileio("Block size 512B"), 3076),
        (fileio("Block size 16Kb", dialect="0.5"), 96),
        (fileio("Block size 16KiB", "Calling fsync() after each write operation."), 96),
        (fileio("Block size 16KiB", "Merging requests up to 64KiB for sequential IO."), None),
        (fileio("Block size 512B", mib_s=(0.03, 0)), None),
        (fileio(), None),
    ],
)
def test_fileio_rows_get_a_request_rate(text, requests):
    result = read(text)
    assert result.column("tps") == [requests]
    assert result.only["rate_unit"] == "I/O requests"
    assert bool(result.source.notes) == (requests is None)


def test_an_idle_fileio_row_has_no_latency():
    idle = "[ 2s ] reads: 0.00 MiB/s writes: 0.00 MiB/s fsyncs: 0.00/s latency (ms,95%): 0.001"
    result = read(fileio("Block size 16KiB") + lines(idle))
    assert result.column("tps") == [100, 0]
    assert result.column("read_kib_s") == [1024, 0]
    assert result.column("latency_percentile_ms") == [0.25, None]


@pytest.mark.parametrize(("size", "operations"), [("4KiB", 2560), ("0KiB", None)])
def test_memory_rows_get_an_operation_rate(size, operations):
    text = Writer().preamble(f"  block size: {size}") + lines("[ 1s ] 10.00 MiB/sec")
    assert read(text).column("tps") == [operations]


def test_the_fileio_summary_of_1_1():
    summary = lines(
        "Throughput:",
        "         read:  IOPS=640.00 10.00 MiB/s (10.49 MB/s)",
        "         write: IOPS=320.00 5.00 MiB/s (5.24 MB/s)",
        "         fsync: IOPS=40.00",
        "",
        "Latency (ms):",
        "         avg:                                  4.00",
        "         95th percentile:                      6.09",
    )
    for result in read(Writer("1.1").preamble() + summary), read(summary):
        only = result.only
        assert (only["tps"], only["read_kib_s"], only["write_kib_s"]) == (1000, 10240, 5120)
        assert (only["latency_avg_ms"], only["events"], only["total_time_s"]) == (4, None, None)
    assert read(summary * 2).each("tps") == [1000, 1000]


def test_the_cpu_summary_of_1_1():
    general = Writer("1.1").summary().partition("Throughput:")
    only = read(lines("CPU speed:", "    events per second:   100.00") + "".join(general[1:])).only
    assert (only["workload"], only["tps"], only["events"]) == ("cpu", 100, 1000)


def test_the_fileio_summary_of_0_4():
    only = read(
        lines(
            "Operations performed:  600 Read, 400 Write, 1280 Other = 2280 Total",
            "Read 9.375Mb  Written 6400Kb  Total transferred 15.625Mb  (1.5625Mb/sec)",
            "  100.00 Requests/sec executed",
            "Test execution summary:",
            "    total time:                          10.0000s",
            "    total number of events:              1000",
            "    per-request statistics:",
            "         avg:                            0.0045s",
        )
    ).only
    assert (only["tps"], only["reads"], only["others"]) == (100, 600, 1280)
    assert (only["read_kib_s"], only["write_kib_s"], only["latency_avg_ms"]) == (960, 640, 4.5)
