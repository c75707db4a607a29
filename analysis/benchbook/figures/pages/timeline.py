"""The sections about time: events, replication and dips."""

from dataclasses import replace

import pandas as pd

from benchbook.figures.blocks import Block, Item, Missing, Table, Text
from benchbook.figures.phrases import sentences
from benchbook.figures.sentences import timeline as told
from benchbook.figures.series_names import series_name, series_run
from benchbook.figures.subset import StudySubset


def timeline(subset: StudySubset) -> list[Block]:
    found = subset.analysis.timeline
    if not all(each.frame.empty for each in (found.events, found.replication, found.dips)):
        items: list[Item] = [*told.events(found), *told.replication(found), *told.dips(subset)]
        closing = "" if found.dips.frame.empty else told.search_extent(found)
        return [Text(items=items, closing=closing, tone="answer")]
    if found.series.frame.empty:
        how = "Add a PMM export, a CSV of time and value, or a log made with --report-interval=1."
        return [Missing("The study has no time series", how)]
    what = (
        f"The study has no events or replicas, and in a sweep of {len(found.series.logged):,} "
        f"short runs its {len(found.series.frame):,} time series are not searched for dips"
    )
    return [Missing(what, "Name those to search and draw under `dips.series`.")]


def dips(subset: StudySubset) -> list[Block]:
    found, settings = subset.analysis.timeline.dips, subset.analysis.manifest.dips
    if found.frame.empty:
        return []
    harmless = found.frame.dips[~found.frame.is_work].any()
    note = sentences(
        f"A dip is a stretch under {settings.below:.0%} of the series' median that its own "
        "variation does not explain. Level, depth and duration are medians over the dips.",
        harmless and "Those in latency, queues or idle time lose no work, and are only listed.",
    )
    return [
        _by_run(subset, subset.table_block("dips", "Dips in each series", note=note), found.frame),
        _by_run(subset, subset.table_block("dip_times", "Every dip", folded=True), found.times),
    ]


def _by_run(subset: StudySubset, table: Table, source: pd.DataFrame) -> Table:
    if source.empty:
        return table
    rows = subset.analysis.timeline.series.rows
    names = {each: series_name(subset, rows[each]) for each in source.series_id.unique()}
    return replace(
        table,
        shown={"series": [names[each] for each in source.series_id]},
        runs=[series_run(rows[each]) for each in source.series_id],
    )
