"""Gives the stored series their meaning: the quantities of iostat and vmstat, and the server's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from benchbook.config.model import Manifest
from benchbook.findings import Finding
from benchbook.samples.clock_changes import Clocks, put_on_utc
from benchbook.samples.quantities import blanks, doubts, outputs, overlaps, rds, samples, tracks
from benchbook.samples.quantities.rules import Rules
from benchbook.samples.quantities.vocabulary import UNITS

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

__all__ = ["UNITS", "Quantities", "load_quantities"]

_TEXTS = ("quantity", "name", "unit", "host", "subject", "clock_kind", "folder")
_SERIES = pa.schema([("series_id", pa.int32()), *((name, pa.string()) for name in _TEXTS)])
_PATHS = "SELECT file_id, path FROM files WHERE file_id IN (SELECT file_id FROM series)"


@dataclass(frozen=True)
class Quantities:
    series: pa.Table
    """series_id, quantity (missing if unknown), name (unique), unit, host, subject (a device or
    service; missing for all devices), clock_kind, folder."""
    samples: pa.Table
    """series_id, file_id, end_s (epoch seconds of that clock), length_s (the time that the
    value stands for; missing for a lone point), value (missing in a gap); in order of time."""
    findings: list[Finding]


def load_quantities(con: "DuckDBPyConnection", manifest: Manifest) -> Quantities:
    """Needs the tables files, series and series_samples, and leaves the connection as it was."""
    rules = Rules(manifest.series)
    paths = dict(con.execute(_PATHS).fetchall())
    clocks, timezone = Clocks("series_samples"), manifest.timezone
    try:
        found = tracks.load(con, rules, paths, clocks)
        if timezone and (near := tracks.near_a_change(found, paths, timezone)):
            clocks = put_on_utc(con, clocks.table, near, timezone)
            found = tracks.load(con, rules, paths, clocks)
        rds.settle(con, found)
        of_blanks = blanks.fill(con, found)
        shadows = overlaps.settle(con, found)
        planned = outputs.plan(found)
        values = samples.compute(con, planned, shadows)
    finally:
        con.execute("DROP TABLE IF EXISTS temp.track_points")
    series = [
        {
            "series_id": series_id,
            "quantity": output.quantity,
            "name": output.name,
            "unit": output.unit,
            "host": output.host,
            "subject": output.subject,
            "clock_kind": output.track.place.clock_kind,
            "folder": output.track.place.folder,
        }
        for series_id, output in enumerate(planned, 1)
    ]
    findings = [
        *rules.findings(list(paths.values())),
        *clocks.findings,
        *of_blanks,
        *doubts.ambiguous(found),
        *doubts.unknown(found),
    ]
    return Quantities(pa.Table.from_pylist(series, _SERIES), values, findings)
