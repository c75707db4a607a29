"""A transaction reads 400 rows in every case here, however the status was taken."""

import numpy as np
import pandas as pd
import pytest

from builders import NOON, iostat, log, make_study, noisy, only
from monitoring_files import export_line
from server_status import (
    GAUGES,
    PER_TXN,
    as_csv,
    boxed,
    by_rows,
    differences,
    loop,
    psql,
    psql_expanded,
    snapshots,
    tabbed,
    vertical,
)
from traces import START

TPS = noisy(100, 60, noise=0.1)
RUN, TIMED_RUN = log(TPS), log(TPS, began=NOON)
EACH_SECOND = snapshots(TPS)
BARE = snapshots(TPS, uptime=False)
SLOW = np.arange(0, 60, 1.15)
EARLY = range(-25, 70)
BEFORE, AFTER = snapshots(TPS, [-2, 61])
DATE, ISO = "%a %b %d %H:%M:%S UTC %Y", "%Y-%m-%dT%H:%M:%S%z"
VARIABLES = tabbed({"autocommit": "ON", "innodb_buffer_pool_instances": 8, "version": "8.4.0"})
RESTARTED = [
    values if t < 30 else {n: v - EACH_SECOND[29][n] * (n not in GAUGES) for n, v in values.items()}
    for t, values in enumerate(EACH_SECOND)
]


def without_uptime(found):
    return [{name: v for name, v in values.items() if name != "Uptime"} for values in found]


def halves(values):
    return [{n: v for n, v in values.items() if n.startswith("Innodb") == own} for own in (0, 1)]


def exported(times=range(-20, 81, 5), tps=TPS, **labels):
    found = snapshots(tps, times)
    metrics = {
        "Innodb_rows_read": ("innodb_row_ops_total", {"operation": "read"}),
        "Com_commit": ("commands_total", {"command": "commit"}),
        "Innodb_buffer_pool_pages_dirty": ("buffer_pool_pages", {"state": "dirty"}),
    }
    return "".join(
        export_line(
            f"mysql_global_status_{metric}",
            [values[name] for values in found],
            step=5,
            start=START + times[0],
            **{"node_name": "db1"} | own | labels,
        )
        for name, (metric, own) in metrics.items()
    )


LOOPS = {
    "tabs": loop(EACH_SECOND),
    "no-header": loop(BARE, lambda values: tabbed(values, header=False)),
    "mysqladmin": loop(EACH_SECOND, boxed),
    "relative": loop(differences(EACH_SECOND), boxed),
    "relative-grepped": loop(
        differences([{"Innodb_rows_read": v["Innodb_rows_read"]} for v in BARE]), boxed
    ),
    "vertical": loop(BARE, vertical),
    "capitals": loop([{n.upper(): v for n, v in each.items()} for each in EACH_SECOND]),
    "dated": loop(BARE, stamp=DATE),
    "stalk": loop(BARE, stamp="TS %s.001 %Y-%m-%d %H:%M:%S"),
    "decorated": loop(BARE, stamp="=== %Y-%m-%d %H:%M:%S ==="),
    "headed": loop(BARE, stamp="Status at %Y-%m-%d %H:%M:%S"),
    "assigned": loop(BARE, lambda values: "".join(f"{n}={v}\n" for n, v in values.items()), DATE),
    "csv-by-rows": "ts,name,value\n" + by_rows(BARE, "{},{},{}"),
    "csv-quoted": by_rows(BARE, '"{}","{}","{}"'),
    "boxed-with-times": by_rows(BARE, "| {} | {:40} | {} |"),
    "outlasting": loop(snapshots(TPS, range(64)), stamp=DATE),
    "two-statements": loop(BARE, lambda values: "".join(map(tabbed, halves(values))), DATE),
    "prefixed": "".join(f"db1: {line}\n" for line in loop(EACH_SECOND).splitlines()),
    "windows": loop(EACH_SECOND).replace("\n", "\r\n"),
    "cut-off": loop(BARE) + tabbed(BARE[-1])[:-60],
    "slow": loop(snapshots(TPS, SLOW)),
    "slow-without-a-clock": loop(snapshots(TPS, SLOW, uptime=False)),
    "coarse": loop(snapshots(TPS, range(0, 61, 10))),
    "early": loop(snapshots(TPS, EARLY), boxed),
    "early-without-a-clock": loop(snapshots(TPS, EARLY, uptime=False)),
    "restarted": loop(RESTARTED, stamp=DATE),
    "restarted-without-uptime": loop(without_uptime(RESTARTED)),
    "after-variables": VARIABLES + loop(EACH_SECOND),
    "csv": as_csv(snapshots(TPS, SLOW - 0.5, uptime=False), SLOW),
}
CASES = {name: {"r1": RUN, "status": text} for name, text in LOOPS.items()} | {
    "two-files": {"r1": RUN}
    | {f"status{n}": loop([halves(each)[n] for each in BARE]) for n in (0, 1)},
    "by-clock": {"r1": TIMED_RUN, "status": loop(snapshots(TPS, EARLY), stamp=ISO, times=EARLY)},
    "pmm": {"r1": TIMED_RUN, "pmm.jsonl": exported()},
    "pmm-with-a-replica": {
        "r1": TIMED_RUN,
        "pmm.jsonl": exported(service_name="source")
        + exported(tps=[1] * 60, service_name="replica"),
    },
    "before-after": {"r1": RUN, "before": tabbed(BEFORE), "after": tabbed(AFTER)},
    "before-after-in-one": {"r1": RUN, "status": loop([BEFORE, AFTER], boxed)},
    "before-after-in-the-log": {"r1": tabbed(BEFORE) + RUN + tabbed(AFTER)},
}
BEHAVING = {"Plugin_level": lambda t: 50 + t % 2 * 10, "Plugin_limit": 7}
UNUSED = {
    "lone": {"status": tabbed(BEFORE)},
    "restarted-between": {"status": loop([BEFORE, dict.fromkeys(AFTER, 70)])},
    "with-a-warm-up": {"status": loop(snapshots(TPS + TPS[:30], [0, 90]))},
    "of-a-moment": {"status": loop(snapshots(TPS, [10, 15]))},
    "two-servers": {"a": loop(snapshots([30] * 60)), "b": loop(snapshots([3] * 60))},
}
POSTGRES = snapshots(
    TPS,
    per_txn={
        "xact_commit": 0.5,
        "blks_read": 1,
        "blks_hit": 9,
        "buffers_clean": 3,
        "wal_bytes": 512,
    },
    gauges={},
    uptime=False,
)


