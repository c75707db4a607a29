"""What throughput costs."""

from dataclasses import replace

from benchbook.figures.blocks import Block, Missing
from benchbook.figures.charts import cost as cost_charts
from benchbook.figures.pages import doubts
from benchbook.figures.sentences import usage
from benchbook.figures.subset import StudySubset
from benchbook.findings import Code

_MOST_ANSWERS = 6


def cost(subset: StudySubset) -> list[Block]:
    table = subset.table("cost")
    if table.empty:
        how = (
            "Give the runs the labels `instance`, `volume` and `volume_gb` in study.yml, or "
            "`hourly_cost` for a machine that is in no price book."
        )
        return [Missing("No run says what it ran on, so nothing has a price", how)]
    items = [*usage.cost(subset), *usage.cheapest(subset)[:_MOST_ANSWERS]]
    codes = Code.COST_UNKNOWN, Code.VOLUME_BURSTING
    columns = "threads plan tps cost_month cost_per_1000_tps"
    parts = "cost_per_million_txn instance_month storage_month iops_month throughput_month"
    best = table[table.on_frontier.fillna(False).astype(bool)]
    best = best.sort_values([*subset.conditions, "plan", "cost_month"])
    frontier = cost_charts.frontier(subset)
    on_frontier = subset.table_block(
        "cost", "On the frontier", f"{columns} currency", rows=best if frontier else best[:0]
    )
    return [
        *doubts.with_answers(subset, items, *codes, closing=cost_charts.prices(subset)),
        cost_charts.per_throughput(subset),
        frontier,
        replace(on_frontier, name="frontier"),
        subset.table_block(
            "cheapest",
            "The cheapest that carry the target",
            "threads plan tps cost_month currency passed_over",
            folded=True,
        ),
        cost_charts.components(subset),
        *(cost_charts.marginal(subset.along(each)) for each in cost_charts.marginal_labels(subset)),
        subset.table_block("cost", "Every configuration and plan", f"{columns} {parts} currency"),
    ]
