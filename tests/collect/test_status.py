"""`benchbook record` samples the status of a real MariaDB, which listens on its own socket only."""

import getpass
import platform
import re
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import benchbook
from benchbook.collect.recording import Recording
from benchbook.collect.status import obstacle
from benchbook.collect.workload import Workload

PASSWORD = 's3cret "it\'s" #1'


class MariaDB:
    def __init__(self, program, folder):
        self.program, self.folder, self.socket = program, folder, folder / "socket"
        self.options = [
            *("--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}/data"),
            *("--innodb-buffer-pool-size=8M", "--innodb-log-file-size=8M"),
        ]
        install = [program("mariadb-install-db"), *self.options, "--skip-test-db"]
        install += ["--auth-root-authentication-method=normal"]
        subprocess.run(install, check=True, capture_output=True)

    def sql(self, text, check=True):
        client = [self.program("mariadb"), "--no-defaults", f"--socket={self.socket}", "-uroot"]
        return subprocess.run([*client, "-Ne", text], check=check, capture_output=True, text=True)

    @contextmanager
    def running(self, *options):
        command = [self.program("mariadbd"), *self.options, f"--socket={self.socket}"]
        with subprocess.Popen([*command, "--skip-networking", *options]) as server:
            try:
                while self.sql("SELECT 1", check=False).returncode:
                    assert server.poll() is None
                    time.sleep(0.1)
                yield
            finally:
                server.terminate()

    def sysbench(self, *options, user="sb"):
        return [
            *(self.program("sysbench"), "oltp_write_only", f"--mysql-socket={self.socket}"),
            *(f"--mysql-user={user}", f"--mysql-password={PASSWORD}", "--table-size=50000"),
            *("--rand-type=uniform", *options),
        ]


@pytest.fixture(scope="module")
def mariadb(program):
    # A socket's path is limited to about 100 bytes.
    with tempfile.TemporaryDirectory() as folder:
        server = MariaDB(program, Path(folder))
        with server.running():
            password = PASSWORD.replace("'", "''")
            server.sql(
                f"""CREATE DATABASE sbtest;
                CREATE USER sb@localhost IDENTIFIED BY '{password}';
                CREATE USER seer@localhost IDENTIFIED BY '{password}';
                GRANT ALL ON sbtest.* TO sb@localhost, seer@localhost;
                GRANT PROCESS ON *.* TO seer@localhost"""
            )
            subprocess.run(server.sysbench("prepare"), check=True, capture_output=True)
        yield server


def record(out, words, labels=None, show=len, threads=(2,)):
    told = []
    Recording(out, Workload([*words, "run"]), labels or {}, None, told.append, show).sweep(
        threads, 1
    )
    return [line for line in told if line.startswith("warning")]


@pytest.fixture(scope="module")
def recorded(mariadb, tmp_path_factory):
    """Doublewrite on and off, and the command lines of the samplers."""
    out, samplers = tmp_path_factory.mktemp("doublewrite"), set()

    def look(line):
        if "[ 1s ]" in line:
            listing = subprocess.check_output(["ps", "-Aww", "-o", "args"], text=True)
            ours = [each for each in listing.splitlines() if str(mariadb.socket) in each]
            samplers.update(each for each in ours if "status.lua" in each)

    for value, user in (("on", "sb"), ("off", "seer")):
        with mariadb.running(f"--innodb-doublewrite={value}"):
            words = mariadb.sysbench("--time=5", user=user)
            assert record(out, words, {"doublewrite": value}, look) == []
    return out, samplers


def test_doublewrite_appears_and_vanishes_in_the_writes(recorded):
    writes = benchbook.open(recorded[0]).writes()
    kib = writes.pivot(index="doublewrite", columns="component", values="kib_per_txn")
    assert (kib.pages > 4).all(), "the table is larger than the buffer pool"
    assert (kib.redo > 0).all()
    assert kib.doublewrite["on"] == pytest.approx(kib.pages["on"], rel=0.25)
    assert kib.doublewrite["off"] == 0


