"""Reads one raw file, or the members of one archive, without a study."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from benchbook import files
from benchbook.config import load_manifest
from benchbook.errors import BenchbookError
from benchbook.readers.detect import detect
from benchbook.readers.tidy import tidy
from benchbook.workspace import read_options


def read(path: str | PathLike[str], **settings: Any) -> pd.DataFrame:
    """The file's samples as a tidy table. What could not be read is told in warnings.

    `date_order` and `decimal` settle what the file leaves ambiguous.
    """
    frame, remarks = read_with_remarks(Path(path).expanduser(), settings)
    for remark in remarks:
        warnings.warn(remark, stacklevel=2)
    return frame


def read_with_remarks(path: Path, settings: dict[str, Any]) -> tuple[pd.DataFrame, list[str]]:
    if not path.is_file():
        cause = "this is a folder" if path.is_dir() else "there is no such file"
        raise BenchbookError(
            cause, "Name one raw file; `benchbook table` takes folders.", path=path
        )
    options = read_options(load_manifest(overrides=settings))
    frames = {}
    told: list[tuple[files.Entry, list[str]]] = []
    for entry in files.entries(path):
        remarks = [entry.reason] if entry.reason else []
        told.append((entry, remarks))
        if entry.stream is None:
            continue
        try:
            found, source = detect(entry.stream, options)
            if found is None:
                raise BenchbookError(
                    "it is empty, or in no format that benchbook reads",
                    "It reads sysbench, iostat, vmstat, dstat, mpstat and PMM output.",
                )
            frames[entry.path] = tidy(found, source)
            remarks += source.losses + source.notes
            if source.unrecognised_lines:
                first = source.first_unrecognised_line
                remarks.append(
                    f"{source.unrecognised_lines} lines were not recognised, from line {first}"
                )
        except BenchbookError as error:
            remarks.append(str(error))
    said = [
        f"{entry.path}: {remark}" for entry, remarks in told for remark in remarks + entry.losses
    ]
    if not frames:
        raise BenchbookError(said[0] if said else f"{path}: the archive is empty")
    if len(told) == 1:
        return next(iter(frames.values())), said
    return pd.concat(frames, names=["path"]).reset_index("path").reset_index(drop=True), said
