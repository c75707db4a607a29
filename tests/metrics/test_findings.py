"""Every finding, raised by one case and not by a case next to it."""

import json
from datetime import timedelta

import numpy as np
import pytest

from benchbook.findings import Code
from builders import FAILED_LOG, NOON, dstat, iostat, log, make_study, noisy, vmstat
from monitoring_files import export_line
from server_status import GAUGES, loop, snapshots

TPS = noisy(100)
WRITTEN = [200 * tps for tps in TPS]
ALL_WRITE = "write:    10000\n        other:    0"
WAVY = noisy(100, 900, noise=0.2)
RISING = list(np.geomspace(10, 1000, 100))
LAW = {threads: 100 * threads / (1 + 0.1 * (threads - 1)) for threads in (1, 2, 4, 8, 16, 32)}
SERIES = json.dumps(
    {
        "status": "success",
        "data": {
            "resultType": "matrix",
            "result": [{"metric": {}, "values": [[1773489600 + n, "5"] for n in range(9)]}],
        },
    }
)
LATENCY_PANEL = '"Time","Read","Write"\n' + "".join(
    f"{1773489600000 + 1000 * n},45,47\n" for n in range(9)
)


def lag_panel(*cells):
    rows = (f"{1773489600000 + 1000 * n},{cell}\n" for n, cell in enumerate(cells))
    return '"Time","rs1-b"\n' + "".join(rows)


def run(tps=TPS, threads=1, **options):
    return {"r1": log(tps, threads, **options)}


def beside(collector, tps=TPS, **more):
    return run(tps) | {"io": collector} | more


def sweep(rates):
    return {
        f"t{n}/r1": log(tps if isinstance(tps, list) else [tps] * 20, n) for n, tps in rates.items()
    }


def drifting(lost):
    return vmstat(np.delete(np.multiply(WAVY, 20), np.linspace(10, 890, lost).astype(int)))


def stalls(*seconds):
    return run([0 if n in seconds else 100 for n in range(200)])


def waves(lead):
    return beside(iostat([5] * lead + [20 * tps for tps in WAVY]), WAVY)


def repeats(other, **options):
    return run() | {"r2": log([other * tps for tps in TPS], 1, **options)}


def clients(**options):
    return {f"client{n}": log(TPS, **options) for n in (1, 2)}


def pair(**options):
    return {
        "a/r1": log(TPS, 1),
        "a/io": iostat(WRITTEN),
        "b/r1": log(noisy(100, seed=2), options.pop("threads", 1)),
        "b/io": iostat(WRITTEN, **options),
    }


