"""How much a server carries, and where more threads or more of a label stop helping."""

from typing import Any, NamedTuple

import pandas as pd

from benchbook.figures.blocks import Item
from benchbook.figures.phrases import counted, joined, number, relative, sentences, span
from benchbook.figures.sentences import best, naming
from benchbook.figures.subset import StudySubset
from benchbook.metrics.axes import Line, levelling

_MOST_RISES = 2
_NOTABLE_GAIN = 1.1
MOST_LISTED = 4
_BUSY_PCT = 90
_WORTH_TELLING = 1.5
_COLLAPSED = 0.8
_LIMITS = {
    "cpu": "CPU",
    "io": "disk I/O",
    "memory": "memory",
    "locks": "row locks",
    "flushing": "the engine's background writes",
    "replication": "replication",
    "client": "the client or the network",
    "steal": "the hypervisor",
}


class _Rise(NamedTuple):
    """The configurations at which a line begins, comes within 2% of its best, and ends."""

    line: Line
    first: int
    level: int
    last: int


def throughput(subset: StudySubset) -> list[Item]:
    """Closed-loop throughput under each set of conditions, unless `sweeps` names every peak."""
    closed = subset.frame.tps[subset.frame.rate.isna()].count()
    swept = subset.table("scalability")
    is_told = len(swept) <= MOST_LISTED and swept.thread_counts.sum() == closed
    return [] if is_told or subset.words.is_own else best.best(subset, "tps")


def rate_limited(subset: StudySubset) -> list[Item]:
    frame = subset.frame.dropna(subset=["rate", "latency_avg_ms"])
    if frame.empty:
        return []
    text = (
        f"At {span(frame.rate)} {subset.words.tps} asked for, {span(frame.tps)} were carried, "
        f"with a mean latency of {span(frame.latency_avg_ms)} ms."
    )
    return [Item(text, "Under a rate limit.")]


def sweeps(subset: StudySubset, most: int = MOST_LISTED) -> list[Item]:
    table = subset.table("scalability")
    if table.empty or "threads" in subset.filters:
        return []
    if len(table) <= most:
        return [_sweep(subset, row) for row in table.itertuples()]
    edge = int(table.peak_at_edge.sum())
    frame = subset.frame
    lasts = (
        frame.dropna(subset="threads")
        .sort_values("threads")
        .drop_duplicates("sweep_id", keep="last")
    )
    kept = (lasts.tps / lasts.sweep_id.map(frame.tps.groupby(frame.sweep_id).max())).dropna()
    fallen = kept[kept < _COLLAPSED]
    worst: Any = kept.idxmin()
    text = sentences(
        f"In {len(table)} sweeps, throughput peaks at {span(table.peak_threads)} threads.",
        edge
        and f"In {edge if edge < len(table) else 'each'}, that is the most tested, so it may rise "
        "further.",
        (table.knee_threads < table.peak_threads).any()
        and f"Past a knee at {span(table.knee_threads)}, threads add more waiting than work.",
        len(fallen)
        and f"It falls off in {len(fallen)}, at worst to {kept[worst]:.0%} of the peak"
        f"{naming.aside(subset, worst)}.",
    )
    return [Item(text, "Saturation.")]


def _sweep(subset: StudySubset, row: Any) -> Item:
    frame, saturation = subset.frame, subset.table("saturation")
    points = saturation[frame.sweep_id == frame.sweep_id[row.Index]]
    peak, knee = (
        points[points.threads == count].iloc[0] for count in (row.peak_threads, row.knee_threads)
    )
    remarks = [
        "the most tested" * bool(row.peak_at_edge),
        "not steady" * (peak.name in subset.unsteady),
        f"limited by {_LIMITS[peak.limited_by]}" if peak.limited_by in _LIMITS else "",
    ]
    aside = "; ".join(filter(None, remarks))
    text = f"Peaks at {number(row.peak_tps)} {subset.words.tps} with "
    text += counted(row.peak_threads, "thread") + f" ({aside})" * bool(aside)
    if row.knee_threads == row.peak_threads:
        text += ", which is also the knee."
    else:
        text += f". The knee is at {counted(row.knee_threads, 'thread')}, "
        text += f"with {knee.tps / row.peak_tps:.0%} of the peak"
        slower = peak.latency_avg_ms / knee.latency_avg_ms if knee.latency_avg_ms > 0 else None
        text += (
            "." if pd.isna(slower) else f"; from there to the peak, latency grows {slower:.1f}×."
        )
    last = points.sort_values("threads").iloc[-1]
    if last.tps < _COLLAPSED * row.peak_tps:
        text += f" At {last.threads} threads it falls to {last.tps / row.peak_tps:.0%} of the peak."
    caption = naming.sweep(subset, row.Index)
    return Item(text, f"{caption}." if caption else "Saturation.", subset.runs[peak.name])


