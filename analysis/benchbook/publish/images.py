"""Draws charts as SVG and PNG, in other processes, while the notebooks still run."""

import contextlib
import hashlib
import json
import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, as_completed
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from benchbook.errors import BenchbookError
from benchbook.processes import Pool


def fingerprint(chart: dict[str, Any]) -> str:
    """Of all that decides how a chart looks. Its images carry this in their metadata."""
    drawn = json.dumps([chart, _renderer()]).encode()
    return f"benchbook {hashlib.sha256(drawn).hexdigest()[:32]}"


@cache
def _renderer() -> list[str]:
    sources = ("chart.py", "rendering/static.py", "rendering/escaping.py")
    texts = [(files("benchbook.figures") / name).read_text("utf-8") for name in sources]
    return [*texts, version("matplotlib")]


class Painters(Pool):
    def __init__(self, workers: int) -> None:
        super().__init__(workers)
        self._jobs: dict[Future[None], str] = {}

    def paint(self, chart: dict[str, Any], stem: Path, formats: Sequence[str]) -> None:
        stem.parent.mkdir(exist_ok=True)
        with _explained(stem.name):
            # As text: to unpickle a part of a notebook, a worker would import nbformat.
            self._jobs[self.submit(_paint, json.dumps(chart), stem.absolute(), formats)] = stem.name

    def wait(self) -> Iterator[float]:
        """Gives the share of the charts that are drawn, after each."""
        for done, job in enumerate(as_completed(self._jobs), 1):
            with _explained(self._jobs[job]):
                job.result()
            yield done / len(self._jobs)


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        died = isinstance(error, BrokenExecutor)
        cause = "its process ended, perhaps for want of memory" if died else repr(error)
        raise BenchbookError(
            f"the figure {name} could not be drawn: {cause}", "No report was written."
        ) from error


def _paint(described: str, stem: Path, formats: Sequence[str]) -> None:
    # A worker shares the command's terminal and environment, and needs neither.
    os.environ["MPLBACKEND"] = "agg"
    warnings.simplefilter("ignore")
    logging.disable()
    from benchbook.figures.chart import Chart
    from benchbook.figures.rendering import static

    chart = json.loads(described)
    images = static.images(Chart.model_validate(chart), formats, fingerprint(chart))
    for suffix, content in images.items():
        Path(f"{stem}.{suffix}").write_bytes(content)
