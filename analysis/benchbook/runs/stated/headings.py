"""Facts from the text above a run: its `name: value` lines, and the lines that title it."""

import re
from collections import Counter

import pandas as pd

from benchbook.readers.settings.parameters import pairs_in
from benchbook.runs.naming.words import FILLER_WORDS, kind_of
from benchbook.runs.record import Record, grouped
from benchbook.runs.stated.incidentals import is_incidental, threads_in, without_incidentals

HEADING = "heading"
DEFAULT = "default"
"""The value of a setting that only other runs were given."""

_PROMPT = re.compile(r"\S*@\S+(?: \S+\])? ?[$#%] |\S*\$ |\++ |(?:mysql|MariaDB \[.*\]|\w+=)[>#] ")
_SETTING = re.compile(r"(?:set (?:global|persist)|sysctl -w) ([\w.]+) ?= ?'?([\w.]+)", re.I)
_NO_TITLE = re.compile(
    r"(?:real|user|sys) [0-9]|Query OK|[0-9]+ rows? in set|\||```|(?:mysql\w*: )?\[?warning"
    r"|.*load average",
    re.I,
)
# What a harness says about its own progress.
_CHATTER = FILLER_WORDS | frozenset(
    """a after again all and at been begin beginning benchmarking bye clean cleaning cleanup
    complete completed connected connecting cool cooldown cooling current date done down elapsed
    end ended ending executing finish finished for from has in is it launching ms next now of ok
    on please prepare preparing previous qps ready running s saved sec seconds sleep sleeping start
    started starting success successful successfully testing the time to took tps up wait waiting
    was with written latency avg average throughput cache caches drop dropping flushing sync
    restart restarting stopping stopped once more same here another sure be""".split()  # noqa: SIM905
)


def heading_threads(executions: pd.DataFrame) -> pd.Series:
    """For the runs whose log lacks its threads: those that the last heading to name any gives."""
    lacking = executions[executions.threads.isna()]
    counts = [
        next(filter(None, map(threads_in, reversed(heading.splitlines()))), None)
        for heading in lacking.heading.fillna("")
    ]
    return pd.Series(counts, lacking.index, "float64").groupby(lacking.path).ffill()


def heading_facts(records: list[Record]) -> list[dict[str, str]]:
    """For each run, in file order. What a heading says holds until its file says otherwise."""
    lines = [(record.fact("heading") or "").splitlines() for record in records]
    lines = _with_lone_pairs_as_titles(lines)
    titles = _titles(records, lines)
    facts: list[dict[str, str]] = [{} for _ in records]
    for of_file in grouped(range(len(records)), lambda at: records[at].facts["path"]):
        changes = {at: _changes(lines[at]) for at in of_file}
        holding = {name: DEFAULT for changed in changes.values() for name in changed}
        for at in of_file:
            pairs = {name: value for line in lines[at] for name, value in _pairs(line)}
            facts[at] = holding = holding | pairs | changes[at] | _named(titles[at])
    return facts


def _with_lone_pairs_as_titles(lines: list[list[str]]) -> list[list[str]]:
    """`InnoDB: 8 GB` and `Test 2: no binlog` only look like pairs: no other line has the name."""
    texts = {line for own in lines for line in own}
    names = Counter(name for line in texts for name, _ in _pairs(line))

    def titled(line: str) -> str:
        is_lone = any(
            names[name] == 1 and (name[-1].isdigit() or not is_incidental(name))
            for name, _ in _pairs(line)
        )
        return line.replace(": ", " - ", 1) if is_lone else line

    return [[*own[:-1], *map(titled, own[-1:])] for own in lines]


def _changes(lines: list[str]) -> dict[str, str]:
    """The settings that a pasted session changes."""
    found = (pair for line in lines for pair in _SETTING.findall(line))
    return {name.lower().replace(".", "_"): value for name, value in found}


def _pairs(line: str) -> list[tuple[str, str]]:
    pairs = pairs_in(line.strip("#=*- "))
    return pairs if all(value for _, value in pairs) and not _NO_TITLE.match(line) else []


def _titles(records: list[Record], lines: list[list[str]]) -> list[list[str]]:
    """Each run's lines that say something of their own, and that not all runs have."""
    free = [
        (at, line)
        for at, own in enumerate(lines)
        for line in own
        if not (_pairs(line) or _PROMPT.match(line) or _NO_TITLE.match(line))
        if not _SETTING.search(line)
    ]
    plain = without_incidentals((line, records[at].fact("threads")) for at, line in free)
    titles: list[list[str]] = [[] for _ in records]
    for (at, _), text in zip(free, plain, strict=True):
        if _telling_words(text) or text.lower() == "after" or re.search(r"[^\W\d].*[0-9]", text):
            titles[at].append(text)
    headed = [set(own) for own in titles if own]
    shared = set.intersection(*headed) if headed else set()
    return [[text for text in own if text not in shared] for own in titles]


def _telling_words(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W\d_]+", text.lower()) if word not in _CHATTER]


def _named(titles: list[str]) -> dict[str, str]:
    """The nearest line is the heading. One further up is compared only with lines like it."""
    facts = {}
    for text in titles[:-1]:
        for word in _telling_words(text)[:1]:
            if not is_incidental(word):
                facts[kind_of(word) or f"{HEADING}_{word}"] = text
    return facts | ({HEADING: titles[-1]} if titles else {})
