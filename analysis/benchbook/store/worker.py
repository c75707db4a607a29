"""A parser in a process of its own, since two in one process only fight over the interpreter.

multiprocessing will not do: forking is unsafe beside threads, and spawning runs a user's script
a second time. The worker asks for each file, and for the password, over its standard streams.
"""

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

from benchbook.errors import BenchbookError
from benchbook.files import DiskFile
from benchbook.store import batches
from benchbook.store.inputs import Intake

_BROKEN = (EOFError, OSError, pickle.UnpicklingError)


class Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Each time the pipe is full, the parser here must give up the interpreter.
            pipesize=2**20,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            # Ctrl-C is for the parent alone, which then ends this one.
            start_new_session=True,
        )

    def kill(self) -> None:
        self._process.kill()

    def parse(
        self, files: Iterator[DiskFile], intake: Intake, file_ids: range
    ) -> Iterator[batches.Batch]:
        """Like `batches.parse`. A worker that dies before it has taken a file is no loss."""
        taken = None
        try:
            with self._process as process:
                assert process.stdin
                assert process.stdout
                while (message := pickle.load(process.stdout)) != "done":
                    if message == "job":
                        options = replace(intake.options, password=None)
                        _send(process.stdin, (replace(intake, options=options), file_ids))
                    elif message == "file":
                        file = next(files, None)
                        taken = file or taken
                        _send(process.stdin, file)
                    elif message == "password":
                        _send(process.stdin, intake.options.password and intake.options.password())
                    else:
                        yield message
        except _BROKEN as error:
            if taken:
                raise BenchbookError(
                    "the process that was parsing it died, and the store is as it was",
                    "Free some memory and try again, or list it under `ignore`.",
                    path=taken.path,
                ) from error


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _serve(pipe: IO[bytes]) -> None:
    def ask(what: str) -> Any:
        _send(pipe, what)
        return pickle.load(sys.stdin.buffer)

    intake, file_ids = ask("job")
    intake = replace(intake, options=replace(intake.options, password=lambda: ask("password")))
    for batch in batches.parse(iter(lambda: ask("file"), None), intake, file_ids):
        _send(pipe, batch)
    _send(pipe, "done")


if __name__ == "__main__":
    # A broken pipe means that the parent is gone, and with it anyone to tell.
    with contextlib.suppress(*_BROKEN), os.fdopen(os.dup(1), "wb") as to_parent:
        # A stray print must not land among the messages.
        os.dup2(2, 1)
        _serve(to_parent)
