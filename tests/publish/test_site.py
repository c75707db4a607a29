"""The report as its readers meet it, in a browser without a network."""

import csv
import hashlib
import json
import shutil
from types import SimpleNamespace

import nbformat
import pytest
from playwright.sync_api import expect

from benchbook.figures.charts import jitter, ratios
from benchbook.figures.rendering.interactive import as_json
from figure_studies import engines, scope_of
from report_studies import HOSTILE, SECRET, TPS, contents, write_notebook, write_study

PLAIN_TPS = [100, 190, 320]
POINT = """(y) => {
    for (const plot of document.querySelectorAll(".page:not([hidden]) .js-plotly-plot"))
        for (const point of plot.querySelectorAll(".scatterlayer .point"))
            if (point.__data__.y === y && point.__data__.data) return point;
}"""
OWN_CELLS = (
    "# My view\n\nSome *prose*.<script>window.attacked = 1</script>",
    "import benchbook\nruns = benchbook.open(study).runs()[['engine', 'threads', 'tps']]\nruns",
    "runs.style",
    "import plotly.graph_objects as go\ngo.Figure(go.Scattergl(x=[1, 2], y=[30, 40]))",
    "import matplotlib.pyplot as plt\nplt.plot(runs.tps)",
    f"print('connected with --password={SECRET}', benchbook.open(study).runs().window_start_s[0])",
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


def drawn_series(page):
    return page.evaluate(
        "[...document.querySelectorAll('.js-plotly-plot')].flatMap(p => p.data.map(t => t.y))"
    )


def click_point(page, y):
    point = page.evaluate_handle(POINT, y).as_element()
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    page.wait_for_selector(".on-point")
    page.mouse.down()
    page.mouse.up()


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


def test_a_phone_fits_rows_and_scrolls_a_heat_map(built, visit, tmp_path):
    scope = scope_of(engines())
    charts = [jitter.box(scope)[0], ratios.by_metric(scope, next(ratios.comparisons(scope)))[0]]
    (tmp_path / "data").mkdir()
    figures = json.dumps([as_json(chart) for chart in charts])
    (tmp_path / "data" / "c.js").write_text(f"benchbookReceive('c', {figures})")
    (tmp_path / "assets").symlink_to(built.site / "assets")
    head = (built.site / "saturation.html").read_text().partition("<body")[0]
    body = "".join(
        f"""<figure class="chart" data-views='[{{"key": "c:{n}"}}]'>
        <div class="plot-holder"><div class="plot"></div></div></figure>"""
        for n in range(len(charts))
    )
    (tmp_path / "two.html").write_text(f"{head}<body><main>{body}</main>")
    page = visit(tmp_path / "two.html", width=390, height=800)
    rows, cells = page.locator(".chart").all()
    assert rows.locator(".plot").bounding_box()["width"] <= 390
    assert page.locator(".failure").count() == 0
    assert cells.locator(".plot").bounding_box()["width"] > 390
    assert [each.get_attribute("class") for each in (rows, cells)] == ["chart", "chart wide"]


def test_a_point_has_its_value_and_leads_to_its_run(built, visit):
    page = visit(built.site / "saturation.html")
    assert PLAIN_TPS in drawn_series(page)
    assert HOSTILE in page.locator(".legendtext").all_text_contents()
    click_point(page, 190)
    expect(page.locator("#one-run .lead")).to_contain_text("plain-2.log")
    expect(page.locator(".results")).to_contain_text("4 to 20 s")
    page.wait_for_selector(".timeline .js-plotly-plot")
    assert [189, 191] * 10 in drawn_series(page)
    lines = (built.study / "plain-2.log").read_text().splitlines()
    assert f"plain-2.log, line {lines.index('SQL statistics:') + 1}." in page.inner_text("#one-run")
    assert "(190.00 per sec.)" in page.inner_text(".raw")


def test_a_table_sorts_and_leads_to_runs_by_keyboard(built, visit):
    page = visit(built.site / "run.html")
    header = page.get_by_role("button", name="Throughput")
    column = header.evaluate("button => button.parentNode.cellIndex") + 1
    cells = page.locator(f"#all-runs tbody td:nth-child({column})")
    header.press("Enter")
    assert [int(text) for text in cells.all_inner_texts()] == sorted(TPS.values())
    header.press("Enter")
    assert [int(text) for text in cells.all_inner_texts()] == sorted(TPS.values(), reverse=True)
    page.locator("#all-runs tbody a").first.press("Enter")
    expect(page.locator("#one-run .lead")).to_contain_text("odd-4.log")
    expect(page.locator(".labels")).to_contain_text(HOSTILE)


def test_several_runs_can_be_chosen_from_and_an_unknown_one_is_told(built, visit):
    page = visit(built.site / "run.html", "#run=1,2")
    page.locator(".run-choice select").select_option("2")
    expect(page.locator("#one-run h1")).to_have_text("Run 2")
    page.evaluate("location.hash = 'run=99'")
    expect(page.locator("#one-run")).to_have_text("There is no such run")


def test_a_page_without_data_is_left_out_and_named(built, visit):
    assert not (built.site / "cost.html").exists()
    left_out = visit(built.site / "index.html").locator(".left-out")
    assert "hourly_cost" in left_out.locator("code").all_inner_texts()
    assert "Cost." in left_out.locator("strong").all_inner_texts()


def test_the_method_has_settings_and_checksums(built, visit):
    page = visit(built.site / "method.html")
    assert page.inner_text("#overrides").strip() == "warmup: '4'"
    assert "warmup: 4" in page.inner_text("#settings")
    with (built.site / "tables" / "inputs.csv").open() as file:
        checksums = {row["path"]: row["sha256"] for row in csv.DictReader(file)}
    log = (built.study / "plain-1.log").read_bytes()
    assert checksums["plain-1.log"] == hashlib.sha256(log).hexdigest()
    assert checksums["plain-1.log"] in page.inner_text("main")


def test_a_users_notebook_becomes_a_page(built, visit):
    page = visit(built.site / "mine.html")
    assert page.inner_text("h1") == "My view"
    assert drawn_series(page) == [[30, 40]]
    assert HOSTILE[:30] in page.locator("table").first.inner_text()
    assert page.locator("figure img").evaluate("image => image.naturalWidth") > 100
    # It opens the study without the overrides, and still sees them.
    assert page.locator("pre").all_inner_texts() == ["connected with --password=*** 4.0"]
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


def test_one_file_holds_the_whole_report(built, cli, visit, tmp_path):
    result = cli("report", built.study, "--single-file", cwd=built.home)
    assert result.stdout == f"{built.home / 'reports' / 'engines.html'}\n", result.stderr
    page = visit(shutil.copy(result.stdout.strip(), tmp_path / "mail.html"))
    page.click("nav [data-page=saturation]")
    page.wait_for_selector("body[data-ready='#saturation']", state="attached")
    assert PLAIN_TPS in drawn_series(page)
    with page.expect_download() as download:
        page.locator("#saturation").get_by_role("link", name="CSV").first.click()
    assert "threads" in download.value.path().read_text()
    click_point(page, 190)
    expect(page.locator(".raw")).to_contain_text("(190.00 per sec.)")
    page.go_back()
    expect(page.locator("#saturation")).to_be_visible()
    assert page.evaluate("window.attacked") is None
