"""How much a server carries, and where more threads or more of a label stop helping."""

from collections import Counter
from typing import Any

import pandas as pd

from benchbook.figures.blocks import Item
from benchbook.figures.phrases import counted, joined, number, sentences, span
from benchbook.figures.subset import ABSENT, StudySubset
from benchbook.runs.labels import spell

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


def _tps(subset: StudySubset, config_id: Any) -> str:
    caveats = [subset.choice(config_id), "not steady" * (config_id in subset.unsteady)]
    aside = "; ".join(filter(None, caveats))
    return f"{number(subset.frame.tps[config_id])} {subset.words.tps}" + f" ({aside})" * bool(aside)


def throughput(subset: StudySubset) -> list[Item]:
    """Closed-loop throughput under each set of conditions, unless `sweeps` names every peak."""
    tps = subset.frame.tps[subset.frame.rate.isna()].dropna()
    swept = subset.table("scalability")
    if tps.empty or subset.words.is_own:
        return []
    if len(swept) <= MOST_LISTED and swept.thread_counts.sum() == len(tps):
        return []
    groups = subset.groups(subset.conditions, tps.index)
    if len(groups) > MOST_LISTED:
        return _most_often_highest(subset, len(groups))
    items = []
    for ids in groups:
        best: Any = tps[ids].idxmax()
        worst = tps[ids].idxmin()
        if best == worst:
            text = f"It is {_tps(subset, best)}."
        elif len(swept):
            text = f"The highest is {_tps(subset, best)}."
        else:
            text = f"It runs from {_tps(subset, worst)} to {_tps(subset, best)}."
        case = subset.caption(best, subset.conditions)
        items.append(Item(text, f"Throughput{f' with {case}' * bool(case)}.", subset.runs[best]))
    return items


def _most_often_highest(subset: StudySubset, cases: int) -> list[Item]:
    table = subset.table("ranking")
    labels = [name for name in subset.distinguishing(subset.ids) if name in table]
    choices = [name for name in labels if name not in (*subset.conditions, "threads")]
    winners = table.index[table.place == 1].unique()
    wins = Counter(filter(None, (subset.caption(each, choices) for each in winners)))
    parts = [f"{name} in {count}" for name, count in wins.most_common()]
    text = f"Of {cases} sets of conditions, the highest is that of {joined(parts, MOST_LISTED)}."
    return [Item(text, "Throughput.")] if parts else []


def rate_limited(subset: StudySubset) -> list[Item]:
    frame = subset.frame.dropna(subset=["rate", "latency_avg_ms"])
    if frame.empty:
        return []
    text = (
        f"At {span(frame.rate)} {subset.words.tps} asked for, {span(frame.tps)} were carried, "
        f"with a mean latency of {span(frame.latency_avg_ms)} ms."
    )
    return [Item(text, "Under a rate limit.")]


def sweeps(subset: StudySubset) -> list[Item]:
    table = subset.table("scalability")
    if table.empty or "threads" in subset.filters:
        return []
    if len(table) > MOST_LISTED:
        edge = int(table.peak_at_edge.sum())
        text = sentences(
            f"Over {len(table)} sweeps, the knee lies at {span(table.knee_threads)} threads "
            f"and the peak at {span(table.peak_threads)}.",
            edge and f"In {edge}, the peak is at the highest count tested and may lie beyond.",
        )
        return [Item(text, "Saturation.")]
    return [_sweep(subset, row) for row in table.itertuples()]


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
    caption = subset.sweep_caption(row.Index)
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
        f"The disk shows {busy:.0f}% util{subset.aside(config_id)}, "
        f"yet more threads give {number(to_come.max())}× the throughput."
    )
    return [Item(text, "%util is no limit.", subset.runs[config_id])]


def plateaus(subset: StudySubset) -> list[Item]:
    table = subset.table("plateaus")
    items = []
    for along, rows in table.groupby("along", sort=False):
        if along in subset.filters:
            continue
        level = rows.plateau_at_text.notna()
        if len(rows) > MOST_LISTED:
            places = joined(rows.plateau_at_text.dropna().unique())
            parts = [
                f"at {places} in {level.sum()} of {len(rows)} cases" * bool(level.any()),
                f"nowhere below the largest value tried in {(~level).sum()}" * (not level.all()),
            ]
        else:
            telling = [
                name
                for name in subset.ranks
                if name in rows and rows[name].nunique(dropna=False) > 1
            ]
            parts = [_plateau(subset, row, telling) for _, row in rows.iterrows()]
        text = f"Throughput levels off (within 2% of its best) {joined(filter(None, parts))}."
        items.append(Item(text, f"Along {along}."))
    return items


def _plateau(subset: StudySubset, row: pd.Series, telling: list[str]) -> str:
    values = {name: ABSENT if pd.isna(row[name]) else spell(row[name]) for name in telling}
    case = ", ".join(subset.value_name(name, text) for name, text in values.items())
    at = row.plateau_at_text
    place = "nowhere below the largest value tried" if pd.isna(at) else f"at {at}"
    return f"{place} for {case}" if case else place
