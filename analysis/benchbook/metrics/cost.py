"""What throughput costs, and which configurations no other beats in both."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import pandas as pd

from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.presentation import Answer, over
from benchbook.metrics.pricing import HOURS_PER_MONTH, is_priced, monthly_cost
from benchbook.runs.labels import group_ids
from benchbook.schema import catalog
from benchbook.sheets.prices import PriceBook


def cost(configurations: Configurations, book: PriceBook) -> Answer:
    """A row per configuration and plan; none if no label speaks of cost.

    A rate-limited run did not show its capacity, so its throughput has no price.
    """
    frame = configurations.frame
    typed = configurations.labels.astype(object).where(configurations.labels.notna(), None)
    given: dict[Any, Any] = typed.to_dict("index")
    rows, config_ids = [], []
    problems = defaultdict(list)
    priced = any(map(is_priced, given.values()))
    for config_id, config in configurations.by_id.items() if priced else ():
        pricing = monthly_cost(given[config_id], book)
        dates = {
            "prices_as_of": pricing.as_of and pricing.as_of[0].isoformat(),
            "prices_undated": ", ".join(pricing.undated) or None,
        }
        rows += [asdict(plan) | dates for plan in pricing.plans]
        config_ids += [config_id] * len(pricing.plans)
        for problem in pricing.problems:
            problems[problem].append(config.caption)
    findings = [
        Finding(Code.COST_UNKNOWN, listed(names, 1), why) for why, names in problems.items()
    ]

    table = pd.DataFrame(
        rows, pd.Index(config_ids, dtype="int64"), list(catalog.tables()["cost"].columns)
    )
    table = table.astype({"cost_month": "float64"})
    for name in ("threads", "rate", "repeats", "tps", "tps_unit"):
        table[name] = frame[name].reindex(table.index)
    capacity = table.tps.where(table.rate.isna())
    table["cost_per_1000_tps"] = over(table.cost_month, capacity / 1000)
    per_second = capacity.mask(frame.is_no_rate.reindex(table.index))
    table["cost_per_million_txn"] = over(
        table.cost_month, per_second * HOURS_PER_MONTH * 3600 / 1e6
    )
    return Answer(table, findings)


def with_frontier(configurations: Configurations, costs: pd.DataFrame) -> pd.DataFrame:
    """Only these rows compete, and only under one plan and one set of conditions."""
    table = costs.assign(question=configurations.question.reindex(costs.index))
    table = table.reset_index(drop=True)
    known = table[table.rate.isna()].dropna(subset=["cost_month", "tps"])
    known = known.assign(rivals=group_ids(known[["plan", "question"]]))
    fastest = known.groupby(["rivals", "cost_month"]).tps.max()
    fastest_cheaper = fastest.groupby("rivals").cummax().groupby("rivals").shift().fillna(-1)
    at = pd.MultiIndex.from_frame(known[["rivals", "cost_month"]])
    best = (known.tps == fastest.reindex(at).to_numpy()) & (
        known.tps > fastest_cheaper.reindex(at).to_numpy()
    )
    return costs.assign(on_frontier=best.astype("boolean").reindex(table.index).array)
