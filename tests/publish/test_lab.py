import json
import os
import re
import socket
import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from benchbook.cli import app
from benchbook.publish import lab
from benchbook.workspace import Workspace
from report_studies import wait_until, write_study
from sysbench_dialects import Row, Writer

TOKEN = "for-this-test"
DRAWS = """(series) => [...document.querySelectorAll(".jupyter-widgets .js-plotly-plot")]
    .some(plot => plot.data.some(trace => String(trace.y) === String(series)))"""


def parameters_of(path):
    [cell] = [c for c in nbformat.read(path, 4).cells if "parameters" in c.metadata.get("tags", ())]
    values = {}
    exec(cell.source, {}, values)
    return values


def change(path, edit):
    notebook = nbformat.read(path, 4)
    edit(next(cell for cell in reversed(notebook.cells) if cell.cell_type == "code"))
    nbformat.write(notebook, path)


def test_copies_follow_the_settings_unless_they_were_edited(tmp_path):
    study, folder = write_study(tmp_path / 'it\'s "{odd}"'), tmp_path / "lab"
    edited, only_run = folder / "03_cost.ipynb", folder / "05_jitter.ipynb"
    assert lab.prepare(Workspace(study, None, {}), folder) == []
    change(edited, lambda cell: cell.update(source="mine = 1"))
    change(only_run, lambda cell: cell.update(execution_count=1))
    before = edited.read_bytes()
    assert lab.prepare(Workspace(study, None, {}), folder) == []

    [notice] = lab.prepare(Workspace(study, tmp_path / "my.duckdb", {"warmup": "5"}), folder)
    assert "03_cost.ipynb has your edits" in notice
    assert edited.read_bytes() == before
    expected = {
        "study": str(study),
        "db": str(tmp_path / "my.duckdb"),
        "overrides": {"warmup": "5"},
    }
    assert parameters_of(only_run).items() >= expected.items()


@pytest.mark.parametrize(
    ("before", "after"),
    [("--port 8743", ""), ("--no-browser", "--port 8743"), ("--port=8743 -y", "--ip ::1")],
)
def test_the_study_may_stand_among_jupyters_options(before, after, tmp_path, monkeypatch):
    study, passed = write_study(tmp_path / "engines"), []
    monkeypatch.setattr(lab, "launch", lambda _, arguments: passed.extend(arguments))
    arguments = ["lab", *before.split(), str(study), *after.split(), "--dir", str(tmp_path / "lab")]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert parameters_of(tmp_path / "lab" / "03_cost.ipynb")["study"] == str(study)
    assert passed == [*before.split(), *after.split()]


def test_jupyterlab_runs_a_notebook_and_its_widgets(browser, tmp_path):
    # The user's own python3 kernel lacks benchbook.
    foreign = tmp_path / "data" / "kernels" / "python3" / "kernel.json"
    foreign.parent.mkdir(parents=True)
    foreign.write_text(json.dumps({"argv": ["false"], "display_name": "x", "language": "python"}))
    environment = os.environ | {
        "JUPYTER_DATA_DIR": str(tmp_path / "data"),
        "JUPYTER_CONFIG_DIR": str(tmp_path / "config"),
        "JUPYTER_PREFER_ENV_PATH": "0",
    }
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port", str(port)),
        f"--IdentityProvider.token={TOKEN}",
        "--LabApp.news_url=",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    study = write_study(tmp_path / "engines")
    command = [sys.executable, "-m", "benchbook", "lab", study, "--dir", tmp_path / "lab"]
    log = tmp_path / "log"
    with (
        log.open("w") as file,
        subprocess.Popen([*command, *options], env=environment, stderr=file) as server,
    ):
        try:
            wait_until(lambda: server.poll() is not None or "is running at" in log.read_text())
            assert server.poll() is None, log.read_text()
            page = browser.new_page(viewport={"width": 1300, "height": 1800})
            page.set_default_timeout(120_000)
            page.goto(f"http://127.0.0.1:{port}/?token={TOKEN}")
            page.get_by_text("Python (benchbook) | Idle").wait_for()
            page.get_by_role("menuitem", name="Run", exact=True).click()
            page.get_by_text("Run All Cells", exact=True).click()
            page.wait_for_function(DRAWS, arg=[100, 190, 320])
            expect(page.get_by_label("Warm-up")).to_have_attribute("placeholder", "0, as studied")
            page.get_by_label("Until").fill("3")
            page.keyboard.press("Enter")
            # Of the first three seconds, two are 1 below the run's mean and one is 1 above.
            page.wait_for_function(DRAWS, arg=[99.6667, 189.667, 319.667])

            rows = [Row(second, 500) for second in range(1, 11)]
            (study / "plain-8.log").write_text(Writer(threads=8).log(rows, 5000, 10))
            cell = page.locator(".cm-content").filter(has_text=re.compile("^results$"))
            cell.click()
            page.keyboard.press("End")
            page.keyboard.insert_text(".refresh();")
            page.keyboard.press("Control+Enter")
            page.wait_for_function(DRAWS, arg=[99.6667, 189.667, 319.667, 500])
            expect(page.get_by_label("threads").locator("option").last).to_have_text("8")
            expect(page.locator("[data-mime-type='application/vnd.jupyter.error']")).to_have_count(
                0
            )
        finally:
            server.terminate()
