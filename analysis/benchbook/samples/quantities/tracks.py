"""Finds what each stored series is, and turns its points into values that have a length."""

import json
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from benchbook.runs.clock import Instant
from benchbook.samples.clock_changes import Clocks
from benchbook.samples.quantities import metric_names, panels
from benchbook.samples.quantities.rules import Rules
from benchbook.samples.quantities.vocabulary import (
    RAW_KINDS,
    SERVER_COUNTERS,
    Doubt,
    Meaning,
    Stored,
)

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# A counter that falls by less than this has not restarted: iowait does that, for one.
_RESET_BELOW = 7 / 8
# In usual steps. A counter spans one missed scrape; its mean over a longer gap fits no run.
_LONGEST_COUNTER_STEP = 2.5
_LONGEST_LEVEL_STEP = 1.5
# Frequent scrapes fail just while the server stalls, so leaving such gaps out would hide stalls.
_ALWAYS_SPANNED_S = 10

# A reply with more of the server's counters than this holds all of them, not a choice.
_MOST_CHOSEN = 20

_STORED = f"""
WITH wholesale AS (
    SELECT file_id FROM series WHERE regexp_matches(metric, '^({"|".join(SERVER_COUNTERS)})')
    GROUP BY file_id HAVING count(DISTINCT metric) > {_MOST_CHOSEN}
)
SELECT file_id, series, path, kind, metric, legend, labels, unit, clock_kind,
       file_id IN (FROM wholesale) AS is_wholesale
FROM series JOIN files USING (file_id)
WHERE NOT (list_contains($raw, kind) OR is_wholesale) OR list_contains($metrics, metric)
   OR file_id IN (SELECT unnest($ruled::INTEGER[]))
ORDER BY path, CASE WHEN metric IS NOT NULL THEN metric || labels END, series
"""

_POINTS = f"""
CREATE OR REPLACE TEMP TABLE track_points AS
WITH once AS (
    SELECT track, accumulation, epoch_us(clock) AS end_us, min(file_id) AS file_id,
           CASE WHEN min(value) = max(value) THEN min(value) ELSE avg(value) END AS value
    FROM {{samples}} JOIN track_members USING (file_id, series)
    WHERE clock IS NOT NULL AND (accumulation = 'level' OR value IS NOT NULL)
    GROUP BY ALL
), stepped AS (
    SELECT *, (end_us - lag(end_us) OVER in_time) / 1e6 AS step,
           lag(value) OVER in_time AS earlier,
           (lag(end_us) OVER in_time - lag(end_us, 2) OVER in_time) / 1e6 AS step_before,
           (lead(end_us) OVER in_time - end_us) / 1e6 AS step_after
    FROM once WINDOW in_time AS (PARTITION BY track ORDER BY end_us)
), paced AS (
    -- The neighbours count too, as the scrape interval can change within an export.
    SELECT *, greatest(median_step, least(step_before, step_after)) AS usual
    FROM stepped
    JOIN (SELECT track, quantile_disc(step, 0.5) AS median_step FROM stepped GROUP BY track)
    USING (track)
)
SELECT track, file_id, end_us,
       CASE WHEN accumulation != 'level' OR step <= {_LONGEST_LEVEL_STEP} * usual THEN step
            ELSE median_step END AS length_s,
       CASE WHEN accumulation = 'level' THEN value
            WHEN value >= earlier THEN (value - earlier) / step
            WHEN accumulation = 'counter' AND value < {_RESET_BELOW} * earlier THEN value / step
       END AS value,
       accumulation = 'counter' AND value < earlier AS fell
FROM paced
WHERE accumulation = 'level'
   OR step <= greatest({_LONGEST_COUNTER_STEP} * usual, {_ALWAYS_SPANNED_S})
"""

_EXTENTS = """
SELECT track, min(end_us), max(end_us), coalesce(median(length_s), 0), count(*),
       count(*) FILTER (fell), coalesce(avg(abs(value)) FILTER (value != 0), 0)
FROM track_points WHERE track IN (SELECT unnest(?::INTEGER[])) GROUP BY track
"""


class Extent(NamedTuple):
    first_us: int = 0
    last_us: int = 0
    step_s: float = 0.0
    points: int = 0
    falls: int = 0
    size: float = 0.0
    """The mean of the values that are not zero."""


class Place(NamedTuple):
    """Series merge only within one place: many machines are called db1."""

    folder: str
    clock_kind: str
    file_id: int | None
    """Set where the clock is relative, and so says nothing of other files."""


