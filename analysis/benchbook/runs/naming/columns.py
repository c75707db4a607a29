"""Lines up the parts of many paths, so that each column holds one kind of thing."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from enum import IntEnum
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from benchbook.runs.naming.counters import Name, Piece, Place
from benchbook.runs.naming.sorts import Places, places_by_sort
from benchbook.runs.naming.units import meaning, plain_values, usual_spellings
from benchbook.runs.naming.words import (
    BUILT_IN_TESTS,
    FILLER_WORDS,
    KINDS,
    STATEMENT,
    SWITCH_WORDS,
    UNSET_WORDS,
    kind_of,
)

_VERSION = re.compile(r"v?[0-9]+\.[0-9]+")
_ADDRESS = re.compile(r"(?:10|127|172|192)(?:\.[0-9]{1,3}){3}")
_LONGEST_NAME_IN_WORDS = 4
_MOST_RIVALS = 3

Phrase = list[Piece]


class Naming(IntEnum):
    """How well a column's name is founded, best first."""

    INSTANCE = 0
    ASSIGNED = 1
    RECOGNISED = 2
    ADJOINING = 3
    NEUTRAL = 4
    BUILD = 5


class Column(NamedTuple):
    name: str
    naming: Naming
    pieces: list[Piece | None]
    """One per path."""

    @property
    def values(self) -> list[str | None]:
        return [piece.text if piece else None for piece in self.pieces]


def columns_of(names: list[Name]) -> list[Column]:
    """The columns that vary, in the order of the path."""
    _spell_alike(names)
    loose = _keys_that_are_values(names)
    columns = _keyed_columns(names, loose)
    sorts = places_by_sort(names, loose)
    positional = _positional_columns(names, loose)
    # Where names are laid out in several ways, a position means nothing, but a value's sort does.
    while sort := next(
        (sort for sort in sorts if _is_scattered(sort, sorts[sort], names, columns, positional)), ""
    ):
        _gather(sort, sorts.pop(sort), names, columns)
        positional = _positional_columns(names, loose)
    for column in sorted(positional, key=_is_guess):
        if keyed := next((each for each in columns if _fills_gaps(each, column)), None):
            pairs = zip(keyed.pieces, column.pieces, strict=True)
            keyed.pieces[:] = [own or word for own, word in pairs]
            continue
        if keyed := next((each for each in columns if _is_rival(each, column)), None):
            columns[columns.index(keyed)] = _with_rival(keyed, column, names)
            continue
        is_taken = any(column.name == other.name for other in columns)
        if (
            is_taken
            and _is_guess(column)
            and column.naming in (Naming.RECOGNISED, Naming.ADJOINING)
        ):
            columns.append(Column("variant", Naming.NEUTRAL, column.pieces))
        else:
            columns.append(column)
    columns = [each._replace(pieces=plain_values(each.name, each.pieces)) for each in columns]
    return sorted((column for column in columns if len(set(column.values)) > 1), key=_position)


def determines(first: Sequence[Hashable], second: Sequence[Hashable]) -> bool:
    return len(set(zip(first, second, strict=True))) == len(set(first))


def joined(segments: list[str], pieces: Sequence[Piece]) -> Piece | None:
    """The pieces as one: as written if they are neighbours, else with hyphens between."""
    if len(pieces) < 2:
        return pieces[0] if pieces else None
    text = pieces[0].text
    for before, piece in pairwise(pieces):
        gap = segments[piece.segment][before.end : piece.start]
        adjoins = before.segment == piece.segment and not gap.strip("-_.,+ ")
        text += (gap if adjoins else "-") + piece.text
    return Piece(text, pieces[0].segment, pieces[0].start, pieces[-1].end)


def _spell_alike(names: list[Name]) -> None:
    """So that MySQL and mysql, or 2T and 2TB, make no difference to how the names line up."""
    usual = usual_spellings(token.text for name in names for token in name.tokens.values())
    for name in names:
        for place, token in name.tokens.items():
            # A lone letter may be another thing in another place.
            if len(token.text) > 1 and usual[token.text] != token.text:
                name.tokens[place] = token._replace(text=usual[token.text])


def _is_guess(column: Column) -> bool:
    return any(kind_of(value) != column.name for value in column.values if value)


def _position(column: Column) -> tuple[int, int]:
    return min((piece.segment, piece.start) for piece in column.pieces if piece)


def _fills_gaps(keyed: Column, words: Column) -> bool:
    """Beside bp8 and bp16, a name that has `default` in their place gives the same label."""
    return keyed.naming in (Naming.ASSIGNED, Naming.ADJOINING) and all(
        word is None if own else (word or "").lower() in UNSET_WORDS
        for own, word in zip(keyed.values, words.values, strict=True)
    )


