"""What throughput costs, and the cheapest measured way to carry a load."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import pandas as pd

from benchbook.config.model import Target
from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.metrics.checks.of_runs import RATE_TOLERANCE
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.presentation import Answer, figure, over
from benchbook.metrics.pricing import HOURS_PER_MONTH, burst_warning, is_priced, monthly_cost
from benchbook.metrics.rate_words import rate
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
    findings = []
    priced = any(map(is_priced, given.values()))
    for config in frame.itertuples() if priced else ():
        pricing = monthly_cost(given[config.Index], book)
        as_of = pricing.as_of and pricing.as_of[0].isoformat()
        rows += [asdict(plan) | {"prices_as_of": as_of} for plan in pricing.plans]
        config_ids += [config.Index] * len(pricing.plans)
        for problem in pricing.problems + _unpriced_storage(given[config.Index]):
            problems[problem].append(str(config.caption))
        findings += _bursting(config, given[config.Index])
    findings += [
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
    table["on_frontier"] = _on_frontier(table.assign(tps=capacity).reset_index(drop=True)).array
    return Answer(table, findings)


def _unpriced_storage(given: dict[str, Any]) -> list[str]:
    sized = any(given.get(name) for name in ("volume_gb", "volume_iops", "volume_mibps"))
    forgotten = sized and not given.get("volume")
    return ["Its storage counts as free: it has a size, but no `volume` label."] * forgotten


def _bursting(config: Any, given: dict[str, Any]) -> list[Finding]:
    duration_s, iops = (
        None if pd.isna(value) else value
        for value in (config.duration_s, (config.reads_s + config.writes_s) / config.database_hosts)
    )
    warning = burst_warning(given, duration_s, iops)
    return (
        [Finding(Code.VOLUME_BURSTING, config.caption, warning, config.run_ids)] if warning else []
    )


def _on_frontier(table: pd.DataFrame) -> pd.Series:
    known = table.dropna(subset=["cost_month", "tps"])
    known = known.assign(rivals=group_ids(known[["plan", "tps_unit"]]))
    fastest = known.groupby(["rivals", "cost_month"]).tps.max()
    fastest_cheaper = fastest.groupby("rivals").cummax().groupby("rivals").shift().fillna(-1)
    at = pd.MultiIndex.from_frame(known[["rivals", "cost_month"]])
    best = (known.tps == fastest.reindex(at).to_numpy()) & (
        known.tps > fastest_cheaper.reindex(at).to_numpy()
    )
    return best.astype("boolean").reindex(table.index)


def cheapest(configurations: Configurations, costs: pd.DataFrame, target: Target | None) -> Answer:
    """Per plan, among what was measured: nothing is interpolated. Index -1 stands for none."""
    if target is None:
        return Answer(pd.DataFrame())
    frame = configurations.frame
    latency = frame.latency_percentile_ms.fillna(frame.latency_avg_ms)
    # Arrivals are random, so a run that kept up with its --rate may lie a little under it.
    kept_rate = frame.rate.where(frame.tps >= (1 - RATE_TOLERANCE) * frame.rate)
    fast = (frame.tps >= target.tps) | (kept_rate >= target.tps)
    prompt = fast & (latency <= target.latency_ms if target.latency_ms else True)
    smooth = prompt & ~(frame.stalls > 0)
    rows, config_ids = [], []
    for plan, offers in costs.groupby("plan", sort=False):
        able = offers[smooth.reindex(offers.index)]
        best = able.dropna(subset="cost_month").sort_values(
            ["cost_month", "tps"], ascending=[True, False]
        )
        row: dict[Any, Any] = {"plan": plan, "currency": offers.currency.iloc[0]}
        if best.empty:
            row["target_answer"] = _why_none(frame, target, latency, fast, prompt, smooth)
        else:
            row |= best.iloc[0].to_dict()
            config = frame.loc[best.index[0]]
            row["target_answer"] = _answer(config, row, target, len(able) - len(best))
        rows.append(row | {"target_tps": target.tps, "target_latency_ms": target.latency_ms})
        config_ids.append(-1 if best.empty else best.index[0])
    return Answer(pd.DataFrame(rows, config_ids))


def _why_none(frame: pd.DataFrame, target: Target, latency: pd.Series, *passing: pd.Series) -> str:
    fast, prompt, smooth = passing
    none = f"No measured configuration carries {rate(target.tps, *frame.tps_unit.unique())}"
    if not fast.any():
        return f"{none}: the fastest reached {figure(frame.tps.max())}."
    if not prompt.any():
        best = latency[fast].min()
        why = "no latency was measured" if pd.isna(best) else f"the best took {figure(best)} ms"
        return f"{none} within {target.latency_ms:g} ms: {why}."
    if not smooth.any():
        return f"{none} without stalling."
    return f"{none} at a known cost."


def _answer(config: Any, row: dict[str, Any], target: Target, unpriced: int) -> str:
    caveats = {
        "Stalls were not measured.": pd.isna(config.stalls),
        "Its latency is a mean, for want of a percentile.": target.latency_ms
        and pd.isna(config.latency_percentile_ms),
        "It was not steady.": not pd.isna(config.steady) and not config.steady,
        "The target lies within the interval of its throughput.": config.tps_low < target.tps
        and pd.isna(config.rate),
        f"{unpriced} more would do, but have no known cost.": unpriced,
    }
    answer = (
        f"{config.caption} carries {rate(config.tps, config.tps_unit)} for "
        f"{row['cost_month']:,.2f} {row['currency']} a month."
    )
    return " ".join([answer, *(text for text, holds in caveats.items() if holds)])
