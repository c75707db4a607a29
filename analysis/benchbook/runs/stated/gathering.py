"""Each run's facts from its command line, its log, its heading and the settings beside it."""

import re
from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from benchbook.redaction import HIDDEN
from benchbook.runs.ownership import Owners
from benchbook.runs.record import Record, grouped
from benchbook.runs.settings import Settings, parameters_by_log, server_settings_by_log
from benchbook.runs.stated.headings import DEFAULT, heading_facts
from benchbook.runs.stated.incidentals import (
    counts_repeats,
    is_incidental,
    known_words,
    without_incidentals,
)

_OPTION = re.compile(r"""(?<!\S)--([\w-]+)(?:=("[^"]*"|'[^']*'|\S*))?""")
_TEST_OPTION = re.compile(
    r"(?:Prime numbers limit|Maximum prime).*: (?P<cpu_max_prime>[0-9]+)"
    r"|[Bb]lock size:? (?P<block_size>.+)|Doing (?P<file_test_mode>.+) test"
    r"|operation: (?P<memory_oper>.+)|Extra file open flags: (?P<file_extra_flags>.+)"
)
TARGET = re.compile(r"(?:mysql|pgsql)_(?:host|port|socket|db)|machine")
"""The facts that say where sysbench ran, and which server and schema it loaded."""
_OLD_OPTIONS = {"oltp_tables_count": "tables", "oltp_num_tables": "tables"}
# A command that spells one of these out is the same as one that does not.
_DEFAULTS = {
    "db_driver": "mysql",
    "mysql_storage_engine": "innodb",
    "mysql_host": "localhost",
    "mysql_port": "3306",
    "mysql_db": "sbtest",
    "pgsql_host": "localhost",
    "pgsql_port": "5432",
    "pgsql_db": "sbtest",
    "tables": "1",
    "table_size": "10000",
    "range_size": "100",
    "cpu_max_prime": "10000",
}


class Origin(Enum):
    """In the order in which they are trusted to say how runs differ."""

    COMMAND = "the command line"
    LOG = "the log"
    PARAMETERS = "a file beside the log"
    HEADING = "the text above the run"
    SERVER = "the server's settings"


class Fact(NamedTuple):
    origin: Origin
    name: str


Facts = dict[Fact, dict[int, str]]
"""The value of each fact, by the position of the run."""


def gather_facts(con: DuckDBPyConnection, records: list[Record], owners: Owners) -> Facts:
    """Those that differ between the runs, without what is incidental."""
    paths = [record.facts["path"] for record in records]
    parameters = parameters_by_log(con, owners)
    stated: Mapping[Origin, list[Settings]] = {
        Origin.COMMAND: _commands(records),
        Origin.LOG: [_announced(record) for record in records],
        Origin.PARAMETERS: [parameters.get(path, {}) for path in paths],
        Origin.HEADING: [*heading_facts(records)],
        Origin.SERVER: _server_settings(con, records, owners),
    }
    facts: Facts = {}
    for origin, of_runs in stated.items():
        for name in dict.fromkeys(name for own in of_runs for name in own):
            values = {
                at: value
                for at, own in enumerate(of_runs)
                if (value := own.get(name)) and HIDDEN not in value
            }
            is_target = origin in (Origin.COMMAND, Origin.LOG) and TARGET.fullmatch(name)
            if is_target:
                # Numbered repeats often get a fresh server each.
                values = {at: text for at, text in values.items() if not _is_counted(records[at])}
            if len(set(values.values())) < 2:
                continue
            if is_incidental(name) and not is_target:
                values = known_words(values)
            elif origin not in (Origin.COMMAND, Origin.LOG):
                values = _chosen(name, values, records)
            facts[Fact(origin, name)] = values
    return facts


def _is_counted(record: Record) -> bool:
    is_numbered = record.labels.get("repeat") and not record.stamp
    return bool(is_numbered) or counts_repeats(record.fact("heading") or "")


def _chosen(name: str, values: dict[int, str], records: list[Record]) -> dict[int, str]:
    if name in ("script", "test", "lua", "workload"):
        values = {at: text.rpartition("/")[2].removesuffix(".lua") for at, text in values.items()}
    elif name.endswith(("version", "commit", "build", "instance", "kernel")):
        return values
    plain = without_incidentals((text, records[at].fact("threads")) for at, text in values.items())
    return {at: text for at, text in zip(values, plain, strict=True) if text}


def _commands(records: list[Record]) -> list[Settings]:
    given = [_options(record.fact("command") or "") for record in records]
    defaults = {name: _DEFAULTS.get(name, DEFAULT) for options in given for name in options}
    return [
        {"test": record.fact("script")} | defaults | options if record.fact("command") else {}
        for record, options in zip(records, given, strict=True)
    ]


def _options(command: str) -> dict[str, str | None]:
    """None stands for a value that a shell's variable hides."""
    options = {}
    for written, value in _OPTION.findall(command):
        name = written.replace("-", "_")
        name = _OLD_OPTIONS.get(name, name.removeprefix("oltp_"))
        text = value.strip("\"'")
        options[name] = None if "$" in text else "on" if text in ("", "true") else text
    options.pop("test", None)  # the script, as 0.5 names it
    return options


def _announced(record: Record) -> Settings:
    printed = map(_TEST_OPTION.match, (record.fact("test_options") or "").split("; "))
    options = {each.lastgroup: each[each.lastgroup] for each in printed if each and each.lastgroup}
    lines = (record.fact("announced") or "").splitlines()
    return options | {"machine": record.fact("host")} | dict(line.split("=", 1) for line in lines)


def _server_settings(
    con: DuckDBPyConnection, records: list[Record], owners: Owners
) -> list[Settings]:
    """Only those that differ between would-be repeats, since a server has hundreds."""
    alike = grouped(records, lambda record: (record.labelled(), record.load))
    pooled = [paths for runs in alike if len(paths := {run.facts["path"] for run in runs}) > 1]
    found: list[dict[str, str | None]] = [{} for _ in records]
    # What a server reports comes last, as it outranks what its file declares.
    for declared in (True, False) if pooled else ():
        of_log = server_settings_by_log(con, owners, declared)
        differing: set[str] = set()
        for paths in pooled:
            several = [of_log[path] for path in paths if path in of_log]
            for other in several[1:]:
                if other is not several[0]:
                    differing |= {name for name, _ in other.items() ^ several[0].items()}
        # The server and its version explain many other differences.
        names = sorted(differing, key=lambda name: (not name.endswith(("version", "engine")), name))
        for record, own in zip(records, found, strict=True):
            if (settings := of_log.get(record.facts["path"])) is not None:
                own |= {name: settings.get(name, DEFAULT if declared else None) for name in names}
    return [*found]
