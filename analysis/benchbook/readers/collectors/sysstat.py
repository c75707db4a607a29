"""What sysstat's text and JSON share: its banner, its columns, and the report since boot."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from benchbook.readers.buffers import Bools, Floats, Ints
from benchbook.readers.collectors import pasted
from benchbook.readers.collectors.captures import Banner, Capture, Captures
from benchbook.readers.collectors.pasted import Command

# People cut the host's name out of what they share.
BANNER = r"Linux \d\S*(?: \(|\s.{0,200}\(\d+ CPU\))"
_BANNER = re.compile(
    r"Linux (?P<kernel>\d\S*)\s+(?:\((?P<host>\S*)\))?\s*(?P<date>.*?)"
    r"(?:\s+_(?P<architecture>\w+)_(?:\s+\((?P<cpus>\d{1,6}) CPU\))?)?\s*$"
)

_KIB = {"sec": 0.5, "Blk": 0.5, "kB": 1.0, "KB": 1.0, "MB": 2.0**10, "GB": 2.0**20}
_SIZED = {
    "r{}/s": "read_kib_s",
    "w{}/s": "write_kib_s",
    "{}/s": "total_kib_s",
    "{}_read/s": "read_kib_s",
    "{}_wrtn/s": "write_kib_s",
    "{}_read": "read_kib",
    "{}_wrtn": "written_kib",
}
DISK_COLUMNS: dict[str, tuple[str, float]] = {
    "r/s": ("reads_s", 1),
    "w/s": ("writes_s", 1),
    "tps": ("requests_s", 1),
    "r_await": ("read_await_ms", 1),
    "w_await": ("write_await_ms", 1),
    "await": ("await_ms", 1),
    "f/s": ("flushes_s", 1),
    "avgqu-sz": ("queue", 1),
    "aqu-sz": ("queue", 1),
    "%util": ("util_pct", 1),
    "util": ("util_pct", 1),
} | {
    form.format(unit): (quantity, kib)
    for form, quantity in _SIZED.items()
    for unit, kib in _KIB.items()
}
"""A column's quantity, and the factor to that quantity's unit."""

_TOTALS = {"read_kib": "read_kib_s", "written_kib": "write_kib_s"}
_CPU_PARTS = {
    "cpu_user_pct": ("user", "usr", "nice", "guest", "gnice"),
    "cpu_system_pct": ("system", "sys", "irq", "soft", "hiq", "siq"),
    "cpu_iowait_pct": ("iowait", "wai"),
    "cpu_idle_pct": ("idle", "idl"),
    "cpu_steal_pct": ("steal", "stl"),
}
CPU_COLUMNS = {name: quantity for quantity, names in _CPU_PARTS.items() for name in names}
MERGED_WRITES_NOTE = (
    "iostat -s adds discards to writes, so the write rate is left missing; use iostat -x without -s"
)
# No host has been up for less by the time iostat runs, and hardly anyone asks for a longer report.
_LEAST_UPTIME_S = 10.5
_LONGEST_INTERVAL_S = 3700


def is_banner(shape: str) -> bool:
    return bool(re.search(BANNER, shape) and banner_of(shape).kernel)


def banner_of(line: str) -> Banner:
    found = _BANNER.search(line[-pasted.LONGEST_LINE :])
    if not found:
        return Banner()
    cpus = int(found["cpus"]) if found["cpus"] else None
    # `Linux 5.4.0 (builder@host) (gcc ...)` is a line of dmesg.
    if cpus is None and (found["host"] is None or found["date"].startswith("(")):
        return Banner()
    return Banner(found["host"], found["kernel"], found["architecture"], cpus, found["date"])


def merges_writes(names: Iterable[str]) -> bool:
    return any(name.endswith("_w+d/s") for name in names)


def disk_values(printed: Mapping[str, Floats]) -> dict[str, Floats]:
    """The stored columns. An await of 0 without requests is no measurement, so it is missing."""
    values = {name: column for name, column in printed.items() if name not in _TOTALS}
    if not values:
        return values
    unknown = np.full(len(next(iter(values.values()))), np.nan)
    reads, writes = values.get("reads_s", unknown), values.get("writes_s", unknown)
    requests = np.fmax(reads + writes, values.get("requests_s", unknown))
    for name, rate in (
        ("read_await_ms", reads),
        ("write_await_ms", writes),
        ("await_ms", requests),
    ):
        if name in values:
            values[name] = np.where((rate == 0) & (values[name] == 0), np.nan, values[name])
    if "await_ms" in values:
        for name, own, other in (
            ("read_await_ms", reads, writes),
            ("write_await_ms", writes, reads),
        ):
            apart = values.get(name, unknown)
            alone = np.isnan(apart) & (own > 0) & (other == 0)
            values[name] = np.where(alone, values["await_ms"], apart)
    return values


def spans_s(printed: Mapping[str, Floats], report_of_row: Ints, reports: int) -> Floats:
    """The seconds that each report covers, or NaN. Without -x, iostat prints totals too."""
    spans = np.full(reports, np.nan)
    for total, rate in _TOTALS.items():
        if total in printed and rate in printed:
            # Small totals are rounded too coarsely, above all in MB.
            sure = (printed[total] >= 16) & (printed[rate] >= 1) & ~_is_coarse(printed[total])
            np.fmax.at(spans, report_of_row[sure], printed[total][sure] / printed[rate][sure])
    return spans


def _is_coarse(kib: Floats) -> Bools:
    coarse: Bools = (kib % 1024 == 0) & (kib < 32 * 1024)
    return coarse


@dataclass
class FirstReportSigns:
    """What may show that a capture's first report covers an interval, as with -y."""

    command: Command = field(default_factory=Command)
    gap: bool = False
    """The separator of an omitted report was printed."""
    stamps: list[str | None] = field(default_factory=list)
    """The prefixes of the banner and of the first two reports."""


