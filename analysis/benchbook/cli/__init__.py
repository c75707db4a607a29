"""The command line. Commands import what they need when they run, so that --help is quick."""

import os
import sys
from typing import Annotated

import typer

from benchbook import __version__
from benchbook.cli import check, export, init, pull, record, report, tables
from benchbook.cli.console import tell
from benchbook.errors import BenchbookError
from benchbook.processes import collect_garbage_seldom, interruptible

BAD_INPUT = 2
INTERRUPTED = 130

app = typer.Typer(
    help="Turns sysbench, iostat, vmstat and PMM output into tables, notebooks and a report.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(report.report)
app.command(context_settings=report.PASS_THROUGH)(report.lab)
for command in (
    tables.ingest,
    tables.table,
    tables.sql,
    tables.read,
    check.check,
    init.init,
    export.export,
    record.record,
    pull.pull,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"benchbook {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    # jsonschema, under nbformat, would spend over a second on a grammar that no notebook needs.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    collect_garbage_seldom()
    try:
        with interruptible():
            app(prog_name="benchbook")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BenchbookError as error:
        tell(f"error: {error}")
        sys.exit(BAD_INPUT)
    except BrokenPipeError:
        # The reader, such as head, has seen enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
