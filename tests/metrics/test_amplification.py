from datetime import timedelta

import pandas as pd
import pytest

import benchbook
from builders import NOON, iostat, log, make_study, only, vmstat
from monitoring_files import export_line
from traces import START

RUN = log([100] * 20)
RAID = {
    "sda": [1500] * 20,
    "sda1": [1500] * 20,
    "sdb": [1400] * 20,
    "md0": [2900] * 20,
    "loop0": [9000] * 20,
}
LONG_RUN = log([100] * 100, began=NOON)
WRITTEN = "node_disk_written_bytes_total"


def counter(metric, rate, until_s, **labels):
    """An exported counter of db1, from noon."""
    values = [rate * t for t in range(until_s + 1)]
    return export_line(metric, values, step=1, start=START, **{"node_name": "db1"} | labels)


def disk(until_s, kib=1000, device="sda", **labels):
    return counter(WRITTEN, 1024 * kib, until_s, device=device, **labels)


def cpu(until_s):
    modes = dict.fromkeys(("nice", "iowait", "irq", "softirq", "steal"), 0)
    modes |= {"user": 0.3, "system": 0.1, "idle": 0.6}
    return "".join(
        counter("node_cpu_seconds_total", share, until_s, cpu="0", mode=mode)
        for mode, share in modes.items()
    )


def reading(requests, wait_ms):
    return iostat([2000] * 20).replace(" 10.00 160.00 0.50", f" {requests}.00 160.00 {wait_ms:.2f}")


def messages(study, code, case):
    run_ids = set(study.runs(case=case).run_id)
    found = (each for each in study._analysis.findings if run_ids & set(each.run_ids))
    return " ".join(each.message for each in found if each.code.slug == code)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    cases = {
        "both": {"r1": RUN, "io": iostat([2000] * 20), "vm": vmstat([2100] * 20, busy=42)},
        "swinging": {"r1": log([50, 150] * 10), "io": iostat([3000, 1000] * 10)},
        "repeated": {
            "r1": RUN,
            "r1.io": iostat([2000] * 20),
            "r2": log([300] * 20),
            "r2.io": iostat([3000] * 20),
            "r3": log([900] * 20),
        },
        "raid": {"r1": RUN, "io": iostat(RAID)},
        "idle": {"r1": RUN, "io": iostat([4000, None] * 10)},
        "glitch": {"r1": RUN, "io": iostat([2000] * 19 + [9223372036854775808])},
        "cluster": {
            "r1": RUN,
            **{host: iostat([1000] * 20, host=host) for host in ("db1", "db2", "load")},
        },
        "partial": {
            "r1": RUN,
            "a": iostat([1000] * 20),
            "b": iostat([1000] * 20, host="db2"),
            "c": iostat([900] * 20, host="db2"),
        },
        "lacking": {
            "r1": RUN,
            "r1.a": iostat([1000] * 20),
            "r1.b": iostat([1000] * 20, host="db2"),
            "r2": RUN,
            "r2.a": iostat([1000] * 20),
        },
        "coarse": {"r1": RUN, "vm": vmstat([2000] * 20, busy=1)},
        "bare": {"r1": RUN},
        "disk-stops": {"r1": LONG_RUN, "m": disk(10) + disk(100, 1, "sdb") + cpu(100)},
        "cpu-stops": {"r1": LONG_RUN, "m": disk(100) + disk(5, 1, "sdb") + cpu(20)},
        "export-lacking": {
            "r1": LONG_RUN,
            "r2": log([100] * 100, began=NOON + timedelta(seconds=200)),
            "m": disk(300) + disk(100, node_name="db3"),
        },
        "host-stops": {"r1": LONG_RUN, "m": disk(100) + disk(50, node_name="db2")},
        "sweep-lacking": {
            "r1": RUN,
            "r1.a": iostat([1000] * 20),
            "r1.b": iostat([1000] * 20, host="db2"),
            "r2": log([100] * 20, 8),
            "r2.a": iostat([1000] * 20),
        },
        "single": {"r1": RUN, "io": iostat([2000] * 20)},
        "waiting": {"r1": RUN, "r1.io": reading(900, 1), "r2": RUN, "r2.io": reading(100, 11)},
        "multipath": {
            "r1": RUN,
            "io": iostat({"nvme0c0n1": [5000] * 20, "nvme0n1": [5000] * 20}),
            "vm": vmstat([10000] * 20),
        },
    }
    files = {f"{case}/{name}": text for case, each in cases.items() for name, text in each.items()}
    files["study.yml"] = """
        labels: {logical_bytes_per_txn: 1024, cpus: 4}
        hosts: {load: client, db2: database}
        runs:
          - {match: single/r1, labels: {case: single, nodes: 1}}
          - {match: "{case}/r{repeat:int}"}"""
    return make_study(tmp_path_factory.mktemp("amplification"), files)


