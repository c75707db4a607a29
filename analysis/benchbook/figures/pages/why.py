"""What changed with the speed, and the server's counters."""

from benchbook.figures.blocks import Block, Missing, Text
from benchbook.figures.phrases import sentences
from benchbook.figures.sentences import why as told
from benchbook.figures.subset import StudySubset
from benchbook.findings import Code

_MOST_PAIRS = 6
HOW_TO_RECORD = (
    "Run `mysqladmin extended-status -i 1` beside sysbench and keep the output next to the log."
)


def why(subset: StudySubset) -> list[Block]:
    counters, explanations = subset.table("counters"), subset.table("explanations")
    absent: list[Block] = []
    if counters.empty:
        unused = [f for f in subset.analysis.findings if f.code is Code.COUNTERS_UNUSED]
        how = sentences(*(f"{f.about} is not used. {f.message}" for f in unused[:1]), HOW_TO_RECORD)
        absent.append(Missing("No run has the server's counters", how))
        if explanations.empty:
            return absent
    items = told.explanations(subset, _MOST_PAIRS)
    closing = sentences(told.more_pairs(subset, len(items)), told.EVIDENCE)
    return [Text(items=items, closing=closing if items else "", tone="answer"), *absent]


def counter_tables(subset: StudySubset) -> list[Block]:
    counters = subset.table("counters")
    levels = counters[counters.is_derived.astype(bool) & counters.level.notna()]
    moving = counters[
        (counters.per_s != 0) & (counters.level_max != 0) & ~counters.is_derived.astype(bool)
    ]
    return [
        subset.table_block(
            "counters", "Caches and backlogs", "threads rate counter level level_max", rows=levels
        ),
        subset.table_block(
            "counters",
            "Every counter that moved",
            "threads rate counter per_txn per_s level level_max",
            rows=moving,
            folded=True,
        ),
    ]
