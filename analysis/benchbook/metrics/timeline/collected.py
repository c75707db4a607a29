"""The collectors' main series, from the relation `samples`: disk traffic, utilisation and CPU."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.metrics.timeline.wording import COUNTED, WALL_CLOCKS
from benchbook.runs.intervals import arrays_by_key
from benchbook.samples.captures import Capture
from benchbook.samples.disks import Load, choose_disks, named_devices
from benchbook.samples.observations import Observations
from benchbook.samples.quantities import UNITS
from benchbook.stats.trace import Trace

_SHOWN = (
    *("read_kib_s", "write_kib_s", "total_kib_s", "util_pct"),
    *("cpu_user_pct", "cpu_system_pct", "cpu_iowait_pct"),
)


def collected_series(observed: Observations, con: DuckDBPyConnection) -> Iterator[dict[str, Any]]:
    """Of the host and its main devices, which are chosen as for the tables. Needs `samples`."""
    stated_s = observed.manifest.collector_interval
    captures = [each.every(stated_s) for each in observed.alignment.captures]
    means = _means(con)
    placed: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
    for row in observed.alignment.placements.itertuples():
        placed[row.file_id, row.capture].append(row)
    in_file = Counter(capture.file_id for capture in captures)
    for capture in captures:
        key = (capture.file_id, capture.capture)
        placements, own = placed.get(key, []), means[key]
        host = next(filter(None, (each.host for each in placements)), capture.host)
        loads = {name: _load(each) for name, each in own.items() if name is not None}
        disks = choose_disks(loads, [n for n in named_devices(observed.manifest) if n in loads])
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
        for device in (*sorted(disks.main, key=lambda name: -loads[name].traffic), None):
            for name in _SHOWN:
                if name in own.get(device, ()):
                    yield shared | {
                        "series": " ".join(filter(None, (name, host, device, f"({origin})"))),
                        "quantity": name,
                        "unit": UNITS.get(name, "KiB/s"),
                        "subject": device or None,
                    }


def collected_traces(con: DuckDBPyConnection, wanted: pd.DataFrame) -> dict[int, Trace]:
    """For rows like those of `collected_series`, by their index. Needs `samples`."""
    of_host = wanted.quantity.str.startswith("cpu")
    wanted = wanted.assign(subject=wanted.subject.fillna("").mask(of_host))
    key = ["file_id", "part", "subject"]
    wanted = wanted.assign(track=wanted.groupby(key, dropna=False).ngroup())
    con.register("tracks", wanted.drop_duplicates("track")[["track", *key]])
    arrays = arrays_by_key(
        con,
        f"""SELECT track, position, {", ".join(_SHOWN)} FROM samples JOIN tracks
            ON samples.file_id = tracks.file_id AND capture = part
           AND samples.subject IS NOT DISTINCT FROM tracks.subject::VARCHAR""",
    )
    traces = {}
    row: Any
    for row in wanted.itertuples():
        positions, *columns = arrays.get(row.track, [np.empty(0)] * (len(_SHOWN) + 1))
        traces[row.Index] = Trace(
            positions * row.scale + row.offset_s,
            np.full(len(positions), row.step_s),
            columns[_SHOWN.index(row.quantity)],
        )
    return traces


def _means(con: DuckDBPyConnection) -> dict[tuple[int, int], dict[str | None, dict[str, float]]]:
    """By capture and subject: the mean of each quantity that it has."""
    rows = con.execute(f"""
        SELECT file_id, capture, subject, {", ".join(f"avg({name})" for name in _SHOWN)}
        FROM samples WHERE capture > 0 GROUP BY ALL
    """).fetchall()
    found: dict[tuple[int, int], dict[str | None, dict[str, float]]] = defaultdict(dict)
    for file_id, capture, subject, *values in rows:
        named = zip(_SHOWN, values, strict=True)
        found[file_id, capture][subject] = {name: each for name, each in named if each is not None}
    return found


def _load(means: dict[str, float]) -> Load:
    return Load(**{name: each for name, each in means.items() if name.endswith("kib_s")})


def _timing(observed: Observations, capture: Capture, placements: list[Any]) -> dict[str, Any]:
    """A sample lies at `position * scale + offset_s` on the best clock that is known."""
    step_s = capture.interval_s or observed.manifest.collector_interval
    start, scale = capture.start, None
    if start and start.kind in WALL_CLOCKS and step_s:
        clock, offset_s = start.kind, start.seconds
    elif placements:
        first = min(placements, key=lambda each: each.shift)
        step_s, scale = first.interval_s, first.scale
        began = observed.alignment.starts.get(first.run_id)
        clock, zero_s = began[::-1] if began and began.kind in WALL_CLOCKS else ("relative", 0.0)
        offset_s = zero_s - first.shift
    else:
        clock, offset_s = "relative" if step_s else COUNTED, 0.0
    step_s = step_s or 1.0
    scale = scale or (1.0 if capture.stamped else step_s)
    return {
        "clock": clock,
        "scale": scale,
        "offset_s": offset_s,
        "step_s": step_s,
        "start_s": offset_s,
        "end_s": offset_s + scale * (capture.span_s or capture.reports or math.nan),
    }
