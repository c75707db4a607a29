"""Every time series of a study in one frame: of exports, of collectors and of sysbench."""

import math
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from benchbook.metrics.timeline.collected import collected_series, collected_traces
from benchbook.metrics.timeline.wording import COUNTED, WALL_CLOCKS, moment
from benchbook.runs.intervals import arrays_by_key
from benchbook.samples import exports
from benchbook.samples.disks import ALL_DEVICES
from benchbook.samples.observations import Observations
from benchbook.samples.periods import find_series, first_stamps, matching_series
from benchbook.stats.trace import Trace

SYSBENCH = "sysbench"
EXPORT = "export"
PERCENTILE = "latency_percentile_ms"
_TYPES = {
    **dict.fromkeys(("series", "quantity", "unit", "host", "subject", "source"), "str"),
    **dict.fromkeys(("path", "clock"), "str"),
    **dict.fromkeys(("run_id", "file_id", "part", "samples"), "Int64"),
    **dict.fromkeys(("start_s", "end_s", "step_s", "scale", "offset_s"), "float64"),
}


class AllSeries:
    """Samples are read when first asked for, so that a large study costs only what is used."""

    def __init__(self, observed: Observations) -> None:
        self.observed = observed
        self.manifest = observed.manifest
        self._traces: dict[int, Trace] = {}

    @cached_property
    def frame(self) -> pd.DataFrame:
        """By series_id. `start_s` and `end_s` are on the series' own `clock`.

        `run_id` is set where the series serves one run alone. `part` is its capture, or its number
        among the exported quantities.
        """
        alignment = self.observed.alignment
        with self.observed.sampled(()) as con:
            rows = [
                *self._of_runs(con, alignment.starts),
                *self._exported(con),
                *collected_series(self.observed, con),
            ]
        frame = pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
        repeat = frame.groupby("series").cumcount()
        frame["series"] = frame.series.mask(
            repeat > 0, frame.series + " #" + (repeat + 1).astype("str")
        )
        return frame.assign(span_s=(frame.end_s - frame.start_s).round(6)).rename_axis("series_id")

    @cached_property
    def rows(self) -> list[Any]:
        """The frame as named tuples, whose `Index` is the series_id."""
        return list(self.frame.itertuples())

    @property
    def has_exports(self) -> bool:
        return len(self.observed.quantities.series) > 0

    def all_belong_to_runs(self) -> bool:
        """Whether every series is one run's own. This is far quicker to tell than to list them."""
        placed = self.observed.alignment.placements
        if self.has_exports or placed.duplicated(["file_id", "capture"]).any():
            return False
        return len(self.observed.alignment.captures) == len(placed)

    def table(self) -> pd.DataFrame:
        timed = self.frame.clock != COUNTED
        return self.frame.assign(
            began=pd.Series([moment(row.start_s, row.clock) for row in self.rows], dtype="str"),
            ended=pd.Series([moment(row.end_s, row.clock) for row in self.rows], dtype="str"),
            span_s=self.frame.span_s.where(timed),
            step_s=self.frame.step_s.where(timed),
        )

    def find(self, wanted: str, key: str) -> Any:
        return find_series(self._named, wanted, key)["row"]

    def matching(self, wanted: Iterable[str], key: str) -> list[Any]:
        found = (each["row"] for text in wanted for each in matching_series(self._named, text, key))
        return list({row.Index: row for row in found}.values())

    @cached_property
    def _named(self) -> list[dict[str, Any]]:
        return [{"name": row.series, "quantity": row.quantity, "row": row} for row in self.rows]

    def trace(self, series_id: int) -> Trace:
        return self.traces([series_id])[series_id]

    def traces(self, series_ids: Iterable[int]) -> dict[int, Trace]:
        series_ids = list(series_ids)
        if unread := [each for each in series_ids if each not in self._traces]:
            self._read(self.frame.loc[unread])
        return {each: self._traces[each] for each in series_ids}

    def of_all_devices(self, row: Any) -> dict[str, Trace]:
        """A disk quantity of a collector by device, also those too quiet to be listed."""
        with self.observed.sampled(()) as con:
            devices = con.execute(
                "SELECT device FROM devices WHERE file_id = ? AND capture = ?",
                [int(row.file_id), int(row.part)],
            ).fetchall()
            names = [name for (name,) in devices] or [ALL_DEVICES]
            wanted = self.frame.loc[[row.Index] * len(names)].reset_index(drop=True)
            traces = collected_traces(con, wanted.assign(subject=names))
        return dict(zip(names, traces.values(), strict=True))

    def samples(self, series_ids: Iterable[int]) -> pd.DataFrame:
        """The series one after another, with the wall clock where it is known."""
        traces = self.traces(series_ids)
        about = self.frame.loc[list(traces)]
        counts = [trace.size for trace in traces.values()]
        end_s, length_s, value = (
            np.concatenate([np.empty(0), *(trace[n] for trace in traces.values())])
            for n in range(3)
        )
        is_wall = np.repeat(about.clock.isin(WALL_CLOCKS).to_numpy(), counts)
        zeros = [self.origin_s(self.rows[each]) for each in traces]
        micros = np.where(is_wall, end_s * 1e6, 0).round().astype("int64").view("datetime64[us]")
        return pd.DataFrame(
            {
                **{
                    name: about[name].astype("category").array.repeat(counts)
                    for name in ("series", "unit", "clock")
                },
                "time": pd.Series(micros).where(is_wall),
                "t_s": (end_s - np.repeat(zeros, counts)).round(6),
                "length_s": length_s,
                "value": value,
            }
        )

    def origin_s(self, row: Any) -> float:
        """Where its elapsed time is 0: at the start of its run, or else of a wall-clock series."""
        zero_s = None if pd.isna(row.run_id) else self.run_starts(row).get(row.run_id)
        if zero_s is None:
            return float(row.start_s) if row.clock in WALL_CLOCKS else 0.0
        return zero_s

    def run_starts(self, row: Any) -> dict[int, float]:
        """When each sysbench run that overlaps a series began, on the series' clock."""
        if row.source == SYSBENCH:
            return {row.run_id: row.offset_s}
        placed = self._placed.get(
            _recording(row.source, row.path, row.file_id, row.part, row.clock)
        )
        return {run_id: shift + row.offset_s for run_id, shift in (placed or {}).items()}

    @cached_property
    def logged(self) -> pd.DataFrame:
        """The runs that sysbench made."""
        facts = self.observed.runs.facts
        return facts[(facts.origin == "log") & (facts.status != "failed")]

    @cached_property
    def _placed(self) -> dict[tuple[Any, ...], dict[int, float]]:
        """Each capture's or export's shift against each run."""
        placements = self.observed.alignment.with_all_exports
        with self.observed.connect() as con:
            clocks = dict(
                con.execute("SELECT file_id, min(clock_kind) FROM series GROUP BY 1").fetchall()
            )
        shifts: dict[tuple[Any, ...], dict[int, float]] = defaultdict(dict)
        row: Any
        for row in placements[placements.run_id.isin(self.logged.index)].itertuples():
            source = EXPORT if row.collector == exports.EXPORT else row.collector
            key = _recording(
                source, row.path, row.file_id, row.capture, clocks.get(row.file_id, "")
            )
            shifts[key][row.run_id] = row.shift
        return shifts

    def _of_runs(self, con: DuckDBPyConnection, starts: dict[int, Any]) -> Iterator[dict[str, Any]]:
        extents = con.execute(f"""
            SELECT run_id, count(tps), count({PERCENTILE}), min(t_s - length_s), max(t_s),
                   avg(length_s)
            FROM run_intervals GROUP BY run_id
        """).fetchall()
        by_run = {run_id: rest for run_id, *rest in extents}
        run: Any
        for run in self.logged[self.logged.index.isin(by_run)].itertuples():
            of_tps, of_latency, first_s, last_s, step_s = by_run[run.Index]
            start = starts.get(run.Index)
            clock, zero_s = start[::-1] if start and start.kind in WALL_CLOCKS else ("relative", 0)
            rank = "percentile" if math.isnan(run.percentile) else f"p{run.percentile:g}"
            for quantity, name, unit, count in (
                ("tps", "tps", f"{run.rate_unit}/s" if pd.notna(run.rate_unit) else "1/s", of_tps),
                (PERCENTILE, f"latency_{rank}_ms", "ms", of_latency),
            ):
                if count:
                    yield {
                        "series": f"{name} ({run.caption})",
                        "quantity": quantity,
                        "unit": unit,
                        "source": SYSBENCH,
                        "path": run.path,
                        "clock": clock,
                        "run_id": run.Index,
                        "samples": count,
                        "start_s": zero_s + first_s,
                        "end_s": zero_s + last_s,
                        "step_s": step_s,
                        "offset_s": zero_s,
                    }

    def _exported(self, con: DuckDBPyConnection) -> Iterator[dict[str, Any]]:
        path_of = dict(con.execute("SELECT file_id, path FROM files").fetchall())
        file_ids = self.observed.quantities.samples["file_id"].to_numpy()
        first_s = first_stamps(self.observed.quantities)
        for each in self.observed.quantities.series.to_pylist():
            where = self._exported_slices.get(each["series_id"])
            if where is None or each["quantity"] == "cpus":
                continue
            trace, file_id = self._exported_samples.pick(where), int(file_ids[where.stop - 1])
            key = _recording(EXPORT, path_of[file_id], file_id, 0, each["clock_kind"])
            runs = list(self._placed.get(key, ()))
            offset_s = -first_s[file_id] if each["clock_kind"] == "relative" else 0.0
            span_s = trace.end_s[-1] - trace.start_s[0]
            is_own = len(runs) == 1 and span_s <= 2 * self.logged.duration_s[runs[0]]
            yield {
                **{name: each[name] for name in ("quantity", "unit", "host", "subject")},
                "series": each["name"],
                "source": EXPORT,
                "path": path_of[file_id],
                "clock": each["clock_kind"],
                "run_id": runs[0] if is_own else None,
                "file_id": file_id,
                "part": each["series_id"],
                "samples": int((~np.isnan(trace.value)).sum()),
                "start_s": trace.start_s[0] + offset_s,
                "end_s": trace.end_s[-1] + offset_s,
                "step_s": np.median(trace.length_s),
                "offset_s": offset_s,
            }

    @cached_property
    def _exported_samples(self) -> Trace:
        samples = self.observed.quantities.samples
        end_s, length_s, value = (samples[name].to_numpy() for name in Trace._fields)
        return Trace(end_s, np.nan_to_num(length_s), value)

    @cached_property
    def _exported_slices(self) -> dict[int, slice]:
        numbers = self.observed.quantities.samples["series_id"].to_numpy()
        starts = np.flatnonzero(np.diff(numbers, prepend=-1))
        stops = np.append(starts[1:], len(numbers))
        return {int(numbers[a]): slice(a, b) for a, b in zip(starts, stops, strict=False)}

    def _read(self, wanted: pd.DataFrame) -> None:
        exported, logged = wanted[wanted.source == EXPORT], wanted[wanted.source == SYSBENCH]
        row: Any
        for row in exported.itertuples():
            trace = self._exported_samples.pick(self._exported_slices[row.part])
            self._traces[row.Index] = trace._replace(end_s=trace.end_s + row.offset_s)
        if len(exported) == len(wanted):
            return
        collected = wanted[~wanted.source.isin((EXPORT, SYSBENCH))]
        with self.observed.sampled(()) if len(collected) else self.observed.connect() as con:
            if len(collected):
                self._traces |= collected_traces(con, collected)
            con.register("wanted_runs", logged[["run_id"]])
            arrays = arrays_by_key(
                con,
                f"""SELECT run_id, t_s, length_s, tps, {PERCENTILE}
                    FROM run_intervals SEMI JOIN wanted_runs USING (run_id)""",
            )
        for row in logged.itertuples():
            t_s, length_s, tps, latency = arrays[row.run_id]
            value = tps if row.quantity == "tps" else latency
            self._traces[row.Index] = Trace(t_s + row.offset_s, length_s, value)


def _recording(source: str, path: str, file_id: int, part: int, clock: str) -> tuple[Any, ...]:
    """What is placed as one: a capture, or the exports of a folder that share a wall clock."""
    if source != EXPORT:
        return file_id, part
    return (posixpath.dirname(path), clock) if clock in WALL_CLOCKS else (file_id,)
