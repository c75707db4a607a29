"""Which of a host's devices count, so that all its I/O does, and each byte once.

No collector tells what lies on what. That follows from the devices' names and their traffic.
"""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import Enum, auto
from functools import cache
from itertools import permutations
from typing import NamedTuple

from benchbook.config.model import Manifest
from benchbook.errors import BenchbookError

ALL_DEVICES = ""
NOTICEABLE_SHARE = 0.1
NOTICEABLE_KIB_S = 200

_DISK = (
    r"(?:(?:s|v|xv|h|das)d[a-z]+|(?:fio|scini)[a-z]+|nvme\d+(?:c\d+)?n\d+"
    r"|(?:mmcblk|pmem|rbd|nbd|ada|nda|da)\d+|cciss/c\d+d\d+)"
)
# With multipath, nvme0c1n2 is the way through controller 1 to the disk nvme0n2.
_NVME_PATH = re.compile(r"(nvme\d+)c\d+(n\d+)")
# An array's members are written alike, but for its own bookkeeping and for rounding.
_ALIKE = 0.05
# With this many requests a second, no device is idle all the time or answers in no time.
_BUSY_REQUESTS_S = 20
# A queue is printed with two decimals.
_VISIBLE_QUEUE = 0.05


class Layer(Enum):
    DISK = auto()
    PARTITION = auto()
    VOLUME = auto()
    """Anything that may lie on other devices: md, dm, drbd, bcache, a name from iostat -N."""
    NO_DISK = auto()


class Load(NamedTuple):
    """A device's means; NaN for what it does not report."""

    read_kib_s: float = math.nan
    write_kib_s: float = math.nan
    total_kib_s: float = math.nan
    reads_s: float = math.nan
    writes_s: float = math.nan
    read_waiting: float = math.nan
    write_waiting: float = math.nan
    queue: float = math.nan
    util_pct: float = math.nan

    @property
    def reads(self) -> float:
        return _known(self.read_kib_s)

    @property
    def writes(self) -> float:
        return _known(self.write_kib_s)

    @property
    def traffic(self) -> float:
        return self.reads + self.writes or _known(self.total_kib_s)

    @property
    def has_rates(self) -> bool:
        return not all(map(math.isnan, (self.read_kib_s, self.write_kib_s, self.total_kib_s)))

    @property
    def false_zeros(self) -> set[str]:
        """Which of waits, queue and util_pct it prints as 0 without measuring, as md does."""
        waiting_ms = _known(self.read_waiting) + _known(self.write_waiting)
        is_busy = _known(self.reads_s) + _known(self.writes_s) >= _BUSY_REQUESTS_S
        is_busy |= self.traffic >= NOTICEABLE_KIB_S * 5
        is_mute = self.traffic > 0 and not (waiting_ms or self.queue > 0 or self.util_pct > 0)
        verdicts = {
            "waits": not waiting_ms and (is_busy or is_mute),
            "queue": self.queue == 0 and (waiting_ms / 1000 > _VISIBLE_QUEUE or is_mute),
            "util_pct": self.util_pct == 0 and (is_busy or is_mute),
        }
        return {name for name, is_false in verdicts.items() if is_false}


Loads = Mapping[str, Load]
MEASURES = ("traffic", "writes", "reads")


class Disks(NamedTuple):
    counted: list[str]
    """Their rates add up to the I/O that counts."""
    main: list[str]
    """Those of them that matter. The sum is unknown where one of these has no sample."""
    timed: list[str]
    """Those that give waits, queue and %util: the main ones, or the devices below them."""


def named_devices(manifest: Manifest) -> list[str]:
    return [name.removeprefix("/dev/") for name in manifest.device]


def choose_disks(loads: Loads, named: Collection[str] = (), usual: Loads | None = None) -> Disks:
    """The devices named, or else all. `usual` are their loads over the whole sweep."""
    devices = {name: load for name, load in loads.items() if name != ALL_DEVICES}
    rated = {name: load for name, load in devices.items() if load.has_rates}
    if named:
        counted = main = [name for name in sorted(rated or devices) if name in named]
        _refuse_repeats(counted, rated)
    else:
        counted = _each_byte_once(rated, usual or rated) if rated else _disks(devices)
        main = _main(counted, devices, usual or devices)
    timed = [each for name in main for each in _timed_by(name, rated)]
    if ALL_DEVICES in loads and not (rated and (counted or named)):
        counted = main = [ALL_DEVICES]
    return Disks(counted, main, sorted(set(timed)) or main)


def on_disks(loads: Loads, measure: str) -> float:
    """The traffic, writes or reads of all physical disks together, in KiB/s."""
    return _sum(_disks(loads), loads, measure)


@cache
def layer_of(device: str) -> Layer:
    if re.fullmatch(_DISK, device):
        return Layer.DISK
    if re.fullmatch(rf"{_DISK}p?\d+", device):
        return Layer.PARTITION
    if device == ALL_DEVICES or re.fullmatch(r"(loop|zram|ram|sr|fd|zd)\d+.*", device):
        return Layer.NO_DISK
    return Layer.VOLUME


