"""What sysbench, iostat, vmstat and dstat would print for an activity."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np

from benchmarks.workload import RUN_SECONDS, Activity, Floats

IOSTAT_BANNER = "Linux 6.8.0 (bench1) \t03/13/2026 \t_x86_64_\t(64 CPU)\n\n"
_IOSTAT_HEADER = (
    "Device            r/s     rMB/s   rrqm/s  %rrqm r_await rareq-sz"
    "     w/s     wMB/s   wrqm/s  %wrqm w_await wareq-sz"
    "     d/s     dMB/s   drqm/s  %drqm d_await dareq-sz     f/s f_await  aqu-sz  %util\n"
)
_DIRECTION = " %7.2f %9.2f %8.2f %6.2f %7.2f %8.2f"
_TOTALS = " %7.2f %7.2f %7.2f %6.2f\n"
_NO_REQUESTS = _DIRECTION % ((0,) * 6)
_VMSTAT_HEADER = (
    "procs -----------memory---------- ---swap-- -----io---- -system-- -------cpu-------\n"
    " r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st gu\n"
)
_VMSTAT_ROW = "%2d %2d      0 %6d %6d %6d    0    0 %5d %5d %4d %4d %2d %2d %2d %2d  0  0\n"
_VMSTAT_PAGE = 21
_DSTAT_NOTICE = "You did not select any stats, using -cdngy by default.\n"
_DSTAT_HEADER = (
    "----system---- ----total-usage---- -dsk/total- -net/total- ---paging-- ---system--\n"
    "     time     |usr sys idl wai stl| read  writ| recv  send|  in   out | int   csw \n"
)


def sysbench(load: Activity) -> str:
    tps, random = load.during_run, load.random
    mix = (14, 4 * load.writes, 2)
    reads, writes, others = (tps * n * random.lognormal(0, 0.004, len(tps)) for n in mix)
    # sysbench prints the edge of a histogram bucket.
    percentile = 1.018 ** np.round(np.log(1700 * load.threads / tps) / np.log(1.018))
    row = (
        f"[ %ds ] thds: {load.threads} tps: %.2f qps: %.2f (r/w/o: %.2f/%.2f/%.2f)"
        " lat (ms,95%%): %.2f err/s: 0.00 reconn/s: 0.00\n"
    )
    stamps = np.arange(1.0, len(tps) + 1)
    rows = _filled(row, stamps, tps, reads + writes + others, reads, writes, others, percentile)
    events, latency_sum = round(tps.sum()), 1000 * load.threads * RUN_SECONDS
    queries = sum(mix) * events
    return f"""\
sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)

Running the test with following options:
Number of threads: {load.threads}
Report intermediate results every 1 second(s)
Initializing random number generator from current time


Initializing worker threads...

Threads started!

{rows}SQL statistics:
    queries performed:
        read:                            {14 * events}
        write:                           {mix[1] * events}
        other:                           {2 * events}
        total:                           {queries}
    transactions:                        {events} ({events / RUN_SECONDS:.2f} per sec.)
    queries:                             {queries} ({queries / RUN_SECONDS:.2f} per sec.)
    ignored errors:                      0      (0.00 per sec.)
    reconnects:                          0      (0.00 per sec.)

General statistics:
    total time:                          {RUN_SECONDS:.4f}s
    total number of events:              {events}

Latency (ms):
         min:                            {percentile.min() / 4:11.2f}
         avg:                            {latency_sum / events:11.2f}
         max:                            {percentile.max() * 2:11.2f}
         95th percentile:                {np.median(percentile):11.2f}
         sum:                            {latency_sum:11.2f}

Threads fairness:
    events (avg/stddev):           {events / load.threads:.4f}/0.00
    execution time (avg/stddev):   {RUN_SECONDS:.4f}/0.00

