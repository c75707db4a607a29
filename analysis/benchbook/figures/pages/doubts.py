"""Findings, grouped so that a thousand runs still give a page that someone reads."""

from collections.abc import Collection, Sequence

from benchbook.figures.blocks import Block, Item, Text
from benchbook.figures.chart import run_list
from benchbook.figures.phrases import counted, sentences
from benchbook.figures.subset import StudySubset
from benchbook.findings import Code, Finding

EXAMPLES = 3
MOST_FOLDED = 100


def _by_code(subset: StudySubset) -> dict[Code, list[Finding]]:
    run_ids = set(subset.run_ids)
    groups: dict[Code, list[Finding]] = {}
    for finding in subset.analysis.findings:
        if not finding.run_ids or run_ids.intersection(finding.run_ids):
            groups.setdefault(finding.code, []).append(finding)
    return groups


def in_brief(subset: StudySubset, codes: Collection[Code] = tuple(Code)) -> list[Block]:
    """A line for each kind of error or warning."""
    items = []
    for code, found in _by_code(subset).items():
        if code in codes and code.severity != "note":
            first = found[0]
            opening = f"{len(found):,} cases, such as " if len(found) > 1 else ""
            text = f"{opening}{_subject(subset, first)}: {first.message}"
            items.append(Item(text, f"{code.title}.", run_list(first.run_ids), code.severity))
    return [Text("Reasons for doubt", items=items)] if items else []


def with_answers(
    subset: StudySubset, items: Sequence[Item], *codes: Code, closing: str = ""
) -> list[Block]:
    """A page's answers, its own doubts, and those that touch every mean of a window."""
    answer = [Text(items=items, closing=closing, tone="answer")] if items else []
    return [*answer, *in_brief(subset, (*codes, Code.NOT_STEADY, Code.SLOWDOWN))]


def _subject(subset: StudySubset, finding: Finding) -> str:
    """A run is known better by its labels than by its path."""
    facts = subset.analysis.runs.facts
    if finding.run_ids and facts.is_used[finding.run_ids[0]]:
        config_id = int(facts.config_id[finding.run_ids[0]])
        captions = subset.analysis.configurations.frame.caption
        if finding.about in (facts.caption[finding.run_ids[0]], captions[config_id]):
            return subset.caption(config_id) or finding.about
    return finding.about


def in_full(subset: StudySubset) -> list[Block]:
    groups = _by_code(subset)
    if not groups:
        return [Text("Findings", ["None of benchbook's checks found a reason for doubt."])]
    totals = {code.severity: 0 for code in groups}
    for code, found in groups.items():
        totals[code.severity] += len(found)
    tally = ", ".join(counted(count, severity) for severity, count in totals.items())
    blocks: list[Block] = [Text("All findings", [f"{tally}."])]
    for code, found in groups.items():
        items = [
            Item(each.message, f"{_subject(subset, each)}:", run_list(each.run_ids))
            for each in found[: EXAMPLES + MOST_FOLDED]
        ]
        rest = len(found) - len(items)
        blocks.append(
            Text(
                f"{code.title} ({counted(len(found), code.severity)})",
                items=items[:EXAMPLES],
                folded=items[EXAMPLES:],
                closing=sentences(
                    f"What to do: {code.advice}", rest and f"The table below has {rest:,} more."
                ),
                tone=code.severity,
            )
        )
    return [*blocks, subset.table_block("findings", "Findings as a table", folded=True)]
