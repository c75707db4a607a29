"""What the study holds: its files, its runs and their collectors."""

import pandas as pd

from benchbook import store
from benchbook.findings import Code, Finding
from benchbook.metrics.estimates import RunValues
from benchbook.metrics.presentation import Answer
from benchbook.runs.labels import natural_key
from benchbook.samples.exports import EXPORT
from benchbook.samples.observations import Observations
from benchbook.samples.resources import Resources
from benchbook.sheets.discovery import SPREADSHEET
from benchbook.stats.intervals import Spread

_TROUBLE = {"failed": Code.FILE_FAILED, "partly read": Code.FILE_PARTLY_READ}


def files(observed: Observations) -> Answer:
    with store.connect(observed.store_path) as con:
        frame = con.execute("""
            SELECT * REPLACE (nullif(concat_ws(' ', reason, notes), '') AS reason) FROM files
        """).df()
    frame = frame.astype({"kind": "str", "reason": "str"}).set_index("path", drop=False)
    frame = frame.loc[sorted(frame.index, key=natural_key)]
    tables = observed.inputs.results.values()
    unused = frame.kind.isna() & frame.ignored_by.isna() & (frame.status != "failed")
    unused &= frame.path.str.contains(SPREADSHEET) & ~frame.reason.str.startswith("not raw")
    frame.loc[unused, "reason"] = "not used; if it holds results, name it under `measurements`"
    for path in frame.index.intersection([each.entry.file for each in tables]):
        notes = "; ".join(note for each in tables if each.entry.file == path for note in each.notes)
        frame.loc[path, ["kind", "status", "reason"]] = ["measurements", "read", notes or None]
    troubled = frame[frame.status.isin(list(_TROUBLE))]
    findings = [
        Finding(_TROUBLE[status], path, reason[:1].upper() + reason[1:])
        for path, status, reason in zip(
            troubled.path, troubled.status, troubled.reason, strict=True
        )
    ]
    findings += [
        Finding(Code.RULE_UNUSED, "study.yml", f"No file matches {pattern!r} under `ignore`.")
        for pattern in observed.manifest.ignore
        if pattern not in set(frame.ignored_by)
    ]
    return Answer(frame, findings)


def runs(observed: Observations, measured: RunValues, resources: Resources) -> Answer:
    facts = observed.runs.facts
    _, error, freedom = measured
    half = Spread(error.tps.to_numpy(), freedom.tps.to_numpy()).half_width()
    table = facts.join(resources.totals[["io_source", "collector_coverage"]])
    leads = observed.alignment.placements.groupby(["run_id", "collector"]).lead_s.max()
    sources = pd.MultiIndex.from_arrays([table.index, table.io_source])
    table = table.assign(
        run_id=facts.index,
        log_line=facts.line,
        workload=facts.script.fillna(facts.workload),
        collector_lead_s=leads.reindex(sources).to_numpy(),
        tps_low=(facts.tps - half).clip(lower=0),
        tps_high=facts.tps + half,
        tps_interval=pd.Series("within run", facts.index).where(error.tps.notna()),
        tps_unit=facts.rate_unit,
    )
    return Answer(table)


def collectors(observed: Observations, resources: Resources) -> Answer:
    placed = observed.alignment.placements
    counted = observed.alignment.counter_placements
    exported = placed.collector == EXPORT
    coverage = resources.sources[["run_id", "collector", "host", "coverage"]]
    table = pd.concat(
        [
            placed[~exported].merge(coverage, how="left"),
            counted[counted.collector != EXPORT],
            placed[exported].drop_duplicates("run_id").drop(columns="host").merge(coverage),
        ]
    )
    table = table.rename(
        columns={
            name: f"collector_{name}" for name in ("interval_s", "lead_s", "coverage", "drift_s")
        }
        | {"correlation": "lead_correlation"}
    )
    table = table.sort_values(["run_id", "collector", "host"])
    table["host"] = table.host.mask(table.host == "")
    table = table.join(observed.runs.facts.threads, on="run_id")
    return Answer(table.set_index("run_id", drop=False).rename_axis(None))
