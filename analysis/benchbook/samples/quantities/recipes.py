"""How quantities follow from the parts that series are.

Parts that are no quantity themselves: read_load and write_load (requests in flight), page_in and
page_out (KiB/s on all disks), cpu_share:MODE (percent of all CPUs), cpu_time:MODE (percent of one
CPU), seconds_behind, sql_delay, worker_lag, statements, users_binlog, and what Amazon RDS gives:
rds_amount:QUANTITY (per monitoring interval, until rds.py divides it) and rds_time.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from benchbook.samples.quantities.vocabulary import CPU_MODES, UNITS


@dataclass(frozen=True)
class Recipe:
    """(constant + the sum of parts times factors) / the sum of the divisors."""

    quantity: str
    factors: Mapping[str, float]
    divisors: Collection[str] = ()
    constant: float = 0.0
    counts_members: bool = False
    """It takes how many series make up each part, in place of the part's value."""

    @property
    def parts(self) -> set[str]:
        return {*self.factors, *self.divisors}


_DERIVED = (
    Recipe("read_await_ms", {"read_load": 1000}, ["reads_s"]),
    Recipe("write_await_ms", {"write_load": 1000}, ["writes_s"]),
    Recipe("queue", {"read_load": 1, "write_load": 1}),
    Recipe("read_kib_s", {"rds_amount:read_kib_s": 1}),
    Recipe("write_kib_s", {"rds_amount:write_kib_s": 1}),
    Recipe("qps", {"statements": 1}),
    Recipe("binlog_write_kib_s", {"users_binlog": 1}),
    Recipe("replica_lag_s", {"seconds_behind": 1, "sql_delay": -1}),
    Recipe("replica_lag_s", {"seconds_behind": 1}),
    Recipe("replica_lag_s", {"worker_lag": 1}),
)
# These cover all disks, so they would count twice beside a device's own series.
_PAGING = (Recipe("read_kib_s", {"page_in": 1}), Recipe("write_kib_s", {"page_out": 1}))
_CPU_QUANTITIES = {
    "cpu_user_pct": ("user", "nice"),
    "cpu_system_pct": ("system", "irq", "softirq"),
    "cpu_iowait_pct": ("iowait",),
    "cpu_idle_pct": ("idle",),
    "cpu_steal_pct": ("steal",),
}


def pooling(part: str) -> Literal["sum", "mean", "max"]:
    """How the members of a part combine."""
    return "mean" if part.startswith("cpu_") else "max" if part == "worker_lag" else "sum"


def choose(parts: Collection[str], per_cpu: bool, parts_of_host: Collection[str]) -> list[Recipe]:
    """For each quantity, the most direct recipe whose parts one host and subject has."""
    candidates = (
        *(Recipe(part, {part: 1}) for part in parts if part in UNITS),
        *_DERIVED,
        *(recipe for recipe in _PAGING if recipe.quantity not in parts_of_host),
        *_from_cpu_time(parts, per_cpu),
        *_from_percentages(parts, "cpu_share"),
    )
    chosen: dict[str, Recipe] = {}
    for recipe in candidates:
        if all(part in parts for part in recipe.parts):
            chosen.setdefault(recipe.quantity, recipe)
    return list(chosen.values())


def _from_cpu_time(parts: Collection[str], per_cpu: bool) -> Iterator[Recipe]:
    """Shares of the time in all modes, as iostat gives them, need no CPU count and no clock."""
    every_mode = [f"cpu_time:{mode}" for mode in CPU_MODES]
    for quantity, modes in _CPU_QUANTITIES.items():
        yield Recipe(quantity, {f"cpu_time:{mode}": 100 for mode in modes}, every_mode)
    if per_cpu:
        yield from _from_percentages(parts, "cpu_time")
        yield from (Recipe("cpus", {part: 1}, counts_members=True) for part in every_mode)
    else:
        yield Recipe("cpus", dict.fromkeys(every_mode, 0.01))


def _from_percentages(parts: Collection[str], kind: str) -> Iterator[Recipe]:
    for quantity, modes in _CPU_QUANTITIES.items():
        main, *minor = (f"{kind}:{mode}" for mode in modes)
        yield Recipe(quantity, dict.fromkeys([main, *(p for p in minor if p in parts)], 1))
    busy = {f"{kind}:{mode}": -1 for mode in CPU_MODES if mode != "idle"}
    yield Recipe("cpu_idle_pct", busy, constant=100)
