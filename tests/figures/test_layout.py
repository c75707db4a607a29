import json
from functools import cache
from itertools import product

from benchbook.figures.charts import load
from benchbook.figures.pages import summary
from benchbook.figures.rendering import display
from figure_studies import layer, section, subset_of, tabulated


@cache
def thousand():
    servers = [f"server{letter}" for letter in "abcdefg"]
    places = product(servers, (2, 12, 32), ("ext4", "xfs"), ("ro", "rw", "wo"), range(8))
    rows = [(*place, 2**power, 1000 + n) for n, (*place, power) in enumerate(places)]
    compare = {"by": "server", "baseline": "servera"}
    return tabulated("server,memory_gb,fs,mix,threads,tps", rows, compare=compare)


def lines(chart):
    return [e for panel in chart.panels for e in panel.layers if e.kind == "line" and e.runs]


def test_a_thousand_configurations_are_each_drawn_once_in_views_of_six_panels():
    views = load.throughput(subset_of(thousand()))
    assert [chart.selector for chart in views] == [
        {"memory_gb": each} for each in ("2", "12", "32")
    ]
    assert {len(chart.panels) for chart in views} == {6}
    assert all(panel.y == chart.panels[0].y for chart in views for panel in chart.panels)
    drawn = sorted(y for chart in views for line in lines(chart) for y in line.y)
    assert drawn == list(range(1000, 2008))


def test_its_pages_stay_small_and_its_summary_short():
    subset = subset_of(thousand())
    assert len(summary.answers(subset)) <= 6
    for name in ("summary", "throughput", "comparison"):
        outputs = [each[display.SITE_MIME] for each in display.bundles(section(thousand(), name))]
        assert len(json.dumps(outputs)) < 2_500_000


def test_views_beyond_the_budget_are_left_out_and_the_note_says_so(monkeypatch):
    monkeypatch.setattr(display, "MOST_FIGURE_BYTES", 1)
    output = display.bundles([load.throughput(subset_of(thousand()))])[0][display.SITE_MIME]
    assert len(output["views"]) == 1
    assert "Only 1 of 3 views" in output["note"]


def test_a_panel_takes_the_label_that_varies_in_it_and_a_stray_is_not_joined():
    rows = [(e, "gp2", size, "", 8, size) for e in ("Aa", "Bb") for size in range(100, 800, 100)]
    rows += [
        (engine, "io1", 100, iops, 4 if (engine, iops) == ("Aa", 10) else 8, iops)
        for engine in ("Aa", "Bb")
        for iops in range(10, 70, 10)
    ]
    compare = {"by": "engine", "baseline": "Aa"}
    study = tabulated("engine,disk,size_gb,iops,threads,tps", rows, compare=compare)
    gp2, io1 = load.throughput(subset_of(study))[0].panels
    assert (gp2.x.title, io1.x.title) == ("size_gb", "iops")
    assert layer(io1, "Aa").x == [20, 30, 40, 50, 60]
    assert layer(io1, "Aa, 4 threads").x == [10]


def test_a_number_that_some_lack_is_still_spaced_by_value_and_costs_no_panel():
    rows = [(e, "io1", iops, iops) for e in ("Aa", "Bb") for iops in (1000, 2000, 5000)]
    rows += [(engine, "local", "", 7000) for engine in ("Aa", "Bb")]
    study = tabulated("engine,disk,iops,tps", rows, axis="iops")
    (panel,) = load.throughput(subset_of(study))[0].panels
    assert panel.x.ticks[0][1] == "not given"
    assert layer(panel, "Aa").x == [1000, 2000, 5000]
    assert (layer(panel, "Aa, local").x, panel.title) == ([panel.x.ticks[0][0]], "io1")


def test_series_that_lack_labels_share_a_panel_and_are_named_in_words():
    kinds = [("", ""), ("none", ""), ("rocks", ""), ("rocks", "big")]
    rows = [(*kind, size, size + n) for n, kind in enumerate(kinds) for size in range(5, 30, 5)]
    subset = subset_of(tabulated("engine,disk,size,tps", rows))
    (chart,) = load.throughput(subset)
    assert len(chart.panels) == 1
    assert list(chart.legend) == ["no engine", "none", "rocks", "rocks, big"]
    assert len({(each.look.colour, each.look.dash) for each in lines(chart)}) == 4
    assert subset.caption(subset.ids[0]) == "no engine, size=5"


def test_a_name_in_the_legend_means_one_series_where_several_labels_are_lacking():
    kinds = [("", "", ""), ("tuned", "", "rocks"), ("tuned", "big", ""), ("tuned", "big", "rocks")]
    rows = [(*kind, size, size + n) for n, kind in enumerate(kinds) for size in range(5, 30, 5)]
    (chart,) = load.throughput(subset_of(tabulated("config,disk,engine,size,tps", rows)))
    assert len(chart.panels) == 1
    assert len({each.name for each in lines(chart)}) == len(kinds)


def test_ordered_words_are_joined_in_their_order():
    rows = [("xlarge", 2), ("large", 1), ("2xlarge", 3)]
    study = tabulated("size,tps", rows, order={"size": ["large", "xlarge", "2xlarge"]})
    (panel,) = load.throughput(subset_of(study))[0].panels
    assert [text for _, text in panel.x.ticks] == ["large", "xlarge", "2xlarge"]
    assert (panel.layers[0].kind, panel.layers[0].y) == ("line", [1, 2, 3])


def test_long_captions_keep_what_tells_them_apart():
    study = tabulated("build,tps", [(f"{'a' * 40}{n}{'z' * 40}", n) for n in (1, 2)])
    (panel,) = load.throughput(subset_of(study))[0].panels
    assert [text[40] for _, text in panel.y.ticks] == ["1", "2"]


def test_a_label_with_a_hundred_words_is_paged():
    study = tabulated("build,tps", [(f"build{n}x", n + 1) for n in range(100)])
    views = load.throughput(subset_of(study))
    assert [len(chart.panels[0].y.ticks) for chart in views] == [36, 36, 28]
