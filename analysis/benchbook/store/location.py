"""Where a store lives, and the files beside it."""

import hashlib
import os
import re
from pathlib import Path

import platformdirs

from benchbook.files.names import printable
from benchbook.redaction import redact_path

PROCESSED = Path("data", "processed")


def default_path(study: Path) -> Path:
    return _default_folder() / default_name(study)


def default_name(study: Path) -> str:
    """One store per study, whether it is named by its folder or by its study.yml."""
    location = study.resolve()
    if location.name == "study.yml":
        location = location.parent
    name = re.sub(r"[^\w.-]+", "_", redact_path(location.name)).strip("._-")[:50] or "study"
    return f"{name}-{hashlib.sha256(os.fsencode(location)).hexdigest()[:10]}.duckdb"


def has_default_name(store: Path) -> bool:
    return re.fullmatch(r".+-[0-9a-f]{10}\.duckdb", store.name) is not None


def _default_folder() -> Path:
    here = Path.cwd()
    candidates = (place / PROCESSED for place in (here, *here.parents))
    folder = next(filter(os.path.isdir, candidates), here / PROCESSED)
    nearest = next(filter(os.path.exists, (folder, *folder.parents)))
    if nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK) and can_write_to(folder):
        return folder
    return platformdirs.user_cache_path("benchbook", appauthor=False)


def can_write_to(path: Path) -> bool:
    """DuckDB takes only UTF-8, and puts its log in the wrong place after a question mark."""
    return "?" not in str(path) and printable(str(path)) == str(path)


def wal_of(store: Path) -> Path:
    return beside(store, "wal")


def lock_of(store: Path) -> Path:
    return beside(store, "lock")


def work_folder_of(store: Path) -> Path:
    return beside(store, "work")


def cache_of(store: Path) -> Path:
    return beside(store, "cache")


def beside(store: Path, suffix: str) -> Path:
    return store.with_name(f"{store.name}.{suffix}")
