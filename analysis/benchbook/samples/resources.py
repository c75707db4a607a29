"""What each run used: the chosen samples, added up over devices and hosts.

One query does the adding, whether over the window, a batch of it, or an interval.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from benchbook import tools
from benchbook.config.model import DATABASE, Manifest
from benchbook.findings import Finding
from benchbook.runs import labels
from benchbook.runs.resolve import Runs
from benchbook.samples.alignment import Alignment
from benchbook.samples.choice import Choice, Chosen, Source, choose, device_doubts, given_by
from benchbook.samples.disks import on_disks
from benchbook.samples.hosts import Hosts
from benchbook.samples.relation import CPU_SHARES, RATES, WAITS, WAYS
from benchbook.samples.windows import WHOLE_WINDOW, Conflict, cells_of, define_means, placed

LEAST_ROUNDED_CPU_PCT = 3

# From the fifth generation on, and for r4 and i3, an EC2 size tells the vCPUs.
_EC2_SIZE = re.compile(r"(?:[cmr][5-9]|r4|i[3-9])[a-z-]*\.(?:(large)|(\d*)xlarge)")
_SWITCHES = "context_switches_s"
_FIGURE_OF = {
    **dict.fromkeys((*RATES, *WAITS, "queue", "util_pct"), "io"),
    **dict.fromkeys(CPU_SHARES, "cpu"),
    _SWITCHES: "switches",
}
_FIGURES = ("io", "cpu", "switches")
_CHOSEN = pa.schema(
    [
        ("run_id", pa.int32()),
        *((name, pa.string()) for name in ("collector", "host", "subject")),
        *((name, pa.bool_()) for name in ("is_main", *_FIGURE_OF)),
    ]
)
_HOSTS = {
    "run_id": "int64",
    **dict.fromkeys(("host", "host_role", "io_source", "cpu_source", "switches_source"), "str"),
    "device": "str",
    **dict.fromkeys(("coverage", "cpu_coverage", "cpus"), "float64"),
}
_SOURCES = {
    "run_id": "int64",
    **dict.fromkeys(("collector", "host", "host_role"), "str"),
    **dict.fromkeys(("coverage", "cpu_coverage", "write_kib_s", "all_disks_kib_s"), "float64"),
    **dict.fromkeys(("busy_pct", "cpu_steal_pct", "swap_kib_s", "glitches"), "float64"),
}
_AWAITS = ", ".join(f"{way}_waiting / nullif({way}_timed, 0) AS {way}_await_ms" for way in WAYS)
_SAME_SUBJECT = """rows.run_id = chosen.run_id AND rows.collector = chosen.collector
    AND rows.host = chosen.host AND rows.subject IS NOT DISTINCT FROM chosen.subject"""


@dataclass(frozen=True)
class Resources:
    totals: pd.DataFrame
    """By run_id: the means over the window, added up over the database hosts."""
    batches: pd.DataFrame
    """The same by run_id and batch."""
    hosts: pd.DataFrame
    """By run_id and host: the columns of _HOSTS, and its own means."""
    sources: pd.DataFrame
    """The columns of _SOURCES, also of those sources that only serve to check the others."""
    roles: dict[int, dict[str, str]]
    """By run and host."""
    chosen: pa.Table
    """A row per subject that counts, with a flag for each quantity that it gives."""
    conflicts: list[Conflict]
    findings: list[Finding]

    def define(self, con: DuckDBPyConnection) -> None:
        """What `by_interval` and `by_host_and_time` need beside `samples` and `placements`."""
        _define_chosen(con, self.chosen, self.hosts.reset_index())


def measure_resources(
    con: DuckDBPyConnection, runs: Runs, alignment: Alignment, hosts: Hosts, manifest: Manifest
) -> Resources:
    """Needs `samples` and `placements`."""
    define_means(con)
    choice = choose(con, runs, alignment, hosts, manifest)
    rows = [row for each in choice.chosen for row in _subjects(each)]
    chosen, about = pa.Table.from_pylist(rows, _CHOSEN), _about_hosts(choice, runs)
    _define_chosen(con, chosen, about)
    con.execute(f"CREATE TEMP TABLE host_means AS {_over_devices('means', 'batch')}")
    own = con.execute(f"{_shown('host_means', 'host')} WHERE batch = {WHOLE_WINDOW}").df()
    totals = con.execute(f"{_over_hosts('host_means', 'batch')} ORDER BY run_id, batch").df()
    totals = totals.astype({"run_id": "int64", "batch": "int64"}).set_index(["run_id", "batch"])
    is_whole = totals.index.get_level_values("batch") == WHOLE_WINDOW
    by_host = about.merge(own.astype({"run_id": "int64", "host": "str"}), how="left")
    return Resources(
        totals[is_whole].droplevel("batch").join(_io_origin(about)),
        totals[~is_whole],
        by_host.set_index(["run_id", "host"]),
        _frame([_about_source(each) for each in choice.sources], _SOURCES),
        choice.roles,
        chosen,
        choice.conflicts,
        device_doubts(choice, runs, manifest),
    )


def by_interval() -> str:
    """A subquery: the database hosts' sums over each of sysbench's intervals, by `t_s`."""
    intervals = f"""(
        SELECT run_id, t_s, unnest(range(first_cell::BIGINT, last_cell::BIGINT + 1)) AS cell
        FROM (SELECT run_id, t_s, {cells_of("t_s", "length_s", "step_s")}
              FROM run_intervals JOIN windows USING (run_id)
              WHERE step_s IS NOT NULL AND run_id IN (SELECT run_id FROM placements))
    )"""
    rows = _resampled(
        f"(SELECT * EXCLUDE (t_s) FROM {_cells()}) JOIN {intervals} USING (run_id, cell)"
    )
    of_hosts = _over_devices(rows, "t_s")
    return f"({_over_hosts(f'({of_hosts})', 't_s')})"


def by_host_and_time() -> str:
    """A subquery: each host's values in each cell, by `t_s`."""
    rows = _resampled(
        f"(SELECT * REPLACE (round(origin_s + cell * cell_s, 6) AS t_s) FROM {_cells()})"
    )
    of_hosts = _over_devices(rows, "t_s")
    return f"({_shown(f'({of_hosts})', 'host, t_s')})"


