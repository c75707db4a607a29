"""How a stored table is declared. Arrow types, DDL, comments and docs all follow from this."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import pyarrow as pa

ARROW_TYPES = {
    "BIGINT": pa.int64(),
    "BLOB": pa.binary(),
    "BOOLEAN": pa.bool_(),
    "DATE": pa.date32(),
    "DOUBLE": pa.float64(),
    "INTEGER": pa.int32(),
    "TIMESTAMP": pa.timestamp("us"),
    "VARCHAR": pa.string(),
}


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]

    @cached_property
    def arrow(self) -> pa.Schema:
        return pa.schema([(column.name, ARROW_TYPES[column.type]) for column in self.columns])

    def of_columns(self, columns: Mapping[str, Any]) -> pa.Table:
        """An Arrow table in this schema. Columns left out, and NaN in NumPy arrays, are missing."""
        if unknown := columns.keys() - self._types.keys():
            raise KeyError(f"{self.name} has no column {sorted(unknown)}")
        length = len(next(iter(columns.values())))
        nulls = cache(lambda sql_type: pa.nulls(length, ARROW_TYPES[sql_type]))
        arrays = [
            _array(columns[name], sql_type) if name in columns else nulls(sql_type)
            for name, sql_type in self._types.items()
        ]
        return pa.Table.from_arrays(arrays, schema=self.arrow)

    def of_records(self, records: list[dict[str, Any]]) -> pa.Table:
        # One conversion for all columns is several times faster than one for each.
        batch = pa.RecordBatch.from_struct_array(pa.array(records, self._struct))
        return pa.Table.from_batches([batch])

    @cached_property
    def _types(self) -> dict[str, str]:
        return {column.name: column.type for column in self.columns}

    @cached_property
    def _struct(self) -> pa.StructType:
        return pa.struct(self.arrow)


def _array(values: Any, sql_type: str) -> pa.Array:
    arrow_type = ARROW_TYPES[sql_type]
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values if values.type == arrow_type else values.cast(arrow_type)
    if type(values) is np.ndarray and values.dtype == np.float64 and sql_type == "DOUBLE":
        # Most columns are of this kind, and pa.array takes several times as long over one.
        known = np.packbits(values == values, bitorder="little")
        buffers = [pa.py_buffer(known), pa.py_buffer(np.ascontiguousarray(values))]
        return pa.Array.from_buffers(arrow_type, len(values), buffers)
    if type(values) is np.ndarray and values.dtype.kind == "i" and sql_type == "INTEGER":
        narrow = np.ascontiguousarray(values, np.int32)
        if (narrow == values).all():
            return pa.Array.from_buffers(arrow_type, len(values), [None, pa.py_buffer(narrow)])
    return pa.array(values, arrow_type, from_pandas=True)


CLOCK_KIND = Column(
    "clock_kind",
    "VARCHAR",
    "What the time stamps are: utc; local (as printed, zone unknown); relative (date unknown, so "
    "only differences count); missing without stamps",
)
LINE = Column("line", "INTEGER", "Line of the raw file, from 1")
