"""The notebooks' cells, run in this process: what they work out by hand is what the tables say."""

import json
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
import numpy as np
import pytest

import benchbook
from benchbook.figures.rendering.plotly_figure import PlotlyFigure
from builders import FAILED_LOG, log, noisy
from figure_studies import engines, hostile, showing, single, study_of, tabulated

ROOT = Path(__file__).parents[2]
WORKED_OUT = sorted(path.stem for path in (ROOT / "notebooks").glob("0[1-9]_*.ipynb"))
EXAMPLES = sorted(path.name for path in (ROOT / "data" / "raw").iterdir() if path.is_dir())
CORPUS = {
    "studies": """appended-runs binlog-filesystems cloud-volumes cpu-families disk-saturation
        late-baseline myrocks-memory server-threads table-cloud-volumes table-fsync table-restore
        table-s3-streaming table-star-schema table-usl""",
    "explained": "engine-writes innodb-counters suite-versions",
}
MADE_UP = {
    "engines": engines,
    "one run": single,
    "hostile labels": hostile,
    "a failed run": lambda: study_of({"a.log": FAILED_LOG}),
    "a table without threads": lambda: tabulated(
        "tool,seconds", [("a", 5), ("b", 7)], {"seconds": "lower"}
    ),
    "a chosen baseline": lambda: study_of(
        {f"t{n}.log": log(noisy(100 * n**0.5), n) for n in (2, 4, 8)}, baseline_threads=4
    ),
}


def run_cells(name, study, skipping=None, until=None):
    """The variables that a notebook leaves. The study stands in for the cells that open one."""
    cells = json.loads((ROOT / "notebooks" / f"{name}.ipynb").read_text("utf-8"))["cells"]
    variables = {"results": study, "benchbook": benchbook, "display": repr}
    with showing() as blocks, mock.patch.object(PlotlyFigure, "show"):
        for cell in cells[3:]:
            if cell["cell_type"] == "code" and skipping not in cell["metadata"].get("tags", ()):
                exec(compile("".join(cell["source"]), f"{name} {cell['id']}", "exec"), variables)
            if until in variables:
                break
    plt.close("all")
    return variables | {"blocks": blocks}


def assert_same(mine, table, keys, columns):
    both = table.merge(mine, "outer", on=keys, suffixes=("", "_mine"), validate="1:1")
    for name in columns:
        ours, theirs = (both[each].astype("float64") for each in (f"{name}_mine", name))
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-9, err_msg=name)


def from_intervals(study, table):
    """The configurations all of whose runs have intervals in their window."""
    runs = study.runs(is_used=True)
    runs["has"] = runs.run_id.isin(study.intervals().query("in_window").run_id)
    whole = runs.groupby(study.coordinates, dropna=False, as_index=False).has.all()
    return table.merge(whole[whole.has][study.coordinates], on=study.coordinates)


def check(study, until=None):
    """Each numbered notebook leaves what it worked out in `mine`."""
    mine = {name[:2]: run_cells(name, study, until=until)["mine"] for name in WORKED_OUT}
    places = study.coordinates
    runs = study.runs()
    assert_same(mine["01"], runs[runs.run_id.isin(mine["01"].run_id)], ["run_id"], ["tps"])
    assert_same(mine["02"], study.saturation(), places, ["tps", "speedup", "saturation"])
    assert_same(mine["03"], study.cost(), [*places, "plan"], ["cost_month", "cost_per_1000_tps"])
    for number, table, columns in (
        ("04", study.amplification(), ["write_kib_per_txn"]),
        ("05", study.jitter(), ["tps_jitter", "latency_jitter"]),
    ):
        assert_same(*(from_intervals(study, t) for t in (mine[number], table)), places, columns)
    overall = study.table("overall")
    first = overall.merge(overall[["compare_by", "compare_baseline"]].head(1))
    assert_same(mine["06"].reset_index(), first, list(mine["06"].index.names), ["ratio"])
    assert_same(mine["07"], study.events(), ["event"], ["overhead_pct"])
    np.testing.assert_allclose(mine["08"].change_pct, study.explanations().change_pct, atol=1e-9)


@pytest.mark.parametrize("name", MADE_UP)
def test_the_cells_agree_with_the_tables_on_a_made_up_study(name):
    check(MADE_UP[name]())


@pytest.mark.parametrize("name", ["a failed run", "a table without threads", "hostile labels"])
def test_the_examples_of_explore_run_on_any_study(name):
    study = MADE_UP[name]()
    assert len(run_cells("explore", study)["table"]) == len(study.saturation())


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_cells_agree_with_the_tables_on_an_example(name, examples):
    check(benchbook.open(examples / name))


@pytest.mark.parametrize("name", [f"{at}/{n}" for at in CORPUS for n in CORPUS[at].split()])
def test_the_cells_agree_with_the_tables_on_a_real_study(name, corpus):
    check(benchbook.open(corpus / name), until="mine")


@pytest.mark.parametrize(
    ("notebook", "sections"),
    [
        ("01_ingest", ["files", "runs", "collectors"]),
        ("02_saturation", ["throughput", "saturation"]),
        ("03_cost", ["cost"]),
        ("04_write_amplification", ["amplification"]),
        ("05_jitter", ["jitter"]),
        ("06_comparison", ["comparison", "differences"]),
        ("07_timeline", ["timeline"]),
        ("08_why", ["why"]),
    ],
)
def test_a_page_needs_no_lab_cell_and_is_what_show_gives(notebook, sections):
    page = run_cells(notebook, engines(), skipping="lab-only")["blocks"]
    with showing() as shown:
        for name in sections:
            getattr(engines().show, name)()
    assert page
    assert [repr(each) for each in page] == [repr(each) for each in shown]


def test_the_opening_cells_that_users_copied_from_version_1_still_work(examples):
    variables = {"study": str(examples / "fileio-direct"), "db": None, "overrides": {"until": 9}}
    exec(
        "import benchbook\n"
        "from benchbook.figures.parameters import given, study_or_example\n"
        "settings = given(overrides, warmup=2, axis=None)\n"
        "results = benchbook.open(study_or_example(study), db=db, **settings)",
        variables,
    )
    windows = variables["results"].runs()[["window_start_s", "window_end_s"]]
    assert windows.drop_duplicates().to_numpy().tolist() == [[2, 9]]
