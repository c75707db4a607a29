"""One file of a study, wherever it lies, and the damage found in reading it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple

FETCH_AGAIN = "Fetch the file again."


@dataclass
class Damage:
    """What went wrong in unpacking a file. `outer` is that of the archive which holds it."""

    outer: "Damage | None" = None
    losses: list[str] = field(default_factory=list)
    corrupt: bool = False

    def cut_off(self, what: str) -> None:
        self.losses.append(f"{what} is cut off. {FETCH_AGAIN}")

    def garbled(self, what: str) -> None:
        self.corrupt = True
        self.losses.append(f"{what} is damaged, so values may be missing or wrong. {FETCH_AGAIN}")

    @property
    def in_corrupt_archive(self) -> bool:
        return self.outer is not None and (self.outer.corrupt or self.outer.in_corrupt_archive)


@dataclass
class Entry:
    """A file with its unpacked bytes, or with the reason why there are none.

    The stream lasts until the next entry is asked for. An archive's checksum and later members
    come after that, so `losses` and `withdrawn` are final only when the iteration has ended.
    """

    path: str
    size: int | None = None
    stream: IO[bytes] | None = None
    reason: str | None = None
    failed: bool = False
    """The reason is a fault, not a choice."""
    transient: bool = False
    """The fault was the system's, so another try may succeed."""
    ignored_by: str | None = None
    withdrawn: bool = False
    """A later member has the same name, or marks this one's folder as no part of the study."""
    damage: Damage = field(default_factory=Damage)

    @property
    def losses(self) -> list[str]:
        if not self.damage.in_corrupt_archive:
            return self.damage.losses
        warning = f"its archive is damaged, so values may be wrong. {FETCH_AGAIN}"
        return [*self.damage.losses, warning]


class Member(NamedTuple):
    """A member of a tar or zip archive. Its chunks cost nothing until they are read."""

    name: str
    size: int
    chunks: Iterator[bytes]
    damage: Damage
    reason: str | None = None
    failed: bool = False


def ignored(path: str, size: int | None, pattern: str) -> Entry:
    return Entry(path, size, reason=f"matches {pattern!r} under `ignore`", ignored_by=pattern)


def unreadable(path: str, size: int | None, error: OSError) -> Entry:
    reason = f"cannot be read: {error.strerror or type(error).__name__}"
    return Entry(path, size, reason=reason, failed=True, transient=True)
