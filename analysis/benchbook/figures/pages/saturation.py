"""Throughput and latency, and where more load stops helping."""

from dataclasses import replace

from benchbook.figures.blocks import Block, Missing
from benchbook.figures.charts import load, results
from benchbook.figures.pages import doubts
from benchbook.figures.sentences import capacity
from benchbook.figures.subset import StudySubset
from benchbook.findings import Code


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
    codes = Code.BASELINE_MISSING, Code.BASELINE_UNSTEADY, Code.CLIENT_BUSY
    more = Code.LITTLES_LAW, Code.RATE_NOT_KEPT, Code.REPEATS_APART, Code.PERCENTILE_CAPPED
    blocks = doubts.with_answers(subset, items, *codes, *more)
    if not subset.words.is_own:
        blocks += [load.throughput(subset), load.latency(subset), load.throughput_latency(subset)]
    blocks += [results.metric(subset, name) for name in own]
    return [*blocks, subset.table_block("measurements", "Results")] if own else blocks


def saturation(subset: StudySubset) -> list[Block]:
    blocks: list[Block] = [load.saturation(subset), load.disk(subset)]
    if not subset.analysis.configurations.frame.sweep_id.duplicated().any():
        how = "Run the same test at 1, 2, 4, 8 and more threads, until throughput stops rising."
        blocks.append(Missing("Saturation needs runs that differ only in threads", how))
    sweeps = """thread_counts knee_threads threads_at_90pct peak_threads peak_tps peak_at_edge
        usl_alpha usl_beta usl_peak_threads usl_peak_extrapolated usl_r_squared"""
    swept = "speedup saturation is_knee" if blocks[0] else ""
    points = f"""threads rate repeats tps tps_low tps_high steady latency_avg_ms percentile
        latency_percentile_ms {swept} disk_util_pct"""
    of_law = "The law (USL) is left out where it does not describe the points; the CSV says why."
    table = subset.table("saturation")
    limited = table[table.limited_by.fillna("unknown") != "unknown"]
    return [
        *blocks,
        subset.table_block("scalability", "Knee, peak and scalability law", sweeps, note=of_law),
        subset.table_block(
            "plateaus",
            "Plateaus",
            "threads along plateau_at_text peak_tps",
            note="The smallest value within 2% of the best throughput; empty if that is the "
            "largest one tried.",
        ),
        subset.table_block(
            "saturation",
            "Every configuration",
            points,
            rows=table[:0] if table.tps.isna().all() or subset.words.is_own else table,
        ),
        replace(
            subset.table_block(
                "saturation",
                "What limits throughput",
                "threads rate tps limited_by limit_evidence",
                note="Only where the measurements show a limit. %util is never taken as evidence.",
                rows=limited,
            ),
            name="limits",
        ),
        subset.table_block("percentiles", "Latency percentiles from histograms", folded=True),
    ]
