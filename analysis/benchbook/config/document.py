"""YAML as plain text values, with the line of every key.

Scalars stay text, so that a version `8.0` or a setting `off` keeps its spelling.
"""

from dataclasses import dataclass, field
from typing import Any

import yaml

from benchbook.errors import BenchbookError

MAX_CHARACTERS = 2**20
MAX_VALUES = 200_000
MAX_DEPTH = 20

KeyPath = tuple[str | int, ...]


@dataclass
class Document:
    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)

    def line_of(self, path: KeyPath) -> int | None:
        """The line of the key, or of the nearest one above it."""
        prefixes = (path[:length] for length in range(len(path), 0, -1))
        return next((self.lines[prefix] for prefix in prefixes if prefix in self.lines), None)


def parse(text: str, name: str) -> Document:
    if len(text) > MAX_CHARACTERS:
        raise BenchbookError("it is larger than 1 MiB", "Use patterns under `runs`.", path=name)
    document = Document()
    try:
        # Text pasted from a web page is indented with no-break spaces.
        node = yaml.compose(text.replace("\xa0", " "), Loader=yaml.SafeLoader)
        if node is not None:
            document.data = _Builder(document, name).build(node, ())
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        raise BenchbookError(
            f"this is not valid YAML ({error.problem})",
            "Indent with spaces, and quote values that start with * or { or hold a colon.",
            path=name,
            line=mark.line + 1 if mark else None,
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise BenchbookError(
            "this is not valid YAML", "Save it as plain UTF-8 text.", path=name
        ) from None
    return document


@dataclass
class _Builder:
    document: Document
    name: str
    values: int = 0

    def build(self, node: yaml.Node, path: KeyPath) -> Any:
        self.values += 1
        if self.values > MAX_VALUES or len(path) > MAX_DEPTH:
            raise self._error(node, "it nests or expands too far", "Use fewer aliases.")
        self.document.lines.setdefault(path, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*path, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path)
        return None if node.tag.endswith(":null") else node.value

    def _mapping(self, node: yaml.MappingNode, path: KeyPath) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key is not plain text", "Quote values that start with {.")
            if key.value in own:
                raise self._error(key, f"the key {key.value!r} is there twice", "Keep one.")
            self.document.lines[(*path, key.value)] = key.start_mark.line + 1
            built = self.build(value, (*path, key.value))
            if key.tag.endswith(":merge") and isinstance(built, dict):
                merged |= built
            else:
                own[key.value] = built
        return merged | own

    def _error(self, node: yaml.Node, cause: str, remedy: str) -> BenchbookError:
        return BenchbookError(cause, remedy, path=self.name, line=node.start_mark.line + 1)
