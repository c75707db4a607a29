"""Runs from the rows of result tables."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple

from benchbook import units
from benchbook.findings import Code, Finding
from benchbook.numerals import rounding_of
from benchbook.runs.inputs import Inputs
from benchbook.runs.labels import PER_RUN, RESERVED, RawLabels, inferred_name
from benchbook.runs.record import Record
from benchbook.sheets.labels import named_in, spelling
from benchbook.sheets.results import Results
from benchbook.sheets.rows import ResultRow

_FACTS = ("tps", "qps", "latency_avg_ms", "latency_percentile_ms")
_RATES = ("tps", "qps")
_NEAR = 0.05
_COUNTED = {"tp": "transactions", "nopm": "transactions", "notpm": "transactions", "qp": "queries"}
_PERIOD = re.compile(r"(?:[\W_]+per[\W_]+|\s*/\s*)[a-z]+$", re.IGNORECASE)


class _Throughput(NamedTuple):
    column: str
    unit: str | None
    scale: float = 1
    """The factor that makes it per second."""
    is_no_rate: bool = False
    """Like a score, it is not known to count anything per time."""


def tabulated_runs(inputs: Inputs, logs: list[Record]) -> tuple[list[Record], list[Finding]]:
    """A row that was copied from a log loses what the log says, so that it does not count twice."""
    records, findings = [], []
    named = named_in(inputs.manifest)
    for results in inputs.results.values():
        names = [name for row in results.rows for name in row.labels]
        if taken := {name: inferred_name(name) for name in names if name in RESERVED}:
            message = " ".join(f"The label {old} is called {new}." for old, new in taken.items())
            findings.append(Finding(Code.TABLE_ASSUMED, results.place, message))
        shared = inputs.manifest.labels | results.entry.labels
        labelled = [
            shared | {taken.get(name, name): value for name, value in row.labels.items()}
            for row in results.rows
        ]
        sources = [
            _sources(results, row, logs, partial(_says_all, row=given, named=named))
            for row, given in zip(results.rows, labelled, strict=True)
        ]
        # One row may agree by chance.
        is_copy = 2 * sum(map(bool, sources)) > len(sources)
        copied = (*_FACTS, _throughput(results).column)
        dropped = 0
        for row, given, its_logs in zip(results.rows, labelled, sources, strict=True):
            values = row.values
            if is_copy and any(_says_all(log, given, named) for log in its_logs):
                values = {name: value for name, value in values.items() if name not in copied}
                dropped += 1
            if values or row.bounds:
                facts = _facts(results, row._replace(values=values))
                stamp = given["repeat"] if results.is_dated else None
                records.append(Record(facts, given, values=values, bounds=row.bounds, stamp=stamp))
        if dropped:
            message = f"The logs are used in place of the rows that repeat them ({dropped})."
            findings.append(Finding(Code.TABLE_ASSUMED, results.place, message))
        if is_copy and dropped < sum(map(bool, sources)):
            message = "Its rows repeat the throughput of logs under other labels, so both count."
            findings.append(Finding(Code.RUN_COPIED, results.place, message))
    return records, findings


def _facts(results: Results, row: ResultRow) -> dict[str, Any]:
    throughput, unit, scale, is_no_rate = _throughput(results)
    stated = results.entry.tps_unit
    facts = {name: row.values.get(name) for name in _FACTS} | {
        "origin": "table",
        "path": results.place,
        "line": row.line,
        "status": "complete",
        "intervals": 0,
        "threads": row.threads,
        "tps": row.values[throughput] * scale if throughput in row.values else None,
        "rate_unit": stated or unit,
        "is_no_rate": is_no_rate and stated in (None, unit),
    }
    if (latency := _latency(results)) and latency in row.values:
        facts["latency_avg_ms"] = row.values[latency] * 1000
    return facts


def _sources(
    results: Results, row: ResultRow, logs: list[Record], is_alike: Callable[[Record], bool]
) -> list[Record]:
    """The logs whose throughput, or whose mean over repeats, the row has to its last digit.

    Under the same labels it need only be near, as a median or another window is.
    """
    column, _, scale, _ = _throughput(results)
    if column not in row.values:
        return []
    value = row.values[column] * scale
    repeats = defaultdict(list)
    for log, name in product(logs, [column] if column in _RATES else _RATES):
        if row.threads in (None, log.fact("threads")) and log.fact(name):
            repeats[log.labelled(), log.load, name].append(log)
    found = []
    for (*_, name), group in repeats.items():
        rates = [log.facts[name] for log in group]
        miss = min(abs(rate - value) for rate in [*rates, fmean(rates)])
        # A row with a number or date of its own may be one more repeat.
        is_near = miss <= _NEAR * value and not row.labels.get("repeat") and is_alike(group[0])
        if is_near or miss <= rounding_of(value):
            found.append(group[0])
    return found


def _says_all(log: Record, row: RawLabels, named: set[str]) -> bool:
    """Whether the log has the row's labels, by any name unless study.yml uses it."""
    values = {spelling(value) for value in log.labels.values() if value}
    return all(
        spelling(value) in values and (name in log.labels or name not in named)
        for name, value in row.items()
        if value and name not in PER_RUN
    )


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
