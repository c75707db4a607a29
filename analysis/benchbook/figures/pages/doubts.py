"""Findings, grouped and ranked so that a thousand runs still give a page that someone reads."""

from collections.abc import Collection
from typing import NamedTuple

from benchbook.figures.blocks import Block, Item, Text
from benchbook.figures.chart import run_list
from benchbook.figures.phrases import counted, joined, sentences
from benchbook.figures.sentences import best, naming
from benchbook.figures.sentences.stakes import IN_WORDS, Stake, stake_of
from benchbook.figures.subset import StudySubset
from benchbook.findings import SEVERITIES, Code, Finding

MOST_IN_BRIEF = 5
EXAMPLES = 3
MOST_FOLDED = 20
# Verdicts allow for these, so they threaten only the pairs that they leave without one.
_ALLOWED_FOR = (Code.NOT_STEADY, Code.REPEATS_APART)
_FEWEST_FOR_PATTERN = 3


class _Kind(NamedTuple):
    """The findings of one code, those about a best configuration first."""

    code: Code
    findings: list[Finding]
    run_ids: set[int]
    stake: Stake
    touches_best: bool

    @property
    def weight(self) -> tuple[bool, int, int, bool, int]:
        severity = SEVERITIES.index(self.code.severity)
        place = list(Stake).index(self.stake)
        return (
            self.code.severity == "note",
            place,
            severity,
            not self.touches_best,
            -len(self.run_ids),
        )


def _kinds(subset: StudySubset, codes: Collection[Code]) -> list[_Kind]:
    """By what they could overturn."""
    run_ids = set(subset.run_ids)
    groups: dict[Code, list[Finding]] = {}
    for finding in subset.analysis.findings:
        if finding.code in codes and (not finding.run_ids or run_ids.intersection(finding.run_ids)):
            groups.setdefault(finding.code, []).append(finding)
    standings = best.standings(subset, best.main_metric(subset)) if groups else []
    of_best = {run_id for each in standings for run_id in subset.frame.run_ids[each.first]}
    kinds = []
    for code, found in groups.items():
        touched = run_ids.intersection(run_id for each in found for run_id in each.run_ids)
        is_outlasted = code in _ALLOWED_FOR and _are_decided(subset, touched)
        found.sort(key=lambda finding: of_best.isdisjoint(finding.run_ids))
        stake = Stake.SIZE_OF_LEAD if is_outlasted else stake_of(code)
        kinds.append(_Kind(code, found, touched, stake, not of_best.isdisjoint(touched)))
    return sorted(kinds, key=lambda kind: kind.weight)


def _config_ids(subset: StudySubset, run_ids: Collection[int]) -> list[int]:
    used = subset.analysis.runs.used
    return sorted(set(used.config_id[used.index.isin(run_ids)]).intersection(subset.ids))


def _are_decided(subset: StudySubset, run_ids: set[int]) -> bool:
    """Whether these runs are compared, and every such pair has a winner in its main metric."""
    ids = _config_ids(subset, run_ids)
    rows = subset.analysis.comparison.frame
    rows = rows[rows.index.isin(ids) | rows.baseline_id.isin(ids)].drop_duplicates("pair")
    return len(rows) > 0 and bool(rows.verdict.isin(["better", "worse"]).all())


def in_brief(subset: StudySubset, codes: Collection[Code] = tuple(Code)) -> list[Text]:
    """A line for each of the weightiest kinds of error or warning."""
    kinds = _kinds(subset, [code for code in codes if code.severity != "note"])
    items = [_in_a_line(subset, kind) for kind in kinds[:MOST_IN_BRIEF]]
    lesser = [f"`{kind.code.slug}` ({len(kind.findings):,})" for kind in kinds[MOST_IN_BRIEF:]]
    closing = f"Of less weight, under All findings: {joined(lesser, 8)}." if lesser else ""
    return [Text("Reasons for doubt", items=items, closing=closing)] if items else []


