"""Shares long parsing between this process and the pool's workers."""

import io
import itertools
import pickle
import sys
import time
import uuid
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import pyarrow as pa
import pyarrow.compute as pc

from benchbook.files import DiskFile
from benchbook.processes import Pool, cores
from benchbook.store import parsing
from benchbook.store.inputs import RawFiles
from benchbook.store.parsing import Batch

# A worker takes about this long to start, so shorter work is done sooner without one.
WORKER_DELAY_S = 0.7
JOB_BYTES = 16 * 2**20
_JOB_FILES = 100
# A file takes as long to open, recognise and close as this much text takes to parse.
_FILE_COST_BYTES = 100_000
_SURELY_LONG_BYTES = 80 * 10**6


def parse(
    files: Sequence[DiskFile], raw: RawFiles, first_id: int, folder: Path
) -> Generator[Batch, None, None]:
    """A worker leaves its batches in `folder`, so that only a few are in memory at a time."""
    # The largest go first, so that no parser is left alone with one at the end.
    waiting = deque(sorted(files, key=lambda file: -file.size))
    work = _Work(files)
    workers = cores() - 1
    file_ids = itertools.count(first_id)
    jobs: dict[Future[tuple[Path, int]], list[DiskFile]] = {}
    returned: list[DiskFile] = []
    is_sharing = False

    def hand_out() -> None:
        nonlocal is_sharing, workers
        is_sharing |= work.is_worth_sharing()
        # One job more than there are workers, so that none waits for this process.
        while is_sharing and workers and waiting and sum(not j.done() for j in jobs) <= workers:
            share = _take_job(waiting)
            try:
                jobs[pool.submit(_parse_to_file, share, _without_password(raw), folder)] = share
            except (BrokenExecutor, NotImplementedError, OSError):
                workers = 0
                returned.extend(share)

    def own_files() -> Iterator[DiskFile]:
        while waiting:
            file = waiting.popleft()
            hand_out()
            yield file
            work.count_done(file)

    def finished() -> Iterator[Batch]:
        for job in [job for job in jobs if job.done()]:
            share = jobs.pop(job)
            try:
                path, count = job.result()
            except (BrokenExecutor, _PasswordNeeded):
                returned.extend(share)
            else:
                ids = list(itertools.islice(file_ids, count))
                yield from (_renumbered(batch, ids[0]) for batch in _load(path))

    with Pool(workers) as pool:
        for batch in parsing.parse(own_files(), raw, file_ids):
            hand_out()
            yield batch
            yield from finished()
        while jobs:
            wait(jobs, return_when="FIRST_COMPLETED")
            yield from finished()
    yield from parsing.parse(returned, raw, file_ids)


class _Work:
    """Packed files hide their size, so the pace so far tells how long the rest will take."""

    def __init__(self, files: Sequence[DiskFile]) -> None:
        self._started = time.monotonic()
        self._total = sum(file.size + _FILE_COST_BYTES for file in files)
        self._done = 0

    def count_done(self, file: DiskFile) -> None:
        self._done += file.size + _FILE_COST_BYTES

    def is_worth_sharing(self) -> bool:
        elapsed_s = time.monotonic() - self._started
        rest_s = elapsed_s * (self._total - self._done) / max(self._done, 1)
        is_slow = elapsed_s >= WORKER_DELAY_S and rest_s >= 2 * WORKER_DELAY_S
        return is_slow or self._total > _SURELY_LONG_BYTES


def _take_job(waiting: deque[DiskFile]) -> list[DiskFile]:
    """Jobs shrink towards the end, so that all parsers finish together."""
    share = [waiting.popleft()]
    size = share[0].size
    while size < JOB_BYTES and len(share) < min(_JOB_FILES, len(waiting) // 4):
        share.append(waiting.popleft())
        size += share[-1].size
    return share


class _PasswordNeeded(BaseException):
    """Only the first process can ask for it. No Exception, since that would fail the file."""


def _refuse_password() -> NoReturn:
    raise _PasswordNeeded


def _without_password(raw: RawFiles) -> RawFiles:
    return replace(raw, options=replace(raw.options, password=_refuse_password))


class _NoPandas:
    """No reader needs it, but Arrow imports it if it can, which is a third of a worker's start."""

    @staticmethod
    def find_spec(name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("a worker parses without pandas", name=name)


def _parse_to_file(files: list[DiskFile], raw: RawFiles, folder: Path) -> tuple[Path, int]:
    """Gives the file of batches, and how many ids they use, counting from 0."""
    if _NoPandas not in sys.meta_path:
        sys.meta_path.insert(0, _NoPandas)
    path, file_ids = folder / uuid.uuid4().hex, itertools.count()
    with pa.output_stream(path, compression="lz4") as output:
        for batch in parsing.parse(files, raw, file_ids):
            pickle.dump(batch, output, pickle.HIGHEST_PROTOCOL)
    return path, next(file_ids)


def _load(path: Path) -> Iterator[Batch]:
    with io.BufferedReader(pa.input_stream(path, compression="lz4")) as stream:
        while stream.peek(1):
            yield pickle.load(stream)
    path.unlink()


def _renumbered(batch: Batch, first_id: int) -> Batch:
    offset = pa.scalar(first_id, pa.int32())
    tables = {
        name: rows.set_column(0, "file_id", pc.add(rows["file_id"], offset))
        for name, rows in batch.tables.items()
    }
    void_ids = [first_id + each for each in batch.totals.void_ids]
    highest_id = first_id + batch.totals.highest_id
    return Batch(tables, replace(batch.totals, highest_id=highest_id, void_ids=void_ids))
