"""Throughput and latency, and where more load stops helping."""

from benchbook.figures.blocks import Block, Missing, Text
from benchbook.figures.charts import results
from benchbook.figures.sentences import capacity
from benchbook.figures.subset import StudySubset


def throughput(subset: StudySubset) -> list[Block]:
    own = results.own_metrics(subset)
    has_tps = subset.frame.tps.notna().any() and not subset.words.is_own
    if not has_tps and not own and subset.frame.latency_avg_ms.isna().all():
        how = "Add sysbench's output, or a table of results under `measurements` in study.yml."
        return [Missing("No throughput was measured", how)]
    items = [
        *capacity.throughput(subset),
        *capacity.sweeps(subset),
        *capacity.rate_limited(subset),
        *capacity.utilisation(subset),
        *capacity.plateaus(subset),
    ]
    return [Text(items=items, tone="answer")]


def saturation(subset: StudySubset) -> list[Block]:
    if subset.analysis.configurations.frame.sweep_id.duplicated().any():
        return []
    how = "Run the same test at 1, 2, 4, 8 and more threads, until throughput stops rising."
    return [Missing("Saturation needs runs that differ only in threads", how)]
