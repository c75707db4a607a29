import gzip
import zipfile
from statistics import fmean

import duckdb
import pyarrow as pa
import pytest

from benchbook.config.model import Manifest
from benchbook.errors import BenchbookError
from benchbook.findings import Code
from benchbook.readers import monitoring
from benchbook.samples.quantities import load_quantities
from monitoring_files import START, dump, export_line, panel, read, reply

approx = pytest.approx

DOWNLOAD = "-data-as-joinbyfield-2024-03-04 18_44_04.csv"
DB1 = {"node_name": "db1", "instance": "/agent_id/1"}
MODES = {"user": 50, "nice": 5, "system": 10, "irq": 1, "softirq": 4, "iowait": 7, "steal": 3}
CPU = {"user": 55, "system": 15, "iowait": 7, "steal": 3, "idle": 20}
STATUS = "mysql_global_status_"


class Loaded:
    """The quantities of some files, given by path and content."""

    def __init__(self, files, *rules):
        con = duckdb.connect()
        found = [read(content) for content in files.values()]
        kinds = [each.kind for each in found]
        ids = pa.array(range(len(files)), pa.int32())
        texts = (pa.array(column, pa.string()) for column in (list(files), kinds))
        con.register("files", pa.table([ids, *texts], ["file_id", "path", "kind"]))
        for table, field in zip(monitoring.TABLES, ("series", "samples"), strict=True):
            parts = [(0, table.arrow.empty_table())]
            parts += [(at, getattr(each, field)) for at, each in enumerate(found)]
            numbered = [
                part.add_column(0, "file_id", pa.array([at] * len(part), pa.int32()))
                for at, part in parts
            ]
            con.register(table.name, pa.concat_tables(numbered))
        quantities = load_quantities(con, Manifest(series=rules))
        assert len(con.execute("SHOW TABLES").fetchall()) == 3
        self.series = {row["name"]: row for row in quantities.series.to_pylist()}
        assert len(self.series) == len(quantities.series)
        self.samples = {}
        for row in quantities.samples.to_pylist():
            self.samples.setdefault(row["series_id"], []).append(row)
        self.findings = quantities.findings
        self.codes = [finding.code for finding in self.findings]

    def column(self, name, column="value"):
        return [row[column] for row in self.samples[self.series[name]["series_id"]]]

    def means(self):
        """Of the series that are a quantity."""
        return {
            name: fmean(value for value in self.column(name) if value is not None)
            for name, row in self.series.items()
            if row["quantity"]
        }


def counter(metric, rate, **labels):
    return export_line(metric, [10**6 + 5 * rate * at for at in range(4)], **labels)


def cpu_means(suffix=""):
    return {f"cpu_{mode}_pct{suffix}": share for mode, share in CPU.items()}


DISK = {
    "write_kib_s": 2,
    "read_kib_s": 1,
    "reads_s": 50,
    "writes_s": 100,
    "read_await_ms": 4,
    "write_await_ms": 3,
    "util_pct": 40,
    "queue": 0.5,
}
PMM_2_DISK = {
    "written_bytes_total": 2048,
    "read_bytes_total": 1024,
    "reads_completed_total": 50,
    "writes_completed_total": 100,
    "read_time_seconds_total": 0.2,
    "write_time_seconds_total": 0.3,
    "io_time_seconds_total": 0.4,
}
PMM_1_DISK = {
    "bytes_written": 2048,
    "bytes_read": 1024,
    "reads_completed": 50,
    "writes_completed": 100,
    "read_time_ms": 200,
    "write_time_ms": 300,
    "io_time_ms": 400,
    "io_time_weighted": 500,
}


