"""What limits throughput, whether that speed lasts, and what moves with its stalls."""

import numpy as np
import pandas as pd
import pytest

import benchbook
from benchbook.figures.charts.run_timeline import run_timelines
from benchbook.stats.steady import step_down
from builders import iostat, log, make_study, noisy, only, vmstat
from server_status import GAUGES, PER_TXN, loop, snapshots

SHORT = [100] * 20
STALLING = [0 if 20 <= t % 30 < 23 else round(x) for t, x in enumerate(noisy(100, 120, 0.05))]
# Each has a log and a status loop: what a transaction adds, and the gauges.
SERVERS = {
    "locks": ({"Innodb_row_lock_time": 120}, {}),
    "few-locks": ({"Innodb_row_lock_time": 20}, {}),
    "semi-sync": ({"Rpl_semi_sync_source_tx_wait_time": 100_000}, {}),
    "galera": ({"wsrep_flow_control_paused_ns": 6e6}, {}),
    "rocksdb": ({"rocksdb_stall_micros": 5000}, {}),
    "free-pages": ({"Innodb_buffer_pool_wait_free": 2}, {}),
    "redo": ({}, {"Innodb_checkpoint_age": 950, "Innodb_checkpoint_max_age": 1000}),
    "reads": ({}, {"Innodb_data_pending_reads": 14}),
    "network": ({}, {"Threads_running": 2}),
    "pool": ({}, {"Threads_running": 2, "Threadpool_threads": 4}),
    "idle-server": ({"Questions": 1, "Com_commit": 0}, {"Threads_running": 1}),
}


def gp2(size):
    return {"volume": "gp2", "volume_gb": size}


def doing(iops):
    """iostat's builder adds ten reads a second."""
    return iostat([16 * (each - 10) for each in iops])


def falling(before, after, at=60):
    return [*noisy(before, at, 0.03), *noisy(after, 200 - at, 0.03, seed=2)]


def study_of(folder, cases):
    """A case is its labels, its tps, and further files. Those with one first word go together."""
    files, rules = {}, []
    for name, (labels, tps, *beside) in cases.items():
        labels = dict(labels)
        files[f"{name}/log"] = log(tps, labels.pop("threads", 16))
        files |= {f"{name}/beside{n}": text for n, text in enumerate(beside)}
        own = {"warmup": labels.pop("warmup")} if "warmup" in labels else {}
        rules.append({"match": f"{name}/log", "labels": {"case": name.split()[0]} | labels} | own)
    return make_study(folder, files, runs=rules)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    def waiting(busy, wait):
        return vmstat([900] * 20, busy=busy, waiting=wait)

    def along(case, label, results, **others):
        return {
            f"{case} {value}": ({label: value} | others, [tps] * 20)
            for value, tps in results.items()
        }

    cases = {
        "waiting": ({}, SHORT, waiting(9, 84)),
        "working": ({}, SHORT, waiting(55, 25)),
        "latency 1": ({"threads": 1}, SHORT, waiting(5, 45)),
        "latency 8": ({"threads": 8}, [600] * 20, waiting(20, 70)),
        **along("iops", "volume_iops", {1000: 95, 5000: 500, 10000: 990, 20000: 1020, 40000: 1010}),
        **along("size", "disk_size", {"600GB": 100, "1.2TB": 205}),
        **along("cores", "vcpus", {2: 100, 4: 195, 8: 210}),
        **along("memory", "memory_gb", {5: 100, 10: 103, 50: 400, 100: 405}),
        **{
            f"mixed {n}": ({"volume_iops": 1000 * n, "instance": f"m5.{n}xlarge"}, [100 * n] * 20)
            for n in (2, 4, 8)
        },
        "baseline": (gp2(300), SHORT, doing([900] * 20)),
        "gp3": ({"volume": "gp3"}, SHORT, doing([2990] * 20)),
        "gp3-more": ({"volume": "gp3"}, SHORT, doing([5000] * 20)),
        "generator": ({}, SHORT, iostat(SHORT), iostat(SHORT, host="loadgen", busy=97)),
    }
    for name, (totals, gauges) in SERVERS.items():
        gauges = GAUGES | {"Threads_running": 16} | gauges
        cases[name] = {}, SHORT, loop(snapshots(SHORT, per_txn=PER_TXN | totals, gauges=gauges))
    return study_of(tmp_path_factory.mktemp("limits"), cases)


