"""Which hosts are the database's. Only these are added up, so none is one by default."""

import json
import posixpath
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
_HELPER_WORDS = {
    *("proxy", "proxysql", "haproxy", "maxscale", "router", "pgbouncer", "garbd", "arbiter"),
    *("pmm", "monitor", "monitoring", "prometheus", "grafana"),
}
_DATABASE_WORDS = {
    *("db", "database", "mysql", "mysqld", "maria", "mariadb", "percona", "pxc", "galera"),
    *("pg", "postgres", "primary", "secondary", "master", "slave", "replica"),
}
_SERVER_OPTION = re.compile(r"--(?:mysql|pgsql)-host[= ]['\"]?([^\s'\"]+)")
_ADDRESS = re.compile(r"(?!127\.|0\.)\d+\.\d+\.\d+\.\d+")
_MANAGED = re.compile(
    r".*\.(?:rds\.amazonaws\.com(?:\.cn)?|database\.azure\.com|rds\.aliyuncs\.com|aivencloud\.com"
    r"|db\.ondigitalocean\.com|tidbcloud\.com|psdb\.cloud)",
    re.IGNORECASE,
)


class Seen(NamedTuple):
    """The hosts around one run or event. Two tools may know one machine by two names."""

    recorded: frozenset[str]
    """By collectors, which someone chose to keep with the run."""
    exported: frozenset[str]
    """By monitoring, which may watch a whole fleet."""
    loaded: frozenset[str] = frozenset()
    """Those that the load is known to have gone to."""
    senders: frozenset[str] = frozenset()
    """Those that cannot be the server to which it went."""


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
        roles = dict.fromkeys(seen.senders, CLIENT) | roles
        for group, were_chosen in ((seen.recorded, True), (seen.exported, False)):
            roles |= self._of_the_rest(group - {UNNAMED}, roles, seen.loaded, were_chosen)
        return {UNNAMED: DATABASE} | roles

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
        # A proxy takes the load and passes it on, so being addressed does not make it a database.
        helpers = {host for host in rest - self._serving if _words(host) & _HELPER_WORDS}
        helpers = helpers if has_database or rest - helpers else set()
        rest -= helpers
        left_out = dict.fromkeys(clients, CLIENT) | dict.fromkeys(helpers, OTHER)
        databases = rest & loaded
        is_told = has_database or bool(databases)
        if self._rest_are_databases or (len(rest) == 1 and not has_database):
            databases = rest
        elif were_chosen:
            databases |= {h for h in rest if h in self._serving or _words(h) & _DATABASE_WORDS}
        if rest - databases and not is_told:
            return left_out | dict.fromkeys(rest, UNKNOWN)
        return left_out | dict.fromkeys(rest, OTHER) | dict.fromkeys(databases, DATABASE)


def addressed(command: str, hosts: Collection[str]) -> set[str]:
    """The hosts that a sysbench command line names as its servers."""
    wanted = set(map(_short, _servers(command)))
    return {host for host in hosts if _short(host) in wanted}


def senders(command: str, recorded: Collection[str]) -> set[str]:
    """No collector runs on a cloud's managed server, nor on one with another address.

    Of several hosts with other addresses, the command may name a balancer in front of them.
    """
    servers = _servers(command)
    if servers and all(map(_MANAGED.fullmatch, servers)):
        return set(recorded)
    names = [_short(name) for name in (*servers, *recorded)]
    is_apart = len(recorded) == 1 and len(set(names)) == len(names) > 1
    return set(recorded) if is_apart and all(map(_ADDRESS.fullmatch, names)) else set()


def client_by_file_name(path: str, logs: Collection[str]) -> str | None:
    """For a collector that names no host: vmstat_client.txt, unless its log is named so too."""
    own, *of_logs = (
        set(re.findall("[a-z]+", posixpath.basename(each).lower())) for each in (path, *logs)
    )
    return CLIENT if own.difference(*of_logs) & _CLIENT_WORDS else None


def _servers(command: str) -> list[str]:
    option = _SERVER_OPTION.search(command)
    return option[1].split(",") if option else []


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
