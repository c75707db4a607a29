"""What became of every file, run and collector."""

from benchbook.figures.blocks import Block, Missing, Text
from benchbook.figures.phrases import counted, joined, number, sentences, span
from benchbook.figures.subset import StudySubset

_STATUSES = ("failed", "partly read", "read", "ignored")


def files(subset: StudySubset) -> list[Block]:
    table = subset.table("files")
    statuses, kinds = table.status.value_counts(), table.kind.dropna().value_counts()
    kb = float(table.size_bytes.sum()) / 1000
    size = f"{number(kb)} kB" if kb < 1000 else f"{number(kb / 1000)} MB"
    account = sentences(
        f"The study has {counted(len(table), 'file')} of {size} in all:",
        joined(f"{statuses[each]:,} {each}" for each in _STATUSES if each in statuses) + ".",
        len(kinds)
        and f"By kind: {joined((f'{count:,} {kind}' for kind, count in kinds.items()), 12)}.",
    )
    return [Text(paragraphs=[account], tone="answer")]


def runs(subset: StudySubset) -> list[Block]:
    table = subset.table("runs")
    if table.empty:
        return [
            Missing(
                "The study has no runs",
                "Add sysbench's output, or list stretches of a PMM export under `periods`.",
            )
        ]
    statuses = table.status.value_counts()
    trimmed = table[table.window_start_s > 0]
    changes = trimmed.trim_change_pct.dropna().round(1)
    unsteady = int((~table.steady.dropna()).sum())
    account = sentences(
        f"Runs: {joined(f'{n:,} {each}' for each, n in statuses.items())}.",
        not table.is_used.all() and f"{table.is_used.sum():,} enter the metrics.",
        len(trimmed)
        and f"A warm-up of {span(trimmed.window_start_s)} s was trimmed from "
        + counted(len(trimmed), "run")
        + (f", which changes throughput by {span(changes)}%." if len(changes) else "."),
        unsteady and f"Not steady within the window: {unsteady:,}.",
    )
    return [Text(paragraphs=[account], tone="answer")]


def collectors(subset: StudySubset) -> list[Block]:
    table = subset.table("collectors")
    if table.empty:
        return []
    kinds = table.groupby("collector").run_id.nunique()
    had = joined(f"{count:,} had {kind}" for kind, count in kinds.items())
    account = f"Of {counted(len(subset.run_ids), 'run')}, {had}."
    return [Text(paragraphs=[account], tone="answer")]