@pytest.mark.parametrize(
    ("rates", "labels"),
    [(PMM_2_DISK, DB1), (PMM_1_DISK, {"instance": "db1"}), (PMM_2_DISK, {"instance": "db1:9100"})],
)
def test_disk_counters_of_every_pmm_give_iostats_quantities(rates, labels):
    lines = [counter(f"node_disk_{name}", r, device="sda", **labels) for name, r in rates.items()]
    found = Loaded({"run/m.jsonl": "".join(lines) + counter("go_goroutines", 1)})
    assert found.means() == approx({f"{name} db1 sda": value for name, value in DISK.items()})
    assert (len(found.series), found.findings) == (len(DISK), [])
    assert found.series["write_kib_s db1 sda"] == {
        "series_id": 7,
        "quantity": "write_kib_s",
        "name": "write_kib_s db1 sda",
        "unit": "KiB/s",
        "host": "db1",
        "subject": "sda",
        "clock_kind": "utc",
        "folder": "run",
    }
    assert found.column("write_kib_s db1 sda", "end_s") == [START + 5, START + 10, START + 15]
    assert found.column("write_kib_s db1 sda", "length_s") == [5, 5, 5]


def test_an_interval_without_requests_has_no_await():
    content = export_line("node_disk_reads_completed_total", [0, 10, 10])
    content += export_line("node_disk_read_time_seconds_total", [0, 1, 1])
    assert Loaded({"m": content}).column("read_await_ms") == [100, None]


@pytest.mark.parametrize("metric", ["node_cpu", "node_cpu_seconds_total"])
def test_cpu_counters_become_shares_of_all_cpus(metric):
    busy = {mode: 2 * share / 100 for mode, share in MODES.items()}
    busy["user"] -= 0.6
    rates = [busy | {"idle": 0, "guest": 0.3}, dict.fromkeys(MODES, 0) | {"user": 0.6, "idle": 0.4}]
    lines = [
        counter(metric, rate, cpu=str(cpu), mode=mode, **DB1)
        for cpu, modes in enumerate(rates)
        for mode, rate in modes.items()
    ]
    assert Loaded({"m": "".join(lines)}).means() == approx(cpu_means(" db1") | {"cpus db1": 2})


def test_one_mode_alone_is_not_all_of_the_time():
    lines = [counter("node_cpu_seconds_total", 0.25, cpu=cpu, mode="user") for cpu in "01"]
    assert Loaded({"m": "".join(lines)}).means() == {"cpu_user_pct": 25, "cpus": 2}


def test_the_servers_counters():
    service = {"service_name": "mysql1", **DB1}
    lines = [
        counter(f"{STATUS}questions", 900, **service),
        counter(f"{STATUS}queries", 950, **service),
        counter(f"{STATUS}commands_total", 45, command="commit", **service),
        counter(f"{STATUS}commands_total", 700, command="select", **service),
        counter(f"{STATUS}innodb_os_log_written", 4096, **service),
        counter(f"{STATUS}wsrep_flow_control_paused_ns", 25e7, **service),
        export_line("mysql_binlog_size_bytes", [10240, 15360, 100, 5220], **service),
    ]
    found = Loaded({"m": "".join(lines)})
    expected = {"qps": 900, "tps": 45, "redo_write_kib_s": 4, "flow_control_paused_pct": 25}
    expected["binlog_write_kib_s"] = 1
    assert found.means() == approx({f"{name} db1 mysql1": v for name, v in expected.items()})
    assert found.column("binlog_write_kib_s db1 mysql1") == [1, None, 1]


@pytest.mark.parametrize(
    ("values", "rates"),
    [
        ([1000, 1050, 20, 70], [10, 4, 10]),
        ([1000, 1050, 1049, 1099], [10, None, 10]),
        ([0, 50, None, 150, 200], [10, 10, 10]),
        ([0, 50, 100, None, None, None, 9000, 9050], [10, 10, 10]),
    ],
    ids=["reset", "glitch", "missed scrape", "gap"],
)
def test_counters_become_rates(values, rates):
    assert Loaded({"m": export_line(f"{STATUS}questions", values)}).column("qps") == rates


def test_a_change_of_the_scrape_interval_is_no_gap():
    slow = export_line(f"{STATUS}questions", [0, 60, 120, 180], step=60)
    fast = export_line(f"{STATUS}questions", list(range(181, 200)), step=1, start=START + 181)
    found = Loaded({"m": slow + fast})
    assert set(found.column("qps")) == {1}
    assert found.column("qps", "length_s")[:3] == [60, 60, 1]


