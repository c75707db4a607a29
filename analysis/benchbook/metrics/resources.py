"""What each run used: disk, CPU and context switches, each from one source and never a mix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from benchbook import store
from benchbook.config.model import DATABASE
from benchbook.findings import Finding
from benchbook.metrics.absent_hosts import expected_hosts
from benchbook.metrics.devices import added_up, choose_devices, written_to_disks
from benchbook.metrics.readings import HOST_KEY, RATES, Readings, take_readings
from benchbook.runs import labels
from benchbook.samples.observations import WHOLE_WINDOW, Observations

IO_SOURCES = ("iostat", "pmm", "vmstat", "dstat")
# Finest first: vmstat and dstat round to whole percents.
CPU_SOURCES = ("iostat", "mpstat", "pmm", "vmstat", "dstat")
ROUNDING_SOURCES = ("vmstat", "dstat")
LEAST_ROUNDED_CPU_PCT = 3
CPU_SHARES = [f"cpu_{mode}_pct" for mode in ("user", "system", "iowait", "idle", "steal")]
_ALL_DATABASES = "(databases)"
_DISK = [*RATES, "read_await_ms", "write_await_ms", "queue", "util_pct"]
# From the fifth generation on, and for r4 and i3, an EC2 size tells the vCPUs.
_EC2_SIZE = re.compile(r"(?:[cmr][5-9]|r4|i[3-9])[a-z-]*\.(?:(large)|(\d*)xlarge)")


@dataclass(frozen=True)
class Resources:
    sources: pd.DataFrame
    """Per run, collector and host: its means over the window, `coverage` and `cpu_coverage`."""
    hosts: pd.DataFrame
    """By run_id and host: each value from the source chosen for it."""
    totals: pd.DataFrame
    """By run_id: the same over the database hosts."""
    batches: pd.DataFrame
    """The totals by run_id and batch."""
    readings: Readings
    devices: pd.DataFrame
    """The devices that count, per run, collector and host."""
    findings: list[Finding]


def measure_resources(observed: Observations) -> Resources:
    manifest = observed.manifest
    readings = take_readings(observed)
    on_databases = readings.devices.host.map(manifest.role_of) == DATABASE
    facts = observed.runs.facts
    sweeps = facts.sweep_id
    chosen, findings = choose_devices(readings.devices[on_databases], manifest.device, sweeps)
    chosen = pd.concat([chosen, choose_devices(readings.devices[~on_databases], [], sweeps)[0]])
    frame = _with_disks(readings, chosen)
    frame["host_role"] = [manifest.role_of(host) for host in frame.host]
    frame["busy_pct"] = frame.cpu_user_pct + frame.cpu_system_pct
    frame["busy_cpus"] = (frame.busy_pct / 100 * _cpus(observed, frame)).mask(_is_too_coarse(frame))
    frame["swap_kib_s"] = frame.swap_in_kib_s + frame.swap_out_kib_s
    window_s = frame.run_id.map(facts.window_end_s - facts.window_start_s)
    cpu_covered_s = frame.cpu_covered_s.fillna(frame.covered_s)
    frame["cpu_coverage"] = (cpu_covered_s / window_s).clip(upper=1)
    frame["coverage"] = (frame.disk_covered_s / window_s).clip(upper=1).fillna(frame.cpu_coverage)
    frame["sweep_id"] = frame.run_id.map(sweeps)

    expected = expected_hosts(observed, _whole(frame))
    named = () if manifest.io_source == "auto" else (manifest.io_source,)
    io = _from_one_source(
        frame, ["write_kib_s", "read_kib_s", "util_pct"], named or IO_SOURCES, expected
    )
    cpu = _from_one_source(frame, ["busy_pct"], (*named, *CPU_SOURCES), expected)
    switches = _from_one_source(frame, ["context_switches_s"], (*named, *IO_SOURCES), expected)
    totals = _totals(*(part[part.host_role == DATABASE] for part in (io, cpu, switches)))
    is_whole = totals.index.get_level_values("batch") == WHOLE_WINDOW
    return Resources(
        _whole(frame),
        _by_host(_whole(io), _whole(cpu), _whole(switches)),
        totals[is_whole].droplevel("batch").join(_io_origin(_whole(io))),
        totals[~is_whole],
        readings,
        chosen,
        findings,
    )


def _whole(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[frame.batch == WHOLE_WINDOW]


def _with_disks(readings: Readings, chosen: pd.DataFrame) -> pd.DataFrame:
    """The hosts' readings, with the I/O of the chosen devices where the source has devices."""
    key = [*HOST_KEY, "batch"]
    counted = readings.devices.merge(chosen[[*HOST_KEY, "device"]])
    frame = added_up(counted, key).combine_first(readings.hosts.set_index(key)).reset_index()
    names = chosen[chosen.device != ""].sort_values("device").groupby(HOST_KEY).device.agg("+".join)
    of_hosts = pd.DataFrame(
        {
            "device": names,
            "all_disks_kib_s": written_to_disks(readings.devices),
            "disk_covered_s": chosen.groupby(HOST_KEY).covered_s.min(),
        }
    )
    return frame.join(of_hosts, on=HOST_KEY)


