"""Series over time, with their dips, events, gaps and episodes of lag."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchbook.figures.chart import GREY, INK, Axis, Chart, Layer, Look, Mark, Panel, numbers
from benchbook.figures.layout.thinning import THINNED, thin
from benchbook.figures.palette import ALARM, BLUE, GREEN, ORANGE, PINK, SKY
from benchbook.figures.phrases import number, sentences
from benchbook.figures.series_names import series_colour, series_name, series_run
from benchbook.figures.subset import StudySubset
from benchbook.metrics.timeline import Timeline
from benchbook.metrics.timeline.event_times import Span, span_on
from benchbook.metrics.timeline.replication import FLOW_CONTROL, IN_STEP
from benchbook.metrics.timeline.wording import COUNTED, WALL_CLOCKS, duration, moment
from benchbook.stats import Floats
from benchbook.stats.trace import Trace

MOST_PANELS = 6
MOST_VIEWS = 40
_MOST_POINTS = 1200
_MOST_MARKS = 60
_OF_EVENTS = (ORANGE, PINK, SKY)
_LEVEL = Look(colour=INK, size=0, width=1.6, dash="dash")
_DIP = Look(colour=ALARM, marker="triangle-up", size=8)


class Frame(NamedTuple):
    """The time that a panel shows, on its series' clock, and how the x axis counts it."""

    shown: Span
    origin_s: float
    unit_s: float
    axis: Axis

    def x(self, times: Any) -> list[float | None]:
        return numbers((np.asarray(times, dtype="float64") - self.origin_s) / self.unit_s)

    def mark(self, span: Span, name: str, colour: str = GREY) -> list[Mark]:
        start_s, end_s = max(span.start_s, self.shown.start_s), min(span.end_s, self.shown.end_s)
        if start_s >= end_s:
            return []
        start, end = ((at - self.origin_s) / self.unit_s for at in (start_s, end_s))
        return [Mark(start=start, end=end, name=name, colour=colour)]

    def shifted(self, by_s: float) -> "Frame":
        return self._replace(shown=self.shown.shifted(by_s), origin_s=self.origin_s + by_s)


def dips(subset: StudySubset) -> list[Chart]:
    timeline = subset.analysis.timeline
    gravest = timeline.dips.gravest.series_id
    panels = [_with_dips(subset, row) for row in _rows(timeline, gravest[:MOST_PANELS])]
    is_cut = len(gravest) > MOST_PANELS
    title = f"{MOST_PANELS} of {len(gravest):,} series with dips" if is_cut else "Series with dips"
    note = sentences(
        is_cut and "Those with regular dips come first, then those that lost most.",
        "A triangle marks a dip at its median level; other lows that were searched do not stand "
        "out from the series' own variation.",
        THINNED,
    )
    return [_chart("dips", title, note, panels)] if panels else []


def searched_series(subset: StudySubset) -> list[Chart]:
    """Without a sweep's runs, which are drawn on their own pages."""
    timeline = subset.analysis.timeline
    if timeline.dips.frame.empty:
        return []
    series = timeline.series
    is_sweep = len(series.logged) > 1 and not subset.analysis.manifest.dips.series
    searched = timeline.dips.frame.series_id
    return each_series(
        subset, [n for n in searched if not (is_sweep and series_run(series.rows[n]))]
    )


def each_series(subset: StudySubset, series_ids: Sequence[int]) -> list[Chart]:
    """One view for each."""
    more = f"These are the first {MOST_VIEWS} of {len(series_ids):,} series."
    return [
        Chart(
            name="series",
            title="Series over time",
            note=sentences(len(series_ids) > MOST_VIEWS and more, THINNED),
            panels=[_with_dips(subset, row).model_copy(update={"title": ""})],
            panel_height=260,
            selector={"series": series_name(subset, row)},
        )
        for row in _rows(subset.analysis.timeline, series_ids[:MOST_VIEWS])
    ]


def events(timeline: Timeline) -> list[Chart]:
    """A view for each event: its throughput, latency and I/O from before it to after it."""
    table = timeline.events.frame
    rows: list[Any] = [row for row in table.itertuples() if row.placed][:MOST_VIEWS]
    uses = Counter(row.event for row in rows)
    note = f"Dashed lines are the means before, during and after the event. {THINNED}"
    return [
        _chart("events", "Around each event", note, panels).model_copy(
            update={"selector": {"event": row.event + f" #{row.Index + 1}" * (uses[row.event] > 1)}}
        )
        for row in rows
        if (panels := _around(timeline, row))
    ]


