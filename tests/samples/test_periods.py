import json
import shutil
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import benchbook
from benchbook import BenchbookError
from builders import make_study, only
from monitoring_files import export_line
from traces import START, at, counter, csv, levels, time_of_day

TPS = levels((1000, 100), (0, 20), (1500, 100))


def line(metric, rates, **labels):
    return export_line(metric, counter(rates, 5), start=START, node_name="db1", **labels)


EXPORT = "".join(
    [
        line("mysql_global_status_commands_total", TPS, command="commit"),
        line("node_disk_written_bytes_total", TPS * np.repeat([8192, 4096], 110), device="sda"),
    ]
)


def period(start, end, engine="old", throughput="tps"):
    return {"start": start, "end": end, "throughput": throughput, "labels": {"engine": engine}}


def test_an_export_alone_gives_jitter_amplification_cost_and_comparison(tmp_path):
    study = make_study(
        tmp_path,
        {"pmm.jsonl": EXPORT},
        periods=[period(at(0), at(502)), period(at(598), at(1100), "new")],
        labels={"hourly_cost": 1},
        compare={"by": "engine", "baseline": "old"},
    )
    assert list(study.runs().tps) == pytest.approx([TPS[:100].mean(), TPS[120:].mean()])
    assert only(study.jitter(engine="new")).tps_p50 == pytest.approx(np.median(TPS[120:]))
    written = study.amplification().set_index("engine").write_kib_per_txn
    assert written.to_dict() == pytest.approx({"old": 8, "new": 4})
    assert study.cost(engine="old").cost_per_1000_tps[0] == pytest.approx(730, rel=0.01)
    row = only(study.comparison(metric="tps"))
    assert (row.verdict, row.ratio) == ("better", pytest.approx(1.5, rel=0.01))
    assert set(study.findings().severity) <= {"note"}


def test_scrapes_that_a_stall_made_fail_do_not_hide_it(tmp_path):
    rates = np.array([1000.0] * 20 + [0] * 5 + [1000] * 25)
    series = json.loads(
        export_line(
            "mysql_global_status_commands_total", counter(rates, 1), step=1, command="commit"
        )
    )
    for name in ("values", "timestamps"):
        del series[name][21:25]
    first = datetime.fromtimestamp(series["timestamps"][0] / 1000, UTC)
    periods = [period(first, first + timedelta(seconds=50))]
    study = make_study(tmp_path, {"pmm.jsonl": json.dumps(series)}, periods=periods)
    assert only(study.runs()).tps == pytest.approx(900)


def test_a_csv_without_dates_is_cut_by_seconds_since_its_first_stamp(tmp_path):
    files = {"load.csv": csv(5, clock=time_of_day, tps=TPS)}
    study = make_study(tmp_path, files, periods=[period(595, 1095)])
    assert only(study.jitter()).tps == pytest.approx(TPS[120:].mean())


def test_a_period_past_the_export_is_told(tmp_path):
    study = make_study(tmp_path, {"pmm.jsonl": EXPORT}, periods=[period(at(600), at(2000))])
    assert "500 of its 1400 s" in only(study.findings(code="period-partly-covered")).message


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (period(at(0), at(500), throughput="qps"), "names no series"),
        (period(at(0), at(500), throughput="db1"), "names 2 series"),
        (period(at(5000), at(6000)), "one every 5 s, from 2026-03-14 12:00:05 UTC"),
        (period(at(0, zone=False), at(500, zone=False)), "set `timezone`"),
        (period(0, 500), "Write dates and times"),
        (period(at(0), None), "periods.0.end"),
    ],
)
def test_a_period_that_cannot_be_cut_says_why(tmp_path, wrong, words):
    with pytest.raises(BenchbookError, match=words):
        make_study(tmp_path, {"pmm.jsonl": EXPORT}, periods=[wrong]).runs()


def test_periods_of_a_recorded_export_agree_with_sysbench_and_iostat(examples, tmp_path):
    folder = examples / "mariadb-buffer-pool"
    logged = benchbook.open(folder, db=tmp_path / "logged.duckdb", warmup=0)
    labels = logged.runs().loc[:, "volume_gb":"repeat"].columns
    first = logged.series("tps", source="sysbench").groupby("series", sort=False).time.min()
    periods = [
        {
            "start": (began.tz_localize("UTC") - timedelta(seconds=1)).isoformat(),
            "end": (began.tz_localize("UTC") + timedelta(seconds=run.duration_s - 1)).isoformat(),
            "throughput": "qps",
            "threads": int(run.threads),
            "labels": {name: str(getattr(run, name)) for name in labels},
        }
        for began, run in zip(first, logged.runs().itertuples(), strict=True)
    ]
    (tmp_path / "alone").mkdir()
    shutil.copy(folder / "metrics.jsonl.gz", tmp_path / "alone")
    cut = benchbook.open(tmp_path / "alone", db=tmp_path / "cut.duckdb", periods=periods)
    ours, theirs = cut.amplification(), logged.amplification()
    # oltp_read_write sends 20 queries a transaction.
    assert list(ours.tps / 20) == pytest.approx(list(theirs.tps), rel=0.03)
    assert list(ours.cpu_us_per_txn * 20) == pytest.approx(list(theirs.cpu_us_per_txn), rel=0.05)
    assert list(ours.write_kib_per_txn * 20) == pytest.approx(
        list(theirs.write_kib_per_txn), rel=0.05
    )
