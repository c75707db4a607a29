"""The spread of throughput, and stalls."""

from benchbook.figures.blocks import Block, Missing
from benchbook.figures.chart import Chart
from benchbook.figures.charts import jitter as jitter_charts
from benchbook.figures.charts.run_timeline import run_timelines
from benchbook.figures.pages import doubts
from benchbook.figures.phrases import span
from benchbook.figures.sentences import usage
from benchbook.figures.subset import StudySubset
from benchbook.findings import Code

MOST_TIMELINES = 6


def jitter(subset: StudySubset) -> list[Block]:
    table = subset.table("jitter")
    if table.tps_p50.isna().all():
        return [Missing("No run has interval lines", "Run sysbench with `--report-interval=1`.")]
    samples = jitter_charts.Samples(subset)
    columns = """threads rate tps_p1 tps_p5 tps_p50 tps_p95 tps_jitter stalls stall_s
        longest_stall_s stall_period_s percentile latency_p50_ms latency_p99_ms"""
    items = [*usage.jitter(subset), *usage.stalls(subset)]
    note = f"Over intervals of {span(table.report_interval_s)} s; longer ones hide more."
    return [
        *doubts.with_answers(subset, items, Code.PERIODIC_STALLS),
        jitter_charts.strip(subset, samples),
        jitter_charts.box(subset),
        jitter_charts.ridge(subset, samples),
        jitter_charts.steadiness(subset) if len(subset.ids) > 1 else [],
        _roughest_runs(subset),
        subset.table_block("jitter", "Every configuration", columns, note=note),
        subset.table_block("stalls", "Every stall", folded=True),
    ]


def _roughest_runs(subset: StudySubset) -> list[Chart]:
    """A run of each of the configurations that stalled longest, or else varied most."""
    table = subset.table("jitter").dropna(subset="tps_p50")
    worst = table.sort_values(["stall_s", "tps_cv"], ascending=False).index[:MOST_TIMELINES]
    of_runs = subset.analysis.variation.runs
    chosen = {
        int(
            of_runs.loc[list(subset.frame.run_ids[each])]
            .sort_values(["stall_s", "tps_cv"])
            .index[-1]
        ): each
        for each in worst
    }
    return [
        chart.model_copy(
            update={
                "name": "roughest-runs",
                "title": "The roughest runs over time" if len(chosen) > 1 else "The run over time",
                "selector": {"run": f"{run_id}: {subset.caption(chosen[run_id])}".rstrip(": ")},
            }
        )
        for run_id, chart in run_timelines(subset.analysis, list(chosen), 1600).items()
    ]