def _is_rival(keyed: Column, words: Column) -> bool:
    """In the place of gcc11 and gcc12, `clang` is a third value. A longer series is a sweep."""
    starts = {(own.segment, own.start - len(keyed.name)) for own in keyed.pieces if own}
    pairs = zip(keyed.values, words.values, strict=True)
    return (
        (keyed.naming, words.naming) == (Naming.ADJOINING, Naming.NEUTRAL)
        and len(set(keyed.values) - {None}) <= _MOST_RIVALS
        and all(bool(own) != bool(word) for own, word in pairs)
        and starts == {(word.segment, word.start) for word in words.pieces if word}
    )


def _with_rival(keyed: Column, words: Column, names: list[Name]) -> Column:
    def whole(name: Name, own: Piece) -> Piece:
        start = own.start - len(keyed.name)
        return Piece(name.segments[own.segment][start : own.end], own.segment, start, own.end)

    each = zip(names, keyed.pieces, words.pieces, strict=True)
    return words._replace(pieces=[whole(name, own) if own else word for name, own, word in each])


def _keys_that_are_values(names: list[Name]) -> set[str]:
    """In innodb10 and rocks10, the words are the values of one label and not two labels."""
    values: dict[str, set[str]] = defaultdict(set)
    paths: dict[str, set[int]] = defaultdict(set)
    for index, name in enumerate(names):
        for token in name.tokens.values():
            if token.kind == "word":
                paths[token.text.lower()].add(index)
            elif token.key and not token.assigned:
                values[token.key].add(token.text)
    rivals: dict[Hashable, list[str]] = defaultdict(list)
    for word in paths:
        if kind := kind_of(word):
            rivals[kind].append(word)
        elif len(values.get(word, ())) > 1:
            rivals[frozenset(values[word])].append(word)
    return {
        key
        for group in rivals.values()
        for key in group
        if key in values and any(paths[key].isdisjoint(paths[other]) for other in group)
    }


def _keyed_columns(names: list[Name], loose: set[str]) -> list[Column]:
    """Values that carry their own name, wherever in the path they stand."""
    places: dict[tuple[str, int], dict[int, Place]] = defaultdict(dict)
    keys = {token.key for name in names for token in name.tokens.values()}
    for index, name in enumerate(names):
        seen: Counter[str] = Counter()
        for place, token in name.tokens.items():
            if token.assigned or (token.key and token.key not in loose):
                key = f"{token.key}s" if token.key[1:] and f"{token.key}s" in keys else token.key
                seen[key] += 1
                places[key, seen[key]][index] = place
    columns: list[Column] = []
    for (key, _), found in places.items():
        found = {index: place for index, place in found.items() if place in names[index].tokens}
        tokens = {index: names[index].tokens[place] for index, place in found.items()}
        assigned = any(token.assigned for token in tokens.values())
        first = next((column for column in columns if column.name == key), None)
        # A folder's name often comes again in the names of some of its files.
        is_echo = first and all(
            _says(first.pieces[index], token.text) for index, token in tokens.items()
        )
        if not assigned and not is_echo and len({token.text for token in tokens.values()}) < 2:
            continue
        pieces: list[Piece | None] = [None] * len(names)
        for index, place in found.items():
            pieces[index] = names[index].take(place)
            for at in tokens[index].key_at:
                names[index].tokens.pop((place[0], at), None)
        if is_echo:
            continue
        _drop_bare_key(key, [name for index, name in enumerate(names) if index not in found])
        if assigned:
            columns.append(Column(key, Naming.ASSIGNED, pieces))
        elif key in ("v", "ver", "version"):
            columns.append(Column("version", Naming.BUILD, pieces))
        else:
            naming = Naming.NEUTRAL if key in FILLER_WORDS else Naming.ADJOINING
            columns.append(Column(key, naming, pieces))
    return columns


def _drop_bare_key(key: str, names: list[Name]) -> None:
    """Beside sz10 and sz20, a script with an empty variable wrote `sz`. Its value is missing."""
    for name in names:
        for place in list(name.tokens):
            if name.word(place, 0) == key and (place[0], place[1] + 1) not in name.tokens:
                name.drop(place, 0)


def _says(piece: Piece | None, text: str) -> bool:
    return piece is not None and meaning(piece.text) == meaning(text)


