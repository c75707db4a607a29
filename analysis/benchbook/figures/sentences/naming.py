"""Configurations, and sets of them, in a sentence's words: `MyRocks, 5 GB memory, 8 threads`."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from benchbook.figures.phrases import joined
from benchbook.figures.subset import ABSENT, StudySubset

_SIZES = ("KB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "TiB")
_UNITS = {unit.lower(): unit for unit in (*_SIZES, "IOPS", "ms", "s", "vCPUs", "CPUs", "nodes")}
_VERSION = re.compile(r"v?[0-9]+(?:\.[0-9]+)+\S*")
_UNNAMED = "the unnamed"
_MOST_STRETCHES = 3
_MOST_NAMED = 2


def amount(subset: StudySubset, label: str, *texts: str) -> str:
    """One value of a label, or a stretch from one to another: `5 to 50 GB`."""
    unit = _unit(subset, label)
    ends = [f"{int(text):,}" if unit and text.isdecimal() else text for text in texts]
    stretch = " to ".join(dict.fromkeys(ends))
    return f"{stretch} {unit.removesuffix('s' * (stretch == '1' and label == 'threads'))}".strip()


def place(subset: StudySubset, label: str, *texts: str) -> str:
    """The same, and the label's name too if nothing else says what the number is."""
    is_bare = subset.is_numeric(label) and not _unit(subset, label)
    return f"{label}=" * is_bare + amount(subset, label, *texts)


def _unit(subset: StudySubset, label: str) -> str:
    if not subset.is_numeric(label):
        return ""
    own = {"threads": "threads", "rate": subset.words.tps}
    return own.get(label) or _UNITS.get(label.rpartition("_")[2].lower(), "")


def subject(subset: StudySubset, label: str) -> str:
    """The label's name without its unit: `buffer pool` for buffer_pool_mb."""
    unit, stem = _unit(subset, label), label.rpartition("_")[0].replace("_", " ")
    if unit == "IOPS" and _is_only_one_in(subset, unit):
        return unit
    return stem if unit and stem and unit != "IOPS" else label


def _is_only_one_in(subset: StudySubset, unit: str) -> bool:
    return sum(_unit(subset, each) == unit for each in subset.ranks) == 1


def value(subset: StudySubset, label: str, text: str) -> str:
    if text == ABSENT:
        return "no rate limit" if label == "rate" else f"{_UNNAMED} {subject(subset, label)}"
    if _unit(subset, label):
        return _with_label(subset, label, amount(subset, label, text))
    is_in_words = " " in text and text.replace(" ", "").isalpha()
    is_full_version = _VERSION.fullmatch(text) and text.count(".") > 1
    return text if is_in_words or is_full_version else subset.value_name(label, text)


def _with_label(subset: StudySubset, label: str, amounts: str) -> str:
    unit, what = _unit(subset, label), subject(subset, label)
    if not unit:
        return f"{label}={amounts}"
    if label == "rate":
        return f"{amounts} asked for"
    return amounts if what.lower() == unit.lower() else f"{amounts} {what}"


def at_start(text: str) -> str:
    """Of a sentence. A label's value keeps its spelling even there."""
    return text[:1].upper() + text[1:] if text.startswith(_UNNAMED) else text


def caption(subset: StudySubset, config_id: int, labels: Iterable[str]) -> str:
    """A missing label is named only where it is needed to tell this configuration from another."""

    def place(name: str) -> tuple[bool, ...]:
        is_number = subset.is_numeric(name) and "version" not in name
        is_first = name == subset.colour and "version" not in name
        return name == "threads", is_number, name in subset.conditions, not is_first

    asked, ranks = sorted(labels, key=place), subset.ranks
    told = [name for name in asked if ranks[name][config_id] >= 0]
    if absent := [name for name in asked if name not in told]:
        alike = [i for i in subset.ids if all(ranks[n][i] == ranks[n][config_id] for n in told)]
        for name in absent:
            lacking = [each for each in alike if ranks[name][each] < 0]
            told += [name] * (len(lacking) < len(alike))
            alike = lacking
    parts: list[str] = []
    unnamed = [subject(subset, name) for name in absent if name in told and name != "rate"]
    if len(unnamed) > 1:
        parts.append(f"no {', '.join(unnamed[:-1])} or {unnamed[-1]} named")
        told = [name for name in told if name not in absent or name == "rate"]
    for name in (name for name in asked if name in (told or asked[: not parts])):
        text = subset.spelt[name][config_id]
        if parts and "version" in name and _VERSION.fullmatch(text) and parts[-1].isalpha():
            parts[-1] += f" {text}"
        else:
            parts.append(value(subset, name, text))
    return ", ".join(parts)


