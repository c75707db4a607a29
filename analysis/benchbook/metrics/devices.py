"""Which devices count. The files give no topology, so devices are never all added up."""

import re
from itertools import permutations

import pandas as pd

from benchbook.errors import BenchbookError, listed, suggest
from benchbook.findings import Code, Finding
from benchbook.metrics.presentation import over
from benchbook.metrics.readings import HOST_KEY, RATES
from benchbook.samples.observations import WHOLE_WINDOW

_DISK = (
    r"(?:(?:s|v|xv|h|das)d[a-z]+|fio[a-z]+|nvme\d+(?:c\d+)?n\d+"
    r"|(?:mmcblk|pmem|rbd|nbd)\d+|cciss/c\d+d\d+)"
)
# With multipath, nvme0c1n2 is the way through controller 1 to the disk nvme0n2.
_NVME_PATH = r"^(nvme\d+)c\d+(n\d+)$"
PHYSICAL, PARTITION, LAYERED, ALL_DEVICES, NO_DISK = range(5)
NOTICEABLE_SHARE = 0.1
_NOTICEABLE_KIB_S = 200
_IN_SWEEP = ["sweep_id", "collector", "host"]
# A log disk is small beside a data disk's reads, and may still take most of the writes.
_MEASURES = {"traffic": "traffic", "write_kib_s": "writes", "read_kib_s": "reads"}


def layer_of(device: str) -> int:
    if re.fullmatch(_DISK, device):
        return PHYSICAL
    if re.fullmatch(rf"{_DISK}p?\d+", device):
        return PARTITION
    if re.fullmatch(r"(loop|zram|ram|sr|fd)\d+.*", device):
        return NO_DISK
    return LAYERED if device else ALL_DEVICES


def choose_devices(
    devices: pd.DataFrame, wanted: list[str], sweep_ids: pd.Series
) -> tuple[pd.DataFrame, list[Finding]]:
    """The whole-window rows of the devices that count: those named, or each host's busiest."""
    wanted = [name.removeprefix("/dev/") for name in wanted]
    whole = _with_layers(devices)
    whole["sweep_id"] = whole.run_id.map(sweep_ids)
    whole = whole[(whole.layer != NO_DISK) | whole.device.isin(wanted)]
    hosts = [whole[name] for name in HOST_KEY]
    busiest = whole.traffic.groupby(hosts).transform("max")
    whole = whole.assign(quiet=whole.traffic < NOTICEABLE_SHARE * busiest, busiest=busiest)
    if wanted:
        counts = whole.index.isin(_named(whole, wanted).index)
        # Naming devices settles the matter, unless one of them is absent or idle in a run.
        is_open = (~whole.quiet & counts).groupby(hosts).transform("sum") < len(wanted)
        return whole[counts], _left_out(whole.assign(counts=counts)[is_open])
    counts = whole.index.isin(_busiest(whole).index)
    return whole[counts], _left_out(whole.assign(counts=counts)) + _changing(whole[counts])


def written_to_disks(devices: pd.DataFrame) -> pd.Series:
    """By HOST_KEY: the write rate of all physical disks together, as vmstat counts it."""
    whole = _with_layers(devices)
    return whole[whole.layer == PHYSICAL].groupby(HOST_KEY).write_kib_s.sum()


