"""Gives each run a number that it keeps, whatever is added, removed or left out later."""

import hashlib
from collections import Counter
from collections.abc import Iterable

from duckdb import DuckDBPyConnection

from benchbook.config import Manifest
from benchbook.runs.record import Record


def number_runs(
    con: DuckDBPyConnection, records: list[Record], manifest: Manifest
) -> tuple[dict[int, Record], dict[str, int]]:
    """The runs by run_id, and all numbers ever given, for the store to keep."""
    numbers = dict(con.execute("SELECT run_key, run_id FROM run_numbers").fetchall())
    numbered = {
        numbers.setdefault(key, len(numbers) + 1): record
        for key, record in zip(_keys(records, manifest), records, strict=True)
    }
    return dict(sorted(numbered.items())), numbers


def _keys(records: list[Record], manifest: Manifest) -> Iterable[str]:
    """A log's run is known by its place. A row or a period can move, so by what it says."""
    everywhere = {
        *manifest.labels,
        *(name for each in manifest.measurements for name in each.labels),
    }
    seen: Counter[str] = Counter()
    for record in records:
        match record.facts["origin"]:
            case "log":
                what = [record.facts["path"], int(record.facts["execution"])]
            case "table":
                own = sorted(record.labelled(without=everywhere))
                what = [record.facts["path"], own, record.fact("threads")]
            case _:
                what = [record.facts["started_s"], record.facts["total_time_s"]]
        text = ascii(what)
        seen[text] += 1
        yield hashlib.sha256(f"{text} {seen[text]}".encode()).hexdigest()[:24]
