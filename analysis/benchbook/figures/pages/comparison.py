"""Each side against its baseline, and what else differs between them."""

import json
from dataclasses import replace

import pandas as pd

from benchbook.figures.blocks import Block, Item, Missing, Table, Text
from benchbook.figures.chart import file_name, run_list
from benchbook.figures.charts import ratios
from benchbook.figures.pages.doubts import EXAMPLES, MOST_FOLDED
from benchbook.figures.sentences import comparing
from benchbook.figures.subset import StudySubset
from benchbook.findings import Code

_MOST_SIDES = 12


def comparison(subset: StudySubset) -> list[Block]:
    pairing = subset.analysis.pairs
    if not pairing.matchings and not pairing.is_declared:
        how = (
            "No two configurations differ only in a choice, such as a server or a setting. To pair "
            "others, name a label and its baseline in study.yml: "
            "`compare: {by: engine, baseline: InnoDB}`."
        )
        return [Missing("There is nothing to compare", how)]
    sides = comparing.sides(subset)
    items = sides if len(sides) <= _MOST_SIDES else comparing.ranking(subset)
    items = [*items, *comparing.crossings(subset)]
    return [Text(items=items, closing=_own_baselines(subset), tone="answer")]


def _own_baselines(subset: StudySubset) -> str:
    """How to change a baseline that nobody asked for."""
    pairing = subset.analysis.pairs
    if pairing.is_declared:
        return ""
    first = pairing.matchings[0]
    entry = f"{{by: {json.dumps(first.name)}, baseline: {json.dumps(first.baseline)}}}"
    return f"benchbook picked the baseline. Change it in study.yml: `compare: {entry}`."


def verdicts(subset: StudySubset, by: str | None = None) -> list[Block]:
    return [_pivot(subset, each) for each in ratios.comparisons(subset) if by in (None, each.by)]


def _pivot(subset: StudySubset, comparison: ratios.Comparison) -> Table:
    """A row per pair: its verdict, and the ratio in each metric."""
    rows, verdicts = comparison.rows, comparison.part_of(subset.table("verdicts"))
    block = subset.table_block("verdicts", f"Verdicts against {comparison.baseline}", rows=verdicts)
    labels = [name for name in block.labels if name in verdicts]
    cells = pd.Series([ratios.signed_ratio(row) for row in rows.itertuples()], rows.index)
    columns = {
        f"Ratio of {subset.words.metric(name)}": cells[rows.metric == name]
        for name in rows.metric.unique()
    }
    return replace(
        block,
        name=file_name("verdicts", comparison.number),
        frame=verdicts[[*labels, "threads", "rate", "verdict"]].assign(**columns),
        labels=labels,
        runs=[comparison.runs[each] for each in verdicts.index],
        note="A side that wins on one metric and loses on another is a trade-off, not a winner. "
        + ratios.SIGNS_IN_WORDS,
    )


def unpaired(subset: StudySubset) -> list[Block]:
    run_ids = set(subset.run_ids)
    items = [
        Item(each.message, f"{each.about}:", run_list(each.run_ids))
        for each in subset.analysis.pairs.findings
        if run_ids.intersection(each.run_ids)
    ]
    if not items:
        return []
    folded = items[EXAMPLES : EXAMPLES + MOST_FOLDED]
    title = f"Without a partner ({len(items):,})"
    return [Text(title, items=items[:EXAMPLES], folded=folded, closing=Code.NO_PARTNER.advice)]


def differences(subset: StudySubset) -> list[Block]:
    basis = subset.analysis.differences.basis_in_words
    if not basis:
        return []
    table = subset.table("differences")
    if table.empty and (subset.frame.origin == "table").all():
        return []
    # Two products have hundreds of settings that the other lacks; those that both have come first.
    one_sided = table.setting_value.isna() | table.baseline_setting_value.isna()
    items = [Item(each) for each in basis]
    return [
        Text("What else differs", items=items[:EXAMPLES], folded=items[EXAMPLES:]),
        subset.table_block("differences", "Settings that differ", rows=table[~one_sided]),
        replace(
            subset.table_block(
                "differences", "Settings that only one side has", rows=table[one_sided], folded=True
            ),
            name="one-sided-settings",
        ),
    ]
