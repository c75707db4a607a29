"""From the text of study.yml and its overrides to a Manifest, or to one plain error."""

import copy
from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from benchbook.config.document import Document, KeyPath, parse
from benchbook.config.model import Manifest, Section
from benchbook.errors import BenchbookError, suggest

_EXPECTED = {
    "warmup": "should be auto or a number of seconds",
    "take": "should be first, last or a position from 1",
    "start": "should be seconds into the run, or a time such as 2026-03-14 17:53:00+01:00",
}
_EXPECTED["end"] = _EXPECTED["start"]
_MAPPING = "should hold keys and values"
_SHAPES = {
    "dict_type": _MAPPING,
    "model_type": _MAPPING,
    "list_type": "should be a list",
    "string_type": "should be one piece of text (quote it if it starts with { or [)",
    "float_parsing": "should be a number",
    "int_parsing": "should be a whole number",
}


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` texts, as --set takes them, with their YAML values read."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or not key.strip():
            raise BenchbookError(f"--set {assignment} has no key or value", "Write KEY=VALUE.")
        overrides[key.strip()] = parse(value, f"--set {key}").data
    return overrides


def load_manifest(
    text: str = "", name: str = "study.yml", overrides: Mapping[str, Any] | None = None
) -> Manifest:
    """Overrides replace the value at their key, which may be dotted: `labels.volume`."""
    document = parse(text, name)
    if not isinstance(document.data, dict | None):
        raise BenchbookError(f"the file {_MAPPING}", "Start with `title: ...`.", path=name, line=1)
    data = copy.deepcopy(document.data or {})
    overridden = [_assign(data, key, value) for key, value in (overrides or {}).items()]
    try:
        return Manifest.model_validate(_without_blanks(data))
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise _explain(first, data, document, name, overridden) from None


def _assign(data: Any, key: str, value: Any) -> KeyPath:
    parts = key.split(".")
    if parts[0] == "hosts":  # host names hold dots
        parts = key.split(".", 1)
    path: list[str | int] = []
    for position, part in enumerate(parts):
        step: str | int = part
        if isinstance(data, list) and part.isdigit() and int(part) < len(data):
            step = int(part)
        elif not isinstance(data, dict):
            raise BenchbookError(
                f"`{'.'.join(parts[:position])}` has no part {part!r}",
                "Name a list's entries by position from 0, or set the whole value.",
                path=f"--set {key}",
            )
        path.append(step)
        if position == len(parts) - 1:
            data[step] = fspath(value) if isinstance(value, PathLike) else copy.deepcopy(value)
        else:
            if isinstance(data, dict) and data.get(step) is None:
                data[step] = {}
            data = data[step]
    return tuple(path)


def _without_blanks(data: dict[str, Any]) -> dict[str, Any]:
    """A key with nothing after it keeps its default."""
    return {key: value for key, value in data.items() if value is not None}


def _explain(
    error: ErrorDetails, data: Any, document: Document, name: str, overridden: list[KeyPath]
) -> BenchbookError:
    path = _path_in(data, error["loc"])
    key = ".".join(map(str, path))
    if error["type"] == "extra_forbidden":
        cause, remedy = f"`{key}` is not a known key", suggest(path[-1], _keys_beside(error["loc"]))
    elif error["type"] == "missing":
        cause, remedy = f"`{key}` has no `{error['loc'][-1]}`", "Add it."
    else:
        expected = _EXPECTED.get(str(path[-1])) or _SHAPES.get(error["type"])
        expected = expected or error["msg"].removeprefix("Value error, ").removeprefix("Input ")
        given = error["input"]
        found = f" (found {given!r:.60})" if isinstance(given, str | int | float) else ""
        cause, remedy = f"`{key}` {expected.rstrip('.')}{found}", ""
    if any(path[: len(each)] == each or each[: len(path)] == path for each in overridden):
        return BenchbookError(cause, remedy, path="--set")
    return BenchbookError(cause, remedy, path=name, line=document.line_of(path))


def _path_in(data: Any, location: KeyPath) -> KeyPath:
    """The steps that the user wrote; pydantic adds others for unions and for lists of one."""
    path: list[str | int] = []
    for step in location:
        if (isinstance(data, dict) and step in data) or (
            isinstance(data, list) and isinstance(step, int)
        ):
            path.append(step)
            data = data[step]  # type: ignore[index]
    return tuple(path)


def _keys_beside(location: KeyPath) -> list[str]:
    section: type[Section] = Manifest
    for step in location[:-1]:
        if step in section.model_fields:
            annotation = section.model_fields[str(step)].annotation
            section = next(
                each
                for each in (*get_args(annotation), annotation)
                if isinstance(each, type) and issubclass(each, Section)
            )
    return list(section.model_fields)
