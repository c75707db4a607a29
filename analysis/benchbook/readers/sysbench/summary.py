"""The statistics that sysbench prints at a checkpoint and at the end, and a whole run's figures.

A checkpoint resets the counters, so a run's summaries add up.
"""

import re
from collections import Counter
from enum import IntEnum, auto
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from benchbook.readers.sysbench.rows import MS_PER
from benchbook.redaction import redact

MOST_LINES = 200
_COUNTS = ("events", "transactions", "reads", "writes", "others", "errors", "reconnects")
_AMOUNTS = (*_COUNTS, "queries", "read_kib", "write_kib", "latency_sum_ms", "latency_sum_s")
_RATES = ("tps", "qps", "eps", "reads_s", "writes_s", "others_s", "read_mib_s", "write_mib_s")


class Section(IntEnum):
    """In the order printed, so that a step back begins another summary."""

    NONE = auto()
    HISTOGRAM = auto()
    TEST = auto()
    QUERIES = auto()
    THROUGHPUT = auto()
    GENERAL = auto()
    LATENCY = auto()
    FAIRNESS = auto()


class Entry(NamedTuple):
    """What one line says."""

    values: dict[str, float]
    section: Section | None = None
    """Set for a heading."""
    workload: str | None = None
    old: bool = False
    opens: bool = True
    """False for a line such as `avg: 3`, which counts only within a summary."""
    has_remark: bool = False


_N = r"[0-9]{1,15}(?:\.[0-9]{1,9})?"
# What people add to a pasted line, with or without a space.
_REMARK = r"(?:#|//|--|<-|[^\x00-\x7f]).*"
_KIB_PER = {"": 1 / 1024, "K": 1.0, "M": 2.0**10, "G": 2.0**20, "T": 2.0**30}


def kib(number: str, unit: str) -> float:
    """sysbench's sizes are powers of 1024, however it spells them."""
    return float(number) * _KIB_PER[unit.upper()]


def _pattern(template: str) -> re.Pattern[str]:
    """{name} is a number to keep, {} one to pass over. A remark may follow."""
    kept = re.sub(r"\{(\w+)\}", rf"(?P<\1>{_N})", template).replace("{}", _N)
    return re.compile(rf"{kept}(?P<remark> .*|{_REMARK})?")


_HEADINGS = {
    "latency histogram (values are in milliseconds)": Entry({}, Section.HISTOGRAM),
    "sql statistics": Entry({}, Section.TEST, "sql"),
    "oltp test statistics": Entry({}, Section.TEST, "sql", old=True),
    "file operations": Entry({}, Section.TEST, "fileio"),
    "cpu speed": Entry({}, Section.TEST, "cpu"),
    "queries performed": Entry({}, Section.QUERIES, "sql"),
    "throughput": Entry({}, Section.THROUGHPUT, opens=False),
    "general statistics": Entry({}, Section.GENERAL),
    "test execution summary": Entry({}, Section.GENERAL, old=True),
    "latency (ms)": Entry({}, Section.LATENCY, opens=False),
    "latency statistics": Entry({}, Section.LATENCY, opens=False),
    "response time": Entry({}, Section.LATENCY, old=True, opens=False),
    "per-request statistics": Entry({}, Section.LATENCY, old=True, opens=False),
    "threads fairness": Entry({}, Section.FAIRNESS, opens=False),
    "value ------------- distribution ------------- count": Entry({}, opens=False),
}
_SQL, _FILEIO = Entry({}, workload="sql"), Entry({}, workload="fileio")
_MEMORY, _ANY, _WITHIN = Entry({}, workload="memory"), Entry({}), Entry({}, opens=False)
_DURATION = "(?: ?(?P<unit>[mu]?s))?"
_LABELLED: dict[str, list[tuple[Entry, re.Pattern[str]]]] = {}
for _label, _entry, _template in (
    ("read", _WITHIN, "{reads}"),
    ("write", _WITHIN, "{writes}"),
    ("other", _WITHIN, "{others}"),
    ("total", _WITHIN, "{queries}"),
    ("transactions", _SQL, r"{transactions} \({tps} per sec\.\)"),
    ("queries", _SQL, r"{} \({qps} per sec\.\)"),
    ("ignored errors", _WITHIN, r"{errors} \({} per sec\.\)"),
    ("deadlocks", _WITHIN, r"{errors} \({} per sec\.\)"),
    ("reconnects", _WITHIN, r"{reconnects} \({} per sec\.\)"),
    ("read/write requests", _WITHIN, r"{} \({} per sec\.\)"),
    ("other operations", _WITHIN, r"{} \({} per sec\.\)"),
    ("reads/s", _WITHIN, "{reads_s}"),
    ("writes/s", _WITHIN, "{writes_s}"),
    ("fsyncs/s", _WITHIN, "{others_s}"),
    ("read, mib/s", _FILEIO, "{read_mib_s}"),
    ("written, mib/s", _FILEIO, "{write_mib_s}"),
    ("read", _FILEIO, r"IOPS={reads_s} {read_mib_s} MiB/s"),
    ("write", _FILEIO, r"IOPS={writes_s} {write_mib_s} MiB/s"),
    ("fsync", _FILEIO, "IOPS={others_s}"),
    (
        "operations performed",
        _FILEIO,
        "{reads} (?:Read|reads), {writes} (?:Write|writes), {others} Other = {} Total",
    ),
    ("operations performed", _MEMORY, r"{} \( ?{eps} ops/sec\)"),
    ("total operations", _MEMORY, r"{} \( ?{eps} per second\)"),
    ("events per second", _ANY, "{eps}"),
    ("events/s (eps)", _ANY, "{eps}"),
    ("total time", _WITHIN, "{total_time_s} ?s"),
    ("time elapsed", _WITHIN, "{total_time_s} ?s"),
    ("total number of events", _ANY, "{events}"),
    ("total time taken by event execution", _WITHIN, "{latency_sum_s}s?"),
    ("number of unfinished transactions on forced shutdown", _ANY, "{unfinished}"),
    ("min", _WITHIN, "{latency_min_ms}" + _DURATION),
    ("avg", _WITHIN, "{latency_avg_ms}" + _DURATION),
    ("max", _WITHIN, "{latency_max_ms}" + _DURATION),
    ("sum", _WITHIN, "{latency_sum_ms}" + _DURATION),
    ("percentile", _WITHIN, "{latency_percentile_ms}" + _DURATION),
    ("events (avg/stddev)", _WITHIN, "{events_per_thread}/{}"),
    ("execution time (avg/stddev)", _WITHIN, "{}/{}"),
):
    _LABELLED.setdefault(_label, []).append((_entry, _pattern(_template)))

