"""What went with a change in speed, and where the writes go."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from benchbook.figures.blocks import Item
from benchbook.figures.phrases import counted, joined, number, sentences, span
from benchbook.figures.sentences import naming
from benchbook.figures.sentences.winners import Outcome
from benchbook.figures.subset import StudySubset
from benchbook.metrics.counters.explanations import LESS, SAME
from benchbook.metrics.counters.recordings import SERVER_CPU
from benchbook.metrics.counters.topics import OF_WRITES
from benchbook.metrics.counters.writes import COMPONENTS, UNEXPLAINED

EVIDENCE = "This is evidence of a cause, not proof."
_MOST_CHANGES = 3
_LEAST_WEIGHT = 0.05
_MOST_GROUPS = 4
_LEAST_SHARE_PCT = 1
_LARGE_REST_PCT = 10
_CACHE_MISSES = ("page_reads", "block_cache_misses")
_AS_AN_AMOUNT = {
    "disk writes": "written to disk",
    "disk reads": "read from disk",
    "data page writes": "written as data pages",
    "write stalls": "time in write stalls",
}
# A reader would suspect these, so it is news if they did not change.
_MAIN = (*_CACHE_MISSES, "read_kib_per_txn", "write_kib_per_txn", "cpu_us_per_txn", SERVER_CPU)


class Pair(NamedTuple):
    config_id: int
    side: str
    baseline: str
    where: str
    """What tells it from the other pairs."""
    selector: dict[str, str]
    ratio: float
    """Of throughput."""
    verdict: str | None
    rows: pd.DataFrame
    """Of `explanations`."""

    @property
    def main_metrics(self) -> list[str]:
        """The disks' reads only repeat the cache's misses."""
        present = set(self.rows.metric[(self.rows.value > 0) | (self.rows.metric != _MAIN[1])])
        has_misses = bool(present.intersection(_CACHE_MISSES))
        return [n for n in _MAIN if n in present and not (has_misses and n == "read_kib_per_txn")]


def pairs(subset: StudySubset) -> list[Pair]:
    """Those that differ in speed first, by how much."""
    table, compared = subset.table("explanations"), subset.table("comparison")
    key = ["compare_by", "compare_baseline"]
    speeds: dict[Any, Any] = {
        (row.Index, row.compare_by, row.compare_baseline): (row.ratio, row.verdict)
        for row in compared[compared.metric == "tps"].itertuples()
    }
    varying = subset.distinguishing(table.index.unique().tolist())
    found = []
    group: Any
    for group, rows in table[table.index.isin(table.index[table.work.notna()])].groupby(
        [table.index, *key]
    ):
        config_id, by, baseline = group
        labels = [by] if by in subset.spelt else [each.strip() for each in by.split(",")]
        side = subset.caption(config_id, labels)
        where = subset.caption(config_id, [name for name in varying if name not in labels])
        base = subset.value_name(by, baseline) if by in subset.spelt else baseline
        selector = {
            name: subset.spelt[name][config_id] for name in dict.fromkeys([*labels, *varying])
        }
        ratio, verdict = speeds.get(group, (math.nan, None))
        found.append(Pair(config_id, side, base, where, selector, ratio, verdict, rows))
    return sorted(found, key=lambda pair: (not _differs(pair), -_size(pair)))


def _differs(pair: Pair) -> bool:
    return pair.verdict in ("better", "worse")


def _size(pair: Pair) -> float:
    return abs(math.log(pair.ratio)) if pair.ratio > 0 else 0


def explanations(subset: StudySubset, most: int) -> list[Item]:
    return [
        Item(_explained(subset, pair), _lead(pair), subset.runs[pair.config_id])
        for pair in pairs(subset)[:most]
    ]


def in_brief(subset: StudySubset, outcome: Outcome) -> list[Item]:
    """For the summary: the winner's widest lead, if anything goes with that."""
    comparison = outcome.comparison
    found = [
        pair
        for pair in pairs(subset)
        if pair.config_id == outcome.config_id and pair.rows.compare_by.iloc[0] == comparison.by
    ]
    if not found or not _differs(pair := found[0]) or not _weighty(pair):
        return []
    side = naming.caption(subset, pair.config_id, comparison.labels)
    others = [name for name in subset.telling if name not in comparison.labels]
    where = naming.caption(subset, pair.config_id, others)
    how = "faster" if pair.verdict == "better" else "slower"
    lead = f"Why {side} is {how}{f' with {where}' * bool(where)}."
    return [Item(f"{_changes(subset, pair)} {EVIDENCE}", lead, subset.runs[pair.config_id])]


def _lead(pair: Pair) -> str:
    return f"{pair.side} against {pair.baseline}{f' ({pair.where})' * bool(pair.where)}."


def _explained(subset: StudySubset, pair: Pair) -> str:
    return sentences(_speed(pair), _changes(subset, pair))


def _changes(subset: StudySubset, pair: Pair) -> str:
    changes = [_change(row, pair.rows) for row in _weighty(pair)]
    level = pair.rows[(pair.rows.direction == SAME) & pair.rows.metric.isin(pair.main_metrics)]
    same = [
        f"{work}{' (none)' * (most < 0.001)}"
        for work, most in zip(
            level.work, level[["value", "baseline_value"]].max(axis=1), strict=True
        )
    ]
    each = f"Per {subset.words.txn}"
    if not changes:
        work = f"{each}, no known kind of work changed beyond noise."
        return sentences(work, same and f"It has the same {joined(same)}.")
    rest = f", with the same {joined(same)}" if same else ""
    return f"{each} it has {joined(changes)}{rest}."


