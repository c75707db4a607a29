"""What throughput costs."""

from benchbook.figures.blocks import Block, Missing, Text
from benchbook.figures.charts.cost import prices
from benchbook.figures.sentences import usage
from benchbook.figures.subset import StudySubset

_MOST_ANSWERS = 6


def cost(subset: StudySubset) -> list[Block]:
    if subset.table("cost").empty:
        how = (
            "Give the runs the labels `instance`, `volume` and `volume_gb` in study.yml, or "
            "`hourly_cost` for a machine that is in no price book."
        )
        return [Missing("No run says what it ran on, so nothing has a price", how)]
    items = [*usage.cost(subset), *usage.cheapest(subset)[:_MOST_ANSWERS]]
    return [Text(items=items, closing=prices(subset), tone="answer")]
