import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from benchbook.cache import results
from benchbook.processes import collect_garbage_seldom

collect_garbage_seldom()
# Most studies here are opened once. The tests of the cache set their own.
results.WORTH_KEEPING_S = 1.0
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

EXAMPLES = Path(__file__).parents[1] / "data" / "raw"


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since tests wait for disks, servers and browsers."""
    return min(os.cpu_count(), 8) + 1


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _scratch_directory(request, tmp_path_factory, monkeypatch):
    """Default stores and reports go below the working directory, so keep it out of the checkout."""
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
    # Real studies take seconds to load, so all workers share their stores.
    if {"examples", "corpus"} & set(request.fixturenames):
        base = tmp_path_factory.getbasetemp()
        stores = (base.parent if hasattr(request.config, "workerinput") else base) / "stores"
        stores.mkdir(exist_ok=True)
        Path("data").mkdir()
        Path("data/processed").symlink_to(stores)


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("BENCHBOOK_CORPUS")
    if not folder:
        pytest.skip("set BENCHBOOK_CORPUS to the folder of real studies")
    return Path(folder)


@pytest.fixture(scope="session")
def program():
    """Finds a system program, or skips."""

    def find(name):
        path = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
        return path or pytest.skip(f"{name} is not installed")

    return find


@pytest.fixture(scope="session")
def cli():
    """Runs the real command in its own process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "benchbook", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run
