"""The runs' clocks in SQL: any samples put on them, and their means in each window.

A run's time is cut into cells, which are sysbench's intervals. A sample stands for the cells whose
middle it covers or, if it is shorter, for the cell that holds its own middle. Means over the window
and values by interval both follow from this, so they agree.
"""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.runs.resolve import Runs
from benchbook.samples.relation import EXPORTED, OF_DEVICES, OF_HOSTS
from benchbook.stats.intervals import BATCHES

WHOLE_WINDOW = -1
"""In a `batch` column, the row over all batches."""

# Joining on buckets of this many positions keeps one long file for many runs linear.
_BUCKET = 256
# A report that began before the load is diluted by idle time. It is left out if that time is most
# of it, or could move the window's mean by 1%. Stamps in whole seconds cannot show less than one.
_UNDER_LOAD = "length_s - t_s <= most_idle_s"
# Nor can they tell that a report ended this little after the load.
_MOST_LATE_S = 0.49
_MOST_IDLE_S = """if(placed_by <> 'wall clock' OR capture = 0, 'infinity'::DOUBLE,
    greatest(1, least(interval_s / 2, (window_end_s - window_start_s) / 100)))"""


def batch_of(t_s: str) -> str:
    return f"""least({BATCHES - 1}, greatest(0, ceil(
        ({t_s} - window_start_s) / (window_end_s - window_start_s) * {BATCHES} - 1e-9) - 1)
    )::INTEGER"""


def define_windows(con: DuckDBPyConnection, runs: Runs) -> None:
    """Defines `windows` and `run_intervals`."""
    facts = runs.facts[runs.facts.window_end_s > runs.facts.window_start_s]
    runs.register(con)
    frame = facts[["window_start_s", "window_end_s", "duration_s"]].assign(
        step_s=facts.report_interval_s.where(facts.window_intervals > 0),
        origin_s=facts.window_start_s.where(facts.origin == "period", 0),
    )
    con.register("windows", frame.reset_index())


def define_placements(
    con: DuckDBPyConnection, placements: pd.DataFrame, *, finest: bool = False
) -> None:
    """Defines `placements`, which `placed` joins on: a row per run, stream and bucket.

    A run without intervals has each collector's as its cells. With `finest`, cells are also divided
    for a collector that reports more often than sysbench.
    """
    parts = "greatest(1, round(step_s / interval_s))" if finest else "1"
    con.register("placement_rows", placements)
    con.execute(f"""
        CREATE OR REPLACE TEMP TABLE placements AS
        SELECT run_id::INTEGER AS run_id, collector::VARCHAR AS collector, host::VARCHAR AS host,
               file_id::INTEGER AS file_id, capture::INTEGER AS capture,
               scale, shift, interval_s, window_start_s, window_end_s, origin_s,
               coalesce(step_s / {parts}, interval_s) AS cell_s,
               floor((window_start_s - origin_s) / cell_s + 0.01) + 1 AS window_from,
               floor((window_end_s - origin_s) / cell_s + if(step_s IS NULL, 0.99, 0.01))
                   AS window_to,
               {_MOST_IDLE_S} AS most_idle_s,
               greatest(duration_s, window_end_s) AS last_s,
               unnest(range(floor(shift / scale / {_BUCKET})::BIGINT,
                            floor((last_s + 1 + shift) / scale / {_BUCKET})::BIGINT + 1)) AS bucket
        FROM placement_rows JOIN windows USING (run_id)
    """)


def cells_of(t_s: str, length_s: str, cell_s: str = "cell_s") -> str:
    """The columns `first_cell` and `last_cell` of a stretch of time. Needs `origin_s`."""
    return f"""
        ceil(({t_s} - origin_s - least({length_s}, {cell_s}) / 2) / {cell_s} - 1e-6) AS last_cell,
        least(last_cell, ceil(({t_s} - origin_s - {length_s}) / {cell_s} + 0.5 - 1e-6))
            AS first_cell
    """


