"""SHOW STATUS, INNODB_METRICS, SHOW REPLICA STATUS and pg_stat views, once or in a loop."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from benchbook.readers import clocks
from benchbook.readers.buffers import Floats
from benchbook.readers.counters import names, printed, snapshots
from benchbook.readers.counters.loops import Loop, Stamp
from benchbook.readers.counters.snapshots import Changes
from benchbook.readers.logs import LogFormat
from benchbook.readers.monitoring import tables as series_tables
from benchbook.readers.monitoring.catalogue import Catalogue
from benchbook.readers.source import Head, Rows, Source
from benchbook.tools import STATUS

TABLES = (*snapshots.TABLES, *series_tables.TABLES)

_STARTS = (
    *("Variable_name", "VARIABLE_NAME", "Aborted_", "Com_", "Innodb_", "Rocksdb_", "Threads_"),
    *("Questions", "Uptime", "Seconds_Behind_", "rocksdb_", "wsrep_", "buffer_p", "dml_", "trx_"),
    *("Slave_IO_State", "Replica_IO_State"),
)
_ANCHOR = rf"(?:\| )?(?:{'|'.join(_STARTS)})"
# The table `replication` takes these as series.
_OF_GALERA = ("wsrep_local_recv_queue", "wsrep_flow_control_paused_ns")
_CONSTANTS = ("Innodb_page_size", "Innodb_buffer_pool_pages_total")
_SOME_EPOCH_S = 1_500_000_000


def _recognises(head: Head) -> bool:
    if head.text.startswith("#!") or not head.may_hold(b"_", b"Questions", b"Uptime"):
        return False
    lines = (
        line for line in set(head.text.split("\n")) if "_" in line or "\t" in line or "|" in line
    )
    return any(map(_shows_status, lines))


def _shows_status(line: str) -> bool:
    """Also behind a prefix, such as a time or a host."""
    start = min((at for word in _STARTS if (at := line.find(word)) > 0), default=0)
    bare = line[start - 2 :] if line[start - 2 : start] == "| " else line[start:]
    is_word = not (line[start - 1 : start].isalnum() or line[start - 1 : start] == "_")
    return printed.shows_status(line) or (is_word and printed.shows_status(bare))


class Servers:
    """The loops in one file, a host each."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._loops: list[Loop] = []
        self._catalogue = Catalogue()

    def follow(self, host: str | None) -> Loop:
        self._loops.append(Loop(host, self._source))
        return self._loops[-1]

    def ready(self) -> Iterator[Rows]:
        return iter(())

    def close(self) -> Iterator[Rows]:
        for loop in self._loops:
            if loop.lines:
                yield from self._of_counters(loop)
            yield from self._of_lags(loop)

    def _of_counters(self, loop: Loop) -> Iterator[Rows]:
        counters, reports = loop.counters(), np.arange(len(loop.lines))
        if _holds_differences(counters, len(reports)):
            self._source.note(
                "the snapshots after the first hold differences (-r): they were added"
            )
            counters = {name: Changes.of(c.at(reports).cumsum()) for name, c in counters.items()}
        stamps = self._stamps(loop.stamps)
        if "Uptime" in counters and 2 * stamps.clock.null_count >= len(reports) > 1:
            stamps = _by_uptime(counters["Uptime"].at(reports), stamps)
        yield from snapshots.rows_of(self._source, loop.host, loop.lines, stamps, counters)
        for name in _OF_GALERA:
            if name in counters and len(reports) - stamps.clock.null_count > 2:
                labels = {"__name__": f"mysql_global_status_{name}"}
                yield from self._series(loop, labels, stamps, counters[name].at(reports))

    def _of_lags(self, loop: Loop) -> Iterator[Rows]:
        channels = defaultdict(list)
        for lag in loop.lags:
            channels[lag.name, lag.channel].append(lag)
        for (name, channel), lags in channels.items():
            stamps = self._stamps([lag.stamp for lag in lags])
            if len(lags) - stamps.clock.null_count > 1:
                labels = {"__name__": f"mysql_slave_status_{name}"}
                labels |= {"channel_name": channel} if channel else {}
                seconds = np.array([lag.seconds for lag in lags], np.float64)
                yield from self._series(loop, labels, stamps, seconds)
            elif len(lags) > 2:
                self._source.lose(
                    "the replica's lag has no times. Print `date` before each SHOW REPLICA STATUS"
                )
            else:
                self._source.note("a single look at a replica gives no series of its lag")

    def _stamps(self, stamps: Sequence[Stamp]) -> clocks.Stamps:
        texts = [None if own == last else own.text for last, own in pairwise([Stamp(), *stamps])]
        return clocks.parse(texts, self._source)

    def _series(
        self, loop: Loop, labels: dict[str, str], stamps: clocks.Stamps, values: Floats
    ) -> Iterator[Rows]:
        host = {"node_name": loop.host} if loop.host else {}
        number = self._catalogue.add(labels | host, clock_kind=stamps.kind or "relative")
        clock_us = stamps.clock.drop_null().cast(pa.int64()).to_numpy()
        timed = values[~np.isnan(stamps.seconds)]
        yield from self._catalogue.rows(np.full(len(timed), number), clock_us, timed)


def _holds_differences(counters: dict[str, Changes], count: int) -> bool:
    """Whether mysqladmin ran with -r. A restart makes totals fall too, but they rise after it."""
    reports = np.arange(count)
    for name in _CONSTANTS:
        if name in counters and count > 1:
            first, second = counters[name].at(reports[:2])
            return bool(first > 0 and second == 0)
    if count < 3:
        return False
    if "Uptime" in counters:
        uptime = counters["Uptime"].at(reports)[1:]
        return bool(np.median(np.diff(uptime)) <= 0 and 0 < uptime.max() <= uptime.min() + 2)
    totals = [each for name, each in counters.items() if names.declared_kind(name) == "total"]
    steps = np.concatenate([np.empty(0), *(np.diff(each.values) for each in totals)])
    return bool((steps < 0).sum() > 0.3 * len(steps))


def _by_uptime(uptime: Floats, stamps: clocks.Stamps) -> clocks.Stamps:
    """Counted from the first snapshot's time, if that was printed."""
    known = ~np.isnan(uptime)
    steps = np.diff(uptime[known], prepend=uptime[known][0])
    # How long the server was down is unknown; it has been up for Uptime since.
    elapsed_s = np.zeros(len(uptime))
    elapsed_s[known] = np.where(steps < 0, uptime[known] + 1, steps).cumsum()
    is_dated = known[0] and not np.isnan(stamps.seconds[0])
    clock_us = (elapsed_s + (stamps.seconds[0] if is_dated else _SOME_EPOCH_S)) * 1e6
    clock = pa.array(clock_us.astype(np.int64), pa.timestamp("us"), mask=~known)
    return clocks.Stamps(clock, stamps.kind if is_dated else "relative")


FORMATS = (
    LogFormat(
        STATUS,
        recognises=_recognises,
        anchor=_ANCHOR,
        prints=printed.belongs_to_status,
        output=Servers,
        host_reader=lambda host, servers: servers.follow(host),
    ),
)
