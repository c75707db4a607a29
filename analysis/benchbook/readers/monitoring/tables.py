"""The tables that PMM exports and other time series give."""

from benchbook.schema.stored import CLOCK_KIND, LINE, Column, Table

_SERIES = Column("series", "INTEGER", "Position of the series in its file, from 1")

SERIES = Table(
    "series",
    "One row per time series of a file, as the file describes it",
    (
        _SERIES,
        LINE,
        Column("metric", "VARCHAR", "The metric's name; missing after rate() and in most CSV"),
        Column("legend", "VARCHAR", "The CSV's header or series name"),
        Column("labels", "VARCHAR", "The other labels, as a JSON object with sorted keys"),
        Column("unit", "VARCHAR", "The base unit that formatted cells were converted to"),
        CLOCK_KIND,
    ),
)

SERIES_SAMPLES = Table(
    "series_samples",
    "One row per point of a series. Counters are cumulative, as exported",
    (
        _SERIES,
        Column("clock", "TIMESTAMP", "Time of the point; the series' clock_kind tells the zone"),
        Column("value", "DOUBLE", "The value; missing for a gap, a stale marker, NaN or infinity"),
    ),
)

TABLES = (SERIES, SERIES_SAMPLES)
