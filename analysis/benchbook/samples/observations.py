"""What every question starts from: the store, the runs, their clocks and what they used."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from duckdb import DuckDBPyConnection

from benchbook import store
from benchbook.runs.inputs import Inputs
from benchbook.runs.resolve import Runs
from benchbook.samples.alignment import Alignment, align
from benchbook.samples.hosts import Hosts, serving_hosts
from benchbook.samples.periods import runs_with_periods
from benchbook.samples.quantities import Quantities, load_quantities
from benchbook.samples.resources import Resources, measure_resources
from benchbook.samples.windows import define_placements, define_windows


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
            return align(con, self.runs, self.quantities, self.manifest)

    @cached_property
    def serving(self) -> set[str]:
        """The hosts that have a database's series in an export."""
        with store.connect(self.store_path) as con:
            return serving_hosts(con, self.quantities)

    @cached_property
    def resources(self) -> Resources:
        hosts = Hosts(self.manifest, self.serving)
        with self.sampled() as con:
            return measure_resources(con, self.runs, self.alignment, hosts, self.manifest)

    @contextmanager
    def connect(self) -> Iterator[DuckDBPyConnection]:
        """The store, with `windows` and the view `run_intervals`."""
        runs = self.runs
        with store.connect(self.store_path) as con:
            define_windows(con, runs)
            yield con

    @contextmanager
    def sampled(
        self, run_ids: Collection[int] | None = None, *, finest: bool = False
    ) -> Iterator[DuckDBPyConnection]:
        """The same with the relation `samples`, and the `placements` of those runs or of all."""
        placements = self.alignment.with_all_exports
        if run_ids is not None:
            placements = placements[placements.run_id.isin(run_ids)]
        with self.connect() as con:
            self.alignment.relation.define(con, self.quantities)
            define_placements(con, placements, finest=finest)
            yield con