def added_up(devices: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Rates and queues add; waits are weighted by requests; the busiest gives the utilisation."""
    frame = devices.copy()
    for way in ("read", "write"):
        requests = frame[f"{way}s_s"].fillna(1).where(frame[f"{way}_await_ms"].notna())
        frame[f"{way}_requests"], frame[f"{way}_waiting"] = (
            requests,
            requests * frame[f"{way}_await_ms"],
        )
    groups = frame.groupby(key)
    total = groups[[*RATES, "queue"]].sum(skipna=False)
    for way in ("read", "write"):
        sums = groups[[f"{way}_waiting", f"{way}_requests"]].sum(min_count=1)
        total[f"{way}_await_ms"] = over(sums[f"{way}_waiting"], sums[f"{way}_requests"])
    return total.assign(util_pct=groups.util_pct.max())


def _with_layers(devices: pd.DataFrame) -> pd.DataFrame:
    whole = devices[devices.batch == WHOLE_WINDOW]
    traffic = (whole.read_kib_s.fillna(0) + whole.write_kib_s.fillna(0)).where(
        whole.total_kib_s.isna(), whole.total_kib_s
    )
    layers = {device: layer_of(device) for device in whole.device.unique()}
    whole = whole.assign(traffic=traffic, layer=whole.device.map(layers))
    return whole.assign(layer=whole.layer.mask(_repeats_its_disk(whole), PARTITION))


def _busiest(whole: pd.DataFrame) -> pd.DataFrame:
    """The sweep's busiest disk, since in a nearly idle run the system's disk would win.

    A busy run that hardly uses it takes its own: a reboot can swap the disks' names.
    """
    ranked = whole.sort_values(
        ["quiet", "layer", "traffic", "device"], ascending=[True, True, False, True]
    )
    won = ranked.traffic.mask(ranked.duplicated(HOST_KEY), 0)
    won = won.groupby([ranked[name] for name in (*_IN_SWEEP, "device")]).transform("sum")
    won = won.mask(ranked.quiet & (ranked.busiest >= _NOTICEABLE_KIB_S), 0)
    ranked = ranked.assign(won=won).sort_values("won", ascending=False, kind="stable")
    return ranked.drop_duplicates(HOST_KEY)


def _disk_of(path: str) -> str:
    return re.sub(_NVME_PATH, r"\1\2", path)


def _repeats_its_disk(whole: pd.DataFrame) -> pd.Series:
    """The NVMe paths whose disk shows their I/O as well. Older kernels count it only on paths."""
    disks = whole.device.map({name: _disk_of(name) for name in whole.device.unique()})
    is_path = disks != whole.device
    groups = [*(whole[name] for name in HOST_KEY), disks]
    return is_path & (whole.traffic.mask(is_path, 0).groupby(groups).transform("sum") > 0)


def _named(whole: pd.DataFrame, wanted: list[str]) -> pd.DataFrame:
    seen = sorted(set(whole.device) - {""})
    for name in wanted:
        if seen and name not in seen:
            raise BenchbookError(
                f"no collector has the device {name!r}", suggest(name, seen), path="study.yml"
            )
    chosen = whole[whole.device.isin(wanted)]
    for together in chosen.groupby(HOST_KEY).device.agg(tuple).unique():
        for one, other in permutations(together, 2):
            if _may_lie_on(one, other):
                raise _repeating(f"{one} and {other}")
    if len(wanted) > 1 and len(stacked := _beyond_the_disks(whole, chosen)):
        raise _repeating(" and ".join(sorted(stacked.device.unique())))
    return chosen


def _may_lie_on(one: str, other: str) -> bool:
    if layer_of(one) == LAYERED:
        is_part = re.fullmatch(rf"{re.escape(other)}p\d+", one)
        return bool(is_part) or layer_of(other) != LAYERED or _driver(one) != _driver(other)
    is_part = re.fullmatch(rf"{re.escape(other)}p?\d+", one)
    return bool(layer_of(one) == PARTITION and is_part) or _disk_of(one) == other


def _driver(layered: str) -> str:
    """iostat -N prints the device mapper's volumes under any name."""
    known = re.match(r"(md|drbd|bcache|zd)\d", layered)
    return known[1] if known else "dm"


def _beyond_the_disks(whole: pd.DataFrame, chosen: pd.DataFrame) -> pd.DataFrame:
    """Volumes that the disks can account for singly but not together, as with LVM on LUKS."""
    disks = whole[whole.layer == PHYSICAL].groupby(HOST_KEY).traffic.sum().rename("disks")
    volumes = chosen[chosen.layer == LAYERED].join(disks, on=HOST_KEY)
    traffic = volumes.groupby(HOST_KEY).traffic
    most = volumes.disks + (NOTICEABLE_SHARE * volumes.disks).clip(lower=_NOTICEABLE_KIB_S)
    return volumes[(traffic.transform("max") <= most) & (traffic.transform("sum") > most)]


def _repeating(names: str) -> BenchbookError:
    return BenchbookError(
        f"`device` lists {names}, and one may repeat the other's I/O",
        "List only whole disks, or only the arrays or volumes of one layer on top of them.",
        path="study.yml",
    )


def _left_out(whole: pd.DataFrame) -> list[Finding]:
    """Says where the devices that count miss part of what the disks, or a layer above them, did."""
    findings = []
    for host, rows in pd.concat(_missed(whole, each) for each in _MEASURES).groupby("host"):
        worst = rows.iloc[rows.share.round(2).argmin()]
        message = (
            f"In {rows.run_id.nunique()} run(s), what is counted "
            f"({listed(sorted(rows.device[rows.counts].unique())) or 'no named device'}) is as "
            f"little as {worst.share:.0%} of the host's disk {worst.measure}."
        )
        findings.append(_finding(rows.device[~rows.counts], host, message, rows.run_id))
    return findings


def _missed(whole: pd.DataFrame, column: str) -> pd.DataFrame:
    amount, hosts = whole[column], whole.groupby(HOST_KEY).ngroup()
    counted, physical = (
        amount.where(which, 0).groupby(hosts).transform("sum")
        for which in (whole.counts, whole.layer == PHYSICAL)
    )
    busiest = amount.groupby(hosts).transform("max")
    total = physical.clip(lower=busiest)
    short = total - counted > (NOTICEABLE_SHARE * total).clip(lower=_NOTICEABLE_KIB_S)
    shown = short & (whole.counts | (amount >= NOTICEABLE_SHARE * busiest))
    return whole.assign(share=counted / total, measure=_MEASURES[column])[shown]


def _changing(chosen: pd.DataFrame) -> list[Finding]:
    mixed = chosen[chosen.groupby(_IN_SWEEP).device.transform("nunique") > 1]
    message = "The runs of one sweep count different disks, so their waits may not compare."
    return [
        _finding(rows.device, host, message, rows.run_id) for host, rows in mixed.groupby("host")
    ]


def _finding(devices: pd.Series, host: object, message: str, run_ids: pd.Series) -> Finding:
    about = listed(sorted(devices.unique()), 6) + (f" on {host}" if host else "")
    return Finding(Code.DEVICE_LEFT_OUT, about, message, tuple(run_ids.unique().tolist()))
