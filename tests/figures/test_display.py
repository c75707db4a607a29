import html
import io
import json

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from benchbook.figures.blocks import Missing, Table
from benchbook.figures.chart import Chart
from benchbook.figures.charts import load, ratios
from benchbook.figures.pages import doubts, summary
from benchbook.figures.rendering import display, interactive, static
from benchbook.figures.rendering.markup import table_html
from benchbook.figures.rendering.plotly_figure import PlotlyFigure
from builders import FAILED_LOG, log, noisy
from figure_studies import HOSTILE, engines, hostile, section, single, study_of, subset_of, texts
from traces import csv

SECTIONS = """summary findings runs collectors throughput saturation cost amplification jitter
    comparison why"""
UNFILTERED = ["files", "differences", "timeline"]


def everything(study, **filters):
    blocks = [block for name in SECTIONS.split() for block in section(study, name, **filters)]
    return display.bundles([*blocks, *(b for name in UNFILTERED for b in section(study, name))])


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for each in value for text in strings(each)]
    return [value] if isinstance(value, str) else []


def text_of(svg):
    return " ".join(BeautifulSoup(svg.split(b"?>")[1], "html.parser").get_text().split())


def test_hostile_text_stays_text_in_every_output():
    pages, figures = [hostile()._repr_html_()], []
    for bundle in everything(hostile()):
        output = bundle[display.SITE_MIME]
        pages += [bundle.get("text/html", ""), output.get("html", "")]
        figures += strings([view["plotly"] for view in output.get("views", [])])
    page = BeautifulSoup("".join(pages), "html.parser")
    assert HOSTILE in page.get_text()
    assert not page.find_all(["img", "script"])
    named = [text for text in figures if "onerror" in text]
    assert "&lt;img src=x onerror=alert(1)&gt; &#37;{y} &#36;x^&#36; ![](x) &amp;amp;" in named
    assert not [text for text in named if "<img" in text or "%{y}" in text or "$" in text]


def test_matplotlib_writes_hostile_text_as_it_is():
    subset = subset_of(hostile())
    for chart in (
        load.throughput(subset)[0],
        ratios.by_metric(subset, *ratios.comparisons(subset))[0],
    ):
        assert HOSTILE in text_of(static.images(chart, ["svg"])["svg"])


def test_a_figure_keeps_its_notes_wherever_it_is_saved():
    (chart,) = load.throughput(subset_of(engines()))
    notes = f"{chart.note} {chart.caveat}"
    assert chart.note
    assert chart.caveat
    assert notes in text_of(static.images(chart, ["svg"])["svg"])
    (shown,) = display.bundles([[chart]])
    for layout in (shown[display.PLOTLY_MIME]["layout"], engines().plot.throughput().layout):
        assert html.unescape(layout["title"]["subtitle"]["text"]).replace("<br>", " ") == notes


def test_every_chart_survives_json_and_is_valid_for_plotly():
    outputs = json.loads(json.dumps(everything(engines()), allow_nan=False))
    views = [v for each in outputs for v in each[display.SITE_MIME].get("views", [])[:1]]
    assert len(views) >= 18
    for view in views:
        chart = Chart.model_validate(view["chart"])
        assert interactive.as_json(chart)["data"] == view["plotly"]["data"]
        assert PlotlyFigure.of([chart]).layout.title.text


def test_a_point_leads_to_its_run():
    (chart,) = load.throughput(subset_of(engines()))
    trace = next(each for each in interactive.as_json(chart)["data"] if each["name"] == "Beta")
    run = engines().runs(run_id=int(trace["customdata"][2][0])).iloc[0]
    assert (run.engine, run.threads, trace["y"][2]) == ("Beta", 4, 500)