def test_a_rate_under_a_counters_name_is_not_differenced_again():
    found = Loaded({"q.json": reply(({"__name__": f"{STATUS}questions"}, [100, 99] * 8))})
    assert (found.means(), found.codes) == ({}, [Code.SERIES_AMBIGUOUS])


def test_lag_is_less_the_delay_and_missing_while_replication_is_stopped():
    labels = {"service_name": "replica", "channel_name": "a"}
    content = export_line("mysql_slave_status_seconds_behind_master", [70, None, 0], **labels)
    content += export_line("mysql_slave_status_sql_delay", [60, 60, 60, 60], **labels)
    assert Loaded({"m": content}).column("replica_lag_s replica/a") == [10, None, 0, None]


def test_group_replication_lags_by_its_slowest_worker():
    name = "mysql_perf_schema_replication_group_worker_lag_in_seconds"
    content = export_line(name, [1, 5], worker_id="1") + export_line(name, [3, 2], worker_id="2")
    assert Loaded({"m": content}).column("replica_lag_s") == [3, 5]


def test_samples_at_a_chunks_edge_count_once():
    chunks = {
        at: export_line(f"{STATUS}questions", [600 * at + n for n in (0, 300, 600)], 150, start)
        for at, start in enumerate((START, START + 300))
    }
    assert Loaded({"d.tar.gz": dump(chunks)}).column("qps") == [2, 2, 2, 2]


def test_series_merge_within_a_folder_only():
    early = export_line(f"{STATUS}questions", [0, 5], **DB1)
    late = export_line(f"{STATUS}questions", [15, 30], start=START + 10, **DB1)
    found = Loaded({"a/1": early, "a/2": late, "b/2": late})
    assert found.column("qps db1 (a)") == [1, 2, 3]
    assert found.column("qps db1 (a)", "file_id") == [0, 1, 1]
    assert found.column("qps db1 (b)") == [3]


def test_a_metric_that_was_scraped_twice_counts_once():
    fast = export_line(f"{STATUS}questions", list(range(0, 130, 10)), job="hr")
    slow = export_line(f"{STATUS}questions", list(range(2, 120, 20)), 10, START + 1, job="mr")
    found = Loaded({"m": slow + fast})
    assert (found.column("qps"), found.findings) == ([2] * 12, [])


