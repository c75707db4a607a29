"""What a store is made from, and the digests that show when it has changed."""

import hashlib
import time
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from benchbook.readers.source import ReadOptions
from benchbook.redaction import Redactor

_PACKAGE = Path(__file__).parents[1]
# What parsing cannot depend on. All other code counts as parsing.
_ANALYSING_CODE = (
    *("sheets", "prices", "runs", "samples", "stats", "metrics", "figures", "cache", "publish"),
    *("collect", "cli", "findings.py", "study.py", "workspace.py"),
)
_CODE_SUFFIXES = (".py", ".sql", ".csv", ".tsv", ".json", ".toml", ".yml")
_LOADED_AT_NS = time.time_ns()


@dataclass(frozen=True)
class RawFiles:
    """Where the raw files are, and the settings that decide what is read from them."""

    root: Path
    ignore: tuple[str, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    redactor: Redactor = field(default_factory=Redactor)


@dataclass(frozen=True)
class Document:
    """A study.yml, price book or table of results, kept so that the store works alone."""

    name: str
    role: str
    content: bytes
    """Text, without secrets."""
    location: Path | None = field(default=None, compare=False)
    """The file that it was read from."""


@cache
def parsing_digest() -> str:
    """Changes with any code that the parsed tables depend on."""
    return _code_digest([path for path in _code() if _parses(path)])


def deriving_digest(documents: Sequence[Document], name: str) -> str:
    """Changes with anything but the parsed tables that the derived ones depend on."""
    parts = [_other_code_digest().encode(), ascii(name).encode()]
    for document in documents:
        parts += [ascii((document.name, document.role)).encode(), document.content]
    return digest(parts)


@cache
def _other_code_digest() -> str:
    return _code_digest([path for path in _code() if not _parses(path)])


@cache
def _code() -> list[Path]:
    return sorted(path for path in _PACKAGE.rglob("*") if path.suffix in _CODE_SUFFIXES)


def _parses(path: Path) -> bool:
    return path.relative_to(_PACKAGE).parts[0] not in _ANALYSING_CODE


def _code_digest(paths: Sequence[Path]) -> str:
    """After an edit, the files no longer tell what this process runs, so it matches no other."""
    return uuid.uuid4().hex if _any_edited(paths) else digest(path.read_bytes() for path in paths)


def code_was_edited() -> bool:
    """Since this process began to load it, as in an upgrade under an open notebook."""
    return _any_edited(_code())


def _any_edited(paths: Sequence[Path]) -> bool:
    try:
        return any(_LOADED_AT_NS < path.stat().st_ctime_ns <= time.time_ns() for path in paths)
    except OSError:
        return True


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
