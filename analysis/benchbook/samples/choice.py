"""What counts in each run: which hosts, and for each of them which source and which devices."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from duckdb import DuckDBPyConnection

from benchbook.config.model import DATABASE, Manifest
from benchbook.errors import BenchbookError, listed, suggest
from benchbook.findings import Code, Finding
from benchbook.runs.resolve import Runs
from benchbook.samples.alignment import Alignment
from benchbook.samples.disks import (
    MEASURES,
    NOTICEABLE_SHARE,
    Disks,
    Load,
    choose_disks,
    exceeds,
    named_devices,
)
from benchbook.samples.exports import EXPORT
from benchbook.samples.hosts import CLIENT, UNKNOWN, Hosts, Seen, addressed, senders
from benchbook.samples.relation import OF_HOSTS, RATES, WAITS
from benchbook.samples.windows import WHOLE_WINDOW, Conflict, conflicts, placed
from benchbook.tools import CPU_SOURCES, IO_SOURCES

# How near a server's rate of queries has to be to the run's, for it to be the one under load.
_SAME_LOAD = 0.25


@dataclass
class Source:
    """What one collector or export measured of one host in a run's window."""

    run_id: int
    collector: str
    host: str
    host_role: str = DATABASE
    of_host: dict[str, float] = field(default_factory=lambda: dict.fromkeys(OF_HOSTS, math.nan))
    loads: dict[str, Load] = field(default_factory=dict)
    disks: Disks = field(default_factory=lambda: Disks([], [], []))
    coverages: dict[str | None, float] = field(default_factory=dict)
    """The share of the window that it covers: by device, and for None the host's CPU."""
    glitches: int = 0

    @property
    def cpu_coverage(self) -> float:
        return self.coverages.get(None, math.nan)

    @property
    def coverage(self) -> float:
        return min((self.coverages[name] for name in self.disks.main), default=self.cpu_coverage)

    @property
    def busy_pct(self) -> float:
        return self.of_host["cpu_user_pct"] + self.of_host["cpu_system_pct"]

    def rate(self, name: str) -> float:
        """Of the devices that count."""
        values = {each: getattr(self.loads[each], name) for each in self.disks.counted}
        known = [v for each, v in values.items() if each in self.disks.main or not math.isnan(v)]
        return float(sum(known)) if known else math.nan


@dataclass
class Chosen:
    """The sources of one host's figures in one run. Each figure has one, and never a mix."""

    run_id: int
    host: str
    host_role: str
    io: Source | None = None
    cpu: Source | None = None
    switches: Source | None = None


@dataclass(frozen=True)
class Choice:
    sources: list[Source]
    """All of them, also those that only serve to check the others."""
    chosen: list[Chosen]
    roles: dict[int, dict[str, str]]
    """By run and host, also for hosts whose collectors could not be used."""
    conflicts: list[Conflict]


def io_sources(manifest: Manifest) -> Sequence[str]:
    """The preferred first."""
    return IO_SOURCES if manifest.io_source == "auto" else (manifest.io_source,)


def choose(
    con: DuckDBPyConnection, runs: Runs, alignment: Alignment, hosts: Hosts, manifest: Manifest
) -> Choice:
    """Needs `means`."""
    conflicting = conflicts(con) if alignment.relation.export_rows else []
    sources = _sources(con, conflicting)
    by_run = defaultdict(list)
    for source in sources:
        by_run[source.run_id].append(source)
    sweep_of: dict[Any, int] = runs.facts.sweep_id.to_dict()
    roles = _roles(con, by_run, runs, alignment, hosts)
    for source in sources:
        source.host_role = roles[source.run_id][source.host]
    _require_devices(con, named_devices(manifest))
    _choose_disks(sources, sweep_of, named_devices(manifest))

    by_sweep: dict[int, dict[int, list[Source]]] = defaultdict(dict)
    for run_id, own in by_run.items():
        by_sweep[sweep_of[run_id]][run_id] = own
    expected = _expected_hosts(by_run, roles, sweep_of, alignment, manifest)
    chosen = [
        each
        for sweep_id, of_sweep in by_sweep.items()
        for each in _choose_sources(of_sweep, expected[sweep_id], manifest)
    ]
    return Choice(sources, sorted(chosen, key=lambda c: (c.run_id, c.host)), roles, conflicting)


