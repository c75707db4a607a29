"""Which labels are conditions (the question asked), as against choices (what one can pick)."""

import re

import pandas as pd

from benchbook.config.model import Manifest
from benchbook.errors import BenchbookError, suggest
from benchbook.runs import labels
from benchbook.runs.naming.words import KINDS, kind_of

# A label's whole name, with _ between its words.
_NAME = re.compile(
    r"(?:(?:num|n|no|number)_?(?:of_)?|oltp_|sysbench_)?"
    r"(?:work|workload|wl|tests?|script|lua|bench|benchmark|scenario|query|operation|op|phase"
    r"|(?:\w+_)?mix|(?:read|write|rw)s?_(?:pct|percent|ratio|share)"
    r"|tables?|tbls?|rows?|records?|warehouses?|wh|scale|scale_?factor|sf|data_?set|data"
    r"|(?:table|data|db|database|data_?set|range|block|row|batch)_?(?:size|[kmgt]i?b)"
    r"|range|rand_type|distribution|skew|prime_limit|cpu_max_prime"
    r"|point_selects|(?:simple|sum|order|distinct)_ranges|range_selects|(?:non_)?index_updates"
    r"|delete_inserts|skip_trx|(?:file|memory)_(?:(?:total|block)_size|\w+_mode|oper|num|rw_ratio)"
    r"|client_(?:location|placement))"
    r"(?:_(?:name|type|count|label|[0-9]+))?"
)
_VALUE = re.compile(
    r"local(?:host)?|remote|(?:un)?cached|in[-_ ]?mem(?:ory)?|(?:io|disk|cpu|mem|memory)[-_ ]?bound"
    r"|cold|warm|hot|uniform|pareto|zipf(?:ian)?|gaussian|special|cpu|memory|fileio|mutex|threads"
    r"|[0-9]+x[0-9]+[km]"  # tables times rows
)
# Beside these, the other values are the real thing, not an alternative.
_PHASE = re.compile(r"warm[-_ ]?up|pre[-_ ]?(?:warm|heat)|prepare")
_CHOICES = {*KINDS, "version"} - {"test"}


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
    values = [labels.spell(value).lower() for value in column.dropna().unique()]
    if set(values) == {"yes", "no"}:
        values = [name.lower()]
    # The values outrank the name: data=ssd and test=innodb are choices.
    if all(kind_of(value) in _CHOICES for value in values):
        return False
    return (
        bool(_NAME.fullmatch(re.sub(r"\W+", "_", name.lower())))
        or all(kind_of(value) == "test" or _VALUE.fullmatch(value) for value in values)
        or any(map(_PHASE.fullmatch, values))
    )


def _deciding_work(typed: pd.DataFrame, work: pd.Series, given: set[str]) -> list[str]:
    """The given labels, and the fewest others that keep different work apart."""
    known = typed[work.notna()]

    def mixed(values: pd.Series, names: list[str]) -> int:
        """The runs among whose like, by these labels, the values differ."""
        kinds = values[known.index].groupby(labels.group_ids(known[names])).transform("nunique")
        return int((kinds > 1).sum())

    kept = list(typed.columns)
    if work.nunique() < 2:
        return [name for name in kept if name in given]
    least = mixed(work, kept)
    # Where either of two labels would do, a known choice goes, or else the one with more values.
    for name in sorted(kept, key=lambda name: (name not in _CHOICES, -typed[name].nunique())):
        others = [other for other in kept if other != name]
        # One odd test in a suite does not stop its versions from being compared.
        allowed = mixed(labels.group_ids(known[[name]]), others) // 4
        if name not in given and (now := mixed(work, others)) <= least + allowed:
            kept, least = others, now
    return kept