@dataclass(eq=False)
class Track:
    """A stored series, with its continuations in other files where a metric's name proves them."""

    number: int
    stored: Stored
    place: Place
    meaning: Meaning | None
    doubt: Doubt | None
    extent: Extent = field(default_factory=Extent)
    is_rate: bool = False
    """Its points were differenced, whatever has become of its meaning since."""
    is_understood: bool = False
    """Its meaning is known, but no quantity needs it."""
    is_apart: bool = False
    """It overlaps a track of equal description, and is something else."""

    @property
    def factor(self) -> float:
        return self.meaning.factor if self.meaning else 1.0

    def distrust(self, reason: str) -> None:
        self.meaning, self.doubt = None, Doubt(reason)


@contextmanager
def lent(con: "DuckDBPyConnection", name: str, columns: str, rows: list[Any]) -> Iterator[None]:
    """Lets queries see some tuples as a table. Columns are written `name:type`."""
    fields = [column.split(":") for column in columns.split()]
    table = pa.table(
        {
            column: pa.array([row[position] for row in rows], pa.type_for_alias(arrow_type))
            for position, (column, arrow_type) in enumerate(fields)
        }
    )
    con.register(name, table)
    try:
        yield
    finally:
        con.unregister(name)


def load(
    con: "DuckDBPyConnection", rules: Rules, paths: dict[int, str], clocks: Clocks
) -> list[Track]:
    """The tracks that have points, which are left in the temporary table `track_points`."""
    parameters = {
        "raw": list(RAW_KINDS),
        "metrics": list(metric_names.METRICS),
        "ruled": [file_id for file_id, path in paths.items() if rules.reach(path)],
    }
    tracks: dict[Hashable, Track] = {}
    members = []
    for *names, labels, unit, stored_kind, is_wholesale in con.execute(
        _STORED, parameters
    ).fetchall():
        file_id, series, path, kind, metric, legend = names
        clock_kind = clocks.kind(file_id, stored_kind)
        stored = Stored(
            file_id, series, path, kind, metric, legend, json.loads(labels), unit, clock_kind
        )
        if is_wholesale or (stored.is_of_rds_host and metric in metric_names.METRICS):
            stored = replace(stored, is_wholesale=True)
        found = rules.meaning(stored) or metric_names.meaning(stored) or panels.meaning(stored)
        if stored.is_raw and found is None:
            continue
        meaning, doubt = (None, found) if isinstance(found, Doubt) else (found, None)
        place = Place(
            path.rpartition("/")[0], clock_kind, file_id if clock_kind == "relative" else None
        )
        key = (place, metric, labels, unit, found) if metric else (file_id, series)
        track = tracks.setdefault(key, Track(len(tracks), stored, place, meaning, doubt))
        accumulation = meaning.accumulation if meaning else "level"
        track.is_rate = accumulation != "level"
        members.append((file_id, series, track.number, accumulation))
    columns = "file_id:int32 series:int32 track:int32 accumulation:string"
    with lent(con, "track_members", columns, members), clocks.lent(con) as samples:
        con.execute(_POINTS.format(samples=samples))
    found_tracks = list(tracks.values())
    measure(con, found_tracks)
    return [track for track in found_tracks if track.extent.points]


def measure(con: "DuckDBPyConnection", tracks: list[Track]) -> None:
    """Gives the tracks the extent of their points."""
    numbered = {track.number: track for track in tracks}
    for number, *extent in con.execute(_EXTENTS, [list(numbered)]).fetchall():
        numbered[number].extent = Extent(*extent)
        _check(numbered[number])


def near_a_change(tracks: list[Track], paths: dict[int, str], timezone: str) -> list[int]:
    """The files near a change of clocks, with their whole folders: their series merge."""
    folders = {
        track.place.folder
        for track in tracks
        if Instant(track.extent.first_us / 1e6, track.place.clock_kind).is_near_change(
            (track.extent.last_us - track.extent.first_us) / 1e6, timezone
        )
    }
    return [file_id for file_id, path in paths.items() if path.rpartition("/")[0] in folders]


def _check(track: Track) -> None:
    """Withdraws a meaning that the values contradict."""
    meaning, extent = track.meaning, track.extent
    if meaning is None:
        return
    size = extent.size * meaning.factor
    if extent.falls > max(3, extent.points / 4):
        track.distrust(
            f"it should be a counter, but falls in {extent.falls} of {extent.points} steps"
        )
    elif size and meaning.plausible and not meaning.plausible[0] <= size <= meaning.plausible[1]:
        track.distrust(
            f"it would average {size:.3g} as {meaning.part.replace('_share:', ' ')}, so it has "
            "another unit or is a sum over devices or CPUs"
        )
