"""A collector placed on a run's clock."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchbook.runs.clock import UNCLEAR_HOUR, Instant
from benchbook.samples.captures import Capture
from benchbook.samples.timing import FIT, Timing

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
    """A sample lies at `position * scale - shift` seconds into the run.

    Its position is its time stamp, or else its report number.
    """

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


def lead_by_clock(run: Run, start: Instant | None, timezone: str | None) -> float | None:
    """Seconds from that start to the run's, where the two clocks can be compared."""
    if run.start is None or start is None:
        return None
    began = run.start.on_clock(start.kind, timezone)
    return None if began is None else began - start.seconds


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