"""


def iostat_reports(load: Activity, idle: list[str], busy: list[str]) -> Iterator[str]:
    """The reports an hour at a time. The first stands for the one since boot."""
    idle_rows = "".join(f"{name:13}{_NO_REQUESTS * 3}{_TOTALS % ((0,) * 4)}" for name in idle)
    busy_rows = "".join(f"{name:13}{_DIRECTION * 2}{_NO_REQUESTS}{_TOTALS}" for name in busy)
    report = (_IOSTAT_HEADER + idle_rows).replace("%", "%%") + busy_rows + "\n\n"
    columns = [_after_boot(column) for _ in busy for column in _device(load)]
    for start in range(0, len(columns[0]), 3600):
        yield _filled(report, *(column[start : start + 3600] for column in columns))


def _device(load: Activity) -> list[Floats]:
    columns, queue = [], np.zeros(len(load.tps))
    for kib, request_kib in ((load.read_kib, 16.0), (load.write_kib, 21.0)):
        requests = np.ceil(kib / load.noisy(request_kib, 0.05))
        merged = np.round(load.noisy(requests / 20, 0.5))
        wait = load.noisy(0.3 + requests / 8000, 0.2) * (requests > 0)
        merged_pct = 100 * merged / np.maximum(merged + requests, 1)
        columns += [requests, kib / 1024, merged, merged_pct, wait, kib / np.maximum(requests, 1)]
        queue += requests * wait / 1000
    flushes = np.round(load.noisy(load.tps / 3))
    return [*columns, flushes, load.noisy(0.4, 0.3), queue, np.round(100 * queue / (queue + 4), 1)]


def vmstat(load: Activity) -> str:
    drift = np.cumsum(load.noisy(40.0, 1))
    waiting = [load.noisy(load.busy_pct / 3, 0.4), load.noisy(load.read_kib / 20_000, 0.4)]
    memory = [load.noisy(1.3e8, 0.0002), 1.3e6 + drift // 400 * 4, 5e7 + drift]
    columns = [*waiting, *memory, load.read_kib, load.write_kib, *_switches(load), *_cpu(load)]
    rows = _filled(_VMSTAT_ROW, *(_after_boot(c).astype(int) for c in columns)).splitlines(True)
    # A busy machine wakes vmstat late, so that it prints fewer rows than there are seconds.
    rows = [row for n, row in enumerate(rows, 1) if load.threads < 256 or n % 150]
    pages = (rows[start : start + _VMSTAT_PAGE] for start in range(0, len(rows), _VMSTAT_PAGE))
    return "".join(_VMSTAT_HEADER + "".join(page) for page in pages)


def dstat(load: Activity, start: datetime) -> str:
    seconds = (np.datetime64(start, "s") + np.arange(len(load.tps) + 1)).tolist()
    first, *stamps = (f"{t.day:02}-{t.month:02} {t.time()}" for t in seconds)
    traffic = [load.read_kib * 1024, load.write_kib * 1024, load.noisy(2e3), load.noisy(3e3)]
    cells = [
        *(column.astype(int).tolist() for column in _cpu(load)),
        *([_shortened(value, 1024, "B") for value in column.tolist()] for column in traffic),
        *([_shortened(value, 1000, " ") for value in c.tolist()] for c in _switches(load)),
    ]
    row = "%s|%3d %3d %3d %3d   0|%s %s|%s %s|   0     0 |%s %s\n"
    blank = first + "|" + " " * 19 + ("|" + " " * 11) * 4 + "\n"
    rows = [row % each for each in zip(stamps, *cells, strict=True)]
    return _DSTAT_NOTICE + _DSTAT_HEADER + blank + "".join(rows)


def _shortened(value: float, base: int, unit: str) -> str:
    if value < 1:
        return "   0 "
    larger = iter("kMG")
    while value >= 9999.5:
        value, unit = value / base, next(larger)
    return f"{value:4.0f}{unit}"


def _cpu(load: Activity) -> list[Floats]:
    user, system = np.round(0.85 * load.busy_pct), np.round(0.15 * load.busy_pct)
    waiting = np.round(np.minimum(load.read_kib / 15_000, 19))
    return [user, system, 100 - user - system - waiting, waiting]


def _switches(load: Activity) -> list[Floats]:
    return [load.noisy(500 + 30 * load.tps, 0.03), load.noisy(900 + 70 * load.tps, 0.03)]


def _after_boot(column: Floats) -> Floats:
    return np.concatenate([[column.mean() / 7], column])


def _filled(template: str, *columns: np.ndarray) -> str:
    return (template * len(columns[0])) % tuple(np.column_stack(columns).ravel().tolist())
