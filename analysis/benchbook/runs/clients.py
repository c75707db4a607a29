"""Several sysbench processes that loaded one server at once are one run: their sum."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from benchbook.errors import BenchbookError, listed, suggest
from benchbook.findings import Code, Finding
from benchbook.runs import labels
from benchbook.runs.record import Record, grouped

NO_CLIENTS = "none"
# Clients of one run start and end within this share of its length.
MOST_SKEW = 0.1

_CLIENT = re.compile(
    r"(?:\w+_)?(?:c|cl|cli|client|loader|loadgen|load|generator|gen|driver|app|worker|proc"
    r"|process|sysbench|sb|number)(?:_id|_no)?"
)
_WORDS = re.compile(r"[0-9]+|[^\W\d_]+")
_SERVER = re.compile(r"--(?:mysql|pgsql)-(?:host|port|socket)=\S+")
_ADDED = (
    *("threads", "rate", "events", "tps", "qps", "transactions", "reads", "writes", "others"),
    *("errors", "reconnects", "read_kib_s", "write_kib_s", "latency_sum_ms", "fatal_lines"),
)
_RATES = (
    *("tps", "qps", "reads_s", "writes_s", "others_s", "errors_s", "reconnects_s"),
    *("read_kib_s", "write_kib_s"),
)


def with_clients_added(records: list[Record], declared: str | None) -> list[Record]:
    """The runs, with each sum in the place of its first client."""
    if declared == NO_CLIENTS:
        return records
    names = list({name: None for record in records for name in record.labels})
    if declared and records and declared not in names:
        cause = f"`clients` names {declared!r}, which is no label"
        raise BenchbookError(cause, suggest(declared, names), path="study.yml")
    for name in [declared] if declared else [*_client_labels(records), ""]:
        live = [record for record in records if record.facts["status"] != "failed"]
        alike = grouped(live, lambda record: record.labelled(without=(name, "start")))  # noqa: B023
        find = _declared_together if declared else _seen_together
        together = [clients for runs in alike for clients in find(runs, name) if len(clients) > 1]
        if together or declared:
            records = _with_sums(records, together, name)
    return records


def _client_labels(records: list[Record]) -> list[str]:
    """Those that are named like a client and only number it, unlike client=remote."""
    names = {name: None for record in records for name in record.labels}
    return [
        name
        for name in names
        if all(
            _CLIENT.fullmatch(name if len(text) < 3 else re.sub(r"[-_]?(?:[0-9]+|\b.)$", "", text))
            for record in records
            if (text := (record.labels.get(name) or "").lower())
        )
    ]


def _seen_together(runs: list[Record], name: str) -> list[list[Record]]:
    """By their clocks. With no label to say so, only if nothing hints at several servers."""
    timed = [run for run in runs if run.fact("clock_kind") in ("utc", "local") and _span(run)]
    together: list[list[Record]] = []
    for run in sorted(timed, key=_span):
        if together and _coincide(together[-1][0], run):
            together[-1].append(run)
        else:
            together.append([run])
    return [clients for clients in together if name or _may_share_server(clients)]


def _span(run: Record) -> tuple[float, ...]:
    start, length = run.fact("started_s"), run.fact("total_time_s")
    return () if start is None else (start, start + (length or math.nan))


def _coincide(first: Record, other: Record) -> bool:
    """A client that was killed has no end to compare."""
    (start, end), (other_start, other_end) = _span(first), _span(other)
    slack = MOST_SKEW * (first.fact("total_time_s") or other.fact("total_time_s") or 0)
    return other_start - start <= slack and not abs(other_end - end) > slack


def _may_share_server(clients: list[Record]) -> bool:
    are_copies = len({run.facts["sha256"] for run in clients}) < len(
        {run.facts["path"] for run in clients}
    )
    servers = {tuple(_SERVER.findall(run.fact("command") or "")) for run in clients}
    are_sql = all(run.fact("workload") == "sql" for run in clients)
    return are_sql and len(servers) == 1 and not are_copies


def _declared_together(runs: list[Record], name: str) -> list[list[Record]]:
    """Where a client has several runs, those go together that are most alike."""
    runs = [run for run in runs if run.labels.get(name)]
    position = {
        id(run): at
        for own in grouped(runs, lambda run: (run.facts["path"], run.labels[name]))
        for at, run in enumerate(own)
    }

    def rest_of_path(run: Record) -> Hashable:
        own = Counter(_WORDS.findall(run.labels[name] or ""))
        return frozenset((Counter(_WORDS.findall(run.facts["path"])) - own).items())

    def has_twins(clients: list[Record]) -> bool:
        return len({run.labels[name] for run in clients}) < len(clients)

    together = [runs]
    keys: list[Callable[[Record], Hashable]] = [
        lambda run: position[id(run)],
        lambda run: run.load,
        rest_of_path,
    ]
    for key in keys:
        together = [
            part
            for clients in together
            for part in (grouped(clients, key) if has_twins(clients) else [clients])
        ]
    for clients in filter(has_twins, together):
        raise BenchbookError(
            f"it is not clear which of {listed(run.facts['path'] for run in clients)} ran together",
            f"Give the runs of one `{name}` different labels, such as `repeat`.",
            path="study.yml",
        )
    return together


def _with_sums(records: list[Record], together: list[list[Record]], name: str) -> list[Record]:
    order = {id(record): at for at, record in enumerate(records)}
    ordered = [sorted(clients, key=lambda run: order[id(run)]) for clients in together]
    sums = {id(clients[0]): _sum(clients, name) for clients in ordered}
    added = {id(run) for clients in ordered for run in clients[1:]}
    records = [sums.get(id(record), record) for record in records if id(record) not in added]
    live = [record for record in records if record.facts["status"] != "failed"]
    # The 32 of two clients' load-32.log was no label either, but the threads of their sum.
    for label in {label for record in records for label in record.labels}:
        having = [record for record in live if record.labels.get(label)]
        is_varied = len({record.labels[label] for record in having}) > 1
        is_load = all(run.labels[label] == labels.spell(run.load[0]) for run in having)
        if is_load if is_varied else label == name:
            for record in records:
                record.labels.pop(label, None)
    return records


def _sum(clients: list[Record], name: str) -> Record:
    each = pd.DataFrame([run.facts for run in clients])
    totals = {column: each[column].astype("float64").sum(skipna=False) for column in _ADDED}
    lateness = (each.started_s.max() - each.started_s).fillna(0)
    weights = each.tps / totals["tps"]
    facts: dict[str, Any] = clients[0].facts | totals
    facts |= {
        "status": "complete" if (each.status == "complete").all() else "incomplete",
        "started_s": each.started_s.max(),
        "total_time_s": (each.total_time_s - lateness).min(skipna=False),
        "latency_avg_ms": (each.latency_avg_ms * weights).sum(skipna=False),
        "latency_min_ms": each.latency_min_ms.min(),
        "latency_max_ms": each.latency_max_ms.max(),
        # Percentiles cannot be added. That of all events is at most the worst client's.
        "latency_percentile_ms": each.latency_percentile_ms.max(skipna=False),
        "fatal_message": next(iter(each.fatal_message.dropna()), None),
    }
    return replace(
        clients[0],
        facts=facts,
        labels={label: text for label, text in clients[0].labels.items() if label != name},
        collector_patterns=[pattern for run in clients for pattern in run.collector_patterns],
        clients=[facts for run in clients for facts in run.clients or [run.facts]],
    )


def members_of(records: dict[int, Record]) -> pd.DataFrame:
    """A row per run and execution in it, with the seconds by which it began before the last."""
    rows = [
        (run_id, each["file_id"], each["execution"], run.facts["started_s"] - each["started_s"])
        for run_id, run in records.items()
        if run.facts["origin"] == "log"
        for each in run.clients or [run.facts]
    ]
    types = dict.fromkeys(("run_id", "file_id", "execution"), "int64") | {"lead_s": "float64"}
    return pd.DataFrame(rows, columns=list(types)).astype(types).fillna(0)


def summed_intervals(con: DuckDBPyConnection, members: pd.DataFrame) -> pa.Table:
    """For each run of several clients, the intervals that all of them reported, added up."""
    sizes = members.groupby("run_id").run_id.transform("size")
    con.register("run_clients", members.assign(clients=sizes)[sizes > 1])
    sums = ", ".join(f"sum({name}) AS {name}" for name in _RATES)
    return con.sql(f"""
        WITH aligned AS (
            SELECT * REPLACE (round(t_s - round(lead_s / length_s) * length_s, 3) AS t_s)
            FROM run_clients JOIN intervals USING (file_id, execution)
            WHERE tps IS NOT NULL AND length_s > 0
        )
        SELECT run_id, t_s, min(line) AS line, max(length_s) AS length_s, {sums},
               sum(threads)::INTEGER AS threads, max(latency_percentile_ms) AS latency_percentile_ms
        FROM aligned WHERE t_s > 0 GROUP BY run_id, t_s HAVING count(*) = max(clients)
    """).to_arrow_table()


def client_findings(records: dict[int, Record], declared: str | None) -> list[Finding]:
    """Of the sums that nobody asked for, and of the runs that look like clients but stay apart."""
    if declared:
        return []
    logs = {run_id: run for run_id, run in records.items() if run.facts["origin"] == "log"}
    findings = []
    if sums := [run_id for run_id, run in logs.items() if run.clients]:
        about = listed({each["path"]: 0 for run_id in sums for each in logs[run_id].clients}, 2)
        message = "By their clocks they ran at once, so they are added up as clients of one server."
        findings.append(Finding(Code.CLIENTS_ADDED, about, message, tuple(sums)))
    numbering = _client_labels(list(logs.values()))
    for name in {name: None for run in logs.values() for name in run.labels}:
        having = [run_id for run_id, run in logs.items() if run.labels.get(name)]
        alike = grouped(having, lambda at: (logs[at].labelled(without=(name,)), logs[at].load))  # noqa: B023
        signs = {
            tuple(run_ids): sign
            for run_ids in alike
            if (sign := _sign_of_clients([logs[at] for at in run_ids], name, name in numbering))
        }
        if signs:
            run_ids = tuple(run_id for own in signs for run_id in own)
            about = listed({logs[at].facts["path"]: 0 for at in run_ids}, 2)
            message = f"{next(iter(signs.values()))} To add them up, set `clients: {name}`."
            findings.append(Finding(Code.CLIENTS_SUSPECTED, about, message, run_ids))
    return findings


def _sign_of_clients(runs: list[Record], name: str, is_numbering: bool) -> str | None:
    threads = runs[0].fact("threads")
    if len({run.labels[name] for run in runs}) < max(len(runs), 2) or not threads:
        return None
    numbers = set.intersection(*(set(_WORDS.findall(run.facts["path"])) for run in runs))
    total, own = labels.spell(threads * len(runs)), labels.spell(threads)
    is_numbered = all(re.fullmatch(r"\D*0?[0-9]", run.labels[name] or "") for run in runs)
    if is_numbered and total in numbers and own not in numbers:
        return f"Their names say {total}, and each of the {len(runs)} logs has {own} threads."
    if all(_span(run) for run in runs):
        are_at_once = len(_seen_together(runs, name)) == 1 and name not in labels.PER_RUN
        return "By their clocks they ran at once." if is_numbered and are_at_once else None
    is_client = re.search("client|load(?:er|gen)|generator", f"{name} {runs[0].labels[name]}")
    counts = sorted(re.sub(r"\D", "", run.labels[name] or "").lstrip("0") for run in runs)
    if is_numbering and is_client and counts[0] in ("", "1"):
        return "Their names number them as clients, and no clock says when they ran."
    return None
