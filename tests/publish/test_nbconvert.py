"""A notebook published without `benchbook report`: by papermill and plain nbconvert."""

import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect

from benchbook.figures.rendering.display import PLOTLY_MIME
from report_studies import write_notebook, write_study

CELLS = (
    "import benchbook\nresults = benchbook.open(study)",
    # Before anything has used pyplot.
    "results.plot.latency(static=True)",
    "results.show.throughput()",
    "results.plot.saturation()",
    "results.plot.throughput().update_layout(title_text='Restyled').show()",
    "results.plot.latency().update_layout(title_text='Restyled too')",
    "from benchbook.figures.blocks import Table\n"
    "from benchbook.figures.rendering.display import show\n"
    "show(Table('long', 'Long', results.intervals()))",
)


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    home = tmp_path_factory.mktemp("converted")
    write_study(home / "engines")
    write_notebook(home / "mine.ipynb", *CELLS)
    for command in (
        "papermill mine.ipynb out.ipynb -k python3 -l python -p study engines",
        "nbconvert --to html out.ipynb",
    ):
        arguments = [sys.executable, "-m", *command.split()]
        done = subprocess.run(arguments, cwd=home, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
    return home / "out.html"


@pytest.fixture(scope="module")
def page(converted, browser):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(converted.as_uri())
        yield page


def test_every_figure_is_shown_offline(converted, page):
    cells = nbformat.read(converted.with_suffix(".ipynb"), 4).cells
    outputs = [output.get("data", {}) for cell in cells for output in cell.outputs]
    interactive = sum(PLOTLY_MIME in each for each in outputs)
    assert interactive == 6
    assert not any(PLOTLY_MIME in each and "image/png" in each for each in outputs)
    expect(page.locator(".js-plotly-plot .gtitle")).to_have_text(["Restyled", "Restyled too"])
    widths = page.locator("img").evaluate_all("images => images.map(each => each.naturalWidth)")
    assert [width > 900 for width in widths] == [True] * (interactive - 2 + 1)


def test_a_long_table_keeps_its_heading_in_view(page):
    table = page.locator("table").last
    table.locator("tr").last.scroll_into_view_if_needed()
    expect(table.locator("tbody tr").first).not_to_be_in_viewport()
    expect(table.locator("th").first).to_be_in_viewport()
