"""Opens a file on disk layer by layer, telling each layer from its content."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO

from benchbook.errors import BenchbookError
from benchbook.files import limits, tars, zips
from benchbook.files.entry import Damage, Entry, Member, ignored, unreadable
from benchbook.files.folders import DiskFile, walk
from benchbook.files.limits import LimitError, Meter
from benchbook.files.names import FOLDER_MARKERS, below, is_clutter, member_segments
from benchbook.patterns import first_covering
from benchbook.readers import compression
from benchbook.readers.chunks import CHUNK_BYTES, as_stream, peek
from benchbook.redaction import Redactor

_START_BYTES = 64 * 2**10
_OTHER_ARCHIVES = {b"7z\xbc\xaf\x27\x1c": "7z", b"Rar!\x1a\x07": "rar", b"\x04\x22\x4d\x18": "lz4"}
_OFFICE_MEMBER = re.compile(
    rb"\[Content_Types]\.xml|_rels/|docProps/|(?:xl|ppt|word)/.*\.(?:xml|rels|bin)"
    rb"|mimetype.{0,40}application/vnd\.oasis|Configurations2/|META-INF/manifest\.xml"
    rb"|Index/.*\.iwa",
    re.DOTALL,
)
_OFFICE_NAME = re.compile(r"\.(?:(?:xls|doc|ppt)[xmb]|od[stpg]|numbers|pages|key)$", re.IGNORECASE)
_FIRST_NAME_AT = 30


def entries(location: Path, ignore: Sequence[str] = ()) -> Iterator[Entry]:
    """Every file of a folder or an archive, or the one file itself."""
    redactor = Redactor()
    for file in walk(location, ignore, redactor=redactor):
        yield from entries_of(file, ignore, redactor)


def entries_of(
    file: DiskFile, ignore: Sequence[str], redactor: Redactor, meter: Meter | None = None
) -> Iterator[Entry]:
    """What a file on disk holds: always at least one entry. The meter shows the progress."""

    def rehearse() -> str | None:
        trial = Meter(file.size)
        for entry in _entries(file, ignore, redactor, trial):
            with contextlib.suppress(BenchbookError):
                while entry.stream and entry.stream.read(CHUNK_BYTES):
                    pass
        return trial.refusal

    meter = meter or Meter(file.size)
    meter.rehearse = rehearse
    return _entries(file, ignore, redactor, meter)


def _entries(
    file: DiskFile, ignore: Sequence[str], redactor: Redactor, meter: Meter
) -> Iterator[Entry]:
    if file.unread:
        yield file.unread
        return
    try:
        with Path(file.location).open("rb") as opened:
            # A copy, so that members' names do not depend on which archive was read first.
            yield from _Unpacker(file, opened, ignore, redactor.copy(), meter).entries()
    except OSError as error:
        yield unreadable(file.path, file.size, error)


class _Unpacker:
    def __init__(
        self,
        file: DiskFile,
        opened: IO[bytes],
        ignore: Sequence[str],
        redactor: Redactor,
        meter: Meter,
    ) -> None:
        self._file = file
        self._opened = opened
        self._ignore = ignore
        self._redactor = redactor
        self._meter = meter
        self._listed: dict[str, Entry] = {}
        self._marked_folders: set[PurePosixPath] = set()

    def entries(self) -> Iterator[Entry]:
        whole = Entry(self._file.path, self._file.size)
        for entry in self._open(whole, self._read(), 0):
            if earlier := self._listed.get(entry.path):
                earlier.withdrawn = True
            self._listed[entry.path] = entry
            yield entry
            if entry.stream:
                entry.stream.close()
                entry.stream = None
        if self._marked_folders:
            for entry in self._listed.values():
                if not self._marked_folders.isdisjoint(PurePosixPath(entry.path).parents):
                    entry.withdrawn = True
        if all(entry.withdrawn for entry in self._listed.values()):
            yield Entry(whole.path, whole.size, reason="an archive with no files to read")

    def _read(self) -> Iterator[bytes]:
        size = limits.PACKED_CHUNK_BYTES
        while chunk := self._opened.read(size):
            self._meter.read_bytes += len(chunk)
            yield chunk
            size = size if self._meter.unpacked_bytes else CHUNK_BYTES

    def _open(self, entry: Entry, chunks: Iterator[bytes], depth: int) -> Iterator[Entry]:
        """The entry with its bytes, or what is in it, or why it cannot be opened."""
        try:
            start, chunks = peek(chunks, _START_BYTES)
            while depth <= limits.MAX_DEPTH and (codec := compression.codec_of(start)):
                unpacked = compression.decompressed(codec, chunks, entry.damage)
                start, chunks = peek(self._meter.unpacking(unpacked), _START_BYTES)
                depth += 1
            if depth > limits.MAX_DEPTH:
                raise LimitError(f"it is packed more than {limits.MAX_DEPTH} layers deep")
            entry.reason = _unsupported(start, entry.path)
            members = None if entry.reason else self._members(start, chunks, entry.damage, depth)
            if members is None:
                entry.stream = None if entry.reason else as_stream(chunks)
                yield entry
                return
            is_root = self._file.is_root and entry.damage.outer is None
            for member in members:
                self._meter.count_member()
                yield from self._open_member("" if is_root else entry.path, member, depth + 1)
            self._meter.check()
        except BenchbookError as error:
            entry.reason = str(error)
        if entry.reason or entry.damage.losses:
            entry.reason, entry.failed = entry.reason or " ".join(entry.damage.losses), True
            yield entry

    def _members(
        self, start: bytes, chunks: Iterator[bytes], damage: Damage, depth: int
    ) -> Iterator[Member] | None:
        if zips.is_zip(start):
            if depth == 0:
                return zips.members(self._opened, damage, self._meter)
            return zips.inner_members(chunks, damage, self._meter)
        if tars.is_tar(start):
            # Imported here, since walking an unchanged study needs no reader.
            from benchbook.readers.monitoring import is_pmm_dump

            return None if is_pmm_dump(start) else tars.members(chunks, damage)
        return None

    def _open_member(self, archive: str, member: Member, depth: int) -> Iterator[Entry]:
        segments = member_segments(member.name) or ["unnamed"]
        if member.name.endswith(("/", "\\")) or any(map(is_clutter, segments)):
            return
        path = below(archive, self._redactor.path("/".join(segments)))
        if segments[-1] in FOLDER_MARKERS:
            if "/" in path:
                self._marked_folders.add(PurePosixPath(path).parent)
        elif pattern := first_covering(self._ignore, path):
            yield ignored(path, member.size, pattern)
        elif member.reason:
            yield Entry(path, member.size, reason=member.reason, failed=member.failed)
        else:
            entry = Entry(path, member.size, damage=member.damage)
            yield from self._open(entry, member.chunks, depth)


def _unsupported(start: bytes, path: str) -> str | None:
    for magic, name in _OTHER_ARCHIVES.items():
        if start.startswith(magic):
            return f"{name} archives are not read. Unpack it, or pack it as zip or tar."
    is_office = _OFFICE_NAME.search(path) or _OFFICE_MEMBER.match(start[:200], _FIRST_NAME_AT)
    if zips.is_zip(start) and is_office:
        return "an office document"
    return None
