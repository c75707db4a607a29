"""Disk traffic and CPU per transaction."""

from benchbook.figures.blocks import Block, Missing, Text
from benchbook.figures.phrases import joined, sentences
from benchbook.figures.sentences import usage
from benchbook.figures.sentences import why as told
from benchbook.figures.subset import StudySubset

_RECORDS = (
    ("disk traffic", "iostat -dxt 1", ["write_kib_per_txn", "read_kib_per_txn"]),
    ("CPU use", "vmstat -t 1", ["cpu_user_pct", "cpu_system_pct"]),
)


def amplification(subset: StudySubset) -> list[Block]:
    table = subset.table("amplification")
    columns = ("write_kib_per_txn", "read_kib_per_txn", "cpu_us_per_txn")
    items = [item for column in columns for item in usage.per_transaction(subset, column)]
    items += told.writes(subset)
    lacking = {
        what: f"`{command}`" for what, command, of in _RECORDS if table[of].isna().all(axis=None)
    }
    blocks: list[Block] = []
    if items or len(lacking) < len(_RECORDS):
        blocks.append(Text(items=items, tone="answer"))
    if lacking:
        how = sentences(
            f"Run {joined(lacking.values())} beside sysbench and keep the output next to the log.",
            subset.analysis.quantities.series["quantity"].null_count
            and "Or say under `series` in study.yml what the unknown exported series measure.",
        )
        blocks.append(Missing(f"No run has a known record of its {' or '.join(lacking)}", how))
    return blocks
