"""Computes the samples of every output from the tracks' points, in one query."""

from typing import TYPE_CHECKING

import pyarrow as pa

from benchbook.samples.quantities import recipes
from benchbook.samples.quantities.outputs import Output
from benchbook.samples.quantities.overlaps import Shadow
from benchbook.samples.quantities.tracks import lent

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SAMPLES = """
WITH parts AS (
    SELECT part, end_us, min(file_id) AS file_id, min(length_s) AS length_s, count(*) AS members,
           CASE WHEN count(value) < count(*) THEN NULL
                WHEN pooling = 'mean' THEN avg(value * scale)
                WHEN pooling = 'max' THEN max(value * scale)
                ELSE sum(value * scale) END AS value
    FROM track_points AS point JOIN part_tracks USING (track)
    WHERE NOT EXISTS (
        SELECT 1 FROM track_shadows AS shadow
        WHERE shadow.track = point.track AND end_us BETWEEN first_us AND last_us
    )
    GROUP BY part, pooling, end_us
), combined AS (
    SELECT series_id, end_us, min(file_id) AS file_id, min(length_s) AS length_s,
           count(value) = needed AS is_whole, min(factor) < 0 AS is_difference, is_count,
           (constant + sum(factor * CASE WHEN counts_members THEN members ELSE value END))
           / CASE WHEN bool_or(divides) THEN nullif(sum(value) FILTER (divides), 0) ELSE 1 END
           AS value
    FROM parts JOIN series_terms USING (part)
    GROUP BY series_id, end_us, needed, constant, is_count
)
SELECT series_id, file_id, end_us / 1e6 AS end_s, length_s,
       CASE WHEN NOT is_whole OR NOT isfinite(value) THEN NULL
            WHEN is_difference AND value < 0 THEN 0
            WHEN is_count THEN round(value)
            ELSE value END AS value
FROM combined ORDER BY series_id, end_us
"""
_TERMS = (
    "series_id:int32 part:int32 factor:double divides:bool "
    "needed:int32 constant:double counts_members:bool is_count:bool"
)


def compute(con: "DuckDBPyConnection", outputs: list[Output], shadows: list[Shadow]) -> pa.Table:
    """Series are numbered from 1, in the order of the outputs."""
    part_tracks = set()
    terms = []
    for series_id, output in enumerate(outputs, 1):
        recipe = output.recipe
        whole = (
            len(output.parts),
            recipe.constant,
            recipe.counts_members,
            recipe.quantity == "cpus",
        )
        for name, tracks in output.parts.items():
            # A track belongs to one part only, so a part goes by the number of its first.
            part = tracks[0].number
            terms.append(
                (series_id, part, recipe.factors.get(name, 0), name in recipe.divisors, *whole)
            )
            part_tracks |= {
                (part, track.number, track.factor, recipes.pooling(name)) for track in tracks
            }
    with (
        lent(
            con, "part_tracks", "part:int32 track:int32 scale:double pooling:string", [*part_tracks]
        ),
        lent(con, "track_shadows", "track:int32 first_us:int64 last_us:int64", shadows),
        lent(con, "series_terms", _TERMS, terms),
    ):
        return con.sql(_SAMPLES).to_arrow_table()
