"""A run second by second: throughput, latency, disk and CPU on one time axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchbook.figures.chart import GREY, Axis, Chart, Layer, Look, Mark, Panel, numbers
from benchbook.figures.headings import Words
from benchbook.figures.layout.thinning import THINNED, thin
from benchbook.figures.palette import ALARM, PARTS
from benchbook.figures.phrases import number, sentences
from benchbook.figures.subset import StudySubset
from benchbook.metrics.analysis import Analysis
from benchbook.metrics.counters.stalls import Mover, moving_with_stalls
from benchbook.metrics.run_samples import resource_samples
from benchbook.runs.facts import RunFacts, rows_of

Columns = dict[str, NDArray[Any]]

_MOST_HOSTS = 3
_DRAWN = ("write_kib_s", "read_kib_s", "cpu_user_pct", "cpu_system_pct", "cpu_iowait_pct")
_STALL = Look(colour=ALARM, marker="triangle-up", size=8)
_RESOURCES = {
    "Disk (MiB/s)": {"written": PARTS[3], "read": "#44aa99"},
    "CPU (%)": {"user + system": PARTS[0], "I/O wait": "#c2a83e"},
}


def run_timelines(
    analysis: Analysis, run_ids: Sequence[int], most_points: int = 600
) -> dict[int, Chart]:
    """By run. One without a series of two or more samples is left out."""
    subset = StudySubset(analysis)
    intervals = _by_run(analysis.interval_samples(run_ids))
    samples = resource_samples(analysis, run_ids, _DRAWN)
    resources = _by_run(
        pd.DataFrame(
            {
                "run_id": samples.run_id,
                "t_s": samples.t_s,
                "host": samples.host.fillna(""),
                "written": samples.write_kib_s / 1024,
                "read": samples.read_kib_s / 1024,
                "user + system": samples.cpu_user_pct + samples.cpu_system_pct,
                "I/O wait": samples.cpu_iowait_pct,
            }
        )
    )
    stalled = analysis.table("stalls")[["run_id", "stall_start_s", "stall_s"]]
    stalled = stalled[stalled.run_id.isin(run_ids)].astype({"run_id": "int64"})
    stalls = _by_run(stalled)
    movers = moving_with_stalls(analysis, analysis.counters, stalled) if stalls else {}
    charts = {}
    for run in rows_of(analysis.runs.facts.loc[list(run_ids)]).values():
        colour = subset.look(run.config_id).colour if run.is_used else GREY
        layers = _of_sysbench(run, intervals.get(run.run_id), colour, most_points)
        layers |= _of_collectors(resources.get(run.run_id), most_points)
        if any(len(line.x) > 1 for lines in layers.values() for line in lines):
            counters = [(each, _of_mover(each, most_points)) for each in movers.get(run.run_id, ())]
            burst_end_s = analysis.bursts.frame.burst_end_s.get(run.run_id, np.nan)
            charts[run.run_id] = _chart(run, layers, stalls.get(run.run_id), counters, burst_end_s)
    return charts


def _by_run(frame: pd.DataFrame) -> dict[int, Columns]:
    columns = {
        str(name): column.to_numpy() if name == "host" else column.to_numpy(float, na_value=np.nan)
        for name, column in frame.items()
    }
    positions: Any = frame.groupby("run_id").indices
    return {
        int(run_id): {name: values[rows] for name, values in columns.items()}
        for run_id, rows in positions.items()
    }


def _line(t_s: NDArray[Any], values: NDArray[Any], colour: str, most: int, name: str = "") -> Layer:
    kept = thin(values, most)
    known = np.pad(~np.isnan(values[kept]), 1)
    # A line cannot show a point between two gaps, such as the latency between two stalls.
    has_lone = (known[1:-1] & ~known[:-2] & ~known[2:]).any()
    look = Look(colour=colour, size=4 if len(kept) < 20 else 3 * has_lone, width=1.1)
    return Layer(kind="line", x=numbers(t_s[kept]), y=numbers(values[kept]), name=name, look=look)


def _of_sysbench(
    run: RunFacts, rows: Columns | None, colour: str, most: int
) -> dict[str, list[Layer]]:
    rank = "Percentile" if pd.isna(run.percentile) else f"p{number(run.percentile)}"
    titles = {
        "tps": Words(pd.Series([run.rate_unit])).heading("tps"),
        "latency_percentile_ms": f"{rank} latency (ms)",
    }
    return {
        title: [_line(rows["t_s"], rows[column], colour, most)]
        for column, title in titles.items()
        if rows and not np.isnan(rows[column]).all()
    }


def _of_collectors(rows: Columns | None, most: int) -> dict[str, list[Layer]]:
    if rows is None:
        return {}
    panels: dict[str, list[Layer]] = {}
    hosts = list(dict.fromkeys(rows["host"]))
    for title, series in _RESOURCES.items():
        for host in hosts[:_MOST_HOSTS]:
            for name, colour in series.items():
                # Disk and CPU may come from two collectors, whose rows alternate.
                known = (rows["host"] == host) & ~np.isnan(rows[name])
                if known.any():
                    line = _line(rows["t_s"][known], rows[name][known], colour, most, name)
                    own = f"{title}, {host}" if host and len(hosts) > 1 else title
                    panels.setdefault(own, []).append(line)
    return panels


def _of_mover(mover: Mover, most: int) -> Layer:
    return _line(mover.t_s, mover.values, PARTS[0], most)


def _chart(
    run: RunFacts,
    layers: dict[str, list[Layer]],
    stalls: Columns | None,
    counters: list[tuple[Mover, Layer]],
    burst_end_s: float,
) -> Chart:
    last = max(each.x[-1] or 0 for lines in layers.values() for each in lines)
    end = max(last, 0 if pd.isna(run.duration_s) else run.duration_s) or 1
    marks = []
    if run.window_start_s > 0:
        marks.append(Mark(start=0, end=min(end, run.window_start_s), name="warm-up, left out"))
    if not pd.isna(run.until_s) and run.window_end_s < end:
        marks.append(Mark(start=run.window_end_s, end=end, name="after the window"))
    is_shaded = bool(marks)
    if burst_end_s > 0:
        marks.append(Mark(start=burst_end_s, name="burst ends", colour=ALARM))
    x = Axis(title="Time since the load began (s)", limits=(0, end))
    panels = [
        Panel(x=x, y=Axis(title=title), layers=lines, marks=marks)
        for title, lines in layers.items()
    ]
    for mover, line in counters:
        y = Axis(title="Per second" if mover.is_rate else "Level")
        panels.append(Panel(x=x, y=y, layers=[line], title=mover.counter, marks=marks))
    if stalls:
        lengths = stalls["stall_s"]
        panels[0].layers.append(
            Layer(
                kind="dots",
                x=numbers(stalls["stall_start_s"] + lengths / 2),
                y=[0.0] * len(lengths),
                name="stall",
                look=_STALL,
                hovers=[
                    f"Stalled for {number(length)} s from {number(start)} s"
                    for start, length in zip(stalls["stall_start_s"], lengths, strict=True)
                ],
            )
        )
    return Chart(
        name=f"run-{run.run_id}",
        title="Timeline",
        note=sentences(
            is_shaded and "Only the unshaded part counts.",
            stalls and "Triangles mark stalls: stretches under a tenth of the median throughput.",
            counters
            and "The server's counters that stand out in them come last: evidence, not proof.",
            THINNED,
        ),
        panels=panels,
        panel_height=130 if len(panels) > 2 else 180,
    )
