"""Runs that only a date or their place in a file tells apart: repeats, unless they disagree."""

from collections.abc import Iterable
from itertools import combinations, pairwise
from statistics import fmean, median
from typing import NamedTuple

import pandas as pd

from benchbook.config import Manifest
from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.runs import labels
from benchbook.runs.record import Record, grouped
from benchbook.runs.stated.incidentals import counts_repeats
from benchbook.sheets.labels import named_in

# The repeats of a sound benchmark lie within a few percent, and a noisy one's rarely leave a gap.
PLAIN_RATIO = 1.3
# Once some runs are known to differ, or with only a number to go by, the rest must be this close.
CLOSE_RATIO = 1.05
POSITION, DATE = "position", "date"


class _Basis(NamedTuple):
    label: str
    """The label that keeps the runs apart if they disagree."""
    origin: str
    remedy: str


_BY_POSITION = _Basis(
    POSITION, "their place in a file", "label them with `each`, or keep one with `take`"
)
BY_DATE = _Basis(DATE, "their dates", "label them with a rule")


class _Result(NamedTuple):
    origin: str
    path: str
    status: str
    tps: float
    lowest_fifth_tps: float
    highest_fifth_tps: float


class _Run(NamedTuple):
    run_id: int
    record: Record
    facts: _Result
    occasion: str
    """Its date or position."""


def settle_repeats(
    records: dict[int, Record], facts: pd.DataFrame, manifest: Manifest
) -> list[Finding]:
    """Labels the assumed repeats that plainly disagree, and tells of all that were assumed."""
    # Where a result table has no throughput, its first metric stands in.
    first = {run_id: next(iter(run.values.values()), None) for run_id, run in records.items()}
    rows = facts[list(_Result._fields)].fillna({"tps": pd.Series(first, dtype="float64")})
    runs = [_Run(at, records[at], _Result(*row), "") for at, *row in rows.itertuples()]
    logs = [run for run in runs if run.facts.origin == "log"]
    dated = [run._replace(occasion=run.record.stamp) for run in runs if run.record.stamp]
    asked = named_in(manifest)
    counted = [run for run in logs if run.record.counter and run.record.counter not in asked]
    return [
        *_settle(_with_positions(logs), _BY_POSITION),
        *_settle(dated, BY_DATE),
        *_count_as_repeats(counted),
    ]


def _count_as_repeats(runs: list[_Run]) -> list[Finding]:
    """A bare 1, 2, 3 in the names counts repeats if it makes no difference anywhere."""
    numbered = [run.record for run in runs if run.record.counter in run.record.labels]
    if not numbered:
        return []
    name = str(numbered[0].counter)
    sweeps = grouped(runs, lambda run: run.record.labelled(without=(name,)))
    levels = [[run.facts.tps for run in alike] for sweep in sweeps for alike in _alike(sweep)]
    spans = [max(each) / min(each) for each in levels if len(each) > 1]
    if not spans or median(spans) >= CLOSE_RATIO or max(spans) >= PLAIN_RATIO:
        return []
    for record in numbered:
        record.labels["repeat"] = record.labels.pop(name)
        record.origins["repeat"] = record.origins.pop(name)
    message = (
        "They differ only in a number in their names, and agree, so they are averaged as repeats. "
        "If it stands for something, give it a label."
    )
    return [Finding(Code.REPEATS_ASSUMED, _paths(runs), message, tuple(run.run_id for run in runs))]


def _with_positions(runs: list[_Run]) -> list[_Run]:
    """Each run's place among its like in its file. A failed attempt has the next one's."""
    placed = []
    uncounted = (run for run in runs if not counts_repeats(run.record.fact("heading") or ""))
    for alike in grouped(
        uncounted, lambda run: (run.facts.path, run.record.labelled(without=()), run.record.load)
    ):
        done = 0
        for run in alike:
            placed.append(run._replace(occasion=str(done + 1)))
            done += run.facts.status == "complete"
    return placed