def _is_scattered(
    sort: str, places: Places, names: list[Name], keyed: list[Column], positional: list[Column]
) -> bool:
    """Whether values of one sort lie in several columns, or among other things in one."""
    firsts = {index: names[index].piece(own[0]) for index, own in places.items()}
    holders = [
        column
        for column in positional
        if any(_holds(column.pieces[index], first) for index, first in firsts.items())
    ]
    if len(holders) != 1 or _column_of(sort, places, names, keyed):
        return bool(holders)
    values = {index: value for index, value in enumerate(holders[0].values) if value}
    has_more = any(values.get(index) != first.text for index, first in firsts.items())
    own = [firsts[index].text if index in firsts else None for index in range(len(names))]
    if determines(own, holders[0].values):
        return False
    # The names of tests are too many to know, and have several words.
    return sort in KINDS and sort != "test" and has_more and not values.keys() <= firsts.keys()


def _holds(whole: Piece | None, part: Piece) -> bool:
    return bool(whole and whole.segment == part.segment and whole.start <= part.start < whole.end)


def _column_of(sort: str, places: Places, names: list[Name], keyed: list[Column]) -> Column | None:
    """The column that has these values in other names: rows300k says what a lone 300k is."""
    texts = {index: names[index].tokens[own[0]].text for index, own in places.items()}
    meanings = set(map(meaning, texts.values()))
    for column in keyed:
        is_like = column.name == sort or any(meaning(v) in meanings for v in column.values if v)
        if is_like and all(
            column.pieces[index] is None or _says(column.pieces[index], text)
            for index, text in texts.items()
        ):
            return column
    return None


def _gather(sort: str, places: Places, names: list[Name], columns: list[Column]) -> None:
    """Takes each name's first value of a sort, and its echoes, into one column."""
    column = _column_of(sort, places, names, columns)
    if column is None:
        naming = {"instance": Naming.INSTANCE, "size": Naming.NEUTRAL}.get(sort, Naming.RECOGNISED)
        is_build = sort in ("version", "commit")
        column = Column(sort, Naming.BUILD if is_build else naming, [None] * len(names))
        columns.append(column)
    for index, own in places.items():
        for place in own:
            name, piece = names[index], column.pieces[index]
            if piece is None:
                column.pieces[index] = name.take(place)
            elif _says(piece, name.tokens[place].text):
                name.take(place)


def _positional_columns(names: list[Name], loose: set[str]) -> list[Column]:
    """What the names have left, lined up folder by folder."""
    paths = [_phrases(name, loose) for name in names]
    columns = []
    for phrases in _folder_levels([path[:-1] for path in paths]):
        level = _columns_of_level(names, phrases, "folder")
        columns += [_named_after_parent(column, names) for column in level]
    return columns + _columns_of_level(names, [path[-1] for path in paths], "variant")


def _named_after_parent(column: Column, names: list[Name]) -> Column:
    """nodes/1 and nodes/2 say what nodes_1 and nodes_2 do."""
    parents = {
        name.segments[piece.segment - 1].lower()
        if piece and piece.segment and name.segments[piece.segment] == piece.text
        else ""
        for name, piece in zip(names, column.pieces, strict=True)
    }
    if column.name == "number" and len(parents) == 1 and _may_name(min(parents)):
        return Column(min(parents), Naming.ADJOINING, column.pieces)
    return column


def _phrases(name: Name, loose: set[str]) -> list[Phrase]:
    """What is left of each segment. A number that is always beside its word is part of it."""
    phrases: list[Phrase] = [[] for _ in name.segments]
    for place, token in name.tokens.items():
        phrase, piece = phrases[place[0]], name.piece(place)
        if phrase and phrase[-1].end == piece.start and token.key not in loose:
            before = phrase.pop()
            piece = Piece(before.text + piece.text, place[0], before.start, piece.end)
        phrase.append(piece)
    return phrases


def _shape(phrase: Phrase) -> tuple[str, ...]:
    return tuple("" if piece.digits else piece.text for piece in phrase)


def _folder_levels(paths: list[list[Phrase]]) -> list[list[Phrase]]:
    """Folders are lined up from the top, but for the lowest ones that all paths share."""
    if len({len(path) for path in paths}) > 1:
        paths = [[phrase for phrase in path if phrase] for path in paths]
    shared: list[list[Phrase]] = []
    while all(paths) and len({_shape(path[-1]) for path in paths}) == 1:
        shared.insert(0, [path[-1] for path in paths])
        paths = [path[:-1] for path in paths]
    depths = range(max(map(len, paths)))
    return [[path[at] if at < len(path) else [] for path in paths] for at in depths] + shared


def _columns_of_level(names: list[Name], phrases: list[Phrase], neutral: str) -> list[Column]:
    parts = [
        [joined(name.segments, phrase) for name, phrase in zip(names, part, strict=True)]
        for part in _split(phrases)
    ]
    texts = [{piece.text if piece else "" for piece in part} for part in parts]
    return [
        Column(*_name(texts[at] - {""}, texts[:at][::-1], texts[at + 1 :], neutral), pieces)
        for at, pieces in enumerate(parts)
        if len(texts[at]) > 1
    ]


