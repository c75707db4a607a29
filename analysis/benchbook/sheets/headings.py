"""What the words in a heading say: a result, a setting, a system or a repeat."""

import re
from typing import Literal

from benchbook import units
from benchbook.readers.spreadsheet import column_name
from benchbook.units import Unit

Better = Literal["higher", "lower"]

STANDARD_METRICS: dict[str, Better] = {
    "tps": "higher",
    "qps": "higher",
    "latency_avg_ms": "lower",
    "latency_percentile_ms": "lower",
    "disk_util_pct": "lower",
    "disk_queue": "lower",
    "disk_read_await_ms": "lower",
}


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE)


_PER_SECOND = r"(?:[ _]?/[ _]?|[ _]per[ _]|_)s(?:ec(?:ond)?)?"
_TPS = rf"tps|(?:transactions?|txns?|trx|tx){_PER_SECOND}"
_QPS = rf"qps|queries{_PER_SECOND}"
_PERCENTILE = r"p[0-9]{2,3}(?:[._]9+)?|[0-9]{2}(?:\.9+)?th|percentile"
_RESULTS: dict[Better, re.Pattern[str]] = {
    "higher": _words(
        rf"{_TPS}|{_QPS}|iops|rps|throughput|no?t?pm|tpmc?|qph|qphh"
        rf"|(?:ops?|operations|req|requests|events|rows|inserts|reads|writes){_PER_SECOND}"
    ),
    "lower": _words(
        rf"latency|lat(?:9[059]+)?|{_PERCENTILE}|elapsed|errors?|errs?|failures|deadlocks|reconn(?:ects)?"
        r"|(?:response|query|execution|exec|load|restore|backup|recovery|wall)[ _]time"
    ),
}
_SETTING = _words(
    "volumes?|nodes|cpus|hourly|logical|provisioned|target|limit|timeout|threshold|network|injected"
    "|offered|requested|version|release|^rate$|^start$|^threads$|^repeat$"
)
_DURATION = re.compile(r"(?:(?:total|run|avg|mean)_?)?(?:real|time|duration|seconds)(?:_s)?")
_COST = _words("time|size|cost|price|cpu|memory|usage|lag|wait|stalls?|[mu]?s|[kmgt]i?b")
_PROVISIONED, _DELAY = _words("iops|throughput|rps"), _words("latency|lat")
_SCALED = _words("thousands?|millions?|k|x ?1,?000|1,?000s")
_DERIVED = _words(
    r"diff|difference|delta|speed[ _]?up|improvement|gain|vs|faster|slower|winner|±|\+/-"
    r"|std|sd|std?[ _.]*dev|stdv|spread|margin|deviation|stderr|variance|cv|ci"
    r"|^(?:ratio|change|factor|avg|average|mean|median|min|max|total)(?:\W*(?:%|pct)\W*)?$"
)
_MEASURE = _words(
    "|".join(each.pattern for each in _RESULTS.values())
    + "|time|duration|runtime|size|rate|speed|score|count|cost|cpu|memory|util|usage|bandwidth"
    "|avg|average|mean|median|min|max|total|real|user|sys"
    r"|(?<![0-9] )(?:[mun]?s|sec|seconds|minutes|[kmgt]i?b(?:/s|ps)?|pct)"
)
_OPERATION = _words(
    "(?:read|write|insert|update|delete|select|scan|join|sort|load|dump|backup|restore|import|export"
    "|get|set|put|commit|index|data|disk|wait|row|byte)s?|ro|rw|cold|warm|hot|query|queries|q[0-9]+"
    "|peak|steady|sustained|best|worst|first|last|initial|final|client|server|measured|expected"
)
_SYSTEM = re.compile(
    r"[a-z](?:db|sql)(?![a-z])|[0-9]\.[0-9]|\b(?:v[0-9]+|[a-z][0-9][a-z]*\.[0-9]*[a-z]+)\b|"
    + _words(
        "myrocks|myisam|aria|percona|postgres|pg[0-9]*|oracle|aurora|rds|galera|pxc|vitess|mongo"
        "|wiredtiger|redis|valkey|memcached|cassandra|scylla|clickhouse|spark|presto|trino|sqlite"
        "|ext[34]|xfs|zfs|btrfs|ssd|hdd|nvme|gp[23]|io[12]|aws|gcp|azure|intel|amd|arm|graviton"
        "|before|after|old|new|baseline|patched|default|tuned|master|main"
    ).pattern,
    re.IGNORECASE,
)
_THREADS = re.compile(
    r"([0-9]+)[ _-]?(?:threads?|thr|thds)|(?:threads?|thr|thds)[ _=-]?([0-9]+)", re.IGNORECASE
)
REPEAT = r"run|trial|iteration|iter|attempt|rep|repeat|repetition|round|pass"
_BRACKETED = re.compile(r"(.*?)\s*[(\[]([^()\[\]]+)[)\]]")
_DIRECTION = re.compile(r"[\s,]*[(\[]?\w+ is better[)\]]?$", re.IGNORECASE)
_CLAUSES = re.compile(rf"[:,]|{_words('by|vs|versus|for|with|on|at').pattern}", re.IGNORECASE)
_THREAD_COUNT = re.compile(
    r"(?:(?:num|nr|no|n|number|sysbench|client)_)?(?:of_)?(?:threads?|thds|thr)(?:_(?:count|num))?"
    r"|concurrency|clients|connections|vusers|virtual_users"
)
_TIME_SUFFIXES = ("ns", "us", "ms", "sec", "seconds", "minutes", "hours")
_STATISTIC = r"avg|average|mean|median|max|maximum|p[0-9]+|[0-9]+(?:th|_pct)|std_?dev|stdev"
_LATENCIES = ("latency", "lat", "response_time")
_OTHER_NAMES = {
    "tps": re.compile(rf"(?:throughput_|avg_|mean_)?(?:{_TPS})(?:_avg|_mean)?"),
    "qps": re.compile(rf"(?:throughput_|avg_|mean_)?(?:{_QPS})(?:_avg|_mean)?"),
    "latency_avg_ms": re.compile(
        r"(?:(?:avg|average|mean)_lat(?:ency)?|lat(?:ency)?_(?:avg|average|mean))_(?:[mu]?s|sec)"
    ),
}


