"""Decides which series come out of the tracks, and what they are called."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from benchbook.samples.quantities import overlaps, recipes
from benchbook.samples.quantities.panels import title_of
from benchbook.samples.quantities.recipes import Recipe
from benchbook.samples.quantities.tracks import Place, Track
from benchbook.samples.quantities.vocabulary import UNITS, Meaning

_ITSELF = Recipe("", {"": 1})


@dataclass
class Output:
    quantity: str | None
    name: str
    unit: str | None
    host: str | None
    subject: str | None
    recipe: Recipe
    parts: dict[str, list[Track]]

    @property
    def track(self) -> Track:
        """One that stands for all."""
        return self.parts[min(self.parts)][0]


def plan(tracks: list[Track]) -> list[Output]:
    outputs = list(_canonical(tracks))
    used = {track for output in outputs for part in output.parts.values() for track in part}
    pieces: dict[Hashable, list[Track]] = defaultdict(list)
    for track in tracks:
        if track in used:
            continue
        if track.meaning and not track.meaning.is_own:
            _give_up(track, track.meaning)
        if track.meaning or not track.stored.is_raw:
            pieces[track.number if track.is_apart else overlaps.identity(track)].append(track)
    outputs += map(_as_it_is, pieces.values())
    _tell_apart(outputs)
    return sorted(outputs, key=lambda output: (output.track.place.folder, output.name))


def _canonical(tracks: list[Track]) -> Iterator[Output]:
    groups: dict[tuple[Place, str | None, str | None], dict[str, list[Track]]] = {}
    parts_of_host = defaultdict(set)
    per_cpu = set()
    for track in tracks:
        meaning = track.meaning
        if meaning is None or meaning.is_own:
            continue
        # A delay that is always zero need not have been exported at the lag's own times.
        if meaning.part == "sql_delay" and not track.extent.size:
            continue
        key = (track.place, meaning.host, meaning.subject)
        groups.setdefault(key, {}).setdefault(meaning.part, []).append(track)
        parts_of_host[key[:2]].add(meaning.part)
        if meaning.member and meaning.part.startswith("cpu_time:"):
            per_cpu.add(key)
    for key, parts in groups.items():
        _, host, subject = key
        for recipe in recipes.choose(parts, key in per_cpu, parts_of_host[key[:2]]):
            name = _joined(recipe.quantity, host, subject)
            needed = {part: parts[part] for part in sorted(recipe.parts)}
            yield Output(
                recipe.quantity, name, UNITS[recipe.quantity], host, subject, recipe, needed
            )


def _give_up(track: Track, meaning: Meaning) -> None:
    """A part that no quantity needs, or whose companions are missing."""
    if meaning.part.startswith("cpu_time:") and not meaning.member:
        track.distrust(
            "it counts CPUs in use, which gives a percentage only beside all eight modes, idle "
            "included"
        )
    track.meaning, track.is_understood = None, True


def _as_it_is(pieces: list[Track]) -> Output:
    stored, meaning = pieces[0].stored, pieces[0].meaning
    parts = {"": pieces}
    if meaning:
        name = _joined(meaning.part, meaning.host, meaning.subject)
        return Output(
            meaning.part, name, meaning.own_unit, meaning.host, meaning.subject, _ITSELF, parts
        )
    title = None if stored.metric else title_of(stored.path).text
    name = _joined(title, stored.description)
    unit = f"{stored.unit or 1}/s" if pieces[0].is_rate else stored.unit
    return Output(None, name, unit, stored.host, stored.device or stored.service, _ITSELF, parts)


def _joined(*words: str | None) -> str:
    return " ".join(word for word in words if word)


def _tell_apart(outputs: list[Output]) -> None:
    """Adds to equal names the first things that differ between their series."""
    details: tuple[Callable[[Track], str], ...] = (
        lambda track: track.place.folder,
        lambda track: track.stored.description,
        lambda track: track.stored.path.rpartition("/")[2],
    )
    for detail in details:
        alike = defaultdict(list)
        for output in outputs:
            alike[output.name].append((output, detail(output.track)))
        for group in alike.values():
            if len({text for _, text in group}) > 1:
                for output, text in group:
                    output.name += f" ({text})" if text else ""
    taken: Counter[str] = Counter()
    for output in outputs:
        taken[name := output.name] += 1
        number = taken[name]
        while number > 1 and taken[f"{name} #{number}"]:
            number += 1
        if number > 1:
            output.name = f"{name} #{number}"
            taken[output.name] += 1