def _settle(runs: list[_Run], basis: _Basis) -> list[Finding]:
    parted: list[_Run] = []
    pooled: list[_Run] = []
    example = ""
    for sweep in grouped(runs, lambda run: run.record.labelled()):
        # A label of this name, even `null`, is the user's word on the matter.
        if any(basis.label in run.record.labels for run in sweep):
            continue
        if len(set(_agreeing(sweep, PLAIN_RATIO).values())) > 1:
            first_like = _agreeing(sweep, CLOSE_RATIO)
            for run in sweep:
                run.record.labels[basis.label] = first_like[run.occasion]
                run.record.origins[basis.label] = f"{basis.origin}, as the runs disagree"
            parted += sweep
            example = example or _widest_gap(sweep)
        for alike in _alike(sweep):
            for repeats in grouped(alike, lambda run: run.record.labels.get(basis.label)):
                pooled += repeats if len({run.occasion for run in repeats}) > 1 else []
    messages = {
        Code.REPEATS_PARTED: (
            parted,
            f"They differ only in {basis.origin}, but {example}. "
            f"The label `{basis.label}` keeps them apart.",
        ),
        Code.REPEATS_ASSUMED: (
            pooled,
            f"They differ only in {basis.origin}, so they are averaged as repeats. "
            f"If something changed between them, {basis.remedy}.",
        ),
    }
    return [
        Finding(code, _paths(about), message, tuple(run.run_id for run in about))
        for code, (about, message) in messages.items()
        if about
    ]


def _paths(runs: list[_Run]) -> str:
    return listed(dict.fromkeys(run.facts.path for run in runs), 2)


def _alike(sweep: Iterable[_Run]) -> list[list[_Run]]:
    """The whole runs that would be averaged."""
    whole = (run for run in sweep if run.facts.status == "complete" and run.facts.tps > 0)
    return grouped(whole, lambda run: run.record.load)


def _agreeing(sweep: list[_Run], within: float) -> dict[str, str]:
    """For each occasion, the first of those that it agrees with, directly or through others."""
    gaps: dict[tuple[str, str], list[float]] = {}
    for alike in _alike(sweep):
        by_occasion = sorted(grouped(alike, lambda run: run.occasion), key=_level)
        # Agreement passes from neighbour to neighbour, which spares a long series all the pairs.
        many = len(by_occasion) > 20
        for slow, fast in pairwise(by_occasion) if many else combinations(by_occasion, 2):
            one, other = sorted((slow[0].occasion, fast[0].occasion))
            gaps.setdefault((one, other), []).append(_gap(slow, fast))
    occasions = sorted({run.occasion for run in sweep}, key=labels.natural_key)
    first_like = {occasion: occasion for occasion in occasions}

    def join(one: str, other: str) -> None:
        first, later = sorted((first_like[one], first_like[other]), key=labels.natural_key)
        first_like.update({key: first for key, value in first_like.items() if value == later})

    for pair, ratios in gaps.items():
        if median(ratios) < within:
            join(*pair)
    # One that cannot be judged, such as a false start or the rest of a sweep, joins a neighbour.
    judged = {occasion for pair in gaps for occasion in pair}
    for at, occasion in enumerate(occasions):
        if occasion not in judged:
            join(
                occasion,
                occasions[at - 1] if at else min(judged or [occasion], key=occasions.index),
            )
    return first_like


def _level(runs: list[_Run]) -> float:
    return fmean(run.facts.tps for run in runs)


def _gap(slow: list[_Run], fast: list[_Run]) -> float:
    """Their ratio; but 1 if a fifth of the slower was as fast as a fifth of the faster."""
    best = max(run.facts.highest_fifth_tps for run in slow)
    worst = min(run.facts.lowest_fifth_tps for run in fast)
    return 1 if best >= worst else _level(fast) / _level(slow)


def _widest_gap(sweep: list[_Run]) -> str:
    spans = [[run.facts.tps for run in alike] for alike in _alike(sweep)]
    widest = max(spans, key=lambda rates: max(rates) / min(rates))
    return f"one is {max(widest) / min(widest):.1f} times as fast as another"
