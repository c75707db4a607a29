"""Evidence from between configurations: what more threads, or more of a resource, brought."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from benchbook.config.model import Manifest
from benchbook.metrics.axes import lines_along
from benchbook.metrics.configurations import Configuration, Configurations
from benchbook.metrics.limits.evidence import UNKNOWN, Found, Limit
from benchbook.metrics.presentation import figure
from benchbook.metrics.saturation import swept
from benchbook.runs import labels

# Whole names of labels, by what they give more of.
STORAGE = re.compile(
    r"(?:\w+_)?p?iops(?:_\w+)?|volumes|disks|gp2?(?:_[gt]b)?"
    r"|(?:volume|vol|disk|ebs|storage)_?(?:[gt]i?b|size|mi?bps|throughput|bandwidth)\w*"
)
_CPUS = re.compile(r"(?:num_|n_?)?(?:v?cpu|core)s?(?:_count|_limit)?")
_MEMORY = re.compile(
    r"(?:memory|mem|ram|bp|(?:\w+_)?(?:buffer_?pool|block_cache)|shared_buffers)(?:_size)?"
    r"(?:_[mg]i?b)?"
)
_FLAT = 0.1
_QUEUE_GROWTH = 1.5
_MORE_WITH_THREADS = 1.25
_MORE_WITH_MEMORY = 1.15
# Over a smaller step, a gain in proportion is lost in the noise.
_LEAST_STEP = 1.2
_IN_PROPORTION = 0.9
_PLAIN_GAIN = 1.5


class Point(NamedTuple):
    """On a line of configurations that differ in one resource alone."""

    config_id: int
    config: Configuration
    label: str
    text: str
    amount: float


def lines_of(
    resource: re.Pattern[str], configurations: Configurations, manifest: Manifest
) -> Iterator[list[Point]]:
    """Each from the least to the most. None along which something else changes too."""
    frame, typed = configurations.frame, configurations.labels
    table = configurations.coordinates[frame.rate.isna() & (frame.tps > 0)]
    names = [name for name in labels.varying(typed) if resource.fullmatch(name.lower())]
    for name in names:
        amounts = labels.amounts(typed[name])
        for line in lines_along(table, name, manifest, configurations.conditions):
            if set(line.following) <= set(names):
                own: Any = amounts[line.config_ids].sort_values()
                yield [
                    Point(at, configurations.by_id[at], name, labels.spell(typed[name][at]), amount)
                    for at, amount in own.items()
                    if amount > 0
                ]


def following_capacity(configurations: Configurations, manifest: Manifest) -> Found:
    """More of it gave more, or throughput had kept pace with it up to here."""
    for kind, resource in (("io", STORAGE), ("cpu", _CPUS)):
        for line in lines_of(resource, configurations, manifest):
            for point in line:
                if limit := _capacity_limit(kind, point, line):
                    yield point.config_id, limit


def _capacity_limit(kind: str, point: Point, line: list[Point]) -> Limit | None:
    more = next((p for p in line if p.amount >= _LEAST_STEP * point.amount), None)
    less = next((p for p in line[::-1] if _LEAST_STEP * p.amount <= point.amount), None)
    if more and _gains(point, more, min(math.sqrt(more.amount / point.amount), _PLAIN_GAIN)):
        return Limit(kind, _step(point, more))
    if less and _gains(less, point, _IN_PROPORTION * point.amount / less.amount):
        return Limit(kind, _step(less, point))
    if more or less:
        return Limit(UNKNOWN, _step(point, more) if more else _step(less or point, point))
    return None


def following_memory(configurations: Configurations, manifest: Manifest) -> Found:
    """Memory may do little until the data fits, so any larger amount serves."""
    for line in lines_of(_MEMORY, configurations, manifest):
        for at, point in enumerate(line, 1):
            if more := next((p for p in line[at:] if _gains(point, p, _MORE_WITH_MEMORY)), None):
                yield point.config_id, Limit("memory", _step(point, more))


def _gains(less: Point, more: Point, least: float) -> bool:
    gain = more.config.tps / less.config.tps
    may_be_noise = gain < _PLAIN_GAIN and more.config.tps_low <= less.config.tps_high
    return gain >= least and not may_be_noise


def _step(less: Point, more: Point) -> str:
    return (
        f"{less.label}={more.text} gave {more.config.tps / less.config.tps:.2f} times the "
        f"throughput of {less.text}."
    )


def more_with_more_threads(configurations: Configurations) -> Found:
    """Whatever these waited for had room left."""
    points = swept(configurations.frame).sort_values(["sweep_id", "threads"], ascending=False)
    best: Any = None
    point: Any
    for point in points[["sweep_id", "threads", "tps"]].itertuples():
        if best is None or best.sweep_id != point.sweep_id or point.tps > best.tps:
            best = point
        elif best.tps >= _MORE_WITH_THREADS * point.tps > 0:
            evidence = (
                f"{best.threads:.0f} threads did {figure(best.tps / point.tps)} times as much."
            )
            yield point.Index, Limit(UNKNOWN, evidence)


def flat_ceilings(configurations: Configurations) -> Found:
    ceilings: dict[Any, Limit] = {}
    ids = swept(configurations.frame).sort_values(["sweep_id", "threads"]).index
    for low_id, high_id in pairwise(ids):
        low, high = configurations.by_id[low_id], configurations.by_id[high_id]
        if low.sweep_id == high.sweep_id and (evidence := _flat_ceiling(low, high)):
            ceilings.setdefault(low_id, Limit("io", evidence))
            ceilings[high_id] = Limit("io", evidence)
    yield from ceilings.items()


def _flat_ceiling(low: Configuration, high: Configuration) -> str | None:
    """More threads only lengthened the disk's queue: no more I/O got done, and no more work."""
    queued = high.disk_queue >= max(2, _QUEUE_GROWTH * low.disk_queue) and low.disk_queue > 0
    if not queued or abs(high.tps - low.tps) > _FLAT * low.tps:
        return None
    rates = {
        "IOPS": [each.reads_s + each.writes_s for each in (low, high)],
        "MiB/s": [(each.read_kib_s + each.write_kib_s) / 1024 for each in (low, high)],
    }
    if all(math.isnan(sum(pair)) for pair in rates.values()):
        # A result table may give the disk's queue, but not its rates.
        rates = {"tps": [low.tps, high.tps]}
    for unit, (before, after) in rates.items():
        if before > 0 and abs(after / before - 1) <= _FLAT:
            return (
                f"From {low.threads:.0f} to {high.threads:.0f} threads the disk's queue grew from "
                f"{figure(low.disk_queue)} to {figure(high.disk_queue)}, but {unit} only went from "
                f"{figure(before)} to {figure(after)}."
            )
    return None
