"""gzip, bzip2, xz and zstd, unpacked in bounded steps for as far as they go.

The libraries' file objects will not do: bzip2's and xz's pass over a damaged later stream in
silence, and all drop what they had unpacked in the read that meets the damage.
"""

import bz2
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from benchbook.errors import BenchbookError
from benchbook.readers.chunks import CHUNK_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

MAX_WINDOW_BYTES = 128 * 2**20


class Witness(Protocol):
    """Is told why the bytes end early."""

    def cut_off(self, what: str) -> None: ...
    def garbled(self, what: str) -> None: ...


class _Decoder(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class _Gzip:
    def __init__(self) -> None:
        self._zlib = zlib.decompressobj(zlib.MAX_WBITS | 16)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        unpacked = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = not self._zlib.unconsumed_tail and len(unpacked) < max_length
        return unpacked


def _zstd() -> _Decoder:
    window_log = MAX_WINDOW_BYTES.bit_length() - 1
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: window_log})


class Codec(NamedTuple):
    name: str
    magic: re.Pattern[bytes]
    decoder: Callable[[], _Decoder]


GZIP = Codec("gzip", re.compile(rb"\x1f\x8b\x08"), _Gzip)
_CODECS = (
    GZIP,
    Codec("bzip2", re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"), bz2.BZ2Decompressor),
    Codec(
        "xz", re.compile(rb"\xfd7zXZ\0"), lambda: lzma.LZMADecompressor(memlimit=MAX_WINDOW_BYTES)
    ),
    Codec("zstd", re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"), _zstd),
)


def codec_of(start: bytes) -> Codec | None:
    return next((codec for codec in _CODECS if codec.magic.match(start)), None)


def decompressed(codec: Codec, chunks: Iterator[bytes], damage: Witness) -> Iterator[bytes]:
    """The bytes of all the streams that follow each other, up to any damage."""
    decoder: _Decoder | None = None
    for data in chunks:
        while data or (decoder and not decoder.needs_input):
            if decoder is None:
                # Zeros may pad a stream's end.
                if not (data := data.lstrip(b"\0")):
                    break
                decoder = codec.decoder()
            try:
                unpacked = decoder.decompress(data, CHUNK_BYTES)
            except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
                if "memory" in str(error).lower():
                    raise BenchbookError(
                        f"it needs more than {MAX_WINDOW_BYTES // 2**20} MiB to unpack",
                        "Unpack it yourself, or list it under `ignore`.",
                    ) from error
                damage.garbled(f"the {codec.name} stream")
                return
            yield unpacked
            data = b""
            if decoder.eof:
                data, decoder = decoder.unused_data, None
    if decoder:
        damage.cut_off(f"the {codec.name} stream")