_PERCENTILE = re.compile(rf"(?:approx\. )?({_N})(?:th)? percentile")
_FILE_BYTES = re.compile(rf"Read ({_N})([KMGT]?)b Written ({_N})([KMGT]?)b Total transferred .*")
_REQUEST_RATE = re.compile(rf"({_N}) Requests/sec executed( ?{_REMARK})?")
_MEMORY_BYTES = re.compile(rf"{_N} Mi?B transferred \({_N} Mi?B/sec\)")
_ONLY_REMARK = re.compile(_REMARK)
_BUCKET = re.compile(rf"({_N}) \|\** ?([0-9]{{1,15}})")

_CSV_START = "TotalTime,RunningThreads,"
_CSV_ROW = re.compile(r"[0-9]{1,9},[0-9]{1,9}(?:,[0-9]{1,15}\.[0-9]{2})+")
# Whatever their headings say, the percentile is in ms and the other latencies are in seconds.
# Two decimals leave nothing of min, max and avg, so the mean comes from the sum.
_CSV_COLUMNS = {
    "TotalTime": "total_time_s",
    "totalEvents": "events",
    "Events/s": "tps",
    "operations/s": "qps",
    "tot reads": "reads",
    "Tot writes": "writes",
    "latencyPct": "latency_percentile_ms",
    "latencyPct95": "latency_percentile_ms",
    "Tot errors": "errors",
    "Tot reconnects": "reconnects",
    "Latency(ms) sum": "latency_sum_s",
}


def is_of_summary(text: str) -> bool:
    """Of a line's shape."""
    is_csv = text.startswith(_CSV_START) or re.fullmatch(r"0,0(?:,0\.0){18}", text)
    return bool(parse_entry(text) or _BUCKET.fullmatch(text) or is_csv)


def parse_entry(text: str) -> Entry | None:
    """What a line of a summary says. Its spaces have been collapsed."""
    label, _, rest = text.partition(":")
    label, rest = label.lower().rstrip(), rest.lstrip()
    if not rest:
        return _HEADINGS.get(label) or _unlabelled(text)
    if label in _HEADINGS and _ONLY_REMARK.fullmatch(rest):
        return _HEADINGS[label]._replace(has_remark=True)
    known = {}
    if "percentile" in label:
        if text == "percentile stats: disabled":
            return _WITHIN._replace(values={"percentile": 0, "latency_percentile_ms": 0})
        if rank := _PERCENTILE.fullmatch(label):
            label, known = "percentile", {"percentile": float(rank[1])}
    for entry, pattern in _LABELLED.get(label, ()):
        if found := pattern.fullmatch(rest):
            numbers = found.groupdict()
            has_remark = bool(numbers.pop("remark"))
            scale = MS_PER[numbers.pop("unit", None) or "ms"]
            values = {name: float(number) * scale for name, number in numbers.items()}
            return Entry(values | known, None, entry.workload, entry.old, entry.opens, has_remark)
    return None


