"""An output folder: a site or data package replaces the last whole, and touches no other file."""

import contextlib
import hashlib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from benchbook.errors import BenchbookError
from benchbook.files import MARKER
from benchbook.publish import moving

GENERATOR = '<meta name="generator" content="benchbook'
_RECORD = "files.json"


class Kind(NamedTuple):
    name: str
    state: str
    """The folder that lists its files. Each kind has its own, and so leaves the other's alone."""
    front: str


REPORT = Kind("report", ".benchbook-site", "index.html")
DATA_PACKAGE = Kind("data package", ".benchbook-package", "datapackage.json")


class Publication:
    """Collects a site's files out of sight, until `publish`."""

    def __init__(self, folder: Path, study: Path | None, kind: Kind) -> None:
        self.folder = folder
        self.stage = folder / kind.state / "stage"
        self._study = study
        record = _record(folder, kind)
        self._written: dict[str, list[str]] = record.get("files", {})
        self._sources: str | None = record.get("sources")

    def is_made_from(self, sources: str) -> bool:
        """Whether the last build had the same digest of sources, and is there as it was written."""
        return sources == self._sources and all(map(self._is_intact, self._written))

    def write(self, name: str, content: str | bytes) -> None:
        path = self.stage / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)

    def previous(self, name: str) -> bytes:
        """A file as the last build wrote it; empty if there is none, or it was edited."""
        is_there = name in self._written and self._is_intact(name)
        return (self.folder / name).read_bytes() if is_there else b""

    def require_free(self, name: str) -> None:
        target = self.folder / name
        if os.path.lexists(target) and name not in self._written:
            raise _in_the_way(target)
        if target.parent != self.folder and (target.parent.is_symlink() or target.parent.is_file()):
            raise _in_the_way(target.parent)

    def publish(self, sources: str | None = None) -> list[str]:
        """Returns what to tell the user."""
        staged = (path for path in self.stage.rglob("*") if path.is_file())
        new = {path.relative_to(self.stage).as_posix(): _digest(path) for path in staged}
        for name in new:
            self.require_free(name)
        intact = {name for name in self._written if self._is_intact(name)}
        edited = [
            self.folder / name
            for name in new
            if name not in intact and os.path.lexists(self.folder / name)
        ]
        set_aside = {path: _free_name(path) for path in edited}
        for folder in {(self.folder / name).parent for name in new}:
            make_own(folder)
        # Until the moves are done, a file may be either site's.
        either = {name: [*self._written.get(name, []), digest] for name, digest in new.items()}
        self._keep_record(self._written | either, None)
        # Pages go last, so that all they refer to is there.
        order = sorted(new, key=lambda name: "/" not in name)
        self._move(
            [*set_aside.items(), *((self.stage / name, self.folder / name) for name in order)],
            [self.folder / name for name in intact - new.keys()],
        )
        self._keep_record({name: [digest] for name, digest in new.items()}, sources)
        return [f"{old} was edited, and is kept as {kept.name}." for old, kept in set_aside.items()]

    def _is_intact(self, name: str) -> bool:
        path = self.folder / name
        # The list is only a file: it must not lead out of the folder, by dots or by a link.
        inside = path.resolve() == path and self.folder in path.parents
        return inside and path.is_file() and _digest(path) in self._written[name]

    def _keep_record(self, files: dict[str, list[str]], sources: str | None) -> None:
        study = identity_of(self.folder, self._study)
        record = {"study": study, "sources": sources, "files": files}
        draft = self.stage / _RECORD
        draft.write_text(json.dumps(record, indent=1), "utf-8")
        draft.replace(self.stage.parent / _RECORD)

    def _move(self, moves: list[tuple[Path, Path]], removals: list[Path]) -> None:
        plan = self.stage / "plan.json"
        plan.write_text(json.dumps({"moves": moves, "removals": removals}, default=str), "utf-8")
        command = [sys.executable, "-I", "-S", moving.__file__, str(plan)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as mover:
            try:
                complaint = mover.communicate()[1].decode(errors="replace").strip()
            finally:
                mover.wait()
        if mover.returncode:
            raise BenchbookError(
                f"the new files were only partly moved in: {complaint}",
                "Mend that, and run the command again.",
                path=self.folder,
            )


@contextlib.contextmanager
def publication(folder: Path, study: Path | None, kind: Kind = REPORT) -> Iterator[Publication]:
    """One build at a time for each folder. What a killed one left is cleared first."""
    folder = folder.resolve()
    state = folder / kind.state
    with writing_to(folder, kind):
        make_own(folder)
        make_own(state)
        with FileLock(state / "lock"):
            found = Publication(folder, study, kind)
            shutil.rmtree(found.stage, ignore_errors=True)
            found.stage.mkdir()
            try:
                found.require_free(kind.front)
                yield found
            finally:
                shutil.rmtree(found.stage, ignore_errors=True)


@contextlib.contextmanager
def scratch_for(target: Path) -> Iterator[Path]:
    """A private folder for the build of a target. Those of killed builds are cleared first."""
    prefix = f"benchbook-{hashlib.sha256(os.fsencode(target.resolve())).hexdigest()[:8]}-"
    for left in Path(tempfile.gettempdir()).glob(f"{prefix}*/lock"):
        # A busy lock is a live build's; its timeout is an OSError too.
        with contextlib.suppress(OSError), FileLock(left, timeout=0):
            shutil.rmtree(left.parent)
    with (
        tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as name,
        FileLock(Path(name, "lock")),
    ):
        yield Path(name)


@contextlib.contextmanager
def writing_to(target: Path, kind: Kind = REPORT) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BenchbookError(
            f"the {kind.name} could not be written, and the last one is as it was: "
            f"{error.strerror or error}",
            "It needs room there and in TMPDIR; --out gives another place.",
            path=error.filename if isinstance(error, PermissionError) else target,
        ) from None


def require_own_file(target: Path) -> None:
    is_plain = target.is_file() and not target.is_symlink()
    if os.path.lexists(target) and not (is_plain and GENERATOR in _head_of(target)):
        raise _in_the_way(target)


def publish_file(target: Path, text: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{target.name}.benchbook-"
    for left in target.parent.iterdir():
        if left.name.startswith(prefix):
            left.unlink(missing_ok=True)
    draft = target.with_name(f"{prefix}{os.getpid()}")
    try:
        draft.write_bytes(text.encode(errors="replace"))
        require_own_file(target)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def place_for(study: Path, name: str, root: Path, suffix: str = "") -> Path:
    """`name` below `root`, or `name-2` and so on where that is the report of another study."""
    # The name may come from someone else's store.
    name = re.sub(r"[^\w.+-]+", "-", name).strip(".-")[:60] or "study"
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    places = (root / f"{each}{suffix}" for each in names)
    return next(place for place in places if _is_free_for(place, study))


def _is_free_for(place: Path, study: Path) -> bool:
    own = identity_of(place, study)
    if place.name == "index.html" or study.is_relative_to(place.resolve()):
        return False
    if place.is_file():
        return own in _head_of(place)
    return bool(_record(place, REPORT).get("study", own) == own)


def identity_of(target: Path, study: Path | None) -> str:
    """Tells studies apart without naming a path, and holds when the project is moved."""
    if study is None:
        return ""
    target = target.resolve()
    location = study.parent if study.name == "study.yml" else study
    same_drive = location.anchor == target.anchor
    way = os.path.relpath(location, target.parent) if same_drive else location
    return hashlib.sha256(os.fsencode(way)).hexdigest()[:16]


def _record(folder: Path, kind: Kind) -> dict[str, Any]:
    try:
        record = json.loads((folder / kind.state / _RECORD).read_text("utf-8"))
        files = {str(name): list(digests) for name, digests in record["files"].items()}
        return {"study": record["study"], "sources": record.get("sources"), "files": files}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def make_own(folder: Path) -> None:
    """Marks only a folder with nothing in it, since ingest skips all that a marked one holds."""
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.iterdir()):
        (folder / MARKER).touch()


def _head_of(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(400).decode(errors="replace")


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.edited-{number}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _in_the_way(path: Path) -> BenchbookError:
    return BenchbookError(
        "benchbook did not write this, and will not replace it",
        "Move it away, or give another --out.",
        path=path,
    )
