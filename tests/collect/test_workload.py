import socket

import pytest

from benchbook.collect.workload import Workload
from benchbook.errors import BenchbookError


def workload(*options):
    return Workload(["sysbench", "oltp_read_only", *options, "run"])


def test_it_adds_threads_and_an_interval_unless_one_is_given():
    assert workload().words(4)[2:] == ["--report-interval=1", "--threads=4", "run"]
    assert workload("--report_interval=5").words(4)[2:] == [
        "--report_interval=5",
        "--threads=4",
        "run",
    ]


def test_options_go_to_sysbench_and_not_to_its_wrapper():
    words = Workload(["docker", "run", "image", "sysbench", "cpu", "run"]).words(2)
    assert words[:5] == ["docker", "run", "image", "sysbench", "cpu"]
    with pytest.raises(BenchbookError, match="with `run`"):
        Workload(["docker", "run", "image", "sysbench", "fileio", "prepare"])


@pytest.mark.parametrize("option", ["--threads=8", "--num-threads=8"])
def test_the_commands_own_threads_serve_unless_they_conflict(option):
    own = workload(option)
    assert own.thread_counts([]) == own.thread_counts([8]) == [8]
    assert own.words(8) == workload().words(8)
    with pytest.raises(BenchbookError, match="its own --threads=8"):
        own.thread_counts([4, 8])


@pytest.mark.parametrize(
    "words",
    [
        ["--mysql-password=two 'Words\"9"],
        ["--pgsql_password", "two 'Words\"9"],
        ["--url=mysql://me:Words9@db/x"],
    ],
)
def test_the_shown_command_has_no_password(words):
    shown = workload(*words, "--time=5").shown(2)
    assert "Words" not in shown
    assert shown.endswith(" --time=5 --report-interval=1 --threads=2 run")


def test_a_password_leaves_the_output_wherever_it_came_from(tmp_path, monkeypatch):
    monkeypatch.setenv("MYSQL_PWD", "from-env-1")
    (tmp_path / "conf").write_text("mysql-password = from-file-2\n")
    given = workload(f"--config-file={tmp_path}/conf", "--pgsql-password=from-word-3")
    assert given.scrub("from-env-1, from-file-2, from-word-3") == "***, ***, ***"


@pytest.mark.parametrize("password", ["sysbench", "1", "tps"])
def test_a_plain_password_does_not_damage_the_results(password):
    given = workload(f"--mysql-password={password}")
    for line in ("sysbench 1.0.20", "[ 1s ] thds: 1 tps: 101.00"):
        assert given.scrub(line) == line
    assert given.scrub(f'DEBUG: connect("me", "{password}")') == 'DEBUG: connect("me", "***")'


@pytest.mark.parametrize(
    ("hosts", "is_remote"),
    [("localhost", False), ("127.0.0.1", False), (socket.gethostname(), False), ("::1,db2", True)],
)
def test_the_host_tells_whether_the_server_is_elsewhere(hosts, is_remote):
    assert workload(f"--mysql-host={hosts}").is_remote == is_remote
