"""Runs sysbench once, with iostat, vmstat and a sampler of the server's status beside it."""

import os
import pty
import select
import subprocess
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchbook.collect.processes import Group
from benchbook.collect.status import STATUS_LOG, sampling
from benchbook.collect.workload import Workload
from benchbook.errors import BenchbookError
from benchbook.readers import sysbench
from benchbook.readers.source import Source
from benchbook.readers.sysbench.tables import EXECUTIONS

LOG = "sysbench.log"
COLLECTORS = {"iostat": ("-xt", "1"), "vmstat": ("-tn", "1")}
_COLLECTOR_ENV = {"LC_ALL": "C", "S_TIME_FORMAT": "ISO", "TZ": "UTC"}
# iostat reads the kernel's coarse clock, which is up to 10 ms behind.
_PAST_THE_SECOND_S = 0.025
_POLL_S = 0.1
_LAST_REPORT_S = 2


def execute(
    workload: Workload,
    threads: int,
    folder: Path,
    show: Callable[[str], None],
    miss_status: Callable[[str], None] | None,
) -> dict[str, Any]:
    """Writes the raw files into the folder, and returns the log's row of `executions`.

    Given `miss_status`, it samples the server's status, or tells that why it could not.
    """
    with (
        closing(Group()) as group,
        sampling(group, workload, folder / STATUS_LOG, miss_status)
        if miss_status
        else nullcontext(lambda: False) as is_sampling,
    ):
        # The collectors print whole seconds, which are right if they start on one.
        time.sleep((_PAST_THE_SECOND_S - time.time()) % 1)
        collectors = {}
        for name, options in COLLECTORS.items():
            with (path := folder / f"{name}.log").open("xb") as file:
                collectors[path] = group.start([name, *options], file, os.environ | _COLLECTOR_ENV)

        def check() -> None:
            _check(group, collectors)
            is_sampling()

        status, complaint = _run_logged(group, workload, threads, folder / LOG, show, check)
        if status:
            ending = f"exit status {status}" if status > 0 else f"signal {-status}"
            raise BenchbookError(
                f"the command ended with {ending}: {complaint or 'it printed nothing'}",
                "Mend that and call `record` again; finished runs are kept.",
                path=folder / LOG,
            )
        _await_reports([*collectors, *(folder.glob(STATUS_LOG) if is_sampling() else ())])
        check()
    return _result(folder / LOG, threads)


def _run_logged(
    group: Group,
    workload: Workload,
    threads: int,
    path: Path,
    show: Callable[[str], None],
    check: Callable[[], None],
) -> tuple[int, str]:
    """The exit status, and the line that best tells what went wrong."""
    fatal: list[str] = []
    last = ""
    with ExitStack() as stack:
        log = stack.enter_context(path.open("x", buffering=1, encoding="utf-8", errors="replace"))
        # Into a pipe, output is buffered, and its lines would be stamped late.
        reading, writing = pty.openpty()
        stack.callback(os.close, reading)
        stack.callback(os.close, writing)
        tty.setraw(writing)
        log.write(f"{_now()} $ {workload.shown(threads)}\n")
        child = group.start(workload.words(threads), writing)
        for stamp, printed in _lines(reading, child, check):
            line = workload.scrub(printed)
            log.write(f"{stamp} {line}\n")
            show(line)
            last = line.strip() or last
            if line.startswith("FATAL") and len(fatal) < 2:
                fatal.append(line.strip())
    return child.wait(), " ".join(fatal) or last


def _lines(
    terminal: int, child: subprocess.Popen[bytes], check: Callable[[], None]
) -> Iterator[tuple[str, str]]:
    """Each line, with the time at which it came."""
    rest = b""
    while True:
        has_ended = child.poll() is not None
        if select.select([terminal], [], [], _POLL_S)[0]:
            *whole, rest = (rest + os.read(terminal, 2**16)).split(b"\n")
            stamp = _now()
            yield from ((stamp, os.fsdecode(line).rstrip("\r")) for line in whole)
        elif has_ended:
            break
        check()
    if rest:
        yield _now(), os.fsdecode(rest)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def _check(group: Group, collectors: dict[Path, subprocess.Popen[bytes]]) -> None:
    if group.is_stopped():
        raise BenchbookError(
            "the command is waiting for an answer at the terminal",
            "Let sudo or ssh work without a prompt.",
        )
    for path, child in collectors.items():
        if child.poll() is not None:
            raise BenchbookError(
                f"{path.stem} ended before the run did",
                "See its message in this file, and check the free space.",
                path=path,
            )


def _await_reports(paths: list[Path]) -> None:
    """Waits for the reports that cover the run's last moment."""
    sizes = {path: path.stat().st_size for path in paths}
    deadline = time.monotonic() + _LAST_REPORT_S
    while time.monotonic() < deadline and any(p.stat().st_size == sizes[p] for p in paths):
        time.sleep(_POLL_S)
    time.sleep(_POLL_S)


def _result(log: Path, threads: int) -> dict[str, Any]:
    """A wrapper can hide a failure, or drop --threads, so the log has to bear the run out."""
    found: list[dict[str, Any]] = []
    with log.open("rb") as stream, suppress(BenchbookError):
        for rows in sysbench.FORMAT.read(Source(stream)):
            found += rows.data.to_pylist() if rows.table is EXECUTIONS else []
    if [each["status"] for each in found] != ["complete"]:
        raise BenchbookError(
            "the command did not print one whole run of sysbench",
            "It has to run sysbench once, at the usual --verbosity.",
            path=log,
        )
    if found[0]["threads"] not in (None, threads):
        raise BenchbookError(
            f"sysbench ran {found[0]['threads']} threads, not {threads}",
            "Let the command pass its arguments on, and take `threads` out of any --config-file.",
            path=log,
        )
    return found[0]
