"""An invented server under load: what it does in each second of a run."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

RUN_SECONDS = 900


@dataclass(frozen=True)
class Activity:
    """Values per second, from the start of the collectors to their end."""

    threads: int
    writes: bool
    lead_s: int
    tps: Floats
    read_kib: Floats
    write_kib: Floats
    busy_pct: Floats
    random: np.random.Generator

    @property
    def during_run(self) -> Floats:
        return self.tps[self.lead_s : self.lead_s + RUN_SECONDS]

    def noisy(self, values: Floats | float, spread: float = 0.1) -> Floats:
        return values * self.random.lognormal(0, spread, len(self.tps))


def activity(
    seed: int,
    threads: int,
    power: float,
    miss_rate: float,
    seconds: int = RUN_SECONDS,
    *,
    writes: bool = True,
) -> Activity:
    """Throughput follows the scalability law, warms up and wavers.

    As in real studies, some runs stall, dip at each checkpoint, drift, or step up late.
    """
    random = np.random.default_rng(seed)
    contention = 1 + 0.04 * (threads - 1) + 0.00006 * threads * (threads - 1)
    level = 280 * power * threads / contention / (1 + 6 * miss_rate) * random.lognormal(0, 0.01)
    warming = 1 - 0.5 * np.exp(-np.arange(seconds) / random.uniform(5, 40))
    tps = level * warming * random.lognormal(0, 0.06, seconds)
    for start in random.integers(0, seconds, random.poisson(0.3)):
        tps[start : start + 3] *= 0.03
    clock = np.arange(seconds)
    if writes and threads >= 64 and random.random() < 0.5:
        tps[clock % random.integers(15, 90) < 2] *= random.uniform(0.2, 0.7)
    if random.random() < 0.2:
        tps *= 1 + random.uniform(-0.25, 0.25) * clock / seconds
    if threads == 1 and random.random() < 0.25:
        tps[: random.integers(seconds // 5, seconds // 2)] *= 0.35
    # Many threads take a while to connect, and the collectors are stopped a moment late.
    lead_s = threads // 20
    tps = np.concatenate([np.zeros(lead_s), tps, np.zeros(random.integers(0, 3))])

    def per_transaction(amount: float) -> Floats:
        return tps * amount * random.lognormal(0, 0.04, len(tps))

    return Activity(
        threads,
        writes,
        lead_s,
        tps,
        read_kib=per_transaction(2 + 400 * miss_rate),
        write_kib=per_transaction(writes * (30 + 200 * miss_rate) / power**0.5) + 40,
        busy_pct=np.minimum(per_transaction(0.012 / power), 80),
        random=random,
    )
