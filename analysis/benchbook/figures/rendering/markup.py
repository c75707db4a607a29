"""Blocks as HTML."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from benchbook.figures.blocks import Item, Table, Text
from benchbook.figures.phrases import counted, number
from benchbook.figures.rendering.escaping import html_text
from benchbook.runs.labels import spell
from benchbook.schema import catalog
from benchbook.text_formats import exact, is_numeric, plain_rows

MOST_ROWS = 1000
# With the labels, these say which row is which. What a row is about is never left to a note.
_PLACES = ("threads", "rate", "plan", "side")
_SUBJECTS = ("setting", "metric", "series", "event", "replica", "counter", "component")


def text_html(text: Text) -> str:
    level = "h3" if text.tone not in ("", "answer") else "h2"
    parts = [f"<{level}>{html_text(text.title)}</{level}>"] if text.title else []
    parts += [f"<p>{html_text(paragraph)}</p>" for paragraph in text.paragraphs]
    parts.append(_list(text.items))
    if text.folded:
        parts.append(_fold(f"{len(text.folded):,} more", _list(text.folded)))
    parts.append(note_html(text.closing))
    return f'<div class="bb-text {html_text(text.tone)}">{"".join(parts)}</div>'


def note_html(note: str) -> str:
    return f'<p class="bb-note">{_prose(note)}</p>' if note else ""


def _prose(text: str) -> str:
    """Advice names keys and commands between backticks."""
    return re.sub(r"`([a-z][\w. ]*)`", r"<code>\1</code>", html_text(text))


def _list(items: Sequence[Item]) -> str:
    def point(item: Item) -> str:
        lead = f"<strong>{html_text(item.lead)}</strong> " if item.lead else ""
        tone = f' class="{html_text(item.tone)}"' if item.tone else ""
        return f"<li{tone}{_runs(item.runs)}>{lead}{_prose(item.text)}</li>"

    return f"<ul>{''.join(map(point, items))}</ul>" if items else ""


def _fold(summary: str, content: str) -> str:
    return f"<details><summary>{html_text(summary)}</summary>{content}</details>"


def _runs(runs: str) -> str:
    return f' data-runs="{html_text(runs)}"' if runs else ""


def table_html(table: Table) -> str:
    """Rounded, without empty columns, and with what all rows share said once."""
    labels = [name for name in table.labels if name in table.frame]
    others = [name for name in table.columns or table.frame if name not in labels]
    frame = table.frame.assign(**table.shown)[[*labels, *others]]
    frame = frame.loc[:, [bool((frame[name].dropna() != "").any()) for name in frame]]
    constant = _said_once(frame, labels)
    heading = {name: name if name in labels else table.words.heading(str(name)) for name in frame}
    shared = (
        "; ".join(
            f"{heading[name]}: {_cell_text(value, name in labels)}"
            for name, value in zip(constant, plain_rows(frame[constant][:1])[0], strict=True)
        )
        if constant
        else ""
    )
    frame = frame.drop(columns=constant)
    spec = catalog.tables().get(table.name)
    names = spec.names_beside(labels) if spec else {}
    meanings = {names[column]: text for column, text in spec.columns.items()} if spec else {}
    head = "".join(
        "<th"
        + (' class="number"' if is_numeric(frame[name].dtype) else "")
        + (" data-names-row" if name in (*labels, *_PLACES, *_SUBJECTS) else "")
        + (f' title="{html_text(meanings[name])}"' if name in meanings else "")
        + f">{html_text(heading[name])}</th>"
        for name in frame
    )
    html = (
        f'<table class="bb-table"><thead><tr>{head}</tr></thead>'
        f"<tbody>{_rows(frame[:MOST_ROWS], labels, table.runs)}</tbody></table>"
    )
    notes = [table.note, f"In every row: {shared.rstrip('.')}." if shared else ""]
    if len(frame) > MOST_ROWS:
        notes.append(f"These are the first {MOST_ROWS:,} of {len(frame):,} rows; the CSV has all.")
    html = f'{note_html(" ".join(filter(None, notes)))}<div class="bb-scroll">{html}</div>'
    return _fold(counted(len(frame), "row"), html) if table.folded else html


def _said_once(frame: pd.DataFrame, labels: list[str]) -> list[str]:
    """The columns that all rows share, as far as the table still tells something without them."""
    varying = frame.columns[frame.nunique(dropna=False) > 1]
    if varying.empty:
        return []
    places = [*labels, *_PLACES]
    shared = [
        name for name in frame.columns.drop(varying) if name in labels or name not in _SUBJECTS
    ]
    if varying.difference([*places, *_SUBJECTS]).empty:
        return [name for name in shared if name in places]
    return shared


def _rows(frame: pd.DataFrame, labels: list[str], runs: Sequence[str]) -> str:
    def cell(name: str, value: Any) -> str:
        text = html_text(_cell_text(value, name in labels))
        if isinstance(value, int | float) and not isinstance(value, bool):
            return f'<td data-value="{value:.8g}">{text}</td>'
        if ratio := re.match(r"(\d[\d,.]*)× ", text):
            return f'<td data-value="{ratio[1].replace(",", "")}">{text}</td>'
        return f"<td>{text}</td>"

    return "".join(
        f"<tr{_runs(runs[n] if runs else '')}>{''.join(map(cell, frame.columns, row))}</tr>"
        for n, row in enumerate(plain_rows(frame))
    )


def _cell_text(value: Any, is_label: bool) -> str:
    if value is None:
        return ""
    if is_label:
        return spell(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value) if isinstance(value, float) else exact(value)