def _each_byte_once(loads: Loads, usual: Loads) -> list[str]:
    disks, volumes = _disks(loads), _top_volumes(loads)
    # iostat may have been asked for a volume alone, or the disks have names that are unknown here.
    if not disks or any(_does_more(name, disks, loads) for name in volumes):
        counted = volumes + [name for name in disks if _does_more(name, volumes, loads)]
    else:
        counted = disks
        for arrays, members in _redundant_arrays(loads):
            split = set(counted) & {_whole_of(name) for name in members} - set(members)
            counted = [*counted, *(name for name in loads if _is_partition_of(name, split))]
            counted = [name for name in counted if name not in (*members, *split)] + arrays
    return sorted(name for name in counted if usual[name].traffic > 0) or sorted(counted)[:1]


def _does_more(name: str, others: list[str], loads: Loads) -> bool:
    """Then it lies neither on those alone nor under them."""
    return any(exceeds(_sum([name], loads, way), _sum(others, loads, way)) for way in MEASURES)


def _is_partition_of(name: str, disks: Collection[str]) -> bool:
    return layer_of(name) == Layer.PARTITION and _whole_of(name) in disks


def _disks(loads: Loads) -> list[str]:
    """The physical disks, each by one name: its own if that shows its I/O, or else its parts'."""
    found = []
    for name in sorted(loads):
        if layer_of(name) in (Layer.DISK, Layer.PARTITION):
            whole = _whole_of(name)
            if whole not in loads or (whole == name) == _shows_own(whole, loads):
                found.append(name)
    # The partitions of a disk whose paths are counted lie on those paths.
    by_paths = {_whole_of(name) for name in found if _NVME_PATH.fullmatch(name)}
    return [n for n in found if layer_of(n) == Layer.DISK or _whole_of(n) not in by_paths]


@cache
def _whole_of(name: str) -> str:
    """The device of which this is a partition or a path, or else itself."""
    if path := _NVME_PATH.fullmatch(name):
        return path[1] + path[2]
    if layer_of(name) == Layer.PARTITION:
        return re.sub(r"(?<=\d)p\d+$|(?<=[a-z])\d+$", "", name)
    return re.sub(r"(?<=\d)p\d+$", "", name) if layer_of(name) == Layer.VOLUME else name


def _shows_own(disk: str, loads: Loads) -> bool:
    """Older kernels count an NVMe disk's I/O only on its paths."""
    return loads[disk].traffic > 0 or not _sum(_paths(disk, loads), loads)


def _paths(disk: str, loads: Loads) -> list[str]:
    return [name for name in loads if _NVME_PATH.fullmatch(name) and _whole_of(name) == disk]


def _volumes(loads: Loads) -> dict[str, list[str]]:
    """By driver, without their partitions."""
    by_driver = defaultdict(list)
    for name in sorted(loads):
        is_part = _whole_of(name) != name and _whole_of(name) in loads
        if layer_of(name) == Layer.VOLUME and not is_part:
            by_driver[_driver(name)].append(name)
    return by_driver


def _driver(volume: str) -> str:
    """iostat -N prints the device mapper's volumes under any name."""
    known = re.match(r"(md|drbd|bcache)\d", volume)
    return known[1] if known else "dm"


def _top_volumes(loads: Loads) -> list[str]:
    """The volumes of the driver that sees most, without those that repeat others."""
    layers = [_unstacked(names, loads) for names in _volumes(loads).values()]
    return max(layers, key=lambda names: _sum(names, loads), default=[])


def _unstacked(volumes: list[str], loads: Loads) -> list[str]:
    """Without those that do what another does, or the others together, as LUKS and LVM do."""
    busiest, *rest = sorted(volumes, key=lambda name: -loads[name].traffic)
    layer = _unstacked(rest, loads) if rest else []

    def repeats(names: list[str]) -> bool:
        pairs = ((_sum([busiest], loads, way), _sum(names, loads, way)) for way in MEASURES)
        return all(math.isclose(*pair, rel_tol=0.01, abs_tol=1) for pair in pairs)

    return [busiest, *(name for name in layer if not repeats(layer) and not repeats([name]))]


def _redundant_arrays(loads: Loads) -> list[tuple[list[str], list[str]]]:
    """The md arrays that write each byte to several devices, with those devices.

    Partitions show this best, since their disks may do other work too.
    """
    split = {_whole_of(name) for name in loads if _is_partition_of(name, loads)}
    by_parts = {name: load for name, load in loads.items() if name not in split}
    return list(_arrays_on(by_parts)) or list(_arrays_on(loads))


