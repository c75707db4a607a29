"""The report as its readers meet it, in a browser without a network."""

import csv
import hashlib
import re
import shutil
from types import SimpleNamespace
from urllib.parse import urlsplit

import nbformat
import pytest
from playwright.sync_api import expect

from browsing import click_point, drawn_series, wait_for
from report_studies import HOSTILE, SECRET, TPS, contents, write_notebook, write_study

PLAIN_TPS = [100, 190, 320]
ODD_TPS = [200, 380, 640]
OWN_CELLS = (
    "# My view\n\nSome *prose*.<script>window.attacked = 1</script>",
    "import benchbook\nruns = benchbook.open(study).runs()[['engine', 'threads', 'tps']]\nruns",
    "runs.style",
    "import plotly.graph_objects as go\ngo.Figure(go.Scattergl(x=[1, 2], y=[30, 40]))",
    "benchbook.open(study).plot.latency()",
    "benchbook.open(study).plot.throughput(static=True)",
    "import matplotlib.pyplot as plt\nplt.plot(runs.tps)",
    f"print('connected with --password={SECRET}', benchbook.open(study).runs().window_start_s[0])",
    "print(benchbook.open('..').runs().window_start_s[0])",
    "## A section that shows nothing",
    "unused = 1",
)


@pytest.fixture(scope="module")
def built(tmp_path_factory, cli):
    """One real report, with an override and a notebook that study.yml names."""
    home = tmp_path_factory.mktemp("built")
    study = write_study(home / "engines", notebooks=["extra/mine.ipynb"])
    write_notebook(study / "extra" / "mine.ipynb", *OWN_CELLS)
    result = cli("report", study, "--set", "warmup=4", cwd=home)
    assert result.returncode == 0, result.stderr
    return SimpleNamespace(home=home, study=study, site=home / "reports" / "engines", result=result)


def test_stdout_is_the_path_of_the_summary(built):
    assert built.result.stdout == f"{built.site / 'index.html'}\n"
    assert all(line.startswith("Findings:") for line in built.result.stderr.splitlines())


def test_every_page_is_drawn_and_shows_labels_as_text(built, visit):
    pages = sorted(built.site.glob("*.html"))
    assert {"index", "saturation", "jitter", "mine", "run", "method"} <= {p.stem for p in pages}
    for path in pages:
        page = visit(path, width=390, height=800)
        assert page.locator("nav p").inner_text() == f"Engines {HOSTILE}"
        assert page.locator("nav [data-page]").count() == len(pages)
        assert page.locator(".chart .js-plotly-plot").count() == page.locator(".chart").count()
        assert page.locator(".failure").count() == 0
        assert page.evaluate("window.attacked") is None
        assert page.locator("img[src=x]").count() == 0
        assert "benchbook.open" not in page.inner_text("main")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path.name
        links = page.eval_on_selector_all("a[href]", "all => all.map(a => a.getAttribute('href'))")
        assert [each for each in links if not (built.site / each.split("#")[0]).exists()] == []


def test_a_point_has_its_value_and_leads_to_its_run(built, visit):
    page = visit(built.site / "saturation.html")
    assert PLAIN_TPS in drawn_series(page)
    assert HOSTILE in page.locator(".legendtext").all_text_contents()
    click_point(page, 190)
    expect(page.locator(".one-run .lead")).to_contain_text("plain-2.log")
    expect(page.locator(".results")).to_contain_text("4 to 20 s")
    page.wait_for_selector(".timeline .js-plotly-plot")
    assert [189, 191] * 10 in drawn_series(page)
    lines = (built.study / "plain-2.log").read_text().splitlines()
    assert f"plain-2.log, line {lines.index('SQL statistics:') + 1}." in page.inner_text(".one-run")
    assert "(190.00 per sec.)" in page.inner_text(".raw")


def test_a_table_sorts_and_leads_to_runs_by_keyboard(built, visit):
    page = visit(built.site / "run.html")
    header = page.get_by_role("button", name="Throughput")
    column = header.evaluate("button => button.parentNode.cellIndex") + 1
    cells = page.locator(f".all-runs tbody td:nth-child({column})")
    header.press("Enter")
    assert [int(text) for text in cells.all_inner_texts()] == sorted(TPS.values())
    header.press("Enter")
    assert [int(text) for text in cells.all_inner_texts()] == sorted(TPS.values(), reverse=True)
    page.locator(".all-runs tbody a").first.press("Enter")
    expect(page.locator(".one-run .lead")).to_contain_text("odd-4.log")
    expect(page.locator(".labels")).to_contain_text(HOSTILE)


def test_several_runs_can_be_chosen_from_and_an_unknown_one_is_told(built, visit):
    page = visit(built.site / "run.html", "#run=1,2")
    page.locator(".run-choice select").select_option("2")
    expect(page.locator(".one-run h1")).to_have_text("Run 2")
    page.evaluate("location.hash = 'run=99'")
    expect(page.locator(".one-run")).to_have_text("There is no such run")


def test_a_page_without_data_is_left_out_and_named(built, visit):
    assert not (built.site / "cost.html").exists()
    left_out = visit(built.site / "index.html").locator(".left-out")
    assert "hourly_cost" in left_out.locator("code").all_inner_texts()
    assert "Cost." in left_out.locator("strong").all_inner_texts()


def test_the_method_has_settings_and_checksums(built, visit):
    page = visit(built.site / "method.html")
    assert page.inner_text(".overrides").strip() == "warmup: '4'"
    assert "warmup: 4" in page.inner_text(".settings")
    with (built.site / "tables" / "inputs.csv").open() as file:
        checksums = {row["path"]: row["sha256"] for row in csv.DictReader(file)}
    log = (built.study / "plain-1.log").read_bytes()
    assert checksums["plain-1.log"] == hashlib.sha256(log).hexdigest()
    assert checksums["plain-1.log"] in page.inner_text("main")


