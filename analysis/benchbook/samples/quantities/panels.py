"""What the series of PMM's panels are. Only the file's name holds the panel's title."""

import re
from functools import cache
from typing import NamedTuple

from benchbook.readers.counters.printed import LAG_NAMES
from benchbook.samples.quantities.vocabulary import (
    CPU_MODES,
    DATABASE_UNITS,
    UNIT_WORDS,
    UNITS,
    Doubt,
    HiddenZeros,
    Meaning,
    Stored,
    conversion,
    named_unit,
)
from benchbook.units import Unit

_EXTENSIONS = re.compile(r"(?: ?\(\d+\))?(?:\.(?:csv|tsv|txt|jsonl?|bin|gz|bz2|xz|zst))*$", re.I)
_DOWNLOAD = re.compile(r"-data(?:-as-[a-z]+)?-\d[\d\W_]{7,}(?:[AP]M)?$", re.I)
_DEVICE = r"(?P<subject>(?:[shv]d|xvd)[a-z]+\d*|(?:nvme|md|dm-|mmcblk|drbd|loop)\d\w*)"
_READ = r"read(?:s?: ?(?P<subject>\S+))?"
_WRITE = r"write(?:s?: ?(?P<subject>\S+))?"
# PMM repeats some panels for each device, node or service: "sda - Disk Latency".
_REPEATED = re.compile(r"(?:\$\S+|All|(?P<name>\S+)) - (?P<panel>.+)")
_SERVICE = r"(?!(?:.* )?(?:avg|average|max|min|delay|total|value)(?: |$))(?P<subject>.+)"
# No disk answers faster or slower than this on average, so the unit would be wrong.
_AWAIT_MS = (0.01, 5000.0)
# Bare numbers below this fit seconds as well as milliseconds.
_SURELY_MS = (0.1, 5000.0)
_PERCENT = (0.0, 101.0)


class _Legend(NamedTuple):
    pattern: str
    part: str
    bare_unit: str
    """The unit of the query's result."""
    part_unit: str | None = None
    """Needed where the part is no quantity."""
    plausible: tuple[float, float] | None = None
    hides_zeros: HiddenZeros | None = None


_LAG = (_Legend("lag", "replica_lag_s", "s"), _Legend(_SERVICE, "replica_lag_s", "s"))
_INNODB_DATA = (
    _Legend("data read", "innodb_read_kib_s", "bytes/s"),
    _Legend("data written", "innodb_write_kib_s", "bytes/s"),
)
_CPU = tuple(
    _Legend(mode, f"cpu_share:{mode}", "percent", "percent", _PERCENT) for mode in CPU_MODES
)
_PANELS: dict[str, tuple[_Legend, ...]] = {
    "disk latency": (
        _Legend(_READ, "read_await_ms", "s", plausible=_AWAIT_MS),
        _Legend(_WRITE, "write_await_ms", "s", plausible=_AWAIT_MS),
    ),
    "disk operations": (_Legend(_READ, "reads_s", "1/s"), _Legend(_WRITE, "writes_s", "1/s")),
    "disk bandwidth": (
        _Legend(_READ, "read_kib_s", "bytes/s"),
        _Legend(_WRITE, "write_kib_s", "bytes/s"),
    ),
    "disk load": (
        _Legend(_READ, "read_load", "count", "count"),
        _Legend(_WRITE, "write_load", "count", "count"),
    ),
    "disk io load": (
        _Legend("read load", "read_load", "count", "count"),
        _Legend("write load", "write_load", "count", "count"),
        _Legend("total", "queue", "count"),
    ),
    "disk io utilization": tuple(
        _Legend(pattern, "util_pct", "fraction", plausible=_PERCENT)
        for pattern in (r"util(?:: ?(?P<subject>\S+))?", _DEVICE, r"(?!value$)(?P<host>\S+)")
    ),
    "i o activity": (
        _Legend(r"disk reads \(page in\)|page in", "page_in", "bytes/s", "KiB/s"),
        _Legend(r"disk writes \(page out\)|page out", "page_out", "bytes/s", "KiB/s"),
    ),
    "cpu usage": _CPU,
    "overall cpu utilization": _CPU,
    "mysql questions": (_Legend("questions", "qps", "1/s"),),
    "top command counters": (_Legend("com_commit", "tps", "1/s", hides_zeros="top five"),),
    "mysql replication delay": _LAG,
    "mysql replication lag": _LAG,
    "replication lag": (_LAG[0], _LAG[1]._replace(hides_zeros="lag")),
    "received transactions queue": (_Legend(_SERVICE, "applier_queue", "count"),),
    "galera replication queues": (_Legend("receive queue", "applier_queue", "count"),),
    "galera flow control": (
        _Legend(
            "paused due to flow control", "flow_control_paused_pct", "fraction", plausible=_PERCENT
        ),
    ),
    # PMM spells it so.
    "innodb data bandwitdh": _INNODB_DATA,
    "innodb data bandwidth": _INNODB_DATA,
    "innodb log io": (_Legend("log written", "redo_write_kib_s", "bytes/s"),),
    "myrocks r w": (
        _Legend("read", "rocksdb_read_kib_s", "bytes/s"),
        _Legend("write", "rocksdb_write_kib_s", "bytes/s"),
    ),
}


