"""Child processes that cannot outlive benchbook, however it ends."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from benchbook.errors import BenchbookError

_PACKAGES = {"sysbench": "sysbench", "iostat": "sysstat", "vmstat": "procps (procps-ng on RHEL)"}
_GRACE_S = 3
# It leads the group. Its input closes when benchbook ends, even by kill -9.
_GUARD = """
import os, signal, time
for each in signal.SIGTERM, signal.SIGHUP:
    signal.signal(each, signal.SIG_IGN)
os.read(0, 1)
os.killpg(0, signal.SIGTERM)
time.sleep(1)
os.killpg(0, signal.SIGKILL)
"""


def require(program: str) -> None:
    if not shutil.which(program):
        package = _PACKAGES.get(Path(program).name)
        raise BenchbookError(
            f"the program {program} is not found",
            f"Install the package {package}." if package else "Check its path and permissions.",
        )


class Group:
    """One process group, so that the children of a wrapper script end with it."""

    def __init__(self) -> None:
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _GUARD],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self._children: list[subprocess.Popen[bytes]] = []

    def start(
        self, words: Sequence[str], output: int | IO[bytes], env: Mapping[str, str] | None = None
    ) -> subprocess.Popen[bytes]:
        try:
            child = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=env,
                process_group=self._guard.pid,
            )
        except OSError as error:
            raise BenchbookError(
                f"{words[0]} cannot be started: {error.strerror}",
                "A script needs a #! line and the permission to execute.",
            ) from None
        self._children.append(child)
        return child

    def is_stopped(self) -> bool:
        """The terminal stops the whole group when one of them reads from it."""
        return os.WIFSTOPPED(os.waitpid(self._guard.pid, os.WUNTRACED | os.WNOHANG)[1])

    def close(self) -> None:
        try:
            self._signal(signal.SIGTERM)
            self._signal(signal.SIGCONT)
            with suppress(subprocess.TimeoutExpired):
                for child in self._children:
                    child.wait(_GRACE_S)
        finally:
            self._signal(signal.SIGKILL)
            self._guard.communicate()
            for child in self._children:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_GRACE_S)

    def _signal(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._guard.pid, number)
