"""Some of PMM's panels leave out zeros, so that a stall or a replica in step is a blank."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from benchbook.findings import Code, Finding
from benchbook.samples.quantities import points
from benchbook.samples.quantities.points import Points
from benchbook.samples.quantities.tracks import Track

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_TOP = 5
_NEXT_TO_NOTHING = 0.01
_NEAR_ZERO_STEPS = 2
_PANELS = {
    "top five": "The panel leaves out zeros, and all but its five highest series",
    "lag": "MongoDB's panel leaves out a lag of zero, but a replica that stopped is blank too",
}


def fill(con: "DuckDBPyConnection", tracks: list[Track]) -> list[Finding]:
    """Puts zeros where the values around bear them out, and tells of the blanks that are left."""
    findings = []
    for track in tracks:
        if not (track.meaning and (hides := track.meaning.hides_zeros)):
            continue
        own = points.fetch(con, [track])[track]
        is_blank = np.isnan(own.value)
        # A zero shows that it is another panel of the same title.
        if not is_blank.any() or is_blank.all() or (own.value == 0).any():
            continue
        if hides == "lag":
            is_zero = _between_small_lags(own, track.extent.step_s / track.factor)
        else:
            others = [t for t in tracks if t.stored.file_id == track.stored.file_id and t != track]
            is_zero = _below_the_top(own, list(points.fetch(con, others).values()))
        points.replace(con, {track: own._replace(value=np.where(is_blank & is_zero, 0, own.value))})
        if left := (is_blank & ~is_zero).sum():
            message = (
                f"{track.stored.legend} is blank at {left} of {len(is_blank)} times, which count "
                f"as missing. {_PANELS[hides]}."
            )
            findings.append(Finding(Code.SERIES_BLANK, track.stored.path, message))
    return findings


def _between_small_lags(own: Points, step: float) -> NDArray[np.bool_]:
    known = np.flatnonzero(~np.isnan(own.value))
    after = np.searchsorted(known, np.arange(len(own.value)))
    around = np.pad(own.value[known], 1)
    return np.maximum(around[after], around[after + 1]) <= _NEAR_ZERO_STEPS * step


def _below_the_top(own: Points, others: list[Points]) -> NDArray[np.bool_]:
    """It had room among the five, or less than the least of them. An empty row proves nothing."""
    shown, least = np.zeros(len(own.value)), np.full(len(own.value), np.inf)
    for other in others:
        _, here, there = np.intersect1d(own.end_us, other.end_us, return_indices=True)
        shown[here] += ~np.isnan(other.value[there])
        least[here] = np.fmin(least[here], other.value[there])
    has_room = (shown > 0) & (shown < _TOP)
    return np.logical_or(has_room, least <= _NEXT_TO_NOTHING * float(np.nanmean(own.value)))
