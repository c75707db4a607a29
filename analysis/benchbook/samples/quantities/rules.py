"""What the rules under `series` in study.yml say that a series is."""

import difflib
import re
from collections.abc import Iterator, Sequence

from benchbook import patterns
from benchbook.config.model import SeriesRule
from benchbook.errors import BenchbookError, suggest
from benchbook.findings import Code, Finding
from benchbook.samples.quantities import metric_names
from benchbook.samples.quantities.vocabulary import (
    CPU_MODES,
    UNIT_WORDS,
    UNITS,
    Doubt,
    Meaning,
    Stored,
    conversion,
    named_unit,
)
from benchbook.units import Unit

_CPU = "cpu"
_USUAL_UNITS = (*UNIT_WORDS, "B/s", "KiB/s", "MiB/s", "kB/s", "MB/s", "s", "ms", "us", "ops/s")
_MODE_WORDS = {mode: mode for mode in CPU_MODES} | {"usr": "user", "sys": "system", "irqs": "irq"}
# What a counter's unit becomes per second.
_RATES = {"bytes": Unit("bytes/s"), "": Unit("1/s"), "s": Unit("percent", 100)}
# With any other unit, silence could mean the quantity's own unit or that of Prometheus.
_SELF_EVIDENT = ("1/s", "count", "s")


class Rules:
    """The first rule that fits a series decides."""

    def __init__(self, rules: Sequence[SeriesRule]) -> None:
        self._rules = rules
        self._used: set[int] = set()
        for position, rule in enumerate(rules):
            _check(rule, _place(position))

    def reach(self, path: str) -> bool:
        return any(patterns.match(rule.match, path) is not None for rule in self._rules)

    def meaning(self, stored: Stored) -> Meaning | Doubt | None:
        for position, rule in enumerate(self._rules):
            fields = _fields(rule, stored)
            if fields is not None and (meaning := _meaning(rule, stored, fields)):
                self._used.add(position)
                return meaning
        return None

    def findings(self, paths: Sequence[str]) -> Iterator[Finding]:
        for position, rule in enumerate(self._rules):
            if position not in self._used:
                files = sum(patterns.match(rule.match, path) is not None for path in paths)
                cause = (
                    f"matches {files} file(s), but no series in them that an earlier rule has "
                    "not taken; check `legend` and `where`"
                    if files
                    else "matches no file that holds series"
                )
                yield Finding(
                    Code.RULE_UNUSED, "study.yml", f"{rule.match!r}, {_place(position)}, {cause}."
                )
            elif not _is_known(rule.quantity) and difflib.get_close_matches(
                rule.quantity.lower(), [*UNITS, _CPU], cutoff=0.85
            ):
                yield Finding(
                    Code.SERIES_UNKNOWN,
                    "study.yml",
                    f"{rule.quantity!r} is taken as a name of your own, and enters no table of "
                    f"runs. {suggest(rule.quantity, [*UNITS, _CPU])}",
                )


def _place(position: int) -> str:
    return f"rule {position + 1} under `series`"


def _is_known(quantity: str) -> bool:
    return quantity in UNITS or quantity == _CPU


def _check(rule: SeriesRule, place: str) -> None:
    if rule.unit is None or not _is_known(rule.quantity):
        return
    unit = named_unit(rule.unit)
    if unit and _factor(rule, unit, rule.counter):
        return
    fitting = [
        name for name in _USUAL_UNITS if _factor(rule, named_unit(name) or Unit(name), rule.counter)
    ]
    as_total = (
        " For a running total, add `counter: true`." if unit and _factor(rule, unit, True) else ""
    )
    raise BenchbookError(
        f"{rule.unit!r}, in {place}, is not a unit of {rule.quantity}",
        suggest(rule.unit, fitting) + as_total,
        path="study.yml",
    )


