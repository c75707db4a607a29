"""Limits well above real use, so that a runaway input gets a quick refusal."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchbook.errors import BenchbookError

MAX_FILES = 500_000
MAX_MEMBERS = 150_000
MAX_DEPTH = 8
FREE_UNPACKED_BYTES = 64 * 2**20
MAX_RATIO = 500
MEMBER_BYTES = 16 * 2**10
"""What a member counts for beside its content, since even an empty one takes time."""
MAX_INDEX_BYTES = 16 * 2**20
MAX_HELD_BYTES = 128 * 2**20

PACKED_CHUNK_BYTES = 64 * 2**10
# A stretch of this length that comes from less than one chunk is packed suspiciously well.
_STRETCH_BYTES = 4 * 2**20
_AHEAD_BYTES = 9 * 2**20


class LimitError(BenchbookError):
    def __init__(self, cause: str) -> None:
        super().__init__(cause, "Unpack it yourself, or list it under `ignore`.")


@dataclass
class Meter:
    """What one file on disk has cost so far, with all that is packed in it."""

    size: int
    read_bytes: int = 0
    unpacked_bytes: int = 0
    members: int = 0
    held_bytes: int = 0
    refusal: str | None = None
    rehearse: Callable[[], str | None] | None = None
    """Unpacks the whole file without parsing it, and gives the refusal if there is one.

    Parsing is up to a hundred times slower, and would take minutes to reach the limit.
    """
    _stretch_start: tuple[int, int] = (0, 0)

    @property
    def position(self) -> int:
        return min(self.read_bytes, self.size)

    def check(self) -> None:
        """A refusal is final, even if a reader has caught it once."""
        if self.refusal:
            raise LimitError(self.refusal)

    def expect_members(self, count: int) -> None:
        if self.members + count > MAX_MEMBERS:
            self.refusal = f"the archive has more than {MAX_MEMBERS:,} members"
        self.check()

    def count_member(self) -> None:
        self.expect_members(1)
        self.members += 1
        self._count(MEMBER_BYTES)

    def unpacking(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Stays ahead of the parser, so that a suspicious stretch is seen before it is parsed."""
        ahead: deque[bytes] = deque()
        ahead_bytes = 0
        for chunk in chunks:
            self._count(len(chunk))
            ahead.append(chunk)
            ahead_bytes += len(chunk)
            while ahead and (ahead_bytes > _AHEAD_BYTES or not self.rehearse):
                ahead_bytes -= len(ahead[0])
                yield ahead.popleft()
        yield from ahead

    def _count(self, size: int) -> None:
        self.unpacked_bytes += size
        unpacked_before, read_before = self._stretch_start
        if self.unpacked_bytes > FREE_UNPACKED_BYTES + MAX_RATIO * self.position:
            self.refusal = f"it unpacks to more than {MAX_RATIO} times its size"
        elif self.rehearse and self.unpacked_bytes - unpacked_before > _STRETCH_BYTES:
            self._stretch_start = self.unpacked_bytes, self.read_bytes
            if self.read_bytes - read_before < PACKED_CHUNK_BYTES // 2:
                self.refusal, self.rehearse = self.rehearse(), None
        self.check()