@pytest.mark.parametrize(
    ("case", "limits", "words"),
    [
        ("waiting", "io", "waited for I/O 84% of the time, and worked 9%"),
        ("working", "unknown", "55% busy and 25% in I/O wait"),
        ("latency", "unknown io", "8 threads did 6 times as much"),
        ("iops", "io io io unknown unknown", "volume_iops=5000 gave 5.26 times the throughput of"),
        ("size", "io io", "disk_size=1.2TB gave 2.05 times the throughput of 600GB"),
        ("cores", "cpu cpu unknown", "vcpus=4"),
        ("memory", "memory memory unknown unknown", "memory_gb=50 gave 4.00 times"),
        ("mixed", "unknown unknown unknown", "CPU use is unknown"),
        ("baseline", "io", "900 of the 900 IOPS that gp2 sustains"),
        ("gp3", "io", "2,990 of the 3,000 IOPS that gp3 includes"),
        ("gp3-more", "unknown", "40% busy"),
        ("generator", "client", "97% busy"),
        ("locks", "locks", "12 of 16 threads waited for row locks"),
        ("few-locks", "unknown", "CPU use is unknown"),
        ("semi-sync", "replication", "10 of 16 threads waited for a replica"),
        ("galera", "replication", "paused writes 60% of the time"),
        ("rocksdb", "flushing", "stalled writes 50% of the time"),
        ("free-pages", "flushing", "2 times for a free page"),
        ("redo", "flushing", "95% of its maximum"),
        ("reads", "io", "14 of 16 threads"),
        ("network", "client", "only 1 of 16 threads ran in the server"),
        ("pool", "unknown", "CPU use is unknown"),
        ("idle-server", "unknown", "CPU use is unknown"),
    ],
)
def test_limits(study, case, limits, words):
    table = study.saturation(case=case)
    assert list(table.limited_by) == limits.split()
    assert words in table.limit_evidence.iloc[0]


@pytest.fixture(scope="module")
def bursting(tmp_path_factory):
    tps, steady = falling(500, 150), [500] * 200
    drained = doing([3000] * 60 + [900] * 140)
    slower = vmstat(falling(48000, 14000), busy=10, waiting=falling(40, 80))
    cases = {
        "drained": (gp2(300), tps, drained),
        "averaged": (gp2(300) | {"warmup": 0}, tps, drained),
        "never": (gp2(300), steady, doing([2100] * 200)),
        "slowed-anyway": (gp2(100), tps, drained),
        "modest": (gp2(300), steady, doing([500] * 200)),
        "halves": (gp2(300) | {"volumes": 2}, steady, doing([1700] * 200)),
        "few-bytes": (gp2(300), steady, vmstat([2000] * 200)),
        "large": (gp2(1000), steady),
        "unmeasured": (gp2(10), steady),
        "unmeasured-fall": (gp2(300), tps),
        "vmstat": (gp2(300), tps, slower),
        "unlabelled": ({}, tps, slower),
        "less-to-do": ({}, tps, vmstat(falling(48000, 14000), busy=40, waiting=1)),
        **{f"sizes {gb}": (gp2(gb), [gb] * 200) for gb in (200, 400, 800)},
        **{f"alike {gb}": (gp2(gb), steady) for gb in (201, 401)},
        "t-busy": ({"instance": "t3.large"}, steady, vmstat(steady, busy=80)),
        "t-idle": ({"instance": "db.t4g.large"}, steady, vmstat(steady, busy=20)),
        "t-drained": (
            {"instance": "t2.large"},
            tps,
            vmstat(tps, busy=30, steal=[0] * 60 + [70] * 140),
        ),
        "trainium": ({"instance": "trn1.2xlarge"}, steady),
    }
    return study_of(tmp_path_factory.mktemp("bursts"), cases)


