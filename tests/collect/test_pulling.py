"""`benchbook pull`, against a real VictoriaMetrics."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import closing, suppress

import httpx
import pytest

import benchbook
from benchbook.collect import prometheus
from benchbook.collect.prometheus import Server
from benchbook.collect.pulling import Pull
from benchbook.collect.spans import Span, given_span, spans_of_runs
from benchbook.errors import BenchbookError
from sysbench_dialects import Writer, steady

START = int(time.time()) - 6 * 3600
TWO_HOURS = Span(START, START + 7200)
WRITTEN = "node_disk_written_bytes_total"
LAG = "mysql_slave_status_seconds_behind_master"
SELECTS = "mysql_global_status_commands_total"
HISTORY = "mysql_info_schema_innodb_metrics_transaction_trx_rseg_history_len"
# Off the whole seconds and uneven, as scrapes are.
SCRAPES_S = [5 * n + 0.3 + n % 3 / 4 for n in range(1440)]
STOPPED = (1000, 1200)


def series(name, value, scrapes=SCRAPES_S, **labels):
    stamps = [round((START + t) * 1000) for t in scrapes]
    metric = {"__name__": name, **labels}
    return {"metric": metric, "values": [value(t) for t in scrapes], "timestamps": stamps}


def counter(per_s):
    return lambda t: round(per_s * t)


FED = [
    series(WRITTEN, counter(2000 * 1024), node_name="db.1", device="sda"),
    series(WRITTEN, counter(9000 * 1024), node_name="dbx1", device="sda"),
    series(WRITTEN, counter(500 * 1024), instance="plain:9100", device="sda"),
    series("node_load1", lambda _: 3, node_name="db.1"),
    series("mysql_global_status_questions", counter(400), node_name="db.1", service_name="a"),
    series("mysql_global_status_questions", counter(800), node_name="db.1", service_name="b"),
    series(SELECTS, counter(70), command="select", node_name="db.1", service_name="b"),
    *(
        series(
            f"mysql_global_status_c{n}",
            counter(n),
            SCRAPES_S[100:160],
            node_name="db.1",
            service_name="b",
        )
        for n in range(30)
    ),
    series(HISTORY, lambda _: 9, node_name="db.1", service_name="b"),
    series(
        LAG,
        lambda _: 7,
        [t for t in SCRAPES_S if not STOPPED[0] < t < STOPPED[1]],
        node_name="db.1",
        service_name="a",
    ),
]


@pytest.fixture(scope="module")
def victoria(program, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    options = [f"-httpListenAddr={address}", f"-storageDataPath={tmp_path_factory.mktemp('vm')}"]
    with (
        subprocess.Popen([program("victoria-metrics"), *options], stderr=subprocess.DEVNULL) as vm,
        httpx.Client(base_url=f"http://{address}", trust_env=False, timeout=60) as client,
    ):

        def await_reply(path, lines, **params):
            for _ in range(600):
                assert vm.poll() is None
                with suppress(httpx.TransportError):
                    client.get("/internal/force_flush")
                    if len(client.get(path, params=params).text.splitlines()) == lines:
                        return
                time.sleep(0.1)
            pytest.fail(f"VictoriaMetrics does not answer {path}")

        try:
            await_reply("/health", 1)
            client.post(
                "/api/v1/import", content="\n".join(map(json.dumps, FED))
            ).raise_for_status()
            await_reply("/api/v1/export", len(FED), **{"match[]": '{__name__!=""}'})
            yield f"http://{address}"
        finally:
            vm.kill()


def pull(url, out, spans=(TWO_HOURS,), **filters):
    with closing(Server(url, None, False, 60)) as server:
        job = Pull(server, **filters)
        job.save(spans, out)
    return job


def quantities(folder):
    found = benchbook.open(folder)._analysis.quantities
    merged = found.series.to_pandas().merge(found.samples.to_pandas(), on="series_id")
    return merged.dropna(subset="value")


def study_of_one_run(folder, manifest):
    folder.mkdir(exist_ok=True)
    (folder / "run.log").write_text(Writer("1.0", 4).log(steady(60, 100), 6000, 60))
    (folder / "study.yml").write_text(json.dumps(manifest))
    return folder


def test_the_command_gives_a_study_its_write_rate(victoria, cli, tmp_path):
    study_of_one_run(tmp_path, {"labels": {"start": str(START + 600)}})
    done = cli("pull", tmp_path, "--url", victoria, "--node", "db.1")
    assert done.returncode == 0, done.stderr
    study = benchbook.open(tmp_path)
    (row,) = study.amplification().itertuples()
    assert (row.io_source, row.device) == ("pmm", "sda")
    assert row.write_kib_per_txn == pytest.approx(2000 / 100)
    assert set(study.files(kind="query-range").status) == {"read"}


def test_the_servers_counters_come_too_and_are_no_unknown_series(victoria, tmp_path):
    study_of_one_run(tmp_path, {"labels": {"start": str(START + 600)}})
    pull(
        victoria,
        tmp_path / "series",
        [Span(START + 500, START + 800)],
        nodes=["db.1"],
        services=["b"],
    )
    study = benchbook.open(tmp_path)
    counters = study.counters().set_index("counter")
    assert counters.per_txn["Com_select"] == pytest.approx(70 / 100, rel=0.01)
    assert counters.level["trx_rseg_history_len"] == 9
    assert set(quantities(tmp_path).quantity) == {"write_kib_s", "qps"}
    assert "series-unknown" not in set(study.findings().code)


def test_a_counter_that_is_asked_for_by_name_is_a_series(victoria, tmp_path):
    pull(victoria, tmp_path, [Span(START + 500, START + 800)], nodes=["db.1"], metrics=[HISTORY])
    found = quantities(tmp_path)
    assert set(found[found.quantity.isna()].name) == {f"{HISTORY} db.1 b"}


@pytest.mark.parametrize("most_bytes", [prometheus.MAX_REPLY_BYTES, 8000])
def test_pieces_merge_into_the_samples_as_scraped(victoria, tmp_path, monkeypatch, most_bytes):
    monkeypatch.setattr(prometheus, "MAX_REPLY_BYTES", most_bytes)
    job = pull(victoria, tmp_path, nodes=["db.1"], services=["a"])
    assert (job.new_files > 4) == (most_bytes == 8000)
    found = quantities(tmp_path)
    writes, qps, lag = (found[found.quantity == q] for q in ("write_kib_s", "qps", "replica_lag_s"))
    assert list(writes.end_s - START) == pytest.approx(SCRAPES_S[1:], abs=1e-3)
    assert list(writes.value) == pytest.approx([2000] * 1439)
    assert list(qps.value) == pytest.approx([400] * 1439)
    assert len(lag) == 1400
    assert not (lag.end_s - START).between(*STOPPED).any()


def test_pulling_again_replaces_nothing_and_counts_nothing_twice(victoria, tmp_path):
    pull(victoria, tmp_path, nodes=["dbx1"])
    before = {path: path.stat().st_ino for path in tmp_path.iterdir()}
    assert pull(victoria, tmp_path, nodes=["dbx1"]).new_files == 0
    assert pull(victoria, tmp_path, [Span(START + 50, START + 900)], nodes=["dbx1"]).new_files == 1
    assert all(path.stat().st_ino == inode for path, inode in before.items())
    assert list(quantities(tmp_path).value) == pytest.approx([9000] * 1439)


def test_nodes_are_found_by_instance_too_and_further_metrics_are_added(victoria, tmp_path):
    job = pull(victoria, tmp_path, nodes=["plain", "db.*", "typo"], metrics=["node_load*"])
    study = benchbook.open(tmp_path)
    assert set(quantities(tmp_path).host.dropna()) == {"plain", "db.1"}
    assert "node_load1" in set(study.sql("SELECT metric FROM series").metric)
    assert job.warnings[0] == "Nothing matches --node typo."
    assert job.warnings[1].startswith("db.1, plain were all pulled")


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({}, r"several nodes \(db.1, dbx1, plain\)"),
        ({"nodes": ['no"ne\\(']}, "no such series"),
        ({"metrics": ["rate(up[1m])"]}, "not a metric's name"),
    ],
)
def test_a_refused_pull_leaves_nothing(victoria, tmp_path, filters, cause):
    with pytest.raises(BenchbookError, match=cause):
        pull(victoria, tmp_path / "series", **filters)
    assert list(tmp_path.iterdir()) == []


def test_a_failure_midway_leaves_nothing(victoria, tmp_path):
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with closing(Server(victoria, None, False, 60)) as server, pytest.raises(KeyboardInterrupt):
        Pull(server, nodes=["*"]).save([TWO_HOURS], tmp_path, interrupt)
    assert list(tmp_path.iterdir()) == []


def test_runs_that_lie_together_make_one_span_and_those_without_a_clock_are_named(tmp_path):
    starts = {"a": 1700000000, "b": 1700000100, "c": 1700090000}
    rules = [{"match": name, "labels": {"start": start}} for name, start in starts.items()]
    study_of_one_run(tmp_path, {"runs": [*rules, {"match": "*"}]})
    for name in starts:
        shutil.copy(tmp_path / "run.log", tmp_path / name)
    spans, (warning,) = spans_of_runs(benchbook.open(tmp_path)._analysis)
    assert spans == [(1699999880, 1700000280), (1700089880, 1700090180)]
    assert warning.startswith("1 of 4 runs have no usable clock (run.log)")


@pytest.mark.parametrize(
    ("labels", "remedy"), [({}, "`start` label"), ({"start": "2026-03-14 17:00"}, "`timezone`")]
)
def test_a_study_without_a_clock_is_told_what_it_lacks(tmp_path, labels, remedy):
    study = benchbook.open(study_of_one_run(tmp_path, {"labels": labels}))
    with pytest.raises(BenchbookError, match=f"no usable clock.*{remedy}"):
        spans_of_runs(study._analysis)


def test_a_given_range_needs_a_zone_and_an_order():
    span = given_span("2023-11-14 23:13:20", "1700000060", "Europe/Berlin")
    assert span == (1700000000, 1700000060)
    with pytest.raises(BenchbookError, match="with a zone"):
        given_span("2023-11-14 23:13:20", None, None)
    with pytest.raises(BenchbookError, match="after --end"):
        given_span("1700000060", "1700000000", None)
