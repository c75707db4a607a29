"""What commands print: results to stdout, and all else to stderr."""

import re
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from benchbook.findings import Finding

if TYPE_CHECKING:
    import pandas as pd

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_ERRORS_SHOWN = 5
_BAR_AFTER_S = 0.5
_LONG_TEXT = 60


def tell(message: str) -> None:
    """A file's name may hold escape codes, which must not reach the terminal."""
    print(_CONTROLS.sub("?", message), file=sys.stderr)


def tell_findings(findings: Sequence[Finding]) -> None:
    errors = [each for each in findings if each.code.severity == "error"]
    for finding in errors[:_ERRORS_SHOWN]:
        tell(f"{finding.code.slug}: {finding.about}: {finding.message}")
    counts = Counter(each.code.slug for each in findings if each.code.severity != "note")
    if counts:
        kinds = ", ".join(f"{slug} ({count})" for slug, count in counts.items())
        tell(f"Findings: {kinds}. `benchbook table findings` explains them.")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None] | None]:
    """Shows on a terminal once work has lasted a moment, and stays quiet in a pipe."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task(title)
    began = time.monotonic()
    with ExitStack() as stack:

        def advance(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            if not bar.live.is_started and time.monotonic() - began > _BAR_AFTER_S:
                stack.enter_context(bar)

        yield advance


def print_table(frame: "pd.DataFrame", style: str) -> None:
    from benchbook import text_formats

    writers = {
        "csv": text_formats.to_csv,
        "json": text_formats.to_json,
        "md": text_formats.to_markdown,
    }
    text = writers.get(style, _aligned)(frame)
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.flush()


def _aligned(frame: "pd.DataFrame") -> str:
    """Leaves out empty columns. On a terminal, a wide table goes on in further blocks."""
    from benchbook.text_formats import is_numeric, plain_rows, rounded

    if len(frame):
        frame = frame.loc[:, frame.notna().any().to_numpy()]
    rows = [[rounded(value) for value in row] for row in [list(frame.columns), *plain_rows(frame)]]
    columns = []
    for cells, dtype in zip(zip(*rows, strict=True), frame.dtypes, strict=True):
        width = max(map(len, cells))
        pad = str.rjust if is_numeric(dtype) else str.ljust
        columns.append([pad(cell, width) for cell in cells])
    names = list(frame.columns)
    keys = columns[: names.index("threads") + 1] if "threads" in names else columns[:1]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    blocks = [list(keys)]
    for column in columns[len(keys) :]:
        width = sum(len(each[0]) + 2 for each in blocks[-1]) + min(len(column[0]), _LONG_TEXT)
        if width > room and len(blocks[-1]) > len(keys):
            blocks.append(list(keys))
        blocks[-1].append(column)
    return "\n".join(
        "".join("  ".join(row).rstrip() + "\n" for row in zip(*block, strict=True))
        for block in blocks
    )