# code: (what raises it, what does not). Each is files, or files and settings of their own.
CASES = {
    "file-failed": (
        run() | {"x": '{"status":"error","errorType":"bad_data","error":"no"}'},
        run() | {"x": "notes"},
    ),
    "file-partly-read": (beside(iostat(WRITTEN[:50])[:-20]), beside(iostat(WRITTEN)[:-20])),
    "flaw-harmless": (beside(iostat(WRITTEN)[:-20]), beside(iostat(WRITTEN[:50])[:-20])),
    "run-copied": (run([70] * 9) | {"r2": log([70] * 9, 1)}, repeats(1.01)),
    "runs-overlap": tuple(
        {"r1": log(TPS, began=NOON), "r2": log([101] * 100, began=NOON + timedelta(seconds=later))}
        for later in (1, 100)
    ),
    "run-failed": ({"r1": FAILED_LOG}, {"r1": FAILED_LOG + log(TPS)}),
    "attempt-failed": ({"r1": FAILED_LOG + log(TPS)}, run()),
    "run-cut-short": (run(summary=False), run()),
    "warmup-trimmed": (run([20] * 20 + TPS), run([90] * 20 + TPS)),
    "not-steady": (run(RISING), run(RISING[:20] + TPS)),
    "slowdown": (run([300] * 30 + TPS), run([105] * 30 + TPS)),
    "baseline-missing": (sweep({2: 100, 4: 150}), sweep({1: 100, 4: 150})),
    "baseline-unsteady": (sweep({1: RISING, 4: 150}), sweep({1: 100, 4: RISING})),
    "periodic-stalls": (stalls(110, 130, 150, 170), stalls(110, 112, 130, 190)),
    "stalls": (stalls(150), run([100] * 150 + [15] + [100] * 49)),
    "littles-law": (run(busy=0.97), run(busy=0.99)),
    "latency-whole-run": (run([20] * 20 + TPS, rate=100), run([100] * 100, rate=100)),
    "rate-not-kept": (run(rate=120), run(rate=101)),
    "sql-errors": (run(errors=0.05), run(errors=0.004)),
    "reconnects": (run(reconnects=2), run()),
    "percentile-capped": (run(tail_ms=100000), run(tail_ms=98000)),
    "collector-short": (beside(iostat(WRITTEN[:80])), beside(iostat(WRITTEN[:99]))),
    "collector-doubled": (
        beside(iostat(WRITTEN), old=iostat(TPS)),
        beside(iostat(WRITTEN), vm=vmstat(WRITTEN)),
    ),
    "collector-unplaced": (
        {"r1": log(TPS) + log(TPS, 8), "io": iostat(WRITTEN)},
        {"r1": log(TPS) + log(TPS, 8), "io": iostat(WRITTEN) * 2},
    ),
    "collector-unused": (
        run() | {"elsewhere/io": iostat(WRITTEN)},
        run(began=NOON) | {"elsewhere/io": iostat(WRITTEN, began=NOON)},
    ),
    "collector-timing-assumed": (beside(iostat([9] * 125)), beside(iostat([9] * 102))),
    "clocks-disagree": tuple(
        run(WAVY[:200], began=NOON)
        | {
            "io": iostat(
                [5] * 60 + [20 * x for x in WAVY[:200]], began=NOON - timedelta(seconds=lead)
            )
        }
        for lead in (0, 60)
    ),
    "collector-lead": (waves(25), waves(2)),
    "collector-drift": (beside(drifting(12), WAVY), beside(drifting(2), WAVY)),
    "collector-excerpt": (
        run(rows=False) | {"io": iostat([9]).split("\n\n", 3)[3]},
        run(rows=False) | {"io": iostat(WRITTEN)},
    ),
    "sources-disagree": (
        beside(iostat(WRITTEN), vm=vmstat([1.3 * x for x in WRITTEN])),
        beside(iostat(WRITTEN), vm=vmstat([1.05 * x for x in WRITTEN])),
    ),
    "impossible-values": (
        beside(iostat([*WRITTEN[:-1], 9e18])),
        beside(iostat(WRITTEN, util=100.4)),
    ),
    "swapping": (beside(vmstat(WRITTEN, swapped=5000)), beside(vmstat(WRITTEN, swapped=4))),
    "steal": (beside(iostat(WRITTEN, steal=8)), beside(iostat(WRITTEN, steal=1))),
    "client-busy": (
        beside(iostat(TPS, host="load", busy=97)),
        beside(iostat(TPS, host="load", busy=60)),
    ),
    "counters-unused": tuple(beside(loop(snapshots(TPS, times))) for times in ([0], None)),
    "counters-disagree": tuple(
        beside(loop(snapshots(TPS, per_txn={"Com_commit": commits}))) for commits in (2, 1.1)
    ),
    "writes-exceed-disks": tuple(
        beside(iostat([kib * tps for tps in TPS]), status=loop(snapshots(TPS))) for kib in (50, 66)
    ),
    "writes-unpaid": tuple(
        beside(loop(snapshots(TPS, gauges=GAUGES | {"Innodb_buffer_pool_pages_dirty": dirty})))
        for dirty in (lambda t: 100 * t, lambda t: 5 * t)
    ),
    "repeats-apart": (repeats(1.15), repeats(1.08)),
    "no-rows-changed": tuple(
        {"r1": log([100] * 100, reads=0, writes=1).replace(ALL_WRITE, f"write: {n}\nother: 900")}
        for n in (5000, 9100)
    ),
    "work-differs": (repeats(1.01, writes=0), repeats(1.01, reads=15)),
    "fit-hidden": (sweep(LAW | {32: 50}), sweep(LAW)),
}
PAIRED = {"runs": [{"match": "{side}/r1"}], "compare": {"by": "side", "baseline": "a"}}
TABLE = {"measurements": {"file": "t.csv", "values": {"elapsed": "lower"}}}
BY_SIZE = {"runs": [{"match": "{size}"}]}
RULES = [{"match": "r1"}, {"match": "r2"}]
SLOW_START = [300] * 140 + noisy(1000, 260)
OF_A_STUDY = {
    "baseline-not-run": tuple((sweep({1: 100, 2: 200}), {"baseline_threads": n}) for n in (4, 2)),
    "series-blank": tuple(
        (run() | {"Replication Lag-data.csv": lag_panel(2, middle, 32)}, {}) for middle in ("", 9)
    ),
    "warmup-differs": tuple(
        ({"a/r1": log(noisy(tps, 400, seed=2)), "b/r1": log(SLOW_START)}, {"runs": PAIRED["runs"]})
        for tps in (1000, 250)
    ),
    "result-missing": tuple(({"t.csv": f"db,tps\na,1\nb,{tps}\n"}, {}) for tps in ("FAILED", 2)),
    "table-assumed": tuple(({"t.csv": f"db,tps\na,1\n{db},2\n"}, {}) for db in "Ab"),
    "repeats-parted": tuple(({"r": log(TPS) + log(noisy(tps))}, {}) for tps in (140, 120)),
    "repeats-assumed": (({"r": log(TPS) + log(noisy(101))}, {}), (repeats(1.01), {})),
    "clients-added": ((clients(began=NOON), {}), (clients(), {})),
    "clients-suspected": ((clients(), {}), (clients(began=NOON), {})),
    "log-left-out": ((repeats(1.01), {"runs": RULES[:1]}), (repeats(1.01), {"runs": RULES})),
    "rule-unused": ((run(), {"runs": RULES}), (repeats(1.01), {"runs": RULES})),
    "run-excluded": (
        (repeats(1.01), {"runs": [RULES[0], RULES[1] | {"exclude": "noise"}]}),
        (run(), {"runs": [RULES[0] | {"take": "last"}]}),
    ),
    "window-empty": ((run(), {"warmup": 100}), (run(), {"warmup": 99})),
    "window-not-applied": ((run(rows=False), {"warmup": 10}), (run(rows=False), {"warmup": 0})),
    "percentile-ranks-mixed": ((repeats(1.01, rank=99), {}), (repeats(1.01), {})),
    "report-intervals-mixed": ((repeats(1.01, every=10), {}), (repeats(1.01), {})),
    "resource-unknown": (
        (beside(vmstat(WRITTEN)), {}),
        (beside(vmstat(WRITTEN)), {"labels": {"cpus": 8}}),
    ),
    "device-left-out": (
        (beside(iostat({"sda": [0] * len(TPS), "sdb": WRITTEN})), {"device": "sda"}),
        (beside(iostat({"sda": WRITTEN, "sdb": WRITTEN})), {}),
    ),
    "hosts-summed": (
        (beside(iostat(TPS), b=iostat(TPS, host="db2")), {}),
        (beside(iostat(TPS), b=iostat(TPS, host="b")), {"hosts": {"b": "client"}}),
    ),
    "hosts-unclear": (
        (beside(iostat(TPS), b=iostat(TPS, host="b")), {}),
        (beside(iostat(TPS), b=iostat(TPS, host="b")), {"hosts": {"b": "client"}}),
    ),
    "hosts-left-out": (
        (beside(iostat(TPS), b=iostat(TPS, host="loadgen")), {}),
        (beside(iostat(TPS), b=iostat(TPS, host="b")), {"hosts": {"b": "client"}}),
    ),
    "unit-unknown": (
        (beside(dstat(["80M"] * len(TPS))), {}),
        (beside(dstat(["80M"] * len(TPS)), b=iostat([81920] * len(TPS))), {}),
    ),
    "series-unknown": (
        (run() | {"x.json": SERIES}, {}),
        (run() | {"x.json": SERIES}, {"series": [{"match": "x.json", "quantity": "qps"}]}),
    ),
    "series-ambiguous": (
        (run() | {"Disk Latency-data.csv": LATENCY_PANEL}, {}),
        (
            run() | {"Disk Latency-data.csv": LATENCY_PANEL.replace(",45,47", ",45 ms,47 ms")},
            {},
        ),
    ),
    "label-mostly-numeric": tuple(
        ({size: log([n + 1] * 9) for n, size in enumerate(sizes)}, BY_SIZE)
        for sizes in (["1", "2", "4", "8O"], ["1", "a", "b"])
    ),
    "no-partner": ((pair(threads=2), PAIRED), (pair(), PAIRED)),
    "sides-differ": ((pair(host="db2"), PAIRED), (pair(), PAIRED)),
    "did-not-finish": (
        ({"t.csv": "tool,elapsed\na,>60\nb,5\n"}, TABLE),
        ({"t.csv": "tool,elapsed\na,60\nb,5\n"}, TABLE),
    ),
    "cost-unknown": tuple(
        (run(), {"labels": {"instance": name}}) for name in ("c5.larg", "c5.large")
    ),
    "burst-ended": tuple(
        (run([500] * 30 + [after] * 70), {"labels": {"volume": "gp2", "volume_gb": 300}})
        for after in (150, 500)
    ),
    "volume-bursting": tuple(
        (run(), {"labels": {"volume": "gp2", "volume_gb": gb}}) for gb in (100, 2000)
    ),
}


