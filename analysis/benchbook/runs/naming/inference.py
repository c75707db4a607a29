"""Labels for a study without rules: the parts of its paths that tell runs apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from benchbook.runs.labels import inferred_name
from benchbook.runs.naming.columns import Column, Naming, columns_of, determines, joined
from benchbook.runs.naming.counters import Name, Piece, counted_names, counts_up, unplaced
from benchbook.runs.naming.gaps import MOST_STRAYS, completed
from benchbook.runs.naming.tokens import extensions
from benchbook.runs.naming.units import PRICED
from benchbook.runs.naming.words import FILLER_WORDS, THREAD_WORDS, kind_of

_LOAD = re.compile(r"(?:single|multi|all)(?:[-_]?(?:thread(?:s|ed)?|cores?))?", re.IGNORECASE)
# What may stand before a number that counts repeats: no word that says what else it is.
_NO_WORD = re.compile(
    rf"(?:^|/|[0-9][-_]?(?:t|{'|'.join(THREAD_WORDS)})?(?=[-_. ])"
    rf"|(?<![a-z])(?:txt|{'|'.join(FILLER_WORDS - {'step', 'case', 'data'})}))[-_. #(]*$",
    re.IGNORECASE,
)
_RUN_WORD = re.compile(r"(?<![a-z])runs?[-_ #/]*$", re.IGNORECASE)
_JOB_WORD = re.compile(r"(?<![a-z])(?:job|slurm|pid)[-_ #/=]*$", re.IGNORECASE)
_UNIT = re.compile(r"[^\W_]")
# In a label of study.yml, braces would be fields.
_ESCAPES = str.maketrans({"%": "%25", "{": "%7B", "}": "%7D"})


class Log(NamedTuple):
    """What one run's log says that a name may say again."""

    path: str
    threads: int | None
    rate: float | None = None


class Reading(NamedTuple):
    """What the parts of one path mean."""

    labels: dict[str, Piece | None]
    incidental: list[Piece]
    """Thread counts, time stamps and whatever else varies without being a label."""
    stamp: str | None = None
    """The time stamps in it, where its `repeat` rests on them."""
    counter: str | None = None
    """The label that may only count repeats."""

    @property
    def texts(self) -> dict[str, str]:
        return {name: piece.text for name, piece in self.labels.items() if piece}


def read_paths(logs: Iterable[Log]) -> dict[str, Reading]:
    """The labels of each distinct path, with where in it they stand."""
    counts: dict[str, set[int | None]] = defaultdict(set)
    rates: dict[str, set[float | None]] = defaultdict(set)
    for log in sorted(logs, key=lambda log: log.path):
        counts[log.path].add(log.threads)
        rates[log.path].add(log.rate)
    if not counts:
        return {}
    names = counted_names(counts, rates)
    if strays := _strays(names):
        names = counted_names({path: counts[path] for path in counts if path not in strays}, rates)
    columns = columns_of(names)
    kept = _without_followers(_without_serials(columns, names))
    dropped = [column for column in columns if column not in kept]
    kept = [completed(column) for column in columns if column in kept]
    labels = _uniquely_named(kept)
    is_stamped = _add_repeat(labels, names)
    _separate_remaining(labels, names)
    counters = [
        label
        for label, column in zip(labels, kept, strict=False)
        if column.naming == Naming.NEUTRAL or label in ("job", "slurm", "pid")
        if _may_count(column.pieces, names)
    ]
    counter = counters[-1] if counters and "repeat" not in labels else None
    readings = {path: Reading({"file": _whole(path)}, []) for path in strays}
    for index, name in enumerate(names):
        followers = [piece for column in dropped if (piece := column.pieces[index])]
        stamp = joined(name.segments, _distinct(name.stamps)) if is_stamped else None
        readings[name.path] = Reading(
            {label: pieces[index] for label, pieces in labels.items()},
            name.thread_counts + name.rates + name.stamps + followers,
            stamp.text if stamp else None,
            counter,
        )
    return {path: readings[path] for path in counts}


def _strays(names: list[Name]) -> set[str]:
    """The few paths that have nothing of the form of the rest, and would only blur it."""
    words = [{t.text.lower() for t in name.tokens.values() if t.kind == "word"} for name in names]
    counts = Counter(word for own in words for word in own)
    form = {word for word, count in counts.items() if len(names) / 2 < count < len(names)}
    kinds = set(map(kind_of, form)) - {None}
    files = Counter(name.segments[-1] for name in names)
    strays = {
        name.path
        for name, own in zip(names, words, strict=True)
        if form.isdisjoint(own) and kinds.isdisjoint(map(kind_of, own))
        if not name.thread_counts and files[name.segments[-1]] == 1
    }
    return strays if form and len(strays) <= MOST_STRAYS * len(names) else set()


def _rows(columns: Sequence[Sequence[Piece | None]], length: int) -> list[tuple[str | None, ...]]:
    texts = [[piece.text if piece else None for piece in column] for column in columns]
    return list(zip(*texts, strict=True)) if texts else [()] * length


def _without_serials(columns: list[Column], names: list[Name]) -> list[Column]:
    """01.log, 02.log and 03.log only mark the steps of a sweep, if their threads all differ."""
    threads = [frozenset(name.threads) for name in names]
    for column in columns:
        if column.naming != Naming.NEUTRAL or not _may_mark_steps(column.values):
            continue
        others = [other for other in columns if other is not column]
        rows = _rows([other.pieces for other in others], len(names))
        runs = list(zip(rows, threads, strict=True))
        if determines(runs, column.values) and determines(
            list(zip(rows, column.values, strict=True)), threads
        ):
            return others
    return columns


