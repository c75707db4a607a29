"""What throughput costs."""

from pathlib import PurePath

import pandas as pd

from benchbook.figures.chart import GREY, Axis, Chart, Layer, Look, Mark, Panel, file_name, numbers
from benchbook.figures.layout import rows
from benchbook.figures.layout.lines import against_axis
from benchbook.figures.layout.points import Points, unsteady_key
from benchbook.figures.layout.scales import Measure
from benchbook.figures.phrases import joined, sentences
from benchbook.figures.subset import StudySubset
from benchbook.metrics.pricing import COST_LABELS

_PARTS = {
    "instance_month": "instances",
    "storage_month": "storage",
    "iops_month": "provisioned IOPS",
    "throughput_month": "provisioned throughput",
}


def plans(subset: StudySubset, column: str = "cost_month") -> dict[str, pd.DataFrame]:
    """The rows that have the column, by plan."""
    table = subset.table("cost").dropna(subset=column)
    return {str(plan): each for plan, each in table.groupby(table.plan.fillna(""), sort=False)}


def currency(subset: StudySubset) -> str:
    return str(next(iter(subset.table("cost").currency.dropna()), "currency units"))


def prices(subset: StudySubset) -> str:
    """Where they come from, their date, and what they leave out."""
    table = subset.table("cost")
    dates = table.prices_as_of.dropna()
    undated = sorted({item for each in table.prices_undated.dropna() for item in each.split(", ")})
    book = PurePath(subset.analysis.manifest.prices).name
    if undated and len(dates):
        source = (
            f"Prices are from {book}, which gives no date for those of {joined(undated)}. "
            f"The oldest of the others is dated {dates.min()}."
        )
    elif undated:
        source = f"Prices are from {book}, which gives no date for them."
    else:
        source = f"Prices are from {book}; the oldest is dated {dates.min()}." if len(dates) else ""
    is_bare = (table.storage_month == 0).all() and "volume" not in subset.ranks
    return sentences(source, source and is_bare and "No run names a volume, so none is priced.")


def _monthly(subset: StudySubset) -> Measure:
    return Measure("cost_month", f"Cost ({currency(subset)} a month)")


def components(subset: StudySubset) -> list[Chart]:
    priced = plans(subset)
    if not priced:
        return []
    table = pd.concat(priced.values())
    priced_ids = list(table.index.unique())
    billed = [name for name in COST_LABELS if name in subset.ranks]
    names = [name for name in subset.varying(priced_ids) if name in billed] or billed
    monthly = _monthly(subset)
    ids = [group[0] for group in subset.groups(names, priced_ids)]
    points = {plan: Points(subset, each.reindex(ids), [monthly]) for plan, each in priced.items()}
    x = Axis(
        title=monthly.title,
        limits=(0, table.cost_month.max() * (1 + 0.13 * min(3, len(priced))) or 1),
    )

    def panels(shown: rows.Rows) -> list[Panel]:
        return [
            Panel(
                x=x,
                y=shown.axis,
                layers=[
                    *rows.stack(shown, each, _PARTS),
                    rows.totals(shown, each.values("cost_month", shown.ids)),
                ],
                title=plan,
            )
            for plan, each in points.items()
        ]

    return rows.by_row(
        subset,
        ids,
        panels,
        name="cost",
        title="The monthly bill",
        note="A month is 730 hours. Configurations that rent the same things share a row.",
        caveat=prices(subset),
        named_by=names,
    )


def _peaks(subset: StudySubset, table: pd.DataFrame) -> pd.DataFrame:
    """The fastest row of each sweep: its other thread counts cost the same."""
    frame = subset.frame.loc[table.index]
    return table[table.index.isin(frame.tps.groupby(frame.sweep_id).idxmax())]


