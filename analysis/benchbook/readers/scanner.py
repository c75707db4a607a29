"""What lets a reader be an ordinary loop over lines, and still be fast.

A line's *shape* is the line with each run of digits written as one 0, and each run of spaces as
one space. A log has few shapes, so a reader studies each once and caches the answer. For a row,
the answer is a *layout*: which of its numbers is which. The numbers of many rows are then
converted at once.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count, groupby
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from benchbook.readers.buffers import Bytes, Floats, Ints, array_of, bytes_of, lines_of, texts_of

SHAPES_CACHED = 4096
_LONGEST_SHAPE = 20_000
# No counter has this many digits. They become a 9, so that the line fits no pattern of a row.
_OVERLONG_NUMBER = b"0" * 21
_LARGEST = 1e100
_ABSENT = (0, np.nan)
_Item = TypeVar("_Item")


def texts_and_shapes(lines: pa.StringArray) -> tuple[list[str], list[str]]:
    """Of lines that have their newlines."""
    # Headers and idle devices repeat, and with their digits zeroed most lines do.
    distinct = lines.dictionary_encode()
    data, offsets = bytes_of(distinct.dictionary)
    digits = data - np.uint8(ord("0"))
    digits *= (digits < 10).view(np.uint8)
    zeroed = texts_of(data - digits, offsets).dictionary_encode()
    shapes = _shapes(bytes_of(zeroed.dictionary)[0])
    codes = distinct.indices.to_numpy()
    return (
        _picked(str(data.data, "utf-8").split("\n"), codes),
        _picked(shapes, zeroed.indices.to_numpy()[codes]),
    )


def _shapes(zeroed: Bytes) -> list[str]:
    data = np.frombuffer(zeroed.tobytes().replace(_OVERLONG_NUMBER, b"9"), np.uint8)
    kept = (data != ord("0")) & (data != ord(" "))
    kept[:1] = True
    kept[1:] |= data[1:] != data[:-1]
    shapes = data.compress(kept).tobytes().decode().split("\n")
    return [sys.intern(shape) if len(shape) <= _LONGEST_SHAPE else "..." for shape in shapes]


def _picked(texts: list[str], places: NDArray[np.int32]) -> list[str]:
    picked: list[str] = np.fromiter(texts, object, len(texts))[places].tolist()
    return picked


@dataclass(frozen=True)
class Lines:
    """Some of a file's lines, which keep their numbers and stamps however they are divided."""

    texts: list[str]
    shapes: list[str]
    numbers: Sequence[int]
    stamps: list[str | None]
    """From the lines' prefixes."""
    unterminated: bool = False
    """The last line ends the file without a newline, so it may be cut off."""

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[tuple[int, str, str, str | None]]:
        """Each line's number, text, shape and stamp."""
        return zip(self.numbers, self.texts, self.shapes, self.stamps, strict=True)

    def line(self, at: int) -> tuple[int, str, str, str | None]:
        return self.numbers[at], self.texts[at], self.shapes[at], self.stamps[at]

    def __getitem__(self, part: slice) -> "Lines":
        kept = range(len(self))[part]
        if kept == range(len(self)):
            return self
        unterminated = self.unterminated and len(self) - 1 in kept
        return Lines(
            self.texts[part], self.shapes[part], self.numbers[part], self.stamps[part], unterminated
        )

    def take(self, indices: Sequence[int]) -> "Lines":
        return Lines(
            [self.texts[at] for at in indices],
            [self.shapes[at] for at in indices],
            [self.numbers[at] for at in indices],
            [self.stamps[at] for at in indices],
            self.unterminated and len(self) - 1 in indices[-1:],
        )

    def then(self, later: "Lines") -> "Lines":
        if not self or not later:
            return self or later
        return Lines(
            self.texts + later.texts,
            self.shapes + later.shapes,
            _joined(self.numbers, later.numbers),
            self.stamps + later.stamps,
            later.unterminated,
        )

    def rewritten(self, texts: list[str]) -> "Lines":
        _, shapes = texts_and_shapes(lines_of("\n".join([*texts, ""])))
        return Lines(texts, shapes, self.numbers, self.stamps, self.unterminated)

    def runs(self) -> Iterator[tuple[str, int, int]]:
        """The shape, start and end of each run of lines of one shape."""
        start = 0
        for shape, run in groupby(self.shapes):
            yield shape, start, (start := start + len(list(run)))

    @cached_property
    def distinct_shapes(self) -> list[str]:
        return list(dict.fromkeys(self.shapes))


NO_LINES = Lines([], [], [], [])


