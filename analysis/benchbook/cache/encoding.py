"""Results as data: a zip of JSON and Arrow. Unlike a pickle, reading one runs none of its code."""

import dataclasses
import io
import json
import sys
import zipfile
from collections import Counter, defaultdict
from datetime import date, datetime
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

MAX_BYTES = 128 * 2**20
_ROOT = "value.json"
_TEXT = pd.Series(dtype="str").dtype
_COLLECTIONS = {each.__name__: each for each in (list, tuple, set, frozenset)}
_TIMES: dict[str, Any] = {each.__name__: each for each in (date, datetime)}


class NoDataError(ValueError):
    """The value would not come back exactly as it is, or is too large."""


def encode(value: Any) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(_ROOT, json.dumps(_Encoder(archive).value(value)))
    return content.getvalue()


def decode(content: bytes) -> Any:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return _Decoder(archive).value(json.loads(archive.read(_ROOT)))


class _Encoder:
    """What JSON lacks becomes a list: the name of its kind, then its parts."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._bytes = 0

    def value(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if value is pd.NA:
            return ["NA"]
        if kind in _COLLECTIONS.values():
            return [kind.__name__, *map(self.value, value)]
        if kind in (dict, Counter):
            return [kind.__name__, *([self.value(k), self.value(v)] for k, v in value.items())]
        if kind is defaultdict and value.default_factory in _COLLECTIONS.values():
            return ["defaultdict", value.default_factory.__name__, self.value(dict(value))]
        if kind in _TIMES.values():
            return [kind.__name__, value.isoformat()]
        if isinstance(value, np.number | np.bool_):
            return ["scalar", value.dtype.name, value.item()]
        if kind is np.ndarray and value.ndim == 1 and value.dtype.kind in "biuf":
            return ["array", self._table(pa.table({"values": value}))]
        if kind is pa.Table:
            return ["table", self._table(value)]
        if kind is pd.DataFrame:
            return ["frame", *self._frame(value), self._index(value.columns)]
        if kind is pd.Series:
            return ["series", *self._frame(value.to_frame()), self.value(value.name)]
        return self._own(value)

    def _own(self, value: Any) -> list[Any]:
        kind = type(value)
        place = [kind.__module__, kind.__qualname__]
        if _class_at(*place) is not kind:
            raise NoDataError(kind)
        if isinstance(value, Enum):
            return ["enum", *place, value.name]
        names = getattr(kind, "_fields", None) or [each.name for each in dataclasses.fields(kind)]
        return ["record", *place, {name: self.value(getattr(value, name)) for name in names}]

    def _frame(self, frame: pd.DataFrame) -> list[Any]:
        return [self._columns(frame), self._index(frame.index)]

    def _index(self, index: pd.Index) -> list[Any]:
        if isinstance(index, pd.RangeIndex):
            return [self.value(index.name), index.start, index.stop, index.step]
        # Most indexes are short lists of names or ids, on which Arrow's round trip is wasted.
        is_plain = index.dtype == np.int64 or (index.dtype == _TEXT and not index.hasnans)
        if type(index) is pd.Index and is_plain:
            return [self.value(index.name), {str(index.dtype): index.tolist()}]
        levels = index.to_frame(index=False)
        return [self.value(list(index.names)), self._columns(levels), type(index) is pd.MultiIndex]

    def _columns(self, frame: pd.DataFrame) -> list[Any]:
        """Arrow takes the typed columns. It would change what those of dtype object hold."""
        frame = frame.set_axis(list(map(str, range(frame.shape[1]))), axis=1).reset_index(drop=True)
        dtypes = frame.dtypes
        loose = [name for name, dtype in dtypes.items() if dtype == np.dtype(object)]
        floats = [name for name, dtype in dtypes.items() if dtype == np.float64]
        typed = frame.drop(columns=[*loose, *floats])
        table = pa.Table.from_pandas(typed, preserve_index=False, nthreads=1)
        if typed.shape[1] and not table.to_pandas(use_threads=False).equals(typed):
            raise NoDataError(dtypes)
        objects = {name: [self.value(each) for each in frame[name]] for name in loose}
        # Most columns are floats, and pandas takes them far faster as one block than one by one.
        block = self.value(frame[floats].to_numpy("float64").ravel("F"))
        return [len(frame), self._table(table), objects, floats, block]

    def _table(self, table: pa.Table) -> str:
        self._bytes += table.nbytes
        if self._bytes > MAX_BYTES:
            raise NoDataError("too large")
        name, sink = f"{len(self._archive.filelist)}.arrows", pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as writer:
            writer.write_table(table)
        self._archive.writestr(name, sink.getvalue().to_pybytes())
        return name


class _Decoder:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def value(self, data: Any) -> Any:
        match data:
            case ["NA"]:
                return pd.NA
            case [kind, *items] if kind in _COLLECTIONS:
                return _COLLECTIONS[kind](map(self.value, items))
            case ["dict", *pairs]:
                return {self.value(key): self.value(each) for key, each in pairs}
            case ["Counter", *pairs]:
                return Counter(self.value(["dict", *pairs]))
            case ["defaultdict", kind, content]:
                return defaultdict(_COLLECTIONS[kind], self.value(content))
            case [kind, text] if kind in _TIMES:
                return _TIMES[kind].fromisoformat(text)
            case ["scalar", dtype, number]:
                return np.dtype(dtype).type(number)
            case ["array", name]:
                return self._table(name)["values"].to_numpy().copy()
            case ["table", name]:
                return self._table(name)
            case ["frame", columns, index, names]:
                return self._frame(columns, index).set_axis(self._index(names), axis=1)
            case ["series", columns, index, name]:
                return self._frame(columns, index)["0"].rename(self.value(name))
            case ["enum", module, name, member]:
                return _class_at(module, name)[member]
            case ["record", module, name, fields]:
                return _class_at(module, name)(**{k: self.value(v) for k, v in fields.items()})
        return data

    def _frame(self, columns: list[Any], index: list[Any]) -> pd.DataFrame:
        return self._columns(*columns).set_axis(self._index(index))

    def _index(self, data: list[Any]) -> pd.Index:
        if len(data) == 4:
            return pd.RangeIndex(data[1], data[2], data[3], name=self.value(data[0]))
        if len(data) == 2:
            ((dtype, values),) = data[1].items()
            plain: pd.Index = pd.Index(values, dtype=dtype, name=self.value(data[0]))
            return plain
        names, levels, is_multiple = self.value(data[0]), self._columns(*data[1]), data[2]
        if is_multiple:
            return pd.MultiIndex.from_frame(levels, names=names)
        index: pd.Index = pd.Index(levels["0"], dtype=levels["0"].dtype)
        return index.set_names(names)

    def _columns(
        self, length: int, name: str, objects: dict[str, list[Any]], floats: list[str], block: Any
    ) -> pd.DataFrame:
        frame = pd.DataFrame(self.value(block).reshape(len(floats), length).T, columns=floats)
        if (typed := self._table(name)).num_columns:
            frame = pd.concat([frame, typed.to_pandas(use_threads=False)], axis="columns")
        for column, cells in objects.items():
            values = np.fromiter(map(self.value, cells), object, length)
            frame[column] = pd.Series(values, dtype=object)
        return frame[sorted(frame.columns, key=int)]

    def _table(self, name: str) -> pa.Table:
        table = pa.ipc.open_stream(self._archive.read(name)).read_all()
        # Without rows a column comes back with no chunk, and pandas cannot join on it.
        return table if table.num_rows else table.schema.empty_table()


def _class_at(module: str, name: str) -> Any:
    """Only benchbook's own enums, dataclasses and named tuples, and only those already imported."""
    kind: Any = getattr(sys.modules.get(module), name, None)
    is_own = isinstance(kind, type) and kind.__module__.startswith("benchbook.")
    if not is_own or not (dataclasses.is_dataclass(kind) or issubclass(kind, Enum | tuple)):
        raise NoDataError(f"{module}.{name}")
    return kind
