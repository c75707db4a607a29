import pandas as pd
import pytest

from benchbook.errors import BenchbookError
from benchbook.metrics.devices import choose_devices
from benchbook.samples.observations import WHOLE_WINDOW


def chosen_with_findings(*runs, wanted=(), read=None):
    """The runs of one sweep, each as KiB/s written by device."""
    rows = [
        (run_id, device, kib, (read or {}).get(device, 0))
        for run_id, written in enumerate(runs)
        for device, kib in written.items()
    ]
    devices = pd.DataFrame(rows, columns=["run_id", "device", "write_kib_s", "read_kib_s"]).assign(
        collector="iostat", host="db1", batch=WHOLE_WINDOW, total_kib_s=float("nan")
    )
    chosen, findings = choose_devices(devices, list(wanted), pd.Series(1, range(len(runs))))
    return list(chosen.device), findings


def choose(*runs, **options):
    devices, findings = chosen_with_findings(*runs, **options)
    return devices, " ".join(each.message for each in findings)


def test_a_disk_is_missed_for_its_writes_or_its_reads_alone():
    assert (
        "20% of the host's disk writes" in choose({"sda": 2000, "sdb": 8000}, read={"sda": 2e5})[1]
    )
    assert "0% of the host's disk reads" in choose({"sda": 2e5, "sdb": 0}, read={"sdb": 8000})[1]
    assert choose({"sda": 0, "sdb": 50}, read={"sda": 2e5}) == (["sda"], "")


@pytest.mark.parametrize("idle_kib", [100, 0])
def test_a_nearly_idle_run_counts_the_disk_of_its_sweep(idle_kib):
    runs = {"sda": 150, "sdb": idle_kib}, {"sda": 150, "sdb": 8000}
    assert choose(*runs) == (["sdb", "sdb"], "")


def test_disks_that_swap_names_are_followed_and_told():
    devices, told = choose({"sda": 3000, "sdb": 20}, {"sda": 20, "sdb": 8000})
    assert devices == ["sda", "sdb"]
    assert "different disks" in told


@pytest.mark.parametrize(
    "volumes", [("md0", "dm-0"), ("md0", "vg-data"), ("md0", "md0p1"), ("dm-0", "dm-1")]
)
def test_volumes_that_lie_on_each_other_are_not_added(volumes):
    with pytest.raises(BenchbookError, match="may repeat"):
        choose({"sda": 2500, "sdb": 2500, **dict.fromkeys(volumes, 5000)}, wanted=volumes)


@pytest.mark.parametrize("disk_kib", [10000, 50])
def test_volumes_side_by_side_are_added(disk_kib):
    written = {"sda": disk_kib, "dm-0": 5000, "dm-1": 5000}
    assert choose(written, wanted=["dm-0", "dm-1"]) == (["dm-0", "dm-1"], "")


@pytest.mark.parametrize(
    ("written", "device", "findings"),
    [
        ({"nvme0c0n1": 9000, "nvme0n1": 9000}, "nvme0n1", 0),
        ({"nvme0c0n1": 4000, "nvme0c1n1": 5000, "nvme0n1": 9000}, "nvme0n1", 0),
        ({"nvme0c0n1": 9000, "nvme0n1": 0}, "nvme0c0n1", 0),
        ({"nvme0c0n1": 4000, "nvme0c1n1": 5000}, "nvme0c1n1", 1),
        ({"nvme0c0n1": 9000, "nvme1n1": 5000}, "nvme0c0n1", 1),
    ],
)
def test_an_nvme_path_counts_only_where_its_disk_shows_nothing(written, device, findings):
    chosen, found = chosen_with_findings(written)
    assert (chosen, len(found)) == ([device], findings)


def test_a_path_and_its_disk_are_not_added():
    with pytest.raises(BenchbookError, match="may repeat"):
        choose({"nvme0c0n1": 9000, "nvme0n1": 9000}, wanted=["nvme0c0n1", "nvme0n1"])
