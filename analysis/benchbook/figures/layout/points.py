"""Configurations as the points of a layer, and the remarks that they call for."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from benchbook.figures.chart import GREY, Layer, Look, Numbers, numbers
from benchbook.figures.layout.scales import Measure
from benchbook.figures.phrases import sentences
from benchbook.figures.subset import StudySubset

_INTERVALS = {
    "between runs": "between repeats",
    "within run": "within a single run, which leave out run-to-run noise",
}


class Points:
    """A table with one row per configuration."""

    def __init__(
        self, subset: StudySubset, table: pd.DataFrame, measures: Sequence[Measure]
    ) -> None:
        self.subset = subset
        self.measures = [each for each in measures if table[each.column].notna().any()]
        self.table = table.dropna(subset=[each.column for each in self.measures], how="all")
        self.ids: list[int] = self.table.index.tolist() if self.measures else []
        self._rows: dict[Any, Any] = self.table.to_dict("index")

    def values(self, column: str, ids: Sequence[int]) -> Numbers:
        return numbers([self._rows.get(each, {}).get(column) for each in ids])

    def interval(self, measure: Measure, ids: Sequence[int]) -> tuple[Numbers, Numbers] | None:
        low, high = (self.values(f"{measure.column}_{end}", ids) for end in ("low", "high"))
        return (low, high) if any(each is not None for each in low) else None

    def details(self, ids: Sequence[int], *measures: Measure) -> dict[str, Any]:
        """A layer's hovers and runs."""
        subset = self.subset
        lines = (
            [
                subset.caption(each),
                *(measure.in_words(self._rows.get(each, {})) for measure in measures),
                "Not steady" * (each in subset.unsteady),
            ]
            for each in ids
        )
        return {
            "hovers": ["\n".join(filter(None, each)) for each in lines],
            "runs": [subset.runs[each] for each in ids],
        }

    def hollow(self, ids: Sequence[int]) -> list[bool]:
        unsteady = [each in self.subset.unsteady for each in ids]
        return unsteady if any(unsteady) else []

    def remarks(self) -> str:
        """Which kind of interval is drawn, and whether latency was derived."""
        columns = [each.column for each in self.measures]
        kinds: set[str] = set()
        for column in columns:
            if f"{column}_low" in self.table:
                repeats = self.table.repeats[self.table[f"{column}_low"].notna()]
                kinds |= {"between runs" if count > 1 else "within run" for count in repeats}
        words = ", or else ".join(text for kind, text in _INTERVALS.items() if kind in kinds)
        derived = self.subset.frame.latency_is_derived[self.ids].any()
        return sentences(
            self.table[columns].isna().any(axis=None) and "What is not drawn is unknown, not zero.",
            kinds and f"Error bars are 95% intervals {words}.",
            derived
            and {"latency_avg_ms", "saturation"} & set(columns)
            and "Where a warm-up was trimmed, mean latency is derived by Little's law.",
        )


def key(name: str, look: Look, *, hollow: bool = False) -> Layer:
    """An entry in the legend alone."""
    kind: Any = "dots" if look.size else "line"
    return Layer(kind=kind, x=[None], y=[None], name=name, look=look, hollow=[True] * hollow)


def unsteady_key(layers: Sequence[Layer]) -> list[Layer]:
    shown = any(any(layer.hollow) for layer in layers if layer.runs)
    return [key("hollow: not steady", Look(colour=GREY), hollow=True)] if shown else []