def replication(timeline: Timeline) -> list[Chart]:
    """A panel for each series, those with episodes first."""
    table = timeline.replication.frame
    if table.empty:
        return []
    ranked = table.sort_values("replica_status", key=lambda each: each == IN_STEP, kind="stable")
    panels = []
    for row in _rows(timeline, ranked.series_id.unique()[:MOST_PANELS]):
        own = table[(table.series_id == row.Index) & (table.measure != FLOW_CONTROL)]
        panels.append(_with_episodes(timeline, row, own[own.replica_status != IN_STEP]))
    note = f"A break in the line is missing data, not zero. {THINNED}"
    return [_chart("replication", "Replication", note, panels)]


def _rows(timeline: Timeline, series_ids: Iterable[int]) -> list[Any]:
    return [timeline.series.rows[each] for each in timeline.series.traces(series_ids)]


def _chart(name: str, title: str, note: str, panels: list[Panel]) -> Chart:
    height = 150 if len(panels) > 2 else 220
    return Chart(name=name, title=title, note=note, panels=panels, panel_height=height)


def _frame(timeline: Timeline, row: Any, shown: Span | None = None) -> Frame:
    shown = shown or Span(row.start_s, max(row.end_s, row.start_s + 1))
    origin_s, length_s = timeline.series.origin_s(row), shown.end_s - shown.start_s
    unit, unit_s = next(
        (unit, size)
        for unit, size, least in (("days", 86400, 5), ("h", 3600, 3), ("min", 60, 30), ("s", 1, 0))
        if length_s >= least * size and (size == 1 or row.clock != COUNTED)
    )
    since = f" since {moment(origin_s, row.clock)}" if row.clock in WALL_CLOCKS else ""
    title = "Report" if row.clock == COUNTED else f"Time{since} ({unit})"
    first, last = (round((at - origin_s) / unit_s, 6) for at in shown)
    return Frame(shown, origin_s, unit_s, Axis(title=title, limits=(first, last)))


def _panel(timeline: Timeline, row: Any, frame: Frame, colour: str = BLUE) -> tuple[Panel, float]:
    """The series with its events and gaps; and what its values were divided by."""
    trace = timeline.series.trace(row.Index).known()
    trace = trace.pick((trace.end_s >= frame.shown.start_s) & (trace.start_s <= frame.shown.end_s))
    unit, scale = _unit(row, trace)
    gaps = trace.gaps()
    times = np.insert(trace.end_s, gaps + 1, trace.end_s[gaps])
    values = np.insert(trace.value, gaps + 1, math.nan) / scale
    kept = thin(values, _MOST_POINTS)
    look = Look(colour=colour, size=4 * (len(kept) < 30), width=1.1)
    line = Layer(kind="line", x=frame.x(times[kept]), y=numbers(values[kept]), look=look)
    holes = [Span(trace.end_s[at], trace.end_s[at + 1] - trace.length_s[at + 1]) for at in gaps]
    if trace.size and frame.shown.end_s - trace.end_s[-1] > 3 * row.step_s:
        holes.append(Span(trace.end_s[-1], frame.shown.end_s))
    longest = sorted(holes, key=lambda hole: hole.start_s - hole.end_s)[:_MOST_MARKS]
    marks = [mark for hole in longest for mark in frame.mark(hole, "no data", INK)]
    all_placed = list(filter(None, timeline.events.frame.placed))[:_MOST_MARKS]
    is_few = len(all_placed) <= len(_OF_EVENTS)
    for n, placed in enumerate(all_placed):
        if span := span_on(timeline.series, placed.load, placed.span, row):
            name, colour = (placed.event.name, _OF_EVENTS[n]) if is_few else ("event", ORANGE)
            marks += frame.mark(span, name, colour)
    # The axis may be in MiB/s.
    title = row.series.replace("_kib_s", "")
    y = _y_axis(unit, values)
    return Panel(x=frame.axis, y=y, layers=[line], title=title, marks=marks), scale


def _y_axis(unit: str, values: Floats) -> Axis:
    """With limits, since panels with equal axes would share a scale."""
    low, high = (float(each(values, initial=0)) * 1.08 for each in (np.nanmin, np.nanmax))
    return Axis(title=unit, limits=(low, high if high > low else 1))