def views(form):
    """Two databases have half of the work each."""

    def printed(values):
        own = {name: values[name] for name in ("xact_commit", "blks_read", "blks_hit")}
        return (
            form({"datname": "a"} | own, {"datname": "b"} | own)
            + form({"buffers_clean": values["buffers_clean"], "buffers_checkpoint": 0})
            + form({"wal_records": 7, "wal_bytes": values["wal_bytes"]})
        )

    return printed


def with_subsystems(values):
    return "".join(f"{name}\tdml\t{value}\n" for name, value in values.items())


OTHERS = {
    "psql": {"r1": RUN, "stat": loop(POSTGRES, views(psql), "   %a %b %d %H:%M:%S %Y (every 1s)")},
    "psql-x": {"r1": RUN, "stat": loop(POSTGRES, views(psql_expanded), DATE)},
    "subsystems": {
        "r1": RUN,
        "innodb": loop(
            snapshots(TPS, None, per_txn={"dml_reads": 400}, gauges={}, uptime=False),
            with_subsystems,
        ),
    },
    "rotating": {
        "r1": RUN,
        "status": loop(
            [
                each | {"Binlog_snapshot_position": 2048 * each["Com_commit"] % 2**22}
                for each in BARE
            ]
        ),
    },
    "undeclared": {
        "r1": RUN,
        "status": loop(snapshots(TPS, per_txn=PER_TXN | {"Plugin_calls": 3}, gauges=BEHAVING)),
    },
    "warming": {
        "r1": log([10] * 20 + [100] * 40),
        "status": loop(
            [
                values | {"Innodb_rows_read": values["Innodb_rows_read"] + 9000 * min(t, 20)}
                for t, values in enumerate(snapshots([10] * 20 + [100] * 40))
            ]
        ),
    },
    "metrics": {
        "r1": RUN,
        "io": iostat([1000] * 60),
        "innodb.csv": as_csv(
            snapshots(
                TPS,
                per_txn={f"buffer_page_read_{n}": n for n in range(30)} | {"trx_rw_commits": 1},
                gauges={
                    "trx_rseg_history_len": lambda t: 10 * t,
                    "log_lsn_checkpoint_age": lambda t: 900 * (t % 10 < 8),
                    "cpu_utime_abs": 150,
                    "cpu_stime_abs": 50,
                },
                uptime=False,
            )
        ),
    },
} | {name: {"r1": RUN} | files for name, files in UNUSED.items()}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    # A log that is there twice would count as a copy.
    files = {
        f"{case}/{name}": text.replace("min:     0.10", f"min:     0.{n + 10}")
        for n, (case, own) in enumerate((CASES | OTHERS).items())
        for name, text in own.items()
    }
    runs = [
        {"match": "warming/r1", "labels": {"case": "warming"}, "warmup": 20},
        {"match": "{case}/r1"},
    ]
    return make_study(tmp_path_factory.mktemp("counters"), files, runs=runs, warmup=0)


@pytest.mark.parametrize("case", [*CASES, "warming"])
def test_a_total_is_differenced_over_the_window(study, case):
    row = only(study.counters(case=case, counter="Innodb_rows_read"))
    assert row.per_txn == pytest.approx(400, rel=0.015)
    assert row.per_s == pytest.approx(400 * row.tps, rel=0.02)
    assert pd.isna(row.level)
    assert row.is_whole_run == case.startswith("before-after")


