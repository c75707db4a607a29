"""The units that people and Grafana write beside numbers, and how they convert."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from benchbook.numerals import split_numeral


@dataclass(frozen=True)
class Unit:
    base: str
    """s, bytes, bits, percent, or nothing for a count; a rate is 1/s, bytes/s or rows/s."""
    factor: float = 1.0
    """How many of the base unit it is."""
    text: str = field(default="", compare=False)
    """As it was written."""

    @property
    def is_rate(self) -> bool:
        return self.base.endswith("/s")

    @property
    def is_data(self) -> bool:
        return self.base.startswith(("bytes", "bits"))

    def factor_to(self, other: "Unit") -> float | None:
        """How many of the other unit this one is, if they measure the same thing."""
        (base, factor), (other_base, other_factor) = self._in_bytes(), other._in_bytes()
        return factor / other_factor if base == other_base else None

    def _in_bytes(self) -> tuple[str, float]:
        if self.base.startswith("bits"):
            return self.base.replace("bits", "bytes"), self.factor / 8
        return self.base, self.factor


class Amount(NamedTuple):
    """A cell, before the table's decimal mark is known."""

    numeral: str
    multiplier: float
    unit: Unit | None


SECOND = Unit("s", text="s")
MILLISECOND = Unit("s", 1e-3, "ms")
PER_SECOND = Unit("1/s", text="/s")
PERCENT = Unit("percent", text="%")

_WORDS = {
    word: unit
    for unit, words in {
        Unit("s", 1e-9): "ns nsec nanosecond nanoseconds",
        Unit("s", 1e-6): "us µs μs usec usecs microsecond microseconds",
        Unit("s", 1e-3): "ms msec msecs millisecond milliseconds",
        Unit("s"): "s sec secs second seconds",
        Unit("s", 60): "m min mins minute minutes",
        Unit("s", 3600): "h hr hrs hour hours",
        Unit("s", 86_400): "d day days",
        Unit("s", 604_800): "week weeks",
        Unit("s", 31_556_900): "year years",
        Unit("1/s"): "tps qps rps wps eps ops iops reqps hz",
        Unit("1/s", 1 / 60): "tpm tpmc nopm notpm qpm rpm opm",
        Unit("1/s", 1 / 3600): "tph qph qphh",
        Unit("percent"): "%",
    }.items()
    for word in words.split()
}
"""Units whose letter case does not count. In the others, b is a bit and B a byte."""
_EVENTS = {"", "op", "ops", "io", "req", "requests", "tx", "txn", "trx", "transactions", "queries"}
_EVENTS |= {"rd", "wr", "c"}
_LARGE = {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18}
_SMALL = {"m": 1e-3, "µ": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}
_PREFIXES = {"": 1.0, **_LARGE, **{f"{name}i": 1024.0**n for n, name in enumerate("KMGTPE", 1)}}
_PREFIXED = {
    prefix + word: Unit(base, factor)
    for base, words in {"bytes": "B byte bytes Byte Bytes", "bits": "b bit bits"}.items()
    for word in words.split()
    for prefix, factor in _PREFIXES.items()
} | {"kiB": Unit("bytes", 1024)}
# Only Grafana writes millibytes and packets, or leaves out the slash.
_GRAFANA = {
    prefix + word: Unit(base, factor)
    for base, words in {"bytes/s": "B/s Bs Bps", "bits/s": "b/s bps", "1/s": "p/s"}.items()
    for word in words.split()
    for prefix, factor in (_PREFIXES | _SMALL).items()
} | {f"{prefix}B": Unit("bytes", factor) for prefix, factor in _SMALL.items()}
_MULTIPLIERS = {name: _LARGE[name] for name in "kKMGT"} | {
    "thousand": 1e3,
    "million": 1e6,
    "Mil": 1e6,
    "Bil": 1e9,
    "Tri": 1e12,
    "Quadr": 1e15,
    "Quint": 1e18,
}
# Before a count, B is a billion.
_MULTIPLIED = re.compile(rf"({'|'.join(_MULTIPLIERS)}|B(?= [a-z]+(?:/s)?$))(?![^\W\d])\s*(.*)")
_NAMED_DATA = re.compile(r"([kmgtp])(i?)b(ps)?", re.IGNORECASE)
_NOUN = re.compile(r"[^\W\d_]+|[%×$€£]")
_CLOCK = re.compile(r"(?:([0-9]+):)?([0-9]+):([0-5][0-9](?:[.,][0-9]+)?)")
_PART = r"([0-9]+(?:[.,][0-9]+)?)\s*([^\W\d_]+)[\s,]*(?:and\s+)?"
_COMPOUND = re.compile(rf"(?:{_PART}){{2,4}}")


def unit_of(suffix: str) -> Unit | None:
    """What Grafana prints after a value, or study.yml names. None if it is not known."""
    suffix = " ".join(suffix.split())
    multiplier, rest = _without_multiplier(suffix)
    unit = _GRAFANA.get(rest) or (_known(rest) if rest else Unit(""))
    return Unit(unit.base, unit.factor * multiplier, suffix) if unit else None


