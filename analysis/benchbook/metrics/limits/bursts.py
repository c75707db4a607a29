"""Tells the speed that credits paid for from the speed that lasts."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import pandas as pd

from benchbook.config.model import Manifest
from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.metrics.configurations import Configuration, Configurations
from benchbook.metrics.limits.measured import STEAL_LIMIT_PCT
from benchbook.metrics.limits.sweeps import STORAGE, lines_of
from benchbook.metrics.limits.terms import GP2_BURST_IOPS, GP2_CREDITS, Terms, terms_of
from benchbook.metrics.presentation import Answer, figure
from benchbook.metrics.rate_words import rate
from benchbook.metrics.run_samples import interval_values
from benchbook.samples.observations import Observations
from benchbook.stats.steady import SLOWDOWN_RATIO, step_down

BURST, MIXED, SUSTAINED = "burst", "mixed", "sustained"
_COLUMNS = ["burst_phase", "burst_end_s", "burst_tps", "sustained_tps"]
_NOTICEABLE = 1.05
# A host counts its system disk too, and requests that the volume takes as one.
_AT_BASELINE = (0.8, 1.3)
_SMALLEST_REQUEST_KIB = 4
_ROUGHLY = 1.2
_SLOWER_DISK = 1.5
_LEAST_IO_WAIT_PCT = 10
_NEGLIGIBLE_SHARE = 0.02


class _End(NamedTuple):
    at: int
    """The first interval after the burst."""
    words: str
    """What happened, with a place for the time."""


class _Doubt(NamedTuple):
    phase: str | None
    warning: str = ""


def bursts(observed: Observations, configurations: Configurations) -> Answer:
    """By run_id, for those that could burst or were seen to."""
    runs, terms = observed.runs.used, terms_of(configurations.labels)
    able = [at for at, each in terms.items() if each.volume_bursts or each.instance_bursts]
    has_collector = runs.index.isin(observed.resources.totals.index)
    searched = runs.config_id.isin(able) | (runs.early_tps.notna() & has_collector)
    rows: dict[Any, tuple[Any, ...]] = {}
    findings = []
    of_instances = set()
    for run, samples in _with_samples(observed, runs[searched & (runs.window_intervals > 0)]):
        own, hosts = terms[run.config_id], configurations.by_id[run.config_id].database_hosts
        of_cpu = _end_of_cpu_burst(samples, own)
        if end := _end_of_disk_burst(samples, own, hosts) or of_cpu:
            rows[run.Index], finding = _ended(run, samples, end)
            findings.append(finding)
            of_instances |= {run.Index} if end is of_cpu else set()

    held = _held_to_baseline(configurations, terms, observed.manifest)
    warned = defaultdict(list)
    for config_id in able:
        config, own = configurations.by_id[config_id], terms[config_id]
        of_volume = _Doubt(SUSTAINED) if config_id in held else _of_volume(config, own)
        of_instance = _of_instance(config, own)
        for run_id in config.run_ids:
            # One kind of credit may run out while the other lasts.
            doubts = [of_volume] * (run_id not in rows or run_id in of_instances)
            doubts += [of_instance] * (run_id not in of_instances)
            phases = {each.phase for each in doubts}
            phase = BURST if BURST in phases else None if None in phases else SUSTAINED
            rows.setdefault(run_id, (phase, math.nan, math.nan, math.nan))
            if warning := " ".join(each.warning for each in doubts).strip():
                warned[warning].append((config.caption, run_id))
    for warning, pairs in warned.items():
        captions, run_ids = zip(*pairs, strict=True)
        about = listed(dict.fromkeys(captions), 1)
        findings.append(Finding(Code.VOLUME_BURSTING, about, warning, run_ids))
    index = pd.Index(list(rows), dtype="int64")
    return Answer(pd.DataFrame(list(rows.values()), index, _COLUMNS), findings)


def _with_samples(observed: Observations, runs: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame]]:
    if len(runs):
        values = interval_values(observed, list(runs.index)).astype("float64")
        by_run: dict[Any, pd.DataFrame] = dict(list(values.groupby("run_id")))
        yield from ((run, by_run[run.Index]) for run in runs.itertuples())


def _end_of_disk_burst(samples: pd.DataFrame, terms: Terms, hosts: float) -> _End | None:
    iops = (samples.reads_s + samples.writes_s) / (hosts * terms.volumes)
    if terms.volume_bursts and iops.notna().mean() > 0.5:
        step = step_down(iops.ffill().bfill().to_numpy())
        low, high = (share * terms.gp2_iops for share in _AT_BASELINE)
        if not step or not low <= step.after <= high or step.before <= _NOTICEABLE * terms.gp2_iops:
            return None
        fall = f"from {figure(step.before)} to {figure(step.after)} IOPS"
        return _End(step.at, f"The volume's credits ran out at {{}}, when it fell {fall}.")
    if not (sides := _around_the_fall(samples)):
        return None
    at, before, after = sides
    waits_longer = after.cpu_iowait_pct > max(before.cpu_iowait_pct, _LEAST_IO_WAIT_PCT) or any(
        after[name] >= _SLOWER_DISK * before[name] > 0
        for name in ("disk_read_await_ms", "disk_write_await_ms")
    )
    # A disk that is asked for more, as when the cache is full, has not slowed.
    rates = ["read_kib_s", "write_kib_s", "reads_s", "writes_s"]
    does_less = SLOWDOWN_RATIO * after[rates[:2]].sum() < before[rates[:2]].sum()
    if waits_longer and does_less and not (after[rates] > _ROUGHLY * before[rates] + 1).any():
        if terms.volume_bursts:
            return _End(at, "The volume's credits ran out at {}: it did less, with longer waits.")
        return _End(at, "At {} the disk did less with longer waits, as when credits run out.")
    if terms.volume_bursts and after[rates].isna().all() and not terms.instance_bursts:
        return _End(at, "The volume's credits probably ran out at {}; its I/O was not measured.")
    return None


def _end_of_cpu_burst(samples: pd.DataFrame, terms: Terms) -> _End | None:
    if not (sides := _around_the_fall(samples)):
        return None
    at, before, after = sides
    stolen = f"the hypervisor began to take {after.cpu_steal_pct:.0f}% of the CPU time"
    if after.cpu_steal_pct - before.cpu_steal_pct >= STEAL_LIMIT_PCT:
        if terms.instance_bursts:
            return _End(at, f"The CPU credits ran out at {{}}, when {stolen}.")
        return _End(at, f"At {{}} {stolen}, as when credits run out.")
    if terms.instance_bursts and math.isnan(after.cpu_steal_pct):
        return _End(at, "The CPU credits probably ran out at {}; steal was not measured.")
    return None


def _around_the_fall(samples: pd.DataFrame) -> tuple[int, pd.Series, pd.Series] | None:
    """Where throughput fell for good, and the means before and after."""
    step = step_down(samples.tps.fillna(0).to_numpy())
    if not step or step.before < SLOWDOWN_RATIO * step.after:
        return None
    return step.at, *_means_around(samples, step.at)


def _means_around(samples: pd.DataFrame, at: int) -> tuple[pd.Series, pd.Series]:
    """The first half of a burst may be a warm-up."""
    return samples.iloc[at // 2 : at].mean(), samples.iloc[at:].mean()


def _ended(run: Any, samples: pd.DataFrame, end: _End) -> tuple[tuple[Any, ...], Finding]:
    end_s = float(samples.t_s.iloc[end.at - 1])
    before, after = (each.tps for each in _means_around(samples, end.at))
    share = (end_s - run.window_start_s) / (run.window_end_s - run.window_start_s)
    message = end.words.format(f"{end_s:,.0f} s")
    message += f" It did {rate(before, run.rate_unit)} before and {figure(after)} after. "
    if share <= _NEGLIGIBLE_SHARE:
        phase, code = SUSTAINED, Code.BURST_ENDED
        message += "The window lies after that."
    else:
        phase, code = MIXED if share < 1 else BURST, Code.VOLUME_BURSTING
        message += (
            f"{min(share, 1):.0%} of the window lies before, so it gives {figure(run.tps)}; "
            f"`warmup: {end_s:.0f}` leaves the burst out."
        )
    return (phase, end_s, before, after), Finding(code, run.caption, message, (run.Index,))


def _held_to_baseline(
    configurations: Configurations, terms: Mapping[int, Terms], manifest: Manifest
) -> set[int]:
    """Those without measured IOPS that other sizes of the volume show not to have burst.

    While it bursts, a small gp2 volume is as fast as one of 1000 GB.
    """
    held = set()
    for line in lines_of(STORAGE, configurations, manifest):
        for less, more in combinations(line, 2):
            small, large = terms[less.config_id].gp2_iops, terms[more.config_id].gp2_iops
            gain = more.config.tps / less.config.tps
            if small < large and gain > _ROUGHLY * max(1, large / GP2_BURST_IOPS):
                in_proportion = gain <= _ROUGHLY * large / small
                held |= {less.config_id, *[more.config_id] * in_proportion}
    return {each for each in held if math.isnan(configurations.by_id[each].reads_s)}


def _of_volume(config: Configuration, terms: Terms) -> _Doubt:
    """For a run in which no burst was seen to end."""
    baseline, volumes = terms.gp2_iops, config.database_hosts * terms.volumes
    iops = (config.reads_s + config.writes_s) / volumes
    most = (config.read_kib_s + config.write_kib_s) / _SMALLEST_REQUEST_KIB / volumes
    # Spread over a long run, all the credits add next to nothing.
    with_credits = baseline + GP2_CREDITS / (config.duration_s or math.nan)
    bounds = (iops, most, with_credits)
    if not terms.volume_bursts or any(each <= _NOTICEABLE * baseline for each in bounds):
        return _Doubt(SUSTAINED)
    sustains = f"A gp2 volume of {terms.volume_gb:g} GB sustains {baseline:.0f} IOPS"
    if math.isnan(iops):
        minutes = GP2_CREDITS / (GP2_BURST_IOPS - baseline) / 60
        return _Doubt(
            None,
            f"{sustains}, but can burst to {GP2_BURST_IOPS} for {minutes:.0f} minutes. The IOPS "
            "were not measured, and nothing shows that the credits ran out.",
        )
    if iops > _ROUGHLY * with_credits:
        # No credits would have paid for that, so the volume counts requests otherwise.
        return _Doubt(None)
    minutes = GP2_CREDITS / (iops - baseline) / 60
    return _Doubt(
        BURST,
        f"{sustains}, but did {iops:.0f}. Its credits never ran out: at that rate they last "
        f"{minutes:.0f} minutes.",
    )


def _of_instance(config: Configuration, terms: Terms) -> _Doubt:
    baseline = terms.sustained_cpu_pct
    is_held = config.busy_pct <= _NOTICEABLE * baseline or config.cpu_steal_pct >= STEAL_LIMIT_PCT
    if not terms.instance_bursts or is_held:
        return _Doubt(SUSTAINED)
    lasting = "under a lasting load it slows to its baseline CPU share, or is billed extra"
    if config.busy_pct > baseline:
        used = f"was {config.busy_pct:.0f}% busy against a baseline of {baseline:g}%"
        return _Doubt(BURST, f"{terms.instance} is burstable, and {used}: {lasting}.")
    return _Doubt(None, f"{terms.instance} is burstable: {lasting}.")
