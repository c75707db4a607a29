"""The one relation `samples`: what every collector and export measured, made alike.

A row is what one stream measured of one subject over one interval:

- `file_id`, `capture`: the stream. An export's file is capture 0.
- `host`: set by exports; a collector's comes with its placement.
- `subject`: a device, '' for all devices together, or NULL for the host itself.
- `position`: the interval's end. It is a report's number, or its seconds since the capture began
  if it has time stamps, or an export's own time.
- `length_s`: set by exports; a collector's comes with its placement.
- the quantities, which are all missing where the row is a `glitch`.

Reports since boot are no samples, a device that a report leaves out was idle, and stamps near a
change of clocks are on UTC.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
from duckdb import DuckDBPyConnection

from benchbook.samples.captures import Capture
from benchbook.samples.clock_changes import Clocks
from benchbook.samples.quantities import Quantities
from benchbook.samples.quantities.vocabulary import DISK_UNITS, HOST_UNITS

WAYS = ("read", "write")
RATES = ("read_kib_s", "write_kib_s", "reads_s", "writes_s")
WAITS = ("read_waiting", "read_timed", "write_waiting", "write_timed")
"""Milliseconds waited per second, and the requests that they are of. Unlike their ratio, the
await, these can be averaged over time and added over devices."""
OF_DEVICES = (*RATES, "total_kib_s", *WAITS, "queue", "util_pct")
OF_HOSTS = tuple(HOST_UNITS)
CPU_SHARES = [name for name in OF_HOSTS if name.endswith("_pct")]
EXPORTED = (*DISK_UNITS, *OF_HOSTS)
"""The quantities of exported series that become samples."""

_STORED_OF_DEVICES = (*DISK_UNITS, "total_kib_s")
_STREAMS = pa.schema(
    [
        *((name, pa.int32()) for name in ("file_id", "capture", "reports")),
        *((name, pa.float64()) for name in ("cpus", "start_s")),
        *((name, pa.bool_()) for name in ("stamped", "has_totals", "has_unit")),
        ("stamped_late", pa.list_(pa.int32())),
    ]
)
_AWAITS = ("read_await_ms", "write_await_ms")
_IDLE_AT_0 = tuple(name for name in _STORED_OF_DEVICES if name not in _AWAITS)
# Counter glitches print values like 9223372036854775808.00; these bounds are far above any machine.
_HIGHEST = {
    **dict.fromkeys((*_STORED_OF_DEVICES, *OF_HOSTS), 1e9),
    **dict.fromkeys(CPU_SHARES, 105),
    **dict.fromkeys(_AWAITS, 3.6e6),
    "util_pct": 150,
    "queue": 1e6,
}


@dataclass(frozen=True)
class Relation:
    """The little that has to be worked out once. With it, any connection can have the views."""

    streams: pa.Table
    """A row per capture."""
    devices: pa.Table
    """A row per capture and device that matters, with what it reports when it is idle."""
    export_rows: pa.Table | None
    clocks: Clocks

    def define(self, con: DuckDBPyConnection, quantities: Quantities) -> None:
        """Defines `samples`, `timed_reports`, and `exported`, which has a row per point."""
        con.register("streams", self.streams)
        con.register("devices", self.devices)
        _define_exported(con, quantities)
        parts = _of_collectors()
        if self.export_rows:
            con.register("export_rows", self.export_rows)
            parts += _of_exports()
        con.execute(f"""
            CREATE OR REPLACE TEMP VIEW timed_reports AS
            SELECT reports.*, cpus, has_totals, has_unit,
                   if(stamped, round(epoch(clock) - start_s, 6), report)
                       - list_contains(stamped_late, report)::INTEGER AS position
            FROM {self.clocks.register(con)} AS reports JOIN streams USING (file_id, capture)
            WHERE report > 0 AND NOT since_boot AND (clock IS NOT NULL OR NOT stamped);
            CREATE OR REPLACE TEMP VIEW samples AS {" UNION ALL BY NAME ".join(parts)}
        """)

    def without_disk_rates(self, keys: Collection[int]) -> "Relation":
        """With these captures' bytes per second missing, since their unit is unknown."""
        has_unit = pa.array([key not in keys for key in range(len(self.streams))], pa.bool_())
        streams = self.streams.drop_columns("has_unit").append_column("has_unit", has_unit)
        return replace(self, streams=streams)


def relate(
    con: DuckDBPyConnection,
    captures: Sequence[Capture],
    clocks: Clocks,
    quantities: Quantities,
    named_devices: Sequence[str],
) -> Relation:
    exported = _export_rows(con, quantities) if len(quantities.series) else None
    return Relation(_streams(con, captures), _devices(con, named_devices), exported, clocks)


def _streams(con: DuckDBPyConnection, captures: Sequence[Capture]) -> pa.Table:
    with_totals = set(
        con.execute("""
            SELECT DISTINCT file_id, capture FROM reports
            WHERE coalesce(read_kib_s, write_kib_s, reads_s) IS NOT NULL
        """).fetchall()
    )
    rows = [
        {
            **{name: getattr(each, name) for name in ("file_id", "capture", "reports", "cpus")},
            "stamped": each.stamped,
            "stamped_late": each.stamped_late,
            "start_s": each.start and each.start.seconds,
            "has_totals": (each.file_id, each.capture) in with_totals,
            "has_unit": True,
        }
        for each in captures
    ]
    return pa.Table.from_pylist(rows, _STREAMS)


