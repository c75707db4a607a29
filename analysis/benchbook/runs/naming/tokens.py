"""Splits a file or folder name into words, numbers and time stamps."""

import re
from enum import IntEnum
from functools import cache, lru_cache
from typing import NamedTuple

from benchbook.runs.naming import words

_YEAR, _MONTH, _DAY = "20[1-3][0-9]", "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
_HOUR, _SIXTY = "(?:[01][0-9]|2[0-3])", "[0-5][0-9]"
_GAPS = ("-", "_", r"\.")
_ISO_DATE = "|".join(gap.join((_YEAR, _MONTH, _DAY)) for gap in _GAPS)
_DATE = f"{_ISO_DATE}|{_YEAR}{_MONTH}{_DAY}|" + "|".join(
    gap.join((*order, f"{_YEAR}(?![0-9])" if gap else _YEAR))
    for gap in (*_GAPS, "")
    for order in ((_DAY, _MONTH), (_MONTH, _DAY))
)
_WORDED_DATE = (
    # What `date` prints, then 14Mar2025, Mar-14-2025 and 2025-Mar-14.
    rf"(?:mon|tue|wed|thu|fri|sat|sun)[-_ ]{words.MONTH}[-_ ]+[0-9]{{1,2}}[-_ ]"
    rf"{_HOUR}(?:[-_:.]{_SIXTY}){{2}}(?:[-_ ][a-z]{{2,5}}){{0,2}}[-_ ]{_YEAR}"
    rf"|(?:{_DAY}[-_ ]?{words.MONTH}[-_ ]?{_YEAR}|{words.MONTH}[-_ ]?{_DAY}[-_ ]{_YEAR}"
    rf"|{_YEAR}[-_ ]?{words.MONTH}[-_ ]?{_DAY})(?:[-_ T]{_HOUR}(?:[-_:.]?{_SIXTY}){{2}})?"
)
_SIZE = r"(?-i:[KMGT]i?B?|[kKmMgGtT]i?b|kB|[kmg])(?![^\W\d_])"
# The 6 of volume_iops=6,000 or the 1 of hourly_cost=1_5 would be calculated with.
_PUNCTUATED = (
    r"(?<=(?:iops|e_gb|ibps)[-_=])[0-9]{1,2}[,_][0-9]00(?![0-9])|(?<=cost[-_=])[0-9]+[.,_][0-9]+"
)
DATED_FOLDERS = re.compile(rf"(?:^|(?<=/)){_YEAR}/{_MONTH}/{_DAY}/")
TIME_BELOW_DATE = re.compile(
    rf"(?:{_DATE})/(?P<time>{_HOUR}(?P<gap>[-_]?){_SIXTY}(?P=gap){_SIXTY})(?![^\W_])"
)
# As in a rotated t8.log.2.
_BEFORE_COUNT = re.compile(r"(?<=.\.)(?:txt|log|out)(?=\.[0-9]+$)")
_EXTENSIONS = re.compile(
    r"(?<=.)(?:\.(?:txt|log|out|res|csv|json|gz|bz2|xz|zst|zip|tar|tgz))+$", re.IGNORECASE
)


class Extent(IntEnum):
    """How much may be read as a time stamp, most first."""

    SECONDS = 0
    MINUTES = 1
    DATE = 2
    ISO_DATE = 3


def _stamp(extent: Extent) -> str:
    if extent == Extent.ISO_DATE:
        return _ISO_DATE
    if extent == Extent.DATE:
        # The year in 10-11-2025-03-01 belongs to what follows it.
        return rf"{_ISO_DATE}|(?:{_DATE})(?!(?<={_YEAR})[-_.]{_MONTH}[-_.]{_DAY})"
    seconds = rf"(?:(?P=gap){_SIXTY}(?:[.,][0-9]{{6,9}})?)?" if extent == Extent.SECONDS else ""
    time = rf"{_HOUR}(?P<gap>[-_.:h]?){_SIXTY}{seconds}Z?"
    return (
        rf"(?:{_DATE})(?:[-_.T ]?{time}(?![0-9]|[a-z]))?|{_WORDED_DATE}"
        rf"|[0-9]{{2}}{_MONTH}{_DAY}[-_.T]{_HOUR}{_SIXTY}{_SIXTY}|2[0-9]{_MONTH}{_DAY}"
        rf"|{_YEAR}(?:-1?[0-9]-[1-3]?[0-9]|年[01]?[0-9]月[0-3]?[0-9]日)"
        rf"|{_HOUR}:{_SIXTY}(?::{_SIXTY})?"
        r"|1[4-9][0-9]{8}(?<!0000)(?:[0-9]{3})?"
    )