def test_a_gauge_has_a_level_unless_it_was_only_read_outside_the_run(study):
    dirty = study.counters(counter="Innodb_buffer_pool_pages_dirty").set_index("case")
    wanted = {case for case in CASES if "before" not in case and "grepped" not in case}
    assert set(dirty.index) - set(OTHERS) == wanted
    assert dirty.level.round(6).eq(250).all()
    assert dirty.per_txn.isna().all()


def test_an_undeclared_counter_goes_by_its_behaviour(study):
    rows = study.counters(case="undeclared").set_index("counter")
    assert rows.per_txn["Plugin_calls"] == pytest.approx(3, rel=0.001)
    assert (rows.level["Plugin_level"], rows.level_max["Plugin_level"]) == (55, 60)
    assert "Plugin_limit" not in rows.index


def test_derived_figures_have_one_name_for_all_servers(study):
    status = study.counters(case="tabs", is_derived=True).set_index("counter").level
    assert status.round(3).to_dict() == {"buffer_pool_hit_pct": 98, "dirty_pct": 25}
    metrics = study.counters(case="metrics").set_index("counter")
    assert metrics.level["history_length"] == pytest.approx(305)
    assert metrics.level_max["checkpoint_age_bytes"] == 900
    assert metrics.per_s["server_cpu_us"] == pytest.approx(2e6)
    assert "buffer_page_read_0" not in metrics.index


@pytest.mark.parametrize("case", ["psql", "psql-x"])
def test_postgresql_is_summed_over_its_databases(study, case):
    rows = study.counters(case=case).set_index("counter")
    assert rows.per_txn["xact_commit"] == pytest.approx(1, rel=0.002)
    assert rows.level["buffer_pool_hit_pct"] == pytest.approx(90, rel=0.002)
    written = study.writes(case=case).set_index("component").kib_per_txn
    assert written.to_dict() == pytest.approx({"pages": 24, "wal": 0.5}, rel=0.002)


def test_metrics_need_no_header(study):
    assert only(study.counters(case="subsystems")).per_txn == pytest.approx(400, rel=0.002)


def test_a_position_gives_the_binary_log_across_its_files(study):
    row = only(study.writes(case="rotating", component="binlog"))
    assert row.kib_per_txn == pytest.approx(2, rel=0.002)


def test_a_sessions_zeros_are_not_the_servers(tmp_path):
    found = [each | {"Questions": 2, "Com_commit": 0} for each in EACH_SECOND]
    study = make_study(tmp_path, {"r1": RUN, "status": loop(found)})
    counted = set(study.counters().counter)
    assert "Innodb_rows_read" in counted
    assert not counted & {"Questions", "Com_commit"}
    assert "GLOBAL" in only(study.findings(code="counters-disagree")).message


def test_snapshots_that_say_nothing_of_the_run_give_no_figure(study):
    assert not study.counters().case.isin(UNUSED).any()
    findings = study.findings(code="counters-unused")
    said = {row.about.partition("/")[0]: row.message for row in findings.itertuples()}
    assert said.keys() == UNUSED.keys()
    assert "restarted" in said["restarted-between"]
    assert "warm-up" in said["with-a-warm-up"]
    assert "5 s apart" in said["of-a-moment"]
    assert "2 servers" in said["two-servers"]


def test_counters_raise_no_doubt_about_collectors_and_no_dips(study):
    findings = study.findings()
    assert not findings.code.str.match("collector|counters-disagree|series|file").any(), findings
    assert not study.dips().series.str.contains("Innodb|buffer_|Com_").any()
    assert set(study.files().status) == {"read"}


def test_settings_in_the_same_file_stay_settings(study):
    assert set(study.sql("FROM server_settings").name) >= {"innodb_buffer_pool_instances"}
    assert study.sql("FROM counter_values WHERE name LIKE '%instances'").empty


def test_a_replicas_lag_is_read_in_each_form(tmp_path):
    lags = [0, 0, 10, 30, 60, 45, 30, 15, 0, 0]

    def looped(form):
        return loop(lags, form, "%Y-%m-%d %H:%M:%S", range(0, 600, 60))

    forms = {
        "vertical": looped(
            lambda lag: (
                f"{'*' * 27} 1. row {'*' * 27}\n   Replica_IO_State: Waiting\n"
                f"Read_Source_Log_Pos: 4\nSeconds_Behind_Source: {lag}\n  Channel_Name: \n"
            )
        ),
        "grepped": looped(lambda lag: f"        Seconds_Behind_Master: {lag}\n"),
        "tabs": looped(
            lambda lag: f"Slave_IO_State\tSeconds_Behind_Master\tLast_Error\n\t{lag}\t\n"
        ),
        "csv": "time,Seconds_Behind_Source\n"
        + "".join(f"2026-03-14 12:0{n}:00,{lag}\n" for n, lag in enumerate(lags)),
    }
    files = {f"{name}/lag": text for name, text in forms.items()}
    study = make_study(tmp_path, files | {"untimed/lag": "Seconds_Behind_Master: 3\n" * 9})
    episodes = study.replication()
    assert list(episodes.peak_lag_s) == [60] * len(forms)
    assert list(episodes.time_to_zero_s) == [240] * len(forms)
    assert "Print `date`" in only(study.files(status="failed")).reason