def _cpus(observed: Observations, frame: pd.DataFrame) -> pd.Series:
    """From the host's banner or export; for a database also from `cpus` or the instance's size."""
    with store.connect(observed.store_path) as con:
        banners = con.execute("SELECT file_id, capture, cpus::DOUBLE AS cpus FROM captures").df()
    placed = observed.alignment.placements.merge(banners).fillna({"host": ""})
    counts = pd.concat([placed, _whole(frame)]).groupby(["run_id", "host"]).cpus.max()
    measured = frame[["run_id", "host"]].join(counts, on=["run_id", "host"]).cpus
    typed = observed.runs.labels
    stated = labels.numbers(typed, "cpus")
    if "instance" in typed:
        stated = stated.fillna(typed.instance.map(_ec2_cpus).astype("float64"))
    return measured.fillna(frame.run_id.map(stated).where(frame.host_role == DATABASE))


def _ec2_cpus(instance: object) -> float | None:
    size = _EC2_SIZE.fullmatch(str(instance).lower())
    return size and (2 if size[1] else 4 * int(size[2] or 1))


def _is_too_coarse(frame: pd.DataFrame) -> pd.Series:
    mean = frame.busy_pct.where(frame.batch == WHOLE_WINDOW).groupby([frame[k] for k in HOST_KEY])
    return frame.collector.isin(ROUNDING_SOURCES) & (mean.transform("max") < LEAST_ROUNDED_CPU_PCT)


def _from_one_source(
    frame: pd.DataFrame, wanted: list[str], order: Sequence[str], expected: pd.Series
) -> pd.DataFrame:
    """The rows of the first source that has a wanted column for every database host of the run.

    Any other host stands alone.
    """
    whole = _whole(frame)
    whole = whole[whole.collector.isin(order) & whole[wanted].notna().any(axis=1)]
    whole = whole.assign(
        party=whole.host.where(whole.host_role != DATABASE, _ALL_DATABASES),
        lacks=whole[wanted[0]].isna(),
        rank=whole.collector.map(order.index),
    )
    offers = whole.groupby(["sweep_id", "run_id", "party", "collector"], as_index=False).agg(
        hosts=("host", "size"), lacks=("lacks", "any"), rank=("rank", "first")
    )
    usual = offers.groupby(["sweep_id", "party", "collector"]).hosts.transform("max")
    needed = usual.clip(lower=offers.run_id.map(expected))
    partial = (offers.party == _ALL_DATABASES) & (offers.hosts < needed)
    best = offers[~partial].sort_values(["lacks", "rank"]).drop_duplicates(["run_id", "party"])
    taken = whole.merge(best[["run_id", "party", "collector", "hosts"]])
    rows = frame.merge(taken[[*HOST_KEY, "party", "hosts"]])
    # A batch that one host's collector did not reach has no sum either.
    return rows[rows.groupby(["run_id", "party", "batch"]).host.transform("size") == rows.hosts]


def _totals(io: pd.DataFrame, cpu: pd.DataFrame, switches: pd.DataFrame) -> pd.DataFrame:
    key = ["run_id", "batch"]
    parts = [
        added_up(io, key),
        cpu.groupby(key)[CPU_SHARES].mean(skipna=False),
        cpu.groupby(key)[["busy_cpus"]].sum(skipna=False),
        cpu.groupby(key)[["busy_pct"]].max(),
        switches.groupby(key)[["context_switches_s"]].sum(skipna=False),
    ]
    totals = parts[0]
    for part in parts[1:]:
        totals = totals.join(part, how="outer")
    return totals


def _io_origin(io: pd.DataFrame) -> pd.DataFrame:
    databases = io[io.host_role == DATABASE].sort_values("host")
    origin = databases.groupby("run_id").agg(
        io_source=("collector", "first"),
        database_hosts=("host", "size"),
        collector_coverage=("coverage", "min"),
    )
    names = databases.dropna(subset="device").drop_duplicates(["run_id", "device"])
    return origin.join(names.groupby("run_id").device.agg(", ".join))


def _by_host(io: pd.DataFrame, cpu: pd.DataFrame, switches: pd.DataFrame) -> pd.DataFrame:
    key = ["run_id", "host", "host_role"]
    io = io.rename(columns={"collector": "io_source"})
    frame = io[[*key, "io_source", "device", "coverage", *_DISK]]
    cpu = cpu.rename(columns={"collector": "cpu_source"})
    frame = frame.merge(
        cpu[[*key, "cpu_source", "cpu_coverage", *CPU_SHARES, "busy_cpus", "busy_pct"]], how="outer"
    )
    frame = frame.merge(switches[[*key, "context_switches_s"]], how="outer")
    return frame.set_index(["run_id", "host"])
