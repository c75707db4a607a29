"""Time stamps in any locale to timestamps, a whole series at a time."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchbook.readers import dates
from benchbook.readers.buffers import Bools, Bytes, Floats, Ints, bytes_of, texts_of
from benchbook.readers.source import Source
from benchbook.readers.stamp_layouts import Layout, layout_of

Texts: TypeAlias = pa.Array | pa.ChunkedArray | Sequence[str | None]
Kind = Literal["utc", "local", "relative"]

_SECOND = 10**6
_DAY = 86400 * _SECOND
_ABSENT = -1
_ZONED, _DATED, _WITH_YEAR = 1, 2, 4
_DATE_PARTS = {"year", "month", "day", "first", "middle", "last"}
_DIGITS_TO_ZERO = str.maketrans("123456789", "000000000")
_SOME_DAY = datetime.date(2000, 1, 1)


class Stamps(NamedTuple):
    clock: pa.TimestampArray
    """Missing where a text is no stamp."""
    kind: Kind | None

    @property
    def seconds(self) -> Floats:
        seconds: Floats = self.clock.cast(pa.int64()).to_numpy(zero_copy_only=False) / _SECOND
        return seconds


def parse(
    texts: Texts, source: Source, *, start: str | None = None, order: str | None = None
) -> Stamps:
    """The stamps of one series, in file order.

    `start` is the date on which it began, for stamps that lack a date or a year. `order` is the
    order of day, month and year where that is known from elsewhere.
    """
    times = _Times(texts)
    usable = times.time != _ABSENT
    days, kind = np.full(len(usable), _ABSENT), None
    if usable.any():
        # Stamps of two sorts share no clock, so the rarer sorts are left out.
        sort = int(np.bincount(times.sort[usable]).argmax())
        rows = np.flatnonzero(usable & (times.sort == sort))
        if sort & _DATED:
            days[rows], settled = _days_of_dates(times, rows, source, start, order)
        else:
            first_day = _first_day(start, source, order, times.half_days)
            days[rows] = ((first_day or _SOME_DAY) - dates.EPOCH).days + _midnights(
                times.time[rows]
            )
            settled = first_day is not None
        kind = _kind(settled, bool(sort & _ZONED))
    missing = days == _ABSENT
    clock = pa.array(days * _DAY + times.time - times.offset, pa.timestamp("us"), mask=missing)
    return Stamps(clock, None if missing.all() else kind)


def are_stamps(texts: Texts) -> Bools:
    """Whether each whole text is a time, with or without a date."""
    found: Bools = _Times(texts).time != _ABSENT
    return found


def is_stamp(text: str) -> bool:
    """Whether one text is written as a time, with or without a date."""
    plain = text if text.isascii() else "".join(map(dates.latin, text))
    layout = layout_of(plain.translate(_DIGITS_TO_ZERO).strip())
    return layout is not None and ("hour" in layout.numbers or "epoch" in layout.numbers)


def date_order(texts: Iterable[object], source: Source) -> str | None:
    """The order of day, month and year, where these dates and the options settle it."""
    found = filter(None, (dates.written(str(each)) for each in texts))
    orders = dates.plausible_orders([each for each in found if len(each.numbers) == 3], source)
    return orders[0] if len(orders) == 1 else None


def date(text: str, order: str | None = None) -> datetime.date | None:
    """The date in a text, unless it is ambiguous."""
    found = dates.written(text)
    if not found or len(found.numbers) < 3:
        return None
    orders = dates.plausible_orders([found], None, order)
    return None if len(orders) > 1 else found.date(next(iter(orders), None))


def _kind(settled: bool, zoned: bool) -> Kind:
    return "relative" if not settled else "utc" if zoned else "local"


class _Times:
    """Each text's time of day. The texts of one shape are read together, as a matrix of digits."""

    def __init__(self, texts: Texts) -> None:
        self.texts = _plain_array(texts)
        self.time = np.full(len(self.texts), _ABSENT)
        self.offset, self.sort, self.date_key = np.zeros((3, len(self.texts)), np.int64)
        self.half_days = False
        for layout, rows, digits in _by_shape(_in_latin_digits(self.texts)):
            self._fill(layout, rows, digits)

    def _fill(self, layout: Layout, rows: Ints | slice, digits: Bytes) -> None:
        def number(*names: str, most_digits: int = 10) -> Ints:
            spans = (range(*layout.numbers.get(name, (0, 0))) for name in names)
            columns = [column for span in spans for column in span][:most_digits]
            value: Ints = digits[:, columns] @ 10 ** np.arange(len(columns))[::-1]
            return value

        def fraction() -> Ints | int:
            width = min(len(range(*layout.numbers.get("fraction", (0, 0)))), 6)
            return number("fraction", most_digits=6) * 10 ** (6 - width) if width else 0

        names = layout.numbers.keys()
        if "epoch" in names:
            seconds = number("epoch")
            self.time[rows] = np.where(seconds < 2**32, seconds * _SECOND + fraction(), _ABSENT)
        elif "hour" in names:
            hour, minute, second = number("hour"), number("minute"), number("second")
            valid = (hour < 24) & (minute < 60) & (second <= 60)
            if layout.afternoon is not None:
                self.half_days = True
                hour = np.where(hour > 12, hour, hour % 12 + 12 * layout.afternoon)
            time = ((hour * 60 + minute) * 60 + second) * _SECOND + fraction()
            self.time[rows] = np.where(valid, time, _ABSENT)
        if layout.zone_sign and "zone_hour" in names:
            minutes = number("zone_hour") * 60 + number("zone_minute")
            self.offset[rows] = layout.zone_sign * minutes * 60 * _SECOND
        self.date_key[rows] = number(*sorted(names & _DATE_PARTS)) * 13 + layout.month
        self.sort[rows] = (
            _ZONED * bool(layout.zone_sign)
            + _DATED * bool(names & {"epoch", "day", "first"})
            + _WITH_YEAR * bool(names & {"epoch", "year", "last"})
        )


