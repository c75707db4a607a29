"""Records a sweep into a study's folder, or what is still missing of it."""

import fcntl
import json
import os
import platform
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from benchbook import __version__
from benchbook.collect import machine, processes, status
from benchbook.collect.execution import COLLECTORS, LOG, execute
from benchbook.collect.signals import exiting_on_signals
from benchbook.collect.study_file import StudyFile
from benchbook.collect.variants import folder_name
from benchbook.collect.workload import Workload
from benchbook.config.model import DATABASE
from benchbook.errors import BenchbookError
from benchbook.files.names import MARKER
from benchbook.workspace import Workspace

UNFINISHED = "unfinished"
"""A run is made here, where ingest does not look, and moves into the study once it is whole."""
_FACTS = "run.json"
_RUN_FOLDER = re.compile(r"threads\d+-repeat\d+")
_CLIENT = "client"


@dataclass(frozen=True)
class Recording:
    out: Path
    workload: Workload
    labels: Mapping[str, str]
    role: str | None
    """What this machine is to the benchmark; None leaves it to the command's look."""
    tell: Callable[[str], None]
    show: Callable[[str], None]
    """Is given each line that sysbench prints."""
    wants_status: bool = True
    _status_causes: set[str] = field(default_factory=set, init=False)

    def sweep(self, threads: Sequence[int], repeats: int) -> None:
        """Every count runs once before any repeats, so that drift does not pass for an effect."""
        counts = self.workload.thread_counts(threads)
        plan = [(count, repeat) for repeat in range(1, repeats + 1) for count in counts]
        for program in (self.workload.program, *COLLECTORS):
            processes.require(program)
        with _held(self.out), exiting_on_signals():
            self._check_resumable()
            # Any fault of study.yml shows before the first run, and not after it.
            self._introduce(self._study_file())
            missing = [run for run in plan if not self._place(*run).exists()]
            if done := len(plan) - len(missing):
                self.tell(f"{done} of {len(plan)} runs are there already.")
            for number, (count, repeat) in enumerate(missing, done + 1):
                self.tell(f"Run {number} of {len(plan)}: threads={count}, repeat={repeat}")
                self._run(count, repeat)

    @property
    def _folder(self) -> Path:
        return self.out / folder_name(self.labels)

    def _place(self, threads: int, repeat: int) -> Path:
        return self._folder / f"threads{threads}-repeat{repeat}"

    def _finished(self) -> list[Path]:
        return sorted(each for each in self._folder.glob("*") if _RUN_FOLDER.fullmatch(each.name))

    def _check_resumable(self) -> None:
        for place in self._finished():
            try:
                facts = json.loads((place / _FACTS).read_bytes())
                command, labels = facts["command"], facts["labels"]
                (place / LOG).stat()
            except (OSError, ValueError, KeyError, TypeError):
                raise BenchbookError(
                    "this is not a run as `record` left it", "Move it away.", path=place
                ) from None
            if labels != self.labels:
                cause = f"it was recorded with other labels: {labels}"
                raise BenchbookError(cause, "Let labels differ in more than case.", path=place)
            if command != self.workload.shown():
                raise BenchbookError(
                    f"it was recorded with another command: {command}",
                    "Use that command to go on, or tell the two apart with --label.",
                    path=place,
                )

    def _study_file(self) -> StudyFile:
        """study.yml with this recording in it, not yet saved."""
        study = StudyFile(Workspace(self.out, None, {}).manifest_path or self.out / "study.yml")
        host, manifest = platform.node(), study.manifest
        role = self.role or (_CLIENT if self.workload.is_remote else DATABASE)
        known = manifest.hosts.get(host, DATABASE if manifest.runs else None)
        if known not in (None, role) and (self.role or host not in manifest.hosts):
            raise BenchbookError(
                f"the study takes this machine for a {known}, but here it is a {role}",
                f"Give --role {known} if that is right; else change `hosts` or --out.",
                path=study.path,
            )
        if known is None and role == _CLIENT:
            study.add_host(host, role)
        # Once there are runs, their rule is the user's to change.
        if not (self._finished() and manifest.runs):
            match = f"{self._folder.name}/threads*-repeat{{repeat:int}}/{LOG}"
            study.add_rule(match, self.labels)
        return study

    def _introduce(self, study: StudyFile) -> None:
        if study.manifest.hosts.get(platform.node()) == _CLIENT:
            self.tell(
                "This machine counts as a client, so its disks and CPUs are not the database's. "
                "`benchbook pull` fetches the server's; --role database says that it is this one."
            )
        own = {study.path.name, self._folder.name, UNFINISHED}
        if len(study.manifest.runs) == 1 and any(e.name not in own for e in self.out.iterdir()):
            self.tell(f"Any other logs in {self.out} need a rule under `runs` in study.yml.")

    def _status_listener(self) -> Callable[[str], None] | None:
        """None where the server's status is not to be sampled."""
        if not (self.wants_status and self.workload.loads_mysql):
            return None
        if cause := status.obstacle(self.workload):
            self._miss_status(cause)
            return None
        return self._miss_status

    def _miss_status(self, cause: str) -> None:
        if cause not in self._status_causes:
            self._status_causes.add(cause)
            self.tell(f"warning: going on without the server's status counters: {cause}.")

    def _run(self, threads: int, repeat: int) -> None:
        place = self._place(threads, repeat)
        began = datetime.now(UTC)
        work = self.out / UNFINISHED / f"{began:%Y%m%dT%H%M%S.%fZ}-{place.name}"
        work.mkdir(parents=True)
        (work / MARKER).touch()
        facts = {
            "command": self.workload.shown(),
            "labels": self.labels,
            "benchbook": __version__,
            "machine": machine.facts(),
        }
        (work / _FACTS).write_text(json.dumps(facts, indent=1) + "\n")
        try:
            result = execute(self.workload, threads, work, self.show, self._status_listener())
        except (KeyboardInterrupt, SystemExit):
            self.tell(f"Interrupted. The same command goes on from here; {work} is no result.")
            raise
        self._study_file().save(work)
        self._folder.mkdir(exist_ok=True)
        (work / MARKER).unlink()
        work.rename(place)
        with suppress(OSError):
            work.parent.rmdir()
        if result["tps"] is not None:
            self.tell(f"  {result['tps']:,.1f} {result['rate_unit']} per second")


@contextmanager
def _held(out: Path) -> Iterator[None]:
    """Two recordings at once would measure each other."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        if (out / MARKER).exists():
            raise BenchbookError("it holds benchbook's output", "Give another --out.", path=out)
        descriptor = os.open(out, os.O_RDONLY)
        try:
            _lock(descriptor, out)
            yield
        finally:
            os.close(descriptor)
    except OSError as error:
        raise BenchbookError(
            f"it cannot be written: {error.strerror}",
            "Check the permissions and the free space; finished runs are kept.",
            path=error.filename or out,
        ) from error


def _lock(descriptor: int, out: Path) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise BenchbookError(
            "another `record` is running here", "Wait for it to end.", path=out
        ) from None
    except OSError:
        pass  # NFS cannot lock a folder.