def _fields(rule: SeriesRule, stored: Stored) -> dict[str, str] | None:
    """The texts that `host` and `subject` may use, if the rule fits."""
    fields = patterns.match(rule.match, stored.path)
    if fields is None:
        return None
    legend = stored.legend or stored.metric or ""
    labels = stored.labels | {"__name__": stored.metric or ""}
    tests = [(glob, labels.get(name, "")) for name, glob in rule.where.items()]
    for glob, text in [*tests, (rule.legend, legend)] if rule.legend else tests:
        if (captured := _captures(glob, text)) is None:
            return None
        fields |= captured
    return labels | {"legend": legend} | fields


def _captures(glob: str, text: str) -> dict[str, str] | None:
    if glob.strip() == text:
        return {}
    try:
        # A slash in a legend divides nothing.
        fields = patterns.match(glob.replace("/", "\0"), text.replace("/", "\0"))
    except BenchbookError:
        return None
    return fields and {name: value.replace("\0", "/") for name, value in fields.items()}


def _meaning(rule: SeriesRule, stored: Stored, fields: dict[str, str]) -> Meaning | Doubt | None:
    counter = rule.counter or metric_names.is_counter(stored.metric or "")
    host, subject = (patterns.fill(text or "", fields) for text in (rule.host, rule.subject))
    meaning = Meaning(
        rule.quantity,
        host=host or stored.host,
        subject=subject or None,
        accumulation="counter" if counter else "level",
    )
    if not _is_known(rule.quantity):
        return _own(rule, stored, meaning)
    if rule.quantity == _CPU and _mode(stored) is None:
        return None
    wanted = UNITS.get(rule.quantity, "percent")
    # Formatted cells were converted already, whatever the rule says of bare ones.
    name = stored.unit or rule.unit or (wanted if wanted in _SELF_EVIDENT else None)
    if name is None:
        return Doubt(f"the numbers have no unit, and the rule for {rule.quantity} gives none")
    unit = named_unit(name) or Unit(name)
    if (factor := _factor(rule, unit, counter)) is None:
        return Doubt(f"the values are in {name}, which is not a unit of {rule.quantity}")
    meaning = meaning._replace(
        factor=factor,
        member=stored.labels.get("cpu", "") if rule.quantity.partition("_")[0] == _CPU else "",
    )
    is_time = counter or unit.base == "cores"
    if wanted == "percent" and not is_time:
        meaning = meaning._replace(plausible=(0, 101))
    if rule.quantity == _CPU:
        part = f"{'cpu_time' if is_time else 'cpu_share'}:{_mode(stored)}"
        return meaning._replace(part=part, subject=None)
    return meaning._replace(subject=meaning.subject or stored.subject_for(rule.quantity))


def _factor(rule: SeriesRule, unit: Unit, counter: bool) -> float | None:
    if counter and unit.base in _RATES:
        rate = _RATES[unit.base]
        unit = Unit(rate.base, rate.factor * unit.factor)
    if unit.base == "cores":
        return {_CPU: 100.0, "cpus": 1.0}.get(rule.quantity)
    wanted = UNITS.get(rule.quantity, "percent")
    if counter and unit.base == "percent" and rule.quantity == "queue":
        return unit.factor / 100
    return conversion(unit, wanted)


def _mode(stored: Stored) -> str | None:
    words = re.findall("[a-z]+", (stored.labels.get("mode") or stored.legend or "").lower())
    modes = {_MODE_WORDS[word] for word in words if word in _MODE_WORDS}
    return modes.pop() if len(modes) == 1 and "guest" not in words else None


def _own(rule: SeriesRule, stored: Stored, meaning: Meaning) -> Meaning:
    """A quantity of the user's own keeps the rule's unit, where the cells can be put into it."""
    unit, factor = stored.unit or rule.unit, 1.0
    if stored.unit and rule.unit and (converted := conversion(Unit(stored.unit), rule.unit)):
        unit, factor = rule.unit, converted
    if meaning.accumulation == "counter" and not (unit or "").endswith("/s"):
        unit = f"{unit or 1}/s"
    return meaning._replace(
        factor=factor,
        subject=meaning.subject or stored.device or stored.service,
        own_unit=unit,
        is_own=True,
    )
