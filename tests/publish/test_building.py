"""Builds that fail, are killed or share a folder. Most run one short notebook in place of ours."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

import benchbook
from benchbook import BenchbookError
from benchbook.cache import results
from benchbook.cli.report import report
from benchbook.files import MARKER
from benchbook.publish import building, notebooks
from benchbook.publish.images import Painters
from benchbook.publish.site.pages import Page
from report_studies import contents, wait_until, write_notebook, write_study

PAGE = Page("index", "Summary", "Built")
CHARTS = """
from benchbook.figures.chart import Axis, Chart, Layer, Panel
from benchbook.figures.rendering.display import show
for title, y in dict(same={same}, changed={changed}, edited={edited}).items():
    panel = Panel(x=Axis(), y=Axis(), layers=[Layer(kind="dots", x=[1], y=[y])])
    show([Chart(name=title, title=title, panels=[panel])])
"""
# Holds back the message that ends this cell's output, for longer than papermill's 4 s.
LATE_OUTPUT = """
import time
kernel = get_ipython().kernel
def late(*arguments, **options):
    del kernel._publish_status
    time.sleep(5.5)
    kernel._publish_status(*arguments, **options)
kernel._publish_status = late
"""


@pytest.fixture
def summary(tmp_path, monkeypatch):
    path = write_notebook(tmp_path / "bundled" / "00_summary.ipynb", "# Summary", "print('Hello')")
    monkeypatch.setattr(notebooks, "bundled_folder", lambda: path.parent)
    return path


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A site of two short pages."""
    home = tmp_path_factory.mktemp("built")
    study, site = write_study(home / "engines"), home / "site"
    for name in ("00_summary", "02_saturation"):
        write_notebook(home / "bundled" / f"{name}.ipynb", "print('Before')")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(notebooks, "bundled_folder", lambda: home / "bundled")
        patch.chdir(home)
        report([study], out=site)
    assert (site / "saturation.html").exists()
    return SimpleNamespace(home=home, study=study, site=site)


@pytest.fixture
def previous(built, tmp_path):
    return shutil.copytree(built.site, tmp_path / "site")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False)
    return state.stdout.strip()[:1] not in (b"", b"Z")


