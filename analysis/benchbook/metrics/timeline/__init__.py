"""Questions about time rather than about a sweep: dips, events and replication."""

from functools import cached_property

from benchbook.findings import Finding
from benchbook.metrics.presentation import Answer
from benchbook.metrics.timeline.dips import DipTables, dips
from benchbook.metrics.timeline.events import events
from benchbook.metrics.timeline.replication import replication
from benchbook.metrics.timeline.series import AllSeries
from benchbook.samples.observations import Observations
from benchbook.samples.periods import partly_covered


class Timeline:
    """Beside the catalog's columns, each frame has `series_id` and times on that series' clock."""

    def __init__(self, observed: Observations) -> None:
        self.series = AllSeries(observed)

    @cached_property
    def dips(self) -> DipTables:
        return dips(self.series)

    @cached_property
    def events(self) -> Answer:
        return events(self.series)

    @cached_property
    def replication(self) -> Answer:
        return replication(self.series)

    @property
    def findings(self) -> list[Finding]:
        runs = self.series.observed.runs
        return [
            *partly_covered(runs.facts, runs.period_intervals),
            *self.dips.findings,
            *self.events.findings,
            *self.replication.findings,
        ]