@pytest.mark.parametrize(
    ("case", "phase", "code", "words"),
    [
        (
            "drained",
            "sustained",
            "burst-ended",
            "credits ran out at 60 s, when it fell from 3,000 to",
        ),
        ("averaged", "mixed", "volume-bursting", "30% of the window lies before"),
        ("never", "burst", "volume-bursting", "never ran out: at that rate they last 75 minutes"),
        ("slowed-anyway", "burst", "volume-bursting", "sustains 300 IOPS, but did 900"),
        ("modest", "sustained", None, ""),
        ("halves", "sustained", None, ""),
        ("few-bytes", "sustained", None, ""),
        ("large", None, None, ""),
        ("unmeasured", None, "volume-bursting", "100 IOPS, but can burst to 3000 for 31 minutes"),
        ("unmeasured-fall", "sustained", "burst-ended", "probably ran out at 60 s"),
        ("vmstat", "sustained", "burst-ended", "The volume's credits ran out at 60 s"),
        ("unlabelled", "sustained", "burst-ended", "as when credits run out"),
        ("less-to-do", None, None, ""),
        ("sizes", "sustained", None, ""),
        ("alike", None, "volume-bursting", "nothing shows that the credits ran out"),
        ("t-busy", "burst", "volume-bursting", "80% busy against a baseline of 30%"),
        ("t-idle", "sustained", None, ""),
        ("t-drained", "sustained", "burst-ended", "The CPU credits ran out at 60 s"),
        ("trainium", None, None, ""),
    ],
)
def test_a_burst_is_told_from_the_speed_that_lasts(bursting, case, phase, code, words):
    assert {None if pd.isna(each) else each for each in bursting.runs(case=case).burst_phase} == {
        phase
    }
    found = bursting.findings()
    found = found[found.code.str.contains("burst")]
    found = found[found.about.str.match(rf"(case=)?{case}[/,]")]
    assert set(found.code) == {code} - {None}
    assert all(words in each for each in found.message)


def test_a_burst_has_its_end_and_both_speeds(bursting):
    run = only(bursting.runs(case="drained"))
    assert (run.burst_end_s, run.burst_tps, run.sustained_tps) == pytest.approx(
        (60, 500, 150), rel=0.01
    )
    chart = run_timelines(bursting._analysis, [run.run_id])[run.run_id]
    assert [each.start for each in chart.panels[0].marks if each.name == "burst ends"] == [60]
    slowed = set(bursting.findings(code="slowdown").about)
    assert "less-to-do/log" in slowed
    assert "drained/log" not in slowed


@pytest.mark.parametrize("seed", range(10))
def test_only_a_sudden_and_lasting_fall_is_a_step(seed):
    t = np.arange(1800)
    noise = np.array(noisy(1, t.size, 0.15, seed))
    assert abs(step_down(noise * np.where(t < 1300, np.minimum(t, 400), 150)).at - 1300) <= 3
    assert abs(step_down(noise * np.where(t < 50, 400, 150)).at - 50) <= 3
    for shape in (
        400,
        400 - t / 6,
        100 + 300 * np.exp(-t / 500),
        np.where(t % 600 < 450, 400, 150),
    ):
        assert step_down(noise * shape) is None


def test_a_timeline_shows_the_counters_that_stand_out_in_its_stalls(tmp_path):
    rng = np.random.default_rng(0)
    found = snapshots(STALLING, gauges=GAUGES | {"Innodb_checkpoint_age": lambda t: (t + 9) % 30})
    stalled = np.append(0, np.equal(STALLING, 0))
    for values, waits, now in zip(found, stalled.cumsum(), stalled, strict=True):
        values |= {"Innodb_log_waits": 40 * waits, "Innodb_os_log_fsyncs": 3 * waits}
        values |= {
            "Threads_running": 4 + 12 * now,
            "Innodb_history_list_length": values["Uptime"] ** 2,
        }
        values |= {f"Innodb_mem_{n}": rng.integers(100) for n in range(100)}
    files = {"a/log": log(STALLING), "a/status": loop(found)}
    files |= {"b/log": log([100] * 120), "b/status": loop(snapshots([100] * 120))}
    stalling, smooth = run_timelines(
        make_study(tmp_path, files, warmup=0)._analysis, [1, 2]
    ).values()
    shown = {panel.title for panel in stalling.panels[2:]}
    assert len(shown) == 2
    assert "Innodb_checkpoint_age" in shown
    assert shown & {"Innodb_log_waits", "Innodb_os_log_fsyncs"}
    assert "not proof" in stalling.note
    assert len(smooth.panels) == 2


def test_real_runs_whose_throughput_follows_the_volume(corpus, tmp_path):
    study = benchbook.open(corpus / "studies" / "cloud-volumes", db=tmp_path / "store.duckdb")
    assert set(study.saturation(engine="MyRocks").limited_by) == {"io"}
    # InnoDB gains nothing beyond 2600 GB.
    assert (
        list(study.saturation(engine="InnoDB", volume="gp2").limited_by)[5:]
        == ["io"] * 2 + ["unknown"] * 2
    )
