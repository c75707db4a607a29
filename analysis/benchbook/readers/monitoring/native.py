"""VictoriaMetrics' /api/v1/export/native: a time range, then named blocks of packed samples."""

import re
import struct
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchbook.errors import BenchbookError
from benchbook.readers.compression import zstd
from benchbook.readers.monitoring.catalogue import END_OF_TIME_MS, Catalogue
from benchbook.readers.source import Rows

# The server's own blocks hold at most 8192 samples.
MAX_BLOCK_SAMPLES = 2**14
MAX_PART_BYTES = 2**20
BATCH_SAMPLES = 2**18
_RANGE = struct.Struct(">QQ")
_ZSTD_DELTAS_OF_DELTAS, _STEP, _CONSTANT, _ZSTD_DELTAS, _DELTAS_OF_DELTAS, _DELTAS = range(1, 7)
_LONGEST_VARINT = 10
_STALE, _MINUS_INFINITY = 2**63 - 2, -(2**63)
_ESCAPED = re.compile(rb"\x00([012])")

Integers = NDArray[np.int64]


class _Packed(NamedTuple):
    """A block's times or values."""

    first: int
    codec: int
    data: bytes


class _Block(NamedTuple):
    series: int
    samples: int
    scale: int
    times: _Packed
    values: _Packed


def starts_native(data: bytes) -> bool:
    if len(data) < _RANGE.size:
        return False
    start, end = _RANGE.unpack_from(data)
    if start > end or end % 2 or start % 2 or not 10**11 < end // 2 < END_OF_TIME_MS:
        return False
    name_end = 20 + int.from_bytes(data[16:20])
    return name_end < MAX_PART_BYTES and data[name_end - 1 : name_end] in (b"", b"\x01")


