"""Dips, events and replication in sentences."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from benchbook.figures.blocks import Item
from benchbook.figures.phrases import counted, joined, number, sentences
from benchbook.figures.series_names import series_name, series_run
from benchbook.figures.subset import StudySubset
from benchbook.metrics.analysis import Analysis
from benchbook.metrics.timeline import Timeline
from benchbook.metrics.timeline.events import NOT_MEASURED, UNFINISHED
from benchbook.metrics.timeline.replication import FLOW_CONTROL, IN_STEP, LAG
from benchbook.metrics.timeline.series import EXPORT, SYSBENCH
from benchbook.metrics.timeline.wording import duration
from benchbook.stats.backlog import BEHIND, CATCHING_UP, CAUGHT_UP, FALLING_BEHIND, NOT_REPORTED

MOST_ITEMS = 6
_MOST_IN_SUMMARY = 3
_MOST_AFTER_TALLY = 3
_MOST_SIDES = 5
_GRAVEST_FIRST = (FALLING_BEHIND, BEHIND, NOT_REPORTED, CATCHING_UP)


def timeline_sentences(analysis: Analysis) -> list[Item]:
    """For the summary. Beside runs, which have their own stalls, only regular dips are news."""
    timeline, gravest = analysis.timeline, analysis.timeline.dips.gravest
    is_news = analysis.runs.facts.empty or (len(gravest) > 0 and gravest.period_s.notna().any())
    return [
        *events(timeline, _MOST_IN_SUMMARY),
        *replication(timeline, _MOST_IN_SUMMARY),
        *(dips(StudySubset(analysis), 1) if is_news else []),
    ]


def dips(subset: StudySubset, most: int = MOST_ITEMS) -> list[Item]:
    timeline = subset.analysis.timeline
    table = timeline.dips.frame
    searched = table[table.is_work.astype(bool) & table.dips.notna()]
    if searched.empty:
        return []
    if searched.dips.any():
        tally = _runs_with_dips(subset, searched[searched.is_throughput])
        each = _each_dip(subset)
        return (tally + each[:_MOST_AFTER_TALLY])[:most] if tally else _first(each, most, "series")
    low: list[Any] = list(searched.dropna(subset="why_none").itertuples())
    reasons = [
        f"{series_name(subset, timeline.series.rows[row.series_id])} {row.why_none}"
        for row in low[:_MOST_IN_SUMMARY]
    ]
    text = sentences(
        f"{len(searched):,} series of throughput, I/O or CPU use "
        f"{'was' if len(searched) == 1 else 'were'} searched for stretches under "
        f"{timeline.series.manifest.dips.below:.0%} of the median.",
        low
        and f"{len(low):,} went that low, so this does not show that all was steady: "
        f"{'; '.join(reasons)}.",
    )
    if not (others := int(table.dips.sum())):
        return [Item(text, "No dips found.")]
    listed = f"Other series, such as latency or queues, had {counted(others, 'dip')}."
    return [Item(sentences(text, listed), "No dips in throughput, I/O or CPU use.")]


def _runs_with_dips(subset: StudySubset, table: pd.DataFrame) -> list[Item]:
    """From the runs' throughput series."""
    dipped, stalled = (table.dips > 0).to_numpy(), int(table.is_stall.sum())
    if not stalled and (len(table) < 2 or not dipped.any()):
        return []
    config_ids = subset.analysis.runs.used.config_id.reindex(table.run_id)
    known = [int(each) for each in config_ids.dropna().unique()]
    by = [subset.colour] if subset.colour else []
    sides = [
        f"{dipped[own].sum()} of {own.sum()} with {subset.caption(ids[0], by)}"
        for ids in subset.groups(by, known)
        if dipped[own := config_ids.isin(ids).to_numpy()].any()
    ]
    is_telling = by and dipped.sum() > 1 and 0 < len(sides) <= _MOST_SIDES
    by_side = f": {joined(sides)}" if is_telling else ""
    text = sentences(
        f"Throughput dipped in {dipped.sum()} of {counted(len(table), 'run')}{by_side}.",
        stalled and f"In {stalled}, most dips are stalls, which the page on jitter shows.",
    )
    return [Item(text, "Runs with dips.")]


def _each_dip(subset: StudySubset) -> list[Item]:
    timeline = subset.analysis.timeline
    found: list[Any] = list(timeline.dips.gravest.itertuples())
    return [
        Item(
            sentences(
                f"{series_name(subset, row)} {_dip(each)}", _worst(each, timeline.dips.times)
            ),
            "Dips.",
            series_run(row),
        )
        for each in found
        for row in [timeline.series.rows[each.series_id]]
    ]


def search_extent(timeline: Timeline) -> str:
    """What was searched for dips, and what was not."""
    series, table = timeline.series, timeline.dips.frame
    rest = series.frame.drop(index=list(table.series_id))
    of_runs = rest.source == SYSBENCH
    kinds = {
        "the throughput of {}": ((of_runs & (rest.quantity == "tps")).sum(), "run"),
        "the latency of {}": ((of_runs & (rest.quantity != "tps")).sum(), "run"),
        "{} series of collectors": ((~of_runs & (rest.source != EXPORT)).sum(), ""),
        "{} exported series": ((rest.source == EXPORT).sum(), ""),
    }
    left_out = "; ".join(
        words.format(counted(count, noun) if noun else f"{count:,}")
        for words, (count, noun) in kinds.items()
        if count
    )
    return sentences(
        any(table.spans) and "A run's warm-up is not searched for dips.",
        left_out and f"Left out of the search: {left_out}. `dips.series` chooses others.",
    )


