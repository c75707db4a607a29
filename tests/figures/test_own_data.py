"""Figures and tables of a DataFrame that the user has changed."""

import pytest

from benchbook import BenchbookError
from figure_studies import TPS, engines, layer, showing


def shown(name, *arguments, **options):
    with showing() as blocks:
        getattr(engines().show.plot, name)(*arguments, **options)
    ((chart,),) = blocks
    return chart


def test_a_figure_draws_the_rows_and_values_given_in_any_order():
    table = engines().saturation().query("engine == 'Alpha' and threads < 8")[::-1]
    (trace, *_) = engines().plot.latency(data=table.assign(latency_avg_ms=[3, 2, 1])).data
    assert (trace.name, trace.x, trace.y) == ("Alpha", (1, 2, 4), (1, 2, 3))


def test_changed_throughput_loses_the_interval_knee_and_law_of_the_old():
    table = engines().saturation()
    assert {"knee", "scalability law"} <= set(shown("throughput", data=table[::-1]).legend)
    chart = shown("throughput", data=table.assign(tps=table.tps * 2))
    line = layer(chart.panels[0], "Alpha")
    assert line.y == [2 * each for each in TPS["Alpha"]]
    assert (line.y_range, list(chart.legend)) == (None, ["Alpha", "Beta"])


def test_the_frontier_follows_changed_prices():
    cost = engines().cost()
    assert layer(shown("frontier").panels[0], "frontier").y == [700]
    cost.loc[cost.engine == "Beta", "cost_month"] = 1.0
    assert layer(shown("frontier", data=cost).panels[0], "frontier").y == [600, 600, 700]


def test_rows_come_from_sql_or_groupby_with_only_the_columns_that_matter():
    rows = engines().sql("SELECT engine, threads::DOUBLE AS threads, 7 AS tps FROM saturation")
    assert layer(shown("throughput", data=rows).panels[0], "Beta").y == [7] * 6
    own = rows.groupby(["engine", "threads"]).sum().rename(columns={"tps": "watts"})
    assert layer(shown("metric", "watts", data=own).panels[0], "Beta").y == [7] * 6


def test_a_number_that_the_rows_lack_is_not_taken_from_the_study():
    with pytest.raises(BenchbookError, match="nothing to draw"):
        engines().plot.throughput(data=engines().saturation().rename(columns={"tps": "mine"}))


def test_the_strip_draws_the_intervals_given():
    stalled = engines().intervals().query("tps == 0")
    assert layer(shown("jitter", "strip", data=stalled).panels[0], "Beta").x == [0, 0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table.drop(columns="threads"), "Keep the columns threads"),
        (lambda table: table.replace("Beta", "B"), "no configuration has engine=B"),
        (lambda table: table.iloc[[0, 0]], "several rows for one configuration"),
        (lambda table: table.assign(tps="fast"), "'tps' of `data` is not numeric"),
        (lambda table: table.tps, "Pass a pandas DataFrame"),
    ],
)
def test_rows_that_cannot_be_drawn_are_an_error(change, cause):
    with pytest.raises(BenchbookError, match=cause):
        engines().plot.throughput(data=change(engines().saturation()))


def test_a_table_shows_added_columns_and_leads_to_the_right_runs():
    rows = engines().saturation(engine="Beta", threads=[2, 4])[::-1].assign(watts=5)
    with showing() as blocks:
        engines().show.table("saturation", "Mine", "threads tps", data=rows)
    (table,) = blocks
    assert table.columns == ["threads", "tps", "watts"]
    runs = [engines().runs(run_id=int(each)).iloc[0] for each in table.runs]
    assert [(run.engine, run.threads) for run in runs] == [("Beta", 4), ("Beta", 2)]
