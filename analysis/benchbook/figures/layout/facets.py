"""Shares configurations out among views, panels and series, so that any study stays readable."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from benchbook.figures.subset import LOAD, StudySubset

T = TypeVar("T")

MOST_CHOICES = 40
STRAY_SHARE = 0.1
MOST_SERIES = 8
MOST_REMARKS = 3


class Series(NamedTuple):
    ids: list[int]
    """In the order of the axis."""
    remark: str = ""
    """What sets it apart from the rest of its panel, beside its colour."""


class Facet(NamedTuple):
    axis: str
    series: list[Series]

    @property
    def ids(self) -> list[int]:
        return [config_id for each in self.series for config_id in each.ids]

    def placed_ids(self, subset: StudySubset) -> list[int]:
        """Those that have a value on the axis."""
        return [each for each in self.ids if subset.ranks[self.axis][each] >= 0]


def views(
    subset: StudySubset, ids: Sequence[int], parts_of: Callable[[Sequence[int]], list[T]], most: int
) -> list[tuple[dict[str, str], list[T]]]:
    """Cuts by as few labels as leave `most` panels or rows to a view, and into pages after that."""

    def largest(names: list[str]) -> int:
        return max(len(parts_of(group)) for group in subset.groups(names, ids))

    chosen: list[str] = []
    size = len(parts_of(ids))
    candidates = [
        name for name in subset.distinguishing(ids) if subset.count(name, ids) <= MOST_CHOICES
    ]
    while size > most:
        sizes = {name: largest([*chosen, name]) for name in candidates if name not in chosen}
        # Views of one or two configurations would compare nothing.
        useful = [
            name
            for name in sizes
            if sizes[name] < size and 3 * subset.count([*chosen, name], ids) <= len(ids)
        ]
        if not useful:
            break
        best = min(
            useful,
            key=lambda name: (
                name == subset.colour,
                max(sizes[name], most),
                subset.count(name, ids),
            ),
        )
        chosen.append(best)
        size = sizes[best]
    result = []
    for group in subset.groups(chosen, ids):
        selector = {name: subset.spelt[name][group[0]] for name in chosen}
        parts = parts_of(group)
        for start in range(0, len(parts), most):
            page = {"view": str(start // most + 1)} if size > most else {}
            result.append((selector | page, parts[start : start + most]))
    return result


def facets_of(subset: StudySubset, ids: Sequence[int], axis: str) -> list[Facet]:
    """Panels in which a line joins only configurations that differ along the axis alone.

    Where the axis does not vary but one other quantity does, that is the panel's axis. What
    lacks the axis's label stands beside the lines most like it, if there is room.
    """
    facets = _split(subset, ids, axis)
    placed = [each for each in facets if each.placed_ids(subset)]
    for facet in [each for each in facets if each not in placed]:
        hosts = [each for each in placed if each.axis == facet.axis]
        odd = [_differing(subset, facet, each) for each in hosts]
        for names, host in sorted(zip(odd, hosts, strict=True), key=lambda each: len(each[0]))[:1]:
            guests = [Series(each.ids, subset.caption(each.ids[0], names)) for each in facet.series]
            if _has_room([*host.series, *guests]):
                host.series.extend(guests)
                facets.remove(facet)
    return facets


def _differing(subset: StudySubset, guest: Facet, host: Facet) -> list[str]:
    both = [*guest.ids, *host.placed_ids(subset)]
    return [name for name in subset.varying(both) if name not in (host.axis, subset.colour)]


def _has_room(series: list[Series]) -> bool:
    remarks = {each.remark for each in series if each.remark}
    return len(series) <= MOST_SERIES and len(remarks) <= MOST_REMARKS


def _split(
    subset: StudySubset, ids: Sequence[int], axis: str, *, may_share: bool = True
) -> list[Facet]:
    free = _free_labels(subset, ids, axis)
    if subset.count(axis, ids) == 1:
        others = [name for name in free if not _is_nearly_constant(subset, ids, name)]
        if len(others) == 1 and subset.is_ordered(others[0]) and subset.count(others[0], ids) > 2:
            return _split(subset, ids, others[0])
    splitting = [name for name in free if not _is_nearly_constant(subset, ids, name)]
    commonest = max(subset.groups(free, ids), key=len)[0]
    usual = {name: subset.ranks[name][commonest] for name in free}
    if not splitting:
        return [Facet(axis, _series(subset, ids, axis, usual))]
    # Labels that only some have mark variants of the rest, which share their panel.
    partial = [name for name in splitting if any(subset.ranks[name][each] < 0 for each in ids)]
    if may_share and partial == splitting:
        series = _series(subset, ids, axis, usual | dict.fromkeys(partial, -1))
        if _has_room(series) and all(len(each.ids) > 1 for each in series):
            return [Facet(axis, series)]
        may_share = False
    name = min(splitting, key=lambda each: (each in partial, subset.count(each, ids)))
    groups = subset.groups([name], ids)
    return [each for group in groups for each in _split(subset, group, axis, may_share=may_share)]


def _series(
    subset: StudySubset, ids: Sequence[int], axis: str, usual: dict[str, int]
) -> list[Series]:
    """Each is remarked on where it departs from the usual rank of a label."""
    places = subset.ranks[axis]
    series = []
    for group in subset.groups([*filter(None, [subset.colour]), *usual], ids):
        odd = [name for name, rank in usual.items() if subset.ranks[name][group[0]] != rank]
        remark = ", ".join(subset.value_name(name, subset.spelt[name][group[0]]) for name in odd)
        line = sorted((each for each in group if places[each] >= 0), key=places.__getitem__)
        unplaced = [each for each in group if places[each] < 0]
        series += [Series(part, remark) for part in (line, unplaced) if part]
    return series


def _free_labels(subset: StudySubset, ids: Sequence[int], axis: str) -> list[str]:
    """Those that vary, and follow neither the colour nor the axis."""

    def follows(name: str) -> bool:
        if name in LOAD:
            return False
        if subset.colour and subset.count([name, subset.colour], ids) == subset.count(
            subset.colour, ids
        ):
            return True
        counts = {subset.count(names, ids) for names in (name, axis, [name, axis])}
        return axis not in LOAD and len(counts) == 1 and min(counts) > 2

    return [n for n in subset.varying(ids) if n not in (axis, subset.colour) and not follows(n)]


def _is_nearly_constant(subset: StudySubset, ids: Sequence[int], name: str) -> bool:
    """A stray or two are better shown beside the rest than in a panel of their own."""
    strays = len(ids) - max(map(len, subset.groups([name], ids)))
    return strays <= min(2, STRAY_SHARE * len(ids))