def events(timeline: Timeline, most: int = MOST_ITEMS) -> list[Item]:
    rows: list[Any] = list(timeline.events.frame.itertuples())
    return _first([Item(_event(row), f"{row.event}.") for row in rows], most, "events")


def replication(timeline: Timeline, most: int = MOST_ITEMS) -> list[Item]:
    table = timeline.replication.frame
    if table.empty:
        return []
    rows: list[Any] = [row for row in table.itertuples() if row.replica_status != IN_STEP]
    if not rows:
        text = f"{joined(table.replica.unique())} kept in step throughout."
        return [Item(text, "Replication.")]
    rank = {status: n for n, status in enumerate(_GRAVEST_FIRST)}
    rows.sort(key=lambda row: (rank.get(row.replica_status, len(rank)), -_length_s(row)))
    return _first([Item(_episode(row), "Replication.") for row in rows], most, "episodes")


def _first(items: list[Item], most: int, kind: str) -> list[Item]:
    if len(items) <= most:
        return items
    last = items[most - 1]
    return [*items[: most - 1], replace(last, text=f"{last.text} ({len(items):,} {kind} in all.)")]


def _length_s(row: Any) -> float:
    return 0.0 if row.measure == FLOW_CONTROL else float(row.duration_s)


def _dip(row: Any) -> str:
    times = "once" if row.dips == 1 else counted(int(row.dips), "time")
    unit = f" {row.unit}" if isinstance(row.unit, str) else ""
    levels = f" (from {number(row.usual_level)} to {number(row.dip_level)}{unit})"
    each = " at a time" * (row.dips > 1 and math.isnan(row.period_s))
    return (
        f"fell by {number(row.depth_pct)}%"
        + ("" if math.isnan(row.usual_level) else levels)
        + f" {times}"
        + ("" if math.isnan(row.duration_s) else f", for {duration(row.duration_s)}{each}")
        + ("." if math.isnan(row.period_s) else f" every {duration(row.period_s)}.")
    )


def _worst(row: Any, times: pd.DataFrame) -> str:
    """The medians over the dips would hide one outage among small ones."""
    own = times[times.series_id == row.series_id]
    loss = own.depth_pct * own.duration_s
    if not loss.max() > 2 * row.depth_pct * row.duration_s:
        return ""
    worst: Any = own.loc[loss.idxmax()]
    return f"The worst fell by {number(worst.depth_pct)}% for {duration(worst.duration_s)}."


def _event(row: Any) -> str:
    if row.event_status == NOT_MEASURED:
        return f"Not measured. {row.note}"
    interval = f"95% interval {number(row.overhead_low_pct)}% to {number(row.overhead_high_pct)}%"
    interval = "too few samples for an interval" if math.isnan(row.overhead_low_pct) else interval
    cost = {
        "slower": f"It cost {number(row.overhead_pct)}% of throughput ({interval}).",
        "faster": f"Throughput rose: the overhead was {number(row.overhead_pct)}% ({interval}).",
        "same": f"It had no measurable cost ({interval}).",
        "inconclusive": f"Its cost is unclear: {number(row.overhead_pct)}% ({interval}).",
    }.get(row.effect)
    back = f"{duration(row.recovery_s)} later" if row.recovery_s else "at once"
    return sentences(
        f"It had not finished after {duration(row.during_s)}, when the data end."
        if row.event_status == UNFINISHED
        else f"It lasted {duration(row.duration_s)}.",
        cost,
        row.effect == "slower" and row.recovery_s >= 0 and f"Throughput was back {back}.",
        row.note,
    )


def _episode(row: Any) -> str:
    if row.measure == FLOW_CONTROL:
        if row.replica_status == NOT_REPORTED:
            return f"{row.replica} did not report its flow control."
        return f"Flow control paused {row.replica} for {number(row.paused_pct)}% of the time."
    is_lag = row.measure == LAG
    peak = row.peak_lag_s if is_lag else row.peak_queue
    unit = "s of lag" if is_lag else "transactions"

    def amount(value: float) -> str:
        return duration(value) if is_lag else f"{number(value)} transactions"

    rate = f"{number(row.catch_up_rate)} {unit} a second"
    left = f"{amount(row.last_backlog)} behind when the data end"
    outcome = {
        CAUGHT_UP: "It caught up while nothing was reported."
        if math.isnan(row.time_to_zero_s)
        else f"It caught up in {duration(row.time_to_zero_s)}, at {rate}.",
        CATCHING_UP: f"It is catching up at {rate}, and is {left}.",
        FALLING_BEHIND: f"It is falling behind by {number(row.growth_rate)} {unit} a second.",
        BEHIND: f"It is not catching up, and is {left}.",
    }.get(row.replica_status)
    facts = [
        *[f"did not report its {row.measure} for {duration(row.missing_s)}"] * (row.missing_s > 0),
        *[f"was up to {amount(peak)} behind"] * (not math.isnan(peak)),
    ]
    return sentences(f"From {row.began}, {row.replica} {joined(facts)}.", outcome)