def _cells() -> str:
    return f"""(
        SELECT rows.*, unnest(range(greatest(first_cell, 1)::BIGINT, last_cell::BIGINT + 1)) AS cell
        FROM {placed("samples")} AS rows SEMI JOIN chosen ON {_SAME_SUBJECT}
    )"""


def _resampled(cells: str) -> str:
    values = ", ".join(f"avg({name}) AS {name}" for name in _FIGURE_OF)
    return f"(SELECT run_id, collector, host, subject, t_s, {values} FROM {cells} GROUP BY ALL)"


def _over_devices(rows: str, time: str) -> str:
    """Of rows by subject and time. A sum that lacks a main device is missing."""
    sums = ", ".join(
        f"""if(count(if(chosen.{name} AND is_main, rows.{name}, NULL)) = any_value({name}_needed),
               sum(if(chosen.{name}, rows.{name}, NULL)), NULL) AS {name}"""
        for name in _FIGURE_OF
    )
    return f"""
        SELECT *, cpu_user_pct + cpu_system_pct AS busy_pct, busy_pct / 100 * cpus AS busy_cpus
        FROM (
            SELECT rows.run_id, rows.host, {time}, {sums}
            FROM {rows} AS rows JOIN chosen ON {_SAME_SUBJECT}
            GROUP BY rows.run_id, rows.host, {time}
        ) JOIN chosen_hosts USING (run_id, host)"""


def _over_hosts(rows: str, time: str) -> str:
    """Of rows by host and time. A sum that lacks a database host is missing."""
    how = dict.fromkeys(CPU_SHARES, "avg") | dict.fromkeys(("util_pct", "busy_pct"), "max")
    sums = ", ".join(
        f"if(count({name}) = any_value({figure}_hosts), {how.get(name, 'sum')}({name}), NULL)"
        f" AS {name}"
        for name, figure in (_FIGURE_OF | {"busy_pct": "cpu", "busy_cpus": "cpu"}).items()
    )
    added = f"(SELECT run_id, {time}, {sums} FROM {rows} WHERE is_database GROUP BY run_id, {time})"
    return _shown(added, time)


def _shown(rows: str, key: str) -> str:
    names = ", ".join(name for name in _FIGURE_OF if name not in WAITS)
    return f"SELECT run_id, {key}, {names}, busy_pct, busy_cpus, {_AWAITS} FROM {rows}"


