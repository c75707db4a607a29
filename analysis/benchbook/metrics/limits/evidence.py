"""A piece of evidence for a limit."""

from collections.abc import Iterator
from typing import Any, NamedTuple

UNKNOWN = "unknown"


class Limit(NamedTuple):
    kind: str
    """A value of `limited_by`. With UNKNOWN, the evidence only rules something out."""
    evidence: str


Found = Iterator[tuple[Any, Limit]]
"""Each with the config_id that it is about."""
