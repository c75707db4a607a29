"""Results are read back in place of the work, and never when anything has changed."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

import benchbook
from benchbook.cache import encoding, results
from benchbook.metrics.analysis import Analysis
from benchbook.schema import catalog
from benchbook.store import location
from builders import iostat, log, make_study, noisy, write_files

PRICES = "item,charge,price,currency\nbox,hour,{},USD\n"
SETTINGS = """
warmup: 0
prices: prices.csv
labels: {instance: box}
runs: [{match: "{engine}/*"}]
compare: {by: engine, baseline: old}
"""


@pytest.fixture(autouse=True)
def _keep_everything(monkeypatch):
    monkeypatch.setattr(results, "WORTH_KEEPING_S", 0)


@pytest.fixture
def folder(tmp_path):
    files = {"study.yml": SETTINGS, "prices.csv": PRICES.format(1)}
    files["old/t4.log"] = log([50] * 10 + [100] * 10)
    return write_files(tmp_path / "study", files)


@pytest.fixture
def worked(monkeypatch):
    """The names of the results that were worked out, and not read."""
    names, get = [], results.Results.get

    def watched(self, name, work):
        return get(self, name, lambda: names.append(name) or work())

    monkeypatch.setattr(results.Results, "get", watched)
    return names


def tables(study):
    return {name: study.table(name) for name in catalog.tables()}


def test_tables_are_the_same_from_files_and_from_kept_parts(folder, worked):
    for engine, level in (("old", 100), ("new", 150)):
        for threads in (1, 2, 8):
            stem = f"{engine}/t{threads}"
            tps = noisy(level * threads, 30, seed=threads)
            write_files(folder, {f"{stem}.log": log(tps, threads), f"{stem}.iostat": iostat(tps)})
    study = benchbook.open(folder)
    fresh = tables(study)
    worked.clear()
    read = tables(benchbook.open(folder))
    assert worked == []
    for path in location.cache_of(study.db).glob("*/table-*"):
        path.write_bytes(path.read_bytes()[:-40])
    from_parts = tables(benchbook.open(folder))
    # A part that is no plain data would be worked out again by each kernel of a report.
    assert [name for name in worked if not name.startswith("table-")] == []
    for name, table in fresh.items():
        pd.testing.assert_frame_equal(read[name], table, check_exact=True)
        pd.testing.assert_frame_equal(from_parts[name], table)


def test_the_runs_that_an_ingest_resolved_are_not_resolved_again(tmp_path, monkeypatch):
    study = make_study(tmp_path, {"t1.log": log([100] * 20)})
    monkeypatch.delattr("benchbook.samples.observations.runs_with_periods")
    assert list(study.saturation().tps) == [100]
    assert list(benchbook.open(tmp_path / "study", db=study.db).runs().tps) == [100]


def test_no_change_is_answered_from_before(folder, worked, monkeypatch):
    def answer(**overrides):
        worked.clear()
        [row] = benchbook.open(folder, **overrides).cost().itertuples()
        return row.tps, row.cost_month

    assert answer() == (75, 730)
    assert answer(warmup=10) == (100, 730)
    assert (answer(), worked) == ((75, 730), [])
    write_files(folder, {"prices.csv": PRICES.format(2)})
    assert answer() == (75, 1460)
    write_files(folder, {"old/t4.log": log([70] * 10 + [200] * 10)})
    assert answer() == (135, 1460)
    write_files(folder, {"study.yml": SETTINGS.replace("warmup: 0", "warmup: 10")})
    assert answer() == (200, 1460)
    elsewhere = folder.parent / "other.csv"
    for price in (3, 4):
        elsewhere.write_text(PRICES.format(price))
        assert answer(prices=elsewhere) == (200, 730 * price)
    for version in ("parsing_digest", "deriving_digest", "_versions"):
        monkeypatch.setattr(results, version, lambda *_: "other")
        answer()
        assert "table-cost" in worked
    # Only those of the store as it is now.
    assert len(list(location.cache_of(benchbook.open(folder).db).glob("*-*"))) == 6


EDITING = """
import sys
from pathlib import Path
import benchbook
from benchbook.cache import results
results.WORTH_KEEPING_S = 0
study = benchbook.open(sys.argv[1])
print(study.runs().tps[0])
if sys.argv[2:]:
    with Path(benchbook.__file__).with_name("metrics").joinpath("analysis.py").open("a") as code:
        code.write("_TABLES['runs'] = lambda *_: pd.DataFrame({'tps': [1.0]})")
    kept = set(Path().rglob("*.zip"))
    study.cost()
    assert set(Path().rglob("*.zip")) == kept != set()
"""


def test_code_that_is_edited_in_a_checkout_gives_its_own_answer(folder, tmp_path):
    shutil.copytree(Path(benchbook.__file__).parent, tmp_path / "checkout" / "benchbook")

    def answer(*edit):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "checkout")}
        command = [sys.executable, "-c", EDITING, folder, *edit]
        return float(subprocess.check_output(command, env=environment))

    assert [answer("and then edit"), answer()] == [75, 1]


def test_a_place_that_cannot_be_written_to_only_costs_time(folder):
    study = benchbook.open(folder)
    location.cache_of(study.db).touch()
    assert list(study.runs().tps) == [75]


def test_several_may_write_and_read_at_once(folder):
    studies = [benchbook.open(folder) for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        assert [list(each.tps) for each in threads.map(benchbook.Study.runs, studies)] == [[75]] * 4


def test_a_file_can_name_no_class_but_our_own_records():
    with pytest.raises(encoding.NoDataError):
        encoding.encode(Analysis)
    for module, name in (("pathlib", "Path"), ("benchbook.workspace", "Workspace")):
        with pytest.raises(encoding.NoDataError):
            encoding._Decoder(None).value(["record", module, name, {}])


def test_a_frame_without_rows_can_still_be_joined():
    text = pd.Series([], dtype="str")
    kept = encoding.decode(
        encoding.encode(pd.DataFrame({"host": text, "tool": text, "share": 1.0}))
    )
    key = ["host", "tool"]
    assert kept[key].join(kept.groupby(key).share.min(), on=key).empty
