import numpy as np
import pytest

from benchbook.figures.charts import cost, jitter, load, ratios, resources, results
from benchbook.figures.charts.run_timeline import run_timelines
from builders import log, noisy
from figure_studies import KIB, THREADS, TPS, engines, layer, single, study_of, subset_of, tabulated


def test_throughput_shows_the_table_on_a_log_axis_of_the_tested_counts():
    (chart,) = load.throughput(subset_of(engines()))
    (panel,) = chart.panels
    alpha = layer(panel, "Alpha")
    assert (alpha.x, alpha.y) == (list(THREADS), pytest.approx(TPS["Alpha"]))
    assert panel.x.log
    assert [text for _, text in panel.x.ticks] == list(map(str, THREADS))
    assert panel.y.title == "Throughput (tps)"
    assert alpha.runs == [str(each) for each in sorted_runs("Alpha")]
    table = engines().saturation(engine="Beta")
    low, high = layer(panel, "Beta").y_range
    assert low == pytest.approx(list(table.tps_low), rel=1e-5)
    assert high == pytest.approx(list(table.tps_high), rel=1e-5)
    assert "95% intervals within a single run" in chart.caveat


def test_speed_up_names_what_it_is_relative_to_and_keeps_the_sign_with_it():
    (chart,) = load.saturation(subset_of(engines()))
    assert chart.panels[0].y.title == "Speed-up (× throughput at 1 thread)"
    assert "(×\N{NO-BREAK SPACE}throughput" in chart.y_title(0)


def sorted_runs(engine):
    return engines().runs(engine=engine).sort_values("threads").run_id


def test_the_knees_are_ringed_and_the_law_is_drawn_over_the_tested_range():
    (panel,) = load.throughput(subset_of(engines()))[0].panels
    rings = [each for each in panel.layers if each.look.marker == "circle-open" and each.runs]
    # The highest tps² / threads: 600² / 8 and 500² / 4.
    assert [(each.x, each.y) for each in rings] == [([8], [600]), ([4], [500])]
    curve = next(each for each in panel.layers if len(each.x) == 40)
    law, n = engines().scalability(engine="Alpha").iloc[0], np.array(curve.x)
    fitted = law.usl_gamma * n / (1 + law.usl_alpha * (n - 1) + law.usl_beta * n * (n - 1))
    assert (n[0], n[-1]) == (1, 32)
    assert curve.y == pytest.approx(fitted, rel=1e-4)


def test_a_side_keeps_its_colour_in_every_figure_and_under_a_filter():
    figures = [
        load.throughput,
        load.latency,
        resources.io_per_transaction,
        jitter.box,
        cost.frontier,
    ]
    colours = {make(subset_of(engines()))[0].legend["Beta"].look.colour for make in figures}
    colours.add(load.throughput(subset_of(engines(), engine="Beta"))[0].legend["Beta"].look.colour)
    assert len(colours) == 1
    assert load.throughput(subset_of(engines()))[0].legend["Alpha"].look.colour not in colours


def test_latency_names_its_rank_and_says_that_the_mean_is_derived():
    (chart,) = load.latency(subset_of(engines()))
    assert [panel.y.title for panel in chart.panels] == ["Mean latency (ms)", "p95 latency (ms)"]
    assert layer(chart.panels[0], "Alpha").y[0] == pytest.approx(10, rel=1e-3)
    assert "derived by Little's law" in chart.caveat


def test_saturation_stands_beside_util():
    speedup, saturation, util = load.saturation(subset_of(engines()))[0].panels
    assert layer(speedup, "Alpha").y == pytest.approx([1, 2, 3.8, 6, 7, 6.5])
    assert layer(saturation, "Alpha").y[-1] == pytest.approx(32 / 6.5, rel=1e-3)
    assert layer(util, "Alpha").y == [95] * 6


def test_writes_per_transaction_and_stacked_cpu():
    written = resources.io_per_transaction(subset_of(engines()))[0].panels[0]
    assert layer(written, "Beta").y == pytest.approx([KIB["Beta"]] * 6)
    (cpu,) = resources.cpu(subset_of(engines()))[0].panels
    assert (set(layer(cpu, "user").x), set(layer(cpu, "system").base)) == ({30}, {30})


def test_cost_figures():
    subset = subset_of(engines())
    (bill,) = cost.components(subset)[0].panels
    assert layer(bill, "instances").x == [730, 1460]
    (ranked,) = cost.per_throughput(subset)[0].panels
    assert layer(ranked, "Alpha").x == pytest.approx([730 / 0.7], rel=1e-5)
    assert [text for _, text in ranked.y.ticks] == ["Alpha, 16 threads", "Beta, 8 threads"]
    (frontier,) = cost.frontier(subset)[0].panels
    assert (layer(frontier, "frontier").x, layer(frontier, "frontier").y) == ([730], [700])
    assert (layer(frontier, "Beta").x, layer(frontier, "Beta").y) == ([1460], [600])
    assert frontier.marks[0].start == 650


