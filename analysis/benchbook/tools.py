"""The tools whose output benchbook reads. A new one is its reader and an entry in TOOLS.

Readers are named here, not imported: `--help` and an unchanged study need none of them.
"""

from dataclasses import dataclass
from enum import Enum


class Role(Enum):
    LOAD = "load"
    HOST_COLLECTOR = "host collector"
    SERVER_COUNTERS = "server counters"
    EXPORT = "export"
    SETTINGS = "settings"


@dataclass(frozen=True)
class Tool:
    name: str
    """As the tables call it in `collector` and `io_source`."""
    role: Role
    reader: str
    """The module under `benchbook.readers` that has its FORMATS and TABLES."""
    io_priority: int | None = None
    """Among the sources of disk I/O the lowest is preferred. None: it reports no I/O."""
    cpu_priority: int | None = None
    """The same for CPU use."""
    names_devices: bool = False
    """It can report each disk, where the others give only the host's total."""
    whole_percents: bool = False
    """It rounds CPU use to whole percents, which says little of an almost idle host."""
    drifts: bool = False
    """It sleeps between reports instead of keeping to a timer, so it falls behind the clock."""


STATUS = "status"

# A file is offered to the readers in this order.
TOOLS = (
    Tool("sysbench", Role.LOAD, "sysbench"),
    Tool("pmm", Role.EXPORT, "monitoring", io_priority=2, cpu_priority=3, names_devices=True),
    Tool(
        "iostat",
        Role.HOST_COLLECTOR,
        "collectors.iostat",
        io_priority=1,
        cpu_priority=1,
        names_devices=True,
    ),
    Tool(
        "vmstat",
        Role.HOST_COLLECTOR,
        "collectors.vmstat",
        io_priority=3,
        cpu_priority=4,
        whole_percents=True,
        drifts=True,
    ),
    Tool("mpstat", Role.HOST_COLLECTOR, "collectors.mpstat", cpu_priority=2),
    Tool(
        "dstat",
        Role.HOST_COLLECTOR,
        "collectors.dstat",
        io_priority=4,
        cpu_priority=5,
        names_devices=True,
        whole_percents=True,
    ),
    Tool("settings", Role.SETTINGS, "settings"),
    Tool(STATUS, Role.SERVER_COUNTERS, "counters.status"),
)

BY_NAME = {tool.name: tool for tool in TOOLS}


def with_role(*roles: Role) -> tuple[str, ...]:
    return tuple(tool.name for tool in TOOLS if tool.role in roles)


def _preferred_first(priorities: dict[str, int | None]) -> tuple[str, ...]:
    ranked = sorted((priority, name) for name, priority in priorities.items() if priority)
    return tuple(name for _, name in ranked)


IO_SOURCES = _preferred_first({tool.name: tool.io_priority for tool in TOOLS})
CPU_SOURCES = _preferred_first({tool.name: tool.cpu_priority for tool in TOOLS})
