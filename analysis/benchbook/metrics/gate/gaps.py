"""What no ratio shows: baselines that were not compared, and runs that crashed or met errors."""

import math
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from benchbook import patterns
from benchbook.errors import listed
from benchbook.findings import Code
from benchbook.metrics.analysis import Analysis
from benchbook.metrics.configurations import Configuration
from benchbook.metrics.pairing import Matching
from benchbook.metrics.presentation import figure
from benchbook.runs import labels
from benchbook.runs.resolve import WORK_LABEL

# The least rise in SQL errors that counts: per transaction, and relative to the baseline's.
_LEAST_ERROR_RISE = 0.001
_ERROR_RISE_WITH_REPEATS, _ERROR_RISE_WITHOUT = 0.2, 0.5
_DEVIATIONS = 4
_NEARLY_AS_LONG = 0.95
_LONG_ENOUGH = 0.8


class _Side(NamedTuple):
    config: Configuration
    runs: pd.DataFrame
    """All its runs, whether or not they enter the metrics."""

    @property
    def used(self) -> pd.DataFrame:
        return self.runs[self.runs.is_used]


def gaps(analysis: Analysis) -> list[str]:
    """A sentence for each reason, other than a regression, why the check cannot pass."""
    found = [text for each in analysis.pairs.matchings for text in _unmatched(analysis, each)]
    required = analysis.comparison.left_out.query("is_required")
    lacking = required.groupby("pair").metric.agg(", ".join)
    compared = set(analysis.comparison.frame.pair)
    is_short_of_runs = False
    for pair, matching, own, base in _pairs(analysis):
        name = own.config.caption
        if pair in lacking or pair not in compared:
            what = lacking.get(pair, "any metric")
            found.append(f"{name} was not compared in {what}: a side has no such value.")
        found += _unlike(analysis, matching, own, base)
        unsound = _broken(own, base) or _ended_early(own, base)
        found += filter(None, [unsound, _cut_short(base, own), _more_errors(own, base)])
        is_short_of_runs |= own.config.repeats < base.config.repeats
    unfinished = analysis.comparison.frame.query("value.isna() and verdict == 'inconclusive'")
    found += [
        f"{analysis.configurations.by_id[config_id].caption} has only a bound for {metric}."
        for config_id, metric in zip(unfinished.index, unfinished.metric, strict=True)
    ]
    # A file without a run has no labels, so `where` may have been meant to leave it out.
    narrowed = analysis.manifest.where or any(each.where for each in analysis.manifest.compare)
    if is_short_of_runs or not narrowed:
        found += [
            f"{results.place} has {listed(results.failures)}, in place of a result."
            for results in analysis.inputs.results.values()
            if results.failures
        ]
        found += _lost_logs(analysis)
    return list(dict.fromkeys(found))


def weaknesses(analysis: Analysis) -> list[str]:
    """A sentence for each pair whose sides were not measured equally well."""
    found = []
    for _, _, own, base in _pairs(analysis):
        ends_s = [side.used.window_end_s.max() for side in (own, base)]
        if min(ends_s) < max(ends_s) / 2:
            found.append(
                f"{own.config.caption} ran for {ends_s[0]:.0f} s and its baseline for "
                f"{ends_s[1]:.0f} s. Only what they share is compared."
            )
        if own.config.repeats < base.config.repeats:
            found.append(
                f"{own.config.caption} has {own.config.repeats} of the {base.config.repeats} "
                "repeats that its baseline has."
            )
    return found


def _pairs(analysis: Analysis) -> Iterator[tuple[int, Matching, _Side, _Side]]:
    runs, by_id = analysis.runs.facts.groupby("config_id"), analysis.configurations.by_id
    pairs = analysis.pairs.frame
    for pair, number, *ids in zip(
        pairs.index, pairs.comparison, pairs.config_id, pairs.baseline_id, strict=True
    ):
        own, base = (_Side(by_id[each], runs.get_group(each)) for each in ids)
        yield pair, analysis.pairs.matchings[number], own, base


def _unmatched(analysis: Analysis, matching: Matching) -> Iterator[str]:
    by, places = matching.name, analysis.configurations.coordinates
    if matching.is_baseline.all():
        yield f"Nothing was compared: {by}={matching.baseline} is the only side with a result."
        return
    if not matching.pairs:
        yield f"Nothing was compared: no other side was run like {by}={matching.baseline}."
    names = labels.captions(places.drop(columns=matching.by), "the only configuration")
    ambiguous = {each for found in matching.partners.values() if len(found) > 1 for each in found}
    for baseline, side in matching.missing_sides():
        if baseline in ambiguous:
            yield f"{names[baseline]} was not compared: `ignore` makes it one of several baselines."
        else:
            yield f"{by}={side} has no result at {names[baseline]}, where the baseline has one."


def _unlike(analysis: Analysis, matching: Matching, own: _Side, base: _Side) -> Iterator[str]:
    """A side that was asked an easier question proves nothing."""
    firsts = [side.config.run_ids[0] for side in (own, base)]
    asked = analysis.runs.labels.loc[firsts, analysis.runs.conditions]
    asked[WORK_LABEL] = [own.config.work, base.config.work]
    for name, values in asked.items():
        if values.nunique() > 1 and name not in (*matching.by, *matching.ignore):
            ours, theirs = map(labels.spell, values)
            yield (
                f"{own.config.caption} differs from its baseline in {name}: {ours} against "
                f"{theirs}. If that is meant, list `{name}` under `compare.ignore`."
            )


