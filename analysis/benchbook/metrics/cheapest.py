"""The cheapest measured way to carry a load. Nothing is interpolated."""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import pandas as pd

from benchbook.config.model import Target
from benchbook.errors import listed
from benchbook.metrics.checks.of_runs import RATE_TOLERANCE
from benchbook.metrics.configurations import Configuration, Configurations
from benchbook.metrics.presentation import beside_labels, figure, present
from benchbook.metrics.rate_words import rate
from benchbook.runs.labels import captions

NONE = -1
"""The index of a row in which nothing meets the target."""
# Shares of the window. A lone stall may be chance; several are a habit of the server.
_TOLERATED_SHARE_ONCE = 0.02
_TOLERATED_SHARE = 0.002
_LONGEST_TOLERATED_S = 5
_MOST_NAMED = 3


class _Fault(IntEnum):
    """The later, the nearer a configuration came to meeting the target."""

    THROUGHPUT = 1
    LATENCY = 2
    STALLS = 3
    NONE = 4


class _Offer(NamedTuple):
    config_id: int
    name: str
    config: Configuration
    cost_month: float
    fault: _Fault
    reason: str


def cheapest(
    configurations: Configurations,
    costs: pd.DataFrame,
    target: Target | None,
    name_of: Callable[[int], str] | None = None,
) -> pd.DataFrame:
    """Among the rows of `costs`, for each set of conditions and each plan.

    The answers name a configuration by its labels, unless `name_of` has other words for it.
    """
    rows, config_ids, questioned = [], [], []
    for _, priced in costs.groupby(configurations.question.reindex(costs.index)):
        if target is None:
            break
        places = configurations.coordinates.loc[priced.index.unique()]
        names = captions(places, "The only configuration")
        if name_of and len(places) > 1:
            names = names.index.to_series().map(name_of)
        for plan, of_plan in priced.groupby("plan", sort=False):
            offers = [
                _Offer(each, names[each], config, price, *_fault(config, target))
                for each, price in zip(of_plan.index, of_plan.cost_month, strict=True)
                if (config := configurations.by_id[each])
            ]
            able = [o for o in offers if o.fault is _Fault.NONE and not math.isnan(o.cost_month)]
            best = min(able, key=lambda offer: (offer.cost_month, -offer.config.tps), default=None)
            currency = of_plan.currency.iloc[0]
            row = {"plan": plan, "currency": currency}
            if best:
                passed_over = _passed_over(offers, best, currency)
                row |= best.config._asdict() | {
                    "cost_month": best.cost_month,
                    "target_answer": _answer(best, offers, target, currency, passed_over),
                    "passed_over": "; ".join(passed_over) or None,
                }
            else:
                row["target_answer"] = _why_none(offers, target)
            rows.append(row | {"target_tps": target.tps, "target_latency_ms": target.latency_ms})
            config_ids.append(best.config_id if best else NONE)
            questioned.append((best or offers[0]).config_id)
    typed = configurations.labels.loc[questioned].reset_index(drop=True)
    for name in typed.columns.difference(configurations.conditions):
        typed[name] = typed[name].mask(pd.Series(config_ids) == NONE)
    results = present("cheapest", pd.DataFrame(rows))
    return beside_labels(typed, results.set_axis(pd.Index(config_ids, dtype="int64")))


def _latency_ms(config: Configuration) -> float:
    is_known = not math.isnan(config.latency_percentile_ms)
    return config.latency_percentile_ms if is_known else config.latency_avg_ms


