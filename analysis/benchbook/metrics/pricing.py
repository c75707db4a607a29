"""What a configuration costs a month, from its labels and a price book."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from benchbook.errors import suggest
from benchbook.sheets.prices import PriceBook, Tier, date_span

HOURS_PER_MONTH = 730
OWN_PLAN = "own"
LOCAL_VOLUME = "local"
"""The `volume` of a machine whose price includes its disks."""
COST_LABELS = (
    "instance",
    "nodes",
    "volume",
    "volumes",
    "volume_gb",
    "volume_iops",
    "volume_mibps",
    "hourly_cost",
)
_VOLUME_CHARGES = {
    "gb_month": "volume_gb",
    "iops_month": "volume_iops",
    "mibps_month": "volume_mibps",
}


@dataclass(frozen=True)
class PlanCost:
    """A month of all nodes and their volumes. None is unknown."""

    plan: str
    currency: str
    instance_month: float | None
    storage_month: float | None
    iops_month: float | None
    throughput_month: float | None
    cost_month: float | None


@dataclass(frozen=True)
class Pricing:
    plans: list[PlanCost]
    problems: list[str]
    """Why a cost is unknown."""
    as_of: tuple[date, date] | None
    """The earliest and the latest date of the prices used."""
    undated: list[str]
    """The items of which a price without a date was used."""


def is_priced(labels: Mapping[str, object]) -> bool:
    """Whether the labels ask for a cost at all."""
    return any(_text(labels, name) for name in COST_LABELS)


def monthly_cost(labels: Mapping[str, object], book: PriceBook) -> Pricing:
    """The cost under each plan. Tiers and free allowances apply to each volume on its own."""
    bill = _Bill(labels, book)
    own = _text(labels, "hourly_cost") and len(book.plans) > 1
    plans = [bill.under(plan) for plan in ([OWN_PLAN] if own else book.plans)]
    undated = dict.fromkeys(item for item, seen in bill.dates if seen is None)
    dates = date_span([seen for _, seen in bill.dates])
    return Pricing(plans, list(dict.fromkeys(bill.problems)), dates, list(undated))


class _Bill:
    """Prices one configuration, and keeps the reasons for what it cannot price."""

    def __init__(self, labels: Mapping[str, object], book: PriceBook) -> None:
        self.labels = labels
        self.book = book
        self.problems: list[str] = []
        self.dates: list[tuple[str, date | None]] = []

    def under(self, plan: str) -> PlanCost:
        nodes = self._count("nodes")
        volumes = _product(self._count("volumes"), nodes) if self._has_volumes() else 0
        parts = [_product(self._instance(plan), nodes)]
        parts += [0.0] * 3 if volumes == 0 else [_product(x, volumes) for x in self._volume(plan)]
        instance, storage, iops, throughput = parts
        return PlanCost(plan, self.book.currency, instance, storage, iops, throughput, _sum(*parts))

    def _instance(self, plan: str) -> float | None:
        if _text(self.labels, "hourly_cost"):
            return _product(self._quantity("hourly_cost"), HOURS_PER_MONTH)
        instance = _text(self.labels, "instance")
        if not instance:
            self.problems.append("There is no `instance` or `hourly_cost` label.")
            return None
        if not self.book.lists(instance, "hour"):
            self._unknown("instance", instance, ["hour"])
            return None
        return self._charge(instance, "hour", plan)

    def _has_volumes(self) -> bool:
        volume = _text(self.labels, "volume")
        if volume:
            return volume.lower() != LOCAL_VOLUME or self.book.lists(volume, "gb_month")
        described = ("volumes", *_VOLUME_CHARGES.values())
        return any(
            _text(self.labels, name) and _number(self.labels, name) != 0 for name in described
        )

    def _volume(self, plan: str) -> list[float | None]:
        volume = _text(self.labels, "volume")
        if not volume:
            self.problems.append(
                "Its storage is described, but no `volume` label says what kind it is. "
                f"`volume: {LOCAL_VOLUME}` stands for disks that the machine's price includes."
            )
            return [None, None, None]
        if not any(self.book.lists(volume, charge) for charge in _VOLUME_CHARGES):
            self._unknown("volume", volume, list(_VOLUME_CHARGES))
            return [None, None, None]
        storage, *others = (self._charge(volume, charge, plan) for charge in _VOLUME_CHARGES)
        return [_sum(storage, self._charge(volume, "hour", plan)), *others]

    def _unknown(self, kind: str, item: str, charges: list[str]) -> None:
        known = [
            name
            for name in self.book.items
            if any(self.book.lists(name, charge) for charge in charges)
        ]
        self.problems.append(
            f"The {kind} {item!r} is not in the price book. {suggest(item, known)}"
        )

    def _charge(self, item: str, charge: str, plan: str) -> float | None:
        if not self.book.lists(item, charge):
            return 0.0
        tiers = self.book.tiers(item, charge, plan)
        if not tiers:
            self.problems.append(f"{item} has no {charge} price under the plan {plan}.")
            return None
        label = _VOLUME_CHARGES.get(charge)
        if label and not _text(self.labels, label):
            if tiers[0].above > 0:
                return 0.0
            self.problems.append(f"{item} is charged by {charge}, but there is no `{label}` label.")
            return None
        quantity = self._quantity(label) if label else HOURS_PER_MONTH
        return None if quantity is None else self._graduated(item, quantity, tiers)

    def _graduated(self, item: str, quantity: float, tiers: list[Tier]) -> float:
        """Each tier's price holds for the part of the quantity that lies within it."""
        total = 0.0
        for tier in reversed(tiers):
            if quantity > tier.above:
                total += (quantity - tier.above) * tier.price
                quantity = tier.above
                self.dates.append((item, tier.as_of))
        return total

    def _quantity(self, name: str) -> float | None:
        number = _number(self.labels, name)
        if number is None:
            text = _text(self.labels, name)
            self.problems.append(f"`{name}` is {text!r}, but should be a plain number, 0 or more.")
        return number

    def _count(self, name: str) -> float | None:
        text = _text(self.labels, name)
        count = _number(self.labels, name) if text else 1.0
        if not count or not count.is_integer():
            self.problems.append(f"`{name}` is {text!r}, but should be a whole number from 1.")
            return None
        return count


def _text(labels: Mapping[str, object], name: str) -> str | None:
    """The label as text; None if it is absent, which a data frame writes as NaN or <NA>."""
    value = labels.get(name)
    text = "" if value is None else str(value).strip()
    return None if text in ("", "nan", "<NA>") else text


def _number(labels: Mapping[str, object], name: str) -> float | None:
    try:
        # Python would read 1_5 as 15.
        number = float((_text(labels, name) or "").replace("_", "?"))
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None


def _product(left: float | None, right: float | None) -> float | None:
    return None if left is None or right is None else left * right


def _sum(*parts: float | None) -> float | None:
    known = [part for part in parts if part is not None]
    return math.fsum(known) if len(known) == len(parts) else None
