"""The stretches of time to pull: those of a study's runs, or a given one."""

import math
import time
from datetime import UTC, datetime
from typing import NamedTuple

from benchbook.errors import BenchbookError, listed
from benchbook.runs.clock import parse_start
from benchbook.samples.observations import Observations

# Two of PMM's slowest scrapes, so that every counter has a sample on either side of a run.
MARGIN_S = 120
_GIVE_RANGE = "give --start and --end, as in 2026-03-14T17:00:00Z"


class Span(NamedTuple):
    start_s: int
    end_s: int

    def __str__(self) -> str:
        start, end = (datetime.fromtimestamp(each, UTC) for each in self)
        return f"{start:%Y-%m-%d %H:%M:%S} to {end:%Y-%m-%d %H:%M:%S} UTC"


def given_span(start: str, end: str | None, timezone: str | None) -> Span:
    """Without an end, until now."""
    start_s = _seconds(start, "--start", timezone)
    end_s = min(_seconds(end, "--end", timezone) if end else math.inf, time.time())
    if end_s <= start_s:
        raise BenchbookError("--start lies after --end, or in the future", "Check their zones.")
    return Span(math.floor(start_s), math.ceil(end_s))


def spans_of_runs(observed: Observations) -> tuple[list[Span], list[str]]:
    """The spans, and a warning about the runs that they cannot be known to cover."""
    facts, starts = observed.runs.facts, observed.alignment.starts
    spans: list[Span] = []
    unplaced = []
    live = facts[(facts.status != "failed") & (facts.origin != "table")]
    for run_id, caption, duration_s in zip(live.index, live.caption, live.duration_s, strict=True):
        start = starts.get(run_id)
        start_s = start.on_clock("utc", observed.manifest.timezone) if start else None
        if start_s is None or math.isnan(duration_s):
            unplaced.append(caption)
        else:
            spans.append(Span(int(start_s - MARGIN_S), int(start_s + duration_s + MARGIN_S)))
    if live.empty:
        raise BenchbookError("the study has no runs", f"For a range of your own, {_GIVE_RANGE}.")
    if not unplaced:
        return _joined(spans), []
    cause = f"{len(unplaced)} of {len(live)} runs have no usable clock ({listed(unplaced, 2)})"
    if observed.manifest.timezone is None and any(each.kind == "local" for each in starts.values()):
        remedy = "Their times have no zone: set `timezone` in study.yml"
    else:
        remedy = "Give them a `start` label in study.yml, or no series can be cut to them"
    if not spans:
        raise BenchbookError(cause, f"{remedy}. For a range of your own, {_GIVE_RANGE}.")
    return _joined(spans), [f"{cause}. {remedy}."]


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start_s <= joined[-1].end_s + MARGIN_S:
            joined[-1] = Span(joined[-1].start_s, max(joined[-1].end_s, span.end_s))
        else:
            joined.append(span)
    return joined


def _seconds(text: str, option: str, timezone: str | None) -> float:
    try:
        seconds = parse_start(text, option).on_clock("utc", timezone)
    except BenchbookError:
        seconds = None
    if seconds is None or seconds < 0:
        raise BenchbookError(
            f"{option} {text!r} is not a time with a zone",
            "Write it like 2026-03-14T17:00:00Z or 2026-03-14T18:00+01:00, or in epoch seconds.",
        )
    return seconds
