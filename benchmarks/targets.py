"""The speed and size targets, each measured against its yardstick."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from benchmarks import peers, studies
from benchmarks.processes import Usage, measure

_BENCHBOOK = (sys.executable, "-m", "benchbook")
_SMALL_REPORT_RUNS = 32
_MOST_MIB = 1024
_IMMEDIATE_S = 0.1


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool | None = None


@dataclass
class Bench:
    scratch: Path
    runs: int
    repeats: int
    _ingests: dict[Path, Usage] = field(default_factory=dict)

    def study(self, times: float = 1) -> Path:
        return studies.study(self.scratch, round(self.runs * times))

    def ingest(self, study: Path) -> Usage:
        return measure(*_BENCHBOOK, "ingest", study, "--db", _store(study))

    def first_ingest(self, study: Path, repeats: int | None = None) -> Usage:
        """Into an empty store, with the files in the page cache as far as they fit."""

        def afresh() -> Usage:
            _store(study).unlink(missing_ok=True)
            usage = self.ingest(study)
            if not re.search(r"Files: \d+ read(, 1 ignored)?\.", usage.stderr):
                raise SystemExit(f"{study} was not read in full:\n{usage.stderr}")
            return usage

        if study not in self._ingests:
            for path in _files(study):
                with path.open("rb") as file:
                    while file.read(2**20):
                        pass
            self._ingests[study] = _median(afresh, repeats or self.repeats)
        return self._ingests[study]

    def described(self, what: str, study: Path, repeats: int | None = None) -> Row:
        usage, size = self.first_ingest(study, repeats), _megabytes(study)
        return Row(
            f"Ingest of {what} ({size:,.0f} MB)",
            f"{usage.seconds:.1f} s, {size / usage.seconds:.0f} MB/s, "
            f"{usage.cpu_seconds:.1f} s of CPU, {usage.peak_mib:.0f} MiB",
        )


def ingest(bench: Bench) -> Iterator[Row]:
    for times in (0.1, 1):
        yield bench.described(f"{round(bench.runs * times)} runs", bench.study(times))
    study = bench.study()
    peak = bench.first_ingest(study).peak_mib
    yield Row("Peak memory", f"{peak:.0f} MiB", f"under {_MOST_MIB}", peak < _MOST_MIB)
    share = _store(study).stat().st_size / 1e6 / _megabytes(study)
    yield Row("Store against raw text", f"{share:.1%}", "under 20%", share < 0.2)


def against_peers(bench: Bench) -> Iterator[Row]:
    study = bench.study()
    ours = _megabytes(study) / bench.first_ingest(study).seconds
    others = [(name, speed, 20.0) for name, speed in peers.jc_speeds(study).items()]
    others += [(name, speed, 1.5) for name, speed in peers.awk_speeds(study).items()]
    for name, theirs, least in others:
        measured = f"{ours / theirs:.1f} times ({ours:.0f} and {theirs:.1f} MB/s)"
        yield Row(f"Speed against {name}", measured, f"at least {least:g}", ours >= least * theirs)


def updates(bench: Bench) -> Iterator[Row]:
    study = bench.study()
    bench.first_ingest(study)
    idle = _median(lambda: bench.ingest(study), 5)
    imports = _imports()
    ratio, unchanged = idle.seconds / imports.seconds, "Nothing changed" in idle.stderr
    yield Row(
        "Nothing changed, against the imports",
        f"{ratio:.2f} times ({idle.seconds:.2f} and {imports.seconds:.2f} s)",
        "under 2, parsing nothing",
        unchanged and ratio < 2,
    )
    added = studies.write_run(study, bench.runs)
    try:
        usage = bench.ingest(study)
    finally:
        for path in added:
            path.unlink()
    bench.ingest(study)
    parsed = int(found[1]) if (found := re.search(r"Parsed (\d+)", usage.stderr)) else 0
    measured = f"{parsed} files parsed, {usage.seconds:.1f} s"
    yield Row("One run added", measured, f"its {len(added)} files", parsed == len(added))


def tables(bench: Bench) -> Iterator[Row]:
    study = bench.study()
    yardstick = bench.first_ingest(study).seconds
    usage = measure(sys.executable, "-m", "benchmarks.tables", study, _store(study))
    seconds = json.loads(usage.stdout)
    slowest = sorted(seconds, key=lambda name: -seconds[name][0])
    over = [name for name in slowest if seconds[name][0] >= yardstick / 3]
    named = ", ".join(f"{name} {seconds[name][0]:.1f} s" for name in over or slowest[:1])
    ratio = seconds[slowest[0]][0] / yardstick
    yield Row("Slowest table, against ingest", f"{ratio:.2f} ({named})", "under 0.33", not over)
    again = max(second for _, second in seconds.values())
    yield Row(
        "Slowest repeat call", f"{again:.3f} s", f"under {_IMMEDIATE_S}", again < _IMMEDIATE_S
    )


def explorer(bench: Bench) -> Iterator[Row]:
    study = bench.study()
    bench.first_ingest(study)
    usage = measure(sys.executable, "-m", "benchmarks.explorer", study, _store(study))
    slowest, imports = float(usage.stdout), _imports().seconds
    yield Row(
        "Slowest change of metric or label, against the imports",
        f"{slowest / imports:.2f} times ({slowest:.2f} and {imports:.2f} s)",
        "under 2",
        slowest < 2 * imports,
    )


def report(bench: Bench) -> Iterator[Row]:
    site = bench.scratch / "site"

    def seconds(study: Path) -> float:
        shutil.rmtree(site, ignore_errors=True)
        _store(study).unlink(missing_ok=True)
        return measure(*_BENCHBOOK, "report", study, "--db", _store(study), "--out", site).seconds

    small, large = seconds(studies.study(bench.scratch, _SMALL_REPORT_RUNS)), seconds(bench.study())
    yield Row(
        f"Report with ingest, {bench.runs} runs against {_SMALL_REPORT_RUNS}",
        f"{large / small:.1f} times ({large:.1f} and {small:.1f} s)",
        "at most 4",
        large <= 4 * small,
    )
    size, name = max((_page_megabytes(page), page.name) for page in site.glob("*.html"))
    yield Row("Largest page, with its data", f"{size:.1f} MB ({name})", "at most 5", size <= 5)


def _page_megabytes(page: Path) -> float:
    """With every data file that it names, although it loads only those of the views shown."""
    names = set(re.findall(r"\b[0-9a-f]{12}\b", page.read_text("utf-8")))
    files = [path for path in (page.parent / "data").iterdir() if path.stem in names]
    return sum(path.stat().st_size for path in (page, *files)) / 1e6


def start(bench: Bench) -> Iterator[Row]:
    usage = measure(sys.executable, "-X", "importtime", *_BENCHBOOK[1:], "--help")
    heavy = re.findall(r"\| +(pandas|duckdb)$", usage.stderr, re.MULTILINE)
    measured = f"{' and '.join(heavy) or 'neither'}, {usage.seconds:.2f} s"
    yield Row("`--help` imports pandas or DuckDB", measured, "neither", not heavy)


def tenfold(bench: Bench) -> Iterator[Row]:
    yield bench.described(f"{10 * bench.runs} runs", bench.study(10), repeats=1)
    small, large = bench.first_ingest(bench.study()), bench.first_ingest(bench.study(10))
    time, memory = large.seconds / small.seconds, large.peak_mib / small.peak_mib
    yield Row("Time at ten times the size", f"{time:.1f} times", "at most 11", time <= 11)
    yield Row("Memory at ten times the size", f"{memory:.2f} times", "under 1.5", memory < 1.5)


def _one_file(what: str, make: Callable[[Path], Path]) -> Callable[[Bench], Iterator[Row]]:
    def rows(bench: Bench) -> Iterator[Row]:
        study = make(bench.scratch)
        row, peak = bench.described(what, study, 1), bench.first_ingest(study).peak_mib
        yield row._replace(target=f"under {_MOST_MIB} MiB", met=peak < _MOST_MIB)

    return rows


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "ingest": ingest,
    "peers": against_peers,
    "updates": updates,
    "tables": tables,
    "explorer": explorer,
    "report": report,
    "start": start,
    "tenfold": tenfold,
    "week": _one_file("a week of iostat, 30 devices", studies.week_of_iostat),
    "dump": _one_file("a pmm-dump that unpacks to 1 GB", studies.pmm_dump),
}


def _imports() -> Usage:
    return _median(lambda: measure(sys.executable, "-c", "import duckdb, pandas, pyarrow"), 5)


def _median(run: Callable[[], Usage], repeats: int) -> Usage:
    """The run of median time, with the highest peak of any."""
    usages = sorted(run() for _ in range(repeats))
    return usages[repeats // 2]._replace(peak_mib=max(usage.peak_mib for usage in usages))


def _store(study: Path) -> Path:
    return study.with_name(f"{study.name}.duckdb")


def _files(study: Path) -> list[Path]:
    return [path for path in study.rglob("*") if path.is_file()]


def _megabytes(study: Path) -> float:
    return sum(path.stat().st_size for path in _files(study)) / 1e6