def test_the_marginal_cost_is_that_of_the_step_before():
    study = tabulated("hourly_cost,tps", [(1, 100), (2, 300), (4, 400)])
    (panel,) = cost.marginal(subset_of(study))[0].panels
    assert (panel.layers[0].x, panel.layers[0].y) == ([2, 4], [3650, 14600])


def test_jitter_plots_hold_the_window_alone_with_its_stall():
    subset = subset_of(engines(), engine="Beta", threads=32)
    dots = jitter.strip(subset)[0].panels[0].layers[0]
    assert sorted(set(dots.x)) == [0, 396, 404]
    assert len(dots.x) == 100
    box = jitter.box(subset)[0].panels[0]
    assert (layer(box, "Beta").base, layer(box, "Beta").x, layer(box, "p1").x) == ([396], [8], [0])
    ridge = jitter.ridge(subset)[0].panels[0].layers[0]
    assert ridge.x[int(np.argmin(ridge.y))] == pytest.approx(100, abs=3)


def test_a_timeline_shades_the_warm_up_and_marks_the_stall_on_one_time_axis():
    run_id = int(sorted_runs("Beta").iloc[-1])
    (chart,) = run_timelines(engines()._analysis, [run_id], most_points=20).values()
    throughput, _, disk, cpu = chart.panels
    assert throughput.x == disk.x == cpu.x
    assert [(mark.start, mark.end) for mark in cpu.marks] == [(0, 10)]
    line = throughput.layers[0]
    assert len(line.x) <= 20
    assert line.x[line.y.index(0)] == 51
    assert layer(throughput, "stall").x == [51]
    assert max(layer(disk, "written").y) == pytest.approx(404 * 40 / 1024, rel=1e-5)


def test_a_latency_between_two_stalls_gets_a_marker():
    study = study_of({"a.log": log([100] * 20 + [0, 100, 0] + [100] * 20)}, warmup=0)
    throughput, latency = run_timelines(study._analysis, [1])[1].panels
    assert latency.layers[0].y[20:23] == [None, 20, None]
    assert latency.layers[0].look.size > throughput.layers[0].look.size == 0


def test_the_heat_map_colours_by_verdict_whichever_way_a_metric_runs():
    subset = subset_of(engines())
    (comparison,) = ratios.comparisons(subset)
    (cells,) = ratios.along_axis(subset, comparison)[0].panels[0].layers
    assert cells.texts == ["1.50× ✓", "1.50× ✓", "1.32× ✓", "1.00× =", "0.71× ✗", "0.60× ✗"]
    assert cells.runs[0] == f"{sorted_runs('Beta').iloc[0]},{sorted_runs('Alpha').iloc[0]}"
    (panel,) = ratios.by_metric(subset, comparison)[0].panels
    columns = [text.replace("\n", " ") for _, text in panel.x.ticks]
    first = dict(zip(columns, panel.layers[0].grid(panel.layers[0].shades, None)[0], strict=True))
    assert first["throughput"] == first["mean latency"] > 0
    assert first["KiB written per txn"] == -1


def test_words_on_the_axis_give_bars_and_an_unfinished_result_is_named():
    rows = [("slow one", "90 s"), ("quick one", "30 s"), ("never", ">3600 s")]
    study = tabulated("method,elapsed", rows, {"elapsed": "lower"})
    (chart,) = results.metric(subset_of(study), "elapsed")
    (panel,) = chart.panels
    assert [text for _, text in panel.y.ticks] == ["quick one", "slow one"]
    assert (panel.layers[0].kind, panel.layers[0].x, panel.x.title) == (
        "bars",
        [30, 90],
        "elapsed (s)",
    )
    assert chart.note == "Lower is better. Left out, for want of a finished run: 1 configuration."


def test_one_run_gives_one_bar_and_no_figure_that_lacks_its_input():
    subset = subset_of(single())
    assert load.throughput(subset)[0].panels[0].layers[0].x == pytest.approx([500], rel=0.01)
    for make in (load.saturation, load.disk, resources.cpu, cost.components, cost.frontier):
        assert make(subset) == []


def test_unsteady_points_are_hollow_and_ranks_get_their_own_panels():
    files = {
        "t1.log": log(noisy(100), 1),
        "t2.log": log(list(np.linspace(400, 100, 100)), 2, rank=99),
    }
    subset = subset_of(study_of(files, warmup=0))
    (chart,) = load.throughput(subset)
    assert chart.panels[0].layers[0].hollow == [False, True]
    assert "hollow: not steady" in chart.legend
    _, p95, p99 = load.latency(subset)[0].panels
    assert (p95.layers[0].y, p99.layers[0].y) == ([20, None], [None, 20])
