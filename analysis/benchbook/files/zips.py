"""The members of a zip archive."""

import contextlib
import io
import lzma
import struct
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, cast

from benchbook.errors import BenchbookError
from benchbook.files.entry import Damage, Member
from benchbook.files.limits import (
    MAX_HELD_BYTES,
    MAX_INDEX_BYTES,
    PACKED_CHUNK_BYTES,
    LimitError,
    Meter,
)

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_BZIP2, _ZSTD, _XZ = 12, 93, 95
_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA, _BZIP2, _ZSTD, _XZ}
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    struct.error,
    EOFError,
    NotImplementedError,
    OverflowError,
    ValueError,
)


def is_zip(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def members(file: IO[bytes], damage: Damage, meter: Meter) -> Iterator[Member]:
    try:
        archive = zipfile.ZipFile(cast("IO[bytes]", _Bounded(file, meter)))
    except _DAMAGE as error:
        raise BenchbookError(
            "the zip archive is cut off or damaged", "Fetch it again, or mend it with zip -FF."
        ) from error
    meter.expect_members(len(archive.infolist()))
    for info in archive.infolist():
        member = Member(_name(info), info.file_size, iter(()), Damage(damage))
        if info.flag_bits & _ENCRYPTED:
            yield member._replace(reason="encrypted. Unpack the archive.", failed=True)
        elif info.compress_type not in _METHODS:
            reason = f"packed by zip method {info.compress_type}. Unpack the archive."
            yield member._replace(reason=reason, failed=True)
        else:
            yield member._replace(chunks=meter.unpacking(_content(archive, info, member.damage)))


def inner_members(chunks: Iterator[bytes], damage: Damage, meter: Meter) -> Iterator[Member]:
    """A zip's index is at its end, so one inside another container is held in memory."""
    held = io.BytesIO()
    before = meter.held_bytes
    try:
        for chunk in chunks:
            meter.held_bytes += held.write(chunk)
            if meter.held_bytes > MAX_HELD_BYTES:
                limit = f"{MAX_HELD_BYTES // 2**20} MiB"
                raise LimitError(f"a zip inside another archive is over {limit}")
        yield from members(held, damage, meter)
    finally:
        meter.held_bytes = before
        held.close()


def _name(info: zipfile.ZipInfo) -> str:
    if not info.flag_bits & _UTF8_NAME:
        # Many tools write UTF-8 without saying so.
        with contextlib.suppress(UnicodeError):
            return info.filename.encode("cp437").decode()
    return info.filename


def _content(archive: zipfile.ZipFile, info: zipfile.ZipInfo, damage: Damage) -> Iterator[bytes]:
    if info.compress_type in (_BZIP2, _ZSTD, _XZ):
        # zipfile lacks these or sets no bound on them. Taken raw, they unpack like any other file.
        info.compress_type, info.file_size = zipfile.ZIP_STORED, info.compress_size
        del info.CRC
    # For LZMA the size bounds only what is read, not what it unpacks to.
    size = 4096 if info.compress_type == zipfile.ZIP_LZMA else PACKED_CHUNK_BYTES
    try:
        with cast("zipfile.ZipExtFile", archive.open(info)) as stream:
            yield from iter(lambda: stream.read1(size), b"")
    except _DAMAGE:
        damage.garbled("the zip member")


class _Bounded:
    """Keeps zipfile from loading an index of any size, or seeking where a damaged one points."""

    def __init__(self, file: IO[bytes], meter: Meter) -> None:
        self._file = file
        self._meter = meter
        self.tell, self.seekable = file.tell, file.seekable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_SET and not 0 <= offset < 2**44:
            raise zipfile.BadZipFile("an offset lies outside the file")
        return self._file.seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        if size > MAX_INDEX_BYTES:
            raise LimitError(f"the zip archive's index is over {MAX_INDEX_BYTES // 2**20} MiB")
        data = self._file.read(size)
        if not isinstance(self._file, io.BytesIO):
            self._meter.read_bytes += len(data)
        return data
