"""A run as it is gathered from a log, a result table or a period of an export."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pandas as pd

from benchbook.runs.labels import PER_RUN, RawLabels

T = TypeVar("T")


@dataclass
class Record:
    facts: dict[str, Any]
    """Columns of `executions`, with path, origin and the run's own settings."""
    labels: RawLabels
    collector_patterns: list[str] = field(default_factory=list)
    values: dict[str, float] = field(default_factory=dict)
    """A result table's metrics."""
    bounds: dict[str, float] = field(default_factory=dict)
    """Metrics known only to exceed a value, because the run did not finish."""
    origins: dict[str, str] = field(default_factory=dict)
    """Where each label that study.yml does not give came from, in words."""
    stamp: str | None = None
    """The date in its path or row, if nothing else there tells it from other runs."""
    counter: str | None = None
    """The label from its path that may only count repeats."""
    clients: list[dict[str, Any]] = field(default_factory=list)
    """The facts of each parallel client, if it is their sum."""

    def fact(self, name: str) -> Any:
        """None where it is missing."""
        value = self.facts.get(name)
        return None if pd.isna(value) else value

    @property
    def load(self) -> tuple[float | None, float | None]:
        return self.fact("threads"), self.fact("rate")

    def labelled(self, without: Iterable[str] = PER_RUN) -> frozenset[tuple[str, str]]:
        """By default, what the runs of one sweep have in common."""
        return frozenset((k, v) for k, v in self.labels.items() if v and k not in without)

    def refuses(self, name: str) -> bool:
        """Whether study.yml says `null` for this label, which then may not be inferred."""
        return self.labels.get(name, "") is None


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
