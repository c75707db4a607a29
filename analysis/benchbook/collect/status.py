"""Samples a MySQL or MariaDB server's status beside a run.

A second sysbench does it, so that sockets, TLS and authentication work just as in the benchmark.
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from benchbook.collect.processes import Group
from benchbook.collect.workload import Workload

STATUS_LOG = "status.log"
_FIRST_SAMPLE_S = 5
_SCRIPT = Path(__file__).with_name("status.lua")
_CONNECTION = tuple(
    f"mysql-{name}" for name in ("host", "port", "socket", "user", "db", "ssl", "compression")
)
# Behind any other program, `localhost` may be another machine, or the options may change.
_LAUNCHERS = (
    *("chrt", "env", "ionice", "nice", "nohup", "numactl"),
    *("perf", "stdbuf", "sudo", "taskset", "time", "timeout"),
)


def obstacle(workload: Workload) -> str | None:
    """Why a connection from here might not show the server that takes the load."""
    words = workload.words()
    before = words[: words.index(workload.sysbench)] if workload.sysbench else words[:1]
    for word in before:
        if shutil.which(word) and Path(word).name not in _LAUNCHERS:
            return f"sysbench runs behind {Path(word).name}, and may reach another server there"
    if not (workload.sysbench and shutil.which(workload.sysbench)):
        return "the command's sysbench is not found"
    for name in ("mysql-host", "mysql-port", "mysql-socket"):
        if len(set(workload.options.get(name, "").split(","))) > 1:
            return f"--{name} spreads the load over several servers"
    return None


@contextmanager
def sampling(
    group: Group, workload: Workload, path: Path, miss: Callable[[str], None]
) -> Iterator[Callable[[], bool]]:
    """Gives a check of whether the sampler is at work. `miss` is told why it is not."""
    with tempfile.TemporaryFile() as output:
        child = _start(group, workload, path, output)

        def is_at_work() -> bool:
            if child.returncode is None and child.poll() is not None:
                output.seek(0)
                miss(workload.scrub(_complaint(output.read().decode(errors="replace"))))
            return child.returncode is None

        deadline = time.monotonic() + _FIRST_SAMPLE_S
        while is_at_work() and not _has_sample(path) and time.monotonic() < deadline:
            time.sleep(0.02)
        yield is_at_work
        is_waiting = is_at_work()
    if not _has_sample(path):
        path.unlink(missing_ok=True)
        if is_waiting:
            miss("the server did not answer")


def _has_sample(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _start(
    group: Group, workload: Workload, path: Path, output: IO[bytes]
) -> subprocess.Popen[bytes]:
    options = workload.options
    words = [
        f"--{name}={value}" if value else f"--{name}"
        for name, value in options.items()
        if name.startswith(_CONNECTION) or name == "config-file"
    ]
    env = os.environ | {"BENCHBOOK_STATUS": str(path)}
    # Unlike a command line, the environment is hidden from other users.
    if password := options.get("mysql-password"):
        env["MYSQL_PWD"] = password
    command = [workload.sysbench or "", str(_SCRIPT), "--db-driver=mysql", *words, "sample"]
    return group.start(command, output, env)


def _complaint(output: str) -> str:
    fatal = [line[7:].strip() for line in output.splitlines() if line.startswith("FATAL: ")]
    of_server = [line for line in fatal if "error " in line]
    return next(iter(of_server + fatal), "the sampler ended before the run did")