def has_summary_label(text: str) -> bool:
    label, _, rest = text.lower().partition(":")
    # A web page can run a heading and its figures into one line.
    return label in _LABELLED or (label in _HEADINGS and ":" in rest)


def _unlabelled(text: str) -> Entry | None:
    if found := _FILE_BYTES.fullmatch(text):
        sizes = {"read_kib": kib(found[1], found[2]), "write_kib": kib(found[3], found[4])}
        return _FILEIO._replace(values=sizes, has_remark=True)
    if found := _REQUEST_RATE.fullmatch(text):
        return _FILEIO._replace(values={"eps": float(found[1])}, has_remark=bool(found[2]))
    return _WITHIN if _MEMORY_BYTES.fullmatch(text) else None


class Summary:
    def __init__(self, line: int, stamp: str | None, checkpoint: bool) -> None:
        self.line = line
        self.stamp = stamp
        self.checkpoint = checkpoint
        self.workload: str | None = None
        self.section = Section.NONE
        self.old = False
        self._has_remarks = False
        self.values: dict[str, float] = {}
        self.buckets: dict[float, int] = {}
        self._texts: list[str] = []

    @property
    def text(self) -> str | None:
        text = "\n".join(self._texts)
        # Only a remark that someone added can hold a secret, and the search for one is slow.
        return (redact(text) if self._has_remarks else text) or None

    @property
    def has_rate(self) -> bool:
        values = self.values
        return (
            "tps" in values
            or "eps" in values
            or {"reads_s", "writes_s", "others_s"} <= values.keys()
            or {"events", "total_time_s"} <= values.keys()
        )

    @property
    def has_latency(self) -> bool:
        return "latency_percentile_ms" in self.values

    def takes(self, entry: Entry) -> bool:
        """False if the line cannot be a later part of this summary."""
        if entry.section:
            return entry.section > self.section
        if entry.workload and self.section >= Section.GENERAL:
            return False
        # 1.1's cpu test prints its rate twice.
        repeats_rate = "eps" in entry.values and self.section == Section.THROUGHPUT
        return repeats_rate or self.values.keys().isdisjoint(entry.values)

    def add(self, entry: Entry, printed: str) -> None:
        self.section = entry.section or self.section
        self.workload = self.workload or entry.workload
        self.old |= entry.old
        self.values |= entry.values
        if self.section != Section.HISTOGRAM and len(self._texts) < MOST_LINES:
            self._texts.append(printed.rstrip())
            self._has_remarks |= entry.has_remark

    def drop_percentile(self) -> None:
        del self.values["percentile"], self.values["latency_percentile_ms"]

    def add_bucket(self, text: str) -> bool:
        found = _BUCKET.fullmatch(text) if self.section == Section.HISTOGRAM else None
        if found:
            # Three decimals give several of the lowest buckets one value.
            value = float(found[1])
            self.buckets[value] = self.buckets.get(value, 0) + int(found[2])
        return bool(found)


class CsvSummary:
    """The summary that the windmills scripts' fork prints with --stats_format=csv."""

    def __init__(self) -> None:
        self._headings: list[str] = []

    def entry(self, text: str) -> Entry | None:
        headings, self._headings = self._headings, []
        if text.startswith(_CSV_START):
            self._headings = [each.replace("(μs)", "").strip() for each in text.split(",")]
            return Entry({}, Section.TEST, "sql")
        if not headings or not _CSV_ROW.fullmatch(text) or text.count(",") + 1 != len(headings):
            return None
        cells = dict(zip(headings, map(float, text.split(",")), strict=True))
        # The version of 2020 swaps the total of writes with their rate, which is the smaller.
        if cells.get("TotalTime", 0) > 1 and "Tot writes" in cells:
            cells["Tot writes"] = max(cells["Tot writes"], cells.get("writes/s", 0))
        values = {
            name: cells[heading] for heading, name in _CSV_COLUMNS.items() if heading in cells
        }
        if values.get("events") and values.get("latency_sum_s"):
            values["latency_avg_ms"] = 1000 * values["latency_sum_s"] / values["events"]
        return Entry(values, Section.FAIRNESS, opens=False)


def histogram(parts: list[Summary]) -> dict[float, int]:
    """Events by bucket, in order; empty if a part of the run has none to show."""
    total: Counter[float] = Counter()
    for part in parts:
        if not part.buckets and part.values.get("events") != 0:
            return {}
        total.update(part.buckets)
    return dict(sorted(total.items()))


