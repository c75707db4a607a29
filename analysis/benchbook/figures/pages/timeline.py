"""The sections about time: events, replication and dips."""

from dataclasses import replace

import pandas as pd

from benchbook.figures.blocks import Block, Item, Missing, Table, Text
from benchbook.figures.charts import timeline as charts
from benchbook.figures.phrases import sentences
from benchbook.figures.sentences import timeline as told
from benchbook.figures.series_names import series_name, series_run
from benchbook.figures.subset import StudySubset

_EVENT_COST = """event event_status duration_s series unit tps_before tps_during tps_after
    overhead_pct overhead_low_pct overhead_high_pct effect recovery_s began"""
_EVENT_RESOURCES = """event latency_series latency_before_ms latency_during_ms latency_after_ms
    io_source device read_before_kib_s read_during_kib_s read_after_kib_s write_before_kib_s
    write_during_kib_s write_after_kib_s"""


def timeline(subset: StudySubset) -> list[Block]:
    found = subset.analysis.timeline
    items: list[Item] = [*told.events(found), *told.replication(found), *told.dips(subset)]
    blocks = [*_events(subset), *_replication(subset), *_dips(subset)]
    if blocks:
        closing = "" if found.dips.frame.empty else told.search_extent(found)
        answer = Text(items=items, closing=closing, tone="answer")
        return [answer, *blocks] if items or closing else blocks
    if found.series.frame.empty:
        how = "Add a PMM export, a CSV of time and value, or a log made with --report-interval=1."
        return [Missing("The study has no time series", how)]
    what = (
        f"The study has no events or replicas, and in a sweep of {len(found.series.logged):,} "
        f"short runs its {len(found.series.frame):,} time series are not searched for dips"
    )
    return [Missing(what, "Name those to search and draw under `dips.series`.")]


def _events(subset: StudySubset) -> list[Block]:
    table = subset.analysis.table("events")
    if table.empty:
        return []
    note = "Overhead is against the undisturbed time just before. The interval is within one run."
    blocks: list[Block] = [
        charts.events(subset.analysis.timeline),
        subset.table_block("events", "What each event cost", _EVENT_COST, note=note, rows=table),
    ]
    if table[["latency_series", "io_source"]].notna().any(axis=None):
        title = "Latency and I/O around each event"
        resources = subset.table_block("events", title, _EVENT_RESOURCES, rows=table)
        blocks.append(resources)
    return blocks


def _replication(subset: StudySubset) -> list[Block]:
    table = subset.analysis.table("replication")
    if table.empty:
        return []
    note = "Rates are seconds of lag, or queued transactions, per second."
    return [
        charts.replication(subset.analysis.timeline),
        subset.table_block("replication", "Replication episodes", note=note, rows=table),
    ]


def _dips(subset: StudySubset) -> list[Block]:
    analysis = subset.analysis
    found, settings = analysis.timeline.dips, analysis.manifest.dips
    if found.frame.empty:
        return []
    series = analysis.timeline.series
    # A sweep's runs are drawn on their own pages.
    is_sweep = len(series.logged) > 1 and not settings.series
    drawn = [n for n in found.frame.series_id if not (is_sweep and series_run(series.rows[n]))]
    harmless = found.frame.dips[~found.frame.is_work].any()
    note = sentences(
        f"A dip is a stretch under {settings.below:.0%} of the series' median that its own "
        "variation does not explain. Level, depth and duration are medians over the dips.",
        harmless and "Those in latency, queues or idle time lose no work, and are only listed.",
    )
    each = subset.table_block("dips", "Dips in each series", note=note)
    return [
        charts.dips(subset),
        charts.each_series(subset, drawn),
        _by_run(subset, each, found.frame),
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
