"""Which flaws in files cost no figure."""

from dataclasses import replace

import pandas as pd

from benchbook.findings import Code, Finding
from benchbook.metrics.checks.of_collectors import LEAST_COVERAGE
from benchbook.samples.observations import Observations
from benchbook.tools import IO_SOURCES


def with_harmless_flaws_as_notes(
    findings: list[Finding], files: pd.DataFrame, observed: Observations
) -> list[Finding]:
    flaws = (Code.FILE_FAILED, Code.FILE_PARTLY_READ)
    flawed = {finding.about for finding in findings if finding.code in flaws}
    harmless = _harmless(flawed, files, observed) if flawed else set()
    return [
        replace(each, code=Code.FLAW_HARMLESS)
        if each.code in flaws and each.about in harmless
        else each
        for each in findings
    ]


def _harmless(paths: set[str], files: pd.DataFrame, observed: Observations) -> set[str]:
    """Collectors whose runs have their windows covered, by them or by a better source.

    One that was placed on no run could be of any, and of a host that is now missing from a sum.
    """
    used, hosts = observed.runs.used, observed.resources.hosts
    is_covered = hosts[["coverage", "cpu_coverage"]].ge(LEAST_COVERAGE).all(axis="columns")
    is_whole = is_covered.groupby("run_id").all().reindex(used.index, fill_value=False)
    placed = observed.alignment.placements
    placed = placed[placed.path.isin(paths) & placed.run_id.isin(used.index)]
    of_whole_runs = placed.run_id.map(is_whole).astype(bool).groupby(placed.path).all()
    harmless = set(of_whole_runs.index[of_whole_runs])
    if len(used) and is_whole.all():
        worst = max(IO_SOURCES.index(source) for source in hosts.io_source.dropna())
        spare = files.path[files.kind.isin(IO_SOURCES[worst + 1 :])]
        harmless |= paths.intersection(spare)
    return harmless
