"""Draws charts as SVG and PNG, in other processes, while the notebooks still run.

They read their jobs from a pipe, and so end with the command however that ends. multiprocessing
would run the caller's main script again, and leave its workers behind after a kill.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self

from benchbook.errors import BenchbookError

_DOTS_PER_INCH = 150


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

    def paint(self, chart: dict[str, Any], stem: Path) -> None:
        stem.parent.mkdir(exist_ok=True)
        if len(self._processes) < self._at_once:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # matplotlib warns of every letter that its font lacks.
                stderr=subprocess.DEVNULL,
                env=os.environ | {"MPLBACKEND": "agg"},
                start_new_session=True,
            )
            self._processes.append(process)
            self._idle.put(process)
        self.jobs.append(self._threads.submit(self._hand_over, chart, stem))

    def _hand_over(self, chart: dict[str, Any], stem: Path) -> None:
        process = self._idle.get()
        assert process.stdin
        assert process.stdout
        try:
            process.stdin.write(f"{json.dumps([chart, str(stem)])}\n".encode())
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
                "No report was written; --single-file needs no SVG or PNG.",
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


def _paint(chart: dict[str, Any], stem: str) -> None:
    from matplotlib import rc_context
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from benchbook.figures.chart import Chart
    from benchbook.figures.rendering import static

    with rc_context({"svg.hashsalt": "benchbook"}):
        figure = static.draw(Chart.model_validate(chart))
        # On the PNG's own canvas, texts are measured once. Each saving would lay them out again.
        FigureCanvasAgg(figure)
        figure.set_dpi(_DOTS_PER_INCH)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(f"{stem}.png", dpi=_DOTS_PER_INCH)
        figure.savefig(f"{stem}.svg", metadata={"Date": None})


if __name__ == "__main__":
    _serve()
