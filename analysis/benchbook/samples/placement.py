"""Attaches each capture of a collector to the runs that it ran beside, on their clocks."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from benchbook import tools
from benchbook.errors import listed
from benchbook.findings import Code, Finding
from benchbook.runs.clock import UNCLEAR_HOUR, Instant
from benchbook.runs.intervals import Throughput, in_chunks, throughput_of
from benchbook.runs.ownership import Claim
from benchbook.samples.captures import Capture
from benchbook.samples.hosts import CLIENT, UNNAMED, client_by_file_name
from benchbook.samples.timing import (
    FIT,
    Evidence,
    Timing,
    activity_of,
    against_the_clock,
    drift,
    fitting_interval,
    infer_timing,
)
from benchbook.stats import Floats

NO_CLOCK = "the run has no wall clock (a time-stamped log or collector, or a `start` label)"
NO_INTERVAL = "it tells when it began, but not its interval (set `collector_interval`)"


@dataclass
class Run:
    """A run as placing sees it. A time-stamped collector may lend it a start."""

    run_id: int
    caption: str
    duration_s: float
    start: Instant | None
    collector_interval_s: float | None


class Placement(NamedTuple):
    """A row of `samples` ends `position * scale - shift` seconds into the run."""

    run_id: int
    collector: str
    host: str | None
    path: str
    file_id: int
    capture: int
    stamped: bool
    scale: float
    shift: float
    span_s: float
    timing: Timing

    @property
    def covers(self) -> tuple[float, float]:
        return -self.timing.lead_s, self.span_s - self.timing.lead_s


@dataclass
class Attacher:
    runs_of_log: Mapping[str, Sequence[Run | None]]
    """Each log's executions that did not fail; None for one that the study leaves out."""
    timezone: str | None
    placements: list[Placement] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    hosts: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The hosts that each run's collectors name, refused ones included."""

    def attach(
        self, con: DuckDBPyConnection, captures: Sequence[Capture], claims: Mapping[str, Claim]
    ) -> None:
        own, shared = self._sort_out(captures, claims)
        # A collector that was restarted within a run does not span it.
        started = Counter((run_id, c.collector, c.host) for run_id in own for c in own[run_id][1])
        fitting = (
            (run, each.collector, each.interval_s or fitting_interval(each.reports, run.duration_s))
            for run, of_run in own.values()
            for each in of_run
            if each.interval_s or started[run.run_id, each.collector, each.host] == 1
        )
        usual, before = _usual_intervals(fitting), list(self.findings)
        starts = [(run, run.start) for run, _ in own.values()]
        self._place_all_own(con, own, usual)
        # Where few counts fit, the captures whose values show their interval settle the others'.
        shown = _usual_intervals(
            (own[each.run_id][0], each.collector, each.timing.interval_s)
            for each in self.placements
            if each.timing.placed_by == "correlation"
        )
        if any(
            each.collector not in usual
            and each.timing.placed_by in ("activity", "assumption")
            and shown.get(each.collector, each.timing.interval_s) != each.timing.interval_s
            for each in self.placements
        ):
            self.placements, self.findings = [], before
            for run, start in starts:
                run.start = start
            self._place_all_own(con, own, shown | usual)
        for group, claim in shared:
            self._place_shared(group, claim)
        by_run = defaultdict(list)
        for placement in self.placements:
            by_run[placement.run_id].append(placement)
        self.placements = [each for group in by_run.values() for each in self._of_one_run(group)]

    def _of_one_run(self, placements: list[Placement]) -> list[Placement]:
        return self._undoubled(self._with_hosts(placements))

    def _activity(
        self, con: DuckDBPyConnection, captures: Sequence[Capture]
    ) -> Mapping[int, Iterable[Floats]]:
        return activity_of(con, captures)

    def _place_all_own(
        self,
        con: DuckDBPyConnection,
        own: Mapping[int, tuple[Run, list[Capture]]],
        usual: Mapping[str, float],
    ) -> None:
        for run_ids in in_chunks(sorted(own)):
            loads = throughput_of(con, run_ids)
            activity = self._activity(con, [c for run_id in run_ids for c in own[run_id][1]])
            for run_id in run_ids:
                self._place_own(*own[run_id], loads.get(run_id), activity, usual)

    def _sort_out(
        self, captures: Sequence[Capture], claims: Mapping[str, Claim]
    ) -> tuple[dict[int, tuple[Run, list[Capture]]], list[tuple[list[Capture], Claim]]]:
        """The captures that belong to one run each, and those that only a clock can place."""
        groups = defaultdict(list)
        for capture in captures:
            claim = claims[capture.path]
            host = claim.host or capture.host
            if not host and capture.collector != tools.STATUS:
                host = client_by_file_name(capture.path, claim.logs)
            groups[capture.path, capture.collector, host].append(replace(capture, host=host))
        own: dict[int, tuple[Run, list[Capture]]] = {}
        shared = []
        for (path, *_), group in groups.items():
            claim = claims[path]
            if not any(self._runs(claim)):
                continue
            stated = {run.collector_interval_s for run in self._runs(claim) if run}
            stated_s = stated.pop() if len(stated) == 1 else None
            useful = [capture.every(stated_s) for capture in group if capture.reports]
            if not useful:
                message = "It holds only averages since boot. Give the tool an interval."
                self.findings.append(Finding(Code.COLLECTOR_UNUSED, path, message))
            elif (pairs := self._owners(useful, claim)) is None:
                shared.append((useful, claim))
            else:
                for run, capture in pairs:
                    own.setdefault(run.run_id, (run, []))[1].append(capture)
        return own, shared

    def _runs(self, claim: Claim) -> list[Run | None]:
        return [run for log in claim.logs for run in self.runs_of_log.get(log, ())]

    def _owners(self, group: list[Capture], claim: Claim) -> list[tuple[Run, Capture]] | None:
        if not claim.beside or len(claim.logs) > 1:
            return None
        runs = self._runs(claim)
        if len(runs) == 1:
            runs *= len(group)
        elif len(runs) != len(group):
            return None
        pairs = [(run, capture) for run, capture in zip(runs, group, strict=True) if run]
        # A script that appends to the log appends to the collector's file too.
        in_step = all(fitting_interval(c.reports, run.duration_s) for run, c in pairs)
        return pairs if in_step or len(self._runs(claim)) == 1 else None

    def _place_own(
        self,
        run: Run,
        captures: list[Capture],
        load: Throughput | None,
        activity: Mapping[int, Iterable[Floats]],
        usual: Mapping[str, float],
    ) -> None:
        alike = Counter((capture.collector, capture.host) for capture in captures)
        duration_s = float(load.t_s[-1]) if load else run.duration_s
        # The best source first: its clock, if it has one, then places the others.
        ordered = sorted(captures, key=lambda each: each.collector != tools.IO_SOURCES[0])
        for capture in self._without_loops(run, ordered):
            known_s = capture.interval_s or run.collector_interval_s
            reports = round(capture.span_s / known_s) if capture.span_s and known_s else None
            evidence = Evidence(
                reports or capture.reports, duration_s, load, activity.get(capture.key, ())
            )
            placed = self._timing(run, capture, evidence, known_s, usual.get(capture.collector))
            if isinstance(placed, str):
                self._refuse(capture, [run], placed)
                continue
            self._add(run, capture, placed)
            sure = not placed.doubt and alike[capture.collector, capture.host] == 1
            sure &= run.start is None and placed.placed_by != "excerpt"
            if sure and capture.start and capture.start.kind != "relative":
                run.start = Instant(capture.start.seconds + placed.lead_s, capture.start.kind)

    def _without_loops(self, run: Run, captures: list[Capture]) -> Iterator[Capture]:
        """The captures to place one by one. A file's many that no clock places go together."""
        files = defaultdict(list)
        for capture in captures:
            self.hosts[run.run_id] |= {capture.host} if capture.host else set()
            files[capture.path, capture.collector, capture.host].append(capture)
        for group in files.values():
            leads = {each: _lead_of_capture(run, each, self.timezone) for each in group}
            during = [c for c, lead in leads.items() if lead is None or by_clock(run, c, lead)]
            if len(during) < 2 or None not in leads.values():
                yield from during or group[:1]
            elif isinstance(timings := in_succession(run, during, self.timezone), str):
                self._refuse(during[0], [run], timings)
            else:
                for capture, timing in zip(during, timings, strict=True):
                    self._add(run, capture, timing)

    def _timing(
        self,
        run: Run,
        capture: Capture,
        evidence: Evidence,
        known_s: float | None,
        usual_s: float | None,
    ) -> Timing | str:
        """Where a run's own capture lies, or why that cannot be told."""
        if math.isnan(evidence.duration_s):
            return "the log does not say how long the run took"
        if (lead_s := _lead_of_capture(run, capture, self.timezone)) is not None:
            timing = by_clock(run, capture, lead_s)
            if timing is None:
                return f"it began at {capture.start}, the run at {run.start}"
            unbroken = abs(evidence.reports - capture.reports) <= 1
            return against_the_clock(evidence, timing) if unbroken else timing
        if capture.excerpt and evidence.load is None:
            return Timing(run.duration_s / capture.reports, 0.0, "excerpt")
        if _is_from_another_day(capture, run):
            return f"it is from {capture.banner_date}, the run from {run.start}"
        timing = infer_timing(evidence, known_s, usual_s)
        drifts = tools.BY_NAME[capture.collector].drifts and not capture.stamped
        return timing._replace(drift_s=drift(evidence, timing)) if drifts else timing

    def _place_shared(self, captures: list[Capture], claim: Claim) -> None:
        """One file's captures. Those that lie between the runs are no fault if another fits."""
        runs = self._runs(claim)
        accounted_for = False
        for capture in captures:
            unclocked = []
            for run in filter(None, runs):
                lead_s = _lead_of_capture(run, capture, self.timezone)
                if lead_s is None:
                    unclocked.append(run)
                elif timing := by_clock(run, capture, lead_s):
                    self._add(run, capture, timing)
                    accounted_for = True
            if not unclocked:
                continue
            accounted_for, why = True, why_no_clock(unclocked[0], capture.start, self.timezone)
            if capture.announced and not capture.start:
                why = NO_INTERVAL
            if claim.beside and (capture.start or len(claim.logs) == 1):
                self._refuse(capture, unclocked, f"{len(runs)} runs share it, and {why}")
            else:
                message = f"It does not lie beside one log that is named like it, and {why}."
                self.findings.append(Finding(Code.COLLECTOR_UNUSED, capture.path, message))
        if not accounted_for:
            message = f"It began at {captures[0].start}, and no run falls in its time."
            self.findings.append(Finding(Code.COLLECTOR_UNUSED, captures[0].path, message))

    def _add(self, run: Run, capture: Capture, timing: Timing) -> None:
        counted_s = capture.reports * timing.interval_s
        scale, span_s = timing.interval_s, counted_s
        if capture.span_s and timing.placed_by == "excerpt":
            scale = counted_s / capture.span_s
        elif capture.span_s:
            scale, span_s = 1.0, capture.span_s
            timing = timing._replace(drift_s=(span_s / counted_s - 1) * run.duration_s)
        self.hosts[run.run_id] |= {capture.host} if capture.host else set()
        self.placements.append(
            Placement(
                run.run_id, capture.collector, capture.host, capture.path, capture.file_id,
                capture.capture, capture.stamped, scale, timing.lead_s, span_s, timing,
            )
        )  # fmt: skip

    def _refuse(self, capture: Capture, runs: list[Run], why: str) -> None:
        message = f"It cannot be placed in {listed((run.caption for run in runs), 1)}: {why}."
        run_ids = tuple(run.run_id for run in runs)
        self.findings.append(Finding(Code.COLLECTOR_UNPLACED, capture.path, message, run_ids))

    def _with_hosts(self, placements: list[Placement]) -> list[Placement]:
        """A collector that names no host goes with the run's only one, `client` aside."""
        hosts = self.hosts[placements[0].run_id] - {CLIENT}
        if len(hosts) <= 1:
            only = next(iter(hosts), UNNAMED)
            return [each._replace(host=each.host or only) for each in placements]
        message = (
            f"It names no host, and the run has {listed(sorted(hosts))}. "
            "Give it one with {host} under `collectors`."
        )
        self.findings += [
            Finding(Code.COLLECTOR_UNUSED, each.path, message, (each.run_id,))
            for each in placements
            if not each.host
        ]
        return [each for each in placements if each.host]

    def _undoubled(self, placements: list[Placement]) -> list[Placement]:
        """Captures of one kind and host may follow each other, but not claim the same time."""
        groups = defaultdict(list)
        for placement in placements:
            groups[placement.collector, placement.host].append(placement)
        kept = []
        for (collector, host), group in groups.items():
            if _clash(group):
                paths = listed(dict.fromkeys(each.path for each in group))
                message = (
                    f"{len(group)} {collector} captures{f' of {host}' if host else ''} "
                    "belong to one run."
                )
                self.findings.append(
                    Finding(Code.COLLECTOR_DOUBLED, paths, message, (group[0].run_id,))
                )
            else:
                kept += group
        return kept