def _in_a_line(subset: StudySubset, kind: _Kind) -> Item:
    first = kind.findings[0]
    extent = _extent(subset, kind)
    text = sentences(
        extent and f"{extent}, such as",
        f"{_subject(subset, first)}: {first.message}",
        IN_WORDS.get(kind.stake),
    )
    return Item(text, f"{kind.code.title}.", run_list(first.run_ids), kind.code.severity)


def _extent(subset: StudySubset, kind: _Kind) -> str:
    """How many runs several findings concern, and what these have in common."""
    if len(kind.findings) == 1 or len(kind.run_ids) == 1:
        return ""
    if not all(finding.run_ids for finding in kind.findings):
        return counted(len(kind.findings), "case")
    total = len(subset.run_ids)
    if len(kind.run_ids) == total:
        return "In every run"
    ids = _config_ids(subset, kind.run_ids)
    is_pattern = len(ids) >= _FEWEST_FOR_PATTERN and kind.run_ids <= set(
        subset.analysis.runs.used.index
    )
    shared = [n for n in subset.telling if is_pattern and subset.count(n, ids) == 1]
    # What nearly every run has says nothing about these.
    shared = [
        name
        for name in shared
        if sum(subset.ranks[name][i] == subset.ranks[name][ids[0]] for i in subset.ids)
        <= 0.8 * len(subset.ids)
    ]
    common = naming.caption(subset, ids[0], shared) if shared else ""
    return f"In {len(kind.run_ids):,} of {total:,} runs{f' (all with {common})' * bool(common)}"


def _subject(subset: StudySubset, finding: Finding) -> str:
    """A run is known better by its labels than by its path."""
    facts = subset.analysis.runs.facts
    if finding.run_ids and facts.is_used[finding.run_ids[0]]:
        config_id = int(facts.config_id[finding.run_ids[0]])
        config = subset.analysis.configurations.by_id[config_id]
        if finding.about in (facts.caption[finding.run_ids[0]], config.caption):
            return naming.caption(subset, config_id, subset.telling) or finding.about
        if finding.about == config.sweep_caption:
            return naming.sweep(subset, config_id) or finding.about
    return finding.about


def in_full(subset: StudySubset) -> list[Block]:
    kinds = _kinds(subset, tuple(Code))
    if not kinds:
        return [Text("Findings", ["None of benchbook's checks found a reason for doubt."])]
    totals = {
        severity: sum(len(kind.findings) for kind in kinds if kind.code.severity == severity)
        for severity in SEVERITIES
    }
    tally = joined(counted(count, severity) for severity, count in totals.items() if count)
    opening = Text("All findings", [f"{tally}, of {counted(len(kinds), 'kind')}."])
    table = subset.table_block("findings", "Findings as a table", folded=True)
    return [opening, *(_with_examples(subset, kind) for kind in kinds), table]


def _with_examples(subset: StudySubset, kind: _Kind) -> Text:
    """Findings in the same words are told once."""
    alike: dict[str, list[Finding]] = {}
    for finding in kind.findings:
        alike.setdefault(finding.message, []).append(finding)
    told = list(alike.values())[: EXAMPLES + MOST_FOLDED]
    items = [
        Item(
            first.message,
            f"{_subject(subset, first)}{f' and {len(others):,} more' * bool(others)}:",
            run_list(first.run_ids),
        )
        for first, *others in told
    ]
    rest = len(kind.findings) - sum(map(len, told))
    extent = _extent(subset, kind) if len(kind.findings) > EXAMPLES else ""
    return Text(
        f"{kind.code.title} ({counted(len(kind.findings), kind.code.severity)})",
        [f"{extent}."] * extent.startswith("In"),
        items[:EXAMPLES],
        items[EXAMPLES:],
        sentences(
            f"What to do: {kind.code.advice}", rest and f"The table of findings has {rest:,} more."
        ),
        kind.code.severity,
    )