def test_a_table_is_rounded_and_its_download_is_not():
    frame = pd.DataFrame(
        {"version": ["8.0", "=1+1"], "size": [2048, 4096], "threads": 8, "rate": None}
    ).assign(tps=[1234.5678, 0.123456], steady=[True, False])
    table = Table("saturation", "Title", frame, labels=["version", "size"], runs=["1,2", "3"])
    page = BeautifulSoup(table_html(table), "html.parser")
    assert [[cell.text for cell in row] for row in page("tr")] == [
        ["version", "size", "Throughput (tps)", "Steady"],
        ["8.0", "2048", "1,235", "yes"],
        ["=1+1", "4096", "0.123", "no"],
    ]
    assert page.p.text == "In every row: Threads: 8."
    assert page.tbody.tr["data-runs"] == "1,2"
    assert page.tbody.tr("td")[2]["data-value"] == "1234.5678"
    (bundle,) = display.bundles([table])
    assert bundle[display.SITE_MIME]["csv"].splitlines()[2] == "'=1+1,4096,8,,0.123456,false"


def test_what_the_rows_are_about_is_never_left_to_the_note():
    frame = pd.DataFrame({"side": ["a", "b"], "setting": "sync_binlog", "setting_value": "0"})
    for rows in (frame, frame.assign(pairs=[1, 2])):
        page = BeautifulSoup(table_html(Table("differences", "Title", rows)), "html.parser")
        assert [row("td")[1].text for row in page.tbody("tr")] == ["sync_binlog"] * 2
    assert "In every row" not in table_html(Table("differences", "Title", frame))


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("cost", "`instance`"),
        ("amplification", "iostat"),
        ("comparison", "compare:"),
        ("why", "mysqladmin"),
    ],
)
def test_a_section_without_its_input_only_says_what_to_collect(name, advice):
    blocks = section(single(), name)
    assert all(isinstance(each, Missing) for each in blocks)
    assert advice in blocks[0].how


def test_exports_of_unknown_meaning_are_offered_in_place_of_collectors():
    study = study_of({"a.log": log(noisy(100)), "p.csv": csv(mystery=noisy(5))})
    (block,) = section(study, "amplification")
    assert block.what == "No run has a known record of its disk traffic or CPU use"
    assert "under `series`" in block.how


def test_the_runs_say_what_trimming_changed():
    account, _ = section(engines(), "runs", engine="Alpha", threads=1)
    assert "10 s was trimmed from 1 run, which changes throughput by 4.8%." in account.paragraphs[0]


def test_a_study_whose_only_run_failed_still_has_its_pages():
    study = study_of({"a.log": FAILED_LOG})
    kinds = [bundle[display.SITE_MIME]["type"] for bundle in everything(study)]
    assert "chart" not in kinds
    answer, reasons = texts(summary.summary(subset_of(study)))
    assert (answer.items, answer.closing) == ([], "No run enters the metrics.")
    assert reasons.items[0].tone == "error"


@pytest.mark.parametrize("filters", [{"engine": "Alpha"}, {"threads": 4}, {"threads": [2, 4]}])
def test_every_section_takes_filters(filters):
    csv = next(
        each[display.SITE_MIME]["csv"]
        for each in everything(engines(), **filters)
        if each[display.SITE_MIME].get("name") == "saturation" and "csv" in each[display.SITE_MIME]
    )
    assert len(pd.read_csv(io.StringIO(csv))) == len(engines().saturation(**filters))


def test_many_findings_of_a_kind_are_one_line_and_a_folded_list():
    files = {f"t{n}.log": log(noisy(100, 20 + n, seed=n), n, summary=False) for n in range(1, 9)}
    subset = subset_of(study_of(files))
    (brief,) = doubts.in_brief(subset)
    assert [(item.lead, item.text[:22]) for item in brief.items] == [
        ("A run was cut short.", "In every run, such as ")
    ]
    group = next(each for each in texts(doubts.in_full(subset)) if "cut short" in each.title)
    assert (group.title, len(group.items), len(group.folded)) == (
        "A run was cut short (8 warnings)",
        3,
        5,
    )


def test_a_label_does_not_take_the_tooltip_of_the_column_that_gave_way_to_it():
    frame = pd.DataFrame({"tps_cv": ["a", "b"], "benchbook_tps_cv": [0.1, 0.2]})
    (bundle,) = display.bundles([Table("jitter", "Jitter", frame, labels=["tps_cv"])])
    headers = BeautifulSoup(bundle["text/html"], "html.parser").find_all("th")
    assert [each.get("title") for each in headers] == [None, "Sample deviation over the mean"]
