"""Finds the numbers in paths that count threads or repeats."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from benchbook.runs.naming.stamps import Segment, segments_of, stamp_extents
from benchbook.runs.naming.tokens import DATED_FOLDERS, TIME_BELOW_DATE, Token, tokens_of
from benchbook.runs.naming.words import (
    AGAIN_WORDS,
    BUILD_WORDS,
    COUNTING_WORDS,
    FILLER_WORDS,
    INDEX_WORDS,
    LOAD_WORDS,
    ORDINALS,
    REPEAT_WORDS,
    THREAD_WORDS,
    UNIT_WORDS,
    kind_of,
)

_NO_SETTINGS = THREAD_WORDS | LOAD_WORDS | FILLER_WORDS | REPEAT_WORDS | COUNTING_WORDS

Place = tuple[int, int]
"""A segment of the path, and a token in it."""


class Piece(NamedTuple):
    """Some text of a path, and where it stands."""

    text: str
    segment: int
    start: int
    end: int
    digits: str = ""


def unplaced(text: str) -> Piece | None:
    return Piece(text, 0, 0, 0) if text else None


@dataclass
class Name:
    """A path, while its tokens are given their roles."""

    segments: list[str]
    threads: set[int | None]
    tokens: dict[Place, Token]
    """Those that have no role yet."""
    thread_counts: list[Piece] = field(default_factory=list)
    rates: list[Piece] = field(default_factory=list)
    repeats: list[Piece] = field(default_factory=list)
    stamps: list[Piece] = field(default_factory=list)

    @property
    def path(self) -> str:
        return "/".join(self.segments)

    def piece(self, place: Place) -> Piece:
        token = self.tokens[place]
        return Piece(token.text, place[0], token.start, token.end, token.digits)

    def take(self, place: Place) -> Piece:
        piece = self.piece(place)
        del self.tokens[place]
        return piece

    def numbers(self) -> list[tuple[Place, Token]]:
        return [(place, token) for place, token in self.tokens.items() if token.kind == "number"]

    def word(self, place: Place, offset: int) -> str:
        """The word this far from a token, in lower case; empty if there is none."""
        token = self.tokens.get((place[0], place[1] + offset))
        return token.text.lower() if token and token.kind == "word" else ""

    def drop(self, place: Place, offset: int) -> None:
        self.tokens.pop((place[0], place[1] + offset), None)


def counted_names(
    threads: dict[str, set[int | None]], rates: dict[str, set[float | None]]
) -> list[Name]:
    """A Name for each path, with its thread counts, rates, repeats and time stamps set apart."""
    names = _with_thread_counts(_names(threads, lambda segment: False))
    if not _all_have_threads(names) and len(set().union(*threads.values())) > 1:
        # The threads may hide in a dotted number, as in rw.20.16: first try the files' own names.
        for dots_separate in (lambda segment: segment.is_file, lambda segment: True):
            if _all_have_threads(dotted := _with_thread_counts(_names(threads, dots_separate))):
                names = dotted
                break
    _take_repeats(names)
    for name in names:
        for place, token in name.numbers():
            is_rate = token.integer is not None and rates[name.path] == {token.integer}
            if is_rate and name.word(place, -1).endswith("rate"):
                name.rates.append(name.take(place))
                name.drop(place, -1)
        places = [place for place, token in name.tokens.items() if token.kind == "stamp"]
        name.stamps = [
            name.take(place)
            for place in places
            if not name.tokens[place].assigned and name.word(place, -1) not in BUILD_WORDS
        ]
    return names


def counts_up(numbers: Collection[int | None]) -> bool:
    """Whether these distinct numbers go 1, 2, 3, with hardly a gap."""
    known = [number for number in numbers if number is not None]
    if len(known) < len(numbers):
        return False
    return min(known) <= 2 and max(known) - min(known) < len(known) + len(known) // 4


def _all_have_threads(names: list[Name]) -> bool:
    return all(name.thread_counts for name in names if name.threads != {None})


def _names(
    threads: dict[str, set[int | None]], dots_separate: Callable[[Segment], bool]
) -> list[Name]:
    tokens = {
        segment: {
            (segment.depth, at): token
            for at, token in enumerate(tokens_of(segment.text, dots_separate(segment), extent))
        }
        for segment, extent in stamp_extents(threads).items()
    }
    names = [Name(path.split("/"), counts, {}) for path, counts in threads.items()]
    for path, name in zip(threads, names, strict=True):
        for segment in segments_of(path):
            name.tokens |= tokens[segment]
        if dated := DATED_FOLDERS.search(path):
            year = path.count("/", 0, dated.start())
            for place in ((year + below, 0) for below in range(3)):
                name.tokens[place] = name.tokens[place]._replace(kind="stamp", digits="")
    _mark_times_below_dates(names)
    return names


def _mark_times_below_dates(names: list[Name]) -> None:
    """In DATE/10-22-01/, unless the numbers are round or only some paths have such a folder."""
    found = [time for name in names if (time := TIME_BELOW_DATE.search(name.path))]
    if len(found) < len(names) or all(time["time"].endswith("0") for time in found):
        return
    for name, time in zip(names, found, strict=True):
        depth, text = name.path.count("/", 0, time.end()), time["time"]
        name.tokens = {
            place: Token("stamp", text, 0, len(text)) if place == (depth, 0) else token
            for place, token in name.tokens.items()
            if place[0] != depth or not 0 < token.start < len(text)
        }


def _with_thread_counts(names: list[Name]) -> list[Name]:
    settings = _thread_settings(names)
    alike: dict[Hashable, list[tuple[Name, Place]]] = defaultdict(list)
    for name in names:
        for context, place in _contexts(name):
            is_setting = settings and _wording(name, place) in settings
            if not is_setting and not _is_second_fact(name, place):
                alike[context].append((name, place))
    lone = []
    # Numbers that always fit get the word first: in run1_thr1 it is not the repeat's.
    for members in sorted(alike.values(), key=_have_misfit):
        known = [(name, place) for name, place in members if name.threads != {None}]
        agreeing = [(name, place) for name, place in known if _is_threads(name, place)]
        values = {name.tokens[place].integer for name, place in agreeing}
        if len(agreeing) == len(known) and len(values) > 1:
            # One log without a thread count is a failed run; several must stay apart.
            _take_thread_counts(members if len(members) == len(known) + 1 else known)
            continue
        worded = [member for member in agreeing if _thread_word_at(*member)]
        if len(agreeing) == len(known) and not worded:
            lone += agreeing
        _take_thread_counts(worded)
    if len({count for name in names for count in name.threads} - {None}) > 1:
        # A series of one, beside others that vary: rocks_16 among innodb_1 to innodb_64.
        for name, place in lone:
            if not name.thread_counts:
                _take_thread_counts([(name, place)])
    return names


def _thread_settings(names: list[Name]) -> set[tuple[str, ...]]:
    """The wordings, such as purge_threads_4, whose number is the log's threads only by chance."""
    worded: dict[tuple[str, ...], list[tuple[Name, Place]]] = defaultdict(list)
    for name in names:
        for (depth, at), token in name.tokens.items():
            if token.text.lower() in THREAD_WORDS and name.threads != {None}:
                for place in ((depth, at - 1), (depth, at + 1)):
                    if place in name.tokens and name.tokens[place].digits:
                        worded[_wording(name, place)].append((name, place))
    settings = set()
    for wording, members in worded.items():
        misfits = [name for name, place in members if not _is_threads(name, place)]
        # A few logs may just be misnamed, unless they give their threads elsewhere.
        if (
            wording[0] == "max"
            or 4 * len(misfits) > len(members)
            or any(_is_threads(name, place) for name in misfits for place, _ in name.numbers())
        ):
            settings.add(wording)
    return settings


