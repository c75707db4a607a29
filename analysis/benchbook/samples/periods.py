"""Runs that study.yml declares as stretches of a monitoring export."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import cache, partial
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection
from numpy.typing import NDArray

from benchbook.config.model import Manifest, Period
from benchbook.errors import BenchbookError, listed, suggest
from benchbook.findings import Code, Finding
from benchbook.runs.clock import UNCLEAR_HOUR, Instant
from benchbook.runs.inputs import Inputs
from benchbook.runs.record import Record
from benchbook.runs.resolve import Runs, resolve_runs
from benchbook.samples.quantities import Quantities, load_quantities
from benchbook.stats.trace import Trace

PERIOD_INTERVALS = pa.schema(
    [("execution", pa.int32()), *((name, pa.float64()) for name in ("t_s", "length_s", "tps"))]
)
_COUNTED = {
    "tps": "transactions",
    "qps": "queries",
    "reads_s": "I/O requests",
    "writes_s": "I/O requests",
}
_LEAST_COVERAGE = 0.9


def matching_series(series: list[dict[str, Any]], wanted: str, key: str) -> list[dict[str, Any]]:
    """The series with that name or quantity, or else those whose name holds those words."""
    words = _words(wanted)
    found = (
        [each for each in series if each["name"] == wanted]
        or [each for each in series if each["quantity"] == wanted]
        or [each for each in series if words <= _words(each["name"])]
    )
    if not found:
        raise BenchbookError(
            f"`{key}` {wanted!r} names no series",
            suggest(wanted, (each["name"] for each in series)),
            path="study.yml",
        )
    return found


def find_series(series: list[dict[str, Any]], wanted: str, key: str) -> dict[str, Any]:
    found = matching_series(series, wanted, key)
    if len(found) > 1:
        raise BenchbookError(
            f"`{key}` {wanted!r} names {len(found)} series",
            f"Name one of {listed((repr(each['name']) for each in found), 6)}.",
            path="study.yml",
        )
    return found[0]


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\s(),]+", name.casefold()))


def runs_with_periods(
    con: DuckDBPyConnection, inputs: Inputs, quantities: Callable[[], Quantities] | None = None
) -> Runs:
    """The study's runs. Exports are read, unless they are given, only if it has periods."""
    manifest = inputs.manifest
    if not manifest.periods:
        return resolve_runs(con, inputs, [], PERIOD_INTERVALS.empty_table())
    exported = quantities() if quantities else load_quantities(con, manifest)
    return resolve_runs(con, inputs, *_period_runs(manifest, exported))


def _period_runs(manifest: Manifest, quantities: Quantities) -> tuple[list[Record], pa.Table]:
    """The runs, and their throughput series as intervals, numbered by `execution`."""
    records = []
    parts = [PERIOD_INTERVALS.empty_table()]
    catalogue = quantities.series.to_pylist()
    samples_of = cache(partial(_samples, quantities))
    for number, period in enumerate(manifest.periods):
        key = f"periods.{number}"
        series = find_series(catalogue, period.throughput, f"{key}.throughput")
        start, end = _bounds(period, series["clock_kind"], manifest.timezone, key)
        whole, file_ids = samples_of(series["series_id"])
        if series["clock_kind"] == "relative" and whole.size:
            whole = whole._replace(end_s=whole.end_s - first_stamps(quantities)[file_ids[0]])
        # A sample that straddles a bound would mix in the load next door.
        inside = whole.between(start, end)
        if not inside.length_s.any():
            raise BenchbookError(
                f"`{key}` holds no whole sample of {series['name']!r}",
                _extent(whole, series["clock_kind"]),
                path="study.yml",
            )
        inside = _in_even_steps(inside)
        t_s = (inside.end_s - start).round(6)
        columns = [np.full(inside.size, number), t_s, inside.length_s, inside.value]
        parts.append(pa.table(columns, names=PERIOD_INTERVALS.names).cast(PERIOD_INTERVALS))
        facts = {
            "origin": "period",
            "path": key,
            "execution": number,
            "series_file_id": int(file_ids[np.searchsorted(whole.end_s, inside.end_s[0])]),
            "status": "complete",
            "workload": "period",
            "threads": period.threads,
            "intervals": inside.size,
            "total_time_s": end - start,
            "started_s": start,
            "clock_kind": series["clock_kind"],
            "rate_unit": _COUNTED.get(series["quantity"], "events"),
            # The user chose where it starts; disk and CPU count from its first whole sample too.
            "warmup_s": max(0.0, round(t_s[0] - inside.length_s[0], 6)),
        }
        records.append(Record(facts, manifest.labels | period.labels))
    return records, pa.concat_tables(parts)


