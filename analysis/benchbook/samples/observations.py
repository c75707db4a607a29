"""What every question starts from: the store, the resolved runs and their clocks."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from duckdb import DuckDBPyConnection

from benchbook import store
from benchbook.runs.inputs import Inputs
from benchbook.runs.resolve import Runs
from benchbook.samples.alignment import Alignment, align
from benchbook.samples.exports import register_quantities
from benchbook.samples.periods import runs_with_periods
from benchbook.samples.quantities import Quantities, load_quantities
from benchbook.stats.intervals import BATCHES

WHOLE_WINDOW = -1
"""In a `batch` column, the row over all batches."""

BATCH_SQL = f"""least({BATCHES - 1}, greatest(0, ceil(
    (t_s - window_start_s) / (window_end_s - window_start_s) * {BATCHES} - 1e-9) - 1))::INTEGER"""


class Observations:
    """Holds no connection, so that it never locks the store."""

    def __init__(self, store_path: Path, inputs: Inputs) -> None:
        self.store_path = store_path
        self.inputs = inputs
        self.manifest = inputs.manifest

    @cached_property
    def quantities(self) -> Quantities:
        with store.connect(self.store_path) as con:
            return load_quantities(con, self.manifest)

    @cached_property
    def runs(self) -> Runs:
        with store.connect(self.store_path) as con:
            return runs_with_periods(con, self.inputs, lambda: self.quantities)

    @cached_property
    def alignment(self) -> Alignment:
        with self.connect() as con:
            register_quantities(con, self.quantities)
            return align(con, self.runs, self.manifest)

    @contextmanager
    def connect(self) -> Iterator[DuckDBPyConnection]:
        """The store, with `windows` and the views `run_intervals` and `window_intervals`."""
        facts = self.runs.facts
        windows = facts.loc[facts.window_end_s > facts.window_start_s]
        with store.connect(self.store_path) as con:
            self.runs.register(con)
            con.register("windows", windows[["window_start_s", "window_end_s"]].reset_index())
            con.register("windowed", facts.loc[facts.window_intervals > 0, []].reset_index())
            con.execute(f"""
                CREATE TEMP VIEW window_intervals AS
                SELECT run_intervals.*, {BATCH_SQL} AS batch
                FROM run_intervals JOIN windows USING (run_id) JOIN windowed USING (run_id)
                WHERE t_s > window_start_s AND t_s <= window_end_s AND tps IS NOT NULL
                  AND length_s > 0
            """)
            yield con