class Title(NamedTuple):
    text: str
    is_as_downloaded: bool
    """The name is as Grafana 7 or later gave it, so the text is the whole title."""


@cache
def title_of(path: str) -> Title:
    stem = _EXTENSIONS.sub("", path.rpartition("/")[2], count=1)
    text = _DOWNLOAD.sub("", stem)
    return Title(text.strip(), text != stem)


def meaning(stored: Stored) -> Meaning | Doubt | None:
    """From the title and the legend, or from a legend that is a quantity's own name."""
    title = title_of(stored.path)
    text = stored.legend or ""
    if text.lower() in UNITS:
        return _meaning(stored, _Legend("", text.lower(), UNITS[text.lower()]), {})
    if text.lower() in LAG_NAMES:
        return _meaning(stored, _Legend("", "replica_lag_s", "s"), {})
    repeated = _REPEATED.fullmatch(title.text) if title.is_as_downloaded else None
    for legend in _legends(Title(repeated["panel"], True) if repeated else title):
        if not (found := re.fullmatch(legend.pattern, text.strip(), re.IGNORECASE)):
            continue
        names = found.groupdict()
        if repeated:
            names = _with_owner(names, repeated["name"], legend)
        elif legend.plausible == _AWAIT_MS and names["subject"] and not stored.unit:
            # Outside the repeated panels, only PMM 1 names a device.
            if title.is_as_downloaded:
                return Doubt(
                    "the numbers have no unit, and the legend is that of PMM 1 (milliseconds) "
                    "while the file's name is that of PMM 2 or 3 (seconds)"
                )
            return _meaning(stored, legend._replace(bare_unit="ms", plausible=_SURELY_MS), names)
        return _meaning(stored, legend, names)
    return None


def _with_owner(
    names: dict[str, str | None], owner: str | None, legend: _Legend
) -> dict[str, str | None]:
    """Adds the device, node or service that a repeated panel is of."""
    if owner is None or owner == names.get("subject"):
        return names
    is_subject = legend.part in DATABASE_UNITS or re.fullmatch(_DEVICE, owner)
    key = "subject" if is_subject else "host"
    return names | {key: names.get(key) or owner}


@cache
def _legends(title: Title) -> tuple[_Legend, ...]:
    words = " ".join(re.findall(r"[a-z0-9]+", title.text.lower()))
    if title.is_as_downloaded:
        return _PANELS.get(words, ())
    # Users add to a name when they rename a file: db1-disk-bandwidth.csv.
    within = [name for name in _PANELS if f" {name} " in f" {words} "]
    return _PANELS[max(within, key=len)] if within else ()


def _meaning(stored: Stored, legend: _Legend, names: dict[str, str | None]) -> Meaning | Doubt:
    wanted = legend.part_unit or UNITS[legend.part]
    given = named_unit(legend.bare_unit) or UNIT_WORDS["count"]
    # Some rate panels are formatted as plain sizes.
    if stored.unit:
        given = Unit("bytes/s" if stored.unit == "bytes" else stored.unit)
    if (factor := conversion(given, wanted)) is None:
        return Doubt(f"the values are in {stored.unit}, where {legend.bare_unit} is expected")
    return Meaning(
        legend.part,
        factor,
        names.get("host"),
        names.get("subject"),
        plausible=legend.plausible,
        hides_zeros=legend.hides_zeros if stored.kind == "grafana-csv" else None,
    )
