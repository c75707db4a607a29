"""The collectors' main series: disk traffic, utilisation and CPU."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.metrics.devices import NO_DISK, NOTICEABLE_SHARE, layer_of
from benchbook.metrics.readings import POSSIBLE_DISK, POSSIBLE_HOST
from benchbook.metrics.timeline.wording import COUNTED, WALL_CLOCKS
from benchbook.runs.intervals import arrays_by_key
from benchbook.samples.captures import Capture, read_captures
from benchbook.samples.clock_changes import Clocks
from benchbook.samples.observations import Observations
from benchbook.samples.quantities import UNITS
from benchbook.stats.trace import Trace

_OF_DISK = ("read_kib_s", "write_kib_s", "total_kib_s", "util_pct")
_OF_HOST = ("read_kib_s", "write_kib_s", "cpu_user_pct", "cpu_system_pct", "cpu_iowait_pct")


def busiest_devices(traffic: dict[str, float], wanted: list[str]) -> list[str]:
    """Those named under `device`, or else the busy ones of one layer, the busiest first."""
    if named := [name for name in traffic if name in wanted or f"/dev/{name}" in wanted]:
        return named
    disks = {name: amount for name, amount in traffic.items() if layer_of(name) != NO_DISK}
    least = NOTICEABLE_SHARE * max(disks.values(), default=0)
    busy = sorted((name for name in disks if disks[name] >= least), key=lambda n: (-disks[n], n))
    layer = min(map(layer_of, busy), default=None)
    return [name for name in busy if layer_of(name) == layer][: None if least else 1]


def collected_series(observed: Observations, con: DuckDBPyConnection) -> Iterator[dict[str, Any]]:
    stated_s = observed.manifest.collector_interval
    captures = [each.every(stated_s) for each in read_captures(con, observed.alignment.clocks)]
    of_host, of_disks = _counts(con, "reports", _OF_HOST), _counts(con, "disk_samples", _OF_DISK)
    placed = defaultdict(list)
    for row in observed.alignment.placements.itertuples():
        placed[row.file_id, row.capture].append(row)
    in_file = Counter(capture.file_id for capture in captures)
    for capture in captures:
        key = (capture.file_id, capture.capture)
        placements = placed.get(key, [])
        hosts = [capture.host, *(each.host for each in placements)]
        host = next((each for each in reversed(hosts) if isinstance(each, str)), None)
        disks = of_disks.get(key, {})
        traffic = {device: amount for device, (amount, _) in disks.items()}
        busiest = busiest_devices(traffic, observed.manifest.device)
        columns: dict[str | None, list[str]] = {name: disks[name][1] for name in busiest}
        columns[None] = [
            name
            for name in of_host.get(key, {None: (0, [])})[None][1]
            if name.startswith("cpu") or not disks
        ]
        origin = capture.path + (f" #{capture.capture}" if in_file[capture.file_id] > 1 else "")
        shared = _timing(observed, capture, placements) | {
            "source": capture.collector,
            "host": host,
            "path": capture.path,
            "file_id": capture.file_id,
            "part": capture.capture,
            "samples": capture.reports,
            "run_id": placements[0].run_id if len(placements) == 1 else None,
        }
        for device, names in columns.items():
            for name in names:
                yield shared | {
                    "series": " ".join(filter(None, (name, host, device, f"({origin})"))),
                    "quantity": name,
                    "unit": UNITS.get(name, "KiB/s"),
                    "subject": device,
                }


def collected_traces(
    con: DuckDBPyConnection, wanted: pd.DataFrame, clocks: Clocks
) -> dict[int, Trace]:
    """For rows of `collected_series`, by their index."""
    key = ["file_id", "part", "subject"]
    wanted = wanted.assign(track=wanted.groupby(key, dropna=False).ngroup())
    tracks = wanted.drop_duplicates("track")[["track", *key, "stamped"]]
    con.register("tracks", tracks.rename(columns={"part": "capture", "subject": "device"}))
    position = "if(stamped, epoch(clock), report)"
    reported = f"""(
        SELECT track, device::VARCHAR AS device, stamped, reports.*
        FROM {clocks.register(con)} AS reports JOIN tracks USING (file_id, capture)
        WHERE report > 0 AND NOT since_boot AND {position} IS NOT NULL)"""
    of_host = ", ".join(f"if({POSSIBLE_HOST}, {name}, NULL)" for name in _OF_HOST)
    # A device that a report leaves out (iostat -z) was idle.
    of_disk = ", ".join(f"if(ok IS NULL, 0, if(ok, {name}, NULL))" for name in _OF_DISK)
    on_hosts = arrays_by_key(
        con,
        f"""SELECT track, {position} AS at, {of_host}
            FROM {reported} WHERE device IS NULL""",
    )
    on_disks = arrays_by_key(
        con,
        f"""SELECT track, {position} AS at, {of_disk}
            FROM (SELECT track, device, stamped, file_id, capture, report, clock
                  FROM {reported} WHERE device IS NOT NULL)
            LEFT JOIN (SELECT *, {POSSIBLE_DISK} AS ok FROM disk_samples)
                 USING (file_id, capture, report, device)""",
    )
    traces = {}
    row: Any
    for row in wanted.itertuples():
        arrays, names = (on_hosts, _OF_HOST) if pd.isna(row.subject) else (on_disks, _OF_DISK)
        positions, *columns = arrays.get(row.track, [np.empty(0)] * (len(names) + 1))
        traces[row.Index] = Trace(
            positions * row.scale + row.offset_s,
            np.full(len(positions), row.step_s),
            columns[names.index(row.quantity)],
        )
    return traces


def _counts(
    con: DuckDBPyConnection, table: str, names: tuple[str, ...]
) -> dict[tuple[int, int], dict[Any, tuple[float, list[str]]]]:
    """By capture and device: its traffic, and the columns that it has values in."""
    device = "device" if table == "disk_samples" else "NULL"
    traffic = " + ".join(f"coalesce({name}, 0)" for name in names if name.endswith("kib_s"))
    rows = con.execute(f"""
        SELECT file_id, capture, {device}, coalesce(sum({traffic}) FILTER ({traffic} < 1e9), 0),
               {", ".join(f"count({name})" for name in names)}
        FROM {table} WHERE report > 0 GROUP BY 1, 2, 3
    """).fetchall()
    found: dict[tuple[int, int], dict[Any, tuple[float, list[str]]]] = defaultdict(dict)
    for file_id, capture, name, amount, *counts in rows:
        present = [column for column, count in zip(names, counts, strict=True) if count]
        found[file_id, capture][name] = (amount, present)
    return found


def _timing(observed: Observations, capture: Capture, placements: list[Any]) -> dict[str, Any]:
    """A sample lies at `position * scale + offset_s` on the best clock that is known."""
    stamped = capture.span_s is not None
    step_s = capture.interval_s or observed.manifest.collector_interval
    start = capture.start
    if start and start.kind in WALL_CLOCKS and step_s:
        clock, offset_s = start.kind, 0.0 if stamped else start.seconds
    elif placements:
        first = min(placements, key=lambda each: each.shift)
        step_s = first.interval_s
        began = observed.alignment.starts.get(first.run_id)
        clock, zero_s = began[::-1] if began and began.kind in WALL_CLOCKS else ("relative", 0.0)
        offset_s = zero_s - first.shift
    else:
        clock = "relative" if step_s else COUNTED
        offset_s = -start.seconds if start and stamped else 0.0
    step_s = step_s or 1.0
    start_s = offset_s + (start.seconds if start and stamped else 0.0)
    return {
        "clock": clock,
        "stamped": stamped,
        "scale": 1.0 if stamped else step_s,
        "offset_s": offset_s,
        "step_s": step_s,
        "start_s": start_s,
        "end_s": start_s + (capture.span_s or capture.reports * step_s or math.nan),
    }
