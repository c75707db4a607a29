"""What the work uses and costs, and whether it stalls."""

from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from benchbook.figures.blocks import Item
from benchbook.figures.charts.cost import currency, plans
from benchbook.figures.phrases import counted, joined, number, sentences, span
from benchbook.figures.sentences import naming
from benchbook.figures.subset import LOAD, StudySubset
from benchbook.runs.labels import spell

_MOST_SIDES = 5
_MOST_CONDITIONS = 3
_ALIKE = 1.1
_NEXT_TO_NOTHING = 0.05


def _ranges(subset: StudySubset, values: pd.Series, unit: str) -> str:
    """A range for each set of conditions."""
    groups = subset.groups(subset.conditions, values.index)
    if len(groups) == 1:
        return _range(subset, values, unit)
    parts = [
        (_by_side(subset, values[ids], unit) or f"{span(values[ids])}{unit}")
        + (naming.conditions(subset, ids[0]).replace(" with ", " (with ", 1) + ")")
        for ids in groups[:_MOST_CONDITIONS]
    ]
    more = len(groups) - len(parts)
    rest = f"; the tables have {counted(more, 'more set')} of conditions" * bool(more)
    return "; ".join(parts) + rest


def _by_side(subset: StudySubset, values: pd.Series, unit: str) -> str:
    """For each value of the choice that accounts for most of their spread."""
    logs = values.clip(lower=_NEXT_TO_NOTHING).transform(np.log)
    compared = [each.by for each in subset.analysis.pairs.matchings]
    choices = [*compared, *([name] for name in subset.telling if name not in LOAD)]
    splits = [
        (sum(logs[ids].var(ddof=0) * len(ids) for ids in groups), labels, groups)
        for labels in choices
        if 1 < len(groups := subset.groups(labels, values.index)) <= _MOST_SIDES
    ]
    if not splits or values.max() <= _ALIKE * values.min():
        return ""
    _, labels, groups = min(splits, key=lambda split: split[0])
    return joined(
        f"{span(values[ids])}{unit} for {naming.caption(subset, ids[0], labels)}" for ids in groups
    )


def _range(subset: StudySubset, values: pd.Series, unit: str) -> str:
    if values.max() <= _ALIKE * values.min():
        return f"{span(values)}{unit}"
    ends: list[Any] = [values.idxmin(), values.idxmax()]
    return _by_side(subset, values, unit) or " to ".join(
        f"{number(values[each])}{unit}{naming.aside(subset, each)}" for each in ends
    )


