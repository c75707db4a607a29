"""What each collector measured in each run's window: means per host and per device."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.samples.exports import HOST_QUANTITIES, register_quantities
from benchbook.samples.observations import BATCH_SQL, WHOLE_WINDOW, Observations

RATES = ("read_kib_s", "write_kib_s", "reads_s", "writes_s")
HOST_KEY = ["run_id", "collector", "host"]

# Counter glitches print values like 9223372036854775808.00; these bounds are far above any device.
_POSSIBLE_RATES = " AND ".join(f"coalesce({name}, 0) BETWEEN 0 AND 1e9" for name in RATES)
POSSIBLE_DISK = f"""{_POSSIBLE_RATES} AND coalesce(util_pct, 0) BETWEEN 0 AND 150
    AND coalesce(queue, 0) BETWEEN 0 AND 1e6
    AND greatest(coalesce(read_await_ms, 0), coalesce(write_await_ms, 0)) < 3.6e6"""
POSSIBLE_HOST = " AND ".join(
    f"coalesce({name}, 0) BETWEEN 0 AND {105 if name.endswith('_pct') else 1e9}"
    for name in (*RATES, *HOST_QUANTITIES)
)
# Joining on stretches of this many positions keeps one long file for many runs linear.
_BUCKET = 256
# A report that began before the load is diluted by idle time. It is left out if that time is most
# of it, or could move the window's mean by 1%. Stamps in whole seconds cannot show less than one.
_UNDER_LOAD = """NOT by_clock OR interval_s - t_s <= 1
    OR interval_s - t_s <= least(interval_s / 2, (window_end_s - window_start_s) / 100)"""


@dataclass(frozen=True)
class Readings:
    """Both frames have HOST_KEY, `batch` and `impossible`. An unnamed host or device is ''."""

    hosts: pd.DataFrame
    """With `covered_s`, the time that the samples stand for, and an export's `cpu_covered_s`."""
    devices: pd.DataFrame
    """With an export's `covered_s`: each of its series may end at another time."""
    conflicts: pd.DataFrame
    """Exported series that claim the same quantity with other values, and are left out."""


def take_readings(observed: Observations) -> Readings:
    with observed.connect() as con:
        register_placed(con, observed)
        con.execute(f"""
            CREATE TEMP VIEW window_reports AS
            SELECT *, {BATCH_SQL} AS batch FROM placed_reports
            WHERE t_s > window_start_s AND t_s <= window_end_s AND ({_UNDER_LOAD})
        """)
        hosts = _host_means(con)
        devices = _device_means(con)
        exported, conflicts = _export_means(con)
    on_host = exported.quantity.isin([*HOST_QUANTITIES, "cpus"])
    of_host, of_device = [*HOST_KEY, "batch"], [*HOST_KEY, "device", "batch"]
    exported_hosts = exported.groupby(of_host)[["covered_s"]].max()
    exported_hosts = exported_hosts.join(_wide(exported[on_host], of_host)).assign(
        cpu_covered_s=_covered(exported, of_host, "cpu_user_pct", "cpu_system_pct")
    )
    exported_devices = _wide(exported[~on_host], of_device).assign(
        covered_s=_covered(exported, of_device, "write_kib_s", "read_kib_s")
    )
    return Readings(
        _stacked(hosts, exported_hosts.reset_index(), "cpus", "cpu_covered_s"),
        _stacked(devices, exported_devices.reset_index(), "covered_s"),
        conflicts,
    )