def _in_even_steps(trace: Trace) -> Trace:
    """A rate over missed scrapes counts once for each, as a run's intervals all weigh the same."""
    step_s = np.median(trace.length_s[trace.length_s > 0])
    parts = np.maximum(np.round(trace.length_s / step_s), 1).astype(int)
    end_s, length_s, value = (
        np.repeat(each, parts) for each in (trace.end_s, trace.length_s / parts, trace.value)
    )
    still_to_come = np.repeat(np.cumsum(parts), parts) - np.arange(1, parts.sum() + 1)
    return Trace(end_s - still_to_come * length_s, length_s, value)


def partly_covered(facts: pd.DataFrame, intervals: pa.Table) -> list[Finding]:
    """The periods that reach past their series, or hold its gaps."""
    lengths = intervals.to_pandas().groupby("execution").length_s
    # Up to one sample is lost at each bound.
    covered_s, slack_s = lengths.sum(), 2 * lengths.median()
    periods = facts[facts.origin == "period"]
    return [
        Finding(
            Code.PERIOD_PARTLY_COVERED,
            path,
            f"Its throughput is known for {covered_s[number]:.0f} of its {total_s:.0f} s.",
            (run_id,),
        )
        for run_id, path, number, total_s in zip(
            periods.index, periods.path, periods.execution, periods.total_time_s, strict=True
        )
        if covered_s[number] + slack_s[number] < _LEAST_COVERAGE * total_s
    ]


def first_stamps(quantities: Quantities) -> dict[int, float]:
    """By file: where seconds count from, if its times have no dates."""
    firsts = quantities.samples.group_by("file_id").aggregate([("end_s", "min")])
    return dict(zip(firsts["file_id"].to_pylist(), firsts["end_s_min"].to_pylist(), strict=True))


def _samples(quantities: Quantities, series_id: int) -> tuple[Trace, NDArray[np.int32]]:
    """Those with a value, and the file of each."""
    samples = quantities.samples.filter(
        (pc.field("series_id") == series_id) & pc.field("value").is_valid()
    )
    end_s, length_s, value = (samples[name].to_numpy() for name in Trace._fields)
    return Trace(end_s, np.nan_to_num(length_s), value), samples["file_id"].to_numpy()


def _extent(trace: Trace, kind: str) -> str:
    if not trace.size:
        return "It has no values."
    first, last = (
        f"{at:g} s" if kind == "relative" else Instant(at, kind) for at in trace.end_s[[0, -1]]
    )
    return f"It has one every {np.median(trace.length_s):g} s, from {first} to {last}."


def _bounds(period: Period, kind: str, timezone: str | None, key: str) -> tuple[float, float]:
    if isinstance(period.start, datetime) and isinstance(period.end, datetime):
        start, end = (Instant.of(at).on_clock(kind, timezone) for at in (period.start, period.end))
        if start is not None and end is not None:
            return start, end
        remedy = "One side has a time zone and the other has none: set `timezone`."
        if timezone:
            remedy = f"Write them with their offset from UTC, since {UNCLEAR_HOUR}."
    elif kind == "relative":
        return cast(float, period.start), cast(float, period.end)
    else:
        remedy = "Write dates and times, such as 2026-03-14 17:53:00+01:00."
    raise BenchbookError(
        f"the times of `{key}` cannot be compared with those of its series",
        "The series has no dates: write seconds since its first stamp."
        if kind == "relative"
        else remedy,
        path="study.yml",
    )
