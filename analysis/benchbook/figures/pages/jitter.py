"""The spread of throughput, and stalls."""

from benchbook.figures.blocks import Block, Missing, Text
from benchbook.figures.phrases import span
from benchbook.figures.sentences import usage
from benchbook.figures.subset import StudySubset


def jitter(subset: StudySubset) -> list[Block]:
    table = subset.table("jitter")
    if table.tps_p50.isna().all():
        return [Missing("No run has interval lines", "Run sysbench with `--report-interval=1`.")]
    items = [*usage.jitter(subset), *usage.stalls(subset)]
    closing = f"Over intervals of {span(table.report_interval_s)} s; longer ones hide more."
    return [Text(items=items, closing=closing, tone="answer")]
