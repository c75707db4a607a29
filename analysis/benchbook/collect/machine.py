"""Facts about this machine that bear on a benchmark. Those it does not tell are null."""

import os
import platform
import re
from pathlib import Path
from typing import Any


def facts() -> dict[str, Any]:
    memory_kib = _read("/proc/meminfo", r"MemTotal:\s*(\d+)")
    return {
        "host": platform.node(),
        "system": _read("/etc/os-release", r'PRETTY_NAME="?([^"\n]+)'),
        "kernel": platform.release(),
        "architecture": platform.machine(),
        "product": _read("/sys/class/dmi/id/product_name"),
        "cpu": _read("/proc/cpuinfo", r"model name\s*: (.+)"),
        "cpus": os.cpu_count(),
        "cpu_governor": _read("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor"),
        "memory_kib": memory_kib and int(memory_kib),
        "transparent_hugepages": _read("/sys/kernel/mm/transparent_hugepage/enabled", r"\[(.+)]"),
        "load_average": os.getloadavg()[0],
        "disks": {
            link.parent.name: _disk(link.parent)
            for link in sorted(Path("/sys/block").glob("*/device"))
        },
    }


def _disk(folder: Path) -> dict[str, Any]:
    sectors = _read(folder / "size", r"(\d+)")
    return {
        "model": _read(folder / "device/model"),
        "size_bytes": sectors and int(sectors) * 512,
        "scheduler": _read(folder / "queue/scheduler", r"\[(.+)]"),
        "write_cache": _read(folder / "queue/write_cache"),
    }


def _read(path: str | Path, pattern: str = "(.+)") -> str | None:
    try:
        found = re.search(pattern, Path(path).read_text(errors="replace"))
    except OSError:
        return None
    return found[1].strip() if found else None