def test_per_transaction(study):
    row = only(study.amplification(case="both"))
    assert (row.io_source, row.device) == ("iostat", "sda")
    assert (row.write_kib_per_txn, row.read_kib_per_txn, row.writes_per_txn) == (20, 1.6, 1.25)
    assert (row.write_amplification, row.context_switches_per_txn) == (20, 20)
    assert (row.cpu_user_pct, row.cpu_system_pct, row.cpu_idle_pct) == (30, 10, 60)
    assert row.cpu_us_per_txn == pytest.approx(0.4 * 8 * 1e6 / 100)


@pytest.mark.parametrize(
    ("case", "kib"),
    [
        ("swinging", 20),
        ("repeated", 12.5),
        ("raid", 29),
        ("idle", 20),
        ("glitch", 20),
        ("cluster", 20),
        ("lacking", 20),
        ("export-lacking", 20),
        ("single", 20),
    ],
)
def test_mean_rate_over_mean_tps(study, case, kib):
    assert only(study.amplification(case=case)).write_kib_per_txn == pytest.approx(kib)


def test_intervals_say_what_they_reflect(study):
    table = study.amplification().set_index("case")
    assert (table.per_txn_interval["both"], table.per_txn_interval["repeated"]) == (
        "within run",
        "between runs",
    )
    assert table.write_kib_per_txn_high["repeated"] == pytest.approx(12.5 + 12.7062 * 5, rel=1e-4)


def test_hosts_lists_the_client_that_the_sum_leaves_out(study):
    table = study.hosts(case="cluster")
    assert table[["host", "host_role", "write_kib_per_txn"]].to_numpy().tolist() == [
        ["db1", "database", 10],
        ["db2", "database", 10],
        ["load", "client", 10],
    ]


def test_the_unknown_is_missing(study):
    table = study.amplification().set_index("case")
    assert pd.isna(
        [table.write_kib_s["bare"], table.write_kib_s["partial"], table.cpu_us_per_txn["coarse"]]
    ).all()


@pytest.mark.parametrize(
    ("case", "of_io", "told"), [("disk-stops", 0.1, "covers 10%"), ("cpu-stops", 1, "covers 20%")]
)
def test_an_export_covers_what_the_series_in_use_do(study, case, of_io, told):
    assert only(study.runs(case=case)).collector_coverage == of_io
    assert told in messages(study, "collector-short", case)


def test_a_host_without_data_is_not_taken_for_idle(study):
    row = only(study.amplification(case="sweep-lacking", threads=8))
    assert pd.isna([row.write_kib_per_txn, row.cpu_us_per_txn]).all()
    assert "that of db2 is unknown" in messages(study, "resource-unknown", "sweep-lacking")
    assert "that of db3 is unknown" in messages(study, "resource-unknown", "export-lacking")
    assert not only(study.amplification(case="host-stops")).write_kib_per_txn_low < 19.99


def test_a_sweep_on_fewer_hosts_is_doubted_unless_nodes_says_so(study):
    assert "leave out db2" in messages(study, "collector-short", "both")
    assert not messages(study, "collector-short", "single")
    assert not messages(study, "collector-short", "cluster")


def test_the_waits_of_repeats_are_weighted_by_requests(study):
    assert only(study.saturation(case="waiting")).disk_read_await_ms == pytest.approx(2)


def test_an_nvme_path_does_not_hide_that_sources_disagree(study):
    assert "vmstat 9.77" in messages(study, "sources-disagree", "multipath")


def test_device_and_source_can_be_named(tmp_path):
    files = {"r": RUN, "io": iostat(RAID), "vm": vmstat([2800] * 20)}
    for overrides, kib in [
        ({"device": "/dev/md0"}, 29),
        ({"device": ["sda", "sdb"]}, 29),
        ({"io_source": "vmstat"}, 28),
    ]:
        assert (
            only(make_study(tmp_path, files, **overrides).amplification()).write_kib_per_txn == kib
        )
    for device, words in [
        ("sdaa", "Did you mean 'sda'"),
        (["sda", "md0"], "may repeat"),
        (["sda", "sda1"], "may repeat"),
    ]:
        with pytest.raises(benchbook.BenchbookError, match=words):
            make_study(tmp_path, files, device=device).amplification()


def test_iostat_vmstat_and_pmm_agree_on_the_recording(examples):
    tables = {
        source: benchbook.open(examples / "mariadb-buffer-pool", io_source=source).amplification()
        for source in ("iostat", "vmstat", "pmm")
    }
    for source, table in tables.items():
        assert set(table.io_source) == {source}
        assert list(table.write_kib_per_txn) == pytest.approx(
            list(tables["iostat"].write_kib_per_txn), rel=0.05
        )
