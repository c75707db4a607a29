"""The PromQL selectors for the metrics, nodes and services that are wanted."""

import json
import re
from collections.abc import Sequence

from benchbook.errors import BenchbookError
from benchbook.samples.quantities.metric_names import METRICS
from benchbook.samples.quantities.vocabulary import SERVER_COUNTERS

_OF_A_SERVICE = ("mysql_", "pg_", "mongodb_", "proxysql_")


def selectors(metrics: Sequence[str], nodes: Sequence[str], services: Sequence[str]) -> list[str]:
    """The known metrics and these further ones. In every name, * stands for any text."""
    for name in metrics:
        if not re.fullmatch(r"[A-Za-z_:][\w:*]*", name, re.ASCII):
            raise BenchbookError(
                f"{name!r} is not a metric's name", "Write it like node_load1 or node_memory_*."
            )
    known = [name for name in METRICS if not name.startswith(SERVER_COUNTERS)]
    known += [f"{prefix}*" for prefix in SERVER_COUNTERS]
    groups: dict[tuple[bool, bool], list[str]] = {}
    for name in dict.fromkeys([*known, *metrics]):
        groups.setdefault((name.startswith(_OF_A_SERVICE), name in known), []).append(name)
    found = []
    for (of_service, _), names in groups.items():
        by_service = of_service and services
        places = _places("service_name", services) if by_service else _places("node_name", nodes)
        found += [f"{{__name__=~{_any_of(names)}{place}}}" for place in places]
    return found


def _places(label: str, names: Sequence[str]) -> list[str]:
    """By PMM's label; where a series has none, as in plain Prometheus, by its instance."""
    if not names:
        return [""]
    return [f",{label}=~{_any_of(names)}", f',{label}="",instance=~{_any_of(names, "(:[0-9]+)?")}']


def _any_of(names: Sequence[str], suffix: str = "") -> str:
    escaped = (re.sub(r"[\\.+?()|\[\]{}^$]", r"\\\g<0>", name) for name in names)
    return json.dumps(f"({'|'.join(escaped).replace('*', '.*')}){suffix}", ensure_ascii=False)
