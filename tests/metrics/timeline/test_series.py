import numpy as np
import pandas as pd
import pytest

from benchbook import BenchbookError
from benchbook.schema import catalog
from builders import NOON, iostat, log, make_study, noisy, only, vmstat
from monitoring_files import export_line
from traces import START, counter, csv, levels, time_of_day

SSD = levels(*[(1.5e6, 200), (0.8e6, 30), (1.5e6, 250)] * 3)
WITHOUT_RUNS = {
    "export": {
        "db1.jsonl": export_line(
            "node_disk_written_bytes_total",
            counter(SSD * 1024, 60),
            step=60,
            start=START,
            node_name="db1",
            device="nvme0n1",
        )
    },
    "stamped iostat": {"io.txt": iostat(list(SSD), began=NOON, every=60)},
    "bare iostat": {"io.txt": iostat(list(SSD)), "study.yml": "collector_interval: 60"},
    "bare vmstat": {"vm.txt": vmstat(list(SSD)), "study.yml": "collector_interval: 60"},
    "dated csv": {"ssd.csv": csv(60, speed=SSD)},
    "csv without dates": {"ssd.csv": csv(60, clock=time_of_day, speed=SSD)},
}


@pytest.mark.parametrize("kind", WITHOUT_RUNS)
def test_a_folder_without_sysbench_is_a_study(tmp_path, kind):
    study = make_study(tmp_path, WITHOUT_RUNS[kind])
    row = only(study.dips().query("dips > 0"))
    assert (row.dips, row.duration_s, row.period_s) == (3, 1800, 8 * 3600)
    assert row.depth_pct == pytest.approx(46.7, abs=1)
    filled = {name for name in catalog.tables() if len(study.table(name))}
    assert filled == {"files", "findings", "timelines", "dips", "dip_times"}
    assert set(study.findings().code) - {"series-unknown"} == {"periodic-dips"}


def test_an_unknown_interval_is_not_guessed(tmp_path):
    study = make_study(tmp_path, {"io.txt": iostat(list(SSD))})
    row = only(study.dips().query("dips > 0"))
    assert row.dips == 3
    assert np.isnan([row.duration_s, row.period_s]).all()
    assert only(study.findings()).code == "interval-unknown"


def test_the_threshold_can_be_set(tmp_path):
    study = make_study(tmp_path, WITHOUT_RUNS["dated csv"], **{"dips.below": 0.4})
    assert only(study.dips()).dips == 0


def test_a_run_lends_its_clock_to_a_collector_without_one(tmp_path):
    written = {"sda": [5000.0] * 99 + [None], "sda1": [5000.0] * 100, "sdb": [1.0] * 100}
    study = make_study(tmp_path, {"a.log": log(noisy(500), began=NOON), "a.io": iostat(written)})
    assert set(study.table("timelines").subject.dropna()) == {"sda"}
    samples = study.series("write_kib_s")
    assert list(samples.value) == [5000] * 99 + [0]
    assert list(samples.t_s) == list(range(1, 101))
    assert samples.time[0] == pd.Timestamp("2026-03-14 12:00:01")
    assert list(samples.time) == list(study.series("tps").time)


def test_series_are_picked_by_words_and_by_columns(tmp_path):
    study = make_study(tmp_path, {"a.log": log(noisy(500)), "b.log": log(noisy(900))})
    assert study.series("tps b.log").value.mean() == pytest.approx(900, rel=0.01)
    assert set(study.series(run_id=1).series) == {"tps (a.log)", "latency_p95_ms (a.log)"}
    assert study.series().time.isna().all()
    with pytest.raises(BenchbookError, match="names no series"):
        study.series("qps")


def test_a_large_sweep_is_searched_only_on_request(tmp_path):
    dipping = list(levels((500, 40), (100, 10), (500, 40)))
    files = {f"t{n}.log": log(dipping, threads=n) for n in range(1, 23)}
    assert make_study(tmp_path, files).dips().empty
    assert only(make_study(tmp_path, files, **{"dips.series": "tps t7.log"}).dips()).dips == 1


def test_a_warm_up_is_no_dip_but_an_early_dip_is_no_warm_up(tmp_path):
    cold = levels((900, 20), (200, 30), (500, 550))
    early = levels((500, 150), (200, 30), (500, 420))
    study = make_study(tmp_path, {"cold.log": log(list(cold)), "early.log": log(list(early))})
    assert study.runs().window_start_s.max() >= 180
    assert list(study.dips().dips) == [0, 1]


@pytest.mark.parametrize("window", [{"warmup": 200}, {"until": 140}])
def test_a_stated_window_bounds_the_search(tmp_path, window):
    files = {"a.log": log(list(levels((500, 150), (200, 30), (500, 420))))}
    assert only(make_study(tmp_path, files, **window).dips(series="tps (a.log)")).dips == 0


def test_more_than_twenty_long_runs_are_searched(tmp_path):
    files = {f"t{n}.log": log(noisy(500, 60), threads=n, every=60) for n in range(1, 23)}
    assert len(make_study(tmp_path, files).dips()) == 22


def test_the_pauses_and_loads_of_a_sweep_are_no_dips_in_its_export(tmp_path):
    loads = [(0, 20), (900, 200), (0, 20), (300, 200), (0, 20), (1000, 200), (0, 20)]
    files = {"pmm.csv": csv(qps=levels(*loads))}
    for n, start_s in enumerate((20, 240, 460), 1):
        began = NOON + pd.Timedelta(seconds=start_s)
        files[f"t{n}.log"] = log(noisy(50, 200), threads=n, began=began)
    row = only(make_study(tmp_path, files).dips(series="qps"))
    assert (row.dips, row.note) == (0, "searched within each of 3 runs")
