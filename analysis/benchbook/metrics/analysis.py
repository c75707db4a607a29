"""All questions about one state of a store. Each is worked out once, when first asked."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from benchbook.config.model import Target
from benchbook.findings import SEVERITIES, Code, Finding
from benchbook.metrics import axes, inventory, run_samples
from benchbook.metrics.amplification import amplification, hosts
from benchbook.metrics.cheapest import cheapest
from benchbook.metrics.checks.of_collectors import check_collectors
from benchbook.metrics.checks.of_files import with_harmless_flaws_as_notes
from benchbook.metrics.checks.of_groups import check_groups
from benchbook.metrics.checks.of_hosts import check_hosts
from benchbook.metrics.checks.of_runs import check_runs
from benchbook.metrics.common_window import measure_sides, unequal_warmups
from benchbook.metrics.comparison import Comparison, comparison
from benchbook.metrics.configurations import Configurations, gather_configurations
from benchbook.metrics.cost import cost, with_frontier
from benchbook.metrics.counters.explanations import explanations
from benchbook.metrics.counters.measuring import Counters, measure_counters
from benchbook.metrics.counters.table import counters
from benchbook.metrics.counters.writes import writes
from benchbook.metrics.differences import Differences, differences
from benchbook.metrics.estimates import RunValues, measure_runs
from benchbook.metrics.filters import filtered, filtered_table
from benchbook.metrics.limits.bursts import bursts
from benchbook.metrics.limits.verdict import limits
from benchbook.metrics.measurements import measurements, tabulated_metrics
from benchbook.metrics.pairing import Pairing, pair_up
from benchbook.metrics.percentiles import RANKS, percentiles
from benchbook.metrics.presentation import Answer, present
from benchbook.metrics.ranking import ranking
from benchbook.metrics.saturation import saturation
from benchbook.metrics.scalability import scalability
from benchbook.metrics.timeline import Timeline
from benchbook.metrics.variation import Variation, measure_variation
from benchbook.metrics.verdicts import crossovers, overall, verdicts
from benchbook.samples.observations import Observations
from benchbook.schema import catalog


class Analysis(Observations):
    """A table's index is the run_id or config_id of each row, where rows have one."""

    def table(self, name: str, filters: Mapping[str, Any] | None = None) -> pd.DataFrame:
        catalog.require_table(name)
        filters = dict(filters or {})
        if name in CHOOSING and filters:
            among = self._pick(filters)
            return filtered_table(name, CHOOSING[name](self, among), filters)
        if name not in self._tables:
            self._tables[name] = _TABLES[name](self, name)
        return filtered_table(name, self._tables[name], filters)

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        return {}

    def _pick(self, filters: dict[str, Any]) -> pd.Index:
        """Takes out the filters that pick configurations, and gives those that they pick."""
        places = self.configurations.coordinates
        picking = {name: filters.pop(name) for name in places.columns if name in filters}
        return filtered(places, picking).index

    @cached_property
    def variation(self) -> Variation:
        return measure_variation(self)

    @cached_property
    def measured(self) -> RunValues:
        return measure_runs(self, self.variation, self.resources)

    @cached_property
    def configurations(self) -> Configurations:
        return gather_configurations(self, self.measured, self.resources)

    @cached_property
    def axis(self) -> str | None:
        return axes.default_axis(self.configurations, self.manifest)

    @cached_property
    def files(self) -> Answer:
        return inventory.files(self)

    @cached_property
    def saturation(self) -> Answer:
        answer = saturation(self.configurations, self.manifest.baseline_threads)
        limited = limits(self.configurations, self.resources, self.counters, self.manifest)
        return answer._replace(frame=answer.frame.join(limited))

    @cached_property
    def bursts(self) -> Answer:
        return bursts(self, self.configurations)

    @cached_property
    def scalability(self) -> Answer:
        return scalability(self.configurations)

    @cached_property
    def measurements(self) -> Answer:
        return measurements(self.inputs, self.configurations)

    @cached_property
    def cost(self) -> Answer:
        return cost(self.configurations, self.inputs.price_book)

    @cached_property
    def pairs(self) -> Pairing:
        return pair_up(self.configurations, self.manifest)

    @cached_property
    def comparison(self) -> Comparison:
        configurations, own = self.configurations, tabulated_metrics(self.inputs)
        sides = measure_sides(
            self, configurations, self.pairs.frame, self.variation, self.resources
        )
        return comparison(configurations, self.pairs, sides, self.cost.frame, own)

    @cached_property
    def differences(self) -> Differences:
        return differences(self, self.configurations, self.pairs.frame)

    @cached_property
    def counters(self) -> Counters:
        return measure_counters(self)

    @cached_property
    def writes(self) -> Answer:
        return writes(self.counters, self.configurations)

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self)

    @cached_property
    def findings(self) -> list[Finding]:
        """The gravest first, and those of one code together."""
        parts = (self.files, self.runs, self.quantities, self.alignment, self.resources)
        answers = (self.saturation, self.scalability, self.measurements, self.cost, self.pairs)
        found = [
            *(each for part in (*parts, *answers, self.differences) for each in part.findings),
            *self.bursts.findings,
            *check_runs(self.runs, self.variation, self.bursts.frame.burst_end_s),
            *check_collectors(self, self.resources),
            *check_hosts(self),
            *self.counters.findings,
            *self.writes.findings,
            *self.timeline.findings,
            *check_groups(self.runs, self.configurations),
            *unequal_warmups(self.runs.used, self.configurations, self.pairs),
        ]
        stalling = {each.run_ids for each in found if each.code is Code.PERIODIC_STALLS}
        found = [f for f in found if not (f.code is Code.PERIODIC_DIPS and f.run_ids in stalling)]
        found = with_harmless_flaws_as_notes(found, self.files.frame, self)
        place = {code: (SEVERITIES.index(code.severity), n) for n, code in enumerate(Code)}
        return sorted(found, key=lambda finding: place[finding.code])

    def cheapest(
        self,
        target: Target | None,
        filters: Mapping[str, Any],
        name_of: Callable[[int], str] | None = None,
    ) -> pd.DataFrame:
        rest = dict(filters)
        costs = _of(self.cost.frame, self._pick(rest))
        table = cheapest(self.configurations, costs, target, name_of)
        return filtered_table("cheapest", table, rest)

    def percentiles(self, ranks: Sequence[float] = RANKS) -> pd.DataFrame:
        answer = percentiles(self, self.configurations, ranks)
        return present("percentiles", answer.frame, self.configurations.labels)

    def all_run_samples(self) -> pd.DataFrame:
        return self._run_samples

    @cached_property
    def _run_samples(self) -> pd.DataFrame:
        """Private, so that it stays out of the cache on disk, for which it is too large."""
        return run_samples.run_samples(self, list(self.runs.facts.index))

    def interval_samples(self, run_ids: Sequence[int]) -> pd.DataFrame:
        return run_samples.interval_samples(self, run_ids)

    def resource_samples(self, run_ids: Sequence[int]) -> pd.DataFrame:
        return run_samples.resource_samples(self, run_ids)