def _sources(con: DuckDBPyConnection, conflicting: list[Conflict]) -> list[Source]:
    rows = con.execute(f"""
        SELECT run_id, collector, host, subject, glitches,
               least(1, covered_s / (window_end_s - window_start_s)),
               {", ".join(f"coalesce({name}, 'NaN')" for name in (*OF_HOSTS, *Load._fields))}
        FROM means JOIN windows USING (run_id) WHERE batch = {WHOLE_WINDOW}
        ORDER BY run_id, collector, host, subject
    """).fetchall()
    sources: dict[tuple[Any, ...], Source] = {}
    for run_id, collector, host, subject, glitches, coverage, *values in rows:
        key = run_id, collector, host
        source = sources.get(key) or sources.setdefault(key, Source(*key))
        source.glitches += glitches
        source.coverages[subject] = coverage
        if subject is None:
            source.of_host = dict(zip(OF_HOSTS, values, strict=False))
        else:
            source.loads[subject] = Load(*values[len(OF_HOSTS) :])
    for run_id, collector, host, subject, quantity in conflicting:
        source = sources[run_id, collector, host]
        if quantity in OF_HOSTS:
            source.of_host[quantity] = math.nan
        else:
            unknown = {quantity.replace("_await_ms", "_waiting"): math.nan}
            source.loads[subject] = source.loads[subject]._replace(**unknown)
    return list(sources.values())


def _roles(
    con: DuckDBPyConnection,
    by_run: Mapping[int, list[Source]],
    runs: Runs,
    alignment: Alignment,
    hosts: Hosts,
) -> dict[int, dict[str, str]]:
    facts, roles = runs.facts, {}
    commands, sweep_of = facts.command.dropna().to_dict(), facts.sweep_id.to_dict()
    at_its_rate = _serving_at_the_rate_of(con, runs) if alignment.relation.export_rows else {}
    doubted: dict[Any, dict[str, str]] = defaultdict(dict)
    for run_id in by_run.keys() | alignment.hosts.keys():
        recorded = frozenset(alignment.hosts.get(run_id, ()))
        exported = frozenset(s.host for s in by_run.get(run_id, ()) if s.collector == EXPORT)
        loaded = addressed(commands.get(run_id, ""), recorded | exported)
        loaded |= at_its_rate.get(run_id, set())
        own = recorded | {s.host for s in by_run.get(run_id, ()) if s.collector != EXPORT}
        sending = senders(commands.get(run_id, ""), own) - exported
        roles[run_id] = hosts.roles(Seen(recorded, exported, frozenset(loaded), frozenset(sending)))
        doubted[sweep_of[run_id]] |= {
            host: role for host, role in roles[run_id].items() if role in (CLIENT, UNKNOWN)
        }
    # A host does not become the database where the other's file is missing.
    return {
        run_id: {host: doubted[sweep_of[run_id]].get(host, role) for host, role in own.items()}
        for run_id, own in roles.items()
    }


def _serving_at_the_rate_of(con: DuckDBPyConnection, runs: Runs) -> dict[int, set[str]]:
    """By run: the hosts with a server that did as many queries or commits as the run."""
    rates = runs.facts[["tps", "qps"]].reset_index()
    con.register("run_rates", rates.fillna({"qps": rates.tps}))
    rows = con.execute(f"""
        SELECT run_id, host
        FROM {placed("(FROM exported WHERE quantity IN ('tps', 'qps'))")}
        JOIN run_rates USING (run_id) WHERE weight_s > 0
        GROUP BY run_id, host, series_id
        HAVING abs(avg(value / if(quantity = 'tps', tps, qps)) - 1) <= {_SAME_LOAD}
    """).fetchall()
    found = defaultdict(set)
    for run_id, host in rows:
        found[run_id].add(host)
    return found


