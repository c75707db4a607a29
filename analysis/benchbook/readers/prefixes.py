"""Takes off what pdsh, docker, ts or a harness put before each line, and keeps host and time.

The prefix is learnt from a line that only the format prints, so `FATAL: ` is never a host.
"""

import re
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from itertools import islice

from benchbook.readers.scanner import SHAPES_CACHED, Lines
from benchbook.readers.stamp_layouts import layout_of

_LONGEST_PREFIX = 160
_MOST_CANDIDATES = 16
_NAME = r"[0-9A-Za-z][-\w.@/]*"
_HOST_FORMS = (
    rf"(?P<host>{_NAME}(?::\d+)?):(?: |$)",
    rf"(?P<host>{_NAME}) +\|(?: |$)",
    rf"\[(?P<host>{_NAME})\](?: out:|:)?(?: |$)",
    rf"(?P<host>{_NAME})(?:\t|$)",
)
_SYSLOG_FORM = rf"(?P<host>{_NAME}) [-\w./]+(?:\[\d+\])?:(?: |$)"
_LEVEL = (
    r"\[?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|std(?:out|err) [FP])(?: *\])?(?::| +[-|])?"
)
_LEVEL_FORM = rf"{_LEVEL}(?: |$)"
_TOOL_FORM = r"\((?:io|vm|mp|d)stat\)(?: |$)"
_QUOTE_FORM = r"(?:> ?)+"
_COMMENT_FORM = r"\s*(?:#+|//+) ?"
_STAMP_END = re.compile(r"\]?(?: +[-|]|[:,;|])?(?:[ \t]|$)|[\],;|]")


class Prefixes:
    def __init__(self) -> None:
        self._form: re.Pattern[str] | None = None
        self._hosts: set[str] = set()

    def by_host(self, lines: Lines, anchor: str) -> dict[str | None, Lines]:
        """The lines without their prefixes. `anchor` matches how the format's own lines start."""
        own_line = re.compile(rf"\s*(?:{anchor})", re.ASCII)
        self._form = self._form or _learn(lines, anchor, own_line)
        if not self._form:
            return {None: lines}
        found = list(map(self._form.match, lines.texts))
        pairs = zip(lines.texts, found, strict=True)
        bare = lines.rewritten([text[each.end() :] if each else text for text, each in pairs])
        if "stamp" in self._form.groupindex:
            bare = replace(bare, stamps=[each["stamp"] if each else None for each in found])
        if "host" not in self._form.groupindex:
            return {None: bare}
        hosts = [each["host"] if each else None for each in found]
        anchored = set(filter(own_line.match, bare.distinct_shapes))
        hosted = zip(hosts, bare.shapes, strict=True)
        self._hosts |= {host for host, shape in hosted if host and shape in anchored}
        indices = defaultdict(list)
        for at, host in enumerate(hosts):
            indices[host if host in self._hosts else None].append(at)
        return {host: (bare if host else lines).take(own) for host, own in indices.items()}


def _learn(lines: Lines, anchor: str, own_line: re.Pattern[str]) -> re.Pattern[str] | None:
    starts = (shape for shape in lines.distinct_shapes if _is_late(anchor, shape))
    for shape in islice(starts, _MOST_CANDIDATES):
        at = lines.shapes.index(shape)
        form = _form_of(lines.texts[at][: 2 * _LONGEST_PREFIX], own_line)
        # Among plain lines, those in a comment were set aside on purpose.
        if not form or (_COMMENT_FORM in form and any(map(own_line.match, lines.distinct_shapes))):
            continue
        # One line alone may be a harness's remark that quotes the tool.
        prefix = re.compile(form, re.ASCII)
        if sum(bool(prefix.match(text)) for text in lines.texts[max(at - 1, 0) : at + 4]) > 1:
            return prefix
    return None


@lru_cache(maxsize=SHAPES_CACHED)
def _is_late(anchor: str, shape: str) -> bool:
    """Whether the anchor is in the line, but not at its start."""
    found = re.search(anchor, shape[: 2 * _LONGEST_PREFIX].lstrip(), re.ASCII)
    return bool(found and found.start())


def _form_of(line: str, own_line: re.Pattern[str], form: str = "") -> str | None:
    """The parts that lead from the start of this line to the format's own text."""
    if form and own_line.match(line):
        return form
    parts = [] if "<stamp>" in form else _stamp_forms(line)
    if form and _LEVEL not in form:
        parts.append(_LEVEL_FORM)
    if _TOOL_FORM not in form:
        parts.append(_TOOL_FORM if form else _COMMENT_FORM)
    if "<host>" not in form:
        parts += [*_HOST_FORMS, _SYSLOG_FORM if form else _QUOTE_FORM]
    for part in parts:
        match = re.match(part, line, re.ASCII)
        if match and (whole := _form_of(line[match.end() :], own_line, form + part)):
            return whole
    return None


def _stamp_forms(line: str) -> list[str]:
    """An expression for each stamp that the line may start with, the longest first."""
    opening = re.match(r" *\[?", line)
    start = opening.end() if opening else 0
    forms = []
    for end in _STAMP_END.finditer(line[:_LONGEST_PREFIX], start + 1):
        shape = re.sub(r"\d", "0", line[start : end.start()])
        layout = layout_of(shape)
        if layout and layout.numbers.keys() & {"hour", "epoch"} and not shape.endswith(" "):
            closing = re.escape(end[0].rstrip()) + (r"(?:[ \t]|$)" if end[0][-1:].isspace() else "")
            bracket = r" *\[?" if start else ""
            forms.append(f"{bracket}(?P<stamp>{_stamps_like(shape)}){closing}")
    return forms[::-1]


def _stamps_like(shape: str) -> str:
    def widen(part: re.Match[str]) -> str:
        if part["seconds"]:
            return r":\d\d(?:[.,]\d+)?"
        if part["offset"]:
            return r"[+-]\d\d"
        if part[0].isascii() and part[0].isalpha():
            return "[A-Za-z]+"
        return {"0": r"\d+", " ": " +"}.get(part[0][0], re.escape(part[0]))

    parts = r"(?<=0:00)(?P<seconds>:00(?:[.,]0+)?)|(?P<offset>[+-]00(?=:?00$))|0+| +|[A-Za-z]+|."
    return re.sub(parts, widen, shape)
