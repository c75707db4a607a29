"""The server's counters that stand out while a run stalls."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchbook.config.model import DATABASE
from benchbook.metrics.counters.measuring import Counters
from benchbook.metrics.counters.recordings import by_step
from benchbook.metrics.counters.topics import TOPICS, keys_of
from benchbook.samples.counters import Recording, of_exports, of_loops
from benchbook.samples.observations import Observations
from benchbook.samples.windows import define_placements
from benchbook.stats import Floats

MOST_SHOWN = 3
_FEWEST_STEPS = 20
_MOST_STALLS = 0.75
_RARE = 0.1
# How rarely a counter may stand out by chance. Hundreds are tried, and few are known as causes.
_BY_CHANCE, _BY_CHANCE_IF_KNOWN = 1e-4, 0.01
_TIMES_USUAL = {"total": 2.0, "gauge": 1.2}
_ECHO = 0.95
# Any stall holds up the threads, whatever its cause.
_SYMPTOMS = {
    "threads_running",
    "trx_active_transactions",
    "threadpool_threads",
    "threads_connected",
}
_EXPLAINING = {key for topic in TOPICS.values() for key in keys_of(topic)} | {
    *("innodb_checkpoint_age", "log_lsn_checkpoint_age", "rocksdb_memtable_unflushed"),
    *("innodb_buffer_pool_pages_dirty", "innodb_buffer_pool_pages_free", "wsrep_local_recv_queue"),
    *("buffer_pool_pages_dirty", "buffer_pool_pages_free"),
}


class Mover(NamedTuple):
    counter: str
    is_rate: bool
    t_s: Floats
    values: Floats


Candidate = tuple[tuple[bool, float], Mover]
"""With whether it is known as a cause, and how far it stands out."""


def moving_with_stalls(
    observed: Observations, counters: Counters, stalls: pd.DataFrame
) -> dict[int, list[Mover]]:
    """By run, the clearest first. `stalls` has run_id, stall_start_s and stall_s."""
    stalls = stalls[stalls.run_id.isin(counters.frame.index.unique("run_id"))]
    if stalls.empty:
        return {}
    placements, roles = observed.alignment.counter_placements, observed.resources.roles
    placements = placements[placements.run_id.isin(stalls.run_id)]
    found: dict[int, list[Candidate]] = defaultdict(list)
    facts = observed.runs.facts
    with observed.connect() as con:
        observed.alignment.relation.define(con, observed.quantities)
        define_placements(con, placements)
        for each in chain(of_loops(con, placements), of_exports(con)):
            if not each.host or roles.get(each.run_id, {}).get(each.host, DATABASE) == DATABASE:
                window = facts.window_start_s[each.run_id], facts.window_end_s[each.run_id]
                known = counters.frame.loc[[each.run_id]].droplevel("run_id")
                own = stalls[stalls.run_id == each.run_id]
                found[each.run_id] += _candidates(each, known, own, window)
    return {run_id: _without_echoes(each) for run_id, each in found.items()}


def _candidates(
    recording: Recording, known: pd.DataFrame, stalls: pd.DataFrame, window: tuple[float, float]
) -> Iterator[Candidate]:
    assert recording.t_s is not None
    t_s = recording.t_s
    starts, ends = (
        each.to_numpy()[:, None]
        for each in (stalls.stall_start_s, stalls.stall_start_s + stalls.stall_s)
    )
    overlap_s = np.minimum(ends, t_s[1:]) - np.maximum(starts, t_s[:-1])
    during = (overlap_s > 0) & (overlap_s >= np.minimum(np.diff(t_s), ends - starts) / 2)
    during = during[during.any(axis=1)]
    usual = (overlap_s <= 0).all(axis=0)
    usual &= (t_s[:-1] >= window[0]) & (t_s[1:] <= window[1])
    if not len(during) or usual.sum() < _FEWEST_STEPS:
        return
    totals = set(known.index[known.per_s.notna()])
    for key, values in by_step(recording, totals):
        if key in known.index and key not in _SYMPTOMS and np.isnan(values[usual]).mean() < 0.5:
            chance = _BY_CHANCE_IF_KNOWN if key in _EXPLAINING else _BY_CHANCE
            filled = np.where(np.isnan(values), np.nanmedian(values[usual]), values)
            if clarity := _clarity(filled, during, usual, chance, is_total=key in totals):
                mover = Mover(known.counter[key], key in totals, t_s[1:], values)
                yield (key in _EXPLAINING, clarity), mover


def _clarity(
    values: Floats, during: np.ndarray, usual: np.ndarray, chance: float, *, is_total: bool
) -> float:
    """By how many standard deviations it stands out, or 0. `during` has a row per stall."""
    from scipy.special import bdtrc

    moves = np.diff(values)
    # What only grows or shrinks is at its extreme at the run's end, stall or not.
    if not is_total and not moves.min() < 0 < moves.max():
        return 0
    in_stalls = [during @ values / during.sum(axis=1)]
    if not is_total:
        # A level that causes a stall, as a full log does, is at its extreme when that begins.
        in_stalls.append(values[np.maximum(during.argmax(axis=1) - 1, 0)])
    mean, times = values[usual].mean(), _TIMES_USUAL["total" if is_total else "gauge"]
    # A total that falls only echoes the throughput.
    for sign, bound in ((1, mean * times), *([] if is_total else [(-1, mean / times)])):
        extreme, normal = np.max(sign * np.array(in_stalls), axis=0), sign * values[usual]
        hits = (extreme > np.quantile(normal, 1 - _RARE)) & (extreme >= sign * bound)
        is_far_out = (extreme > 2 * normal.max() - normal.mean()).mean() >= _MOST_STALLS
        is_unlikely = bdtrc(hits.sum() - 1, hits.size, _RARE * len(in_stalls)) <= chance
        if hits.mean() >= _MOST_STALLS and (is_far_out or is_unlikely):
            return float((extreme.mean() - normal.mean()) / values.std())
    return 0


def _without_echoes(candidates: list[Candidate]) -> list[Mover]:
    kept: list[Mover] = []
    for _, mover in sorted(candidates, key=lambda each: each[0], reverse=True):
        series = pd.Series(mover.values)
        is_echo = any(
            each.counter == mover.counter
            or (each.t_s.size == series.size and abs(series.corr(pd.Series(each.values))) > _ECHO)
            for each in kept
        )
        if not is_echo:
            kept.append(mover)
        if len(kept) == MOST_SHOWN:
            break
    return kept