def _plain_array(texts: Texts) -> pa.StringArray:
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    array = texts if isinstance(texts, pa.Array) else pa.array(texts, pa.string())
    array = array if array.type == pa.string() else array.cast(pa.string())
    return array.fill_null("") if array.null_count else array


def _in_latin_digits(texts: pa.StringArray) -> pa.StringArray:
    data, _ = bytes_of(texts)
    if data.max(initial=0) > 127:
        for character in set(data[data > 127].tobytes().decode()):
            if dates.latin(character) != character:
                texts = pc.replace_substring(texts, character, dates.latin(character))
    return texts


def _by_shape(texts: pa.StringArray) -> Iterator[tuple[Layout, Ints | slice, Bytes]]:
    data, offsets = bytes_of(texts)
    digits = data - np.uint8(ord("0"))
    shapes = texts_of(data - digits * (digits < 10), offsets).dictionary_encode()
    codes = shapes.indices.to_numpy()
    ordered, ends = codes.argsort(kind="stable"), np.bincount(codes).cumsum().tolist()
    for shape, start, end in zip(shapes.dictionary.to_pylist(), [0, *ends], ends, strict=False):
        if layout := layout_of(shape.strip()):
            indent = len(shape.encode()) - len(shape.lstrip().encode())
            if len(ends) == 1:
                yield layout, slice(None), digits.reshape(end, -1)[:, indent:]
            else:
                rows = ordered[start:end]
                alike = bytes_of(texts_of(digits, offsets).take(rows))[0]
                yield layout, rows, alike.reshape(len(rows), -1)[:, indent:]


def _days_of_dates(
    times: _Times, rows: Ints, source: Source, start: str | None, order: str | None
) -> tuple[Ints, bool]:
    """Days since 1970, and whether they are sure. A date is read once for each run of it."""
    keys = times.date_key[rows]
    changes = np.append(True, keys[1:] != keys[:-1])
    texts = times.texts.take(rows[changes]).to_pylist()
    found = [dates.written(text) or dates.Written((0, 0), "ymd") for text in texts]
    order, settled = _settle(found, texts[0], source, order)
    if times.sort[rows[0]] & _WITH_YEAR:
        whole = [each.date(order) for each in found]
    else:
        first_day = _first_day(start, source, order, times.half_days)
        whole, settled = dates.with_years(found, order, first_day), settled and bool(first_day)
    days = np.array([(each - dates.EPOCH).days if each else _ABSENT for each in whole])
    return days[changes.cumsum() - 1], settled


def _settle(
    found: list[dates.Written], example: str, source: Source, known: str | None
) -> tuple[str | None, bool]:
    """The best order, and whether it is sure."""
    orders = dates.plausible_orders(found, source, known)
    if len(orders) > 1 and not any("date_order" in note for note in source.notes):
        source.notes.append(
            f"the order of day and month in {example.strip()!r} is ambiguous, so only the "
            "differences between time stamps are used; set `date_order: dmy|mdy|ymd` in study.yml"
        )
    return next(iter(orders), known), len(orders) <= 1


def _first_day(
    start: str | None, source: Source, order: str | None, half_days: bool
) -> datetime.date | None:
    # The clock's style is evidence of the locale that wrote the date.
    styled = dates.written(f"{start} 12:00:00 AM") if start and half_days else None
    found = styled or dates.written(start or "")
    if not found or len(found.numbers) < 3:
        return None
    order, settled = _settle([found], start or "", source, order)
    return found.date(order) if settled else None


def _midnights(time: Ints) -> Ints:
    steps = np.diff(time, prepend=time[0])
    # Interleaved series can step back over midnight for a moment.
    crossings: Ints = (steps < -_DAY // 8).astype(np.int64) - (steps > _DAY - _DAY // 96)
    return crossings.cumsum()
