"""Analysis of sysbench, iostat, vmstat and PMM output.

>>> study = benchbook.open("results/")
>>> study.saturation()
"""

from importlib import import_module
from typing import TYPE_CHECKING

from benchbook.errors import BenchbookError

if TYPE_CHECKING:
    from benchbook.reading import read
    from benchbook.study import Study, open

__all__ = ["BenchbookError", "Study", "open", "read"]
__version__ = "2.0.0"

_HOMES = {"Study": "study", "open": "study", "read": "reading"}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `benchbook --help` loads neither pandas nor DuckDB.
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