@cache
def _lexer(dots_separate: bool, extent: Extent) -> re.Pattern[str]:
    digits = "[0-9]+" if dots_separate else r"[0-9]+(?:\.[0-9]+)*"
    whole = f"{words.INSTANCE}|{words.WORKLOAD}|{words.COMPOUNDS}"
    return re.compile(
        rf"(?<![0-9])(?:(?=[0-9])|(?<![a-z]))(?P<stamp>{_stamp(extent)})(?![0-9])"
        rf"|(?<![^\W_])(?P<whole>{whole}|(?-i:{words.COMMIT}))(?![^\W_])"
        rf"|(?P<number>(?P<digits>{_PUNCTUATED}|{digits})(?:{_SIZE})?)"
        r"|(?P<word>[^\W\d_]+)",
        re.IGNORECASE,
    )


class Token(NamedTuple):
    kind: str
    """word, number or stamp"""
    text: str
    start: int
    end: int
    digits: str = ""
    """A number without its size unit."""
    key: str = ""
    """What the name calls this value: bp in `bp60`, `60bp` and `bp=60`."""
    key_at: tuple[int, ...] = ()
    """The positions of the tokens that spell the key."""
    assigned: bool = False
    """Written with an equals sign."""

    @property
    def integer(self) -> int | None:
        """The value of a plain whole number. 16T may be 16 threads."""
        plain = self.digits.isdigit() and len(self.digits) < 10
        return int(self.digits) if plain and self.text.rstrip("Tt") == self.digits else None


def extensions(name: str) -> str:
    found = _EXTENSIONS.search(name)
    return found[0] if found else ""


@lru_cache(maxsize=2**15)
def tokens_of(name: str, dots_separate: bool, extent: Extent) -> tuple[Token, ...]:
    """The name's tokens, without its extensions. `dots_separate` makes two numbers of 16.1."""
    tokens: list[Token] = []
    stem = _BEFORE_COUNT.sub("...", name.removesuffix(extensions(name)))
    for found in _lexer(dots_separate, extent).finditer(stem):
        kind = "stamp" if found["stamp"] else "number" if found["number"] else "word"
        token = Token(kind, found[0], found.start(), found.end(), found["digits"] or "")
        if tokens and _continues_value(name, tokens[-1], token):
            start = tokens.pop().start
            token = Token("word", name[start : token.end], start, token.end)
        elif tokens and _continues_number(name, tokens[-1], token):
            number = tokens.pop()
            token = number._replace(text=number.text + token.text, end=token.end)
        tokens.append(token)
    return tuple(_keyed(name, tokens, at) for at in range(len(tokens)))


def _continues_value(name: str, value: Token, token: Token) -> bool:
    """`flush=O_DIRECT` and `server=mysql8` each have one value."""
    if value.kind != "word" or not name.endswith("=", 0, value.start):
        return False
    if value.end == token.start:
        return True
    in_capitals = value.text.isupper() and token.text.isupper()
    is_key = re.match(r"=|[0-9]" if in_capitals else r"[\w-]*=|[0-9]", name[token.end :])
    counts = token.text.lower() in words.THREAD_WORDS | words.REPEAT_WORDS | words.FILLER_WORDS
    joined = name[value.end : token.start] in ("_", "-")
    return joined and token.kind == "word" and not is_key and not counts


def _continues_number(name: str, number: Token, token: Token) -> bool:
    """`delay=500ms` and `delay=2s` are not 500 and 2."""
    if number.end != token.start or not name.endswith("=", 0, number.start):
        return False
    is_unit = token.kind == "word" and token.text.lower() not in words.THREAD_WORDS
    return number.kind == "number" and is_unit and not re.match("[=0-9]", name[token.end :])


def _keyed(name: str, tokens: list[Token], at: int) -> Token:
    token = tokens[at]
    if at and name[tokens[at - 1].end : token.start] == "=":
        key_at = _assigned_key(name, tokens, at)
        key = "_".join(tokens[each].text.lower() for each in key_at)
        return token._replace(key=key, key_at=key_at, assigned=bool(key))
    if token.kind != "number":
        return token
    first = at
    while first and tokens[first - 1].end == tokens[first].start:
        first -= 1
    # In t16r2 each word comes before its number, in 16t2r after it.
    beside = at - 1 if tokens[first].kind == "word" else at + 1
    if beside < len(tokens) and tokens[beside].kind == "word":
        word = tokens[beside]
        if word.end == token.start or word.start == token.end:
            return token._replace(key=word.text.lower(), key_at=(beside,))
    return token


def _assigned_key(name: str, tokens: list[Token], value_at: int) -> tuple[int, ...]:
    """The words joined by underscores before the equals sign, back to the last value."""
    key_at: list[int] = []
    for at in range(value_at - 1, -1, -1):
        word = tokens[at]
        joined = name[word.end : tokens[at + 1].start] == "_"
        is_value = name.endswith("=", 0, word.start)
        ends = not joined or is_value or word.text.lower() in words.FILLER_WORDS
        if word.kind != "word" or (key_at and ends):
            break
        key_at.insert(0, at)
    return tuple(key_at)
