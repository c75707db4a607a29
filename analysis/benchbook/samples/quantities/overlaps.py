"""Where two tracks claim to be the same thing at the same time, one is used, or neither."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

from benchbook.samples.quantities.panels import title_of
from benchbook.samples.quantities.tracks import Track, lent

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# Two exports of one series differ by rounding and by their steps; more means two series.
_AGREEMENT = 0.05
_FEWEST_POINTS = 3
# Keeps a file of a thousand equal legends from giving half a million pairs.
_MOST_COMPARED = 32

_MEANS = """
SELECT pair, side, sum(value * coalesce(length_s, 1)) / sum(coalesce(length_s, 1)), count(*)
FROM overlap_sides JOIN track_points USING (track)
WHERE end_us BETWEEN first_us AND last_us AND value IS NOT NULL
GROUP BY ALL
"""

Shadow = tuple[int, int, int]
"""A track, and the first and last microsecond in which a finer one replaces it."""


def identity(track: Track) -> Hashable:
    """Equal for tracks that are pieces of one series."""
    stored, meaning = track.stored, track.meaning
    if meaning:
        what = (meaning.part, meaning.is_own, meaning.own_unit, meaning.member)
        return track.place, what, meaning.host, meaning.subject
    if track.doubt or track.is_apart:
        return track.number
    title = None if stored.metric else title_of(stored.path).text
    return track.place, title, stored.metric, stored.legend, stored.unit, str(stored.labels)


def settle(con: "DuckDBPyConnection", tracks: list[Track]) -> list[Shadow]:
    """Takes apart the tracks that disagree, and says where the others repeat each other."""
    pieces = defaultdict(list)
    for track in tracks:
        pieces[identity(track)].append(track)
    pairs = [pair for group in pieces.values() for pair in _overlapping(group)]
    sides = [
        (number, side, track.number, *_shared(*pair))
        for number, pair in enumerate(pairs)
        for side, track in enumerate(pair)
    ]
    columns = "pair:int32 side:int32 track:int32 first_us:int64 last_us:int64"
    with lent(con, "overlap_sides", columns, sides):
        means = {
            (pair, side): mean * pairs[pair][side].factor
            for pair, side, mean, points in con.execute(_MEANS).fetchall()
            if points >= _FEWEST_POINTS
        }
    rivals: dict[Track, Track] = {}
    for number, (one, other) in enumerate(pairs):
        if _are_neighbours(one, other) or _differ(means.get((number, 0)), means.get((number, 1))):
            rivals |= {one: other, other: one}
    for track, rival in rivals.items():
        _take_apart(track, rival)
    return [_shadow(*pair) for pair in pairs if not rivals.keys() & pair]


def _overlapping(group: list[Track]) -> Iterator[tuple[Track, Track]]:
    """The pairs that share a moment."""
    first, *later = sorted(group, key=lambda track: track.extent.first_us)
    ongoing = [first]
    for track in later:
        ongoing = [each for each in ongoing if each.extent.last_us >= track.extent.first_us]
        yield from ((each, track) for each in ongoing[-_MOST_COMPARED:])
        ongoing.append(track)


def _shared(one: Track, other: Track) -> tuple[int, int]:
    return (
        max(one.extent.first_us, other.extent.first_us),
        min(one.extent.last_us, other.extent.last_us),
    )


def _are_neighbours(one: Track, other: Track) -> bool:
    """Two series of one file are two things, however alike, unless one was scraped twice."""
    first_us, last_us = _shared(one, other)
    is_scraped_twice = one.meaning is not None and one.meaning.is_from_metric
    return (
        one.stored.file_id == other.stored.file_id and first_us < last_us and not is_scraped_twice
    )


def _differ(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return False
    return abs(one - other) > _AGREEMENT * max(abs(one), abs(other))


def _take_apart(track: Track, rival: Track) -> None:
    track.is_apart = True
    if track.meaning is None or track.meaning.is_own:
        return
    where = "the same file" if rival.stored.path == track.stored.path else rival.stored.path
    track.distrust(
        f"another series in {where} is the same quantity at the same time, and no `host` or "
        "`subject` tells them apart"
    )


def _shadow(one: Track, other: Track) -> Shadow:
    finer, coarser = sorted((one, other), key=lambda track: (track.extent.step_s, track.number))
    return coarser.number, finer.extent.first_us, finer.extent.last_us
