"""What the work uses and costs, and whether it stalls."""

from typing import Any

import pandas as pd

from benchbook.figures.blocks import Item
from benchbook.figures.charts.cost import currency, plans
from benchbook.figures.phrases import counted, joined, number, sentences, span
from benchbook.figures.subset import StudySubset
from benchbook.runs.labels import spell

_MOST_SIDES = 5
_MOST_CONDITIONS = 3


def _ranges(subset: StudySubset, values: pd.Series, unit: str) -> str:
    """A range for each set of conditions."""
    groups = subset.groups(subset.conditions, values.index)
    if len(groups) == 1:
        return _range(subset, values, unit)
    parts = [
        f"{span(values[ids])}{unit} with {subset.caption(ids[0], subset.conditions)}"
        for ids in groups[:_MOST_SIDES]
    ]
    more = len(groups) - len(parts)
    rest = f"; the tables have {counted(more, 'more set')} of conditions" * bool(more)
    return "; ".join(parts) + rest


def _range(subset: StudySubset, values: pd.Series, unit: str) -> str:
    """By colour if there are few, else the two ends."""
    groups = subset.groups([subset.colour], values.index) if subset.colour else []
    if subset.colour and 1 < len(groups) <= _MOST_SIDES:
        return joined(
            f"{span(values[ids])}{unit} for {subset.caption(ids[0], [subset.colour])}"
            for ids in groups
        )
    if values.max() <= 1.1 * values.min():
        return f"{span(values)}{unit}"
    ends: list[Any] = [values.idxmin(), values.idxmax()]
    return " to ".join(f"{number(values[each])}{unit}{subset.aside(each)}" for each in ends)


def per_transaction(subset: StudySubset, column: str) -> list[Item]:
    lead, verb, unit = {
        "write_kib_per_txn": ("Writes.", "writes", " KiB"),
        "read_kib_per_txn": ("Reads.", "reads", " KiB"),
        "cpu_us_per_txn": ("CPU.", "takes", " µs"),
    }[column]
    values = subset.table("amplification")[column].dropna()
    if not (values > 0).any():
        return []
    partly = len(values) < len(subset.ids)
    text = sentences(
        f"Each {subset.words.txn} {verb} {_ranges(subset, values, unit)}.",
        partly and f"This is known for {len(values)} of {len(subset.ids)} configurations.",
    )
    return [Item(text, lead)]


def jitter(subset: StudySubset) -> list[Item]:
    values = 100 * subset.table("jitter").tps_jitter.dropna()
    if values.empty:
        return []
    spread = _ranges(subset, values, "%")
    text = f"Relative to the median, the spread of throughput from p5 to p95 is {spread}."
    return [Item(text, "Jitter.")]


def stalls(subset: StudySubset) -> list[Item]:
    table = subset.table("jitter").dropna(subset="stalls")
    if table.empty:
        return []
    stalled = table[table.stalls > 0]
    if stalled.empty:
        text = (
            f"No interval of {span(table.report_interval_s)} s in a window fell under a tenth of "
            "its run's median throughput."
        )
        return [Item(text, "No stalls.")]
    worst: Any = stalled.stall_s.idxmax()
    share = stalled.stall_s[worst] / subset.frame.window_s[worst]
    colour, who = subset.colour, ""
    if colour and subset.count(colour, stalled.index) == 1 < min(
        subset.count(colour, table.index), len(stalled)
    ):
        who = f", all with {subset.caption(worst, [colour])}"
    text = sentences(
        len(table) > 1
        and f"{len(stalled)} of {counted(len(table), 'configuration')} stalled{who}.",
        f"{'The worst' if len(stalled) > 1 else 'It'}{subset.aside(worst)} spent "
        f"{number(stalled.stall_s[worst])} s{' a run' * bool(subset.frame.repeats[worst] > 1)}, or "
        f"{number(float(f'{100 * share:.2g}'))}% of its window, "
        "under a tenth of its median throughput.",
    )
    return [Item(text, "Stalls.", subset.runs[worst])]


def cost(subset: StudySubset) -> list[Item]:
    """Under the price book's first plan, for each set of conditions."""
    priced = plans(subset, "cost_per_1000_tps")
    for plan, table in priced.items():
        groups = subset.groups(subset.conditions, table.index)
        opening = f"Under the plan {plan}, the" if len(priced) > 1 else "The"
        items = [_lowest_cost(subset, table.loc[ids], opening) for ids in groups[:_MOST_CONDITIONS]]
        more, unpriced = len(groups) - len(items), len(subset.ids) - len(table)
        text = sentences(
            items[-1].text,
            more and f"The table of costs has {counted(more, 'more set')} of conditions.",
            unpriced and f"It is unknown for {counted(unpriced, 'configuration')}.",
        )
        return [*items[:-1], Item(text, items[-1].lead, items[-1].runs)]
    for table in plans(subset).values():
        monthly = _ranges(subset, table.cost_month, f" {currency(subset)}")
        return [Item(f"A month costs {monthly}.", "Cost.")]
    return []


def _lowest_cost(subset: StudySubset, table: pd.DataFrame, opening: str) -> Item:
    money, tps = currency(subset), subset.words.tps
    best: Any = table.cost_per_1000_tps.idxmin()
    row = table.loc[best]
    choice = subset.choice(best)
    text = sentences(
        opening,
        f"lowest is {number(row.cost_per_1000_tps)} {money} a month per 1000 {tps}"
        f"{f' ({choice})' * bool(choice)}: "
        f"{number(row.tps)} {tps} for {number(row.cost_month)} {money}.",
        best in subset.unsteady and "That configuration was not steady.",
    )
    case = subset.caption(best, subset.conditions)
    return Item(text, f"Cost with {case}." if case else "Cost.", subset.runs[best])


def cheapest(subset: StudySubset) -> list[Item]:
    """A point per plan and set of conditions, where study.yml has a `target`."""
    items = []
    for config_id, row in subset.table("cheapest").iterrows():
        limit = (
            "" if pd.isna(row.target_latency_ms) else f" within {number(row.target_latency_ms)} ms"
        )
        given = row[subset.conditions].dropna()
        case = ", ".join(subset.value_name(str(name), spell(each)) for name, each in given.items())
        plan = "" if pd.isna(row.plan) or not row.plan else f" ({row.plan})"
        load = f"{number(row.target_tps)} {subset.words.tps}{limit}{f' with {case}' * bool(case)}"
        runs = subset.runs.get(config_id, "")  # type: ignore[call-overload]
        items.append(Item(row.target_answer, f"Cheapest for {load}{plan}.", runs))
    return items
