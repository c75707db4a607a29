"""Figures and tables that do not fit: in drop-downs, on a phone and on paper."""

import re
import subprocess
from urllib.parse import urlsplit

import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from playwright.sync_api import expect

from benchbook.figures.blocks import Item, Table, Text
from benchbook.figures.chart import Axis, Chart, Layer, Panel
from benchbook.figures.charts import jitter, ratios
from benchbook.figures.rendering import display
from benchbook.publish import output_folder
from benchbook.publish.images import Painters
from benchbook.publish.site.conversion import convert
from benchbook.publish.site.folder import FolderSite
from benchbook.publish.site.pages import Contents, Page
from browsing import drawn_series, middle_of_point, wait_for
from figure_studies import engines, subset_of

PHONE = {"width": 390, "height": 800}
ROWS, VALUES = 40, 24
WORDS = ["folded-a", "folded-b", *(f"filler-{n}" for n in range(103))]
LABELS = {"instance": "r6i.2xlarge-", "volume": "gp3-16000-iops-", "engine": "InnoDB-compressed-"}
ARE_WHOLE = """pictures => pictures.map(picture => {
    const box = picture.getBoundingClientRect();
    return [...picture.querySelectorAll("text")].map(each => each.getBoundingClientRect())
        .every(text => text.right <= box.right + 1 && text.bottom <= box.bottom + 1);
})"""


def dots(y, **more):
    layer = Layer(kind="dots", x=[1, 2], y=[y, 20], runs=["7", "8"], hovers=[f"<{y}> tps", ""])
    return Panel(x=Axis(), y=Axis(), layers=[layer], **more)


def blocks():
    subset = subset_of(engines())
    chosen = [("s", "hdd"), ("s", "<i>"), ("l", "<i>")]
    sizes = [
        Chart(name="a", title="Sizes", selector={"size": size, "disk": disk}, panels=[dots(y)])
        for y, (size, disk) in enumerate(chosen, 10)
    ]
    tall = Chart(name="b", title="Tall", panels=[dots(1, title=f"Panel {n}") for n in range(6)])
    frame = pd.DataFrame(
        {name: [f"{stem}{row}" for row in range(ROWS)] for name, stem in LABELS.items()}
        | {f"value_{n}": [1000.0 * (n + 1) + row for row in range(ROWS)] for n in range(VALUES)}
    )
    doubts = [Item(f"Doubt number {n}.") for n in range(5)]
    return [
        sizes,
        jitter.box(subset),
        ratios.by_metric(subset, next(ratios.comparisons(subset))),
        [tall],
        Text("Doubts", items=doubts[:1], folded=doubts[1:]),
        Table("wide", "Wide", frame, labels=list(LABELS), runs=["1"] * ROWS),
        Table("few", "Few", pd.DataFrame({"word": WORDS}), folded=True),
    ]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """A page made as the report makes it, but with no kernel."""
    folder = tmp_path_factory.mktemp("views")
    outputs = [new_output("display_data", bundle) for bundle in display.bundles(blocks())]
    notebook = new_notebook(cells=[new_code_cell(outputs=outputs)])
    with output_folder.publication(folder, None) as publication, Painters(1) as painters:
        site = FolderSite("study", publication, painters)
        page = Page("index", "Summary", convert(notebook, "index", site).body)
        site.write_pages(Contents("Views", "", "", [page]))
        list(painters.wait())
        publication.publish()
    return folder / "index.html"