def _arrays_on(loads: Loads) -> Iterator[tuple[list[str], list[str]]]:
    arrays = [name for name in _volumes(loads).get("md", ()) if loads[name].writes > 0]
    if not arrays:
        return
    groups = _written_alike(loads)
    for members in list(groups):
        written = _sum(members, loads, "writes")
        stripes = [each for each in arrays if _alike(loads[each].writes, written)]
        if stripes or _alike(_sum(arrays, loads, "writes"), written):
            groups.remove(members)
            arrays = [name for name in arrays if name not in (stripes[:1] or arrays)]
    for members in groups:
        written = _sum(members, loads, "writes")
        # A mirror of n disks writes n times what it is given, RAID 10 twice, and parity less.
        least, most = 0.7 * written / len(members), 0.9 * written
        offers = [
            names
            for names in (*([name] for name in arrays), arrays)
            if least <= _sum(names, loads, "writes") <= most
        ]
        if offers:
            best = min(offers, key=lambda names: abs(_sum(names, loads, "writes") - written / 2))
            yield best, members
            arrays = [name for name in arrays if name not in best]


def _written_alike(loads: Loads) -> list[list[str]]:
    """Groups of two or more disks that may be the members of an array, the busiest first."""
    groups: list[list[str]] = []
    for name in sorted(_disks(loads), key=lambda each: -loads[each].writes):
        if groups and _alike(loads[name].writes, loads[groups[-1][0]].writes, 2 * _ALIKE):
            groups[-1].append(name)
        else:
            groups.append([name])
    return [group for group in groups if len(group) > 1 and loads[group[-1]].writes > 0]


def _main(counted: list[str], loads: Loads, usual: Loads) -> list[str]:
    """Those that are busy both in the run and in its sweep.

    In a nearly idle run the system's disk would win, so the sweep decides. A busy run that hardly
    uses the sweep's disks has its own: a reboot can swap the disks' names.
    """
    own, of_sweep = _noticeable(counted, loads), _noticeable(counted, usual)
    is_busy = _sum(counted, loads) >= NOTICEABLE_KIB_S
    return [name for name in own if name in of_sweep] or (own if is_busy else of_sweep)


def _noticeable(names: list[str], loads: Loads) -> list[str]:
    """A log disk is small beside a data disk's reads, and may still take most of the writes."""
    found = set()
    for measure in MEASURES:
        amounts = {name: getattr(loads[name], measure) for name in names}
        least = NOTICEABLE_SHARE * max(amounts.values(), default=0)
        least = least if measure == "traffic" else max(least, NOTICEABLE_KIB_S)
        found |= {name for name in names if amounts[name] >= least}
    return sorted(found)


def _timed_by(name: str, loads: Loads) -> list[str]:
    """The devices below one that does not time its requests, where these can be told."""
    if name not in loads or not loads[name].false_zeros:
        return [name]
    below = [path for path in _paths(name, loads) if loads[path].traffic > 0]
    if layer_of(name) == Layer.VOLUME:
        busy = _noticeable(_disks(loads), loads)
        offers = [
            *(members for arrays, members in _redundant_arrays(loads) if name in arrays),
            *(
                disks
                for disks in (*_written_alike(loads), busy, *([disk] for disk in busy))
                if _alike(_sum(disks, loads), loads[name].traffic, NOTICEABLE_SHARE)
            ),
        ]
        below = [each for disk in (offers or [[]])[0] for each in _timed_by(disk, loads)]
    tells_more = any(loads[each].false_zeros < loads[name].false_zeros for each in below)
    return below if tells_more else [name]


def _refuse_repeats(named: list[str], loads: Loads) -> None:
    for one, other in permutations(named, 2):
        if _may_lie_on(one, other):
            raise _repeating(f"{one} and {other}")
    # Volumes that the disks can account for singly but not together, as with LVM on LUKS.
    volumes = [name for name in named if layer_of(name) == Layer.VOLUME and name in loads]
    below = on_disks(loads, "traffic")
    fit_singly = not any(exceeds(loads[name].traffic, below) for name in volumes)
    if below and fit_singly and exceeds(_sum(volumes, loads), below):
        raise _repeating(" and ".join(volumes))


def _may_lie_on(one: str, other: str) -> bool:
    if layer_of(one) == Layer.VOLUME and layer_of(other) != Layer.VOLUME:
        return True
    return _whole_of(one) == other or _driver(one) != _driver(other)


def _repeating(names: str) -> BenchbookError:
    return BenchbookError(
        f"`device` lists {names}, and one may repeat the other's I/O",
        "List only whole disks, or only the arrays or volumes of one layer on top of them.",
        path="study.yml",
    )


def exceeds(amount: float, other: float) -> bool:
    """Whether one rate in KiB/s is noticeably more than another."""
    return amount - other > max(NOTICEABLE_SHARE * amount, NOTICEABLE_KIB_S)


def _alike(one: float, other: float, within: float = _ALIKE) -> bool:
    return math.isclose(one, other, rel_tol=within)


def _sum(names: Iterable[str], loads: Loads, measure: str = "traffic") -> float:
    return float(sum(getattr(loads[name], measure) for name in names))


def _known(value: float) -> float:
    return 0.0 if math.isnan(value) else value
