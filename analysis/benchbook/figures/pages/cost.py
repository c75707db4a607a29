"""What throughput costs."""

from dataclasses import replace

from benchbook.figures.blocks import Block, Missing
from benchbook.figures.charts import cost as cost_charts
from benchbook.figures.pages import doubts
from benchbook.figures.scope import Scope
from benchbook.figures.sentences import usage
from benchbook.findings import Code

_MOST_ANSWERS = 6


def cost(scope: Scope) -> list[Block]:
    table = scope.table("cost")
    if table.empty:
        how = (
            "Give the runs the labels `instance`, `volume` and `volume_gb` in study.yml, or "
            "`hourly_cost` for a machine that is in no price book."
        )
        return [Missing("No run says what it ran on, so nothing has a price", how)]
    items = [*usage.cost(scope), *usage.cheapest(scope)[:_MOST_ANSWERS]]
    codes = Code.COST_UNKNOWN, Code.VOLUME_BURSTING
    columns = "threads plan tps cost_month cost_per_1000_tps"
    parts = "cost_per_million_txn instance_month storage_month iops_month throughput_month"
    best = table[table.on_frontier.fillna(False).astype(bool)]
    best = best.sort_values([*scope.conditions, "plan", "cost_month"])
    frontier = cost_charts.frontier(scope)
    on_frontier = scope.table_block(
        "cost", "On the frontier", f"{columns} currency", rows=best if frontier else best[:0]
    )
    return [
        *doubts.with_answers(scope, items, *codes, closing=cost_charts.prices(scope)),
        cost_charts.per_throughput(scope),
        frontier,
        replace(on_frontier, name="frontier"),
        scope.table_block(
            "cheapest",
            "The cheapest that carry the target",
            "threads plan tps cost_month currency passed_over",
            folded=True,
        ),
        cost_charts.components(scope),
        *(cost_charts.marginal(scope.along(each)) for each in cost_charts.marginal_labels(scope)),
        scope.table_block("cost", "Every configuration and plan", f"{columns} {parts} currency"),
    ]