class Field(NamedTuple):
    """A number in a shape. The fields of one name add up."""

    name: str
    position: int
    scale: float = 1.0


@dataclass(frozen=True, eq=False)
class Layout:
    fields: dict[tuple[str, int], tuple[int, float]]
    """By name and repeat of that name: which of the line's numbers it is, and its scale."""
    numbers: int
    """How many the line has, wanted or not."""


NO_FIELDS = Layout({}, 0)


@lru_cache(maxsize=SHAPES_CACHED)
def _shared_layout(
    fields: tuple[tuple[tuple[str, int], tuple[int, float]], ...], numbers: int
) -> Layout:
    """Rows are converted fastest if they all have the very same layout."""
    return Layout(dict(fields), numbers)


class Numerals:
    """The characters that numbers are made of in a tool's rows. A comma is a decimal comma."""

    def __init__(self, characters: str) -> None:
        kept = bytes(code if chr(code) in characters else ord(" ") for code in range(256))
        self._rest_to_spaces = kept.replace(b",", b".")

    def layout(self, shape: str, fields: Iterable[Field]) -> Layout:
        found: dict[tuple[str, int], tuple[int, float]] = {}
        for name, position, scale in fields:
            repeat = sum(earlier == name for earlier, _ in found)
            found[name, repeat] = self._count(shape[:position]), scale
        return _shared_layout(tuple(found.items()), self._count(shape))

    def columns(self, texts: Sequence[str], layouts: Sequence[Layout]) -> dict[str, Floats]:
        """The fields of these rows by name; NaN where a row's layout has none."""
        distinct, codes = coded(layouts)
        keys = list({key: None for layout in distinct for key in layout.fields})
        if not keys:
            return {}
        table = np.array([[each.fields.get(key, _ABSENT) for each in distinct] for key in keys])
        places, scales = table[..., 0].astype(np.int32), table[..., 1]
        if len(distinct) > 1:
            places, scales = places.take(codes, axis=1), scales.take(codes, axis=1)
        counts = np.array([layout.numbers for layout in distinct])[codes]
        # Number 0 is an extra one in front, which absent fields take.
        wanted = (1 + counts.cumsum() - counts).astype(np.int32) + places
        wanted *= ~np.isnan(scales)
        values = self._convert(" ".join(["", "0", *texts, ""]), wanted) * scales
        return added_up(zip((name for name, _ in keys), values, strict=True))

    def _count(self, text: str) -> int:
        return len(text.encode().translate(self._rest_to_spaces).split())

    def _convert(self, text: str, wanted: NDArray[np.int32]) -> Floats:
        data = np.frombuffer(text.encode().translate(self._rest_to_spaces), np.uint8)
        filled = data != ord(" ")
        edges = np.flatnonzero(filled[1:] != filled[:-1]).astype(np.int32)
        # Every second piece is a number. This is three times as fast as Arrow's own splitting.
        pieces = texts_of(data[1:], edges)
        numbers = pieces.take(array_of(2 * wanted.ravel())).cast(pa.float64()).to_numpy()
        if not -_LARGEST < numbers.min() <= numbers.max() < _LARGEST:
            numbers = np.where(np.abs(numbers) < _LARGEST, numbers, np.nan)
        table: Floats = numbers.reshape(wanted.shape)
        return table


def _joined(first: Sequence[int], second: Sequence[int]) -> Sequence[int]:
    if isinstance(first, range) and isinstance(second, range) and first.stop == second.start:
        return range(first.start, second.stop)
    return [*first, *second]


def coded(items: Sequence[_Item]) -> tuple[list[_Item], Ints]:
    """The distinct items, and each item's place among them."""
    if items and items[-1] is items[0] and items.count(items[0]) == len(items):
        return [items[0]], np.zeros(len(items), np.int64)
    places: defaultdict[_Item, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(places.__getitem__, items), np.int64, len(items))
    return list(places), codes


def added_up(columns: Iterable[tuple[str, Floats]]) -> dict[str, Floats]:
    """The sum of the columns of each name. It is missing only where all of them are."""
    sums: dict[str, Floats] = {}
    for name, column in columns:
        if name in sums:
            both = (sums[name] + column).round(6)
            column = np.where(np.isnan(both), np.fmax(sums[name], column), both)
        sums[name] = column
    return sums


def numbers_of(numbers: Sequence[int]) -> Ints:
    if isinstance(numbers, range):
        return np.arange(numbers.start, numbers.stop, numbers.step)
    return np.fromiter(numbers, np.int64, len(numbers))