def exported(metric, values):
    return export_line(metric, values, step=1, start=int(NOON.timestamp()), service_name="db")


def event(start, end=None):
    return {"events": [{"name": "backup", "start": start, "end": end}]}


def period(seconds):
    return {
        "periods": [{"start": NOON, "end": NOON + timedelta(seconds=seconds), "throughput": "qps"}]
    }


STEADY = noisy(100, 600)
DIPPING = [level * (0.5 if n % 200 >= 170 else 1) for n, level in enumerate(noisy(20000, 1000))]
LAG = "mysql_slave_status_seconds_behind_master"
PAUSED = "mysql_global_status_wsrep_flow_control_paused_ns"
QUERIES = {"m": exported("mysql_global_status_questions", [100 * n for n in range(301)])}
UP = exported("mysql_global_status_questions", list(range(200)))
OF_A_TIMELINE = {
    "periodic-dips": tuple(
        ({"io": iostat(each, began=NOON)}, {}) for each in (DIPPING, DIPPING[:300])
    ),
    "interval-unknown": (
        ({"io": iostat(DIPPING)}, {}),
        ({"io": iostat(DIPPING)}, {"collector_interval": 1}),
    ),
    "period-partly-covered": ((QUERIES, period(900)), (QUERIES, period(300))),
    "event-unplaced": ((run(STEADY), event(900, 950)), (run(STEADY), event(300, 350))),
    "event-unfinished": ((run(STEADY), event(300)), (run(STEADY), event(300, 350))),
    "event-in-doubt": ((run(STEADY), event(2, 350)), (run(STEADY), event(300, 350))),
    "replica-behind": tuple(
        ({"m": exported(LAG, [0] * 50 + each)}, {})
        for each in (list(range(100)), [*range(50), *range(50, -1, -1)])
    ),
    "replica-silent": tuple(({"m": UP + exported(LAG, [0] * count)}, {}) for count in (50, 200)),
    "flow-control": tuple(
        ({"m": exported(PAUSED, [ns * n for n in range(100)])}, {}) for ns in (2e8, 1e5)
    ),
}


