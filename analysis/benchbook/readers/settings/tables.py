"""The tables of settings, and the one way into that of a server's."""

from collections.abc import Iterable
from typing import NamedTuple

from benchbook.readers.source import Rows
from benchbook.redaction import HIDDEN, is_secret, redact
from benchbook.schema.stored import LINE, Column, Table

SERVER_SETTINGS = Table(
    "server_settings",
    "One row per setting in a SHOW VARIABLES dump or a my.cnf; the last one where a name repeats",
    (
        LINE,
        Column("name", "VARCHAR", "In lower case, with underscores"),
        Column("value", "VARCHAR", f"As written, without quotes; {HIDDEN} for a secret"),
        Column("declared", "BOOLEAN", "True if from a my.cnf, false if the server reported it"),
    ),
)
PARAMETERS = Table(
    "parameters",
    "One row per setting in a short file of `key: value` or `key=value` lines",
    (
        LINE,
        Column("name", "VARCHAR", "In lower case, with underscores"),
        Column("value", "VARCHAR", f"As written, without quotes; {HIDDEN} if it may be a secret"),
    ),
)
TABLES = (SERVER_SETTINGS, PARAMETERS)

# Switches such as secure_auth have a secret's name, but nothing to hide.
_HARMLESS = ("", "ON", "OFF")


class Setting(NamedTuple):
    line: int
    name: str
    value: str


def rows_of(settings: Iterable[Setting], *, declared: bool) -> Rows:
    last = sorted({setting.name: setting for setting in settings}.values())
    columns = {
        "line": [setting.line for setting in last],
        "name": [setting.name for setting in last],
        "value": [_without_secrets(setting) for setting in last],
        "declared": [declared] * len(last),
    }
    return Rows(SERVER_SETTINGS, SERVER_SETTINGS.of_columns(columns))


def _without_secrets(setting: Setting) -> str:
    if setting.value in _HARMLESS:
        return setting.value
    return HIDDEN if is_secret(setting.name) else redact(setting.value)