def _define_chosen(con: DuckDBPyConnection, chosen: pa.Table, hosts: pd.DataFrame) -> None:
    con.register("chosen_rows", chosen)
    con.register("host_rows", hosts[list(_HOSTS)])
    needed = ", ".join(f"count(*) FILTER (is_main AND {n}) AS {n}_needed" for n in _FIGURE_OF)
    together = ", ".join(
        f"count({figure}_source) FILTER (is_database) OVER (PARTITION BY run_id) AS {figure}_hosts"
        for figure in _FIGURES
    )
    con.execute(f"""
        CREATE TEMP TABLE chosen AS FROM chosen_rows
        JOIN (SELECT run_id, host, {needed} FROM chosen_rows GROUP BY ALL) USING (run_id, host);
        CREATE TEMP TABLE chosen_hosts AS
        SELECT run_id, host::VARCHAR AS host, is_database, cpus, {together}
        FROM (SELECT *, host_role::VARCHAR = '{DATABASE}' AS is_database FROM host_rows)
    """)


def _subjects(chosen: Chosen) -> Iterator[dict[str, Any]]:
    key = {"run_id": chosen.run_id, "host": chosen.host}
    if source := chosen.io:
        main = {*source.disks.main, *source.disks.timed}
        for device, names in given_by(source).items():
            about = {"collector": source.collector, "subject": device, "is_main": device in main}
            yield key | about | dict.fromkeys(names, True)
    for source, quantities in ((chosen.cpu, CPU_SHARES), (chosen.switches, [_SWITCHES])):
        if source:
            known = {name: not math.isnan(source.of_host[name]) for name in quantities}
            yield key | {"collector": source.collector, "is_main": True} | known


def _about_hosts(choice: Choice, runs: Runs) -> pd.DataFrame:
    """CPUs are counted by a banner or export; for a database also by `cpus` or its instance."""
    stated = labels.numbers(runs.labels, "cpus")
    if "instance" in runs.labels:
        stated = stated.fillna(runs.labels.instance.map(_ec2_cpus).astype("float64"))
    by_label = stated.dropna().to_dict()
    measured: dict[tuple[int, str], float] = defaultdict(float)
    for source in choice.sources:
        key = source.run_id, source.host
        measured[key] = max(measured[key], source.of_host["cpus"])

    def row(each: Chosen) -> tuple[Any, ...]:
        io, cpu = each.io, each.cpu
        cpus = measured[each.run_id, each.host] or None
        cpus = cpus or (by_label.get(each.run_id) if each.host_role == DATABASE else None)
        is_rounded = cpu and tools.BY_NAME[cpu.collector].whole_percents
        return (
            *(each.run_id, each.host, each.host_role),
            *(source and source.collector for source in (io, cpu, each.switches)),
            "+".join(io.disks.counted) or None if io else None,
            io and io.coverage,
            cpu and cpu.cpu_coverage,
            None if cpu and is_rounded and cpu.busy_pct < LEAST_ROUNDED_CPU_PCT else cpus,
        )

    return _frame([row(each) for each in choice.chosen], _HOSTS)


def _ec2_cpus(instance: object) -> float | None:
    size = _EC2_SIZE.fullmatch(str(instance).lower())
    return size and (2 if size[1] else 4 * int(size[2] or 1))


def _about_source(source: Source) -> tuple[Any, ...]:
    of_host, written = source.of_host, source.rate("write_kib_s")
    return (
        *(source.run_id, source.collector, source.host, source.host_role),
        *(source.coverage, source.cpu_coverage, written),
        on_disks(source.loads, "writes") or math.nan,
        *(source.busy_pct, of_host["cpu_steal_pct"]),
        *(of_host["swap_in_kib_s"] + of_host["swap_out_kib_s"], source.glitches),
    )


def _io_origin(hosts: pd.DataFrame) -> pd.DataFrame:
    databases = hosts[(hosts.host_role == DATABASE) & hosts.io_source.notna()]
    origin = databases.groupby("run_id").agg(
        io_source=("io_source", "first"),
        database_hosts=("host", "size"),
        collector_coverage=("coverage", "min"),
    )
    names = defaultdict(list)
    named = databases.dropna(subset="device").drop_duplicates(["run_id", "device"])
    for run_id, device in zip(named.run_id.tolist(), named.device.tolist(), strict=True):
        names[run_id].append(device)
    devices = pd.Series({run_id: ", ".join(each) for run_id, each in names.items()}, dtype="str")
    return origin.assign(device=devices.reindex(origin.index))


def _frame(rows: list[tuple[Any, ...]], types: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(types)).astype(types)
