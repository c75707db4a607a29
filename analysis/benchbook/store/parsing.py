"""Shares the files between a parser thread and, for long work, a worker process."""

import contextlib
import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence

from benchbook.files import DiskFile
from benchbook.store import batches
from benchbook.store.batches import Batch
from benchbook.store.inputs import Intake
from benchbook.store.worker import Worker

# A worker takes about this long to start, so shorter work is done sooner without one.
WORKER_DELAY_S = 0.7
_SURELY_LONG_BYTES = 100 * 10**6
_POLL_S = 0.1
_ID_LIMIT = 2**31


class Parsing:
    """One pass over some files, with at most a few batches in memory."""

    def __init__(self, files: Sequence[DiskFile], intake: Intake, first_id: int) -> None:
        self._intake = intake
        self._ids = range(first_id, _ID_LIMIT)
        self._count = len(files)
        self._is_long = sum(file.size for file in files) > _SURELY_LONG_BYTES
        # The largest go first, so that no parser is left alone with one at the end.
        self._waiting = deque(sorted(files, key=lambda file: -file.size))
        self._handed: queue.Queue[Batch | BaseException | None] = queue.Queue(maxsize=1)
        self._all_taken = threading.Event()
        self._stopped = threading.Event()
        self._worker: Worker | None = None

    def batches(self) -> Generator[Batch, None, None]:
        threads = [
            threading.Thread(target=self._hand_over, args=[parser], daemon=True)
            for parser in (self._parse_here, self._parse_in_worker)
        ]
        for thread in threads:
            thread.start()
        try:
            for _ in threads:
                while (item := self._handed.get()) is not None:
                    if isinstance(item, BaseException):
                        raise item
                    yield item
        finally:
            self._stopped.set()
            self._all_taken.set()
            if self._worker:
                self._worker.kill()
            for thread in threads:
                # One may be waiting at a password prompt or on a dead mount.
                thread.join(timeout=5)

    def _files(self) -> Iterator[DiskFile]:
        with contextlib.suppress(IndexError):
            while not self._stopped.is_set():
                yield self._waiting.popleft()
        self._all_taken.set()

    def _parse_here(self) -> Iterator[Batch]:
        return batches.parse(self._files(), self._intake, self._ids[::2])

    def _parse_in_worker(self) -> Iterator[Batch]:
        if self._count == 1 or os.cpu_count() == 1:
            return
        if not self._is_long:
            self._all_taken.wait(WORKER_DELAY_S)
        if 2 * len(self._waiting) < self._count or self._all_taken.is_set():
            return
        try:
            self._worker = Worker()
        except OSError:
            return
        yield from self._worker.parse(self._files(), self._intake, self._ids[1::2])

    def _hand_over(self, parser: Callable[[], Iterator[Batch]]) -> None:
        try:
            for batch in parser():
                if not self._put(batch):
                    return
            self._put(None)
        except BaseException as error:
            self._put(error)

    def _put(self, item: Batch | BaseException | None) -> bool:
        while not self._stopped.is_set():
            with contextlib.suppress(queue.Full):
                self._handed.put(item, timeout=_POLL_S)
                return True
        return False
