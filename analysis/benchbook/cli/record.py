"""The command that records a benchmark."""

import re
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchbook.cli.console import tell
from benchbook.errors import BenchbookError


class Role(StrEnum):
    database = "database"
    client = "client"


def record(
    command: Annotated[
        list[str], typer.Argument(metavar="-- COMMAND...", help="sysbench ... run, as you type it.")
    ],
    out: Annotated[Path, typer.Option(help="The study's folder, new or to be added to.")],
    threads: Annotated[
        str | None, typer.Option(metavar="1,2,4", help="Default: the command's own count.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, help="Runs of each count, interleaved.")] = 1,
    label: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="What is tested. Repeatable.")
    ] = None,
    role: Annotated[
        Role | None,
        typer.Option(help="What this machine is. Default: client if the command names another."),
    ] = None,
    no_status: Annotated[
        bool, typer.Option("--no-status", help="Do not sample a MySQL or MariaDB server's status.")
    ] = False,
) -> None:
    """Run a sysbench command over thread counts, with collectors beside it, and write a study."""
    if sys.platform != "linux":
        raise BenchbookError("`record` needs Linux", "Record there; the results open anywhere.")
    counts = [] if threads is None else threads.replace(",", " ").split() or [""]
    if not all(re.fullmatch("[1-9][0-9]{0,8}", count) for count in counts):
        raise BenchbookError(f"{threads!r} is no list of thread counts", "Write --threads 1,2,4.")
    from benchbook.collect.recording import Recording
    from benchbook.collect.variants import parse_labels
    from benchbook.collect.workload import Workload

    labels = parse_labels(label or ())
    recording = Recording(
        out, Workload(command), labels, role and role.value, tell, _show_interval, not no_status
    )
    recording.sweep([int(count) for count in counts], repeats)
    tell(f"Done. Next: benchbook report {shlex.quote(str(out))}")


def _show_interval(line: str) -> None:
    if line.startswith("[") and sys.stderr.isatty():
        tell(f"  {line}")