def parse_unit(text: str) -> Unit | None:
    """What people type. A word that is not known is a unit that converts only to itself."""
    if (size := _NAMED_DATA.fullmatch(text)) and not size[3]:
        # Nobody gives a size in bits.
        return replace(_PREFIXED[_cased(text, bits=False)], text=text)
    if unit := _known(text):
        return replace(unit, text=text)
    noun, period = _noun_and_period(text)
    if not text or not all(_NOUN.fullmatch(word) for word in (noun, period) if word):
        return None
    counted = _counted(noun) or Unit(noun.lower())
    if period is None:
        return replace(counted, text=text)
    if seconds := _seconds(period or "s"):
        return Unit(f"{counted.base or 1}/s", counted.factor / seconds, text)
    return Unit(f"{counted.base or 1}/{period.lower()}", counted.factor, text)


def parse_amount(cell: str) -> Amount | None:
    """`1.2k`, `75 ms`, `130MiB/s`, `21m56.049s` or `1:02:03`; None for anything else."""
    if (seconds := _spelled_seconds(cell)) is not None:
        return Amount("1", seconds, SECOND)
    if not (parts := split_numeral(cell)):
        return None
    multiplier, suffix = _without_multiplier(parts[1])
    unit = parse_unit(suffix)
    return Amount(parts[0], multiplier, unit) if unit or not suffix else None


def units_in_name(name: str, *, bits: bool = False) -> list[Unit]:
    """What a column's name may say: `size_gb`, `rows_per_min`, `tpmc`; `io_s` has two readings.

    Letter case does not count in names, so `bits` settles what `mbps` counts.
    """
    *before, last = words = re.findall(r"[^\W_]+", name.lower().replace("/", " per ")) or [""]
    spellings = [word for word in words if _is_rate_word(word)]
    spellings.append(_cased(last, bits))
    counted = [word for word in before if word != "per"]
    if _seconds(last) and before:
        noun = _cased(counted[-1], bits) if counted else ""
        rate = f"{noun if noun in _PREFIXED else ''}/{last}"
        # Only seconds make a rate without `per`: `rows_min` is as likely a minimum.
        if before[-1] == "per":
            spellings[-1] = rate
        elif _seconds(last) == 1:
            spellings.append(rate)
    return [unit for text in spellings if (unit := parse_unit(text))]


def in_named_unit(name: str, text: str) -> float | None:
    """A size or speed in the unit that its label names: `2 TB` under volume_gb is 2000.

    Clouds say GB for GiB, so only the prefixes count: `2 TiB` is 2048.
    """
    named = next((unit for unit in units_in_name(name) if unit.is_data), None)
    amount = parse_amount(text)
    if not named or not amount or not re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", amount.numeral):
        return None
    if amount.unit:
        written = amount.unit.text if amount.unit.base == named.base else ""
    else:
        written = text.removeprefix(amount.numeral).strip() or named.text
    prefixes = [each[:1].upper() for each in (written, named.text)]
    if not all(prefix in _LARGE for prefix in prefixes) or written == "k":
        return None
    steps = "KMGTPE".index(prefixes[0]) - "KMGTPE".index(prefixes[1])
    step = 1024.0 if written[1:2] == "i" else 1000.0
    return float(f"{float(amount.numeral) * step**steps:.15g}")


def per_second(unit: Unit) -> tuple[str, float]:
    """A rate's unit per second, and the factor that leads to it."""
    noun = "" if _is_rate_word(unit.text) else _noun_and_period(unit.text)[0]
    return f"{noun}/s", unit.factor / (_counted(noun) or Unit(noun)).factor


def _known(text: str) -> Unit | None:
    if unit := _PREFIXED.get(text) or _WORDS.get(text.lower()):
        return unit
    noun, period = _noun_and_period(text)
    counted, seconds = _counted(noun), _seconds(period or "")
    return Unit(f"{counted.base or 1}/s", counted.factor / seconds) if counted and seconds else None


def _counted(noun: str) -> Unit | None:
    if noun.lower() in _EVENTS:
        return Unit("")
    return _PREFIXED.get(noun) or _WORDS.get(noun.lower())


def _noun_and_period(text: str) -> tuple[str, str | None]:
    noun, slash, period = re.sub(r"(?<=[bB])ps$", "/s", text).replace("per ", "/").partition("/")
    return noun.strip(), period.strip() if slash else None


def _seconds(word: str) -> float | None:
    unit = _WORDS.get(word.lower())
    return unit.factor if unit and unit.base == "s" else None


def _is_rate_word(word: str) -> bool:
    return word.lower() in _WORDS and _WORDS[word.lower()].is_rate


def _without_multiplier(suffix: str) -> tuple[float, str]:
    found = _MULTIPLIED.fullmatch(suffix)
    return (_MULTIPLIERS.get(found[1], 1e9), found[2]) if found else (1.0, suffix)


def _cased(word: str, bits: bool) -> str:
    data = _NAMED_DATA.fullmatch(word.lower())
    return f"{data[1].upper()}{data[2]}{'b' if bits else 'B'}{data[3] or ''}" if data else word


def _spelled_seconds(cell: str) -> float | None:
    """A duration in several parts. No part reaches a thousand, so any mark is a decimal one."""
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, seconds = clock.groups()
        if hours is None and seconds.isdigit():
            return None  # 21:56 may be minutes or hours.
        parts = [(hours or "0", "h"), (minutes, "m"), (seconds, "s")]
    elif _COMPOUND.fullmatch(cell):
        parts = re.findall(_PART, cell)
    else:
        return None
    if not all(_seconds(word) for _, word in parts):
        return None
    return sum(
        float(count.replace(",", ".")) * _WORDS[word.lower()].factor for count, word in parts
    )
