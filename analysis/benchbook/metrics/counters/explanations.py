"""What a transaction does more or less of, on each side of a comparison."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from benchbook.metrics.comparison import MIN_CHANGE
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.counters import topics, writes
from benchbook.metrics.counters.measuring import Counters
from benchbook.metrics.counters.recordings import SERVER_CPU
from benchbook.metrics.counters.topics import OF_DISKS, OF_HOSTS, OF_SERVERS, OF_WRITES, TOPICS
from benchbook.metrics.estimates import Estimates, RunValues, estimate
from benchbook.metrics.presentation import over
from benchbook.stats.intervals import Spread, difference_spread
from benchbook.stats.multiplicity import chance_of_loss, holm

MORE, LESS, SAME, UNCLEAR = "more", "less", "same", "inconclusive"
# A change that weighs less cannot show in any transaction's time.
_LEAST_WEIGHT_US = 0.5
_RAREST_PER_TXN = 0.01
# Events that take under a thousandth of one thread are housekeeping, or the monitor's own.
_HOUSEKEEPING_US_S = 1000
# Among hundreds of counters, some would agree by chance if this were wider.
_ALIKE = 0.003
_SAME_PACE = 0.02
_SIDES = ("value", "baseline_value")
_FIELDS = ("value", "repeats", "error", "log_error", "freedom")


def explanations(
    measured: Counters, configurations: Configurations, pairs: pd.DataFrame
) -> pd.DataFrame:
    """For each pair, the known kinds of work by the weight of their change, then other counters.

    It shows what went with a change in speed, which need not be what caused it.
    """
    frame = configurations.frame
    estimates = _per_transaction(measured)
    sides = {
        each: pd.concat(
            [_side(configurations.estimates, each, [*OF_HOSTS, *OF_DISKS]), _side(estimates, each)]
        )
        for each in {*pairs.config_id, *pairs.baseline_id}
        if frame.origin[each] != "table"
    }
    printed = measured.frame.counter.groupby("key").first().to_dict()
    rows = []
    pair: Any
    for pair in pairs.itertuples():
        own, base = frame.loc[pair.config_id], frame.loc[pair.baseline_id]
        if {pair.config_id, pair.baseline_id} <= sides.keys() and str(own.tps_unit) == str(
            base.tps_unit
        ):
            both = sides[pair.config_id], sides[pair.baseline_id]
            changes = _changes(*both)
            moved = {
                k: printed[k] for side in both for k in side.index[side.value > 0] if k in printed
            }
            found = _of_topics(changes, own, base)
            found += _of_other_counters(changes, found, own.tps / base.tps if base.tps else np.nan)
            rows += [pair._asdict() | each for each in _named(found, moved)]
    table = pd.DataFrame(rows, columns=None if rows else ["config_id", "Index"])
    table = table.rename(columns={"Index": "pair"}).set_index("config_id")
    return table.join(frame[["threads", "rate", "repeats", "tps"]])


def _per_transaction(measured: Counters) -> Estimates:
    """Of each running total, each sum that a topic names, and each component of the writes."""
    sums = {each for topic in OF_SERVERS.values() for each in topic.counters if "+" in each}
    totals = {each: measured.total([each]) for each in sorted(sums)} | writes.components(measured)
    per_s, tps, error, freedom = (
        measured.of(name)
        .join(pd.DataFrame({key: total[name] for key, total in totals.items()}), how="outer")
        .astype("float64")
        for name in ("per_s", "tps", "error", "freedom")
    )
    tps = tps.where(tps > 0)
    estimates = estimate(RunValues(per_s / tps, error, freedom), measured.config_id[per_s.index])
    estimates.value.update(
        per_s.groupby(measured.config_id).mean() / tps.groupby(measured.config_id).mean()
    )
    return estimates


def _side(estimates: Estimates, config: int, names: list[str] | None = None) -> pd.DataFrame:
    fields = {name: getattr(estimates, name).reindex([config]).iloc[0] for name in _FIELDS}
    side = pd.DataFrame(fields, dtype="float64")
    return (side if names is None else side.loc[names]).dropna(subset="value")


def _changes(own: pd.DataFrame, base: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """By name, for all that both sides have. The test is that of `comparison`."""
    own, base = own.align(base, join="inner", axis="index")
    is_relative = (own.value > 0) & (base.value > 0)
    spread = difference_spread(
        *(
            Spread(s.log_error.where(is_relative, s.error).to_numpy(), s.freedom.to_numpy())
            for s in (own, base)
        )
    )
    ratio = over(own.value, base.value)
    change = np.log(ratio.where(is_relative)).where(is_relative, own.value - base.value)
    half = pd.Series(spread.half_width(), own.index)
    is_repeated = np.minimum(own.repeats, base.repeats) >= 2
    least = np.where(is_repeated, MIN_CHANGE["repeats"], MIN_CHANGE["single run"])
    is_large = ((ratio - 1).abs() > least).where(is_relative, change != 0).astype(bool)
    is_clear = is_large & ~(change.abs() <= half)
    with np.errstate(over="ignore"):
        low, high = ((ratio * np.exp(sign * half)).where(is_relative) for sign in (-1, 1))
    # An interval this narrow leaves no room for a change that would explain anything.
    is_level = ~is_large & ~((low < 1 - 2 * least) | (high > 1 + 2 * least))
    direction = np.select(
        [is_clear & (change > 0), is_clear, is_level], [MORE, LESS, SAME], UNCLEAR
    )
    columns = {
        "value": own.value,
        "baseline_value": base.value,
        "ratio": ratio,
        "change_pct": 100 * (ratio - 1),
        "ratio_low": low,
        "ratio_high": high.where(np.isfinite(high)),
        "direction": direction,
        "evidence": np.where(is_repeated, "repeats", "single run"),
        "chance": 2 * chance_of_loss(change.abs().to_numpy(), spread),
    }
    found: Any = pd.DataFrame(columns).to_dict("index")
    return dict(found)


def _of_topics(changes: dict[str, dict[str, Any]], own: Any, base: Any) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for name, topic in TOPICS.items():
        lead = _best_of(topic.counters if name in OF_SERVERS else [name], changes)
        if lead is None or (name == SERVER_CPU and "cpu_us_per_txn" in changes):
            continue
        row = changes[lead]
        value, baseline = (row[side] for side in _SIDES)
        cost_us = _cost_us(name, value + baseline, own, base)
        weight_us = abs(value - baseline) * cost_us
        if (name in OF_WRITES and not value + baseline) or (
            name in OF_DISKS and weight_us < _LEAST_WEIGHT_US
        ):
            continue
        busiest_us_s = max(value * own.tps, baseline * base.tps) * cost_us
        is_slight = weight_us < _LEAST_WEIGHT_US or (
            not topic.unit and busiest_us_s < _HOUSEKEEPING_US_S
        )
        rows.append(
            row
            | {"metric": name, "work": topic.words, "metric_unit": topic.unit or None}
            | {"weight_us": weight_us, "keys": [*lead.split("+"), *topics.keys_of(topic)]}
            | ({"direction": SAME} if is_slight else {})
        )
    heaviest = max(
        (row["weight_us"] for row in rows if row["direction"] in (MORE, LESS)), default=0
    )
    for row in rows:
        row["weight"] = row["weight_us"] / heaviest if row["direction"] in (MORE, LESS) else np.nan
    return sorted(rows, key=lambda row: -row["weight_us"])


def _moved(row: dict[str, Any]) -> int:
    """On how many sides."""
    return sum(row[side] > 0 for side in _SIDES)


def _best_of(spellings: Sequence[str], changes: dict[str, dict[str, Any]]) -> str | None:
    """An engine's counter stays at 0 while another engine works, so it must move on both sides
    if any can."""
    shared = [each for each in spellings if each in changes]
    return max(shared, key=lambda each: _moved(changes[each]), default=None)


def _cost_us(name: str, amount: float, own: Any, base: Any) -> float:
    """The time that one unit stands for. `amount` is that of both sides together."""
    cost_us = TOPICS[name].cost_us
    if name == "disk_read_await_ms":
        return cost_us * float(np.nan_to_num(min(own.reads_per_txn, base.reads_per_txn)))
    if name == "disk_write_await_ms":
        # A transaction waits for each of its reads, but only for the write that commits it.
        return cost_us * float(np.nan_to_num(min(own.writes_per_txn, base.writes_per_txn, 1)))
    if name in topics.READS and amount > 0:
        waits_ms = [side.reads_per_txn * side.disk_read_await_ms for side in (own, base)]
        return float(np.clip(1000 * np.nansum(waits_ms) / amount, cost_us, 100 * cost_us))
    return cost_us


def _of_other_counters(
    changes: dict[str, dict[str, Any]], known: list[dict[str, Any]], speed: float
) -> list[dict[str, Any]]:
    """Those that changed beyond doubt, though there are hundreds to choose from."""
    taken = {*TOPICS, *(key for topic in TOPICS.values() for key in topics.keys_of(topic))}
    others = {key: row for key, row in changes.items() if key not in taken and "+" not in key}
    others = {
        k: r for k, r in others.items() if max(r["value"], r["baseline_value"]) >= _RAREST_PER_TXN
    }
    chances = np.array([row["chance"] for row in others.values()])
    is_sure = holm(chances, 0.05) | np.isnan(chances)
    rows: list[dict[str, Any]] = []
    for (key, row), sure in zip(others.items(), is_sure, strict=True):
        twin = next((each for each in (*known, *rows) if _say_the_same(each, row)), None)
        # What ticks with the clock is merely spread over more transactions.
        follows_clock = abs(row["ratio"] * speed - 1) <= _SAME_PACE
        if twin and twin["direction"] in (MORE, LESS):
            twin["keys"].append(key)
        elif sure and row["direction"] in (MORE, LESS) and not follows_clock:
            rows.append(row | {"keys": [key]})

    def size(row: dict[str, Any]) -> float:
        larger = max(row["value"], row["baseline_value"])
        return float(abs(row["value"] - row["baseline_value"]) / larger * min(larger, 1))

    return sorted(rows, key=size, reverse=True)


def _say_the_same(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(math.isclose(one[side], other[side], rel_tol=_ALIKE) for side in _SIDES)


def _named(rows: list[dict[str, Any]], printed: dict[Any, str]) -> Iterator[dict[str, Any]]:
    """What changed comes first, and what did not comes last. Only `printed` counters are named."""
    order = {MORE: 0, LESS: 0, UNCLEAR: 1, SAME: 2}
    for place, row in enumerate(sorted(rows, key=lambda row: order[row["direction"]]), 1):
        names = [printed[key] for key in dict.fromkeys(row["keys"]) if key in printed]
        yield (
            {"metric": next(iter(names), None)}
            | row
            | {
                "place": place,
                "counter_names": ", ".join(names) or None,
            }
        )
