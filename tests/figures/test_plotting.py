import math

import pytest

from benchbook import BenchbookError
from benchbook.figures.chart import Axis, Chart, Layer, Look, Panel
from benchbook.figures.rendering import static
from figure_studies import TPS, engines, single, tabulated


def test_a_figure_is_filtered_and_ready_to_restyle():
    figure = engines().plot.throughput(engine="Alpha").update_layout(title_text="Mine")
    assert figure.data[0].y == pytest.approx(TPS["Alpha"])
    assert "Beta" not in [trace.name for trace in figure.data]
    assert figure.layout.title.text == "Mine"


def test_the_static_figure_has_the_same_values_and_its_caveat():
    figure = engines().plot.throughput(static=True)
    (pane,) = figure.axes
    assert pane.lines[0].get_ydata() == pytest.approx(TPS["Alpha"])
    assert (pane.get_xscale(), pane.get_ylim()[0], pane.get_ylabel()) == (
        "log",
        0,
        "Throughput (tps)",
    )
    assert pane.get_ylim()[1] > 700
    assert "95% intervals" in figure.texts[1].get_text()


def test_static_panels_share_a_scale_that_fits_them_all():
    rows = [(e, d, n, n * scale) for e in "ab" for d, scale in ((1, 1), (2, 5)) for n in (1, 2, 4)]
    figure = tabulated("engine,disks,threads,tps", rows).plot.throughput(static=True)
    first, second = figure.axes
    assert first.get_ylim() == second.get_ylim() == (0, pytest.approx(21.2))


def test_a_static_line_breaks_at_a_gap_and_static_bars_stack():
    line = Layer(kind="line", x=[1, 2, 3, 4], y=[5, 6, None, 8])
    bars = Layer(kind="bars", x=[1, None, 3], y=[4, 2, 0], base=[10, 20, 30], look=Look(width=0.5))
    panel = Panel(x=Axis(), y=Axis(), layers=[line, bars])
    (pane,) = static.draw(Chart(name="a", title="A", panels=[panel])).axes
    assert pane.lines[0].get_ydata() == pytest.approx([5, 6, math.nan, 8], nan_ok=True)
    assert [each.get_bbox().bounds for each in pane.patches] == [
        (10, 3.75, 1, 0.5),
        (30, -0.25, 3, 0.5),
    ]


@pytest.mark.parametrize(
    ("name", "arguments", "options", "title"),
    [
        ("latency", (), {}, "Latency"),
        ("throughput_latency", (), {}, "Latency against throughput"),
        ("saturation", (), {}, "Saturation beside %util"),
        ("disk", (), {}, "Disk waits and queue"),
        ("io_per_transaction", (), {}, "Disk traffic per transaction"),
        ("cpu_per_transaction", (), {}, "CPU per transaction"),
        ("cpu", (), {}, "Where CPU time goes"),
        ("jitter", (), {}, "Throughput, interval by interval"),
        ("jitter", ("box",), {}, "The spread of throughput"),
        ("jitter", ("ridge",), {}, "The shape of the spread"),
        ("cost", (), {}, "The monthly bill"),
        ("cost_per_1000_tps", (), {}, "Cost per 1000 tps"),
        ("frontier", (), {}, "Throughput against cost"),
        ("ratios", (), {}, "Each metric, relative to Alpha"),
        ("ratios", ("tps_p1",), {}, "Worst intervals relative to Alpha, by threads"),
        ("metric", ("tps_cv",), {"axis": "engine"}, "Deviation / mean"),
        ("timeline", (), {"engine": "Beta", "threads": 32}, "Beta/t32.log"),
    ],
)
def test_each_figure_is_drawn_for_an_article(name, arguments, options, title):
    figure = getattr(engines().plot, name)(*arguments, static=True, **options)
    assert figure.texts[0].get_text() == title
    assert all(pane.has_data() for pane in figure.axes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: single().plot.cost(), "needs prices"),
        (lambda: engines().plot.throughput(engine="Alfa"), "Did you mean 'Alpha'"),
        (lambda: engines().plot.throughput(axis="thread"), "Did you mean 'threads'"),
        (lambda: engines().plot.metric("tps_c"), "Did you mean 'tps_cv'"),
        (lambda: engines().plot.jitter("boxes"), "Did you mean 'box'"),
        (lambda: engines().plot.ratios("tpz"), "Did you mean 'tps'"),
        (lambda: engines().plot.timeline(threads=1), "one run, but 2 match"),
    ],
)
def test_a_slip_gets_its_remedy(call, message):
    with pytest.raises(BenchbookError, match=message):
        call()


def test_a_figure_of_several_views_warns_that_it_is_the_first():
    study = tabulated("build,tps", [(f"build{n}x", n + 1) for n in range(40)])
    with pytest.warns(UserWarning, match="first of 2 views"):
        study.plot.throughput()


def test_a_study_in_a_cell_gives_its_answers():
    assert "700 tps with Alpha, 16 threads" in engines()._repr_html_()
