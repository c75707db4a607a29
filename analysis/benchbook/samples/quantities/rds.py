"""Amazon RDS measures its host once per monitoring interval, and each scrape repeats the last.

The facts about its metrics come from percona/rds_exporter.
"""

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from benchbook.samples.quantities import points
from benchbook.samples.quantities.metric_names import RDS_AMOUNT, RDS_TIME
from benchbook.samples.quantities.points import Points
from benchbook.samples.quantities.tracks import Track

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_INTERVALS_S = (5, 10, 15, 30, 60)
# In scrapes. A value that is not held this long may have had others before it that were missed.
_SURELY_HELD = 1.75


def settle(con: "DuckDBPyConnection", tracks: list[Track]) -> None:
    """Leaves one point for each measurement, as long as its interval, and amounts as rates."""
    hosts = defaultdict(list)
    for track in tracks:
        if track.stored.is_of_rds_host and not track.is_rate:
            hosts[track.place, track.stored.host, track.stored.labels.get("job")].append(track)
    for group in hosts.values():
        found = points.fetch(con, group)
        changes_us = np.unique(
            np.concatenate([each.end_us[_changes(each)] for each in found.values()])
        )
        step_s = min(track.extent.step_s for track in group)
        interval_s = _interval_s(changes_us, step_s)
        if interval_s:
            clock = next((found[t] for t in group if _part(t) == RDS_TIME), None)
            found = {t: _once(each, changes_us, interval_s, clock) for t, each in found.items()}
        for track in group:
            if _part(track).startswith(RDS_AMOUNT):
                if interval_s:
                    found[track] = found[track]._replace(value=found[track].value / interval_s)
                else:
                    _give_up(track, group)
        points.replace(con, found)


def _part(track: Track) -> str:
    return track.meaning.part if track.meaning else ""


def _changes(found: Points) -> NDArray[np.bool_]:
    return np.append(False, np.abs(np.diff(found.value)) > 0)


def _interval_s(changes_us: NDArray[np.int64], step_s: float) -> int | None:
    """Unknown where the scrapes are too rare to see a value twice."""
    gaps_s = np.diff(changes_us) / 1e6
    if not len(gaps_s) or (gap_s := np.quantile(gaps_s, 0.25)) < _SURELY_HELD * step_s:
        return None
    nearest = min(_INTERVALS_S, key=lambda each: abs(each - gap_s))
    return nearest if abs(nearest - gap_s) <= 1.1 * step_s else None


def _once(
    found: Points, changes_us: NDArray[np.int64], interval_s: int, clock: Points | None
) -> Points:
    """At the time that RDS gives, or else at that of the first scrape."""
    is_new = np.isin(found.end_us, changes_us)
    end_us = found.end_us[is_new]
    if clock:
        measured_s = dict(zip(clock.end_us, clock.value, strict=True))
        ends_s = [measured_s.get(each, each / 1e6) for each in end_us]
        end_us = (np.array(ends_s) * 1e6).astype(np.int64)
    return Points(
        found.file_id[is_new], end_us, np.full(len(end_us), float(interval_s)), found.value[is_new]
    )


def _give_up(track: Track, group: list[Track]) -> None:
    has_rate = any(RDS_AMOUNT + _part(each) == _part(track) for each in group)
    if has_rate or not track.stored.device:
        track.meaning, track.is_understood = None, True
    else:
        track.distrust(
            "on Amazon RDS it is an amount per monitoring interval, whose length these scrapes "
            "do not show. Export rdsosmetrics_diskIO_readKbPS and writeKbPS too"
        )