def test_a_failing_notebook_is_named_and_the_last_site_stays(built, previous, cli, tmp_path):
    before = contents(previous)
    broken = write_notebook(tmp_path / "broken.ipynb", "1 / 0")
    result = cli("report", built.study, "--out", previous, "--notebook", broken, cwd=built.home)
    assert (result.returncode, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    assert "broken.ipynb" in line
    assert "ZeroDivisionError" in line
    assert contents(previous) == before


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_an_ended_build_leaves_the_last_site_and_no_kernel(
    built, previous, tmp_path, monkeypatch, summary, sent
):
    before, pid_file, scratch = contents(previous), tmp_path / "pid", tmp_path / "t"
    scratch.mkdir()
    code = f"import os, time\nprint(os.getpid(), file=open({str(pid_file)!r}, 'w'), flush=True)"
    slow = write_notebook(tmp_path / "slow.ipynb", code, "time.sleep(600)")
    command = ["report", built.study, "--out", previous, "--notebook", slow]
    with subprocess.Popen(
        [sys.executable, "-m", "benchbook", *command],
        cwd=built.home,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        # A shell's background jobs, such as a CI script, ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as build:
        try:
            wait_until(lambda: build.poll() or (pid_file.exists() and pid_file.read_text()))
        finally:
            build.send_signal(sent)
        assert b"Traceback" not in build.communicate()[1]
    assert build.returncode != 0
    wait_until(lambda: not is_running(int(pid_file.read_text())))
    assert contents(previous).items() >= before.items()

    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    report([built.study], out=previous)
    assert "Hello" in (previous / "index.html").read_text()
    assert not list(previous.rglob("stage"))
    assert not (previous / "saturation.html").exists()
    assert not list(scratch.glob("benchbook-*"))


def test_a_kernel_that_dies_is_told(built, summary):
    write_notebook(summary, "import os\nos._exit(1)")
    with pytest.raises(BenchbookError, match=r"00_summary\.ipynb: its kernel ended"):
        report([built.study])


def test_studies_of_one_name_get_their_own_folders_and_an_index(tmp_path, summary, visit, capsys):
    first = write_study(tmp_path / "a" / "results", title="First")
    second = write_study(tmp_path / "b" / "results", title="Second")
    report([first, second])
    index = Path("reports", "index.html").absolute()
    assert capsys.readouterr().out == f"{index}\n"
    assert '<a href="results-2/index.html">Second</a>' in index.read_text()
    assert visit(index.parent / "results" / "index.html").inner_text("h1") == "First"
    report([second])
    assert capsys.readouterr().out == f"{index.parent / 'results-2' / 'index.html'}\n"


def test_a_store_runs_no_notebook_that_it_names(tmp_path, summary, capsys):
    trace = tmp_path / "ran"
    named = write_notebook(tmp_path / "named.ipynb", f"open({str(trace)!r}, 'w')")
    study = benchbook.open(write_study(tmp_path / "study", notebooks=[str(named)]))
    report([study.db], out=tmp_path / "site")
    assert not trace.exists()
    assert "only --notebook runs it" in capsys.readouterr().err


def test_pages_come_from_one_state_and_a_site_in_the_study_is_not_ingested(tmp_path, summary):
    study = write_study(tmp_path / "study")
    db = tmp_path / "store.duckdb"
    write_notebook(
        summary,
        f"import benchbook, os\nos.remove({str(study / 'odd-4.log')!r})",
        f"now = benchbook.open({str(study)!r}, db={str(db)!r})",
        "print(len(now.runs()), 'now,', len(benchbook.open(study).runs()), 'in the report')",
    )
    report([study], out=study / "site", db=db)
    assert "5 now, 6 in the report" in (study / "site" / "index.html").read_text()
    assert not (study / MARKER).exists()
    assert not benchbook.open(study, db=db).files().path.str.startswith("site").any()


def test_kernels_read_the_results_that_the_build_worked_out(built, summary, monkeypatch):
    monkeypatch.setattr(results, "WORTH_KEEPING_S", 0)
    write_notebook(
        summary,
        "import benchbook\nopened = benchbook.open(study)\nopened.title",
        "benchbook.store.connect = None\nprint(len(opened.saturation()), 'rows with no query')",
    )
    report([built.study], out=Path("site"), settings=["warmup=2"])
    assert "6 rows with no query" in Path("site", "index.html").read_text()


def test_a_kernel_that_is_slow_to_send_its_output_fails_no_report(built, summary):
    """On a busy machine, a cell's output can come long after the reply that it is done."""
    write_notebook(summary, LATE_OUTPUT, "print('Sent late')")
    report([built.study], out=Path("site"))
    assert "Sent late" in Path("site", "index.html").read_text()


def test_only_a_changed_chart_is_drawn_again(built, summary, tmp_path, monkeypatch):
    figures, painted, paint = tmp_path / "site" / "figures", [], Painters.paint
    monkeypatch.setattr(
        Painters, "paint", lambda *job: (painted.append(job[2].name), paint(*job))[1]
    )
    write_notebook(summary, CHARTS.format(same=1, changed=2, edited=3))
    report([built.study], out=tmp_path / "site")
    before = contents(figures)
    (figures / "summary_edited.svg").write_bytes(before["summary_edited.svg"] + b"<!-- Mine -->")
    painted.clear()
    write_notebook(summary, CHARTS.format(same=1, changed=5, edited=3))
    report([built.study], out=tmp_path / "site")
    assert painted == ["summary_changed", "summary_edited"]
    differing = {name for name in before if contents(figures)[name] != before[name]}
    assert differing == {"summary_changed.svg", "summary_changed.png"}


@pytest.mark.parametrize("change", ["nothing", "log", "setting", "notebook", "page", "own"])
def test_a_report_is_built_again_after_any_change(tmp_path, summary, monkeypatch, change):
    study, site, built = write_study(tmp_path / "study"), tmp_path / "site", []
    monkeypatch.setattr(building._Build, "_pages", lambda *_: built.append(1) or [PAGE])
    options = {"notebook": [shutil.copy(summary, tmp_path / "own.ipynb")] * (change == "own")}
    report([study], out=site, **options)
    if change == "log":
        (study / "odd-4.log").unlink()
    elif change == "setting":
        options["settings"] = ["warmup=2"]
    elif change == "notebook":
        write_notebook(summary, "print('Other')")
    elif change == "page":
        (site / "index.html").unlink()
    report([study], out=site, **options)
    assert len(built) == (1 if change == "nothing" else 2)
    assert PAGE.body in (site / "index.html").read_text()


def test_a_study_keeps_the_results_of_its_report(tmp_path, summary, monkeypatch):
    monkeypatch.setattr(results, "WORTH_KEEPING_S", 0)
    study = write_study(tmp_path / "study")
    report([study], out=tmp_path / "site", settings=["warmup=2"])
    same, other = benchbook.open(study, warmup=2), benchbook.open(study, warmup=3)
    assert same.title == other.title
    assert set(other.runs().window_start_s) == {3}
    monkeypatch.setattr(benchbook.store, "connect", None)
    assert set(same.runs().window_start_s) == {2}


def test_several_studies_are_one_file(tmp_path, summary, visit, printed, capsys):
    first = write_study(tmp_path / "a" / "results", title="First")
    second = write_study(tmp_path / "b" / "results", title="Second")
    (second / "odd-1.log").unlink()
    report([first, second], single_file=True)
    path = Path("reports", "results+results.html").absolute()
    assert capsys.readouterr().out == f"{path}\n"
    page = visit(path)
    assert printed(page).count("All runs") == 2
    for title, anchor, log in (("First", "results", "odd-1"), ("Second", "results-2", "odd-2")):
        page.get_by_role("link", name=title).click()
        page.get_by_role("link", name="Runs", exact=True).click()
        page.get_by_role("row").filter(has_text=f"{log}.log").get_by_role("link").click()
        expect(page.locator(".one-run:visible .lead")).to_contain_text(f"{log}.log")
        assert f"#{anchor}/run=" in page.url
        assert page.locator("nav p:visible").all_inner_texts() == [title]
        page.get_by_role("link", name="All studies").click()


@pytest.mark.parametrize("content", [None, "not json", "[]", '{"nbformat": 4}'])
def test_what_is_no_notebook_is_refused(built, summary, tmp_path, content):
    path = tmp_path / "mine.ipynb"
    if content:
        path.write_text(content)
    with pytest.raises(BenchbookError, match=r"mine\.ipynb: .*notebook"):
        report([built.study], notebook=[path])
