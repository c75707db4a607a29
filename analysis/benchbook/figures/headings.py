"""Columns in words, with their units."""

import pandas as pd

from benchbook.metrics.rate_words import rate_words
from benchbook.schema import catalog

_UNITS = {"s": "s", "ms": "ms", "pct": "%", "kib": "KiB"}
_ACRONYMS = {"cpu": "CPU", "usl": "USL"}


class Words:
    """A study's words for its throughput, which does not always count transactions."""

    def __init__(self, tps_units: pd.Series | None = None) -> None:
        self.txn, self.tps, self.is_own = rate_words(() if tps_units is None else tps_units)

    def heading(self, column: str) -> str:
        column = column.removeprefix(catalog.PREFIX)
        if declared := catalog.column(column).heading:
            return self._filled(declared)
        *words, last = (_ACRONYMS.get(word, word) for word in column.split("_"))
        text = " ".join([*words, f"({_UNITS[last]})" if words and last in _UNITS else last])
        return text[:1].upper() + text[1:]

    def metric(self, name: str) -> str:
        """A compared metric, within a sentence. A result table's own keeps its name."""
        declared = catalog.column(name).phrase
        return self._filled(declared) if declared else name

    def _filled(self, text: str) -> str:
        txns = "queries" if self.txn == "query" else f"{self.txn}s"
        return text.format(tps=self.tps, txn=self.txn, txns=txns)
