"""Runs notebooks side by side with papermill, in kernels that end with the command."""

import contextlib
import itertools
import logging
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self

import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager
from nbformat import NotebookNode

from benchbook.errors import BenchbookError
from benchbook.figures.rendering.display import IN_REPORT
from benchbook.publish.notebooks import KERNEL_COMMAND, Notebook, overrides_for_kernels, read
from benchbook.readers.monitoring import PASSWORD_VARIABLE
from benchbook.redaction import redact
from benchbook.study import REPORTED_VARIABLE, reported
from benchbook.workspace import Workspace

_WITHHELD = (PASSWORD_VARIABLE, "MPLBACKEND")
_LONGEST_SOCKET_PATH = 90
_LONGEST_CAUSE = 400
# For a kernel to start, and for its output to arrive. papermill allows 4 s, too few under load.
_PATIENCE_S = 600
# While the tables are worked out. It binds no name.
_WARM_UP = "--IPKernelApp.exec_lines=__import__('benchbook.figures.showing')"


class Kernels:
    """Starts its kernels at once, and runs the notebooks in them after `release`.

    Bundled notebooks take turns in a kernel, since starting one costs more than running them. A
    user's notebook gets its own, in its own folder, and its `lab-only` cells run too, since its
    other cells may need them.
    """

    def __init__(
        self, notebooks: Sequence[Notebook], workspace: Workspace, store: Path, at_once: int
    ) -> None:
        # The user's own go first: they are the likeliest to fail.
        ordered = sorted(notebooks, key=lambda notebook: notebook.is_bundled)
        self.jobs: dict[Future[NotebookNode], Notebook] = {Future(): each for each in ordered}
        self._waiting = iter([(job, each, read(each.path)) for job, each in self.jobs.items()])
        self._store = store
        self._environment = {
            **{name: text for name, text in os.environ.items() if name not in _WITHHELD},
            "IPYTHONDIR": str(store.with_name("ipython")),
            IN_REPORT: "1",
            REPORTED_VARIABLE: reported(workspace, overrides_for_kernels(workspace)),
        }
        self._numbers = itertools.count()
        self._started: list[_Kernel] = []
        self._released, self._stopped = threading.Event(), threading.Event()
        self._workers = [threading.Thread(target=self._work) for _ in ordered[:at_once]]

    def __enter__(self) -> Self:
        # Its remarks on parameters and dead kernels would bury our own message.
        logging.getLogger("papermill").disabled = True
        for worker in self._workers:
            worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._released.set()
        for kernel in list(self._started):
            kernel.end_now()
        for worker in self._workers:
            worker.join()

    def release(self) -> None:
        self._released.set()

    def _work(self) -> None:
        with contextlib.ExitStack() as kept:
            common = None
            for job, notebook, node in self._waiting:
                try:
                    if notebook.is_bundled:
                        common = common or kept.enter_context(self._kernel(self._store.parent))
                        job.set_result(self._execute(node, common, skipping="lab-only"))
                    else:
                        with self._kernel(notebook.path.parent) as own:
                            job.set_result(self._execute(node, own))
                except Exception as error:
                    job.set_exception(_explained(error, notebook))
                    return

    @contextlib.contextmanager
    def _kernel(self, folder: Path) -> Iterator["_Kernel"]:
        kernel = _Kernel(self._store.with_name(f"k{next(self._numbers)}"))
        self._started.append(kernel)
        silent = subprocess.DEVNULL
        kernel.start_kernel(cwd=str(folder), env=self._environment, stdout=silent, stderr=silent)
        try:
            yield kernel
        finally:
            kernel.shutdown_kernel(now=True)

    def _execute(
        self, node: NotebookNode, kernel: "_Kernel", skipping: str = "skip-execution"
    ) -> NotebookNode:
        self._released.wait()
        if self._stopped.is_set():
            raise RuntimeError("the build was stopped")
        try:
            executed: NotebookNode = papermill.execute_notebook(
                node,
                None,
                {"study": str(self._store), "db": None, "overrides": {}},
                kernel_name="python3",
                language="python",
                progress_bar=False,
                start_timeout=_PATIENCE_S,
                iopub_timeout=_PATIENCE_S,
                km=kernel,
                record_timing=False,
                request_save_on_cell_execute=False,
                skip_cells_with_tag=skipping,
            )
        finally:
            kernel.hang_up()
        return executed


class _Kernel(KernelManager):
    """This environment's Python, whatever kernels and startup files the user has."""

    def __init__(self, socket: Path) -> None:
        super().__init__(
            client_class="jupyter_client.asynchronous.AsyncKernelClient",
            connection_file=f"{socket}.json",
        )
        self._clients: list[Any] = []
        if os.name == "posix" and len(os.fsencode(socket)) <= _LONGEST_SOCKET_PATH:
            self.transport, self.ip, self.cache_ports = "ipc", str(socket), False

    @property
    def kernel_spec(self) -> KernelSpec:
        argv = [*KERNEL_COMMAND, "--HistoryManager.enabled=False", _WARM_UP]
        return KernelSpec(argv=argv, language="python")

    def client(self, **options: Any) -> Any:
        self._clients.append(super().client(**options))
        return self._clients[-1]

    def hang_up(self) -> None:
        """papermill leaves its connection to a kernel open, if it did not start that kernel."""
        while self._clients:
            self._clients.pop().stop_channels()

    def end_now(self) -> None:
        """Unlike `shutdown_kernel`, this may be called from any thread."""
        process = getattr(self.provisioner, "process", None)
        if process is not None and process.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                if sys.platform == "win32":
                    process.kill()
                else:
                    os.killpg(process.pid, signal.SIGKILL)


def _explained(error: Any, notebook: Notebook) -> BenchbookError:
    if isinstance(error, papermill.PapermillExecutionError):
        kind = "" if error.ename == "BenchbookError" else f"{error.ename}: "
        line = error.source.strip().partition("\n")[0][:60]
        cause = f"the cell `{line}` failed: {kind}{error.evalue}"
    elif isinstance(error, RuntimeError):
        cause = f"its kernel ended, perhaps for want of memory ({error})"
    else:
        cause = f"it could not be run ({error!r})"
    return BenchbookError(
        redact(re.sub(r"\s+", " ", cause))[:_LONGEST_CAUSE],
        "No report was written; run the notebook in `benchbook lab` to look into it.",
        path=notebook.path.name if notebook.is_bundled else notebook.path,
    )
