"""All of a host's I/O counts, and each byte once."""

import pandas as pd
import pytest

from benchbook.errors import BenchbookError
from benchbook.samples.disks import Load, choose_disks
from builders import iostat, log, make_study, only


def writing(written):
    return {name: Load(0, kib) for name, kib in written.items()}


@pytest.mark.parametrize(
    ("written", "counted"),
    [
        ({"sda": 2000, "sdb": 8000}, "sda sdb"),
        ({"sda": 50, "sdb": 8000, "sdc": 0, "loop0": 9000, "zram0": 500}, "sda sdb"),
        ({"sda": 8000, "sda1": 3000, "sda2": 5000, "dm-0": 5000}, "sda"),
        ({"sda1": 3000, "sda2": 5000}, "sda1 sda2"),
        ({"sda": 5000, "sdb": 5010, "md0": 10000}, "sda sdb"),
        ({"sda": 5000, "sdb": 5000, "md0": 10000, "dm-0": 10000}, "sda sdb"),
        ({"sda": 5000, "sdb": 5000, "md0": 4990, "sdc": 700}, "md0 sdc"),
        ({**dict.fromkeys(("sda", "sdb", "sdc", "sdd"), 5000), "md0": 10000}, "md0"),
        ({"md0": 9000, "dm-0": 9000}, "dm-0"),
        ({"dm-0": 9000, "dm-1": 4000, "dm-2": 5000}, "dm-0"),
        ({"sda": 50, "vg-data": 7000, "vg-log": 2000}, "vg-data vg-log"),
        ({"nvme0c0n1": 4000, "nvme0c1n1": 5000, "nvme0n1": 9000}, "nvme0n1"),
        ({"nvme0c0n1": 4000, "nvme0c1n1": 5000, "nvme0n1": 0}, "nvme0c0n1 nvme0c1n1"),
        ({"nvme0c0n1": 9000, "nvme0n1": 0, "nvme0n1p1": 9000}, "nvme0c0n1"),
        ({"nvme0c0n1": 9000, "nvme1n1": 5000}, "nvme0c0n1 nvme1n1"),
        ({"sda": 5000, "sdb": 5000, "md0": 5000, "dm-0": 3000, "dm-1": 2000}, "md0"),
        ({"sda": 5600, "sdb": 5600, "md127": 5000, "md127p1": 5000}, "md127"),
        ({**dict.fromkeys(("sda", "sdb", "sdc", "md0"), 5000), "md0": 10000}, "md0"),
        (dict.fromkeys(("sda", "sdb", "sdc", "sdd", "md0", "md1"), 5000), "md0 md1"),
        ({"sda": 7000, "sda1": 2000, "sda2": 5000, "sdb": 5000, "md0": 5000}, "md0 sda1"),
        ({"sda": 7000, "sda1": 2000, "sda2": 5000, "sdb": 5000, "md0": 10000}, "sda sdb"),
        ({"sda": 900, "sdb1": 5000, "sdb2": 300}, "sda sdb1 sdb2"),
        ({"sdb": 2600, "sdc": 2400, "mpatha": 5000, "vg-data": 5000}, "sdb sdc"),
        ({"sdb": 5000, "drbd0": 4900, "dm-3": 5000}, "sdb"),
        ({"dm-0": 7000, "dm-1": 2000, "dm-2": 7000, "dm-3": 2000}, "dm-0 dm-1"),
        ({"dm-0": 30, "dm-1": 5000, "dm-2": 5000, "dm-3": 5000}, "dm-1"),
    ],
)
def test_each_byte_counts_once(written, counted):
    assert choose_disks(writing(written)).counted == counted.split()


def test_a_disk_beside_a_volume_whose_own_disks_were_not_recorded():
    assert choose_disks({"sda": Load(0, 9000), "md0": Load(4000, 3000)}).counted == ["md0", "sda"]
    assert choose_disks({"sda": Load(2000, 1500), "md0": Load(4000, 3000)}).counted == ["md0"]


def test_reads_from_the_cache_of_zfs_are_no_disk_reads():
    assert choose_disks({"sda": Load(900, 9000), "zd0": Load(50000, 3000)}).counted == ["sda"]