@pytest.fixture(scope="module")
def codes_by_case(tmp_path_factory):
    files = {
        f"{code}.{int(raises)}/{name}": text
        for code, sides in CASES.items()
        for raises, side in zip((True, False), sides, strict=True)
        for name, text in side.items()
    }
    rules = [{"match": "{case}/**/r{repeat:int}"}]
    study = make_study(
        tmp_path_factory.mktemp("findings"), files, runs=rules, hosts={"load": "client"}
    )
    findings = study.findings()
    return lambda case: set(findings.code[findings.about.str.contains(rf"(?:^|case=){case}\b")])


@pytest.mark.parametrize("code", CASES)
def test_findings_about_runs(codes_by_case, code):
    assert code in codes_by_case(f"{code}.1")
    assert code not in codes_by_case(f"{code}.0")


@pytest.fixture(scope="module")
def codes_of(tmp_path_factory):
    """Many codes share the study that does not raise them, so each is analysed once."""
    known = {}

    def codes(files, settings):
        key = repr((files, settings))
        if key not in known:
            study = make_study(tmp_path_factory.mktemp("study"), files, **settings)
            known[key] = set(study.findings().code)
        return known[key]

    return codes


@pytest.mark.parametrize("code", OF_A_STUDY | OF_A_TIMELINE)
def test_findings_about_a_study(codes_of, code):
    raising, quiet = (OF_A_STUDY | OF_A_TIMELINE)[code]
    assert code in codes_of(*raising)
    assert code not in codes_of(*quiet)


def test_a_slowdown_is_not_passed_off_as_warm_up(codes_by_case):
    assert "warmup-trimmed" not in codes_by_case("slowdown.1")


