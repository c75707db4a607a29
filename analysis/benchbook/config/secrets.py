"""Takes the secrets out of study.yml and its overrides, before anything else reads them."""

import json
import re
from collections.abc import Iterator, Mapping
from os import PathLike, fspath
from typing import Any

import yaml

from benchbook.config.document import parse
from benchbook.redaction import Redactor, redact

_PROSE = {"title", "description", "exclude"}
_PATHS = {"root", "ignore", "match", "collectors", "file", "prices", "notebooks"}
# Their keys are the user's names for labels.
_OF_LABELS = {"labels", "each", "order", "where"}

Keys = tuple[str, ...]
Edit = tuple[int, int, str]


def hidden_text(text: str, name: str, redactor: Redactor) -> str:
    """The file with only its secrets changed, so that its comments and line numbers stay."""
    # This refuses what is no YAML, or expands too far to be walked.
    parse(text, name)
    source = text.replace("\xa0", " ")
    tokens = list(yaml.scan(source, Loader=yaml.SafeLoader))
    starts = {t.end_mark.index: t.start_mark.index for t in tokens if type(t) is yaml.ScalarToken}
    edits: dict[int, Edit] = {}
    for node, keys, by in _scalars(yaml.compose(source, Loader=yaml.SafeLoader), (), ""):
        end = node.end_mark.index
        start = starts.get(end, end)
        value = _hidden(node.value, keys, by, redactor)
        # A block of text may have a comment on its first line.
        header = source[start:end].partition("\n")[0] if node.style in ("|", ">") else ""
        if value != node.value or redact(header) != header:
            lines = "\n" * source.count("\n", start, end)
            edits[start] = start, end, json.dumps(value, ensure_ascii=False) + lines
    for start, end in _between(tokens):
        if "#" in source[start:end]:
            edits[start] = start, end, redact(text[start:end])
    for start, end, replacement in sorted(edits.values(), reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def hidden_overrides(overrides: Mapping[str, Any], redactor: Redactor) -> dict[str, Any]:
    def walk(value: Any, keys: Keys, by: str) -> Any:
        if isinstance(value, Mapping):
            by = str(value.get("by", ""))
            return {key: walk(each, (*keys, str(key)), by) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [walk(each, keys, by) for each in value]
        if isinstance(value, str | int | PathLike):
            text = fspath(value) if isinstance(value, PathLike) else str(value)
            hidden = _hidden(text, keys, by, redactor)
            return value if hidden == text else hidden
        return value

    return {
        key: walk(value, tuple(re.findall(r"[^.]*[^.\d][^.]*", key)), "")
        for key, value in overrides.items()
    }


def _hidden(value: str, keys: Keys, by: str, redactor: Redactor) -> str:
    """`keys` lead to the value, and `by` is the label that a comparison beside it names."""
    parent, key = ("", "", *keys)[-2:]
    if parent in _OF_LABELS:
        return redactor.value(key, value)
    if key == "baseline":
        return redactor.value(by, value) if by else redactor.reference(value)
    if key in _PATHS:
        return redactor.path(value)
    return redact(value) if key in _PROSE else redactor.value("", value)


def _scalars(
    node: yaml.Node | None, keys: Keys, by: str
) -> Iterator[tuple[yaml.ScalarNode, Keys, str]]:
    if isinstance(node, yaml.ScalarNode) and not node.tag.endswith(":null"):
        yield node, keys, by
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _scalars(item, keys, by)
    elif isinstance(node, yaml.MappingNode):
        by = next((str(value.value) for key, value in node.value if key.value == "by"), "")
        for key, value in node.value:
            yield key, (), ""
            yield from _scalars(value, keys if key.value == "<<" else (*keys, key.value), by)


def _between(tokens: list[Any]) -> Iterator[tuple[int, int]]:
    """The stretches that hold only white space and comments."""
    done = 0
    for token in tokens:
        yield done, token.start_mark.index
        done = max(done, token.end_mark.index)
