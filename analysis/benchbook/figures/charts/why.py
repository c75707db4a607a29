"""Where the writes go, and what changed with the speed."""

import pandas as pd

from benchbook.figures import palette
from benchbook.figures.chart import GREY, INK, Axis, Chart, Layer, Look, Mark, Panel, numbers
from benchbook.figures.layout import rows
from benchbook.figures.layout.points import Points
from benchbook.figures.layout.scales import Measure
from benchbook.figures.phrases import number, sentences
from benchbook.figures.sentences.why import Pair, amounts, pairs, percent
from benchbook.figures.subset import StudySubset
from benchbook.metrics.counters.explanations import LESS, MORE, SAME
from benchbook.metrics.counters.writes import COMPONENTS, UNEXPLAINED

_MOST_ROWS = 10
_MOST_PAIRS = 48
_WIDEST_PCT = 200
_SHORTEST_LEGIBLE = 0.2


def writes(subset: StudySubset) -> list[Chart]:
    long = subset.table("writes")
    # A test that only reads has nothing to split.
    long = long[long.kib_per_txn.clip(lower=0).groupby(level=0).transform("sum") > 0]
    if long.empty:
        return []
    table = long.pivot(columns="component", values="kib_per_txn").reindex(columns=COMPONENTS)
    totals = table.sum(axis="columns").where(table[UNEXPLAINED].notna())
    is_over = table[UNEXPLAINED] < 0
    table[UNEXPLAINED] = table[UNEXPLAINED].clip(lower=0)
    # An idle engine's few bytes would only fill the legend.
    table = table.loc[:, (table.div(table.sum(axis="columns"), axis="index") >= 0.002).any()]
    names = {name: name for name in COMPONENTS if name in table}
    ends = table.sum(axis="columns")
    measures = [Measure(name, name) for name in names]
    points = Points(subset, table, measures)
    shares = Points(subset, 100 * table.div(ends, axis="index"), measures)
    x = Axis(title=f"KiB written per {subset.words.txn}", limits=(0, 1.12 * ends.max()))
    colours = [palette.WRITTEN[COMPONENTS.index(name)] for name in names]

    def panel(shown: rows.Rows) -> list[Panel]:
        written = rows.totals(shown, numbers(ends[shown.ids]))
        layers = rows.stack(shown, points, names, colours)
        panels = [Panel(x=x, y=shown.axis, layers=[*layers, written])]
        # The parts of a short bar cannot be seen beside a long one.
        if ends[shown.ids].min() < _SHORTEST_LEGIBLE * ends.max():
            layers = rows.stack(shown, shares, names, colours)
            share = Axis(title="Share of the bar (%)", limits=(0, 100))
            panels.append(Panel(x=share, y=shown.axis, layers=layers))
        return panels

    return rows.by_row(
        subset,
        points.ids,
        panel,
        name="writes",
        title="Where the writes go",
        note="By the server's own counters. The unexplained rest is what the disks wrote beyond "
        "that: what the server does not count, and what the file system adds.",
        caveat=sentences(
            totals.isna().any() and "Without a record of the disks, the rest is unknown.",
            is_over.any()
            and "Where the disks wrote less than the server counted, there is no rest.",
        ),
    )


def explanations(subset: StudySubset) -> list[Chart]:
    """A view per pair, the largest change in speed first."""
    found = pairs(subset)[:_MOST_PAIRS]
    return [_of_pair(subset, pair, is_alone=len(found) == 1) for pair in found]


def _of_pair(subset: StudySubset, pair: Pair, *, is_alone: bool) -> Chart:
    known = pair.rows[pair.rows.work.notna()]
    changed = known[known.direction.isin([MORE, LESS])]
    level = known[(known.direction == SAME) & known.metric.isin(pair.main_metrics)]
    shown = pd.concat([changed[: _MOST_ROWS - len(level)], level])
    shown = shown if len(shown) else known[:_MOST_ROWS]
    is_level = shown.direction == SAME
    change = shown.change_pct.fillna(_WIDEST_PCT).clip(upper=_WIDEST_PCT).mask(is_level, 0)
    texts = [
        f" {percent(row) if row.direction != SAME else 'the same'}: {amounts(row)}"
        for row in shown.itertuples()
    ]
    places = numbers(range(len(shown)))
    low, high = min(change.min(), 0), max(change.max(), 0)
    reach = max(high - low, 10)
    hovers = [f"{work}\n{text.strip()}" for work, text in zip(shown.work, texts, strict=True)]
    bars = Layer(
        kind="bars",
        x=numbers(change),
        y=places,
        look=subset.look(pair.config_id).model_copy(update={"width": 0.7}),
        hovers=hovers,
        runs=[subset.runs[pair.config_id]] * len(shown),
    )
    written = Layer(
        kind="dots",
        x=numbers(change.clip(lower=0)),
        y=places,
        look=Look(colour=INK, size=0),
        texts=texts,
        hovers=[""] * len(shown),
    )
    speed = f"{pair.side} has {number(pair.ratio)}× the {subset.words.tps} of {pair.baseline}"
    panel = Panel(
        title="" if pd.isna(pair.ratio) else speed,
        x=Axis(
            title=f"Change per {subset.words.txn} against {pair.baseline} (%)",
            limits=(low - 0.05 * reach, high + 0.9 * reach),
        ),
        y=Axis(ticks=list(enumerate(shown.work)), limits=(len(shown) - 0.4, -0.9)),
        layers=[bars, written],
        marks=[Mark(start=0, colour=GREY)],
    )
    return Chart(
        name="explanations",
        title=f"What changed per {subset.words.txn}",
        note="The weightiest change is at the top. This is evidence of a cause, not proof.",
        caveat=sentences((change >= _WIDEST_PCT).any() and f"Bars end at {_WIDEST_PCT}%."),
        panels=[panel],
        panel_height=max(60, 20 + 26 * len(shown)),
        selector={} if is_alone else pair.selector,
    )
