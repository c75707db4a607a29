"""Tables, resources(), run_samples, timelines and events read the same samples."""

import json
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import pytest

from builders import NOON, iostat, log, make_study, only, vmstat

SECONDS = 120
# Each device's share of what the host writes.
LAYOUTS = [
    {"sda": 1},
    {"sda": 0.7, "sdb": 0.3, "loop0": 0.2},
    {"sda": 0.5, "sdb": 0.5, "md0": 1},
    {"sda": 1, "sdb": 1, "md0": 1},
    {"sda": 1, "sda1": 1, "dm-0": 1},
    {"nvme0c0n1": 0.4, "nvme0c1n1": 0.6, "nvme0n1": 0},
]


class Case(NamedTuple):
    tool: str
    every: int
    logged_every: int
    lead_s: float
    warmup_s: int
    layout: dict
    written: np.ndarray
    """By host and report. NaN is a glitch."""

    def mean_written(self):
        """Second by second over the window, where samples begin and end on whole seconds."""
        seconds = np.repeat(self.written, self.every, axis=1)[:, int(self.lead_s) :]
        return np.nanmean(seconds[:, self.warmup_s : SECONDS], axis=1).sum()

    @property
    def is_in_step(self):
        return self.lead_s % max(self.every, self.logged_every) == 0


def random_case(seed):
    rng = np.random.default_rng(seed)
    tool = ("iostat", "iostat", "vmstat", "pmm")[seed % 4]
    every, logged_every = int(rng.choice([1, 1, 5, 10])), int(rng.choice([1, 1, 5]))
    lead_s = 0 if tool == "vmstat" else float(rng.choice([0, 10, 20, 10.3, 10.8, 13]))
    hosts = 1 if tool == "vmstat" else int(rng.integers(1, 3))
    reports = (SECONDS + (0 if tool == "vmstat" else 40)) // every
    written = rng.integers(10, 90, (hosts, reports)) * 100.0
    written[rng.random(written.shape) < 0.1] = 0
    if tool == "iostat" and hosts == 1 and every >= logged_every:
        written[0, reports // 2] = np.nan
    layout = LAYOUTS[rng.integers(len(LAYOUTS))]
    return Case(tool, every, logged_every, lead_s, int(rng.choice([0, 15, 35])), layout, written)


def files_of(case, began):
    start = began + timedelta(seconds=case.lead_s)
    tps = np.random.default_rng(0).integers(80, 120, SECONDS // case.logged_every).tolist()
    files = {"run.log": log(tps, every=case.logged_every, began=start)}
    for number, written in enumerate(case.written, 1):
        host, by_device = f"db{number}", {n: written * share for n, share in case.layout.items()}
        if case.tool == "vmstat":
            files[host] = vmstat(written)
        elif case.tool == "pmm":
            files[host] = "".join(exported(host, *each, began, case) for each in by_device.items())
        else:
            # As with iostat -z, an idle device has no row.
            rows = {
                n: [2.0**63 if np.isnan(v) else v or None for v in by_device[n]] for n in by_device
            }
            files[host] = iostat(rows, host=host, began=began, every=case.every)
    return files


def exported(host, device, written, began, case):
    metric = {"__name__": "node_disk_written_bytes_total", "node_name": host, "device": device}
    stamps = [(int(began.timestamp()) + n * case.every) * 1000 for n in range(len(written) + 1)]
    values = [0, *np.cumsum(written) * 1024 * case.every]
    return json.dumps({"metric": metric, "values": values, "timestamps": stamps}) + "\n"


CASES = [random_case(seed) for seed in range(48)]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    files, rules = {}, []
    for number, case in enumerate(CASES):
        own = files_of(case, NOON + timedelta(hours=number))
        files |= {f"{number}/{name}": text for name, text in own.items()}
        rules.append(
            {"match": f"{number}/run.log", "labels": {"case": number}, "warmup": case.warmup_s}
            | ({"collector_interval": case.every} if case.tool == "vmstat" else {})
        )
    hosts = {"db1": "database", "db2": "database"}
    return make_study(tmp_path_factory.mktemp("agreement"), files, runs=rules, hosts=hosts)


@pytest.fixture(scope="module")
def table(study):
    return study.amplification().set_index("case").sort_index()


def test_the_table_has_the_mean_that_was_written(table):
    checked = [number for number, case in enumerate(CASES) if case.is_in_step]
    assert len(checked) > 20
    expected = [CASES[number].mean_written() for number in checked]
    assert list(table.write_kib_s[checked]) == pytest.approx(expected)
    assert table.write_kib_s.notna().all()


def test_run_samples_gives_the_table(study, table):
    means = study.sql("""
        SELECT avg(write_kib_s) / avg(tps) AS kib, 1e6 * avg(busy_cpus) / avg(tps) AS cpu_us
        FROM run_samples WHERE in_window GROUP BY "case" ORDER BY "case"
    """)
    assert list(means.kib) == pytest.approx(list(table.write_kib_per_txn))
    assert list(means.cpu_us) == pytest.approx(list(table.cpu_us_per_txn), nan_ok=True)


def test_resources_give_the_table_and_join_the_intervals(study, table):
    samples, intervals = study.resources(), study.intervals()
    assert len(intervals.merge(samples[["run_id", "t_s"]].drop_duplicates())) > 0.9 * len(intervals)
    inside = samples[samples.t_s > samples.case.map(lambda number: CASES[number].warmup_s)]
    means = inside.groupby(["case", "host"], dropna=False).write_kib_s.mean().groupby("case").sum()
    assert list(means) == pytest.approx(list(table.write_kib_s))


def test_timelines_show_the_same_samples(study, table):
    listed = study.table("timelines", quantity="write_kib_s")
    samples = study.series(quantity="write_kib_s").merge(listed[["series", "path"]])
    for number, case in enumerate(CASES):
        # An export's timelines show all its devices.
        if case.is_in_step and case.tool != "pmm" and not case.warmup_s % case.every:
            own = samples[samples.path.str.startswith(f"{number}/")]
            inside = own[(own.t_s > case.warmup_s) & (own.t_s <= SECONDS)]
            means = inside.groupby("series", observed=True).value.mean()
            assert means.sum() == pytest.approx(table.write_kib_s[number]), number


def test_an_event_counts_the_hosts_and_disks_that_the_table_does(tmp_path):
    disks = {"sda": 40, "sdb": 3000, "sdc": 3000, "md0": 6000}
    files = {
        "run.log": log([100] * SECONDS),
        "db": iostat({name: [kib] * SECONDS for name, kib in disks.items()}),
        "load": iostat([900] * SECONDS, host="loadgen"),
    }
    study = make_study(tmp_path, files, events=[{"name": "backup", "start": 60, "end": 90}])
    assert only(study.amplification()).write_kib_s == 6040
    assert only(study.events()).write_during_kib_s == 6040


def test_resolved_runs_follow_the_open_study(study):
    query = "SELECT max(window_start_s) AS start_s FROM resolved_runs"
    assert only(study.sql(query)).start_s == 35