def _fault(config: Configuration, target: Target) -> tuple[_Fault, str]:
    # Arrivals are random, so a run that kept up with its --rate may lie a little under it.
    kept_rate = config.rate >= target.tps and config.tps >= (1 - RATE_TOLERANCE) * config.rate
    if math.isnan(config.tps):
        return _Fault.THROUGHPUT, "has no measured throughput"
    if config.tps < target.tps and not kept_rate:
        return _Fault.THROUGHPUT, f"reaches only {rate(config.tps, config.tps_unit)}"
    latency_ms = _latency_ms(config)
    if target.latency_ms and math.isnan(latency_ms):
        return _Fault.LATENCY, "has no measured latency"
    if target.latency_ms and latency_ms > target.latency_ms:
        return _Fault.LATENCY, f"takes {figure(latency_ms)} ms"
    tolerated_s = config.window_s * (
        _TOLERATED_SHARE_ONCE if config.stalls <= 1 else _TOLERATED_SHARE
    )
    if config.stall_s > tolerated_s or config.longest_stall_s > _LONGEST_TOLERATED_S:
        return _Fault.STALLS, _stalling(config)
    return _Fault.NONE, ""


def _stalling(config: Configuration) -> str:
    stalled_s, watched_s = (each * config.repeats for each in (config.stall_s, config.window_s))
    times = round(config.stalls * config.repeats)
    often = "once" if times == 1 else f"{times} times"
    return f"stalled {often}, for {figure(stalled_s)} s of {figure(watched_s)}"


def _passed_over(offers: list[_Offer], best: _Offer, currency: str) -> list[str]:
    """Each cheaper sweep where it came nearest, and the near misses first."""
    nearest: dict[int, _Offer] = {}
    cheaper = [offer for offer in offers if offer.cost_month < best.cost_month]
    for offer in sorted(cheaper, key=lambda each: (-each.fault, -each.config.tps)):
        nearest.setdefault(offer.config.sweep_id, offer)
    return [
        f"{offer.name} ({offer.cost_month:,.2f} {currency}) {offer.reason}"
        for offer in nearest.values()
    ]


def _answer(
    best: _Offer, offers: list[_Offer], target: Target, currency: str, passed_over: list[str]
) -> str:
    config = best.config
    unpriced = [o.name for o in offers if o.fault is _Fault.NONE and math.isnan(o.cost_month)]
    parts = [
        f"{best.name} carries {rate(config.tps, config.tps_unit)} for "
        f"{best.cost_month:,.2f} {currency} a month."
    ]
    if config.stalls > 0:
        parts.append(f"It {_stalling(config)}.")
    if math.isnan(config.stalls):
        parts.append("Stalls were not measured.")
    if target.latency_ms and math.isnan(config.latency_percentile_ms):
        parts.append("Its latency is a mean, for want of a percentile.")
    if config.steady is not None and not config.steady:
        parts.append("It was not steady.")
    if config.tps_low < target.tps and math.isnan(config.rate):
        parts.append("The target lies within the interval of its throughput.")
    if unpriced:
        parts.append(
            f"{len(unpriced)} more would do, but at no known cost: {listed(unpriced, _MOST_NAMED)}."
        )
    if passed_over:
        more = len(passed_over) - _MOST_NAMED
        rest = f"; and {more} more" if more > 0 else ""
        parts.append(f"Cheaper, but passed over: {'; '.join(passed_over[:_MOST_NAMED])}{rest}.")
    return " ".join(parts)


def _why_none(offers: list[_Offer], target: Target) -> str:
    none = f"No measured configuration carries {rate(target.tps, offers[0].config.tps_unit)}"
    fault = max(offer.fault for offer in offers)
    nearest = [offer for offer in offers if offer.fault is fault]
    if fault is _Fault.THROUGHPUT:
        fastest = pd.Series([offer.config.tps for offer in nearest]).max()
        why = "none was measured" if pd.isna(fastest) else f"the fastest reached {figure(fastest)}"
        return f"{none}: {why}."
    if fault is _Fault.LATENCY:
        best = pd.Series([_latency_ms(offer.config) for offer in nearest]).min()
        why = "no latency was measured" if pd.isna(best) else f"the best took {figure(best)} ms"
        return f"{none} within {target.latency_ms:g} ms: {why}."
    if fault is _Fault.STALLS:
        calmest = min(nearest, key=lambda offer: offer.config.stall_s / offer.config.window_s)
        return f"{none} without stalling: at best, {calmest.name} {calmest.reason}."
    return f"{none} at a known cost."