def _broken(own: _Side, base: _Side) -> str | None:
    """The repeats that survived do not speak for one that died."""
    runs, name = own.runs, own.config.caption
    never_ran = runs[runs.status == "failed"]
    if len(never_ran) and own.config.repeats < base.config.repeats:
        return f"{name} has a run that gave no result: {listed(never_ran.caption)}."
    return _cut_short(own._replace(runs=runs.drop(never_ran.index).assign(is_used=True)), base)


def _cut_short(side: _Side, other: _Side) -> str | None:
    """Logs that never have a summary, or are all shut down by force, end alike on both sides."""
    runs, others = side.used, other.used
    longest_s = max(runs.duration_s.max(), others.duration_s.max())
    is_unusual = (others.status == "complete").any() | (
        runs.duration_s < _NEARLY_AS_LONG * longest_s
    )
    is_forced = runs.forced_shutdown > 0
    died = runs[
        ((runs.status == "incomplete") & is_unusual)
        | (runs.fatal_message.notna() & ~is_forced)
        | (is_forced & (not (others.forced_shutdown > 0).any()))
    ]
    if died.empty:
        return None
    which = "Every run" if len(died) == len(runs) else f"{len(died)} of {len(runs)} runs"
    return (
        f"{which} of {side.config.caption} crashed or was cut short, after "
        f"{died.duration_s.min():.0f} of {longest_s:.0f} s: {listed(died.caption)}."
    )


def _ended_early(own: _Side, base: _Side) -> str | None:
    """The common window would hide whatever comes later. With --events, the faster ends first."""
    ours, theirs = (side.used[side.used.window_intervals > 0] for side in (own, base))
    own_s, base_s = ours.window_end_s.max(), theirs.window_end_s.max()
    own_events, base_events = ((each.tps * each.duration_s).max() for each in (ours, theirs))
    if not (own_s < _LONG_ENOUGH * base_s and own_events < _NEARLY_AS_LONG * base_events):
        return None
    return (
        f"{own.config.caption} ended after {own_s:.0f} s, and its baseline after {base_s:.0f} s. "
        f"If that is meant, set `until` to {own_s:.0f}."
    )


def _more_errors(own: _Side, base: _Side) -> str | None:
    """Only the baseline's scatter counts as noise, with that of counting rare events."""
    name = own.config.caption
    ours, theirs = own.used.errors_per_event, base.used.errors_per_event.dropna()
    events = min((side.used.tps * side.used.duration_s).sum() for side in (own, base))
    if len(theirs) and events > 0:
        has_repeats = len(theirs) > 1
        counting = math.sqrt((ours.mean() + theirs.mean()) / events)
        scatter = theirs.std() * math.sqrt(2 / len(theirs)) if has_repeats else 0
        relative = _ERROR_RISE_WITH_REPEATS if has_repeats else _ERROR_RISE_WITHOUT
        noise = _DEVIATIONS * max(counting, scatter)
        if ours.mean() - theirs.mean() > max(_LEAST_ERROR_RISE, relative * theirs.mean(), noise):
            rates = [
                figure((side.used.errors_per_event * side.used.tps).mean()) for side in (own, base)
            ]
            return (
                f"SQL errors rose at {name}: {rates[0]} a second against {rates[1]}, or "
                f"{figure(100 * ours.mean())} per 100 transactions against "
                f"{figure(100 * theirs.mean())}."
            )
    reconnects = own.used.reconnects.sum()
    if reconnects >= 1 and not base.used.reconnects.sum():
        return (
            f"The clients of {name} had to reconnect {reconnects:,.0f} times, the baseline's never."
        )
    return None


def _lost_logs(analysis: Analysis) -> Iterator[str]:
    """Files that are named like the logs, but gave no run."""
    facts, files = analysis.runs.facts, analysis.files.frame
    logs = set(facts.path[facts.origin == "log"])
    stems, names = {_stem(path) for path in logs}, {_shape(path) for path in logs}
    folders = {posixpath.dirname(path) for path in logs}
    unmatched = [
        each.about
        for each in analysis.runs.findings
        if each.code is Code.LOG_LEFT_OUT
        and _stem(each.about) in stems
        and posixpath.dirname(each.about) in folders
    ]
    if unmatched:
        yield f"Logs beside the compared ones match no rule under `runs`: {listed(unmatched)}."
    unread = files[files.kind.isna() & files.ignored_by.isna()]
    blank = [path for path in unread.path if _shape(path) in names and _is_wanted(path, analysis)]
    if blank:
        yield f"Files that are named like the logs are empty or hold no run: {listed(blank)}."


def _is_wanted(path: str, analysis: Analysis) -> bool:
    """Whether the rules would have made a run of it."""
    rules = analysis.manifest.runs
    matching = (rule for rule in rules if patterns.match(rule.match, path) is not None)
    rule = next(matching, None)
    return not rule.exclude if rule else not rules


def _shape(path: str) -> str:
    """A file's name, whatever the numbers in it."""
    return re.sub(r"[0-9]+", "0", posixpath.basename(path))


def _stem(path: str) -> str:
    return _shape(path).partition(".")[0]
