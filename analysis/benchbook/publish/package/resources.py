"""How datapackage.json describes a table's two files."""

import csv
import hashlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from benchbook.schema.units import unit_of

Descriptor = dict[str, Any]

_MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
_FIELD_TYPES = {
    "boolean": pa.types.is_boolean,
    "integer": pa.types.is_integer,
    "number": pa.types.is_floating,
    "datetime": pa.types.is_timestamp,
    "date": pa.types.is_date,
}


def describe(
    stem: Path, description: str, meanings: Mapping[str, str], labels: Collection[str] = ()
) -> list[Descriptor]:
    """The resources of stem.csv and stem.parquet, with the types that the files really have."""
    with pq.ParquetFile(stem.with_suffix(".parquet")) as parquet:
        fields = [_field(column, meanings, labels) for column in parquet.schema_arrow]
        rows = parquet.metadata.num_rows
    with stem.with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        header = next(csv.reader(file))
    # A label's name may have been guarded in the CSV.
    as_text = [field | {"name": name} for field, name in zip(fields, header, strict=True)]
    table = {
        # Readers of the first version of the standard look for the profile, later ones the type.
        "profile": "tabular-data-resource",
        "type": "table",
        "description": description,
        "rows": rows,
        "encoding": "utf-8",
        "dialect": {"delimiter": ",", "skipInitialSpace": False},
        "schema": {"fields": as_text},
    }
    return [
        _file(stem, "csv") | table,
        # As a table, frictionless would neither check its hash nor accept a missing integer.
        _file(stem, "parquet") | {"type": "file", "description": description},
    ]


def _field(column: pa.Field, meanings: Mapping[str, str], labels: Collection[str]) -> Descriptor:
    kind = next((name for name, fits in _FIELD_TYPES.items() if fits(column.type)), "string")
    field = {"name": column.name, "type": kind}
    if kind == "datetime":
        # The first version's default has a zone, and no fractions of a second.
        field["format"] = "any"
    if column.name in labels:
        return field | {"description": "A label of the study"}
    unit = unit_of(column.name) if kind in ("integer", "number") else None
    return field | {"description": meanings[column.name]} | ({"unit": unit} if unit else {})


def _file(stem: Path, style: str) -> Descriptor:
    path = stem.with_suffix(f".{style}")
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {
        "name": f"{stem.parent.name}-{stem.name}-{style}",
        "path": f"{stem.parent.name}/{path.name}",
        "format": style,
        "mediatype": _MEDIA_TYPES[style],
        "bytes": path.stat().st_size,
        "hash": f"sha256:{digest}",
    }