def _devices(con: DuckDBPyConnection, named: Sequence[str]) -> pa.Table:
    """Most rows are of devices that never do anything. These are left out, unless asked for."""
    idle = ", ".join(f"if(count({name}) > 0, 0::DOUBLE, NULL) AS {name}" for name in _IDLE_AT_0)
    return con.sql(
        f"""FROM (
                SELECT file_id, capture, device, count(*) AS rows, {idle},
                       coalesce(greatest(max(read_kib_s), max(write_kib_s), max(total_kib_s),
                                         max(reads_s), max(writes_s), max(util_pct)) > 0, false)
                           AS is_active
                FROM disk_samples WHERE report > 0 GROUP BY ALL
            )
            QUALIFY bool_or(is_active) OVER (PARTITION BY device)
                 OR NOT bool_or(is_active) OVER (PARTITION BY file_id, capture)
                 OR list_contains(?::VARCHAR[], device)""",
        params=[list(named)],
    ).to_arrow_table()


def _define_exported(con: DuckDBPyConnection, quantities: Quantities) -> None:
    con.register("quantity_series", quantities.series)
    con.register("quantity_samples", quantities.samples)
    con.execute("""
        CREATE OR REPLACE TEMP VIEW exported AS
        SELECT file_id, 0 AS capture, end_s AS position, length_s, value, quantity_series.*
        FROM quantity_series JOIN quantity_samples USING (series_id)
        WHERE value IS NOT NULL AND length_s IS NOT NULL
    """)


def _of_collectors() -> list[str]:
    key = "file_id, capture, NULL::VARCHAR AS host, report, position, NULL::DOUBLE AS length_s"
    present = """disk_samples
        SEMI JOIN devices USING (file_id, capture, device)
        JOIN (SELECT file_id, capture, report, position, has_unit FROM timed_reports)
        USING (file_id, capture, report)"""
    left_out = """(
        SELECT devices.*, report, position, has_unit
        FROM devices JOIN streams USING (file_id, capture)
        JOIN (SELECT file_id, capture, report, position FROM timed_reports) USING (file_id, capture)
        WHERE rows < reports
    ) ANTI JOIN disk_samples USING (file_id, capture, report, device)"""
    in_bytes = {name: f"if(has_unit, {name}, NULL)" for name in ("read_kib_s", "write_kib_s")}
    never_waited = dict.fromkeys(WAITS, "0::DOUBLE")
    return [
        _checked(f"{key}, NULL::VARCHAR AS subject", "timed_reports", OF_HOSTS, {}),
        _checked(f"{key}, '' AS subject", "(FROM timed_reports WHERE has_totals)", RATES, in_bytes),
        _checked(f"{key}, device AS subject", present, _STORED_OF_DEVICES, in_bytes | _waits()),
        _checked(f"{key}, device AS subject", left_out, _IDLE_AT_0, in_bytes | never_waited),
    ]


def _export_rows(con: DuckDBPyConnection, quantities: Quantities) -> pa.Table:
    """The requests that an await is weighted by may come from another panel's file."""
    _define_exported(con, quantities)
    columns = [
        *(f"avg(value) FILTER (quantity = '{name}') AS {name}" for name in EXPORTED),
        *(f"avg(requests) FILTER (quantity = '{way}_await_ms') AS {way}_requests" for way in WAYS),
    ]
    return con.sql(f"""
        WITH points AS (
            SELECT * REPLACE (if(quantity IN {OF_HOSTS}, NULL, coalesce(subject, '')) AS subject),
                   coalesce(host, '') AS owner
            FROM exported WHERE quantity IN {EXPORTED}
        ), requests AS (
            SELECT folder, owner, subject, position, avg(value) AS requests,
                   replace(quantity, 's_s', '_await_ms') AS quantity
            FROM points WHERE quantity IN ('reads_s', 'writes_s') GROUP BY ALL
        )
        SELECT file_id, capture, host, subject, position, length_s, {", ".join(columns)}
        FROM points LEFT JOIN requests USING (folder, owner, subject, position, quantity)
        GROUP BY ALL
    """).to_arrow_table()


def _of_exports() -> list[str]:
    key = "file_id, capture, host, subject, position, length_s"
    return [
        _checked(key, "(FROM export_rows WHERE subject IS NULL)", OF_HOSTS, {}),
        _checked(
            key,
            "(FROM export_rows WHERE subject IS NOT NULL)",
            tuple(DISK_UNITS),
            _waits("{}_requests"),
        ),
    ]


def _waits(requests: str = "{}s_s") -> dict[str, str]:
    waits = {}
    for way in WAYS:
        weight = f"coalesce({requests.format(way)}, 1)"
        waits[f"{way}_waiting"] = f"coalesce({way}_await_ms * {weight}, 0)"
        waits[f"{way}_timed"] = f"if({way}_await_ms IS NULL, 0, {weight})"
    return waits


def _checked(key: str, rows: str, stored: Sequence[str], derived: Mapping[str, str]) -> str:
    """The rows' quantities, unless one of their stored values is impossible."""
    wrong = " OR ".join(f"{name} < 0 OR {name} > {_HIGHEST[name]}" for name in stored)
    terms = {name: name for name in stored if name not in _AWAITS} | dict(derived)
    values = ", ".join(f"if(glitch, NULL, {term}) AS {name}" for name, term in terms.items())
    return f"""SELECT {key}, glitch, {values}
               FROM (SELECT *, coalesce({wrong}, false) AS glitch FROM {rows})"""
