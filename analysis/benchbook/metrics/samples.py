"""Runs second by second: sysbench's intervals and the collectors' samples, on one clock."""

from collections.abc import Sequence

import pandas as pd

from benchbook.metrics.readings import POSSIBLE_DISK, POSSIBLE_HOST, register_placed
from benchbook.metrics.resources import CPU_SHARES, Resources
from benchbook.samples.observations import Observations

_IO = {"read_kib_s": "sum", "write_kib_s": "sum", "queue": "sum", "util_pct": "max"}


def interval_samples(observed: Observations, run_ids: Sequence[int]) -> pd.DataFrame:
    with observed.connect() as con:
        con.register("wanted", pd.DataFrame({"run_id": run_ids}, dtype="int64"))
        return con.execute("""
            SELECT run_id, t_s, length_s,
                   coalesce(t_s > window_start_s AND t_s <= window_end_s, false) AS in_window,
                   tps, qps, latency_percentile_ms, errors_s, queue_length, line AS log_line
            FROM run_intervals JOIN wanted USING (run_id) LEFT JOIN windows USING (run_id)
            ORDER BY run_id, t_s
        """).df()


def resource_samples(
    observed: Observations, resources: Resources, run_ids: Sequence[int]
) -> pd.DataFrame:
    """By run, host and t_s, from the sources and devices that the tables use.

    Disk and CPU may come from two collectors, whose rows then alternate.
    """
    disks = ", ".join(f"{how}({name}) AS {name}" for name, how in _IO.items())
    shares = ", ".join(CPU_SHARES)
    exported = ", ".join(
        f"{_IO.get(name, 'avg')}(value) FILTER (quantity = '{name}') AS {name}"
        for name in (*_IO, *CPU_SHARES)
    )
    with observed.connect() as con:
        register_placed(con, observed, run_ids)
        con.register(
            "chosen", resources.hosts[["io_source", "cpu_source"]].astype("str").reset_index()
        )
        con.register("counted", resources.devices[["run_id", "collector", "host", "device"]])
        con.register("durations", observed.runs.facts.duration_s.reset_index())
        return con.execute(f"""
            WITH reported AS (
                FROM placed_reports JOIN chosen USING (run_id, host) WHERE {POSSIBLE_HOST}
            ), devices AS (
                FROM reported SEMI JOIN counted USING (run_id, collector, host)
            ), points AS (
                SELECT run_id, host, collector, device, quantity, t_s + length_s / 2 AS t_s,
                       avg(value) AS value
                FROM (SELECT placed_points.* REPLACE (chosen.host AS host), io_source, cpu_source
                      FROM placed_points JOIN chosen
                        ON placed_points.run_id = chosen.run_id
                       AND placed_points.host IN ('', chosen.host))
                WHERE if(quantity LIKE 'cpu%', cpu_source, io_source) = 'pmm' GROUP BY ALL
            ), parts AS (
                SELECT run_id, host, t_s, {disks}
                FROM (SELECT run_id, collector, host, t_s, file_id, capture, report FROM devices
                      WHERE collector = io_source)
                JOIN counted USING (run_id, collector, host)
                JOIN (FROM disk_samples WHERE {POSSIBLE_DISK})
                     USING (file_id, capture, report, device)
                GROUP BY ALL
                UNION ALL BY NAME
                SELECT run_id, host, t_s, read_kib_s, write_kib_s
                FROM reported ANTI JOIN counted USING (run_id, collector, host)
                WHERE collector = io_source
                UNION ALL BY NAME
                SELECT run_id, host, t_s, {shares} FROM reported WHERE collector = cpu_source
                UNION ALL BY NAME
                SELECT run_id, host, t_s, {exported}
                FROM points LEFT JOIN (SELECT *, true AS counts FROM counted)
                     USING (run_id, collector, host, device)
                WHERE counts OR quantity LIKE 'cpu%' GROUP BY ALL
            )
            SELECT run_id, nullif(host, '') AS host, t_s, max(read_kib_s) AS read_kib_s,
                   max(write_kib_s) AS write_kib_s, max(util_pct) AS disk_util_pct,
                   max(queue) AS disk_queue, max(COLUMNS('^cpu_.*_pct$'))
            FROM parts JOIN durations USING (run_id) WHERE t_s > 0 AND t_s <= duration_s + 0.5
            GROUP BY ALL ORDER BY run_id, host, t_s
        """).df()
