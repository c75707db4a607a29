"""Finds runs that ran at the same time, as several clients of one server do."""

import pandas as pd

from benchbook.errors import listed
from benchbook.findings import Code, Finding


def without_overlaps(
    placements: pd.DataFrame, facts: pd.DataFrame
) -> tuple[pd.DataFrame, list[Finding]]:
    """A collector cannot tell which of two runs caused what it saw, so it serves neither."""
    logs = facts[facts.is_used & (facts.origin == "log")]
    placed = placements[placements.placed_by == "wall clock"].join(logs.duration_s, on="run_id")
    shared = _overlapping(placed.assign(began_s=placed["shift"]), ["file_id", "capture"])
    alike = _overlapping(logs.assign(began_s=logs.started_s), ["config_id"])
    periods = facts[facts.is_used & (facts.origin == "period")]
    twice = _overlapping(periods.assign(began_s=periods.started_s), ["config_id", "series_file_id"])
    groups = {
        "They count as repeats, but hold the same samples.": periods.index[twice],
        "They share a collector, which is used for none of them.": placed.run_id[shared].unique(),
        "They count as repeats, but each may have slowed the others.": logs.index[alike].difference(
            placed.run_id[shared].tolist()
        ),
    }
    findings = [
        Finding(
            Code.RUNS_OVERLAP, listed(facts.caption[run_ids], 2), message, tuple(run_ids.tolist())
        )
        for message, run_ids in groups.items()
        if len(run_ids)
    ]
    return placements.drop(placed.index[shared]), findings


def _overlapping(frame: pd.DataFrame, key: list[str]) -> pd.Series:
    """Whether each row shares over half its time with the next or the last of its group."""
    ordered = frame.dropna(subset=["began_s", "duration_s"]).sort_values([*key, "began_s"])
    if len(ordered) < 2:
        return pd.Series(False, frame.index)
    groups = [ordered[name] for name in key]
    with_next = ordered.began_s.groupby(groups).shift(-1) < ordered.began_s + ordered.duration_s / 2
    with_last = with_next.groupby(groups).shift(fill_value=False)
    return (with_next | with_last).reindex(frame.index, fill_value=False).astype(bool)
