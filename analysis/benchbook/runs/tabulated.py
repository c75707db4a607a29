"""Runs from the rows of result tables."""

import re
from typing import NamedTuple

from benchbook import units
from benchbook.runs.inputs import Inputs
from benchbook.runs.record import Record
from benchbook.sheets.results import Results

_FACTS = ("tps", "qps", "latency_avg_ms", "latency_percentile_ms")
_COUNTED = {"tp": "transactions", "nopm": "transactions", "notpm": "transactions", "qp": "queries"}
_PERIOD = re.compile(r"(?:[\W_]+per[\W_]+|\s*/\s*)[a-z]+$", re.IGNORECASE)


class _Throughput(NamedTuple):
    column: str
    unit: str | None
    scale: float = 1
    """The factor that makes it per second."""
    is_no_rate: bool = False
    """Like a score, it is not known to count anything per time."""


def tabulated_runs(inputs: Inputs) -> list[Record]:
    records = []
    for table in inputs.manifest.measurements:
        results = inputs.results[table.file]
        throughput, unit, scale, is_no_rate = _throughput(results)
        latency = _latency(results)
        for row in results.rows:
            facts = {name: row.values.get(name) for name in _FACTS} | {
                "origin": "table",
                "path": table.file,
                "line": row.line,
                "status": "complete",
                "intervals": 0,
                "threads": row.threads,
                "tps": row.values[throughput] * scale if throughput in row.values else None,
                "rate_unit": table.tps_unit or unit,
                "is_no_rate": is_no_rate and table.tps_unit in (None, unit),
            }
            if latency and latency in row.values:
                facts["latency_avg_ms"] = row.values[latency] * 1000
            given = inputs.manifest.labels | table.labels | row.labels
            records.append(Record(facts, given, values=row.values, bounds=row.bounds))
    return records


def _rate_of(name: str, unit: str | None) -> units.Unit | None:
    """The rate that a column's unit or else its name states."""
    stated = [units.parse_unit(unit or ""), *units.units_in_name(name)]
    return next((each for each in stated if each and each.is_rate), None)


def _throughput(results: Results) -> _Throughput:
    """The column that serves as tps: tps, or else the first where more is better."""
    rising = [name for name, metric in results.metrics.items() if metric.better == "higher"]
    if "tps" in results.metrics or not rising:
        return _Throughput("tps", "transactions" if "tps" in results.metrics else None)
    name, unit = rising[0], results.metrics[rising[0]].unit
    rate = _rate_of(name, unit)
    per_second, scale = units.per_second(rate) if rate else ("", 1)
    if not rate or scale == 1:
        return _Throughput(name, f"{name} ({unit})" if unit else name, is_no_rate=not rate)
    counted = (what for start, what in _COUNTED.items() if rate.text.lower().startswith(start))
    return _Throughput(name, next(counted, f"{_PERIOD.sub('', name)} ({per_second})"), scale)


def _latency(results: Results) -> str | None:
    """A column of durations named just `latency` serves as the mean latency."""
    metric = results.metrics.get("latency")
    usable = metric and metric.unit == "s" and "latency_avg_ms" not in results.metrics
    return "latency" if usable else None
