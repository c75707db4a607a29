"""The points of a few tracks as arrays, for corrections that SQL would make hard to read."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchbook.samples.quantities.tracks import Track, lent, measure
from benchbook.stats import Floats

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_FETCH = "SELECT file_id, end_us, length_s, value FROM track_points WHERE track = ? ORDER BY end_us"
_COLUMNS = "track:int32 file_id:int32 end_us:int64 length_s:double value:double"
_REPLACE = """
DELETE FROM track_points WHERE track IN (SELECT track FROM new_points);
INSERT INTO track_points BY NAME
SELECT * REPLACE (nullif(length_s, 'nan') AS length_s, nullif(value, 'nan') AS value)
FROM new_points
"""


class Points(NamedTuple):
    """In order of time. What is missing is NaN."""

    file_id: NDArray[np.int32]
    end_us: NDArray[np.int64]
    length_s: Floats
    value: Floats


def fetch(con: "DuckDBPyConnection", tracks: Sequence[Track]) -> dict[Track, Points]:
    tables = {track: con.sql(_FETCH, params=[track.number]).to_arrow_table() for track in tracks}
    return {
        track: Points(*(column.to_numpy() for column in table.columns))
        for track, table in tables.items()
    }


def replace(con: "DuckDBPyConnection", found: Mapping[Track, Points]) -> None:
    rows = [
        (track.number, *row) for track, each in found.items() for row in zip(*each, strict=True)
    ]
    with lent(con, "new_points", _COLUMNS, rows):
        con.execute(_REPLACE)
    measure(con, list(found))
