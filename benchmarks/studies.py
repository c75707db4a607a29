"""Writes the studies that are measured, and keeps them for the next time."""

import gzip
import hashlib
import io
import json
import shutil
import tarfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import outputs, workload

_THREADS = (1, 4, 16, 32, 64, 128, 256, 512)
_SERVERS = ("mysql", "mariadb")
_MEMORY_GB = (2, 32)
_TESTS = ("read_write", "read_only")
_VERSIONS = 4
_INSTANCES = ("m5.2xlarge", "c5.4xlarge")
_REPEATS = 2
_MANIFEST = """\
title: Invented servers from 1 to 512 threads
labels: {volume: gp3}
runs:
  - match: "{server}/{version}/{instance}/{volume_gb:int}GB/try{repeat:int}/\\
      pool{memory_gb:int}G_{test}_{threads:int}th.*"
compare: {by: server, baseline: mysql}
"""
_SETTINGS = 650
_WEEK_S = 7 * 24 * 3600
_DUMP_START = 1_773_000_000
_DUMP_SERIES = 10_000
_DUMP_COUNTERS = ("read_bytes", "written_bytes", "reads_completed", "writes_completed")


def study(scratch: Path, runs: int) -> Path:
    def write(folder: Path) -> None:
        (folder / "study.yml").write_text(_MANIFEST)
        with ProcessPoolExecutor() as pool:
            list(pool.map(partial(write_run, folder), range(runs), chunksize=8))

    return _cached(scratch / f"study-{runs}", write)


def write_run(folder: Path, number: int) -> list[Path]:
    """A run is about 1 MB. Its number counts through the labels, threads fastest."""
    rest, threads = divmod(number, len(_THREADS))
    rest, server = divmod(rest, len(_SERVERS))
    rest, memory = divmod(rest, len(_MEMORY_GB))
    rest, test = divmod(rest, len(_TESTS))
    rest, version = divmod(rest, _VERSIONS)
    rest, instance = divmod(rest, len(_INSTANCES))
    volume, repeat = divmod(rest, _REPEATS)
    power = (1 + 0.08 * server) * (1 + 0.3 * instance) * (1 + 0.02 * volume) * (1 - 0.03 * version)
    miss_rate = 1 / _MEMORY_GB[memory]
    load = workload.activity(number, _THREADS[threads], power, miss_rate, writes=not test)
    reports = outputs.iostat_reports(load, idle=["loop0", "nvme0n1"], busy=["sda"])
    texts = {
        "sysbench": outputs.sysbench(load),
        "iostat": outputs.IOSTAT_BANNER + "".join(reports),
        "vmstat": outputs.vmstat(load),
        "dstat": outputs.dstat(load, datetime(2026, 3, 13) + timedelta(minutes=20 * number)),
    }
    folder /= f"{_SERVERS[server]}/{8 + version}.0/{_INSTANCES[instance]}"
    folder /= f"{100 * (volume + 1)}GB/try{repeat + 1}"
    folder.mkdir(parents=True, exist_ok=True)
    pool = f"pool{_MEMORY_GB[memory]}G"
    if not (threads or test):
        (folder / f"{pool}.vars.txt").write_text(_settings(_MEMORY_GB[memory], 8 + version, server))
    paths = [folder / f"{pool}_{_TESTS[test]}_{load.threads}th.{tool}.txt" for tool in texts]
    for path, text in zip(paths, texts.values(), strict=True):
        path.write_text(text)
    return paths


def _settings(memory_gb: int, version: int, server: int) -> str:
    """As SHOW VARIABLES prints them. One in twenty depends on the server."""
    others = (f"setting_{n}\t{n + (0 if n % 20 else server)}\n" for n in range(_SETTINGS))
    return (
        f"innodb_buffer_pool_size\t{memory_gb * 2**30}\ninnodb_flush_log_at_trx_commit\t1\n"
        f"max_connections\t2000\n{''.join(others)}sync_binlog\t1\nversion\t{version}.0.1\n"
    )


def week_of_iostat(scratch: Path) -> Path:
    """Every second, 30 devices, of which a third are busy."""

    def write(folder: Path) -> None:
        load = workload.activity(0, 16, 1, 0.1, _WEEK_S)
        idle, busy = [f"loop{n}" for n in range(20)], [f"nvme{n}n1" for n in range(10)]
        with (folder / "iostat.txt").open("w") as file:
            file.write(outputs.IOSTAT_BANNER)
            file.writelines(outputs.iostat_reports(load, idle, busy))

    return _cached(scratch / "week", write)


def weeks_of_vmstat(scratch: Path) -> Path:
    def write(folder: Path) -> None:
        with (folder / "vmstat.txt").open("w") as file:
            for week in range(12):
                file.write(outputs.vmstat(workload.activity(week, 16, 1, 0.1, _WEEK_S)))

    return _cached(scratch / "vmstat-weeks", write)


def pmm_dump(scratch: Path, unpacked_bytes: int = 10**9) -> Path:
    """Five-minute chunks of JSON lines, each packed as the server sends it."""

    def write(folder: Path) -> None:
        with tarfile.open(folder / "dump.tar.gz", "w:gz", compresslevel=1) as archive:

            def add(name: str, content: bytes) -> None:
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))

            random, start, written = np.random.default_rng(0), _DUMP_START, 0
            counters = np.zeros((_DUMP_SERIES, 1), int)
            moves = np.arange(_DUMP_SERIES)[:, None] % 3 > 0
            while written < unpacked_bytes:
                steps = random.integers(0, 10**6, (_DUMP_SERIES, 60)) * moves
                counters = counters[:, -1:] + steps.cumsum(axis=1)
                chunk = _export_lines(counters, start)
                add(f"vm/{start}-{start + 300}.bin", gzip.compress(chunk, 1))
                start, written = start + 300, written + len(chunk)
            add("meta.json", b'{"pmm-server-version": "3.2.0"}')

    return _cached(scratch / "pmm-dump", write)


def _export_lines(counters: np.ndarray, start: int) -> bytes:
    compact = json.JSONEncoder(separators=(",", ":")).encode
    stamps = compact(list(range(1000 * start, 1000 * (start + 300), 5000)))
    lines = []
    for number, values in enumerate(counters.tolist()):
        if number < 30 * len(_DUMP_COUNTERS):
            device, counter = divmod(number, len(_DUMP_COUNTERS))
            name, label = f"node_disk_{_DUMP_COUNTERS[counter]}_total", {"device": f"vd{device}"}
        else:
            name, label = f"mysql_table_counter_{number % 400}", {"table": f"t{number // 400}"}
        metric = compact({"__name__": name, "job": "exporter", "node_name": "bench1", **label})
        lines.append(f'{{"metric":{metric},"values":{compact(values)},"timestamps":{stamps}}}\n')
    return "".join(lines).encode()


def _cached(folder: Path, write: Callable[[Path], None]) -> Path:
    """A folder is kept if this very code wrote it to the end."""
    code = (
        Path(str(path)).read_bytes() for path in (__file__, outputs.__file__, workload.__file__)
    )
    digest = hashlib.sha256(b"".join(code)).hexdigest()
    receipt = folder.with_name(f"{folder.name}.done")
    if not (folder.is_dir() and receipt.is_file() and receipt.read_text() == digest):
        receipt.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        write(folder)
        receipt.write_text(digest)
    return folder