def _split(phrases: list[Phrase]) -> Iterator[list[Phrase]]:
    """Cuts at what all phrases have in common, then between words that vary on their own."""
    shapes = [_shape(phrase) for phrase in phrases]
    distinct = set(shapes)
    if distinct == {()}:
        return
    for anchor in sorted(dict.fromkeys(min(distinct)), key=lambda word: not word):
        if len({shape.count(anchor) for shape in distinct}) == 1:
            cuts = [
                (phrase, shape.index(anchor)) for phrase, shape in zip(phrases, shapes, strict=True)
            ]
            yield from _split([phrase[:at] for phrase, at in cuts])
            yield [[phrase[at]] for phrase, at in cuts]
            yield from _split([phrase[at + 1 :] for phrase, at in cuts])
            return
    texts = list({tuple(piece.text for piece in phrase) for phrase in phrases})
    if options := _options(texts):
        for words in options:
            yield [[piece for piece in phrase if piece.text in words] for phrase in phrases]
        return
    for length in range(1, max(map(len, texts))):
        for at in (length, -length):
            if _are_independent([text[:at] for text in texts], [text[at:] for text in texts]):
                yield from _split([phrase[:at] for phrase in phrases])
                yield from _split([phrase[at:] for phrase in phrases])
                return
    yield phrases


def _options(texts: list[tuple[str, ...]]) -> list[list[str]]:
    """The words that come and go together, if one name has them all and one has none."""
    fullest = max(texts, key=len)
    in_order = all(text == tuple(word for word in fullest if word in text) for text in texts)
    if () not in texts or not in_order or not all(word[0].isalpha() for word in fullest):
        return []
    together = groupby(fullest, key=lambda word: [word in text for text in texts])
    return [list(words) for _, words in together]


def _are_independent(left: list[tuple[str, ...]], right: list[tuple[str, ...]]) -> bool:
    """base, tuned and tuned_direct are three variants; with base_direct they are two labels."""
    if all(left) and all(right):
        return not determines(left, right) and not determines(right, left)
    whole, optional = (left, right) if all(left) else (right, left)
    # In points-pk, points-si and scan, the ending is part of the name, as it is never optional.
    if determines(whole, [bool(part) for part in optional]):
        return False
    return len(left) >= len(set(left)) + len(set(right))


def _name(
    values: set[str], before: list[set[str]], after: list[set[str]], neutral: str
) -> tuple[str, Naming]:
    """A name from the values, or from the words around them (`before`: nearest first)."""
    if len(values) > 1 and {value.lower() for value in values} <= BUILT_IN_TESTS:
        return "test", Naming.RECOGNISED
    if all(map(_ADDRESS.fullmatch, values)):
        return "address", Naming.RECOGNISED
    kinds = Counter("test" if STATEMENT.match(value) else kind_of(value) for value in values)
    for kind in KINDS:
        count = kinds[kind]
        if kind == "instance" and count == len(values):
            return kind, Naming.INSTANCE
        if kind != "instance" and 2 * count >= len(values):
            return kind, Naming.BUILD if kind == "commit" else Naming.RECOGNISED
    leading, trailing = _fixed_words(before)[::-1], _fixed_words(after)
    numeric = all(value[0].isdigit() for value in values)
    if trailing and (
        SWITCH_WORDS & {value.lower() for value in values} or (numeric and not leading)
    ):
        return trailing[0], Naming.ADJOINING
    if trailing and not leading and trailing[0] in ("dataset", "workload", "mix"):
        return trailing[0], Naming.ADJOINING
    if leading and leading != ["version"]:
        return "_".join(leading), Naming.ADJOINING
    after_server = numeric and before and all(kind_of(word) == "server" for word in before[0])
    # No server has a version 1: mysql_1 and mysql_2 only count.
    if leading or (after_server and "1" not in values) or all(map(_VERSION.match, values)):
        return "version", Naming.BUILD
    nearest = min(before[0]).lower() if before and len(before[0]) == 1 else ""
    if numeric and nearest.isalpha() and kind_of(nearest) == "test":
        return nearest, Naming.NEUTRAL  # rw.20, tpcc_100
    if numeric:
        return "number" if all(value[-1].isdigit() for value in values) else "size", Naming.NEUTRAL
    return neutral, Naming.NEUTRAL


def _fixed_words(parts: list[set[str]]) -> list[str]:
    """The words that all paths have here, up to the first that cannot be part of a name."""
    words = (min(part).lower() if len(part) == 1 else "" for part in parts[:_LONGEST_NAME_IN_WORDS])
    return list(takewhile(_may_name, words))


def _may_name(word: str) -> bool:
    return word.replace("_", "").isalpha() and word not in FILLER_WORDS and not kind_of(word)
