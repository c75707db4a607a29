"""Which files of settings serve which logs, and which settings say nothing about a run."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

from duckdb import DuckDBPyConnection

from benchbook.redaction import is_secret
from benchbook.runs.ownership import Owners

Settings = Mapping[str, str | None]

# These differ from host to host or from moment to moment, whatever was tuned.
_NOISE = re.compile(
    r"""hostname | server_(id|uu?id) | port | timestamp | pseudo_thread_id | rand_seed\d | user
    | report_(host|port) | (warning|error)_count | (last_)?insert_id | identity | statement_id
    | (bind|admin|mysqlx_bind)_address | \w+_port | \w*socket | pid_file | log_error
    | (general|slow_query)_log_file | (log_bin|relay_log)_(basename|index) | relay_log
    | gtid_(executed|purged|owned|\w+_pos|binlog_state) | wsrep_node_\w+ | system_time_zone
    | basedir | \w*(plugin|character_sets|lc_messages)_dir | \w*ssl_(ca|capath|cert|key)""",
    re.VERBOSE,
)


@cache
def is_noise(name: str) -> bool:
    return bool(_NOISE.fullmatch(name)) or is_secret(name)


def parameters_by_log(con: DuckDBPyConnection, owners: Owners) -> dict[str, Settings]:
    return _by_log(con, owners, "parameters", "true")


def server_settings_by_log(
    con: DuckDBPyConnection, owners: Owners, declared: bool
) -> dict[str, Settings]:
    """Those that my.cnf declares, or those that the server reported."""
    return _by_log(con, owners, "server_settings", f"declared = {declared}")


def _by_log(con: DuckDBPyConnection, owners: Owners, table: str, which: str) -> dict[str, Settings]:
    """A file serves the logs beside it that are named most like it, or all the logs below it."""
    files = con.execute(f"""
        SELECT path, list(name ORDER BY line), list(value ORDER BY line)
        FROM {table} JOIN files USING (file_id) WHERE {which} GROUP BY path ORDER BY path
    """).fetchall()
    offers: dict[str, list[tuple[Any, Settings]]] = defaultdict(list)
    for path, names, values in files:
        settings = {n: v for n, v in zip(names, values, strict=True) if not is_noise(n)}
        claim = owners.claim(path)
        for log in claim.logs:
            depth = posixpath.commonpath([path, log]).count("/")
            offers[log].append(((claim.beside, depth, -len(claim.logs)), settings))
    served = {}
    for log, offered in offers.items():
        best = max(nearness for nearness, _ in offered)
        served[log] = merged([each for nearness, each in offered if nearness == best])
    return served


def merged(several: list[Settings]) -> Settings:
    """Where sources give one setting different values, all are shown."""
    if several and all(each is several[0] or each == several[0] for each in several):
        return several[0]
    values = defaultdict(set)
    for settings in several:
        for name, value in settings.items():
            values[name].add(value or "")
    return {name: " | ".join(sorted(each)) for name, each in values.items()}