def _unit(row: Any, trace: Trace) -> tuple[str, float]:
    unit = "Value" if pd.isna(row.unit) else str(row.unit)
    if unit in ("KiB/s", "bytes/s", "bytes") and trace.size:
        prefixes = ["bytes", "KiB", "MiB", "GiB", "TiB"]
        base, slash, per = unit.partition("/")
        steps = int(math.log(max(1, np.abs(trace.value).max() / 10), 1024))
        steps = min(steps, len(prefixes) - 1 - prefixes.index(base))
        return f"{prefixes[prefixes.index(base) + steps]}{slash}{per}", 1024.0**steps
    return unit, 1.0


def _with(panel: Panel, layers: Sequence[Layer], marks: Sequence[Mark] = ()) -> Panel:
    return panel.model_copy(
        update={"layers": [*panel.layers, *layers], "marks": [*panel.marks, *marks]}
    )


def _level(frame: Frame, span: Span, value: float, name: str) -> Layer:
    return Layer(kind="line", x=frame.x(span), y=numbers([value] * 2), name=name, look=_LEVEL)


def _with_dips(subset: StudySubset, row: Any) -> Panel:
    timeline = subset.analysis.timeline
    frame = _frame(timeline, row)
    named = row._replace(series=series_name(subset, row))
    panel, scale = _panel(timeline, named, frame, series_colour(subset, row))
    table, times = timeline.dips.frame, timeline.dips.times
    for searched in table[table.series_id == row.Index].itertuples():
        panel = _with(panel, [], _unsearched(frame, searched.spans, row.step_s))
    if times.empty or (own := times[times.series_id == row.Index][:_MOST_POINTS]).empty:
        return panel
    dots = Layer(
        kind="dots",
        x=frame.x((own.start_s + own.end_s) / 2),
        y=numbers(own.dip_level / scale),
        name="dip",
        look=_DIP,
        runs=[run] * len(own) if (run := series_run(row)) else [],
        hovers=[
            f"{number(depth)}% down from {began}"
            + ("" if math.isnan(seconds) else f", for {duration(seconds)}")
            for depth, began, seconds in zip(own.depth_pct, own.began, own.duration_s, strict=True)
        ],
    )
    usual = table.usual_level[table.series_id == row.Index].dropna()
    return _with(panel, [*(_level(frame, frame.shown, v / scale, "median") for v in usual), dots])


def _unsearched(frame: Frame, spans: Any, step_s: float) -> list[Mark]:
    if not spans:
        return []
    edges = [frame.shown.start_s, *np.ravel(sorted(spans)), frame.shown.end_s]
    rest = [Span(*pair) for pair in zip(edges[::2], edges[1::2], strict=True)]
    wide = [span for span in rest if span.end_s - span.start_s > step_s][:_MOST_MARKS]
    return [mark for span in wide for mark in frame.mark(span, "not searched")]


def _around(timeline: Timeline, event: Any) -> list[Panel]:
    series, load, span = timeline.series, event.placed.load, event.placed.span
    phases = [phase for phase in event.phases.values() if phase.size]
    if not phases:
        return []
    shown = Span(min(p.start_s[0] for p in phases), max(p.end_s[-1] for p in phases))
    frame = _frame(timeline, load, shown)
    panel, scale = _panel(timeline, load, frame)
    means = [
        _level(frame, Span(part.start_s[0], part.end_s[-1]), phase.mean() / scale, "mean")
        for phase in phases
        for part in _unbroken(phase)
    ]
    back = Span(span.end_s, span.end_s + np.nan_to_num(event.recovery_s))
    panels = [_with(panel, means, frame.mark(back, "recovery", GREEN))]
    for row in _rows(timeline, event.companions[: MOST_PANELS - 1]):
        if own := span_on(series, load, span, row):
            panels.append(_panel(timeline, row, frame.shifted(own.start_s - span.start_s))[0])
    return panels


def _unbroken(trace: Trace) -> list[Trace]:
    edges = [0, *(trace.gaps()[:_MOST_MARKS] + 1), trace.size]
    return [trace.pick(slice(*pair)) for pair in pairwise(edges)]


def _with_episodes(timeline: Timeline, row: Any, episodes: pd.DataFrame) -> Panel:
    if episodes.empty:
        return _panel(timeline, row, _frame(timeline, row))[0]
    shown = Span(min(row.start_s, episodes.start_s.min()), max(row.end_s, episodes.end_s.max()))
    frame = _frame(timeline, row, shown)
    timed = episodes.dropna(subset="catch_up_start_s")[:_MOST_MARKS]
    marks = [
        mark
        for start_s, end_s in zip(timed.catch_up_start_s, timed.end_s, strict=True)
        for mark in frame.mark(Span(start_s, end_s), "catching up", GREEN)
    ]
    return _with(_panel(timeline, row, frame)[0], [], marks)