def utilisation(subset: StudySubset) -> list[Item]:
    """The starkest case of a disk that looked full and was not."""
    table = subset.table("saturation")
    table = table[table.rate.isna() & (table.tps > 0)].sort_values("threads", ascending=False)
    to_come = table.tps.groupby(subset.frame.sweep_id).cummax() / table.tps
    to_come = to_come[table.disk_util_pct >= _BUSY_PCT]
    if not to_come.max() >= _WORTH_TELLING:
        return []
    config_id: Any = to_come.idxmax()
    busy = min(100, table.disk_util_pct[config_id])
    text = (
        f"The disk shows {busy:.0f}% util{naming.aside(subset, config_id)}, "
        f"yet more threads give {number(to_come.max())}× the throughput."
    )
    return [Item(text, "%util is no limit.", subset.runs[config_id])]


def _rises(subset: StudySubset) -> dict[str, list[_Rise]]:
    analysis, within = subset.analysis, set(subset.ids)
    by_label: dict[str, list[_Rise]] = {}
    for line, level in levelling(analysis.configurations, analysis.manifest):
        if within.issuperset(ids := list(line.config_ids)):
            by_label.setdefault(line.along, []).append(_Rise(line, ids[0], level, ids[-1]))
    return by_label


def plateaus(subset: StudySubset) -> list[Item]:
    """What more of each label brings, and where that ends."""
    return [_effect(subset, rises) for rises in _rises(subset).values()]


def gains(subset: StudySubset) -> dict[str, Item]:
    """The same by label, for those of which more does buy throughput."""
    tps = subset.frame.tps
    return {
        along: _effect(subset, rises)
        for along, rises in _rises(subset).items()
        if any(tps[rise.level] > _NOTABLE_GAIN * tps[rise.first] for rise in rises)
    }


def _effect(subset: StudySubset, rises: list[_Rise]) -> Item:
    tell = _rises_in_brief if len(rises) > _MOST_RISES else _each_rise
    return Item(tell(subset, rises), f"Effect of {naming.subject(subset, rises[0].line.along)}.")


def _each_rise(subset: StudySubset, rises: list[_Rise]) -> str:
    line, tps = rises[0].line, subset.frame.tps
    firsts = [rise.first for rise in rises]
    telling = [n for n in subset.distinguishing(firsts) if n not in (line.along, *line.following)]

    def told(rise: _Rise) -> str:
        start, level, end = (_at(subset, line.along, [each]) for each in rise[1:])
        case = naming.caption(subset, rise.first, telling)
        opening = f"With {case}, throughput" if case else "Throughput"
        begins, ends = (
            f"{number(tps[each])} {subset.words.tps}" for each in (rise.first, rise.last)
        )
        if rise.level == rise.first:
            return f"{opening} gains nothing: {begins} at {start}, and {ends} at {end}."
        opening += f" rises from {begins} at {start}"
        if rise.level == rise.last:
            return f"{opening} to {ends} at {end}, and is still rising."
        peak = f"{number(tps[rise.level])} {subset.words.tps} at {level}"
        if tps[rise.last] < _COLLAPSED * tps[rise.level]:
            return f"{opening} to {peak}, and falls to {ends} at {end}."
        return f"{opening} and levels off with {peak}."

    return sentences(*map(told, rises))


def _rises_in_brief(subset: StudySubset, rises: list[_Rise]) -> str:
    along, tps = rises[0].line.along, subset.frame.tps
    rising = [rise.last for rise in rises if rise.level == rise.last]
    flat = [rise.first for rise in rises if rise.level == rise.first]
    level = [rise.level for rise in rises if rise.level not in (rise.first, rise.last)]
    shapes = [
        f"{shape} {_at(subset, along, ids)} in {'all ' * (len(ids) == len(rises))}{len(ids)}"
        for shape, ids in (
            ("is still rising at", rising),
            ("levels off at", level),
            ("gains nothing beyond", flat),
        )
        if ids
    ]
    shapes[0] += " cases" if len(shapes) == 1 else f" of {len(rises)} cases"
    change = relative(tps[rise.last] / tps[rise.first] for rise in rises if tps[rise.first] > 0)
    ends = _at(subset, along, [each for rise in rises for each in (rise.first, rise.last)])
    return sentences(
        change and f"From {ends}, throughput becomes {change}.", f"It {joined(shapes)}."
    )


def _at(subset: StudySubset, label: str, ids: list[int]) -> str:
    in_order = sorted(ids, key=subset.ranks[label].__getitem__)
    return naming.place(subset, label, *(subset.spelt[label][in_order[n]] for n in (0, -1)))