def test_a_stall_at_the_very_end_is_told_as_such(tmp_path):
    files = {"early": log([100] * 30 + [1] + [100] * 9), "last": log([100] * 39 + [1])}
    messages = make_study(tmp_path, files).findings(code="stalls").message
    assert list(messages.str.contains("threads finishing")) == [False, True]


@pytest.mark.parametrize(("dips", "code"), [(5, "stalls"), (12, "periodic-stalls")])
def test_a_lone_stall_is_periodic_only_among_many_dips(tmp_path, dips, code):
    tps = ([100] * 19 + [40]) * dips + [100] * 10
    tps[59] = 0
    codes = set(make_study(tmp_path, run(tps), warmup=0).findings().code)
    assert codes & {"stalls", "periodic-stalls"} == {code}


def test_a_stall_in_the_trimmed_part_is_told(tmp_path):
    study = make_study(tmp_path, run([100] * 10 + [0] * 5 + [50] * 25 + TPS))
    assert "stalled for 5 s" in study.findings(code="stalls").message[0]


@pytest.mark.parametrize(
    "text", [log([0] * 20), log(TPS, summary=False) + "FATAL: lost\n"], ids=["dead", "crashed"]
)
def test_a_run_that_is_used_can_still_have_failed(tmp_path, text):
    assert "run-failed" in set(make_study(tmp_path, {"r": text}).findings().code)


def test_a_warm_up_run_among_the_repeats_is_told(tmp_path):
    study = make_study(tmp_path, {"r": log(TPS[:20]) + log(TPS)})
    assert "from 20 to 100 s" in study.findings(code="repeats-apart").message[0]


def test_a_named_device_that_a_run_lacks_is_told(tmp_path):
    files = {f"t{n}.log": log(TPS, n) for n in (1, 2)}
    files |= {
        f"t{n}.io": iostat({"sda": WRITTEN, other: WRITTEN})
        for n, other in ((1, "sdb"), (2, "sdc"))
    }
    finding = make_study(tmp_path, files, device=["sda", "sdb"]).findings(code="device-left-out")
    assert finding[["about", "message"]].to_numpy().tolist() == [
        [
            "sdc on db1",
            "In 1 run(s), what is counted (sda) is as little as 50% of the host's disk traffic.",
        ]
    ]


def test_a_rule_that_cannot_apply_stays_silent(tmp_path):
    brief = log([5_000_000] * 20, 1, busy=0.4)
    files = {"read/r": brief, "write/r": log(TPS, rank=99, every=10)}
    codes = set(make_study(tmp_path, files, runs=[{"match": "{test}/*"}]).findings().code)
    assert not codes & {"littles-law", "percentile-ranks-mixed", "report-intervals-mixed"}


def test_a_clean_study_is_quiet(tmp_path):
    files = {f"t{n}.log": log(noisy(100 * n, seed=n), n) for n in (1, 2)}
    files |= {f"t{n}.iostat": iostat(WRITTEN) for n in (1, 2)}
    assert make_study(tmp_path, files).findings().empty


def test_every_code_has_its_cases():
    assert {code.slug for code in Code} == {*CASES, *OF_A_STUDY, *OF_A_TIMELINE}


def test_findings_count_what_the_test_counts(tmp_path):
    summary = "sysbench 1.0.20\n\nNumber of threads: 1\n\nCPU speed:\n events per second: {}\n"
    files = {"r1": summary.format("500.00"), "r2": summary.format("900.00")}
    [message] = make_study(tmp_path, files).findings(code="repeats-apart").message
    assert "from 500 to 900 events/s" in message


def test_no_other_run_excuses_a_crash_or_a_count_that_never_ran(tmp_path):
    files = {
        "whole/r1": log(TPS),
        "whole/r2": log(TPS[:50], summary=False) + "FATAL: Lost connection\n",
        "falling/r1": FAILED_LOG + log(TPS, 1),
    }
    failed = make_study(tmp_path, files, runs=[{"match": "{case}/*"}]).findings(code="run-failed")
    assert sorted(failed.about) == ["falling/r1, line 1", "whole/r2"]


def test_a_period_that_is_listed_twice_is_no_repeat(tmp_path):
    files = {"q.jsonl": exported("mysql_global_status_queries", list(range(0, 10000, 100)))}
    study = make_study(tmp_path, files, periods=period(60)["periods"] * 2)
    assert "the same samples" in study.findings(code="runs-overlap").message[0]
