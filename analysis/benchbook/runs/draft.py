"""A first study.yml for a folder: its labels as patterns to edit, and hints on what to add."""

import math
import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import pandas as pd
import yaml

from benchbook import patterns
from benchbook.config.model import Measurements
from benchbook.errors import listed
from benchbook.runs.labels import PER_RUN, natural_key, ordered_values, spell
from benchbook.runs.naming.counters import Piece, unplaced
from benchbook.runs.naming.inference import Log, Reading, read_paths
from benchbook.runs.repeats import BY_DATE, DATE
from benchbook.runs.resolve import Runs
from benchbook.runs.selection import log_of

_WILDCARDS = re.compile(r"[*?{}]")
_VALUES_SHOWN = 8


class Found(NamedTuple):
    """What the study made of its logs with no rules."""

    dates: Mapping[str, str] = {}
    """By path, the label that keeps apart dated runs which disagree."""
    pooled: Mapping[str, int] = {}
    """By path, the number of runs in a file in which some count as repeats."""
    conditions: Sequence[str] = ()
    has_repeats: bool = False


class _Rule(NamedTuple):
    match: str
    labels: tuple[tuple[str, str], ...]


class _Reach(IntEnum):
    """How much a path's rule leaves open, most first."""

    FIELDS = 0
    ONE_WORD_FIELDS = 1
    INCIDENTALS = 2
    NOTHING = 3


def draft_of(title: str, executions: pd.DataFrame, runs: Runs) -> str:
    """The text of a study.yml that gives these runs, which were resolved without one."""
    logs = runs.facts[runs.facts.origin == "log"]
    is_parted = DATE in runs.labels and runs.origins[DATE].startswith(BY_DATE.origin)
    dates = runs.labels[DATE].dropna().map(spell) if is_parted else pd.Series()
    done = logs[logs.status != "failed"]
    repeated = done.path[done.duplicated(["path", "config_id"])]
    found = Found(
        dict(zip(logs.path[dates.index], dates, strict=True)),
        {path: int((done.path == path).sum()) for path in repeated.unique()},
        runs.conditions,
        "repeat" in runs.labels,
    )
    return draft_manifest(title, [*map(log_of, executions.to_dict("records"))], found)


def label_table(runs: Runs) -> pd.DataFrame:
    """A row per label: its role, its values and where it came from."""
    rows = [
        (
            name,
            "repeat" if name in PER_RUN else "condition" if name in runs.conditions else "choice",
            listed(map(spell, ordered_values(runs.labels[name]))),
            origin,
        )
        for name, origin in runs.origins.items()
    ]
    return pd.DataFrame(rows, columns=["label", "role", "values", "from"])


def draft_manifest(title: str, logs: Sequence[Log], found: Found) -> str:
    """Rules that give these logs the labels that their names give them."""
    readings = read_paths(logs)
    for path, date in found.dates.items():
        readings[path].labels[DATE] = unplaced(date)
    for reading in readings.values():
        if reading.counter and found.has_repeats:
            reading.labels["repeat"] = reading.labels.pop(reading.counter)
    values = _label_values(readings)
    lines = [
        "# Drafted from the names of the logs. `benchbook table runs .` shows what it gives.",
        f"title: {_yaml(title)}",
        "",
        *_runs_section(readings, values, found.pooled),
        "# Seconds to leave out at the start of each run. By default each run's own is found.",
        "# warmup: 60",
        "",
        *_question_hints(values, found.conditions),
        "# For costs, say what the runs ran on; or give `hourly_cost` in place of `instance`.",
        f"# labels: {{{'' if 'instance' in values else 'instance: m5.2xlarge, '}"
        "volume: gp3, volume_gb: 500}",
    ]
    return "\n".join(lines) + "\n"


def draft_for_tables(title: str, entries: Sequence[Measurements]) -> str:
    """The text of a study.yml for a folder of result tables."""
    lines = [
        "# Drafted from the tables' headings. `benchbook table runs .` shows what it gives.",
        f"title: {_yaml(title)}",
        "",
        "measurements:",
    ]
    for entry in entries:
        lines.append(f"  - file: {_yaml(entry.file)}")
        if entry.values:
            lines.append("    # A guess: check that these are results, and which way is better.")
            lines.append(f"    values: {_yaml(entry.values)}")
        if entry.labels:
            lines.append(f"    labels: {_yaml(entry.labels)}")
    return "\n".join(lines) + "\n"


def _yaml(value: object) -> str:
    """One line of YAML, quoted as needed."""
    text: str = yaml.dump(
        [value],
        Dumper=_OneLine,
        default_flow_style=True,
        allow_unicode=True,
        width=math.inf,
        sort_keys=False,
    )
    return text.strip()[1:-1]


class _OneLine(yaml.SafeDumper):
    def choose_scalar_style(self) -> str:
        style: str = super().choose_scalar_style()
        return style and '"'