def _is_second_fact(name: Name, place: Place) -> bool:
    """The first 4 in bp4/t4: it has a name of its own, and the threads are given elsewhere."""

    def is_named(at: Place) -> bool:
        word = name.tokens[at].key or name.word(at, -1)
        is_plain = not word or kind_of(word) or word in _NO_SETTINGS
        return not is_plain and not _thread_word_at(name, at)

    return (
        _is_threads(name, place)
        and is_named(place)
        and any(_is_threads(name, other) and not is_named(other) for other, _ in name.numbers())
    )


def _wording(name: Name, place: Place) -> tuple[str, ...]:
    """The words around a number that has a word such as `threads` beside it."""
    before, after = name.word(place, -1), name.word(place, 1)
    if before in THREAD_WORDS:
        return name.word(place, -2), before
    return ("", before, after) if after in THREAD_WORDS else ()


def _contexts(name: Name) -> Iterator[tuple[Hashable, Place]]:
    """What a number shares with those that mean the same in other paths."""
    shape = tuple(token.text if token.kind == "word" else "" for token in name.tokens.values())
    seen: Counter[str] = Counter()
    for place, token in name.numbers():
        seen[token.key] += 1
        yield (token.key or shape, seen[token.key]), place


def _have_misfit(members: list[tuple[Name, Place]]) -> bool:
    return any(name.threads != {None} and not _is_threads(name, place) for name, place in members)