def per_transaction(subset: StudySubset, column: str) -> list[Item]:
    lead, verb, unit = {
        "write_kib_per_txn": ("Writes.", "writes", " KiB"),
        "read_kib_per_txn": ("Reads.", "reads", " KiB"),
        "cpu_us_per_txn": ("CPU.", "takes", " µs"),
    }[column]
    values = subset.table("amplification")[column].dropna()
    partly = len(values) < len(subset.ids)
    known = len(values)
    # A test that only reads still shows a trickle of writes, which is not its own.
    most = values.groupby(subset.analysis.configurations.question).transform("max")
    values = values[(most > _NEXT_TO_NOTHING) | (most == values.max())]
    if not (values > 0).any():
        return []
    text = sentences(
        f"Each {subset.words.txn} {verb} {_ranges(subset, values, unit)}.",
        partly and f"This is known for {known} of {len(subset.ids)} configurations.",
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
        who = f", all with {naming.caption(subset, worst, [colour])}"
    text = sentences(
        len(table) > 1
        and f"{len(stalled)} of {counted(len(table), 'configuration')} stalled{who}.",
        f"{'The worst' if len(stalled) > 1 else 'It'}{naming.aside(subset, worst)} spent "
        f"{number(stalled.stall_s[worst])} s{' a run' * bool(subset.frame.repeats[worst] > 1)}, or "
        f"{number(float(f'{100 * share:.2g}'))}% of its window, "
        "under a tenth of its median throughput.",
    )
    return [Item(text, "Stalls.", subset.runs[worst])]


def cost(subset: StudySubset) -> list[Item]:
    """What the fastest costs and which is the best value, for each set of conditions."""
    priced = plans(subset, "cost_per_1000_tps")
    if priced:
        known = sorted({config_id for table in priced.values() for config_id in table.index})
        groups = subset.groups(subset.conditions, known)
        items = [_price(subset, priced, ids) for ids in groups[:_MOST_CONDITIONS]]
        more, unpriced = len(groups) - len(items), len(subset.ids) - len(known)
        text = sentences(
            items[-1].text,
            more and f"The table of costs has {counted(more, 'more set')} of conditions.",
            unpriced and f"The price is unknown for {counted(unpriced, 'configuration')}.",
        )
        return [*items[:-1], Item(text, items[-1].lead, items[-1].runs)]
    for table in plans(subset).values():
        monthly = _ranges(subset, table.cost_month, f" {currency(subset)}")
        return [Item(f"A month costs {monthly}.", "Price.")]
    return []


def _price(subset: StudySubset, priced: dict[str, pd.DataFrame], ids: list[int]) -> Item:
    money, tps = currency(subset), subset.words.tps
    tables = {
        plan: rows for plan, table in priced.items() if len(rows := table[table.index.isin(ids)])
    }
    question = subset.analysis.configurations.question
    rivals = subset.frame[(question[subset.ids] == question[ids[0]]) & subset.frame.rate.isna()]
    fastest: Any = rivals.tps.idxmax()
    plans_of: dict[Any, list[str]] = {}
    for plan, table in tables.items():
        plans_of.setdefault(table.cost_per_1000_tps.idxmin(), []).append(plan)

    def bill(config_id: int, under: list[str]) -> str:
        rows: list[tuple[str, Any]] = [(plan, tables[plan].loc[config_id]) for plan in under]
        return joined(
            (f"{number(row.cost_month)} {money} a month" if n == 0 else number(row.cost_month))
            + f" under {plan}" * (len(priced) > 1)
            + f" ({number(row.cost_per_1000_tps)}{f' per 1000 {tps}' * (n == 0)})"
            for n, (plan, row) in enumerate(rows)
        )

    own_plans = [plan for plan, table in tables.items() if fastest in table.index]
    if list(plans_of) == [fastest]:
        opening = "It" if len(rivals) == 1 else "The fastest is also the best value. It"
        parts = [f"{opening} costs {bill(fastest, own_plans)}."]
    else:
        parts = [f"The fastest costs {bill(fastest, own_plans)}." * bool(own_plans)]
        for config_id, under in plans_of.items():
            if config_id == fastest:
                parts.append(f"Under {joined(under)} it is also the best value.")
                continue
            unsteady = ", not steady" * (config_id in subset.unsteady)
            parts.append(
                f"The best value is {naming.choice(subset, config_id)}: "
                f"{number(subset.frame.tps[config_id])} {tps}{unsteady}, "
                f"for {bill(config_id, under)}."
            )
    lead = f"Price{naming.conditions(subset, ids[0])}."
    return Item(sentences(*parts), lead, subset.runs[next(iter(plans_of))])


def cheapest_in_brief(subset: StudySubset) -> list[Item]:
    """A further plan is told only if it changes the choice."""
    table = subset.table("cheapest")
    is_new = ~table[subset.conditions].assign(chosen_id=table.index).duplicated()
    return list(compress(cheapest(subset), is_new))[:_MOST_CONDITIONS]


def cheapest(subset: StudySubset) -> list[Item]:
    """A point per plan and set of conditions, where study.yml has a `target`."""
    items = []
    for config_id, row in subset.cheapest(partial(naming.choice, subset)).iterrows():
        limit = (
            "" if pd.isna(row.target_latency_ms) else f" within {number(row.target_latency_ms)} ms"
        )
        given = row[subset.conditions].dropna()
        case = ", ".join(subset.value_name(str(name), spell(each)) for name, each in given.items())
        plan = "" if pd.isna(row.plan) or not row.plan else f" ({row.plan})"
        load = f"{number(row.target_tps)} {subset.words.tps}{limit}{f' with {case}' * bool(case)}"
        runs = subset.runs.get(config_id, "")  # type: ignore[call-overload]
        items.append(Item(naming.at_start(row.target_answer), f"Cheapest for {load}{plan}.", runs))
    return items