@pytest.mark.parametrize(
    ("name", "legend", "cell", "expected"),
    [
        (f"Disk Bandwidth{DOWNLOAD}", "Write", 2048, {"write_kib_s": 2}),
        (f"Disk Bandwidth {DOWNLOAD[:-4]} (1).csv.gz", "Read", "2.048 kB/s", {"read_kib_s": 2}),
        ("db1_disk-operations.csv", "Write: sda", 7, {"writes_s sda": 7}),
        (f"Disk Latency{DOWNLOAD}", "Read", 0.002, {"read_await_ms": 2}),
        (f"Disk Latency{DOWNLOAD}", "Read: sda", "500 µs", {"read_await_ms sda": 0.5}),
        ("disk latency.csv", "Write: sda", 0.8, {"write_await_ms sda": 0.8}),
        (f"Disk IO Utilization{DOWNLOAD}", "nvme0n1", 0.45, {"util_pct nvme0n1": 45}),
        (f"Disk IO Utilization{DOWNLOAD}", "db1", "45.00%", {"util_pct db1": 45}),
        (f"Disk IO Load{DOWNLOAD}", "Total", 3, {"queue": 3}),
        (f"I_O Activity{DOWNLOAD}", "Disk Writes (Page Out)", "1 MiB", {"write_kib_s": 1024}),
        (f"MySQL Questions{DOWNLOAD}", "Questions", "1.5 K", {"qps": 1500}),
        (f"Top Command Counters{DOWNLOAD}", "Com_commit", "2K ops/s", {"tps": 2000}),
        (f"MySQL replication lag{DOWNLOAD}", "replica1", "2 mins", {"replica_lag_s replica1": 120}),
        (f"MyRocks R_W{DOWNLOAD}", "Write", 1024, {"rocksdb_write_kib_s": 1}),
        (f"sda - Disk Latency{DOWNLOAD}", "Read: sda", 0.02, {"read_await_ms sda": 20}),
        (f"db1 - Disk Latency{DOWNLOAD}", "Write: sdb", 0.002, {"write_await_ms db1 sdb": 2}),
        (f"$device - Disk Operations{DOWNLOAD}", "Write: sda", 7, {"writes_s sda": 7}),
        (f"db1 - Disk Bandwidth{DOWNLOAD}", "Reads: sda ", 2048, {"read_kib_s db1 sda": 2}),
        (f"db1 - I_O Activity{DOWNLOAD}", "Page Out", 2048, {"write_kib_s db1": 2}),
        (f"db1 - Overall CPU Utilization{DOWNLOAD}", "user", 40, {"cpu_user_pct db1": 40}),
        (f"shop - MySQL Questions{DOWNLOAD}", "Questions", 9, {"qps shop": 9}),
        (f"Galera Replication Queues{DOWNLOAD}", "Receive Queue", 3, {"applier_queue": 3}),
        ("anything.csv", "replica_lag_s", 4, {"replica_lag_s": 4}),
        (f"Disk Latency p99{DOWNLOAD}", "Read", 0.002, {}),
        ("grafana_data_export.csv", "Read: sda", 5, {}),
    ],
)
def test_panels_are_told_by_title_and_legend(name, legend, cell, expected):
    found = Loaded({name: panel([(legend, [cell] * 3)])})
    assert found.means() == approx(expected)
    assert found.codes == ([] if expected else [Code.SERIES_UNKNOWN])
    assert len(found.series) == 1


@pytest.mark.parametrize(
    ("name", "columns", "words"),
    [
        (f"Disk Latency{DOWNLOAD}", [("Read: sda", [0.5, 0.5])], "milliseconds"),
        ("disk latency.csv", [("Read: sda", [0.002, 0.002])], "another unit"),
        ("disk latency.csv", [("Read: sda", [0.02, 0.02])], "another unit"),
        (f"Disk IO Utilization{DOWNLOAD}", [("Util", [1.8, 1.9])], "sum over devices"),
        (f"Disk Bandwidth{DOWNLOAD}", [("Read", ["5 ms", "6 ms"])], "values are in s"),
        (f"Disk Bandwidth{DOWNLOAD}", [("Read", [1, 2]), ("Read", [1, 2])], "the same file"),
    ],
)
def test_a_doubtful_panel_is_kept_but_is_no_quantity(name, columns, words):
    found = Loaded({name: panel(columns)})
    assert (found.means(), len(found.series)) == ({}, len(columns))
    assert found.codes == [Code.SERIES_AMBIGUOUS]
    assert words in found.findings[0].message


def test_idle_follows_only_from_all_other_modes():
    columns = [(mode, [share] * 2) for mode, share in MODES.items()]
    assert Loaded({f"CPU Usage{DOWNLOAD}": panel(columns)}).means() == cpu_means()
    assert Loaded({f"CPU Usage{DOWNLOAD}": panel(columns[:1])}).means() == {"cpu_user_pct": 50}


def test_paging_is_not_added_to_a_disks_own_series():
    found = Loaded(
        {
            f"I_O Activity{DOWNLOAD}": panel([("Disk Writes (Page Out)", [4096] * 2)]),
            "Disk Bandwidth.csv": panel([("Write: sda", [2048] * 2)]),
        }
    )
    assert (found.means(), len(found.series), found.findings) == ({"write_kib_s sda": 2}, 2, [])


def test_a_gap_in_a_panel_is_not_filled_by_its_neighbour():
    found = Loaded({"q": reply(({}, [1, 2, None, None, 3, 4])), "lone": reply(({}, [1]))})
    assert (found.column("q", "length_s"), found.column("lone", "length_s")) == ([10] * 4, [None])


