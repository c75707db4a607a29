"""Tells time stamps from numbers that look like them, by the names beside them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from benchbook.runs.naming.tokens import Extent, Token, tokens_of
from benchbook.runs.naming.words import UNIT_WORDS

_DIGITS, _LETTERS = re.compile("[0-9]+"), re.compile(r"[^\W\d_]+")
_ROUND = "(?:10|12|16|20|24|32|40|48|50)"
# After a date, these are more likely settings or versions than times of day.
_CHOSEN = re.compile(
    r"[-_. ](?:[12][0-9][05]0|1024|1280|1536|2048|[12][0-9]{2}000)"
    rf"|(?:[-_]{_ROUND}){{2,3}}|(?:[-_][0-9]{{2}}){{2}}[-_](?:16|32)"
    r"|[-_]1[0-9]\.[12][0-9](?:\.[0-9]+)?"
)
_VERSION_AND_DATE = re.compile(r"..[-_.]..[-_.]20..([-_.])(?:0[1-9]|1[0-2])\1[0-3].")


class Segment(NamedTuple):
    depth: int
    is_file: bool
    text: str


def segments_of(path: str) -> list[Segment]:
    texts = path.split("/")
    return [Segment(depth, depth == len(texts) - 1, text) for depth, text in enumerate(texts)]


def stamp_extents(paths: Iterable[str]) -> dict[Segment, Extent]:
    """How much of each may be a stamp: in DATE_1000, none of the 1000 if there is a DATE_3000."""
    extents = {segment: Extent.SECONDS for path in paths for segment in segments_of(path)}
    while doubted := [each for each in _doubted(extents) if extents[each] < Extent.ISO_DATE]:
        for segment in doubted:
            extents[segment] = Extent(extents[segment] + 1)
    return extents


def _doubted(extents: dict[Segment, Extent]) -> set[Segment]:
    tokens = {each: tokens_of(each.text, False, extent) for each, extent in extents.items()}
    stamps: dict[Segment, list[tuple[Segment, bool]]] = defaultdict(list)
    for segment, own in tokens.items():
        for at, token in enumerate(own):
            if token.kind == "stamp":
                chosen = _looks_chosen(token.text) or _is_unit(own[at + 1 : at + 3])
                stamps[_outline(segment, token.end)].append((segment, chosen))
    depths = {depth for depth, _, _ in stamps}
    numbers = {
        _outline(segment, token.start + len(token.digits))
        for segment, own in tokens.items()
        if segment.depth in depths
        for token in own
        if token.kind == "number"
    }
    return {
        segment
        for outline, found in stamps.items()
        if outline in numbers or all(chosen for _, chosen in found)
        for segment, _ in found
    }


def _outline(segment: Segment, end: int) -> Segment:
    """What siblings have in common up to here, whatever their words and numbers."""
    return segment._replace(text=_DIGITS.sub("0", _LETTERS.sub("a", segment.text[:end])))


def _looks_chosen(stamp: str) -> bool:
    if stamp.isdigit():
        return int(stamp) % 2**20 == 0
    date = "YYYYMMDD" if stamp[:8].isdigit() else "YYYY-MM-DD"
    return bool(_CHOSEN.fullmatch(stamp, len(date)) or _VERSION_AND_DATE.fullmatch(stamp))


def _is_unit(following: tuple[Token, ...]) -> bool:
    """In 1225_iops, but not in 1225_iops_500."""
    if not following or following[0].text.lower() not in UNIT_WORDS:
        return False
    return following[-1].kind != "number"
