"""Finds the values that say by themselves what they are: an engine, a disk, a version, a size."""

from collections import defaultdict

from benchbook.runs.naming.counters import Name, Place
from benchbook.runs.naming.units import meaning
from benchbook.runs.naming.words import FILLER_WORDS, KINDS, kind_of

Places = dict[int, list[Place]]
"""By the position of a name, where in it the values stand."""


def places_by_sort(names: list[Name], loose: set[str]) -> dict[str, Places]:
    """The sorts of which a name gives one value as a rule: in data_ssd/log_hdd, two facts do."""
    shared = set.intersection(
        *({(place, token.text) for place, token in name.tokens.items()} for name in names)
    )
    found: dict[str, Places] = {sort: defaultdict(list) for sort in (*KINDS, "version", "size")}
    for index, name in enumerate(names):
        for place, token in name.tokens.items():
            if (place, token.text) not in shared and (sort := _sort_of(name, place, loose)):
                found[sort][index].append(place)

    def is_one_fact(places: Places) -> bool:
        twofold = sum(
            len({meaning(names[index].tokens[place].text) for place in own}) > 1
            for index, own in places.items()
        )
        return 4 * twofold < len(places)

    return {sort: places for sort, places in found.items() if is_one_fact(places)}


def _sort_of(name: Name, place: Place, loose: set[str]) -> str | None:
    token = name.tokens[place]
    if token.kind == "word":
        return kind_of(token.text)
    before = name.word(place, -1)
    if token.key and token.key not in loose and not kind_of(token.key):
        return None
    if token.text != token.digits:
        return "size"
    dots = token.text.count(".")
    is_of_product = kind_of(before) in ("server", "engine") or before in FILLER_WORDS | {""}
    return "version" if dots > 1 or (dots and is_of_product) else None
