"""The server's sections of a my.cnf.

configparser does not fit: options repeat, may lack a value, and are indented at will.
"""

import re
from collections.abc import Iterator

from benchbook.errors import listed
from benchbook.readers import lines
from benchbook.readers.settings.tables import Setting, rows_of
from benchbook.readers.source import Head, Rows, Source

_SERVER_SECTIONS = ("mysqld", "mariadb", "mariadbd", "server", "galera")
_ONE_SERVER_OF_MANY = re.compile(r"(?:mysqld|mariadbd?)[-.@]?[0-9].*|mysqld[.@].+")
# Other programs have a [server] section too.
_SIGN = re.compile(r"(?i)\[\s*(?:mysqld|mariadbd?)\s*\]|innodb[-_]")
_SECTION = re.compile(r"\[([^\]]+)\]\s*(?:[#;].*)?")
_OPTION = re.compile(r"(?P<name>[A-Za-z][\w.-]*+)\s*+(?:=\s*+(?P<value>.*)|#.*)?")
# Before Python 3.11.5, a possessive group such as (?:...)*+ can match wrongly.
_QUOTED = re.compile(r"""(["'])((?:\\.|(?!\1)[^\\])*)\1\s*(?:#.*)?""")
_SWITCH = re.compile(r"(skip|disable|enable)_(.+)")
_OWN_VARIABLES = re.compile(
    r"skip_(?:external_locking|grant_tables|name_resolve|networking|show_database|\w+_start)"
)


def recognises(head: Head) -> bool:
    if "[" not in head.text or head.text.startswith("#!"):
        return False
    texts = [text for text in map(str.strip, head.text.split("\n", 2000)[:2000]) if _counts(text)]
    sections = [found[1].strip().lower() for text in texts if (found := _SECTION.fullmatch(text))]
    if not set(sections) & set(_SERVER_SECTIONS) or not any(map(_SIGN.match, texts)):
        return False
    options = sum(bool(_OPTION.fullmatch(text)) for text in texts)
    return 2 * (options + len(sections)) > len(texts)


def read(source: Source) -> Iterator[Rows]:
    settings = []
    section = ""
    left_out: dict[str, None] = {}
    for block in lines.blocks(source):
        for line, printed in enumerate(block.lines, block.first_line):
            text = printed.strip()
            if text.startswith("!include"):
                left_out["the files that it includes"] = None
            elif not _counts(text):
                continue
            elif heading := _SECTION.fullmatch(text):
                section = heading[1].strip().lower()
            elif not (option := _OPTION.fullmatch(text)):
                source.skip(1, line)
            elif section in _SERVER_SECTIONS:
                settings.append(_setting(line, option["name"], option["value"]))
            elif _ONE_SERVER_OF_MANY.fullmatch(section):
                left_out[f"[{section}], which only some servers read"] = None
    if left_out:
        source.notes.append(f"left out: {listed(left_out)}")
    yield rows_of(settings, declared=True)


def _counts(text: str) -> bool:
    return bool(text) and text[0] not in "#;"


def _setting(line: int, name: str, value: str | None) -> Setting:
    name = name.lower().replace("-", "_").removeprefix("loose_")
    if value is not None:
        quoted = _QUOTED.fullmatch(value)
        return Setting(line, name, quoted[2] if quoted else value.partition("#")[0].strip())
    switch = _SWITCH.fullmatch(name)
    if switch and not _OWN_VARIABLES.fullmatch(name):
        return Setting(line, switch[2], "ON" if switch[1] == "enable" else "OFF")
    return Setting(line, name, "ON")
