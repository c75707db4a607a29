"""Weighs the evidence for each configuration, and names its limit."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from benchbook.config.model import Manifest
from benchbook.metrics.configurations import Configuration, Configurations
from benchbook.metrics.counters.measuring import Counters
from benchbook.metrics.limits import measured, sweeps
from benchbook.metrics.limits.evidence import UNKNOWN, Limit
from benchbook.metrics.presentation import figure
from benchbook.samples.resources import Resources


def limits(
    configurations: Configurations, resources: Resources, counters: Counters, manifest: Manifest
) -> pd.DataFrame:
    """%util is never evidence: a disk that works in parallel shows 100 with room to spare."""
    unused = dict(sweeps.more_with_more_threads(configurations))
    waits = (
        *measured.waits_in_the_server(configurations, counters),
        *measured.waits_for_io(configurations),
    )
    # The strongest first: a resource that was used up, then an experiment, then where time went.
    found = (
        *measured.used_up(configurations, resources),
        *sweeps.flat_ceilings(configurations),
        *sweeps.following_capacity(configurations, manifest),
        *(each for each in waits if each[0] not in unused),
        *sweeps.following_memory(configurations, manifest),
        *unused.items(),
    )
    by_id = defaultdict(list)
    for config_id, limit in found:
        by_id[config_id].append(limit)
    rows = [_verdict(each, by_id[config_id]) for config_id, each in configurations.by_id.items()]
    return pd.DataFrame(rows, configurations.frame.index, ["limited_by", "limit_evidence"])


def _verdict(config: Configuration, found: Sequence[Limit]) -> Limit:
    """The first kind that anything speaks for, with all that does."""
    if not math.isnan(config.rate):
        return Limit(UNKNOWN, f"--rate held the load to {figure(config.rate)} per second.")
    kind = next((each.kind for each in found if each.kind != UNKNOWN), UNKNOWN)
    said = [each.evidence for each in found if each.kind == kind]
    if kind == UNKNOWN:
        said += _ruled_out(config)
    return Limit(kind, " ".join(dict.fromkeys(said)))


def _ruled_out(config: Configuration) -> Iterator[str]:
    cpu = f"The CPUs were {config.busy_pct:.0f}% busy"
    cpu += f" and {config.cpu_iowait_pct:.0f}% in I/O wait" * (config.cpu_iowait_pct >= 1)
    disk = "no flat I/O ceiling shows"
    yield "{}, and {}.".format(
        "CPU use is unknown" if math.isnan(config.busy_pct) else cpu,
        "the disk's queue is unknown" if math.isnan(config.disk_queue) else disk,
    )
