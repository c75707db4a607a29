"""The speed and size targets, each measured against its yardstick."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchbook.schema import catalog
from benchmarks import peers, studies, versions
from benchmarks.processes import Usage, measure
from benchmarks.versions import Version

_SMALL_REPORT_RUNS = 32
_MOST_MIB = 1024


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
    _ingests: dict[tuple[Version, Path], Usage] = field(default_factory=dict)

    @cached_property
    def ours(self) -> Version:
        return versions.checkout(self.scratch)

    @cached_property
    def release(self) -> Version:
        return versions.release(self.scratch)

    def study(self, times: float = 1) -> Path:
        return studies.study(self.scratch, round(self.runs * times))

    def in_turns(self, run: Callable[[Version], Usage], repeats: int = 0) -> tuple[Usage, Usage]:
        """Ours and the release's, so that a machine whose speed wanders slows both alike."""
        turns = [(run(self.ours), run(self.release)) for _ in range(repeats or self.repeats)]
        return _median([ours for ours, _ in turns]), _median([theirs for _, theirs in turns])

    def first_ingests(self, study: Path, repeats: int = 0) -> tuple[Usage, Usage]:
        if (self.ours, study) not in self._ingests:
            usages = self.in_turns(partial(_first_ingest, study), repeats)
            self._ingests[self.ours, study], self._ingests[self.release, study] = usages
        return self._ingests[self.ours, study], self._ingests[self.release, study]

    def beside_imports(self, seconds: Callable[[], float]) -> tuple[float, float]:
        """In turns with what any program on these libraries pays before it starts."""
        imports = (sys.executable, "-c", "import duckdb, pandas, pyarrow")
        turns = [(seconds(), measure(*imports).seconds) for _ in range(self.repeats)]
        return median(ours for ours, _ in turns), median(theirs for _, theirs in turns)


def _against_imports(what: str, seconds: float, import_s: float, most: float) -> Row:
    ratio = seconds / import_s
    measured = f"{ratio:.2f} times ({seconds:.2f} and {import_s:.2f} s)"
    return Row(f"{what}, against the imports", measured, f"under {most:g}", ratio < most)


def _first_ingest(study: Path, version: Version) -> Usage:
    """Into an empty store, with the files in the page cache as far as they fit."""
    for path in _files(study):
        with path.open("rb") as file:
            while file.read(2**20):
                pass
    version.forget(study)
    usage = version.run("ingest", study=study)
    if not re.search(r"Files: \d+ read(, 1 ignored)?\.", usage.stderr):
        raise SystemExit(f"{study} was not read in full:\n{usage.stderr}")
    return usage


def _against_release(what: str, ours: Usage, theirs: Usage, most: float) -> Row:
    ratio = ours.seconds / theirs.seconds
    measured = f"{ratio:.2f} of its time ({ours.seconds:.1f} and {theirs.seconds:.1f} s)"
    return Row(f"{what}, against release 1.0", measured, f"at most {most:.2f}", ratio <= most)


def ingest(bench: Bench) -> Iterator[Row]:
    for study in (bench.study(0.25), bench.study()):
        what = f"First ingest of {_megabytes(study):,.0f} MB"
        yield _against_release(what, *bench.first_ingests(study), most=1 / 1.5)
    peak = bench.first_ingests(study)[0].peak_mib
    yield Row("Peak memory", f"{peak:.0f} MiB", f"under {_MOST_MIB}", peak < _MOST_MIB)
    share = bench.ours.store(study).stat().st_size / 1e6 / _megabytes(study)
    yield Row("Store against raw text", f"{share:.1%}", "under 20%", share < 0.2)


def against_peers(bench: Bench) -> Iterator[Row]:
    study = bench.study()
    ours = _megabytes(study) / bench.first_ingests(study)[0].seconds
    others = [(name, speed, 20.0) for name, speed in peers.jc_speeds(study).items()]
    others += [(name, speed, 1.5) for name, speed in peers.awk_speeds(study).items()]
    for name, theirs, least in others:
        measured = f"{ours / theirs:.1f} times ({ours:.0f} and {theirs:.1f} MB/s)"
        yield Row(f"Speed against {name}", measured, f"at least {least:g}", ours >= least * theirs)


def updates(bench: Bench) -> Iterator[Row]:
    study = bench.study()
    bench.first_ingests(study)
    update = partial(bench.ours.run, "ingest", study=study)
    if "Nothing changed" not in (told := update().stderr):
        raise SystemExit(f"{study} was ingested again:\n{told}")
    times = bench.beside_imports(lambda: update().seconds)
    yield _against_imports("Ingest with nothing changed", *times, most=2)
    added = studies.write_run(study, bench.runs)
    try:
        usage = update()
    finally:
        for path in added:
            path.unlink()
    update()
    parsed = int(found[1]) if (found := re.search(r"Parsed (\d+)", usage.stderr)) else 0
    measured = f"{parsed} files parsed, {usage.seconds:.1f} s"
    yield Row("One run added", measured, f"its {len(added)} files", parsed == len(added))


