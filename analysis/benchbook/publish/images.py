"""Draws charts as SVG and PNG, in other processes, while the notebooks still run.

They read their jobs from a pipe, and so end with the command however that ends. multiprocessing
would run the caller's main script again, and leave its workers behind after a kill.
"""

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

from benchbook.errors import BenchbookError


def fingerprint(chart: dict[str, Any]) -> str:
    """Of all that decides how a chart looks. Its images carry this in their metadata."""
    drawn = json.dumps([chart, _renderer()]).encode()
    return f"benchbook {hashlib.sha256(drawn).hexdigest()[:32]}"


@cache
def _renderer() -> list[str]:
    sources = ("chart.py", "rendering/static.py", "rendering/escaping.py")
    texts = [(files("benchbook.figures") / name).read_text("utf-8") for name in sources]
    return [*texts, version("matplotlib"), version("seaborn")]


class Painters:
    def __init__(self, at_once: int) -> None:
        self.jobs: list[Future[None]] = []
        self._threads = ThreadPoolExecutor(at_once)
        self._at_once = at_once
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            process.communicate()

    def paint(self, chart: dict[str, Any], stem: Path, formats: Sequence[str]) -> None:
        stem.parent.mkdir(exist_ok=True)
        if len(self._processes) < self._at_once:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"MPLBACKEND": "agg"},
                start_new_session=True,
            )
            self._processes.append(process)
            self._idle.put(process)
        self.jobs.append(self._threads.submit(self._hand_over, chart, stem, formats))

    def _hand_over(self, chart: dict[str, Any], stem: Path, formats: Sequence[str]) -> None:
        process = self._idle.get()
        assert process.stdin
        assert process.stdout
        try:
            process.stdin.write(f"{json.dumps([chart, str(stem), formats])}\n".encode())
            process.stdin.flush()
            number, fault = json.loads(process.stdout.readline())
        except (BrokenPipeError, ValueError):
            number, fault = None, "its process ended, perhaps for want of memory"
        finally:
            self._idle.put(process)
        if number:
            raise OSError(number, fault)
        if fault:
            raise BenchbookError(
                f"the figure {stem.name} could not be drawn: {fault}",
                "No report was written.",
            )


def _serve() -> None:
    """Answers each job with an error number and message, or with two nulls."""
    for line in sys.stdin:
        answer: tuple[int | None, str | None] = (None, None)
        try:
            _paint(*json.loads(line))
        except OSError as error:
            answer = (error.errno, error.strerror or repr(error))
        except Exception as error:
            answer = (None, repr(error))
        print(json.dumps(answer), flush=True)


def _paint(chart: dict[str, Any], stem: str, formats: Sequence[str]) -> None:
    from benchbook.figures.chart import Chart
    from benchbook.figures.rendering import static

    images = static.images(Chart.model_validate(chart), formats, fingerprint(chart))
    for suffix, content in images.items():
        Path(f"{stem}.{suffix}").write_bytes(content)


if __name__ == "__main__":
    _serve()
