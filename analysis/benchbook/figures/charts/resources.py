"""What a transaction uses: disk and CPU."""

from benchbook.figures.chart import Axis, Chart, Panel
from benchbook.figures.layout import rows
from benchbook.figures.layout.lines import against_axis
from benchbook.figures.layout.points import Points
from benchbook.figures.layout.scales import Measure
from benchbook.figures.subset import StudySubset

_CPU_PARTS = {
    "cpu_user_pct": "user",
    "cpu_system_pct": "system",
    "cpu_iowait_pct": "I/O wait",
    "cpu_steal_pct": "steal",
}


def _measures(subset: StudySubset, *columns: str) -> list[Measure]:
    return [Measure(column, subset.words.heading(column)) for column in columns]


def io_per_transaction(subset: StudySubset) -> list[Chart]:
    txn = subset.words.txn
    return against_axis(
        subset,
        subset.table("amplification"),
        _measures(subset, "write_kib_per_txn", "read_kib_per_txn", "write_amplification"),
        name="io-per-transaction",
        title=f"Disk traffic per {txn}",
        note="Lower is better. It is the disks' mean rate in the window divided by throughput, so "
        "logs, flushing and compaction all count.",
    )


def cpu_per_transaction(subset: StudySubset) -> list[Chart]:
    table = subset.table("amplification")
    what = "CPU" if table.cpu_us_per_txn.notna().any() else "Context switches"
    return against_axis(
        subset,
        table,
        _measures(subset, "cpu_us_per_txn", "context_switches_per_txn"),
        name="cpu-per-transaction",
        title=f"{what} per {subset.words.txn}",
        note="Lower is better. It counts all that ran on the database hosts; a rise with load "
        "points to contention.",
    )


def cpu(subset: StudySubset) -> list[Chart]:
    table = subset.table("amplification")
    points = Points(subset, table, [Measure(*part) for part in _CPU_PARTS.items()])
    x = Axis(title="Share of all CPUs (%)", limits=(0, 100))
    return rows.by_row(
        subset,
        points.ids,
        lambda shown: [Panel(x=x, y=shown.axis, layers=rows.stack(shown, points, _CPU_PARTS))],
        name="cpu",
        title="Where CPU time goes",
        note="The rest is idle. I/O wait is idle time too, with a disk request pending.",
    )