def _require_devices(con: DuckDBPyConnection, named: list[str]) -> None:
    known = con.execute("SELECT DISTINCT subject FROM means").fetchall() if named else []
    if set(named) <= {name for (name,) in known}:
        return
    rows = con.execute("SELECT device FROM disk_samples UNION SELECT subject FROM means").fetchall()
    seen = sorted(name for (name,) in rows if name)
    for name in named:
        if seen and name not in seen:
            raise BenchbookError(
                f"no collector has the device {name!r}", suggest(name, seen), path="study.yml"
            )


def _choose_disks(sources: list[Source], sweep_of: Mapping[int, int], named: list[str]) -> None:
    alike = defaultdict(list)
    for source in sources:
        alike[sweep_of[source.run_id], source.collector, source.host].append(source)
    for group in alike.values():
        usual = {
            device: _mean_load([each.loads[device] for each in group if device in each.loads])
            for device in {device for source in group for device in source.loads}
        }
        for source in group:
            own = named if source.host_role == DATABASE else ()
            source.disks = choose_disks(source.loads, own, usual)


def _mean_load(loads: list[Load]) -> Load:
    amounts = zip(*((each.reads, each.writes, each.traffic) for each in loads), strict=True)
    return Load(*(sum(each) / len(loads) for each in amounts))


def _expected_hosts(
    by_run: Mapping[int, list[Source]],
    roles: Mapping[int, Mapping[str, str]],
    sweep_of: Mapping[int, int],
    alignment: Alignment,
    manifest: Manifest,
) -> dict[int, int]:
    """By sweep: the most database hosts that any of its runs has. No sum may lack one of them.

    They are counted, since two tools may know one machine by two names. An export's hosts bind the
    other tools only if `hosts` lists them.
    """
    expected: dict[int, int] = defaultdict(int)
    for run_id, role_of in roles.items():
        exported = {each.host for each in by_run.get(run_id, ()) if each.collector == EXPORT}
        for hosts in (alignment.hosts.get(run_id, ()), exported & manifest.hosts.keys()):
            count = sum(role_of[host] == DATABASE for host in hosts)
            expected[sweep_of[run_id]] = max(expected[sweep_of[run_id]], count)
    return expected


def _choose_sources(
    by_run: Mapping[int, list[Source]], expected: int, manifest: Manifest
) -> Iterable[Chosen]:
    """For the runs of one sweep."""
    named = () if manifest.io_source == "auto" else io_sources(manifest)
    chosen: dict[tuple[int, str], Chosen] = {}
    for figure, order, offers in (
        ("io", io_sources(manifest), _offers_io),
        ("cpu", (*named, *CPU_SOURCES), lambda source: not math.isnan(source.busy_pct)),
        ("switches", (*named, *IO_SOURCES), _offers_switches),
    ):
        offered = [
            [source for source in sources if source.collector in order and offers(source)]
            for sources in by_run.values()
        ]
        for source in _first_complete(offered, order, expected, by_writes=figure == "io"):
            key = source.run_id, source.host
            setattr(chosen.setdefault(key, Chosen(*key, source.host_role)), figure, source)
    return chosen.values()


def _offers_io(source: Source) -> bool:
    loads = (source.loads[name] for name in (*source.disks.main, *source.disks.timed))
    values = (value for each in loads for value in (*each[:2], each.util_pct))
    return not all(map(math.isnan, values))


def _offers_switches(source: Source) -> bool:
    return not math.isnan(source.of_host["context_switches_s"])


def _first_complete(
    offered: list[list[Source]], order: Sequence[str], expected: int, *, by_writes: bool
) -> Iterator[Source]:
    """For each run, the sources of the first tool that has all of its database hosts.

    Any other host stands alone, under its name.
    """
    parties: dict[tuple[int, str | None], dict[str, list[Source]]] = {}
    for source in (source for sources in offered for source in sources):
        party = source.run_id, None if source.host_role == DATABASE else source.host
        parties.setdefault(party, defaultdict(list))[source.collector].append(source)
    needed: dict[str, int] = defaultdict(lambda: expected)
    for by_tool in parties.values():
        for tool, sources in by_tool.items():
            needed[tool] = max(needed[tool], len(sources))

    def rank(sources: list[Source]) -> tuple[bool, int]:
        lacks = by_writes and any(math.isnan(each.rate("write_kib_s")) for each in sources)
        return lacks, order.index(sources[0].collector)

    for (_, lone_host), by_tool in parties.items():
        complete = [
            each for tool, each in by_tool.items() if lone_host or len(each) >= needed[tool]
        ]
        yield from min(complete, key=rank, default=[])


