"""The path patterns of study.yml: globs whose {names} capture labels."""

import re
from collections.abc import Iterable
from functools import cache

from benchbook.errors import BenchbookError

# Three stars are what a secret in a name has become, in the pattern as in the path.
_TOKEN = re.compile(r"\*\*\*|\*\*/|\*\*|\*|\?|\{[^{}]*\}|[{}]")
_WILDCARDS = {"***": r"\*\*\*", "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_FIELD = re.compile(r"\{([^\W\d]\w*)(:int)?\}")


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """`*` and `{name}` stay within a path segment, `**` crosses them, `{name:int}` is digits."""
    text = pattern.removeprefix("./")
    parts: list[str] = []
    names: set[str] = set()
    position = 0
    for token in _TOKEN.finditer(text):
        parts.append(re.escape(text[position : token.start()]))
        position = token.end()
        if token[0] in _WILDCARDS:
            parts.append(_WILDCARDS[token[0]])
        elif not (field := _FIELD.fullmatch(token[0])):
            raise BenchbookError(
                f"{token[0]!r} in the pattern {pattern!r} is not a field",
                "Write {name} or {name:int}; ? matches a brace.",
            )
        elif field[1] in names:
            parts.append(f"(?P={field[1]})")
        else:
            names.add(field[1])
            body = "[^/]+?"
            if field[2]:
                # A greedy * before it must not leave a number only its last digit.
                body = "(?<![0-9])[0-9]+" if text[: token.start()].endswith("*") else "[0-9]+"
            parts.append(f"(?P<{field[1]}>{body})")
    parts.append(re.escape(text[position:]))
    return re.compile("".join(parts), re.DOTALL)


def match(pattern: str, path: str) -> dict[str, str] | None:
    """The fields that the pattern captures from the whole path, or None."""
    found = compile_pattern(pattern).fullmatch(path)
    return found.groupdict() if found else None


def fill(template: str, fields: dict[str, str]) -> str:
    """The template with the {names} that are known put in."""
    return _FIELD.sub(lambda field: fields.get(field[1], field[0]), template)


def field_names(template: str) -> list[str]:
    return [field[1] for field in _FIELD.finditer(template)]


def first_covering(patterns: Iterable[str], path: str) -> str | None:
    """The first pattern that matches the path or a folder above it."""
    segments = path.split("/")
    places = ["/".join(segments[:depth]) for depth in range(len(segments), 0, -1)]
    for pattern in patterns:
        if any(match(pattern.rstrip("/"), place) is not None for place in places):
            return pattern
    return None
