"""Latency and I/O over the same times as an event's throughput."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from benchbook.config.model import DATABASE
from benchbook.metrics.resources import IO_SOURCES
from benchbook.metrics.timeline.collected import busiest_devices
from benchbook.metrics.timeline.event_times import Placed, span_on
from benchbook.metrics.timeline.series import EXPORT, PERCENTILE, SYSBENCH, AllSeries
from benchbook.stats.trace import Trace

PHASES = ("before", "during", "after")
Measured = tuple[Any, dict[str, Trace]]
"""A series' row, and its samples by phase."""


def _in_phases(
    series: AllSeries, placed: Placed, row: Any, phases: dict[str, Trace]
) -> dict[str, Trace]:
    """Another series' samples at the times of the throughput's, if it has any during the event."""
    span = span_on(series, placed.load, placed.span, row)
    if span is None or span.start_s >= row.end_s or span.end_s <= row.start_s:
        return {}
    trace = series.trace(row.Index).known()
    middles = trace.end_s - trace.length_s / 2 - (span.start_s - placed.span.start_s)
    found = {}
    for name, phase in phases.items():
        nearest = np.searchsorted(phase.end_s, middles)
        inside = np.append(phase.start_s, math.inf)[nearest] <= middles + placed.load.step_s / 10
        bounds = {"before": (-math.inf, span.start_s), "during": span}
        found[name] = trace.pick(inside).between(*bounds.get(name, (span.end_s, math.inf)))
    return found if found["during"].size else {}


def latency_around(series: AllSeries, placed: Placed, phases: dict[str, Trace]) -> dict[str, Any]:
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
    found = [(row, parts) for row in rows if (parts := _in_phases(series, placed, row, phases))]
    if len(found) != 1:
        return {}
    row, parts = found[0]
    return {"latency_series": row.series, "companions": [row.Index]} | {
        f"latency_{name}_ms": np.median(part.value) if load.source == SYSBENCH else part.mean()
        for name, part in parts.items()
        if part.size
    }


def io_around(series: AllSeries, placed: Placed, phases: dict[str, Trace]) -> dict[str, Any]:
    """Of the database hosts' busiest devices, from the first source that covers the event."""
    manifest, load = series.manifest, placed.load
    rows = [
        row
        for row in series.rows
        if row.quantity in ("read_kib_s", "write_kib_s") and manifest.role_of(row.host) == DATABASE
        if pd.isna(row.run_id) or pd.isna(load.run_id) or row.run_id == load.run_id
    ]
    rows = [row for row in rows if row.host == load.host] or rows
    for source in IO_SOURCES if manifest.io_source == "auto" else (manifest.io_source,):
        hosts: dict[str, dict[str, list[Measured]]] = defaultdict(dict)
        for row in rows:
            if row.source == (EXPORT if source == "pmm" else source) and (
                parts := _in_phases(series, placed, row, phases)
            ):
                host, device = ("" if pd.isna(text) else text for text in (row.host, row.subject))
                hosts[host].setdefault(device, []).append((row, parts))
        if len(hosts) > 1:
            # A series without a host may be one of the others again.
            hosts.pop("", None)
        if hosts:
            return _io_totals(source, hosts, manifest.device)
    return {}


def _io_totals(
    source: str, hosts: dict[str, dict[str, list[Measured]]], wanted: list[str]
) -> dict[str, Any]:
    names, counted = [], []
    for host, devices in sorted(hosts.items()):
        traffic = {
            name: sum(p["during"].mean() for _, p in found) for name, found in devices.items()
        }
        for device in busiest_devices(traffic, wanted)[: None if wanted else 1]:
            names.append(f"{host} {device}".strip())
            counted.append(devices[device])
    totals: dict[str, Any] = {"io_source": source, "device": ", ".join(filter(None, names)) or None}
    totals["companions"] = [row.Index for found in counted for row, _ in found]
    for way in ("read", "write"):
        each = [
            [parts for row, parts in found if row.quantity == f"{way}_kib_s"] for found in counted
        ]
        if each and all(len(claims) == 1 for claims in each):
            for name in PHASES:
                totals[f"{way}_{name}_kib_s"] = sum(claims[0][name].mean() for claims in each)
    return totals
