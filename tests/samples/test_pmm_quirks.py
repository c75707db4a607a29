"""Where PMM's series are not what their names say."""

import pytest

import benchbook
from builders import write_files
from monitoring_files import START, panel, reply

DOWNLOAD = "-data-as-joinbyfield-2024-03-04 18_44_04.csv"
RDS = {"node_name": "db1", "node_type": "remote_rds"}
WRITTEN = {"__name__": "node_disk_written_bytes_total", "device": "rdsdev", **RDS}
WRITE_RATE = {"__name__": "rdsosmetrics_diskIO_writeKbPS", "device": "rdsdev", **RDS}
KIB_S = [5, 2000, 1900, 2100, 10]


def load(files, **settings):
    write_files("study", files)
    found = benchbook.open("study", **settings)._analysis.quantities
    samples = found.series.to_pandas().merge(found.samples.to_pandas(), on="series_id")
    return samples, [finding.code.slug for finding in found.findings]


def held(values, scrapes):
    return [value for value in values for _ in range(scrapes)]


def amounts(interval_s, scrapes):
    return WRITTEN, held([kib_s * 1024 * interval_s for kib_s in KIB_S], scrapes)


RULE = {"match": "*", "where": {"__name__": "*KbPS"}, "quantity": "write_kib_s", "unit": "KiB/s"}


@pytest.mark.parametrize(
    ("series", "interval_s", "rules"),
    [
        ([amounts(60, 6)], 60, []),
        ([amounts(30, 3)], 30, []),
        ([amounts(60, 6), (WRITE_RATE, held(KIB_S, 6))], 60, []),
        ([amounts(60, 6), (WRITE_RATE, held(KIB_S, 6))], 60, [RULE]),
    ],
)
def test_an_rds_measurement_counts_once_for_the_interval_before_it(series, interval_s, rules):
    samples, codes = load({"q.json": reply(*series)}, series=rules)
    assert (set(samples.name), codes) == ({"write_kib_s db1 rdsdev"}, [])
    assert list(samples.value) == pytest.approx(KIB_S[1:])
    assert list(samples.end_s - START) == [interval_s * n for n in (1, 2, 3, 4)]
    assert set(samples.length_s) == {interval_s}


def test_rds_amounts_of_an_unknown_interval_are_no_rate():
    samples, codes = load({"q.json": reply(amounts(1, 1))})
    assert (list(samples.quantity.dropna()), codes) == ([], ["series-ambiguous"])
    samples, codes = load({"q.json": reply(amounts(1, 1), (WRITE_RATE, KIB_S))})
    assert (list(samples.value), codes) == (KIB_S, [])


def test_rds_cpu_is_placed_at_the_time_that_rds_gives():
    modes = {"user": 2, "nice": 50, "system": 10, "irq": 1, "wait": 7, "idle": 30, "total": 70}
    cpu = {"__name__": "node_cpu_average", "cpu": "All", **RDS}
    series = [(cpu | {"mode": mode}, [share] * 24) for mode, share in modes.items()]
    measured = [START - 25 + 60 * n for n in range(4)]
    series += [({"__name__": "rdsosmetrics_timestamp", **RDS}, held(measured, 6))]
    series += [({"__name__": "rdsosmetrics_General_numVCPUs", **RDS}, [4] * 24)]
    series += [({"__name__": "node_vmstat_pswpin", **RDS}, held([1, 2, 3, 4], 6))]
    samples, codes = load({"q.json": reply(*series)})
    assert (set(samples.end_s), codes) == (set(measured[1:]), [])
    assert samples.groupby("name").value.mean().to_dict() == {
        "cpu_user_pct db1": 52,
        "cpu_system_pct db1": 11,
        "cpu_iowait_pct db1": 7,
        "cpu_idle_pct db1": 30,
        "cpus db1": 4,
    }


@pytest.mark.parametrize(
    ("others", "commits"),
    [([0.2], 0), ([0.2, 1, 1, 1, 1], 0), ([300, 400, 500, 600, 700], -1), ([""], -1)],
)
def test_a_blank_among_the_top_commands_is_zero_only_if_it_must_be(others, commits):
    columns = [(f"Com_other{n}", ["", value, ""]) for n, value in enumerate(others)]
    content = panel([("Com_commit", [900, "", 1100]), *columns])
    samples, codes = load({f"Top Command Counters{DOWNLOAD}": content})
    assert list(samples[samples.quantity == "tps"].value.fillna(-1)) == [900, commits, 1100]
    assert ("series-blank" in codes) == (commits == -1)


@pytest.mark.parametrize(
    ("title", "cells", "lags", "codes"),
    [
        ("Replication Lag", ["", 8, 16, 3, ""], [0, 8, 16, 3, 0], []),
        ("Replication Lag", ["", 8, 18, 28, ""], [0, 8, 18, 28, -1], ["series-blank"]),
        ("Replication Lag", [2, "", "", 32, 1], [2, -1, -1, 32, 1], ["series-blank"]),
        ("Replication Lag", [0, 8, 16, 3, ""], [0, 8, 16, 3, -1], []),
        ("MySQL Replication Lag", ["", 8, 16, 3, ""], [-1, 8, 16, 3, -1], []),
    ],
)
def test_mongodbs_blank_lag_is_zero_beside_small_lags(title, cells, lags, codes):
    samples, found = load({title + DOWNLOAD: panel([("rs1-b", cells)])})
    assert (list(samples.value.fillna(-1)), found) == (lags, codes)


def test_pmm_3_names_the_device_in_the_legend_of_utilisation():
    content = panel([("Util: sda", [0.85] * 3)])
    samples, codes = load({f"sda - Disk IO Utilization{DOWNLOAD}": content})
    assert (set(samples.name), set(samples.value), codes) == ({"util_pct sda"}, {85}, [])