def per_throughput(subset: StudySubset) -> list[Chart]:
    priced = plans(subset, "cost_per_1000_tps")
    if not priced:
        return []
    wide = pd.DataFrame({f"plan {p}": each.cost_per_1000_tps for p, each in priced.items()})
    unit = f"{currency(subset)} a month per 1000 {subset.words.tps}"
    measures = [Measure(f"plan {plan}", unit, may_be_log=True, heading=plan) for plan in priced]
    name, title = "cost-per-1000-tps", f"Cost per 1000 {subset.words.tps}"
    if subset.axis != "threads":
        return against_axis(subset, wide, measures, name=name, title=title, note="Lower is better.")
    peaks = _peaks(subset, wide).sort_values(measures[0].column)
    peaks = peaks.loc[
        [each for ids in subset.groups(subset.conditions, peaks.index) for each in ids]
    ]
    note = "Lower is better. Each sweep is priced at its peak, the most that the machine gave."
    return rows.bars(
        Points(subset, peaks, measures), name=name, title=title, note=note, ranked=True
    )


def frontier(subset: StudySubset) -> list[Chart]:
    """A view for each set of conditions."""
    priced = plans(subset, "on_frontier")
    charts = []
    for ids in subset.groups(
        subset.conditions, {i for each in priced.values() for i in each.index}
    ):
        rivals = {plan: each[each.index.isin(ids)] for plan, each in priced.items()}
        if any(each.cost_month.nunique() > 1 for each in rivals.values()):
            selector = {name: subset.spelt[name][ids[0]] for name in subset.conditions}
            charts.append(_frontier(subset, {p: t for p, t in rivals.items() if len(t)}, selector))
    return charts


def _frontier(
    subset: StudySubset, priced: dict[str, pd.DataFrame], selector: dict[str, str]
) -> Chart:
    monthly, tps = _monthly(subset), Measure("tps", subset.words.heading("tps"))
    target = subset.analysis.manifest.target
    panels = []
    for plan, table in priced.items():
        points = Points(subset, _peaks(subset, table), [monthly, tps])
        best = table[table.on_frontier.astype(bool)].sort_values("cost_month")
        steps = Layer(
            kind="line",
            x=numbers(best.cost_month.repeat(2)[1:]),
            y=numbers(best.tps.repeat(2)[:-1]),
            name="frontier",
            look=Look(colour=GREY, size=0, width=1.5),
            hovers=[""] * (2 * len(best) - 1),
        )
        dots = [
            Layer(
                kind="dots",
                x=points.values("cost_month", ids),
                y=points.values("tps", ids),
                name=subset.series_name(ids[0]),
                look=subset.look(ids[0]),
                hollow=points.hollow(ids),
                **points.details(ids, monthly, tps),
            )
            for ids in subset.groups([*filter(None, [subset.colour])], points.ids)
        ]
        panels.append(
            Panel(
                x=Axis(title=monthly.title, from_zero=False),
                y=Axis(title=tps.title),
                layers=[steps, *dots, *unsteady_key(dots)],
                title=plan,
                marks=[Mark(axis="y", start=target.tps, name="target")] if target else [],
            )
        )
    return Chart(
        selector=selector,
        name="frontier",
        title="Throughput against cost",
        note="Up and to the left is better. The steps show the most throughput measured for "
        "each budget; a point below them is beaten by one that costs no more. A sweep over "
        "threads is shown at its peak.",
        caveat=prices(subset),
        panels=panels,
        columns=min(3, len(panels)),
        legend_title=subset.colour or "",
    )


def marginal_labels(subset: StudySubset) -> list[str]:
    """The labels along which a step changes the bill and adds throughput."""
    steps = subset.table("marginal")
    return list(steps.along[steps.marginal_cost_per_1000_tps.fillna(0) != 0].unique())


def marginal(subset: StudySubset) -> list[Chart]:
    if subset.axis not in marginal_labels(subset):
        return []
    steps = subset.table("marginal")
    steps = steps[steps.along == subset.axis]
    unit = f"{currency(subset)} a month per 1000 added {subset.words.tps}"
    return against_axis(
        subset,
        steps,
        [Measure("marginal_cost_per_1000_tps", unit)],
        name=file_name("marginal-cost", subset.axis),
        title=f"What the next step in {subset.axis} costs",
        note=sentences(
            "Each point prices the step up from the value before it; a step that gains under 2% "
            "has no point.",
            *(f"The plan is {plan}." for plan in steps.plan.dropna()[:1]),
        ),
    )