def test_two_downloads_merge_if_they_agree_and_the_finer_one_counts():
    fine = panel([("Questions", [100] * 7)])
    coarse = panel([("Questions", [101] * 6)], step=20, start=START + 5)
    found = Loaded({f"MySQL Questions{DOWNLOAD}": coarse, "mysql questions.csv": fine})
    assert found.column("qps") == [100] * 7 + [101] * 3


def test_two_downloads_that_disagree_are_not_merged():
    files = {f"db{n} mysql questions.csv": panel([("Questions", [100 * n] * 4)]) for n in (1, 2)}
    found = Loaded(files)
    assert (found.means(), found.codes) == ({}, [Code.SERIES_AMBIGUOUS])
    ruled = Loaded(files, {"match": "{db} *", "quantity": "qps", "host": "{db}"})
    assert (ruled.means(), ruled.findings) == ({"qps db1": 100, "qps db2": 200}, [])


def test_unnamed_series_are_kept_apart_and_reported_by_kind():
    files = {
        f"run{run}/{run}_{what}.json": reply((DB1, [value] * 2))
        for run in (1, 2)
        for what, value in (("reads", 1), ("writes", 2), ("swaps", 0))
    }
    found = Loaded(files | {"size.csv": f"when,size\n{START},1\n{START + 9},2\n"})
    assert (found.column("1_reads db1"), found.column("2_writes db1")) == ([1, 1], [2, 2])
    assert (len(found.series), found.series["1_reads db1"]["quantity"]) == (7, None)
    assert [(finding.code, finding.about) for finding in found.findings] == [
        (Code.SERIES_UNKNOWN, "run1/1_reads.json"),
        (Code.SERIES_UNKNOWN, "run1/1_writes.json"),
    ]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"quantity": "write_kib_s", "unit": "B/s"}, {"write_kib_s db1": 0.5 / 1024}),
        ({"quantity": "write_kib_s", "unit": "MB/s"}, {"write_kib_s db1": 5e5 / 1024}),
        ({"quantity": "latency_ms", "unit": "s", "host": "x"}, {"latency_ms x": 500}),
        ({"quantity": "util_pct", "unit": "fraction", "subject": "sda"}, {"util_pct db1 sda": 50}),
        ({"quantity": "tps"}, {"tps db1": 0.5}),
        ({"quantity": "temperature", "unit": "°C"}, {"temperature db1": 0.5}),
    ],
)
def test_a_rule_says_what_a_series_is(rule, expected):
    found = Loaded({"a/q.json": reply((DB1, [0.5, 0.5]))}, {"match": "**/q.json", **rule})
    assert (found.means(), found.findings) == (approx(expected), [])


def test_a_rule_wins_over_a_title_but_not_over_a_cells_unit():
    files = {f"Disk Latency{DOWNLOAD}": panel([("Read: sda", [2] * 2), ("Read: sdb", ["3 s"] * 2)])}
    rule = {"legend": "Read: {d}", "quantity": "read_await_ms", "unit": "ms", "subject": "{d}"}
    found = Loaded(files, {"match": "*.csv", **rule})
    assert found.means() == {"read_await_ms sda": 2, "read_await_ms sdb": 3000}


def test_a_rule_brings_a_metric_out_of_a_raw_export():
    content = counter("net_bytes_total", 2048, device="eth0") + counter("x", 1) + counter("y", 2)
    found = Loaded(
        {"m": content},
        {"match": "m", "where": {"__name__": "net_*"}, "quantity": "sent", "unit": "bytes"},
        {"match": "m", "where": {"__name__": "y"}, "quantity": "tps", "counter": True},
    )
    assert (found.means(), len(found.series)) == ({"sent eth0": 2048, "tps": 2}, 2)
    assert found.series["sent eth0"]["unit"] == "bytes/s"


def test_columns_of_an_own_quantity_stay_apart():
    files = {"s.csv": panel([("data", ["1 GiB"] * 2), ("logs", ["512 MiB"] * 2)])}
    found = Loaded(files, {"match": "s.csv", "quantity": "size", "unit": "GiB"})
    assert found.means() == {"size (data)": 1, "size (logs)": 0.5}


