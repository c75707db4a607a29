"""Time series as a page shows them: one that serves a run takes the run's caption and colour."""

from typing import Any

import pandas as pd

from benchbook.figures.palette import BLUE
from benchbook.figures.subset import StudySubset


def series_name(subset: StudySubset, row: Any) -> str:
    """`tps (run 3: InnoDB, 8 threads)`, where the tables have the path of its file."""
    name, _, origin = row.series.partition(" (")
    caption = _caption(subset, row)
    # Two collectors of a run may measure the same thing.
    source = f"{row.source}, " * (row.source not in ("sysbench", "export"))
    is_by_path = caption and origin.startswith(row.path)
    return f"{name} ({source}run {row.run_id}: {caption})" if is_by_path else str(row.series)


def series_colour(subset: StudySubset, row: Any) -> str:
    config_id = _config_id(subset, row)
    return BLUE if config_id is None else subset.look(config_id).colour


def series_run(row: Any) -> str:
    return "" if pd.isna(row.run_id) else str(row.run_id)


def _caption(subset: StudySubset, row: Any) -> str:
    config_id = _config_id(subset, row)
    return "" if config_id is None else subset.caption(config_id)


def _config_id(subset: StudySubset, row: Any) -> int | None:
    facts = subset.analysis.runs.facts
    if pd.isna(row.run_id) or not facts.is_used[row.run_id]:
        return None
    return int(facts.config_id[row.run_id])