def better_of(heading: str) -> Better | None:
    """Which way is better, if the heading names a result."""
    if is_setting(heading) or is_derived(heading) or _SCALED.search(heading):
        return None
    found = [better for better, words in _RESULTS.items() if words.search(heading)]
    # Errors a second are no throughput, and the 99th percentile of tps is no latency.
    if len(found) > 1:
        rest = _words(_PERCENTILE).sub("", heading)
        return None if _RESULTS["lower"].search(rest) else "higher"
    return found[0] if found else None


def metric_name(heading: str) -> str:
    """`Transactions/sec` is tps, and `Disk util (%)` is disk_util_pct."""
    heading = _DIRECTION.sub("", heading)
    name = column_name(heading)
    if name_without_unit(heading) in STANDARD_METRICS:
        return name_without_unit(heading)
    return next((usual for usual, other in _OTHER_NAMES.items() if other.fullmatch(name)), name)


def metric_in_title(title: str) -> str | None:
    """`Sysbench TPS by memory` is about `TPS`, and `Latency of a commit (ms)` `Latency (ms)`."""
    clauses = _CLAUSES.split(title)
    subject = next(filter(better_of, clauses), "")
    if not (better := better_of(subject)) or any(map(is_derived, clauses)) or _SCALED.search(title):
        return None
    words = " ".join(dict.fromkeys(_RESULTS[better].findall(subject)))
    unit = unit_of_heading(title)
    return f"{words} ({unit.text})" if unit and unit.text not in words else words


def is_setting(heading: str) -> bool:
    return bool(_SETTING.search(heading))


def may_be_chosen(heading: str, *, after_results: bool) -> bool:
    """A volume is provisioned with IOPS and throughput, and a network is given a latency."""
    is_both = _PROVISIONED.search(heading) or (_DELAY.search(heading) and not after_results)
    return bool(is_both) and not names_system(measure_and_system(heading)[1])


def names_duration(heading: str) -> bool:
    return bool(_DURATION.fullmatch(name_without_unit(heading)))


def names_cost(heading: str) -> bool:
    """A hint that less is better, too weak to go by unless the owner checks it."""
    return bool(_COST.search(heading))


def is_derived(heading: str) -> bool:
    """A spread, a mean or a difference of the results beside it."""
    return bool(_DERIVED.search(heading))


def measure_and_system(heading: str) -> tuple[str, str]:
    """`InnoDB latency (ms)` is the `latency (ms)` of `InnoDB`. Either may be empty."""
    unit = unit_of_heading(heading) if _BRACKETED.fullmatch(heading) else None
    text = _BRACKETED.sub(r"\1", heading) if unit else heading
    measure = [*_MEASURE.findall(text), *([f"({unit.text})"] if unit else [])]
    return " ".join(measure), re.sub(r"\(\W*\)|\[\W*\]", "", _MEASURE.sub("", text)).strip(" _,:-")


def names_operation(text: str) -> bool:
    return bool(_OPERATION.search(text))


def names_system(text: str) -> bool:
    """A product, a version, a side such as `before`, a number of threads or a repeat."""
    return bool(
        _SYSTEM.search(text)
        or _SYSTEM.search(text.replace(" ", ""))
        or threads_in(text)
        or names_repeat(text)
    )


def names_repeat(text: str) -> bool:
    return bool(re.fullmatch(rf"(?:{REPEAT})[ _#-]*[0-9]+", text, re.IGNORECASE))


def counts_threads(heading: str) -> bool:
    return bool(_THREAD_COUNT.fullmatch(column_name(heading)))


def threads_in(text: str) -> str | None:
    found = _THREADS.fullmatch(text)
    return found[1] or found[2] if found else None


def spelled_out(headings: list[str]) -> list[str]:
    """`min` is a minimum, and not minutes, in a latency or beside its other statistics."""
    names = [column_name(heading) for heading in headings]

    def is_minimum(name: str) -> bool:
        stem, _, last = name.rpartition("_")
        sibling = re.compile(rf"{re.escape(stem)}_(?:{_STATISTIC})(?:_(?!min$).*)?")
        return last == "min" and (stem in _LATENCIES or any(map(sibling.fullmatch, names)))

    return [
        f"{name}imum" if is_minimum(name) and "/" not in heading else heading
        for name, heading in zip(names, headings, strict=True)
    ]


def name_without_unit(heading: str) -> str:
    """`Speed (MB/s)` is speed. `TPS (thousands)` is not tps."""
    bracketed = _BRACKETED.fullmatch(heading)
    return column_name(bracketed[1] if bracketed and unit_of_heading(heading) else heading)


def unit_of_heading(heading: str) -> Unit | None:
    """`Speed (MB/s)` and `elapsed_us` have one; `Latency (avg)` and `latency_min` do not."""
    if bracketed := _BRACKETED.fullmatch(heading):
        unit = units.parse_unit(bracketed[2].strip())
        known = unit and (unit.base in ("s", "bytes", "percent") or "/" in unit.base)
        return unit if known else None
    suffix = column_name(heading).rpartition("_")[2]
    return units.parse_unit(suffix) if suffix in _TIME_SUFFIXES else None
