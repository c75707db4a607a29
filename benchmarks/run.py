"""Measures benchbook against its first release and its targets, and prints a Markdown table.

    make bench
    make bench BENCH="ingest peers --runs 200"

All parts together need about 20 GB in the scratch folder, which is kept for the next time.
"""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.targets import PARTS, Bench

_VERDICTS = {True: "met", False: "**missed**", None: ""}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; default: all")
    parser.add_argument("--runs", type=int, default=1000, help="in the main study, 1 MB each")
    parser.add_argument("--repeats", type=int, default=3, help="of a timing; the median counts")
    parser.add_argument(
        "--scratch", type=Path, default=Path(tempfile.gettempdir()) / "benchbook-bench"
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {min(unknown)!r}; choose from {', '.join(PARTS)}")
    bench = Bench(options.scratch.resolve(), options.runs, options.repeats)
    libraries = ", ".join(f"{name} {version(name)}" for name in ("duckdb", "pyarrow", "jc"))
    print(f"{os.cpu_count()} CPUs, Python {platform.python_version()}, {libraries}\n")
    print("| What | Measured | Target | | Load |\n|---|---|---|---|---|")
    for part in options.parts or PARTS:
        for row in PARTS[part](bench):
            cells = (*row[:3], _VERDICTS[row.met], f"{os.getloadavg()[0]:.1f}")
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
