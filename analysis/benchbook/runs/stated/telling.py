"""Makes a label of each stated fact that tells apart runs whose labels are equal."""

import textwrap
from collections.abc import Iterable

from benchbook.runs import labels
from benchbook.runs.naming.units import meaning
from benchbook.runs.record import Record, grouped
from benchbook.runs.stated.gathering import TARGET, Fact, Facts, Origin

LONGEST_VALUE = 48


def add_telling_facts(records: list[Record], facts: Facts) -> None:
    """A fact that only follows the labels so far, given or added, adds nothing."""
    sweeps = grouped(range(len(records)), lambda at: records[at].labelled())
    for fact, stated in facts.items():
        name = labels.inferred_name(fact.name)
        values = _readable(
            {at: text for at, text in stated.items() if not records[at].refuses(name)}
        )
        is_firm = _is_firm(fact, values.values())
        knowing = [sweep for sweep in sweeps if not values.keys().isdisjoint(sweep)]
        told = [sweep for sweep in knowing if _tells(sweep, values, records, is_firm)]
        if not told:
            continue
        column = {at: values[at] for sweep in told for at in sweep if at in values}
        # Elsewhere it finds them their partners, unless one odd heading would label a whole study.
        if is_firm or 2 * len(told) >= len(knowing):
            for sweep in knowing:
                if len(only := {values[at] for at in sweep if at in values}) == 1:
                    column |= dict.fromkeys(sweep, *only)
        _add(name, column, fact.origin, records)
        sweeps = grouped(range(len(records)), lambda at: records[at].labelled())


def _is_firm(fact: Fact, values: Iterable[str]) -> bool:
    """Whether it also parts runs of different load. Others may just go with the load."""
    if fact.origin == Origin.PARAMETERS:
        return not any(text[0].isdigit() for text in values)
    return fact.origin in (Origin.COMMAND, Origin.LOG) and not TARGET.fullmatch(fact.name)


def _tells(sweep: list[int], values: dict[int, str], records: list[Record], is_firm: bool) -> bool:
    known = [at for at in sweep if at in values]
    if is_firm and any(values[at] != labels.spell(records[at].load[0]) for at in known):
        return len({values[at] for at in known}) > 1
    alike = grouped(known, lambda at: records[at].load)
    return any(len({values[at] for at in runs}) > 1 for runs in alike)


def _readable(values: dict[int, str]) -> dict[int, str]:
    """One spelling for each value, and a short one where that keeps them apart."""
    spelt = {meaning(text): text for text in sorted(values.values(), reverse=True)}
    short = {
        key: textwrap.shorten(text, LONGEST_VALUE, placeholder="…") for key, text in spelt.items()
    }
    if len(set(short.values())) == len(spelt):
        spelt = short
    return {at: spelt[meaning(text)] for at, text in values.items()}


def _add(name: str, column: dict[int, str], origin: Origin, records: list[Record]) -> None:
    """Into the label of that name, unless the two contradict each other."""
    given = {at: text for at in column if (text := records[at].labels.get(name))}
    if any(meaning(text) != meaning(column[at]) for at, text in given.items()):
        name, given = f"{name}_stated", {}
    for at in column.keys() - given.keys():
        records[at].labels[name] = column[at]
        records[at].origins[name] = origin.value