def placed(rows: str) -> str:
    """A subquery: the rows that lie in a run, on that run's clock.

    They need `file_id`, `capture`, `host`, `position` and `length_s`, as `samples` has them. They
    gain `run_id`, `collector`, `t_s` (their end), their cells, `batch`, and `weight_s`: the time
    that they stand for in the window, or 0. An unnamed host is ''.

    An export's step can be minutes long, so its point is in the run that holds its middle.
    """
    own_half_s = "coalesce(rows.length_s, 0) / 2"
    return f"""(
        SELECT *, {cells_of("t_s", "length_s")},
               {batch_of("origin_s + ceil((first_cell + last_cell) / 2) * cell_s")} AS batch,
               greatest(0, least(last_cell, window_to) - greatest(first_cell, window_from) + 1)
                   * least(length_s, cell_s) AS weight_s
        FROM (
            SELECT rows.* REPLACE (coalesce(rows.host, place.host) AS host,
                                   coalesce(rows.length_s, interval_s) AS length_s),
                   run_id, collector, window_start_s, window_end_s, origin_s, cell_s,
                   window_from, window_to, last_s, most_idle_s,
                   position * scale - shift AS t_s, t_s - {own_half_s} AS at_s,
                   if(rows.length_s IS NULL, {_MOST_LATE_S}, 1e-6) AS late_s
            FROM {rows} AS rows JOIN placements AS place
              ON rows.file_id = place.file_id AND rows.capture = place.capture
             AND floor((position - {own_half_s}) / {_BUCKET})::BIGINT = bucket
        )
        WHERE at_s > 1e-6 AND at_s < last_s + late_s AND host IS NOT NULL AND {_UNDER_LOAD}
    )"""


def define_means(con: DuckDBPyConnection) -> None:
    """Defines `means`: by run, collector, host, subject and batch, with `glitches`, `covered_s`."""
    of_hosts = _means("subject IS NULL", OF_HOSTS, ("cpu_user_pct", "cpu_system_pct"))
    of_devices = _means("subject IS NOT NULL", OF_DEVICES, ("read_kib_s", "write_kib_s"))
    con.execute(
        f"CREATE OR REPLACE TEMP TABLE means AS ({of_hosts}) UNION ALL BY NAME ({of_devices})"
    )


def _means(which: str, names: Sequence[str], main: Sequence[str]) -> str:
    """The samples are summed once, by batch and weight; the whole window follows from the sums.

    An export's series may end at different times, so the main quantities tell what is covered.
    A filter on `weight_s` alone would be pushed down, where DuckDB works the weight out twice.
    """
    key = "run_id, collector, host, subject"
    sums = ", ".join(f"sum({name}) AS {name}, count({name}) AS {name}_count" for name in names)
    known_s = {name: f"nullif(sum({name}_count * weight_s), 0)" for name in names}
    means = ", ".join(f"sum({name} * weight_s) / {known_s[name]} AS {name}" for name in names)
    return f"""
        SELECT {key}, coalesce(batch, {WHOLE_WINDOW}) AS batch, {means},
               sum(if(glitch, samples, 0))::BIGINT AS glitches,
               coalesce(least({", ".join(known_s[name] for name in main)})
                            + sum(if(glitch, samples * weight_s, 0)),
                        sum(samples * weight_s)) AS covered_s
        FROM (
            SELECT {key}, batch, weight_s, glitch, count(*) AS samples, {sums}
            FROM {placed(f"(FROM samples WHERE {which})")} GROUP BY ALL
        )
        WHERE samples * weight_s > 0 GROUP BY {key}, ROLLUP (batch)
    """


class Conflict(NamedTuple):
    """A quantity that several exported series give with other values."""

    run_id: int
    collector: str
    host: str
    subject: str
    quantity: str


def conflicts(con: DuckDBPyConnection) -> list[Conflict]:
    points = f"(FROM exported WHERE quantity IN {EXPORTED})"
    rows = con.execute(
        f"""WITH series AS (
                SELECT run_id, collector, host, coalesce(subject, '') AS subject, quantity,
                       sum(weight_s) AS covered_s, sum(value * weight_s) / covered_s AS value,
                       any_value(window_end_s - window_start_s) AS window_s
                FROM {placed(points)} WHERE weight_s > 0
                GROUP BY run_id, collector, host, subject, quantity, series_id
            )
            SELECT run_id, collector, host, subject, quantity FROM series GROUP BY ALL
            HAVING sum(covered_s) > 1.2 * max(window_s) AND min(value) < 0.9 * max(value)
            ORDER BY ALL"""
    ).fetchall()
    return [Conflict(*row) for row in rows]