def judge_first_report(
    capture: Capture, spans: Floats, signs: FirstReportSigns, output: Captures
) -> None:
    """Sets the capture's `since_boot` and interval from its first three reports."""
    later = spans[1:3][~np.isnan(spans[1:3])]
    interval = float(max(round(later[0]), 1)) if len(later) else signs.command.interval_s
    if not interval and spans[0] < _LEAST_UPTIME_S:
        interval = float(max(round(spans[0]), 1))
    capture.interval_s = interval or capture.interval_s
    by_totals = bool(interval) and not np.isnan(spans[0])
    longer = by_totals and spans[0] > 1.5 * (interval or 0)
    if capture.excerpt:
        capture.since_boot |= bool(longer)
        return
    shown = {
        "its totals show": by_totals,
        "the command line shows": signs.command.omits_since_boot,
        "the gap before it shows": signs.gap and not signs.command.interval_s,
        "the time stamps show": _waited(signs.stamps, output),
    }
    if not longer and (sign := next((sign for sign, seen in shown.items() if seen), None)):
        capture.since_boot = False
        output.source.note(f"the first report covers an interval (iostat -y), as {sign}")


def _waited(stamps: Sequence[str | None], output: Captures) -> bool:
    """Whether an interval passed between the banner and the first report."""
    if len(stamps) < 3:
        return False
    seconds = output.seconds(stamps)
    wait, interval = np.diff(seconds)[:2]
    # Stamps in whole seconds can differ by one for no wait at all.
    least = 0.5 if (seconds % 1).any() else 2
    return bool(wait >= max(least, 0.75 * interval))


def longer_than_interval(
    spans: Floats, stamps: Sequence[str | None], output: Captures
) -> list[int]:
    """The reports that cover more time than can lie between two of them."""
    if np.isnan(spans).all():
        return []
    step = np.fmax.reduce(np.diff(output.seconds(list(filter(None, stamps)))), initial=0)
    return np.flatnonzero(spans > (1.5 * step + 2 if step >= 1 else _LONGEST_INTERVAL_S)).tolist()
