"""The page that lists the runs and shows any one of them, from shards that it loads as needed."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from benchbook.figures.blocks import Table
from benchbook.figures.charts.run_timeline import run_timelines
from benchbook.figures.headings import Words
from benchbook.figures.phrases import number
from benchbook.figures.rendering import interactive
from benchbook.findings import Finding
from benchbook.metrics.analysis import Analysis
from benchbook.publish.site.outputs import table_of
from benchbook.publish.site.pages import Page, Site, keep_data, render
from benchbook.redaction import redact
from benchbook.runs.labels import spell
from benchbook.text_formats import plain_rows

_RUNS_AT_ONCE = 250
_MOST_LISTED = 30
_LISTED_COLUMNS = (
    "threads", "rate", "status", "steady", "tps", "latency_avg_ms", "window_start_s",
    "window_end_s", "path",
)  # fmt: skip

Row = dict[str, Any]


def runs_page(analysis: Analysis, site: Site) -> Page | None:
    frame = analysis.table("runs")
    if frame.empty:
        return None
    facts = analysis.runs.facts
    index = [
        {"key": key, "caption": caption}
        for key, caption in zip(
            keep_data(site, _details(analysis, site)), facts.caption, strict=True
        )
    ]
    [index_key] = keep_data(site, [dict(zip(facts.index.tolist(), index, strict=True))])
    table = Table(
        "runs",
        "All runs",
        frame,
        labels=list(analysis.runs.labels.columns),
        columns=_LISTED_COLUMNS,
        runs=[str(run_id) for run_id in frame.run_id],
        words=Words(frame.tps_unit),
    )
    return Page("run", "Runs", render("runs.html", table=table_of(site, table), index=index_key))


def _details(analysis: Analysis, site: Site) -> Iterator[dict[str, Any]]:
    facts = analysis.runs.facts
    rows = {row["run_id"]: row for row in _rows(analysis.table("runs"))}
    logs = dict(zip(rows, _rows(facts), strict=True))
    collectors = defaultdict(list)
    for collector in _rows(analysis.table("collectors")):
        collectors[collector["run_id"]].append(collector)
    findings: dict[int, list[Finding]] = defaultdict(list)
    for finding in analysis.findings:
        for run_id in finding.run_ids:
            findings[run_id].append(finding)
    repeats = defaultdict(list)
    for run_id, row in rows.items():
        repeats[logs[run_id]["config_id"]].append(row)
    words = {unit: Words(pd.Series([unit])) for unit in {row["tps_unit"] for row in rows.values()}}
    units = {row["metric"]: row["metric_unit"] for row in _rows(analysis.table("measurements"))}

    run_ids = list(rows)
    for start in range(0, len(run_ids), _RUNS_AT_ONCE):
        some = run_ids[start : start + _RUNS_AT_ONCE]
        timelines = run_timelines(analysis, some)
        for run_id in some:
            row, timeline = rows[run_id], timelines.get(run_id)
            html = render(
                "run.html",
                site=site,
                run=row,
                log=logs[run_id],
                labels=_labels(row, analysis),
                values=_values(analysis, run_id, units),
                timeline=timeline,
                findings=findings[run_id],
                collectors=collectors[run_id],
                repeats=repeats[logs[run_id]["config_id"]],
                most=_MOST_LISTED,
                words=words[row["tps_unit"]],
                number=lambda value: "" if value is None else number(value),
                redact=redact,
            )
            yield {"html": html, "timeline": timeline and interactive.as_json(timeline)}


def _rows(frame: pd.DataFrame) -> list[Row]:
    return [dict(zip(frame.columns, row, strict=True)) for row in plain_rows(frame)]


def _labels(row: Row, analysis: Analysis) -> dict[str, str]:
    names = [*analysis.runs.labels, "threads", "rate"]
    return {name: spell(row[name]) for name in names if row[name] is not None}


def _values(analysis: Analysis, run_id: int, units: dict[str, str | None]) -> dict[str, str]:
    """What a result table gives for the run."""
    return {
        f"{name}": f"{sign}{number(value)} {units.get(str(name)) or ''}".strip()
        for sign, frame in (("", analysis.runs.values), ("over ", analysis.runs.bounds))
        for name, value in frame.loc[run_id].to_dict().items()
        if not math.isnan(value)
    }
