"""Reads a collector's output the way ingest does, and gives its tables as DataFrames."""

import io
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from benchbook.readers.collectors.tables import TABLES
from benchbook.readers.detect import detect
from benchbook.readers.source import ReadOptions, Source


@dataclass
class Reading:
    kind: str
    source: Source
    captures: pd.DataFrame
    reports: pd.DataFrame
    disks: pd.DataFrame


def format_of(data):
    return detect(io.BytesIO(data), ReadOptions())[0]


def read(content, as_format=None, **options):
    if isinstance(content, Path):
        content = content.read_bytes()
    data = content.encode() if isinstance(content, str) else content
    found = as_format or format_of(data)
    source = Source(io.BytesIO(data), ReadOptions(**options))
    parts = {table: [table.arrow.empty_table()] for table in TABLES}
    for rows in found.read(source):
        parts[rows.table].append(rows.data)
    captures, reports, disks = (pa.concat_tables(each).to_pandas() for each in parts.values())
    disks = disks.sort_values("line", kind="stable", ignore_index=True)
    return Reading(found.kind, source, captures, reports, disks)


def values(column):
    """A column as a list, with None for what is missing."""
    return [None if pd.isna(each) else each for each in column]
