"""Only hosts that something shows to be databases are added up."""

import pytest

from benchbook.config import load_manifest
from benchbook.samples.hosts import Hosts, Seen, addressed, senders
from builders import NOON, iostat, log, make_study, only, vmstat
from monitoring_files import export_line
from traces import START


def roles(recorded="", exported="", loaded="", serving="", **declared):
    hosts = Hosts(load_manifest(overrides={"hosts": declared}), serving.split())
    found = hosts.roles(Seen(*(frozenset(each.split()) for each in (recorded, exported, loaded))))
    return " ".join(found[host] for host in f"{recorded} {exported}".split())


@pytest.mark.parametrize(
    ("known", "expected"),
    [
        ({"recorded": "box"}, "database"),
        ({"recorded": "sysbench1"}, "database"),
        ({"recorded": "loadgen"}, "client"),
        ({"recorded": "box loadgen"}, "database client"),
        ({"recorded": "db1 app1"}, "database client"),
        ({"recorded": "db1 db2"}, "database database"),
        ({"recorded": "mysql1 mysql-proxy"}, "database other"),
        ({"recorded": "red proxysql1", "loaded": "proxysql1"}, "database other"),
        ({"recorded": "db1 pmm-monitor"}, "database other"),
        ({"recorded": "pmm-demo"}, "database"),
        ({"recorded": "red blue"}, "unknown unknown"),
        ({"recorded": "db1 blue"}, "unknown unknown"),
        ({"recorded": "red blue", "loaded": "red"}, "database other"),
        ({"recorded": "red blue", "red": "database"}, "database other"),
        ({"recorded": "red blue green", "red": "client"}, "client database database"),
        ({"exported": "red pmm-server"}, "database monitor"),
        ({"exported": "red blue", "serving": "red"}, "database other"),
        ({"exported": "db1 db2", "serving": "db1 db2"}, "unknown unknown"),
        ({"exported": "db1 db2", "serving": "db1 db2", "loaded": "db2"}, "other database"),
        ({"recorded": "red", "exported": "red blue"}, "database database other"),
    ],
)
def test_roles(known, expected):
    assert roles(**known) == expected


def test_a_command_line_names_the_server():
    hosts = ["ip-10-0-0-7", "ip-10-0-0-8", "red"]
    assert addressed("sysbench --mysql-host=10.0.0.7,red.example.org run", hosts) == {
        "ip-10-0-0-7",
        "red",
    }


@pytest.mark.parametrize(
    ("server", "recorded", "are_senders"),
    [
        ("a.b.us-east-1.rds.amazonaws.com", ["db1"], True),
        ("10.0.0.7", ["ip-10-0-0-8"], True),
        ("10.0.0.7", ["ip-10-0-0-7"], False),
        ("10.0.0.7", ["ip-10-0-0-8", "ip-10-0-0-9"], False),
        ("127.0.0.1", ["ip-10-0-0-8"], False),
        ("10.0.0.7", ["red"], False),
    ],
)
def test_a_command_line_shows_that_the_server_is_elsewhere(server, recorded, are_senders):
    assert bool(senders(f"sysbench --mysql-host={server} run", recorded)) == are_senders


def node(name, kib, qps):
    rates = {"node_disk_written_bytes_total": 1024 * kib, "mysql_global_status_questions": qps}
    return "".join(
        export_line(
            metric,
            [rate * t for t in range(61)],
            step=1,
            start=START,
            node_name=name,
            **({"device": "sda"} if "disk" in metric else {}),
        )
        for metric, rate in rates.items()
    )


def test_sums_hold_the_database_alone_or_are_missing(tmp_path):
    files = {
        "fleet/run.log": log([100] * 60, began=NOON),
        "fleet/export": node("ours", 2000, 1800) + node("theirs", 9000, 300),
        "split/run.log": log([100] * 60, began=NOON),
        **{
            f"split/{name}{n}": line
            for name, kib, qps in (("ours", 2000, 1800), ("theirs", 9000, 300))
            for n, line in enumerate(node(name, kib, qps).splitlines(keepends=True))
        },
        "named/run.log": log([100] * 60),
        "named/vmstat.txt": vmstat([2000] * 60),
        "named/vmstat_client.txt": vmstat([500] * 60),
        "managed/run.log": "$ sysbench x.lua --threads=4 --mysql-host=a.rds.amazonaws.com run\n"
        + log([100] * 60),
        "managed/vmstat.txt": vmstat([500] * 60),
        "unclear/run.log": log([100] * 60),
        "unclear/a": iostat([2000] * 60, host="red"),
        "unclear/b": iostat([500] * 60, host="blue"),
    }
    study = make_study(tmp_path, files, runs=[{"match": "{case}/run.log"}])
    for case in ("fleet", "split", "named"):
        assert only(study.amplification(case=case)).write_kib_per_txn == 20
    assert study.amplification(case="managed").write_kib_per_txn.isna().all()
    unclear = only(study.amplification(case="unclear"))
    assert unclear[["write_kib_per_txn", "cpu_us_per_txn"]].isna().all()
    assert list(study.hosts(case="unclear").write_kib_per_txn) == [5, 20]
    assert "`hosts`" in only(study.findings(code="hosts-unclear")).message
    assert only(study.findings(code="hosts-left-out")).about == "theirs, an unnamed host, client"