def test_a_client_gets_the_servers_counters_too(recorded):
    study = benchbook.open(recorded[0], hosts={platform.node(): "client"})
    counters = study.counters()
    assert list(counters[counters.counter == "Com_commit"].per_txn) == pytest.approx(
        [1, 1], rel=0.25
    )


def test_the_status_spans_the_run_and_has_innodb_metrics_where_the_user_may_see_them(recorded):
    for value, has_metrics in (("on", False), ("off", True)):
        folder = recorded[0] / f"doublewrite={value}" / "threads2-repeat1"
        text = (folder / "status.log").read_text()
        assert all(re.fullmatch(r"\d{10}\.\d{3}|\w+\t.*", line) for line in text.splitlines())
        commits = re.findall(r"(?m)^Com_commit\t(\d+)", text)
        done = re.search(r"transactions: +(\d+)", (folder / "sysbench.log").read_text())
        assert int(commits[-1]) - int(commits[0]) == int(done[1])
        assert len(re.findall(r"(?m)^\d", text)) == len(commits) >= 6
        assert ("\ntrx_rseg_history_len\t" in text) == has_metrics


def test_the_password_is_in_no_file_and_on_no_samplers_command_line(recorded):
    out, samplers = recorded
    assert len(samplers) == 2
    texts = [path.read_text() for path in out.rglob("*") if path.is_file()]
    assert not any("s3cret" in text for text in (*samplers, *texts))


def test_without_a_server_it_says_so_once_and_goes_on(program, tmp_path):
    (lua := tmp_path / "idle.lua").write_text("function event() end")
    words = [program("sysbench"), str(lua), "--events=1", f"--mysql-socket={tmp_path}/none"]
    (warning,) = record(tmp_path / "out", words, threads=(1, 2))
    assert re.search("without the server's status counters: error 2002: Can't connect", warning)
    assert len(list(tmp_path.rglob("sysbench.log"))) == 2
    assert not list(tmp_path.rglob("status.log"))


def test_no_status_leaves_the_server_alone(program, cli, tmp_path):
    (lua := tmp_path / "idle.lua").write_text("function event() end")
    words = [program("sysbench"), lua, "--events=1", f"--mysql-socket={tmp_path}/none", "run"]
    done = cli("record", "--out", tmp_path / "out", "--no-status", "--", *words)
    assert (done.returncode, "warning" in done.stderr) == (0, False)


@pytest.mark.parametrize(
    ("command", "loads_mysql"),
    [
        ("sysbench oltp_read_write", True),
        ("sysbench /usr/share/sysbench/oltp_insert.lua", True),
        ("./tpcc.lua --tables=2", True),
        ("sysbench mine.lua --mysql_user=sb", True),
        ("sysbench mine.lua --db-driver=mysql", True),
        ("sysbench mine.lua", False),
        ("sysbench oltp_read_write --db-driver=pgsql", False),
        ("sysbench oltp_read_write --mysql-dry-run", False),
        ("sysbench fileio --mysql-user=sb", False),
        ("sysbench --test=cpu --mysql-user=sb", False),
    ],
)
def test_which_commands_load_mysql(command, loads_mysql):
    assert Workload([*command.split(), "run"]).loads_mysql == loads_mysql


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sysbench oltp_insert --mysql-host=a,a", None),
        ("taskset -c 0 nice -n 5 sysbench oltp_insert", None),
        ("nice sh remote.sh sysbench oltp_insert", "behind sh"),
        ("sh wrapper.sh oltp_insert", "behind sh"),
        ("sysbench oltp_insert --mysql-host=a,b", "several servers"),
        ("sysbench oltp_insert --mysql-port=1,2", "several servers"),
    ],
)
def test_only_the_one_server_that_takes_the_load_is_sampled(program, command, cause):
    program("sysbench")
    found = obstacle(Workload([*command.split(), "run"]))
    assert cause in found if cause else found is None