def tables(bench: Bench) -> Iterator[Row]:
    study = bench.study()
    bench.first_ingests(study)

    def first(name: str, version: Version) -> Usage:
        version.forget_results(study)
        return version.run("table", name, study=study)

    for name in ("saturation", "amplification", "comparison"):
        yield _against_release(f"First table, `{name}`", *bench.in_turns(partial(first, name)), 0.5)

    def again(name: str) -> tuple[float, float]:
        ask = partial(bench.ours.run, "table", name, study=study)
        ask()
        return bench.beside_imports(lambda: ask().seconds)

    times = {name: again(name) for name in catalog.tables()}
    slowest = max(times, key=lambda name: times[name][0] / times[name][1])
    yield _against_imports(f"Slowest table asked for again, `{slowest}`", *times[slowest], most=3)


def explorer(bench: Bench) -> Iterator[Row]:
    study = bench.study()
    bench.first_ingests(study)
    command = (sys.executable, "-m", "benchmarks.explorer", study, bench.ours.store(study))
    times = bench.beside_imports(lambda: float(measure(*command).stdout))
    yield _against_imports("Slowest change in the explorer", *times, most=2)


def report(bench: Bench) -> Iterator[Row]:
    def first(study: Path, version: Version) -> Usage:
        version.forget(study)
        return version.report(study)

    for runs, repeats in ((_SMALL_REPORT_RUNS, bench.repeats), (bench.runs, 1)):
        study = studies.study(bench.scratch, runs)
        usages = bench.in_turns(partial(first, study), repeats)
        yield _against_release(f"First report of {runs} runs", *usages, most=0.5)
        usages = bench.in_turns(partial(Version.report, study=study), repeats)
        yield _against_release(f"The report of {runs} runs again", *usages, most=0.25)
    pages = bench.ours.site(study).glob("*.html")
    size, name = max((_page_megabytes(page), page.name) for page in pages)
    yield Row("Largest page, with its data", f"{size:.1f} MB ({name})", "at most 5", size <= 5)


def _page_megabytes(page: Path) -> float:
    """With every data file that it names, although it loads only those of the views shown."""
    names = set(re.findall(r"\b[0-9a-f]{12}\b", page.read_text("utf-8")))
    files = [path for path in (page.parent / "data").iterdir() if path.stem in names]
    return sum(path.stat().st_size for path in (page, *files)) / 1e6


def start(bench: Bench) -> Iterator[Row]:
    usage = measure(sys.executable, "-X", "importtime", "-m", "benchbook", "--help")
    heavy = re.findall(r"\| +(pandas|duckdb)$", usage.stderr, re.MULTILINE)
    measured = f"{' and '.join(heavy) or 'neither'}, {usage.seconds:.2f} s"
    yield Row("`--help` imports pandas or DuckDB", measured, "neither", not heavy)


def tenfold(bench: Bench) -> Iterator[Row]:
    small, large = bench.first_ingests(bench.study()), bench.first_ingests(bench.study(10), 1)
    for what, name, unit in (("Time", "seconds", "s"), ("Memory", "peak_mib", "MiB")):
        ours, theirs = (
            getattr(big, name) / getattr(little, name)
            for little, big in zip(small, large, strict=True)
        )
        measured = f"{ours:.2f} times ({getattr(large[0], name):.0f} {unit})"
        target = f"at most release 1.0's {theirs:.2f}"
        yield Row(f"{what} of an ingest ten times as large", measured, target, ours <= theirs)


def _one_file(what: str, make: Callable[[Path], Path], bench: Bench) -> Iterator[Row]:
    study = make(bench.scratch)
    usage = _first_ingest(study, bench.ours)
    yield Row(
        f"One file: {what} ({_megabytes(study):,.0f} MB)",
        f"{usage.seconds:.0f} s, {usage.peak_mib:.0f} MiB",
        f"under {_MOST_MIB} MiB",
        usage.peak_mib < _MOST_MIB,
    )


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "ingest": ingest,
    "peers": against_peers,
    "updates": updates,
    "tables": tables,
    "explorer": explorer,
    "report": report,
    "start": start,
    "tenfold": tenfold,
    "iostat": partial(_one_file, "a week of iostat, 30 devices", studies.week_of_iostat),
    "vmstat": partial(_one_file, "twelve weeks of vmstat", studies.weeks_of_vmstat),
    "dump": partial(_one_file, "a pmm-dump that unpacks to 1 GB", studies.pmm_dump),
}


def _median(usages: list[Usage]) -> Usage:
    """The run of median time, with the highest peak of any."""
    peak_mib = max(usage.peak_mib for usage in usages)
    return sorted(usages)[len(usages) // 2]._replace(peak_mib=peak_mib)


def _files(study: Path) -> list[Path]:
    return [path for path in study.rglob("*") if path.is_file()]


def _megabytes(study: Path) -> float:
    return sum(path.stat().st_size for path in _files(study)) / 1e6