def _speed(pair: Pair) -> str:
    if pair.verdict == "same":
        return "It is as fast."
    if not _differs(pair) or not pair.ratio > 0:
        return "Whether it is faster is too uncertain to call." if pair.verdict else ""
    if pair.ratio >= 2:
        return f"It is {number(pair.ratio)} times as fast."
    how = "faster" if pair.ratio > 1 else "slower"
    return f"It is {abs(pair.ratio - 1):.0%} {how}."


def _weighty(pair: Pair) -> list[Any]:
    """The parts of the writes go with their total, and the disks' reads with the cache's misses."""
    rows = pair.rows[pair.rows.weight >= _LEAST_WEIGHT]
    if (rows.metric == "write_kib_per_txn").any():
        rows = rows[~rows.metric.isin(OF_WRITES)]
    reads = rows[rows.metric.isin([*_CACHE_MISSES, "read_kib_per_txn"])]
    if len(reads) > 1 and reads.ratio.max() <= 1.2 * reads.ratio.min():
        rows = rows[rows.metric != "read_kib_per_txn"]
    return list(rows[:_MOST_CHANGES].itertuples())


def _change(row: Any, rows: pd.DataFrame) -> str:
    aside = amounts(row)
    if row.metric == "write_kib_per_txn":
        parts = rows[rows.metric.isin(OF_WRITES) & (rows.direction == row.direction)]
        parts = parts[parts.weight > row.weight / 2]
        aside += f", mostly {parts.work.iloc[0]}" if len(parts) == 1 else ""
    if row.value == 0:
        return f"no {row.work} ({aside})"
    if pd.isna(row.ratio):
        return f"{row.work} ({aside})"
    if row.ratio >= 2:
        return f"{number(row.ratio)} times the {row.work} ({aside})"
    how = "fewer" if row.direction == LESS and pd.isna(row.metric_unit) else row.direction
    work = _AS_AN_AMOUNT.get(row.work, row.work)
    return f"{_whole_percent(abs(row.change_pct))} {how} {work} ({aside})"


def _whole_percent(value: float) -> str:
    return "over 99%" if 99 < value < 100 else f"{value:.0f}%"


def percent(row: Any) -> str:
    if pd.isna(row.ratio):
        return "new"
    if row.ratio >= 2:
        return f"{number(row.ratio)}×"
    return f"{row.change_pct:+.0f}%".replace("-", "\N{MINUS SIGN}")


def amounts(row: Any) -> str:
    unit = "" if pd.isna(row.metric_unit) else f" {row.metric_unit}"
    value, baseline = (number(round(each, 4)) for each in (row.value, row.baseline_value))
    return f"{value}{unit} against {baseline}"


def writes(subset: StudySubset) -> list[Item]:
    """A point per colour where there are few, since engines have other parts."""
    table = subset.table("writes")
    ids = table.index.unique().tolist()
    by = (
        [subset.colour]
        if subset.colour and 1 < subset.count(subset.colour, ids) <= _MOST_GROUPS
        else []
    )
    items = []
    for group in subset.groups(by, ids):
        rows = table.loc[group]
        if text := _shares(rows) if rows.share_pct.notna().any() else _counted(subset, rows):
            whose = subset.caption(group[0], by)
            items.append(Item(text, f"Where the writes go{f' with {whose}' * bool(whose)}."))
    return items


def _shares(rows: pd.DataFrame) -> str:
    rows = rows[rows.write_kib_per_txn >= 0.05].dropna(subset="share_pct")
    shares = rows.share_pct.round().add(0).groupby(rows.component)
    parts = shares.mean()[shares.max() >= _LEAST_SHARE_PCT].drop(UNEXPLAINED, errors="ignore")
    told = [
        f"{OF_WRITES[name].words} {span(shares.get_group(name))}%"
        for name in parts.sort_values(ascending=False).index
    ]
    if not told:
        return ""
    rest = shares.get_group(UNEXPLAINED)
    return sentences(
        f"Of what the disks wrote: {joined(told, 8)}.",
        rest.max() > 0 and f"That leaves {span(rest.clip(lower=0))}% unexplained.",
        rest.max() >= _LARGE_REST_PCT and f"It may hold {joined(_uncounted(rows))}.",
        rest.min() < -_LARGE_REST_PCT and "The server counts more than the disks wrote.",
    )


def _uncounted(rows: pd.DataFrame) -> Iterator[str]:
    kib = rows.pivot(columns="component", values="kib_per_txn").reindex(columns=COMPONENTS)
    is_mysql = kib[["redo", "doublewrite", "compaction"]].notna().any(axis=None)
    if (kib.pages.gt(0) & kib.doublewrite.isna()).any() and is_mysql:
        yield "doublewrite"
    elif (kib.doublewrite / kib.pages).between(0.01, 0.7).any():
        yield "the doublewrite of pages that are flushed one by one"
    if is_mysql and kib.binlog.isna().any():
        yield "a binary log"
    yield "what the file system adds, such as a whole block for each sync"


def _counted(subset: StudySubset, rows: pd.DataFrame) -> str:
    amounts = rows.kib_per_txn.groupby(rows.component)
    parts = amounts.mean()[amounts.max() >= 0.01].sort_values(ascending=False)
    told = [f"{OF_WRITES[name].words} {span(amounts.get_group(name))} KiB" for name in parts.index]
    return f"Per {subset.words.txn}, the server counts: {joined(told, 8)}." if told else ""


def more_pairs(subset: StudySubset, told: int) -> str:
    rest = len(pairs(subset)) - told
    return f"The figure and the table have {counted(rest, 'more pair')}." if rest > 0 else ""