def sweep(subset: StudySubset, config_id: int) -> str:
    """The sweep of thread counts that the configuration is part of."""
    return caption(subset, config_id, [name for name in subset.telling if name != "threads"])


def choice(subset: StudySubset, config_id: int, but: Collection[str] = ()) -> str:
    """For where the conditions are already named."""
    unsaid = (*subset.conditions, *but)
    return caption(subset, config_id, [name for name in subset.telling if name not in unsaid])


def conditions(subset: StudySubset, config_id: int) -> str:
    """To follow a noun or a verb: ` with oltp_read_only`."""
    named = caption(subset, config_id, subset.conditions)
    return f" with {named}" if named else ""


def aside(subset: StudySubset, config_id: int, labels: Iterable[str] | None = None) -> str:
    named = caption(subset, config_id, subset.telling if labels is None else labels)
    return f" ({named})" if named else ""


def where(
    subset: StudySubset, ids: Collection[int], among: Collection[int], labels: Sequence[str]
) -> str:
    """What sets some configurations apart from the rest, if that takes few words; else nothing."""
    for label in labels:
        if told := _by_label(subset, ids, among, label):
            return told
    for outer in sorted(labels, key=lambda name: subset.count(name, among)):
        for inner in labels:
            if inner != outer and (told := _by_two_labels(subset, ids, among, outer, inner)):
                return told
    few = list(ids) if len(ids) <= _MOST_NAMED else []
    return ", and with ".join(caption(subset, each, labels) for each in few)


def separates(subset: StudySubset, label: str, ids: Iterable[int], others: Iterable[int]) -> bool:
    ranks = subset.ranks[label]
    return {ranks[each] for each in ids}.isdisjoint(ranks[each] for each in others)


def _by_label(subset: StudySubset, ids: Collection[int], among: Collection[int], label: str) -> str:
    chosen = set(ids)
    if not separates(subset, label, chosen, set(among) - chosen):
        return ""
    firsts = [group[0] for group in subset.groups([label], among)]
    spelt = subset.spelt[label]
    texts = [spelt[each] for each in firsts if each in chosen]
    if len(texts) == 1 or ABSENT in texts or not subset.is_numeric(label):
        few = len(texts) <= _MOST_STRETCHES
        return joined(value(subset, label, text) for text in texts) if few else ""
    runs = [list(run) for is_in, run in groupby(firsts, chosen.__contains__) if is_in]
    if len(runs) > _MOST_STRETCHES:
        return ""
    *earlier, last = (amount(subset, label, spelt[run[0]], spelt[run[-1]]) for run in runs)
    return _with_label(subset, label, joined([*(re.sub(r" \D+$", "", e) for e in earlier), last]))


def _by_two_labels(
    subset: StudySubset, ids: Collection[int], among: Collection[int], outer: str, inner: str
) -> str:
    parts = []
    for group in subset.groups([outer], among):
        if own := [each for each in group if each in ids]:
            name = value(subset, outer, subset.spelt[outer][own[0]])
            if len(own) == len(group):
                parts.append(name)
            elif told := _by_label(subset, own, group, inner):
                parts.append(f"{told} ({name})")
            else:
                return ""
    return joined(parts) if len(parts) <= _MOST_NAMED else ""
