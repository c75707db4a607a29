"""What a store is made from, and the digests that show when it has changed."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from benchbook.readers.source import ReadOptions
from benchbook.redaction import Redactor

_PACKAGE = Path(__file__).parents[1]
_READING_CODE = (
    *("readers", "files", "store", "schema"),
    *("numerals.py", "patterns.py", "redaction.py", "tools.py", "units.py"),
)
_CODE_SUFFIXES = (".py", ".sql", ".csv", ".yml")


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
def reading_digest() -> str:
    """Changes with any code that the parsed tables depend on."""
    return digest(path.read_bytes() for path in _code() if _reads(path))


def deriving_digest(documents: Sequence[Document], name: str) -> str:
    """Changes with anything but the parsed tables that the derived ones depend on."""
    parts = [_other_code_digest().encode(), ascii(name).encode()]
    for document in documents:
        parts += [ascii((document.name, document.role)).encode(), document.content]
    return digest(parts)


@cache
def _other_code_digest() -> str:
    return digest(path.read_bytes() for path in _code() if not _reads(path))


@cache
def _code() -> list[Path]:
    return sorted(path for path in _PACKAGE.rglob("*") if path.suffix in _CODE_SUFFIXES)


def _reads(path: Path) -> bool:
    return path.relative_to(_PACKAGE).parts[0] in _READING_CODE


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