def test_drop_downs_pick_a_view_and_the_address_keeps_it(index, visit):
    page = visit(index)
    # There is no large hdd, so the other drop-down follows.
    page.locator("select[name=size]").select_option("l")
    page.wait_for_function("() => document.querySelector('.plot').data[0].y[0] === 12")
    page.evaluate("Plotly.relayout(document.querySelector('.plot'), {'xaxis.range': [0.5, 1.5]})")
    page.get_by_text("4 more").click()
    page.wait_for_url(re.compile("open="))
    page.get_by_role("link", name="Wide").click()
    wait_for(page, "#index.6")
    for each in (page, visit(index, f"#{urlsplit(page.url).fragment}")):
        assert drawn_series(each, "[data-name=sizes]") == [[12, 20]]
        assert each.locator("select[name=disk]").input_value() == "<i>"
        assert each.locator(".plot").first.evaluate("p => p._fullLayout.xaxis.range") == [0.5, 1.5]
        expect(each.get_by_text("Doubt number 4.")).to_be_visible()
        expect(each.get_by_role("heading", name="Wide")).to_be_in_viewport()
    drawing = page.get_by_role("link", name="SVG").first.get_attribute("href")
    assert drawing == "figures/summary_sizes_size-l-disk-i.svg"
    assert "size=l" in (index.parent / drawing).read_text()


def test_an_address_that_fits_no_longer_shows_the_first_view(index, visit):
    page = visit(index, "#gone&sizes.by.size=xl&sizes.hide=x&sizes.zoom=a_b&wide.sort=Gone&open=9")
    assert drawn_series(page, "[data-name=sizes]") == [[10, 20]]


def test_a_phone_shows_values_beside_the_labels_and_keeps_the_heading(index, visit):
    page = visit(index, **PHONE)
    _, rows, cells, _ = page.locator(".chart .plot").all()
    assert rows.bounding_box()["width"] <= PHONE["width"] < cells.bounding_box()["width"]
    assert page.locator(".chart.wide").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    table = page.locator("[data-name=wide] .bb-scroll")
    table.scroll_into_view_if_needed()
    table.evaluate("table => table.scrollTo(0, table.scrollHeight)")
    for text in ("r6i.2xlarge-39, gp3-16000-iops-39, InnoDB-compressed-39", "3,039", "Value 2"):
        expect(table.get_by_text(text, exact=True)).to_be_in_viewport(ratio=1)


def test_a_tap_shows_the_value_and_only_then_offers_the_run(index, browser):
    with browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as context:
        page = context.new_page()
        page.goto(index.as_uri())
        wait_for(page, "#")
        page.touchscreen.tap(*middle_of_point(page, 10))
        expect(page.locator(".readout p")).to_have_text("<10> tps")
        assert page.get_by_role("link", name="Open run 7").get_attribute("href") == "run.html#run=7"
        assert page.url == index.as_uri()


def test_paper_has_everything_readable_and_whole(index, visit, printed, program, tmp_path):
    page = visit(index, **PHONE)
    from_phone = printed(page)
    assert page.locator("details[open]").count() == 0
    text = printed(visit(index))
    assert from_phone == text
    page.emulate_media(media="print")
    assert page.locator(".view > svg").evaluate_all(ARE_WHOLE) == [True] * 6
    wanted = ["Doubt number 4.", "folded-b", "size=l, disk=<i>. View 3 of 3.", "5 more rows"]
    wanted += [f"{1000 * (n + 1) + ROWS - 1:,}" for n in range(VALUES)]
    assert [each for each in wanted if each not in text] == []
    with_rows = [each for each in text.split("\f") if re.search(r"\d,0[0-3]\d", each)]
    assert len(with_rows) > 2
    assert all("Value" in re.split(r"\d,0[0-3]\d", each)[0] for each in with_rows)
    [sheet] = [each for each in text.split("\f") if "Tall" in each]
    assert all(f"Panel {n}" in sheet for n in range(6))

    command = [program("pdftotext"), "-bbox", tmp_path / "printed.pdf", "-"]
    boxes = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    cells = re.findall(r'yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">\d+,0[1-3]\d<', boxes)
    assert len(cells) == VALUES * 30
    assert min(float(bottom) - float(top) for top, _, bottom in cells) > 7.5
    assert max(float(right) for _, right, _ in cells) < 565
