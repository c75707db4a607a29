"""A short file of `key: value` or `key=value` lines, as a harness leaves beside a log."""

import re
from collections.abc import Iterator

from benchbook.readers import lines
from benchbook.readers.settings.tables import PARAMETERS
from benchbook.readers.source import Head, Rows, Source
from benchbook.redaction import HIDDEN, redact

# Longer listings, such as /proc/meminfo or a replica's status, are measured and not chosen.
MOST_PARAMETERS = 48
LARGEST_BYTES = 8192
LONGEST_VALUE = 80

_ASSIGNMENT = re.compile(r"""-{0,2}([A-Za-z][\w.-]*)=("[^"]*"|'[^']*'|[^\s,;]*)[\s,;]*""")
_LINE = re.compile(r"""["']?-{0,2}([A-Za-z][\w.-]*(?: [\w.()-]+){0,3})["']?\s*(?:=|:(?!\S))(.*)""")
_NO_SETTING = re.compile(r"[#;].*|[\W_]*")
# A script, or another program's configuration.
_OTHER_FILE = re.compile(r"\A#!|^\[.*\]", re.MULTILINE)
_SPEAKS_OF_SECRETS = re.compile(
    r"passw|pwd|secret|token|credential|(?<![a-z])(?:pw|psk|auth|(?:api)?key)(?![a-z])",
    re.IGNORECASE,
)


def may_hold_secret(text: str) -> bool:
    """Free text can put a secret anywhere, so none of such a line is kept."""
    return bool(_SPEAKS_OF_SECRETS.search(text)) or redact(text) != text


def pairs_in(line: str) -> list[tuple[str, str]]:
    """The names and values of a line that holds nothing else. Names get underscores."""
    text = re.sub(r"\s+#.*", "", line.strip().removeprefix("export "))
    if text and not _ASSIGNMENT.sub("", text):
        found = _ASSIGNMENT.findall(text)
    else:
        found = [whole.groups()] if (whole := _LINE.fullmatch(text)) else []
    return [
        (re.sub(r"\W+", "_", name.lower()).strip("_"), value.strip(" \t,;").strip("\"'"))
        for name, value in found
    ]


def recognises(head: Head) -> bool:
    if len(head.data) > LARGEST_BYTES or _OTHER_FILE.search(head.text):
        return False
    found = [pairs_in(text) for text in head.text.split("\n") if _counts(text)]
    names = [name for pairs in found for name, value in pairs if value]
    is_listing = 4 * sum(map(bool, found)) >= 3 * len(found) and len(set(names)) == len(names)
    return is_listing and 0 < len(names) <= MOST_PARAMETERS


def read(source: Source) -> Iterator[Rows]:
    records = []
    for block in lines.blocks(source):
        for line, text in enumerate(block.lines, block.first_line):
            if not _counts(text):
                continue
            if not (pairs := pairs_in(text)):
                source.skip(1, line)
            records += [
                {"line": line, "name": name, "value": _harmless(name, value)}
                for name, value in pairs
                if value
            ]
    yield Rows(PARAMETERS, PARAMETERS.of_records(records))


def _counts(text: str) -> bool:
    return not _NO_SETTING.fullmatch(text.strip())


def _harmless(name: str, value: str) -> str:
    return HIDDEN if len(value) > LONGEST_VALUE or may_hold_secret(f"{name}={value}") else value
