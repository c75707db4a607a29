"""Latency and I/O over the same times as an event's throughput."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchbook.config.model import DATABASE
from benchbook.metrics.timeline.event_times import Placed, Span, span_on
from benchbook.metrics.timeline.series import EXPORT, PERCENTILE, SYSBENCH, AllSeries
from benchbook.samples import exports
from benchbook.samples.choice import io_sources
from benchbook.samples.disks import ALL_DEVICES, Load, choose_disks, named_devices
from benchbook.samples.hosts import UNNAMED, Hosts, Seen
from benchbook.stats.trace import Trace

PHASES = ("before", "during", "after")
_RATES = ("read_kib_s", "write_kib_s")
Phases = dict[str, Trace]
Claims = dict[str, list[Phases]]
"""By quantity: what each series that gives it for one device measured."""


def _span_beside(series: AllSeries, placed: Placed, row: Any) -> Span | None:
    """The event on another series' clock, if that series was recorded then."""
    span = span_on(series, placed.load, placed.span, row)
    return span if span and span.start_s < row.end_s and span.end_s > row.start_s else None


def _in_phases(trace: Trace, span: Span, placed: Placed, phases: Phases) -> Phases:
    """Another series' samples at the times of the throughput's, if it has any during the event."""
    trace = trace.known()
    middles = trace.end_s - trace.length_s / 2 - (span.start_s - placed.span.start_s)
    found = {}
    for name, phase in phases.items():
        nearest = np.searchsorted(phase.end_s, middles)
        inside = np.append(phase.start_s, math.inf)[nearest] <= middles + placed.load.step_s / 10
        bounds = {"before": (-math.inf, span.start_s), "during": span}
        found[name] = trace.pick(inside).between(*bounds.get(name, (span.end_s, math.inf)))
    return found if found["during"].size else {}


def latency_around(series: AllSeries, placed: Placed, phases: Phases) -> dict[str, Any]:
    """A percentile has no mean, so sysbench's is given by its median over the intervals."""
    load = placed.load
    if load.source == SYSBENCH:
        rows = [r for r in series.rows if r.quantity == PERCENTILE and r.run_id == load.run_id]
    else:
        rows = [row for row in series.rows if row.quantity == "latency_ms"]
        own = [
            r for r in rows if (str(r.host), str(r.subject)) == (str(load.host), str(load.subject))
        ]
        rows = own or rows
    found = [
        (row, parts)
        for row in rows
        if (span := _span_beside(series, placed, row))
        and (parts := _in_phases(series.trace(row.Index), span, placed, phases))
    ]
    if len(found) != 1:
        return {}
    row, parts = found[0]
    return {"latency_series": row.series, "companions": [row.Index]} | {
        f"latency_{name}_ms": np.median(part.value) if load.source == SYSBENCH else part.mean()
        for name, part in parts.items()
        if part.size
    }


def io_around(series: AllSeries, placed: Placed, phases: Phases) -> dict[str, Any]:
    """Of the hosts and devices that the tables would count, from the first source that has it."""
    load = placed.load
    beside = [
        (row, span)
        for row in series.rows
        if row.quantity in _RATES
        if pd.isna(row.run_id) or pd.isna(load.run_id) or row.run_id == load.run_id
        if (span := _span_beside(series, placed, row))
    ]
    databases = _databases(series, load, [row for row, _ in beside])
    for source in io_sources(series.manifest):
        own = [
            (row, span)
            for row, span in beside
            if row.source == (EXPORT if source == exports.EXPORT else source)
            and _text(row.host) in databases
        ]
        hosts: dict[str, dict[str, Claims]] = defaultdict(dict)
        for row, device, trace, span in _by_device(series, own):
            if parts := _in_phases(trace, span, placed, phases):
                claims = hosts[_text(row.host)].setdefault(device, defaultdict(list))
                claims[row.quantity].append(parts)
        if len(hosts) > 1:
            # A series without a host may be one of the others again.
            hosts.pop(UNNAMED, None)
        if hosts:
            totals, main = _io_totals(hosts, named_devices(series.manifest))
            shown = [row.Index for row, _ in own if (_text(row.host), _text(row.subject)) in main]
            return totals | {"io_source": source, "companions": shown}
    return {}


def _databases(series: AllSeries, load: Any, rows: list[Any]) -> set[str]:
    """The throughput's own host, if that is one of these."""
    observed = series.observed
    recorded, exported = (
        frozenset(_text(row.host) for row in rows if (row.source == EXPORT) == is_export)
        for is_export in (False, True)
    )
    loaded = frozenset({_text(load.host)} & (recorded | exported) - {UNNAMED})
    roles = Hosts(series.manifest, observed.serving).roles(Seen(recorded, exported, loaded))
    if load.source == SYSBENCH:
        roles |= observed.resources.roles.get(load.run_id, {})
    databases = {host for host, role in roles.items() if role == DATABASE}
    return databases & loaded or databases


def _by_device(
    series: AllSeries, rows: list[tuple[Any, Span]]
) -> Iterator[tuple[Any, str, Trace, Span]]:
    read = set()
    for row, span in rows:
        if row.source == EXPORT:
            yield row, _text(row.subject), series.trace(row.Index), span
        elif (key := (row.file_id, row.part, row.quantity)) not in read:
            read.add(key)
            for device, trace in series.of_all_devices(row).items():
                yield row, device, trace, span


def _io_totals(
    hosts: dict[str, dict[str, Claims]], named: list[str]
) -> tuple[dict[str, Any], set[tuple[str, str]]]:
    """The columns, and the hosts and devices that matter."""
    names, counted, main = [], [], set()
    for host, devices in sorted(hosts.items()):
        loads = {device: _load(claims) for device, claims in devices.items()}
        disks = choose_disks(loads, named)
        names.append(f"{host} {'+'.join(disks.counted)}".strip())
        counted += [devices[device] for device in disks.counted]
        main |= {(host, device) for device in disks.main or [ALL_DEVICES]}
    totals: dict[str, Any] = {"device": ", ".join(filter(None, names)) or None}
    for quantity in _RATES:
        if counted and all(len(claims[quantity]) == 1 for claims in counted):
            for name in PHASES:
                totals[quantity.replace("_", f"_{name}_", 1)] = sum(
                    claims[quantity][0][name].mean() for claims in counted
                )
    return totals, main


def _load(claims: Claims) -> Load:
    """Over all phases, since an event may leave the database's disk idle."""
    means = {name: [part.mean() for part in each[0].values()] for name, each in claims.items()}
    return Load(**{name: float(np.nanmean(each)) for name, each in means.items()})


def _text(value: Any) -> str:
    return "" if pd.isna(value) else str(value)