def given_by(source: Source) -> dict[str, list[str]]:
    """By device: the quantities that it adds to the source's disk figures.

    A figure that one of the devices does not really report comes from none of them.
    """
    loads, (counted, _, timed) = source.loads, source.disks
    given: dict[str, list[str]] = defaultdict(list)
    for name in RATES:
        if not math.isnan(source.rate(name)):
            for device in counted:
                given[device] += [] if math.isnan(getattr(loads[device], name)) else [name]
    false_zeros = {each for device in timed for each in loads[device].false_zeros}
    for name, quantities in (
        ("read_waiting", WAITS[:2]),
        ("write_waiting", WAITS[2:]),
        ("queue", ["queue"]),
        ("util_pct", ["util_pct"]),
    ):
        values = {device: getattr(loads[device], name) for device in timed}
        is_false = ("waits" if name in WAITS else name) in false_zeros
        if values and not is_false and not any(map(math.isnan, values.values())):
            # Utilisation does not add up: the busiest device gives it.
            for device in [max(values, key=values.__getitem__)] if name == "util_pct" else timed:
                given[device] += quantities
    return given


def device_doubts(choice: Choice, runs: Runs, manifest: Manifest) -> list[Finding]:
    """Where a named device is absent or idle while others are busy, or a sweep changes disks."""
    named, sweep_of = named_devices(manifest), runs.facts.sweep_id.to_dict()
    missed, of_sweep = defaultdict(list), defaultdict(list)
    for source in choice.sources:
        if source.host_role == DATABASE and source.loads.keys() - {""}:
            of_sweep[sweep_of[source.run_id], source.collector, source.host].append(source)
            if named and (shortfall := _shortfall(source, named)):
                missed[source.host].append((*shortfall, source))
    findings = []
    for cases in missed.values():
        share, measure = min(case[:2] for case in cases)
        sources = [case[3] for case in cases]
        counted = sorted({name for each in sources for name in each.disks.counted})
        message = (
            f"In {len({each.run_id for each in sources})} run(s), what is counted "
            f"({listed(counted) or 'no named device'}) is as little as {share:.0%} of the host's "
            f"disk {measure}."
        )
        findings.append(_of_devices([name for case in cases for name in case[2]], sources, message))
    changing: dict[str, list[Source]] = defaultdict(list)
    for (*_, host), sources in of_sweep.items():
        mains = [set(each.disks.main) for each in sources if each.disks.main]
        if mains and not named and not set.intersection(*mains):
            changing[host] += sources
    message = "The runs of one sweep kept different disks busy, so their waits may not compare."
    return findings + [
        _of_devices([name for each in sources for name in each.disks.main], sources, message)
        for sources in changing.values()
    ]


def _shortfall(source: Source, named: list[str]) -> tuple[float, str, list[str]] | None:
    """The named devices' least share of any measure, and the devices that they miss."""
    loads, whole = source.loads, choose_disks(source.loads)
    busiest = max(load.traffic for load in loads.values())
    if all(name in loads and loads[name].traffic >= NOTICEABLE_SHARE * busiest for name in named):
        return None
    shares = []
    for measure in MEASURES:
        own, total = (
            sum(getattr(loads[name], measure) for name in disks.counted)
            for disks in (source.disks, whole)
        )
        shares += [(round(own / total, 2), measure)] if exceeds(total, own) else []
    return (*min(shares), [name for name in whole.main if name not in named]) if shares else None


def _of_devices(devices: list[str], sources: list[Source], message: str) -> Finding:
    host = sources[0].host
    about = listed(sorted(set(devices)), 6) + (f" on {host}" if host else "")
    run_ids = tuple(dict.fromkeys(each.run_id for each in sources))
    return Finding(Code.DEVICE_LEFT_OUT, about, message, run_ids)
