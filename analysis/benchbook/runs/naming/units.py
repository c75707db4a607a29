"""Spells a label's values alike, and as plain numbers where that does not change what they say."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

from benchbook.runs.naming.counters import Piece

# Figures are calculated from these labels.
QUANTITIES = frozenset(
    {"volume_gb", "volume_iops", "volume_mibps", "volumes", "nodes", "cpus", "hourly_cost"}
    | {"logical_bytes_per_txn"}
)
_UNDOTTED = re.compile(r"^([cmri][3-8][a-z]*?)[-_]?([0-9]*xlarge|large)$")
PRICED = QUANTITIES | {"instance", "volume"}
# 10k rows are not 10.
_COUNT = re.compile(r"(?:\w+_)?(?:rows?|records?|table_size|events|requests|qps|tps|rate)")
_NAMED_UNIT = re.compile(r"(?:^|_)([kmgt])i?b(?:ps)?$")


def plain_values(name: str, pieces: list[Piece | None]) -> list[Piece | None]:
    """2G and 12G are the numbers 2 and 12; 512M and 2G stay as they are, as does volume_gb=2T."""
    pieces = _spelt_alike(pieces)
    if name == "instance":
        return [_dotted(piece) if piece else None for piece in pieces]
    if name in QUANTITIES:
        pieces = [_without_underscore(piece) if piece else None for piece in pieces]
    if name.rpartition("_")[2] == "iops":
        return [_in_full(piece) if piece else None for piece in pieces]
    if named := _NAMED_UNIT.search(name):
        own = re.compile(f"{named[1]}(?:i?b)?", re.IGNORECASE)
        return [
            _bare(piece) if piece and own.fullmatch(_unit(piece)) else piece for piece in pieces
        ]
    present = [piece for piece in pieces if piece]
    sized = [piece for piece in present if _unit(piece)]
    bare = {piece.text for piece in present if not _unit(piece)}
    # BP25 beside BP25GB shows that the names without a unit mean the same one.
    is_implied = not bare or any(piece.digits in bare for piece in sized)
    shared = all(piece.digits for piece in present) and len({meaning(_unit(p)) for p in sized}) == 1
    if name in QUANTITIES or _COUNT.fullmatch(name) or not shared or not is_implied:
        return pieces
    return [_bare(piece) if piece else None for piece in pieces]


def meaning(text: str) -> str:
    """Equal for the spellings of one value: NVME and NVMe, 2T and 2TB."""
    return re.sub(r"^([0-9.]*[kmgt])i?b$", r"\1", text.casefold())


def usual_spellings(texts: Iterable[str]) -> dict[str, str]:
    """For each text, the commonest spelling of what it means."""
    counts = Counter(texts)
    usual: dict[str, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        usual.setdefault(meaning(text), text)
    return {text: usual[meaning(text)] for text in counts}


def _spelt_alike(pieces: list[Piece | None]) -> list[Piece | None]:
    usual = usual_spellings(piece.text for piece in pieces if piece)
    return [piece._replace(text=usual[piece.text]) if piece else None for piece in pieces]


def _dotted(piece: Piece) -> Piece:
    """r6g_xlarge as the price book spells it."""
    return piece._replace(text=_UNDOTTED.sub(r"\1.\2", piece.text))


def _unit(piece: Piece) -> str:
    return piece.text.removeprefix(piece.digits) if piece.digits else ""


def _without_underscore(piece: Piece) -> Piece:
    """Python would read 1_5 as 15, whereas 1,5 is reported as no plain number."""
    return piece._replace(text=piece.text.replace("_", ","), digits=piece.digits.replace("_", ","))


def _bare(piece: Piece) -> Piece:
    return piece._replace(text=piece.digits, end=piece.start + len(piece.digits))


def _in_full(piece: Piece) -> Piece:
    """6k is 6000."""
    if not re.fullmatch(r"[0-9]+(?:\.[0-9]+)?[kK]", piece.text) or not piece.digits:
        return piece
    return piece._replace(text=f"{Decimal(piece.digits + 'e3'):f}")
