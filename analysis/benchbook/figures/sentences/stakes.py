"""What each kind of finding could overturn."""

from enum import Enum, auto

from benchbook.findings import Code


class Stake(Enum):
    """The weightiest first."""

    RESULTS = auto()
    PRICE = auto()
    STEADINESS = auto()
    EVENTS = auto()
    SIZE_OF_LEAD = auto()
    SATURATION = auto()
    LATENCY = auto()
    RESOURCES = auto()
    COVERAGE = auto()


IN_WORDS = {
    Stake.PRICE: "This bears only on prices.",
    Stake.SIZE_OF_LEAD: "Their wins and losses hold all the same.",
    Stake.LATENCY: "This bears only on latency.",
    Stake.RESOURCES: "This bears only on disk and CPU figures.",
}
"""Where a finding's own words do not say how far it reaches."""


_LESSER = {
    Stake.PRICE: [Code.COST_UNKNOWN],
    Stake.STEADINESS: [Code.PERIODIC_STALLS, Code.PERIODIC_DIPS],
    Stake.EVENTS: [
        Code.EVENT_UNPLACED,
        Code.EVENT_UNFINISHED,
        Code.EVENT_IN_DOUBT,
        Code.REPLICA_SILENT,
    ],
    Stake.SATURATION: [code for code in Code if code.name.startswith("BASELINE_")],
    Stake.LATENCY: [Code.LITTLES_LAW, Code.PERCENTILE_CAPPED, Code.PERCENTILE_RANKS_MIXED],
    Stake.RESOURCES: [
        *(code for code in Code if code.name.startswith(("COLLECTOR_", "HOSTS_", "SERIES_"))),
        Code.CLOCKS_DISAGREE,
        Code.COUNTERS_DISAGREE,
        Code.COUNTERS_UNUSED,
        Code.DEVICE_LEFT_OUT,
        Code.IMPOSSIBLE_VALUES,
        Code.UNIT_UNKNOWN,
    ],
    Stake.COVERAGE: [
        Code.NO_PARTNER,
        Code.RULE_UNUSED,
        Code.REPORT_INTERVALS_MIXED,
        Code.WARMUP_DIFFERS,
    ],
}
_STAKES = {code: stake for stake, codes in _LESSER.items() for code in codes}


def stake_of(code: Code) -> Stake:
    """A kind that is not known to be lesser is taken to threaten the answer."""
    return _STAKES.get(code, Stake.RESULTS)
