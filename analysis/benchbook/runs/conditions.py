"""Which labels are conditions (the question asked), as against choices (what one can pick)."""

import re

import pandas as pd

from benchbook.config.model import Manifest
from benchbook.errors import BenchbookError, suggest
from benchbook.runs import labels
from benchbook.runs.naming.words import kind_of

# A label's whole name, with _ between its words.
_NAME = re.compile(
    r"(?:(?:num|n|no|number)_?(?:of_)?|oltp_|sysbench_)?"
    r"(?:work|workload|wl|tests?|script|lua|bench|benchmark|scenario|query|operation|op|phase"
    r"|(?:\w+_)?mix|(?:read|write|rw)s?_(?:pct|percent|ratio|share)"
    r"|tables?|tbls?|rows?|records?|warehouses?|wh|scale|scale_?factor|sf|data_?set|data"
    r"|(?:table|data|db|database|data_?set|range|block|row|batch)_?(?:size|[kmgt]i?b)"
    r"|range|rand_type|distribution|skew|prime_limit|cpu_max_prime"
    r"|point_selects|(?:simple|sum|order|distinct)_ranges|range_selects|(?:non_)?index_updates"
    r"|delete_inserts|skip_trx|(?:file|memory)_(?:\w+_)?(?:size|mode|oper|num|ratio)"
    r"|client_(?:location|placement))"
    r"(?:_(?:name|type|count|label|[0-9]+))?"
)
_VALUE = re.compile(r"local(?:host)?|remote|cached|in[-_ ]?memory|(?:io|cpu)[-_ ]?bound")


def conditions_of(typed: pd.DataFrame, work: pd.Series, manifest: Manifest) -> list[str]:
    """In the order of the labels. `work` says what each run did per transaction."""
    names = [name for name in typed.columns if name not in labels.PER_RUN]
    if manifest.conditions is not None:
        for name in manifest.conditions:
            if name not in names and len(typed):
                raise BenchbookError(
                    f"`conditions` names {name!r}, which is no label",
                    suggest(name, names),
                    path="study.yml",
                )
        return [name for name in names if name in manifest.conditions]
    compared = {compare.by for compare in manifest.compare}
    named = {name for name in names if _names_a_question(name, typed[name])}
    found = _deciding_work(typed[names], work, given=named | compared)
    return [name for name in found if name not in compared]


def _names_a_question(name: str, column: pd.Series) -> bool:
    if _NAME.fullmatch(re.sub(r"\W+", "_", name.lower())):
        return True
    values = [labels.spell(value).lower() for value in column.dropna().unique()]
    return bool(values) and all(
        kind_of(value) == "test" or _VALUE.fullmatch(value) for value in values
    )


def _deciding_work(typed: pd.DataFrame, work: pd.Series, given: set[str]) -> list[str]:
    """The given labels, and the fewest others that keep different work apart."""
    known = typed[work.notna()]

    def mixed(names: list[str]) -> int:
        kinds = work[known.index].groupby(labels.group_ids(known[names])).transform("nunique")
        return int((kinds > 1).sum())

    kept = list(typed.columns)
    if work.nunique() < 2:
        return [name for name in kept if name in given]
    least = mixed(kept)
    # Where either of two labels would do, the one with fewer values stays.
    for name in sorted(kept, key=lambda name: -typed[name].nunique()):
        others = [other for other in kept if other != name]
        if name not in given and mixed(others) == least:
            kept = others
    return kept