def _is_threads(name: Name, place: Place) -> bool:
    return name.threads - {None} == {name.tokens[place].integer}


def _thread_word_at(name: Name, place: Place) -> int:
    """The offset of a word such as `threads` beside a number, or 0."""
    return next((offset for offset in (-1, 1) if name.word(place, offset) in THREAD_WORDS), 0)


def _take_thread_counts(members: list[tuple[Name, Place]]) -> None:
    for name, place in members:
        # Any other word stays: ro16 and rw16 are different things.
        offset = _thread_word_at(name, place)
        if (token := name.tokens[place]).key == "t" and not token.assigned:
            offset = token.key_at[0] - place[1]
        name.thread_counts.append(name.take(place))
        name.drop(place, offset)


def _is_amount(name: Name, place: Place) -> bool:
    """max_retry_2, run_2_nodes and r2w1 count no repeats; run_2_nodes_3 does."""
    following = name.tokens.get((place[0], place[1] + 1))
    if name.word(place, -1) == "r" and following and following.start == name.tokens[place].end:
        return True
    beyond = name.tokens.get((place[0], place[1] + 2))
    has_unit = name.word(place, 1) in UNIT_WORDS and not (beyond and beyond.digits)
    return has_unit or name.word(place, -2) == "max"


def _counting_word_at(name: Name, place: Place) -> int:
    """The offset of the word that says what a number counts: run_2 and run_id_2."""
    return -2 if name.word(place, -1) in INDEX_WORDS else -1


def _take_repeats(names: list[Name]) -> None:
    by_word: dict[str, list[tuple[Name, Place]]] = defaultdict(list)
    for name in names:
        for place, token in name.numbers():
            word = name.word(place, _counting_word_at(name, place))
            counting = word in REPEAT_WORDS or word in COUNTING_WORDS or word == "seed"
            is_its_own = not token.key or token.key.split("_")[0] in (word, *INDEX_WORDS)
            if counting and is_its_own and not _is_amount(name, place):
                by_word[word].append((name, place))
    for word, members in by_word.items():
        counts = {name.tokens[place].integer for name, place in members}
        # Some repeats may be missing, but iter1 and iter1000 are amounts of work.
        few = range(10 + 2 * len(counts))
        plain = word in REPEAT_WORDS and all(count in few for count in counts)
        known = [count for count in counts if count is not None]
        goes_on = word == "run" and len(known) > 2 and max(known) - min(known) < len(known)
        if plain or goes_on or word == "seed" or counts_up(counts):
            for name, place in members:
                name.repeats.append(name.take(place))
                for offset in range(_counting_word_at(name, place), 0):
                    name.drop(place, offset)
    for name in names:
        for place in list(name.tokens):
            word, following = name.word(place, 0), name.word(place, 1)
            if word in ORDINALS and (following in REPEAT_WORDS or following == "run"):
                name.repeats.append(name.take(place))
                name.drop(place, 1)
            elif word in AGAIN_WORDS and not name.tokens[place].assigned:
                name.repeats.append(name.take(place))