def register_placed(
    con: DuckDBPyConnection, observed: Observations, whole_runs: Sequence[int] | None = None
) -> None:
    """Creates the views `placed_reports` and `placed_points`: samples with their run and t_s.

    They hold at least the windows of all runs, or else the whole of the runs given.
    """
    placements = observed.alignment.placements.join(observed.runs.facts.duration_s, on="run_id")
    first, last = "window_start_s", "window_end_s"
    if whole_runs is not None:
        placements = placements[placements.run_id.isin(whole_runs)]
        first, last = "0", "duration_s"
    con.register("placements", placements)
    register_quantities(con, observed.quantities)
    con.execute(f"""
        CREATE TEMP TABLE stretches AS
        SELECT run_id, collector, coalesce(host, '') AS host, file_id, capture, stamped, scale,
               shift, interval_s, placed_by = 'wall clock' AS by_clock,
               window_start_s, window_end_s,
               unnest(range(floor(({first} + shift) / scale / {_BUCKET})::BIGINT,
                            floor(({last} + shift + interval_s) / scale / {_BUCKET})::BIGINT + 1)
               ) AS bucket
        FROM placements JOIN windows USING (run_id)
    """)
    reports = observed.alignment.clocks.register(con)
    joins = [
        f"""SELECT stretches.* EXCLUDE (file_id, capture), reports.*,
                   round({position} * scale - shift, 6) AS t_s
            FROM {reports} AS reports JOIN stretches
              ON reports.file_id = stretches.file_id AND reports.capture = stretches.capture
             AND floor({position} / {_BUCKET})::BIGINT = bucket
            WHERE stamped = {stamped} AND NOT since_boot AND report > 0"""
        for stamped, position in ((True, "epoch(clock)"), (False, "report"))
    ]
    con.execute(f"CREATE TEMP VIEW placed_reports AS {' UNION ALL '.join(joins)}")
    # An export's steps can be minutes long, so a point counts where its middle lies.
    con.execute(f"""
        CREATE TEMP VIEW placed_points AS
        SELECT run_id, collector, window_start_s, window_end_s, series_id, quantity, folder,
               coalesce(points.host, '') AS host, coalesce(subject, '') AS device,
               end_s, length_s, value, end_s - length_s / 2 - shift AS t_s
        FROM resource_samples AS points JOIN stretches
          ON points.file_id = stretches.file_id
         AND floor((end_s - length_s / 2) / {_BUCKET})::BIGINT = bucket
    """)


def _host_means(con: DuckDBPyConnection) -> pd.DataFrame:
    """The samples are summed once, by batch; the whole window follows from those sums."""
    names = (*RATES, *HOST_QUANTITIES)
    sums = ", ".join(f"sum({name}) AS {name}, count({name}) AS {name}_count" for name in names)
    means = ", ".join(
        f"sum({name}) FILTER (ok) / sum({name}_count) FILTER (ok) AS {name}" for name in names
    )
    con.execute(f"""
        CREATE TEMP TABLE host_means AS
        WITH sums AS (
            SELECT run_id, collector, host, batch, {POSSIBLE_HOST} AS ok, {sums},
                   count(*) AS samples, sum(interval_s) AS covered_s
            FROM window_reports GROUP BY ALL
        )
        SELECT run_id, collector, host, coalesce(batch, {WHOLE_WINDOW}) AS batch, {means},
               sum(samples) AS reports, sum(covered_s) AS covered_s,
               sum(if(ok, 0, samples)) AS impossible
        FROM sums GROUP BY run_id, collector, host, ROLLUP (batch)
    """)
    return con.execute("FROM host_means").df()