def _clash(group: list[Placement]) -> bool:
    """Clocks keep captures apart, and so do the stamps of one file."""
    clocked = all(each.timing.placed_by == "wall clock" for each in group)
    if not clocked and len({each.file_id for each in group}) > 1:
        return True
    ordered = sorted(group, key=lambda each: each.covers)
    ends = accumulate((each.covers[1] for each in ordered), max)
    return any(
        min(end_s, each.covers[1]) - each.covers[0] > each.timing.interval_s
        for end_s, each in zip(ends, ordered[1:], strict=False)
    )


def _is_from_another_day(capture: Capture, run: Run) -> bool:
    """By more than a day, which time zones and midnight cannot explain."""
    if capture.banner_date is None or run.start is None or run.start.kind == "relative":
        return False
    return abs((capture.banner_date - run.start.datetime().date()).days) > 1


def _usual_intervals(intervals: Iterable[tuple[Run, str, float | None]]) -> dict[str, float]:
    """Per tool, the interval that it has in most of these runs, and in at least two."""
    votes: dict[str, Counter[float]] = defaultdict(Counter)
    for _, tool, interval in {(run.run_id, tool, each) for run, tool, each in intervals if each}:
        votes[tool][interval] += 1
    leaders = {tool: counts.most_common(1)[0] for tool, counts in votes.items()}
    return {
        tool: interval
        for tool, (interval, count) in leaders.items()
        if count > max(1, votes[tool].total() / 2)
    }


