"""Arrow arrays seen as NumPy arrays and back, without a copy."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def bytes_of(texts: pa.StringArray) -> tuple[Bytes, NDArray[np.int32]]:
    """The texts end to end, and where each starts; a last offset marks the end."""
    if not len(texts):
        return np.zeros(0, np.uint8), np.zeros(1, np.int32)
    _, offset_buffer, data = texts.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def texts_of(data: Bytes, offsets: NDArray[np.int32]) -> pa.StringArray:
    return pa.StringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def lines_of(text: str) -> pa.StringArray:
    """Its lines that end with a newline, which they keep."""
    data = np.frombuffer(text.encode(), np.uint8)
    return texts_of(data, np.append(0, np.flatnonzero(data == ord("\n")) + 1).astype(np.int32))


def array_of(integers: NDArray[np.integer]) -> pa.Array:
    kind = pa.from_numpy_dtype(integers.dtype)
    return pa.Array.from_buffers(kind, len(integers), [None, pa.py_buffer(integers)])
