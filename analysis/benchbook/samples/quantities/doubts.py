"""Findings about series that enter no quantity, one for each kind of file."""

import re
from collections import defaultdict
from collections.abc import Iterator

from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.samples.quantities.panels import title_of
from benchbook.samples.quantities.tracks import Track

_MOST_UNKNOWN = 8


def ambiguous(tracks: list[Track]) -> Iterator[Finding]:
    groups = defaultdict(list)
    for track in tracks:
        if track.doubt:
            groups[_kind_of_file(track), _without_numbers(track.doubt.reason)].append(track)
    for group in groups.values():
        first = group[0]
        reason = first.doubt.reason if first.doubt else ""
        message = f"{_legend(first)}: {reason}."
        if len(group) > 1:
            message += f" So it is with {len(group) - 1} more series in {_files(group)}."
        yield Finding(Code.SERIES_AMBIGUOUS, first.stored.path, message)


def unknown(tracks: list[Track]) -> Iterator[Finding]:
    """Nothing is gained by describing a series of zeros, or the user's own named column."""
    groups = defaultdict(list)
    for track in tracks:
        is_open = not (track.meaning or track.doubt or track.is_understood)
        if is_open and track.extent.size and track.stored.kind != "time-series":
            groups[_kind_of_file(track)].append(track)
    kinds = list(groups.values())
    if len(kinds) > _MOST_UNKNOWN:
        rest = [track for group in kinds[_MOST_UNKNOWN - 1 :] for track in group]
        kinds[_MOST_UNKNOWN - 1 :] = [rest]
    for group in kinds:
        legends = listed(dict.fromkeys(map(_legend, group)))
        yield Finding(
            Code.SERIES_UNKNOWN,
            group[0].stored.path,
            f"{len(group)} series in {_files(group)} ({legends}) are no known quantity, so they "
            "enter no figure per transaction.",
        )


def _kind_of_file(track: Track) -> str:
    return _without_numbers(title_of(track.stored.path).text)


def _without_numbers(text: str) -> str:
    return re.sub(r"[\d.]+", "", text)


def _legend(track: Track) -> str:
    return track.stored.description or f"series {track.stored.series}"


def _files(group: list[Track]) -> str:
    others = len({track.stored.file_id for track in group}) - 1
    return f"this and {others} other file(s)" if others else "this file"