def lead_by_clock(run: Run, start: Instant | None, timezone: str | None) -> float | None:
    """Seconds from that start to the run's, where the two clocks can be compared."""
    if run.start is None or start is None:
        return None
    began = run.start.on_clock(start.kind, timezone)
    return None if began is None else began - start.seconds


def _lead_of_capture(run: Run, capture: Capture, timezone: str | None) -> float | None:
    """A stamp in whole seconds was cut short by up to one, which shows beside a finer clock."""
    lead_s = lead_by_clock(run, capture.start, timezone)
    if lead_s is None or not capture.start or capture.start.seconds % 1 or not lead_s % 1:
        return lead_s
    # A collector that seems to lead by less than that was still started first.
    return lead_s / 2 if 0 < lead_s < 1 else lead_s - 0.5


def overlaps(run: Run, lead_s: float, span_s: float) -> bool:
    return -run.duration_s < lead_s < span_s


def by_clock(run: Run, capture: Capture, lead_s: float) -> Timing | None:
    during = overlaps(run, lead_s, _length_s(capture))
    return Timing(capture.interval_s or 1.0, lead_s, "wall clock") if during else None


def in_succession(
    run: Run, captures: Sequence[Capture], timezone: str | None
) -> list[Timing] | str:
    """Where a restarted collector's captures lie in a run whose clock they lack, or why not."""
    starts = [each.start for each in captures if each.start]
    if all(each.announced and not each.start for each in captures):
        return NO_INTERVAL
    if len(starts) < len(captures) or len({each.kind for each in starts}) > 1:
        return (
            f"{captures[0].collector} was started {len(captures)} times in it, and not every "
            "report tells its time. Start it once, with an interval and -t"
        )
    first_s = min(each.seconds for each in starts)
    offsets = [each.seconds - first_s for each in starts]
    span_s = max(at + _length_s(each) for at, each in zip(offsets, captures, strict=True))
    if not span_s <= FIT[1] * run.duration_s:
        why = why_no_clock(run, starts[0], timezone)
        return f"its {len(captures)} captures span {span_s:.0f} s, and {why}"
    # As for a single capture, a surplus lies before the run.
    lead_s = max(span_s - run.duration_s, 0)
    doubt = (
        f"Its {len(captures)} captures span {span_s:.0f} s, and were taken to "
        f"{'end' if lead_s else 'begin'} with the run of {run.duration_s:.0f} s."
    )
    return [
        Timing(each.interval_s or 1.0, lead_s - at, "assumption", doubt=doubt)
        for at, each in zip(offsets, captures, strict=True)
    ]


def _length_s(capture: Capture) -> float:
    return capture.span_s or capture.reports * (capture.interval_s or 1.0)


def why_no_clock(run: Run, start: Instant | None, timezone: str | None) -> str:
    if start is None:
        return "it has no time stamps"
    if start.kind == "relative":
        return "its time stamps have no certain date"
    if run.start is None or run.start.kind == "relative":
        return NO_CLOCK
    if timezone:
        return f"one of the two began at a local time, and {UNCLEAR_HOUR} (record in UTC)"
    return "one clock is UTC and the other has no zone (set `timezone`)"
