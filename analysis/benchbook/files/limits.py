"""Limits well above real use, so that a runaway input gets a quick refusal."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchbook.errors import BenchbookError

MAX_FILES = 500_000
MAX_MEMBERS = 150_000
MAX_DEPTH = 8
FREE_UNPACKED_BYTES = 256 * 2**20
MAX_RATIO = 500
MAX_INDEX_BYTES = 32 * 2**20
MAX_HELD_BYTES = 128 * 2**20


class LimitError(BenchbookError):
    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Unpack it yourself, or list it under `ignore`.")


@dataclass
class Budget:
    """What one file on disk has cost so far, with all that is packed in it."""

    size: int
    read_bytes: int = 0
    unpacked_bytes: int = 0
    members: int = 0
    held_bytes: int = 0
    refusal: str | None = None

    @property
    def position(self) -> int:
        return min(self.read_bytes, self.size)

    def check(self) -> None:
        """A refusal is final, even if a reader has caught it once."""
        if self.refusal:
            raise LimitError(self.refusal)

    def count_member(self) -> None:
        self.members += 1
        if self.members > MAX_MEMBERS:
            self.refusal = f"the archive has more than {MAX_MEMBERS:,} members"
        self.check()

    def unpacking(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.unpacked_bytes += len(chunk)
            if self.unpacked_bytes > FREE_UNPACKED_BYTES + MAX_RATIO * self.position:
                self.refusal = f"it unpacks to more than {MAX_RATIO} times its size"
            self.check()
            yield chunk
