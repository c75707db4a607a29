"""The pool of worker processes, and keeping Ctrl-C from passing for a fault."""

import atexit
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from types import FrameType
from typing import Any, Self, TypeVar

T = TypeVar("T")

_MOST_AT_ONCE = 4
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def interruptible() -> Iterator[None]:
    """Ends in KeyboardInterrupt after Ctrl-C, whatever the code within has made of it.

    DuckDB turns it into one of its own errors, which would read as a wrong query or a damaged
    store, and some libraries swallow it.
    """
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    pressed = False

    def noting(number: int, frame: FrameType | None) -> None:
        nonlocal pressed
        try:
            handler(number, frame)
        except KeyboardInterrupt:
            pressed = True
            raise

    signal.signal(signal.SIGINT, noting)
    try:
        yield
    except Exception:
        if not pressed:
            raise
    finally:
        signal.signal(signal.SIGINT, handler)
    if pressed:
        raise KeyboardInterrupt


def collect_garbage_seldom() -> None:
    """For benchbook's own processes, whose imports and parsing make many objects but few cycles."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Or leaving would search all the libraries' objects several times.
    atexit.register(gc.freeze)


def cores() -> int:
    """How many processes may work at once. Each holds its own libraries in memory."""
    import loky

    return min(int(loky.cpu_count()), _MOST_AT_ONCE)


class Pool:
    """Worker processes, started at the first job, that end with this one however it ends.

    multiprocessing will not do: forking is unsafe beside threads, and spawning runs a user's
    script a second time. The job of a worker that dies raises BrokenExecutor.
    """

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._executor: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        import loky

        with _blind_to_working_folder(), _deaf_to_ctrl_c():
            self._executor = self._executor or loky.ProcessPoolExecutor(
                self._workers, initializer=_start_worker, initargs=(os.getpid(),)
            )
            job: Future[T] = self._executor.submit(function, *arguments)
        return job


@contextmanager
def _blind_to_working_folder() -> Iterator[None]:
    """Or a Python started within would take a random.py among the results for its own."""
    was_set = "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if not was_set:
            del os.environ["PYTHONSAFEPATH"]


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers started within inherit this, so that only their parent answers Ctrl-C."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    from loky.backend import resource_tracker as lokys_tracker

    # Starting either would unblock the signal.
    resource_tracker.ensure_running()
    lokys_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(parent: int) -> None:
    collect_garbage_seldom()
    _follow_parent(parent)


def _follow_parent(parent: int) -> None:
    """After kill -9, nobody else would end a worker."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if sys.platform != "win32":
        threading.Thread(target=watch, daemon=True).start()