def test_a_users_notebook_becomes_a_page(built, visit):
    page = visit(built.site / "mine.html")
    assert page.inner_text("h1") == "My view"
    assert drawn_series(page)[0] == [30, 40]
    # One of benchbook's figures is published as on its own pages.
    assert page.locator(".chart h2").all_inner_texts() == ["Latency"]
    assert (built.site / "figures" / "mine_latency.svg").is_file()
    assert HOSTILE[:30] in page.locator("table").first.inner_text()
    widths = page.locator("figure:not(.chart) img").evaluate_all("l => l.map(i => i.naturalWidth)")
    assert [width > 100 for width in widths] == [True, True]
    # It opens the study without the overrides, as given and by its path, and still sees them.
    assert page.locator("pre").all_inner_texts() == ["connected with --password=*** 4.0", "4.0"]
    assert "shows nothing" not in page.inner_text("main")


def test_figures_and_notebooks_are_kept(built):
    drawings = sorted((built.site / "figures").glob("saturation_*.svg"))
    assert len(drawings) >= 2
    assert all(path.with_suffix(".png").read_bytes().startswith(b"\x89PNG") for path in drawings)
    kept = nbformat.read(built.site / "notebooks" / "02_saturation.ipynb", 4)
    nbformat.validate(kept)
    assert kept.metadata.papermill.parameters.study == "engines"
    assert any(cell.get("outputs") for cell in kept.cells)


def test_no_secret_and_no_path_of_the_author_is_published(built):
    for name, content in contents(built.site).items():
        assert SECRET.encode() not in content, name
        assert str(built.home).encode() not in content, name
        assert b"study.duckdb" not in content, name


@pytest.fixture(scope="module")
def mailed(built, cli, tmp_path_factory):
    result = cli("report", built.study, "--single-file", cwd=built.home)
    assert result.stdout == f"{built.home / 'reports' / 'engines.html'}\n", result.stderr
    return shutil.copy(result.stdout.strip(), tmp_path_factory.mktemp("mail") / "mail.html")


def test_every_tab_of_one_file_shows_its_page(mailed, built, visit):
    page = visit(mailed)
    tabs = page.locator("nav [data-page]").all()
    assert len(tabs) == len(list(built.site.glob("*.html")))
    for tab in [*tabs[1:], tabs[0]]:
        tab.click()
        slug = tab.get_attribute("data-page")
        wait_for(page, f"#{slug}")
        heading = f"Engines {HOSTILE}" if slug == "index" else tab.inner_text()
        assert page.locator("h1:visible").all_inner_texts() == [heading]
        charts = page.locator(".chart:visible")
        assert charts.locator(".js-plotly-plot").count() == charts.count()
    assert page.evaluate("window.attacked") is None


def test_one_file_has_its_downloads(mailed, visit):
    page = visit(mailed, "#saturation")
    with page.expect_download() as table:
        page.locator("#saturation [data-name=every-configuration]").get_by_text("CSV").click()
    assert table.value.suggested_filename == "engines_saturation_every-configuration.csv"
    assert "threads" in table.value.path().read_text()
    figure = page.locator("#saturation [data-name=throughput]")
    with page.expect_download() as image:
        figure.get_by_text("SVG").click()
    assert image.value.suggested_filename == "engines_saturation_throughput.svg"
    assert figure.locator("header + .note").inner_text()[:60] in image.value.path().read_text()


@pytest.mark.parametrize("form", ["folder", "one file"])
def test_back_from_a_run_and_a_link_show_what_the_reader_left(form, built, mailed, visit):
    start = (built.site / "saturation.html", "") if form == "folder" else (mailed, "#saturation")
    page = visit(*start)
    page.locator("#saturation .legend .traces", has_text="onerror").first.click()
    page.wait_for_url(re.compile("hide="))
    for _ in range(2):
        page.locator("#saturation").get_by_role("button", name="Throughput (tps)").click()
    page.evaluate("scrollTo(0, 200)")
    click_point(page, 190)
    expect(page.locator(".raw")).to_contain_text("(190.00 per sec.)")
    page.go_back()
    wait_for(page, "#saturation")
    assert page.evaluate("scrollY") >= 200
    linked = visit(start[0], f"#{urlsplit(page.url).fragment}")
    for each in (page, linked):
        assert PLAIN_TPS in drawn_series(each, "#saturation [data-name=throughput]")
        assert ODD_TPS not in drawn_series(each, "#saturation [data-name=throughput]")
        first_row = each.locator("#saturation [data-name=every-configuration] tbody tr").first
        assert "640" in first_row.inner_text()


def test_one_file_prints_every_tab(mailed, visit, printed):
    page = visit(mailed, "#jitter")
    text = printed(page)
    headings = page.locator(".page :is(h1, h2)").all_text_contents()
    # That table only repeats the lists above it.
    assert [each for each in headings if each[:30] not in text] == ["Findings as a table"]
    assert page.locator(".view svg").count() >= page.locator(".chart").count()
    assert "There is no such run" not in text


def test_one_file_can_be_read_without_javascript(mailed, browser):
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        page = context.new_page()
        page.goto(mailed.as_uri())
        assert page.locator("h1:visible").count() == page.locator("nav [data-page]").count()
        assert "plain-2.log" in page.inner_text(".all-runs table")
        pictures = page.locator(".chart[data-title] img:visible").all()
        assert len(pictures) == page.locator(".chart[data-title]").count() > 5
        assert all(each.get_attribute("src").startswith("data:image/png") for each in pictures)
