"""Which hosts are the database's. Only these are added up, so none is one by default."""

import json
import re
from collections.abc import Collection
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from benchbook.config.model import DATABASE, PMM_SERVER, Manifest
from benchbook.samples.quantities import Quantities
from benchbook.samples.quantities.vocabulary import DATABASE_UNITS, host_in

CLIENT, MONITOR, OTHER, UNKNOWN = "client", "monitor", "other", "unknown"
UNNAMED = ""

_SERVER_METRICS = "^(mysql|pg|mongodb)_"
_CLIENT_WORDS = {"client", "loadgen", "loadgenerator"}
# One machine with such a name may well run the server too.
_WEAK_CLIENT_WORDS = {"load", "loader", "sysbench", "driver", "generator", "runner", "app"}
_DATABASE_WORDS = {
    *("db", "database", "mysql", "mysqld", "maria", "mariadb", "percona", "pxc", "galera"),
    *("pg", "postgres", "primary", "secondary", "master", "slave", "replica"),
}
_SERVER_OPTION = re.compile(r"--(?:mysql|pgsql)-host[= ]['\"]?([^\s'\"]+)")


class Seen(NamedTuple):
    """The hosts around one run or event. Two tools may know one machine by two names."""

    recorded: frozenset[str]
    """By collectors, which someone chose to keep with the run."""
    exported: frozenset[str]
    """By monitoring, which may watch a whole fleet."""
    loaded: frozenset[str] = frozenset()
    """Those that the load is known to have gone to."""


class Hosts:
    def __init__(self, manifest: Manifest, serving: Collection[str]) -> None:
        """`serving` are the hosts that have a database's series in an export."""
        self._declared = {PMM_SERVER: MONITOR} | manifest.hosts
        # Who lists the hosts that are no databases need not list the others.
        self._rest_are_databases = any(role != DATABASE for role in manifest.hosts.values())
        self._serving = set(serving)

    def roles(self, seen: Seen) -> dict[str, str]:
        everyone = seen.recorded | seen.exported
        roles = {host: role for host, role in self._declared.items() if host in everyone}
        if everyone & self._serving:
            roles = dict.fromkeys(seen.exported - self._serving - {UNNAMED}, OTHER) | roles
        for group, were_chosen in ((seen.recorded, True), (seen.exported, False)):
            roles |= self._of_the_rest(group - {UNNAMED}, roles, seen.loaded, were_chosen)
        return roles | {UNNAMED: DATABASE}

    def _of_the_rest(
        self,
        group: frozenset[str],
        settled: dict[str, str],
        loaded: frozenset[str],
        were_chosen: bool,
    ) -> dict[str, str]:
        rest = set(group - settled.keys())
        has_database = any(settled.get(host) == DATABASE for host in group)
        unproven = rest - self._serving - loaded
        clients = {host for host in unproven if _words(host) & _CLIENT_WORDS}
        likely = {host for host in unproven if _is_named_like_a_client(host)}
        clients |= likely if has_database or rest - likely - clients else set()
        rest -= clients
        databases = rest & loaded
        is_told = has_database or bool(databases)
        if self._rest_are_databases or (len(rest) == 1 and not has_database):
            databases = rest
        elif were_chosen:
            databases |= {h for h in rest if h in self._serving or _words(h) & _DATABASE_WORDS}
        if rest - databases and not is_told:
            return dict.fromkeys(clients, CLIENT) | dict.fromkeys(rest, UNKNOWN)
        roles = dict.fromkeys(rest, OTHER) | dict.fromkeys(databases, DATABASE)
        return roles | dict.fromkeys(clients, CLIENT)


def addressed(command: str, hosts: Collection[str]) -> set[str]:
    """The hosts that a sysbench command line names as its servers."""
    option = _SERVER_OPTION.search(command)
    wanted = {_short(name) for name in option[1].split(",")} if option else set()
    return {host for host in hosts if _short(host) in wanted}


def serving_hosts(con: DuckDBPyConnection, quantities: Quantities) -> set[str]:
    """A dump's other metrics tell as much as those that have a meaning."""
    raw = con.execute(
        f"SELECT DISTINCT labels FROM series WHERE regexp_matches(metric, '{_SERVER_METRICS}')"
    ).fetchall()
    known = (each for each in quantities.series.to_pylist() if each["quantity"] in DATABASE_UNITS)
    hosts = [*(host_in(json.loads(labels)) for (labels,) in raw), *(each["host"] for each in known)]
    return {host for host in hosts if host}


def _is_named_like_a_client(host: str) -> bool:
    return bool(_words(host) & _WEAK_CLIENT_WORDS) and not _words(host) & _DATABASE_WORDS


def _words(host: str) -> set[str]:
    return set(re.findall("[a-z]+", _short(host)))


def _short(host: str) -> str:
    """Without its domain; an address stays whole, and is the same as EC2's name for it."""
    if address := re.fullmatch(r"(?:ip-)?(\d+)[.-](\d+)[.-](\d+)[.-](\d+)(?:\..*)?", host):
        return ".".join(address.groups())
    return host.lower().partition(".")[0]
