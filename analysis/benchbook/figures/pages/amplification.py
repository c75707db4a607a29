"""Disk traffic and CPU per transaction."""

from benchbook.figures.blocks import Block, Missing
from benchbook.figures.charts import resources, why
from benchbook.figures.pages import doubts
from benchbook.figures.phrases import joined, sentences
from benchbook.figures.sentences import usage
from benchbook.figures.sentences import why as told
from benchbook.figures.subset import StudySubset
from benchbook.findings import Code


def amplification(subset: StudySubset) -> list[Block]:
    table = subset.table("amplification")
    columns = ("write_kib_per_txn", "read_kib_per_txn", "cpu_us_per_txn")
    items = [item for column in columns for item in usage.per_transaction(subset, column)]
    items += told.writes(subset)
    stacked = why.writes(subset)
    figures = [
        resources.io_per_transaction(subset),
        resources.cpu_per_transaction(subset),
        resources.cpu(subset),
    ]
    absent: list[Block] = []
    wanted = (("disk traffic", "iostat -dxt 1", figures[0]), ("CPU use", "vmstat -t 1", figures[2]))
    if lacking := {what: f"`{command}`" for what, command, drawn in wanted if not drawn}:
        how = sentences(
            f"Run {joined(lacking.values())} beside sysbench and keep the output next to the log.",
            subset.analysis.quantities.series["quantity"].null_count
            and "Or say under `series` in study.yml what the unknown exported series measure.",
        )
        absent.append(Missing(f"No run has a known record of its {' or '.join(lacking)}", how))
    if not any(figures) and not stacked:
        return absent
    codes = Code.COLLECTOR_SHORT, Code.COLLECTOR_DOUBLED, Code.COLLECTOR_UNPLACED, Code.SWAPPING
    more = Code.COLLECTOR_TIMING_ASSUMED, Code.DEVICE_LEFT_OUT, Code.SOURCES_DISAGREE, Code.STEAL
    shown = """threads rate tps write_kib_per_txn read_kib_per_txn write_amplification
        cpu_us_per_txn context_switches_per_txn write_kib_s read_kib_s writes_per_txn reads_per_txn
        io_source device"""
    hosts = subset.table("hosts")
    return [
        *doubts.with_answers(
            subset, items, *codes, *more, Code.WRITES_UNPAID, Code.WRITES_EXCEED_DISKS
        ),
        figures[0],
        stacked,
        *figures[1:],
        *absent,
        subset.table_block("amplification", "Every configuration", shown, rows=table),
        subset.table_block(
            "writes",
            "The writes by component",
            "threads rate component kib_per_txn share_pct",
            folded=True,
        ),
        subset.table_block(
            "hosts", "Host by host", rows=hosts if hosts.index.has_duplicates else hosts[:0]
        ),
    ]