def _may_mark_steps(values: list[str | None]) -> bool:
    """Numbers that count up, one long number per log (a process or a time), or words for loads."""
    if all(_LOAD.fullmatch(text or "") for text in values):
        return True
    if not all(re.fullmatch("[0-9]{1,9}", text or "") for text in values) or len(set(values)) < 3:
        return False
    numbers = {int(text) for text in values if text}
    are_chance = min(numbers) > 999 and 2 * sum(n % 50 * (n % 64) > 0 for n in numbers) > len(
        values
    )
    return counts_up(numbers) or (are_chance and len(numbers) == len(values))


def _may_count(pieces: list[Piece | None], names: list[Name]) -> bool:
    """Whether they go 1, 2, 3 with no word to say of what, as in t8_1.log; or follow `run`."""
    texts = {piece.text for piece in pieces if piece}
    sides = [_around(piece, name) for name, piece in zip(names, pieces, strict=True) if piece]

    def follow(words: re.Pattern[str]) -> bool:
        return all(words.search(before) and not _UNIT.match(after) for before, after in sides)

    if follow(_RUN_WORD) and all(re.fullmatch("[01]?[0-9]|[a-eA-E]", text) for text in texts):
        return True
    if not all(re.fullmatch("[0-9]{1,9}", text) for text in texts):
        return False
    first, last = min(map(int, texts)), max(map(int, texts))
    # The first of t8.log and t8_2.log needs no number.
    starts = first <= 2 if None in pieces else first <= 1 and len(texts) > 2
    return follow(_JOB_WORD) or (starts and last - first < len(texts) and follow(_NO_WORD))


def _around(piece: Piece, name: Name) -> tuple[str, str]:
    """The path before it, and the rest of its own segment."""
    own = name.segments[piece.segment]
    return "/".join([*name.segments[: piece.segment], own[: piece.start]]), own[piece.end :]


def _without_followers(columns: list[Column]) -> list[Column]:
    """Leaves out each column that says just what better named ones say, no more and no less."""
    kept: list[Column] = []
    # A bare number says least: 01_baseline is `baseline`.
    for column in sorted(
        columns, key=lambda each: (None in each.pieces, each.name == "number", each.naming)
    ):
        values = column.values
        implied = [other.pieces for other in kept if determines(values, other.values)]
        # Costs need these, whatever they follow.
        priced = column.name in PRICED
        needed = priced and column.name not in (each.name for each in kept)
        if needed or not determines(_rows(implied, len(values)), values):
            kept.append(column)
    return kept


def _uniquely_named(columns: list[Column]) -> dict[str, list[Piece | None]]:
    labels: dict[str, list[Piece | None]] = {}
    for column in columns:
        labels[_free_name(column.name, labels)] = column.pieces
    return labels


def _free_name(wanted: str, taken: dict[str, list[Piece | None]]) -> str:
    stem = inferred_name(wanted)
    candidates = (f"{stem}_{number}" if number > 1 else stem for number in range(1, len(taken) + 2))
    return next(name for name in candidates if name not in taken)


def _clashes(labels: dict[str, list[Piece | None]], names: list[Name]) -> list[bool]:
    """For each path, whether another has a run with the same labels and load."""
    runs: list[list[Hashable]] = [
        [(row, count, *(rate.text for rate in name.rates)) for count in name.threads]
        for row, name in zip(_rows(list(labels.values()), len(names)), names, strict=True)
    ]
    paths = Counter(run for own in runs for run in own)
    return [any(paths[run] > 1 for run in own) for own in runs]


def _add_repeat(labels: dict[str, list[Piece | None]], names: list[Name]) -> bool:
    """From the repeat counters, and from time stamps if nothing else will do: says if so."""
    counters = [joined(name.segments, _distinct(name.repeats)) for name in names]
    stamped = [joined(name.segments, _distinct(name.stamps + name.repeats)) for name in names]
    clashes = [sum(_clashes(labels | {"repeat": each}, names)) for each in (counters, stamped)]
    repeats = stamped if clashes[1] < clashes[0] else counters
    if len(set(_rows([repeats], len(names)))) > 1:
        labels["repeat"] = repeats
    return repeats is stamped


def _distinct(pieces: list[Piece]) -> list[Piece]:
    """A folder's name often comes again in its files' names."""
    return list({piece.text: piece for piece in pieces}.values())


def _separate_remaining(labels: dict[str, list[Piece | None]], names: list[Name]) -> None:
    """Paths that differ only in extension or punctuation may still be different things."""
    if not any(clashes := _clashes(labels, names)):
        return
    endings = [unplaced(extensions(name.segments[-1]).lstrip(".")) for name in names]
    if sum(_clashes(labels | {"": endings}, names)) < sum(clashes):
        labels[_free_name("extension", labels)] = endings
    if any(clashes := _clashes(labels, names)):
        labels[_free_name("file", labels)] = [
            _whole(name.path) if clash else None for name, clash in zip(names, clashes, strict=True)
        ]


def _whole(path: str) -> Piece | None:
    return unplaced(path.translate(_ESCAPES))
