"""Writes small synthetic studies whose right answers can be worked out by hand."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

import benchbook

NOON = datetime(2026, 3, 14, 12, 0, 0, tzinfo=UTC)


def noisy(level, count=100, noise=0.01, seed=1):
    return list(level * (1 + noise * np.random.default_rng(seed).standard_normal(count)))


def log(
    tps,
    threads=4,
    *,
    every=1,
    rows=True,
    summary=True,
    reads=14,
    writes=4,
    busy=1.0,
    rank=95,
    tail_ms=20.0,
    rate=None,
    errors=0.0,
    reconnects=0,
    began=None,
    histogram=None,
):
    """A sysbench 1.0 log. `busy` is the share of the time that threads spend in transactions."""
    lines = ["sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)", ""]
    lines += ["Running the test with following options:", f"Number of threads: {threads}"]
    lines += [f"Target transaction rate: {rate}/sec"] if rate else []
    timed = [(0, line) for line in [*lines, "", "Threads started!", ""]]
    for n, x in enumerate(tps if rows else (), 1):
        row = (
            f"[ {n * every}s ] thds: {threads} tps: {x:.2f} qps: {x * (reads + writes):.2f} "
            f"(r/w/o: {x * reads:.2f}/{x * writes:.2f}/0.00) lat (ms,{rank}%): "
            f"{tail_ms if x else 0:.2f} err/s: {x * errors:.2f} reconn/s: 0.00"
        )
        timed.append((n * every, row))
    seconds, events = len(tps) * every, round(sum(tps) * every)
    total_ms = threads * seconds * 1000 * busy
    ending = []
    if histogram:
        ending += ["Latency histogram (values are in milliseconds)"]
        ending += ["       value  ------------- distribution ------------- count"]
        ending += [f"{ms:12.3f} |**    {count}" for ms, count in histogram.items()]
    queries = events * (reads + writes)
    ending += f"""
SQL statistics:
    queries performed:
        read:     {events * reads}
        write:    {events * writes}
        other:    0
        total:    {queries}
    transactions:     {events} ({events / seconds:.2f} per sec.)
    queries:          {queries} ({queries / seconds:.2f} per sec.)
    ignored errors:   {round(events * errors)} ({events * errors / seconds:.2f} per sec.)
    reconnects:       {reconnects} (0.00 per sec.)

General statistics:
    total time:              {seconds:.4f}s
    total number of events:  {events}

Latency (ms):
         min:     0.10
         avg:     {total_ms / max(events, 1):.2f}
         max:     {2 * tail_ms:.2f}
         {rank}th percentile:  {tail_ms:.2f}
         sum:     {total_ms:.2f}
""".splitlines()
    timed += [(seconds, line) for line in ending if summary]
    if began:
        stamps = [
            (began + timedelta(seconds=t)).isoformat(timespec="milliseconds") for t, _ in timed
        ]
        return "".join(f"{stamp} {line}\n" for stamp, (_, line) in zip(stamps, timed, strict=True))
    return "".join(f"{line}\n" for _, line in timed)


FAILED_LOG = """sysbench 1.0.20 (using system LuaJIT 2.1.0-beta3)

Running the test with following options:
Number of threads: 4

Initializing worker threads...

FATAL: unable to connect to MySQL server on host 'db1', port 3306, aborting...
FATAL: Thread initialization failed!
"""


def iostat(
    written,
    *,
    host="db1",
    kernel="6.8.0",
    began=None,
    every=1,
    busy=40,
    steal=0,
    queue=1.0,
    util=50.0,
):
    """`iostat -x` on 8 CPUs. `written` is KiB/s per report: a list for sda, or lists by device."""
    devices = written if isinstance(written, dict) else {"sda": written}
    text = f"Linux {kernel} ({host}) \t{(began or NOON):%Y-%m-%d} \t_x86_64_\t(8 CPU)\n\n"
    for n in range(len(next(iter(devices.values()))) + 1):
        if began:
            text += f"{began + timedelta(seconds=n * every):%Y-%m-%dT%H:%M:%S%z}\n"
        text += "avg-cpu:  %user   %nice %system %iowait  %steal   %idle\n"
        text += f"  {busy - 10:.2f} 0.00 10.00 0.00 {steal:.2f} {100 - busy - steal:.2f}\n\n"
        text += "Device r/s rkB/s r_await w/s wkB/s w_await aqu-sz %util\n"
        for name, series in devices.items():
            kib = series[n - 1] if n else 777777
            if kib is not None:
                values = (10, 160, 0.5, kib / 16, kib, 2, queue, util)
                text += f"{name} {' '.join(f'{value:.2f}' for value in values)}\n"
        text += "\n"
    return text


def vmstat(written, *, busy=40, swapped=0, waiting=0, steal=0):
    """`waiting` and `steal` are one percentage, or one per report."""
    text = "procs -----------memory---------- ---swap-- -----io---- -system-- ------cpu-----\n"
    text += " r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st\n"
    rows = np.column_stack(np.broadcast_arrays(written, waiting, steal))
    for kib, wa, st in [(777777, 0, 0), *rows]:
        cpu = f"{busy} 0 {100 - busy - wa - st:.0f} {wa:.0f} {st:.0f}"
        text += f" 1  0  0 1000 12 12  0 {swapped} 160 {kib:.0f} 500 2000 {cpu}\n"
    return text


def dstat(written):
    """`written` are cells as it prints them, such as 80M."""
    text = "--total-cpu-usage-- -dsk/total-\nusr sys idl wai stl| read  writ\n"
    return text + "".join(f" 30  10  60   0   0|   0  {cell:>5}\n" for cell in ["77M", *written])


def write_files(folder, files):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return Path(folder)


def make_study(tmp_path, files, **overrides):
    folder = write_files(tmp_path / "study", files)
    return benchbook.open(folder, db=tmp_path / "store.duckdb", **overrides)


def only(frame):
    assert len(frame) == 1, frame
    return frame.iloc[0]
