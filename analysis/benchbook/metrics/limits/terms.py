"""What Amazon's volumes and burstable instances allow."""

import math
import re
from typing import NamedTuple

import pandas as pd

from benchbook.runs import labels

GP2_BURST_IOPS = 3000
GP2_CREDITS = 5_400_000
GP3_IOPS, GP3_MIBPS = 3000, 125
"""Where no more is provisioned."""
_GP2_IOPS_PER_GB, _GP2_LEAST_IOPS, _GP2_MOST_IOPS = 3, 100, 16_000
_BURSTABLE = re.compile(r"(?:db\.)?(t[0-9])[a-z]?\.(\w+)")
_BASELINE_PCT = {
    "nano": 5,
    "micro": 10,
    "small": 20,
    "medium": 20,
    "large": 30,
    "xlarge": 40,
    "2xlarge": 40,
    "t2.xlarge": 22.5,
    "t2.2xlarge": 17,
}


class Terms(NamedTuple):
    """Of one node, from its labels. What is not stated, or does not apply, is NaN."""

    volume: str
    volumes: float
    volume_gb: float
    volume_iops: float
    volume_mibps: float
    instance: str

    @property
    def gp2_iops(self) -> float:
        """What one gp2 volume sustains."""
        if self.volume != "gp2" or not self.volume_gb > 0:
            return math.nan
        return min(max(_GP2_LEAST_IOPS, _GP2_IOPS_PER_GB * self.volume_gb), _GP2_MOST_IOPS)

    @property
    def volume_bursts(self) -> bool:
        return self.gp2_iops < GP2_BURST_IOPS

    @property
    def instance_bursts(self) -> bool:
        return bool(_BURSTABLE.fullmatch(self.instance))

    @property
    def sustained_cpu_pct(self) -> float:
        if not (found := _BURSTABLE.fullmatch(self.instance)):
            return math.nan
        return _BASELINE_PCT.get(".".join(found.groups())) or _BASELINE_PCT.get(found[2], math.nan)


def terms_of(typed: pd.DataFrame) -> dict[int, Terms]:
    """By the index of the labels."""
    words = typed.reindex(columns=["volume", "instance"]).astype("str").fillna("")
    table = pd.DataFrame({name: labels.numbers(typed, name) for name in Terms._fields}).assign(
        volume=words.volume.str.strip().str.lower(),
        instance=words.instance.str.strip().str.lower(),
        volumes=lambda each: each.volumes.where(each.volumes > 0, 1),
    )
    return {key: Terms(*row) for key, *row in table.itertuples(name=None)}