def read(
    chunks: Iterable[bytes], catalogue: Catalogue, lose: Callable[[str], None]
) -> Iterator[Rows]:
    span: tuple[int, int] | None = None
    data = b""
    try:
        for chunk in chunks:
            data += chunk
            position = 0
            if span is None:
                if len(data) < _RANGE.size:
                    continue
                start, end = _RANGE.unpack_from(data)
                span = (start // 2, min(end // 2, END_OF_TIME_MS - 1))
                position = _RANGE.size
            batch: list[_Block] = []
            samples = 0
            while (name := _part(data, position)) and (body := _part(data, name[1])):
                position = body[1]
                series = catalogue.find(name[0]) or catalogue.register(name[0], _labels(name[0]))
                batch.append(_block(series, body[0]))
                samples += batch[-1].samples
                if samples >= BATCH_SAMPLES:
                    yield from _rows(batch, span, catalogue)
                    batch, samples = [], 0
            yield from _rows(batch, span, catalogue)
            data = data[position:]
    except (ValueError, OverflowError, zstd.ZstdError):
        raise BenchbookError(
            "its native VictoriaMetrics data is damaged, or in a layout that is not known",
            "Export it again, as JSON.",
        ) from None
    if data:
        lose("the last block is cut off. Export it again.")


def _part(data: bytes, position: int) -> tuple[bytes, int] | None:
    """The length-prefixed bytes at a position and their end, if they are all there."""
    length = int.from_bytes(data[position : position + 4])
    if length > MAX_PART_BYTES:
        raise ValueError("a block is too long")
    end = position + 4 + length
    return (data[position + 4 : end], end) if end <= len(data) else None


def _labels(name: bytes) -> dict[str, str]:
    *texts, rest = (
        _ESCAPED.sub(lambda escape: bytes([int(escape[1])]), text).decode(errors="replace")
        for text in name.split(b"\x01")
    )
    if rest:
        raise ValueError("a name has no end")
    return dict(zip(["__name__", *texts[1::2]], texts[::2], strict=True))


def _block(series: int, data: bytes) -> _Block:
    """Nothing marks the two fields that version 1.82 added: the layout that fits is the one."""
    for extended in (True, False):
        try:
            block = _fields(series, data, extended)
        except (ValueError, IndexError):
            continue
        times, values = (_unzipped(part) for part in (block.times, block.values))
        return _Block(series, block.samples, block.scale, times, values)
    raise ValueError("no layout fits")


def _fields(series: int, data: bytes, extended: bool) -> _Block:
    first_time, at = _varint(data, 0)
    if extended:
        _, at = _varint(data, at)
    first_value, at = _varint(data, at)
    samples, at = _varint(data, at)
    scale, at = _varint(data, at)
    time_codec, value_codec = data[at], data[at + 1]
    length, at = _varint(data, at + 2 + extended)
    times = _Packed(_signed(first_time), time_codec, data[at : at + length])
    length, at = _varint(data, at + length)
    values = _Packed(_signed(first_value), value_codec, data[at:])
    if not (
        at + length == len(data)
        and 1 <= time_codec <= _DELTAS
        and 1 <= value_codec <= _DELTAS
        and 1 <= samples <= MAX_BLOCK_SAMPLES
    ):
        raise ValueError("the layout does not fit")
    return _Block(series, samples, _signed(scale), times, values)


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 7 * _LONGEST_VARINT, 7):
        byte = data[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
    raise ValueError("a number has no end")


def _signed(zigzag: int) -> int:
    return (zigzag >> 1) ^ -(zigzag & 1)


def _unzipped(part: _Packed) -> _Packed:
    if part.codec not in (_ZSTD_DELTAS, _ZSTD_DELTAS_OF_DELTAS):
        return part
    unpacker = zstd.ZstdDecompressor()
    data = unpacker.decompress(part.data, MAX_BLOCK_SAMPLES * _LONGEST_VARINT + 1)
    if not unpacker.eof:
        raise ValueError("a block is cut off, or unpacks to too much")
    codec = _DELTAS if part.codec == _ZSTD_DELTAS else _DELTAS_OF_DELTAS
    return _Packed(part.first, codec, data)


def _rows(batch: list[_Block], span: tuple[int, int], catalogue: Catalogue) -> Iterator[Rows]:
    if not batch:
        return
    series, samples, scales = np.array([block[:3] for block in batch], np.int64).T
    times = _unpack([block.times for block in batch], samples)
    mantissas = _unpack([block.values for block in batch], samples)
    with np.errstate(over="ignore", invalid="ignore"):
        # Dividing by 10 is exact where multiplying by 0.1 is not.
        powers = np.repeat(10.0 ** np.abs(scales), samples)
        values = np.where(np.repeat(scales < 0, samples), mantissas / powers, mantissas * powers)
    values[(mantissas >= _STALE) | (mantissas == _MINUS_INFINITY)] = np.nan
    # Blocks are sent whole, also where they overhang the range that was asked for.
    asked = (times >= span[0]) & (times <= span[1])
    yield from catalogue.rows(np.repeat(series, samples)[asked], times[asked] * 1000, values[asked])


def _unpack(parts: list[_Packed], samples: Integers) -> Integers:
    """The numbers of all the blocks in a row. Sums wrap around, as they do in the server."""
    firsts, codecs = np.array([part[:2] for part in parts], np.int64).T
    # A constant step is a delta of deltas whose later terms are all zero.
    counts = np.select([codecs == _CONSTANT, codecs == _STEP], [0, 1], samples - 1)
    if np.any(counts >= samples):
        raise ValueError("a lone sample has a step")
    starts = np.cumsum(samples) - samples
    terms = np.zeros(samples.sum(), np.int64)
    shifts = np.repeat(starts + 1 - (np.cumsum(counts) - counts), counts)
    terms[np.arange(counts.sum()) + shifts] = _varints([part.data for part in parts], counts)

    def running_sums(numbers: Integers) -> Integers:
        sums = np.cumsum(numbers)
        sums -= np.repeat(sums[starts], samples)
        return sums

    once = running_sums(terms)
    summed = np.where(np.repeat(codecs == _DELTAS, samples), once, running_sums(once))
    summed += np.repeat(firsts, samples)
    return summed


def _varints(parts: list[bytes], counts: Integers) -> Integers:
    """The zigzag varints of all the parts, each of which must hold exactly its count."""
    data = np.frombuffer(b"".join(parts), np.uint8)
    bounds = np.concatenate(([0], np.flatnonzero(data < 0x80) + 1))
    lengths = np.diff(bounds)
    if (
        len(lengths) != counts.sum()
        or np.any(bounds[np.cumsum(counts)] != np.cumsum([len(part) for part in parts]))
        or np.any(lengths > _LONGEST_VARINT)
    ):
        raise ValueError("a block does not hold as many numbers as it says")
    shifts = 7 * (np.arange(len(data)) - np.repeat(bounds[:-1], lengths))
    digits = (data & 0x7F).astype(np.uint64) << shifts.astype(np.uint64)
    zigzag = np.add.reduceat(digits, bounds[:-1])
    numbers: Integers = (zigzag >> 1).view(np.int64) ^ -(zigzag & 1).view(np.int64)
    return numbers