Maker = Callable[[Analysis, str], pd.DataFrame]


def _plain(rows: Callable[[Analysis], pd.DataFrame]) -> Maker:
    return lambda analysis, name: present(name, rows(analysis))


def _per_run(rows: Callable[[Analysis], pd.DataFrame]) -> Maker:
    return lambda analysis, name: present(name, rows(analysis), analysis.runs.labels)


def _per_config(rows: Callable[[Analysis], pd.DataFrame]) -> Maker:
    return lambda analysis, name: present(name, rows(analysis), analysis.configurations.labels)


def _stalls(analysis: Analysis) -> pd.DataFrame:
    stalls = analysis.variation.stalls.join(analysis.runs.facts.threads, on="run_id")
    return stalls.set_index("run_id", drop=False).rename_axis(None)


def _findings(analysis: Analysis) -> pd.DataFrame:
    return pd.DataFrame(
        [
            (f.code.slug, f.code.severity, f.about, f.message, f.code.advice)
            for f in analysis.findings
        ],
        columns=["code", "severity", "about", "message", "advice"],
    )


def _of(frame: pd.DataFrame, config_ids: pd.Index) -> pd.DataFrame:
    return frame[frame.index.isin(config_ids)]


CHOOSING: dict[str, Callable[[Analysis, pd.Index], pd.DataFrame]] = {
    "cost": lambda a, among: present(
        "cost", with_frontier(a.configurations, _of(a.cost.frame, among)), a.configurations.labels
    ),
    "cheapest": lambda a, among: cheapest(
        a.configurations, _of(a.cost.frame, among), a.manifest.target
    ),
    "ranking": lambda a, among: present(
        "ranking", ranking(a.configurations, a.cost.frame, among), a.configurations.labels
    ),
    "overall": lambda a, among: overall(a.configurations, _of(a.comparison.frame, among)),
}
"""The tables that choose among configurations or sum them up, and so are filtered beforehand."""

_TABLES: dict[str, Maker] = {
    **dict.fromkeys(CHOOSING, lambda a, name: CHOOSING[name](a, a.configurations.frame.index)),
    "files": _plain(lambda a: a.files.frame),
    "runs": _per_run(
        lambda a: inventory.runs(a, a.measured, a.resources).frame.join(a.bursts.frame)
    ),
    "collectors": _per_run(lambda a: inventory.collectors(a, a.resources).frame),
    "saturation": _per_config(lambda a: a.saturation.frame),
    "scalability": _per_config(lambda a: a.scalability.frame),
    "amplification": _per_config(
        lambda a: amplification(a, a.configurations, a.resources, a.counters).frame
    ),
    "writes": _per_config(lambda a: a.writes.frame),
    "counters": _per_config(lambda a: counters(a.counters, a.configurations)),
    "explanations": _per_config(
        lambda a: explanations(a.counters, a.configurations, a.pairs.frame)
    ),
    "hosts": _per_config(lambda a: hosts(a, a.configurations, a.resources, a.counters).frame),
    "jitter": _per_config(lambda a: a.configurations.frame),
    "stalls": _per_run(_stalls),
    "percentiles": lambda a, _: a.percentiles(),
    "measurements": _per_config(lambda a: a.measurements.frame),
    "comparison": _per_config(lambda a: a.comparison.frame),
    "verdicts": _per_config(lambda a: verdicts(a.comparison.frame).frame),
    "crossovers": lambda a, _: crossovers(
        a.configurations, a.pairs.matchings, a.comparison.frame, a.axis, a.manifest
    ),
    "differences": _plain(lambda a: a.differences.frame),
    "plateaus": lambda a, _: axes.plateaus(a.configurations, a.manifest),
    "marginal": _per_config(
        lambda a: axes.marginal(a.configurations, a.cost.frame, a.manifest).frame
    ),
    "timelines": _plain(lambda a: a.timeline.series.table()),
    "dips": _plain(lambda a: a.timeline.dips.frame),
    "dip_times": _plain(lambda a: a.timeline.dips.times),
    "events": _plain(lambda a: a.timeline.events.frame),
    "replication": _plain(lambda a: a.timeline.replication.frame),
    "findings": _plain(_findings),
}
