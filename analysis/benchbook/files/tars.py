"""The members of a tar archive, in one pass."""

import tarfile
from collections.abc import Iterator
from typing import IO, cast

from benchbook.files.entry import Damage, Member
from benchbook.files.limits import MAX_INDEX_BYTES, LimitError
from benchbook.files.names import printable
from benchbook.readers.chunks import CHUNK_BYTES, as_stream
from benchbook.redaction import redact_path


def is_tar(start: bytes) -> bool:
    try:
        tarfile.TarInfo.frombuf(start[: tarfile.BLOCKSIZE], "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return False
    return True


def members(chunks: Iterator[bytes], damage: Damage) -> Iterator[Member]:
    tape = _Tape(as_stream(chunks))
    try:
        archive = tarfile.TarFile(fileobj=cast("IO[bytes]", tape), encoding="utf-8")
        while info := archive.next():
            # Or it would remember every one.
            vars(archive)["members"].clear()
            yield _member(info, tape, Damage(damage))
    except (tarfile.TarError, ValueError, IndexError, RecursionError):
        tape.at_end_mark = False
    # tarfile takes any bad header for the end. Reading on also reaches the outer checksum.
    cut_off = tape.exhausted
    more = sum(chunk.count(0) < len(chunk) for chunk in iter(lambda: tape.read(CHUNK_BYTES), b""))
    if damage.losses:
        return
    if cut_off:
        damage.cut_off("the tar archive")
    elif more or not tape.at_end_mark:
        damage.losses.append(
            "the tar archive is damaged or has another joined to it, so later members are "
            "missing. Unpack it with tar --ignore-zeros."
        )


def _member(info: tarfile.TarInfo, tape: "_Tape", damage: Damage) -> Member:
    member = Member(info.name + "/" * info.isdir(), info.size, iter(()), damage)
    if info.issym() or info.islnk():
        target = redact_path(printable(info.linkname.rpartition("/")[2]))
        return member._replace(reason=f"a link to {target} in an archive")
    if info.issparse():
        return member._replace(reason="a sparse member. Unpack the archive.", failed=True)
    if not info.isreg():
        return member._replace(reason="not a regular file")
    return member._replace(chunks=_content(tape, info.size, damage))


def _content(tape: "_Tape", size: int, damage: Damage) -> Iterator[bytes]:
    # Not tarfile's own reader, which drops what there is of a cut-off member.
    while size > 0:
        if not (chunk := tape.read(min(size, CHUNK_BYTES))):
            damage.cut_off("its archive")
            return
        size -= len(chunk)
        yield chunk


class _Tape:
    """A stream that seeks only forwards."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._position = 0
        self.exhausted = False
        self.at_end_mark = False

    def tell(self) -> int:
        return self._position

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MAX_INDEX_BYTES:
            raise LimitError(f"a tar header is over {MAX_INDEX_BYTES // 2**20} MiB")
        data = self._stream.read(size)
        self._position += len(data)
        self.exhausted = len(data) < size
        if size == tarfile.BLOCKSIZE:
            self.at_end_mark = data.count(0) == size
        return data

    def seek(self, position: int) -> None:
        if position < self._position:
            raise tarfile.ReadError("a member has a negative size")
        while self._position < position and self.read(min(position - self._position, CHUNK_BYTES)):
            pass
