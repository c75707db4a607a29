"""The two benchbooks that are timed side by side: this checkout and the first release."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.processes import Usage, measure

_RELEASE_COMMIT = "6a84f3a"
_CHECKOUT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Version:
    python: Path
    outputs: Path
    """Holds a folder per study, with all that this version keeps of it."""

    def store(self, study: Path) -> Path:
        return self.outputs / study.name / "store.duckdb"

    def site(self, study: Path) -> Path:
        return self.outputs / study.name / "site"

    def forget(self, study: Path) -> None:
        shutil.rmtree(self.store(study).parent, ignore_errors=True)
        self.store(study).parent.mkdir(parents=True)

    def forget_results(self, study: Path) -> None:
        """Leaves the store, as after an ingest."""
        for path in self.store(study).parent.iterdir():
            if path.is_dir():
                shutil.rmtree(path)

    def run(self, *command: str | Path, study: Path) -> Usage:
        return measure(self.python, "-m", "benchbook", *command, study, "--db", self.store(study))

    def report(self, study: Path) -> Usage:
        return self.run("report", "--out", self.site(study), study=study)


def checkout(scratch: Path) -> Version:
    return Version(Path(sys.executable), scratch / "checkout")


def release(scratch: Path) -> Version:
    """Installed from git, on the same Python and the same versions of the libraries."""
    environment = scratch / f"venv-{_RELEASE_COMMIT}"
    python, uv = environment / "bin" / "python", [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "-p", sys.executable, environment], check=True)
    source = f"benchbook @ git+{_CHECKOUT.as_uri()}@{_RELEASE_COMMIT}"
    options = ["-p", str(python), "--compile-bytecode", "-c", str(_CHECKOUT / "constraints.txt")]
    subprocess.run([*uv, "pip", "install", *options, source], check=True)
    return Version(python, scratch / "release")