def _device_means(con: DuckDBPyConnection) -> pd.DataFrame:
    """Sums are divided by all reports, since iostat -z leaves out an idle device's rows."""
    plain = (*RATES, "total_kib_s", "queue", "util_pct")
    terms = {name: name for name in plain}
    means = [f"totals.{name} / nullif(reports - totals.impossible, 0) AS {name}" for name in plain]
    for way in ("read", "write"):
        terms[f"{way}_waiting"] = f"{way}_await_ms * {way}s_s"
        terms[f"{way}_timed"] = f"if({way}_await_ms IS NULL, NULL, {way}s_s)"
        means.append(f"{way}_waiting / nullif({way}_timed, 0) AS {way}_await_ms")
    return con.execute(f"""
        WITH sums AS (
            SELECT run_id, collector, host, device, batch, {POSSIBLE_DISK} AS ok,
                   count(*) AS samples,
                   {", ".join(f"sum({term}) AS {name}" for name, term in terms.items())}
            FROM disk_samples
            JOIN (SELECT run_id, collector, host, batch, file_id, capture, report
                  FROM window_reports WHERE collector IN ('iostat', 'dstat'))
            USING (file_id, capture, report) GROUP BY ALL
        ), totals AS (
            SELECT run_id, collector, host, device, coalesce(batch, {WHOLE_WINDOW}) AS batch,
                   sum(if(ok, 0, samples)) AS impossible,
                   {", ".join(f"sum({name}) FILTER (ok) AS {name}" for name in terms)}
            FROM sums GROUP BY run_id, collector, host, device, ROLLUP (batch)
        )
        SELECT run_id, collector, host, device, batch, {", ".join(means)}, totals.impossible
        FROM totals JOIN host_means USING (run_id, collector, host, batch)
    """).df()


def _export_means(con: DuckDBPyConnection) -> tuple[pd.DataFrame, pd.DataFrame]:
    frame = con.execute(f"""
        WITH points AS (
            SELECT *, {BATCH_SQL} AS batch FROM placed_points
            WHERE t_s > window_start_s AND t_s <= window_end_s
        ), named AS (
            SELECT run_id, count(DISTINCT host) AS hosts, min(host) AS only_host
            FROM points WHERE host <> '' GROUP BY run_id
        ), requests AS (
            SELECT run_id, folder, host, device, end_s, avg(value) AS requests,
                   replace(quantity, 's_s', '_await_ms') AS quantity
            FROM points WHERE quantity IN ('reads_s', 'writes_s') GROUP BY ALL
        ), weighted AS (
            SELECT points.* REPLACE (if(host = '', coalesce(only_host, ''), host) AS host),
                   length_s * coalesce(requests, 1) AS weight
            FROM points LEFT JOIN named USING (run_id)
            LEFT JOIN requests USING (run_id, folder, host, device, end_s, quantity)
            WHERE host <> '' OR coalesce(hosts, 0) <= 1
        ), by_series AS (
            SELECT run_id, collector, host, device, quantity,
                   coalesce(batch, {WHOLE_WINDOW}) AS batch,
                   sum(value * weight) AS total, sum(weight) AS weight, sum(length_s) AS covered_s,
                   any_value(window_end_s - window_start_s) AS window_s
            FROM weighted
            GROUP BY run_id, collector, host, device, quantity, series_id, ROLLUP (batch)
        )
        SELECT run_id, collector, host, device, quantity, batch,
               sum(total) / nullif(sum(weight), 0) AS value, sum(covered_s) AS covered_s,
               count(*) > 1 AND sum(covered_s) > 1.2 * max(window_s)
                   AND min(total / weight) < 0.9 * max(total / weight) AS conflicting
        FROM by_series WHERE weight > 0 GROUP BY ALL
    """).df()
    frame = frame.astype({"conflicting": bool})
    key = [*HOST_KEY, "device", "quantity"]
    conflicting = frame.groupby(key).conflicting.transform("any").astype(bool)
    return frame[~conflicting], frame.loc[frame.conflicting, key]


def _wide(long: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    return long.groupby([*key, "quantity"]).value.mean().unstack("quantity")


def _covered(long: pd.DataFrame, key: list[str], *quantities: str) -> pd.Series:
    return long[long.quantity.isin(quantities)].groupby(key).covered_s.min()


def _stacked(collected: pd.DataFrame, exported: pd.DataFrame, *more: str) -> pd.DataFrame:
    frame = pd.concat([collected, exported], ignore_index=True)
    frame = frame.reindex(columns=[*collected.columns, *more])
    keys = {"run_id": "int64", "batch": "int64", "collector": "str", "host": "str", "device": "str"}
    return frame.astype({name: keys.get(name, "float64") for name in frame.columns})
