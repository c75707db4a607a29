"""The metrics of the result tables, with their repeats averaged."""

from collections.abc import Iterator

import pandas as pd

from benchbook.errors import BenchbookError, listed
from benchbook.findings import Code, Finding
from benchbook.metrics.configurations import Configurations
from benchbook.metrics.presentation import Answer, over
from benchbook.metrics.saturation import baselines
from benchbook.runs.inputs import Inputs
from benchbook.sheets.results import Metric, Results


def tabulated_metrics(inputs: Inputs) -> dict[str, Metric]:
    metrics: dict[str, Metric] = {}
    for file, results in inputs.results.items():
        for name, metric in results.metrics.items():
            if (other := metrics.setdefault(name, metric)) != metric:
                raise BenchbookError(
                    f"`{name}` is in {metric.unit or 'no unit'} ({metric.better} is better) here, "
                    f"but in {other.unit or 'no unit'} ({other.better} is better) in another table",
                    "Write both alike, or give the columns different names.",
                    path=file,
                )
    return metrics


def _findings(results: Results) -> Iterator[Finding]:
    if results.failures:
        yield Finding(Code.RESULT_MISSING, results.place, f"No result: {listed(results.failures)}.")
    if results.assumptions:
        yield Finding(Code.TABLE_ASSUMED, results.place, " ".join(results.assumptions))


def measurements(inputs: Inputs, configurations: Configurations) -> Answer:
    frame, estimates = configurations.frame, configurations.tabulated
    parts = []
    findings = [each for results in inputs.results.values() for each in _findings(results)]
    for name, metric in tabulated_metrics(inputs).items():
        value, bound = estimates.value[name], configurations.bounds[name]
        base = baselines(frame.assign(value=value), inputs.manifest.baseline_threads).value
        interval = estimates.interval(name)
        part = frame[["threads"]].assign(
            repeats=estimates.repeats[name].where(bound.isna(), frame.repeats),
            metric=name,
            metric_unit=metric.unit,
            better_when=metric.better,
            value=value,
            value_low=interval[f"{name}_low"],
            value_high=interval[f"{name}_high"],
            value_exceeds=bound,
            speedup=over(value, base) if metric.better == "higher" else over(base, value),
        )
        parts.append(part[value.notna() | bound.notna()])
        findings += [
            Finding(
                Code.DID_NOT_FINISH,
                frame.caption[config_id],
                f"Its {name} is only known to exceed {limit:g} {metric.unit or ''}".strip() + ".",
                frame.run_ids[config_id],
            )
            for config_id, limit in zip(bound.index, bound, strict=True)
            if not pd.isna(limit)
        ]
    return Answer(pd.concat(parts).sort_index(kind="stable") if parts else pd.DataFrame(), findings)