def _label_values(readings: Mapping[str, Reading]) -> dict[str, list[str]]:
    values: dict[str, set[str]] = {}
    for reading in readings.values():
        for name, piece in reading.labels.items():
            values.setdefault(name, set()).update([piece.text] if piece else [])
    return {name: sorted(sorted(texts), key=natural_key) for name, texts in values.items()}


def _runs_section(
    readings: Mapping[str, Reading], values: Mapping[str, list[str]], pooled: Mapping[str, int]
) -> list[str]:
    lines = ["# The first rule that matches a log's path gives its labels. Rename them freely."]
    for name, texts in values.items():
        shown = (text if text.isprintable() else _yaml(text) for text in texts)
        lines.append(f"#   {name}: {listed(shown, _VALUES_SHOWN)}")
    lines.append("runs:")
    for rule, paths in _rules(readings).items():
        lines.append(f"  - match: {_yaml(rule.match)}")
        if rule.labels:
            lines.append(f"    labels: {_yaml(dict(rule.labels))}")
        if several := next((path for path in paths if path in pooled), None):
            lines += _several_runs_hint(several, pooled[several])
    return [*lines, ""]


def _rules(readings: Mapping[str, Reading]) -> dict[_Rule, list[str]]:
    """The rules in order, with their paths. A path that gets wrong labels gets a narrower rule."""
    reach = dict.fromkeys(readings, _Reach.FIELDS)
    while True:
        own = {path: _rule(path, reading, reach[path]) for path, reading in readings.items()}
        paths: dict[_Rule, list[str]] = {
            rule: [] for rule in sorted(set(own.values()), key=_precedence)
        }
        exact = {rule.match: rule for rule in paths if not _WILDCARDS.search(rule.match)}
        open_ended = [rule for rule in paths if rule.match not in exact]
        narrowed = False
        for path, reading in readings.items():
            rule, labels = _first_match([exact[path]] if path in exact else open_ended, path)
            paths[rule].append(path)
            if labels != reading.texts and reach[path] != _Reach.NOTHING:
                reach[path] = _Reach(reach[path] + 1)
                narrowed = True
        if not narrowed:
            return {rule: matched for rule, matched in paths.items() if matched}


def _first_match(rules: list[_Rule], path: str) -> tuple[_Rule, dict[str, str]]:
    """There is one: a path's own rule matches it."""
    matches = ((rule, patterns.match(rule.match, path)) for rule in rules)
    return next(
        (rule, fields | dict(rule.labels)) for rule, fields in matches if fields is not None
    )


def _precedence(rule: _Rule) -> tuple[bool, int, int, _Rule]:
    """The narrowest first."""
    fixed, open_parts = re.subn(r"\{[^}]*\}|\*", "", rule.match)
    return bool(open_parts), -len(fixed.replace("?", "")), -open_parts, rule


def _rule(path: str, reading: Reading, reach: _Reach) -> _Rule:
    segments = path.split("/")

    def stands(piece: Piece) -> bool:
        return segments[piece.segment][piece.start : piece.end] == piece.text

    incidental = filter(stands, reading.incidental if reach < _Reach.NOTHING else [])
    holes = {(piece.segment, piece.start): (piece.end, "*") for piece in incidental}
    spelled = []
    for name, piece in reading.labels.items():
        if not piece:
            continue
        if stands(piece) and reach <= (
            _Reach.ONE_WORD_FIELDS if piece.text.isalnum() else _Reach.FIELDS
        ):
            kind = ":int" if re.fullmatch("[0-9]+", piece.text) else ""
            holes[piece.segment, piece.start] = piece.end, f"{{{name}{kind}}}"
        else:
            spelled.append((name, piece.text))
    texts = [_WILDCARDS.sub("?", segment) for segment in segments]
    limits = [len(segment) for segment in segments]
    for (depth, start), (end, field) in sorted(holes.items(), reverse=True):
        if end <= limits[depth]:
            texts[depth] = texts[depth][:start] + field + texts[depth][end:]
            limits[depth] = start
    return _Rule(re.sub(r"\*(?:[-_.]?\*)+", "*", "/".join(texts)), tuple(spelled))


def _several_runs_hint(path: str, runs: int) -> list[str]:
    return [
        f"    # Some of the {runs} runs in {_yaml(path)} count as repeats.",
        "    # If they differ, label them in order, or keep one:",
        f"    # each: {{step: {_yaml(list(range(1, runs + 1)))}}}",
        "    # take: last",
    ]


def _question_hints(values: Mapping[str, list[str]], conditions: Sequence[str]) -> list[str]:
    lines = [
        "# The labels that put the question, such as the test. Nothing is ranked across them.",
        f"# conditions: {_yaml(list(conditions))}",
        "",
    ]
    sides = {
        name: texts
        for name, texts in values.items()
        if name != "repeat" and name not in conditions and len(texts) > 1
    }
    if not sides:
        return lines
    by = min(sides, key=lambda name: (sides[name][0][0].isdigit(), len(sides[name])))
    return [
        *lines,
        "# Judges each configuration against the one that has this value and is otherwise equal.",
        f"# compare: {_yaml({'by': by, 'baseline': sides[by][0]})}",
        "",
    ]