@pytest.mark.parametrize(
    ("unit", "scale", "extra"),
    [("percent", 1, {}), ("fraction", 0.01, {}), ("cores", 0.04, {"cpus": 4})],
)
def test_a_cpu_rule_splits_by_mode(unit, scale, extra):
    shares = MODES | ({"idle": 20} if unit == "cores" else {})
    content = reply(*(({"mode": mode}, [share * scale] * 2) for mode, share in shares.items()))
    found = Loaded({"q": content}, {"match": "q", "quantity": "cpu", "unit": unit})
    assert (found.means(), found.findings) == (approx(cpu_means() | extra), [])


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"quantity": "cpu", "unit": "cores"}, "idle included"),
        ({"quantity": "cpu", "unit": "fraction"}, "another unit"),
        ({"quantity": "write_kib_s"}, "gives none"),
    ],
)
def test_a_rule_that_leaves_doubt_is_not_used(rule, words):
    found = Loaded({"q": reply(({"mode": "user"}, [3, 3]))}, {"match": "q", **rule})
    assert (found.means(), found.column("q user")) == ({}, [3, 3])
    assert found.codes == [Code.SERIES_AMBIGUOUS]
    assert words in found.findings[0].message


@pytest.mark.parametrize(
    ("unit", "words"), [("kib/s", "Did you mean 'KiB/s'"), ("ms", "B/s"), ("MiB", "'MiB/s'")]
)
def test_a_wrong_unit_is_an_error(unit, words):
    with pytest.raises(BenchbookError, match=rf"rule 1.*not a unit of write_kib_s.*{words}"):
        Loaded({}, {"match": "q", "quantity": "write_kib_s", "unit": unit})


def test_rules_that_miss_are_reported():
    found = Loaded(
        {"q": reply(({}, [1, 1]))},
        {"match": "other", "quantity": "tps"},
        {"match": "q", "legend": "x", "quantity": "tps"},
        {"match": "q", "quantity": "write_kb_s"},
    )
    assert found.codes == [Code.RULE_UNUSED, Code.RULE_UNUSED, Code.SERIES_UNKNOWN]
    for finding, words in zip(found.findings, ("no file", "`legend`", "write_kib_s"), strict=True):
        assert words in finding.message


def test_a_study_without_series():
    assert (Loaded({}).series, Loaded({"q": reply()}).findings) == ({}, [])


def test_the_recorded_export_gives_the_counters_whole_increase(examples):
    content = (examples / "mariadb-buffer-pool" / "metrics.jsonl.gz").read_bytes()
    found = Loaded({"metrics.jsonl.gz": content})
    assert found.findings == []
    stored = read(gzip.decompress(content)).by_labels()
    written = [
        sorted(points)
        for (metric, _), points in stored.items()
        if metric == "node_disk_written_bytes_total"
    ]
    names = [name for name, row in found.series.items() if row["quantity"] == "write_kib_s"]
    kib = sum(
        rate * length
        for name in names
        for rate, length in zip(found.column(name), found.column(name, "length_s"), strict=True)
    )
    assert kib == approx(sum(points[-1][1] - points[0][1] for points in written) / 1024)
    assert kib > 10**6


def test_real_cpu_replies_under_a_rule(corpus):
    """One closed-loop thread keeps about one of the eight CPUs busy, and 128 keep all."""
    (path,) = (corpus / "studies" / "cpu-families").glob("c5.2xlarge_*_1208_*.zip")
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if name.endswith(".json")}
    rule = {"match": "**/*_get_cpu_usage_log.json", "quantity": "cpu", "unit": "percent"}
    found = Loaded(files, rule)
    means = found.means()
    idle = "cpu_idle_pct db1 (var/log/sysbench/OLTP_READ_only_test_{}_thread)"
    assert 100 - means[idle.format(1)] == approx(100 / 8, abs=0.5)
    assert means[idle.format(128)] < 0.5
    assert len(means) == 5 * 8
    assert Code.SERIES_AMBIGUOUS not in found.codes