def test_a_disk_matters_for_its_writes_or_its_reads_alone():
    assert choose_disks({"sda": Load(2e5, 2000), "sdb": Load(0, 8000)}).main == ["sda", "sdb"]
    assert choose_disks({"sda": Load(0, 2e5), "sdb": Load(8000, 0)}).main == ["sda", "sdb"]
    assert choose_disks({"sda": Load(2e5, 0), "sdb": Load(0, 50)}).main == ["sda"]


@pytest.mark.parametrize("idle_kib", [100, 0])
def test_a_nearly_idle_run_is_timed_by_the_disk_of_its_sweep(idle_kib):
    usual = writing({"sda": 150, "sdb": 4000})
    assert choose_disks(writing({"sda": 150, "sdb": idle_kib}), usual=usual).timed == ["sdb"]


@pytest.mark.parametrize(
    "named",
    [
        ("md0", "dm-0"),
        ("md0", "vg-data"),
        ("md0", "md0p1"),
        ("dm-0", "dm-1"),
        ("nvme0c0n1", "nvme0n1"),
    ],
)
def test_named_devices_that_lie_on_each_other_are_not_added(named):
    with pytest.raises(BenchbookError, match="may repeat"):
        choose_disks(writing({"sda": 2500, "sdb": 2500, **dict.fromkeys(named, 5000)}), named)


@pytest.mark.parametrize("disk_kib", [10000, 50])
def test_named_volumes_side_by_side_are_added(disk_kib):
    loads = writing({"sda": disk_kib, "dm-0": 5000, "dm-1": 5000})
    assert choose_disks(loads, ["dm-0", "dm-1"]).counted == ["dm-0", "dm-1"]


def recorded(**written):
    """md prints 0 for its waits, queue and %util."""
    lines = iostat({name: [kib] * 20 for name, kib in written.items()}).splitlines()
    for number, cells in enumerate(map(str.split, lines)):
        if cells[:1] == ["md0"]:
            lines[number] = " ".join([*cells[:3], "0.00", *cells[4:6], *["0.00"] * 3])
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def files():
    cases = {
        "mirror/1": recorded(sda=5000, sdb=5000, md0=5000),
        "stripe/1": recorded(sda=2500, sdb=2500, md0=5000),
        "two/1": recorded(sda=1000, sdb=4000),
        "array/1": recorded(md0=5000),
        "swapped/1": recorded(sda=3000, sdb=20),
        "swapped/2": recorded(sda=20, sdb=8000),
    }
    files = {f"{name}.iostat": text for name, text in cases.items()}
    files |= {f"{name}.log": log([100] * 20, int(name[-1])) for name in cases}
    return files | {"study.yml": "runs: [{match: '{case}/*.log'}]"}


def test_waits_come_from_devices_that_report_them(tmp_path, files):
    study = make_study(tmp_path, files)
    names = ["disk_write_await_ms", "disk_queue", "disk_util_pct"]
    assert only(study.amplification(case="mirror")).write_kib_per_txn == 50
    assert list(only(study.saturation(case="mirror"))[names]) == [2, 2, 50]
    for case in ("stripe", "two"):
        assert only(study.amplification(case=case)).write_kib_per_txn == 50
        assert list(only(study.saturation(case=case))[names]) == [2, 2, 50]
    assert only(study.amplification(case="array")).write_kib_per_txn == 50
    assert pd.isna(only(study.saturation(case="array"))[names]).all()
    assert study.resources(case="array").disk_util_pct.isna().all()
    assert list(study.amplification(case="swapped").write_kib_s) == [3020, 8020]
    assert "different disks" in only(study.findings(code="device-left-out")).message


def test_a_named_device_that_is_idle_in_a_run_is_doubted(tmp_path, files):
    study = make_study(tmp_path, files, device="sda", **{"where.case": "swapped"})
    assert list(study.amplification().write_kib_s) == [3000, 20]
    assert "(sda) is as little as 0%" in only(study.findings(code="device-left-out")).message
