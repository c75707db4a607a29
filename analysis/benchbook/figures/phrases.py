"""Numbers, counts and lists as sentences give them."""

from collections.abc import Iterable

import pandas as pd

from benchbook.metrics.presentation import figure

_TIMES_FROM = 2


def number(value: float) -> str:
    """Three significant digits, all those before the point, and no exponent."""
    text = figure(value)
    return f"{float(text):.12f}".rstrip("0") if "e-" in text and abs(value) > 1e-9 else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def span(values: Iterable[float]) -> str:
    """The lowest to the highest, or one number if they round alike."""
    known = sorted(value for value in values if not pd.isna(value))
    return " to ".join(dict.fromkeys([number(known[0]), number(known[-1])]))


def joined(parts: Iterable[str], most: int = 6) -> str:
    """A list in a sentence: a, b and c."""
    texts = list(parts)
    if len(texts) > most:
        texts[most - 1 :] = [f"{len(texts) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def sentences(*parts: object) -> str:
    """Those that apply, as a paragraph."""
    return " ".join(part for part in parts if isinstance(part, str) and part)


def relative(ratios: Iterable[float]) -> str:
    """One ratio or the range of several: `10% to 28% higher`, `3.5 to 5.2 times as high`."""
    known = sorted(ratio for ratio in ratios if ratio > 0)
    if not known:
        return ""
    low, high = known[0], known[-1]
    if high >= _TIMES_FROM:
        ends = [f"{each:.2g}" if 2 <= each < 10 else number(round(each, 2)) for each in (low, high)]
        return f"{' to '.join(dict.fromkeys(ends))} times as high"
    if _percent(low) == _percent(high) == "0%":
        return "the same"
    if low < 1 < high and "0%" not in (_percent(low), _percent(high)):
        return f"{_percent(low)} lower to {_percent(high)} higher"
    is_higher = high - 1 > 1 - low
    nearer, farther = map(_percent, (low, high) if is_higher else (high, low))
    size = f"up to {farther}" if nearer == "0%" else " to ".join(dict.fromkeys([nearer, farther]))
    return f"{size} {'higher' if is_higher else 'lower'}"


def _percent(ratio: float) -> str:
    """A loss is not rounded up to all."""
    return "over 99%" if ratio < 0.01 else f"{abs(ratio - 1):.0%}"
