"""Applies the `runs` rules of study.yml to the sysbench logs, and `where` to all runs."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

import pandas as pd

from benchbook import patterns
from benchbook.config.model import Manifest, Rule
from benchbook.errors import BenchbookError, suggest
from benchbook.findings import Code, Finding
from benchbook.runs import labels
from benchbook.runs.naming.inference import Log, read_paths
from benchbook.runs.record import Record

Execution = dict[str, Any]
# A pattern may name these to match them, but they are facts of the log and no labels.
_FROM_THE_LOG = ("threads", "rate")


def select_runs(executions: pd.DataFrame, manifest: Manifest) -> tuple[list[Record], list[Finding]]:
    """The runs that the study keeps, from executions in file order."""
    rows: list[Execution] = executions.to_dict("records")  # type: ignore[assignment]
    if not manifest.runs:
        return _named_from_paths(rows, manifest), []
    records: list[Record] = []
    findings = []
    used = set()
    for path, group in groupby(rows, key=lambda row: row["path"]):
        of_file = list(group)
        for rule in manifest.runs:
            if (fields := patterns.match(rule.match, path)) is not None:
                used.add(rule.match)
                kept, reason = _kept(of_file, rule)
                records += _labelled(kept, rule, fields, manifest)
                findings += [Finding(Code.RUN_EXCLUDED, path, reason)] if reason else []
                break
        else:
            findings.append(Finding(Code.LOG_LEFT_OUT, path, "It matches no rule under `runs`."))
    if rows and not used:
        raise BenchbookError(
            "no sysbench log matches a rule under `runs`",
            f"A pattern must match a whole path, such as {rows[0]['path']}; only ** crosses a /.",
            path="study.yml",
        )
    findings += [
        Finding(Code.RULE_UNUSED, "study.yml", f"No log is left for the rule {rule.match!r}.")
        for rule in manifest.runs
        if rule.match not in used
    ]
    return records, findings


def kept_by_where(runs: pd.DataFrame, where: Mapping[str, list[str | None]]) -> pd.Index:
    """The runs that have one of the values of each label. None stands for a run without it."""
    kept = pd.Series(True, runs.index)
    for name, wanted in where.items():
        if name not in runs:
            cause = f"`where` names {name!r}, which is no label"
            raise BenchbookError(cause, suggest(name, runs), path="study.yml")
        known = {labels.spell(value): value for value in labels.ordered_values(runs[name])}
        texts = [text for text in wanted if text is not None]
        if unknown := [text for text in texts if text not in known]:
            cause = f"`where` asks for {name}={unknown[0]}, which no run has"
            raise BenchbookError(cause, suggest(unknown[0], known), path="study.yml")
        is_absent = runs[name].isna() & (None in wanted)
        kept &= runs[name].isin([known[text] for text in texts]) | is_absent
    if where and not kept.any():
        raise BenchbookError(
            "no run has all that `where` asks for", "Ask for less.", path="study.yml"
        )
    return runs.index[kept]


def log_of(execution: Mapping[Any, Any]) -> Log:
    path, threads, rate = (execution[name] for name in ("path", *_FROM_THE_LOG))
    return Log(path, None if pd.isna(threads) else int(threads), None if pd.isna(rate) else rate)


def _named_from_paths(rows: list[Execution], manifest: Manifest) -> list[Record]:
    readings = read_paths(map(log_of, rows))
    rule = Rule(match="**")
    records = []
    for row in rows:
        reading, segments = readings[row["path"]], row["path"].split("/")
        record = _record(row, manifest.labels | reading.texts, rule, manifest)
        record.stamp, record.counter = reading.stamp, reading.counter
        record.origins = {
            name: f"names such as {segments[piece.segment] if piece.end else row['path']}"
            for name, piece in reading.labels.items()
            if piece and (piece.end or name in ("file", "extension"))
        }
        records.append(record)
    return records


def _kept(executions: list[Execution], rule: Rule) -> tuple[list[Execution], str]:
    """The executions of one file that the rule keeps, and why any are left out."""
    if rule.exclude:
        return [], f"Excluded: {rule.exclude}"
    runs = [each for each in executions if each["status"] != "failed"]
    if rule.take is None or not runs:
        return executions, ""
    position = {"first": 1, "last": len(runs)}.get(str(rule.take)) or int(rule.take)
    if position > len(runs):
        raise BenchbookError(
            f"the rule {rule.match!r} takes run {position}, but the file holds {len(runs)}",
            "Lower `take`, or give this file a rule of its own.",
            path=runs[0]["path"],
        )
    reason = f"Of its {len(runs)} runs, `take` keeps number {position}." if len(runs) > 1 else ""
    return [runs[position - 1]], reason


def _labelled(
    executions: list[Execution], rule: Rule, fields: dict[str, str], manifest: Manifest
) -> list[Record]:
    runs = sum(each["status"] != "failed" for each in executions)
    listed = len(next(iter(rule.each.values()), []))
    if rule.each and runs and runs != listed:
        raise BenchbookError(
            f"`each` of the rule {rule.match!r} lists {listed} values, but the file holds "
            f"{runs} runs",
            "List one value per run, failed attempts aside, or give this file a rule of its own.",
            path=executions[0]["path"],
        )
    filled = {name: value and patterns.fill(value, fields) for name, value in rule.labels.items()}
    records = []
    position = 0
    for execution in executions:
        # A failed attempt takes the labels of the run that follows it.
        each = {name: values[min(position, listed - 1)] for name, values in rule.each.items()}
        record = _record(execution, manifest.labels | fields | filled | each, rule, manifest)
        record.collector_patterns = [patterns.fill(each, fields) for each in rule.collectors]
        records.append(record)
        position += execution["status"] != "failed"
    return records


def _record(
    execution: Execution, given: labels.RawLabels, rule: Rule, manifest: Manifest
) -> Record:
    warmup = manifest.warmup if rule.warmup is None else rule.warmup
    facts = execution | {
        "origin": "log",
        "warmup_s": None if warmup == "auto" else warmup,
        "until_s": rule.until or manifest.until,
        "collector_interval_s": rule.collector_interval or manifest.collector_interval,
    }
    for name in _FROM_THE_LOG:
        if text := given.get(name):
            facts[name] = _stated_twice(name, text, execution)
    return Record(facts, {name: given[name] for name in given if name not in _FROM_THE_LOG})


def _stated_twice(name: str, text: str, execution: Execution) -> float:
    logged = execution[name]
    if labels.is_number(text) and float(text) > 0 and (pd.isna(logged) or logged == float(text)):
        return float(text)
    if name == "rate" and text == "0" and pd.isna(logged):
        return float("nan")
    raise BenchbookError(
        f"study.yml gives it {name} {text}, but the log says "
        f"{'nothing' if pd.isna(logged) else labels.spell(logged)}",
        f"`{name}` is a column that comes from the log: match it with *, or rename the label.",
        path=execution["path"],
    )