def totals(parts: list[Summary], workload: str, fsyncs_are_events: bool) -> dict[str, Any]:
    """Columns of `executions`. The last part is the final summary."""
    values = _merged(parts) if len(parts) > 1 else dict(parts[0].values)
    seconds = values.get("total_time_s")

    def per_second(name: str) -> float | None:
        return values[name] / seconds if seconds and name in values else None

    event_rate = values.get("eps", per_second("events"))
    counts_events = workload != "sql" or has_no_transactions(parts)
    tps = event_rate if counts_events else values.get("tps", event_rate)
    if {"reads_s", "writes_s", "others_s"} <= values.keys():
        # From 1.0 fileio prints rates and no counts; 1.1 has no event total either.
        if tps is None:
            tps = values["reads_s"] + values["writes_s"] + values["others_s"] * fsyncs_are_events
        if seconds:
            values |= {
                kind: values[f"{kind}_s"] * seconds for kind in ("reads", "writes", "others")
            }
    if "latency_sum_s" in values:
        values["latency_sum_ms"] = values["latency_sum_s"] * 1000

    record: dict[str, Any] = {
        name: round(values[name]) for name in _COUNTS if values.get(name, 2**63) < 2**63
    }
    for name in ("read", "write"):
        mib_s = values.get(f"{name}_mib_s")
        record[f"{name}_kib_s"] = per_second(f"{name}_kib") if mib_s is None else mib_s * 1024
    if values.get("events") != 0:
        for name in ("min", "avg", "max", "sum"):
            record[f"latency_{name}_ms"] = values.get(f"latency_{name}_ms")
        record["latency_percentile_ms"] = values.get("latency_percentile_ms") or None
    return record | {
        "total_time_s": seconds,
        "tps": tps,
        "qps": values.get("qps", per_second("queries")),
        "percentile": values.get("percentile") or None,
    }


def has_no_transactions(parts: list[Summary]) -> bool:
    """Up to 0.5 only a COMMIT is a transaction, so a script without one shows none."""
    return all(part.old and part.values.get("transactions") == 0 for part in parts)


def threads_of(summary: Summary) -> int | None:
    """The thread count that the mean events per thread implies."""
    events, mean = summary.values.get("events"), summary.values.get("events_per_thread")
    if not events or not mean or mean < 1 or "unfinished" in summary.values:
        return None
    threads = round(events / mean)
    return threads if 0 < threads < 2**31 and abs(events / threads - mean) < 0.0001 else None


def _merged(parts: list[Summary]) -> dict[str, float]:
    shared = set.intersection(*(set(part.values) for part in parts))
    values = {name: sum(part.values[name] for part in parts) for name in shared & set(_AMOUNTS)}
    if "total_time_s" in shared:
        times = [part.values["total_time_s"] for part in parts]
        # From 1.0 each total time counts from the start; before, from the last checkpoint.
        ends = list(accumulate(times)) if parts[-1].old else times
        lengths = [end - start for start, end in pairwise([0.0, *ends])]
        if ends[-1] > 0 and min(lengths) >= 0:
            values["total_time_s"] = ends[-1]
            for name in shared & set(_RATES):
                amounts = (p.values[name] * s for p, s in zip(parts, lengths, strict=True))
                values[name] = sum(amounts) / ends[-1]
    return values | _merged_latency(parts, values)


def _merged_latency(parts: list[Summary], sums: dict[str, float]) -> dict[str, float]:
    busy = [part.values for part in parts if part.values.get("events") != 0]
    if not busy or not all(part.has_latency for part in parts):
        return {}
    values = {"percentile": parts[-1].values.get("percentile", 0)}
    for name, extreme in (("latency_min_ms", min), ("latency_max_ms", max)):
        if all(name in each for each in busy):
            values[name] = extreme(each[name] for each in busy)
    sum_ms = sums.get("latency_sum_ms", sums.get("latency_sum_s", 0) * 1000)
    if sum_ms and sums.get("events"):
        values["latency_avg_ms"] = sum_ms / sums["events"]
    if len(busy) == 1:
        values["latency_percentile_ms"] = busy[0]["latency_percentile_ms"]
    elif values["percentile"] and (buckets := histogram(parts)):
        # The nearest rank, as sysbench takes it.
        rank = int(sum(buckets.values()) * values["percentile"] / 100 + 0.5)
        counted = zip(buckets, accumulate(buckets.values()), strict=True)
        values["latency_percentile_ms"] = next((ms for ms, seen in counted if seen >= rank), 0)
    return values
