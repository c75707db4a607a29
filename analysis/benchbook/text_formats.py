"""A table as CSV, JSON or Markdown, in which users' text stays text."""

import csv
import io
import json
import math
import re
from datetime import date
from typing import Any

import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
_MARKDOWN_SPECIALS = re.compile(r"[\\`*\[\]<>|~&$#@!]|(?<!\w)_|_(?!\w)|(?<=\w):(?=//)")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


def plain_rows(frame: pd.DataFrame) -> list[list[Any]]:
    """The cells as Python's own values, with None for what is missing."""
    columns = [frame.iloc[:, n] for n in range(frame.shape[1])]
    cells = [column.astype(object).where(column.notna(), None).tolist() for column in columns]
    return [list(row) for row in zip(*cells, strict=True)]


def exact(value: Any) -> str:
    """A cell at full precision."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value.isoformat() if isinstance(value, date) else str(value)


def rounded(value: Any) -> str:
    """A cell for reading: four significant digits, all those before the point, and one line."""
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.0f}" if abs(value) >= 999.95 else f"{value:.4g}"
    if isinstance(value, str) and value.isprintable():
        return value
    return _CONTROLS.sub(" ", exact(value))


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def cell(value: Any) -> str:
        risky = isinstance(value, str) and value.startswith(FORMULA_STARTS)
        return f"'{value}" if risky and not NUMBER.fullmatch(value) else exact(value)

    text = io.StringIO()
    rows = [list(frame.columns), *plain_rows(frame)]
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue()


def to_json(frame: pd.DataFrame) -> str:
    def cell(value: Any) -> Any:
        return None if isinstance(value, float) and not math.isfinite(value) else value

    def other(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else exact(value)

    records = (dict(zip(frame.columns, map(cell, row), strict=True)) for row in plain_rows(frame))
    lines = [json.dumps(record, ensure_ascii=False, default=other) for record in records]
    return "[\n" + ",\n".join(lines) + "\n]\n" if lines else "[]\n"


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is: no markup, link, mention or HTML."""
    return _MARKDOWN_SPECIALS.sub(lambda found: f"&#{ord(found[0])};", _CONTROLS.sub(" ", text))


def to_markdown(frame: pd.DataFrame) -> str:
    rule = ["---:" if is_numeric(dtype) else "---" for dtype in frame.dtypes]
    header, *rows = (
        [markdown_text(rounded(value)) for value in row]
        for row in [list(frame.columns), *plain_rows(frame)]
    )
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def is_numeric(dtype: Any) -> bool:
    return pd.api.types.is_numeric_dtype(dtype) and not pd.api.types.is_bool_dtype(dtype)
